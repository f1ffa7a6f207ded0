/* How far a schedule has come. A terminal gets a bar with the time left, live tps and p95, the
 * round and the cell. A log gets a line for each repeat. */
#pragma once

#include "engine/engine.h"
#include "work/work.h"

typedef enum {
    PROGRESS_SWEEP,
    PROGRESS_PROBES,
    PROGRESS_NONE, /* for a caller that prints for itself */
} ProgressStyle;

/* From now on, a line is also printed for each `interval_ns` that a repeat has measured. */
void progress_report_every(uint64_t interval_ns);

/* `repeat_ns` is how long each of the `total` repeats should take, or 0. */
Progress *progress_new(ProgressStyle style, uint64_t total, uint32_t rounds, uint64_t repeat_ns);
void progress_free(Progress *progress);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Progress, progress_free)

void progress_begin_repeat(Progress *progress, const Work *work, const Task *task);

/* For the repeat that the work has begun. */
EngineListener progress_listener(Progress *progress, const Work *work, bool is_warming);

void progress_end_repeat(Progress *progress, const Work *work, const Task *task,
                         const Repeat *repeat);
