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
} SweepObserver;

/* For a target that has passed preflight(). It and the observer, if any, outlive the work.
 * With `restarts`, a sandbox is restarted between rounds. */
Work *load_new(Target *target, const SweepObserver *observer, bool restarts);
void load_free(Work *work);
