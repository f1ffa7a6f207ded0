#include "base/clock.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/compare.h"
#include "cli/show.h"
#include "report/cell_layout.h"
#include "report/costs.h"
#include "study/study.h"
#include "target/axis.h"

#include <inttypes.h>
#include <stdio.h>

/* What a study would do, told without touching a server. */

enum { PREVIEW_MAX_TRANSACTIONS = 1000000 };

/* With every automatic warm-up running to its limit. */
static double longest_seconds(const Plan *plan, uint64_t repeats, double seconds)
{
    double beyond_s = clock_seconds(plan->options.warmup_limit_ns) - PLAN_MIN_AUTO_WARMUP_S;
    return seconds +
           (plan->options.warmup_ns == PLAN_AUTO ? (double)repeats * fmax(0, beyond_s) : 0);
}

static UnitsText duration_text(double seconds)
{
    return units_duration((uint64_t)(fmin(seconds, 1e10) * (double)NS_PER_S));
}

static void print_json(const Plan *plan, const GPtrArray *cells, uint64_t repeats, double seconds)
{
    json_t *list = json_array();
    for (guint i = 0; i < cells->len; i++)
        json_array_append_new(list, cell_json(cells->pdata[i]));
    g_autoptr(json_t) json =
        json_pack("{sO so sI so so}", "flags", plan->flags, "cells", list, "repeats",
                  (json_int_t)repeats, "expected_seconds", json_figure(seconds), "longest_seconds",
                  json_figure(longest_seconds(plan, repeats, seconds)));
    document_print_json(json);
}

static void print_document(const Plan *plan, GPtrArray *cells, uint64_t repeats, double seconds,
                           Format format)
{
    g_autoptr(Document) document = document_new();
    Table *table = document_table(document);
    g_autoptr(Identity) identity = identity_new(cells);
    identity_columns(identity, table);
    table_column(table, ALIGN_RIGHT, "repeats");
    for (guint i = 0; i < cells->len; i++) {
        identity_fields(identity, table, cells->pdata[i], true);
        table_number(table, (double)plan_repeats(plan), 0);
    }
    document_line(document, "%u cells, %" PRIu64 " repeats to measure, seed %" PRIu64 ".",
                  cells->len, repeats, plan->options.seed);
    double longest = longest_seconds(plan, repeats, seconds);
    g_autofree char *range = longest > seconds
                                 ? g_strdup_printf("from %s to %s", duration_text(seconds).text,
                                                   duration_text(longest).text)
                                 : g_strdup(duration_text(seconds).text);
    if (axes_of_boot(plan->axes) && axes_of_boot(plan->axes)->needs_facts)
        document_line(document, "The first boot shows which mitigations are on. Each adds as much "
                                "again, and so does turning them all off.");
    if (isnan(seconds))
        document_line(document, "Expected duration: unknown, as --events ends each repeat.");
    else
        document_line(document,
                      "Expected duration: %s, plus any booting, loading, resizing and prewarming.",
                      range);
    document_print(document, format);
}

/* For --dry-run. */
static void preview_study(const Study *study, Format format)
{
    const Plan *plan = study->plans->pdata[0];
    uint64_t repeats = 0;
    double seconds = plan_repeat_ns(plan) ? 0 : (double)NAN;
    for (guint i = 0; i < study->works->len; i++) {
        const Work *work = study->works->pdata[i];
        uint64_t left = plan_repeats(plan) * work->cells->len;
        bool is_load = i < study->targets->len;
        for (guint j = 0; is_load && j < work->run->cells->len; j++)
            left -= MIN(left, ((const Cell *)work->run->cells->pdata[j])->repeats->len);
        repeats += is_load ? left : 0;
        seconds += (double)left * clock_seconds(work->planned_ns);
    }
    g_autoptr(GPtrArray) cells = plan_all_cells(plan, NAN);
    if (format == FORMAT_JSON)
        print_json(plan, cells, repeats, seconds);
    else
        print_document(plan, cells, repeats, seconds, format);
}

