/* Running a study: what must happen to its targets at the start and end of each boot. */
#include "base/interrupt.h"
#include "base/notice.h"
#include "host/kernel_build.h"
#include "study/control.h"
#include "study/experiment.h"
#include "study/study.h"
#include "target/change.h"
#include "target/undo.h"
#include "work/data_set.h"
#include "work/preflight.h"
#include "work/turns.h"

#include <inttypes.h>

/* Real hosts that --boot hooks reboot: which kernel each hook brings up, and the way back to the
 * one that a host was found on. */

/* In a run's `local`, so that a resumed run goes back to where the first one began. */
#define FOUND "found_boot"

static const char *const boot_facts[] = {"hostname", "kernel", "cmdline", KERNEL_BUILD,
                                         KERNEL_CONFIG_DIGEST};

static bool is_same_boot(const json_t *ours, const json_t *theirs)
{
    for (size_t i = 0; i < G_N_ELEMENTS(boot_facts); i++)
        if (!kernel_build_agrees(json_get_text(ours, boot_facts[i]),
                                 json_get_text(theirs, boot_facts[i])))
            return false;
    return true;
}

static const json_t *found_boot(const Target *target)
{
    return target->hooks[HOOK_BOOT] ? json_object_get(target->run->local, FOUND) : NULL;
}

/* Several sides may share a host, which is then spoken of once. */
static bool is_first_on_host(const Study *study, guint nth)
{
    const json_t *found = found_boot(study_target(study, nth));
    for (guint i = 0; found && i < nth; i++)
        if (json_equal(found, found_boot(study_target(study, i))))
            return false;
    return found != NULL;
}

/* Before the first reboot: notes in each run what its host runs now, and says how it will end. */
static bool host_boots_begin(const Study *study, GError **error)
{
    for (guint i = 0; i < study->targets->len; i++) {
        const Target *target = study_target(study, i);
        if (target->hooks[HOOK_BOOT] && !found_boot(target)) {
            g_autoptr(json_t) facts = target_host_facts(target, NULL, error);
            if (!facts)
                return false;
            json_t *found = json_object();
            for (size_t f = 0; f < G_N_ELEMENTS(boot_facts); f++)
                json_object_set(found, boot_facts[f], json_object_get(facts, boot_facts[f]));
            json_object_set_new(target->run->local, FOUND, found);
        }
        if (is_first_on_host(study, i))
            notice_say_always(
                "%s was found on kernel %s. It will end on that if a --boot hook brings "
                "it up, and otherwise stay on the kernel that is measured last.",
                json_get_text(found_boot(target), "hostname"),
                json_get_text(found_boot(target), "kernel"));
    }
    return true;
}

/* Fails if the target's hook has brought up what another side's different hook did. */
static bool host_boots_check_distinct(const Study *study, const Target *target, GError **error)
{
    const char *hook = target->hooks[HOOK_BOOT];
    /* A control has the candidate's kernel on a night when that has not changed. */
    if (!hook || !study->alternates_boots || study->control)
        return true;
    g_autoptr(json_t) facts = target_host_facts(target, NULL, error);
    for (guint i = 0; facts && i < study->targets->len; i++) {
        const Target *other = study_target(study, i);
        if (other->hooks[HOOK_BOOT] && !g_str_equal(other->hooks[HOOK_BOOT], hook) &&
            is_same_boot(facts, run_host_facts(other->run)))
            return error_failed(error,
                                "--boot for %s brought up the same kernel and boot flags as --boot "
                                "for %s (%s), so there is nothing to compare: check both hooks",
                                target->label, other->label, json_get_text(facts, "kernel"));
    }
    return facts != NULL;
}

static json_t *without_boot_flags(const json_t *facts)
{
    json_t *plain = json_copy((json_t *)facts);
    const char *flags = json_get_text(facts, "boot_flags");
    if (flags && *flags) {
        g_autofree char *added = g_strconcat(" ", flags, NULL);
        g_autoptr(GString) cmdline = g_string_new(json_get_text(facts, "cmdline"));
        g_string_replace(cmdline, added, "", 1);
        json_object_set_new(plain, "cmdline", json_text(cmdline->str));
    }
    return plain;
}

/* The side whose hook brings this up when it is given no flags, or NULL. */
static Target *find_side(const Study *study, const json_t *boot)
{
    for (guint i = 0; i < study->targets->len; i++) {
        Target *target = study_target(study, i);
        g_autoptr(json_t) plain = without_boot_flags(run_host_facts(target->run));
        if (target->hooks[HOOK_BOOT] && is_same_boot(boot, plain))
            return target;
    }
    return NULL;
}

