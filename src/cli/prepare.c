/* `prepare`, `verify` and `cleanup`, which differ only in their last step. */
#include "cli/command.h"
#include "data/data.h"
#include "study/study.h"
#include "work/data_set.h"

static const Option replace_options[] = {
    {"replace", NULL, "also drop tables or keys that loadline did not make", .group = "Data"},
    {0},
};

static const Option thread_options[] = {
    {"threads", "N", "connections to use, which the scenario sees as :threads [one for each CPU]",
     .group = "Data"},
    {0},
};

/* The server is the study's only target. */
static Study *find_server(const Arguments *arguments, GError **error)
{
    uint64_t threads = g_get_num_processors();
    if (!flags_count(arguments->flags, "threads", 1, PLAN_MAX_CONNECTIONS, &threads, error))
        return NULL;
    g_autoptr(json_t) flags = json_deep_copy(arguments->flags);
    flags_set(flags, "threads", "%u", (unsigned)threads);
    flags_set(flags, "load-threads", "%u", (unsigned)MIN(threads, PLAN_MAX_LOADERS));
    /* Nothing is prepared here, so no limit on prepared statements should apply. */
    flags_set(flags, "protocol", "text");
    StudyRequest request = {flags, arguments->words + 1, arguments->words[0], .only_data = true};
    g_autoptr(Study) study = study_parse(&request, error);
    Target *target = study ? study_target(study, 0) : NULL;
    if (target && target->ops->is_disposable)
        (void)error_usage(error,
                          "a sandbox lasts for one command, and `run` loads its data itself");
    return !target || *error || !target->ops->start(target, error) ? NULL : g_steal_pointer(&study);
}

static Status prepare(const Arguments *arguments, GError **error)
{
    g_autoptr(Study) study = find_server(arguments, error);
    return study && data_set_load(study_target(study, 0), DATA_SET_ALL, error) ? STATUS_OK
                                                                               : STATUS_FAILED;
}

static Status cleanup(const Arguments *arguments, GError **error)
{
    g_autoptr(Study) study = find_server(arguments, error);
    return study && data_set_drop(study_target(study, 0), error) ? STATUS_OK : STATUS_FAILED;
}

static bool run_checks(const Target *target, json_t *checks, GError **error)
{
    const Plan *plan = target->plan;
    for (guint i = 0; i < plan->cells->len; i++) {
        const PlanCell *planned = plan_cell(plan, i);
        if (planned->data != i)
            continue;
        if (program_info(planned->program)->check_count == 0)
            return error_usage(error,
                               "%s has nothing to verify: order_entry and tpcb_like have checks, "
                               "and \\check adds them to a scenario",
                               planned->cell->workload);
        if (!data_verify(target->endpoint, planned->program, checks, error))
            return false;
    }
    return true;
}

static void print_checks(const json_t *checks, size_t failed, Format format)
{
    g_autoptr(Document) document = document_new();
    Table *table = document_table(document);
    table_column(table, ALIGN_LEFT, "result");
    table_column(table, ALIGN_LEFT, "check");
    table_column(table, ALIGN_LEFT, "what must hold");
    size_t i, j;
    const json_t *check, *row;
    json_array_foreach (checks, i, check) {
        table_text(table, "%s", json_is_true(json_object_get(check, "passed")) ? "ok" : "FAIL");
        table_text(table, "%s", json_get_text(check, "name"));
        table_text(table, "%s", json_get_text(check, "text"));
        json_array_foreach (json_object_get(check, "found"), j, row)
            document_line(document, "%s fails: %s", json_get_text(check, "name"),
                          json_string_value(row));
    }
    document_line(document, "%s: %zu of %zu checks hold.", failed ? "FAIL" : "PASS",
                  json_array_size(checks) - failed, json_array_size(checks));
    document_print(document, format);
}

static Status verify(const Arguments *arguments, GError **error)
{
    g_autoptr(Study) study = find_server(arguments, error);
    g_autoptr(json_t) checks = json_array();
    if (!study || !run_checks(study_target(study, 0), checks, error))
        return STATUS_FAILED;
    size_t failed = 0;
    for (size_t i = 0; i < json_array_size(checks); i++)
        failed += json_is_false(json_object_get(json_array_get(checks, i), "passed"));
    g_autoptr(json_t) json = json_pack("{sb sO}", "passed", failed == 0, "checks", checks);
    if (command_format(arguments) == FORMAT_JSON)
        document_print_json(json);
    else
        print_checks(checks, failed, command_format(arguments));
    return failed ? STATUS_REGRESSION : STATUS_OK;
}

const Command command_verify = {
    .name = "verify",
    .words = "SCENARIO[,...] URL",
    .summary = "check that a scenario's data is consistent, as after a crash",
    .example = "order_entry mysql://bench@db1/orders -D warehouses=10",
    .min_words = 2,
    .max_words = 2,
    .options = {plan_data_options, thread_options},
    .formats = COMMAND_FORMATS,
    .run = verify,
};

const Command command_prepare = {
    .name = "prepare",
    .words = "SCENARIO[,...] URL",
    .summary = "create and load a scenario's data, or finish an interrupted load",
    .example = "oltp_read_only mysql://bench@db1/sbtest --tables 32 --table-size 10M",
    .min_words = 2,
    .max_words = 2,
    .options = {plan_data_options, thread_options, replace_options},
    .run = prepare,
};

const Command command_cleanup = {
    .name = "cleanup",
    .words = "SCENARIO[,...] URL",
    .summary = "drop the tables or keys that were loaded for a scenario",
    .example = "oltp_read_only mysql://bench@db1/sbtest --tables 32",
    .min_words = 2,
    .max_words = 2,
    .options = {plan_data_options, thread_options, replace_options},
    .run = cleanup,
};
