#include "model/repeat.h"

#include "base/clock.h"

#include <stddef.h>

const char *const warning_names[WARNINGS] = {
    "client_bound", "errors",        "no_rows",       "rate_missed", "unsteady",
    "unfinished",   "client_paused", "settings_lost", "no_rate",     "few_connections",
    "emulated",     "network_bound", "busy",          "restarted",   "disturbed",
};

const char *const latency_names[LATENCIES] = {
    "min", "mean", "p50", "p90", "p95", "p99", "p99.9", "max",
};

const double latency_percents[LATENCIES] = {0, NAN, 50, 90, 95, 99, 99.9, 100};

static const struct {
    const char *name;
    size_t offset;
} series_fields[] = {
    {"end_s", offsetof(SeriesPoint, end_s)},
    {"tps", offsetof(SeriesPoint, tps)},
    {"qps", offsetof(SeriesPoint, qps)},
    {"errors_per_s", offsetof(SeriesPoint, errors_per_s)},
    {"p50_ms", offsetof(SeriesPoint, p50_ms)},
    {"p95_ms", offsetof(SeriesPoint, p95_ms)},
    {"p99_ms", offsetof(SeriesPoint, p99_ms)},
    {"max_ms", offsetof(SeriesPoint, max_ms)},
};

char *warnings_text(unsigned warnings)
{
    GString *text = g_string_new(NULL);
    for (unsigned i = 0; i < WARNINGS; i++)
        if (warnings & 1U << i)
            g_string_append_printf(text, "%s%s", text->len ? " " : "", warning_names[i]);
    return g_string_free(text, FALSE);
}

unsigned warnings_parse(const char *text)
{
    unsigned warnings = 0;
    g_auto(GStrv) names = text ? g_strsplit(text, " ", -1) : NULL;
    for (unsigned i = 0; i < WARNINGS && names; i++)
        if (g_strv_contains((const char *const *)names, warning_names[i]))
            warnings |= 1U << i;
    return warnings;
}

void latency_init(Latency *latency)
{
    for (size_t i = 0; i < LATENCIES; i++)
        latency->ms[i] = NAN;
    latency->histogram = NULL;
}

void latency_clear(Latency *latency)
{
    g_bytes_unref(latency->histogram);
    latency_init(latency);
}

void latency_set(Latency *latency, const Histogram *histogram)
{
    latency_clear(latency);
    latency->histogram = histogram_pack(histogram);
    for (size_t i = 0; i < LATENCIES && histogram->count > 0; i++) {
        double ns = i == LATENCY_MEAN
                        ? histogram->sum_ns / (double)histogram->count
                        : (double)histogram_percentile_ns(histogram, latency_percents[i]);
        latency->ms[i] = ns / (double)NS_PER_MS;
    }
}

void latency_merge(Latency *latency, const Latency *other)
{
    if (!other->histogram)
        return;
    g_autoptr(Histogram) sum = histogram_new();
    histogram_add(sum, latency->histogram);
    histogram_add(sum, other->histogram);
    latency_set(latency, sum);
}

json_t *latency_json(const Latency *latency)
{
    json_t *json = json_object();
    for (size_t i = 0; i < LATENCIES; i++)
        json_object_set_new(json, latency_names[i], json_figure(latency->ms[i]));
    return json;
}

static json_t *latency_detail(const Latency *latency)
{
    json_t *json = latency_json(latency);
    if (latency->histogram) {
        gsize size;
        const guchar *bytes = g_bytes_get_data(latency->histogram, &size);
        g_autofree char *text = g_base64_encode(bytes, size);
        json_object_set_new(json, "histogram", json_string(text));
    }
    return json;
}

static void read_latency(Latency *latency, const json_t *json)
{
    latency_clear(latency);
    for (size_t i = 0; i < LATENCIES; i++)
        latency->ms[i] = json_get_figure(json, latency_names[i]);
    const char *text = json_get_text(json, "histogram");
    if (text) {
        gsize size;
        guchar *bytes = g_base64_decode(text, &size);
        latency->histogram = g_bytes_new_take(bytes, size);
    }
}

static void kind_clear(void *data)
{
    KindResult *kind = data;
    g_free(kind->name);
    latency_clear(&kind->latency);
}

GArray *kind_results_new(void)
{
    GArray *kinds = g_array_new(FALSE, TRUE, sizeof(KindResult));
    g_array_set_clear_func(kinds, kind_clear);
    return kinds;
}

static void new_detail(Repeat *repeat)
{
    repeat->kinds = kind_results_new();
    repeat->statements = statements_new();
    repeat->series = g_array_new(FALSE, TRUE, sizeof(SeriesPoint));
    repeat->outages = g_array_new(FALSE, TRUE, sizeof(Outage));
    repeat->error_codes = json_object();
}

