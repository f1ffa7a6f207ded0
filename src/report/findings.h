/* A comparison in plain words, the same in every format. */
#pragma once

#include "analysis/comparison.h"
#include "report/identity_table.h"

typedef struct {
    const Comparison *comparison;
    Identity *identity; /* of the reference's cells */

    char *headline;      /* the verdict, the worst cell and both kernels, in one line */
    char *sides[SIDES];  /* each one's runs and kernel */
    char *title;         /* the one against the other */
    GPtrArray *reasons;  /* why it is invalid, or what would settle it */
    GPtrArray *warnings; /* why the figures may mislead */
    GPtrArray *notes;    /* how they were judged, and what the probes say */
} Findings;

/* Borrows the comparison. */
Findings *findings_new(const Comparison *comparison);
void findings_free(Findings *findings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Findings, findings_free)

/* The Findings of each Comparison. */
GPtrArray *findings_of_each(const GPtrArray *comparisons);

/* Percentages of the figure itself. Each is NAN where unknown. */
typedef struct {
    double pct;
    double low_pct; /* this and the next: the 90% interval */
    double high_pct;
} Change;

Change findings_row_change(const Row *row);
Change findings_all_change(const Comparison *comparison);

/* The names of a row's warnings and flaws, as an array. */
json_t *findings_row_warnings(const Row *row);
