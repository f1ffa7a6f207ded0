#include "work/plan.h"

#include "base/clock.h"
#include "base/random.h"
#include "target/axis.h"
#include "work/axes.h"

enum { TYPICAL_SHORT_STEPS = 8 };

static bool check_options(const Plan *plan, GError **error)
{
    const EngineRules *rules = &plan->options.rules;
    if (flags_has(plan->flags, "arrivals") && !flags_has(plan->flags, "rate"))
        return error_usage(error, "--arrivals needs --rate");
    if (flags_has(plan->flags, "prewarm") && flags_has(plan->flags, "no-prewarm"))
        return error_usage(error, "--prewarm and --no-prewarm cannot go together");
    if (rules->pipeline > 1 && !plan->driver->can_pipeline)
        return error_usage(error, "--pipeline: the %s driver has no pipeline", plan->driver->name);
    if (rules->pipeline > 1 && rules->reconnect_every)
        return error_usage(error, "--pipeline and --reconnect cannot go together");
    return true;
}

static bool choose_protocol(Plan *plan, GError **error)
{
    const Driver *driver = plan->driver;
    const char *obstacle = driver->links->prepare ? driver->text_only : "it has no such thing";
    /* A connection that lasts one transaction would spend itself preparing every statement. */
    if (!flags_has(plan->flags, "protocol"))
        plan->options.prepared = !obstacle && plan->options.rules.reconnect_every != 1;
    return !plan->options.prepared || !obstacle ||
           error_usage(error, "--protocol prepared: the %s driver cannot prepare statements: %s",
                       driver->name, obstacle);
}

static bool read_axes(Plan *plan, const json_t *flags, GError **error)
{
    for (const AxisOps *const *ops = axis_kinds; *ops; ops++) {
        const json_t *given = json_object_get(flags, (*ops)->flag);
        for (size_t i = 0; i < (json_is_string(given) ? 1 : json_array_size(given)); i++) {
            const json_t *text = json_is_string(given) ? given : json_array_get(given, i);
            if (!axes_add(plan->axes, *ops, json_string_value(text), error))
                return false;
        }
    }
    return true;
}

static void clear_cell(void *cell)
{
    cell_free(((PlanCell *)cell)->cell);
}

Plan *plan_new(const json_t *flags, GPtrArray *scenarios, const Driver *driver, GError **error)
{
    g_autoptr(Plan) plan = g_new(Plan, 1);
    *plan = (Plan){
        .flags = options_kept(plan_options, flags),
        .scenarios = g_ptr_array_ref(scenarios),
        .driver = driver,
        .axes = axes_new(),
        .cells = g_array_new(FALSE, FALSE, sizeof(PlanCell)),
        .programs = g_ptr_array_new_with_free_func((GDestroyNotify)program_free),
        .swept = json_array(),
    };
    g_array_set_clear_func(plan->cells, clear_cell);
    if (flags_has(flags, "only-data"))
        json_object_set_new(plan->flags, "only-data", json_true());
    if (flags_has(flags, "require"))
        json_object_set(plan->flags, "require", json_object_get(flags, "require"));
    g_autoptr(json_t) seeded = json_deep_copy(flags);
    if (!flags_has(flags, "seed"))
        flags_set(seeded, "seed", "%u", g_random_int());
    json_object_set(plan->flags, "seed", json_object_get(seeded, "seed"));
    if (!plan_options_resolve(&plan->options, seeded, g_get_num_processors(), error) ||
        !check_options(plan, error) || !choose_protocol(plan, error) ||
        !read_axes(plan, flags, error) || !axes_make_cells(plan, error))
        return NULL;
    return g_steal_pointer(&plan);
}

void plan_free(Plan *plan)
{
    json_decref(plan->flags);
    json_decref(plan->swept);
    plan_options_clear(&plan->options);
    g_ptr_array_unref(plan->axes);
    g_array_unref(plan->cells);
    g_ptr_array_unref(plan->programs);
    g_ptr_array_unref(plan->scenarios);
    g_free(plan);
}

static const char *dialect_name(const Driver *driver)
{
    return driver->dialect == DIALECT_SQL ? "sql" : "commands";
}

json_t *plan_to_json(const Plan *plan)
{
    json_t *scenarios = json_array();
    for (guint i = 0; i < plan->scenarios->len; i++)
        json_array_append_new(scenarios, scenario_to_json(plan->scenarios->pdata[i]));
    return json_pack("{sO sO sO ss so}", "flags", plan->flags, "options", plan->options.in_force,
                     "axes", plan->swept, "dialect", dialect_name(plan->driver), "scenarios",
                     scenarios);
}

GPtrArray *plan_stored_scenarios(const json_t *stored, const Driver *driver, GError **error)
{
    const char *dialect = json_get_text(stored, "dialect");
    if (g_strcmp0(dialect, dialect_name(driver)) != 0) {
        error_usage(error, "the stored plan's scenarios are not written for %s: name the scenarios",
                    driver->name);
        return NULL;
    }
    g_autoptr(GPtrArray) scenarios = g_ptr_array_new_with_free_func((GDestroyNotify)scenario_free);
    size_t i;
    const json_t *json;
    json_array_foreach (json_object_get(stored, "scenarios"), i, json) {
        Scenario *scenario = scenario_from_json(json, error);
        if (!scenario)
            return NULL;
        g_ptr_array_add(scenarios, scenario);
    }
    return g_steal_pointer(&scenarios);
}

GPtrArray *plan_all_cells(const Plan *plan, double data_bytes)
{
    GPtrArray *cells = g_ptr_array_new_with_free_func((GDestroyNotify)cell_free);
    for (guint i = 0; i < axes_count(plan->axes, COST_REFILL) * plan->cells->len; i++) {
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
