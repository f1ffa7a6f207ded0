/* The table of a repeat's figures. What can be shown, judged or bounded follows from it, and so do
 * totals, JSON, CSV and the store's columns.
 *
 * A counter needs no row: repeat_set_counter() takes any name, and it is stored and printed in
 * JSON, and can be judged. A row gives it a column of its own, which is loaded with the figures,
 * and a total. */
#pragma once

#include "model/cell.h"

typedef enum {
    SOURCE_LATENCY,
    SOURCE_COUNT,
    SOURCE_COUNTER,
    SOURCE_VALUE, /* this and the next have no column among the metrics */
    SOURCE_SERVER_CPU,
} MetricSource;

/* How the repeats of a cell add up. */
typedef enum {
    TOTAL_NONE,
    TOTAL_MERGED,          /* from the histograms, by totals_of() */
    TOTAL_SUM,             /* unknown if any repeat lacks it; those below skip such repeats */
    TOTAL_LAST,            /* the last that is known */
    TOTAL_PER_MINUTE,      /* unknown if it is zero; this and those below are ratios */
    TOTAL_PER_TRANSACTION, /* seconds become microseconds */
    TOTAL_HIT_RATE,        /* 1 minus this counter over the requests to the pool */
} MetricTotal;

/* When `show` has a column for the total. The columns stand in this order. */
typedef enum {
    SHOWN_NEVER,
    SHOWN_WITH_RATE,
    SHOWN_WITH_ERRORS,
    SHOWN_UNLESS_ZERO,
    SHOWN_FOR_CACHE,
    SHOWN_ALWAYS,
    SHOWN_AS_CPU, /* this and the next: with --server-cpu */
    SHOWN_AS_IO,
    SHOWN_KINDS,
} MetricShown;

/* Which way is better, when the figure is judged. */
typedef enum {
    BETTER_LOWER,
    BETTER_HIGHER,
    BETTER_NEITHER, /* so it can be bounded, but not judged */
} MetricBetter;

typedef struct {
    const char *name; /* in CSV and the store; NULL ends the table */
    const char *unit; /* "" for a number of events */
    MetricSource source;
    unsigned index; /* its LatencyFigure or Count */

    MetricTotal total;
    MetricShown shown;
    const char *total_name; /* in JSON, where that is not `name` */
    const char *title;      /* of its column, where that is not `name` */
    int decimals;
    MetricBetter better;
    bool is_level; /* a counter that does not grow with the work, so it is not divided by it */
} MetricInfo;

enum { MAX_METRICS = 128 };

/* The counter that holds the size of the pool as it was read back. */
extern const char METRIC_POOL_SIZE[];

/* In a repeat of short turns: the rate at the end of its warm-up, which was not cut up. */
extern const char METRIC_UNBROKEN[];

extern const MetricInfo metric_table[];

/* The next row that has a column, or the table's end. */
const MetricInfo *metrics_next(const MetricInfo *info);

/* The rows that have a column, in the CSV's order. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name that it declares. */
#define FOR_EACH_METRIC(info)                                                                      \
    for (const MetricInfo *info = metric_table; info->name; info = metrics_next(info))
/* NOLINTEND(bugprone-macro-parentheses) */

/* By its name or its total's. NULL if there is none. */
const MetricInfo *metrics_find(const char *name);

/* As it was recorded. NAN stands for unknown in all of these. */
double metrics_get(const MetricInfo *info, const Repeat *repeat);
void metrics_set(const MetricInfo *info, Repeat *repeat, double value);
double metrics_total(const MetricInfo *info, const Cell *cell);

/* A figure that is judged or bounded: a row of the table, whose first are the LatencyFigures and
 * these, or a counter that has no row. Counters are taken per transaction. */
typedef int Metric;
enum {
    METRIC_CPU = LATENCIES, /* of the server's own processes, in microseconds per transaction */
    METRIC_VALUE,
    METRIC_DEFAULT, /* the value, or p95 for a cell with a rate */
};

/* From a name such as "tps", "p95", "disk_reads" or "status.Innodb_data_fsyncs". A count, such as
 * "errors", is the plain number. */
bool metric_parse(const char *name, Metric *metric, GError **error);

/* The same for a comparison, where a count is taken per transaction too. It refuses a figure that
 * is better neither way. */
bool metric_parse_judged(const char *name, Metric *metric, GError **error);

/* Whether its figure is loaded with the store's columns. */
bool metric_has_row(Metric metric);

/* Whether it is a plain count, which adds up over a cell's repeats. */
bool metric_is_sum(Metric metric);

static inline bool metric_is_value(Metric metric)
{
    return metric == METRIC_VALUE || metric == METRIC_DEFAULT;
}

/* NULL if the repeat lacks the kind, or was loaded without its detail. */
const KindResult *metric_find_kind(const char *kind, const Repeat *repeat);

/* Of one kind of transaction, or of all if `kind` is NULL. NAN if the repeat lacks it. */
double metric_value(Metric metric, const char *kind, const Repeat *repeat);

bool metric_higher_is_better(Metric metric, const Cell *cell);

/* "value", "cpu" or such as "p95". */
const char *metric_name(Metric metric);

/* The cell's own, or "ms", "us", "s", "bytes", "share", or "" for events. `cell` may be NULL unless
 * the metric is the value. */
const char *metric_unit(Metric metric, const Cell *cell);

/* For a column or an axis: "tps", "p95 ms". */
char *metric_label(Metric metric, const Cell *cell);

/* cell_json() with the metric's name, unit and direction. */
json_t *metric_cell_json(Metric metric, const Cell *cell);
