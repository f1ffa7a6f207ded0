/* A verdict in plain words, the same in every format. */
#pragma once

#include "analysis/comparison.h"
#include "report/cell_layout.h"

typedef struct {
    const Comparison *comparison; /* NULL where runs were held against bounds alone */
    const Requirements *requirements;
    const char *candidate; /* its name */
    Verdict verdict;
    bool has_two_servers; /* of different kinds, so that only `check` calls it invalid */
    Identity *identity;   /* of the reference's cells, or else of the candidate's */

    char *headline;      /* the verdict and the row that decided it, in under 100 columns */
    char *title;         /* the one side against the other, with their runs and kernels */
    GPtrArray *details;  /* the figures of that row and of all cells, with their intervals */
    GPtrArray *reasons;  /* which bounds are broken, why it is invalid, or what would decide it */
    GPtrArray *warnings; /* why the figures may mislead */
    GPtrArray *notes;    /* how they were judged, and what the probes say */
} Findings;

/* Both borrow their arguments. */
Findings *findings_new(const Comparison *comparison);
Findings *findings_of_bounds(const char *name, const RunSet *set, const Requirements *requirements);

void findings_free(Findings *findings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Findings, findings_free)

/* The Findings of each Comparison. */
GPtrArray *findings_of_each(const GPtrArray *comparisons);

/* Percentages of the figure itself. Each is NAN where unknown. */
typedef struct {
    double pct;
    double low_pct; /* this and the next: the 90% interval */
    double high_pct;
} PercentChange;

PercentChange findings_row_change(const Row *row);
PercentChange findings_all_change(const MetricRows *section);
bool findings_has_interval(PercentChange change);

/* [low, high], or null. */
json_t *findings_interval_json(PercentChange change);

/* For people: "ok", "slower" or "unclear", or else "faster" or "likely slower". */
const char *findings_grade_text(const Grading *grading);

/* What a picture puts after a row's figure: " ▼" if it is slower, " ?" if it is unclear. */
const char *findings_grade_sign(const Grading *grading);

/* Such as "tps", or "p50 ms of 'lookup'". */
char *findings_row_label(const Row *row);

/* What all Rows are measured in, or NULL if they differ in that or in direction. */
char *findings_shared_label(const GPtrArray *rows);

/* The names of a row's warnings and flaws, as an array. */
json_t *findings_row_warnings(const Row *row);

/* Such as "p99 ms is 12.31". */
char *findings_bound_figure(const Requirement *requirement);
