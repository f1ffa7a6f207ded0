/* A verdict that other work on the host may have caused. */
#pragma once

#include "analysis/comparison.h"

/* Excuses each slower row whose loss a busy host could explain, and withdraws each `ok` that rests
 * on a reference which was slowed in that way. Sides that took turns shared the disturbance, and
 * are left as they are. */
void busy_excuse(Comparison *comparison);

/* The share of the server's CPUs that others took, in the mean of the cell's repeats. */
double busy_share(const Cell *cell);

/* What took most, or NULL if that is not known. */
const char *busy_program(const Cell *cell);
