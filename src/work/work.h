/* Something that the scheduler can measure: a server under load, this host's probes, a command.
 * Each kind's own type begins with a Work. */
#pragma once

#include "model/run.h"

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
    OUTCOME_FINAL, /* the server hung or went down. That is a result, and is never measured again.
                    */
} Outcome;

/* Only `finish` is required. */
typedef struct {
    /* All that comes before the timed window. */
    bool (*begin)(Work *work, const Task *task, GError **error);

    /* Measures for about `*length_ns` and then rests. Sets `*length_ns` to the length that would
     * suit it next time, or to 0 when its window is over. */
    bool (*take_turn)(Work *work, uint64_t *length_ns, GError **error);

    /* Measures what is left of the window. */
    Repeat *(*finish)(Work *work, const Task *task, Outcome *outcome, GError **error);

    /* Once the repeat is stored: fails if there is no sense in going on. */
    bool (*check)(Work *work, GError **error);
} WorkOps;

struct Work {
    const WorkOps *ops;
    Run *run;         /* borrowed. If it is not in the store yet, its first repeat puts it there. */
    GPtrArray *cells; /* of Cell */
    uint32_t *done;   /* how many repeats each cell has; the scheduler's own */
};

static inline void work_clear(Work *work)
{
    g_clear_pointer(&work->cells, g_ptr_array_unref);
    g_clear_pointer(&work->done, g_free);
}
