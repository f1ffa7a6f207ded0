/* A server's log of statements, read entry by entry through a window of fixed size. */
#pragma once

#include "base/error.h"

#include <string.h>

typedef struct {
    const char *at;
    size_t length;
} Span;

static inline Span span_between(const char *start, const char *end)
{
    return (Span){start, (size_t)(end - start)};
}

static inline bool span_is(Span span, const char *text)
{
    return span.length == strlen(text) && g_ascii_strncasecmp(span.at, text, span.length) == 0;
}

/* Moves *at past `text`, if that stands there. */
static inline bool log_skip(const char **at, const char *text)
{
    bool matches = strncmp(*at, text, strlen(text)) == 0;
    *at += matches ? strlen(text) : 0;
    return matches;
}

static inline const char *log_next_line(const char *at, const char *end)
{
    const char *newline = memchr(at, '\n', (size_t)(end - at));
    return newline ? newline + 1 : end;
}

static inline bool log_starts_date(const char *at)
{
    return strspn(at, "0123456789") == 4 && at[4] == '-' && strspn(at + 5, "0123456789") == 2 &&
           at[7] == '-';
}

typedef enum { SERVER_MYSQL, SERVER_PGSQL, SERVER_REDIS } Server;

typedef enum {
    ENTRY_OTHER, /* nothing that a workload is made from */
    ENTRY_BROKEN,
    ENTRY_STATEMENT,
    ENTRY_ERROR, /* the connection's statement has failed; its text is given if the log has it */
    ENTRY_CONNECT,
    ENTRY_QUIT,
} EntryType;

/* It is valid until the next is read. What the log does not say is empty. */
typedef struct {
    EntryType type;
    Span connection;
    Span database;
    Span time;
    const GString *text;
    const GString *parameters; /* PostgreSQL's, as in $1 = 'a', $2 = NULL */
    double duration_s;         /* or NAN */
    bool was_prepared;
    bool has_failed;
} Entry;

/* Where a format puts what it has to decode or to remember. */
typedef struct {
    GString *text;
    GString *detail;
    GString *database;
} LogBuffers;

typedef struct {
    const char *name;
    Server server;
    bool (*starts_entry)(const char *line, const char *end);

    /* Reads the entry that starts at `at`, and returns its end. A NUL follows `end`. */
    const char *(*read)(const char *at, const char *end, LogBuffers *buffers, Entry *entry);
} LogFormat;

extern const LogFormat log_mysql_slow, log_mysql_general, log_pgsql_stderr, log_pgsql_csv,
    log_pgsql_json, log_redis_monitor;

/* By Server: the settings that give a usable log. */
extern const char *const log_advice[];

typedef struct {
    const LogFormat *format; /* of the latest file */
    double seconds;          /* that the files cover */
    void (*take)(void *data, const Entry *entry);
    void *data;
} Log;

/* Passes on each entry of a file, or of standard input for "-". */
bool log_read(Log *log, const char *path, GError **error);
