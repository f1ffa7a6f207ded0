#include "work/data_set.h"

#include "base/notice.h"
#include "data/data.h"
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

/* Only rows can show that a scenario has been prepared. */
static bool has_data(const Target *target, const Program *program)
{
    const ProgramInfo *info = program_info(program);
    bool has_rows = false;
    for (size_t i = 0; i < info->table_count; i++)
        has_rows |= info->tables[i].rows > 0;
    g_autoptr(json_t) differences = json_array();
    return has_rows && target->client && data_check(target->client, program, NULL, NULL, NULL) &&
           data_check_layout(target->client, program, differences, NULL, NULL) &&
           json_array_size(differences) == 0;
}

bool data_set_load(Target *target, DataSetMode mode, GError **error)
{
    g_autoptr(Coordinator) coordinator = coordinator_new(target->plan, target->endpoint, error);
    for (guint i = 0; coordinator && i < target->plan->cells->len; i++) {
        const PlanCell *planned = plan_cell(target->plan, i);
        if (planned->data != i || (mode == DATA_SET_MISSING && has_data(target, planned->program)))
            continue;
        if (!coordinator_prepare(coordinator, i, false, error))
            return false;
    }
    return coordinator != NULL;
}

bool data_set_reload(Target *target, guint cell, GError **error)
{
    g_autoptr(Coordinator) coordinator = coordinator_new(target->plan, target->endpoint, error);
    return coordinator &&
           coordinator_prepare(coordinator, plan_cell(target->plan, cell)->data, true, error);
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

bool data_set_check(Target *target, json_t *notes, GError **error)
{
    const Plan *plan = target->plan;
    for (guint i = 0; i < plan->cells->len; i++) {
        const PlanCell *planned = plan_cell(plan, i);
        const Cell *last = i > 0 ? plan_cell(plan, i - 1)->cell : NULL;
        bool is_like_last = last && g_str_equal(last->workload, planned->cell->workload) &&
                            json_equal(last->params, planned->cell->params);
        bool is_used_as_found =
            planned->data == i && !(plan->options.reload && program_info(planned->program)->writes);
        if ((planned->data == i || !is_like_last) &&
            !data_check(target->client, planned->program, is_used_as_found ? notes : NULL, NULL,
                        error))
            return false;
        if (is_used_as_found && !check_layout(target, planned->program, notes, error))
            return false;
    }
    return true;
}

GPtrArray *data_set_cells(const Target *target)
{
    const Run *run = target->run;
    GPtrArray *cells = plan_all_cells(target->plan, json_get_figure(run->server, "data_bytes"));
    for (guint i = 0; i < cells->len; i++)
        json_object_update_existing(((Cell *)cells->pdata[i])->params,
                                    json_object_get(run->local, ACTUAL_PARAMETERS));
    return cells;
}

bool data_set_size(Target *target, uint64_t *bytes, GError **error)
{
    g_autoptr(GPtrArray) programs = data_programs(target->plan);
    return data_size(target->client, (const Program *const *)programs->pdata, programs->len, bytes,
                     error);
}

/* A cache that is too small on purpose has evicted some of its data. */
static bool is_evicting(Target *target)
{
    PoolState pool;
    return target->driver->dialect == DIALECT_COMMANDS && target->changes->len > 0 &&
           target->driver->admin->read_pool(target->client, &pool, NULL) && pool.is_full;
}

bool data_set_recheck(Target *target, bool may_load, GError **error)
{
    g_autoptr(GError) problem = NULL;
    if (target->plan->reshapes || (target->plan->options.no_check && !may_load) ||
        data_set_check(target, NULL, &problem))
        return true;
    if (may_load)
        return data_set_load(target, DATA_SET_MISSING, error);
    if (client_link(target->client)->fd >= 0 && is_evicting(target))
        return true;
    g_propagate_error(error, g_steal_pointer(&problem));
    return false;
}

/* Each host whose pool is swept has its own to fill. */
bool data_set_prewarm(Target *target, GError **error)
{
    g_autoptr(GPtrArray) programs = data_programs(target->plan);
    bool is_each = target->changes->len > 0;
    for (size_t host = 0; host < (is_each ? target->endpoint->host_count : 1); host++)
        if (!data_prewarm(is_each ? target_host(target, host) : target->endpoint,
                          (const Program *const *)programs->pdata, programs->len, error))
            return false;
    return true;
}

bool data_set_drop(Target *target, GError **error)
{
    g_autoptr(GPtrArray) programs = data_programs(target->plan);
    DataJob job = {.seed = target->plan->options.seed, .parts = 1};
    for (guint i = 0; i < programs->len; i++)
        if (!data_cleanup(target->endpoint, programs->pdata[i], &job, error))
            return false;
    return true;
}
