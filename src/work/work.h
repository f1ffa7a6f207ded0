/* Something that the scheduler can measure: a server under load, a host's probes, a command, or
 * mysqlslap's loop. Each kind's own type begins with a Work. */
#pragma once

#include "store/store.h"
#include "target/target.h"

typedef struct Work Work;
typedef struct Progress Progress;

/* One repeat to measure. */
typedef struct {
    guint cell; /* an index into Work.cells */
    uint32_t boot;
    uint32_t block;
    uint32_t round;        /* also the repeat's index */
    uint64_t repeats_left; /* of the whole schedule, with this one */
    bool takes_turns;
    bool is_last_try; /* so it must not come out void */
    Progress *progress;
} Task;

typedef enum {
    OUTCOME_VALID,
    OUTCOME_VOID,  /* it does not show what it claims to, and is measured again */
    OUTCOME_APART, /* the same, but in one piece, like all later repeats of its cell */
    OUTCOME_FINAL, /* the server hung or went down. That is a result, so it is kept. */
} Outcome;

/* Only `finish` is required. */
typedef struct {
    /* Once in each boot of its target: reaches the server and checks that the work can be done. */
    bool (*open)(Work *work, Store *store, GError **error);

    /* All that comes before the timed window. */
    bool (*begin)(Work *work, const Task *task, GError **error);

    /* Measures for about `*length_ns` and then rests. Sets `*length_ns` to the length that would
     * suit it next time, or to 0 when its window is over. */
    bool (*take_turn)(Work *work, uint64_t *length_ns, GError **error);

    /* Measures what is left of the window. */
    Repeat *(*finish)(Work *work, const Task *task, Outcome *outcome, GError **error);

    /* Once the repeat is stored: fails if there is no sense in going on. */
    bool (*check)(Work *work, GError **error);

    /* Frees what its own type holds. */
    void (*clear)(Work *work);
} WorkOps;

struct Work {
    const WorkOps *ops;
    Target *target;        /* borrowed; NULL for work on this host alone */
    Run *run;              /* borrowed. Its first repeat puts it into the store if need be. */
    GPtrArray *cells;      /* of Cell: the same ones again for each combination of the axes */
    const GPtrArray *axes; /* of Axis; may be NULL */
    uint64_t planned_ns;   /* how long a repeat should take; 0 where unknown */

    /* The scheduler's own. */
    uint32_t *done;    /* how many repeats each cell has */
    bool *is_apart;    /* whether each must be measured without short turns */
    uint64_t measured; /* this and the next: the repeats that it has stored, and their time */
    uint64_t spent_ns;
};

static inline uint64_t work_repeat_ns(const Work *work)
{
    return work->measured ? work->spent_ns / work->measured : work->planned_ns;
}

static inline void work_free(void *data)
{
    Work *work = data;
    if (work->ops->clear)
        work->ops->clear(work);
    g_ptr_array_unref(work->cells);
    g_free(work->done);
    g_free(work->is_apart);
    g_free(work);
}
