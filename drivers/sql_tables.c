#include "sql_tables.h"

#include "text_shape.h"

#include <inttypes.h>

enum {
    SAMPLE_IDS = 200,
    MAX_COUNTED_ROWS = 10000, /* of a table without a key, where scanning is not allowed */
    COMPARED_ROWS = 1000,
    MAX_COUNTED_IDS = 100000, /* a wider range of keys is sampled */
    WINDOWS = 128,
    WINDOW_IDS = 100,
    MAX_SCANNED_BYTES = 256 << 20, /* of a table whose size the scenario does not give */
    MARK_NAME_CHARS = 32, /* with the rest of a mark's name, within the servers' limit of 63 */
};

static const struct {
    const char *type;
    unsigned bits;
} INTEGER_TYPES[] = {{"tinyint", 7}, {"smallint", 15}, {"mediumint", 23},
                     {"int", 31},    {"integer", 31},  {"bigint", 63}};

/* The largest value of a type such as "int(11) unsigned", or 0 if it is no integer. */
static uint64_t integer_limit(const char *type)
{
    g_autofree char *name = g_strndup(type, strcspn(type, "( "));
    unsigned sign_bit = strstr(type, "unsigned") ? 1 : 0;
    for (size_t i = 0; i < G_N_ELEMENTS(INTEGER_TYPES); i++)
        if (g_str_equal(name, INTEGER_TYPES[i].type))
            return UINT64_MAX >> (64 - INTEGER_TYPES[i].bits - sign_bit);
    return 0;
}

static const DriverTables *tables_of(const Client *client)
{
    return client_endpoint(client)->driver->tables;
}

bool sql_tables_done(GPtrArray *rows)
{
    return sql_tables_numbers(rows, NULL, 0);
}

bool sql_tables_numbers(GPtrArray *rows, int64_t *numbers, size_t count)
{
    if (!rows)
        return false;
    char **row = rows->len > 0 ? rows->pdata[0] : NULL;
    for (size_t i = 0; i < count; i++)
        numbers[i] = row && *row ? g_ascii_strtoll(*row++, NULL, 10) : 0;
    g_ptr_array_unref(rows);
    return true;
}

char *sql_tables_text(GPtrArray *rows)
{
    if (!rows)
        return NULL;
    char *text = g_strdup(rows->len > 0 ? *(char **)rows->pdata[0] : "");
    g_ptr_array_unref(rows);
    return text;
}

bool sql_tables_run_with_text(Client *client, const char *head, const char *text, GError **error)
{
    const Segment segments[] = {{head, strlen(head), HOLE_VALUE}, {"", 0, HOLE_NONE}};
    const Statement statement = {segments, STATEMENT_OTHER, .source = head};
    const Value value = {VALUE_TEXT, .length = (uint32_t)strlen(text), .text = text};
    return client_run(client, &(Request){&statement, REQUEST_AS_TEXT, &value, 1}, error);
}

static char *quote_identifier(const char *name, const char *quote)
{
    g_auto(GStrv) parts = g_strsplit(name, quote, 0);
    g_autofree char *doubled = g_strconcat(quote, quote, NULL);
    g_autofree char *inside = g_strjoinv(doubled, parts);
    return g_strconcat(quote, inside, quote, NULL);
}

bool sql_tables_create_database(const Endpoint *endpoint, const SqlDatabases *databases,
                                bool *created, GError **error)
{
    g_autofree char *via = g_strdup(databases->via);
    Endpoint elsewhere = *endpoint;
    elsewhere.database = via;
    g_autoptr(Client) client = client_open(&elsewhere, 1, CLIENT_DEFAULT_TIMEOUT_NS, NULL);
    g_autoptr(GPtrArray) names = client ? client_query(client, NULL, "%s", databases->list) : NULL;
    bool is_missing = names != NULL;
    for (guint i = 0; is_missing && i < names->len; i++)
        is_missing = !g_str_equal(*(char **)names->pdata[i], endpoint->database);
    *created = false;
    if (!is_missing)
        return true;

    g_autofree char *name = quote_identifier(endpoint->database, databases->quote);
    *created = sql_tables_done(client_query(client, error, "CREATE DATABASE %s", name));
    if (!*created)
        g_prefix_error(error,
                       "the database %s is missing or closed to this user: have an administrator "
                       "create it and grant it to you, as loadline could not: ",
                       name);
    return *created;
}