static bool return_host(const Study *study, Target *target, GError **error)
{
    const json_t *found = found_boot(target);
    const char *host = json_get_text(found, "hostname"), *kernel = json_get_text(found, "kernel");
    g_autoptr(GError) problem = NULL;
    g_autoptr(json_t) now = target_host_facts(target, NULL, &problem);
    Target *side = find_side(study, found);
    /* Even on another kernel, a host must not be left with its mitigations off. */
    if (now && (side || target->boot_flags) && !is_same_boot(now, found)) {
        notice_say_always("%s: booting %s%s", host, side ? "back into " : "without --boot-flags",
                          side ? kernel : "");
        target_reboot(side ? side : target, &(Launch){0}, &problem);
        json_decref(now);
        now = target_host_facts(target, NULL, problem ? NULL : &problem);
    }
    if (now && is_same_boot(now, found))
        return true;
    g_autofree char *state =
        now ? g_strdup_printf("is left on kernel %s with the flags '%s'",
                              json_get_text(now, "kernel"), json_get_text(now, "cmdline"))
            : g_strdup("does not answer, and may be left on another kernel");
    if (side)
        return error_failed(error, "%s %s, and not on %s as it was found: %s", host, state, kernel,
                            problem ? problem->message : "--boot brought up something else");
    notice_warn("%s %s. It was found on %s, which no --boot hook has brought up.", host, state,
                kernel);
    return true;
}

/* Boots each host back into the kernel that it was found on, where a hook is known to bring that
 * up. It warns of any other that is left on another kernel. */
static bool host_boots_end(const Study *study, GError **error)
{
    bool has_rebooted = false, ok = true;
    for (guint i = 0; i < study->targets->len; i++)
        has_rebooted |= study_target(study, i)->was_booted;
    for (guint i = 0; has_rebooted && i < study->targets->len; i++)
        if (is_first_on_host(study, i))
            ok = return_host(study, study_target(study, i), ok ? error : NULL) && ok;
    return ok;
}

typedef struct {
    Study *study;
    Store *store;
    Schedule schedule;
    GPtrArray *up; /* the targets of the present boot */
    uint32_t boot; /* as Task.boot */
    bool is_fresh; /* every target has just been rebooted for the first boot */
} Runner;

static bool save(Store *store, Run *run, GError **error)
{
    return !store ||
           (run->id ? store_update_run(store, run, error) : store_add_run(store, run, error));
}

static bool save_all(Store *store, const GPtrArray *targets, GError **error)
{
    FOR_EACH (Target, target, targets)
        if (!save(store, target->run, error))
            return false;
    return true;
}

static void make_labels_differ(const GPtrArray *runs)
{
    for (guint i = 1; i < runs->len; i++) {
        Run *run = runs->pdata[i];
        for (guint j = 0; j < i; j++) {
            if (!g_str_equal(run->label, ((const Run *)runs->pdata[j])->label))
                continue;
            g_autofree char *taken = run->label;
            run->label = g_strdup_printf("%s#%u", taken, i + 1);
        }
    }
}

static uint32_t count_boots(const Study *study)
{
    const Work *first = study->works->pdata[0];
    return study->boots * axes_count_boots(first->axes);
}

/* Returns `ok`. Otherwise the error will name the target, and say what that knows of it. */
static bool blame(Runner *runner, Target *target, bool ok)
{
    if (!ok)
        runner->schedule.failed = target;
    return ok;
}

static bool reboot(const Runner *runner, Target *target, GError **error)
{
    const Study *study = runner->study;
    const GPtrArray *axes = target->plan->axes;
    const Axis *axis = axes_of_boot(axes);
    const char *name = target->label ? target->label : target->url;
    const char *flags = axis ? axis->values[axes_boot_value(axes, runner->boot)] : NULL;
    if (axis && axis->needs_facts && !axis->values[1])
        notice_say("%s: a first boot, to see which mitigations are on", name);
    else
        notice_say("%s: boot %u of %u%s%s", name, runner->boot + 1, count_boots(study),
                   flags && *flags ? ", with " : "", flags ? flags : "");
    return target_reboot(target, &(Launch){.boot_flags = flags}, error) &&
           host_boots_check_distinct(study, target, error);
}

/* An axis may take its values from what the hosts show in their first boot. */
static bool list_boot_values(Runner *runner, GError **error)
{
    Study *study = runner->study;
    const Axis *first = axes_of_boot(((const Work *)study->works->pdata[0])->axes);
    if (!first || !first->needs_facts)
        return true;
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func((GDestroyNotify)json_decref);
    runner->is_fresh = !study->alternates_boots;
    for (guint i = 0; i < study->targets->len; i++) {
        Target *target = study_target(study, i);
        json_t *facts = json_incref(run_boot_facts(target->run, first->values[0]));
        runner->is_fresh &= !facts;
        if (!facts && reboot(runner, target, error) && target->ops->start(target, error))
            facts = target_host_facts(target, NULL, error);
        if (!blame(runner, target, facts))
            return false;
        g_ptr_array_add(all, facts);
    }
    FOR_EACH (const Plan, plan, study->plans) {
        Axis *axis = axes_of_boot(plan->axes);
        if (!axis->ops->list_values(axis, all, error))
            return false;
    }
    study_list_works(study);
    return true;
}