static bool print_cell(const Plan *plan, guint index, const Cell *cell, uint64_t count,
                       GError **error)
{
    const Program *program = plan_cell(plan, index)->program;
    ScriptSetup setup = {.ordinals = cell->threads * plan->options.rules.pipeline};
    for (size_t i = 0; i < program_info(program)->table_count; i++)
        setup.largest_id = MAX(setup.largest_id, program_info(program)->tables[i].rows);
    g_autoptr(Script) script = script_new(program, &setup);
    script_seed(script, engine_stream(plan_repeat_seed(plan, cell, 0), 0, true));
    g_autoptr(GString) text = g_string_new(NULL);
    bool ok = script_print(script, count, text, error);
    fputs(text->str, stdout);
    return ok;
}

/* For --print: what the first connection sends in the first repeat of each scenario's first cell.
 */
static bool preview_statements(const Plan *plan, uint64_t count, GError **error)
{
    g_autoptr(GPtrArray) cells = plan_all_cells(plan, NAN);
    for (guint i = 0; i < plan->cells->len; i++)
        if ((i == 0 || plan_cell(plan, i)->data != plan_cell(plan, i - 1)->data) &&
            !print_cell(plan, i, cells->pdata[i], count, error))
            return false;
    return true;
}

static const Option run_options[] = {
    {"like", "RUN",
     "measure with the same scenarios and flags as a stored run; flags given here override them",
     .group = "Plan"},
    {"resume", "RUN", "finish a run that was interrupted"},
    {"config", "FILE", "read flags from an INI file"},
    {"scenario", "LIST", "the scenarios to run, for use in a --config file"},
    {"dry-run", NULL, "print the cells and the time that they would take, without connecting"},
    {"print", "N", "print the statements of N transactions, without connecting"},
    {0},
};

static bool read_words(const Arguments *arguments, StudyRequest *request, GError **error)
{
    const json_t *flags = arguments->flags;
    bool has_plan = flags_has(flags, "like") || flags_has(flags, "resume");
    request->urls = arguments->words;
    request->scenarios = flags_text(flags, "scenario");
    if (*request->urls && !target_is_url(*request->urls) &&
        (arguments->word_count > 1 || flags_has(flags, "print") ||
         !(has_plan || request->scenarios)))
        request->scenarios = *request->urls++;

    if (flags_has(flags, "like") && flags_has(flags, "resume"))
        return error_usage(error, "--like and --resume cannot go together");
    if (flags_has(flags, "histogram") && *request->urls && request->urls[1])
        return error_usage(
            error, "--histogram draws one run: use `loadline show LABEL --histogram` afterwards");
    if (!request->scenarios && !has_plan)
        return error_usage(error,
                           "name a scenario first, such as oltp_read_only: `loadline "
                           "scenarios` lists them\nusage: loadline run %s [FLAGS]",
                           command_run.words);
    if (!*request->urls && !flags_has(flags, "resume") && !flags_has(flags, "print"))
        return error_usage(error,
                           "give the server's URL, such as mysql://bench@db1/sbtest or "
                           "sandbox:mysql\nusage: loadline run %s [FLAGS]",
                           command_run.words);
    return true;
}

static Study *read_study(const Arguments *arguments, GError **error)
{
    const json_t *flags = arguments->flags;
    StudyRequest request = {flags};
    if (!criteria_read(flags, &request.criteria, error) || !read_words(arguments, &request, error))
        return NULL;
    /* --print may come without a URL, and then needs just a dialect. */
    g_autofree char *any_url = g_strconcat("sandbox:", (*driver_all())->name, NULL);
    char *any_urls[] = {any_url, NULL};
    if (!*request.urls && !flags_has(flags, "resume"))
        request.urls = any_urls;
    bool is_stored = flags_has(flags, "like") || flags_has(flags, "resume");
    g_autoptr(Store) store = is_stored ? command_open_store(arguments, STORE_READ, error) : NULL;
    request.store = store;
    return *error ? NULL : study_parse(&request, error);
}

