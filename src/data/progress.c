#include "data/progress.h"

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

void progress_init(Progress *progress, const DataJob *job)
{
    *progress = (Progress){job, PTHREAD_MUTEX_INITIALIZER, g_array_new(false, false, sizeof(Event)),
                           clock_now_ns()};
}

void progress_clear(Progress *progress)
{
    g_array_unref(progress->events);
}

void progress_post(Progress *progress, DataStage stage, const DataTable *table, const char *why)
{
    const Event event = {stage, table, why};
    pthread_mutex_lock(&progress->lock);
    g_array_append_val(progress->events, event);
    pthread_mutex_unlock(&progress->lock);
}

static void tell(Progress *progress, const Event *event)
{
    const DataTable *table = event->table;
    if (progress->job->on_stage) {
        progress->job->on_stage(progress->job->data, event->stage, table);
        return;
    }
    if (event->why)
        notice_say("%s %s", table->name, event->why);
    else if (event->stage == DATA_LOADED && table->rows > 0 && !notice_has_bar())
        notice_say("loaded %" PRIu64 " row%s into %s", table->rows, table->rows == 1 ? "" : "s",
                   table->name);
    progress->doing = STAGE_WORDS[event->stage];
    progress->table = table->name;
}

void progress_show(Progress *progress)
{
    pthread_mutex_lock(&progress->lock);
    for (guint i = 0; i < progress->events->len; i++)
        tell(progress, &g_array_index(progress->events, Event, i));
    g_array_set_size(progress->events, 0);
    pthread_mutex_unlock(&progress->lock);
    if (!progress->doing)
        return;
    uint64_t loaded = progress->loaded_rows;
    if (loaded == 0 || loaded == progress->rows) {
        notice_progress(loaded > 0, "%s %s", progress->doing, progress->table);
        return;
    }
    double seconds = clock_seconds(clock_now_ns() - progress->started_ns);
    double done = (double)loaded / (double)progress->rows;
    notice_progress(done, "%s %s, %.0f rows/s, %s left", progress->doing, progress->table,
                    (double)loaded / seconds,
                    units_duration((uint64_t)(seconds / done - seconds + 1) * NS_PER_S).text);
}
