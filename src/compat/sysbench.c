#include "compat/sysbench.h"

#include "base/notice.h"
#include "base/text.h"
#include "compat/sysbench_options.h"
#include "config.h"
#include "data/data.h"
#include "study/study.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define BANNER "sysbench 1.0.20 (" PACKAGE_STRING ")\n"

static const char *const tests[] = {
    "oltp_point_select",    "oltp_read_only",       "oltp_read_write",   "oltp_write_only",
    "oltp_insert",          "oltp_delete",          "oltp_update_index", "oltp_update_non_index",
    "select_random_points", "select_random_ranges", "bulk_insert",       NULL,
};

static const char *const host_tests[] = {"cpu", "fileio", "memory", "mutex", "threads", NULL};

typedef struct {
    const json_t *options;
    const SysbenchStyle *style;
    bool is_bulk;
    bool has_loose_tls; /* sslmode is prefer or allow */
    Study *study;
    const Program *program;
    Target *target;
    const DataTable *kept; /* a table that `prepare` found already there */
} Session;

static void print_stage(void *data, DataStage stage, const DataTable *table)
{
    Session *session = data;
    /* All tables are created before any is loaded, but sysbench tells of one at a time. */
    if (stage == DATA_LOADING || (stage == DATA_KEPT && session->is_bulk))
        printf("Creating table '%s'...\n", table->name);
    if (stage == DATA_KEPT && !session->is_bulk)
        session->kept = table;
    else if (stage == DATA_LOADING && table->rows > 0)
        printf("Inserting %" PRIu64 " records into '%s'\n", table->rows, table->name);
    else if (stage == DATA_FINISHING && !session->is_bulk &&
             tool_is_on(session->options, "create-secondary"))
        printf("Creating a secondary index on '%s'...\n", table->name);
    fflush(stdout);
}

static DataJob data_job(Session *session)
{
    /* For bulk_insert the threads only count the tables, which are made in order. */
    uint64_t threads = session->is_bulk ? 1 : MIN(session->style->threads, PLAN_MAX_LOADERS);
    return (DataJob){.threads = (uint32_t)threads,
                     .seed = session->target->plan->options.seed,
                     .parts = 1,
                     .omits_marks = true,
                     .on_stage = print_stage,
                     .data = session};
}

static void print_workers(const Session *session)
{
    if (session->style->threads > 1 && !session->style->silent && !session->is_bulk)
        printf("Initializing worker threads...\n\n");
}

static void print_tables(const Session *session, const char *before, const char *after)
{
    const ProgramInfo *info = program_info(session->program);
    for (size_t i = 0; i < info->table_count; i++)
        printf("%s%s%s\n", before, info->tables[i].name, after);
    fflush(stdout);
}

static bool prepare(Session *session, GError **error)
{
    print_workers(session);
    const DataJob job = data_job(session);
    if (!data_prepare(session->target->endpoint, session->program, &job, error))
        return false;
    /* A script that prepares counts on fresh data, and sysbench fails here too. */
    return !session->kept || error_failed(error,
                                          "Table '%s' already exists and was left as it is: run "
                                          "`cleanup` first to load it afresh",
                                          session->kept->name);
}

static bool prewarm(Session *session, GError **error)
{
    print_workers(session);
    print_tables(session, "Prewarming table ", "");
    return data_prewarm(session->target->endpoint, &session->program, 1, NULL, NULL, error);
}

static bool cleanup(Session *session, GError **error)
{
    print_tables(session, "Dropping table '", "'...");
    const DataJob job = data_job(session);
    return data_cleanup(session->target->endpoint, session->program, &job, error);
}

/* A stored run can be resumed, so its URL must say which way sslmode=prefer went. */
static bool pin_tls(Target *target, GError **error)
{
    g_autoptr(json_t) facts = json_object();
    if (!target_connect(target, 0, error) ||
        !target->driver->admin->describe(target->client, facts, error))
        return false;
    g_hash_table_insert(target->endpoint->options, g_strdup("sslmode"),
                        g_strdup(json_get_text(facts, "cipher") ? "require" : "disable"));
    g_free(target->url);
    target->url = endpoint_url(target->endpoint, false);
    json_object_set_new(target->run->server, "url", json_text(target->url));
    return true;
}

