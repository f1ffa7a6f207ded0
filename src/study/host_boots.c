#include "study/host_boots.h"

#include "base/notice.h"
#include "host/kernel_build.h"

/* In a run's `local`, so that a resumed run goes back to where the first one began. */
#define FOUND "found_boot"

static const char *const boot_facts[] = {"hostname", "kernel", "cmdline", KERNEL_BUILD,
                                         KERNEL_CONFIG_DIGEST};

static bool is_same_boot(const json_t *ours, const json_t *theirs)
{
    for (size_t i = 0; i < G_N_ELEMENTS(boot_facts); i++)
        if (g_strcmp0(json_get_text(ours, boot_facts[i]), json_get_text(theirs, boot_facts[i])))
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

bool host_boots_begin(const Study *study, GError **error)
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

bool host_boots_check_distinct(const Study *study, const Target *target, GError **error)
{
    const char *hook = target->hooks[HOOK_BOOT];
    if (!hook || !study->alternates_boots)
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

bool host_boots_end(const Study *study, GError **error)
{
    bool has_rebooted = false, ok = true;
    for (guint i = 0; i < study->targets->len; i++)
        has_rebooted |= study_target(study, i)->was_booted;
    for (guint i = 0; has_rebooted && i < study->targets->len; i++)
        if (is_first_on_host(study, i))
            ok = return_host(study, study_target(study, i), ok ? error : NULL) && ok;
    return ok;
}
