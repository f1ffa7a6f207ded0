#include "compat/slap.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/notice.h"
#include "base/process.h"
#include "client.h"
#include "compat/slap_load.h"
#include "compat/slap_options.h"
#include "config.h"
#include "import/import.h"
#include "model/run.h"
#include "study/schedule.h"
#include "study/study.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

/* The timed part of an iteration of mysqlslap. */

/* One number of clients on one storage engine. */
static Cell *slap_cell(const SlapLoad *load, const char *engine, uint64_t clients,
                       uint64_t detach_every)
{
    Cell *cell = cell_new("mysql", load->workload, (uint32_t)clients);
    cell->protocol = g_strdup("text");
    cell->distribution = g_strdup("uniform");
    cell->pipeline = 1;
    cell->scenario_digest = slap_load_digest(load);
    if (detach_every)
        json_object_set_new(cell->modes, "reconnect_every", json_integer((json_int_t)detach_every));
    import_mysqlslap_cell(cell, engine, clients * slap_load_share(load, clients));
    return cell;
}

static void keep_connect_time(void *data, G_GNUC_UNUSED const Cell *cell,
                              G_GNUC_UNUSED const Repeat *repeat, const EngineFairness *fairness)
{
    *(double *)data = fairness->connect_s;
}

static json_t *plan_flags(const SlapLoad *load, const Cell *cell)
{
    json_t *flags =
        json_pack("{ss ss ss ss ss ss ss sb sb sb sb}", "repeat", "1", "time", "0", "warmup", "0",
                  "protocol", "text", "timeout", "0", "max-tries", "1", "outage-limit", "0",
                  "count-late", true, "no-check", true, "no-reload", true, "no-prewarm", true);
    flags_set(flags, "threads", "%u", cell->threads);
    flags_set(flags, "events", "%" PRIu64, cell->threads * slap_load_count(load, cell->threads));
    flags_set(flags, "reconnect-every", "%" JSON_INTEGER_FORMAT,
              json_get_integer(cell->modes, "reconnect_every"));
    return flags;
}

static bool check_none_failed(const Repeat *repeat, GError **error)
{
    g_autofree char *codes = json_dumps(repeat->error_codes, 0);
    return repeat->counts[COUNT_FAILED] == 0 ||
           error_failed(error,
                        "Cannot run query: %" PRIu64 " met a deadlock, lock time-out or duplicate "
                        "key. The counts by error code are %s",
                        repeat->counts[COUNT_FAILED], codes);
}

/* The repeat's value is how long the clients took to connect and send their queries. Any failed
 * query is an error. If `*run` is NULL, it is set to a run with the facts of the server. */
static Repeat *slap_measure(const json_t *options, const SlapLoad *load, const Cell *cell,
                            const GPtrArray *keys, Run **run, GError **error)
{
    g_autofree char *url = slap_options_url(options, flags_text(options, "create-schema"));
    g_autoptr(json_t) flags = plan_flags(load, cell);
    json_object_set(flags, "label", json_object_get(options, "label"));
    StudyRequest request = {flags, (char *[]){url, NULL},
                            .made = slap_load_scenario(load, cell->threads, keys, error)};
    g_autoptr(Study) study = request.made ? study_parse(&request, error) : NULL;
    if (!study)
        return NULL;

    /* The scenario depends on the keys that this iteration has loaded, so its load is a new one. */
    Work *work = study->works->pdata[0];
    double connect_s = 0;
    const LoadObserver observer = {.on_repeat = keep_connect_time, .data = &connect_s};
    load_observe(work, &observer);
    const Task task = {.repeats_left = 1, .is_last_try = true};
    if (!work->ops->open(work, NULL, error) || !work->ops->begin(work, &task, error))
        return NULL;
    g_autoptr(Repeat) repeat = work->ops->finish(work, &task, &(Outcome){OUTCOME_VALID}, error);
    if (!repeat || !check_none_failed(repeat, error))
        return NULL;
    /* mysqlslap's clock starts before its clients connect. */
    repeat->value = connect_s + repeat->seconds;
    if (!*run) {
        /* Its plan names a scenario that needs a loaded schema, so it is left out. */
        *run = g_steal_pointer(&work->target->run);
        json_object_clear((*run)->plan);
    }
    return g_steal_pointer(&repeat);
}

enum { MAX_CLIENTS = 100000, MAX_ITERATIONS = 10000000, SHOW_STAGES = 2, SHOW_STATEMENTS = 3 };

