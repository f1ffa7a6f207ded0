#include "cli/measure.h"

#include "base/notice.h"
#include "study/boots.h"
#include "target/axis.h"
#include "target/undo.h"

#include <inttypes.h>

const Option measure_host_options[] = {
    {"label", "LABEL", "name the run [the version of the server's kernel]", .group = "Plan"},
    {"server-shell", "[LABEL=]CMD",
     "a command that runs a shell on the server's host, such as 'ssh db1' or, for this machine, "
     "'sh -c', so that its kernel and CPU time are recorded",
     0, true, .group = "Server"},
    {"restart", "[LABEL=]CMD",
     "a command that restarts the server, for a pool size or setting that needs it", 0, true},
    {"before-repeat", "[LABEL=]CMD", "a command to run here before each repeat's timed window", 0,
     true},
    {"after-repeat", "[LABEL=]CMD", "a command to run here after each repeat's timed window", 0,
     true},
    {"boot", "[LABEL=]CMD", "a command that reboots the server's host into that side's kernel", 0,
     true},
    {0},
};

void sweep_input_clear(SweepInput *input)
{
    g_clear_pointer(&input->targets, g_ptr_array_unref);
    g_clear_pointer(&input->plans, g_ptr_array_unref);
}

static GPtrArray *open_scenarios(const Measure *measure, const Run *like, const Driver *driver,
                                 GError **error)
{
    g_assert(measure->scenarios || like);
    if (!measure->scenarios)
        return plan_stored_scenarios(like->plan, driver, error);
    /* A path may hold a comma. */
    bool is_path = g_file_test(measure->scenarios, G_FILE_TEST_IS_REGULAR);
    g_auto(GStrv) names = is_path ? g_strsplit(measure->scenarios, ",", 1)
                                  : flags_split("scenario", measure->scenarios, error);
    g_autoptr(GPtrArray) scenarios = g_ptr_array_new_with_free_func((GDestroyNotify)scenario_free);
    return names &&
                   scenario_open_list((const char *const *)names, driver->dialect, scenarios, error)
               ? g_steal_pointer(&scenarios)
               : NULL;
}

static void tell_of_plan(const Plan *plan)
{
    if (plan->driver->text_only && !flags_has(plan->flags, "protocol"))
        notice_warn("statements go as text: %s", plan->driver->text_only);
    if (flags_has(plan->flags, "warmup-limit") && plan->options.warmup_ns != PLAN_AUTO)
        notice_warn("--warmup-limit has no effect without --warmup auto");
    g_autoptr(GHashTable) told = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < plan->programs->len; i++)
        for (const char *const *text = program_info(plan->programs->pdata[i])->warnings; *text;
             text++)
            if (g_hash_table_add(told, (void *)*text))
                notice_warn("%s", *text);
}

/* Targets with one driver share a plan, and all plans share a seed. */
static bool give_plan(const Measure *measure, json_t *flags, SweepInput *input, Target *target,
                      GError **error)
{
    for (guint i = 0; i < input->plans->len; i++)
        if (((const Plan *)input->plans->pdata[i])->driver == target->driver) {
            plan_assign(input->plans->pdata[i], target);
            return true;
        }
    const Run *like =
        measure->resumed ? measure->resumed->pdata[input->targets->len - 1] : measure->like;
    g_autoptr(GPtrArray) scenarios = open_scenarios(measure, like, target->driver, error);
    Plan *plan = scenarios ? plan_new(flags, scenarios, target->driver, error) : NULL;
    if (!plan)
        return false;
    g_ptr_array_add(input->plans, plan);
    plan_assign(plan, target);
    json_object_update(flags, plan->flags);
    if (!plan->options.rules.time_ns && !plan->options.rules.events)
        return error_usage(error, "--time must be above 0, unless --events ends the repeat");
    if (!measure->is_draft)
        tell_of_plan(plan);
    return true;
}

static Target *find_labelled(const GPtrArray *targets, const char *label, size_t length)
{
    for (guint i = 0; i < targets->len; i++) {
        Target *target = targets->pdata[i];
        if (target->label && strlen(target->label) == length &&
            !strncmp(target->label, label, length))
            return target;
    }
    return NULL;
}

static bool add_target(const Measure *measure, SweepInput *input, const char *word, GError **error)
{
    g_autoptr(Target) target = target_new(word, error);
    if (!target)
        return false;
    const char *label = flags_text(measure->flags, "label");
    if (label && (measure->urls[1] || target->label))
        return error_usage(error,
                           "--label names one run: with several URLs, write LABEL=URL for each");
    if (label && !store_check_label(label, error))
        return flags_blame("label", error);
    if (label)
        target->label = g_strdup(label);
    if (target->label && find_labelled(input->targets, target->label, strlen(target->label)))
        return error_usage(error, "two URLs have the label '%s'", target->label);
    g_ptr_array_add(input->targets, g_steal_pointer(&target));
    return true;
}

static const char *host_of(const Target *target)
{
    return target->ops->is_disposable ? "" : target->endpoint->hosts[0].name;
}

/* A hook without a label is used for every target. That is refused unless they share a host, as
 * one host's facts would be recorded as another's. */
