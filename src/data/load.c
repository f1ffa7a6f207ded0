#include "data/load.h"

#include "base/clock.h"
#include "base/notice.h"
#include "base/units.h"
#include "data/owner.h"
#include "data/workers.h"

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

/* One transaction. Dealt out in order and this small, chunks leave a table's rows nearly in key
 * order however many threads load it, so that a server plans its queries alike. */
enum { CHUNK_ROWS = 32768 };

typedef struct {
    size_t index;
    const DataTable *table;
    uint64_t dealt_rows;
    uint64_t loaded_rows;
} TableLoad;

typedef struct {
    const Program *program;
    Meter *meter;
    pthread_mutex_t lock; /* over the rest */
    TableLoad *tables;
    size_t count;
    size_t begun;
} Load;

static uint64_t rows_left(const TableLoad *table)
{
    return table->table->rows - table->dealt_rows;
}

/* A table to itself is the cheapest for a server, so threads share one only when none is new. */
static TableLoad *choose_table(Load *load, TableLoad *last)
{
    if (last && rows_left(last) > 0)
        return last;
    if (load->begun < load->count) {
        TableLoad *fresh = &load->tables[load->begun++];
        meter_post(load->meter, DATA_LOADING, fresh->table, NULL);
        return fresh;
    }
    TableLoad *fullest = NULL;
    for (size_t i = 0; i < load->count; i++)
        if (rows_left(&load->tables[i]) > (fullest ? rows_left(fullest) : 0))
            fullest = &load->tables[i];
    return fullest;
}

static TableLoad *deal_chunk(Load *load, TableLoad *last, Chunk *chunk)
{
    pthread_mutex_lock(&load->lock);
    TableLoad *table = choose_table(load, last);
    if (table) {
        chunk->table = table->table;
        chunk->first = table->dealt_rows + 1;
        chunk->last = table->dealt_rows += MIN(rows_left(table), CHUNK_ROWS);
    }
    pthread_mutex_unlock(&load->lock);
    return table;
}

/* Whether that was the table's last. */
static bool count_chunk(Load *load, TableLoad *table, uint64_t rows)
{
    pthread_mutex_lock(&load->lock);
    load->meter->loaded_rows += rows;
    table->loaded_rows += rows;
    bool is_last = table->loaded_rows == table->table->rows;
    pthread_mutex_unlock(&load->lock);
    return is_last;
}

static bool finish_table(Load *load, const TableLoad *table, Client *client, Script *script,
                         GError **error)
{
    const DriverTables *tables = client_endpoint(client)->driver->tables;
    const Inspector inspector = {client, load->program, script};
    meter_post(load->meter, DATA_FINISHING, table->table, NULL);
    if ((!load->meter->job->refills &&
         !section_run(client, script, SECTION_FINISH, table->index, error)) ||
        (tables->analyze && !tables->analyze(client, table->table, error)) ||
        (!load->meter->job->omits_marks && !owner_mark(&inspector, table->index, error)) ||
        !tables->set_mark(client, table->table->name, false, error))
        return false;
    meter_post(load->meter, DATA_LOADED, table->table, NULL);
    return true;
}

static bool work(Client *client, void *data, GError **error)
{
    Load *load = data;
    const DriverTables *tables = client_endpoint(client)->driver->tables;
    uint64_t seed = load->meter->job->seed;
    g_autoptr(Script) script = section_script(load->program, seed);
    Chunk chunk;
    for (TableLoad *table = NULL; (table = deal_chunk(load, table, &chunk));) {
        uint64_t rows = chunk.last + 1 - chunk.first;
        chunk.source = section_rows(script, table->index, seed);
        if ((rows > 0 && !tables->load(client, &chunk, error)) ||
            (count_chunk(load, table, rows) && !finish_table(load, table, client, script, error))) {
            g_prefix_error(error, "%s is left unfinished: ", table->table->name);
            return false;
        }
    }
    return true;
}

static void tick(void *load)
{
    meter_show(((Load *)load)->meter);
}

bool load_tables(Client *watcher, const Program *program, const GArray *tables, Meter *meter,
                 GError **error)
{
    g_autofree TableLoad *loads = g_new(TableLoad, tables->len);
    const DataTable *planned =
        meter->job->refills ? meter->job->refills : program_info(program)->tables;
    uint64_t chunks = 0;
    for (guint i = 0; i < tables->len; i++) {
        size_t index = g_array_index(tables, size_t, i);
        loads[i] = (TableLoad){index, &planned[index]};
        meter->rows += loads[i].table->rows;
        chunks += loads[i].table->rows / CHUNK_ROWS + 1;
    }
    meter->started_ns = clock_now_ns();

    uint32_t threads = meter->job->threads ? meter->job->threads : workers_default_count();
    Load load = {program, meter, PTHREAD_MUTEX_INITIALIZER, loads, tables->len};
    return workers_run(watcher, &(WorkersJob){(uint32_t)MIN(threads, chunks), work, tick, &load},
                       error);
}
