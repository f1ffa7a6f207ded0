#include "data/owner.h"

#define START " {\"asked\":"

static char *read_comment(const Inspector *inspector, size_t table, GError **error)
{
    return inspect_driver(inspector)->read_comment(inspector->client,
                                                   inspect_table(inspector, table)->name, error);
}

/* Tells this process's marks from those of any other loadline. */
static json_int_t own_writer(void)
{
    static json_int_t writer;
    while (writer == 0)
        writer = g_random_int();
    return writer;
}

bool baseline_read(const Inspector *inspector, size_t table, Baseline *baseline, GError **error)
{
    g_autofree char *definition = NULL;
    *baseline = (Baseline){0};
    if (!owner_read_mark(inspector, table, &definition, error))
        return false;
    if (!definition)
        return true;
    g_autofree char *comment = read_comment(inspector, table, error);
    const char *start = comment ? strstr(comment, START) : NULL;
    g_autoptr(json_t) json = start ? json_loads(start, JSON_DISABLE_EOF_CHECK, NULL) : NULL;
    *baseline = (Baseline){
        .exists = json != NULL,
        .is_written = json_is_true(json_object_get(json, "written")),
        .is_tied = json_is_true(json_object_get(json, "tied")),
        .asked = (uint64_t)json_get_integer(json, "asked"),
        .extent = {json_get_figure(json, "rows"), json_get_figure(json, "bytes")},
        .left = json_get_figure(json, "left"),
        .definition = json_get_integer(json, "definition"),
    };
    baseline->is_others = baseline->is_written && isnan(baseline->left) &&
                          json_get_integer(json, "writer") != own_writer() &&
                          !owner_by_name(inspector, table) &&
                          !client_endpoint(inspector->client)->is_sandbox;
    return comment != NULL;
}

bool baseline_write(const Inspector *inspector, size_t table, const Baseline *baseline,
                    GError **error)
{
    if (inspect_driver(inspector)->is_read_only(inspector->client))
        return true;
    g_autofree char *comment = read_comment(inspector, table, error);
    if (!comment)
        return false;
    char *old = strstr(comment, START);
    const char *rest = old && strchr(old, '}') ? strchr(old, '}') + 1 : "";
    if (old)
        *old = '\0';
    g_autoptr(json_t) json =
        json_pack("{sI so so sI sb sb so}", "asked", (json_int_t)baseline->asked, "rows",
                  json_figure(baseline->extent.rows), "bytes", json_figure(baseline->extent.bytes),
                  "definition", (json_int_t)baseline->definition, "written", baseline->is_written,
                  "tied", baseline->is_tied, "left", json_figure(baseline->left));
    if (baseline->is_written && isnan(baseline->left))
        json_object_set_new(json, "writer", json_integer(own_writer()));
    g_autofree char *text = json_value_text(json);
    g_autofree char *whole = g_strconcat(comment, rest, " ", text, NULL);
    return owner_write_comment(inspector, table, whole, error);
}

bool baseline_definition(Client *client, const char *name, int64_t *digest, GError **error)
{
    const DriverTables *tables = client_endpoint(client)->driver->tables;
    g_autofree char *text = tables->definition ? tables->definition(client, name, error) : NULL;
    *digest = text ? g_str_hash(text) : 0;
    return text || !tables->definition;
}

bool baseline_record(const Inspector *inspector, const GArray *tables, GError **error)
{
    /* Keys that are ours by their name get no mark for this alone. */
    if (tables->len == 0 || owner_by_name(inspector, g_array_index(tables, size_t, 0)))
        return true;
    g_autofree DataTable *loaded = g_new(DataTable, tables->len);
    g_autofree Extent *extents = g_new(Extent, tables->len);
    for (guint i = 0; i < tables->len; i++)
        loaded[i] = *inspect_table(inspector, g_array_index(tables, size_t, i));
    g_autoptr(GError) refusal = NULL;
    bool ok = inspect_driver(inspector)->count(inspector->client, loaded, tables->len, false,
                                               extents, &refusal);
    for (guint i = 0; ok && i < tables->len; i++) {
        Baseline baseline = {
            .asked = loaded[i].rows, .extent = extents[i], .left = extents[i].rows};
        ok = baseline_definition(inspector->client, loaded[i].name, &baseline.definition,
                                 &refusal) &&
             baseline_write(inspector, g_array_index(tables, size_t, i), &baseline, &refusal);
    }
    return inspect_was_answered(inspector->client, &refusal, error);
}
