/* An imported run's plan holds "sources", an object from the digest of each file that went into it
 * to that file's name; "shapes", from the same digests to fingerprint_shape(); "facts", what
 * its files without cells told of the host; and "tool_defaults", as import_defaults() keeps them.
 */
#include "import/files.h"

#include "base/interrupt.h"
#include "base/notice.h"
#include "import/fingerprint.h"

#include <inttypes.h>

static void move_repeats(Run *into, const ImportFile *file, GHashTable *file_of_cell, bool *warned)
{
    for (guint i = 0; i < file->run->cells->len; i++) {
        Cell *cell = file->run->cells->pdata[i];
        if (cell->repeats->len == 0)
            continue;
        json_t *defaults = json_object_get(file->run->plan, "tool_defaults");
        import_defaults(into, cell, json_copy(json_object_get(defaults, cell->workload)));
        for (guint j = 0; j < cell->repeats->len; j++) {
            Repeat *from = cell->repeats->pdata[j];
            Repeat *to = import_repeat(into, cell, from->value);
            Repeat blank = *to;
            *to = *from;
            *from = blank;
            to->index = blank.index;
        }
        char *key = cell_key(cell);
        const char *other = g_hash_table_lookup(file_of_cell, key);
        if (other && !*warned)
            notice_say("%s and %s hold the same cell, so they count as its repeats; if they "
                       "measured different things, import them apart",
                       other, file->path);
        *warned |= other != NULL;
        g_hash_table_insert(file_of_cell, key, file->path);
    }
}

/* `kernel` is given to the file only now, so that it is no part of the file's digest. */
static bool absorb_facts(Run *into, const ImportFile *file, const char *kernel, GError **error)
{
    const Run *part = file->run;
    g_autoptr(json_t) given = kernel ? json_pack("{so}", "kernel", json_text(kernel)) : NULL;
    if (!run_take_facts(file->run, given))
        notice_warn("%s names its kernel, %s, so --kernel does not apply to it", file->path,
                    run_kernel(part));
    json_t *facts = json_object_get(part->hosts, "server");
    if (!run_take_facts(into, facts))
        return error_failed(error,
                            "%s is from kernel %s and a file before it from %s: import each kernel "
                            "under its own label",
                            file->path, run_kernel(part), run_kernel(into));
    if (part->cells->len == 0)
        json_object_update(json_object_get(into->plan, "facts"), facts);
    json_object_update_missing(into->server, part->server);
    json_object_update_missing(into->versions, part->versions);
    if (part->started_us && (!into->started_us || part->started_us < into->started_us))
        into->started_us = part->started_us;
    for (size_t i = 0; i < json_array_size(part->notes); i++)
        run_note(into, "%s", json_string_value(json_array_get(part->notes, i)));
    g_autofree char *name = g_path_get_basename(file->path);
    json_object_set_new(json_object_get(into->plan, "sources"), file->digest, json_text(name));
    return true;
}

static bool has_source(const Run *run, const ImportFile *file)
{
    return json_object_get(json_object_get(run->plan, "sources"), file->digest) != NULL;
}

/* Both ways, so that the order of imports does not matter. The newest report of CVEs wins. */
static bool share_facts(Store *store, Run *run, const GPtrArray *earlier, GError **error)
{
    json_t *facts = json_object_get(run->plan, "facts");
    for (guint i = earlier->len; i-- > 0;) {
        Run *other = earlier->pdata[i];
        bool agree =
            run->cells->len == 0 || run_take_facts(run, json_object_get(other->plan, "facts"));
        if (json_object_size(facts) > 0 && g_strcmp0(other->origin, "facts") != 0 &&
            (agree = run_take_facts(other, facts))) {
            json_object_set(json_object_get(other->hosts, "server"), "cves",
                            json_object_get(facts, "cves"));
            if (!store_update_run(store, other, error))
                return false;
        }
        if (!agree)
            notice_warn("run %" PRId64 " of this label is from kernel %s and this import from %s, "
                        "so they share no host facts",
                        other->id, run_kernel(other), run_kernel(run));
    }
    return true;
}

/* The run that has the file's content, if any. */
static const Run *find_holder(const ImportFile *file, const GPtrArray *earlier, const Run *run)
{
    for (guint i = 0; i < earlier->len; i++)
        if (has_source(earlier->pdata[i], file))
            return earlier->pdata[i];
    return has_source(run, file) ? run : NULL;
}

/* Of a file that has grown since it was imported, only the rest is new. `shapes` are the label's.
 */
static void drop_known_start(const ImportFile *file, json_t *shapes)
{
    const json_t *longest = NULL;
    size_t max = 0;
    const char *digest;
    json_t *shape;
    json_object_foreach (shapes, digest, shape) {
        size_t known = fingerprint_outgrown(file->run, shape, digest);
        if (known > max) {
            max = known;
            longest = shape;
        }
    }
    if (!longest)
        return;
    notice_say("%s has grown: the label has %zu of its results already", file->path, max);
    fingerprint_remove(file->run, longest);
}