#define SCHEMA_EXISTS "1007"
#define STATEMENT_TIMEOUT_NS (NS_PER_S * 3600 * 24)

typedef struct {
    Work work; /* its one cell is the present engine and number of clients */
    const json_t *options;
    const SlapLoad *load;
    Store *store;   /* NULL to keep nothing */
    json_t *stored; /* from a cell's key to its repeats, as a list may name a number twice */
    uint64_t detach_every;
    uint64_t iterations;
    unsigned verbosity;
    FILE *csv; /* NULL for the report in words */

    Client *client; /* NULL with --only-print */
    const char *schema;
    char *quoted_schema;
    bool owns_schema; /* this process created it, and has not dropped it */

    const char *engine; /* "" for the server's default */
    const char *engine_options;
    double sum_s, min_s, max_s; /* of the present cell's iterations */
} Slap;

static void announce(const Slap *slap, const char *stage)
{
    if (slap->verbosity >= SHOW_STAGES)
        printf("%s\n", stage);
}

static bool echoes(const Slap *slap)
{
    return !slap->client || slap->verbosity >= SHOW_STATEMENTS;
}

/* Returns the rows. */
static GPtrArray *query(const Slap *slap, const char *sql, GError **error)
{
    if (echoes(slap))
        printf("%s;\n", sql);
    if (!slap->client)
        return interrupt_check(error) ? g_ptr_array_new() : NULL;
    GPtrArray *rows = client_query(slap->client, error, "%s", sql);
    if (!rows)
        g_prefix_error(error, "Cannot run query %.200s: ", sql);
    return rows;
}

G_GNUC_PRINTF(3, 4) static bool execute(const Slap *slap, GError **error, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *sql = g_strdup_vprintf(format, values);
    va_end(values);
    g_autoptr(GPtrArray) rows = query(slap, sql, error);
    return rows != NULL;
}

static bool execute_each(const Slap *slap, const GPtrArray *statements, uint64_t first,
                         uint64_t end, GError **error)
{
    for (uint64_t i = first; i < end; i++)
        if (!execute(slap, error, "%s", (const char *)statements->pdata[i % statements->len]))
            return false;
    return true;
}

static bool drop_schema(Slap *slap, GError **error)
{
    if (slap->owns_schema && !execute(slap, error, "DROP SCHEMA IF EXISTS %s", slap->quoted_schema))
        return false;
    slap->owns_schema = false;
    return true;
}

static bool create_schema(Slap *slap, GError **error)
{
    const SlapLoad *load = slap->load;
    announce(slap, "Loading Pre-data");
    if (!execute(slap, error, "CREATE SCHEMA %s", slap->quoted_schema)) {
        if (!slap->client || !g_str_equal(client_link(slap->client)->fault.code, SCHEMA_EXISTS))
            return false;
        g_clear_error(error);
        return error_failed(error,
                            "the schema %s already exists on %s, and one that this run did not "
                            "create is never dropped: drop it yourself, or name another with "
                            "--create-schema",
                            slap->quoted_schema, client_name(slap->client));
    }
    slap->owns_schema = true;

    const char *options = slap->engine_options;
    return execute(slap, error, "use %s", slap->client ? slap->quoted_schema : slap->schema) &&
           execute(slap, error, "%s%s%s%s%s", (const char *)load->create->pdata[0],
                   *slap->engine ? " Engine = " : "", slap->engine, options ? " " : "",
                   options ? options : "") &&
           execute_each(slap, load->create, 1, load->create->len, error) &&
           execute_each(slap, load->rows, 0, load->row_count, error);
}

/* It shares our terminal, and its failure is only a warning, as in mysqlslap. */
static bool run_hook(const Slap *slap, const char *option, GError **error)
{
    const char *command = flags_text(slap->options, option);
    int status = 0;
    fflush(stdout);
    if (command && !process_run_attached(command, &status, error))
        return false;
    if (status != 0)
        notice_warn("--%s ended with status %d", option,
                    WIFEXITED(status) ? WEXITSTATUS(status) : status);
    return interrupt_check(error);
}

