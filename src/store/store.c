/* Opening a store, its transactions and its errors. The journal is SQLite's default and not a
 * write-ahead log: at rest a store is one file, which can be copied, or read in a read-only folder.
 */
#include "store/private.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

enum { BUSY_TIMEOUT_MS = 120000 };

static const char sqlite_magic[] = "SQLite format 3";

static const struct {
    int code;
    Status status;
    const char *advice;
} known_errors[] = {
    {SQLITE_NOTADB, STATUS_USAGE, "this is not a loadline store: name another file"},
    {SQLITE_CORRUPT, STATUS_USAGE, "restore it from a copy, or try sqlite3's .recover"},
    {SQLITE_FULL, STATUS_FAILED, "free some space; what was stored before is safe"},
    {SQLITE_IOERR, STATUS_FAILED, "is the disk full? What was stored before is safe"},
    {SQLITE_READONLY, STATUS_FAILED, "writing needs permission on both the file and its folder"},
    {SQLITE_CANTOPEN, STATUS_USAGE, "check the path, and the permissions of the file and folder"},
    {SQLITE_BUSY, STATUS_FAILED, "another process has held it for two minutes"},
};

/* Sets the error from SQLite's last, and returns false. */
static bool store_fail(const Store *store, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(known_errors); i++) {
        if (known_errors[i].code == sqlite3_errcode(store->db)) {
            g_set_error(error, error_quark(), (int)known_errors[i].status, "store %s: %s: %s",
                        store->path, sqlite3_errmsg(store->db), known_errors[i].advice);
            return false;
        }
    }
    return error_failed(error, "store %s: %s", store->path, sqlite3_errmsg(store->db));
}

static void bind_bytes(sqlite3_stmt *statement, int place, const GByteArray *bytes)
{
    sqlite3_bind_blob(statement, place, g_memdup2(bytes->data, bytes->len), (int)bytes->len,
                      g_free);
}

sqlite3_stmt *store_query(Store *store, GError **error, const char *sql, const char *types, ...)
{
    sqlite3_stmt *statement = g_hash_table_lookup(store->statements, sql);
    if (!statement) {
        if (sqlite3_prepare_v2(store->db, sql, -1, &statement, NULL) != SQLITE_OK) {
            store_fail(store, error);
            return NULL;
        }
        g_hash_table_insert(store->statements, g_strdup(sql), statement);
    }
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
    va_list values;
    va_start(values, types);
    for (int i = 0; types[i]; i++) {
        if (types[i] == 'i')
            sqlite3_bind_int64(statement, i + 1, va_arg(values, int64_t));
        else if (types[i] == 't')
            sqlite3_bind_text(statement, i + 1, g_strdup(va_arg(values, const char *)), -1, g_free);
        else if (types[i] == 'b')
            bind_bytes(statement, i + 1, va_arg(values, const GByteArray *));
        else
            sqlite3_bind_text(statement, i + 1, json_dumps(va_arg(values, json_t *), JSON_COMPACT),
                              -1, free);
    }
    va_end(values);
    return statement;
}

bool store_damaged(const Store *store, int64_t run_id, GError **error)
{
    return error_usage(error, "store %s: run %" PRId64 " is damaged: restore the store from a copy",
                       store->path, run_id);
}

bool store_next_row(const Store *store, sqlite3_stmt *query, bool *ok, GError **error)
{
    int code = query ? sqlite3_step(query) : SQLITE_ERROR;
    *ok = code == SQLITE_ROW || code == SQLITE_DONE;
    if (!*ok && query)
        store_fail(store, error);
    return code == SQLITE_ROW;
}

bool store_finish(Store *store, sqlite3_stmt *statement, int64_t *number, GError **error)
{
    if (!statement)
        return false;
    int code;
    while ((code = sqlite3_step(statement)) == SQLITE_ROW)
        if (number)
            *number = sqlite3_column_int64(statement, 0);
    bool ok = code == SQLITE_DONE || store_fail(store, error);
    sqlite3_reset(statement);
    return ok;
}

