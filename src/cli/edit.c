#include "base/notice.h"
#include "cli/list.h"

#include <inttypes.h>

static const Option options[] = {
    {"label", "LABEL", "rename the runs"},
    {"note", "TEXT", "add a note, which show and report print", .repeatable = true},
    {"remove-note", "TEXT", "remove the note with exactly this text", .repeatable = true},
    {0},
};

static bool check_flags(const json_t *flags, GError **error)
{
    const char *label = flags_text(flags, "label");
    if (!label && !flags_has(flags, "note") && !flags_has(flags, "remove-note"))
        return error_usage(error, "nothing to change: give --label, --note or --remove-note");
    size_t i;
    const json_t *note;
    json_array_foreach (json_object_get(flags, "note"), i, note)
        if (strspn(json_string_value(note), " \t\r\n") == json_string_length(note))
            return error_usage(error, "--note: the text is empty");
    return !label || store_check_label(label, error) || flags_blame("label", error);
}

static bool remove_note(const GPtrArray *runs, const json_t *note, GError **error)
{
    bool found = false;
    FOR_EACH (Run, run, runs) {
        json_t *notes = run->notes;
        for (size_t at = json_array_size(notes); at-- > 0;)
            if (json_equal(json_array_get(notes, at), note))
                found |= json_array_remove(notes, at) == 0;
    }
    return found || error_usage(error,
                                "--remove-note: there is no note '%s': `loadline show` "
                                "prints a run's notes",
                                json_string_value(note));
}

static bool edit_runs(Store *store, const GPtrArray *runs, const json_t *flags, GError **error)
{
    size_t at;
    const json_t *note;
    json_array_foreach (json_object_get(flags, "remove-note"), at, note)
        if (!remove_note(runs, note, error))
            return false;
    FOR_EACH (Run, run, runs) {
        json_array_foreach (json_object_get(flags, "note"), at, note)
            run_note(run, "%s", json_string_value(note));
        if (flags_has(flags, "label")) {
            g_free(run->label);
            run->label = g_strdup(flags_text(flags, "label"));
        }
        if (!store_update_run(store, run, error))
            return false;
    }
    return true;
}

static void warn_of_surprises(Store *store, const GPtrArray *runs, const char *label)
{
    g_autoptr(GPtrArray) labelled = label ? store_labelled(store, label, NULL) : NULL;
    if (labelled && labelled->len > runs->len)
        notice_warn("the label '%s' now names %u runs, which are pooled wherever it is used", label,
                    labelled->len);
    FOR_EACH (const Run, run, runs)
        if (!run->complete)
            notice_warn("run %" PRId64 " is incomplete: if it is still being measured, edit it "
                        "again when it has ended, as this edit will be overwritten",
                        run->id);
}

static Status run_edit(const Arguments *arguments, GError **error)
{
    if (!check_flags(arguments->flags, error))
        return STATUS_USAGE;
    g_autoptr(Store) store = command_open_existing_store(arguments, error);
    if (!store || !store_begin(store, error))
        return STATUS_FAILED;
    g_autoptr(GPtrArray) runs = list_named(arguments, store, error);
    if (!store_end(store, runs && edit_runs(store, runs, arguments->flags, error), error) || !runs)
        return STATUS_FAILED;
    g_autofree char *ids = list_ids(runs);
    notice_say("edited %s", ids);
    warn_of_surprises(store, runs, flags_text(arguments->flags, "label"));
    return STATUS_OK;
}

const Command command_edit = {
    .name = "edit",
    .words = "RUN...",
    .summary = "rename runs, or add a note to them",
    .example = "latest --label no-fix\n"
               "7 --note 'A backup ran during this run.'",
    .min_words = 1,
    .max_words = COMMAND_MANY,
    .options = {options},
    .run = run_edit,
};
