#include "base/notice.h"
#include "cli/list.h"

static Status run_delete(const Arguments *arguments, GError **error)
{
    g_autoptr(Store) store = command_open_existing_store(arguments, error);
    if (!store || !store_begin(store, error))
        return STATUS_FAILED;
    g_autoptr(GPtrArray) runs = list_named(arguments, store, error);
    bool ok = runs != NULL;
    for (guint i = 0; ok && i < runs->len; i++)
        ok = store_delete_run(store, ((const Run *)runs->pdata[i])->id, error);
    if (!store_end(store, ok, error))
        return STATUS_FAILED;
    g_autofree char *ids = list_ids(runs);
    notice_say("deleted %s", ids);
    return list_unrestored(store, error) ? STATUS_OK : STATUS_FAILED;
}

const Command command_delete = {
    .name = "delete",
    .words = "RUN...",
    .summary = "remove runs from the store",
    .details = "A label or a kernel removes every run that it names.",
    .example = "7",
    .min_words = 1,
    .max_words = COMMAND_MANY,
    .run = run_delete,
};
