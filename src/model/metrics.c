#include "model/metrics.h"

#include "base/text.h"

#define LATENCY(figure) "ms", SOURCE_LATENCY, figure, TOTAL_MERGED
#define COUNT(count) "", SOURCE_COUNT, count, TOTAL_SUM
#define COUNTER(unit) unit, SOURCE_COUNTER, 0
#define SPENT(unit) COUNTER(unit), TOTAL_PER_TRANSACTION
#define NEUTRAL .better = BETTER_NEITHER
#define LEVEL NEUTRAL, .is_level = true

const char METRIC_POOL_SIZE[] = "pool_bytes";
const char METRIC_UNBROKEN[] = "unbroken_tps";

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
    [METRIC_CPU] = {"cpu", "s", SOURCE_SERVER_CPU, .title = "cpu µs/tx"},
    [METRIC_VALUE] = {"value", "", SOURCE_VALUE},
    [METRIC_DEFAULT] = {"value", "", SOURCE_VALUE},

    {"transactions", COUNT(COUNT_TRANSACTIONS), NEUTRAL},
    {"reads", COUNT(COUNT_READS), NEUTRAL},
    {"writes", COUNT(COUNT_WRITES), NEUTRAL},
    {"others", COUNT(COUNT_OTHERS), NEUTRAL},
    {"hits", COUNT(COUNT_HITS), SHOWN_FOR_CACHE, NEUTRAL},
    {"misses", COUNT(COUNT_MISSES), SHOWN_FOR_CACHE},
    {"errors", COUNT(COUNT_ERRORS), SHOWN_WITH_ERRORS},
    {"failed", COUNT(COUNT_FAILED), SHOWN_WITH_ERRORS},
    {"lost_replies", COUNT(COUNT_LOST_REPLIES)},
    {"reconnects", COUNT(COUNT_RECONNECTS), SHOWN_UNLESS_ZERO},
    {"late", COUNT(COUNT_LATE)},
    {"unfinished", COUNT(COUNT_UNFINISHED)},
    {"missed", COUNT(COUNT_MISSED), SHOWN_WITH_RATE},

    /* The server's own. */
    {METRIC_POOL_SIZE, COUNTER("bytes"), TOTAL_LAST, SHOWN_NEVER, "buffer_pool_actual_bytes",
     LEVEL},
    {"pool_requests", COUNTER("")},
    {"pool_misses", COUNTER(""), TOTAL_HIT_RATE, SHOWN_ALWAYS, "hit_rate", "hit rate", 2},
    {"disk_reads", COUNTER(""), TOTAL_PER_TRANSACTION, SHOWN_AS_IO, NULL, "disk reads/tx", 3},

    /* Of the server's whole host. */
    {"cpu_user_s", COUNTER("s"), TOTAL_PER_TRANSACTION, SHOWN_AS_CPU, "cpu_user_us", "user µs/tx",
     1},
    {"cpu_system_s", COUNTER("s"), TOTAL_PER_TRANSACTION, SHOWN_AS_CPU, "cpu_system_us",
     "system µs/tx", 1},
    {"cpu_idle_s", COUNTER("s"), NEUTRAL},
    {"cpu_steal_s", COUNTER("s")},
    {"context_switches", COUNTER("")},

    /* Of the client: all its loops together, and the busiest loop's share of the window. */
    {"client_cpu_s", COUNTER("s")},
    {"client_busy", COUNTER("share"), LEVEL},
    {"warmup_s", COUNTER("s"), LEVEL},
    {METRIC_UNBROKEN, COUNTER("tps"), LEVEL},

    {"rollbacks", COUNT(COUNT_ROLLBACKS), SHOWN_UNLESS_ZERO, NEUTRAL},
    {"new_orders", "", SOURCE_COUNT, COUNT_NEW_ORDERS, TOTAL_PER_MINUTE, SHOWN_UNLESS_ZERO,
     "new_orders_per_minute", "new orders/min", .better = BETTER_HIGHER},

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
    {"busy_share", COUNTER("share"), LEVEL},
    {0},
};

G_STATIC_ASSERT(G_N_ELEMENTS(metric_table) <= MAX_METRICS);

