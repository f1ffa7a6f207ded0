#include "work/data_set.h"

#include "base/interrupt.h"
#include "base/notice.h"
#include "data/survey.h"
#include "target/axis.h"
#include "work/coordinator.h"

#define ACTUAL_PARAMETERS "actual_params"

static GPtrArray *data_programs(const Plan *plan)
{
    GPtrArray *programs = g_ptr_array_new();
    for (guint i = 0; i < plan->cells->len; i++)
        if (plan_cell(plan, i)->data == i)
            g_ptr_array_add(programs, (void *)plan_cell(plan, i)->program);
    return programs;
}

static bool may_write(const Plan *plan)
{
    bool writes = false;
    for (guint i = 0; i < plan->programs->len; i++)
        writes |= program_info(plan->programs->pdata[i])->writes;
    return writes;
}

/* Counting reads the tables, so a pool that is to stay cold is spared it where nothing is put back.
 */
static bool is_surveyed(const Plan *plan)
{
    return !plan->options.no_prewarm || (may_write(plan) && !plan->options.no_reload);
}

static bool loads_rows(const Program *program)
{
    const ProgramInfo *info = program_info(program);
    bool has_rows = false;
    for (size_t i = 0; i < info->table_count; i++)
        has_rows |= info->tables[i].rows > 0;
    return has_rows;
}

/* Only rows can show that a scenario has been prepared. */
static bool has_data(const Target *target, const Program *program)
{
    g_autoptr(json_t) differences = json_array();
    return loads_rows(program) && target->client &&
           data_check(target->client, program, NULL, NULL, NULL) &&
           data_check_layout(target->client, program, differences, NULL, NULL) &&
           json_array_size(differences) == 0 &&
           (!is_surveyed(target->plan) ||
            survey_check(target->survey, target->client, program, NULL, NULL));
}

bool data_set_load(Target *target, DataSetMode mode, GError **error)
{
    g_autoptr(Coordinator) coordinator = coordinator_new(target->plan, target->endpoint, error);
    for (guint i = 0; coordinator && i < target->plan->cells->len; i++) {
        const PlanCell *planned = plan_cell(target->plan, i);
        if (planned->data != i || (mode == DATA_SET_MISSING && has_data(target, planned->program)))
            continue;
        if (target->survey)
            survey_forget(target->survey, planned->program);
        if (!coordinator_prepare(coordinator, i, false, error))
            return false;
    }
    return coordinator != NULL;
}

static bool is_always_reloaded(const Plan *plan, const Program *program)
{
    return plan->reshapes || (plan->options.reload && program_info(program)->writes);
}

static const Program *data_program(const Plan *plan, guint cell)
{
    return plan_cell(plan, plan_cell(plan, cell)->data)->program;
}

static bool reload(Target *target, guint cell, GError **error)
{
    survey_forget(target->survey, data_program(target->plan, cell));
    g_autoptr(Coordinator) coordinator = coordinator_new(target->plan, target->endpoint, error);
    return coordinator &&
           coordinator_prepare(coordinator, plan_cell(target->plan, cell)->data, true, error);
}

static bool restore(Target *target, const Program *program, bool *has_loaded, GError **error)
{
    const Plan *plan = target->plan;
    const DataJob job = {plan->options.load_threads, plan->options.seed, .parts = 1};
    return plan->options.no_reload || is_always_reloaded(plan, program) ||
           survey_restore(target->survey, target->client, program, &job, has_loaded, error);
}

/* Before a check of all the data. A scenario that loads no rows passes that as it is. */
static bool restore_all(Target *target, bool *has_loaded, GError **error)
{
    g_autoptr(GPtrArray) programs = data_programs(target->plan);
    for (guint i = 0; i < programs->len; i++)
        if (loads_rows(programs->pdata[i]) &&
            !restore(target, programs->pdata[i], has_loaded, error))
            return false;
    return true;
}

static bool check_layout(Target *target, const Program *program, json_t *notes, GError **error)
{
    size_t told = json_array_size(notes);
    g_autoptr(json_t) actual = json_object();
    bool checked = data_check_layout(target->client, program, notes, actual, error);
    if (notes && json_object_size(actual) > 0) {
        json_object_update_missing(actual, json_object_get(target->run->local, ACTUAL_PARAMETERS));
        json_object_set(target->run->local, ACTUAL_PARAMETERS, actual);
    }
    for (; told < json_array_size(notes); told++)
        notice_warn("%s", json_string_value(json_array_get(notes, told)));
    return checked;
}

/* Fails unless every cell has its data. What is more than asked for goes to `notes`. Without those
 * it only probes indexes. */
