/* A cell's repeats summed up. A figure that any repeat lacks is NAN, unless said otherwise. */
#pragma once

#include "model/metrics.h"
#include "model/run.h"

typedef struct {
    double value;  /* the mean */
    double spread; /* the standard deviation as a share of it; NAN with one repeat */
    double seconds;
    double counts[COUNTS];
    double queries;
    unsigned warnings; /* of any repeat */

    /* These come from the repeats' merged histograms, and hold the merged one. If a repeat has no
     * histogram, each percentile is the mean of the repeats' percentiles instead, and
     * `latency_averaged` says so. */
    Latency latency;
    Latency service;
    bool latency_averaged;

    /* What every comparison looks at. metrics_total() gives these and all others. */
    double hit_rate;
    double cpu_user_us;
    double cpu_system_us;
} Totals;

Totals totals_of(const Cell *cell);
void totals_clear(Totals *totals);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Totals, totals_clear)

/* The KindResult of each kind of transaction, over all repeats. */
GArray *totals_kinds(const Cell *cell);

/* The StatementTime of each statement, over all repeats. */
GArray *totals_statements(const Cell *cell);

/* An object from each error code to its count over all repeats. */
json_t *totals_error_codes(const Cell *cell);

/* An array of the names of the bits that are set. */
json_t *totals_warnings_json(unsigned warnings);
