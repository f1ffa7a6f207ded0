#include "results/pool.h"

#include <inttypes.h>

static const json_t *emulated_patch(const Run *run)
{
    const json_t *patch = json_object_get(json_object_get(run->hosts, "server"), "emulated_patch");
    return patch ? patch : json_null();
}

static bool check_kernels(const Pool *pool, GError **error)
{
    const Run *last = pool_spokesman(pool);
    for (guint i = 0; i < pool->runs->len; i++) {
        const Run *run = pool->runs->pdata[i];
        if (!run_kernel(run))
            continue;
        if (!g_str_equal(run_kernel(run), run_kernel(last)))
            return error_failed(error,
                                "run %" PRId64 " measured kernel %s and run %" PRId64
                                " kernel %s, so they cannot be pooled: name one by its id, or use "
                                "kernel:PREFIX",
                                run->id, run_kernel(run), last->id, run_kernel(last));
        if (!json_equal(emulated_patch(run), emulated_patch(last)))
            return error_failed(error,
                                "runs %" PRId64 " and %" PRId64
                                " differ in their emulated patch, so they cannot be pooled: name "
                                "one by its id",
                                run->id, last->id);
    }
    return true;
}

static void add_cell(Pool *pool, GHashTable *by_key, Run *run, const Cell *cell)
{
    g_autofree char *asked = cell_key(cell);
    g_autofree char *key = g_strconcat(asked, cell->scenario_digest, NULL);
    Cell *pooled = g_hash_table_lookup(by_key, key);
    if (!pooled) {
        pooled = cell_copy(cell);
        g_ptr_array_set_free_func(pooled->repeats, NULL);
        g_ptr_array_add(pool->cells, pooled);
        g_hash_table_insert(by_key, g_steal_pointer(&key), pooled);
    }
    for (guint i = 0; i < cell->repeats->len; i++) {
        g_ptr_array_add(pooled->repeats, cell->repeats->pdata[i]);
        g_hash_table_insert(pool->run_of_repeat, cell->repeats->pdata[i], run);
    }
}

Pool *pool_new(GPtrArray *runs, GError **error)
{
    g_autoptr(Pool) pool = g_new0(Pool, 1);
    pool->runs = g_ptr_array_ref(runs);
    pool->cells = g_ptr_array_new_with_free_func((GDestroyNotify)cell_free);
    pool->run_of_repeat = g_hash_table_new(NULL, NULL);
    if (!check_kernels(pool, error))
        return NULL;
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < runs->len; i++) {
        Run *run = runs->pdata[i];
        for (guint j = 0; j < run->cells->len; j++)
            add_cell(pool, by_key, run, run->cells->pdata[j]);
    }
    return g_steal_pointer(&pool);
}

void pool_free(Pool *pool)
{
    if (!pool)
        return;
    g_ptr_array_unref(pool->cells);
    g_hash_table_unref(pool->run_of_repeat);
    g_ptr_array_unref(pool->runs);
    g_free(pool);
}

const Run *pool_run_of(const Pool *pool, const Repeat *repeat)
{
    return g_hash_table_lookup(pool->run_of_repeat, repeat);
}

const Run *pool_spokesman(const Pool *pool)
{
    const Run *chosen = NULL;
    for (guint i = 0; i < pool->runs->len; i++) {
        const Run *run = pool->runs->pdata[i];
        if (!chosen || run_kernel(run) || !run_kernel(chosen))
            chosen = run;
    }
    return chosen;
}

json_t *pool_notes(const Pool *pool)
{
    json_t *notes = json_array();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < pool->runs->len; i++) {
        const Run *run = pool->runs->pdata[i];
        size_t at;
        json_t *note;
        json_array_foreach (run->notes, at, note) {
            if (json_is_string(note) && g_hash_table_add(seen, (void *)json_string_value(note)))
                json_array_append(notes, note);
        }
    }
    return notes;
}
