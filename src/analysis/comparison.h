/* A candidate's runs against a reference's: the cells that they share, what else differs, and the
 * verdict. */
#pragma once

#include "analysis/noise.h"
#include "analysis/requirements.h"
#include "model/totals.h"

typedef struct Why Why;

typedef struct {
    char *name;
    GPtrArray *runs; /* of Run, with their figures */

    /* For a candidate of one run: the earlier runs of its label, and their controls and its own. */
    GPtrArray *nights;
} Side;

void side_clear(Side *side);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Side, side_clear)

typedef struct {
    const Cell *cells[SIDES];
    Totals totals[SIDES];
    Metric metric;
    const char *kind;     /* of transaction, in the section that judges each; else NULL */
    double values[SIDES]; /* the metric's mean over repeats */
    double ratio;         /* above 1 if the candidate is worse; infinite if it did no work */
    Flaws flaws;

    bool derived; /* worked out from other cells, so no evidence of its own */
    bool ignored; /* as the user asked */
    bool judged;
    Evidence evidence; /* unclear, without figures, unless judged */
    Why *why;          /* as analysis/why.h sets it; else NULL */
} Row;

/* The rows of one of the metrics that were asked for, or of the kinds of transaction. */
typedef struct {
    GPtrArray *rows;     /* of Row, in the reference's order; at least one */
    GPtrArray *evidence; /* of those that were judged */
    Judgement judgement;
    double geomean_ratio;
    bool higher_is_better; /* for the all-cells row: unless lower is better in every row */
    Why *why;              /* as in a Row, for them all together */
} MetricRows;

typedef enum { BASIS_REFERENCE, BASIS_HISTORY, BASIS_CONTROL } Basis;

extern const char *const basis_names[];

/* A cell that alone has left most recent nights without a verdict. */
typedef struct {
    const Cell *cell; /* NULL if there is none */
    guint blocked;
    guint nights;
} Blocker;

typedef struct Comparison {
    char *names[SIDES];
    RunSet *sets[SIDES];
    Criteria criteria;
    Pairing pairing;
    Rule rule;

    MetricRows sections[CRITERIA_MAX_METRICS + 1]; /* the criteria's metrics, then any kinds */
    guint section_count;
    GPtrArray *rows;           /* of them all */
    GPtrArray *missing;        /* the reference's cells that the candidate lacks */
    GPtrArray *differences;    /* of Difference */
    Requirements requirements; /* of the candidate */

    Verdict verdict;
    Verdict by_numbers; /* what the rows alone come to */
    Flaws flaws;        /* of any row */
    const Row *worst;   /* NULL if none was judged */

    /* The rest is set by analysis/gate.h. */
    Basis basis;
    struct Comparison
        *drift;              /* of the control, which is then sets[REFERENCE], from the reference */
    char *control_fault;     /* why the run's control does not count, or NULL */
    const Run *since;        /* where the loss began, or NULL */
    GPtrArray *changed_then; /* of Difference, from the night before that; NULL if not known */
    guint borrowed_nights;   /* that served as further runs of the reference */
    const Cell *busy[SIDES]; /* a cell of that side which a busy host kept from a verdict */
    Blocker blocker;
} Comparison;

/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a name that it declares. */
#define FOR_EACH_SECTION(section, comparison)                                                      \
    for (const MetricRows *section = (comparison)->sections;                                       \
         section < (comparison)->sections + (comparison)->section_count; section++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Fails if a side cannot be pooled or the two share no cell. */
Comparison *comparison_new(const Side *reference, const Side *candidate, Criteria criteria,
                           GError **error);
void comparison_free(Comparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Comparison, comparison_free)

/* Judges the rows again, after their samples have changed. */
void comparison_judge(Comparison *comparison);

/* Works the verdict out again, after rows were excused. */
void comparison_conclude(Comparison *comparison);

/* A side's name. Across a coordinate, where that is NAME=VALUE, only the value. */
const char *comparison_short_name(const Comparison *comparison, int side);

/* verdict_pass_chance() of its reference, for the metric that is hardest to pass. */
double comparison_pass_chance(const Comparison *comparison, guint repeats);

/* What --budget left in the plan of the candidate's newest run that had one, or NULL: the numbers
 * "seconds", "looks" and "used_s". */
const json_t *comparison_budget(const Comparison *comparison);
