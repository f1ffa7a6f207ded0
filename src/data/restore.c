/* Putting back loadline's tables after writes have moved them. Only those that have moved are
 * loaded, unless the scenario ties its tables together.
 *
 * A table that is as the scenario makes it is dropped and made again, which is quickest and gives
 * the very same table. Any other, such as one with an index that the user has added, or one that
 * was prepared larger than this run asks for, is emptied and filled with as many rows as it had. */
#include "base/notice.h"
#include "base/units.h"
#include "data/owner.h"
#include "data/survey.h"

/* Servers add space in large steps, and updates take some before they reach a steady state. */
static const double BYTE_SHARE = 0.25, BYTE_STEP = 1 << 20;

/* More rows than this may be estimated, or have been counted a few writes ago. */
static const double MAX_EXACT_ROWS = 1e5, ESTIMATE_ERROR = 0.02;

/* It has more rows than loadline left it with, or nothing tells how many that were. */
static bool may_have_users_rows(const Surveyed *table)
{
    double left = table->baseline.left;
    return table->baseline.is_others ||
           (table->baseline.exists &&
            table->extent.rows > left * (left > MAX_EXACT_ROWS ? 1 + ESTIMATE_ERROR : 1));
}

/* Its mark says that this run is writing to it. */
static bool is_claimed(const Surveyed *table)
{
    return table && table->has_stored_baseline && table->baseline.is_written &&
           isnan(table->baseline.left) && !table->baseline.is_others;
}

static Surveyed *surveyed(Survey *survey, const Program *program, size_t table)
{
    return g_hash_table_lookup(survey, program_info(program)->tables[table].name);
}

/* Checks, and sections that run once, may rest on all of the tables. */
static bool ties_tables(const Program *program)
{
    return program_info(program)->check_count || !section_is_empty(program, SECTION_PREPARE) ||
           !section_is_empty(program, SECTION_LOADED) ||
           !section_is_empty(program, SECTION_CLEANUP);
}

static Extent total_baseline(Survey *survey, const Program *program)
{
    Extent total = {0};
    for (size_t i = 0; i < program_info(program)->table_count; i++) {
        total.rows += fmax(0, surveyed(survey, program, i)->baseline.extent.rows);
        total.bytes += fmax(0, surveyed(survey, program, i)->baseline.extent.bytes);
    }
    return total;
}

static bool has_other_rows(const Surveyed *table, Extent scale)
{
    return fabs(table->extent.rows - table->baseline.extent.rows) > SURVEY_ROW_SHARE * scale.rows;
}

/* A log that starts empty is not worth loading all that is tied to it for its first few rows. */
static Extent scale_of(Survey *survey, const Program *program, const Baseline *baseline)
{
    return baseline->is_tied && baseline->extent.rows == 0 ? total_baseline(survey, program)
                                                           : baseline->extent;
}

bool survey_has_moved(Survey *survey, const Program *program, const Surveyed *table)
{
    Extent scale = scale_of(survey, program, &table->baseline);
    return has_other_rows(table, scale) || table->extent.bytes - table->baseline.extent.bytes >
                                               BYTE_SHARE * scale.bytes + BYTE_STEP;
}

/* As lpop does, which takes what lpush has left. */
static bool lives_on_others(const Program *program)
{
    const ProgramInfo *info = program_info(program);
    bool makes_rows = info->adds_rows || ties_tables(program);
    for (size_t i = 0; i < info->table_count; i++)
        makes_rows |= info->tables[i].rows > 0;
    return !makes_rows;
}

static bool is_as_planned(const Inspector *inspector, size_t index, const Surveyed *table)
{
    if (table->baseline.asked != table->table.rows ||
        table->baseline.definition != table->definition)
        return false;
    g_autoptr(json_t) differences = layout_compare(inspector, index, NULL);
    return differences && json_object_size(differences) == 0;
}

/* Not so if statements gave it rows as well. */
static bool can_refill(const Baseline *baseline)
{
    return !(fabs(baseline->extent.rows - (double)baseline->asked) >
             SURVEY_ROW_SHARE * (double)baseline->asked);
}

static bool is_borrowed(const Inspector *inspector, size_t table)
{
    TableState state;
    return inspect_state(inspector, table, &state, NULL) && state == TABLE_BORROWED;
}

/* Returns the first table that has moved, or NULL if none is to be put back. */
static const Surveyed *choose(Survey *survey, const Inspector *inspector, bool *chosen)
{
    const Program *program = inspector->program;
    const Surveyed *first = NULL;
    bool is_tied = false;
    for (size_t i = 0; i < program_info(program)->table_count; i++) {
        const Surveyed *table = surveyed(survey, program, i);
        chosen[i] = table->baseline.is_written && !may_have_users_rows(table) &&
                    survey_has_moved(survey, program, table);
        is_tied |= chosen[i] && (table->baseline.is_tied || ties_tables(program));
        if (chosen[i] && !first)
            first = table;
    }
    /* If one of tied tables must stay as it is, the others must go on agreeing with it. */
    for (size_t i = 0; is_tied && i < program_info(program)->table_count; i++) {
        const Surveyed *table = surveyed(survey, program, i);
        chosen[i] = table->baseline.exists;
        if (chosen[i] ? may_have_users_rows(table) : !is_borrowed(inspector, i))
            return NULL;
    }
    return first;
}

