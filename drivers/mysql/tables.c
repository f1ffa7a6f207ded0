/* Tables on MySQL and MariaDB. */
#include "base/clock.h"
#include "mysql/mysql_driver.h"
#include "sql_tables.h"
#include "sql_text.h"

#include <inttypes.h>

/* Well within the smallest max_allowed_packet in use, 4 MiB, also with every byte escaped. */
enum { MAX_BATCH_BYTES = 1 << 20 };

#define ADDED_KEY "my_row_id"

static bool fault_is(Client *client, const char *code)
{
    return g_str_equal(client_link(client)->fault.code, code);
}

static bool create_database(const Endpoint *endpoint, bool *created, GError **error)
{
    static const SqlDatabases databases = {.list = "SHOW DATABASES", .quote = "`"};
    return sql_tables_create_database(endpoint, &databases, created, error);
}

/* The condition that finds a table in information_schema, where a missing one is no error. */
static char *catalog_match(const char *name)
{
    const char *dot = strchr(name, '.');
    return dot ? g_strdup_printf("table_schema = '%.*s' AND table_name = '%s'", (int)(dot - name),
                                 name, dot + 1)
               : g_strdup_printf("table_schema = DATABASE() AND table_name = '%s'", name);
}

static GPtrArray *columns(Client *client, const char *name, GError **error)
{
    /* Without a database, this fails where the catalog would only find nothing. */
    if (!client_endpoint(client)->database && !strchr(name, '.'))
        return client_query(client, error, "SHOW COLUMNS FROM %s", name);
    g_autofree char *match = catalog_match(name);
    return client_query(client, error,
                        "SELECT column_name, column_type FROM information_schema.columns "
                        "WHERE %s AND NOT (column_name = '" ADDED_KEY
                        "' AND extra LIKE '%%INVISIBLE%%') "
                        "ORDER BY ordinal_position",
                        match);
}

static GPtrArray *ask_catalog(Client *client, const char *select, const char *name, GError **error)
{
    g_autofree char *match = catalog_match(name);
    return client_query(client, error, "%s %s", select, match);
}

static GPtrArray *list(Client *client, GError **error)
{
    return client_query(client, error,
                        "SELECT table_name FROM information_schema.tables "
                        "WHERE table_schema = DATABASE() AND table_type = 'BASE TABLE'");
}

static GPtrArray *indexes(Client *client, const char *name, GError **error)
{
    g_autofree char *match = catalog_match(name);
    return client_query(
        client, error,
        "SELECT MAX(IF(seq_in_index = 1, column_name, '')), index_name = 'PRIMARY', "
        "CONCAT(IF(index_name = 'PRIMARY', 'PRIMARY KEY ', IF(MAX(non_unique), '', 'UNIQUE ')), "
        "'(', GROUP_CONCAT(IFNULL(column_name, '?') ORDER BY seq_in_index SEPARATOR ', '), ')') "
        "FROM information_schema.statistics WHERE %s GROUP BY index_name ORDER BY 3",
        match);
}

static char *definition(Client *client, const char *name, GError **error)
{
    g_autofree char *match = catalog_match(name);
    g_autofree char *triggers = sql_tables_text(client_query(
        client, error,
        "SELECT COUNT(*) FROM (SELECT event_object_schema AS table_schema, event_object_table AS "
        "table_name FROM information_schema.triggers) AS t WHERE %s",
        match));
    g_autoptr(GPtrArray) rows =
        triggers ? client_query(client, error, "SHOW CREATE TABLE %s", name) : NULL;
    if (!rows)
        return NULL;
    g_autofree char *text =
        g_strconcat(triggers, rows->len > 0 ? ((char **)rows->pdata[0])[1] : "", NULL);
    g_autoptr(GRegex) incidental =
        g_regex_new(" AUTO_INCREMENT=\\d+| COMMENT='([^']|'')*'", G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(incidental, text, -1, 0, "", 0, error);
}

static GPtrArray *engine(Client *client, const char *name, GError **error)
{
    return ask_catalog(client, "SELECT engine FROM information_schema.tables WHERE", name, error);
}

static char *read_comment(Client *client, const char *name, GError **error)
{
    return sql_tables_text(ask_catalog(
        client, "SELECT table_comment FROM information_schema.tables WHERE", name, error));
}

static bool write_comment(Client *client, const char *name, const char *comment, GError **error)
{
    g_autofree char *head = g_strdup_printf("ALTER TABLE %s COMMENT = ", name);
    return sql_tables_run_with_text(client, head, comment, error);
}

static bool is_read_only(Client *client)
{
    /* Each gives a row if so. MariaDB and the versions of MySQL each know only some of them. */
    static const char *const questions[] = {
        "SELECT 1 FROM DUAL WHERE CONCAT(@@read_only) NOT IN ('0', 'OFF')",
        "SHOW ALL SLAVES STATUS", "SHOW REPLICA STATUS", "SHOW SLAVE STATUS"};
    for (size_t i = 0; i < G_N_ELEMENTS(questions) && client_link(client)->fd >= 0; i++) {
        g_autoptr(GPtrArray) rows = client_query(client, NULL, "%s", questions[i]);
        if (rows && (rows->len > 0 || i > 0))
            return rows->len > 0;
    }
    return false;
}

static bool try_lock(Client *client, const char *const *names, bool *locked, GError **error)
{
    const char *database = client_endpoint(client)->database;
    int64_t taken = 1;
    for (; *names && taken; names++) {
        /* A lock's name holds at most 64 characters, and is the same for the whole server. */
        g_autofree char *whole = strchr(*names, '.')
                                     ? g_strdup(*names)
                                     : g_strjoin(".", database ? database : "", *names, NULL);
        g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_MD5, whole, -1);
        if (!sql_tables_numbers(
                client_query(client, error, "SELECT GET_LOCK('loadline:%s', 0)", digest), &taken,
                1))
            return false;
    }
    *locked = taken;
    return taken || sql_tables_done(client_query(client, error, "DO RELEASE_ALL_LOCKS()"));
}

