/* Whether a warm-up may end: a figure that was sampled once a second must show that it is level. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { STEADY_MIN_SAMPLES = 5 };

/* Fits a line to the later samples, and at least the last five. They are steady if their scatter
 * rules out a slope of 1% a sample, and the line does not prove a drift of over 3% in all. Both
 * are shares of their mean, or of `floor` where that is more. */
bool steady_reached(const double *samples, size_t count, double floor);

/* Only the second of those tests, on at least eight samples. Noise cannot hold it up. */
bool steady_lacks_drift(const double *samples, size_t count);
