#include "base/text.h"
#include "store/private.h"

#include <inttypes.h>

#define KERNEL_PREFIX "kernel:"

enum { MAX_LISTED = 10 };

typedef struct {
    Store *store;
    StoreDepth depth;
    GHashTable *cells;    /* by description, which is parsed once however many nights share it */
    GHashTable *settings; /* by id, likewise */
    GPtrArray *metrics;   /* the MetricInfo of each column that load_repeats() selects, or NULL */
    GPtrArray *names;     /* and its name, interned */
} Loader;

static const char *column_text(sqlite3_stmt *row, int column)
{
    return (const char *)sqlite3_column_text(row, column);
}

static double column_figure(sqlite3_stmt *row, int column)
{
    return sqlite3_column_type(row, column) == SQLITE_NULL ? (double)NAN
                                                           : sqlite3_column_double(row, column);
}

/* Replaces *json, which gives the type to expect. */
static bool column_json(sqlite3_stmt *row, int column, json_t **json)
{
    if (!column_text(row, column))
        return true;
    json_t *parsed = json_loads(column_text(row, column), JSON_ALLOW_NUL, NULL);
    bool ok = parsed && json_typeof(parsed) == json_typeof(*json);
    json_decref(ok ? *json : parsed);
    if (ok)
        *json = parsed;
    return ok;
}

/* Columns are found by name, as a store may be older or newer than the table of metrics. */
static Repeat *read_repeat(const Loader *loader, sqlite3_stmt *row)
{
    GPtrArray *metrics = loader->metrics;
    while ((int)metrics->len < sqlite3_column_count(row)) {
        const char *name = sqlite3_column_name(row, (int)metrics->len);
        g_ptr_array_add(metrics, (void *)metrics_find(name));
        g_ptr_array_add(loader->names, (void *)g_intern_string(name));
    }
    Repeat *repeat = repeat_new((uint32_t)sqlite3_column_int64(row, 0), column_figure(row, 1));
    repeat->seconds = column_figure(row, 2);
    repeat->warnings = warnings_parse(column_text(row, 3));
    repeat->boot = g_strdup(column_text(row, 5));
    for (guint i = 0; i < metrics->len; i++) {
        const MetricInfo *info = metrics->pdata[i];
        if (!info || info->source >= SOURCE_VALUE)
            continue;
        double value = column_figure(row, (int)i);
        if (isnan(value))
            continue;
        /* The columns' names are unique, so this skips metrics_set()'s search for the name. A year
         * of runs has a million of these. */
        if (info->source == SOURCE_COUNTER)
            g_array_append_vals(repeat->counters, &(Counter){loader->names->pdata[i], value}, 1);
        else
            metrics_set(info, repeat, value);
    }
    return repeat;
}

static bool load_repeats(const Loader *loader, const Run *run, int64_t cell_id, Cell *cell,
                         GError **error)
{
    Store *store = loader->store;
    bool detailed = loader->depth == STORE_DETAIL;
    g_autofree char *sql =
        g_strconcat("SELECT number, value, seconds, warnings, ", detailed ? "detail" : "NULL",
                    store->version < 2 ? ", NULL" : ", boot", ", repeats.* FROM repeats",
                    detailed ? " LEFT JOIN details USING (cell_id, number)" : "",
                    " WHERE cell_id = ? ORDER BY number", NULL);
    sqlite3_stmt *row = store_query(store, error, sql, "i", cell_id);
    bool ok;
    while (store_next_row(store, row, &ok, error)) {
        Repeat *repeat = read_repeat(loader, row);
        g_ptr_array_add(cell->repeats, repeat);
        if (loader->depth >= STORE_COUNTERS &&
            !store_read_counters(store, run->id, cell_id, repeat, error))
            return false;
        if (!column_text(row, 4))
            continue;
        g_autoptr(json_t) detail = json_object();
        if (!column_json(row, 4, &detail))
            return store_damaged(store, run->id, error);
        repeat_read_detail(repeat, detail);
    }
    return ok;
}

