#include "model/run_set.h"

#include <inttypes.h>

bool run_set_check(const GPtrArray *runs, GError **error)
{
    const Run *last = run_set_newest(&(RunSet){.runs = (GPtrArray *)runs});
    FOR_EACH (const Run, run, runs) {
        if (run_is_emulated(run) != run_is_emulated(last))
            return error_failed(error,
                                "only one of runs %" PRId64 " and %" PRId64
                                " was measured under software emulation, so they cannot be pooled: "
                                "name one by its id",
                                run->id, last->id);
        if (!run_kernel(run))
            continue;
        if (!g_str_equal(run_kernel(run), run_kernel(last)))
            return error_failed(error,
                                "run %" PRId64 " measured kernel %s and run %" PRId64
                                " kernel %s, so they cannot be pooled: name one by its id, or use "
                                "kernel:PREFIX",
                                run->id, run_kernel(run), last->id, run_kernel(last));
        if (g_strcmp0(run_emulated_patch(run), run_emulated_patch(last)) != 0)
            return error_failed(error,
                                "runs %" PRId64 " and %" PRId64
                                " differ in their emulated patch, so they cannot be pooled: name "
                                "one by its id",
                                run->id, last->id);
    }
    return true;
}

static void add_cell(RunSet *set, GHashTable *by_key, Run *run, const Cell *cell)
{
    g_autofree char *key = cell_scenario_key(cell);
    Cell *pooled = g_hash_table_lookup(by_key, key);
    if (!pooled) {
        pooled = cell_copy(cell);
        g_ptr_array_set_free_func(pooled->repeats, NULL);
        g_ptr_array_add(set->cells, pooled);
        g_hash_table_insert(by_key, g_steal_pointer(&key), pooled);
    }
    for (guint i = 0; i < cell->repeats->len; i++) {
        g_ptr_array_add(pooled->repeats, cell->repeats->pdata[i]);
        if (run != set->runs->pdata[0]) /* so that one huge run needs no table */
            g_hash_table_insert(set->run_of_repeat, cell->repeats->pdata[i], run);
    }
}

RunSet *run_set_new(GPtrArray *runs, GError **error)
{
    g_autoptr(RunSet) set = g_new0(RunSet, 1);
    set->runs = g_ptr_array_ref(runs);
    set->cells = g_ptr_array_new_with_free_func((GDestroyNotify)cell_free);
    set->run_of_repeat = g_hash_table_new(NULL, NULL);
    if (!run_set_check(runs, error))
        return NULL;
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    FOR_EACH (Run, run, runs) {
        for (guint j = 0; j < run->cells->len; j++)
            add_cell(set, by_key, run, run->cells->pdata[j]);
    }
    return g_steal_pointer(&set);
}

void run_set_free(RunSet *set)
{
    if (!set)
        return;
    g_ptr_array_unref(set->cells);
    g_hash_table_unref(set->run_of_repeat);
    g_ptr_array_unref(set->runs);
    g_free(set);
}

const Run *run_set_run_of(const RunSet *set, const Repeat *repeat)
{
    const Run *run = g_hash_table_lookup(set->run_of_repeat, repeat);
    return run ? run : set->runs->pdata[0];
}

const Run *run_set_newest(const RunSet *set)
{
    const Run *chosen = NULL;
    FOR_EACH (const Run, run, set->runs)
        if (!chosen || run_kernel(run) || !run_kernel(chosen))
            chosen = run;
    return chosen;
}

json_t *run_set_notes(const RunSet *set)
{
    json_t *notes = json_array();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (const Run, run, set->runs) {
        size_t at;
        json_t *note;
        json_array_foreach (run->notes, at, note) {
            if (json_is_string(note) && g_hash_table_add(seen, (void *)json_string_value(note)))
                json_array_append(notes, note);
        }
    }
    return notes;
}
