#include "target/target.h"

#include "base/interrupt.h"
#include "base/process.h"
#include "host/host.h"
#include "host/kernel_build.h"
#include "host/processes.h"
#include "settings.h"
#include "store/store.h"

/* A URL that none of these takes is the address of a server. */
static const TargetOps *const kinds[] = {&target_sandbox_ops};

const char *const hook_flags[HOOKS] = {"server-shell", "restart", "boot", "before-repeat",
                                       "after-repeat"};

void launch_set_variable(Launch *launch, const char *name, const char *value)
{
    launch->variables = g_environ_setenv(launch->variables, name, value, TRUE);
}

void launch_add_line(Launch *launch, const char *variable, const char *name, const char *value)
{
    const char *earlier = g_environ_getenv(launch->variables, variable);
    g_autofree char *all = g_strconcat(earlier ? earlier : "", name, "=", value, "\n", NULL);
    launch_set_variable(launch, variable, all);
}

void launch_clear(Launch *launch)
{
    json_decref(launch->settings);
    g_strfreev(launch->variables);
    g_strfreev(launch->environment);
}

/* A label ends at an equals sign that a scheme follows. */
static const char *skip_label(const char *word)
{
    const char *scheme = "^([a-z][a-z0-9+.-]*://|sandbox:)";
    if (g_regex_match_simple(scheme, word, G_REGEX_CASELESS | G_REGEX_RAW, 0))
        return word;
    for (const char *at = strchr(word, '='); at; at = strchr(at + 1, '='))
        if (g_regex_match_simple(scheme, at + 1, G_REGEX_CASELESS | G_REGEX_RAW, 0))
            return at + 1;
    return NULL;
}

bool target_is_url(const char *word)
{
    return skip_label(word) != NULL;
}

const TargetOps *target_kind(const char *url)
{
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (kinds[i]->takes(url))
            return kinds[i];
    return &target_address_ops;
}

Target *target_new(const char *word, GError **error)
{
    const char *url = target_is_url(word) ? skip_label(word) : word;
    g_autoptr(Target) target = g_new0(Target, 1);
    target->ops = target_kind(url);
    target->connect_timeout_ns = CLIENT_DEFAULT_TIMEOUT_NS;
    target->starts = g_array_new(FALSE, TRUE, sizeof(KnownStart));
    target->twins = g_ptr_array_new();
    target->neighbours = g_ptr_array_new();
    target->changes = g_ptr_array_new();
    target->locks = g_ptr_array_new_with_free_func((GDestroyNotify)client_free);
    target->process = g_new0(ProcessStat, 1);
    target->has_new_pool = true;
    if (url != word)
        target->label = g_strndup(word, (gsize)(url - word - 1));
    if ((target->label && !store_check_label(target->label, error)) ||
        !target->ops->parse(target, url, error))
        return NULL;
    return g_steal_pointer(&target);
}

void target_free(Target *target)
{
    g_clear_pointer(&target->client, client_free);
    g_clear_pointer(&target->survey, g_hash_table_unref);
    g_ptr_array_unref(target->locks);
    g_array_unref(target->starts);
    g_ptr_array_unref(target->twins);
    g_ptr_array_unref(target->neighbours);
    g_ptr_array_unref(target->changes);
    target->ops->free(target);
    g_clear_pointer(&target->run, run_free);
    for (Hook hook = 0; hook < HOOKS; hook++)
        g_free(target->hooks[hook]);
    g_free(target->process);
    g_free(target->boot);
    g_free(target->boot_flags);
    g_strfreev(target->environment);
    g_strfreev(target->needs.libraries);
    g_free(target->hosts);
    g_free(target->url_text);
    g_free(target->label);
    g_free(target->address);
    g_free(target->url);
    g_free(target);
}

