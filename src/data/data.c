/* Preparing and cleaning up. All but the loading itself runs in order on one connection. */
#include "data/data.h"

#include "base/clock.h"
#include "base/notice.h"
#include "base/text.h"
#include "base/units.h"
#include "data/decide.h"
#include "data/load.h"
#include "data/owner.h"
#include "data/workers.h"

/* Two loads that share any table share one of their first, and a server has room for few locks. */
enum { MAX_LOCKS = 64 };

typedef struct Work Work;
typedef bool (*WorkFunction)(Work *work, GError **error);

struct Work {
    const DataJob *job;
    const ProgramInfo *info;
    const DriverTables *tables;
    Client *watcher;
    Meter meter;
    WorkFunction function;
    Inspector inspector; /* its client is the one that `function` runs on */

    GArray *to_load; /* indexes of tables, as size_t, like the next */
    GArray *to_drop;
    GArray *to_mark; /* kept, and ours, though they have no mark yet */
    bool is_whole;   /* there is nothing to do */
};

static void work_init(Work *work, const Endpoint *endpoint, const Program *program,
                      const DataJob *job)
{
    *work = (Work){
        .job = job,
        .info = program_info(program),
        .tables = endpoint->driver->tables,
        .inspector = {.program = program,
                      .script = section_script(program, job->seed),
                      .allows_foreign = job->replace},
        .to_load = g_array_new(false, false, sizeof(size_t)),
        .to_mark = g_array_new(false, false, sizeof(size_t)),
        .to_drop = g_array_new(false, false, sizeof(size_t)),
    };
    meter_init(&work->meter, job);
}

static void work_clear(Work *work)
{
    client_free(work->watcher);
    script_free(work->inspector.script);
    meter_clear(&work->meter);
    g_array_unref(work->to_load);
    g_array_unref(work->to_drop);
    g_array_unref(work->to_mark);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Work, work_clear)

static bool call_function(Client *client, void *data, GError **error)
{
    Work *work = data;
    work->inspector.client = client;
    return work->function(work, error);
}

static void tick(void *work)
{
    meter_show(&((Work *)work)->meter);
}

static bool run_watched(Work *work, WorkFunction function, GError **error)
{
    work->function = function;
    return workers_run(work->watcher, &(WorkersJob){1, call_function, tick, work}, error);
}

bool data_guard(Client *client, uint64_t connections, uint32_t pipeline, uint32_t machines,
                GError **error)
{
    const DriverTables *tables = client_endpoint(client)->driver->tables;
    return !tables->guard || tables->guard(client, connections, pipeline, machines, error);
}

static bool reach_server(Work *work, const Endpoint *endpoint, bool may_create, GError **error)
{
    g_autoptr(GError) refusal = NULL;
    work->watcher = client_open(endpoint, 1, CLIENT_DEFAULT_TIMEOUT_NS, &refusal);
    if (work->watcher)
        return true;
    if (!may_create || !work->tables->create_database || !endpoint->database ||
        !strstr(refusal->message, endpoint->database)) {
        g_propagate_error(error, g_steal_pointer(&refusal));
        return false;
    }
    bool created = false;
    g_autoptr(GError) problem = NULL;
    work->tables->create_database(endpoint, &created, &problem);
    if (created)
        notice_say("created the database %s", endpoint->database);
    /* Even if that failed, another client machine may just have made it. */
    work->watcher = client_open(endpoint, 1, CLIENT_DEFAULT_TIMEOUT_NS, problem ? NULL : error);
    if (!work->watcher && problem)
        g_propagate_error(error, g_steal_pointer(&problem));
    return work->watcher != NULL;
}

/* A section that runs once must run before or after every table, so its scenario is not divided.
 * Nor is one with checks, whose tables are loaded again together. */
static bool is_alone(const Work *work)
{
    const Program *program = work->inspector.program;
    return work->job->parts <= 1 || work->info->check_count ||
           !section_is_empty(program, SECTION_PREPARE) ||
           !section_is_empty(program, SECTION_LOADED) ||
           !section_is_empty(program, SECTION_CLEANUP);
}

static bool is_mine(const Work *work, size_t table)
{
    if (work->job->only)
        return work->job->only[table];
    return is_alone(work) || table % work->job->parts == work->job->part;
}

