#include "analysis/across.h"

/* An object from each coordinate that varies within some workload to the set of those workloads. */
static json_t *find_varying(const GPtrArray *runs)
{
    json_t *varying = json_object();
    g_autoptr(json_t) first_of_workload = json_object();
    FOR_EACH (const Run, run, runs) {
        const GPtrArray *cells = run->cells;
        FOR_EACH (const Cell, cell, cells) {
            g_autoptr(json_t) texts = cell_coordinates(cell);
            if (!json_object_get(first_of_workload, cell->workload))
                json_object_set(first_of_workload, cell->workload, texts);
            g_autoptr(json_t) unlike = json_object();
            coordinates_add_unlike(unlike, texts,
                                   json_object_get(first_of_workload, cell->workload));
            FOR_EACH_MEMBER (name, unused, unlike) {
                if (!json_object_get(varying, name))
                    json_object_set_new(varying, name, json_object());
                json_object_set_new(json_object_get(varying, name), cell->workload, json_true());
            }
        }
    }
    return varying;
}

static void explain_no_choice(json_t *varying, const char *typed_name, GError **error)
{
    g_autoptr(GString) list = g_string_new(NULL);
    FOR_EACH_MEMBER (name, unused, varying)
        g_string_append_printf(list, "%s%s", list->len ? ", " : "", name);
    error_usage(error, "--across: no workload was measured at several values of '%s'; %s%s",
                typed_name, list->len ? "these do vary: " : "nothing else varies either",
                list->str);
}

/* Two parts of one run took turns unless the coordinate's values were measured in blocks. How an
 * imported table was measured is unknown. */
static Run *part_of(const Run *run, const Cell *cell, const char *name)
{
    const Coordinate *kind = coordinate_find(name);
    bool in_blocks = kind && g_str_equal(kind->name, name) && kind->traits & COORDINATE_IN_BLOCKS;
    Run *part = run_copy(run);
    g_free(part->interleaved);
    part->interleaved =
        in_blocks || g_str_equal(run->origin, "import") ? NULL : g_strdup(run->uuid);
    /* Where the values differ in their boots, each has the facts of its own. */
    if (in_blocks && kind->traits & COORDINATE_OF_SERVER && run_boot_facts(run, cell->boot_flags)) {
        json_t *hosts = json_copy(run->hosts), *facts = json_copy(run_host_facts(run));
        json_object_update(facts, run_boot_facts(run, cell->boot_flags));
        json_object_set_new(hosts, "server", facts);
        json_decref(part->hosts);
        part->hosts = hosts;
    }
    return part;
}

/* What to call the side whose cells lack the coordinate. A setting's own value may be "none". */
static const char *name_unset(const GPtrArray *runs, const char *name)
{
    FOR_EACH (const Run, run, runs) {
        const GPtrArray *cells = run->cells;
        for (guint c = 0; c < cells->len; c++) {
            g_autofree char *value = cell_coordinate(cells->pdata[c], name);
            if (g_strcmp0(value, "none") == 0)
                return "(not set)";
        }
    }
    return "none";
}

static Side *side_for(GArray *sides, const Cell *cell, const char *name, const char *unset)
{
    g_autofree char *value = cell_coordinate(cell, name);
    g_autofree char *title = g_strconcat(name, "=", !value ? unset : *value ? value : "\"\"", NULL);
    for (guint i = 0; i < sides->len; i++)
        if (g_str_equal(g_array_index(sides, Side, i).name, title))
            return &g_array_index(sides, Side, i);
    Side side = {g_steal_pointer(&title), g_ptr_array_new_with_free_func((GDestroyNotify)run_free)};
    g_array_append_val(sides, side);
    return &g_array_index(sides, Side, sides->len - 1);
}

static void move_cell(Side *side, const Run *run, Cell *cell, const char *name)
{
    Run *part = side->runs->len ? side->runs->pdata[side->runs->len - 1] : NULL;
    if (!part || part->id != run->id)
        g_ptr_array_add(side->runs, part = part_of(run, cell, name));
    cell->ignored = g_intern_string(name);
    g_ptr_array_add(part->cells, cell);
}

GArray *across_split(GPtrArray *runs, const char *typed_name, GError **error)
{
    g_autoptr(json_t) varying = find_varying(runs);
    const char *name = coordinate_meant(varying, typed_name);
    if (!name) {
        explain_no_choice(varying, typed_name, error);
        return NULL;
    }
    const char *unset = name_unset(runs, name);
    GArray *sides = g_array_new(false, false, sizeof(Side));
    g_array_set_clear_func(sides, (GDestroyNotify)side_clear);
    FOR_EACH (const Run, run, runs) {
        for (guint c = 0; c < run->cells->len; c++) {
            Cell *cell = run->cells->pdata[c];
            if (!json_object_get(json_object_get(varying, name), cell->workload))
                continue;
            move_cell(side_for(sides, cell, name, unset), run, cell, name);
            run->cells->pdata[c] = NULL;
        }
        g_ptr_array_set_size(run->cells, 0);
    }
    g_assert(sides->len >= SIDES);
    return sides;
}

/* It shares the repeats. */
static void *copy_run(const void *original, G_GNUC_UNUSED void *unused)
{
    const Run *run = original;
    Run *copy = run_copy(run);
    for (guint i = 0; i < run->cells->len; i++) {
        Cell *cell = cell_copy(run->cells->pdata[i]);
        g_ptr_array_unref(cell->repeats);
        cell->repeats = g_ptr_array_ref(((const Cell *)run->cells->pdata[i])->repeats);
        g_ptr_array_add(copy->cells, cell);
    }
    return copy;
}

GPtrArray *across_split_server(const GPtrArray *runs)
{
    GPtrArray *splits = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    const GPtrArray *cells = ((const Run *)runs->pdata[0])->cells;
    g_autoptr(json_t) varying = find_varying(runs);
    FOR_EACH_MEMBER (name, unused, varying) {
        if (cells->len == 0 || !cell_changes_server(cells->pdata[0], name))
            continue;
        g_autoptr(GPtrArray) copies = g_ptr_array_copy((GPtrArray *)runs, copy_run, NULL);
        g_ptr_array_set_free_func(copies, (GDestroyNotify)run_free);
        g_ptr_array_add(splits, across_split(copies, name, NULL));
    }
    return splits;
}

bool across_is_part(const Side *side)
{
    const GPtrArray *cells = ((const Run *)side->runs->pdata[0])->cells;
    return cells->len > 0 && ((const Cell *)cells->pdata[0])->ignored;
}
