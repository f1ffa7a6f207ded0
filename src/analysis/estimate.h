/* A mean, or a difference of means, with its uncertainty by Student's t. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    double mean;
    double error;    /* the standard error: NAN where the samples show no spread to go by */
    double freedom;  /* degrees of freedom */
    double variance; /* what the squared error would be with one sample a side */
} Estimate;

Estimate estimate_mean(const double *samples, size_t count);

/* The mean of `after` less that of `before`, by Welch. A side of one sample borrows the other's
 * spread. */
Estimate estimate_difference(Estimate before, Estimate after);

/* How far below the mean the truth lies with probability `tail`. NAN if unknown. */
double estimate_margin(Estimate estimate, double tail);

/* Whether the truth is above or below `bound`, one-sided at `tail`. False if unknown. */
bool estimate_is_above(Estimate estimate, double bound, double tail);
bool estimate_is_below(Estimate estimate, double bound, double tail);
