/* Tables on PostgreSQL. No setting is changed beyond a transaction, since behind a pooler it would
 * stay on a connection that is then measured. */
#include "base/interrupt.h"
#include "pgsql/pgsql.h"
#include "sql_tables.h"

#include <inttypes.h>

enum { COPY_BUFFER_BYTES = 1 << 16, BLOCKS_AT_ONCE = 1 << 16 };

/* A table and its partitions, for a format whose first argument is its name. */
#define FAMILY                                                                                     \
    "(SELECT to_regclass('%s') AS root) AS named, LATERAL (SELECT root::oid AS member "            \
    "UNION SELECT inhrelid FROM pg_inherits WHERE inhparent = root) AS family"

static bool create_database(const Endpoint *endpoint, bool *created, GError **error)
{
    static const SqlDatabases databases = {"postgres", "SELECT datname FROM pg_database", "\""};
    return sql_tables_create_database(endpoint, &databases, created, error);
}

static GPtrArray *columns(Client *client, const char *name, GError **error)
{
    return client_query(client, error,
                        "SELECT attname, format_type(atttypid, NULL) FROM pg_attribute "
                        "WHERE attrelid = to_regclass('%s') AND attnum > 0 AND NOT attisdropped "
                        "ORDER BY attnum",
                        name);
}

static GPtrArray *list(Client *client, GError **error)
{
    return client_query(client, error,
                        "SELECT relname FROM pg_class WHERE relkind IN ('r', 'p') "
                        "AND relnamespace <> 'pg_catalog'::regnamespace "
                        "AND relname = quote_ident(relname) AND pg_table_is_visible(oid)");
}

static GPtrArray *indexes(Client *client, const char *name, GError **error)
{
    return client_query(
        client, error,
        "SELECT pg_get_indexdef(indexrelid, 1, true), indisprimary::int, "
        "(CASE WHEN indisprimary THEN 'PRIMARY KEY ' WHEN indisunique THEN 'UNIQUE ' ELSE '' END "
        "|| regexp_replace(pg_get_indexdef(indexrelid), '^.* USING (btree )?', '')) COLLATE \"C\" "
        "FROM pg_index WHERE indrelid = to_regclass('%s') AND indisvalid ORDER BY 3",
        name);
}

/* Indexes, constraints, triggers and views all depend on the table. */
static char *definition(Client *client, const char *name, GError **error)
{
    return sql_tables_text(client_query(
        client, error,
        "SELECT concat_ws(' ', reloptions, relacl, relpersistence, reltablespace, relnatts, "
        "ARRAY(SELECT pg_get_indexdef(indexrelid) FROM pg_index WHERE indrelid = c.oid ORDER BY "
        "1), "
        "(SELECT count(*) FROM pg_depend WHERE refclassid = c.tableoid AND refobjid = c.oid)) "
        "FROM pg_class AS c WHERE oid = to_regclass('%s')",
        name));
}

static char *read_comment(Client *client, const char *name, GError **error)
{
    return sql_tables_text(
        client_query(client, error, "SELECT obj_description(to_regclass('%s'), 'pg_class')", name));
}

static bool write_comment(Client *client, const char *name, const char *comment, GError **error)
{
    g_autofree char *head = g_strdup_printf("COMMENT ON TABLE %s IS ", name);
    return sql_tables_run_with_text(client, head, comment, error);
}

/* A standby's transactions are read-only. A logical replica's are not. */
static bool is_read_only(Client *client)
{
    g_autoptr(GPtrArray) rows =
        client_query(client, NULL,
                     "SELECT 1 WHERE current_setting('transaction_read_only')::bool "
                     "OR EXISTS (SELECT 1 FROM pg_subscription_rel)");
    return rows && rows->len > 0;
}

/* The transaction stays open, since a session's lock would outlive its client behind a pooler. At
 * this isolation level it holds no snapshot, and so does not hinder VACUUM. */
static bool try_lock(Client *client, const char *const *names, bool *locked, GError **error)
{
    bool asked =
        sql_tables_done(client_query(client, error, "BEGIN ISOLATION LEVEL READ COMMITTED")) &&
        sql_tables_done(
            client_query(client, error, "SET LOCAL idle_in_transaction_session_timeout = 0"));
    int64_t taken = 1;
    for (; asked && *names && taken; names++)
        asked = sql_tables_numbers(
            client_query(client, error,
                         "SELECT pg_try_advisory_xact_lock(hashtext('loadline'), "
                         "hashtext(concat(current_schema(), '.%s')))::int",
                         *names),
            &taken, 1);
    *locked = asked && taken;
    if (!*locked && client_link(client)->fd >= 0)
        sql_tables_done(client_query(client, NULL, "ROLLBACK"));
    return asked;
}

static bool run_locking(Client *client, const char *verb, const char *name, GError **error)
{
    return sql_tables_done(client_query(client, error, "BEGIN")) &&
           sql_tables_done(client_query(client, error, "SET LOCAL lock_timeout = '60s'")) &&
           sql_tables_done(client_query(client, error, "%s %s", verb, name)) &&
           sql_tables_done(client_query(client, error, "COMMIT"));
}

