/* The cells of some runs against absolute bounds. It needs no reference. */
#pragma once

#include "analysis/criteria.h"
#include "analysis/flaws.h"
#include "analysis/verdict.h"
#include "model/run_set.h"

/* One bound on one cell. */
typedef struct {
    const Cell *cell;
    Bound bound;
    double value; /* the mean of the repeats, as in a comparison; of a count, their sum */
    Flaws flaws;
    Verdict verdict; /* never inconclusive */
} Requirement;

typedef struct {
    GArray *rows;    /* of Requirement; none without bounds */
    Verdict verdict; /* fail if any row fails, else invalid if any is, or a run is incomplete */
} Requirements;

/* Borrows the cells. Fails if a bound applies to none of them. */
bool requirements_judge(Requirements *requirements, const RunSet *set, const Criteria *criteria,
                        GError **error);
void requirements_clear(Requirements *requirements);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Requirements, requirements_clear)
