/* Whether the sides take short turns, how long those are, and whether they were fair. */
#pragma once

#include "work/plan.h"
#include "work/work.h"

/* For targets that have passed preflight(): the length of the first turn, or 0 for long turns.
 * Writes the choice into the options of each run, and sets each target's `restarts_each_round`
 * and `neighbours`. */
uint64_t turns_choose(const GPtrArray *targets);

/* The length of the next turn, if each has waited about `wait_ns` for its last transactions. */
uint64_t turns_next_ns(const Plan *plan, uint64_t wait_ns);

/* For how long the warm-up of this repeat must run unbroken, to show the rate that the side
 * sustains. 0 if it need not. */
uint64_t turns_unbroken_ns(const Plan *plan, const Task *task, bool is_doubted);

/* Whether the sides kept out of each other's way in a repeat. `working` is a side that did not
 * rest, or NULL. `*is_doubted` carries over to the next try. */
Outcome turns_judge(const Target *target, const Task *task, const Target *working, Repeat *repeat,
                    bool *is_doubted);
