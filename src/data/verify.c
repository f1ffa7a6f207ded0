#include "data/data.h"
#include "data/section.h"
#include "data/workers.h"

enum { MAX_SHOWN_ROWS = 5, MAX_SHOWN_BYTES = 60 };

typedef struct {
    const Program *program;
    json_t *results;
    bool has_failure;
} Verification;

static void keep_row(void *found, size_t columns, const char *const *names, const Value *values)
{
    if (json_array_size(found) == MAX_SHOWN_ROWS)
        return;
    g_autoptr(GString) row = g_string_new(NULL);
    for (size_t i = 0; i < columns; i++) {
        char scratch[VALUE_DIGITS];
        size_t length;
        const char *text = value_to_text(&values[i], scratch, &length);
        g_string_append_printf(row, "%s%s = %.*s", i ? ", " : "", names[i], MAX_SHOWN_BYTES, text);
    }
    json_array_append_new(found, json_text(row->str));
}

/* A Redis command always has a reply, so there only \assert can fail. */
static bool run_check(Client *client, Script *script, size_t check, json_t *found, GError **error)
{
    bool is_sql = client_endpoint(client)->driver->dialect == DIALECT_SQL;
    script_enter_check(script, check);
    if (section_continue(client, script, is_sql ? keep_row : NULL, found, error))
        return true;
    if (!script_failed_assertion(script))
        return false;
    g_autoptr(GError) failure = g_steal_pointer(error);
    json_array_append_new(found, json_text(g_strdelimit(failure->message, "\n", '\0')));
    return true;
}

static bool run_checks(Client *client, void *data, GError **error)
{
    Verification *verification = data;
    const ProgramInfo *info = program_info(verification->program);
    g_autoptr(Script) script = section_script(verification->program, 0);
    for (size_t i = 0; i < info->check_count; i++) {
        g_autoptr(json_t) found = json_array();
        if (!run_check(client, script, i, found, error))
            return false;
        bool passed = json_array_size(found) == 0;
        verification->has_failure |= !passed;
        json_array_append_new(verification->results,
                              json_pack("{ss ss sb sO}", "name", info->checks[i].name, "text",
                                        info->checks[i].text, "passed", passed, "found", found));
    }
    return true;
}

bool data_verify(const Endpoint *endpoint, const Program *program, json_t *results, GError **error)
{
    g_autoptr(Client) watcher = client_open(endpoint, 1, CLIENT_DEFAULT_TIMEOUT_NS, error);
    if (!watcher)
        return false;

    /* Rows that the server lost should be told as the check that they break, if one does. */
    g_autoptr(GError) missing = NULL;
    g_autoptr(GError) failure = NULL;
    data_check(watcher, program, NULL, NULL, &missing);
    Verification verification = {program, results};
    bool has_run =
        workers_run(watcher, &(WorkersJob){1, run_checks, NULL, &verification}, &failure);
    if (has_run && (verification.has_failure || !missing))
        return true;
    g_propagate_error(error, g_error_copy(missing ? missing : failure));
    return false;
}
