/* The data that a plan needs on a target. */
#pragma once

#include "target/target.h"
#include "work/plan.h"

typedef enum {
    DATA_SET_MISSING, /* load what does not pass the check */
    DATA_SET_ALL,     /* as `prepare` does: make every table as asked for */
} DataSetMode;

bool data_set_load(Target *target, DataSetMode mode, GError **error);

/* Loads a cell's data again, whatever state it is in. */
bool data_set_reload(Target *target, guint cell, GError **error);

/* Fails unless every cell has its data. What is more than asked for goes to `notes`. */
bool data_set_check(Target *target, json_t *notes, GError **error);

/* For a server that has restarted, and may have come back without its data. */
bool data_set_recheck(Target *target, bool may_load, GError **error);

/* The plan's cells as they are on a target that has been checked: with the size of each share of
 * the data, and with the indexes and engine that the tables really have. */
GPtrArray *data_set_cells(const Target *target);

bool data_set_size(Target *target, uint64_t *bytes, GError **error);
bool data_set_prewarm(Target *target, GError **error);
bool data_set_drop(Target *target, GError **error);