static bool drop(Client *client, const char *name, GError **error)
{
    return run_locking(client, "DROP TABLE IF EXISTS", name, error);
}

static bool empty(Client *client, const char *name, GError **error)
{
    return run_locking(client, "TRUNCATE TABLE", name, error);
}

static bool copy_failed(Client *client, const PGresult *result, GError **error)
{
    Link *link = client_link(client);
    pgsql_fail(link, result);
    return error_failed(error, "%s: %s", client_name(client), link->fault.message);
}

static bool take_input(Client *client, unsigned ready, GError **error)
{
    return client_wait(client, ready, error) &&
           (PQconsumeInput(pgsql_connection(client_link(client))) ||
            copy_failed(client, NULL, error));
}

/* `queued` is what a call that sends returned. Without this wait libpq would buffer every row. */
static bool flush(Client *client, int queued, GError **error)
{
    PGconn *connection = pgsql_connection(client_link(client));
    int pending = queued == 1 ? PQflush(connection) : -1;
    for (; pending == 1; pending = PQflush(connection))
        if (!take_input(client, READY_READ | READY_WRITE, error))
            return false;
    return pending == 0 ? interrupt_check(error) : copy_failed(client, NULL, error);
}

/* To expect the end of the results, pass PGRES_FATAL_ERROR: libpq's status for a NULL result. */
static bool expect(Client *client, ExecStatusType status, GError **error)
{
    PGconn *connection = pgsql_connection(client_link(client));
    while (PQisBusy(connection))
        if (!take_input(client, READY_READ, error))
            return false;
    g_autoptr(PGresult) result = PQgetResult(connection);
    bool wants_result = status != PGRES_FATAL_ERROR;
    return (PQresultStatus(result) == status && wants_result == (result != NULL)) ||
           copy_failed(client, result, error);
}

static void append_field(GString *text, const Value *value)
{
    static const char SPECIAL[] = "\\\t\n\r", ESCAPED[] = "\\tnr";
    if (value->type == VALUE_NULL) {
        g_string_append(text, "\\N");
        return;
    }
    char scratch[VALUE_DIGITS];
    size_t length;
    const char *bytes = value_to_text(value, scratch, &length);
    for (const char *end = bytes + length; bytes < end; bytes++) {
        size_t plain = strcspn(bytes, SPECIAL);
        g_string_append_len(text, bytes, (gssize)plain);
        bytes += plain;
        if (bytes < end) {
            g_string_append_c(text, '\\');
            g_string_append_c(text, *bytes ? ESCAPED[strchr(SPECIAL, *bytes) - SPECIAL] : '\0');
        }
    }
}

static bool copy_rows(Client *client, const Chunk *chunk, GError **error)
{
    PGconn *connection = pgsql_connection(client_link(client));
    g_autoptr(GString) text = g_string_new(NULL);
    for (uint64_t number = chunk->first; number <= chunk->last; number++) {
        const Request *row = chunk->source.row(&chunk->source, number, error);
        if (!row)
            return false;
        for (uint32_t i = 0; i < row->value_count; i++) {
            append_field(text, &row->values[i]);
            g_string_append_c(text, i + 1 < row->value_count ? '\t' : '\n');
        }
        if (text->len < COPY_BUFFER_BYTES && number < chunk->last)
            continue;
        if (!flush(client, PQputCopyData(connection, text->str, (int)text->len), error))
            return false;
        g_string_truncate(text, 0);
    }
    return flush(client, PQputCopyEnd(connection, NULL), error);
}

static bool load(Client *client, const Chunk *chunk, GError **error)
{
    g_autofree char *names = g_strjoinv(", ", (char **)chunk->table->columns);
    g_autofree char *copy = g_strdup_printf("COPY %s (%s) FROM STDIN", chunk->table->name, names);
    if (flush(client, PQsendQuery(pgsql_connection(client_link(client)), copy), error) &&
        expect(client, PGRES_COPY_IN, error) && copy_rows(client, chunk, error) &&
        expect(client, PGRES_COMMAND_OK, error) && expect(client, PGRES_FATAL_ERROR, error))
        return true;
    pgsql_links.close(client_link(client));
    return false;
}

static bool analyze(Client *client, const DataTable *table, GError **error)
{
    const char *name = table->name;
    if (table->key && table->rows > 0 &&
        !sql_tables_done(client_query(
            client, error, "SELECT setval(pg_get_serial_sequence('%s', lower('%s')), %" PRIu64 ")",
            name, table->key, table->rows)))
        return false;
    /* Else the first readers would pay for setting hint bits, and autovacuum would join the run. */
    return sql_tables_done(client_query(client, error, "VACUUM (ANALYZE) %s", name));
}

static bool size(Client *client, const char *const *names, G_GNUC_UNUSED bool analyzes,
                 uint64_t *bytes, GError **error)
{
    for (; *names; names++) {
        int64_t taken;
        if (!sql_tables_numbers(
                client_query(client, error,
                             "SELECT sum(pg_total_relation_size(member)) FROM " FAMILY, *names),
                &taken, 1))
            return false;
        *bytes += (uint64_t)taken;
    }
    return true;
}

