#include "model/totals.h"

#include <stddef.h>

static bool merge_histograms(const GPtrArray *repeats, size_t offset, Latency *total)
{
    g_autoptr(Histogram) sum = NULL;
    for (guint i = 0; i < repeats->len; i++) {
        const Latency *latency = G_STRUCT_MEMBER_P(repeats->pdata[i], offset);
        if (!latency->histogram)
            return false;
        if (!sum)
            sum = histogram_new();
        if (!histogram_add(sum, latency->histogram))
            return false;
    }
    if (sum)
        latency_set(total, sum);
    return true;
}

/* If every repeat knows its number of transactions, that is its weight, which makes the mean
 * latency exact. */
static void average_figures(const GPtrArray *repeats, size_t offset, bool weighted, Latency *total)
{
    double weights = 0;
    double ms[LATENCIES] = {[LATENCY_MIN] = INFINITY};
    FOR_EACH (const Repeat, repeat, repeats) {
        const Latency *latency = G_STRUCT_MEMBER_P(repeat, offset);
        const uint64_t *counts = repeat->counts;
        double weight = weighted ? (double)(counts[COUNT_TRANSACTIONS] + counts[COUNT_LATE]) : 1;
        if (weight <= 0)
            continue;
        weights += weight;
        for (size_t figure = 0; figure < LATENCIES; figure++) {
            double own = latency->ms[figure];
            if (figure != LATENCY_MIN && figure != LATENCY_MAX)
                ms[figure] += (own - ms[figure]) * (weight / weights);
            else if (isnan(own) || (figure == LATENCY_MIN ? own < ms[figure] : own > ms[figure]))
                ms[figure] = own;
        }
    }
    if (weights > 0)
        memcpy(total->ms, ms, sizeof ms);
}

static double spread_of(const GPtrArray *repeats, double mean)
{
    if (repeats->len < 2 || !(fabs(mean) > 0))
        return NAN;
    double squares = 0;
    FOR_EACH (const Repeat, repeat, repeats)
        squares += pow(repeat->value - mean, 2);
    return sqrt(squares / (repeats->len - 1)) / fabs(mean);
}

Totals totals_of(const Cell *cell)
{
    const GPtrArray *repeats = cell->repeats;
    Totals totals = {0};
    FOR_EACH (const Repeat, repeat, repeats) {
        totals.value += repeat->value;
        totals.seconds += repeat->seconds;
        totals.warnings |= repeat->warnings;
        for (Count count = 0; count < COUNTS; count++)
            totals.counts[count] += repeat_count(repeat, count);
    }
    totals.value = repeats->len ? totals.value / repeats->len : (double)NAN;
    totals.spread = spread_of(repeats, totals.value);
    totals.queries =
        totals.counts[COUNT_READS] + totals.counts[COUNT_WRITES] + totals.counts[COUNT_OTHERS];

    bool weighted = !isnan(totals.counts[COUNT_TRANSACTIONS]);
    latency_init(&totals.latency);
    latency_init(&totals.service);
    if (!merge_histograms(repeats, offsetof(Repeat, latency), &totals.latency)) {
        average_figures(repeats, offsetof(Repeat, latency), weighted, &totals.latency);
        for (size_t i = LATENCY_P50; i < LATENCY_MAX && repeats->len > 1; i++)
            totals.latency_averaged |= !isnan(totals.latency.ms[i]);
    }
    if (!merge_histograms(repeats, offsetof(Repeat, service), &totals.service))
        average_figures(repeats, offsetof(Repeat, service), weighted, &totals.service);

    totals.hit_rate = metrics_total(metrics_find("hit_rate"), cell);
    totals.cpu_user_us = metrics_total(metrics_find("cpu_user_us"), cell);
    totals.cpu_system_us = metrics_total(metrics_find("cpu_system_us"), cell);
    return totals;
}

void totals_clear(Totals *totals)
{
    latency_clear(&totals->latency);
    latency_clear(&totals->service);
}

static void add_kind(GArray *kinds, const KindResult *kind)
{
    guint at = 0;
    while (at < kinds->len && !g_str_equal(g_array_index(kinds, KindResult, at).name, kind->name))
        at++;
    if (at == kinds->len) {
        KindResult fresh = {.name = g_strdup(kind->name)};
        latency_init(&fresh.latency);
        g_array_append_val(kinds, fresh);
    }
    KindResult *total = &g_array_index(kinds, KindResult, at);
    total->transactions += kind->transactions;
    latency_merge(&total->latency, &kind->latency);
}

GArray *totals_kinds(const Cell *cell)
{
    GArray *kinds = kind_results_new();
    FOR_EACH (const Repeat, repeat, cell->repeats) {
        for (guint j = 0; j < repeat->kinds->len; j++)
            add_kind(kinds, &g_array_index(repeat->kinds, KindResult, j));
    }
    return kinds;
}

GArray *totals_statements(const Cell *cell)
{
    GArray *statements = statements_new();
    FOR_EACH (const Repeat, repeat, cell->repeats) {
        const GArray *own = repeat->statements;
        statements_add(statements, (void *)own->data, own->len);
    }
    return statements;
}

json_t *totals_error_codes(const Cell *cell)
{
    json_t *codes = json_object();
    FOR_EACH (const Repeat, repeat, cell->repeats) {
        FOR_EACH_MEMBER (code, count, repeat->error_codes) {
            json_int_t sum = json_get_integer(codes, code) + json_integer_value(count);
            json_object_set_new(codes, code, json_integer(sum));
        }
    }
    return codes;
}

json_t *totals_warnings_json(unsigned warnings)
{
    json_t *names = json_array();
    for (unsigned i = 0; i < WARNINGS; i++)
        if (warnings & 1U << i)
            json_array_append_new(names, json_string(warning_names[i]));
    return names;
}
