#include "study/boots.h"

#include "base/notice.h"
#include "host/kernel_build.h"
#include "probe/probe.h"
#include "work/preflight.h"

static uint32_t count_boots(const GPtrArray *targets)
{
    return ((const Target *)targets->pdata[0])->plan->options.boots;
}

static bool has_hooks(const GPtrArray *targets)
{
    for (guint i = 0; i < targets->len; i++)
        if (((const Target *)targets->pdata[i])->hooks[HOOK_BOOT])
            return true;
    return false;
}

bool boots_check(const GPtrArray *targets, GError **error)
{
    bool is_hooked = has_hooks(targets);
    for (guint i = 0; i < targets->len; i++) {
        const Target *target = targets->pdata[i];
        if (!target->ops->check_hooks(target, error))
            return false;
        if ((is_hooked || count_boots(targets) > 1) && !target_can_reboot(target))
            return error_usage(error,
                               "nothing boots %s: give it --boot LABEL=CMD, or use a sandbox with "
                               "kernel=PATH",
                               target->label ? target->label : target->url);
        if (is_hooked && targets->len > 1 && !target->label)
            return error_usage(error, "--boot: write LABEL=URL for each side");
    }
    return true;
}

/* Whether a resumed run has every repeat of this boot. */
static bool has_boot(const Target *target, uint32_t boot)
{
    const Plan *plan = target->plan;
    if (!target->run || !target->run->cells->len)
        return false;
    g_autoptr(GPtrArray) cells =
        plan_all_cells(plan, json_get_figure(target->run->server, "data_bytes"));
    guint lacking = cells->len;
    for (const Probe *probe = probe_all; plan->options.probes && probe->name; probe++)
        lacking++;
    for (guint i = 0; i < target->run->cells->len; i++) {
        const Cell *cell = target->run->cells->pdata[i];
        lacking -= lacking && cell->repeats->len >= (uint64_t)(boot + 1) * plan->options.repeats;
    }
    return lacking == 0;
}

static bool is_over(const GPtrArray *targets, uint32_t boot)
{
    bool is_last = boot + 1 == count_boots(targets);
    for (guint i = 0; i < targets->len; i++) {
        const Target *target = targets->pdata[i];
        /* The last boot is also what completes a run. */
        if (!has_boot(target, boot) || (is_last && !target->run->complete))
            return false;
    }
    return true;
}

static bool is_same_boot(const json_t *ours, const json_t *theirs)
{
    static const char *const keys[] = {"hostname", "kernel", "cmdline", KERNEL_BUILD,
                                       KERNEL_CONFIG_DIGEST};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (g_strcmp0(json_get_text(ours, keys[i]), json_get_text(theirs, keys[i])) != 0)
            return false;
    return true;
}

/* Fails if its hook has brought up what another side's different hook brought up on that host. */
static bool check_distinct(const Target *target, const GPtrArray *sides, GError **error)
{
    if (!target->hooks[HOOK_BOOT] || sides->len == 1)
        return true;
    g_autoptr(json_t) facts = target_host_facts(target, NULL, error);
    if (!facts)
        return false;
    for (guint i = 0; i < sides->len; i++) {
        const Target *other = sides->pdata[i];
        if (other->hooks[HOOK_BOOT] &&
            !g_str_equal(other->hooks[HOOK_BOOT], target->hooks[HOOK_BOOT]) &&
            is_same_boot(facts, json_object_get(other->run->hosts, "server")))
            return error_failed(error,
                                "--boot for %s brought up the same kernel and boot flags as --boot "
                                "for %s (%s), so there is nothing to compare: check both hooks",
                                target->label, other->label, json_get_text(facts, "kernel"));
    }
    return true;
}

/* `up` are those of the sweep's targets that are measured in this boot. */
static bool run_boot(const Sweep *sweep, GPtrArray *up, uint32_t boot, GError **error)
{
    uint32_t boots = count_boots(up);
    if (is_over(up, boot) && !(sweep->next_step && boot + 1 == boots))
        return true;
    for (guint i = 0; i < up->len; i++) {
        Target *target = up->pdata[i];
        notice_say("%s: boot %u of %u", target->label ? target->label : target->url, boot + 1,
                   boots);
        if (!target_reboot(target, error) || !check_distinct(target, sweep->targets, error))
            return false;
    }
    Sweep part = *sweep;
    part.targets = up;
    part.boot = boot;
    return sweep_run(&part, error);
}

/* Every side's run is stored before any is booted, so that all of them can be resumed. */
static bool store_sides(const Sweep *sweep, GError **error)
{
    g_autofree char *interleaved = g_uuid_string_random();
    for (guint i = 0; i < sweep->targets->len; i++) {
        Target *target = sweep->targets->pdata[i];
        if (target->run)
            continue;
        target->run = preflight_new_run(target);
        target->run->interleaved = g_strdup(interleaved);
        json_object_set_new(target->run->plan, "whole_boots", json_true());
        if (!store_add_run(sweep->store, target->run, error))
            return false;
    }
    return true;
}

static bool alternate_boots(const Sweep *sweep, GError **error)
{
    guint count = sweep->targets->len;
    if (sweep->next_step)
        return error_usage(error, "--budget cannot add repeats to sides that --boot brings up one "
                                  "at a time: give more --boots instead");
    if (!store_sides(sweep, error))
        return false;
    for (uint32_t boot = 0; boot < count_boots(sweep->targets); boot++) {
        for (guint i = 0; i < count; i++) {
            g_autoptr(GPtrArray) up = g_ptr_array_new();
            g_ptr_array_add(up, sweep->targets->pdata[boot % 2 ? count - 1 - i : i]);
            if (!run_boot(sweep, up, boot, error))
                return false;
        }
    }
    return true;
}

bool boots_run(const Sweep *sweep, GError **error)
{
    uint32_t boots = count_boots(sweep->targets);
    if (!has_hooks(sweep->targets) && boots == 1)
        return sweep_run(sweep, error);
    if (has_hooks(sweep->targets) && sweep->targets->len > 1)
        return alternate_boots(sweep, error);
    Sweep timed = *sweep;
    timed.start_ns = clock_now_ns();
    for (uint32_t boot = 0; boot < boots; boot++)
        if (!run_boot(&timed, sweep->targets, boot, error))
            return false;
    return true;
}