static void announce(Survey *survey, const Program *program, const Surveyed *table,
                     const char *server)
{
    const Extent *was = &table->baseline.extent, *is = &table->extent;
    g_autofree char *change =
        has_other_rows(table, scale_of(survey, program, &table->baseline))
            ? g_strdup_printf("from %.0f to %.0f rows", was->rows, is->rows)
            : g_strdup_printf("from %s to %s", units_size((uint64_t)was->bytes).text,
                              units_size((uint64_t)is->bytes).text);
    notice_say("putting the data on %s back, as writes took %s %s", server, table->table.name,
               change);
}

/* A table that was made again has a new baseline in its mark. One that was filled keeps its own,
 * but for the size, since indexes that are filled row by row are larger. */
static bool count_again(Survey *survey, const Inspector *inspector, const DataJob *job,
                        GError **error)
{
    const Program *program = inspector->program;
    for (size_t i = 0; i < program_info(program)->table_count; i++) {
        if (job->only[i] && job->refills)
            surveyed(survey, program, i)->is_counted = false;
        else if (job->only[i])
            g_hash_table_remove(survey, inspect_table(inspector, i)->name);
    }
    if (!survey_update(survey, inspector->client, program, error))
        return false;
    for (size_t i = 0; job->refills && i < program_info(program)->table_count; i++) {
        Surveyed *table = surveyed(survey, program, i);
        if (!job->only[i])
            continue;
        table->baseline.extent.bytes = table->extent.bytes;
        table->baseline.left = table->extent.rows;
        table->baseline.is_written = false;
        if (!baseline_write(inspector, i, &table->baseline, error))
            return false;
    }
    return true;
}

bool survey_restore(Survey *survey, Client *watcher, const Program *program, const DataJob *job,
                    bool *has_loaded, GError **error)
{
    bool is_written;
    if (!survey_was_written(survey, watcher, program, &is_written, error) ||
        (is_written && !survey_update(survey, watcher, program, error)))
        return false;
    const ProgramInfo *info = program_info(program);
    g_autofree bool *chosen = g_new0(bool, info->table_count);
    const Inspector inspector = {watcher, program};
    const Surveyed *moved = is_written ? choose(survey, &inspector, chosen) : NULL;
    if (!moved || lives_on_others(program) || inspect_driver(&inspector)->is_read_only(watcher))
        return true;

    g_autofree DataTable *refills = g_memdup2(info->tables, info->table_count * sizeof *refills);
    bool remakes = true, is_refillable = true;
    for (size_t i = 0; i < info->table_count; i++) {
        const Surveyed *table = surveyed(survey, program, i);
        refills[i].rows = table->baseline.asked;
        remakes = remakes && (!chosen[i] || is_as_planned(&inspector, i, table));
        is_refillable &= !chosen[i] || can_refill(&table->baseline);
    }
    if (!remakes && !is_refillable)
        return true;
    announce(survey, program, moved, client_name(watcher));
    DataJob again = *job;
    again.reload = remakes;
    again.only = chosen;
    again.refills = remakes ? NULL : refills;
    *has_loaded = true;
    if (data_prepare(client_endpoint(watcher), program, &again, error))
        return count_again(survey, &inspector, &again, error);
    if (error_status(*error) != STATUS_INTERRUPTED)
        g_prefix_error(error, "cannot put the data back (--no-reload measures it as it is): ");
    return false;
}

char *survey_tell_left(Survey *survey, Client *watcher, const Program *program)
{
    for (size_t i = 0; i < program_info(program)->table_count; i++) {
        const Surveyed *table = surveyed(survey, program, i);
        if (!table->baseline.is_written || !survey_has_moved(survey, program, table))
            continue;
        if (client_endpoint(watcher)->driver->tables->is_read_only(watcher))
            return g_strdup_printf("Writes have moved %s, but it is not put back, as the server is "
                                   "read-only or a replica. A run on the primary puts it back.",
                                   table->table.name);
        if (may_have_users_rows(table))
            return g_strdup_printf(
                "Writes have moved %s, but it is not put back, as %s. If none of its rows are "
                "needed, `loadline cleanup` starts afresh.",
                table->table.name,
                table->baseline.is_others
                    ? "another run that writes to it is still going or was cut off"
                    : "it holds rows that loadline did not make");
    }
    return NULL;
}

