/* One measurement of one cell. */
#pragma once

#include "base/error.h"
#include "base/histogram.h"
#include "base/json.h"
#include "model/statements.h"

typedef enum {
    COUNT_TRANSACTIONS, /* that succeeded inside the window */
    COUNT_READS,        /* this and the next two: the queries of those transactions */
    COUNT_WRITES,
    COUNT_OTHERS,
    COUNT_HITS,         /* those of their reads, updates and deletes that found a row */
    COUNT_MISSES,       /* and those that found none */
    COUNT_ERRORS,       /* failed attempts */
    COUNT_FAILED,       /* transactions given up */
    COUNT_LOST_REPLIES, /* those of the failed that the server may have committed */
    COUNT_RECONNECTS,
    COUNT_LATE,       /* open when the window ended, and succeeded within the drain */
    COUNT_UNFINISHED, /* still open after it */
    COUNT_MISSED,     /* scheduled by a rate and never started */
    COUNT_ROLLBACKS,  /* those of the transactions that the scenario rolled back on purpose */
    COUNT_NEW_ORDERS, /* and those named new_order that it did not */
    COUNTS,
} Count;

static inline uint64_t count_queries(const uint64_t counts[COUNTS])
{
    return counts[COUNT_READS] + counts[COUNT_WRITES] + counts[COUNT_OTHERS];
}

typedef enum {
    WARNING_CLIENT_BOUND,
    WARNING_ERRORS,
    WARNING_NO_ROWS,
    WARNING_RATE_MISSED,
    WARNING_UNSTEADY,
    WARNING_UNFINISHED,
    WARNING_CLIENT_PAUSED,
    WARNING_SETTINGS_LOST,
    WARNING_NO_RATE,
    WARNING_FEW_CONNECTIONS,
    WARNING_EMULATED,
    WARNING_NETWORK_BOUND,
    WARNING_BUSY, /* the counter busy_share says by how much, and Repeat.busy_with by what */
    WARNING_RESTARTED,
    WARNING_DISTURBED,
    WARNINGS,
} Warning;

extern const char *const warning_names[WARNINGS];

/* Between a bit for each Warning and their names with spaces between. */
char *warnings_text(unsigned warnings);
unsigned warnings_parse(const char *text);

typedef enum {
    LATENCY_MIN,
    LATENCY_MEAN,
    LATENCY_P50,
    LATENCY_P90,
    LATENCY_P95,
    LATENCY_P99,
    LATENCY_P999,
    LATENCY_MAX,
    LATENCIES,
} LatencyFigure;

/* "min", "mean", "p50" ... "p99.9", "max". */
extern const char *const latency_names[LATENCIES];

/* The percentile that each figure is. NAN for the mean. */
extern const double latency_percents[LATENCIES];

/* Late transactions are in it, so that a stall at the window's end is not hidden. */
typedef struct {
    double ms[LATENCIES];
    GBytes *histogram; /* packed; NULL when imported, or when loaded without detail */
} Latency;

/* All unknown. */
void latency_init(Latency *latency);
void latency_clear(Latency *latency);

/* Replaces the figures and the packed histogram. */
void latency_set(Latency *latency, const Histogram *histogram);

/* Adds the other's histogram exactly, and works the figures out again. */
void latency_merge(Latency *latency, const Latency *other);

/* The figures by name, null where unknown. */
json_t *latency_json(const Latency *latency);

typedef struct {
    char *name;
    uint64_t transactions;
    Latency latency;
} KindResult;

/* An array that owns what its KindResults point to. */
GArray *kind_results_new(void);

/* A point of the per-second series. */
typedef struct {
    double end_s; /* from the window's start; the point began where the last one ended */
    double tps;
    double qps;
    double errors_per_s;
    double p50_ms;
    double p95_ms;
    double p99_ms;
    double max_ms;
} SeriesPoint;

typedef struct {
    double start_s; /* from the window's start */
    double seconds;
    bool ended; /* false if the window ended first */
} Outage;

/* Something that a server, a host or the client spent over the window. */
typedef struct {
    const char *name; /* from g_intern_string() */
    double value;
} Counter;

typedef struct {
    uint32_t index;    /* from 0 */
    unsigned warnings; /* a bit for each Warning */
    double value;      /* in the cell's unit */
    double seconds;
    const char *boot; /* interned: the id of the boot of the server's kernel, or NULL */
    uint64_t counts[COUNTS];
    bool has_counts;         /* false for a figure that came without any */
    uint16_t unknown_counts; /* a bit for each Count that a source with counts did not tell */
    guint counter_count;
    Counter *counters; /* each name once; a GArray would take up to twice the memory */
    Latency latency;

    /* Detail, which a store loads only when asked. */
    Latency service;     /* with a rate: from the first send, not the scheduled start */
    GArray *kinds;       /* of KindResult */
    GArray *statements;  /* of StatementTime */
    char *busy_with;     /* the program that took most of a busy host, "the hypervisor", or NULL */
    GArray *series;      /* of SeriesPoint */
    GArray *outages;     /* of Outage */
    json_t *error_codes; /* code to count */

    /* Folded stacks, or NULL. Each line has frames from the outermost, joined by ";", then a space
     * and its number of samples. A frame of the kernel ends in "_[k]". */
    char *profile;
    json_t *steps; /* of a search for a rate, an object each as in loadline(1); else NULL */
} Repeat;

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name that it declares. */
#define FOR_EACH_COUNTER(counter, repeat)                                                          \
    for (const Counter *counter = (repeat)->counters;                                              \
         counter != NULL && counter < (repeat)->counters + (repeat)->counter_count; counter++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* With everything unknown or empty. */
Repeat *repeat_new(uint32_t index, double value);

/* The same in half the memory, as such repeats share their empty arrays. So only the functions
 * below may give it detail. For the main thread only. */
Repeat *repeat_new_bare(uint32_t index, double value);
void repeat_free(Repeat *repeat);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Repeat, repeat_free)

static inline bool repeat_knows(const Repeat *repeat, Count count)
{
    return repeat->has_counts && !(repeat->unknown_counts & 1U << count);
}

/* NAN where unknown. */
static inline double repeat_count(const Repeat *repeat, Count count)
{
    return repeat_knows(repeat, count) ? (double)repeat->counts[count] : (double)NAN;
}

/* Sets one count. If it is the first, the others are unknown. */
void repeat_tell(Repeat *repeat, Count count, uint64_t number);

/* Adds a kind of transaction that was measured, with the counts that follow from it. `rollbacks`
 * are those of its transactions that the scenario rolled back. */
const KindResult *repeat_add_kind(Repeat *repeat, const char *name, uint64_t transactions,
                                  uint64_t rollbacks, const Histogram *latency);

/* NAN where unknown. */
double repeat_counter(const Repeat *repeat, const char *name);

/* Under any name; model/metrics.h has those that reports know. NAN makes it unknown. */
void repeat_set_counter(Repeat *repeat, const char *name, double value);

/* Faster, for counters that it does not have yet. */
void repeat_add_counters(Repeat *repeat, const Counter *counters, guint count);

/* The detail and the histograms, in the form that stores keep. */
json_t *repeat_detail(const Repeat *repeat);
void repeat_read_detail(Repeat *repeat, const json_t *detail);

/* The whole repeat without loss, to send to another process. */
GBytes *repeat_pack(const Repeat *repeat);
Repeat *repeat_unpack(GBytes *packed, GError **error);
