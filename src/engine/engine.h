/* Runs one repeat: opens the connections, warms up, measures, and counts by the rules of
 * docs/measuring.md. It knows no particular database, and nothing of the store. */
#pragma once

#include "endpoint.h"
#include "results/repeat.h"
#include "scenario/script.h"

/* What all loops did in one second of a phase, or in what was left of it. */
typedef struct {
    double end_s;
    double seconds;
    uint64_t counts[COUNTS];
    const Histogram *latency;
} EngineSecond;

/* How evenly the connections shared the work: mean and standard deviation over them. */
typedef struct {
    double transactions_mean;
    double transactions_stddev;
    double busy_mean_s;
    double busy_stddev_s;
} EngineFairness;
