/* Each cell from run to run: where it stepped, and how far it has drifted. A night is one run, and
 * runs are never pooled here, so each may have its own kernel. */
#pragma once

#include "analysis/comparison.h"
#include "analysis/steps.h"

typedef struct {
    const Cell *cell;
    Metric metric;
    bool higher_is_better;
    double *values; /* for each night the mean of its repeats, or NAN */
    bool *invalid; /* for each night, whether its value is left out as `check` would not trust it */
    double *levels;
    GArray *steps; /* of LevelStep */

    double baseline; /* the pinned reference's value, NAN if it lacks the cell; else the first
                        week's */
    double recent;   /* the last week's, since any step */
    double change;   /* of level, from the one to the other */
    double drift;    /* what of that the steps do not explain */
    bool drifts;     /* by more than noise and half of the tolerance */
} Track;

typedef struct {
    GPtrArray *changes;  /* of Difference, from the night before */
    const char *verdict; /* this and the next: NULL unless history_judge() found one */
    const char *against;
} HistoryNight;

typedef struct {
    GPtrArray *runs;      /* oldest first */
    HistoryNight *nights; /* one for each of them */
    GPtrArray *tracks;    /* of Track; at least one */
    GPtrArray *cells;     /* theirs */
    char *reference;      /* its name, or NULL */
    double tolerance;
} History;

/* `reference` may be NULL. Fails if no cell has the metric, or the reference shares none. */
History *history_new(GPtrArray *runs, const Side *reference, Criteria criteria, GError **error);
void history_free(History *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(History, history_free)

/* Gives each night its verdict. With `as_stored`, a night that `check` measured keeps the one it
 * got. `runs` holds the nights and their controls. The reference must outlive the history. */
void history_judge(History *history, const Side *reference, const GPtrArray *runs,
                   Criteria criteria, bool as_stored);

/* The run that last measured the track's cell before the step. */
const Run *history_run_before(const History *history, const Track *track, const LevelStep *step);