static bool lock_tables(Work *work, GError **error)
{
    const char *names[MAX_LOCKS + 1] = {0};
    for (size_t i = 0, count = 0; i < work->info->table_count && count < MAX_LOCKS; i++)
        if (is_mine(work, i))
            names[count++] = work->info->tables[i].name;
    return !names[0] || owner_lock(work->watcher, names, error);
}

static bool run_once(Work *work, Section section, GError **error)
{
    script_seed(work->inspector.script, work->job->seed);
    return section_run(work->inspector.client, work->inspector.script, section, 0, error);
}

static bool mark_whole(Work *work, bool marked, GError **error)
{
    g_autofree char *mark = inspect_whole_mark(&work->inspector);
    return !mark || work->tables->set_mark(work->inspector.client, mark, marked, error);
}

static bool run_prepare_section(Work *work, GError **error)
{
    return run_once(work, SECTION_PREPARE, error) && mark_whole(work, true, error);
}

static bool run_loaded_section(Work *work, GError **error)
{
    return run_once(work, SECTION_LOADED, error) && mark_whole(work, false, error);
}

static bool run_cleanup_section(Work *work, GError **error)
{
    return mark_whole(work, false, error) && run_once(work, SECTION_CLEANUP, error);
}

/* Last first, as a later table may refer to an earlier one. */
static bool drop_tables(Work *work, GError **error)
{
    for (guint i = work->to_drop->len; i-- > 0;) {
        const DataTable *table = &work->info->tables[g_array_index(work->to_drop, size_t, i)];
        meter_post(&work->meter, DATA_DROPPING, table, NULL);
        if (!work->tables->drop(work->inspector.client, table->name, error) ||
            !work->tables->set_mark(work->inspector.client, table->name, false, error))
            return false;
    }
    return true;
}

/* Removing the keys under one prefix would take the other's with them. */
static bool check_prefixes(const Work *work, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; !work->tables->columns && i < work->info->table_count; i++)
        g_ptr_array_add(names, (char *)work->info->tables[i].name);
    g_ptr_array_sort(names, text_compare);
    for (guint i = 1; i < names->len; i++)
        if (g_str_has_prefix(names->pdata[i], names->pdata[i - 1]))
            return error_usage(error,
                               "the prefix %s is the start of %s, so their keys cannot be told "
                               "apart: end each \\table's prefix with a colon of its own",
                               (char *)names->pdata[i - 1], (char *)names->pdata[i]);
    return true;
}

/* Changes nothing, so that a refusal leaves everything as it was. */
static bool plan(Work *work, GError **error)
{
    bool has_rows = false;
    g_autofree Decision *decisions = g_new0(Decision, work->info->table_count);
    for (size_t i = 0; i < work->info->table_count; i++) {
        const DataTable *table = &work->info->tables[i];
        has_rows |= table->rows > 0 || work->tables->columns;
        if (is_mine(work, i) && !decide_table(&work->inspector, work->job, i, &decisions[i], error))
            return false;
    }
    if (!decide_together(&work->inspector, decisions, error))
        return false;
    for (size_t i = 0; i < work->info->table_count; i++) {
        if (decisions[i].loads)
            g_array_append_val(work->to_load, i);
        if (decisions[i].drops)
            g_array_append_val(work->to_drop, i);
        if (decisions[i].marks)
            g_array_append_val(work->to_mark, i);
        if (is_mine(work, i) && (!decisions[i].loads || (decisions[i].why && !work->job->on_stage)))
            meter_post(&work->meter, decisions[i].loads ? DATA_DROPPING : DATA_KEPT,
                       &work->info->tables[i], decisions[i].why);
    }
    g_autofree char *mark = inspect_whole_mark(&work->inspector);
    bool marked = false;
    if (mark && !work->tables->has_mark(work->inspector.client, mark, &marked, error))
        return false;
    work->is_whole = has_rows && work->to_load->len == 0 && !marked;
    return true;
}

static bool create_table(Work *work, size_t index, GError **error)
{
    const DataTable *table = &work->info->tables[index];
    Client *client = work->inspector.client;
    meter_post(&work->meter, DATA_CREATING, table, NULL);
    return work->tables->set_mark(client, table->name, true, error) &&
           section_run(client, work->inspector.script, SECTION_CREATE, index, error) &&
           (work->job->omits_marks || owner_mark(&work->inspector, index, error)) &&
           (!work->tables->check_key || work->tables->check_key(client, table, error));
}

static bool guard_loaders(Work *work, GError **error)
{
    uint32_t threads = work->job->threads ? work->job->threads : workers_default_count();
    return data_guard(work->inspector.client, (uint64_t)threads * work->job->parts,
                      WORKERS_PIPELINE, work->job->parts, error);
}

