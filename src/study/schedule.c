#include "study/schedule.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/notice.h"

/* A repeat of one work. Those that share a `set` are of the same cell and round. */
typedef struct {
    Work *work;
    Task task;
    guint set;
    Repeat *repeat;
    Outcome outcome;
    bool is_stored;
} Entry;

static void entry_clear(void *entry)
{
    repeat_free(((Entry *)entry)->repeat);
}

/* A cell's repeats are measured in order, so those that it has are the first ones. */
static void count_done(Work *work, uint32_t at_least)
{
    g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; work->run && i < work->run->cells->len; i++) {
        const Cell *cell = work->run->cells->pdata[i];
        g_hash_table_insert(counts, cell_key(cell), GUINT_TO_POINTER(cell->repeats->len));
    }
    work->done = g_new(uint32_t, work->cells->len);
    for (guint i = 0; i < work->cells->len; i++) {
        g_autofree char *key = cell_key(work->cells->pdata[i]);
        work->done[i] = MAX(at_least, GPOINTER_TO_UINT(g_hash_table_lookup(counts, key)));
    }
}

static bool is_wanted(const Schedule *schedule, const Work *work, const Task *task)
{
    if (task->round < work->done[task->cell])
        return false;
    if (task->round < schedule->boots * schedule->rounds)
        return true;
    g_autofree char *key = cell_key(work->cells->pdata[task->cell]);
    return task->round < GPOINTER_TO_UINT(g_hash_table_lookup(schedule->rounds_of_cell, key));
}

/* Subjects with different drivers may have different numbers of cells. */
static guint group_size(const Schedule *schedule, const Work *work)
{
    g_assert(work->cells->len % (schedule->blocks * schedule->groups) == 0);
    return work->cells->len / (schedule->blocks * schedule->groups);
}

static void list_round(const Schedule *schedule, Task task, GArray *entries)
{
    guint count = schedule->work_count, width = 0;
    for (guint i = 0; i < count; i++)
        width = MAX(width, group_size(schedule, schedule->works[i]));
    for (guint n = 0; n < schedule->groups * width; n++) {
        guint place = n % width, set = entries->len;
        guint group = task.round % 2 ? schedule->groups - 1 - n / width : n / width;
        for (guint i = 0; i < count; i++) {
            Work *work = schedule->works[(task.round + place) % 2 ? count - 1 - i : i];
            guint size = group_size(schedule, work);
            task.cell = (task.block * schedule->groups + group) * size + place;
            if (place < size && is_wanted(schedule, work, &task))
                g_array_append_vals(entries, &(Entry){work, task, set}, 1);
        }
    }
}

/* Rounds that only some cells have belong to the last boot. */
static uint32_t end_of_boot(const Schedule *schedule, uint32_t boot)
{
    uint32_t end = (boot + 1) * schedule->rounds;
    if (boot + 1 < schedule->boots || !schedule->rounds_of_cell)
        return end;
    GHashTableIter cells;
    g_hash_table_iter_init(&cells, schedule->rounds_of_cell);
    for (void *rounds; g_hash_table_iter_next(&cells, NULL, &rounds);)
        end = MAX(end, GPOINTER_TO_UINT(rounds));
    return end;
}

static GArray *list_entries(const Schedule *schedule)
{
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    g_array_set_clear_func(entries, entry_clear);
    for (Task task = {0}; task.boot < schedule->boots; task.boot++) {
        uint32_t end = end_of_boot(schedule, task.boot);
        for (task.block = 0; task.block < schedule->blocks; task.block++)
            for (task.round = task.boot * schedule->rounds; task.round < end; task.round++)
                list_round(schedule, task, entries);
    }
    return entries;
}

/* Every turn of a lap has the length that suited the slowest work in the lap before. */
static bool alternate(Entry *const *entries, guint count, uint64_t length_ns, GError **error)
{
    for (guint lap = 0; length_ns > 0; lap++) {
        uint64_t next_ns = 0;
        for (guint i = 0; i < count; i++) {
            Work *work = entries[lap % 2 ? count - 1 - i : i]->work;
            uint64_t own_ns = length_ns;
            if (!work->ops->take_turn(work, &own_ns, error))
                return false;
            next_ns = MAX(next_ns, own_ns);
        }
        length_ns = next_ns;
    }
    return true;
}

static bool measure(const Schedule *schedule, Entry *const *entries, guint count, GError **error)
{
    for (guint i = 0; i < count; i++) {
        Entry *entry = entries[i];
        const WorkOps *ops = entry->work->ops;
        entry->task.takes_turns = count > 1;
        progress_begin_repeat(entry->task.progress, entry->work, &entry->task);
        if (!interrupt_check(error) ||
            (ops->begin && !ops->begin(entry->work, &entry->task, error)))
            return false;
    }
    if (count > 1 && !alternate(entries, count, schedule->turn_ns, error))
        return false;
    for (guint i = 0; i < count; i++) {
        Entry *entry = entries[i];
        entry->outcome = OUTCOME_VALID;
        entry->repeat = entry->work->ops->finish(entry->work, &entry->task, &entry->outcome, error);
        if (!entry->repeat)
            return false;
        g_assert(entry->outcome != OUTCOME_VOID || !entry->task.is_last_try);
    }
    return true;
}

