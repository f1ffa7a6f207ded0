/* A logged statement, split into its shape and its values. */
#pragma once

#include "capture/log.h"

/* In a shape's text. The marks of a list stand around one element, and only once in a statement. */
enum { MARK_VALUE = 1, MARK_SPLICE, MARK_LIST, MARK_END_LIST };

/* What a statement is, or else why it is left out. */
typedef enum {
    QUERY_READ,
    QUERY_WRITE,
    QUERY_BEGIN,
    QUERY_END,
    QUERY_SAVEPOINT,
    QUERY_LOCAL_SETTING,   /* it lasts as long as its transaction */
    QUERY_CONNECT_SETTING, /* later statements depend on it, so each connection needs it */
    QUERY_AUTOCOMMIT,
    QUERY_USE,
    QUERY_SESSION,
    QUERY_BLOCKING,
    QUERY_SCRIPT,
    QUERY_OTHER_DATABASE,
    QUERY_RARE,

    /* One of these takes its whole transaction with it. */
    QUERY_ADMINISTRATION,
    QUERY_WITHOUT_VALUES,
    QUERY_UNREADABLE,
    QUERY_FAILED,
    QUERY_UNFINISHED,
    QUERY_TOO_LARGE,
    QUERY_KINDS
} QueryKind;

/* A scenario's statement takes 65,535. */
enum { QUERY_MAX_VALUES = 60000 };

typedef struct {
    QueryKind kind;
    GString *shape;
    GString *values; /* literals as scenario/value_file.h has them, each ended by NUL */
    GString *scratch;
} Query;

/* Reads the statement at `at` in the entry's text, and returns where the next one starts. Its shape
 * is empty if there is none. Its kind is QUERY_READ unless there is a fault in it. */
const char *query_read_sql(Query *query, const Entry *entry, const char *at, Server server);

/* Tells the kinds of SQL statements by their shapes, and remembers a bounded number of them. */
typedef struct QueryKinds QueryKinds;
QueryKinds *query_kinds_new(void);
void query_kinds_free(QueryKinds *kinds);
QueryKind query_kind(QueryKinds *kinds, const GString *shape);

/* Reads a command as MONITOR quotes it, and tells its kind. */
void query_read_command(Query *query, const Entry *entry);

/* What the places for values in a statement's shape are for, as far as its text tells. */

/* Whether an inserted value must be new. A log does not show the keys, so names have to. */
typedef enum {
    KEY_NO,
    KEY_ID,    /* it is named id, or after its table */
    KEY_NAMED, /* such as email: a key if its values all differ */
    KEY_FIRST, /* the first of an INSERT that names no columns: the same */
} KeyGuess;

typedef struct {
    char name[40]; /* of the column that it is compared with or goes into */
    bool is_splice;
    bool is_listed;
    bool can_bind; /* a server can prepare the statement with a placeholder here */
    KeyGuess key;
} QueryHole;

/* An array of QueryHole. */
GArray *holes_find(const char *shape, Server server);

/* Such as select_orders. `text` is a statement as the scenario has it. */
char *holes_statement_name(const char *text, Server server);
