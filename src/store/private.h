/* What the store's own files share. */
#pragma once

#include "model/metrics.h"
#include "store/store.h"

#include <sqlite3.h>

/* In a row of `settings`, the member that holds the sysctls of the server's host. */
#define STORED_SYSCTLS "host sysctls"

/* A condition on the table of runs. The second name is that of version 0.1. */
#define HAS_UNDO "(local LIKE '%\"undo\":%' OR local LIKE '%\"original_pool%')"

struct Store {
    sqlite3 *db;
    char *path;
    StoreAccess access;
    unsigned depth;           /* of store_begin() */
    GHashTable *statements;   /* SQL to its prepared statement */
    int64_t version;          /* which is older than the newest only for a reader */
    GPtrArray *counter_names; /* those read so far, interned; the first has id 1 */
    GHashTable *counter_ids;  /* the reverse */
    json_t *settings;         /* those last written, as a run is saved many times */
    char *settings_digest;
};

/* Runs statements that take no values. */
bool store_execute(Store *store, const char *sql, GError **error);

/* A statement, prepared once for the store and bound by `types`, a letter for each value: i for
 * int64_t, t for a text or NULL, j for a json_t, b for a GByteArray. */
sqlite3_stmt *store_query(Store *store, GError **error, const char *sql, const char *types, ...);

/* Runs to its end a statement from store_query(), which may have failed. If it gives a row, the
 * first column goes to *number. */
bool store_finish(Store *store, sqlite3_stmt *statement, int64_t *number, GError **error);

/* Steps a statement from store_query(). False at the end of the rows too, so tell by *ok. */
bool store_next_row(const Store *store, sqlite3_stmt *query, bool *ok, GError **error);

/* Sets the error for a run that cannot be read, and returns false. */
bool store_damaged(const Store *store, int64_t run_id, GError **error);

/* A repeat's counters that have no column. Reading adds them to those that it has. */
bool store_write_counters(Store *store, int64_t cell_id, const Repeat *repeat, GError **error);
bool store_read_counters(Store *store, int64_t run_id, int64_t cell_id, Repeat *repeat,
                         GError **error);

/* Checks that the file is a store that we can read, and for writing brings it up to date. */
bool store_prepare_schema(Store *store, GError **error);

/* Adds what a run of an earlier release lacks. It leaves any other run as it is. */
void store_upgrade_run(Run *run);
