#include "study/repeats.h"

#include <math.h>

bool repeats_is_undecided(const Judgement *metric, size_t cell, Verdict verdict, const Rule *rule)
{
    bool budgeted = rule->looks > 0;
    if (budgeted && verdict != VERDICT_INCONCLUSIVE)
        return false;
    const Finding *own = &metric->cells[cell]->finding;
    if (own->grade != GRADE_OK && (!budgeted || verdict_can_sharpen(own, rule)))
        return true;
    return verdict == VERDICT_INCONCLUSIVE && metric->all.grade == GRADE_UNCLEAR &&
           verdict_can_sharpen(&metric->all, rule);
}

guint repeats_count_looks(const RepeatsCell *cells, size_t count, double left_s)
{
    /* The most doublings come about if the quickest cell gets all the time. */
    double quickest_s = INFINITY;
    for (size_t c = 0; c < count; c++)
        quickest_s = fmin(quickest_s, cells[c].repeats * cells[c].repeat_s);
    g_assert(quickest_s > 0);
    return 1 + (guint)ceil(log2(1 + fmax(left_s, 0) / quickest_s));
}

/* Raises each undecided cell to `factor` times its repeats, and returns how long that takes. */
static double multiply(RepeatsCell *cells, size_t count, double factor)
{
    double seconds = 0;
    for (RepeatsCell *cell = cells; cell < cells + count; cell++) {
        cell->more = cell->undecided ? (guint)(cell->repeats * (factor - 1)) : 0;
        seconds += cell->more * cell->repeat_s;
    }
    return seconds;
}

bool repeats_choose(RepeatsPolicy *policy, RepeatsCell *cells, size_t count, double left_s)
{
    policy->looks_taken++;
    if (policy->looks == 0) {
        bool any = false;
        for (RepeatsCell *cell = cells; cell < cells + count; cell++) {
            cell->more = cell->undecided && policy->looks_taken == 1 ? REPEATS_CHECK_MORE : 0;
            any |= cell->more > 0;
        }
        return any;
    }
    double doubling_s = multiply(cells, count, 2);
    if (doubling_s == 0 || policy->looks_taken >= policy->looks || left_s <= 0)
        return multiply(cells, count, 1) > 0;

    /* A cell that comes into doubt late may need more doublings than there are looks left, so the
     * last look gets all the time that remains. */
    bool last = policy->looks_taken + 1 == policy->looks;
    double affordable = left_s / doubling_s;
    return multiply(cells, count, 1 + (last ? affordable : fmin(affordable, 1))) > 0;
}