static bool begin_boot(Runner *runner, GError **error)
{
    Study *study = runner->study;
    GPtrArray *up = runner->up;
    for (guint i = 0; study->reboots && !runner->is_fresh && i < up->len; i++)
        if (!blame(runner, up->pdata[i], reboot(runner, up->pdata[i], error)))
            return false;
    runner->is_fresh = false;
    FOR_EACH (Work, work, study->works)
        if (work->ops->open && g_ptr_array_find(up, work->target, NULL) &&
            !control_check(study, work,
                           blame(runner, work->target, work->ops->open(work, runner->store, error)),
                           error))
            return false;
    make_labels_differ(study->runs);
    runner->schedule.turn_ns = turns_choose(up);
    /* Every original value is stored before any changes, as two URLs may name one server. */
    if (!save_all(runner->store, up, error))
        return false;
    FOR_EACH (Target, target, up)
        target->has_changed = true;
    for (guint i = 0; runner->boot == 0 && i < up->len; i++)
        if (!blame(runner, up->pdata[i], changes_try(up->pdata[i], error)))
            return false;
    return save_all(runner->store, up, error);
}

/* When the targets that are up have all the planned repeats of this boot. */
static bool complete_boot(const Runner *runner, GError **error)
{
    FOR_EACH (Target, target, runner->up) {
        if (runner->store)
            preflight_at_end(target);
        target->run->complete |= runner->boot + 1 == count_boots(runner->study);
    }
    return save_all(runner->store, runner->up, error);
}

/* A problem that follows an error is only a warning. */
static void keep_first(GError **error, GError **problem)
{
    if (*problem && *error)
        notice_warn("%s", (*problem)->message);
    else if (*problem)
        g_propagate_error(error, g_steal_pointer(problem));
}

static void explain_failure(Runner *runner, GError **error)
{
    Target *target = g_steal_pointer(&runner->schedule.failed);
    if (!target || !*error || error_status(*error) == STATUS_INTERRUPTED)
        return;
    /* It may have had all its planned repeats, and failed in one that was added. */
    target->run->complete = false;
    target_explain(target, error);
    const char *name = target->label ? target->label : target->url;
    if (runner->study->targets->len > 1 && !g_str_has_prefix((*error)->message, name))
        g_prefix_error(error, "%s: ", name);
}

/* Sides with a --restart of their own leave the first side's server running. */
static bool leave_as_found(const Runner *runner, Target *target, GError **error)
{
    bool has_undo = target->has_changed && undo_is_pending(target->run);
    bool is_first = target == runner->up->pdata[0] && runner->study->running;
    g_autoptr(GError) problem = NULL;
    if (has_undo || is_first)
        changes_take_over(target, &problem);
    bool is_restored = !has_undo || undo_restore(target, runner->store, error);
    keep_first(error, &problem);
    return is_restored && !*error;
}

/* Puts their settings back. It keeps an error that is set, and Ctrl-C does not stop it. */
static bool end_boot(Runner *runner, GError **error)
{
    notice_progress_end();
    for (guint i = 0; !*error && i < runner->up->len; i++)
        data_set_end(runner->up->pdata[i]);
    explain_failure(runner, error);
    interrupt_begin_cleanup();
    for (guint i = runner->up->len; i-- > 0;) {
        Target *target = runner->up->pdata[i];
        g_autoptr(GError) problem = NULL;
        if (leave_as_found(runner, target, &problem) && target->run->id)
            save(runner->store, target->run, &problem);
        data_set_release(target);
        g_clear_pointer(&target->client, client_free);
        g_ptr_array_set_size(target->locks, 0);
        keep_first(error, &problem);
    }
    interrupt_end_cleanup();
    g_ptr_array_set_size(runner->up, 0);
    return !*error && interrupt_check(error);
}

static bool enter_boot(void *data, const Work *work, uint32_t boot, GError **error)
{
    Runner *runner = data;
    const Study *study = runner->study;
    if (!work->target || (boot == runner->boot && g_ptr_array_find(runner->up, work->target, NULL)))
        return true;
    if (!complete_boot(runner, error) || !end_boot(runner, error))
        return false;
    runner->boot = boot;
    for (guint i = 0; i < study->targets->len; i++)
        if (!study->alternates_boots || study_target(study, i) == work->target)
            g_ptr_array_add(runner->up, study_target(study, i));
    return begin_boot(runner, error);
}

