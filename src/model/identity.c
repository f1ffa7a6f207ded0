#include "model/identity.h"

Identity *identity_new(const GPtrArray *cells)
{
    Identity *identity = g_new(Identity, 1);
    identity->columns = json_object();
    FOR_EACH_COORDINATE (kind)
        if (kind->traits & COORDINATE_LEADS)
            json_object_set_new(identity->columns, kind->name, json_true());
    g_autoptr(json_t) first_of_workload = json_object();
    FOR_EACH (const Cell, cell, cells) {
        g_autoptr(json_t) texts = cell_coordinates(cell);
        json_t *first = json_object_get(first_of_workload, cell->workload);
        if (first)
            coordinates_add_unlike(identity->columns, texts, first);
        else
            json_object_set(first_of_workload, cell->workload, texts);
    }
    return identity;
}

void identity_free(Identity *identity)
{
    if (!identity)
        return;
    json_decref(identity->columns);
    g_free(identity);
}

char *identity_name(const Identity *identity, const Cell *cell)
{
    g_autoptr(json_t) texts = cell_coordinates(cell);
    GString *text = g_string_new(cell->workload);
    if (json_object_get(texts, "threads") && json_object_get(identity->columns, "threads"))
        g_string_append_printf(text, ", %u thread%s", cell->threads, cell->threads == 1 ? "" : "s");
    json_object_del(texts, "workload");
    json_object_del(texts, "threads");
    FOR_EACH_MEMBER (name, unused, identity->columns) {
        if (json_object_get(texts, name))
            g_string_append_printf(text, ", %s %s", name, json_get_text(texts, name));
    }
    return g_string_free(text, FALSE);
}
