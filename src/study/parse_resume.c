/* --resume: grading an unfinished run again, and checking that the command agrees with it. */
#include "study/parse.h"

#include <inttypes.h>

/* The newest unfinished run that is named, or else the newest. */
GPtrArray *parse_resumed_runs(const StudyRequest *request, GError **error)
{
    Store *store = request->store;
    const char *selector = flags_text(request->flags, "resume");
    g_autoptr(GPtrArray) named =
        selector ? store_select(store, selector, true, STORE_HEADS, error) : NULL;
    g_autoptr(GPtrArray) all = named ? store_select(store, NULL, true, STORE_HEADS, error) : NULL;
    if (!all)
        return NULL;
    const Run *chosen = named->pdata[0];
    for (guint i = 1; i < named->len; i++)
        if (chosen->complete || !((const Run *)named->pdata[i])->complete)
            chosen = named->pdata[i];

    g_autoptr(GPtrArray) group = g_ptr_array_new_with_free_func((GDestroyNotify)run_free);
    FOR_EACH (const Run, head, all) {
        if (head->id != chosen->id &&
            !(chosen->interleaved && g_strcmp0(head->interleaved, chosen->interleaved) == 0))
            continue;
        Run *run = store_load(store, head->id, STORE_FIGURES, error);
        if (!run)
            return NULL;
        g_ptr_array_add(group, run);
        if (!json_get_text(run->local, "address")) {
            error_usage(error, "run %" PRId64 " was not measured by `run` into this store",
                        run->id);
            return NULL;
        }
    }
    return g_steal_pointer(&group);
}

static bool is_same_plan(const Plan *stored, const Plan *asked)
{
    g_autoptr(GPtrArray) old_cells = plan_all_cells(stored, NAN);
    g_autoptr(GPtrArray) new_cells = plan_all_cells(asked, NAN);
    if (old_cells->len != new_cells->len)
        return false;
    for (guint i = 0; i < old_cells->len; i++) {
        const Cell *a = old_cells->pdata[i], *b = new_cells->pdata[i];
        g_autofree char *a_key = cell_key(a);
        g_autofree char *b_key = cell_key(b);
        if (!g_str_equal(a_key, b_key) || !g_str_equal(a->scenario_digest, b->scenario_digest))
            return false;
    }
    FOR_EACH_OPTION (option, plan_options)
        if (option->role == OPTION_MEASUREMENT &&
            g_strcmp0(json_get_text(stored->options.in_force, option->name),
                      json_get_text(asked->options.in_force, option->name)) != 0)
            return false;
    return stored->options.seed == asked->options.seed &&
           stored->options.repeats == asked->options.repeats &&
           stored->options.boots == asked->options.boots &&
           stored->options.probes == asked->options.probes;
}

bool parse_check_resumed(const Target *target, GError **error)
{
    const Run *run = target->run;
    const char *address = target->address;
    const char *was = json_get_text(run->local, "address");
    if (!g_str_equal(address, was))
        return error_usage(error, "cannot resume: run %" PRId64 " measured %s, not %s", run->id,
                           was, address);
    if (!g_str_equal(target->label, run->label))
        return error_usage(error, "cannot resume: run %" PRId64 " has the label '%s', not '%s'",
                           run->id, run->label, target->label);
    g_autoptr(Plan) stored = study_parse_stored_plan(run->plan, target->driver, error);
    if (stored && !is_same_plan(stored, target->plan))
        return error_usage(error,
                           "cannot resume: the plan has changed since run %" PRId64 " began: leave "
                           "out its flags and scenarios, or start a new run with --like %" PRId64,
                           run->id, run->id);
    return stored != NULL;
}

GStrv parse_resumed_urls(const StudyRequest *request, const GPtrArray *group, GError **error)
{
    guint given = g_strv_length((char **)request->urls);
    if (given && given != group->len) {
        error_usage(error,
                    "cannot resume: the sweep had %u URL%s: give them all, in order, or none",
                    group->len, group->len == 1 ? "" : "s");
        return NULL;
    }
    g_autoptr(GStrvBuilder) urls = g_strv_builder_new();
    for (guint i = 0; i < group->len; i++) {
        const Run *run = group->pdata[i];
        const char *url = given ? request->urls[i] : json_get_text(run->server, "url");
        g_autoptr(Target) target = target_new(url, error);
        if (!target)
            return NULL;
        bool has_label = target->label || flags_has(request->flags, "label");
        g_autofree char *word = has_label ? g_strdup(url) : g_strconcat(run->label, "=", url, NULL);
        g_strv_builder_add(urls, word);
    }
    return g_strv_builder_end(urls);
}