static bool run(Session *session, GError **error)
{
    g_autoptr(Store) store = NULL;
    if (!tool_open_store(session->options, &store, error) ||
        (store && session->has_loose_tls && !pin_tls(session->target, error)))
        return false;
    g_autoptr(SysbenchReport) report = sysbench_report_new(session->style);
    const LoadObserver observer = sysbench_report_observer(report);
    load_observe(session->study->works->pdata[0], &observer);
    session->study->style = PROGRESS_NONE;
    return study_run(session->study, store, error);
}

static const struct {
    const char *name;
    bool (*run)(Session *session, GError **error);
} verbs[] = {
    {"prepare", prepare}, {"prewarm", prewarm}, {"warmup", prewarm},
    {"run", run},         {"cleanup", cleanup},
};

/* The built-in that a name, or the path of its stock script, stands for. */
static char *find_test(const char *word, GError **error)
{
    g_autofree char *name = g_path_get_basename(word);
    bool is_script = g_str_has_suffix(name, ".lua");
    if (is_script)
        name[strlen(name) - strlen(".lua")] = '\0';
    bool is_file = g_file_test(word, G_FILE_TEST_IS_REGULAR);

    if (g_strv_contains(tests, name)) {
        if (is_file && !strstr(word, "share/sysbench/"))
            notice_warn("%s is not read: the built-in %s runs in its place, without any change "
                        "that was made to the file",
                        word, name);
        return g_steal_pointer(&name);
    }
    if (g_strv_contains(host_tests, word))
        error_usage(error,
                    "the %s test is not supported: only the database tests are. `loadline probe` "
                    "measures a host's kernel and processor",
                    word);
    else if (g_str_equal(name, "oltp") && (!is_file || is_script))
        error_usage(error, "oltp is sysbench 0.4's name for oltp_read_write: write that, or "
                           "oltp_read_only in place of --oltp-read-only=on");
    else if (is_script || is_file)
        error_usage(error,
                    "%s cannot be run, as there is no Lua here: write its statements as a "
                    "scenario (see loadline-scenario(5)) and use `loadline run`",
                    word);
    else
        text_unknown(error, "test", word, tests);
    return NULL;
}

/* With --auto-inc=off, sysbench loads no rows, and scatters its new ids over all of INT. */
static const char scattered_inserts[] =
    "\\include sbtest\n"
    "\\let loaded_rows 0\n"
    "\\transaction insert\n"
    "\\set t random(1, :tables)\n"
    "\\set id permute(unique(), 4294967296, :default_seed) - 2147483648\n"
    "\\set k key(1, :table_size)\n"
    "\\set c pattern(:c_pattern)\n"
    "\\set pad pattern(:pad_pattern)\n"
    "INSERT INTO sbtest${t} (id, k, c, pad) VALUES (:id, :k, :c, :pad);\n";

/* The built-in, changed where sysbench takes a value that it does not. */
static Scenario *open_scenario(json_t *options, const char *test, GError **error)
{
    g_autoptr(GString) changes = g_string_new(NULL);
    if (g_strcmp0(flags_text(options, "table-size"), "0") == 0) {
        flags_set(options, "table-size", "1");
        g_string_append(changes, "\\let loaded_rows 0\n");
    }
    if (g_strcmp0(flags_text(options, "range-size"), "0") == 0 &&
        g_str_has_prefix(test, "oltp_read_"))
        g_string_append(changes, "\\param range_size 0 \"Rows in a range\" from 0 to 0\n");
    if (g_str_equal(test, "oltp_insert") && !tool_is_on(options, "auto-inc"))
        return scenario_from_text(test, scattered_inserts, DIALECT_SQL, error);
    if (changes->len == 0)
        return scenario_open(test, DIALECT_SQL, error);
    g_autofree char *text = g_strdup_printf("\\include %s\n%s", test, changes->str);
    return scenario_from_text(test, text, DIALECT_SQL, error);
}

