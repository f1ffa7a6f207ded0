/* The data that a plan needs on a target. */
#pragma once

#include "sweep/target.h"

typedef enum {
    STOCK_MISSING, /* load what does not pass the check */
    STOCK_ALL,     /* as `prepare` does: make every table as asked for */
} StockMode;

bool stock_load(Target *target, StockMode mode, GError **error);

/* Loads a cell's data again, whatever state it is in. */
bool stock_reload(Target *target, guint cell, GError **error);

/* Fails unless every cell has its data. What is more than asked for goes to `notes`. */
bool stock_check(Target *target, json_t *notes, GError **error);

bool stock_size(Target *target, uint64_t *bytes, GError **error);
bool stock_prewarm(Target *target, GError **error);
bool stock_drop(Target *target, GError **error);
