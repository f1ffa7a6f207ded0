#include "work/suite.h"

#include "base/notice.h"
#include "base/process.h"

enum { MAX_COPIES = 1024 };

/* These are kept for --like too, but in Run.local, which is never exported. */
static const char *const local_flags[] = {"dir", "command", "setup"};

static bool check_flags(const json_t *flags, bool is_command, GError **error)
{
    if (is_command && flags_has(flags, "probes"))
        return error_usage(error, "give the names of probes or --command, not both");
    for (const Option *option = plan_suite_tables(!is_command)[0]; option->name; option++)
        if (flags_has(flags, option->name))
            return error_usage(error, "--%s %s", option->name,
                               is_command ? "is for the built-in probes, not for --command"
                                          : "needs --command");
    if (flags_has(flags, "events") && (flags_has(flags, "time") || flags_has(flags, "warmup")))
        return error_usage(error, "--events runs exactly that many operations: leave out --time "
                                  "and --warmup");
    if (flags_has(flags, "higher-is-better") && flags_has(flags, "lower-is-better"))
        return error_usage(error, "give --higher-is-better or --lower-is-better, not both");
    return true;
}

static bool inherit(json_t *flags, const Run *like, bool is_command, GError **error)
{
    const Option *const *tables = plan_suite_tables(is_command);
    const json_t *stored = json_object_get(like->plan, "flags");
    if (!flags_has(stored, "probes") && !flags_has(stored, "name"))
        return error_usage(error, "--like: run '%s' was not made by loadline probe", like->label);
    g_autoptr(json_t) kept = options_kept(tables, stored);
    options_lay_under(tables, flags, kept);
    options_lay_under(tables, flags, like->local);
    if (!is_command && !flags_has(flags, "probes"))
        json_object_set(flags, "probes", json_object_get(stored, "probes"));

    bool lacks_setup =
        json_is_true(json_object_get(like->plan, "has_setup")) && !flags_has(flags, "setup");
    if (is_command && (!flags_has(flags, "command") || lacks_setup))
        return error_usage(error,
                           "--like: give --%s again, as a command is not kept with a run that was "
                           "imported, nor when it holds a password",
                           flags_has(flags, "command") ? "setup" : "command");
    return true;
}

Cell *suite_cell(const Probe *probe, uint32_t copies)
{
    Cell *cell = cell_new("probe", probe->name, copies);
    g_free(cell->unit);
    cell->unit = g_strdup(probe->unit);
    return cell;
}

static bool add_cell(Suite *suite, const Probe *probe, const char *copies_text, GError **error)
{
    g_autoptr(json_t) one = json_pack("{ss}", "threads", copies_text);
    uint64_t copies = 1;
    if (!flags_count(one, "threads", 1, MAX_COPIES, &copies, error))
        return false;
    for (guint i = 0; i < suite->work.cells->len; i++) {
        const Cell *cell = suite->work.cells->pdata[i];
        if (cell->threads == copies && g_str_equal(cell->workload, probe->name))
            return error_usage(error, "%s with --threads %s is asked for twice", probe->name,
                               copies_text);
    }
    g_ptr_array_add(suite->work.cells, suite_cell(probe, (uint32_t)copies));
    return true;
}

static bool plan_probes(Suite *suite, GError **error)
{
    json_t *flags = suite->flags;
    ParallelSetup *setup = &suite->parallel;
    const SuiteOptions *options = &suite->options;
    *setup = (ParallelSetup){options->warmup_ns, options->time_ns, options->events,
                             flags_has(flags, "dir") ? flags_text(flags, "dir") : g_get_tmp_dir(),
                             options->syscall_tax};
    if (!g_file_test(setup->folder, G_FILE_TEST_IS_DIR))
        return error_usage(error, "--dir: %s is not a folder", setup->folder);

    if (!flags_text(flags, "probes")) {
        g_autoptr(GString) all = g_string_new(NULL);
        for (const Probe *probe = probe_all; probe->name; probe++)
            g_string_append_printf(all, ",%s", probe->name);
        flags_set(flags, "probes", "%s", all->str + 1);
    }
    const char *threads = flags_text(flags, "threads");
    g_auto(GStrv) counts = flags_split("threads", threads ? threads : "1", error);
    if (!counts)
        return false;
    g_auto(GStrv) names = g_strsplit(flags_text(flags, "probes"), ",", -1);
    for (char **name = names; *name; name++) {
        const Probe *probe = probe_find(g_strstrip(*name), error);
        if (!probe)
            return false;
        for (char **count = counts; *count; count++)
            if (!add_cell(suite, probe, *count, error))
                return false;
    }
    return suite->work.cells->len > 0 || error_usage(error, "the list of probes is empty");
}

