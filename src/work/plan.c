#include "work/plan.h"

#include "base/clock.h"
#include "base/random.h"
#include "target/axis.h"

enum { TYPICAL_SHORT_STEPS = 8 };

static void clear_cell(void *cell)
{
    cell_free(((PlanCell *)cell)->cell);
}

Plan *plan_new(GPtrArray *scenarios, const Driver *driver)
{
    Plan plan = {
        .scenarios = g_ptr_array_ref(scenarios),
        .driver = driver,
        .threads = g_array_new(FALSE, TRUE, sizeof(double)),
        .rates = g_array_new(FALSE, TRUE, sizeof(double)),
        .parameters = json_object(),
        .axes = axes_new(),
        .cells = g_array_new(FALSE, FALSE, sizeof(PlanCell)),
        .programs = g_ptr_array_new_with_free_func((GDestroyNotify)program_free),
    };
    g_array_set_clear_func(plan.cells, clear_cell);
    return g_memdup2(&plan, sizeof plan);
}

void plan_free(Plan *plan)
{
    json_decref(plan->flags);
    json_decref(plan->options.in_force);
    g_strfreev(plan->options.rules.retry_on);
    g_array_unref(plan->threads);
    g_array_unref(plan->rates);
    json_decref(plan->parameters);
    g_ptr_array_unref(plan->axes);
    g_array_unref(plan->cells);
    g_ptr_array_unref(plan->programs);
    g_ptr_array_unref(plan->scenarios);
    g_free(plan);
}

const char *plan_dialect(const Driver *driver)
{
    return driver->dialect == DIALECT_SQL ? "sql" : "commands";
}

json_t *plan_to_json(const Plan *plan)
{
    json_t *scenarios = json_array();
    for (guint i = 0; i < plan->scenarios->len; i++)
        json_array_append_new(scenarios, scenario_to_json(plan->scenarios->pdata[i]));
    json_t *swept = json_array(), *values;
    const char *name;
    json_object_foreach (plan->parameters, name, values)
        if (json_array_size(values) > 1)
            json_array_append_new(swept, json_string(name));
    return json_pack("{sO sO so ss so}", "flags", plan->flags, "options", plan->options.in_force,
                     "axes", swept, "dialect", plan_dialect(plan->driver), "scenarios", scenarios);
}

uint64_t plan_count_cells(const Plan *plan)
{
    return (uint64_t)axes_count(plan->axes, COST_BOOT) * plan->cells->len;
}

GPtrArray *plan_all_cells(const Plan *plan, double data_bytes)
{
    GPtrArray *cells = g_ptr_array_new_with_free_func((GDestroyNotify)cell_free);
    for (guint i = 0; i < plan_count_cells(plan); i++) {
        Cell *cell = cell_copy(plan_cell(plan, i % plan->cells->len)->cell);
        for (guint nth = 0; nth < plan->axes->len; nth++) {
            const Axis *axis = plan->axes->pdata[nth];
            guint value = axes_value(plan->axes, nth, i / plan->cells->len);
            axis->ops->place(axis, axis->values[value], data_bytes, cell);
        }
        g_ptr_array_add(cells, cell);
    }
    return cells;
}

uint64_t plan_repeat_seed(const Plan *plan, const Cell *cell, uint32_t repeat)
{
    g_autofree char *key = cell_key(cell);
    uint64_t seed = plan->options.seed;
    for (const char *c = key; *c; c++)
        seed = random_derive(seed, (unsigned char)*c);
    return random_derive(seed, repeat);
}

uint64_t plan_step_ns(const Plan *plan)
{
    uint64_t time_ns = plan->options.rules.time_ns;
    return MAX(time_ns / 5, MIN(time_ns, NS_PER_S));
}

/* The server is warm by then, and only the connections are new. */
uint64_t plan_step_warmup_ns(const Plan *plan)
{
    return plan->options.warmup_ns ? plan_step_ns(plan) / 4 : 0;
}

uint64_t plan_repeat_ns(const Plan *plan)
{
    const PlanOptions *options = &plan->options;
    uint64_t warmup_ns = options->warmup_ns != PLAN_AUTO
                             ? options->warmup_ns
                             : MIN(options->warmup_limit_ns, PLAN_MIN_AUTO_WARMUP_S * NS_PER_S);
    if (plan->bounds.count)
        warmup_ns += TYPICAL_SHORT_STEPS * (plan_step_ns(plan) + plan_step_warmup_ns(plan));
    return options->rules.time_ns ? options->rules.time_ns + warmup_ns : 0;
}

void plan_needs(const Plan *plan, uint64_t *connections, uint64_t *prepared)
{
    *connections = *prepared = 0;
    for (guint i = 0; i < plan->cells->len; i++) {
        const PlanCell *planned = plan_cell(plan, i);
        uint64_t threads = planned->cell->threads;
        *connections = MAX(*connections, threads);
        *prepared = MAX(*prepared, threads * program_info(planned->program)->handles);
    }
}

void plan_assign(const Plan *plan, Target *target)
{
    target->plan = plan;
    target->connect_timeout_ns = plan->options.rules.connect_timeout_ns;
    target->outage_limit_ns = plan->options.rules.outage_limit_ns;
    target->hook_timeout_ns = plan->options.hook_timeout_ns;
    target->needs.has_probes = plan->options.probes;
    plan_needs(plan, &target->needs.connections, &target->needs.prepared);
}