/* A work that cannot reboot leaves the boot to be that of its run. */
static void stamp(const Entry *entry)
{
    const Run *run = entry->work->run;
    entry->repeat->index = entry->task.round;
    if (run && !entry->repeat->boot)
        entry->repeat->boot =
            g_strdup(json_get_text(json_object_get(run->hosts, "server"), "boot_id"));
}

static bool store_entry(Store *store, const Entry *entry, GError **error)
{
    Run *run = entry->work->run;
    return (run->id || store_add_run(store, run, error)) &&
           store_add_repeat(store, run, entry->work->cells->pdata[entry->task.cell], entry->repeat,
                            error);
}

/* Repeats that took turns are a pair. They are stored together, or measured again together. */
static bool keep(Schedule *schedule, Entry *const *entries, guint count, GError **error)
{
    Store *store = schedule->store;
    bool has_void = false, ok = !store || store_begin(store, error);
    if (!ok)
        return false;
    for (guint i = 0; i < count; i++)
        has_void |= entries[i]->outcome == OUTCOME_VOID;
    for (guint i = 0; ok && i < count; i++) {
        stamp(entries[i]);
        entries[i]->is_stored = !has_void || entries[i]->outcome == OUTCOME_FINAL;
        ok = !store || !entries[i]->is_stored || store_entry(store, entries[i], error);
    }
    if (store && !store_end(store, ok, error))
        return false;

    for (guint i = 0; i < count; i++) {
        Entry *entry = entries[i];
        g_autoptr(Repeat) repeat = g_steal_pointer(&entry->repeat);
        if (!entry->is_stored)
            continue;
        g_assert(entry->work->done[entry->task.cell] == entry->task.round);
        entry->work->done[entry->task.cell]++;
        schedule->measured++;
        progress_end_repeat(entry->task.progress, entry->work, &entry->task, repeat);
    }
    return true;
}

static bool run_together(Schedule *schedule, Entry *first, guint count, GError **error)
{
    g_autofree Entry **entries = g_new(Entry *, count);
    for (unsigned tries = 1;; tries++) {
        guint left = 0;
        for (Entry *entry = first; entry < first + count; entry++) {
            entry->task.is_last_try = tries == SCHEDULE_MAX_TRIES;
            if (!entry->is_stored)
                entries[left++] = entry;
        }
        if (left == 0)
            return true;
        if (!measure(schedule, entries, left, error) || !keep(schedule, entries, left, error))
            return false;
        for (guint i = 0; i < left; i++) {
            Work *work = entries[i]->work;
            if (work->ops->check && !work->ops->check(work, error))
                return false;
        }
    }
}

static bool has_time_for(const Schedule *schedule, guint repeats)
{
    uint64_t each_ns =
        schedule->measured ? schedule->spent_ns / schedule->measured : schedule->repeat_ns;
    return !schedule->deadline_ns || clock_now_ns() + repeats * each_ns <= schedule->deadline_ns;
}

static bool run_set(Schedule *schedule, Entry *first, guint count, GError **error)
{
    uint64_t began_ns = clock_now_ns();
    guint together = schedule->turn_ns ? count : 1;
    for (guint i = 0; i < count; i += together)
        if (!run_together(schedule, first + i, together, error))
            return false;
    schedule->spent_ns += clock_now_ns() - began_ns;
    return true;
}

bool schedule_run(Schedule *schedule, GError **error)
{
    schedule->boots = MAX(schedule->boots, 1);
    schedule->blocks = MAX(schedule->blocks, 1);
    schedule->groups = MAX(schedule->groups, 1);
    for (guint i = 0; i < schedule->work_count; i++)
        if (!schedule->works[i]->done)
            count_done(schedule->works[i], schedule->first_boot * schedule->rounds);

    g_autoptr(GArray) entries = list_entries(schedule);
    g_autoptr(Progress) progress = progress_new(
        schedule->style, entries->len, schedule->boots * schedule->rounds, schedule->repeat_ns);
    bool ok = true;
    for (guint first = 0, end = 0; ok && first < entries->len; first = end) {
        Entry *all = &g_array_index(entries, Entry, 0);
        for (; end < entries->len && all[end].set == all[first].set; end++) {
            all[end].task.repeats_left = entries->len - end;
            all[end].task.progress = progress;
        }
        if (!has_time_for(schedule, end - first))
            break;
        ok = run_set(schedule, all + first, end - first, error);
    }
    notice_progress_end();
    return ok;
}
