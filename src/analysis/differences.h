/* What differs between two runs besides their figures. What either does not know is no difference.
 */
#pragma once

#include "model/run.h"

typedef enum {
    DIFFERENCE_KERNEL, /* what a comparison is meant to show the cost of */
    DIFFERENCE_SETUP,  /* hardware, server, client: these confound it */
    DIFFERENCE_LOAD,   /* the sides did different work */
    DIFFERENCE_ACROSS, /* the coordinate whose values are compared */
} DifferenceKind;

extern const char *const difference_kind_names[];

typedef struct {
    DifferenceKind kind;
    char *name;
    char *before;
    char *after;
} Difference;

/* Of Difference, the kernel's first. */
GPtrArray *differences_of_runs(const Run *before, const Run *after);

/* Only those of the measured host and its server. */
GPtrArray *differences_of_servers(const Run *before, const Run *after);

/* Adds the coordinate whose two values are compared. */
void differences_add_across(GPtrArray *differences, const char *name, const char *before,
                            const char *after);

/* Adds how two matched cells differ, under names that are not there yet. The runs tell
 * the value of a setting that only one of the cells has set. */
void differences_add_cells(GPtrArray *differences, const Run *before_run, const Cell *before,
                           const Run *after_run, const Cell *after);

/* The names of those of one kind, joined by commas; "" if there is none. */
char *differences_names(const GPtrArray *differences, DifferenceKind kind);

typedef struct {
    const char *key; /* NULL ends a table */
    const char *name;
} Fact;

/* The facts that are compared, of a Run's hosts.server, server, hosts.client and versions. */
extern const Fact differences_host_facts[], differences_server_facts[], differences_client_facts[],
    differences_version_facts[];

/* Takes out the settings that a sweep replaced on this server, or that a sandbox fitted to the
 * plan. */
void differences_drop_overridden(json_t *settings, const json_t *server);

/* Runs that are taken as one although they were not measured alike. */
typedef enum {
    MIXED_SERVER, /* facts of the measured host and server, which a gate does not accept */
    MIXED_ANY,    /* and those of the client and its options */
} MixedFacts;

/* Such as "runs 1 and 2 differ in hz ('10' and '100')", or NULL if the runs are alike. */
char *mixed_describe(const GPtrArray *runs, MixedFacts facts);

/* A sentence of warning if more than one version of loadline measured the two sets, or NULL. */
char *mixed_versions(const GPtrArray *runs, const GPtrArray *others);
