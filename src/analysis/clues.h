/* Which counters moved beyond their noise, in each row of a comparison and in the whole table. For
 * why.c alone. */
#pragma once

#include "analysis/why.h"

/* The chance that any list of rows which are not slower holds a clue by chance alone. */
#define FALSE_ALARMS 0.04

/* A row, or the whole table. */
typedef struct {
    Why *why; /* at first, its clues are every counter that was tested */
    double cpu_us;
    bool is_slower;
    double rise_chances[PARTS + 1]; /* of each part as it was measured, and then of the latency */
} Case;

static inline double case_extra_us(const Case *where)
{
    const Times *sides = where->why->account.sides;
    return account_latency_us(&sides[CANDIDATE]) - account_latency_us(&sides[REFERENCE]);
}

/* Holds every counter's readings. */
GHashTable *clues_new_table(void);

/* Adds those of a repeat in one of `count` rows. `times` may be NULL. */
void clues_collect(GHashTable *table, guint row, guint count, int side, const Repeat *repeat,
                   const Times *times);

/* Fills in the clues and `rise_chances` of a Case for each row, and then of the whole table's. */
void clues_test(const Comparison *comparison, GHashTable *table, Case *cases);

/* Keeps the clues that are worth telling, once the causes are named. `lists` cases share the chance
 * of a false alarm. */
void clues_choose(const Case *where, guint lists);
