/* docs/store.md describes these tables. */
#include "store/private.h"

#include <inttypes.h>

enum { APPLICATION_ID = 0x4c644c6e }; /* "LdLn" */

/* Entry N takes a store from version N to N + 1. One that has been released is never edited: a
 * change is a new entry, which only adds tables, or columns that may be NULL. The metrics'
 * columns need no entry, as add_metric_columns() adds those that a store lacks. What changes
 * within a run is in upgrade.c. */
static const char *const migrations[] = {
    "CREATE TABLE runs (\n"
    "  id INTEGER PRIMARY KEY AUTOINCREMENT, uuid TEXT NOT NULL UNIQUE, label TEXT,\n"
    "  origin TEXT NOT NULL, interleaved TEXT, complete INTEGER NOT NULL,\n"
    "  started_us INTEGER NOT NULL, kernel TEXT,\n"
    "  plan TEXT, hosts TEXT, server TEXT, versions TEXT, notes TEXT, local TEXT);\n"
    "CREATE INDEX runs_by_label ON runs (label);\n"
    "CREATE TABLE cells (\n"
    "  id INTEGER PRIMARY KEY, run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,\n"
    "  key TEXT NOT NULL, description TEXT NOT NULL, UNIQUE (run_id, key));\n"
    "CREATE TABLE repeats (\n"
    "  cell_id INTEGER NOT NULL REFERENCES cells ON DELETE CASCADE, number INTEGER NOT NULL,\n"
    "  value REAL, seconds REAL, warnings TEXT,\n"
    "  PRIMARY KEY (cell_id, number)) WITHOUT ROWID;\n"
    "CREATE TABLE details (\n"
    "  cell_id INTEGER NOT NULL REFERENCES cells ON DELETE CASCADE, number INTEGER NOT NULL,\n"
    "  detail TEXT NOT NULL, PRIMARY KEY (cell_id, number));",

    "CREATE TABLE settings (\n"
    "  id INTEGER PRIMARY KEY, digest TEXT NOT NULL UNIQUE, settings TEXT NOT NULL);\n"
    "ALTER TABLE runs ADD COLUMN settings_id INTEGER REFERENCES settings;\n"
    "CREATE INDEX runs_by_settings ON runs (settings_id);\n"
    "ALTER TABLE repeats ADD COLUMN boot TEXT;\n"
    "CREATE TABLE counter_names (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);\n"
    "CREATE TABLE counters (\n"
    "  cell_id INTEGER NOT NULL REFERENCES cells ON DELETE CASCADE, number INTEGER NOT NULL,\n"
    "  packed BLOB NOT NULL, PRIMARY KEY (cell_id, number));",

    "CREATE TABLE unrestored (run_id INTEGER PRIMARY KEY, local TEXT NOT NULL);",
};

enum { STORE_VERSION = G_N_ELEMENTS(migrations) };

static bool read_number(Store *store, const char *sql, int64_t *number, GError **error)
{
    return store_finish(store, store_query(store, error, sql, ""), number, error);
}

/* An empty file is a store of version 0. */
static bool read_version(Store *store, int64_t *version, GError **error)
{
    int64_t application = 0, tables = 0;
    if (!read_number(store, "PRAGMA application_id", &application, error) ||
        !read_number(store, "PRAGMA user_version", version, error) ||
        !read_number(store, "SELECT count(*) FROM sqlite_master", &tables, error))
        return false;
    if (application == 0 && *version == 0 && tables == 0)
        return true;
    if (application != APPLICATION_ID || *version < 1)
        return error_usage(
            error, "%s is another program's database, not a loadline store: name another file",
            store->path);
    if (*version > STORE_VERSION)
        return error_usage(error,
                           "%s is a store of version %" PRId64 ", and this loadline reads up to "
                           "version %d: upgrade loadline",
                           store->path, *version, STORE_VERSION);
    return true;
}

static bool add_metric_columns(Store *store, GError **error)
{
    FOR_EACH_METRIC (info) {
        if (sqlite3_table_column_metadata(store->db, NULL, "repeats", info->name, NULL, NULL, NULL,
                                          NULL, NULL) == SQLITE_OK)
            continue;
        g_autofree char *add = g_strdup_printf("ALTER TABLE repeats ADD COLUMN [%s] %s", info->name,
                                               info->source == SOURCE_COUNT ? "INTEGER" : "REAL");
        if (!store_execute(store, add, error))
            return false;
    }
    return true;
}

/* The version is written even when it is current, so that a store that cannot be written shows
 * before anything has been measured. */
static bool migrate(Store *store, GError **error)
{
    g_autoptr(GString) sql = g_string_new(NULL);
    for (; store->version < STORE_VERSION; store->version++)
        g_string_append(sql, migrations[store->version]);
    g_string_append_printf(sql, "PRAGMA application_id = %d; PRAGMA user_version = %d",
                           APPLICATION_ID, STORE_VERSION);
    return store_execute(store, sql->str, error) && add_metric_columns(store, error);
}

/* Reading never changes a file. An older store is read as it is, and an empty file is read as an
 * empty store in memory. */
bool store_prepare_schema(Store *store, GError **error)
{
    if (!store_begin(store, error))
        return false;
    bool ok = read_version(store, &store->version, error) &&
              (store->access == STORE_READ || migrate(store, error));
    if (!store_end(store, ok, error))
        return false;
    if (store->version > 0)
        return true;
    g_hash_table_remove_all(store->statements);
    sqlite3_close(store->db);
    sqlite3_open(":memory:", &store->db);
    return migrate(store, error);
}
