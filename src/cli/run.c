#include "cli/compare.h"
#include "cli/preview.h"
#include "cli/show.h"
#include "report/costs.h"

#include <stdio.h>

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
    for (guint i = 0; i < run->cells->len; i++) {
        const Cell *cell = run->cells->pdata[i];
        if (cell->require && metric_mean(METRIC_VALUE, NULL, cell).mean == 0)
            return true;
    }
    return false;
}

/* That table is what each-mitigation asks for, so no second command is needed for it. */
static void print_mitigation_costs(const GPtrArray *runs, Criteria criteria, Format format)
{
    g_autoptr(GPtrArray) costs = costs_new();
    for (guint i = 0; i < runs->len; i++) {
        Run *run = runs->pdata[i];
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
                explain_options, command_quiet_options, command_interval_options},
    .formats = COMMAND_FORMATS,
    .takes_sandboxes = true,
    .run = run,
};