static bool check_cells(Target *target, json_t *notes, GError **error)
{
    const Plan *plan = target->plan;
    for (guint i = 0; i < plan->cells->len; i++) {
        const PlanCell *planned = plan_cell(plan, i);
        const Cell *last = i > 0 ? plan_cell(plan, i - 1)->cell : NULL;
        bool is_like_last = last && g_str_equal(last->workload, planned->cell->workload) &&
                            json_equal(last->params, planned->cell->params);
        bool is_used_as_found = planned->data == i && !is_always_reloaded(plan, planned->program);
        if ((planned->data == i || !is_like_last) &&
            !data_check(target->client, planned->program, is_used_as_found ? notes : NULL, NULL,
                        error))
            return false;
        if (is_used_as_found &&
            (!check_layout(target, planned->program, notes, error) ||
             (notes && is_surveyed(plan) &&
              !survey_check(target->survey, target->client, planned->program, notes, error))))
            return false;
    }
    return true;
}

/* What any cell may write to is claimed before the first does, as sides may share their tables. */
static bool survey_cells(Target *target, GError **error)
{
    const Plan *plan = target->plan;
    g_autoptr(GPtrArray) programs = data_programs(plan);
    FOR_EACH (const Program, program, programs)
        if (!survey_update(target->survey, target->client, program, error) ||
            (program_info(program)->writes && !is_always_reloaded(plan, program) &&
             !survey_expect_writes(target->survey, target->client, program, error)))
            return false;
    for (guint i = 0; i < programs->len; i++)
        if (!survey_add_named(target->survey, target->client, programs->pdata[i], error))
            return false;
    return true;
}

/* A resumed run keeps its first figure, so that a share means the same size throughout. */
static bool record_size(Target *target, GError **error)
{
    json_t *server = target->run->server;
    if (!axes_have(target->plan->axes, &axis_pool) || json_object_get(server, "data_bytes"))
        return true;
    g_autoptr(GPtrArray) programs = data_programs(target->plan);
    uint64_t bytes;
    if (!data_size(target->client, (const Program *const *)programs->pdata, programs->len, &bytes,
                   error))
        return false;
    json_object_set_new(server, "data_bytes", json_integer((json_int_t)bytes));
    return true;
}

bool data_set_begin(Target *target, GError **error)
{
    const Plan *plan = target->plan;
    g_clear_pointer(&target->survey, g_hash_table_unref);
    target->survey = survey_new();
    bool has_loaded = false;
    g_autoptr(json_t) notes = json_array();
    if (!restore_all(target, &has_loaded, error) ||
        ((plan->options.prepare || target->ops->is_disposable) &&
         !data_set_load(target, DATA_SET_MISSING, error)) ||
        (!plan->options.no_check && !plan->reshapes && !check_cells(target, notes, error)))
        return false;
    size_t i;
    const json_t *note;
    json_array_foreach (notes, i, note)
        run_note(target->run, "%s", json_string_value(note));
    if (!plan->options.no_reload && target->run->cells->len == 0)
        json_object_set_new(target->run->server, RUN_DATA_RELOADS, json_integer(0));
    return (!is_surveyed(plan) || survey_cells(target, error)) && record_size(target, error);
}

GPtrArray *data_set_cells(const Target *target)
{
    const Run *run = target->run;
    GPtrArray *cells = plan_all_cells(target->plan, json_get_figure(run->server, "data_bytes"));
    FOR_EACH (Cell, cell, cells)
        json_object_update_existing(cell->params, json_object_get(run->local, ACTUAL_PARAMETERS));
    return cells;
}

/* A cache that is too small on purpose has evicted some of its data. */
static bool is_evicting(Target *target)
{
    PoolState pool;
    return target->driver->dialect == DIALECT_COMMANDS &&
           axes_change_settings(target->plan->axes) &&
           target->driver->admin->read_pool(target->client, &pool, NULL) && pool.is_full;
}

bool data_set_recheck(Target *target, bool may_load, GError **error)
{
    g_autoptr(GError) problem = NULL;
    target->has_new_pool = true;
    if (target->plan->reshapes || (target->plan->options.no_check && !may_load) ||
        check_cells(target, NULL, &problem))
        return true;
    if (may_load)
        return data_set_load(target, DATA_SET_MISSING, error);
    if (client_link(target->client)->fd >= 0 && is_evicting(target))
        return true;
    g_propagate_error(error, g_steal_pointer(&problem));
    return false;
}

/* Each host has a pool of its own. A user who may write a table need not be allowed to read it, and
 * a host that is down is the load's to find, so a failure is only noted. */
static bool prewarm(Target *target, const Program *const *programs, size_t count, GError **error)
{
    g_autoptr(GPtrArray) named = survey_named(target->survey);
    for (size_t host = 0; host < target->endpoint->host_count; host++) {
        g_autoptr(GError) problem = NULL;
        if (!data_prewarm(target_host(target, host), programs, count, named,
                          &target->has_small_pool, &problem) &&
            interrupt_check(NULL))
            run_note(target->run, "The pool may be cold, as the data could not be read into it: %s",
                     problem->message);
    }
    return interrupt_check(error);
}

