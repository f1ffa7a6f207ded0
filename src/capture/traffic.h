/* Sorts a log's entries by connection, and each connection's statements into transactions. */
#pragma once

#include "capture/sample.h"

typedef struct {
    bool keeps_writes;
    const char *database; /* the only one to keep, or NULL */
    Log log;
    Sample sample;

    uint64_t statements;            /* in the log, with the entries that could not be read */
    uint64_t left_out[QUERY_KINDS]; /* by the reason */
    uint64_t without_database;      /* kept, though the log does not say whose they are */
    uint64_t cut_parameters;        /* statements with a parameter that ends in three dots */
    double shortest_s;              /* 0 if the log has a statement without its duration */
    double open_connections;        /* summed over the statements */
    bool lacks_connections;         /* it has transactions, and does not say whose */
    GPtrArray *settings;            /* the first of each QUERY_CONNECT_SETTING, as it was logged */

    /* The rest is private. */
    GHashTable *sessions;
    size_t held_bytes;
    QueryKinds *kinds;
    Query query;
    GString *key;
    GString *row;
} Traffic;

/* Then log_read() on its `log` feeds it. */
Traffic *traffic_new(uint64_t most_rows, uint64_t seed);
void traffic_free(Traffic *traffic);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Traffic, traffic_free)

/* After the last file. */
void traffic_end(Traffic *traffic);
