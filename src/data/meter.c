#include "data/meter.h"

#include "base/clock.h"
#include "base/notice.h"
#include "base/units.h"

#include <inttypes.h>

typedef struct {
    DataStage stage;
    const DataTable *table;
    const char *why;
} Event;

static const char *const STAGE_WORDS[] = {
    [DATA_CREATING] = "creating", [DATA_LOADING] = "loading",   [DATA_FINISHING] = "indexing",
    [DATA_KEPT] = "checking",     [DATA_DROPPING] = "dropping", [DATA_LOADED] = "loading",
};

void meter_init(Meter *meter, const DataJob *job)
{
    *meter = (Meter){job, PTHREAD_MUTEX_INITIALIZER, g_array_new(false, false, sizeof(Event)),
                     clock_now_ns()};
}

void meter_clear(Meter *meter)
{
    g_array_unref(meter->events);
}

void meter_post(Meter *meter, DataStage stage, const DataTable *table, const char *why)
{
    const Event event = {stage, table, why};
    pthread_mutex_lock(&meter->lock);
    g_array_append_val(meter->events, event);
    pthread_mutex_unlock(&meter->lock);
}

static void tell(Meter *meter, const Event *event)
{
    const DataTable *table = event->table;
    if (meter->job->on_stage) {
        meter->job->on_stage(meter->job->data, event->stage, table);
        return;
    }
    if (event->why)
        notice_say("%s %s", table->name, event->why);
    else if (event->stage == DATA_LOADED && table->rows > 0 && !notice_has_bar() &&
             !meter->job->only)
        notice_say("loaded %" PRIu64 " row%s into %s", table->rows, table->rows == 1 ? "" : "s",
                   table->name);
    meter->doing = STAGE_WORDS[event->stage];
    meter->table = table->name;
}

void meter_show(Meter *meter)
{
    pthread_mutex_lock(&meter->lock);
    for (guint i = 0; i < meter->events->len; i++)
        tell(meter, &g_array_index(meter->events, Event, i));
    g_array_set_size(meter->events, 0);
    pthread_mutex_unlock(&meter->lock);
    if (!meter->doing)
        return;
    uint64_t loaded = meter->loaded_rows;
    if (loaded == 0 || loaded == meter->rows) {
        notice_progress(loaded > 0, "%s %s", meter->doing, meter->table);
        return;
    }
    double seconds = clock_seconds(clock_now_ns() - meter->started_ns);
    double done = (double)loaded / (double)meter->rows;
    notice_progress(done, "%s %s, %.0f rows/s, %s left", meter->doing, meter->table,
                    (double)loaded / seconds,
                    units_duration((uint64_t)(seconds / done - seconds + 1) * NS_PER_S).text);
}