/* Long values lie in a table of their own, which only reading the values reaches. */
static bool warm_long_values(Client *client, const char *name, int64_t first, int64_t end,
                             GError **error)
{
    int64_t has_any;
    if (!sql_tables_numbers(client_query(client, error,
                                         "SELECT max(pg_relation_size(reltoastrelid)) FROM " FAMILY
                                         " JOIN pg_class ON oid = member WHERE reltoastrelid <> 0",
                                         name),
                            &has_any, 1))
        return false;
    return !has_any || sql_tables_done(client_query(
                           client, error,
                           "SELECT max(octet_length(ROW(t.*)::text)) FROM %s AS t WHERE "
                           "ctid >= '(%" PRId64 ",0)' AND ctid < '(%" PRId64 ",0)'",
                           name, first, end));
}

/* A sequential scan of a large table goes through a ring of 256 kB and leaves the pool cold.
 * Fetching a row of each block by its address does not, and needs no extension or privilege. */
static bool warm_blocks(Client *client, const char *name, Piece piece, GError **error)
{
    int64_t blocks;
    if (!sql_tables_numbers(client_query(client, error,
                                         "SELECT max(pg_relation_size(member)) / "
                                         "current_setting('block_size')::int FROM " FAMILY,
                                         name),
                            &blocks, 1))
        return false;
    int64_t first = blocks * piece.number / piece.count;
    int64_t end = blocks * (piece.number + 1) / piece.count;
    for (int64_t block = first; block < end; block += BLOCKS_AT_ONCE)
        if (!sql_tables_done(client_query(client, error,
                                          "SELECT count(*) FROM %s WHERE ctid = ANY (ARRAY(SELECT "
                                          "('(' || block || ',1)')::tid "
                                          "FROM generate_series(%" PRId64 ", %" PRId64
                                          ") AS block))",
                                          name, block, MIN(end, block + BLOCKS_AT_ONCE) - 1)))
            return false;
    return warm_long_values(client, name, first, end, error);
}

/* PostgreSQL takes no hint, and several indexes may share their first column. So each is chosen by
 * asking for the rows in its own order, with sorting turned off. */
static bool warm(Client *client, const DataTable *table, Piece piece, GError **error)
{
    g_autoptr(GPtrArray) trees = client_query(
        client, error,
        "SELECT '', pg_get_indexdef(indexrelid, 1, false), format_type(atttypid, NULL), "
        "coalesce(pg_get_expr(indpred, indrelid), 'true'), "
        "(SELECT 'ORDER BY ' || string_agg(concat('(', pg_get_indexdef(indexrelid, k + 1, false), "
        "')', ' COLLATE ' || quote_ident(collname), ' USING ', oprname, ' NULLS ', "
        "CASE indoption[k] & 2 WHEN 0 THEN 'LAST' ELSE 'FIRST' END), ', ' ORDER BY k) "
        "FROM generate_series(0, indnkeyatts - 1) AS k "
        "JOIN pg_opclass AS c ON c.oid = indclass[k] "
        "JOIN pg_amop ON (amopfamily, amoplefttype, amoprighttype, amopstrategy) = "
        "(opcfamily, opcintype, opcintype, CASE indoption[k] & 1 WHEN 0 THEN 1 ELSE 5 END) "
        "JOIN pg_operator AS o ON o.oid = amopopr "
        "LEFT JOIN pg_collation AS l ON l.oid = indcollation[k]) "
        "FROM pg_index JOIN pg_attribute ON attrelid = indexrelid AND attnum = 1 "
        "JOIN pg_class ON pg_class.oid = indexrelid JOIN pg_am ON pg_am.oid = relam "
        "WHERE indrelid = to_regclass('%s') AND amname = 'btree' AND indisvalid",
        table->name);
    return trees && sql_tables_done(client_query(client, error, "BEGIN")) &&
           sql_tables_done(client_query(
               client, error,
               "SELECT set_config(name, 'off', true) FROM pg_settings WHERE name IN ('jit', "
               "'enable_seqscan', 'enable_bitmapscan', 'enable_sort', "
               "'enable_incremental_sort')")) &&
           warm_blocks(client, table->name, piece, error) &&
           sql_tables_warm_indexes(client, table, trees, piece, error) &&
           sql_tables_done(client_query(client, error, "END"));
}

const DriverTables pgsql_tables = {
    .ping = "SELECT 1",
    .create_database = create_database,
    .columns = columns,
    .list = list,
    .check_key = sql_tables_check_key,
    .indexes = indexes,
    .definition = definition,
    .recognise = sql_tables_recognise,
    .read_comment = read_comment,
    .write_comment = write_comment,
    .is_read_only = is_read_only,
    .try_lock = try_lock,
    .measure = sql_tables_measure,
    .set_mark = sql_tables_set_mark,
    .has_mark = sql_tables_has_mark,
    .drop = drop,
    .empty = empty,
    .load = load,
    .analyze = analyze,
    .size = size,
    .count = sql_tables_count,
    .warm = warm,
};