const MetricInfo *metrics_next(const MetricInfo *info)
{
    while ((++info)->source >= SOURCE_VALUE)
        ;
    return info;
}

const MetricInfo *metrics_find(const char *name)
{
    for (const MetricInfo *info = metric_table; info->name; info++)
        if (g_str_equal(name, info->name) || g_strcmp0(name, info->total_name) == 0)
            return info;
    return NULL;
}

/* The server's two counters are not read at one instant, so misses can outrun requests. */
static double hit_rate(double miss_rate)
{
    return miss_rate > 1 ? 0 : 1 - miss_rate;
}

static double divide(double above, double below)
{
    return below > 0 ? above / below : (double)NAN;
}

double metrics_get(const MetricInfo *info, const Repeat *repeat)
{
    switch (info->source) {
    case SOURCE_LATENCY:
        return repeat->latency.ms[info->index];
    case SOURCE_COUNT:
        return repeat_count(repeat, info->index);
    case SOURCE_COUNTER:
        return repeat_counter(repeat, info->name);
    case SOURCE_SERVER_CPU:
        return repeat_counter(repeat, "server_user_s") + repeat_counter(repeat, "server_system_s");
    default:
        return repeat->value;
    }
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

/* What a recorded figure is divided by. */
static double base_of(const MetricInfo *info, const Repeat *repeat)
{
    if (info->total == TOTAL_HIT_RATE)
        return repeat_counter(repeat, "pool_requests");
    if (info->total == TOTAL_PER_MINUTE)
        return repeat->seconds / 60;
    return repeat_count(repeat, COUNT_TRANSACTIONS) / (g_str_equal(info->unit, "s") ? 1e6 : 1);
}

double metrics_total(const MetricInfo *info, const Cell *cell)
{
    g_assert(info->total != TOTAL_NONE && info->total != TOTAL_MERGED);
    bool is_ratio = info->total != TOTAL_SUM && info->total != TOTAL_LAST;
    double sum = 0, last = NAN, above = 0, below = 0;
    FOR_EACH (const Repeat, repeat, cell->repeats) {
        double value = metrics_get(info, repeat), base = is_ratio ? base_of(info, repeat) : 1;
        sum += value;
        last = isnan(value) ? last : value;
        if (!isnan(value) && !isnan(base)) {
            above += value;
            below += base;
        }
    }
    if (!is_ratio)
        return info->total == TOTAL_SUM ? sum : last;
    if (info->total == TOTAL_PER_MINUTE && above == 0)
        return NAN;
    return info->total == TOTAL_HIT_RATE ? hit_rate(divide(above, below)) : divide(above, below);
}

/* A Metric past the table is a row's figure per transaction, or past those the GQuark of a counter.
 */
enum { FIRST_PER_TRANSACTION = MAX_METRICS, FIRST_QUARK = 2 * MAX_METRICS };

bool metric_has_row(Metric metric)
{
    return metric < FIRST_QUARK;
}

bool metric_is_sum(Metric metric)
{
    return metric < FIRST_PER_TRANSACTION && metric_table[metric].total == TOTAL_SUM;
}

/* Its row, with the total that says how one repeat's figure is scaled. */
static MetricInfo info_of(Metric metric)
{
    MetricInfo info =
        metric_has_row(metric)
            ? metric_table[metric % MAX_METRICS]
            : (MetricInfo){g_quark_to_string((GQuark)(metric - FIRST_QUARK)), COUNTER("")};
    if (metric >= FIRST_PER_TRANSACTION)
        info.total_name = info.title = NULL;
    if (metric >= FIRST_PER_TRANSACTION || metric == METRIC_CPU ||
        (info.source == SOURCE_COUNTER && info.total == TOTAL_NONE && !info.is_level))
        info.total = TOTAL_PER_TRANSACTION;
    return info;
}

bool metric_parse(const char *name, Metric *metric, GError **error)
{
    const char *names[MAX_METRICS + 1] = {"tps"};
    for (*metric = 0; metric_table[*metric].name; ++*metric) {
        names[*metric + 1] = metric_name(*metric);
        if (g_ascii_strcasecmp(name, names[*metric + 1]) == 0)
            return true;
        if (g_ascii_strcasecmp(name, metric_table[*metric].name) == 0) {
            *metric += metric_table[*metric].total == TOTAL_HIT_RATE ? FIRST_PER_TRANSACTION : 0;
            return true;
        }
    }
    /* Servers and kernels name the other counters, so only the runs can tell whether one exists. */
    bool is_counter = g_regex_match_simple("^[a-z]+\\.[\\w.|:-]{1,80}$", name, G_REGEX_RAW, 0);
    *metric = is_counter ? FIRST_QUARK + (Metric)g_quark_from_string(name) : METRIC_VALUE;
    return is_counter || g_ascii_strcasecmp(name, "tps") == 0 ||
           text_unknown(error, "metric", name, names);
}

bool metric_parse_judged(const char *name, Metric *metric, GError **error)
{
    if (!metric_parse(name, metric, error))
        return false;
    if (info_of(*metric).total == TOTAL_HIT_RATE)
        return error_usage(error,
                           "a hit rate hides large changes in small ones: judge pool_misses");
    if (info_of(*metric).better == BETTER_NEITHER)
        return error_usage(error, "%s is not a cost or a speed: bound it with --require", name);
    *metric += metric_is_sum(*metric) ? FIRST_PER_TRANSACTION : 0;
    return true;
}

const KindResult *metric_find_kind(const char *kind, const Repeat *repeat)
{
    for (guint i = 0; i < repeat->kinds->len; i++)
        if (g_str_equal(g_array_index(repeat->kinds, KindResult, i).name, kind))
            return &g_array_index(repeat->kinds, KindResult, i);
    return NULL;
}

double metric_value(Metric metric, const char *kind, const Repeat *repeat)
{
    if (kind) {
        const KindResult *part = metric_find_kind(kind, repeat);
        if (part && metric_is_value(metric))
            return (double)part->transactions / repeat->seconds;
        return part && metric < LATENCIES ? part->latency.ms[metric] : (double)NAN;
    }
    MetricInfo info = info_of(metric);
    double value = metrics_get(&info, repeat);
    if (info.total < TOTAL_PER_MINUTE)
        return value;
    value = divide(value, base_of(&info, repeat));
    return info.total == TOTAL_HIT_RATE ? hit_rate(value) : value;
}

bool metric_higher_is_better(Metric metric, const Cell *cell)
{
    return metric_is_value(metric) ? cell->higher_is_better
                                   : info_of(metric).better == BETTER_HIGHER;
}

const char *metric_name(Metric metric)
{
    MetricInfo info = info_of(metric);
    return metric < LATENCIES ? latency_names[metric]
           : info.total_name  ? info.total_name
                              : info.name;
}

const char *metric_unit(Metric metric, const Cell *cell)
{
    MetricInfo info = info_of(metric);
    if (metric_is_value(metric))
        return cell->unit;
    if (info.total == TOTAL_HIT_RATE)
        return "share";
    return info.total == TOTAL_PER_TRANSACTION && g_str_equal(info.unit, "s") ? "us" : info.unit;
}

char *metric_label(Metric metric, const Cell *cell)
{
    MetricInfo info = info_of(metric);
    if (metric < LATENCIES)
        return g_strconcat(metric_name(metric), " ms", NULL);
    if (metric_is_value(metric) || info.title)
        return g_strdup(info.title ? info.title : cell->unit);
    if (info.total != TOTAL_PER_TRANSACTION)
        return g_strdup(info.name);
    if (!g_str_equal(info.unit, "s"))
        return g_strconcat(info.name, "/tx", NULL);
    return g_strdup_printf("%.*s µs/tx", (int)(strlen(info.name) - strlen("_s")), info.name);
}

json_t *metric_cell_json(Metric metric, const Cell *cell)
{
    json_t *json = cell_json(cell);
    json_object_update_new(json, json_pack("{ss so sb}", "metric", metric_name(metric), "unit",
                                           json_text(metric_unit(metric, cell)), "higher_is_better",
                                           metric_higher_is_better(metric, cell)));
    return json;
}
