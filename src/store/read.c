#include "base/text.h"
#include "store/private.h"

#include <inttypes.h>

#define KERNEL_PREFIX "kernel:"

enum { MAX_LISTED = 10 };

/* A column of `repeats` that holds a metric. */
typedef struct {
    int place;
    const MetricInfo *info;
    const char *name; /* interned */
    StoreNeeds needs; /* that a counter serves */
} MetricColumn;

typedef struct {
    Store *store;
    StoreNeeds needs;  /* of the run that is being loaded */
    GHashTable *cells; /* by description, which is parsed once however many nights share it */
    GArray *columns;   /* of MetricColumn; NULL until a repeat has been read */
} Loader;

static bool wants(const Loader *loader, StoreNeeds need)
{
    return loader->needs & (need | STORE_DETAIL);
}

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

static const char *const signs_of_trouble[] = {"busy_share",   "pool_requests", "pool_misses",
                                               "client_cpu_s", METRIC_UNBROKEN, NULL};

/* Columns are found by name, as a store may be older or newer than the table of metrics. */
static GArray *find_columns(sqlite3_stmt *row)
{
    GArray *columns = g_array_new(false, false, sizeof(MetricColumn));
    for (int place = 0; place < sqlite3_column_count(row); place++) {
        const char *name = g_intern_string(sqlite3_column_name(row, place));
        MetricColumn column = {place, metrics_find(name), name, STORE_USAGE};
        column.needs |= g_strv_contains(signs_of_trouble, name) ? STORE_TROUBLES : 0;
        if (column.info && column.info->source < SOURCE_VALUE)
            g_array_append_val(columns, column);
    }
    return columns;
}

static void read_figures(Loader *loader, sqlite3_stmt *row, Repeat *repeat)
{
    repeat->seconds = column_figure(row, 2);
    repeat->warnings = warnings_parse(column_text(row, 3));
    repeat->boot = g_intern_string(column_text(row, 4));
    if (!loader->columns)
        loader->columns = find_columns(row);
    Counter counters[MAX_METRICS];
    guint count = 0;
    FOR_EACH_STRUCT (const MetricColumn, column, loader->columns) {
        if (column->info->source != SOURCE_COUNTER) {
            metrics_set(column->info, repeat, column_figure(row, column->place));
        } else if (wants(loader, column->needs)) {
            counters[count] = (Counter){column->name, column_figure(row, column->place)};
            count += isnan(counters[count].value) ? 0 : 1;
        }
    }
    repeat_add_counters(repeat, counters, count);
}

static bool had_trouble(const Repeat *repeat)
{
    return repeat->value == 0 || repeat->warnings & 1U << WARNING_BUSY ||
           repeat_count(repeat, COUNT_ERRORS) > 0 || repeat_count(repeat, COUNT_RECONNECTS) > 0 ||
           repeat_count(repeat, COUNT_MISSED) > 1;
}

/* A detail takes ten times the memory of a repeat's figures, so only what is needed is kept. */
static void trim_detail(json_t *detail, bool keeps_kinds)
{
    static const char *const dropped[] = {"series", "statements", "profile", "kinds"};
    for (size_t i = 0; i < G_N_ELEMENTS(dropped) - keeps_kinds; i++)
        json_object_del(detail, dropped[i]);
    json_object_del(json_object_get(detail, "latency_ms"), "histogram");
    json_object_del(json_object_get(detail, "service_ms"), "histogram");
    size_t i;
    const json_t *kind;
    json_array_foreach (json_object_get(detail, "kinds"), i, kind)
        json_object_del(json_object_get(kind, "latency_ms"), "histogram");
}

