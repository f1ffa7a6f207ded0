/* A server under load, as a work of the scheduler. One repeat sets the server up for its cell,
 * opens the connections, warms up, and measures the window with the server's counters around it. */
#pragma once

#include "target/target.h"
#include "work/plan.h"
#include "work/work.h"

/* For a caller that prints for itself. Each may be NULL. */
typedef struct {
    void (*on_start)(void *data); /* connections are open and warm, and the window begins */
    void (*on_second)(void *data, const EngineSecond *second);
    void (*on_repeat)(void *data, const Cell *cell, const Repeat *repeat,
                      const EngineFairness *fairness);
    void *data;
} LoadObserver;

/* For a target with its plan and its run, which outlives the work. */
Work *load_new(Target *target);

/* From now on the observer, which it borrows, is told in place of the usual progress. */
void load_observe(Work *work, const LoadObserver *observer);
