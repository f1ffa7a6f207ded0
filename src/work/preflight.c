#include "work/preflight.h"

#include "base/interrupt.h"
#include "host/host.h"
#include "host/kernel_build.h"
#include "host/sysctls.h"
#include "target/change.h"
#include "target/server_process.h"
#include "target/undo.h"
#include "work/coordinator.h"
#include "work/data_set.h"
#include "work/probes.h"
#include "work/profile.h"

static void note_boot(Target *target, const json_t *facts)
{
    g_free(target->boot);
    target->boot = g_strdup(json_get_text(facts, "boot_id"));
}

static bool learn_hosts(Target *target, json_t *hosts, GError **error)
{
    g_autoptr(Coordinator) coordinator = coordinator_new(target->plan, target->endpoint, error);
    g_autoptr(json_t) clients = coordinator ? coordinator_inspect(coordinator, error) : NULL;
    if (!clients)
        return false;
    json_t *client = json_array_get(clients, 0);
    g_autoptr(json_t) server = target_host_facts(target, client, error);
    if (!server ||
        (json_is_object(server) && !preflight_has_reached(target) &&
         json_object_set_new(server, RUN_SYSCTLS, sysctls_read(target->shell, error)) != 0))
        return false;
    note_boot(target, server);
    json_object_set(hosts, "client", client);
    json_object_set(hosts, "server", server);
    if (json_array_size(clients) > 1)
        json_object_set(hosts, "clients", clients);
    return true;
}

static char *choose_label(const Target *target, const Run *run)
{
    const char *patch = run_is_emulated(run) ? "emulated" : run_emulated_patch(run);
    if (target->label)
        return g_strdup(target->label);
    if (!run_kernel(run))
        return g_strdup(target->address);
    return g_strconcat(run_kernel(run), patch ? "+" : NULL, patch, NULL);
}

Run *preflight_new_run(const Target *target)
{
    Run *run = run_new("run", target->label ? target->label : "");
    json_decref(run->plan);
    run->plan = plan_to_json(target->plan);
    json_object_set_new(run->server, "url", json_text(target->url));
    json_object_set_new(run->versions, "library", json_text(target->driver->library()));

    json_object_set_new(run->local, "address", json_text(target->address));
    return run;
}

static bool check_same_kernel(const Run *begun, const char *side, const json_t *now, GError **error)
{
    const json_t *facts = json_object_get(begun->hosts, side);
    const char *was = json_get_text(facts, "kernel"), *is = json_get_text(now, "kernel");
    if (was && g_strcmp0(was, is) != 0)
        return error_failed(error,
                            "the %s's kernel was %s and is now %s: start a new run with --like "
                            "%" G_GINT64_FORMAT,
                            side, was, is ? is : "unknown", begun->id);
    return true;
}

/* The same kernel can boot with its mitigations on or off, or with other flags. */
static bool check_same_boot(const Target *target, const json_t *now, GError **error)
{
    if (!check_same_kernel(target->run, "server", now, error))
        return false;
    const json_t *facts = run_boot_facts(target->run, target->boot_flags);
    static const char *const boots[][2] = {{"vulnerabilities", "mitigations"},
                                           {"cmdline", "boot flags"}};
    for (size_t i = 0; i < G_N_ELEMENTS(boots); i++) {
        const json_t *fact = json_object_get(facts, boots[i][0]);
        if (fact && !json_is_null(fact) && !json_equal(fact, json_object_get(now, boots[i][0])))
            return error_failed(error, "the %s of the server's kernel have changed", boots[i][1]);
    }
    return true;
}

static bool check_unchanged(const Target *target, const Run *now, GError **error)
{
    const Run *begun = target->run;
    const json_t *was = json_object_get(begun->hosts, "server"),
                 *is = json_object_get(now->hosts, "server");
    if (!check_same_boot(target, is, error) ||
        !check_same_kernel(begun, "client", json_object_get(now->hosts, "client"), error))
        return false;
    static const char *const facts[][2] = {{KERNEL_BUILD, "kernel's build"},
                                           {KERNEL_CONFIG_DIGEST, "kernel's configuration"},
                                           {"accelerator", "accelerator"}};
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++) {
        const char *before = json_get_text(was, facts[i][0]),
                   *after = json_get_text(is, facts[i][0]);
        if (before && after && !kernel_build_agrees(before, after))
            return error_failed(error, "the %s was '%s' and is now '%s'", facts[i][1], before,
                                after);
    }
    const char *version = json_get_text(begun->server, "version");
    if (g_strcmp0(version, json_get_text(now->server, "version")) != 0)
        return error_failed(error, "the server is no longer version %s", version);
    bool had_tls = json_get_text(begun->server, "cipher") != NULL;
    if (had_tls != (json_get_text(now->server, "cipher") != NULL))
        return error_failed(error, "the run began %s TLS: give a URL that connects in the same way",
                            had_tls ? "with" : "without");
    return true;
}

/* Adds the first description to the target's run, and holds a later one against that. */
static bool take_description(Target *target, const Run *now, GError **error)
{
    Run *run = target->run;
    if (!preflight_has_reached(target)) {
        json_object_update(run->hosts, now->hosts);
        json_object_update(run->server, now->server);
        json_object_update_new(run->server, server_process_facts(target, target->client));
        g_free(run->label);
        run->label = choose_label(target, run);
        return true;
    }
    if (check_unchanged(target, now, error))
        return true;
    if (target->was_booted)
        g_prefix_error(error, "%s came up differently from its first boot: ", run->label);
    else
        g_prefix_error(error, "cannot resume: ");
    return false;
}

