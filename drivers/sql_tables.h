/* The part of DriverTables that plain SQL can do, for the SQL drivers. Table and column names are
 * bare identifiers, so they are safe inside quotes too. */
#pragma once

#include "tables.h"

/* These fit DriverTables as they are. */
bool sql_tables_check_key(Client *client, const DataTable *table, GError **error);
bool sql_tables_recognise(Client *client, const DataTable *table, const RowSource *source,
                          Contents *contents, GError **error);
bool sql_tables_measure(Client *client, const DataTable *table, const RowSource *source,
                        bool may_scan, Fill *fill, GError **error);
bool sql_tables_count(Client *client, const DataTable *tables, size_t count, bool analyzes,
                      Extent *extents, GError **error);
bool sql_tables_set_mark(Client *client, const char *name, bool marked, GError **error);
bool sql_tables_has_mark(Client *client, const char *name, bool *marked, GError **error);

/* Frees what client_query() gave, and tells whether the query succeeded. */
bool sql_tables_done(GPtrArray *rows);

/* The same, keeping the first row's numbers. NULL and no row give 0. */
bool sql_tables_numbers(GPtrArray *rows, int64_t *numbers, size_t count);

/* The same, keeping the first row's first text. No row gives "". */
char *sql_tables_text(GPtrArray *rows);

/* Runs `head` followed by the text as a quoted literal. */
bool sql_tables_run_with_text(Client *client, const char *head, const char *text, GError **error);

typedef struct {
    const char *via;  /* a database that every user may enter, or NULL for none */
    const char *list; /* a query for the names of all databases */
    const char *quote;
} SqlDatabases;

bool sql_tables_create_database(const Endpoint *endpoint, const SqlDatabases *databases,
                                bool *created, GError **error);

/* Reads a piece of each index. A row of `indexes` holds what follows the table's name to choose the
 * index, its first column, that column's type, a condition for its rows, and what follows that. */
bool sql_tables_warm_indexes(Client *client, const DataTable *table, const GPtrArray *indexes,
                             Piece piece, GError **error);
