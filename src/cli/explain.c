#include "cli/explain.h"

#include "analysis/why.h"

const Option explain_options[] = {
    {"why", NULL, "account for the extra time, and list what else changed", .group = "Output"},
    {0},
};

/* The comparison points to the repeats, so they stay where they are. */
static void swap_repeats(Cell *from, Cell *to)
{
    for (guint i = 0; i < MIN(from->repeats->len, to->repeats->len); i++) {
        Repeat *whole = from->repeats->pdata[i], *repeat = to->repeats->pdata[i];
        Repeat old = *repeat;
        *repeat = *whole;
        *whole = old;
    }
}

static bool load_detail(Store *store, Run *run, GError **error)
{
    g_autoptr(Run) whole = store_load(store, run->id, STORE_DETAIL, error);
    if (!whole)
        return false;
    g_autoptr(GHashTable) cells = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < whole->cells->len; i++)
        g_hash_table_insert(cells, cell_key(whole->cells->pdata[i]), whole->cells->pdata[i]);
    for (guint i = 0; i < run->cells->len; i++) {
        g_autofree char *key = cell_key(run->cells->pdata[i]);
        if (g_hash_table_contains(cells, key))
            swap_repeats(g_hash_table_lookup(cells, key), run->cells->pdata[i]);
    }
    return true;
}

bool explain_comparisons(const Arguments *arguments, Store *store, const GPtrArray *comparisons,
                         bool is_gate, GError **error)
{
    bool is_asked = flags_has(arguments->flags, "why");
    Format format = command_format(arguments);
    bool tells_cause = is_gate || format == FORMAT_TEXT || format == FORMAT_MARKDOWN;
    for (guint i = 0; i < comparisons->len; i++) {
        Comparison *comparison = comparisons->pdata[i];
        if (!is_asked && !(tells_cause && comparison->verdict == VERDICT_FAIL))
            continue;
        for (int side = 0; side < SIDES; side++) {
            const GPtrArray *runs = comparison->sets[side]->runs;
            for (guint r = runs->len - MIN(runs->len, WHY_MAX_RUNS); r < runs->len; r++)
                if (!load_detail(store, runs->pdata[r], error))
                    return false;
        }
        why_explain(comparison);
    }
    return true;
}
