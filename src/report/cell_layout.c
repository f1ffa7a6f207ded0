#include "report/cell_layout.h"

#include "model/identity.h"

void cell_layout_clear(CellLayout *layout)
{
    g_ptr_array_unref(layout->values);
    json_decref(layout->groups);
}

static int by_number(const void *left, const void *right)
{
    double a = g_ascii_strtod(*(char *const *)left, NULL);
    double b = g_ascii_strtod(*(char *const *)right, NULL);
    return (a > b) - (a < b);
}

CellLayout cell_layout_along(const GPtrArray *cells, const char *coordinate)
{
    CellLayout layout = {g_ptr_array_new_with_free_func(g_free), json_object()};
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(Identity) identity = identity_new(cells);
    json_object_del(identity->columns, coordinate);
    for (guint i = 0; i < cells->len; i++) {
        g_autoptr(json_t) texts = cell_coordinates(cells->pdata[i]);
        const char *value =
            json_get_text(texts, coordinate) ? json_get_text(texts, coordinate) : "";
        if (!g_hash_table_contains(seen, value)) {
            g_ptr_array_add(layout.values, g_strdup(value));
            g_hash_table_add(seen, layout.values->pdata[layout.values->len - 1]);
        }
        g_autofree char *name = identity_name(identity, cells->pdata[i]);
        if (!json_object_get(layout.groups, name))
            json_object_set_new(layout.groups, name, json_object());
        json_object_set_new(json_object_get(layout.groups, name), value, json_integer(i));
    }
    if (g_str_equal(coordinate, "threads"))
        g_ptr_array_sort(layout.values, by_number);
    return layout;
}

const Cell *cell_layout_first(json_t *group, const GPtrArray *cells)
{
    return cells->pdata[json_integer_value(json_object_iter_value(json_object_iter(group)))];
}

int cell_layout_index(const CellLayout *layout, const json_t *group, guint nth)
{
    const json_t *index = json_object_get(group, layout->values->pdata[nth]);
    return index ? (int)json_integer_value(index) : -1;
}

CellLayout cell_layout_of_rows(const GPtrArray *rows)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new();
    FOR_EACH (const Row, row, rows)
        g_ptr_array_add(cells, (void *)row->cells[REFERENCE]);
    return cell_layout_along(cells, "threads");
}

void identity_columns(const Identity *identity, Table *table)
{
    FOR_EACH_MEMBER (name, unused, identity->columns)
        table_column(table, g_str_equal(name, "workload") ? ALIGN_LEFT : ALIGN_RIGHT, "%s", name);
    table_end_keys(table);
}

void identity_fields(const Identity *identity, Table *table, const Cell *cell, bool with_pool)
{
    g_autoptr(json_t) texts = cell_coordinates(cell);
    if (!with_pool)
        json_object_del(texts, "bp");
    FOR_EACH_MEMBER (name, unused, identity->columns)
        table_json(table, json_object_get(texts, name));
}
