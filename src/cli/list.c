#include "cli/list.h"

#include "base/notice.h"
#include "report/run_tables.h"
#include "target/undo.h"

#include <inttypes.h>

static const struct {
    const char *name;
    Align align;
} columns[] = {
    {"id", ALIGN_RIGHT},      {"label", ALIGN_LEFT},       {"started", ALIGN_LEFT},
    {"origin", ALIGN_LEFT},   {"kernel", ALIGN_LEFT},      {"emulated_patch", ALIGN_LEFT},
    {"server", ALIGN_LEFT},   {"cell_count", ALIGN_RIGHT}, {"repeat_count", ALIGN_RIGHT},
    {"complete", ALIGN_LEFT}, {"accelerator", ALIGN_LEFT},
};

static json_t *describe(Store *store, const Run *run, GError **error)
{
    int64_t cells, repeats;
    if (!store_count(store, run->id, &cells, &repeats, error))
        return NULL;
    const char *product = json_get_text(run->server, "product");
    g_autofree char *server =
        product ? g_strjoin(" ", product, json_get_text(run->server, "version"), NULL) : NULL;
    json_t *json = run_json_head(run);
    json_object_update_new(
        json, json_pack("{sO? so sI sI}", "emulated_patch",
                        json_object_get(json_object_get(run->hosts, "server"), "emulated_patch"),
                        "server", json_text(server), "cell_count", (json_int_t)cells,
                        "repeat_count", (json_int_t)repeats));
    if (run_accelerator(run))
        json_object_set_new(json, "accelerator", json_string(run_accelerator(run)));
    return json;
}

static void print_table(const json_t *rows, Format format)
{
    g_autoptr(Document) document = document_new();
    Table *table = document_table(document);
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        table_column(table, columns[i].align, "%s", columns[i].name);
    for (size_t row = 0; row < json_array_size(rows); row++)
        for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
            table_json(table, json_object_get(json_array_get(rows, row), columns[i].name));
    g_autoptr(GString) emulated = g_string_new(NULL);
    size_t index;
    const json_t *run;
    json_array_foreach (rows, index, run)
        if (g_strcmp0(json_get_text(run, "accelerator"), "tcg") == 0)
            g_string_append_printf(emulated, " %" JSON_INTEGER_FORMAT, json_get_integer(run, "id"));
    if (emulated->len && format != FORMAT_CSV)
        document_line(document, "Runs under software emulation:%s.", emulated->str);
    document_print(document, format);
}

bool list_runs(const Arguments *arguments, Store *store, const GPtrArray *runs, GError **error)
{
    json_t *rows = json_array();
    g_autoptr(json_t) json = json_pack("{so}", "runs", rows);
    for (guint i = 0; i < runs->len; i++)
        if (json_array_append_new(rows, describe(store, runs->pdata[i], error)) != 0)
            return false;
    Format format = command_format(arguments);
    if (format == FORMAT_JSON)
        document_print_json(json);
    else if (runs->len > 0 || format == FORMAT_CSV)
        print_table(rows, format);
    else
        notice_say("%s holds no runs", command_store_path(arguments));
    return true;
}

char *list_ids(const GPtrArray *runs)
{
    GString *text = g_string_new(runs->len == 1 ? "run" : "runs");
    for (guint i = 0; i < runs->len; i++)
        g_string_append_printf(text, "%s %" PRId64, i ? "," : "",
                               ((const Run *)runs->pdata[i])->id);
    return g_string_free(text, FALSE);
}

GPtrArray *list_named(const Arguments *arguments, Store *store, GError **error)
{
    g_autoptr(GPtrArray) runs = arguments->word_count
                                    ? g_ptr_array_new_with_free_func((GDestroyNotify)run_free)
                                    : store_select(store, NULL, true, STORE_HEADS, error);
    if (!runs)
        return NULL;
    for (char **word = arguments->words; *word; word++) {
        GPtrArray *named = store_select(store, *word, true, STORE_HEADS, error);
        if (!named)
            return NULL;
        g_ptr_array_extend_and_steal(runs, named);
        if (store_check_label(*word, NULL)) {
            if (!(named = store_labelled(store, *word, error)))
                return NULL;
            g_ptr_array_extend_and_steal(runs, named);
        }
    }
    g_ptr_array_sort(runs, run_compare_ids);
    for (guint i = runs->len; i-- > 1;)
        if (run_compare_ids(&runs->pdata[i], &runs->pdata[i - 1]) == 0)
            g_ptr_array_remove_index(runs, i);
    return g_steal_pointer(&runs);
}

bool list_unrestored(Store *store, GError **error)
{
    g_autoptr(GPtrArray) runs = store_unrestored(store, error);
    for (guint i = 0; runs && i < runs->len; i++) {
        const Run *run = runs->pdata[i];
        g_autofree char *what = undo_is_pending(run) ? undo_describe(run) : NULL;
        if (what)
            notice_warn("run %" PRId64
                        " has not put back %s. If it was killed, the next run on that "
                        "server with this store will.",
                        run->id, what);
    }
    return runs != NULL;
}

static Status run_list(const Arguments *arguments, GError **error)
{
    g_autoptr(Store) store = command_open_store(arguments, STORE_READ, error);
    g_autoptr(GPtrArray) runs = store ? list_named(arguments, store, error) : NULL;
    return runs && list_runs(arguments, store, runs, error) && list_unrestored(store, error)
               ? STATUS_OK
               : STATUS_FAILED;
}

const Command command_list = {
    .name = "list",
    .words = "[RUN...]",
    .summary = "list the stored runs",
    .example = "kernel:6.1",
    .max_words = COMMAND_MANY,
    .formats = COMMAND_FORMATS,
    .run = run_list,
};
