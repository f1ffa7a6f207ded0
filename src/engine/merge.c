#include "engine/merge.h"

#include "base/clock.h"

#define MAX_BUSY 0.9
#define MAX_MISSED 0.01

static int by_start(const void *a, const void *b)
{
    double difference = ((const Outage *)a)->start_s - ((const Outage *)b)->start_s;
    return (difference > 0) - (difference < 0);
}

/* Each part saw the same outage begin and end at a slightly different time. */
static void merge_outages(GArray *whole, const GArray *part)
{
    g_array_append_vals(whole, part->data, part->len);
    g_array_sort(whole, by_start);
    for (guint i = 1; i < whole->len;) {
        Outage *last = &g_array_index(whole, Outage, i - 1);
        const Outage *next = last + 1;
        if (next->start_s > last->start_s + last->seconds) {
            i++;
            continue;
        }
        last->seconds = MAX(last->seconds, next->start_s + next->seconds - last->start_s);
        last->ended = last->ended && next->ended;
        g_array_remove_index(whole, i);
    }
}

static double percentile_ms(const Histogram *latency, double percent)
{
    if (latency->count == 0)
        return NAN;
    return (double)histogram_percentile_ns(latency, percent) / (double)NS_PER_MS;
}

void merge_set_percentiles(SeriesPoint *point, const Histogram *latency)
{
    point->p50_ms = percentile_ms(latency, 50);
    point->p95_ms = percentile_ms(latency, 95);
    point->p99_ms = percentile_ms(latency, 99);
    point->max_ms = percentile_ms(latency, 100);
}

/* Percentiles cannot be worked out from those of the parts: see work/coordinator.c. */
static void merge_series(GArray *whole, const GArray *part)
{
    double start_s = 0;
    for (guint i = 0; i < MIN(whole->len, part->len); i++) {
        SeriesPoint *a = &g_array_index(whole, SeriesPoint, i);
        const SeriesPoint *b = &g_array_index(part, SeriesPoint, i);
        double end_s = MAX(a->end_s, b->end_s);
        double of_a = (a->end_s - start_s) / (end_s - start_s);
        double of_b = (b->end_s - start_s) / (end_s - start_s);
        *a = (SeriesPoint){
            .end_s = end_s,
            .tps = a->tps * of_a + b->tps * of_b,
            .qps = a->qps * of_a + b->qps * of_b,
            .errors_per_s = a->errors_per_s * of_a + b->errors_per_s * of_b,
            .p50_ms = NAN,
            .p95_ms = NAN,
            .p99_ms = NAN,
            .max_ms = fmax(a->max_ms, b->max_ms),
        };
        start_s = end_s;
    }
    if (part->len > whole->len)
        g_array_append_vals(whole, &g_array_index(part, SeriesPoint, whole->len),
                            part->len - whole->len);
}

void merge_part(Repeat *whole, const Repeat *part)
{
    for (size_t i = 0; i < COUNTS; i++)
        whole->counts[i] += part->counts[i];
    whole->warnings |= part->warnings;
    whole->seconds = MAX(whole->seconds, part->seconds);
    whole->value = (double)whole->counts[COUNT_TRANSACTIONS] / whole->seconds;
    repeat_set_counter(whole, "client_cpu_s",
                       repeat_counter(whole, "client_cpu_s") +
                           repeat_counter(part, "client_cpu_s"));
    repeat_set_counter(
        whole, "client_busy",
        MAX(repeat_counter(whole, "client_busy"), repeat_counter(part, "client_busy")));

    latency_merge(&whole->latency, &part->latency);
    if (part->service.histogram)
        latency_merge(&whole->service, &part->service);
    for (guint i = 0; i < MIN(whole->kinds->len, part->kinds->len); i++) {
        KindResult *kind = &g_array_index(whole->kinds, KindResult, i);
        const KindResult *more = &g_array_index(part->kinds, KindResult, i);
        kind->transactions += more->transactions;
        latency_merge(&kind->latency, &more->latency);
    }
    statements_add(whole->statements, (void *)part->statements->data, part->statements->len);

    const char *code;
    json_t *count;
    json_object_foreach (part->error_codes, code, count) {
        json_int_t sum = json_get_integer(whole->error_codes, code) + json_integer_value(count);
        json_object_set_new(whole->error_codes, code, json_integer(sum));
    }
    merge_outages(whole->outages, part->outages);
    merge_series(whole->series, part->series);
}

void merge_judge(Repeat *whole)
{
    const uint64_t *counts = whole->counts;
    uint64_t offered = counts[COUNT_TRANSACTIONS] + counts[COUNT_FAILED] + counts[COUNT_MISSED];
    const bool applies[WARNINGS] = {
        [WARNING_CLIENT_BOUND] = repeat_counter(whole, "client_busy") > MAX_BUSY,
        [WARNING_ERRORS] = counts[COUNT_ERRORS] > 0,
        [WARNING_NO_ROWS] = counts[COUNT_MISSES] > counts[COUNT_HITS],
        /* The last arrival may fall a moment before the end on any server. */
        [WARNING_RATE_MISSED] = (double)counts[COUNT_MISSED] > MAX(1, MAX_MISSED * (double)offered),
        [WARNING_UNFINISHED] = counts[COUNT_UNFINISHED] > 0,
    };
    for (unsigned i = 0; i < WARNINGS; i++)
        whole->warnings |= (unsigned)applies[i] << i;
}