static bool plan_command(Suite *suite, GError **error)
{
    const json_t *flags = suite->flags;
    Benchmark *benchmark = &suite->benchmark;
    benchmark->command = flags_text(flags, "command");
    benchmark->setup = flags_text(flags, "setup");
    benchmark->timeout_ns = suite->options.timeout_ns;
    benchmark->syscall_tax = suite->options.syscall_tax;
    if (!*benchmark->command)
        return error_usage(error, "--command is empty");
    const char *name = flags_text(flags, "name");
    if (!name || !*name)
        return error_usage(error, "--command needs --name, by which runs of it are compared");

    const char *pattern = flags_text(flags, "extract");
    const char *unit = flags_text(flags, "unit");
    bool higher = flags_has(flags, "higher-is-better");
    if (!pattern && (higher || (unit && !g_str_equal(unit, "s"))))
        return error_usage(error, "--%s needs --extract: without it the figure is seconds taken",
                           higher ? "higher-is-better" : "unit");
    if (pattern && !higher && !flags_has(flags, "lower-is-better"))
        return error_usage(error, "--extract needs --higher-is-better or --lower-is-better");
    g_autoptr(GError) problem = NULL;
    if (pattern && !(benchmark->extract = g_regex_new(pattern, G_REGEX_MULTILINE, 0, &problem)))
        return error_usage(error, "--extract: %s", problem->message);

    Cell *cell = cell_new("command", name, 1);
    g_free(cell->unit);
    cell->unit = g_strdup(unit ? unit : pattern ? "units" : "s");
    cell->higher_is_better = higher;
    g_ptr_array_add(suite->work.cells, cell);
    return true;
}

/* A command is warmed up once, and a built-in probe before each repeat. */
static bool warm_command(const Suite *suite, GError **error)
{
    for (uint64_t from_ns = clock_now_ns(); clock_now_ns() - from_ns < suite->options.warmup_ns;) {
        g_autoptr(Repeat) unrecorded = benchmark_measure(&suite->benchmark, error);
        if (!unrecorded)
            return false;
    }
    return true;
}

static Repeat *measure(Work *work, const Task *task, Outcome *outcome, GError **error)
{
    (void)outcome;
    const Suite *suite = (const Suite *)work;
    const Cell *cell = work->cells->pdata[task->cell];
    if (!suite->benchmark.command)
        return parallel_measure(probe_find(cell->workload, NULL), cell->threads, &suite->parallel,
                                error);
    return task->round > 0 || warm_command(suite, error)
               ? benchmark_measure(&suite->benchmark, error)
               : NULL;
}

bool suite_init(Suite *suite, const json_t *flags, const char *names, const Run *like,
                GError **error)
{
    static const WorkOps ops = {.finish = measure};
    suite->work.ops = &ops;
    suite->flags = json_deep_copy(flags);
    suite->work.cells = g_ptr_array_new_with_free_func((GDestroyNotify)cell_free);
    if (names)
        json_object_set_new(suite->flags, "probes", json_text(names));
    bool like_command = like && !names && flags_has(json_object_get(like->plan, "flags"), "name");
    bool is_command = like_command || flags_has(flags, "command");
    return (!like || inherit(suite->flags, like, is_command, error)) &&
           check_flags(suite->flags, is_command, error) &&
           (suite->in_force = plan_suite_resolve(&suite->options, suite->flags, error)) &&
           (is_command ? plan_command : plan_probes)(suite, error);
}

void suite_clear(Suite *suite)
{
    g_clear_pointer(&suite->flags, json_decref);
    g_clear_pointer(&suite->in_force, json_decref);
    work_clear(&suite->work);
    g_clear_pointer(&suite->benchmark.extract, g_regex_unref);
}

void suite_record(const Suite *suite, Run *run)
{
    json_t *kept = options_kept(plan_suite_tables(suite->benchmark.command), suite->flags);
    json_object_set(kept, "probes", json_object_get(suite->flags, "probes"));
    json_object_set_new(run->plan, "flags", kept);
    json_object_set(run->plan, "options", suite->in_force);
    if (suite->benchmark.setup)
        json_object_set_new(run->plan, "has_setup", json_true());
    for (size_t i = 0; i < G_N_ELEMENTS(local_flags); i++) {
        const char *text = flags_text(suite->flags, local_flags[i]);
        if (text && process_holds_secret(text))
            notice_warn("--%s seems to hold a password, so it is not stored for --like",
                        local_flags[i]);
        else if (text)
            json_object_set_new(run->local, local_flags[i], json_string(text));
    }
}
