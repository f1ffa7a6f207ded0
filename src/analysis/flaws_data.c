/* Whether two sides were measured on like data, and equally warm. */
#include "analysis/flaws.h"

#define MIN_ROWS_SHARE 0.8
#define MIN_SIZE_SHARE 0.5
#define MIN_SIZE_GAP_BYTES (1 << 20)
#define MAX_MISS_GAP 0.1

static bool has_less_data(const Run *reference, const Run *candidate)
{
    FOR_EACH_MEMBER (name, before, json_object_get(reference->server, RUN_TABLES)) {
        const json_t *after = json_object_get(json_object_get(candidate->server, RUN_TABLES), name);
        if (json_get_figure(after, "rows") < MIN_ROWS_SHARE * json_get_figure(before, "rows") ||
            json_get_figure(after, "bytes") + MIN_SIZE_GAP_BYTES <
                MIN_SIZE_SHARE * json_get_figure(before, "bytes"))
            return true;
    }
    return false;
}

/* Few statements may miss by chance, so the gap must also be over three standard errors. */
static bool misses_more(const Totals *before, const Totals *after)
{
    double sought[SIDES], share[SIDES], variance = 0;
    for (int side = 0; side < SIDES; side++) {
        const double *counts = (side == REFERENCE ? before : after)->counts;
        sought[side] = counts[COUNT_HITS] + counts[COUNT_MISSES];
        share[side] = counts[COUNT_MISSES] / sought[side];
        variance += share[side] * (1 - share[side]) / sought[side];
    }
    return share[CANDIDATE] - share[REFERENCE] > fmax(MAX_MISS_GAP, 3 * sqrt(variance));
}

/* NULL for a run that loadline did not measure. */
static const char *option_of(const Run *run, const char *name)
{
    return json_get_text(json_object_get(run->plan, "options"), name);
}

static bool is_off(const Run *run, const char *name)
{
    return g_strcmp0(option_of(run, name), "off") == 0;
}

/* That one side had to be put back shows that the workload moves its data. */
static bool was_left_moved(const Run *run, const Run *other)
{
    return is_off(run, "reload") && !json_object_get(run->server, RUN_DATA_RELOADS) &&
           is_off(other, "reload") && json_get_integer(other->server, RUN_DATA_RELOADS) > 0;
}

Flaws flaws_of_data(RunSet *const sets[SIDES], const Totals totals[SIDES], Flaws others)
{
    Flaws flaws = (Flaws)misses_more(&totals[REFERENCE], &totals[CANDIDATE]) << FLAW_FOUND_NOTHING;
    bool is_colder =
        others & 1U << FLAW_HIT_RATE && totals[REFERENCE].hit_rate < totals[CANDIDATE].hit_rate;
    const Run *candidate = run_set_newest(sets[CANDIDATE]);
    FOR_EACH (const Run, reference, sets[REFERENCE]->runs) {
        if (has_less_data(reference, candidate))
            flaws |= 1U << FLAW_LESS_DATA;
        if (was_left_moved(reference, candidate) || was_left_moved(candidate, reference))
            flaws |= 1U << FLAW_UNEQUAL_RELOAD;
        if (is_colder && is_off(reference, "prewarm") && !is_off(candidate, "prewarm"))
            flaws |= 1U << FLAW_REFERENCE_COLD;
    }
    return flaws;
}