bool sql_tables_check_key(Client *client, const DataTable *table, GError **error)
{
    g_autoptr(GPtrArray) columns = tables_of(client)->columns(client, table->name, error);
    for (guint i = 0; columns && table->key && i < columns->len; i++) {
        char **column = columns->pdata[i];
        uint64_t limit = integer_limit(column[1]);
        if (g_ascii_strcasecmp(column[0], table->key) == 0 && limit && table->rows > limit)
            return error_usage(error,
                               "%s cannot hold %" PRIu64 " rows, as its column %s (%s) ends at "
                               "%" PRIu64 ": ask for more tables of fewer rows",
                               table->name, table->rows, column[0], column[1], limit);
    }
    return columns != NULL;
}

/* Rows from both ends of the table. A user may have added some after those that were generated. */
static GPtrArray *sample_column(Client *client, const DataTable *table, const char *column,
                                GError **error)
{
    const char *name = table->name;
    if (!table->key)
        return client_query(client, error, "SELECT %s FROM %s LIMIT %d", column, name,
                            COMPARED_ROWS);
    return client_query(client, error,
                        "(SELECT %s FROM %s ORDER BY %s LIMIT %d) UNION ALL "
                        "(SELECT %s FROM %s ORDER BY %s DESC LIMIT %d)",
                        column, name, table->key, COMPARED_ROWS, column, name, table->key,
                        COMPARED_ROWS);
}

/* Adds the length of the column's texts to `evidence` if they fit, and spoils it if one does not.
 */
static bool compare_column(Client *client, const DataTable *table, const RowSource *source,
                           size_t column, double *evidence, GError **error)
{
    g_auto(TextShape) shape = {0};
    if (!text_shape_learn(&shape, table, *source, column, error))
        return false;
    if (!shape.sample)
        return true;
    g_autoptr(GPtrArray) rows = sample_column(client, table, table->columns[column], error);
    bool has_fit = false;
    for (guint i = 0; rows && i < rows->len; i++) {
        const char *text = g_strchomp(*(char **)rows->pdata[i]);
        if (text_shape_fits(&shape, text))
            has_fit = true;
        else if (*text)
            *evidence = -INFINITY;
    }
    *evidence += has_fit ? (double)shape.sample->len : 0;
    return rows != NULL;
}

bool sql_tables_recognise(Client *client, const DataTable *table, const RowSource *source,
                          Contents *contents, GError **error)
{
    int64_t has_rows;
    if (!sql_tables_numbers(client_query(client, error, "SELECT 1 FROM %s LIMIT 1", table->name),
                            &has_rows, 1))
        return false;
    double evidence = 0;
    for (size_t i = 0; has_rows && table->columns[i]; i++)
        if (!compare_column(client, table, source, i, &evidence, error))
            return false;
    *contents = !has_rows                             ? CONTENTS_NONE
                : evidence >= TEXT_SHAPE_MIN_EVIDENCE ? CONTENTS_GENERATED
                                                      : CONTENTS_UNKNOWN;
    return true;
}

static bool count_rows(Client *client, const DataTable *table, bool may_scan, Fill *fill,
                       GError **error)
{
    uint64_t limit = may_scan ? table->rows : MIN(table->rows, MAX_COUNTED_ROWS);
    int64_t count;
    if (!sql_tables_numbers(client_query(client, error,
                                         "SELECT COUNT(*) FROM (SELECT 1 FROM %s LIMIT %" PRIu64
                                         ") AS head",
                                         table->name, limit),
                            &count, 1))
        return false;
    fill->reached = (uint64_t)count == limit ? table->rows : (uint64_t)count;
    return true;
}

