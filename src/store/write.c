#include "store/private.h"

#include <inttypes.h>

static bool fail_as_deleted(const Store *store, const Run *run, GError **error)
{
    return error_failed(error, "run %" PRId64 " has been deleted from %s", run->id, store->path);
}

/* Sets *id to that of the new row, or to 0 if there is none. SQLite 3.34 has no RETURNING. */
static bool finish_insert(Store *store, sqlite3_stmt *insert, int64_t *id, GError **error)
{
    if (!store_finish(store, insert, NULL, error))
        return false;
    *id = sqlite3_changes(store->db) > 0 ? sqlite3_last_insert_rowid(store->db) : 0;
    return true;
}

static const char *digest_of(Store *store, const json_t *settings)
{
    if (json_equal(settings, store->settings))
        return store->settings_digest;
    g_autofree char *text = json_dumps(settings, JSON_COMPACT | JSON_SORT_KEYS);
    json_decref(store->settings);
    g_free(store->settings_digest);
    store->settings = json_deep_copy(settings);
    return store->settings_digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
}

/* The hundreds of settings of a server and its host seldom change from night to night, so runs
 * share them. *id stays 0 if there are none. */
static bool find_or_add_settings(Store *store, json_t *settings, int64_t *id, GError **error)
{
    if (json_object_size(settings) == 0)
        return true;
    const char *digest = digest_of(store, settings);
    sqlite3_stmt *find =
        store_query(store, error, "SELECT id FROM settings WHERE digest = ?", "t", digest);
    if (!store_finish(store, find, id, error) || *id)
        return *id != 0;
    sqlite3_stmt *insert =
        store_query(store, error, "INSERT INTO settings (digest, settings) VALUES (?, ?)", "tj",
                    digest, settings);
    return finish_insert(store, insert, id, error);
}

static bool drop_unused_settings(Store *store, GError **error)
{
    return store_execute(store,
                         "DELETE FROM settings WHERE NOT EXISTS (SELECT 1 FROM runs WHERE "
                         "settings_id = settings.id)",
                         error);
}

static bool update_run(Store *store, const Run *run, GError **error)
{
    int64_t settings_id = 0;
    g_autoptr(json_t) server = json_copy(run->server);
    g_autoptr(json_t) hosts = json_copy(run->hosts);
    g_autoptr(json_t) shared = json_object();
    if (json_object_update(shared, json_object_get(server, "settings")) == 0 &&
        json_object_size(shared) > 0)
        json_object_del(server, "settings");
    if (json_object_set(shared, STORED_SYSCTLS,
                        json_object_get(run_host_facts(run), RUN_SYSCTLS)) == 0) {
        json_object_set_new(hosts, "server", json_copy(run_host_facts(run)));
        json_object_del(json_object_get(hosts, "server"), RUN_SYSCTLS);
    }
    if (!find_or_add_settings(store, shared, &settings_id, error))
        return false;
    sqlite3_stmt *update = store_query(
        store, error,
        "UPDATE runs SET label = ?, origin = ?, interleaved = ?, complete = ?, started_us = ?,"
        " kernel = ?, plan = ?, hosts = ?, server = ?, versions = ?, notes = ?, local = ?,"
        " settings_id = nullif(?, 0) WHERE id = ?",
        "tttiitjjjjjjii", run->label, run->origin, run->interleaved, (int64_t)run->complete,
        run->started_us, run_kernel(run), run->plan, hosts, server, run->versions, run->notes,
        run->local, settings_id, run->id);
    return store_finish(store, update, NULL, error) &&
           (sqlite3_changes(store->db) == 1 || fail_as_deleted(store, run, error)) &&
           drop_unused_settings(store, error);
}

bool store_update_run(Store *store, const Run *run, GError **error)
{
    return store_begin(store, error) && store_end(store, update_run(store, run, error), error);
}