static bool load_detail(const Loader *loader, const Run *run, int64_t cell_id, const Cell *cell,
                        Repeat *repeat, GError **error)
{
    bool kinds = wants(loader, STORE_KINDS | (cell->rate > 0 ? STORE_PACED_KINDS : 0));
    if (!kinds && !(wants(loader, STORE_TROUBLES) && had_trouble(repeat)))
        return true;
    sqlite3_stmt *row = store_query(loader->store, error,
                                    "SELECT detail FROM details WHERE cell_id = ? AND number = ?",
                                    "ii", cell_id, (int64_t)repeat->index);
    bool ok;
    if (!store_next_row(loader->store, row, &ok, error))
        return ok;
    g_autoptr(json_t) detail = json_object();
    if (!column_json(row, 0, &detail))
        return store_damaged(loader->store, run->id, error);
    if (!wants(loader, STORE_DETAIL))
        trim_detail(detail, kinds);
    repeat_read_detail(repeat, detail);
    return true;
}

static bool load_repeats(Loader *loader, const Run *run, int64_t cell_id, Cell *cell,
                         GError **error)
{
    Store *store = loader->store;
    g_autofree char *sql = g_strconcat("SELECT number, value, seconds, warnings, ",
                                       store->version < 2 ? "NULL" : "boot",
                                       ", * FROM repeats WHERE cell_id = ? ORDER BY number", NULL);
    sqlite3_stmt *row = store_query(store, error, sql, "i", cell_id);
    bool ok;
    while (store_next_row(store, row, &ok, error)) {
        Repeat *repeat =
            repeat_new_bare((uint32_t)sqlite3_column_int64(row, 0), column_figure(row, 1));
        g_ptr_array_add(cell->repeats, repeat);
        read_figures(loader, row, repeat);
        if ((wants(loader, STORE_COUNTERS) &&
             !store_read_counters(store, run->id, cell_id, repeat, error)) ||
            !load_detail(loader, run, cell_id, cell, repeat, error))
            return false;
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
    return cell_share(known);
}

static bool load_cells(Loader *loader, Run *run, GError **error)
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

bool store_load_cells(Store *store, const GPtrArray *runs, StoreNeeds needs, GError **error)
{
    if (!store_begin(store, error))
        return false;
    g_autoptr(GHashTable) cells =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)cell_free);
    Loader loader = {store, needs, cells};
    bool ok = true;
    for (guint newer = 0, repeats = 0; ok && needs != STORE_HEADS && newer < runs->len; newer++) {
        Run *run = runs->pdata[runs->len - 1 - newer];
        bool is_whole = (needs & STORE_NEWEST && newer < STORE_NEWEST_RUNS) ||
                        (needs & STORE_RECENT && repeats < STORE_RECENT_REPEATS);
        loader.needs = is_whole ? STORE_DETAIL : needs;
        ok = load_cells(&loader, run, error);
        FOR_EACH (const Cell, cell, run->cells)
            repeats += cell->repeats->len;
    }
    g_clear_pointer(&loader.columns, g_array_unref);
    return store_end(store, ok, error);
}

/* `known` has the settings that were read so far, by their id. */
static bool load_settings(Store *store, json_t *known, const char *id, Run *run, GError **error)
{
    if (!json_object_get(known, id)) {
        sqlite3_stmt *row =
            store_query(store, error, "SELECT settings FROM settings WHERE id = ?", "t", id);
        g_autoptr(json_t) settings = json_object();
        bool ok;
        if (!store_next_row(store, row, &ok, error) || !column_json(row, 0, &settings))
            return ok && store_damaged(store, run->id, error);
        json_object_set_new(known, id,
                            json_pack("{sO sO*}", "settings", settings, RUN_SYSCTLS,
                                      json_object_get(settings, STORED_SYSCTLS)));
        json_object_del(settings, STORED_SYSCTLS);
    }
    const json_t *parts = json_object_get(known, id);
    if (json_object_size(json_object_get(parts, "settings")) > 0)
        json_object_set(run->server, "settings", json_object_get(parts, "settings"));
    json_object_set(run_host_facts(run), RUN_SYSCTLS, json_object_get(parts, RUN_SYSCTLS));
    return true;
}

/* Most of a night's plan and facts are those of the night before. */
static void share_members(json_t *object, const json_t *before)
{
    FOR_EACH_MEMBER (key, value, object)
        if (json_equal(value, json_object_get(before, key)))
            json_object_set(object, key, json_object_get(before, key));
}

