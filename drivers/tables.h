/* What a driver does with one table, or with the keys under one prefix. src/data decides what is to
 * be done, and calls these on several threads, each with a client of its own. */
#pragma once

#include "client.h"
#include "scenario/scenario.h"

/* Keys under this are loadline's by their name, which no eviction can take away. */
#define TABLES_OWN_PREFIX "loadline:"

/* Makes a table's rows. A row is valid until the next is asked for, and NULL on error. */
typedef struct RowSource {
    const Request *(*row)(const struct RowSource *source, uint64_t number, GError **error);
    void *data;
    size_t table;
    uint64_t seed;
} RowSource;

typedef struct {
    const DataTable *table;
    RowSource source;
    uint64_t first, last; /* row numbers, both included */
} Chunk;

/* How much of a table is there. */
typedef struct {
    bool is_unknown;     /* nothing tells, and the rest is not set */
    uint64_t reached;    /* the highest of the rows asked for that is there */
    uint64_t largest_id; /* the highest of all */
    double deleted;      /* the share that is missing from a sample below `reached` */
    bool is_other_size;  /* no value in that sample is as long as the scenario makes it */
} Fill;

/* What a table's contents tell of who made it. */
typedef enum {
    CONTENTS_NONE,
    CONTENTS_GENERATED, /* texts that only the scenario would have made, under any seed */
    CONTENTS_UNKNOWN,
} Contents;

/* NAN where it is not known. */
typedef struct {
    double rows;
    double bytes;
} Extent;

/* Piece `number`, from 0, of `count` equal ones. */
typedef struct {
    uint32_t number;
    uint32_t count;
    uint64_t max_rows; /* of an index that cannot be cut, which is read with the first piece */
} Piece;

struct DriverTables {
    /* A statement that is answered at once, asked while others run without a deadline. NULL where
     * none runs long, so that all keep the usual deadline. */
    const char *ping;

    /* Makes the endpoint's database if it is known to be missing. May be NULL. */
    bool (*create_database)(const Endpoint *endpoint, bool *created, GError **error);

    /* The rows {column, type}, or none when there is no such table. This and the next four are NULL
     * where there are no columns. */
    GPtrArray *(*columns)(Client *client, const char *name, GError **error);

    /* The names of the database's tables, a row each. */
    GPtrArray *(*list)(Client *client, GError **error);

    /* Fails if the key's column cannot count the rows. */
    bool (*check_key)(Client *client, const DataTable *table, GError **error);

    /* The rows {first column, "1" for the primary key or else "0", a text such as UNIQUE (a, b)},
     * in the order of those texts. */
    GPtrArray *(*indexes)(Client *client, const char *name, GError **error);

    /* A text that changes with whatever a user may have altered and dropping the table would lose.
     */
    char *(*definition)(Client *client, const char *name, GError **error);

    /* One row {storage engine}, or none. NULL where there is no choice. */
    GPtrArray *(*engine)(Client *client, const char *name, GError **error);

    /* Sends a statement of a section that makes the data. NULL to send it as it is. */
    bool (*define)(Client *client, const Request *request, GError **error);

    bool (*recognise)(Client *client, const DataTable *table, const RowSource *source,
                      Contents *contents, GError **error);

    /* A text that stays with a table and goes when that is dropped. It is "" where there is none.
     */
    char *(*read_comment)(Client *client, const char *name, GError **error);
    bool (*write_comment)(Client *client, const char *name, const char *comment, GError **error);

    /* Whether the server is read-only or a replica, even if this user could write to it. False if
     * it does not say. */
    bool (*is_read_only)(Client *client);

    /* Takes a lock on all of the names, NULL-terminated, or on none, without waiting. It is held
     * until the client's connection ends, so that a process that is killed leaves none behind. */
    bool (*try_lock)(Client *client, const char *const *names, bool *locked, GError **error);

    /* By index probes. With `may_scan`, a table without a key is counted as far as its size. */
    bool (*measure)(Client *client, const DataTable *table, const RowSource *source, bool may_scan,
                    Fill *fill, GError **error);

    /* The mark that an unfinished load leaves on the server. */
    bool (*set_mark)(Client *client, const char *name, bool marked, GError **error);
    bool (*has_mark)(Client *client, const char *name, bool *marked, GError **error);

    /* Comes before that many connections, on all machines together, load or measure. From then on
     * their writes fail before the server would evict data that is not loadline's. NULL where a
     * server never does that. */
    bool (*guard)(Client *client, uint64_t connections, uint32_t pipeline, uint32_t machines,
                  GError **error);

    bool (*drop)(Client *client, const char *name, GError **error);
    bool (*empty)(Client *client, const char *name, GError **error); /* keeps its definition */
    bool (*load)(Client *client, const Chunk *chunk, GError **error);

    /* After the rows and indexes: counters and statistics. May be NULL. */
    bool (*analyze)(Client *client, const DataTable *table, GError **error);

    /* Of all the names together, NULL-terminated. Without `analyzes` the server's statistics stay
     * as they are, and may be out of date. */
    bool (*size)(Client *client, const char *const *names, bool analyzes, uint64_t *bytes,
                 GError **error);

    /* Fills in an extent for each of the tables, which exist. It may scan them. The rows of a large
     * table with a key are estimated to within 1%, and equal tables give equal figures. */
    bool (*count)(Client *client, const DataTable *tables, size_t count, bool analyzes,
                  Extent *extents, GError **error);

    /* Reads a piece of a table and of each of its indexes into the pool. NULL where all data is
     * always in memory. */
    bool (*warm)(Client *client, const DataTable *table, Piece piece, GError **error);

    /* A full pool keeps a page only if it is read a second time this much later; or 0. */
    uint64_t probation_ns;
};
