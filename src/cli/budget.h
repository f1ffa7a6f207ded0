/* What `run` and `check` do about a verdict before they measure. */
#pragma once

#include "cli/measure.h"
#include "study/experiment.h"

extern const Option budget_options[];

/* 0 without --budget. */
bool budget_read(const json_t *flags, uint64_t *budget_ns, GError **error);

/* measure_plan() with the repeats of a budget's first round. If the plan is a new one, the lengths
 * of a repeat and its warm-up suit the budget too, unless they were given. Fails if that round
 * cannot fit, or if no scenario has the kind of transaction to judge. */
bool budget_plan(const Measure *measure, const Experiment *experiment, SweepInput *input,
                 GError **error);

/* measure_sweep(), led by the experiment. */
GPtrArray *budget_sweep(const Measure *measure, Experiment *experiment, const SweepInput *input,
                        GError **error);
