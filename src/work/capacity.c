#include "work/capacity.h"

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