static bool move_results(Run *run, const GPtrArray *files, GError **error)
{
    g_autoptr(GHashTable) file_of_cell =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    bool warned = false;
    for (guint i = 0; i < files->len; i++) {
        const ImportFile *file = files->pdata[i];
        move_repeats(run, file, file_of_cell, &warned);
        if (!import_check_size(run, file->path, error))
            return false;
    }
    return true;
}

static bool store_files(Store *store, const GPtrArray *files, const ImportRequest *request,
                        GArray *ids, GError **error)
{
    const char *label = ((const ImportFile *)files->pdata[0])->run->label;
    g_autoptr(GPtrArray) earlier = store_labelled(store, label, error);
    if (!earlier)
        return false;
    g_autoptr(Run) run = import_run_new(label);
    run->complete = true;
    json_object_set_new(run->plan, "sources", json_object());
    json_object_set_new(run->plan, "facts", json_object());
    json_object_set_new(run->plan, "shapes", json_object());
    g_autoptr(json_t) shapes = json_object();
    for (guint i = 0; i < earlier->len; i++)
        json_object_update(shapes, json_object_get(((Run *)earlier->pdata[i])->plan, "shapes"));

    g_autoptr(GPtrArray) fresh = g_ptr_array_new();
    g_autoptr(GPtrArray) compared = g_ptr_array_new();
    int64_t holder_id = 0;
    for (guint i = 0; i < files->len; i++) {
        ImportFile *file = files->pdata[i];
        const Run *holder = find_holder(file, earlier, run);
        /* The logs that came before are compared too, so that a tree of them that grows keeps its
         * set-ups. A table says itself what it holds. */
        if (!holder || !file->is_named || file->importer != &importer_csv)
            g_ptr_array_add(compared, file);
        if (holder) {
            notice_say("%s adds nothing: '%s' has its content already", file->path, label);
            holder_id = MAX(holder_id, holder->id);
            continue;
        }
        json_object_set_new(json_object_get(run->plan, "shapes"), file->digest,
                            fingerprint_shape(file->run));
        drop_known_start(file, shapes);
        g_ptr_array_add(fresh, file);
        if (!absorb_facts(run, file, request->kernel, error))
            return false;
    }
    if (!request->defaults.as_repeats && fresh->len > 0)
        import_mark_setups(compared);
    if (!move_results(run, fresh, error))
        return false;
    if (fresh->len == 0) {
        g_array_append_val(ids, holder_id);
        return true;
    }
    if (run->cells->len == 0) {
        g_free(run->origin);
        run->origin = g_strdup("facts");
    }
    if (!share_facts(store, run, earlier, error) || !store_add_run(store, run, error))
        return false;
    g_array_append_val(ids, run->id);
    return true;
}

bool import_copy_runs(Store *from, const GPtrArray *runs, Store *to, const char *label, GArray *ids,
                      GError **error)
{
    unsigned outcomes[STORE_UNCHANGED + 1] = {0};
    if (!store_begin(to, error))
        return false;
    bool ok = true;
    for (guint i = 0; i < runs->len && ok; i++) {
        g_autoptr(Run) run =
            store_load(from, ((const Run *)runs->pdata[i])->id, STORE_DETAIL, error);
        if (run && label) {
            g_free(run->label);
            run->label = g_strdup(label);
        }
        StoreMerge outcome;
        ok = run && store_merge_run(to, run, &outcome, error) && interrupt_check(error);
        if (ok)
            outcomes[outcome]++;
        if (ok && ids)
            g_array_append_val(ids, run->id);
    }
    if (!store_end(to, ok, error))
        return false;
    notice_say("runs added: %u, brought up to date: %u, already there: %u", outcomes[STORE_ADDED],
               outcomes[STORE_UPDATED], outcomes[STORE_UNCHANGED]);
    return true;
}

static bool copy_store(const char *path, Store *to, const char *label, GArray *ids, GError **error)
{
    g_autoptr(Store) from = store_open(path, STORE_READ, error);
    g_autoptr(GPtrArray) runs = from ? store_select(from, NULL, true, STORE_HEADS, error) : NULL;
    if (!runs)
        return false;
    for (guint i = 1; i < runs->len && label; i++) {
        if (g_strcmp0(((Run *)runs->pdata[i])->label, ((Run *)runs->pdata[0])->label) != 0) {
            notice_warn("the runs of %s keep their own labels: under one they would be pooled",
                        path);
            label = NULL;
        }
    }
    return import_copy_runs(from, runs, to, label, ids, error);
}

GArray *import_store(Store *store, const GPtrArray *files, const ImportRequest *request,
                     GError **error)
{
    if (!store_begin(store, error))
        return NULL;
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(int64_t));
    bool ok = true;
    for (guint i = 0; i < files->len && ok; i++) {
        const ImportFile *file = files->pdata[i];
        ok = file->importer || copy_store(file->path, store, request->label, ids, error);
    }
    g_autoptr(GPtrArray) groups = import_by_label(files);
    for (guint i = 0; i < groups->len && ok; i++)
        ok = store_files(store, groups->pdata[i], request, ids, error);
    if (store_end(store, ok && interrupt_check(error), error))
        return g_steal_pointer(&ids);
    g_prefix_error(error, "nothing was imported: ");
    return NULL;
}
