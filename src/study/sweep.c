#include "study/sweep.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/notice.h"
#include "study/schedule.h"
#include "target/change.h"
#include "target/undo.h"
#include "work/attach.h"
#include "work/preflight.h"
#include "work/turns.h"

static Target *nth_target(const Sweep *sweep, guint index)
{
    return sweep->targets->pdata[index];
}

static void make_labels_differ(const Sweep *sweep)
{
    for (guint i = 1; i < sweep->targets->len; i++) {
        Run *run = nth_target(sweep, i)->run;
        for (guint j = 0; j < i; j++) {
            if (!g_str_equal(run->label, nth_target(sweep, j)->run->label))
                continue;
            g_autofree char *taken = run->label;
            run->label = g_strdup_printf("%s#%u", taken, i + 1);
        }
    }
}

static bool begin_run(const Sweep *sweep, Target *target, const char *interleaved, GError **error)
{
    Run *run = target->run;
    if (!sweep->store)
        return true;
    if (run->id)
        return store_update_run(sweep->store, run, error);
    run->interleaved = g_strdup(interleaved);
    return store_add_run(sweep->store, run, error);
}

static bool begin(const Sweep *sweep, uint64_t *turn_ns, GError **error)
{
    guint count = sweep->targets->len;
    for (guint i = 0; i < count; i++)
        if (!axes_check(nth_target(sweep, i)->plan->axes, nth_target(sweep, i), error))
            return false;
    for (guint i = 0; i < count; i++)
        if (!preflight(nth_target(sweep, i), sweep->store, error))
            return false;
    make_labels_differ(sweep);
    *turn_ns = turns_choose(sweep->targets);
    g_autofree char *interleaved = count > 1 ? g_uuid_string_random() : NULL;
    for (guint i = 0; i < count; i++)
        if (!begin_run(sweep, nth_target(sweep, i), interleaved, error))
            return false;
    for (guint i = 0; i < count; i++)
        nth_target(sweep, i)->has_changed = true;
    /* Only now that every original is stored may one change, as two URLs may name one server. */
    for (guint i = 0; i < count; i++) {
        Target *target = nth_target(sweep, i);
        if ((sweep->boot == 0 && !changes_try(target, error)) ||
            (sweep->store && !store_update_run(sweep->store, target->run, error)))
            return false;
    }
    return true;
}

static Schedule schedule_of(const Sweep *sweep, const GPtrArray *works)
{
    return (Schedule){.store = sweep->store,
                      .works = (Work *const *)works->pdata,
                      .work_count = works->len,
                      .boots = sweep->boot + 1,
                      .first_boot = sweep->boot,
                      .rounds = nth_target(sweep, 0)->plan->options.repeats,
                      .style = sweep->observer ? PROGRESS_NONE : PROGRESS_SWEEP};
}

static bool measure_probes(const Sweep *sweep, GError **error)
{
    g_autoptr(GPtrArray) works = g_ptr_array_new_with_free_func((GDestroyNotify)attach_free);
    for (guint i = 0; i < sweep->targets->len; i++) {
        const Target *target = nth_target(sweep, i);
        if (target->plan->options.probes)
            g_ptr_array_add(works,
                            attach_new(target->run, target->shell,
                                       target->plan->options.rules.time_ns, target->syscall_tax));
    }
    Schedule schedule = schedule_of(sweep, works);
    return schedule_run(&schedule, error);
}

static bool is_last_boot(const Sweep *sweep)
{
    return sweep->boot + 1 == nth_target(sweep, 0)->plan->options.boots;
}

static bool complete(const Sweep *sweep, GError **error)
{
    for (guint i = 0; i < sweep->targets->len; i++) {
        Run *run = nth_target(sweep, i)->run;
        if (sweep->store)
            preflight_at_end(nth_target(sweep, i));
        run->complete = is_last_boot(sweep);
        if (sweep->store && !store_update_run(sweep->store, run, error))
            return false;
    }
    return true;
}

static bool take_step(const Sweep *sweep, Schedule *schedule, uint64_t start_ns, GError **error)
{
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)run_free);
    for (guint i = 0; i < sweep->targets->len; i++) {
        Run *run = store_load(sweep->store, nth_target(sweep, i)->run->id, STORE_FIGURES, error);
        if (!run)
            return false;
        g_ptr_array_add(runs, run);
    }
    g_autoptr(GHashTable) repeats = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    uint64_t each_ns =
        schedule->measured ? schedule->spent_ns / schedule->measured : schedule->repeat_ns;
    SweepStep step = {runs, clock_now_ns() - start_ns, each_ns * runs->len, repeats};
    if (!sweep->next_step(sweep->next_step_data, &step, error))
        return false;
    schedule->rounds_of_cell = repeats;
    schedule->deadline_ns = step.within_ns ? start_ns + step.within_ns : 0;
    bool ok = schedule_run(schedule, error);
    schedule->rounds_of_cell = NULL;
    return ok;
}

static bool measure(const Sweep *sweep, GError **error)
{
    uint64_t start_ns = sweep->start_ns ? sweep->start_ns : clock_now_ns(), turn_ns = 0;
    if (!begin(sweep, &turn_ns, error))
        return false;
    g_autoptr(GPtrArray) works = g_ptr_array_new_with_free_func((GDestroyNotify)load_free);
    for (guint i = 0; i < sweep->targets->len; i++)
        g_ptr_array_add(works, load_new(nth_target(sweep, i), sweep->observer,
                                        turns_restart_sandboxes(sweep->targets)));
    const Plan *plan = nth_target(sweep, 0)->plan;
    Schedule schedule = schedule_of(sweep, works);
    schedule.blocks =
        (uint32_t)(axes_count(plan->axes, COST_REFILL) / axes_count(plan->axes, COST_SETTING));
    schedule.groups = (uint32_t)axes_count(plan->axes, COST_SETTING);
    schedule.turn_ns = turn_ns;
    schedule.repeat_ns = plan_repeat_ns(plan);
    if (!schedule_run(&schedule, error) || !measure_probes(sweep, error) || !complete(sweep, error))
        return false;

    for (uint64_t before = UINT64_MAX;
         sweep->next_step && is_last_boot(sweep) && schedule.measured != before;) {
        before = schedule.measured;
        if (!take_step(sweep, &schedule, start_ns, error))
            return false;
    }
    return true;
}

static bool end(const Sweep *sweep, Target *target, GError **error)
{
    bool ok = (!target->has_changed || undo_restore(target, sweep->store, error)) &&
              (!sweep->store || !target->run || !target->run->id ||
               store_update_run(sweep->store, target->run, error));
    g_clear_pointer(&target->client, client_free);
    g_ptr_array_set_size(target->locks, 0);
    return ok;
}

bool sweep_run(const Sweep *sweep, GError **error)
{
    g_autoptr(GError) first = NULL;
    measure(sweep, &first);
    notice_progress_end();
    for (guint i = 0; first && i < sweep->targets->len; i++)
        target_explain(nth_target(sweep, i), &first);
    interrupt_begin_cleanup();
    for (guint i = 0; i < sweep->targets->len; i++) {
        g_autoptr(GError) problem = NULL;
        if (end(sweep, nth_target(sweep, i), &problem))
            continue;
        if (first)
            notice_warn("%s", problem->message);
        else
            first = g_steal_pointer(&problem);
    }
    interrupt_end_cleanup();
    if (!first)
        return interrupt_check(error);
    g_propagate_error(error, g_steal_pointer(&first));
    return false;
}
