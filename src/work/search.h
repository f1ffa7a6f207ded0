/* One repeat of --rate max: the steps that work/capacity.h asks for, judged by the bounds. */
#pragma once

#include "work/plan.h"

typedef Repeat *(*SearchMeasure)(void *data, double rate, uint64_t time_ns, GError **error);

/* Takes the first step, a short closed loop. Returns the last one, whose value is the rate that was
 * found or 0, and which holds all the steps. */
Repeat *search_run(const Plan *plan, Repeat *closed_loop, SearchMeasure measure, void *data,
                   GError **error);