/* A pool that cannot hold the tables of all scenarios is filled with those of the next. */
static bool warm_pool(Target *target, const Program *program, GError **error)
{
    const ProgramInfo *info = program_info(program);
    const char *table = info->table_count ? info->tables->name : "";
    bool is_cold = target->has_new_pool,
         has_other_tables = g_strcmp0(table, target->warm_table) != 0;
    target->has_new_pool = false;
    target->warm_table = table;
    if (target->plan->options.no_prewarm)
        return true;

    g_autoptr(GPtrArray) programs = data_programs(target->plan);
    bool is_shared = true;
    for (guint i = 0; i < programs->len; i++) {
        const ProgramInfo *other = program_info(programs->pdata[i]);
        is_shared &= !other->table_count || g_str_equal(other->tables->name, table);
    }
    target->has_small_pool &= !is_cold;
    return (!is_cold ||
            prewarm(target, (const Program *const *)programs->pdata, programs->len, error)) &&
           (is_shared || !target->has_small_pool || !(is_cold || has_other_tables) ||
            prewarm(target, &program, 1, error));
}

static void record_tables(Target *target, const Program *program, bool has_loaded)
{
    json_t *server = target->run->server, *reloads = json_object_get(server, RUN_DATA_RELOADS);
    if (!json_object_get(server, RUN_TABLES))
        json_object_set_new(server, RUN_TABLES, json_object());
    else if (has_loaded && reloads)
        json_integer_set(reloads, json_integer_value(reloads) + 1);
    survey_add_facts(target->survey, program, json_object_get(server, RUN_TABLES));
    g_autofree char *moved = survey_tell_moved(target->survey, program);
    if (moved)
        run_note(target->run, "%s", moved);

    /* Such a run is judged as one with --no-reload is. */
    g_autofree char *left = target->plan->options.no_reload
                                ? NULL
                                : survey_tell_left(target->survey, target->client, program);
    if (left) {
        run_note(target->run, "%s", left);
        json_object_del(server, RUN_DATA_RELOADS);
    }
}

bool data_set_before_repeat(Target *target, guint cell, GError **error)
{
    const Plan *plan = target->plan;
    const Program *program = data_program(plan, cell);
    /* Any cell may have written: another side's too, if it has the same server. */
    survey_add_writes(target->survey, target->warm_table && may_write(plan));
    target->is_writing = program_info(plan_cell(plan, cell)->program)->writes;

    /* A server that keeps its data in memory may have come back without it. */
    bool has_loaded = is_always_reloaded(plan, program);
    if (target->is_cold &&
        (!restore_all(target, &has_loaded, error) ||
         !data_set_recheck(target, plan->options.prepare || target->ops->is_disposable, error)))
        return false;
    target->is_cold = false;
    if (!(is_always_reloaded(plan, program) ? reload(target, cell, error)
                                            : restore(target, program, &has_loaded, error)))
        return false;
    if (is_surveyed(plan)) {
        if (!survey_update(target->survey, target->client, program, error) ||
            (target->is_writing &&
             !survey_expect_writes(target->survey, target->client, program, error)))
            return false;
        record_tables(target, program, has_loaded);
    }
    target->has_new_pool |= has_loaded;
    return warm_pool(target, program, error);
}

void data_set_count_writes(Target *target, const Repeat *phase)
{
    target->has_written |= phase->counts[COUNT_WRITES] > 0;
    /* A procedure's writes are not counted as such. */
    if (target->is_writing)
        survey_add_writes(target->survey, (double)MAX(phase->counts[COUNT_WRITES],
                                                      phase->counts[COUNT_TRANSACTIONS]));
}

void data_set_end(Target *target)
{
    if (!target->client || client_was_lost(target->client) || target->ops->is_disposable ||
        !target->survey || !is_surveyed(target->plan))
        return;
    client_set_timeout(target->client, TARGET_CHECK_NS);
    g_autoptr(GPtrArray) programs = data_programs(target->plan);
    for (guint i = 0; i < programs->len; i++)
        if (!survey_finish(target->survey, target->client, programs->pdata[i], NULL))
            return;
}

void data_set_release(Target *target)
{
    if (target->ops->is_disposable || !target->survey ||
        (target->running && *target->running != target))
        return;
    /* A repeat that was cut short has not told of its writes. */
    survey_add_writes(target->survey, INFINITY);
    g_autoptr(GPtrArray) programs = data_programs(target->plan);
    FOR_EACH (const Program, program, programs) {
        if (!survey_has_claim(target->survey, program))
            continue;
        /* Ctrl-C may have cost the target its own client. */
        g_autoptr(Client) client = client_open(target->endpoint, 1, TARGET_CHECK_NS, NULL);
        if (!client || !survey_finish(target->survey, client, program, NULL))
            return;
    }
}

bool data_set_drop(Target *target, GError **error)
{
    g_autoptr(GPtrArray) programs = data_programs(target->plan);
    DataJob job = {
        .seed = target->plan->options.seed, .parts = 1, .replace = target->plan->options.replace};
    for (guint i = 0; i < programs->len; i++)
        if (!data_cleanup(target->endpoint, programs->pdata[i], &job, error))
            return false;
    return true;
}
