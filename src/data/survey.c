#include "data/survey.h"

#include "data/owner.h"
#include "data/workers.h"

#include <inttypes.h>

/* This many rows take a while to count, so they wait for a hundredth as many writes. */
static const double MANY_ROWS = 1e6, WRITES_PER_ROW = 0.01;

static void surveyed_free(void *data)
{
    Surveyed *table = data;
    g_free((char *)table->table.name);
    g_free(table->indexes);
    g_free(table);
}

Survey *survey_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, NULL, surveyed_free);
}

static Surveyed *find_or_add(Survey *survey, const DataTable *table)
{
    Surveyed *found = g_hash_table_lookup(survey, table->name);
    if (found)
        return found;
    found = g_new(Surveyed, 1);
    *found = (Surveyed){{g_strdup(table->name)}, .extent = {NAN, NAN}, .first_rows = NAN};
    g_hash_table_insert(survey, (char *)found->table.name, found);
    return found;
}

static Surveyed *find_declared(Survey *survey, const DataTable *planned)
{
    Surveyed *table = find_or_add(survey, planned);
    table->is_declared = true;
    table->table.key = planned->key;
    table->table.rows = planned->rows;
    return table;
}

void survey_add_writes(Survey *survey, double writes)
{
    g_autoptr(GList) tables = g_hash_table_get_values(survey);
    for (const GList *at = tables; at; at = at->next)
        ((Surveyed *)at->data)->writes += writes;
}

void survey_forget(Survey *survey, const Program *program)
{
    const ProgramInfo *info = program_info(program);
    for (size_t i = 0; i < info->table_count; i++)
        g_hash_table_remove(survey, info->tables[i].name);
}

static bool describe(Client *client, Surveyed *table, GError **error)
{
    const DriverTables *driver = client_endpoint(client)->driver->tables;
    if (!driver->indexes)
        return true;
    g_autoptr(GPtrArray) rows = driver->indexes(client, table->table.name, error);
    if (!rows)
        return false;
    GString *all = g_string_new(NULL);
    for (guint i = 0; i < rows->len; i++)
        g_string_append_printf(all, "%s%s", i ? ", " : "", ((char **)rows->pdata[i])[2]);
    g_free(table->indexes);
    table->indexes = g_string_free(all->len ? all : g_string_append(all, "none"), FALSE);
    return !table->is_declared ||
           baseline_definition(client, table->table.name, &table->definition, error);
}

/* Only loadline's own tables are analysed, since that changes how queries are planned. */
static bool count_some(Client *client, Surveyed **tables, size_t count, GError **error)
{
    g_autofree DataTable *asked = g_new(DataTable, count);
    g_autofree Extent *extents = g_new(Extent, count);
    for (size_t i = 0; i < count; i++)
        asked[i] = tables[i]->table;
    g_autoptr(GError) refusal = NULL;
    const DriverTables *driver = client_endpoint(client)->driver->tables;
    bool analyzes =
        driver->columns && tables[0]->baseline.is_written && !driver->is_read_only(client);
    bool is_known = driver->count(client, asked, count, analyzes, extents, &refusal) &&
                    describe(client, tables[0], &refusal);
    for (size_t i = 0; i < count; i++) {
        tables[i]->extent = is_known ? extents[i] : (Extent){NAN, NAN};
        if (!tables[i]->is_counted)
            tables[i]->first_rows = tables[i]->extent.rows;
        tables[i]->is_counted = true;
        tables[i]->writes = 0;
    }
    return inspect_was_answered(client, &refusal, error);
}

/* Keys are counted in one pass. Tables go one by one, as the user may be denied any of them. */
static bool count_all(Client *client, void *data, GError **error)
{
    GPtrArray *tables = data;
    guint step = client_endpoint(client)->driver->tables->columns ? 1 : tables->len;
    for (guint i = 0; i < tables->len; i += step)
        if (!count_some(client, (Surveyed **)tables->pdata + i, step, error))
            return false;
    return true;
}

static bool count_watched(Client *watcher, GPtrArray *tables, GError **error)
{
    return tables->len == 0 ||
           workers_run(watcher, &(WorkersJob){1, count_all, NULL, tables}, error);
}

/* Another side of the run may share the table, so its mark is read each time. One that could not be
 * stored is remembered. */
static bool read_baseline(const Inspector *inspector, size_t index, Surveyed *table, GError **error)
{
    g_autoptr(GError) refusal = NULL;
    Baseline stored;
    if (baseline_read(inspector, index, &stored, &refusal) && stored.exists) {
        stored.is_written |= table->baseline.is_written;
        table->baseline = stored;
    }
    table->has_stored_baseline = stored.exists;
    /* Only runs put keys under a prefix of loadline's that gets no rows. */
    if (!table->baseline.exists && table->table.rows == 0 && owner_by_name(inspector, index))
        table->baseline = (Baseline){.exists = true, .is_written = true, .left = NAN};
    return inspect_was_answered(inspector->client, &refusal, error);
}

bool survey_update(Survey *survey, Client *watcher, const Program *program, GError **error)
{
    const Inspector inspector = {watcher, program};
    g_autoptr(GPtrArray) stale = g_ptr_array_new();
    for (size_t i = 0; i < program_info(program)->table_count; i++) {
        Surveyed *table = find_declared(survey, inspect_table(&inspector, i));
        double rows = table->extent.rows;
        if (table->is_counted && table->writes <= (rows > MANY_ROWS ? rows * WRITES_PER_ROW : 0))
            continue;
        if (!read_baseline(&inspector, i, table, error))
            return false;
        g_ptr_array_add(stale, table);
    }
    return count_watched(watcher, stale, error);
}

