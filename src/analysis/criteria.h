/* What the user asks a verdict to judge. */
#pragma once

#include "analysis/estimate.h"
#include "model/bounds.h"
#include "model/run.h"

enum { CRITERIA_MAX_METRICS = 10 };

typedef struct {
    double tolerance;                     /* a share */
    Metric metrics[CRITERIA_MAX_METRICS]; /* each once */
    guint metric_count;                   /* at least 1 */
    const char *kind;                     /* of transaction, borrowed; NULL for all */
    bool boot_noise_given;
    double boot_noise; /* a share */
    Bounds bounds;
    const json_t *ignore; /* an array of texts such as "workload=insert,threads=64", borrowed */
    guint siblings;       /* the other comparisons of one --across, which share its false alarms */
} Criteria;

/* What `asked` comes to for a cell. By default a cell with a rate, whose tps is fixed, is judged on
 * p95. A probe has no latency and keeps its own value. */
Metric metric_of_cell(Metric asked, const Cell *cell);

/* Over the cell's repeats. */
Estimate metric_mean(Metric metric, const char *kind, const Cell *cell);

/* Whether the cell has a row under the Nth metric. A cell without the kind has none. A probe is
 * judged on its own value whatever was asked for, so it has only one. */
bool criteria_cover(const Criteria *criteria, guint nth, const Cell *cell);

/* Whether the cell is left out of the verdict. */
bool criteria_ignore(const Criteria *criteria, const Cell *cell);

/* A usage error unless the kind is NULL or among the keys of `known`. */
bool criteria_check_kind(const Criteria *criteria, const json_t *known, GError **error);

/* The same for the kinds in an array of Cell, which was loaded with its detail. */
bool criteria_check_cells(const Criteria *criteria, const GPtrArray *cells, GError **error);
