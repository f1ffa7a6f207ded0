/* Fills tables that have just been created, on several connections at once. */
#pragma once

#include "data/data.h"

#include <pthread.h>
#include <stdatomic.h>

/* What the threads of a prepare or cleanup have done, carried to the main thread and told there. */
typedef struct {
    const DataJob *job;
    pthread_mutex_t lock; /* over the next */
    GArray *events;
    uint64_t started_ns;
    uint64_t rows; /* to load; set while no thread works */
    _Atomic uint64_t loaded_rows;
    const char *doing; /* the last stage told of, and its table */
    const char *table;
} Meter;

void meter_init(Meter *meter, const DataJob *job);
void meter_clear(Meter *meter);

/* From any thread. `why` is a constant text or NULL. */
void meter_post(Meter *meter, DataStage stage, const DataTable *table, const char *why);

/* On the main thread: tells what was posted, and draws the bar. */
void meter_show(Meter *meter);

/* `tables` holds indexes, as size_t, into the program's. Each gets its rows, then its last section
 * and its statistics, and then loses the mark of an unfinished load. */
bool load_tables(Client *watcher, const Program *program, const GArray *tables, Meter *meter,
                 GError **error);
