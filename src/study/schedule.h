/* The one loop. It orders the repeats of some works, has them measured, and stores each as it ends.
 * Repeats that a work's run has already are left out, which is how a run is resumed.
 *
 * From the outside in, which is from the dearest change to the cheapest:
 *
 *   boot    each has one value of the boot's axis, and `rounds` rounds of that value's cells
 *   block   a value of the axes that leave the pool cold: all its rounds come before the next
 *   round   every cell of the block once, so that drift becomes noise between a cell's repeats
 *   group   a value of the other axes: forwards in one round, and backwards in the next
 *   cell    measured on every side, in the order A B, B A
 *   turn    with short turns, the sides' windows are cut up and alternate as A B B A */
#pragma once

#include "work/progress.h"

enum { SCHEDULE_MAX_TRIES = 3 };

typedef struct {
    Store *store;           /* NULL to keep nothing */
    const GPtrArray *works; /* one for each side, and then as many again of each further kind */
    uint32_t rounds;
    uint32_t boots;        /* for each value of the boot's axis; 0 counts as 1 */
    bool alternates_boots; /* one target is up at a time, in the order A B, B A */
    ProgressStyle style;

    /* May be NULL. Called before each repeat, to bring the work's target into that boot. */
    bool (*enter_boot)(void *data, const Work *work, uint32_t boot, GError **error);
    void *data;

    uint64_t turn_ns;           /* the length of the first short turn; 0 for long turns */
    GHashTable *rounds_of_cell; /* from a cell_key() to its rounds, where it has more; or NULL */
    uint64_t deadline_ns;       /* no repeat begins that would end after it; 0 for none */
    uint64_t measured;          /* repeats stored, over all calls */
    Target *failed;             /* after an error of a work: its target, or NULL */
} Schedule;

/* May be called again, with more rounds. */
bool schedule_run(Schedule *schedule, GError **error);
