#include "study/schedule.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/notice.h"
#include "target/axis.h"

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
static void count_done(Work *work)
{
    g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; work->run && i < work->run->cells->len; i++) {
        const Cell *cell = work->run->cells->pdata[i];
        g_hash_table_insert(counts, cell_key(cell), GUINT_TO_POINTER(cell->repeats->len));
    }
    work->done = g_new(uint32_t, work->cells->len);
    work->is_apart = g_new0(bool, work->cells->len);
    for (guint i = 0; i < work->cells->len; i++) {
        g_autofree char *key = cell_key(work->cells->pdata[i]);
        work->done[i] = GPOINTER_TO_UINT(g_hash_table_lookup(counts, key));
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

static uint32_t count_values(const Work *work, AxisCost most)
{
    return work->axes ? (uint32_t)axes_count(work->axes, most) : 1;
}

/* Sides with different drivers may have different numbers of cells in a group. */
static guint group_size(const Work *work)
{
    return work->cells->len / count_values(work, COST_BOOT);
}

static void list_round(const Schedule *schedule, Work *const *sides, guint count, Task task,
                       GArray *entries)
{
    guint groups = count_values(sides[0], COST_SETTING), width = 0;
    for (guint i = 0; i < count; i++)
        width = MAX(width, group_size(sides[i]));
    for (guint n = 0; n < groups * width; n++) {
        guint place = n % width, set = entries->len;
        guint group = task.round % 2 ? groups - 1 - n / width : n / width;
        for (guint i = 0; i < count; i++) {
            Work *work = sides[(task.round + place) % 2 ? count - 1 - i : i];
            task.cell = (task.block * groups + group) * group_size(work) + place;
            if (place < group_size(work) && is_wanted(schedule, work, &task))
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

static void list_boot(const Schedule *schedule, Work *const *sides, guint count, uint32_t nth_boot,
                      GArray *entries)
{
    uint32_t boot = nth_boot / axes_count_boots(sides[0]->axes);
    uint32_t blocks = count_values(sides[0], COST_REFILL) / count_values(sides[0], COST_SETTING);
    uint32_t end = end_of_boot(schedule, boot);
    uint32_t first = axes_boot_value(sides[0]->axes, nth_boot) * blocks;
    for (Task task = {.boot = nth_boot, .block = first}; task.block < first + blocks; task.block++)
        for (task.round = boot * schedule->rounds; task.round < end; task.round++)
            list_round(schedule, sides, count, task, entries);
}

/* How many works, from the Nth on, are of its kind. */
static guint count_sides(const GPtrArray *works, guint nth)
{
    Work *const *all = (Work *const *)works->pdata;
    guint end = nth;
    while (end < works->len && all[end]->ops == all[nth]->ops)
        end++;
    return end - nth;
}

static GArray *list_entries(const Schedule *schedule)
{
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    g_array_set_clear_func(entries, entry_clear);
    Work *const *all = (Work *const *)schedule->works->pdata;
    guint sides = count_sides(schedule->works, 0);
    guint together = schedule->alternates_boots ? 1 : sides;
    for (uint32_t boot = 0; boot < schedule->boots * axes_count_boots(all[0]->axes); boot++) {
        for (guint i = 0; i < sides; i += together) {
            guint side = boot % 2 ? sides - together - i : i;
            for (guint kind = 0; kind < schedule->works->len; kind += sides)
                list_boot(schedule, all + kind + side, together, boot, entries);
        }
    }
    return entries;
}

static bool fail_at(Schedule *schedule, const Work *work)
{
    schedule->failed = work->target;
    return false;
}

/* Every turn of a lap has the length that suited the slowest work in the lap before. */
static bool alternate(Schedule *schedule, Entry *const *entries, guint count, GError **error)
{
    uint64_t length_ns = schedule->turn_ns;
    for (guint lap = 0; length_ns > 0; lap++) {
        uint64_t next_ns = 0;
        for (guint i = 0; i < count; i++) {
            Work *work = entries[lap % 2 ? count - 1 - i : i]->work;
            uint64_t own_ns = length_ns;
            if (!work->ops->take_turn(work, &own_ns, error))
                return fail_at(schedule, work);
            next_ns = MAX(next_ns, own_ns);
        }
        length_ns = next_ns;
    }
    return true;
}

static bool measure(Schedule *schedule, Entry *const *entries, guint count, GError **error)
{
    for (guint i = 0; i < count; i++) {
        Entry *entry = entries[i];
        const WorkOps *ops = entry->work->ops;
        entry->task.takes_turns = count > 1;
        progress_begin_repeat(entry->task.progress, entry->work, &entry->task);
        if (!interrupt_check(error) ||
            (ops->begin && !ops->begin(entry->work, &entry->task, error)))
            return fail_at(schedule, entry->work);
    }
    if (count > 1 && !alternate(schedule, entries, count, error))
        return false;
    for (guint i = 0; i < count; i++) {
        Entry *entry = entries[i];
        entry->outcome = OUTCOME_VALID;
        entry->repeat = entry->work->ops->finish(entry->work, &entry->task, &entry->outcome, error);
        if (!entry->repeat)
            return fail_at(schedule, entry->work);
        g_assert(entry->outcome != OUTCOME_VOID || !entry->task.is_last_try);
    }
    return true;
}

/* A repeat that does not name its boot belongs to the boot of its run. */
static void stamp(const Entry *entry)
{
    const Run *run = entry->work->run;
    entry->repeat->index = entry->task.round;
    if (run && !entry->repeat->boot)
        entry->repeat->boot = g_intern_string(json_get_text(run_host_facts(run), "boot_id"));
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
    for (guint i = 0; i < count; i++) {
        has_void |= entries[i]->outcome == OUTCOME_VOID || entries[i]->outcome == OUTCOME_APART;
        if (entries[i]->outcome == OUTCOME_APART)
            entries[i]->work->is_apart[entries[i]->task.cell] = true;
    }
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
        entry->work->measured++;
        schedule->measured++;
        progress_end_repeat(entry->task.progress, entry->work, &entry->task, repeat);
    }
    return true;
}

static bool can_take_turns(const Entry *first, guint count)
{
    for (const Entry *entry = first; entry < first + count; entry++)
        if (!entry->work->ops->take_turn || entry->work->is_apart[entry->task.cell])
            return false;
    return true;
}

/* It gives up if several turn out to need measuring apart. */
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
        if (left == 0 || (count > 1 && !can_take_turns(first, count)))
            return true;
        if (!measure(schedule, entries, left, error) || !keep(schedule, entries, left, error))
            return false;
        for (guint i = 0; i < left; i++) {
            Work *work = entries[i]->work;
            if (work->ops->check && !work->ops->check(work, error))
                return fail_at(schedule, work);
        }
    }
}

static bool has_time_for(const Schedule *schedule, const Entry *first, guint count)
{
    uint64_t end_ns = clock_now_ns();
    for (guint i = 0; i < count; i++)
        end_ns += work_repeat_ns(first[i].work);
    return !schedule->deadline_ns || end_ns <= schedule->deadline_ns;
}

static bool run_set(Schedule *schedule, Entry *first, guint count, GError **error)
{
    uint64_t began_ns = clock_now_ns();
    if (schedule->turn_ns && !run_together(schedule, first, count, error))
        return false;
    for (guint i = 0; i < count; i++)
        if (!run_together(schedule, first + i, 1, error))
            return false;
    for (guint i = 0; i < count; i++)
        first[i].work->spent_ns += (clock_now_ns() - began_ns) / count;
    return true;
}

bool schedule_run(Schedule *schedule, GError **error)
{
    schedule->boots = MAX(schedule->boots, 1);
    for (guint i = 0; i < schedule->works->len; i++)
        if (!((Work *)schedule->works->pdata[i])->done)
            count_done(schedule->works->pdata[i]);

    g_autoptr(GArray) entries = list_entries(schedule);
    g_autoptr(Progress) progress = NULL;
    bool ok = true;
    for (guint first = 0, end = 0; ok && first < entries->len; first = end) {
        Entry *all = &g_array_index(entries, Entry, 0);
        while (end < entries->len && all[end].set == all[first].set)
            end++;
        if (!has_time_for(schedule, all + first, end - first))
            break;
        if (schedule->enter_boot &&
            !schedule->enter_boot(schedule->data, all[first].work, all[first].task.boot, error))
            return false;
        /* It starts only now, so that loading the data is not taken for part of a repeat. */
        if (!progress)
            progress = progress_new(schedule->style, entries->len,
                                    schedule->boots * schedule->rounds, all->work->planned_ns);
        for (guint i = first; i < end; i++) {
            all[i].task.repeats_left = entries->len - i;
            all[i].task.progress = progress;
        }
        ok = run_set(schedule, all + first, end - first, error);
    }
    notice_progress_end();
    return ok;
}
