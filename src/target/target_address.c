/* A server that the user runs, given by its address. Only the user's hooks can restart it. */
#include "base/interrupt.h"
#include "base/strv.h"
#include "base/units.h"
#include "host/host.h"
#include "target/target.h"

enum { ASK_EVERY_US = 500000 };

static bool parse(Target *target, const char *url, GError **error)
{
    if (!(target->endpoint = endpoint_parse(url, error)))
        return false;
    target->driver = target->endpoint->driver;
    target->url = endpoint_url(target->endpoint, false);
    target->address = endpoint_name(target->endpoint);
    return true;
}

static void free_endpoint(Target *target)
{
    g_clear_pointer(&target->endpoint, endpoint_free);
}

static bool check_hooks(const Target *target, GError **error)
{
    return !target->hooks[HOOK_BOOT] || target->shell ||
           error_usage(error, "--boot needs --server-shell, to see the host come back");
}

static bool resolve(Target *target, GError **error)
{
    return endpoint_resolve(target->endpoint, error);
}

static bool restart(Target *target, const Launch *launch, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    strv_add_all(builder, (const char *const *)launch->variables);
    for (char **entry = launch->environment; entry && *entry; entry++) {
        g_autofree char *name = g_strndup(*entry, strcspn(*entry, "="));
        g_strv_builder_add(builder, *g_environ_getenv(entry, name) ? *entry : name);
    }
    g_auto(GStrv) variables = g_strv_builder_end(builder);
    target->is_suspect = true;
    return target_run_hook(target, HOOK_RESTART, variables, error);
}

static char *read_boot_id(const Target *target, uint64_t timeout_ns, GError **error)
{
    g_autoptr(json_t) facts = host_facts_within(target->shell, timeout_ns, error);
    const char *id = json_get_text(facts, "boot_id");
    if (facts && !id)
        (void)error_failed(error, "the host has no /proc/sys/kernel/random/boot_id");
    return g_strdup(id);
}

static bool await_new_boot(const Target *target, const char *old_id, GError **error)
{
    uint64_t timeout_ns = target->hook_timeout_ns;
    uint64_t deadline_ns = clock_now_ns() + timeout_ns;
    for (;; g_usleep(ASK_EVERY_US)) {
        g_autoptr(GError) problem = NULL;
        g_autofree char *id =
            read_boot_id(target, MIN(timeout_ns, HOST_FACTS_TIMEOUT_NS), &problem);
        if (id && !g_str_equal(id, old_id))
            return true;
        if (!interrupt_check(error))
            return false;
        if (clock_now_ns() < deadline_ns)
            continue;
        return error_failed(error, "the host %s within %s of --boot (see --hook-timeout): %s",
                            id ? "did not reboot" : "did not come back",
                            units_duration(timeout_ns).text,
                            id ? "it still has the same boot id" : problem->message);
    }
}

static bool reboot(Target *target, const Launch *launch, GError **error)
{
    g_autofree char *flags = g_strconcat("LOADLINE_BOOT_FLAGS=", launch->boot_flags, NULL);
    g_autofree char *old_id = read_boot_id(target, HOST_FACTS_TIMEOUT_NS, error);
    if (!old_id || !target_run_hook(target, HOOK_BOOT, (char *[]){flags, NULL}, error) ||
        !await_new_boot(target, old_id, error) || !resolve(target, error))
        return false;
    if (target_connect(target, target->hook_timeout_ns, error))
        return true;
    g_prefix_error(error, "the host came back from --boot, but its server did not: ");
    return false;
}

const TargetOps target_address_ops = {
    .parse = parse,
    .free = free_endpoint,
    .check_hooks = check_hooks,
    .start = resolve,
    .restart = restart,
    .reboot = reboot,
};