static bool find_or_add_cell(Store *store, const Run *run, const Cell *cell, int64_t *id,
                             GError **error)
{
    g_autofree char *key = cell_key(cell);
    *id = 0;
    sqlite3_stmt *find = store_query(
        store, error, "SELECT id FROM cells WHERE run_id = ? AND key = ?", "it", run->id, key);
    if (!store_finish(store, find, id, error))
        return false;
    if (*id)
        return true;
    g_autoptr(json_t) description = cell_json(cell);
    sqlite3_stmt *insert = store_query(store, error,
                                       "INSERT INTO cells (run_id, key, description)"
                                       " SELECT id, ?, ? FROM runs WHERE id = ?",
                                       "tji", key, description, run->id);
    return finish_insert(store, insert, id, error) && (*id || fail_as_deleted(store, run, error));
}

static const char *insert_figures_sql(void)
{
    static GString *sql;
    if (sql)
        return sql->str;
    sql = g_string_new(
        "INSERT OR IGNORE INTO repeats (cell_id, number, warnings, boot, value, seconds");
    FOR_EACH_METRIC (info)
        g_string_append_printf(sql, ", [%s]", info->name);
    g_string_append(sql, ") VALUES (?, ?, ?, ?, ?, ?");
    FOR_EACH_METRIC (info)
        g_string_append(sql, ", ?");
    return g_string_append_c(sql, ')')->str;
}

/* SQLite stores NAN as NULL. */
static bool insert_figures(Store *store, int64_t cell_id, const Repeat *repeat, GError **error)
{
    g_autofree char *warnings = repeat->warnings ? warnings_text(repeat->warnings) : NULL;
    sqlite3_stmt *insert = store_query(store, error, insert_figures_sql(), "iitt", cell_id,
                                       (int64_t)repeat->index, warnings, repeat->boot);
    if (!insert)
        return false;
    int at = 5;
    sqlite3_bind_double(insert, at++, repeat->value);
    sqlite3_bind_double(insert, at++, repeat->seconds);
    FOR_EACH_METRIC (info)
        sqlite3_bind_double(insert, at++, metrics_get(info, repeat));
    g_assert(at - 1 == sqlite3_bind_parameter_count(insert));
    return store_finish(store, insert, NULL, error);
}

static bool has_detail(const Repeat *repeat)
{
    return repeat->latency.histogram || !isnan(repeat->service.ms[LATENCY_MEAN]) ||
           repeat->service.histogram || repeat->kinds->len || repeat->series->len ||
           repeat->outages->len || json_object_size(repeat->error_codes) || repeat->profile;
}

/* Adds one to *added, unless the store had the repeat already. */
static bool insert_repeat(Store *store, int64_t cell_id, const Repeat *repeat, guint *added,
                          GError **error)
{
    if (!insert_figures(store, cell_id, repeat, error))
        return false;
    if (sqlite3_changes(store->db) == 0)
        return true;
    ++*added;
    if (!store_write_counters(store, cell_id, repeat, error))
        return false;
    if (!has_detail(repeat))
        return true;
    g_autoptr(json_t) detail = repeat_detail(repeat);
    sqlite3_stmt *insert =
        store_query(store, error, "INSERT INTO details (cell_id, number, detail) VALUES (?, ?, ?)",
                    "iij", cell_id, (int64_t)repeat->index, detail);
    return store_finish(store, insert, NULL, error);
}

static bool insert_cells(Store *store, const Run *run, guint *added, guint *offered, GError **error)
{
    FOR_EACH (const Cell, cell, run->cells) {
        int64_t cell_id;
        if (cell->repeats->len > 0 && !find_or_add_cell(store, run, cell, &cell_id, error))
            return false;
        for (guint j = 0; j < cell->repeats->len; j++, ++*offered)
            if (!insert_repeat(store, cell_id, cell->repeats->pdata[j], added, error))
                return false;
    }
    return true;
}

static bool insert_run(Store *store, Run *run, GError **error)
{
    sqlite3_stmt *insert = store_query(
        store, error, "INSERT INTO runs (uuid, origin, complete, started_us) VALUES (?, '', 0, 0)",
        "t", run->uuid);
    guint added = 0, offered = 0;
    if (!finish_insert(store, insert, &run->id, error) || !store_update_run(store, run, error) ||
        !insert_cells(store, run, &added, &offered, error))
        return false;
    return added == offered || error_failed(error, "the run holds the same repeat of a cell twice");
}

