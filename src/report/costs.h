/* What each value of a setting costs against the first, or what each mitigation costs, over all
 * cells together. */
#pragma once

#include "report/findings.h"

typedef struct {
    char *value;
    char *mitigation;   /* that the value turns off, or NULL */
    PercentChange cost; /* above zero where it does harm; NAN if its comparison is invalid */
} Cost;

typedef struct {
    char *title;
    char *meaning;    /* a sentence on what a cost is */
    const char *name; /* of the coordinate */
    GArray *lines;    /* of Cost, the largest first */
} Costs;

/* An empty array of Costs. */
GPtrArray *costs_new(void);

/* Adds those of the comparisons, if they are across a coordinate of the server or its host. */
void costs_add_across(GPtrArray *all, const GPtrArray *comparisons);

/* Adds those of each such coordinate that varies within these runs. */
void costs_add_within(GPtrArray *all, const GPtrArray *runs, Criteria criteria);

void costs_add_table(Document *document, const Costs *costs);
