#include "study/repeats.h"

#include <math.h>

bool repeats_is_undecided(const Judgement *metric, size_t cell, Verdict verdict, const Rule *rule)
{
    return verdict == VERDICT_INCONCLUSIVE &&
           (verdict_can_decide(&metric->cells[cell]->grading, rule) ||
            verdict_can_decide(&metric->all, rule));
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
    double doubling_s = multiply(cells, count, 2);
    if (doubling_s == 0 || policy->looks_taken >= policy->looks || left_s <= 0)
        return multiply(cells, count, 1) > 0;

    /* A cell that comes into doubt late may need more doublings than there are looks left, so the
     * last look gets all the time that remains. */
    bool last = policy->looks_taken + 1 == policy->looks;
    double affordable = left_s / doubling_s;
    return multiply(cells, count, 1 + (last ? affordable : fmin(affordable, 1))) > 0;
}