static bool run_stages(Slap *slap, const Cell *cell, Repeat **repeat, GError **error)
{
    const SlapLoad *load = slap->load;
    uint64_t clients = cell->threads;
    if (load->create->len > 0 && !(drop_schema(slap, error) && create_schema(slap, error)))
        return false;
    announce(slap, "Generating primary key list");
    g_autoptr(GPtrArray) keys = load->has_keys && slap->client
                                    ? query(slap, "SELECT id from t1", error)
                                    : g_ptr_array_new();
    if (!keys)
        return false;
    if (!run_hook(slap, "pre-system", error) ||
        !execute_each(slap, load->before, 0, load->before->len, error))
        return false;

    for (uint64_t i = 0; i < clients && echoes(slap); i++)
        slap_load_print(load, clients);
    fflush(stdout);
    *repeat = slap->client ? slap_measure(slap->options, load, cell, keys, &slap->work.run, error)
                           : repeat_new(0, 0);
    if (!*repeat)
        return false;

    if (!execute_each(slap, load->after, 0, load->after->len, error))
        return false;
    return run_hook(slap, "post-system", error);
}

static Repeat *run_iteration(Work *work, const Task *task, Outcome *outcome, GError **error)
{
    (void)outcome;
    Slap *slap = (Slap *)work;
    g_autoptr(Repeat) repeat = NULL;
    if (!run_stages(slap, work->cells->pdata[task->cell], &repeat, error))
        return NULL;
    slap->sum_s += repeat->value;
    slap->min_s = fmin(slap->min_s, repeat->value);
    slap->max_s = fmax(slap->max_s, repeat->value);
    return g_steal_pointer(&repeat);
}

static bool run_iterations(Slap *slap, uint64_t clients, GError **error)
{
    static const WorkOps ops = {.finish = run_iteration};
    Cell *cell = slap_cell(slap->load, slap->engine, clients, slap->detach_every);
    g_autofree char *key = cell_key(cell);
    uint32_t done = (uint32_t)json_get_integer(slap->stored, key);
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func((GDestroyNotify)cell_free);
    g_ptr_array_add(cells, cell);
    slap->work = (Work){&ops, NULL, slap->work.run, cells, .done = &done};
    slap->sum_s = slap->max_s = 0;
    slap->min_s = INFINITY;
    g_autoptr(GPtrArray) works = g_ptr_array_new();
    g_ptr_array_add(works, &slap->work);
    Schedule schedule = {slap->store, works, .rounds = done + (uint32_t)slap->iterations,
                         .style = PROGRESS_NONE};
    json_object_set_new(slap->stored, key, json_integer(schedule.rounds));
    bool ok = schedule_run(&schedule, error);
    slap->work = (Work){.run = slap->work.run};
    return ok;
}

static bool run_concurrency(Slap *slap, uint64_t clients, GError **error)
{
    if (!run_iterations(slap, clients, error))
        return false;
    announce(slap, "Generating stats");

    double mean = slap->sum_s / (double)slap->iterations;
    uint64_t share = slap_load_share(slap->load, clients);
    if (slap->csv) {
        fprintf(slap->csv, "%s,%s,%.3f,%.3f,%.3f,%" PRIu64 ",%" PRIu64 "\n", slap->engine,
                slap->load->type, mean, slap->min_s, slap->max_s, clients, share);
        return fflush(slap->csv) == 0 ||
               error_failed(error, "--csv: cannot write: %s", g_strerror(errno));
    }
    if (!slap->client || tool_is_on(slap->options, "silent"))
        return true;
    printf("Benchmark\n");
    if (*slap->engine)
        printf("\tRunning for engine %s\n", slap->engine);
    printf("\tAverage number of seconds to run all queries: %.3f seconds\n"
           "\tMinimum number of seconds to run all queries: %.3f seconds\n"
           "\tMaximum number of seconds to run all queries: %.3f seconds\n"
           "\tNumber of clients running queries: %" PRIu64 "\n"
           "\tAverage number of queries per client: %" PRIu64 "\n\n",
           mean, slap->min_s, slap->max_s, clients, share);
    return true;
}

static bool run_engines(Slap *slap, const GArray *concurrency, GError **error)
{
    if (slap->load->is_generated) {
        announce(slap, "Building Create Statements for Auto");
        announce(slap, "Building Query Statements for Auto");
    }
    announce(slap, "Parsing engines to use.");
    const char *list = flags_text(slap->options, "engine");
    g_auto(GStrv) engines = g_strsplit(list && *list ? list : " ", ",", -1);
    for (char **engine = engines; *engine; engine++) {
        char *colon = strchr(g_strstrip(*engine), ':');
        if (colon)
            *colon = '\0';
        slap->engine = *engine;
        slap->engine_options = colon ? colon + 1 : NULL;
        announce(slap, "Starting Concurrency Test");
        for (guint i = 0; i < concurrency->len; i++)
            if (!run_concurrency(slap, g_array_index(concurrency, uint64_t, i), error))
                return false;
    }
    if (!slap->store)
        return true;
    slap->work.run->complete = true;
    return store_update_run(slap->store, slap->work.run, error);
}

