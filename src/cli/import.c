#include "base/notice.h"
#include "base/units.h"
#include "cli/list.h"
#include "cli/show.h"
#include "import/files.h"
#include "model/identity.h"
#include "model/totals.h"

static const Option options[] = {
    {"label", "NAME", "name the run [the file's name; runs from a store keep their labels]"},
    {"workload", "NAME", "the workload, where a file does not say"},
    {"buffer-pool", "SIZE", "the pool size, where a file does not say"},
    {"kernel", "RELEASE", "the server's kernel, where a file does not say"},
    {"exclude", "PATTERN", "leave out the files and folders that match, as in 'warmup*'",
     .repeatable = true},
    {"skip-broken", NULL, "list the files that cannot be read, and import the others"},
    {"as-repeats", NULL,
     "treat results as repeats of one cell even if their paths, headings or columns differ"},
    {"dry-run", NULL, "show which file would go into which cell, and store nothing"},
    {0},
};

/* Adds an entry for each of the file's cells to `entries`, and a row to the table. */
static void describe_file(const ImportFile *file, json_t *entries, Table *table)
{
    g_autoptr(Run) run = import_run_new(file->run->label);
    g_hash_table_unref(import_move_repeats(file, run));
    FOR_EACH (const Cell, cell, run->cells) {
        g_auto(Totals) totals = totals_of(cell);
        json_t *entry = cell_json(cell);
        json_object_set_new(entry, "file", json_text(file->path));
        json_object_set_new(entry, "label", json_text(file->run->label));
        json_object_set_new(entry, "repeat_count", json_integer(cell->repeats->len));
        json_object_set_new(entry, "value", json_figure(totals.value));
        json_array_append_new(entries, entry);

        /* Naming it against a bare cell lists all that is known of it. */
        g_autoptr(Cell) bare = cell_new(cell->driver, cell->workload, 0);
        g_autoptr(GPtrArray) pair = g_ptr_array_new();
        g_ptr_array_add(pair, bare);
        g_ptr_array_add(pair, (void *)cell);
        g_autoptr(Identity) identity = identity_new(pair);
        g_autofree char *name = identity_name(identity, cell);
        table_text(table, "%s", file->path);
        table_text(table, "%s", file->run->label);
        table_text(table, "%s", name);
        table_number(table, cell->repeats->len, 0);
        table_number(table, totals.value, table_decimals(totals.value));
        table_text(table, "%s", cell->unit);
    }
}

static void print_dry_run(const Arguments *arguments, const GPtrArray *files, bool as_repeats)
{
    g_autoptr(GPtrArray) groups = import_by_label(files);
    for (guint i = 0; i < groups->len && !as_repeats; i++)
        setups_find(groups->pdata[i]);
    g_autoptr(json_t) json = json_pack("{s[]}", "cells");
    g_autoptr(Document) document = document_new();
    Table *table = document_table(document);
    static const char *const columns[] = {"file", "label", "cell", "repeats", "value", "unit"};
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        table_column(table, i == 3 || i == 4 ? ALIGN_RIGHT : ALIGN_LEFT, "%s", columns[i]);
    FOR_EACH (const ImportFile, file, files) {
        if (!file->importer)
            notice_say("%s is a store, whose runs would be copied", file->path);
        else if (file->is_copy)
            notice_say("%s adds nothing: another file has its content", file->path);
        else if (file->run->cells->len == 0)
            notice_say("%s has facts about the host, and no cells", file->path);
        else
            describe_file(file, json_object_get(json, "cells"), table);
    }
    if (command_format(arguments) == FORMAT_JSON)
        document_print_json(json);
    else
        document_print(document, command_format(arguments));
}

/* One run is shown, and several are listed. One that was just made is not loaded again. */
static bool print_outcome(const Arguments *arguments, Store *store, const GArray *ids, Run **made,
                          GError **error)
{
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)run_free);
    for (guint i = 0; i < ids->len; i++) {
        Run *run = ids->len == 1 && *made
                       ? g_steal_pointer(made)
                       : store_load(store, g_array_index(ids, int64_t, i),
                                    ids->len == 1 ? STORE_DETAIL : STORE_HEADS, error);
        if (!run)
            return false;
        g_ptr_array_add(runs, run);
    }
    return runs->len == 1 ? show_runs(arguments, runs, error)
                          : list_runs(arguments, store, runs, error);
}

static bool import(const Arguments *arguments, GError **error)
{
    const char *label = flags_text(arguments->flags, "label");
    const char *name = flags_text(arguments->flags, "workload");
    const char *size = flags_text(arguments->flags, "buffer-pool");
    g_autofree char *workload = name ? import_workload_name(name) : NULL;
    const ImportRequest request = {
        .defaults = {.workload = workload,
                     .pool = size,
                     .as_repeats = flags_has(arguments->flags, "as-repeats")},
        .label = label,
        .kernel = flags_text(arguments->flags, "kernel"),
        .excluded = json_object_get(arguments->flags, "exclude"),
        .own_store = command_store_path(arguments),
        .skip_broken = flags_has(arguments->flags, "skip-broken"),
    };
    uint64_t bytes;
    if (name && !*name)
        return error_usage(error, "--workload: the name is empty");
    if (request.kernel && (!*request.kernel || strpbrk(request.kernel, " \t\r\n")))
        return error_usage(error, "--kernel: give the release as 'uname -r' prints it");
    if (size && !units_parse_size(size, &bytes, error))
        return flags_blame("buffer-pool", error);
    if (label && !store_check_label(label, error))
        return false;

    g_autoptr(GPtrArray) files = import_scan(arguments->words, &request, error);
    if (files && flags_has(arguments->flags, "dry-run")) {
        print_dry_run(arguments, files, request.defaults.as_repeats);
        return true;
    }
    g_autoptr(Store) store = files ? command_open_store(arguments, STORE_WRITE, error) : NULL;
    g_autoptr(Run) made = NULL;
    g_autoptr(GArray) ids = store ? import_store(store, files, &request, &made, error) : NULL;
    g_clear_pointer(&files, g_ptr_array_unref);
    return ids && print_outcome(arguments, store, ids, &made, error);
}

static Status run_import(const Arguments *arguments, GError **error)
{
    return import(arguments, error) ? STATUS_OK : STATUS_FAILED;
}

const Command command_import = {
    .name = "import",
    .words = "FILE|FOLDER...",
    .summary = "store results from CSV files, other tools' logs or another store",
    .example = "before.csv --label before\n"
               "logs/4.4.0-104 --label no-fix --workload read_only --buffer-pool 100G",
    .min_words = 1,
    .max_words = COMMAND_MANY,
    .options = {options},
    .formats = COMMAND_FORMATS,
    .run = run_import,
};