/* Where the server demands a primary key, a table without one gets the invisible key that MySQL
 * itself adds under sql_generate_invisible_primary_key. No statement needs to know of it. */
static bool define(Client *client, const Request *request, GError **error)
{
    g_autoptr(GError) refusal = NULL;
    if (client_run(client, request, &refusal))
        return true;
    g_autoptr(GString) sql = g_string_new(NULL);
    if ((fault_is(client, "1173") || fault_is(client, "3750")) &&
        sql_text_with_placeholders(sql, request, SQL_QUESTION_MARKS) == 0 &&
        g_regex_match_simple("^\\s*CREATE\\s+TABLE\\s[^(]*\\(", sql->str, G_REGEX_CASELESS, 0)) {
        g_string_insert(sql, strchr(sql->str, '(') + 1 - sql->str,
                        ADDED_KEY
                        " BIGINT UNSIGNED NOT NULL AUTO_INCREMENT INVISIBLE PRIMARY KEY, ");
        if (sql_tables_done(client_query(client, NULL, "%s", sql->str)))
            return true;
    }
    g_propagate_error(error, g_steal_pointer(&refusal));
    return false;
}

static bool run_locking(Client *client, const char *verb, const char *name, GError **error)
{
    return sql_tables_done(client_query(client, error, "SET SESSION lock_wait_timeout = 60")) &&
           sql_tables_done(client_query(client, error, "%s %s", verb, name));
}

static bool drop(Client *client, const char *name, GError **error)
{
    return run_locking(client, "DROP TABLE IF EXISTS", name, error);
}

static bool empty(Client *client, const char *name, GError **error)
{
    return run_locking(client, "TRUNCATE TABLE", name, error);
}

/* The rows of one multi-row INSERT. */
typedef struct {
    char *head; /* up to the first value */
    uint32_t width;
    uint32_t capacity; /* in values, like the next */
    uint32_t count;
    size_t bytes;
    Value *values;
    Segment *segments;
    GStringChunk *texts;
    enum { BATCH_UNPREPARED, BATCH_PREPARED, BATCH_TEXT_ONLY } state;
} Batch;

static void batch_init(Batch *batch, const DataTable *table, bool text_only)
{
    g_autofree char *names = g_strjoinv(", ", (char **)table->columns);
    uint32_t width = g_strv_length((char **)table->columns);
    uint32_t capacity = MAX(1, CLIENT_MAX_VALUES / width) * width;
    *batch = (Batch){
        .head = g_strdup_printf("INSERT INTO %s (%s) VALUES (", table->name, names),
        .width = width,
        .capacity = capacity,
        .values = g_new0(Value, capacity),
        .segments = g_new(Segment, capacity + 1),
        .texts = g_string_chunk_new(MAX_BATCH_BYTES / 16),
        .state = text_only ? BATCH_TEXT_ONLY : BATCH_UNPREPARED,
    };
}

static void batch_clear(Batch *batch)
{
    g_free(batch->head);
    g_free(batch->values);
    g_free(batch->segments);
    g_string_chunk_free(batch->texts);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Batch, batch_clear)

static void batch_add(Batch *batch, const Request *row)
{
    for (uint32_t i = 0; i < batch->width; i++) {
        Value value = row->values[i];
        if (value.type == VALUE_TEXT) {
            value.text = g_string_chunk_insert_len(batch->texts, value.text, value.length);
            batch->bytes += value.length;
        }
        const char *before = batch->count == 0 ? batch->head : i == 0 ? "),(" : ",";
        batch->segments[batch->count] = (Segment){before, strlen(before), HOLE_VALUE};
        batch->values[batch->count++] = value;
    }
}

