/* The load to put on a server: scenarios, the lists and axes to sweep, and how each repeat runs.
 * study/parse_plan.c makes one from flags. */
#pragma once

#include "model/bounds.h"
#include "target/target.h"
#include "work/options.h"

enum { PLAN_MAX_CELLS = 100000, PLAN_MAX_CONNECTIONS = 100000, PLAN_MIN_AUTO_WARMUP_S = 5 };

/* A cell, at any pool size and settings. */
typedef struct {
    Cell *cell;
    const Program *program;
    guint data; /* cells that can share tables use the largest one's; this is its index */
} PlanCell;

/* Among the rates: the search for the highest. */
#define PLAN_RATE_MAX (-1.0)

typedef struct Plan {
    json_t *flags; /* only to be stored: as they were given, and always with a seed */
    GPtrArray *scenarios;
    const Driver *driver;
    PlanOptions options;
    bool only_data;       /* no transaction will run */
    bool allows_slowdown; /* its default time-outs have been made longer, for a slow target */

    GArray *threads;    /* of double, like the next */
    GArray *rates;      /* a single 0 for a closed loop */
    Bounds bounds;      /* that --rate max must meet; none without it */
    json_t *parameters; /* from each name to an array of texts */
    GPtrArray *axes;    /* of Axis: what is varied on the server */

    /* plan_make_cells() fills these in. */
    GArray *cells; /* of PlanCell */
    GPtrArray *programs;
    bool reshapes; /* some cells of one scenario cannot share their data */
} Plan;

/* An empty one. It takes a reference to `scenarios`, an array of Scenario. */
Plan *plan_new(GPtrArray *scenarios, const Driver *driver);
void plan_free(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)

/* As Run.plan keeps it. */
json_t *plan_to_json(const Plan *plan);

/* How a stored plan names the language of the driver's scenarios. */
const char *plan_dialect(const Driver *driver);

/* Compiles every cell's program. */
bool plan_make_cells(Plan *plan, GError **error);

static inline bool plan_has_rate(const Plan *plan)
{
    return g_array_index(plan->rates, double, 0) != 0;
}

/* Of each cell, over all boots. */
static inline uint64_t plan_repeats(const Plan *plan)
{
    return (uint64_t)plan->options.repeats * plan->options.boots;
}

static inline const PlanCell *plan_cell(const Plan *plan, guint index)
{
    return &g_array_index(plan->cells, PlanCell, index);
}

/* Each cell, for each combination of the axes. `data_bytes` gives a share its
 * size, and is NAN where that is not known yet. */
GPtrArray *plan_all_cells(const Plan *plan, double data_bytes);
uint64_t plan_count_cells(const Plan *plan);

/* No two repeats of any cells share one, or the later would find its keys cached. */
uint64_t plan_repeat_seed(const Plan *plan, const Cell *cell, uint32_t repeat);

/* About how long one repeat takes with its warm-up; 0 when only a count ends it. */
uint64_t plan_repeat_ns(const Plan *plan);

/* For --rate max: how long a step lasts that only narrows the range, and each step's warm-up. */
uint64_t plan_step_ns(const Plan *plan);
uint64_t plan_step_warmup_ns(const Plan *plan);

/* Has the target measured by this plan, which must outlive it. */
void plan_assign(const Plan *plan, Target *target);

/* The most that any cell needs of a server. */
void plan_needs(const Plan *plan, uint64_t *connections, uint64_t *prepared);
