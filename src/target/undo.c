/* A run's local "undo" is a set of changes, as target/change.h describes. Each also has "was", the
 * original value on each host, and "is_reset", the same for Setting.is_reset. */
#include "target/undo.h"

#include "base/interrupt.h"
#include "base/notice.h"
#include "target/change.h"

#include <inttypes.h>

#define UNDO "undo"
#define RELEASED_UNDO "original_pool_bytes" /* all that version 0.1 kept */

/* A setting that the server changes along with one of ours is put back after it. */
static void add_linked(const Target *target, json_t *undo)
{
    const DriverSettings *driver = target->driver->admin->settings;
    const char *name;
    const json_t *change;
    json_object_foreach (target->changes, name, change) {
        const char *linked = driver->find_linked ? driver->find_linked(name) : NULL;
        if (!linked)
            continue;
        json_t *own = json_incref(json_object_get(undo, linked));
        json_object_del(undo, linked);
        json_object_set_new(undo, linked, own ? own : json_pack("{si}", "scope", SETTING_GLOBAL));
    }
}

bool undo_note(Target *target, GError **error)
{
    g_autoptr(json_t) undo = json_deep_copy(target->changes);
    add_linked(target, undo);
    const char *name;
    json_t *change;
    void *next;
    json_object_foreach_safe (undo, next, name, change) {
        json_object_update_new(change, json_pack("{s[] s[]}", "was", "is_reset"));
        if (change_scope(change) == SETTING_SESSION)
            json_object_del(undo, name);
    }
    if (target->ops->is_disposable || json_object_size(undo) == 0)
        return true;
    if (!change_lock(target, error))
        return false;
    for (guint host = 0; host < target->locks->len; host++) {
        g_autoptr(GPtrArray) settings = change_read(target->locks->pdata[host], undo, error);
        if (!settings)
            return false;
        json_object_foreach (undo, name, change) {
            const Setting *setting = settings_find(settings, name);
            if (setting_may_be_secret(name, setting->value))
                return error_failed(error,
                                    "--set %s: its present value may hold a secret, which "
                                    "would have to be stored to put it back",
                                    name);
            json_array_append_new(json_object_get(change, "was"), json_text(setting->value));
            json_array_append_new(json_object_get(change, "is_reset"),
                                  json_boolean(setting->is_reset));
        }
    }
    json_object_set(target->run->local, UNDO, undo);
    return true;
}

bool undo_is_pending(const Run *run)
{
    return run && (flags_has(run->local, UNDO) || flags_has(run->local, RELEASED_UNDO));
}

static json_t *undo_of(const Target *target, const Run *run)
{
    const DriverAdmin *admin = target->driver->admin;
    if (flags_has(run->local, UNDO))
        return json_deep_copy(json_object_get(run->local, UNDO));
    bool is_online =
        admin->resizes_online && !flags_has(run->local, "restart") && !target->hooks[HOOK_RESTART];
    g_autofree char *bytes = json_value_text(json_object_get(run->local, RELEASED_UNDO));
    return json_pack("{s{si sb s[s]}}", admin->pool_setting, "scope",
                     is_online ? SETTING_GLOBAL : SETTING_STATIC, "is_pool", true, "was", bytes);
}

/* NULL for a host that was not changed. */
static const char *original(const json_t *change, size_t host)
{
    return json_string_value(json_array_get(json_object_get(change, "was"), host));
}

static bool is_original(const json_t *change, const Setting *setting, size_t host)
{
    return !original(change, host) || g_str_equal(setting->value, original(change, host));
}

/* Such as "innodb_buffer_pool_size back to 512M", for each change. */
static char *describe(json_t *undo)
{
    GString *text = g_string_new(NULL);
    const char *name;
    const json_t *change;
    json_object_foreach (undo, name, change) {
        g_autofree char *value = change_text(change, original(change, 0));
        g_string_append_printf(text, "%s%s back to %s", text->len ? ", " : "", name, value);
    }
    return g_string_free(text, FALSE);
}