bool store_add_run(Store *store, Run *run, GError **error)
{
    if (store_begin(store, error) && store_end(store, insert_run(store, run, error), error))
        return true;
    run->id = 0;
    return false;
}

bool store_add_repeat(Store *store, const Run *run, const Cell *cell, const Repeat *repeat,
                      GError **error)
{
    if (!store_begin(store, error))
        return false;
    int64_t cell_id;
    guint added = 0;
    bool ok = find_or_add_cell(store, run, cell, &cell_id, error) &&
              insert_repeat(store, cell_id, repeat, &added, error);
    if (ok && !added)
        ok = error_failed(error,
                          "run %" PRId64 " already has repeat %u of %s at %u threads: is another "
                          "loadline measuring it?",
                          run->id, repeat->index + 1, cell->workload, cell->threads);
    return store_end(store, ok, error);
}

/* The other copy's own fields replace ours only if it got further. Even then our label and notes
 * stay, as a user may have edited them here. */
static bool merge_known_run(Store *store, Run *run, StoreMerge *outcome, GError **error)
{
    g_autoptr(Run) ours = store_load(store, run->id, STORE_HEADS, error);
    guint added = 0, offered = 0;
    if (!ours || !insert_cells(store, run, &added, &offered, error))
        return false;
    bool is_further = added > 0 || (run->complete && !ours->complete);
    Run *kept = is_further ? run : ours;
    g_autoptr(json_t) hosts_before = json_deep_copy(ours->hosts);
    run_take_facts(kept, run_host_facts(is_further ? ours : run));
    if (!is_further && json_equal(hosts_before, ours->hosts)) {
        *outcome = STORE_UNCHANGED;
        return true;
    }
    *outcome = STORE_UPDATED;
    run->complete |= ours->complete;
    g_free(run->label);
    run->label = g_strdup(ours->label);
    json_object_update(run->local, ours->local);
    for (size_t i = 0; is_further && i < json_array_size(ours->notes); i++) {
        g_autofree char *note = json_value_text(json_array_get(ours->notes, i));
        run_note(run, "%s", note);
    }
    return store_update_run(store, kept, error);
}

bool store_merge_run(Store *store, Run *run, StoreMerge *outcome, GError **error)
{
    if (!store_begin(store, error))
        return false;
    json_object_clear(run->local);
    run->id = 0;
    *outcome = STORE_ADDED;
    sqlite3_stmt *find =
        store_query(store, error, "SELECT id FROM runs WHERE uuid = ?", "t", run->uuid);
    bool ok =
        store_finish(store, find, &run->id, error) &&
        (run->id ? merge_known_run(store, run, outcome, error) : insert_run(store, run, error));
    return store_end(store, ok, error);
}

bool store_delete_run(Store *store, int64_t id, GError **error)
{
    if (!store_begin(store, error))
        return false;
    static const char keep_undo[] =
        "INSERT INTO unrestored SELECT id, local FROM runs WHERE id = ? AND " HAS_UNDO;
    static const char delete[] = "DELETE FROM runs WHERE id = ?";
    bool ok = store_finish(store, store_query(store, error, keep_undo, "i", id), NULL, error) &&
              store_finish(store, store_query(store, error, delete, "i", id), NULL, error) &&
              drop_unused_settings(store, error);
    return store_end(store, ok, error);
}

bool store_forget_undo(Store *store, Run *run, GError **error)
{
    json_object_del(run->local, "undo");
    if (!store || !run->id)
        return true;
    static const char update[] = "UPDATE runs SET local = ? WHERE id = ?";
    static const char delete[] = "DELETE FROM unrestored WHERE run_id = ?";
    return store_finish(store, store_query(store, error, update, "ji", run->local, run->id), NULL,
                        error) &&
           store_finish(store, store_query(store, error, delete, "i", run->id), NULL, error);
}