bool survey_was_written(Survey *survey, Client *client, const Program *program, bool *is_written,
                        GError **error)
{
    const Inspector inspector = {client, program};
    *is_written = false;
    for (size_t i = 0; !*is_written && i < program_info(program)->table_count; i++) {
        Surveyed *table = find_declared(survey, inspect_table(&inspector, i));
        if (!table->is_counted && !read_baseline(&inspector, i, table, error))
            return false;
        *is_written = table->baseline.is_written;
    }
    return true;
}

bool survey_add_named(Survey *survey, Client *client, const Program *program, GError **error)
{
    const DriverTables *driver = client_endpoint(client)->driver->tables;
    const ProgramInfo *info = program_info(program);
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < info->statement_count; i++)
        g_string_append_printf(text, "%s\n", info->statements[i].source);
    g_autoptr(GError) refusal = NULL;
    g_autoptr(GPtrArray) names = driver->list ? driver->list(client, &refusal) : NULL;
    g_autoptr(GPtrArray) added = g_ptr_array_new();
    for (guint i = 0; names && i < names->len; i++) {
        const char *name = *(char **)names->pdata[i];
        bool is_bare = !name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_")];
        if (is_bare && !g_hash_table_contains(survey, name) && inspect_has_word(text->str, name))
            g_ptr_array_add(added, find_or_add(survey, &(DataTable){name}));
    }
    return inspect_was_answered(client, &refusal, error) && count_watched(client, added, error);
}

GPtrArray *survey_named(Survey *survey)
{
    GPtrArray *named = g_ptr_array_new();
    g_autoptr(GList) tables = g_hash_table_get_values(survey);
    for (const GList *at = tables; at; at = at->next) {
        Surveyed *table = at->data;
        if (!table->is_declared && table->indexes)
            g_ptr_array_add(named, &table->table);
    }
    return named;
}

bool survey_check(Survey *survey, Client *watcher, const Program *program, json_t *notes,
                  GError **error)
{
    if (!survey_update(survey, watcher, program, error))
        return false;
    const ProgramInfo *info = program_info(program);
    bool has_keys = client_endpoint(watcher)->driver->dialect == DIALECT_COMMANDS;
    for (size_t i = 0; i < info->table_count; i++) {
        const DataTable *planned = &info->tables[i];
        const Surveyed *table = g_hash_table_lookup(survey, planned->name);
        double rows = table->extent.rows, asked = (double)planned->rows;
        if (planned->key || planned->rows == 0)
            continue;
        /* Several of a scenario's commands may store the same key. */
        if (!has_keys && rows < asked * (1 - SURVEY_ROW_SHARE))
            return data_too_small(watcher, planned, (uint64_t)rows, error);
        /* A scenario's own statements may add to the rows that it loads. */
        if (table->baseline.exists && table->baseline.asked == planned->rows)
            asked = fmax(asked, table->baseline.extent.rows);
        if (notes && rows > asked * (1 + SURVEY_ROW_SHARE)) {
            json_array_append_new(notes, json_sprintf("%s has %.0f rows, more than the %" PRIu64
                                                      " asked for",
                                                      planned->name, rows, planned->rows));
            notes = NULL;
        }
    }
    return true;
}

char *survey_tell_moved(Survey *survey, const Program *program)
{
    const ProgramInfo *info = program_info(program);
    for (size_t i = 0; i < info->table_count; i++) {
        Surveyed *table = g_hash_table_lookup(survey, info->tables[i].name);
        double first = table->first_rows, now = table->extent.rows;
        if (table->baseline.is_written || !(fabs(now - first) > SURVEY_ROW_SHARE * first))
            continue;
        table->first_rows = NAN;
        return g_strdup_printf(
            "Writes took %s from %.0f to %.0f rows between repeats. It holds rows "
            "that loadline did not make, so it is not put back: `loadline cleanup` starts afresh.",
            table->table.name, first, now);
    }
    return NULL;
}

static json_t *whole_number(double value)
{
    return isfinite(value) ? json_integer((json_int_t)value) : json_null();
}

static void add_fact(json_t *facts, const Surveyed *table, Extent extent)
{
    if (!json_object_get(facts, table->table.name))
        json_object_set_new(facts, table->table.name,
                            json_pack("{so so so}", "rows", whole_number(extent.rows), "bytes",
                                      whole_number(extent.bytes), "indexes",
                                      json_text(table->indexes)));
}

void survey_add_facts(Survey *survey, const Program *program, json_t *facts)
{
    const ProgramInfo *info = program_info(program);
    for (size_t i = 0; i < info->table_count; i++) {
        const Surveyed *table = g_hash_table_lookup(survey, info->tables[i].name);
        bool is_near = table->baseline.exists && !survey_has_moved(survey, program, table);
        add_fact(facts, table, is_near ? table->baseline.extent : table->extent);
    }
    g_autoptr(GPtrArray) named = survey_named(survey);
    FOR_EACH (const Surveyed, table, named)
        add_fact(facts, table, table->extent);
}