/* Whether a table with more rows than were asked for holds only what a larger load would make. */
static bool is_larger_load(const Inspector *inspector, size_t index, double rows, bool *is_load,
                           GError **error)
{
    const DriverTables *driver = inspect_driver(inspector);
    DataTable larger = *inspect_table(inspector, index);
    larger.rows = (uint64_t)rows;
    RowSource source = section_rows(inspector->script, index, 0);
    Contents contents = CONTENTS_UNKNOWN;
    Fill fill = {0};
    bool asked = driver->columns
                     ? driver->recognise(inspector->client, &larger, &source, &contents, error)
                     : driver->measure(inspector->client, &larger, &source, false, &fill, error);
    *is_load =
        contents == CONTENTS_GENERATED || (double)fill.reached > rows * (1 - SURVEY_ROW_SHARE);
    return asked;
}

/* Gives a baseline to a table that is loadline's, though its mark has none. */
static bool adopt(const Inspector *inspector, size_t index, Surveyed *table, GError **error)
{
    TableState state;
    Contents contents;
    bool is_own = false;
    if (!inspect_state(inspector, index, &state, error) ||
        (state == TABLE_PRESENT && !owner_find(inspector, index, &is_own, &contents, error)))
        return false;
    double planned = (double)table->table.rows, rows = table->extent.rows;
    bool is_larger = rows > planned * (1 + SURVEY_ROW_SHARE), is_load = false;
    if (is_own && is_larger && planned > 0 &&
        !is_larger_load(inspector, index, rows, &is_load, error))
        return false;
    /* Any other surplus may be the user's, except under a prefix that only runs write to. */
    if (!is_own || isnan(rows) || (is_larger && !is_load && !owner_by_name(inspector, index)))
        return true;
    const DriverTables *driver = inspect_driver(inspector);
    bool has_grown = is_larger && (!is_load || layout_has_same_parameters(inspector, index));
    double asked = is_larger && !has_grown ? rows : planned;
    uint64_t bytes = 0;
    if (driver->columns &&
        !driver->size(inspector->client, (const char *[]){table->table.name, NULL}, true, &bytes,
                      error))
        return false;
    table->baseline = (Baseline){
        .exists = true,
        .is_written = has_grown,
        .left = NAN,
        .asked = (uint64_t)asked,
        /* An earlier run may have deleted rows, but several commands may also store one key. */
        .extent = driver->columns ? (Extent){asked, (double)bytes}
                                  : (Extent){fmin(rows, asked), table->extent.bytes},
        .definition = driver->columns ? -1 : 0,
    };
    return true;
}

/* Keys that are ours by their name have no mark. They get one only once their number has changed,
 * so that most runs leave nothing but the scenario's own keys. */
static bool store_moved_keys(Survey *survey, const Inspector *inspector, GError **error)
{
    for (size_t i = 0; i < program_info(inspector->program)->table_count; i++) {
        Surveyed *table = surveyed(survey, inspector->program, i);
        if (table->has_stored_baseline || !table->baseline.is_written ||
            table->baseline.asked == 0 || !has_other_rows(table, (Extent){0}))
            continue;
        table->has_stored_baseline = true;
        if (!baseline_write(inspector, i, &table->baseline, error))
            return false;
    }
    return true;
}

bool survey_expect_writes(Survey *survey, Client *watcher, const Program *program, GError **error)
{
    g_autoptr(Script) script = section_script(program, 0);
    const Inspector inspector = {watcher, program, script};
    bool is_tied = ties_tables(program);
    for (size_t i = 0; i < program_info(program)->table_count; i++) {
        Surveyed *table = surveyed(survey, program, i);
        Baseline *baseline = &table->baseline;
        g_autoptr(GError) refusal = NULL;
        if (!baseline->exists && !adopt(&inspector, i, table, &refusal) &&
            !inspect_was_answered(watcher, &refusal, error))
            return false;
        if (!baseline->exists || may_have_users_rows(table) ||
            (baseline->is_written && baseline->is_tied >= is_tied && isnan(baseline->left)))
            continue;
        baseline->left = NAN;
        baseline->is_written = true;
        baseline->is_tied |= is_tied;
        if (!table->has_stored_baseline && owner_by_name(&inspector, i))
            continue;
        table->has_stored_baseline = true;
        if (!baseline_write(&inspector, i, baseline, error))
            return false;
    }
    return store_moved_keys(survey, &inspector, error);
}

bool survey_has_claim(Survey *survey, const Program *program)
{
    bool has_claim = false;
    for (size_t i = 0; i < program_info(program)->table_count; i++)
        has_claim |= is_claimed(surveyed(survey, program, i));
    return has_claim;
}

bool survey_finish(Survey *survey, Client *watcher, const Program *program, GError **error)
{
    const Inspector inspector = {watcher, program};
    if (!survey_update(survey, watcher, program, error) ||
        !store_moved_keys(survey, &inspector, error))
        return false;
    for (size_t i = 0; i < program_info(program)->table_count; i++) {
        Surveyed *table = surveyed(survey, program, i);
        if (!is_claimed(table))
            continue;
        table->baseline.left = table->extent.rows;
        if (!baseline_write(&inspector, i, &table->baseline, error))
            return false;
    }
    return true;
}
