/* Whether the targets of a sweep take short turns, and how long those are. */
#pragma once

#include "target/target.h"
#include "work/plan.h"

/* For targets that have passed preflight(): the length of the first turn, or 0 for long turns.
 * Writes the choice into the options of each run, and sets Target.restarts_each_round. */
uint64_t turns_choose(const GPtrArray *targets);

/* The length of the next turn, if each has waited about `wait_ns` for its last transactions. */
uint64_t turns_next_ns(const Plan *plan, uint64_t wait_ns);
