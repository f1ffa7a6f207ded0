#include "report/latency.h"

#include "analysis/criteria.h"
#include "base/clock.h"
#include "model/bounds.h"
#include "model/totals.h"

#include <inttypes.h>

enum { MAX_ROWS = 30, BAR_COLUMNS = 40, EIGHTHS = 8, TICKS_PER_HALVING = 5 };

/* NULL when it holds nothing. */
static Histogram *unpack(const Latency *latency)
{
    if (!latency->histogram)
        return NULL;
    g_autoptr(Histogram) histogram = histogram_new();
    histogram_add(histogram, latency->histogram);
    return histogram->count ? g_steal_pointer(&histogram) : NULL;
}

static Histogram *histogram_of(const Cell *cell)
{
    g_auto(Totals) totals = totals_of(cell);
    return unpack(&totals.latency);
}

static double bucket_ms(const Histogram *histogram, size_t bucket)
{
    return (double)histogram_value_ns(histogram, bucket) / (double)NS_PER_MS;
}

/* The first bucket in use from `bucket` on, or HISTOGRAM_BUCKETS. */
static size_t next_used(const Histogram *histogram, size_t bucket)
{
    while (bucket < HISTOGRAM_BUCKETS && histogram->buckets[bucket] == 0)
        bucket++;
    return bucket;
}

#define FOR_USED_BUCKETS(bucket, histogram)                                                        \
    for (size_t bucket = next_used(histogram, 0); (bucket) < HISTOGRAM_BUCKETS;                    \
         (bucket) = next_used(histogram, (bucket) + 1))

static int row_of(uint64_t ns, double rows_per_decade)
{
    return (int)floor(log10((double)MAX(ns, 1)) * rows_per_decade);
}

/* A field with a bar of that share of the full length. A share too small for the scale still gets a
 * sliver: the tail is what people look for. */
static void add_bar(Table *table, double share)
{
    static const gunichar full_block = 0x2588; /* the next seven are ever narrower */
    g_autoptr(GString) bar = g_string_new(NULL);
    for (int left = (int)ceil(share * BAR_COLUMNS * EIGHTHS); left > 0; left -= EIGHTHS)
        g_string_append_unichar(bar, full_block + (gunichar)MAX(EIGHTHS - left, 0));
    table_text(table, "%s", bar->str);
}

void distribution_draw(Document *document, const Cell *cell)
{
    g_autoptr(Histogram) histogram = histogram_of(cell);
    if (!histogram) {
        document_line(document, "No histogram is stored for this cell.");
        return;
    }
    static const double scales[] = {100, 50, 20, 10, 5, 2, 1};
    const double *scale = scales;
    while (row_of(histogram->max_ns, *scale) - row_of(histogram->min_ns, *scale) >= MAX_ROWS)
        scale++;
    int first = row_of(histogram->min_ns, *scale);
    uint64_t counts[MAX_ROWS] = {0}, fullest = 1, seen = 0;
    FOR_USED_BUCKETS(bucket, histogram)
    {
        int row = row_of(histogram_value_ns(histogram, bucket), *scale) - first;
        counts[row] += histogram->buckets[bucket];
        fullest = MAX(fullest, counts[row]);
    }

    Table *table = document_table(document);
    table_column(table, ALIGN_RIGHT, "from ms");
    table_column(table, ALIGN_RIGHT, "count");
    table_column(table, ALIGN_RIGHT, "cumulative");
    table_column(table, ALIGN_LEFT, "log scale of latency");
    for (int row = 0; row < MAX_ROWS && seen < histogram->count; row++) {
        double from_ms = pow(10, (first + row) / *scale) / (double)NS_PER_MS;
        seen += counts[row];
        table_number(table, from_ms, table_decimals(from_ms * 10));
        table_text(table, "%" PRIu64, counts[row]);
        table_text(table, "%.3f%%", 100 * (double)seen / (double)histogram->count);
        add_bar(table, (double)counts[row] / (double)fullest);
    }
}

/* As in HdrHistogram, the steps halve each time that the distance to 100% does. */
static double next_share(double share)
{
    return share + 1 / (TICKS_PER_HALVING * exp2(floor(log2(1 / (1 - share))) + 1));
}

bool distribution_hgrm(const Cell *cell, GString *out)
{
    g_autoptr(Histogram) histogram = histogram_of(cell);
    if (!histogram)
        return false;
    g_string_append_printf(out, "%12s %14s %10s %14s\n\n", "Value", "Percentile", "TotalCount",
                           "1/(1-Percentile)");
    double total = (double)histogram->count;
    double mean_ms = histogram->sum_ns / total / (double)NS_PER_MS;
    double max_ms = (double)histogram->max_ns / (double)NS_PER_MS;
    double share = 0, squares = 0;
    uint64_t seen = 0;
    FOR_USED_BUCKETS(bucket, histogram)
    {
        double ms = bucket_ms(histogram, bucket);
        seen += histogram->buckets[bucket];
        squares += (double)histogram->buckets[bucket] * pow(ms - mean_ms, 2);
        while (share * total <= (double)seen && (1 - share) * total >= 0.5) {
            g_string_append_printf(out, "%12.6f %14.12f %10" PRIu64 " %14.2f\n", ms, share, seen,
                                   1 / (1 - share));
            share = next_share(share);
        }
    }
    g_string_append_printf(out, "%12.6f %14.12f %10" PRIu64 "\n", max_ms, 1.0, seen);
    g_string_append_printf(out, "#[Mean    = %12.6f, StdDeviation   = %12.6f]\n", mean_ms,
                           sqrt(squares / total));
    g_string_append_printf(out, "#[Max     = %12.6f, Total count    = %12" PRIu64 "]\n", max_ms,
                           seen);
    g_string_append_printf(out, "#[Buckets = %12d, SubBuckets     = %12d]\n",
                           HISTOGRAM_BUCKETS >> HISTOGRAM_STEP_BITS, 1 << HISTOGRAM_STEP_BITS);
    return true;
}