/* A server that is down may have been left so by a hook that was cut short. */
static bool needs_restart(Target *target, json_t *undo)
{
    const char *name;
    const json_t *change;
    json_object_foreach (undo, name, change) {
        for (size_t host = 0; change_scope(change) == SETTING_STATIC && original(change, host);
             host++) {
            g_autoptr(Client) client = target_open_host(target, host, 0, NULL);
            g_autoptr(GPtrArray) settings = client ? change_read(client, undo, NULL) : NULL;
            if (!settings || !is_original(change, settings_find(settings, name), host))
                return true;
        }
    }
    return false;
}

static bool restart(Target *target, json_t *undo, GError **error)
{
    if (!target->hooks[HOOK_RESTART])
        return error_failed(error, "that needs a restart: give --restart again");
    g_autoptr(json_t) values = json_object();
    const char *name;
    const json_t *change;
    json_object_foreach (undo, name, change)
        flags_set(values, name, "%s", original(change, 0));
    return change_restart(target, undo, values, error);
}

/* It is written even if it looks right, as a change that was cut short may still be on its way. */
static bool restore_one(Client *client, json_t *undo, const char *name, size_t host, GError **error)
{
    const DriverSettings *driver = client_endpoint(client)->driver->admin->settings;
    const json_t *change = json_object_get(undo, name);
    bool resets = json_is_true(json_array_get(json_object_get(change, "is_reset"), host));
    for (;; resets = false) {
        g_autoptr(GError) problem = NULL;
        if (change_scope(change) == SETTING_GLOBAL)
            driver->write(client, name, resets ? NULL : original(change, host), &problem);
        bool has_answered = !problem || client_link(client)->fd >= 0;
        g_autoptr(GPtrArray) settings =
            has_answered ? change_read(client, undo, problem ? NULL : &problem) : NULL;
        const Setting *setting = settings ? settings_find(settings, name) : NULL;
        if (setting && is_original(change, setting, host))
            return true;
        if (setting && resets)
            continue;
        if (problem) {
            g_propagate_error(error, g_steal_pointer(&problem));
            return false;
        }
        g_autofree char *now = change_text(change, setting ? setting->value : "unknown");
        return error_failed(error, "%s still has %s", client_name(client), now);
    }
}

/* A setting such as a connection limit can shut out every new connection. The one that holds the
 * lock was opened before the change. */
static bool restore_through_lock(Target *target, json_t *undo, const char *name, size_t host)
{
    if (host >= target->locks->len)
        return false;
    Client *client = target->locks->pdata[host];
    client_set_timeout(client, TARGET_CHECK_NS);
    g_autoptr(GPtrArray) answer = change_read(client, undo, NULL);
    client_set_timeout(client, CLIENT_DEFAULT_TIMEOUT_NS);
    return answer && restore_one(client, undo, name, host, NULL);
}

/* The server may stall or restart at any moment of this, so a lost connection is tried again. */
static bool restore_host(Target *target, json_t *undo, const char *name, size_t host,
                         GError **error)
{
    if (restore_through_lock(target, undo, name, host))
        return true;
    const EngineRules *rules = &target->plan->options.rules;
    uint64_t deadline_ns = clock_now_ns() + MAX(rules->outage_limit_ns, rules->connect_timeout_ns);
    for (;;) {
        uint64_t left_ns = deadline_ns - MIN(clock_now_ns(), deadline_ns - 1);
        g_autoptr(Client) client = target_open_host(target, host, left_ns, error);
        g_autoptr(GError) problem = NULL;
        if (!client || restore_one(client, undo, name, host, &problem))
            return client != NULL;
        if (client_link(client)->fd >= 0 || interrupt_pending() || clock_now_ns() > deadline_ns) {
            g_propagate_error(error, g_steal_pointer(&problem));
            return false;
        }
    }
}