static Cell *read_cell(const Loader *loader, const char *description)
{
    Cell *known = g_hash_table_lookup(loader->cells, description);
    if (!known) {
        g_autoptr(json_t) json = json_loads(description, 0, NULL);
        if (!(known = cell_from_json(json)))
            return NULL;
        g_hash_table_insert(loader->cells, g_strdup(description), known);
    }
    return cell_copy(known);
}

static bool load_cells(const Loader *loader, Run *run, GError **error)
{
    sqlite3_stmt *row =
        store_query(loader->store, error,
                    "SELECT id, description FROM cells WHERE run_id = ? ORDER BY id", "i", run->id);
    bool ok;
    while (store_next_row(loader->store, row, &ok, error)) {
        Cell *cell = column_text(row, 1) ? read_cell(loader, column_text(row, 1)) : NULL;
        if (!cell)
            return store_damaged(loader->store, run->id, error);
        g_ptr_array_add(run->cells, cell);
        if (!load_repeats(loader, run, sqlite3_column_int64(row, 0), cell, error))
            return false;
    }
    return ok;
}

static bool load_settings(const Loader *loader, int64_t id, Run *run, GError **error)
{
    if (!g_hash_table_contains(loader->settings, &id)) {
        sqlite3_stmt *row = store_query(loader->store, error,
                                        "SELECT settings FROM settings WHERE id = ?", "i", id);
        g_autoptr(json_t) settings = json_object();
        bool ok;
        if (!store_next_row(loader->store, row, &ok, error) || !column_json(row, 0, &settings))
            return ok && store_damaged(loader->store, run->id, error);
        g_hash_table_insert(loader->settings, g_memdup2(&id, sizeof id), json_incref(settings));
    }
    json_object_set(run->server, "settings", g_hash_table_lookup(loader->settings, &id));
    return true;
}

static void release_json(void *json)
{
    json_decref(json);
}

static bool read_run(const Loader *loader, sqlite3_stmt *row, GPtrArray *runs, GError **error)
{
    Run *run = run_new(column_text(row, 1), column_text(row, 2));
    g_ptr_array_add(runs, run);
    run->id = sqlite3_column_int64(row, 0);
    g_free(run->uuid);
    run->uuid = g_strdup(column_text(row, 3));
    run->interleaved = g_strdup(column_text(row, 4));
    run->complete = sqlite3_column_int(row, 5);
    run->started_us = sqlite3_column_int64(row, 6);
    json_t **members[] = {&run->plan,     &run->hosts, &run->server,
                          &run->versions, &run->notes, &run->local};
    for (size_t i = 0; i < G_N_ELEMENTS(members); i++)
        if (!column_json(row, 7 + (int)i, members[i]))
            return store_damaged(loader->store, run->id, error);
    int64_t settings_id = sqlite3_column_int64(row, 7 + (int)G_N_ELEMENTS(members));
    if (settings_id && !load_settings(loader, settings_id, run, error))
        return false;
    store_upgrade_run(run);
    return loader->depth == STORE_HEADS || load_cells(loader, run, error);
}

/* The runs that meet an SQL condition, in which ?1 is `text`. */
static GPtrArray *load_where(Store *store, const char *condition, const char *text,
                             StoreDepth depth, GError **error)
{
    if (!store_begin(store, error))
        return NULL;
    g_autoptr(GHashTable) cells =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)cell_free);
    g_autoptr(GPtrArray) metrics = g_ptr_array_new();
    g_autoptr(GHashTable) settings =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, release_json);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    Loader loader = {store, depth, cells, settings, metrics, names};
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)run_free);
    g_autofree char *sql =
        g_strdup_printf("SELECT id, origin, label, uuid, interleaved, complete, started_us, plan,"
                        " hosts, server, versions, notes, local, %s FROM runs WHERE %s"
                        " ORDER BY started_us, id",
                        store->version < 2 ? "NULL" : "settings_id", condition);
    sqlite3_stmt *row = store_query(store, error, sql, text ? "t" : "", text);
    bool ok;
    while (store_next_row(store, row, &ok, error) && (ok = read_run(&loader, row, runs, error)))
        ;
    return store_end(store, ok, error) ? g_steal_pointer(&runs) : NULL;
}

