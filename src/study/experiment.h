/* Judges a study as it goes, and measures more repeats of the cells that are undecided. */
#pragma once

#include "study/repeats.h"
#include "study/schedule.h"
#include "study/study.h"

/* For a study whose planned repeats are stored. Its budget has run since `start_ns`. */
bool experiment_run(const Study *study, Schedule *schedule, uint64_t start_ns, GError **error);

/* Measures what the schedule lacks, and completes the runs. */
typedef bool (*BootsMeasure)(Schedule *schedule, GError **error);

/* The whole of a study whose control needs a reboot. The candidate is measured first, and the host
 * goes into the control's kernel only if that does not pass. */
bool experiment_boot_control(Study *study, Schedule *schedule, BootsMeasure measure,
                             GError **error);

/* The length of a repeat and of its warm-up that leave a budget room for some doublings.
 * `measurements` is the number of cells on all targets together. */
void experiment_fit(uint64_t budget_ns, uint64_t measurements, uint64_t *time_ns,
                    uint64_t *warmup_ns);