bool sql_tables_measure(Client *client, const DataTable *table, const RowSource *source,
                        bool may_scan, Fill *fill, GError **error)
{
    (void)source;
    const char *name = table->name, *key = table->key;
    if (!key)
        return count_rows(client, table, may_scan, fill, error);

    /* Two maxima, as ids that clients made may lie far above a table that is too small. */
    int64_t largest[2];
    if (!sql_tables_numbers(client_query(client, error,
                                         "SELECT (SELECT MAX(%s) FROM %s), "
                                         "(SELECT MAX(%s) FROM %s WHERE %s <= %" PRIu64 ")",
                                         key, name, key, name, key, table->rows),
                            largest, 2))
        return false;
    fill->largest_id = (uint64_t)MAX(0, largest[0]);
    fill->reached = (uint64_t)MAX(0, largest[1]);
    if (fill->reached == 0)
        return true;

    uint64_t sample = MIN(fill->reached, SAMPLE_IDS), before = (fill->reached - sample) / 2;
    int64_t found;
    if (!sql_tables_numbers(client_query(client, error,
                                         "SELECT COUNT(DISTINCT %s) FROM %s "
                                         "WHERE %s BETWEEN %" PRIu64 " AND %" PRIu64,
                                         key, name, key, before + 1, before + sample),
                            &found, 1))
        return false;
    fill->deleted = 1 - (double)found / (double)sample;
    return true;
}

static bool add_count(Client *client, const DataTable *table, const char *where, double *rows,
                      GError **error)
{
    int64_t found = 0;
    bool counted = sql_tables_numbers(
        client_query(client, error, "SELECT COUNT(*) FROM %s WHERE %s", table->name, where), &found,
        1);
    *rows += (double)found;
    return counted;
}

/* Adds the rows whose keys are above `after` and at most `last`. */
static bool count_range(Client *client, const DataTable *table, uint64_t after, uint64_t last,
                        double *rows, GError **error)
{
    g_autoptr(GString) where = g_string_new(NULL);
    if (last - after > MAX_COUNTED_IDS) {
        uint64_t step = (last - after) / WINDOWS;
        for (uint64_t i = 0, first = after + step / 2; i < WINDOWS; i++, first += step)
            g_string_append_printf(where, "%s%s BETWEEN %" PRIu64 " AND %" PRIu64, i ? " OR " : "",
                                   table->key, first, first + WINDOW_IDS - 1);
        double found = 0;
        if (!add_count(client, table, where->str, &found, error))
            return false;
        /* Keys that lie far apart or in clumps cannot be sampled. */
        double density = found / (WINDOWS * WINDOW_IDS);
        if (density > 0.5) {
            *rows += round(density * (double)(last - after));
            return true;
        }
    }
    g_string_printf(where, "%s > %" PRIu64 " AND %s <= %" PRIu64, table->key, after, table->key,
                    last);
    return last == after || add_count(client, table, where->str, rows, error);
}

static bool count_table(Client *client, const DataTable *table, Extent *extent, GError **error)
{
    extent->rows = table->rows == 0 && extent->bytes > MAX_SCANNED_BYTES ? NAN : 0;
    if (isnan(extent->rows))
        return true;
    if (!table->key || table->rows == 0)
        return add_count(client, table, "1 = 1", &extent->rows, error);
    int64_t largest;
    g_autofree char *below = g_strdup_printf("%s <= 0", table->key);
    return sql_tables_numbers(
               client_query(client, error, "SELECT MAX(%s) FROM %s", table->key, table->name),
               &largest, 1) &&
           add_count(client, table, below, &extent->rows, error) &&
           count_range(client, table, 0, table->rows, &extent->rows, error) &&
           count_range(client, table, table->rows, MAX(table->rows, (uint64_t)MAX(largest, 0)),
                       &extent->rows, error);
}

