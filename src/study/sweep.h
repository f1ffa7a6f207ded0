/* Measures every cell of a plan on every target, and stores each repeat as it ends. */
#pragma once

#include "store/store.h"
#include "work/load.h"

/* What an experiment knows when it chooses what to measure next, and what it asks for. */
typedef struct {
    GPtrArray *runs;    /* of Run, one for each target, as they are stored now, with figures */
    uint64_t spent_ns;  /* since the sweep began */
    uint64_t repeat_ns; /* the mean time that one repeat of one cell has taken on all targets */

    GHashTable *repeats; /* from a cell_key(), which it owns, to how many repeats to have in all */
    uint64_t within_ns;  /* since the sweep began. No repeat begins that would end later. 0: any. */
} SweepStep;

typedef struct {
    GPtrArray *targets;            /* of Target, each with its plan. Each gets its `run`. */
    Store *store;                  /* NULL to keep nothing */
    const SweepObserver *observer; /* NULL for the usual progress on stderr */

    /* May be NULL. Called once the plan's own repeats are stored and the runs are complete, and
     * again for as long as that leads to more repeats. */
    bool (*next_step)(void *data, SweepStep *step, GError **error);
    void *next_step_data;

    uint32_t boot;     /* which of the plan's boots this is; study/boots.h goes through them */
    uint64_t start_ns; /* when the first of them began; 0 for now */
} Sweep;

/* However it ends, the servers' settings are as they were. */
bool sweep_run(const Sweep *sweep, GError **error);