void target_set_hook(Target *target, Hook hook, const char *command)
{
    g_free(target->hooks[hook]);
    target->hooks[hook] = g_strdup(command);
    if (hook == HOOK_SHELL)
        target->shell = target->hooks[hook];
}

bool target_run_hook(const Target *target, Hook hook, GStrv variables, GError **error)
{
    /* ssh exits with 255 when the reboot that it asked for cuts its connection. */
    static const char allow_255[] =
        "/bin/sh -c \"$1\"; status=$?; [ $status = 255 ] || exit $status";
    const char *command = target->hooks[hook];
    const char *const plain[] = {"/bin/sh", "-c", command, NULL};
    const char *const rebooting[] = {"/bin/sh", "-c", allow_255, "sh", command, NULL};
    g_autofree char *name = g_strconcat("--", hook_flags[hook], NULL);
    Process process = {hook == HOOK_BOOT ? rebooting : plain, (const char *const *)variables,
                       target->hook_timeout_ns, name};
    return !command || process_run(&process, NULL, error);
}

static Client *open_client(const Target *target, const Endpoint *endpoint, uint64_t wait_ns,
                           GError **error)
{
    uint64_t timeout_ns = target->connect_timeout_ns;
    uint64_t deadline_ns = clock_now_ns() + wait_ns;
    for (;;) {
        uint64_t now_ns = clock_now_ns();
        uint64_t left_ns = MAX(deadline_ns, now_ns + INTERRUPT_POLL_MS * NS_PER_MS) - now_ns;
        g_autoptr(GError) problem = NULL;
        Client *client =
            client_open(endpoint, 1, wait_ns ? MIN(timeout_ns, left_ns) : timeout_ns, &problem);
        if (client) {
            client_set_timeout(client, CLIENT_DEFAULT_TIMEOUT_NS);
            return client;
        }
        if (interrupt_pending() || clock_now_ns() >= deadline_ns) {
            g_propagate_error(error, g_steal_pointer(&problem));
            return NULL;
        }
        g_usleep(INTERRUPT_POLL_MS * G_TIME_SPAN_MILLISECOND);
    }
}

bool target_connect(Target *target, uint64_t wait_ns, GError **error)
{
    g_clear_pointer(&target->client, client_free);
    target->client = open_client(target, target->endpoint, wait_ns, error);
    if (!target->client)
        return false;
    if (!target->was_located && !target_reaches_host(target) && target->endpoint->host_count == 1)
        target->is_here = processes_serve_here(
            client_link(target->client)->fd, target->driver->admin->process_names, target->process);
    target->was_located = true;
    return true;
}

void target_disconnect(Target *target)
{
    g_clear_pointer(&target->client, client_free);
    target->is_suspect = true;
}

bool target_can_restart(const Target *target)
{
    return target->ops->is_disposable || target->hooks[HOOK_RESTART];
}

bool target_restart(Target *target, const Launch *launch, GError **error)
{
    g_clear_pointer(&target->client, client_free);
    target->is_cold = true;
    g_strfreev(target->environment);
    target->environment = launch->environment ? g_strdupv(launch->environment) : g_new0(char *, 1);
    if (target->running)
        *target->running = target;
    target->is_stopped = false;
    for (guint i = 0; i < target->twins->len; i++)
        g_array_set_size(((Target *)target->twins->pdata[i])->starts, 0);
    /* A hook may return while the server is still recovering. */
    return target->ops->restart(target, launch, error) &&
           target_connect(target, target->hooks[HOOK_RESTART] ? target->outage_limit_ns : 0, error);
}

bool target_stop(Target *target, GError **error)
{
    g_clear_pointer(&target->client, client_free);
    target->is_stopped = true;
    return target->ops->stop(target, error);
}

bool target_can_reboot(const Target *target)
{
    return target->ops->has_own_host || target->hooks[HOOK_BOOT];
}

