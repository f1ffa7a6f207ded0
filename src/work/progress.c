#include "work/progress.h"

#include "base/clock.h"
#include "base/notice.h"
#include "base/units.h"
#include "ranks/ranks.h"

#include <inttypes.h>

struct Progress {
    ProgressStyle style;
    uint64_t total;
    uint32_t rounds;
    uint64_t planned_ns;
    uint64_t start_ns;
    uint64_t last_end_ns;
    uint64_t done;
    GHashTable *repeats; /* of LiveRepeat, by work: those that take turns are all under way */
};

typedef struct {
    const Progress *progress;
    char *name;  /* for a log */
    char *place; /* for the bar */

    /* Since the last line of --report-interval. */
    double seconds;
    uint64_t transactions;
    uint64_t errors;
    Histogram *latency;
} LiveRepeat;

static uint64_t report_interval_ns;

void progress_report_every(uint64_t interval_ns)
{
    report_interval_ns = interval_ns;
}

static void live_repeat_free(void *data)
{
    LiveRepeat *live = data;
    g_free(live->name);
    g_free(live->place);
    g_clear_pointer(&live->latency, histogram_free);
    g_free(live);
}

Progress *progress_new(ProgressStyle style, uint64_t total, uint32_t rounds, uint64_t repeat_ns)
{
    uint64_t now_ns = clock_now_ns();
    GHashTable *repeats = g_hash_table_new_full(NULL, NULL, NULL, live_repeat_free);
    return g_memdup2(&(Progress){style, total, rounds, repeat_ns, now_ns, now_ns, 0, repeats},
                     sizeof(Progress));
}

void progress_free(Progress *progress)
{
    g_hash_table_unref(progress->repeats);
    g_free(progress);
}

static void draw(const LiveRepeat *live, const char *state)
{
    const Progress *progress = live->progress;
    if (progress->style == PROGRESS_NONE)
        return;
    uint64_t each_ns = progress->done
                           ? (progress->last_end_ns - progress->start_ns) / progress->done
                           : progress->planned_ns;
    uint64_t into_ns = MIN(clock_now_ns() - progress->last_end_ns, each_ns);
    uint64_t left_ns = (progress->total - progress->done) * each_ns - into_ns;
    double done = (double)progress->done + (each_ns ? (double)into_ns / (double)each_ns : 0);
    notice_progress(done / (double)progress->total, "%s%s%s\n%s",
                    each_ns ? units_duration(left_ns / NS_PER_S * NS_PER_S).text : "",
                    each_ns ? " left  " : "", state, live->place);
}

/* By the coordinates that lead every table, and those that are swept. */
static char *name_cell(const Work *work, const Cell *cell)
{
    GString *what = g_string_new(NULL);
    g_string_printf(what, "%s %s", work->run->label, cell->workload);
    g_autoptr(json_t) place = cell_coordinates(cell);
    json_object_del(place, "workload");
    FOR_EACH_MEMBER (name, value, place) {
        const Coordinate *kind = coordinate_find(name);
        bool is_swept = cell_changes_server(cell, name);
        size_t i;
        const json_t *axis;
        json_array_foreach (json_object_get(work->run->plan, "axes"), i, axis)
            is_swept |= g_str_equal(json_string_value(axis), name);
        if (is_swept || (kind && kind->traits & COORDINATE_LEADS))
            g_string_append_printf(what, " %s=%s", name, json_string_value(value));
    }
    return g_string_free(what, FALSE);
}

void progress_begin_repeat(Progress *progress, const Work *work, const Task *task)
{
    const Cell *cell = work->cells->pdata[task->cell];
    bool is_sweep = progress->style == PROGRESS_SWEEP;
    g_autofree char *what = is_sweep
                                ? name_cell(work, cell)
                                : g_strdup_printf("%s, threads %u", cell->workload, cell->threads);
    uint32_t round = task->round + 1, rounds = MAX(round, progress->rounds);
    LiveRepeat *live = g_new0(LiveRepeat, 1);
    live->progress = progress;
    live->name = is_sweep ? g_strdup_printf("%s repeat %u", what, round)
                          : g_strdup_printf("%s, repeat %u of %u", what, round, rounds);
    live->place = g_strdup_printf("round %u/%u, cell %u/%u: %s", round, rounds, task->cell + 1,
                                  work->cells->len, what);
    g_hash_table_insert(progress->repeats, (void *)work, live);
    draw(live, "starting");
}

/* Such as "1234 tps, p95 1.25 ms". */
static char *describe_load(uint64_t transactions, double seconds, const Histogram *latency)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%.0f tps", seconds > 0 ? (double)transactions / seconds : 0);
    double p95_ms = (double)histogram_percentile_ns(latency, 95) / (double)NS_PER_MS;
    if (latency->count > 0)
        g_string_append_printf(text, ", p95 %.*f ms", p95_ms < 1 ? 3 : 2, p95_ms);
    if (ranks_size() > 1)
        g_string_append(text, " on rank 0");
    return g_string_free(text, FALSE);
}

static void draw_second(const LiveRepeat *live, const EngineSecond *second, const char *remark)
{
    g_autofree char *load =
        describe_load(second->counts[COUNT_TRANSACTIONS], second->seconds, second->latency);
    g_autofree char *state = g_strconcat(load, remark, NULL);
    draw(live, state);
}

static void report_interval(LiveRepeat *live, const EngineSecond *second)
{
    if (!live->latency)
        live->latency = histogram_new();
    g_autoptr(GBytes) latency = histogram_pack(second->latency);
    histogram_add(live->latency, latency);
    live->seconds += second->seconds;
    live->transactions += second->counts[COUNT_TRANSACTIONS];
    live->errors += second->counts[COUNT_ERRORS];
    if (live->seconds < clock_seconds(report_interval_ns) - 1e-6)
        return;
    g_autofree char *load = describe_load(live->transactions, live->seconds, live->latency);
    notice_say_always("%s at %.0fs: %s, %" PRIu64 " errors", live->name, second->end_s, load,
                      live->errors);
    histogram_reset(live->latency);
    live->seconds = 0;
    live->transactions = live->errors = 0;
}

static void on_warm_second(void *live, const EngineSecond *second)
{
    draw_second(live, second, " (warming)");
}

static void on_second(void *live, const EngineSecond *second)
{
    if (report_interval_ns)
        report_interval(live, second);
    draw_second(live, second, "");
}

EngineListener progress_listener(Progress *progress, const Work *work, bool is_warming)
{
    LiveRepeat *live = g_hash_table_lookup(progress->repeats, work);
    g_assert(live);
    return (EngineListener){is_warming ? on_warm_second : on_second, live};
}

void progress_end_repeat(Progress *progress, const Work *work, const Task *task,
                         const Repeat *repeat)
{
    progress->done++;
    progress->last_end_ns = clock_now_ns();
    if (progress->style == PROGRESS_NONE || notice_has_bar())
        return;
    const LiveRepeat *live = g_hash_table_lookup(progress->repeats, work);
    const char *unit = ((const Cell *)work->cells->pdata[task->cell])->unit;
    g_autofree char *warnings = warnings_text(repeat->warnings);
    if (progress->style == PROGRESS_PROBES)
        notice_say("%s: %.*f %s", live->name, repeat->value < 100 ? 4 : 1, repeat->value, unit);
    else
        notice_say("[%" PRIu64 "/%" PRIu64 "] %s: %.2f %s%s%s", progress->done, progress->total,
                   live->name, repeat->value, unit, *warnings ? ", " : "", warnings);
}
