#include "work/search.h"

#include <glib.h>
#include <math.h>

#define HEADROOM 1.05
#define PRECISION 1.025
#define FIRST_LIFT 1.02
#define LIFT 1.2
#define MIN_BACK_OFF 0.02
#define MAX_BACK_OFF 0.5

/* While no rate has been met, each is this much lower than the last, down to a share of the
 * ceiling below which a server is as good as idle. */
#define DESCENT 4
#define LOWEST_SHARE 0.005

enum { STEPS_FOR_CONFIRMING = 6, MET_BEFORE_DOUBT = 4 };

/* Four digits are more than the search can resolve, and read well. */
static bool try_rate(Capacity *search, double rate, bool is_full)
{
    if (!(rate > 0) || rate < search->ceiling * LOWEST_SHARE || search->steps == CAPACITY_MAX_STEPS)
        return false;
    double scale = pow(10, 3 - floor(log10(rate)));
    search->next = (CapacityStep){round(rate * scale) / scale, is_full};
    return true;
}

static void narrow(Capacity *search, bool is_met)
{
    double rate = search->next.rate;
    search->met_in_a_row = is_met ? search->met_in_a_row + 1 : 0;
    if (is_met && rate >= search->unmet) {
        search->unmet = search->unmet_before;
    } else if (!is_met) {
        search->unmet_before = search->unmet;
        search->unmet = rate;
    }
    search->met = is_met ? rate : search->met;
}

/* Every rate up to the ceiling has been met, so the closed loop was slow by chance. The first lift
 * is small, as it is mostly wrong by little. */
static bool lift_ceiling(Capacity *search)
{
    double rate = search->met * (search->has_lifted ? LIFT : FIRST_LIFT);
    search->has_lifted = true;
    search->ceiling = search->unmet = search->unmet_before = rate * FIRST_LIFT;
    return try_rate(search, rate, false);
}

static bool after_short_step(Capacity *search, CapacityResult result)
{
    narrow(search, result.is_met);
    if (search->met == 0)
        return !result.is_hopeless && try_rate(search, search->unmet / DESCENT, false);
    bool has_steps = search->steps + STEPS_FOR_CONFIRMING < CAPACITY_MAX_STEPS;
    if (has_steps && search->unmet > search->met * PRECISION)
        return try_rate(search, sqrt(search->met * search->unmet), false);
    if (has_steps && search->unmet >= search->ceiling)
        return lift_ceiling(search);

    /* One stall in one short step would otherwise cap the whole search. Its sign is that every
     * rate since, right up to the one that failed, has been met. */
    if (has_steps && !search->has_doubted && search->met_in_a_row >= MET_BEFORE_DOUBT) {
        search->has_doubted = true;
        return try_rate(search, search->unmet, false);
    }
    return try_rate(search, search->met, true);
}

bool capacity_advance(Capacity *search, CapacityResult result)
{
    g_assert(search->steps < CAPACITY_MAX_STEPS);
    if (search->steps++ == 0) {
        search->ceiling = search->unmet = search->unmet_before = result.tps * HEADROOM;
        search->back_off = MIN_BACK_OFF / 2;
        return try_rate(search, result.tps / 2, false);
    }
    if (!search->next.is_full)
        return after_short_step(search, result);
    if (result.is_met) {
        search->found = search->next.rate;
        return false;
    }
    double rate = search->next.rate * (1 - fmax(MIN_BACK_OFF, search->back_off));
    search->back_off = fmin(2 * search->back_off, MAX_BACK_OFF);
    return try_rate(search, rate, true);
}

#define MAX_FAILED_SHARE 0.01
#define MIN_BEYOND 10

/* A rate this near to the closed loop's is held back by whatever held that back. */
#define NEAR_CEILING 0.8

/* A server with work waiting answers more slowly than one with half as much to do. */
#define SLOWDOWN_WHEN_BUSY 1.3

static bool has_warning(const Repeat *step, Warning warning)
{
    return step->warnings & 1U << warning;
}

/* NULL if the step meets the bounds. A lower rate never helps a lower bound, so those are held only
 * against the rate that is found. */
