/* A server that loadline starts in a temporary folder. */
#include "target/target.h"

static const TargetOps guest_ops;

static bool parse(Target *target, const char *url, GError **error)
{
    if (!(target->sandbox = sandbox_new(url, error)))
        return false;
    if (sandbox_has_kernel(target->sandbox))
        target->ops = &guest_ops;
    target->driver = sandbox_driver(target->sandbox);
    target->syscall_tax = sandbox_syscall_tax(target->sandbox);
    target->url = g_strdup(url);
    target->address = g_strdup(url);
    return true;
}

static void free_sandbox(Target *target)
{
    sandbox_free(target->sandbox);
}

static bool check_hooks(const Target *target, GError **error)
{
    if (target->hooks[HOOK_RESTART])
        return error_usage(error, "--restart: a sandbox is restarted by loadline itself");
    return !target->hooks[HOOK_BOOT] ||
           error_usage(error, "--boot is for a real host: give a sandbox kernel=PATH");
}

static bool restart(Target *target, const Launch *launch, GError **error)
{
    SandboxNeeds needs = target->needs;
    needs.settings = launch->settings;
    needs.environment = launch->environment;
    needs.boot_flags = target->boot_flags;
    if (!sandbox_start(target->sandbox, &needs, error))
        return false;
    target->endpoint = (Endpoint *)sandbox_endpoint(target->sandbox);
    const Guest *guest = sandbox_guest(target->sandbox);
    target->pid = guest ? 0 : sandbox_pid(target->sandbox);
    if (guest)
        target->shell = guest_shell(guest);
    return true;
}

static bool start(Target *target, GError **error)
{
    return restart(target, &(Launch){0}, error);
}

static bool stop(Target *target, GError **error)
{
    return sandbox_power_off(target->sandbox, error);
}

static void add_facts(const Target *target, json_t *facts)
{
    sandbox_add_facts(target->sandbox, facts);
}

static bool fits(const Target *target, const char *setting)
{
    return sandbox_fits(target->sandbox, setting);
}

static bool check(Target *target, GError **error)
{
    return sandbox_check_pinned(target->sandbox, error);
}

const TargetOps target_sandbox_ops = {
    .is_disposable = true,
    .takes = sandbox_is_url,
    .parse = parse,
    .free = free_sandbox,
    .check_hooks = check_hooks,
    .start = start,
    .restart = restart,
    .add_facts = add_facts,
    .stop = stop,
    .fits = fits,
    .check = check,
};

/* A guest is a sandbox whose server runs in a virtual machine, on the kernel that its URL names. */

static bool check_guest_hooks(const Target *target, GError **error)
{
    if (target->hooks[HOOK_SHELL])
        return error_usage(error, "--server-shell: loadline reaches a guest by itself");
    return check_hooks(target, error);
}

/* The next start boots it, with Target.boot_flags. */
static bool power_off(Target *target, G_GNUC_UNUSED const Launch *launch, GError **error)
{
    return sandbox_power_off(target->sandbox, error);
}

static bool is_gone(Target *target)
{
    return !guest_is_up(sandbox_guest(target->sandbox));
}

static void explain(Target *target, GError **error)
{
    if (sandbox_guest(target->sandbox))
        guest_explain(sandbox_guest(target->sandbox), error);
}

static uint64_t network_ns(const Target *target)
{
    return guest_network_ns(sandbox_guest(target->sandbox));
}

static const TargetOps guest_ops = {
    .is_disposable = true,
    .has_own_host = true,
    .slowdown = GUEST_SLOWDOWN,
    .free = free_sandbox,
    .check_hooks = check_guest_hooks,
    .start = start,
    .restart = restart,
    .reboot = power_off,
    .add_facts = add_facts,
    .stop = stop,
    .fits = fits,
    .check = check,
    .is_gone = is_gone,
    .explain = explain,
    .network_ns = network_ns,
};