static bool give_hook(const GPtrArray *targets, Hook hook, const char *text, GError **error)
{
    const char *name = hook_flags[hook];
    size_t length = strcspn(text, "=");
    const Target *named = text[length] ? find_labelled(targets, text, length) : NULL;
    const char *command = named ? text + length + 1 : text;
    if (!command[strspn(command, " \t")])
        return error_usage(error, "--%s needs a command", name);
    for (guint i = 0; i < targets->len; i++) {
        Target *target = targets->pdata[i];
        if (named && named != target)
            continue;
        if (!named && !g_str_equal(host_of(target), host_of(targets->pdata[0])))
            return error_usage(
                error, "--%s: the URLs name different hosts: write LABEL=CMD for each", name);
        target_set_hook(target, hook, command);
        if (target->hooks[HOOK_RESTART] && !target->ops->is_disposable &&
            target->plan->axes->len == 0)
            return error_usage(error, "--restart needs --buffer-pool or --set");
    }
    return true;
}

void measure_reuse_hooks(Target *target, const Run *run)
{
    if (g_strcmp0(target->address, json_get_text(run->local, "address")) != 0)
        return;
    for (Hook hook = 0; hook < HOOKS; hook++)
        if (!target->hooks[hook] && hook != HOOK_BOOT)
            target_set_hook(target, hook, json_get_text(run->local, hook_flags[hook]));
}

bool measure_plan(const Measure *measure, SweepInput *input, GError **error)
{
    input->targets = g_ptr_array_new_with_free_func((GDestroyNotify)target_free);
    input->plans = g_ptr_array_new_with_free_func((GDestroyNotify)plan_free);
    if (measure->like && !json_object_get(measure->like->plan, "scenarios"))
        return error_usage(error, "run %" PRId64 " (%s) has no plan to repeat: it was made by `%s`",
                           measure->like->id, measure->like->label, measure->like->origin);
    g_autoptr(json_t) flags = json_deep_copy(measure->flags);
    const json_t *stored = measure->like ? json_object_get(measure->like->plan, "flags") : NULL;
    if (measure->like)
        options_lay_under(plan_options, flags, stored);
    /* A plan keeps its bounds only for --rate max, so they are in none of its tables. */
    if (flags_has(stored, "require") && !flags_has(flags, "require"))
        json_object_set(flags, "require", json_object_get(stored, "require"));
    for (guint i = 0; measure->urls[i]; i++) {
        if (!add_target(measure, input, measure->urls[i], error))
            return false;
        /* A server that nothing boots can still be measured like a run that had several boots. */
        if (i == 0 && !measure->resumed && !target_can_reboot(input->targets->pdata[0]) &&
            !flags_has(measure->flags, "boot") && !flags_has(measure->flags, "boots"))
            json_object_del(flags, "boots");
        if (!give_plan(measure, flags, input, input->targets->pdata[i], error))
            return false;
    }

    for (Hook hook = 0; hook < HOOKS; hook++) {
        size_t j;
        const json_t *text;
        json_array_foreach (json_object_get(measure->flags, hook_flags[hook]), j, text)
            if (!give_hook(input->targets, hook, json_string_value(text), error))
                return false;
    }
    for (guint i = 0; measure->like && i < input->targets->len; i++)
        measure_reuse_hooks(input->targets->pdata[i], measure->like);
    return measure->resumed || boots_check(input->targets, error);
}

/* A run that failed before it had anything to keep or to undo is only clutter. */
static void tell_of_failure(Store *store, const char *path, const GPtrArray *targets,
                            GError **error)
{
    const Target *first = targets->pdata[0];
    bool is_complete = true;
    for (guint i = 0; i < targets->len; i++) {
        const Run *run = ((const Target *)targets->pdata[i])->run;
        if (!run || !run->id)
            return;
        is_complete &= run->complete;
    }
    if (is_complete)
        return;
    int64_t stored = 0;
    bool has_undo = false;
    for (guint i = 0; i < targets->len; i++) {
        int64_t cells, repeats = 0;
        if (!store_count(store, ((const Target *)targets->pdata[i])->run->id, &cells, &repeats,
                         NULL))
            return;
        stored += repeats;
        has_undo |= undo_is_pending(((const Target *)targets->pdata[i])->run);
    }
    if (stored == 0 && !has_undo && !axes_have(first->plan->axes, &axis_pool) &&
        (!first->shell || first->ops->has_own_host)) {
        for (guint i = 0; i < targets->len; i++)
            store_delete_run(store, ((const Target *)targets->pdata[i])->run->id, NULL);
        return;
    }
    /* Without the same --store, that id would name another run. */
    g_autofree char *quoted = path ? g_shell_quote(path) : NULL;
    g_autofree char *cause = (*error)->message;
    (*error)->message = g_strdup_printf(
        "%s\n%" PRId64
        " finished repeat%s stored; measure the rest with: loadline run --resume %" PRId64 "%s%s",
        cause, stored, stored == 1 ? " is" : "s are", first->run->id, path ? " --store " : "",
        path ? quoted : "");
}

GPtrArray *measure_sweep(const Measure *measure, const SweepInput *input, GError **error)
{
    Sweep sweep = measure->sweep;
    sweep.targets = input->targets;
    if (!boots_run(&sweep, error)) {
        tell_of_failure(sweep.store, flags_text(measure->flags, "store"), sweep.targets, error);
        return NULL;
    }
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)run_free);
    for (guint i = 0; i < sweep.targets->len; i++) {
        const Target *target = sweep.targets->pdata[i];
        Run *run = store_load(sweep.store, target->run->id, STORE_DETAIL, error);
        if (!run)
            return NULL;
        g_ptr_array_add(runs, run);
    }
    return g_steal_pointer(&runs);
}
