/* A plan's lists multiplied out: scenarios x parameters x threads x rates. */
#include "base/text.h"
#include "data/section.h"
#include "ranks/ranks.h"
#include "target/axis.h"
#include "work/plan.h"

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
    cell->require = rate == PLAN_RATE_MAX ? spell_bounds(&plan->bounds) : NULL;
    cell->protocol = g_strdup(plan->options.prepared ? "prepared" : "text");
    cell->distribution = g_strdup(program_info(program)->distribution);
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

static bool add_cells(Plan *plan, GHashTable *keys, const Scenario *scenario,
                      const json_t *parameters, uint32_t threads, GError **error)
{
    ProgramSetup setup = {plan->driver->name,         plan->driver->backslash_escapes, parameters,
                          plan->options.distribution, plan->options.prepared,          threads,
                          plan->options.seed};
    setup.only_data = plan->only_data;
    Program *program = program_compile(scenario, &setup, error);
    if (!program)
        return false;
    g_ptr_array_add(plan->programs, program);
    if (plan->options.rules.pipeline > 1 && program_info(program)->has_transactions)
        return error_usage(error, "--pipeline would mix the transaction blocks of %s",
                           scenario_name(scenario));
    if (program_info(program)->waits && plan_has_rate(plan))
        return error_usage(
            error, "the keying and think times of %s set its pace, so it cannot go with --rate",
            scenario_name(scenario));
    if (program_info(program)->uses_sequence && ranks_size() > 1)
        return error_usage(
            error, "the connections of %s share a sequence, so it needs a single client machine",
            scenario_name(scenario));

    for (guint i = 0; i < plan->rates->len; i++) {
        double rate = g_array_index(plan->rates, double, i);
        PlanCell planned = {make_cell(plan, scenario, program, threads, rate), program};
        g_array_append_val(plan->cells, planned);
        if (!g_hash_table_add(keys, cell_key(planned.cell)))
            return error_usage(error, "the lists ask twice for the same cell of %s, at %u threads",
                               scenario_name(scenario), threads);
    }
    return true;
}

/* Only the parameters that the scenario takes count. It is a double, as it may be past all limits.
 */
static double count_combinations(json_t *lists, const Scenario *scenario)
{
    double count = 1;
    FOR_EACH_MEMBER (name, values, lists)
        count *= scenario_takes(scenario, name) ? (double)json_array_size(values) : 1;
    return count;
}

/* An object with one value of each list. The last list changes fastest. */
static json_t *nth_combination(json_t *lists, const Scenario *scenario, size_t n)
{
    size_t count = (size_t)count_combinations(lists, scenario);
    json_t *combination = json_object();
    FOR_EACH_MEMBER (name, values, lists) {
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
    const Program *program = all[first].program;
    if (plan->options.reload && (program_info(program)->writes || plan->scenarios->len == 1) &&
        !program_info(program)->table_count && section_is_empty(program, SECTION_PREPARE))
        return error_usage(error,
                           "--reload: %s has no \\table, so loadline cannot load its data: add "
                           "one, or put the data back with --after-repeat",
                           scenario_name(scenario));
    plan->reshapes |= g_hash_table_size(largest) > 1;
    return !plan->reshapes || plan->options.reload ||
           error_usage(error,
                       "the values listed for a parameter of %s each need data of their own: give "
                       "one value, or use `run --reload`, which loads it before each repeat",
                       scenario_name(scenario));
}

static bool add_scenario(Plan *plan, GHashTable *keys, const Scenario *scenario, GError **error)
{
    guint first = plan->cells->len;
    size_t count = (size_t)count_combinations(plan->parameters, scenario);
    for (size_t n = 0; n < count; n++) {
        g_autoptr(json_t) parameters = nth_combination(plan->parameters, scenario, n);
        for (guint i = 0; i < plan->threads->len; i++)
            if (!add_cells(plan, keys, scenario, parameters,
                           (uint32_t)g_array_index(plan->threads, double, i), error))
                return false;
    }
    return share_data(plan, scenario, first, plan->threads->len * plan->rates->len, error);
}

static bool check_parameter(const Plan *plan, const char *name, GError **error)
{
    for (guint i = 0; i < plan->scenarios->len; i++)
        if (scenario_takes(plan->scenarios->pdata[i], name))
            return true;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (guint i = 0; i < plan->cells->len; i++) {
        if (plan_cell(plan, i)->data == i)
            FOR_EACH_MEMBER (known, value, plan_cell(plan, i)->cell->params)
                g_strv_builder_add(builder, known);
    }
    g_auto(GStrv) names = g_strv_builder_end(builder);
    return text_unknown(error, "scenario parameter", name, (const char *const *)names);
}

bool plan_make_cells(Plan *plan, GError **error)
{
    double cells = 0;
    for (guint i = 0; i < plan->scenarios->len; i++)
        cells += count_combinations(plan->parameters, plan->scenarios->pdata[i]) *
                 plan->threads->len * plan->rates->len * axes_count(plan->axes, COST_BOOT);
    if (cells > PLAN_MAX_CELLS)
        return error_usage(error, "the lists make %.0f cells, past the limit of %d a run", cells,
                           PLAN_MAX_CELLS);

    g_autoptr(GHashTable) keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < plan->scenarios->len; i++)
        if (!add_scenario(plan, keys, plan->scenarios->pdata[i], error))
            return false;
    FOR_EACH_MEMBER (name, values, plan->parameters)
        if (!check_parameter(plan, name, error))
            return false;
    return true;
}
