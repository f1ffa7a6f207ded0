/* The rule that turns two tables of repeats into pass, fail or inconclusive, on bare numbers.
 * docs/statistics.md gives its reasons. Levels and changes are as in noise.h. */
#pragma once

#include "analysis/noise.h"

#define VERDICT_TOLERANCE 0.05
#define VERDICT_INTERVAL_TAIL 0.05 /* on each side of a 90% interval */

/* In place of a number of repeats, where none would decide a row. */
#define VERDICT_NEVER G_MAXUINT

typedef enum { VERDICT_PASS, VERDICT_FAIL, VERDICT_INCONCLUSIVE, VERDICT_INVALID } Verdict;
typedef enum { GRADE_OK, GRADE_SLOWER, GRADE_UNCLEAR } Grade;
typedef enum { DIRECTION_NONE, DIRECTION_BETTER, DIRECTION_WORSE } Direction;

/* Why a row is unclear although its figures are not. */
typedef enum { EXCUSE_NONE, EXCUSE_BUSY, EXCUSE_DRIFT, EXCUSE_SCATTER } Excuse;

extern const char *const verdict_names[];
extern const char *const grade_names[];
extern const char *const direction_names[];

typedef struct {
    double tolerance; /* a share */
    bool paired;      /* the sides took turns */
    bool boot_noise_given;
    double boot_noise; /* a share, in place of what the boots show */

    guint looks; /* how often a budget allowed these runs to be judged as they grew; 0 for none */
    bool fixed_reference; /* more repeats would go to the candidate alone */
    guint siblings;       /* as in Criteria */
} Rule;

/* What the rule says of one row. The figures are changes of level, and NAN where unknown. */
typedef struct {
    Grade grade;
    Direction direction;
    bool faster;        /* by more than chance explains */
    bool likely_slower; /* unclear, although its whole interval lies beyond the tolerance */
    bool decides;       /* slower by its own test, and not only because the run has failed */
    Excuse excuse;

    double change; /* of the arithmetic means */
    double low;    /* this and the next: the 90% interval, which holds `change` */
    double high;
    double limit;     /* the change that the tolerance allows */
    double ruled_out; /* a change below this is ruled out, as firmly as `ok` demands */

    /* For verdict_repeats_needed(). */
    Noise noise;
    Estimate boots;     /* the error that boots add */
    Estimate scatter;   /* and that of single cells, where it is only inferred from their changes */
    bool boots_assumed; /* so that only the test for `slower` counts those two */
    double slower_tail;
} Grading;

/* Of a row that was not judged. */
Grading verdict_no_grading(void);

typedef struct {
    Samples samples;
    Grading grading; /* set by verdict_judge() */
} Evidence;

/* The cells of one metric. */
typedef struct {
    Evidence *const *cells;
    size_t count; /* at least 1 */

    /* Set by verdict_judge(). */
    Grading all;       /* the all-cells row */
    bool single;       /* no cell has repeats, so none has an interval */
    double boot_noise; /* the shift between boots that was used, as a share; 0 for pairs */
} Judgement;

/* The cells' rows, and then the all-cells row. */
Grading *verdict_nth_row(Judgement *metric, size_t index);

/* Judges all the metrics with one false-alarm rate. Never invalid: that takes more than numbers. */
Verdict verdict_judge(Judgement *metrics, size_t count, const Rule *rule);

/* Makes a judged row unclear. */
void verdict_excuse(Grading *grading, Excuse excuse);

/* False once nearly all of a row's error comes from the boots, or from a fixed reference. */
bool verdict_can_sharpen(const Grading *grading, const Rule *rule);

/* Whether the row is unclear, and further repeats could, with luck, show a loss or rule one out. */
bool verdict_can_decide(const Grading *grading, const Rule *rule);

/* How many repeats are likely to decide an unclear row that has `repeats` now, if its estimate is
 * the truth, or else no change where its interval allows that. 0 if it has no spread to go by. */
guint verdict_repeats_needed(const Grading *grading, guint repeats, const Rule *rule);

/* How likely an unchanged candidate of one run with `repeats` is to pass, going by the reference's
 * own spread. NAN if some cell has a single repeat. The candidate's samples are not used. */
double verdict_pass_chance(const Judgement *metric, const Rule *rule, guint repeats);

/* A change of level as a percentage of the value: a latency that got worse is positive. */
double verdict_percent(double change, bool higher_is_better);