bool preflight_has_reached(const Target *target)
{
    return json_is_object(json_object_get(target->run->hosts, "client"));
}

/* The long facts are kept only once, in hosts.server. */
static bool record_boot(const Target *target, const json_t *facts, GError **error)
{
    Run *run = target->run;
    const Axis *axis = axes_of_boot(target->plan->axes);
    if (axis && !axis->ops->check_boot(axis, target, facts, error))
        return false;
    if (!json_is_array(json_object_get(run->hosts, "boots")))
        json_object_set_new(run->hosts, "boots", json_array());
    json_t *boot = json_deep_copy(facts);
    json_object_del(boot, KERNEL_CONFIG);
    json_object_del(boot, RUN_SYSCTLS);
    json_array_append_new(json_object_get(run->hosts, "boots"), boot);
    return true;
}

static bool reach(Target *target, Store *store, GError **error)
{
    const Plan *plan = target->plan;
    if (target->ops->is_disposable)
        return undo_recover(target, store, error) && target->ops->start(target, error) &&
               target_connect(target, 0, error);
    /* A kill may have left settings changed, or even the server down between two sizes. */
    if (!target->ops->start(target, error) || !changes_take_over(target, error) ||
        !undo_restore(target, store, error))
        return false;
    /* Loading may have to create the database. */
    if (plan->options.prepare && !target_connect(target, 0, NULL) &&
        !data_set_load(target, DATA_SET_ALL, error))
        return false;
    return target_connect(target, 0, error) && undo_recover(target, store, error);
}

bool preflight(Target *target, Store *store, GError **error)
{
    const Plan *plan = target->plan;
    if ((plan->options.probes && !probes_check(target, error)) || !reach(target, store, error))
        return false;
    g_autoptr(Run) now = run_new("run", "");
    if (!learn_hosts(target, now->hosts, error) || !target_describe(target, now->server, error) ||
        !take_description(target, now, error))
        return false;
    if ((target->was_booted || target->ops->has_own_host) &&
        !record_boot(target, run_host_facts(now), error))
        return false;
    if (run_is_emulated(target->run))
        run_note(target->run, "%s", RUN_EMULATION_NOTE);

    /* With several hosts, each gets its share of the connections. */
    uint64_t connections, prepared, hosts = target->endpoint->host_count;
    plan_needs(plan, &connections, &prepared);
    return profile_check(target, error) &&
           target->driver->admin->check_limits(target->client, (connections + hosts - 1) / hosts,
                                               (prepared + hosts - 1) / hosts, error) &&
           data_set_begin(target, error) && changes_begin(target, plan->axes, error) &&
           undo_note(target, store, error);
}

/* A failover may lead to a server that is set up otherwise. That is told, and the run goes on. */
static void note_changed_server(Target *target)
{
    g_autoptr(json_t) now = json_object();
    if (!target->driver->admin->describe(target->client, now, NULL))
        return;
    json_t *server = target->run->server, *settings = json_object_get(now, "settings");
    g_autoptr(json_t) recorded = json_copy(json_object_get(server, "settings"));
    json_object_set(recorded, "version", json_object_get(server, "version"));
    json_object_set(settings, "version", json_object_get(now, "version"));
    FOR_EACH_MEMBER (name, value, recorded) {
        const char *was = json_string_value(value), *is = json_get_text(settings, name);
        if (was && is && !g_str_equal(was, is) && !changes_find(target->changes, name))
            run_note(target->run, "The server's %s changed from '%s' to '%s' during the run.", name,
                     was, is);
    }
}

void preflight_at_end(Target *target)
{
    if (!target->client || target->ops->is_disposable)
        return;
    client_set_timeout(target->client, TARGET_CHECK_NS);
    note_changed_server(target);
}

static bool check_again(Target *target, uint64_t timeout_ns, GError **error)
{
    /* Only the last check may be left unknown for good, so the others wait for a slow login. */
    uint64_t shell_ns = timeout_ns > TARGET_CHECK_NS ? HOST_FACTS_TIMEOUT_NS : timeout_ns;
    g_autoptr(json_t) facts = target->shell
                                  ? host_facts_within(target->shell, shell_ns,
                                                      timeout_ns > TARGET_CHECK_NS ? error : NULL)
                                  : NULL;
    if (*error || (facts && !check_same_boot(target, facts, error)))
        return false;
    if (facts)
        note_boot(target, facts);

    g_autoptr(GError) problem = NULL;
    client_set_timeout(target->client, timeout_ns);
    bool has_data = data_set_recheck(target, false, &problem);
    const Link *link = client_link(target->client);
    if (!has_data && link->fd >= 0 && !client_was_refused(target->client)) {
        g_propagate_error(error, g_steal_pointer(&problem));
        return false;
    }
    if (!has_data) {
        target_disconnect(target);
        return interrupt_check(error);
    }
    note_changed_server(target);
    client_set_timeout(target->client, CLIENT_DEFAULT_TIMEOUT_NS);
    client_forget_loss(target->client);
    target->is_suspect = target->shell && !facts;
    return true;
}

bool preflight_again(Target *target, uint64_t timeout_ns, GError **error)
{
    if (target_is_gone(target))
        return error_failed(error, "the guest went down");
    if (!target_is_suspect(target))
        return true;
    target->is_suspect = true;
    if ((!target->client && !target_connect(target, timeout_ns, NULL)) ||
        check_again(target, timeout_ns, error))
        return true;
    if (error_status(*error) != STATUS_INTERRUPTED) {
        g_prefix_error(error, "after an outage, ");
        target->run->complete = false;
    }
    return false;
}
