/* Judges a sweep as it goes, and asks it for more repeats of the cells that are undecided. */
#pragma once

#include "analysis/comparison.h"
#include "study/repeats.h"
#include "study/sweep.h"

typedef struct {
    const Side *reference; /* NULL for the first target's run */
    Criteria criteria;
    uint64_t budget_ns; /* 0 for the one step of `check` */

    const Sweep *sweep; /* this and the next are its own */
    RepeatsPolicy policy;
} Experiment;

/* The sweep needs its store and targets before it runs, and the experiment must outlive that. */
void experiment_attach(Experiment *experiment, Sweep *sweep);

/* The length of a repeat and of its warm-up that leave a budget room for some doublings.
 * `measurements` is the number of cells on all targets together. */
void experiment_fit(uint64_t budget_ns, uint64_t measurements, uint64_t *time_ns,
                    uint64_t *warmup_ns);