/* A flag that would be ignored is refused, as its user expects it to do something. */
static bool check_verdict_flags(const Arguments *arguments, const Study *study, GError **error)
{
    const Option *const tables[] = {compare_criteria_options, compare_bound_options,
                                    study_budget_options, explain_options, NULL};
    bool searches = ((const Plan *)study->plans->pdata[0])->bounds.count > 0;
    FOR_EACH_OPTION (option, tables)
        if (study->targets->len == 1 && flags_has(arguments->flags, option->name) &&
            !(searches && option == compare_bound_options))
            return error_usage(error,
                               "--%s is for a verdict, and `run` gives one only with several URLs: "
                               "add one, or use `loadline check`",
                               option->name);
    return true;
}

static bool found_no_rate(const Run *run)
{
    FOR_EACH (const Cell, cell, run->cells)
        if (cell->require && metric_mean(METRIC_VALUE, NULL, cell).mean == 0)
            return true;
    return false;
}

/* That table is what each-mitigation asks for, so no second command is needed for it. */
static void print_mitigation_costs(const GPtrArray *runs, Criteria criteria, Format format)
{
    g_autoptr(GPtrArray) costs = costs_new();
    FOR_EACH (Run, run, runs) {
        g_auto(Side) side = compare_side_of_run(run);
        if (json_object_get(run->plan, RUN_EACH_MITIGATION))
            costs_add_within(costs, side.runs, criteria);
    }
    if (costs->len == 0 || (format != FORMAT_TEXT && format != FORMAT_MARKDOWN))
        return;
    g_autoptr(Document) document = document_new();
    for (guint i = 0; i < costs->len; i++)
        costs_add_table(document, costs->pdata[i]);
    putchar('\n');
    document_print(document, format);
}

static Status measure(const Arguments *arguments, Study *study, GError **error)
{
    g_autoptr(Store) store = command_open_store(arguments, STORE_WRITE, error);
    g_autoptr(GPtrArray) runs = store ? study_measure(study, store, error) : NULL;
    if (!runs ||
        !(runs->len > 1 ? compare_runs(arguments, runs, error) : show_runs(arguments, runs, error)))
        return STATUS_FAILED;
    print_mitigation_costs(runs, study->criteria, command_format(arguments));
    return runs->len == 1 && found_no_rate(runs->pdata[0]) ? STATUS_REGRESSION : STATUS_OK;
}

static Status run(const Arguments *arguments, GError **error)
{
    uint64_t printed = 0;
    if (!flags_count(arguments->flags, "print", 1, PREVIEW_MAX_TRANSACTIONS, &printed, error))
        return STATUS_USAGE;
    g_autoptr(Study) study = read_study(arguments, error);
    if (!study || !check_verdict_flags(arguments, study, error))
        return STATUS_USAGE;
    if (printed)
        preview_statements(study->plans->pdata[0], printed, error);
    else if (flags_has(arguments->flags, "dry-run"))
        preview_study(study, command_format(arguments));
    else
        return measure(arguments, study, error);
    return STATUS_OK;
}

const Command command_run = {
    .name = "run",
    .words = "SCENARIO[,...] [LABEL=]URL...",
    .summary = "measure a server under load, and store and print the results",
    .details = "A cell is one combination of the values in the lists that you give, such as one "
               "scenario at one number of threads. With several URLs it also compares them, with "
               "the first as the reference.",
    .example = "read_only mysql://bench@db1/sbtest --prepare --threads 1,8,64 --label before\n"
               "point_select old=sandbox:redis new=redis://db2 --prepare --budget 5m",
    .common = "threads time repeat label prepare tables table-size like dry-run",
    .max_words = COMMAND_MANY,
    .options = {plan_load_options, plan_data_options, study_host_options, run_options, show_options,
                compare_criteria_options, compare_bound_options, study_budget_options,
                explain_options, command_interval_options},
    .formats = COMMAND_FORMATS,
    .takes_sandboxes = true,
    .run = run,
};