static void free_detail(Repeat *repeat)
{
    g_array_unref(repeat->kinds);
    g_array_unref(repeat->statements);
    g_array_unref(repeat->series);
    g_array_unref(repeat->outages);
    json_decref(repeat->error_codes);
}

Repeat *repeat_new(uint32_t index, double value)
{
    Repeat *repeat = g_new0(Repeat, 1);
    repeat->index = index;
    repeat->value = value;
    repeat->seconds = NAN;
    latency_init(&repeat->latency);
    latency_init(&repeat->service);
    new_detail(repeat);
    return repeat;
}

Repeat *repeat_new_bare(uint32_t index, double value)
{
    static Repeat *blank;
    if (!blank)
        blank = repeat_new(0, NAN);
    Repeat *repeat = g_memdup2(blank, sizeof *blank);
    repeat->index = index;
    repeat->value = value;
    g_array_ref(repeat->kinds);
    g_array_ref(repeat->statements);
    g_array_ref(repeat->series);
    g_array_ref(repeat->outages);
    json_incref(repeat->error_codes);
    return repeat;
}

void repeat_free(Repeat *repeat)
{
    if (!repeat)
        return;
    latency_clear(&repeat->latency);
    latency_clear(&repeat->service);
    g_free(repeat->counters);
    free_detail(repeat);
    g_free(repeat->busy_with);
    g_free(repeat->profile);
    json_decref(repeat->steps);
    g_free(repeat);
}

G_STATIC_ASSERT(COUNTS <= 16); /* the bits of unknown_counts */

void repeat_tell(Repeat *repeat, Count count, uint64_t number)
{
    if (!repeat->has_counts)
        repeat->unknown_counts = (1U << COUNTS) - 1;
    repeat->has_counts = true;
    repeat->unknown_counts &= (uint16_t) ~(1U << count);
    repeat->counts[count] = number;
}

const KindResult *repeat_add_kind(Repeat *repeat, const char *name, uint64_t transactions,
                                  uint64_t rollbacks, const Histogram *latency)
{
    repeat->counts[COUNT_ROLLBACKS] += rollbacks;
    if (g_str_equal(name, "new_order"))
        repeat->counts[COUNT_NEW_ORDERS] = transactions - rollbacks;
    KindResult kind = {g_strdup(name), transactions};
    latency_init(&kind.latency);
    latency_set(&kind.latency, latency);
    g_array_append_val(repeat->kinds, kind);
    return &g_array_index(repeat->kinds, KindResult, repeat->kinds->len - 1);
}

double repeat_counter(const Repeat *repeat, const char *name)
{
    FOR_EACH_COUNTER (counter, repeat)
        if (g_str_equal(counter->name, name))
            return counter->value;
    return NAN;
}

void repeat_add_counters(Repeat *repeat, const Counter *counters, guint count)
{
    repeat->counters = g_renew(Counter, repeat->counters, repeat->counter_count + count);
    for (guint i = 0; i < count; i++)
        repeat->counters[repeat->counter_count++] = counters[i];
}

void repeat_set_counter(Repeat *repeat, const char *name, double value)
{
    Counter counter = {g_intern_string(name), value};
    for (guint i = 0; i < repeat->counter_count; i++) {
        if (repeat->counters[i].name == counter.name) {
            repeat->counters[i] = counter;
            return;
        }
    }
    repeat_add_counters(repeat, &counter, 1);
}

static json_t *counters_json(const Repeat *repeat)
{
    json_t *json = json_object();
    FOR_EACH_COUNTER (counter, repeat)
        if (isfinite(counter->value))
            json_object_set_new(json, counter->name, json_real(counter->value));
    return json;
}

/* An array for each field, so that the names are not repeated every second. */
static json_t *series_json(const GArray *series)
{
    json_t *json = json_object();
    for (size_t field = 0; field < G_N_ELEMENTS(series_fields); field++) {
        json_t *values = json_array();
        FOR_EACH_STRUCT (const SeriesPoint, point, series) {
            double value = G_STRUCT_MEMBER(double, point, series_fields[field].offset);
            json_array_append_new(values, json_figure(value));
        }
        json_object_set_new(json, series_fields[field].name, values);
    }
    return json;
}

static void read_series(GArray *series, const json_t *json)
{
    g_array_set_size(series, (guint)json_array_size(json_object_get(json, "end_s")));
    for (size_t field = 0; field < G_N_ELEMENTS(series_fields); field++) {
        const json_t *values = json_object_get(json, series_fields[field].name);
        for (guint i = 0; i < series->len; i++) {
            const json_t *value = json_array_get(values, i);
            SeriesPoint *point = &g_array_index(series, SeriesPoint, i);
            G_STRUCT_MEMBER(double, point, series_fields[field].offset) =
                json_is_number(value) ? json_number_value(value) : (double)NAN;
        }
    }
}

