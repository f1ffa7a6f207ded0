#include "compat/sysbench_report.h"

#include "base/clock.h"
#include "base/notice.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* sysbench's histogram has this many rows, evenly spaced in logarithm between two times. */
enum { CHART_ROWS = 1024, CHART_WIDTH = 40 };
#define CHART_MIN_MS 0.001
#define CHART_MAX_MS 100000.0

/* What has happened since a line or report of some kind was last printed. */
typedef struct {
    double seconds;
    uint64_t counts[COUNTS];
    Histogram *latency;
} Period;

struct SysbenchReport {
    const SysbenchStyle *style;
    Period interval;
    Period checkpoint;
    uint64_t intervals_done;
    guint checkpoints_done;
};

G_GNUC_PRINTF(2, 3) static void say(const SysbenchReport *report, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    if (!report->style->silent)
        vprintf(format, values);
    va_end(values);
}

static double to_ms(double ns)
{
    return ns / (double)NS_PER_MS;
}

static void period_add(Period *period, const uint64_t counts[COUNTS], double seconds,
                       GBytes *latency)
{
    period->seconds += seconds;
    for (size_t i = 0; i < COUNTS; i++)
        period->counts[i] += counts[i];
    histogram_add(period->latency, latency);

    /* sysbench counts a write that finds no row as "other". Only without reads is it known that
     * the misses were writes. */
    uint64_t idle = counts[COUNT_READS] ? 0 : MIN(counts[COUNT_MISSES], counts[COUNT_WRITES]);
    period->counts[COUNT_WRITES] -= idle;
    period->counts[COUNT_OTHERS] += idle;
}

static void period_reset(Period *period)
{
    histogram_reset(period->latency);
    *period = (Period){.latency = period->latency};
}

static double per_second(const Period *period, uint64_t count)
{
    return period->seconds > 0 ? (double)count / period->seconds : 0;
}

static double percentile_ms(const SysbenchReport *report, const Period *period)
{
    double percent = (double)report->style->percentile;
    return percent > 0 ? to_ms((double)histogram_percentile_ns(period->latency, percent)) : 0;
}

static void print_interval(const SysbenchReport *report, const EngineSecond *second)
{
    const Period *period = &report->interval;
    const uint64_t *counts = period->counts;
    say(report,
        "[ %.0fs ] thds: %" PRIu64 " tps: %4.2f qps: %4.2f (r/w/o: %4.2f/%4.2f/%4.2f) "
        "lat (ms,%" PRIu64 "%%): %4.2f err/s: %4.2f reconn/s: %4.2f\n",
        second->end_s, report->style->threads, per_second(period, counts[COUNT_TRANSACTIONS]),
        per_second(period, count_queries(counts)), per_second(period, counts[COUNT_READS]),
        per_second(period, counts[COUNT_WRITES]), per_second(period, counts[COUNT_OTHERS]),
        report->style->percentile, percentile_ms(report, period),
        per_second(period, counts[COUNT_ERRORS]), per_second(period, counts[COUNT_RECONNECTS]));
    if (report->style->rate)
        say(report, "[ %.0fs ] queue length: %" PRIu64 ", concurrency: %" PRIu64 "\n",
            second->end_s, second->queued, second->open);
}

static void print_histogram(const SysbenchReport *report, const Histogram *latency)
{
    const double step = log(CHART_MAX_MS / CHART_MIN_MS) / (CHART_ROWS - 1);
    uint64_t rows[CHART_ROWS] = {0};
    uint64_t max = 0;
    for (size_t bucket = 0; bucket < HISTOGRAM_BUCKETS; bucket++) {
        if (!latency->buckets[bucket])
            continue;
        double ms = to_ms((double)histogram_value_ns(latency, bucket));
        long row = lround(log(CLAMP(ms, CHART_MIN_MS, CHART_MAX_MS) / CHART_MIN_MS) / step);
        rows[row] += latency->buckets[bucket];
        max = MAX(max, rows[row]);
    }

    say(report, "Latency histogram (values are in milliseconds)\n");
    if (max)
        say(report, "       value  ------------- distribution ------------- count\n");
    char bar[CHART_WIDTH];
    memset(bar, '*', sizeof bar);
    for (size_t row = 0; row < CHART_ROWS; row++)
        if (rows[row])
            say(report, "%12.3f |%-*.*s %" PRIu64 "\n", CHART_MIN_MS * exp((double)row * step),
                CHART_WIDTH, (int)lround((double)rows[row] * CHART_WIDTH / (double)max), bar,
                rows[row]);
    say(report, " \n");
}

