/* What the earlier nights add to a comparison with a stored reference. */
#pragma once

#include "analysis/comparison.h"

/* Each function takes an array of Comparison, oldest first: the earlier nights, each against the
 * same reference as `tonight` and with the same rows. */

/* Judges `tonight` again, with these nights as further runs of the reference. They show how far
 * runs differ, but a row must still hold against the reference's own level. */
void nights_borrow(Comparison *tonight, const GPtrArray *nights);

/* Excuses each slower row that the host's drift explains, and dates the loss. It needs a night. */
void nights_weigh(Comparison *tonight, const GPtrArray *earlier);
