#include "model/metrics.h"

#define LATENCY(figure) "ms", SOURCE_LATENCY, figure, TOTAL_MERGED
#define COUNT(count) "", SOURCE_COUNT, count, TOTAL_SUM
#define COUNTER(unit) unit, SOURCE_COUNTER, 0
#define SPENT(unit) COUNTER(unit), TOTAL_PER_TRANSACTION

const char METRIC_POOL_SIZE[] = "pool_bytes";

/* New rows go at the end, so that the CSV's first columns keep their places. */
const MetricInfo metric_table[] = {
    {"min_ms", LATENCY(LATENCY_MIN)},
    {"mean_ms", LATENCY(LATENCY_MEAN)},
    {"p50_ms", LATENCY(LATENCY_P50)},
    {"p90_ms", LATENCY(LATENCY_P90)},
    {"p95_ms", LATENCY(LATENCY_P95)},
    {"p99_ms", LATENCY(LATENCY_P99)},
    {"p99.9_ms", LATENCY(LATENCY_P999)},
    {"max_ms", LATENCY(LATENCY_MAX)},

    {"transactions", COUNT(COUNT_TRANSACTIONS)},
    {"reads", COUNT(COUNT_READS)},
    {"writes", COUNT(COUNT_WRITES)},
    {"others", COUNT(COUNT_OTHERS)},
    {"hits", COUNT(COUNT_HITS), SHOWN_FOR_CACHE},
    {"misses", COUNT(COUNT_MISSES), SHOWN_FOR_CACHE},
    {"errors", COUNT(COUNT_ERRORS), SHOWN_WITH_ERRORS},
    {"failed", COUNT(COUNT_FAILED), SHOWN_WITH_ERRORS},
    {"lost_replies", COUNT(COUNT_LOST_REPLIES)},
    {"reconnects", COUNT(COUNT_RECONNECTS), SHOWN_UNLESS_ZERO},
    {"late", COUNT(COUNT_LATE)},
    {"unfinished", COUNT(COUNT_UNFINISHED)},
    {"missed", COUNT(COUNT_MISSED), SHOWN_WITH_RATE},

    /* The server's own. */
    {METRIC_POOL_SIZE, COUNTER("bytes"), TOTAL_LAST, SHOWN_NEVER, "buffer_pool_actual_bytes"},
    {"pool_requests", COUNTER("")},
    {"pool_misses", COUNTER(""), TOTAL_HIT_RATE, SHOWN_ALWAYS, "hit_rate", "hit rate", 2,
     "pool_requests"},
    {"disk_reads", COUNTER(""), TOTAL_PER_TRANSACTION, SHOWN_AS_IO, NULL, "disk reads/tx", 3},

    /* Of the server's whole host. */
    {"cpu_user_s", COUNTER("s"), TOTAL_PER_TRANSACTION, SHOWN_AS_CPU, "cpu_user_us", "user µs/tx",
     1},
    {"cpu_system_s", COUNTER("s"), TOTAL_PER_TRANSACTION, SHOWN_AS_CPU, "cpu_system_us",
     "system µs/tx", 1},
    {"cpu_idle_s", COUNTER("s")},
    {"cpu_steal_s", COUNTER("s")},
    {"context_switches", COUNTER("")},

    /* Of the client: all its loops together, and the busiest loop's share of the window. */
    {"client_cpu_s", COUNTER("s")},
    {"client_busy", COUNTER("share")},
    {"warmup_s", COUNTER("s")},

    {"rollbacks", COUNT(COUNT_ROLLBACKS), SHOWN_UNLESS_ZERO},
    {"new_orders", "", SOURCE_COUNT, COUNT_NEW_ORDERS, TOTAL_PER_MINUTE, SHOWN_UNLESS_ZERO,
     "new_orders_per_minute", "new orders/min"},

    /* Of the server's own processes. */
    {"server_user_s", SPENT("s"), SHOWN_AS_CPU, "server_user_us", "server user µs/tx", 1},
    {"server_system_s", SPENT("s"), SHOWN_AS_CPU, "server_system_us", "server system µs/tx", 1},
    {"server_cpu_wait_s", SPENT("s"), SHOWN_NEVER, "server_cpu_wait_us"},
    {"server_context_switches", SPENT("")},
    {"server_forced_switches", SPENT("")},
    {"server_page_faults", SPENT("")},
    {"server_major_faults", SPENT("")},
    {"server_read_bytes", SPENT("bytes")},
    {"server_written_bytes", SPENT("bytes")},

    /* The share of the server's CPUs that other programs and the hypervisor took. */
    {"busy_share", COUNTER("share")},
    {0},
};

G_STATIC_ASSERT(G_N_ELEMENTS(metric_table) <= MAX_METRICS);

const MetricInfo *metrics_find(const char *name)
{
    FOR_EACH_METRIC (info)
        if (g_str_equal(name, info->name) || g_strcmp0(name, info->total_name) == 0)
            return info;
    return NULL;
}

double metrics_get(const MetricInfo *info, const Repeat *repeat)
{
    if (info->source == SOURCE_COUNTER)
        return repeat_counter(repeat, info->name);
    return info->source == SOURCE_COUNT ? repeat_count(repeat, info->index)
                                        : repeat->latency.ms[info->index];
}

void metrics_set(const MetricInfo *info, Repeat *repeat, double value)
{
    if (isnan(value))
        return;
    if (info->source == SOURCE_COUNTER)
        repeat_set_counter(repeat, info->name, value);
    else if (info->source == SOURCE_COUNT)
        repeat_tell(repeat, info->index, (uint64_t)CLAMP(value, 0, 0x1p63));
    else
        repeat->latency.ms[info->index] = value;
}

/* The sum of a counter over the sum of its base, in the repeats that know both. */
static double ratio_of(const MetricInfo *info, const Cell *cell)
{
    double above = 0, below = 0;
    for (guint i = 0; i < cell->repeats->len; i++) {
        const Repeat *repeat = cell->repeats->pdata[i];
        double value = metrics_get(info, repeat);
        double base = info->out_of                      ? repeat_counter(repeat, info->out_of)
                      : info->total == TOTAL_PER_MINUTE ? repeat->seconds / 60
                                                        : repeat_count(repeat, COUNT_TRANSACTIONS);
        if (!isnan(value) && !isnan(base)) {
            above += value;
            below += base;
        }
    }
    return below > 0 ? above / below : (double)NAN;
}

double metrics_total(const MetricInfo *info, const Cell *cell)
{
    g_assert(info->total != TOTAL_NONE && info->total != TOTAL_MERGED);
    if (info->total == TOTAL_PER_TRANSACTION)
        return ratio_of(info, cell) * (g_str_equal(info->unit, "s") ? 1e6 : 1);
    if (info->total == TOTAL_PER_MINUTE) {
        double rate = ratio_of(info, cell);
        return rate > 0 ? rate : (double)NAN;
    }
    if (info->total == TOTAL_HIT_RATE) {
        /* The server's two counters are not read at one instant, so misses can outrun requests. */
        double miss_rate = ratio_of(info, cell);
        return miss_rate > 1 ? 0 : 1 - miss_rate;
    }
    double sum = 0, last = NAN;
    for (guint i = 0; i < cell->repeats->len; i++) {
        double value = metrics_get(info, cell->repeats->pdata[i]);
        sum += value;
        last = isnan(value) ? last : value;
    }
    return info->total == TOTAL_SUM ? sum : last;
}
