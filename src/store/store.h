/* The SQLite file of runs. Each write is one transaction, so a kill or a full disk loses at most
 * that write, and several processes may share a store. */
#pragma once

#include "model/run.h"

typedef struct Store Store;

typedef enum {
    STORE_READ, /* a missing file reads as an empty store and is not created */
    STORE_WRITE,
} StoreAccess;

/* A file that is no store, or one of a newer version, is a usage error and is left as it was. */
Store *store_open(const char *path, StoreAccess access, GError **error);
void store_close(Store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_close)

/* Makes one transaction of all that lies between them. They nest. store_end() commits if `ok` and
 * otherwise rolls back, and returns whether all went well. */
bool store_begin(Store *store, GError **error);
bool store_end(Store *store, bool ok, GError **error);

/* Stores a new run with whatever cells and repeats it has, and sets its id. */
bool store_add_run(Store *store, Run *run, GError **error);

/* Writes the run's own fields again, not its cells. */
bool store_update_run(Store *store, const Run *run, GError **error);

/* Adds the cell too if it is new to the run. A repeat that is already there is an error. */
bool store_add_repeat(Store *store, const Run *run, const Cell *cell, const Repeat *repeat,
                      GError **error);

typedef enum { STORE_ADDED, STORE_UPDATED, STORE_UNCHANGED } StoreMerge;

/* Takes in another store's run, loaded with its detail, but for its `local`. If it is here already,
 * only the repeats and facts that are missing are added. Sets the run's id to the one here. */
bool store_merge_run(Store *store, Run *run, StoreMerge *outcome, GError **error);

bool store_delete_run(Store *store, int64_t id, GError **error);

/* What a caller needs of runs, as any union of these. */
typedef enum {
    STORE_HEADS = 0,            /* the runs without cells */
    STORE_VALUES = 1 << 0,      /* cells, and their repeats' values, counts and latencies */
    STORE_USAGE = 1 << 1,       /* the counters that have a row in model/metrics.h */
    STORE_COUNTERS = 1 << 2,    /* all other counters */
    STORE_TROUBLES = 1 << 3,    /* outages, errors, and the counters that can void a pass */
    STORE_PACED_KINDS = 1 << 4, /* each kind of transaction's figures, in cells with a rate */
    STORE_KINDS = 1 << 5,       /* and in all cells */
    STORE_NEWEST = 1 << 6,      /* everything, of the newest STORE_NEWEST_RUNS runs */
    STORE_RECENT = 1 << 7,      /* everything, of the runs with the newest STORE_RECENT_REPEATS */
    STORE_DETAIL = 1 << 8,      /* everything, with histograms, series, statements and profiles */

    STORE_VERDICT = STORE_TROUBLES | STORE_PACED_KINDS,
    STORE_FIGURES = STORE_VERDICT | STORE_USAGE,
} StoreNeed;
typedef unsigned StoreNeeds;

enum { STORE_NEWEST_RUNS = 6, STORE_RECENT_REPEATS = 2000 };

/* For runs, oldest first, that were loaded as STORE_HEADS. */
bool store_load_cells(Store *store, const GPtrArray *runs, StoreNeeds needs, GError **error);

/* Runs that are loaded together share what is equal in their JSON, so change in place only the
 * members of `plan`, `hosts`, `hosts.server` and `server`, and nothing within those or a cell. */
Run *store_load(Store *store, int64_t id, StoreNeeds needs, GError **error);

/* The runs, oldest first, that a RUN names: an id or `latest`, complete or not, or every complete
 * run of a label or kernel:PREFIX. With `incomplete`, those two match unfinished runs as well. No
 * match is a usage error that says what there is. NULL names every run, and may give none. */
GPtrArray *store_select(Store *store, const char *selector, bool incomplete, StoreNeeds needs,
                        GError **error);

/* Every run of a label, oldest first and without cells, or none. Unlike store_select(), this
 * includes the runs of origin "facts", which hold only what an import told of the label's host. */
GPtrArray *store_labelled(Store *store, const char *label, GError **error);

/* The last `count` complete runs of the run's label before it, oldest first, with their controls
 * and its own. */
GPtrArray *store_nights(Store *store, const Run *run, guint count, StoreNeeds needs,
                        GError **error);

/* The runs, oldest first and without cells, that may have left a server's settings changed. Those
 * that have been deleted are among them, with only their id and `local`. */
GPtrArray *store_unrestored(Store *store, GError **error);

/* Takes the undo record out of one of those. `store` may be NULL. */
bool store_forget_undo(Store *store, Run *run, GError **error);

/* Counts without loading. */
bool store_count(Store *store, int64_t id, int64_t *cells, int64_t *repeats, GError **error);

/* Whether the path is a file that begins as SQLite's do. */
bool store_is_database(const char *path);

/* Whether both exist and are one file. */
bool store_same_file(const char *path, const char *other);

/* A usage error for a label that store_select() would take for something else. */
bool store_check_label(const char *label, GError **error);
