/* An imported run's plan holds "sources", an object from the digest of each file that went into it
 * to that file's name; "shapes", from the same digests to fingerprint_shape(); "facts", what
 * its files without cells told of the host; and "tool_defaults", as import_defaults() keeps them.
 */
#include "import/files.h"

#include "base/interrupt.h"
#include "base/notice.h"
#include "model/identity.h"

#include <inttypes.h>

GPtrArray *import_by_label(const GPtrArray *files)
{
    GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) by_label = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (ImportFile, file, files) {
        if (!file->importer)
            continue;
        if (!g_hash_table_contains(by_label, file->run->label)) {
            g_ptr_array_add(groups, g_ptr_array_new());
            g_hash_table_insert(by_label, file->run->label, groups->pdata[groups->len - 1]);
        }
        g_ptr_array_add(g_hash_table_lookup(by_label, file->run->label), file);
    }
    return groups;
}

GHashTable *import_move_repeats(const ImportFile *file, Run *into)
{
    GHashTable *homes = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < file->run->cells->len; i++) {
        Cell *cell = file->run->cells->pdata[i], *home = NULL;
        gsize count;
        g_autofree Repeat **repeats = (Repeat **)g_ptr_array_steal(cell->repeats, &count);
        const char *last_setup = NULL;
        for (gsize j = 0; j < count; j++) {
            const char *setup = setups_of(file, repeats[j]);
            if (!home || setup != last_setup) {
                g_autoptr(Cell) marked = cell_copy(cell);
                /* A table's column may have that name already. */
                const char *name = json_object_get(cell->params, "setup") ? "file_setup" : "setup";
                if (setup)
                    json_object_set_new(marked->params, name, json_text(setup));
                home = import_own_cell(into, marked);
                g_hash_table_add(homes, home);
            }
            last_setup = setup;
            repeats[j]->index = home->repeats->len;
            g_ptr_array_add(home->repeats, repeats[j]);
        }
        json_t *defaults = json_object_get(file->run->plan, "tool_defaults");
        if (count > 0)
            import_defaults(into, cell, json_copy(json_object_get(defaults, cell->workload)));
    }
    return homes;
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
    FOR_EACH_MEMBER (digest, shape, shapes) {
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

/* Among cells of several files, one of a single file may be a warm-up or a stray. */
static void name_lone_cells(const Run *run, GHashTable *only_file)
{
    enum { MAX_NAMED = 5 };
    g_autoptr(Identity) identity = identity_new(run->cells);
    unsigned lone = 0;
    for (guint i = 0; i < run->cells->len; i++) {
        const char *path = g_hash_table_lookup(only_file, run->cells->pdata[i]);
        if (!path || ++lone > MAX_NAMED)
            continue;
        g_autofree char *name = identity_name(identity, run->cells->pdata[i]);
        notice_say("only %s feeds the cell '%s'; --exclude leaves a file out", path, name);
    }
    if (lone > MAX_NAMED)
        notice_say("only one file feeds each of %u more cells", lone - MAX_NAMED);
}

static bool move_results(Run *run, const GPtrArray *files, GError **error)
{
    g_autoptr(GHashTable) only_file = g_hash_table_new(NULL, NULL); /* NULL for a cell of several */
    bool has_pooled = false;
    FOR_EACH (const ImportFile, file, files) {
        g_autoptr(GHashTable) homes = import_move_repeats(file, run);
        GHashTableIter each;
        g_hash_table_iter_init(&each, homes);
        for (void *home, *other = NULL; g_hash_table_iter_next(&each, &home, NULL);) {
            bool is_fed = g_hash_table_lookup_extended(only_file, home, NULL, &other);
            if (is_fed && !has_pooled)
                notice_say("%s and %s hold the same cell, so they count as its repeats; if they "
                           "measured different things, import them apart",
                           (const char *)other, file->path);
            has_pooled |= is_fed;
            g_hash_table_insert(only_file, home, is_fed ? NULL : file->path);
        }
        if (!import_check_size(run, file->path, error))
            return false;
    }
    if (has_pooled)
        name_lone_cells(run, only_file);
    return true;
}

static bool store_files(Store *store, const GPtrArray *files, const ImportRequest *request,
                        GArray *ids, Run **made, GError **error)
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
    FOR_EACH (ImportFile, file, files) {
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
        g_autofree char *name = g_path_get_basename(file->path);
        json_object_set_new(json_object_get(run->plan, "sources"), file->digest, json_text(name));
        g_ptr_array_add(fresh, file);
    }
    if (!request->defaults.as_repeats && fresh->len > 0)
        setups_find(compared);
    for (guint i = 0; i < fresh->len; i++) {
        drop_known_start(fresh->pdata[i], shapes);
        if (!absorb_facts(run, fresh->pdata[i], request->kernel, error))
            return false;
    }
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
    run_free(*made);
    *made = g_steal_pointer(&run);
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

GArray *import_store(Store *store, const GPtrArray *files, const ImportRequest *request, Run **made,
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
        ok = store_files(store, groups->pdata[i], request, ids, made, error);
    if (store_end(store, ok && interrupt_check(error), error))
        return g_steal_pointer(&ids);
    g_prefix_error(error, "nothing was imported: ");
    return NULL;
}