/* A resumed run may lack no repeat, and yet be incomplete or have settings to put back. */
static bool complete_runs(Runner *runner, GError **error)
{
    const Study *study = runner->study;
    FOR_EACH (const Work, work, study->works) {
        if ((!study->reboots || !work->run->complete) &&
            !enter_boot(runner, work, count_boots(study) - 1, error))
            return false;
        work->run->complete |= !work->target;
        if (!work->target && !save(runner->store, work->run, error))
            return false;
    }
    return complete_boot(runner, error);
}

static bool measure_boots(Schedule *schedule, GError **error)
{
    return schedule_run(schedule, error) && complete_boot(schedule->data, error);
}

/* The candidate is measured as it is found. If the control fails, the stored runs decide. */
static bool run_with_booted_control(Runner *runner, GError **error)
{
    Study *study = runner->study;
    runner->is_fresh = !axes_of_boot(study->control->plan->axes);
    if (!experiment_boot_control(study, &runner->schedule, measure_boots, error) &&
        runner->schedule.failed == study->control && error_status(*error) != STATUS_INTERRUPTED) {
        notice_warn("the reference's kernel could not be measured as a control: %s",
                    (*error)->message);
        g_clear_error(error);
    }
    study->control_failed = false;
    if (!study->control->run->id)
        g_ptr_array_remove(study->runs, study->control->run);
    return !*error;
}

static bool run_all(Runner *runner, GError **error)
{
    Study *study = runner->study;
    uint64_t start_ns = clock_now_ns();
    if (!host_boots_begin(study, error) || !list_boot_values(runner, error))
        return false;
    if (control_is_booted(study))
        return run_with_booted_control(runner, error);
    /* Sides that come up one at a time are all stored first, so that all can be resumed. */
    return (!study->alternates_boots || save_all(runner->store, study->targets, error)) &&
           schedule_run(&runner->schedule, error) && complete_runs(runner, error) &&
           (!(study->reference || study->budget_ns) ||
            experiment_run(study, &runner->schedule, start_ns, error));
}

bool study_run(Study *study, Store *store, GError **error)
{
    g_autoptr(GPtrArray) up = g_ptr_array_new();
    Runner runner = {study, store, .up = up};
    runner.schedule = (Schedule){
        store,        study->works, study->repeats, study->boots, study->alternates_boots,
        study->style, enter_boot,   &runner};
    run_all(&runner, error);
    end_boot(&runner, error);

    g_autoptr(GError) problem = NULL;
    interrupt_begin_cleanup();
    host_boots_end(study, &problem);
    interrupt_end_cleanup();
    keep_first(error, &problem);
    return !*error;
}

/* Says how to resume. Runs that hold nothing worth keeping are deleted instead. */
static void tell_of_failure(const Study *study, Store *store, GError **error)
{
    bool is_complete = true, has_undo = false;
    int64_t stored = 0;
    FOR_EACH (const Run, run, study->runs) {
        int64_t cells, repeats = 0;
        if (!run->id || !store_count(store, run->id, &cells, &repeats, NULL))
            return;
        stored += repeats;
        is_complete &= run->complete;
        has_undo |= undo_is_pending(run);
    }
    if (is_complete || study->targets->len == 0)
        return;
    const Target *first = study_target(study, 0);
    if (stored == 0 && !has_undo && !axes_have(first->plan->axes, &axis_pool) &&
        !first->hooks[HOOK_SHELL]) {
        for (guint i = 0; i < study->runs->len; i++)
            store_delete_run(store, ((const Run *)study->runs->pdata[i])->id, NULL);
        return;
    }
    /* Without the same --store, that id would name another run. */
    g_autofree char *quoted = study->store_flag ? g_shell_quote(study->store_flag) : NULL;
    g_autofree char *cause = (*error)->message;
    (*error)->message = g_strdup_printf(
        "%s\n%" PRId64 " finished repeat%s stored; measure the rest with: loadline run --resume "
        "%" PRId64 "%s%s",
        cause, stored, stored == 1 ? " is" : "s are", first->run->id, quoted ? " --store " : "",
        quoted ? quoted : "");
}

GPtrArray *study_measure(Study *study, Store *store, GError **error)
{
    if (!study_run(study, store, error)) {
        tell_of_failure(study, store, error);
        return NULL;
    }
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)run_free);
    for (guint i = 0; i < study->runs->len; i++) {
        Run *run = store_load(store, ((const Run *)study->runs->pdata[i])->id, STORE_DETAIL, error);
        if (!run)
            return NULL;
        g_ptr_array_add(runs, run);
    }
    return g_steal_pointer(&runs);
}
