/* From flags to a Plan: the options, the lists that make its cells, and the axes. */
#include "base/cpus.h"
#include "base/units.h"
#include "ranks/ranks.h"
#include "study/parse.h"
#include "target/axis.h"

#define HIGHEST_RATE 1e9

/* Defaults that depend on another flag. Of two for one name, the first holds. */
static const struct {
    const char *given;
    const char *name;
    const char *value;
} implied[] = {
    {"events", "time", "0"},
    {"events", "warmup", "0"},
    {"buffer-pool", "warmup", "auto"},
    {"reconnect", "reconnect-every", "1"},
    {"count-late", "drain", "unlimited"},
};

static json_t *add_implied(const json_t *typed)
{
    json_t *flags = json_deep_copy(typed);
    if (g_strcmp0(flags_text(flags, "events"), "0") == 0)
        json_object_del(flags, "events");
    for (size_t i = 0; i < G_N_ELEMENTS(implied); i++)
        if (flags_has(flags, implied[i].given) && !flags_has(flags, implied[i].name))
            flags_set(flags, implied[i].name, "%s", implied[i].value);
    if (flags_has(flags, "replace"))
        json_object_set_new(flags, "prepare", json_true());
    if (!flags_has(flags, "no-prewarm"))
        json_object_set_new(flags, "prewarm", json_true());
    return flags;
}

static bool read_options(PlanOptions *options, const json_t *flags, GError **error)
{
    EngineRules *rules = &options->rules;
    g_autoptr(json_t) all = add_implied(flags);
    if (!(options->in_force = options_read(plan_options, all, options, error)))
        return false;
    if (options->warmup_ns != PLAN_AUTO)
        json_object_del(options->in_force, "warmup-limit");
    rules->max_tries = rules->max_tries ? rules->max_tries : UINT64_MAX;

    const char *pinned = flags_text(flags, "cpus");
    if (pinned && !cpus_parse(pinned, &rules->cpus, error))
        return flags_blame("cpus", error);
    if (!rules->loops)
        flags_set(options->in_force, "loops", "%d",
                  pinned ? CPU_COUNT(&rules->cpus) : (int)g_get_num_processors());
    const char *codes = flags_text(flags, "retry-on");
    return !codes || (rules->retry_on = flags_split("retry-on", codes, error));
}

