#include "report/costs.h"

#include "analysis/across.h"
#include "host/mitigations.h"

static void cost_clear(void *data)
{
    Cost *cost = data;
    g_free(cost->value);
    g_free(cost->mitigation);
}

static void costs_free(void *data)
{
    Costs *costs = data;
    g_free(costs->title);
    g_free(costs->meaning);
    g_array_unref(costs->lines);
    g_free(costs);
}

GPtrArray *costs_new(void)
{
    return g_ptr_array_new_with_free_func(costs_free);
}

/* A mitigation is on in the reference, so its cost is the change from the candidate to that. */
static double cost_of(double change_pct, bool is_mitigation, bool higher_is_better)
{
    double pct = is_mitigation ? 100 * (100 / (100 + change_pct) - 1) : change_pct;
    return higher_is_better ? -pct : pct;
}

static char *name_mitigation(const Comparison *comparison, const char *flags)
{
    g_autofree char *name = mitigations_name(flags);
    g_autofree char *changed =
        mitigations_list_changed(run_host_facts(run_set_newest(comparison->sets[REFERENCE])),
                                 run_host_facts(run_set_newest(comparison->sets[CANDIDATE])));
    return g_strconcat(name, *changed ? "" : " (the flag changed nothing)", NULL);
}

static Cost make_cost(const Comparison *comparison, bool is_mitigation)
{
    const char *value = comparison_short_name(comparison, CANDIDATE);
    bool higher = comparison->sections[0].higher_is_better;
    PercentChange change = comparison->verdict == VERDICT_INVALID
                               ? (PercentChange){NAN, NAN, NAN}
                               : findings_all_change(&comparison->sections[0]);
    double one = cost_of(change.low_pct, is_mitigation, higher);
    double other = cost_of(change.high_pct, is_mitigation, higher);
    return (Cost){g_strdup(value),
                  is_mitigation ? name_mitigation(comparison, value) : NULL,
                  {cost_of(change.pct, is_mitigation, higher), fmin(one, other), fmax(one, other)}};
}

static int rank_of(const Cost *cost)
{
    bool is_total = cost->mitigation && g_str_equal(cost->value, MITIGATIONS_ALL_OFF);
    return is_total ? 2 : isnan(cost->cost.pct) != 0;
}

static int largest_first(const void *left, const void *right)
{
    const Cost *a = left, *b = right;
    return rank_of(a) != rank_of(b) ? rank_of(a) - rank_of(b)
                                    : (a->cost.pct < b->cost.pct) - (a->cost.pct > b->cost.pct);
}

void costs_add_across(GPtrArray *all, const GPtrArray *comparisons)
{
    const Comparison *first = comparisons->len ? comparisons->pdata[0] : NULL;
    const Row *row = first ? first->sections[0].rows->pdata[0] : NULL;
    const Cell *cell = row ? row->cells[REFERENCE] : NULL;
    if (!cell || !cell->ignored || !cell_changes_server(cell, cell->ignored))
        return;
    const Run *run = run_set_newest(first->sets[REFERENCE]);
    bool are_mitigations =
        json_object_get(run->plan, RUN_EACH_MITIGATION) && g_str_equal(cell->ignored, "boot_flags");
    Costs costs = {.name = cell->ignored, .lines = g_array_new(false, false, sizeof(Cost))};
    g_array_set_clear_func(costs.lines, cost_clear);
    for (guint i = 0; i < comparisons->len; i++) {
        Cost cost = make_cost(comparisons->pdata[i], are_mitigations);
        g_array_append_val(costs.lines, cost);
    }
    g_array_sort(costs.lines, largest_first);

    g_autofree char *label = findings_shared_label(first->sections[0].rows);
    costs.title =
        g_strdup_printf("What each %s%s costs on %s", are_mitigations ? "mitigation" : "value of ",
                        are_mitigations ? "" : costs.name, run->label);
    costs.meaning = g_strdup_printf(
        "A cost is how much worse %s is, over all cells, %s%s.", label ? label : "the result",
        are_mitigations ? "with the mitigation than with only that one off" : "than with ",
        are_mitigations ? "" : first->names[REFERENCE]);
    g_ptr_array_add(all, g_memdup2(&costs, sizeof costs));
}

void costs_add_within(GPtrArray *all, const GPtrArray *runs, Criteria criteria)
{
    g_autoptr(GPtrArray) splits = across_split_server(runs);
    FOR_EACH (const GArray, sides, splits) {
        const Side *first = &g_array_index(sides, Side, 0);
        criteria.siblings = sides->len - SIDES;
        g_autoptr(GPtrArray) comparisons =
            g_ptr_array_new_with_free_func((GDestroyNotify)comparison_free);
        /* A run that was cut short may have values that share no cell with the first. */
        for (const Side *side = first + 1; side < first + sides->len; side++) {
            Comparison *comparison = comparison_new(first, side, criteria, NULL);
            if (comparison)
                g_ptr_array_add(comparisons, comparison);
        }
        costs_add_across(all, comparisons);
    }
}

void costs_add_table(Document *document, const Costs *costs)
{
    document_heading(document, "%s", costs->title);
    Table *table = document_table(document);
    table_column(table, ALIGN_LEFT, "%s", costs->name);
    table_column(table, ALIGN_LEFT, "turns off");
    table_column(table, ALIGN_RIGHT, "cost");
    table_column(table, ALIGN_RIGHT, "90%% interval");
    FOR_EACH_STRUCT (const Cost, line, costs->lines) {
        table_text(table, "%s", line->value);
        table_text(table, "%s", line->mitigation ? line->mitigation : "");
        table_change(table, line->cost.pct);
        if (findings_has_interval(line->cost))
            table_text(table, "%+.1f%% to %+.1f%%", line->cost.low_pct, line->cost.high_pct);
        else
            table_text(table, "%s", isnan(line->cost.pct) ? "invalid" : "");
    }
    document_line(document, "%s", costs->meaning);
}