static void print_rate(const SysbenchReport *report, const char *name, uint64_t count)
{
    say(report, "    %-37s%-6" PRIu64 " (%.2f per sec.)\n", name, count,
        per_second(&report->checkpoint, count));
}

static void print_latency(const SysbenchReport *report, const Period *period)
{
    const Histogram *latency = period->latency;
    say(report, "Latency (ms):\n");
    say(report, "         min: %39.2f\n", latency->count ? to_ms((double)latency->min_ns) : 0);
    say(report, "         avg: %39.2f\n", to_ms(latency->sum_ns / (double)MAX(latency->count, 1)));
    say(report, "         max: %39.2f\n", to_ms((double)latency->max_ns));
    if (report->style->percentile)
        say(report, "        %3" PRIu64 "th percentile: %27.2f\n", report->style->percentile,
            percentile_ms(report, period));
    else
        say(report, "         percentile stats:               disabled\n");
    say(report, "         sum: %39.2f\n\n", to_ms(latency->sum_ns));
}

/* `fairness` is NULL for a part of the run, where the engine has not kept the spread. */
static void print_report(const SysbenchReport *report, double elapsed_s,
                         const EngineFairness *fairness)
{
    const Period *period = &report->checkpoint;
    const uint64_t *counts = period->counts;
    say(report, "SQL statistics:\n    queries performed:\n");
    say(report, "        read:                            %" PRIu64 "\n", counts[COUNT_READS]);
    say(report, "        write:                           %" PRIu64 "\n", counts[COUNT_WRITES]);
    say(report, "        other:                           %" PRIu64 "\n", counts[COUNT_OTHERS]);
    say(report, "        total:                           %" PRIu64 "\n", count_queries(counts));
    print_rate(report, "transactions:", counts[COUNT_TRANSACTIONS]);
    print_rate(report, "queries:", count_queries(counts));
    print_rate(report, "ignored errors:", counts[COUNT_ERRORS]);
    print_rate(report, "reconnects:", counts[COUNT_RECONNECTS]);
    say(report, "\nGeneral statistics:\n");
    say(report, "    total time:                          %.4fs\n", elapsed_s);
    say(report, "    total number of events:              %" PRIu64 "\n\n",
        counts[COUNT_TRANSACTIONS]);
    print_latency(report, period);

    double threads = (double)report->style->threads;
    say(report, "Threads fairness:\n");
    say(report, "    events (avg/stddev):           %.4f/%3.2f\n",
        (double)counts[COUNT_TRANSACTIONS] / threads,
        fairness ? fairness->transactions_stddev : (double)NAN);
    say(report, "    execution time (avg/stddev):   %.4f/%3.2f\n\n",
        period->latency->sum_ns / (double)NS_PER_S / threads,
        fairness ? fairness->busy_stddev_s : (double)NAN);
}

static void on_start(void *data)
{
    say(data, "Threads started!\n\n");
    fflush(stdout);
}

static bool has_reached(const EngineSecond *second, uint64_t mark_s)
{
    return second->end_s > (double)mark_s - 1e-6;
}