static bool run_verb(json_t *options, const SysbenchStyle *style, const char *test, size_t verb,
                     GError **error)
{
    g_autofree char *url = sysbench_server_url(options, error);
    g_autoptr(Scenario) scenario = url ? open_scenario(options, test, error) : NULL;
    g_autoptr(json_t) flags =
        scenario ? sysbench_options_flags(options, style, scenario, error) : NULL;
    if (!flags)
        return false;
    json_object_set(flags, "label", json_object_get(options, "label"));
    StudyRequest request = {flags, (char *[]){url, NULL}, .made = g_steal_pointer(&scenario)};
    g_autoptr(Study) study = study_parse(&request, error);
    Target *target = study ? study_target(study, 0) : NULL;
    if (!target || !target->ops->start(target, error))
        return false;
    Plan *plan = study->plans->pdata[0];
    const char *mode = endpoint_option(target->endpoint, "sslmode");
    bool is_loose = sysbench_server_loose_tls(options) && (!mode || g_str_equal(mode, "disable"));
    if (is_loose)
        g_hash_table_insert(target->endpoint->options, g_strdup("sslmode"),
                            g_strdup(sysbench_server_loose_tls(options)));

    Session session = {.options = options,
                       .style = style,
                       .is_bulk = g_str_equal(test, "bulk_insert"),
                       .has_loose_tls = is_loose,
                       .study = study,
                       .program = plan_cell(plan, 0)->program,
                       .target = target};
    return verbs[verb].run(&session, error);
}

static bool run_test(json_t *options, const SysbenchStyle *style, const GPtrArray *words,
                     GError **error)
{
    g_autofree char *test = find_test(words->pdata[0], error);
    if (!test)
        return false;
    const char *verb = words->len > 1 ? words->pdata[1] : "";
    if (g_str_equal(verb, "help") || tool_is_on(options, "help")) {
        sysbench_options_print_help(test);
        return true;
    }
    for (size_t i = 0; words->len == 2 && i < G_N_ELEMENTS(verbs); i++)
        if (g_str_equal(verb, verbs[i].name))
            return run_verb(options, style, test, i, error);
    return error_usage(error, "%s takes one command: prepare, prewarm, run, cleanup or help", test);
}

static void print_usage(void)
{
    printf("Usage:\n  sysbench [options]... TEST prepare|prewarm|run|cleanup|help\n\n");
    sysbench_options_print_help(NULL);
    printf("Tests:\n");
    for (const char *const *test = tests; *test; test++)
        printf("  %s\n", *test);
    printf("\n'sysbench TEST help' lists the options of a test.\n");
}

/* --test=NAME is the old way to give the first word. */
static const char *first_word(const json_t *options, const GPtrArray *rest)
{
    const char *test = flags_text(options, "test");
    return test || rest->len == 0 ? test : rest->pdata[0];
}

static bool run_words(char *const *words, GError **error)
{
    g_autoptr(json_t) given = json_object();
    g_autoptr(GPtrArray) rest = g_ptr_array_new();
    g_autoptr(json_t) options = sysbench_options_read(words, given, rest, error);
    if (!options) {
        /* A test that cannot run at all is a better reason than the options that it brings. */
        g_autoptr(GError) refusal = NULL;
        const char *word = first_word(given, rest);
        g_autofree char *test = word ? find_test(word, &refusal) : NULL;
        if (refusal) {
            g_clear_error(error);
            g_propagate_error(error, g_steal_pointer(&refusal));
        }
        return false;
    }
    if (flags_has(options, "test"))
        g_ptr_array_insert(rest, 0, (void *)first_word(options, rest));

    if (tool_is_on(options, "version")) {
        printf(BANNER);
        return true;
    }
    if (rest->len == 0 || g_str_equal(rest->pdata[0], "help")) {
        print_usage();
        return rest->len > 0 || tool_is_on(options, "help") ||
               error_usage(error, "name a test and a command");
    }

    SysbenchStyle style = {0};
    bool is_valid = sysbench_options_style(options, &style, error);
    g_autoptr(GArray) checkpoints = style.checkpoints;
    if (is_valid && !style.silent) {
        sysbench_options_print_deprecated(given);
        printf(BANNER "\n");
    }
    return is_valid && run_test(options, &style, rest, error);
}

bool sysbench_main(char *const *words, GError **error)
{
    g_autoptr(GError) failure = NULL;
    if (run_words(words, &failure))
        return true;
    tool_fail(failure, error);
    /* Scripts look for this word in the log of a run. */
    if (error_status(failure) == STATUS_FAILED && !isatty(STDOUT_FILENO))
        printf("FATAL: %s\n", (*error)->message);
    return false;
}