/* If one setting cannot be put back, the others are still tried. */
static bool restore(Target *target, json_t *undo, GError **error)
{
    g_autoptr(GError) first = NULL;
    if (needs_restart(target, undo))
        restart(target, undo, &first);
    const char *name;
    const json_t *change;
    json_object_foreach (undo, name, change)
        for (size_t host = 0; original(change, host) && host < target->endpoint->host_count; host++)
            if (!first || change_scope(change) == SETTING_GLOBAL)
                restore_host(target, undo, name, host, first ? NULL : &first);
    if (!first)
        return true;
    g_autofree char *what = describe(undo);
    g_propagate_prefixed_error(error, g_steal_pointer(&first), "cannot set %s: ", what);
    return false;
}

static bool forget(Run *run, Store *store, GError **error)
{
    json_object_del(run->local, UNDO);
    json_object_del(run->local, RELEASED_UNDO);
    return !store || !run->id || store_update_run(store, run, error);
}

bool undo_restore(Target *target, Store *store, GError **error)
{
    if (!undo_is_pending(target->run))
        return true;
    /* A run that is being resumed may still be going. A server that is down has no lock to take. */
    if (!target->has_changed && target_connect(target, 0, NULL) && !change_lock(target, error))
        return false;
    g_autoptr(json_t) undo = undo_of(target, target->run);
    g_autofree char *what = describe(undo);
    notice_say("%s: setting %s", target->run->label, what);
    target_set_for_connections(target, NULL);
    return restore(target, undo, error) && forget(target->run, store, error);
}

static bool is_left_by_run(const json_t *change, const Setting *setting)
{
    size_t i;
    const json_t *value;
    json_array_foreach (json_object_get(change, "values"), i, value)
        if (change_holds(change, setting, json_string_value(value)))
            return true;
    return is_original(change, setting, 0);
}

static bool recover_run(Target *target, Run *run, Store *store, GError **error)
{
    g_autoptr(json_t) undo = undo_of(target, run);
    g_autoptr(GPtrArray) settings = change_read(target->client, undo, NULL);
    bool is_resumable = false;
    const char *name;
    json_t *change;
    void *next;
    json_object_foreach_safe (undo, next, name, change) {
        const Setting *setting = settings ? settings_find(settings, name) : NULL;
        bool lacks_hook = change_scope(change) == SETTING_STATIC && !target->hooks[HOOK_RESTART];
        if (setting && is_left_by_run(change, setting) &&
            (!lacks_hook || is_original(change, setting, 0)))
            continue;
        g_autofree char *was = change_text(change, original(change, 0));
        g_autofree char *now = change_text(change, setting ? setting->value : "unknown");
        notice_warn("run %" PRId64 " was killed before it could set %s back to %s. It is %s now, "
                    "and is left unchanged.",
                    run->id, name, was, now);
        is_resumable |= lacks_hook;
        json_object_del(undo, name);
    }
    g_autofree char *what = describe(undo);
    if (*what)
        notice_say("run %" PRId64 " was killed: setting %s", run->id, what);
    /* Its user may lack the privilege, which need not stop a run that changes nothing. */
    g_autoptr(GError) problem = NULL;
    if (restore(target, undo, &problem))
        return is_resumable || forget(run, store, error);
    notice_warn("%s", problem->message);
    return interrupt_check(error) && (target->client || target_connect(target, 0, error));
}

bool undo_recover(Target *target, Store *store, GError **error)
{
    if (!store || target->ops->is_disposable)
        return true;
    const char *address = target->address;
    g_autoptr(GPtrArray) runs = store_unrestored(store, error);
    bool ok = runs != NULL;
    /* The newest run first, so that the oldest run's original values are written last. */
    for (guint i = ok ? runs->len : 0; ok && i-- > 0;) {
        Run *run = runs->pdata[i];
        /* While its lock is taken, that run is still going. */
        if (undo_is_pending(run) && g_strcmp0(json_get_text(run->local, "address"), address) == 0 &&
            change_lock(target, NULL))
            ok = recover_run(target, run, store, error);
    }
    g_ptr_array_set_size(target->locks, 0);
    return ok;
}