/* However the run ends, the schema that it made goes. */
static bool run_and_drop(Slap *slap, const GArray *concurrency, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(slap->schema, "`", -1);
    g_autofree char *escaped = g_strjoinv("``", parts);
    g_autofree char *quoted = g_strconcat("`", escaped, "`", NULL);
    slap->quoted_schema = quoted;

    bool ran = run_engines(slap, concurrency, error);
    if (tool_is_on(slap->options, "no-drop"))
        return ran;
    if (ran)
        return drop_schema(slap, error);
    interrupt_begin_cleanup();
    if (slap->client)
        client_set_timeout(slap->client, CLIENT_DEFAULT_TIMEOUT_NS);
    if (!drop_schema(slap, NULL))
        notice_warn("the schema %s could not be dropped: drop it before the next run", quoted);
    interrupt_end_cleanup();
    return false;
}

static bool connect_and_run(Slap *slap, const GArray *concurrency, GError **error)
{
    if (tool_is_on(slap->options, "only-print"))
        return run_and_drop(slap, concurrency, error);
    g_autofree char *url = slap_options_url(slap->options, NULL);
    g_autoptr(Endpoint) endpoint = endpoint_parse(url, error);
    if (!endpoint || !endpoint_resolve(endpoint, error))
        return false;
    g_autoptr(Client) client = client_open(endpoint, 1, CLIENT_DEFAULT_TIMEOUT_NS, error);
    if (!client)
        return false;
    client_set_timeout(client, STATEMENT_TIMEOUT_NS);
    slap->client = client;
    return run_and_drop(slap, concurrency, error);
}

static bool read_concurrency(const json_t *options, GArray *concurrency, GError **error)
{
    g_auto(GStrv) items = g_strsplit(flags_text(options, "concurrency"), ",", -1);
    g_autoptr(json_t) one = json_object();
    for (char **item = items; *item; item++) {
        uint64_t clients = 0;
        flags_set(one, "concurrency", "%s", g_strstrip(*item));
        if (!flags_count(one, "concurrency", 1, MAX_CLIENTS, &clients, error))
            return false;
        g_array_append_val(concurrency, clients);
    }
    return concurrency->len > 0 || error_usage(error, "--concurrency needs a number of clients");
}

static bool open_csv(Slap *slap, GError **error)
{
    if (!flags_has(slap->options, "csv"))
        return true;
    const char *path = flags_text(slap->options, "csv");
    slap->csv = !path || g_str_equal(path, "-") ? stdout : fopen(path, "ae");
    return slap->csv || error_usage(error, "--csv: cannot open %s: %s", path, g_strerror(errno));
}

static bool run_words(char *const *words, GError **error)
{
    g_autoptr(json_t) options = slap_options_read(words, error);
    if (!options)
        return false;
    if (tool_is_on(options, "version") || tool_is_on(options, "help")) {
        printf("mysqlslap  Ver 1.0 Distrib " PACKAGE_STRING "\n");
        if (tool_is_on(options, "help"))
            slap_options_print_help();
        return true;
    }

    g_autoptr(GArray) concurrency = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_autoptr(SlapLoad) load = slap_load_new(options, error);
    Slap slap = {.options = options,
                 .load = load,
                 .verbosity = tool_is_on(options, "verbose") ? tool_times(options, "verbose") : 0,
                 .schema = flags_text(options, "create-schema")};
    if (!load || !read_concurrency(options, concurrency, error) ||
        !flags_count(options, "iterations", 1, MAX_ITERATIONS, &slap.iterations, error) ||
        !flags_count(options, "detach", 0, UINT32_MAX, &slap.detach_every, error))
        return false;
    g_autoptr(Store) store = NULL;
    if (!(tool_is_on(options, "only-print") || tool_open_store(options, &store, error)) ||
        !open_csv(&slap, error))
        return false;
    g_autoptr(json_t) stored = json_object();
    slap.store = store;
    slap.stored = stored;
    bool ran = connect_and_run(&slap, concurrency, error);
    run_free(slap.work.run);
    if (slap.csv && slap.csv != stdout)
        fclose(slap.csv);
    return ran;
}

bool slap_main(char *const *words, GError **error)
{
    g_autoptr(GError) failure = NULL;
    return run_words(words, &failure) || tool_fail(failure, error);
}