bool store_execute(Store *store, const char *sql, GError **error)
{
    return sqlite3_exec(store->db, sql, NULL, NULL, NULL) == SQLITE_OK || store_fail(store, error);
}

/* A writer takes its lock at once. If two began by reading, one would fail when it came to write.
 */
bool store_begin(Store *store, GError **error)
{
    if (store->depth == 0 &&
        !store_execute(store, store->access == STORE_WRITE ? "BEGIN IMMEDIATE" : "BEGIN", error))
        return false;
    store->depth++;
    return true;
}

bool store_end(Store *store, bool ok, GError **error)
{
    g_assert(store->depth > 0);
    if (--store->depth > 0)
        return ok;
    /* A query whose rows were not all read would keep its lock. */
    for (sqlite3_stmt *each = NULL; (each = sqlite3_next_stmt(store->db, each));)
        sqlite3_reset(each);
    ok = ok && store_execute(store, "COMMIT", error);
    if (!ok) {
        store_execute(store, "ROLLBACK", NULL);
        /* The rollback may have removed counter names that are cached here. */
        g_ptr_array_set_size(store->counter_names, 0);
        g_hash_table_remove_all(store->counter_ids);
    }
    return ok;
}

static void finalize_statement(void *statement)
{
    sqlite3_finalize(statement);
}

bool store_is_database(const char *path)
{
    char start[sizeof sqlite_magic] = {0};
    FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "rbe") : NULL;
    if (!file)
        return false;
    size_t got = fread(start, 1, sizeof start, file);
    fclose(file);
    return got == sizeof start && memcmp(start, sqlite_magic, sizeof start) == 0;
}

bool store_same_file(const char *path, const char *other)
{
    struct stat a, b;
    return stat(path, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

/* SQLite takes a file of one byte for an empty database, and would write over it. */
static bool check_one_byte(const char *path, GError **error)
{
    struct stat status;
    if (stat(path, &status) == 0 && status.st_size == 1)
        return error_usage(error, "%s is not a loadline store: name another file", path);
    return true;
}

Store *store_open(const char *path, StoreAccess access, GError **error)
{
    g_autoptr(Store) store = g_new0(Store, 1);
    store->path = g_strdup(path);
    store->access = access;
    store->statements = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, finalize_statement);
    store->counter_names = g_ptr_array_new();
    store->counter_ids = g_hash_table_new(g_str_hash, g_str_equal);
    if (!check_one_byte(path, error))
        return NULL;

    /* The dot keeps SQLite from taking a name for a URI. A reader asks to write too, where that is
     * allowed, so that it can roll back what a killed writer left. */
    g_autofree char *file = g_strconcat(*path == '/' ? "" : "./", path, NULL);
    struct stat status;
    bool missing = access == STORE_READ && stat(file, &status) != 0 && errno == ENOENT;
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX |
                (access == STORE_WRITE ? SQLITE_OPEN_CREATE : 0);
    if (sqlite3_open_v2(missing ? ":memory:" : file, &store->db, flags, NULL) != SQLITE_OK) {
        store_fail(store, error);
        return NULL;
    }
    sqlite3_busy_timeout(store->db, BUSY_TIMEOUT_MS);
    if (!store_execute(store, "PRAGMA foreign_keys = ON", error) ||
        !store_prepare_schema(store, error))
        return NULL;
    return g_steal_pointer(&store);
}

void store_close(Store *store)
{
    if (!store)
        return;
    g_hash_table_unref(store->statements);
    g_ptr_array_unref(store->counter_names);
    g_hash_table_unref(store->counter_ids);
    json_decref(store->settings);
    g_free(store->settings_digest);
    sqlite3_close(store->db);
    g_free(store->path);
    g_free(store);
}
