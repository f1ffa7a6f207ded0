#include "analysis/requirements.h"

#include "analysis/match.h"

void requirements_clear(Requirements *requirements)
{
    g_clear_pointer(&requirements->rows, g_array_unref);
}

static Requirement judge_cell(const Cell *cell, const Bound *bound, const char *kind)
{
    Requirement row = {cell, *bound, metric_mean(bound->metric, kind, cell).mean,
                       flaws_of_candidate(cell, bound->metric, kind), VERDICT_PASS};
    if (metric_is_sum(bound->metric))
        row.value = round(row.value * cell->repeats->len);
    if (!(row.flaws & 1U << FLAW_NO_FIGURE) && !bound_holds(bound, row.value))
        row.verdict = VERDICT_FAIL;
    else if (row.flaws)
        row.verdict = VERDICT_INVALID;
    return row;
}

static bool has_load(const GPtrArray *cells)
{
    for (guint c = 0; c < cells->len; c++)
        if (match_family(cells->pdata[c]) == FAMILY_DATABASE)
            return true;
    return false;
}

bool requirements_judge(Requirements *requirements, const RunSet *set, const Criteria *criteria,
                        GError **error)
{
    *requirements = (Requirements){g_array_new(false, false, sizeof(Requirement)), VERDICT_PASS};
    if (criteria->bounds.count > 0 && !criteria_check_cells(criteria, set->cells, error))
        return false;

    /* The cells that an incomplete run lacks may be the ones that break a bound. */
    for (guint i = 0; criteria->bounds.count > 0 && i < set->runs->len; i++)
        if (!((const Run *)set->runs->pdata[i])->complete)
            requirements->verdict = VERDICT_INVALID;

    /* A bound on tps is not meant for the probes that were measured beside the load. */
    bool only_load = has_load(set->cells);
    for (guint b = 0; b < criteria->bounds.count; b++) {
        const Bound *bound = &criteria->bounds.items[b];
        bool measured = false;
        FOR_EACH (const Cell, cell, set->cells) {
            if (!criteria_cover(criteria, 0, cell) || criteria_ignore(criteria, cell) ||
                (only_load && match_family(cell) != FAMILY_DATABASE))
                continue;
            Requirement row = judge_cell(cell, bound, criteria->kind);
            g_array_append_val(requirements->rows, row);
            measured |= !isnan(row.value);
            if (requirements->verdict != VERDICT_FAIL && row.verdict != VERDICT_PASS)
                requirements->verdict = row.verdict;
        }
        if (!measured)
            return error_failed(error, "--require: no cell has the figure that '%s' bounds",
                                bound->text);
    }
    return true;
}