json_t *repeat_detail(const Repeat *repeat)
{
    json_t *kinds = json_array();
    FOR_EACH_STRUCT (const KindResult, kind, repeat->kinds)
        json_array_append_new(kinds, json_pack("{so sI so}", "name", json_text(kind->name),
                                               "transactions", (json_int_t)kind->transactions,
                                               "latency_ms", latency_detail(&kind->latency)));
    json_t *outages = json_array();
    FOR_EACH_STRUCT (const Outage, outage, repeat->outages)
        json_array_append_new(
            outages, json_pack("{so so sb}", "start_s", json_figure(outage->start_s), "seconds",
                               json_figure(outage->seconds), "ended", outage->ended));
    return json_pack(
        "{so so so so so sO sO* ss* so ss*}", "latency_ms", latency_detail(&repeat->latency),
        "service_ms", latency_detail(&repeat->service), "kinds", kinds, "series",
        series_json(repeat->series), "outages", outages, "error_codes", repeat->error_codes,
        "steps", repeat->steps, "profile", repeat->profile, "statements",
        statements_json(repeat->statements), "busy_with", repeat->busy_with);
}

void repeat_read_detail(Repeat *repeat, const json_t *detail)
{
    free_detail(repeat);
    new_detail(repeat);
    read_latency(&repeat->latency, json_object_get(detail, "latency_ms"));
    read_latency(&repeat->service, json_object_get(detail, "service_ms"));
    repeat->profile = g_strdup(json_get_text(detail, "profile"));
    repeat->busy_with = g_strdup(json_get_text(detail, "busy_with"));
    statements_read(repeat->statements, json_object_get(detail, "statements"));
    read_series(repeat->series, json_object_get(detail, "series"));
    json_object_update(repeat->error_codes, json_object_get(detail, "error_codes"));
    json_decref(repeat->steps);
    repeat->steps = json_incref(json_object_get(detail, "steps"));
    size_t i;
    json_t *item;
    json_array_foreach (json_object_get(detail, "kinds"), i, item) {
        const char *name = json_get_text(item, "name");
        KindResult kind = {.name = g_strdup(name ? name : ""),
                           .transactions = (uint64_t)json_get_integer(item, "transactions")};
        read_latency(&kind.latency, json_object_get(item, "latency_ms"));
        g_array_append_val(repeat->kinds, kind);
    }
    json_array_foreach (json_object_get(detail, "outages"), i, item) {
        Outage outage = {json_get_figure(item, "start_s"), json_get_figure(item, "seconds"),
                         json_is_true(json_object_get(item, "ended"))};
        g_array_append_val(repeat->outages, outage);
    }
}

GBytes *repeat_pack(const Repeat *repeat)
{
    json_t *counts = json_array();
    for (Count i = 0; i < COUNTS; i++)
        json_array_append_new(counts, json_figure(repeat_count(repeat, i)));
    g_autoptr(json_t) json =
        json_pack("{sI so so so sI so so so}", "index", (json_int_t)repeat->index, "boot",
                  json_text(repeat->boot), "value", json_figure(repeat->value), "seconds",
                  json_figure(repeat->seconds), "warnings", (json_int_t)repeat->warnings, "counts",
                  counts, "counters", counters_json(repeat), "detail", repeat_detail(repeat));
    char *text = json_dumps(json, JSON_COMPACT | JSON_SORT_KEYS);
    return g_bytes_new_take(text, strlen(text));
}

Repeat *repeat_unpack(GBytes *packed, GError **error)
{
    gsize size;
    const char *text = g_bytes_get_data(packed, &size);
    g_autoptr(json_t) json = json_loadb(text, size, 0, NULL);
    if (!json_object_get(json, "detail")) {
        error_failed(error, "a repeat arrived damaged");
        return NULL;
    }
    Repeat *repeat =
        repeat_new((uint32_t)json_get_integer(json, "index"), json_get_figure(json, "value"));
    repeat->seconds = json_get_figure(json, "seconds");
    repeat->boot = g_intern_string(json_get_text(json, "boot"));
    repeat->warnings = (unsigned)json_get_integer(json, "warnings");
    size_t count;
    const char *name;
    json_t *value;
    json_array_foreach (json_object_get(json, "counts"), count, value) {
        if (count < COUNTS && json_is_real(value))
            repeat_tell(repeat, (Count)count, (uint64_t)json_real_value(value));
    }
    json_object_foreach (json_object_get(json, "counters"), name, value)
        repeat_set_counter(repeat, name, json_real_value(value));
    repeat_read_detail(repeat, json_object_get(json, "detail"));
    return repeat;
}
