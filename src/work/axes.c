#include "work/axes.h"

#include "base/flags.h"
#include "base/text.h"
#include "base/units.h"
#include "data/section.h"
#include "ranks/ranks.h"
#include "target/axis.h"

#define HIGHEST_RATE 1e9
#define RATE_MAX (-1.0) /* among the rates: the search for the highest */

typedef struct {
    Plan *plan;
    GArray *threads; /* of double, like the next */
    GArray *rates;
    json_t *parameters; /* name to an array of texts */
    GHashTable *keys;
} Axes;

static void axes_clear(Axes *axes)
{
    g_array_unref(axes->threads);
    g_array_unref(axes->rates);
    json_decref(axes->parameters);
    g_hash_table_unref(axes->keys);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Axes, axes_clear)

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
    *value = RATE_MAX;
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

static bool read_parameter(Axes *axes, const char *flag, const char *name, const char *list,
                           GError **error)
{
    g_auto(GStrv) items = flags_split(flag, list, error);
    if (!items)
        return false;
    json_t *values = json_array();
    for (char **item = items; *item; item++)
        json_array_append_new(values, json_string(*item));
    json_object_set_new(axes->parameters, name, values);
    return true;
}

/* Of two that name one parameter, the later holds. */
static bool read_parameters(Axes *axes, GError **error)
{
    size_t i;
    const json_t *define;
    json_array_foreach (json_object_get(axes->plan->flags, "define"), i, define) {
        g_auto(GStrv) sides = g_strsplit(json_string_value(define), "=", 2);
        if (!sides[0] || !sides[1] || !*g_strstrip(sides[0]))
            return error_usage(error, "-D '%s': write NAME=VALUE", json_string_value(define));
        if (!read_parameter(axes, "define", g_strdelimit(sides[0], "-", '_'), sides[1], error))
            return false;
    }
    static const char *const shorthands[][2] = {{"tables", "tables"}, {"table-size", "table_size"}};
    for (i = 0; i < G_N_ELEMENTS(shorthands); i++) {
        const char *list = flags_text(axes->plan->flags, shorthands[i][0]);
        if (list && !read_parameter(axes, shorthands[i][0], shorthands[i][1], list, error))
            return false;
    }
    return true;
}

/* Bounds belong to the plan only for a search. Otherwise they are a verdict's, and are not kept. */
static bool read_bounds(Axes *axes, GError **error)
{
    Plan *plan = axes->plan;
    bool searches = false;
    for (guint i = 0; i < axes->rates->len; i++)
        searches |= g_array_index(axes->rates, double, i) == RATE_MAX;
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

static char *spell_bounds(const Bounds *bounds)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < bounds->count; i++)
        g_string_append_printf(text, "%s%s", i ? "," : "", bounds->items[i].text);
    return g_string_free(text, FALSE);
}

static Cell *make_cell(const Plan *plan, const Scenario *scenario, const Program *program,
                       uint32_t threads, double rate)
{
    Cell *cell = cell_new(plan->driver->name, scenario_name(scenario), threads);
    cell->rate = MAX(0, rate);
    cell->require = rate == RATE_MAX ? spell_bounds(&plan->bounds) : NULL;
    cell->protocol = g_strdup(plan->options.prepared ? "prepared" : "text");
    cell->distribution = g_strdup(distribution_names[plan->options.distribution]);
    cell->pipeline = plan->options.rules.pipeline;
    cell->scenario_digest = g_strdup(scenario_digest(scenario));
    json_object_update_new(cell->params, json_deep_copy(program_info(program)->parameters));
    if (plan->options.rules.even_arrivals)
        json_object_set_new(cell->modes, "arrivals", json_string("even"));
    if (plan->options.rules.reconnect_every)
        json_object_set_new(cell->modes, "reconnect_every",
                            json_integer((json_int_t)plan->options.rules.reconnect_every));
    return cell;
}

