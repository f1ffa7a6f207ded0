/* The data that a plan needs on a target. */
#pragma once

#include "target/target.h"
#include "work/plan.h"

typedef enum {
    DATA_SET_MISSING, /* load what does not pass the check */
    DATA_SET_ALL,     /* as `prepare` does: make every table as asked for */
} DataSetMode;

bool data_set_load(Target *target, DataSetMode mode, GError **error);

/* Once the target is connected: puts back what earlier runs have moved, loads what the plan lets
 * it, and fails unless every cell then has its data. */
bool data_set_begin(Target *target, GError **error);

/* Makes the data of one of the plan's cells as planned, records it, and warms the pool. */
bool data_set_before_repeat(Target *target, guint cell, GError **error);

/* After each warm-up or window. */
void data_set_count_writes(Target *target, const Repeat *phase);

/* After the last repeat of a boot, unless the run has failed. */
void data_set_end(Target *target);

/* Last of all, however the run has ended: stores the rows left where data_set_end() has not. */
void data_set_release(Target *target);

/* For a server that has restarted, and may have come back without its data. */
bool data_set_recheck(Target *target, bool may_load, GError **error);

/* The plan's cells as they are on a target that has been checked: with the size of each share of
 * the data, and with the indexes and engine that the tables really have. */
GPtrArray *data_set_cells(const Target *target);

bool data_set_drop(Target *target, GError **error);
