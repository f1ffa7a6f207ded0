/* Which cells get more repeats, given the findings so far. It measures nothing and reads no clock,
 * so the simulation behind docs/statistics.md runs the same code as `run` and `check`. */
#pragma once

#include "analysis/verdict.h"

enum {
    REPEATS_CHECK_FIRST = 5, /* `check URL` without --budget measures these of every cell, */
    REPEATS_CHECK_MORE = 20, /* and its budget is the time that this many more of them all take */
    REPEATS_BUDGET_FIRST = 3,
};

typedef struct {
    guint repeats;   /* a side, so far */
    double repeat_s; /* what one more on every side takes */
    bool undecided;
    guint more; /* the answer */
} RepeatsCell;

typedef struct {
    guint looks; /* as in Rule */
    guint looks_taken;
} RepeatsPolicy;

/* Whether more repeats of this cell of a judged metric could help to decide the verdict. */
bool repeats_is_undecided(const Judgement *metric, size_t cell, Verdict verdict, const Rule *rule);

/* How many looks `left_s` allows after the first round, that round's own included. It must be fixed
 * before the first of them, because the level of every test depends on it. */
guint repeats_count_looks(const RepeatsCell *cells, size_t count, double left_s);

/* Call it after each look. It sets every cell's `more`, and returns false when it is time to stop.
 */
bool repeats_choose(RepeatsPolicy *policy, RepeatsCell *cells, size_t count, double left_s);
