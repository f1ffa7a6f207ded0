/* The scheduler. It orders the repeats of some works, has them measured, and stores each as it
 * ends. Repeats that a work's run has already are left out, which is how a run is resumed.
 *
 *   boot    each has `rounds` rounds of every cell
 *   block   cells that are costly to move between, such as pool sizes: all rounds of one come first
 *   round   every cell of the block once, so that drift becomes noise between a cell's repeats
 *   cell    measured on every work, in the order A B, B A
 *   turn    with short turns, the works' windows are cut up and alternate as A B B A */
#pragma once

#include "store/store.h"
#include "work/progress.h"
#include "work/work.h"

enum { SCHEDULE_MAX_TRIES = 3 };

typedef struct {
    Store *store; /* NULL to keep nothing */
    Work *const *works;
    guint work_count;

    /* A work's cells are `blocks` equal parts, and each of those is `groups` equal parts. The
     * groups of a block go forwards in one round and backwards in the next. 0 counts as 1. */
    uint32_t boots;
    uint32_t blocks;
    uint32_t groups;
    uint32_t first_boot; /* those before it have been measured */

    uint32_t rounds;
    GHashTable
        *rounds_of_cell;  /* may be NULL. From a cell_key() to its rounds, where it has more. */
    uint64_t deadline_ns; /* no repeat begins that would end after it; 0 for none */

    uint64_t turn_ns;   /* the length of the first short turn; 0 for long turns */
    uint64_t repeat_ns; /* how long a repeat should take; 0 where unknown */
    ProgressStyle style;

    uint64_t measured; /* these two grow with every call: repeats stored, and the time they took */
    uint64_t spent_ns;
} Schedule;

/* May be called again, with more rounds. */
bool schedule_run(Schedule *schedule, GError **error);