bool sql_tables_count(Client *client, const DataTable *tables, size_t count, bool analyzes,
                      Extent *extents, GError **error)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t bytes = 0;
        if (!tables_of(client)->size(client, (const char *[]){tables[i].name, NULL}, analyzes,
                                     &bytes, error))
            return false;
        extents[i].bytes = (double)bytes;
        if (!count_table(client, &tables[i], &extents[i], error))
            return false;
    }
    return true;
}

/* A mark is an empty table beside the one that it marks. */
static char *mark_name(const char *name)
{
    const char *dot = strrchr(name, '.');
    const char *own = dot ? dot + 1 : name;
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_MD5, own, -1);
    return g_strdup_printf("%.*sloadline_unfinished_%s", (int)(own - name), name,
                           strlen(own) > MARK_NAME_CHARS ? digest : own);
}

bool sql_tables_set_mark(Client *client, const char *name, bool marked, GError **error)
{
    g_autofree char *mark = mark_name(name);
    if (!marked)
        return tables_of(client)->drop(client, mark, error);
    return sql_tables_done(client_query(
        client, error, "CREATE TABLE IF NOT EXISTS %s (unfinished INTEGER PRIMARY KEY)", mark));
}

bool sql_tables_has_mark(Client *client, const char *name, bool *marked, GError **error)
{
    g_autofree char *mark = mark_name(name);
    g_autoptr(GPtrArray) columns = tables_of(client)->columns(client, mark, error);
    *marked = columns && columns->len > 0;
    return columns != NULL;
}

static int64_t cut(const int64_t range[2], uint32_t piece, uint32_t pieces)
{
    uint64_t width = ((uint64_t)range[1] - (uint64_t)range[0]) / pieces;
    return (int64_t)((uint64_t)range[0] + width * piece);
}

static bool warm_index(Client *client, const DataTable *table, char **index, Piece piece,
                       GError **error)
{
    enum { HINT, COLUMN, TYPE, CONDITION, ORDER };
    g_assert(piece.count > 0);
    const char *column = index[COLUMN];
    g_autoptr(GString) where = g_string_new(index[CONDITION]);

    /* Only integers can be cut into ranges, so any other index is read with the first piece. */
    int64_t range[2] = {0};
    if (integer_limit(index[TYPE]) &&
        !sql_tables_numbers(client_query(client, error, "SELECT MIN(%s), MAX(%s) FROM %s WHERE %s",
                                         column, column, table->name, where->str),
                            range, 2))
        return false;
    /* Ids that clients made may lie far outside those that hold nearly all the rows. */
    g_autofree char *bare = g_strstrip(g_strdelimit(g_strdup(column), "`\"", ' '));
    if (table->key && table->rows && g_ascii_strcasecmp(bare, table->key) == 0 &&
        integer_limit(index[TYPE])) {
        range[0] = 1;
        range[1] = (int64_t)table->rows;
    }
    bool is_cut = (uint64_t)range[1] - (uint64_t)range[0] >= piece.count;
    if (!is_cut && piece.number > 0)
        return true;
    /* This lets MySQL use the index at all, but would have made it scan for the range above. */
    g_string_append_printf(where, " AND %s IS NOT NULL", column);
    if (is_cut && piece.number > 0)
        g_string_append_printf(where, " AND %s >= %" PRId64, column,
                               cut(range, piece.number, piece.count));
    if (is_cut && piece.number + 1 < piece.count)
        g_string_append_printf(where, " AND %s < %" PRId64, column,
                               cut(range, piece.number + 1, piece.count));
    /* The offset makes the server walk the index without sending its rows. */
    return sql_tables_done(
        client_query(client, error, "SELECT %s FROM %s %s WHERE %s %s LIMIT 1 OFFSET %" PRIu64,
                     column, table->name, index[HINT], where->str, index[ORDER], piece.max_rows));
}

bool sql_tables_warm_indexes(Client *client, const DataTable *table, const GPtrArray *indexes,
                             Piece piece, GError **error)
{
    for (guint i = 0; i < indexes->len; i++)
        if (!warm_index(client, table, indexes->pdata[i], piece, error))
            return false;
    return true;
}