static void on_second(void *data, const EngineSecond *second)
{
    SysbenchReport *report = data;
    const SysbenchStyle *style = report->style;
    g_autoptr(GBytes) latency = histogram_pack(second->latency);
    period_add(&report->interval, second->counts, second->seconds, latency);
    period_add(&report->checkpoint, second->counts, second->seconds, latency);

    if (style->interval_s &&
        has_reached(second, (report->intervals_done + 1) * style->interval_s)) {
        print_interval(report, second);
        period_reset(&report->interval);
        report->intervals_done++;
    }
    if (report->checkpoints_done < style->checkpoints->len &&
        has_reached(second,
                    g_array_index(style->checkpoints, uint64_t, report->checkpoints_done))) {
        say(report, "[ %.0fs ] Checkpoint report:\n", second->end_s);
        print_report(report, second->end_s, NULL);
        period_reset(&report->checkpoint);
        report->checkpoints_done++;
    }
    fflush(stdout);
}

/* On stderr, where it does not disturb a parser of the report. */
static void print_error_codes(json_t *codes)
{
    FOR_EACH_MEMBER (code, count, codes)
        notice_say("ignored errors with code %s: %" JSON_INTEGER_FORMAT, code,
                   json_integer_value(count));
}

static void on_repeat(void *data, const Cell *cell, const Repeat *repeat,
                      const EngineFairness *fairness)
{
    (void)cell;
    SysbenchReport *report = data;
    if (report->checkpoints_done == 0) {
        period_reset(&report->checkpoint);
        period_add(&report->checkpoint, repeat->counts, repeat->seconds, repeat->latency.histogram);
    }
    if (report->style->histogram)
        print_histogram(report, report->checkpoint.latency);
    print_report(report, repeat->seconds, report->checkpoints_done ? NULL : fairness);
    fflush(stdout);

    if (!report->style->silent)
        print_error_codes(repeat->error_codes);

    /* The report itself shows errors, and sysbench's tests run out of rows by design. */
    unsigned warnings = repeat->warnings & ~(1U << WARNING_ERRORS | 1U << WARNING_NO_ROWS);
    g_autofree char *names = warnings_text(warnings);
    if (warnings && !report->style->silent)
        notice_warn("this run is marked %s: see loadline(1)", names);
}

SysbenchReport *sysbench_report_new(const SysbenchStyle *style)
{
    SysbenchReport *report = g_new0(SysbenchReport, 1);
    report->style = style;
    report->interval.latency = histogram_new();
    report->checkpoint.latency = histogram_new();

    say(report, "Running the test with following options:\n");
    say(report, "Number of threads: %" PRIu64 "\n", style->threads);
    if (style->warmup_s)
        say(report, "Warmup time: %" PRIu64 "s\n", style->warmup_s);
    if (style->rate)
        say(report, "Target transaction rate: %" PRIu64 "/sec\n", style->rate);
    if (style->interval_s)
        say(report, "Report intermediate results every %" PRIu64 " second(s)\n", style->interval_s);
    for (guint i = 0; i < style->checkpoints->len; i++)
        say(report, "%s%" PRIu64 "%s", i ? ", " : "Report checkpoint(s) at ",
            g_array_index(style->checkpoints, uint64_t, i),
            i + 1 == style->checkpoints->len ? " seconds\n" : "");
    if (style->validate)
        say(report, "Validation checks: on.\n\n");
    if (style->seed)
        say(report, "Initializing random number generator from seed (%" PRId64 ").\n\n",
            style->seed);
    else
        say(report, "Initializing random number generator from current time\n\n");
    if (style->shutdown_s)
        say(report, "Forcing shutdown in %" PRIu64 " seconds\n", style->shutdown_s);
    say(report, "\nInitializing worker threads...\n\n");
    fflush(stdout);
    return report;
}

void sysbench_report_free(SysbenchReport *report)
{
    histogram_free(report->interval.latency);
    histogram_free(report->checkpoint.latency);
    g_free(report);
}

LoadObserver sysbench_report_observer(SysbenchReport *report)
{
    return (LoadObserver){
        .on_start = on_start, .on_second = on_second, .on_repeat = on_repeat, .data = report};
}