static void share_with(Run *run, const Run *before)
{
    share_members(run->plan, before->plan);
    share_members(run->server, before->server);
    share_members(run_host_facts(run), run_host_facts(before));
    share_members(json_object_get(run->hosts, "client"), json_object_get(before->hosts, "client"));
}

static bool read_run(Store *store, sqlite3_stmt *row, json_t *settings, GPtrArray *runs,
                     GError **error)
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
            return store_damaged(store, run->id, error);
    const char *settings_id = column_text(row, 7 + (int)G_N_ELEMENTS(members));
    store_upgrade_run(run);
    if (runs->len > 1)
        share_with(run, runs->pdata[runs->len - 2]);
    return !settings_id || load_settings(store, settings, settings_id, run, error);
}

/* The runs that meet an SQL condition, in which ?1 is `text`. */
static GPtrArray *load_where(Store *store, const char *condition, const char *text,
                             StoreNeeds needs, GError **error)
{
    if (!store_begin(store, error))
        return NULL;
    g_autoptr(json_t) settings = json_object();
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)run_free);
    g_autofree char *sql =
        g_strdup_printf("SELECT id, origin, label, uuid, interleaved, complete, started_us, plan,"
                        " hosts, server, versions, notes, local, %s FROM runs WHERE %s"
                        " ORDER BY started_us, id",
                        store->version < 2 ? "NULL" : "settings_id", condition);
    sqlite3_stmt *row = store_query(store, error, sql, text ? "t" : "", text);
    bool ok;
    while (store_next_row(store, row, &ok, error) &&
           (ok = read_run(store, row, settings, runs, error)))
        ;
    ok = ok && store_load_cells(store, runs, needs, error);
    return store_end(store, ok, error) ? g_steal_pointer(&runs) : NULL;
}

GPtrArray *store_labelled(Store *store, const char *label, GError **error)
{
    return load_where(store, "label = ?1", label, STORE_HEADS, error);
}

GPtrArray *store_nights(Store *store, const Run *run, guint count, StoreNeeds needs, GError **error)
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
    return load_where(store, condition, run->label, needs, error);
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
    g_ptr_array_sort(runs, run_compare_ids);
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

static GPtrArray *select_many(Store *store, const char *selector, bool incomplete, StoreNeeds needs,
                              GError **error)
{
    bool by_kernel = g_str_has_prefix(selector, KERNEL_PREFIX);
    const char *text = by_kernel ? selector + strlen(KERNEL_PREFIX) : selector;
    if (by_kernel && !*text) {
        /* As from a shell variable that is not set. It would match every kernel. */
        error_usage(error, "'%s' needs the start of a kernel's name after it", selector);
        return NULL;
    }
    const char *match =
        by_kernel ? "substr(kernel, 1, length(?1)) = ?1 AND origin != 'control'" : "label = ?1";
    g_autofree char *condition =
        g_strconcat(match, " AND origin != 'facts'", incomplete ? "" : " AND complete", NULL);
    g_autoptr(GPtrArray) runs = load_where(store, condition, text, needs, error);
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

GPtrArray *store_select(Store *store, const char *selector, bool incomplete, StoreNeeds needs,
                        GError **error)
{
    if (!selector)
        return load_where(store, "true", NULL, needs, error);
    g_autoptr(GPtrArray) runs = NULL;
    if (is_id(selector))
        runs = load_where(store, "id = ?1", selector, needs, error);
    else if (g_str_equal(selector, "latest"))
        runs = load_where(store,
                          "id = (SELECT id FROM runs ORDER BY origin IN ('facts', 'control'),"
                          " id DESC LIMIT 1)",
                          NULL, needs, error);
    else
        runs = select_many(store, selector, incomplete, needs, error);
    if (runs && runs->len == 0) {
        explain_no_match(store, selector, error);
        return NULL;
    }
    return g_steal_pointer(&runs);
}

Run *store_load(Store *store, int64_t id, StoreNeeds needs, GError **error)
{
    g_autofree char *selector = g_strdup_printf("%" PRId64, id);
    g_autoptr(GPtrArray) runs = store_select(store, selector, true, needs, error);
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