GPtrArray *store_labelled(Store *store, const char *label, GError **error)
{
    return load_where(store, "label = ?1", label, STORE_HEADS, error);
}

GPtrArray *store_nights(Store *store, const Run *run, guint count, StoreDepth depth, GError **error)
{
    g_autofree char *nights =
        g_strdup_printf("FROM runs WHERE label = ?1 AND origin != 'facts' AND id <= %" PRId64
                        " AND started_us <= %" PRId64 " AND (complete OR id = %" PRId64 ")"
                        " ORDER BY started_us DESC, id DESC LIMIT %u",
                        run->id, run->started_us, run->id, count + 1);
    g_autofree char *condition =
        g_strdup_printf("id != %" PRId64 " AND (id IN (SELECT id %s) OR origin = 'control'"
                        " AND interleaved IN (SELECT interleaved %s))",
                        run->id, nights, nights);
    return load_where(store, condition, run->label, depth, error);
}

static int by_id(const void *a, const void *b)
{
    int64_t first = (*(Run *const *)a)->id, second = (*(Run *const *)b)->id;
    return (first > second) - (first < second);
}

GPtrArray *store_unrestored(Store *store, GError **error)
{
    g_autoptr(GPtrArray) runs = load_where(store, HAS_UNDO, NULL, STORE_HEADS, error);
    if (!runs || store->version < 3)
        return g_steal_pointer(&runs);
    sqlite3_stmt *row = store_query(store, error, "SELECT run_id, local FROM unrestored", "");
    bool ok;
    while (store_next_row(store, row, &ok, error)) {
        Run *run = run_new("run", "");
        run->id = sqlite3_column_int64(row, 0);
        json_object_update_new(run->local,
                               json_loads((const char *)sqlite3_column_text(row, 1), 0, NULL));
        store_upgrade_run(run);
        g_ptr_array_add(runs, run);
    }
    g_ptr_array_sort(runs, by_id);
    return ok ? g_steal_pointer(&runs) : NULL;
}

static bool is_id(const char *selector)
{
    return *selector && !selector[strspn(selector, "0123456789")];
}

/* A column's distinct values, the newest first. */
static GStrv list_values(Store *store, const char *column)
{
    g_autofree char *sql = g_strdup_printf(
        "SELECT %s AS name FROM runs WHERE name NOT NULL GROUP BY name ORDER BY max(id) DESC",
        column);
    g_autoptr(GStrvBuilder) values = g_strv_builder_new();
    sqlite3_stmt *row = store_query(store, NULL, sql, "");
    bool ok;
    while (store_next_row(store, row, &ok, NULL))
        g_strv_builder_add(values, column_text(row, 0));
    return g_strv_builder_end(values);
}

static bool explain_no_match(Store *store, const char *selector, GError **error)
{
    const char *column = is_id(selector)                             ? "id"
                         : g_str_has_prefix(selector, KERNEL_PREFIX) ? "kernel"
                                                                     : "label";
    g_auto(GStrv) values = list_values(store, column);
    g_auto(GStrv) ids = list_values(store, "id");
    if (!ids[0])
        return error_usage(error, "no run '%s': %s holds no runs; --store names another store",
                           selector, store->path);
    const char *nearest =
        g_str_equal(column, "label") ? text_nearest(selector, (const char *const *)values) : NULL;
    if (nearest)
        return error_usage(error, "no run '%s' in %s: did you mean '%s'?", selector, store->path,
                           nearest);
    g_autoptr(GString) list = g_string_new(values[0] ? NULL : "none");
    for (size_t i = 0; i <= MAX_LISTED && values[i]; i++)
        g_string_append_printf(list, "%s%s", i ? ", " : "", i < MAX_LISTED ? values[i] : "...");
    return error_usage(error, "no run '%s' in %s, whose %ss are: %s (see `loadline list`)",
                       selector, store->path, column, list->str);
}