bool target_reboot(Target *target, const Launch *launch, GError **error)
{
    g_clear_pointer(&target->client, client_free);
    target->is_cold = target->was_booted = true;
    /* These are learnt again from the server as it comes up. */
    target->is_suspect = target->has_changed = false;
    g_array_set_size(target->starts, 0);
    g_ptr_array_set_size(target->changes, 0);
    g_clear_pointer(&target->environment, g_strfreev);
    if (target->running)
        *target->running = NULL;
    g_free(target->boot_flags);
    target->boot_flags = g_strdup(launch->boot_flags);
    return target->ops->reboot(target, launch, error);
}

bool target_is_suspect(const Target *target)
{
    return target->is_suspect || (target->client && client_was_lost(target->client));
}

const Endpoint *target_host(Target *target, size_t host)
{
    const Endpoint *whole = target->endpoint;
    g_assert(host < whole->host_count);
    if (!target->hosts)
        target->hosts = g_new(Endpoint, whole->host_count);
    target->hosts[host] = *whole;
    target->hosts[host].hosts += host;
    target->hosts[host].host_count = 1;
    return &target->hosts[host];
}

Client *target_open_host(Target *target, size_t host, uint64_t wait_ns, GError **error)
{
    return open_client(target, target_host(target, host), wait_ns, error);
}

void target_set_for_connections(Target *target, json_t *values)
{
    const DriverSettings *driver = target->driver->admin->settings;
    GHashTable *options = target->endpoint->options;
    if (!values && !target->has_url_text)
        return;
    if (!target->has_url_text)
        target->url_text = g_strdup(g_hash_table_lookup(options, driver->url_option));
    target->has_url_text = true;
    g_hash_table_insert(options, g_strdup(driver->url_option),
                        driver->url_text(target->url_text, values));
}

bool target_describe(Target *target, json_t *server, GError **error)
{
    if (!target->driver->admin->describe(target->client, server, error))
        return false;
    FOR_EACH_MEMBER (name, value, json_object_get(server, "settings"))
        if (target->ops->fits && target->ops->fits(target, name))
            target_note_overridden(server, name);
    return true;
}

void target_note_overridden(json_t *server, const char *name)
{
    static const char key[] = "overridden_settings";
    if (!json_object_get(server, key))
        json_object_set_new(server, key, json_array());
    size_t i;
    const json_t *listed;
    json_array_foreach (json_object_get(server, key), i, listed)
        if (g_str_equal(json_string_value(listed), name))
            return;
    json_array_append_new(json_object_get(server, key), json_string(name));
}

bool target_reaches_host(const Target *target)
{
    return target->shell || target->ops->is_disposable || target->is_here;
}

bool target_is_local(const Target *target)
{
    const char *own = json_get_text(json_object_get(target->run->hosts, "client"), "boot_id");
    return target->shell ? own && g_strcmp0(own, target->boot) == 0 : target_reaches_host(target);
}

json_t *target_host_facts(const Target *target, const json_t *own, GError **error)
{
    if (!target_reaches_host(target))
        return json_null();
    g_autoptr(json_t) facts =
        own && !target->shell ? json_deep_copy(own) : host_facts(target->shell, error);
    if (!facts || (target_can_reboot(target) && !kernel_build_read(target->shell, facts, error)))
        return NULL;
    if (target->boot_flags)
        json_object_set_new(facts, "boot_flags", json_text(target->boot_flags));
    if (target->ops->add_facts)
        target->ops->add_facts(target, facts);
    return g_steal_pointer(&facts);
}

bool target_check(Target *target, GError **error)
{
    return !target->ops->check || target->ops->check(target, error);
}

bool target_is_gone(Target *target)
{
    return target->ops->is_gone && target->ops->is_gone(target);
}

void target_explain(Target *target, GError **error)
{
    if (target->ops->explain)
        target->ops->explain(target, error);
}

uint64_t target_network_ns(const Target *target)
{
    return target->ops->network_ns ? target->ops->network_ns(target) : 0;
}
