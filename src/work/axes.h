/* The lists in a plan's flags, multiplied out: scenarios x parameters x threads x rates. */
#pragma once

#include "work/plan.h"

/* Fills in the plan's cells, programs and axes. */
bool axes_make_cells(Plan *plan, GError **error);