static bool check_options(const Plan *plan, GError **error)
{
    const EngineRules *rules = &plan->options.rules;
    if (flags_has(plan->flags, "arrivals") && !flags_has(plan->flags, "rate"))
        return error_usage(error, "--arrivals needs --rate");
    if (flags_has(plan->flags, "prewarm") && flags_has(plan->flags, "no-prewarm"))
        return error_usage(error, "--prewarm and --no-prewarm cannot go together");
    if (plan->options.reload && plan->options.no_reload)
        return error_usage(error, "--reload and --no-reload cannot go together");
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

static bool parse_threads(const char *text, double *value, GError **error)
{
    uint64_t count;
    if (!units_parse_count(text, &count, error))
        return false;
    *value = (double)count;
    if (count > (uint64_t)PLAN_MAX_CONNECTIONS * ranks_size())
        return error_usage(error, "'%s' is past the limit of %d connections a process", text,
                           PLAN_MAX_CONNECTIONS);
    return count > 0 || error_usage(error, "'%s' is too small: the least is 1", text);
}

static bool parse_rate(const char *text, double *value, GError **error)
{
    *value = PLAN_RATE_MAX;
    if (g_ascii_strcasecmp(text, "max") == 0)
        return true;
    return units_parse_number(text, value, error) &&
           ((*value > 0 && *value <= HIGHEST_RATE) ||
            error_usage(error, "'%s' must be above 0 and at most 1G", text));
}

static bool read_numbers(const char *name, const char *list,
                         bool (*parse)(const char *, double *, GError **), GArray *numbers,
                         GError **error)
{
    g_auto(GStrv) items = flags_split(name, list, error);
    for (char **item = items; item && *item; item++) {
        double number;
        if (!parse(*item, &number, error))
            return flags_blame(name, error);
        g_array_append_val(numbers, number);
    }
    return items != NULL;
}

static bool read_parameter(Plan *plan, const char *flag, const char *name, const char *list,
                           GError **error)
{
    g_auto(GStrv) items = flags_split(flag, list, error);
    if (!items)
        return false;
    json_t *values = json_array();
    for (char **item = items; *item; item++)
        json_array_append_new(values, json_string(*item));
    json_object_set_new(plan->parameters, name, values);
    return true;
}

/* Of two that name one parameter, the later holds. */
static bool read_parameters(Plan *plan, GError **error)
{
    size_t i;
    const json_t *define;
    json_array_foreach (json_object_get(plan->flags, "define"), i, define) {
        g_auto(GStrv) sides = g_strsplit(json_string_value(define), "=", 2);
        if (!sides[0] || !sides[1] || !*g_strstrip(sides[0]))
            return error_usage(error, "-D '%s': write NAME=VALUE", json_string_value(define));
        if (!read_parameter(plan, "define", g_strdelimit(sides[0], "-", '_'), sides[1], error))
            return false;
    }
    static const char *const shorthands[][2] = {{"tables", "tables"}, {"table-size", "table_size"}};
    for (i = 0; i < G_N_ELEMENTS(shorthands); i++) {
        const char *list = flags_text(plan->flags, shorthands[i][0]);
        if (list && !read_parameter(plan, shorthands[i][0], shorthands[i][1], list, error))
            return false;
    }
    return true;
}

/* Bounds belong to the plan only for a search. Otherwise they are a verdict's, and are not kept. */
static bool read_bounds(Plan *plan, GError **error)
{
    bool searches = false;
    for (guint i = 0; i < plan->rates->len; i++)
        searches |= g_array_index(plan->rates, double, i) == PLAN_RATE_MAX;
    if (!searches) {
        json_object_del(plan->flags, "require");
        return true;
    }
    const char *text = flags_text(plan->flags, "require");
    if (text && !bounds_parse(text, &plan->bounds, error))
        return flags_blame("require", error);
    if (plan->options.rules.events || !plan->options.rules.time_ns)
        return error_usage(error,
                           "--rate max measures each step for a time: use --time, not --events");
    for (guint i = 0; i < plan->bounds.count; i++)
        if (plan->bounds.items[i].metric < LATENCIES && plan->bounds.items[i].is_upper)
            return true;
    return error_usage(error,
                       "--rate max needs a latency to stay under, such as --require 'p99<5ms'");
}

static bool read_lists(Plan *plan, GError **error)
{
    const char *threads = flags_text(plan->flags, "threads");
    const char *rates = flags_text(plan->flags, "rate");
    g_array_set_size(plan->rates, rates ? 0 : 1);
    return read_numbers("threads", threads ? threads : PLAN_DEFAULT_THREADS, parse_threads,
                        plan->threads, error) &&
           (!rates || read_numbers("rate", rates, parse_rate, plan->rates, error)) &&
           read_bounds(plan, error) && read_parameters(plan, error);
}

Plan *parse_plan(const json_t *flags, GPtrArray *scenarios, const Driver *driver, bool only_data,
                 GError **error)
{
    g_autoptr(json_t) seeded = json_deep_copy(flags);
    if (!flags_has(flags, "seed"))
        flags_set(seeded, "seed", "%u", g_random_int());
    g_autoptr(Plan) plan = plan_new(scenarios, driver);
    plan->only_data = only_data;
    plan->flags = options_kept(plan_options, seeded);
    if (flags_has(flags, "require"))
        json_object_set(plan->flags, "require", json_object_get(flags, "require"));
    if (!read_options(&plan->options, seeded, error) || !check_options(plan, error) ||
        !choose_protocol(plan, error) || !read_axes(plan, flags, error) ||
        !read_lists(plan, error) || !plan_make_cells(plan, error))
        return NULL;
    return g_steal_pointer(&plan);
}

void parse_allow_slowdown(Plan *plan, unsigned slowdown)
{
    static const char *const names[] = {"timeout", "connect-timeout", "drain"};
    EngineRules *rules = &plan->options.rules;
    uint64_t *limits[] = {&rules->timeout_ns, &rules->connect_timeout_ns, &rules->drain_ns};
    for (size_t i = 0; slowdown && !plan->allows_slowdown && i < G_N_ELEMENTS(names); i++)
        if (!flags_has(plan->flags, names[i]) && *limits[i] < UINT64_MAX / slowdown)
            *limits[i] *= slowdown;
    plan->allows_slowdown |= slowdown > 0;
}

GPtrArray *parse_stored_scenarios(const json_t *stored, const Driver *driver, GError **error)
{
    const char *dialect = json_get_text(stored, "dialect");
    if (g_strcmp0(dialect, plan_dialect(driver)) != 0) {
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

Plan *study_parse_stored_plan(const json_t *stored, const Driver *driver, GError **error)
{
    g_autoptr(GPtrArray) scenarios = parse_stored_scenarios(stored, driver, error);
    return scenarios ? parse_plan(json_object_get(stored, "flags"), scenarios, driver,
                                  json_is_true(json_object_get(stored, "only_data")), error)
                     : NULL;
}