static bool create_tables(Work *work, GError **error)
{
    if (!plan(work, error))
        return false;
    for (guint i = 0; i < work->to_mark->len; i++)
        if (!owner_mark(&work->inspector, g_array_index(work->to_mark, size_t, i), error))
            return false;
    if (work->is_whole)
        return true;
    bool has_old_data = work->to_drop->len > 0 || work->info->table_count == 0;
    if (work->job->reload && has_old_data && !run_cleanup_section(work, error))
        return false;
    if (!drop_tables(work, error) || !guard_loaders(work, error) ||
        !run_prepare_section(work, error))
        return false;
    for (guint i = 0; i < work->to_load->len; i++)
        if (!create_table(work, g_array_index(work->to_load, size_t, i), error))
            return false;
    return true;
}

static bool empty_tables(Work *work, GError **error)
{
    Client *client = work->inspector.client;
    for (size_t i = 0; i < work->info->table_count; i++) {
        if (!is_mine(work, i))
            continue;
        g_array_append_val(work->to_load, i);
        if (!work->tables->empty(client, work->info->tables[i].name, error) ||
            !work->tables->set_mark(client, work->info->tables[i].name, true, error))
            return false;
    }
    return guard_loaders(work, error);
}

static bool record_baselines(Work *work, GError **error)
{
    return baseline_record(&work->inspector, work->to_load, error);
}

static void say_prepared(const Work *work, uint64_t elapsed_ns)
{
    const char *server = client_name(work->watcher);
    if (work->is_whole)
        notice_say("%s already holds the data: nothing to load", server);
    else
        notice_say("prepared the data on %s in %s", server,
                   units_duration(elapsed_ns / NS_PER_MS * NS_PER_MS).text);
}

bool data_prepare(const Endpoint *endpoint, const Program *program, const DataJob *job,
                  GError **error)
{
    uint64_t started_ns = clock_now_ns();
    g_auto(Work) work;
    work_init(&work, endpoint, program, job);
    if (is_alone(&work) && job->part > 0)
        return true;
    if (!check_prefixes(&work, error) || !reach_server(&work, endpoint, true, error) ||
        !lock_tables(&work, error) ||
        !run_watched(&work, job->refills ? empty_tables : create_tables, error) ||
        !load_tables(work.watcher, program, work.to_load, &work.meter, error))
        return false;
    if (job->refills)
        return true;
    if (!work.is_whole && ((is_alone(&work) && !run_watched(&work, run_loaded_section, error)) ||
                           (!job->omits_marks && !run_watched(&work, record_baselines, error))))
        return false;

    /* A server that evicts may have taken every row and kept few, and a borrowed table be short. */
    if (is_alone(&work) && !job->may_evict && !job->only &&
        !data_check(work.watcher, program, NULL, NULL, error))
        return false;
    if (!job->on_stage && !job->only)
        say_prepared(&work, clock_now_ns() - started_ns);
    return true;
}

static bool remove_tables(Work *work, GError **error)
{
    for (size_t i = 0; i < work->info->table_count; i++) {
        TableState state;
        if (!inspect_state(&work->inspector, i, &state, error))
            return false;
        /* Tables that are to be sysbench's have no marks, and it drops them whoever made them. */
        if (!work->job->replace && !work->job->omits_marks &&
            !decide_removal(&work->inspector, i, state, error))
            return false;
        if (is_mine(work, i) && state != TABLE_BORROWED)
            g_array_append_val(work->to_drop, i);
    }
    return (!is_alone(work) || run_cleanup_section(work, error)) && drop_tables(work, error);
}

bool data_cleanup(const Endpoint *endpoint, const Program *program, const DataJob *job,
                  GError **error)
{
    g_auto(Work) work;
    work_init(&work, endpoint, program, job);
    if (!reach_server(&work, endpoint, false, error) || !lock_tables(&work, error) ||
        !run_watched(&work, remove_tables, error))
        return false;
    if (job->on_stage)
        return true;
    g_autofree char *next = NULL;
    work.inspector.client = work.watcher;
    if (!inspect_next_table(&work.inspector, &next, error))
        return false;
    notice_say("removed the scenario's data from %s", client_name(work.watcher));
    if (next)
        notice_say("%s is beyond the tables asked for and stays: raise --tables to remove it",
                   next);
    return true;
}
