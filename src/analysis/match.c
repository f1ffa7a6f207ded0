#include "analysis/match.h"

#include "base/units.h"
#include "model/identity.h"

static const char *const family_drivers[] = {
    [FAMILY_PROBE] = "probe",
    [FAMILY_UNIXBENCH] = "unixbench",
    [FAMILY_COMMAND] = "command",
};

Family match_family(const Cell *cell)
{
    for (Family family = FAMILY_PROBE; family < G_N_ELEMENTS(family_drivers); family++)
        if (g_strcmp0(cell->driver, family_drivers[family]) == 0)
            return family;
    return FAMILY_DATABASE;
}

static char *group_of(const Cell *cell)
{
    return g_strdup_printf("%d %d %s\n%s", match_family(cell), cell->higher_is_better, cell->unit,
                           cell->workload);
}

/* Adds to each group's axes what varies among `cells`. Returns each group's first coordinates. */
static json_t *find_axes(const GPtrArray *cells, json_t *axes_of_group)
{
    json_t *firsts = json_object();
    for (guint i = 0; i < cells->len; i++) {
        g_autofree char *group = group_of(cells->pdata[i]);
        g_autoptr(json_t) texts = cell_coordinates(cells->pdata[i]);
        if (!json_object_get(firsts, group))
            json_object_set(firsts, group, texts);
        if (!json_object_get(axes_of_group, group))
            json_object_set_new(axes_of_group, group,
                                json_pack("{sb sb}", "rate", true, "require", true));
        coordinates_add_unlike(json_object_get(axes_of_group, group), texts,
                               json_object_get(firsts, group));
    }
    return firsts;
}

static char *key_of(const Cell *cell, const json_t *axes_of_group)
{
    g_autofree char *group = group_of(cell);
    g_autoptr(json_t) texts = cell_coordinates(cell);
    GString *key = g_string_new(group);
    FOR_EACH_MEMBER (name, unused, json_object_get(axes_of_group, group)) {
        const char *text = json_get_text(texts, name);
        g_string_append_printf(key, "\n%s", text ? text : "");
    }
    return g_string_free(key, false);
}

GPtrArray *match_cells(const GPtrArray *cells, const GPtrArray *others, const json_t *swept)
{
    g_autoptr(json_t) axes_of_group = json_object();
    g_autoptr(json_t) ours = find_axes(cells, axes_of_group);
    g_autoptr(json_t) theirs = find_axes(others, axes_of_group);
    g_autoptr(json_t) if_known = json_array();
    FOR_EACH_COORDINATE (kind)
        if (kind->traits & COORDINATE_AXIS)
            json_array_append_new(if_known, json_string(kind->name));
    json_array_extend(if_known, (json_t *)swept);
    FOR_EACH_MEMBER (group, axes, axes_of_group) {
        for (size_t i = 0; i < json_array_size(if_known); i++) {
            const char *name = json_string_value(json_array_get(if_known, i));
            if (json_object_get(json_object_get(ours, group), name) &&
                json_object_get(json_object_get(theirs, group), name))
                json_object_set_new(axes, name, json_true());
        }
    }

    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < others->len; i++)
        g_hash_table_insert(by_key, key_of(others->pdata[i], axes_of_group), others->pdata[i]);
    GPtrArray *matches = g_ptr_array_sized_new(cells->len);
    for (guint i = 0; i < cells->len; i++) {
        g_autofree char *key = key_of(cells->pdata[i], axes_of_group);
        g_ptr_array_add(matches, g_hash_table_lookup(by_key, key));
    }
    return matches;
}

/* Whether a coordinate's text is what a user typed, who may have spelled it another way. */
static bool is_same_value(const char *name, const char *own, const char *typed)
{
    if (g_str_equal(own, typed))
        return true;
    if (g_str_equal(name, "workload"))
        return g_str_has_prefix(own, "oltp_") && g_str_equal(own + strlen("oltp_"), typed);
    const Coordinate *kind = coordinate_find(name);
    g_autoptr(Cell) cell = cell_new(NULL, NULL, 0);
    if (kind && kind->type != COORDINATE_GROUP && cell_parse(cell, kind, typed, NULL)) {
        g_autoptr(json_t) texts = cell_coordinates(cell);
        return g_strcmp0(own, json_get_text(texts, name)) == 0;
    }
    double a, b;
    return units_parse_number(own, &a, NULL) && units_parse_number(typed, &b, NULL) && a == b;
}

bool match_coordinate(const Cell *cell, const char *typed_name, const char *typed_value)
{
    g_autoptr(json_t) texts = cell_coordinates(cell);
    const char *name = coordinate_meant(texts, typed_name);
    return name && is_same_value(name, json_get_text(texts, name), typed_value);
}

char *match_filter_of(const GPtrArray *cells, const Cell *cell)
{
    g_autoptr(Identity) identity = identity_new(cells);
    g_autoptr(json_t) texts = cell_coordinates(cell);
    GString *filter = g_string_new(NULL);
    FOR_EACH_MEMBER (name, text, texts) {
        if (json_object_get(identity->columns, name))
            g_string_append_printf(filter, "%s%s=%s", filter->len ? "," : "", name,
                                   json_string_value(text));
    }
    return g_string_free(filter, false);
}