static const char *find_broken(const Bounds *bounds, const Repeat *step)
{
    const uint64_t *counts = step->counts;
    for (const Bound *bound = bounds->items; bound < bounds->items + bounds->count; bound++)
        if (bound->is_upper && !bound_holds(bound, metric_value(bound->metric, NULL, step)))
            return bound->text;
    if (has_warning(step, WARNING_RATE_MISSED))
        return "missed";
    if (has_warning(step, WARNING_UNFINISHED))
        return "unfinished";
    if (step->outages->len > 0)
        return "outage";
    bool has_failed =
        (double)counts[COUNT_FAILED] > MAX_FAILED_SHARE * (double)counts[COUNT_TRANSACTIONS];
    return has_failed ? "failed" : NULL;
}

/* Twice, as a server that has less to do may yet be somewhat faster. */
static bool is_hopeless(const Bounds *bounds, const Repeat *step)
{
    for (const Bound *bound = bounds->items; bound < bounds->items + bounds->count; bound++)
        if (bound->is_upper && bound->metric < LATENCIES &&
            step->service.ms[LATENCY_MIN] > 2 * bound->limit)
            return true;
    return false;
}

static CapacityResult record_step(json_t *steps, const Bounds *bounds, double rate,
                                  const Repeat *step)
{
    const char *broke = rate > 0 ? find_broken(bounds, step) : NULL;
    json_array_append_new(
        steps, json_pack("{so so so sI so ss?}", "rate", json_figure(rate > 0 ? rate : (double)NAN),
                         "seconds", json_figure(step->seconds), "tps", json_figure(step->value),
                         "missed", (json_int_t)step->counts[COUNT_MISSED], "latency_ms",
                         latency_json(&step->latency), "broke", broke));
    return (CapacityResult){step->value, !broke, is_hopeless(bounds, step)};
}

/* Says what kept the rate from being higher, where that was not the server. */
static unsigned find_limits(const Bounds *bounds, const Repeat *closed_loop, double idle_ms,
                            double found)
{
    if (found == 0)
        return 1U << WARNING_NO_RATE;
    if (has_warning(closed_loop, WARNING_CLIENT_BOUND))
        return (unsigned)(found > NEAR_CEILING * closed_loop->value) << WARNING_CLIENT_BOUND;
    bool has_room = !find_broken(bounds, closed_loop) &&
                    closed_loop->latency.ms[LATENCY_P50] < SLOWDOWN_WHEN_BUSY * idle_ms;
    return (unsigned)has_room << WARNING_FEW_CONNECTIONS;
}

/* A percentile rests on the few transactions beyond it, so a short step must hold enough. */
static uint64_t length_ns(const Plan *plan, CapacityStep step)
{
    const Bounds *bounds = &plan->bounds;
    double needed = step.is_full ? (double)INFINITY : 0;
    for (const Bound *bound = bounds->items; bound < bounds->items + bounds->count; bound++)
        if (bound->is_upper && bound->metric < LATENCY_MAX)
            needed = fmax(needed, MIN_BEYOND / (1 - latency_percents[bound->metric] / 100));
    return (uint64_t)fmin(fmax(needed / step.rate * NS_PER_S, (double)plan_step_ns(plan)),
                          (double)plan->options.rules.time_ns);
}

Repeat *search_run(const Plan *plan, Repeat *closed_loop, SearchMeasure measure, void *data,
                   GError **error)
{
    const Bounds *bounds = &plan->bounds;
    g_autoptr(Repeat) first = closed_loop;
    g_autoptr(Repeat) last = NULL;
    g_autoptr(json_t) steps = json_array();
    Capacity search = {0};
    double idle_ms = NAN;
    for (bool more = capacity_advance(&search, record_step(steps, bounds, 0, first)); more;) {
        CapacityStep next = search.next;
        g_clear_pointer(&last, repeat_free);
        if (!(last = measure(data, next.rate, length_ns(plan, next), error)))
            return NULL;
        idle_ms = isnan(idle_ms) ? last->service.ms[LATENCY_P50] : idle_ms;
        more = capacity_advance(&search, record_step(steps, bounds, next.rate, last));
    }

    Repeat *result = last ? last : first;
    result->value = search.found;
    for (const Bound *bound = bounds->items; bound < bounds->items + bounds->count; bound++)
        if (!bound->is_upper && !bound_holds(bound, metric_value(bound->metric, NULL, result)))
            search.found = 0;
    result->warnings |= find_limits(bounds, first, idle_ms, search.found);
    result->value = search.found;
    result->steps = g_steal_pointer(&steps);
    return last ? g_steal_pointer(&last) : g_steal_pointer(&first);
}