/* Parsing the rows as text would be a third of the server's work, so a full batch is prepared. */
static bool batch_send(Batch *batch, Client *client, GError **error)
{
    batch->segments[batch->count] = (Segment){")", 1, HOLE_NONE};
    const Statement statement = {batch->segments, STATEMENT_WRITE, .source = batch->head};
    Request request = {&statement, 0, batch->values, batch->count};
    bool is_full = batch->count == batch->capacity;
    if (is_full && batch->state == BATCH_UNPREPARED) {
        g_autoptr(GError) refusal = NULL;
        batch->state =
            client_prepare(client, &request, &refusal) ? BATCH_PREPARED : BATCH_TEXT_ONLY;
        if (refusal && !fault_is(client, "1461")) { /* max_prepared_stmt_count */
            g_propagate_error(error, g_steal_pointer(&refusal));
            return false;
        }
    }
    if (!is_full || batch->state != BATCH_PREPARED)
        request.handle = REQUEST_AS_TEXT;
    bool sent = client_run(client, &request, error);
    batch->count = 0;
    batch->bytes = 0;
    g_string_chunk_clear(batch->texts);
    return sent;
}

static bool send_word(Client *client, const char *word, StatementKind kind, GError **error)
{
    const Segment segment = {word, strlen(word), HOLE_NONE};
    const Statement statement = {.segments = &segment, .kind = kind, .source = word};
    return client_run(client, &(Request){&statement, REQUEST_AS_TEXT}, error);
}

static bool load(Client *client, const Chunk *chunk, GError **error)
{
    /* unique_checks stays on. With both off MariaDB loads no faster, and locks the whole table. */
    if (!sql_tables_done(client_query(client, error, "SET SESSION foreign_key_checks = 0")) ||
        !send_word(client, "BEGIN", STATEMENT_BEGIN, error))
        return false;
    g_auto(Batch) batch;
    batch_init(&batch, chunk->table, client_endpoint(client)->driver->text_only != NULL);
    for (uint64_t number = chunk->first; number <= chunk->last; number++) {
        const Request *row = chunk->source.row(&chunk->source, number, error);
        if (!row)
            return false;
        batch_add(&batch, row);
        bool is_due = batch.count == batch.capacity || batch.bytes > MAX_BATCH_BYTES;
        if ((is_due || number == chunk->last) && !batch_send(&batch, client, error))
            return false;
    }
    return send_word(client, "COMMIT", STATEMENT_COMMIT, error);
}

static bool analyze(Client *client, const DataTable *table, GError **error)
{
    return sql_tables_done(client_query(client, error, "ANALYZE TABLE %s", table->name));
}

static bool size(Client *client, const char *const *names, bool analyzes, uint64_t *bytes,
                 GError **error)
{
    for (; *names; names++) {
        /* The catalog's sizes are those of the last ANALYZE, which a reader may be denied. */
        g_autoptr(GError) refusal = NULL;
        if (analyzes &&
            !sql_tables_done(client_query(client, &refusal, "ANALYZE LOCAL TABLE %s", *names)) &&
            client_link(client)->fault.class == FAULT_LOST) {
            g_propagate_error(error, g_steal_pointer(&refusal));
            return false;
        }
        g_autofree char *match = catalog_match(*names);
        int64_t taken;
        if (!sql_tables_numbers(client_query(client, error,
                                             "SELECT data_length + index_length "
                                             "FROM information_schema.tables WHERE %s",
                                             match),
                                &taken, 1))
            return false;
        *bytes += (uint64_t)taken;
    }
    return true;
}

static bool warm(Client *client, const DataTable *table, Piece piece, GError **error)
{
    enum { INDEX_NAME = 5 };
    g_autofree char *match = catalog_match(table->name);
    g_autoptr(GPtrArray) trees = client_query(
        client, error,
        "SELECT CONCAT('FORCE INDEX (`', REPLACE(index_name, '`', '``'), '`)'), "
        "CONCAT('`', REPLACE(column_name, '`', '``'), '`'), data_type, 'true', '', index_name "
        "FROM (SELECT index_name, column_name FROM information_schema.statistics "
        "WHERE %s AND seq_in_index = 1 AND index_type = 'BTREE') AS i "
        "JOIN (SELECT column_name, data_type FROM information_schema.columns WHERE %s) AS c "
        "USING (column_name)",
        match, match);
    if (!trees || !sql_tables_warm_indexes(client, table, trees, piece, error))
        return false;

    /* The rows lie in the primary key. Without one, only a scan reaches them. */
    bool has_read_rows = piece.number > 0;
    for (guint i = 0; i < trees->len; i++)
        has_read_rows |= g_str_equal(((char **)trees->pdata[i])[INDEX_NAME], "PRIMARY");
    return has_read_rows ||
           sql_tables_done(client_query(client, error,
                                        "SELECT * FROM %s USE INDEX () LIMIT 1 OFFSET %" PRIu64,
                                        table->name, piece.max_rows));
}

const DriverTables mysql_tables = {
    .ping = "SELECT 1",
    .create_database = create_database,
    .columns = columns,
    .list = list,
    .check_key = sql_tables_check_key,
    .engine = engine,
    .define = define,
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
    .probation_ns = 1100 * NS_PER_MS, /* just over the usual innodb_old_blocks_time */
};
