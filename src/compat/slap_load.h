/* The statements of a mysqlslap run, generated or the user's own, and the scenario that sends
 * them: each client goes round the list until it has sent its share. */
#pragma once

#include "base/flags.h"
#include "scenario/scenario.h"

typedef struct {
    char *text;
    bool needs_key; /* the text ends where one of the table's keys belongs */
} SlapQuery;

typedef struct {
    const char *type;  /* as --csv names it */
    char *workload;    /* as results name it */
    bool is_generated; /* this and the next: by --auto-generate-sql */
    bool has_keys;

    GPtrArray *create; /* of texts, like the next three; empty if no schema is to be made */
    GPtrArray *rows;   /* inserts, sent in turn until there are `row_count` */
    GPtrArray *before;
    GPtrArray *after;
    uint64_t row_count;

    GArray *queries;          /* of SlapQuery */
    const char *init_command; /* may be NULL */
    uint64_t commit_every;    /* this and the next two are 0 when not asked for */
    uint64_t queries_each;
    uint64_t queries_in_all;
} SlapLoad;

/* The options outlive the load. */
SlapLoad *slap_load_new(const json_t *options, GError **error);
void slap_load_free(SlapLoad *load);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlapLoad, slap_load_free)

/* The "queries per client" of the report, where 0 means once round the list. */
uint64_t slap_load_share(const SlapLoad *load, uint64_t clients);

/* How many queries each client really sends. */
uint64_t slap_load_count(const SlapLoad *load, uint64_t clients);

/* The same for two loads that send the same. */
char *slap_load_digest(const SlapLoad *load);

/* A transaction is one query. `keys` are rows, each a GStrv. */
Scenario *slap_load_scenario(const SlapLoad *load, uint64_t clients, const GPtrArray *keys,
                             GError **error);

/* What one client sends, on stdout. */
void slap_load_print(const SlapLoad *load, uint64_t clients);
