/* From the flags of `loadline probe` to a study of built-in probes, or of a command. */
#include "base/notice.h"
#include "base/process.h"
#include "host/host.h"
#include "host/sysctls.h"
#include "study/parse.h"
#include "work/probes.h"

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

static bool add_cell(GPtrArray *cells, const Probe *probe, const char *copies_text, GError **error)
{
    g_autoptr(json_t) one = json_pack("{ss}", "threads", copies_text);
    uint64_t copies = 1;
    if (!flags_count(one, "threads", 1, MAX_COPIES, &copies, error))
        return false;
    FOR_EACH (const Cell, cell, cells)
        if (cell->threads == copies && g_str_equal(cell->workload, probe->name))
            return error_usage(error, "%s with --threads %s is asked for twice", probe->name,
                               copies_text);
    g_ptr_array_add(cells, probes_cell(probe, (uint32_t)copies));
    return true;
}

/* The work outlives the flags. */
static const char *lasting_text(const json_t *flags, const char *name)
{
    return g_intern_string(flags_text(flags, name));
}

static bool read_probes(Study *study, Run **run, json_t *flags, const SuiteOptions *options,
                        GError **error)
{
    const char *folder = flags_has(flags, "dir") ? lasting_text(flags, "dir") : g_get_tmp_dir();
    if (!g_file_test(folder, G_FILE_TEST_IS_DIR))
        return error_usage(error, "--dir: %s is not a folder", folder);
    ParallelSetup setup = {options->warmup_ns, options->time_ns, options->events, folder,
                           options->syscall_tax};
    Work *work = probes_new(g_steal_pointer(run), &setup);
    g_ptr_array_add(study->works, work);
    GPtrArray *cells = work->cells;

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
            if (!add_cell(cells, probe, *count, error))
                return false;
    }
    return cells->len > 0 || error_usage(error, "the list of probes is empty");
}

static bool read_command(Study *study, Run **run, json_t *flags, const SuiteOptions *options,
                         GError **error)
{
    TimedCommand timed = {lasting_text(flags, "command"),
                          lasting_text(flags, "setup"),
                          NULL,
                          options->warmup_ns,
                          options->timeout_ns,
                          options->syscall_tax};
    if (!*timed.command)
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
    if (pattern && !(timed.extract = g_regex_new(pattern, G_REGEX_MULTILINE, 0, &problem)))
        return error_usage(error, "--extract: %s", problem->message);

    Cell *cell = cell_new("command", name, 1);
    g_free(cell->unit);
    cell->unit = g_strdup(unit ? unit : pattern ? "units" : "s");
    cell->higher_is_better = higher;
    Work *work = command_new(g_steal_pointer(run), &timed);
    g_ptr_array_add(work->cells, cell);
    g_ptr_array_add(study->works, work);
    return true;
}

static Run *describe_host(const char *label, unsigned syscall_tax, GError **error)
{
    g_autoptr(json_t) client =
        !label || store_check_label(label, error) ? host_facts(NULL, error) : NULL;
    if (!client)
        return NULL;
    g_autoptr(json_t) server = json_copy(client);
    if (json_object_set_new(server, RUN_SYSCTLS, sysctls_read(NULL, error)) != 0)
        return NULL;
    g_autoptr(GString) name = g_string_new(json_get_text(client, "kernel"));
    if (syscall_tax) {
        json_object_set_new(server, "emulated_patch", json_sprintf("syscall-tax=%u", syscall_tax));
        g_string_append_printf(name, "+%s", json_get_text(server, "emulated_patch"));
    }
    Run *run = run_new("probe", label ? label : name->str);
    json_object_set(run->hosts, "client", client);
    json_object_set(run->hosts, "server", server);
    return run;
}

/* Writes into the run what --like needs. */
static void record_flags(Run *run, const json_t *flags, bool is_command)
{
    json_t *kept = options_kept(plan_suite_tables(is_command), flags);
    json_object_set(kept, "probes", json_object_get(flags, "probes"));
    json_object_set_new(run->plan, "flags", kept);
    if (flags_has(flags, "setup"))
        json_object_set_new(run->plan, "has_setup", json_true());
    for (size_t i = 0; i < G_N_ELEMENTS(local_flags); i++) {
        const char *text = flags_text(flags, local_flags[i]);
        if (text && process_holds_secret(text))
            notice_warn("--%s seems to hold a password, so it is not stored for --like",
                        local_flags[i]);
        else if (text)
            json_object_set_new(run->local, local_flags[i], json_string(text));
    }
}

Study *study_parse_probes(const StudyRequest *request, GError **error)
{
    g_autoptr(Study) study = study_new(request);
    g_autoptr(json_t) flags = json_deep_copy(request->flags);
    g_autoptr(Run) like = parse_like(request, false, error);
    if (request->scenarios)
        json_object_set_new(flags, "probes", json_text(request->scenarios));
    bool is_command =
        flags_has(flags, "command") ||
        (like && !request->scenarios && flags_has(json_object_get(like->plan, "flags"), "name"));
    if (*error || (like && !inherit(flags, like, is_command, error)) ||
        !check_flags(flags, is_command, error))
        return NULL;

    SuiteOptions options = {0};
    g_autoptr(json_t) implied = json_copy(flags);
    if (is_command && !flags_has(flags, "warmup"))
        flags_set(implied, "warmup", "0");
    g_autoptr(json_t) in_force =
        options_read(plan_suite_tables(is_command), implied, &options, error);
    g_autoptr(Run) owned =
        in_force ? describe_host(flags_text(flags, "label"), options.syscall_tax, error) : NULL;
    Run *run = owned;
    if (!run || !(is_command ? read_command : read_probes)(study, &owned, flags, &options, error))
        return NULL;
    record_flags(run, flags, is_command);
    json_object_set(run->plan, "options", in_force);
    g_ptr_array_add(study->runs, run);
    study->repeats = options.repeats;
    study->style = PROGRESS_PROBES;
    return g_steal_pointer(&study);
}
