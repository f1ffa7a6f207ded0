#include "data/data.h"

#include "data/owner.h"

#include <inttypes.h>

#define ADVICE "run 'loadline prepare' with the same scenario, URL and sizes, or add --prepare"

/* Deletes nibble at a table's end too, so one may fall this much short. */
static const double MAX_SHORTFALL = 0.05;

/* Of each kind of note, only the first table's is kept. */
typedef struct {
    char *grown;
    char *altered;
    uint64_t largest_id;
} Findings;

static void findings_clear(Findings *findings)
{
    g_free(findings->grown);
    g_free(findings->altered);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Findings, findings_clear)

bool data_too_small(Client *client, const DataTable *table, uint64_t rows, GError **error)
{
    bool has_keys = client_endpoint(client)->driver->dialect == DIALECT_COMMANDS;
    return error_failed(
        error,
        "%s on %s is too small, with %s%" PRIu64 " rows where %" PRIu64 " are asked for: " ADVICE,
        table->name, client_name(client), has_keys ? "about " : "", rows, table->rows);
}

static bool judge_fill(Client *client, const DataTable *table, const Fill *fill, GError **error)
{
    const char *server = client_name(client);
    bool has_keys = client_endpoint(client)->driver->dialect == DIALECT_COMMANDS;
    if (has_keys && fill->reached == 0)
        return error_failed(error, "%s has no data under the prefix %s: " ADVICE, server,
                            table->name);
    if (has_keys && fill->deleted > MAX_SHORTFALL)
        return error_failed(error,
                            "%s has lost about %.0f%% of the data under %s, as by eviction: check "
                            "maxmemory, then " ADVICE,
                            server, fill->deleted * 100, table->name);
    return (double)fill->reached >= (double)table->rows * (1 - MAX_SHORTFALL) ||
           data_too_small(client, table, fill->reached, error);
}

static bool check_table(const Inspector *inspector, size_t index, Findings *findings,
                        GError **error)
{
    const DataTable *table = &program_info(inspector->program)->tables[index];
    const char *server = client_name(inspector->client);
    TableState state;
    if (!inspect_state(inspector, index, &state, error))
        return false;
    if (state == TABLE_MISSING && index > 0)
        return error_failed(error, "%s has no table %s, only the first %zu of %zu: " ADVICE, server,
                            table->name, index, program_info(inspector->program)->table_count);
    if (state == TABLE_MISSING)
        return error_failed(error, "%s has no table %s: " ADVICE, server, table->name);
    if (state == TABLE_UNFINISHED)
        return error_failed(error, "the load of %s on %s is unfinished: " ADVICE, table->name,
                            server);

    Fill fill;
    if (!inspect_fill(inspector, index, false, &fill, error))
        return false;
    if (fill.is_unknown)
        return true;
    if (!judge_fill(inspector->client, table, &fill, error))
        return false;
    /* A scenario that writes may have changed the sizes itself. */
    if (fill.is_other_size && !program_info(inspector->program)->writes)
        return error_failed(error, "%s on %s holds values of another size: " ADVICE, table->name,
                            server);
    findings->largest_id = MAX(findings->largest_id, MAX(fill.largest_id, table->rows));
    if (!findings->grown && table->rows > 0 && fill.largest_id > table->rows)
        findings->grown = g_strdup_printf("%s has ids up to %" PRIu64 ", more than the %" PRIu64
                                          " rows asked for",
                                          table->name, fill.largest_id, table->rows);
    if (!findings->altered && fill.is_other_size)
        findings->altered = g_strdup_printf("%s holds values of another size", table->name);
    if (!findings->altered && fill.deleted > 0)
        findings->altered = g_strdup_printf("%s lacks %.1f%% of a sample of its rows", table->name,
                                            fill.deleted * 100);
    if (!findings->altered && fill.reached < table->rows)
        findings->altered = g_strdup_printf("%s ends at row %" PRIu64 " of %" PRIu64, table->name,
                                            fill.reached, table->rows);
    return true;
}

static bool check_last_section(const Inspector *inspector, GError **error)
{
    g_autofree char *mark = inspect_whole_mark(inspector);
    const DriverTables *tables = client_endpoint(inspector->client)->driver->tables;
    bool marked = false;
    if (mark && !tables->has_mark(inspector->client, mark, &marked, error))
        return false;
    return !marked || error_failed(error, "the load on %s is unfinished: " ADVICE,
                                   client_name(inspector->client));
}

bool data_check(Client *client, const Program *program, json_t *notes, uint64_t *largest_id,
                GError **error)
{
    g_autoptr(Script) script = section_script(program, 0);
    const Inspector inspector = {client, program, script};
    g_auto(Findings) findings = {0};
    for (size_t i = 0; i < program_info(program)->table_count; i++)
        if (!check_table(&inspector, i, &findings, error))
            return false;
    g_autofree char *next = NULL;
    if (!check_last_section(&inspector, error) || !inspect_next_table(&inspector, &next, error))
        return false;

    g_autofree char *more =
        next ? g_strdup_printf("%s is there too, beyond the tables asked for", next) : NULL;
    const char *found[] = {findings.grown, findings.altered, more};
    for (size_t i = 0; notes && i < G_N_ELEMENTS(found); i++)
        if (found[i])
            json_array_append_new(notes, json_string(found[i]));
    if (largest_id)
        *largest_id = findings.largest_id;
    return true;
}

bool data_check_layout(Client *client, const Program *program, json_t *notes, json_t *actual,
                       GError **error)
{
    const Inspector inspector = {client, program};
    g_autoptr(json_t) told = json_object();
    for (size_t i = 0; i < program_info(program)->table_count; i++) {
        const char *table = program_info(program)->tables[i].name;
        g_autoptr(json_t) differences = layout_compare(&inspector, i, error);
        if (!differences)
            return false;
        FOR_EACH_MEMBER (name, value, differences) {
            const char *found = json_string_value(value);
            if (json_object_get(program_info(program)->given, name))
                return error_failed(
                    error,
                    "%s on %s was made with %s=%s, which is not what was asked for: "
                    "give that value, or " ADVICE,
                    table, client_name(client), name, found);
            if (json_object_get(told, name))
                continue;
            json_object_set(told, name, value);
            const json_t *planned = json_object_get(program_info(program)->parameters, name);
            g_autofree char *lower = g_ascii_strdown(found, -1);
            /* A number is a size, and a run may use a part of a larger table. */
            if (json_is_boolean(planned) || json_is_string(planned))
                json_object_set_new(actual, name,
                                    json_is_string(planned)
                                        ? json_string(lower)
                                        : json_boolean(g_str_equal(found, "on")));
            json_array_append_new(
                notes,
                *name ? json_sprintf("%s was made with %s=%s or has been altered, so it differs "
                                     "from this run's default, and is measured as it is",
                                     table, name, found)
                      : json_sprintf("%s was made by other statements than the scenario now "
                                     "has, and is measured as it is",
                                     table));
        }
    }
    return true;
}
