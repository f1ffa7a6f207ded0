/* Absolute bounds on figures, as in --require 'p99<10ms,tps>5000'. */
#pragma once

#include "model/metrics.h"

enum { BOUNDS_MAX = 16 };

typedef struct {
    Metric metric;
    double limit; /* in the metric's unit */
    bool is_upper;
    bool inclusive;
    char text[112]; /* in one spelling, such as "p99<10ms" */
} Bound;

typedef struct {
    Bound items[BOUNDS_MAX];
    guint count;
} Bounds;

/* A usage error quotes the bound that is wrong; the caller adds where the text came from. */
bool bounds_parse(const char *text, Bounds *bounds, GError **error);

/* A figure that is unknown holds no bound. */
bool bound_holds(const Bound *bound, double value);