json_t *distribution_json(const Latency *latency)
{
    g_autoptr(Histogram) histogram = unpack(latency);
    if (!histogram)
        return json_null();
    json_t *pairs = json_array();
    FOR_USED_BUCKETS(bucket, histogram)
    {
        json_array_append_new(pairs, json_pack("[fI]", bucket_ms(histogram, bucket),
                                               (json_int_t)histogram->buckets[bucket]));
    }
    return pairs;
}

/* Past the knee latency grows without end, so bars stop at this many times the bound. */
#define LONGEST_BAR 2.0

/* The first bound on a latency, which every search has. */
static bool find_bound(const Cell *cell, Bound *bound)
{
    Bounds bounds;
    if (!cell->require || !bounds_parse(cell->require, &bounds, NULL))
        return false;
    for (guint i = 0; i < bounds.count; i++)
        if ((*bound = bounds.items[i]).metric < LATENCIES && bound->is_upper)
            return true;
    return false;
}

static double rate_of(const json_t *step)
{
    double rate = json_get_figure(step, "rate");
    return isnan(rate) ? (double)INFINITY : rate;
}

static double latency_of(const json_t *step, const Bound *bound)
{
    return json_get_figure(json_object_get(step, "latency_ms"), metric_name(bound->metric));
}

static int by_rate(const void *left, const void *right)
{
    double a = rate_of(*(json_t *const *)left), b = rate_of(*(json_t *const *)right);
    return (a > b) - (a < b);
}

/* The closed loop comes last. */
static GPtrArray *sorted_steps(const Repeat *repeat)
{
    GPtrArray *steps = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(repeat->steps); i++)
        g_ptr_array_add(steps, json_array_get(repeat->steps, i));
    g_ptr_array_sort(steps, by_rate);
    return steps;
}

static void add_step(Table *table, const json_t *step, const Bound *bound, bool is_knee)
{
    double rate = rate_of(step), tps = json_get_figure(step, "tps"), ms = latency_of(step, bound);
    const char *broke = json_get_text(step, "broke");
    if (isinf(rate))
        table_text(table, "unlimited");
    else
        table_number(table, rate, table_decimals(rate));
    table_number(table, json_get_figure(step, "seconds"), 1);
    table_number(table, tps, table_decimals(tps));
    table_number(table, json_get_figure(step, "missed"), 0);
    table_number(table, ms, table_decimals(ms));
    table_text(table, "%s%s", broke ? "not met: " : "",
               broke         ? broke
               : is_knee     ? "met: the knee"
               : isinf(rate) ? ""
                             : "met");
    add_bar(table, ms > 0 ? fmin(1, ms / (LONGEST_BAR * bound->limit)) : 0);
}

void search_add_tables(Document *document, const Identity *identity, const Cell *cell)
{
    Bound bound;
    if (!find_bound(cell, &bound))
        return;
    g_autofree char *name = identity_name(identity, cell);
    for (guint r = 0; r < cell->repeats->len; r++) {
        const Repeat *repeat = cell->repeats->pdata[r];
        g_autoptr(GPtrArray) steps = sorted_steps(repeat);
        if (steps->len == 0)
            continue;
        document_heading(document, "Latency against rate: %s, search %u", name, r + 1);
        Table *table = document_table(document);
        static const char *const figures[] = {"rate", "seconds", "tps", "missed"};
        for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
            table_column(table, ALIGN_RIGHT, "%s", figures[i]);
        table_column(table, ALIGN_RIGHT, "%s ms", metric_name(bound.metric));
        table_column(table, ALIGN_LEFT, "%s", cell->require);
        table_column(table, ALIGN_LEFT, "0 ms ...............| the bound");
        const json_t *last = json_array_get(repeat->steps, steps->len - 1);
        for (guint i = 0; i < steps->len; i++)
            add_step(table, steps->pdata[i], &bound, repeat->value > 0 && steps->pdata[i] == last);
    }
}

void search_draw(Chart *chart, guint style, const Cell *cell)
{
    Bound bound;
    if (!find_bound(cell, &bound))
        return;
    double highest = 0;
    for (guint r = 0; r < cell->repeats->len; r++) {
        g_autoptr(GPtrArray) steps = sorted_steps(cell->repeats->pdata[r]);
        chart_line(chart, style, true);
        for (guint i = 0; i < steps->len && isfinite(rate_of(steps->pdata[i])); i++) {
            highest = fmax(highest, rate_of(steps->pdata[i]));
            chart_point(
                chart, (ChartPoint){rate_of(steps->pdata[i]), latency_of(steps->pdata[i], &bound)});
        }
    }
    if (highest == 0)
        return;
    chart_line(chart, style, false);
    chart_point(chart, (ChartPoint){0, bound.limit});
    chart_point(chart, (ChartPoint){highest, bound.limit});
    chart_event(chart, metric_mean(METRIC_VALUE, NULL, cell).mean);
}
