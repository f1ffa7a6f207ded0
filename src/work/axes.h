/* The lists in a plan's flags, multiplied out: scenarios x parameters x threads x rates. */
#pragma once

#include "work/plan.h"

/* Fills in the plan's cells, programs and axes. */
bool axes_make_cells(Plan *plan, GError **error);

/* `lists` is an object of arrays. With a scenario, only the parameters that it takes count. The
 * number of their combinations is a double, as it may be past all limits. */
double axes_count(json_t *lists, const Scenario *scenario);

/* An object with one value of each list. The last list changes fastest. */
json_t *axes_combination(json_t *lists, const Scenario *scenario, size_t n);
