/* What preparing must do with each table. Deciding changes nothing on the server. */
#pragma once

#include "data/data.h"
#include "data/inspect.h"

typedef struct {
    bool loads;
    bool drops;
    const char *why;  /* for the user, to follow the table's name; may be NULL */
    bool is_finished; /* it is there, and its load came to an end */
    bool marks;       /* it is kept, and is ours, but may have no mark yet */
} Decision;

/* Fails if the table would have to be dropped, is not loadline's, and the job may not replace it.
 */
bool decide_table(const Inspector *inspector, const DataJob *job, size_t index, Decision *decision,
                  GError **error);

/* Fails if a table that cleaning up would drop is not loadline's. */
bool decide_removal(const Inspector *inspector, size_t index, TableState state, GError **error);

/* Checks tie a scenario's tables together. If one that runs may have changed is loaded again, the
 * others must be too, or the checks would blame the server. Takes a decision for every table. */
bool decide_together(const Inspector *inspector, Decision *decisions, GError **error);
