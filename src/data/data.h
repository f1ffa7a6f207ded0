/* A scenario's data on a server: making it, checking it, reading it into the pool, removing it.
 * Endpoints are resolved. */
#pragma once

#include "client.h"
#include "scenario/scenario.h"
#include "scenario/script.h"

/* A table is kept, or else dropped if it is there and then taken through the first four in turn. */
typedef enum {
    DATA_CREATING,
    DATA_LOADING,
    DATA_FINISHING,
    DATA_LOADED,
    DATA_KEPT,
    DATA_DROPPING,
} DataStage;

typedef struct {
    uint32_t threads; /* 0 for the CPUs allowed, up to 16 */
    uint64_t seed;
    bool reload; /* load the scenario's own tables again, even those that are whole */

    /* For putting data back. Each is NULL, or has an item for each of the program's tables. */
    const bool *only;         /* the tables to load; the others are not looked at */
    const DataTable *refills; /* empty them and load this many rows, and run no section */

    /* This machine loads the tables whose number leaves `part` when divided by `parts`. Part 0
     * loads all of a scenario that has once-only sections. */
    uint32_t part;
    uint32_t parts;

    bool may_evict; /* the pool is meant to be too small, so rows that are gone are no error */

    bool replace;     /* drop even tables that loadline did not make */
    bool omits_marks; /* the tables are to be exactly sysbench's, without a comment */

    /* Told of each table's stages, on the calling thread. NULL for a progress bar and notes. */
    void (*on_stage)(void *data, DataStage stage, const DataTable *table);
    void *data;
} DataJob;

/* Loads what is missing, too small, unfinished or made with other parameters. Without `replace`, it
 * fails before changing anything if that would drop a table that loadline did not make. */
bool data_prepare(const Endpoint *endpoint, const Program *program, const DataJob *job,
                  GError **error);

/* As DriverTables.guard, for any server. Loading does this itself. */
bool data_guard(Client *client, uint64_t connections, uint32_t pipeline, uint32_t machines,
                GError **error);

/* Drops the scenario's own tables or keys, and nothing else. Without `replace`, it fails before
 * changing anything if loadline did not make one of them. */
bool data_cleanup(const Endpoint *endpoint, const Program *program, const DataJob *job,
                  GError **error);

/* By index probes. Missing, unfinished or too small tables are an error that says what is there
 * and what to do. More than was asked for adds a text to `notes`, a JSON array. That and
 * `largest_id` may be NULL. */
bool data_check(Client *client, const Program *program, json_t *notes, uint64_t *largest_id,
                GError **error);

/* Sets data_check()'s error for a table that has only that many rows. Returns false. */
bool data_too_small(Client *client, const DataTable *table, uint64_t rows, GError **error);

/* Fails if a table's indexes or storage engine differ from a parameter that the user gave.
 * Any other difference adds a text to `notes`, a JSON array.
 * The object `actual`, which may be NULL, gets the values that the tables have instead. */
bool data_check_layout(Client *client, const Program *program, json_t *notes, json_t *actual,
                       GError **error);

/* What the tables and their indexes take. A table that several programs share counts once. */
bool data_size(Client *client, const Program *const *programs, size_t count, uint64_t *bytes,
               GError **error);

/* Reads tables and indexes in parallel, until the pool is full or holds them all. `others`, of
 * DataTable, are read beside the programs' own. `overflows` is set if the pool is too small. Both
 * may be NULL. */
bool data_prewarm(const Endpoint *endpoint, const Program *const *programs, size_t count,
                  const GPtrArray *others, bool *overflows, GError **error);

/* Running the checks that a scenario declares. */

/* Appends an object for each check to `results`: "name", "text", "passed", and "found", which holds
 * a text for each of the first rows that break it. A check that fails is no error. Data that is
 * missing is one, as every check would pass on empty tables. */
bool data_verify(const Endpoint *endpoint, const Program *program, json_t *results, GError **error);