static bool add_cells(Axes *axes, const Scenario *scenario, const json_t *parameters,
                      uint32_t threads, GError **error)
{
    Plan *plan = axes->plan;
    ProgramSetup setup = {plan->driver->name,         plan->driver->backslash_escapes, parameters,
                          plan->options.distribution, plan->options.prepared,          threads,
                          plan->options.seed};
    setup.only_data = flags_has(plan->flags, "only-data");
    Program *program = program_compile(scenario, &setup, error);
    if (!program)
        return false;
    g_ptr_array_add(plan->programs, program);
    if (plan->options.rules.pipeline > 1 && program_info(program)->has_transactions)
        return error_usage(error, "--pipeline would mix the transaction blocks of %s",
                           scenario_name(scenario));
    if (program_info(program)->waits && flags_has(plan->flags, "rate"))
        return error_usage(
            error, "the keying and think times of %s set its pace, so it cannot go with --rate",
            scenario_name(scenario));
    if (program_info(program)->uses_sequence && ranks_size() > 1)
        return error_usage(
            error, "the connections of %s share a sequence, so it needs a single client machine",
            scenario_name(scenario));

    for (guint i = 0; i < axes->rates->len; i++) {
        double rate = g_array_index(axes->rates, double, i);
        PlanCell planned = {make_cell(plan, scenario, program, threads, rate), program};
        g_array_append_val(plan->cells, planned);
        if (!g_hash_table_add(axes->keys, cell_key(planned.cell)))
            return error_usage(error, "the lists ask twice for the same cell of %s, at %u threads",
                               scenario_name(scenario), threads);
    }
    return true;
}

static double count_combinations(json_t *lists, const Scenario *scenario)
{
    double count = 1;
    const char *name;
    const json_t *values;
    json_object_foreach (lists, name, values)
        count *= scenario_takes(scenario, name) ? (double)json_array_size(values) : 1;
    return count;
}

static json_t *nth_combination(json_t *lists, const Scenario *scenario, size_t n)
{
    size_t count = (size_t)count_combinations(lists, scenario);
    json_t *combination = json_object();
    const char *name;
    const json_t *values;
    json_object_foreach (lists, name, values) {
        if (!scenario_takes(scenario, name))
            continue;
        count /= json_array_size(values);
        json_object_set(combination, name, json_array_get(values, n / count));
        n %= count;
    }
    return combination;
}

static double weigh_data(const Program *program)
{
    const ProgramInfo *info = program_info(program);
    double rows = 0;
    for (size_t i = 0; i < info->table_count; i++)
        rows += (double)info->tables[i].rows + 1;
    return rows;
}

/* What tells one form of a program's data from another, whatever its size: the statements that make
 * it or, where there are none, how long the words are that store a row. */
static char *describe_shape(const Scenario *scenario, const Program *program)
{
    const ProgramInfo *info = program_info(program);
    GString *shape = g_string_new(NULL);
    if (scenario_dialect(scenario) == DIALECT_SQL) {
        section_append_text(program, SECTION_PREPARE, 0, shape);
        for (Section section = SECTION_CREATE; info->table_count && section <= SECTION_FINISH;
             section++)
            section_append_text(program, section, 0, shape);
    } else if (info->table_count && info->tables->rows) {
        g_autoptr(Script) script = section_script(program, 0);
        const Request *row = script_row(script, 0, 1);
        for (uint32_t i = 0; row && i < row->value_count; i++)
            if (row->values[i].type == VALUE_TEXT)
                g_string_append_printf(shape, "%u ", row->values[i].length);
    }
    return g_string_free(shape, FALSE);
}