static GPtrArray *select_many(Store *store, const char *selector, bool incomplete, StoreDepth depth,
                              GError **error)
{
    bool by_kernel = g_str_has_prefix(selector, KERNEL_PREFIX);
    const char *text = by_kernel ? selector + strlen(KERNEL_PREFIX) : selector;
    if (by_kernel && !*text) {
        /* As from a shell variable that is not set. It would match every kernel. */
        error_usage(error, "'%s' needs the start of a kernel's name after it", selector);
        return NULL;
    }
    const char *match = by_kernel ? "substr(kernel, 1, length(?1)) = ?1" : "label = ?1";
    g_autofree char *condition =
        g_strconcat(match, " AND origin != 'facts'", incomplete ? "" : " AND complete", NULL);
    g_autoptr(GPtrArray) runs = load_where(store, condition, text, depth, error);
    if (!runs || runs->len > 0)
        return g_steal_pointer(&runs);

    g_autoptr(GPtrArray) rest = load_where(store, match, text, STORE_HEADS, error);
    for (guint i = rest ? rest->len : 0; i-- > 0;) {
        const Run *run = rest->pdata[i];
        if (!run->complete) {
            error_usage(error,
                        "no run of '%s' is complete: name run %" PRId64 " by its id, or finish it "
                        "with `loadline run --resume %" PRId64 "`",
                        selector, run->id, run->id);
            return NULL;
        }
    }
    return g_steal_pointer(&rest);
}

GPtrArray *store_select(Store *store, const char *selector, bool incomplete, StoreDepth depth,
                        GError **error)
{
    if (!selector)
        return load_where(store, "true", NULL, depth, error);
    g_autoptr(GPtrArray) runs = NULL;
    if (is_id(selector))
        runs = load_where(store, "id = ?1", selector, depth, error);
    else if (g_str_equal(selector, "latest"))
        runs = load_where(store,
                          "id = (SELECT id FROM runs ORDER BY origin IN ('facts', 'control'),"
                          " id DESC LIMIT 1)",
                          NULL, depth, error);
    else
        runs = select_many(store, selector, incomplete, depth, error);
    if (runs && runs->len == 0) {
        explain_no_match(store, selector, error);
        return NULL;
    }
    return g_steal_pointer(&runs);
}

Run *store_load(Store *store, int64_t id, StoreDepth depth, GError **error)
{
    g_autofree char *selector = g_strdup_printf("%" PRId64, id);
    g_autoptr(GPtrArray) runs = store_select(store, selector, true, depth, error);
    return runs ? g_ptr_array_steal_index(runs, 0) : NULL;
}

bool store_count(Store *store, int64_t id, int64_t *cells, int64_t *repeats, GError **error)
{
    static const char cells_sql[] = "SELECT count(*) FROM cells WHERE run_id = ?";
    static const char repeats_sql[] =
        "SELECT count(*) FROM cells JOIN repeats ON cell_id = id WHERE run_id = ?";
    return store_finish(store, store_query(store, error, cells_sql, "i", id), cells, error) &&
           store_finish(store, store_query(store, error, repeats_sql, "i", id), repeats, error);
}

bool store_check_label(const char *label, GError **error)
{
    if (!*label || !g_utf8_validate(label, -1, NULL))
        return error_usage(error, "a label must be UTF-8 text, and not empty");
    const char *meaning = is_id(label)                             ? "a run's id"
                          : g_str_equal(label, "latest")           ? "the newest run"
                          : g_str_has_prefix(label, KERNEL_PREFIX) ? "a kernel's runs"
                          : strstr(label, "://") || g_str_has_prefix(label, "sandbox:") ? "a URL"
                                                                                        : NULL;
    return !meaning || error_usage(error, "the label '%s' would be taken for %s: choose another",
                                   label, meaning);
}