/* Each combination of the parameters has `width` cells in a row, from `first` on. */
static bool share_data(Plan *plan, const Scenario *scenario, guint first, guint width,
                       GError **error)
{
    PlanCell *all = &g_array_index(plan->cells, PlanCell, 0);
    g_autoptr(GPtrArray) shapes = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) largest = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = first; i < plan->cells->len; i++) {
        if ((i - first) % width == 0)
            g_ptr_array_add(shapes, describe_shape(scenario, all[i].program));
        char *shape = shapes->pdata[shapes->len - 1];
        const PlanCell *rival = g_hash_table_lookup(largest, shape);
        if (!rival || weigh_data(all[i].program) > weigh_data(rival->program))
            g_hash_table_insert(largest, shape, &all[i]);
    }
    for (guint i = first; i < plan->cells->len; i++) {
        const PlanCell *server = g_hash_table_lookup(largest, shapes->pdata[(i - first) / width]);
        all[i].data = (guint)(server - all);
    }
    plan->reshapes |= g_hash_table_size(largest) > 1;
    return !plan->reshapes || plan->options.reload ||
           error_usage(error,
                       "the values listed for a parameter of %s each need data of their own: give "
                       "one value, or use `run --reload`, which loads it before each repeat",
                       scenario_name(scenario));
}

static bool add_scenario(Axes *axes, const Scenario *scenario, GError **error)
{
    guint first = axes->plan->cells->len;
    size_t count = (size_t)count_combinations(axes->parameters, scenario);
    for (size_t n = 0; n < count; n++) {
        g_autoptr(json_t) parameters = nth_combination(axes->parameters, scenario, n);
        for (guint i = 0; i < axes->threads->len; i++)
            if (!add_cells(axes, scenario, parameters,
                           (uint32_t)g_array_index(axes->threads, double, i), error))
                return false;
    }
    return share_data(axes->plan, scenario, first, axes->threads->len * axes->rates->len, error);
}

static bool check_parameter(const Plan *plan, const char *name, GError **error)
{
    for (guint i = 0; i < plan->scenarios->len; i++)
        if (scenario_takes(plan->scenarios->pdata[i], name))
            return true;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (guint i = 0; i < plan->cells->len; i++) {
        const char *known;
        const json_t *value;
        if (plan_cell(plan, i)->data == i)
            json_object_foreach (plan_cell(plan, i)->cell->params, known, value)
                g_strv_builder_add(builder, known);
    }
    g_auto(GStrv) names = g_strv_builder_end(builder);
    return text_unknown(error, "scenario parameter", name, (const char *const *)names);
}

bool axes_make_cells(Plan *plan, GError **error)
{
    g_auto(Axes) axes = {plan, g_array_new(FALSE, TRUE, sizeof(double)),
                         g_array_new(FALSE, TRUE, sizeof(double)), json_object(),
                         g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    const char *threads = flags_text(plan->flags, "threads");
    const char *rates = flags_text(plan->flags, "rate");
    g_array_set_size(axes.rates, rates ? 0 : 1);
    if (!read_numbers("threads", threads ? threads : PLAN_DEFAULT_THREADS, parse_threads,
                      axes.threads, error) ||
        (rates && !read_numbers("rate", rates, parse_rate, axes.rates, error)) ||
        !read_bounds(&axes, error) || !read_parameters(&axes, error))
        return false;

    double cells = 0;
    for (guint i = 0; i < plan->scenarios->len; i++)
        cells += count_combinations(axes.parameters, plan->scenarios->pdata[i]) *
                 axes.threads->len * axes.rates->len * axes_count(plan->axes, COST_REFILL);
    if (cells > PLAN_MAX_CELLS)
        return error_usage(error, "the lists make %.0f cells, past the limit of %d a run", cells,
                           PLAN_MAX_CELLS);

    for (guint i = 0; i < plan->scenarios->len; i++)
        if (!add_scenario(&axes, plan->scenarios->pdata[i], error))
            return false;
    const char *name;
    const json_t *values;
    json_object_foreach (axes.parameters, name, values) {
        if (!check_parameter(plan, name, error))
            return false;
        if (json_array_size(values) > 1)
            json_array_append_new(plan->swept, json_string(name));
    }
    return true;
}
