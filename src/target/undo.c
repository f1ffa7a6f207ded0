/* A run's local "undo" is an object from the name of each change to what undo_to_json() writes. */
#include "target/undo.h"

#include "base/interrupt.h"
#include "base/notice.h"
#include "host/host.h"
#include "host/neighbours.h"
#include "target/change.h"

#include <inttypes.h>
#include <unistd.h>

#define UNDO "undo"
#define IDENTITY "server_identity"

/* Beside it, where a change is of the host: that host's name, and the loadline that made it. */
#define CHANGED_HOST "changed_host"
#define CHANGED_BY "changed_by"

static json_t *undo_to_json(const GPtrArray *undo)
{
    json_t *all = json_object();
    FOR_EACH (Change, change, undo) {
        json_t *values = json_array(), *was = json_array(), *is_reset = json_array();
        for (char **value = change->values; value && *value; value++)
            json_array_append_new(values, json_text(*value));
        for (size_t host = 0; host < change->host_count; host++) {
            json_array_append_new(was, json_text(change->hosts[host].now.value));
            json_array_append_new(is_reset, json_boolean(change->hosts[host].now.is_reset));
        }
        json_object_set_new(all, change->name,
                            json_pack("{ss si so so so}", "kind", change->ops->flag, "scope",
                                      change->scope, "values", values, "was", was, "is_reset",
                                      is_reset));
    }
    return all;
}

static const AxisOps *find_kind(const char *flag)
{
    for (const AxisOps *const *ops = axis_kinds; *ops; ops++)
        if (g_strcmp0((*ops)->flag, flag) == 0)
            return *ops;
    return &axis_setting;
}

/* A host is put back through the shell that changed it, as another may lead into other namespaces.
 */
static GPtrArray *undo_from_json(const Target *target, const Run *run)
{
    const char *shell = json_get_text(run->local, hook_flags[HOOK_SHELL]);
    GPtrArray *undo = g_ptr_array_new_with_free_func(change_free);
    const char *name;
    const json_t *json, *value;
    json_object_foreach (json_object_get(run->local, UNDO), name, json) {
        Change *change = change_new(target, find_kind(json_get_text(json, "kind")), name);
        change->shell = shell ? shell : change->shell;
        if (!change->ops->is_of_host || target->hooks[HOOK_RESTART])
            change->scope = (SettingScope)json_get_integer(json, "scope");
        size_t i;
        change->values = g_new0(char *, json_array_size(json_object_get(json, "values")) + 1);
        json_array_foreach (json_object_get(json, "values"), i, value)
            change->values[i] = g_strdup(json_string_value(value));
        for (i = 0; i < change->host_count; i++) {
            value = json_array_get(json_object_get(json, "was"), i);
            change->hosts[i].original = g_strdup(json_string_value(value));
            change->hosts[i].is_reset =
                json_is_true(json_array_get(json_object_get(json, "is_reset"), i));
        }
        change->wanted = change->hosts[0].original;
        g_ptr_array_add(undo, change);
    }
    return undo;
}

/* What tells a server from all others, whichever name, port or socket leads to it. */
static json_t *read_identity(Target *target)
{
    const DriverSettings *driver = target->driver->admin->settings;
    g_autoptr(GPtrArray) settings = driver->read(target->client, NULL);
    if (!settings)
        return NULL;
    const char *address = target->endpoint->socket ? NULL : target->endpoint->hosts[0].address;
    bool is_here = endpoint_is_local_address(address);
    const Setting *host = settings_find(settings, "hostname");
    g_autoptr(GString) text = g_string_new(host      ? host->value
                                           : is_here ? g_get_host_name()
                                                     : address);
    for (const char *const *name = driver->identity; *name; name++)
        if (settings_find(settings, *name))
            g_string_append_printf(text, " %s", settings_find(settings, *name)->value);
    return json_text(text->str);
}

/* What tells a living process from any other that has had its id; or NULL. */
static json_t *name_process(long pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%ld/stat", pid);
    g_autofree char *text = NULL;
    ProcessStat stat;
    if (!g_file_get_contents(path, &text, NULL, NULL) || strstr(text, ") Z ") ||
        !process_stat_parse(text, &stat))
        return NULL;
    return json_pack("{sI sf}", "pid", (json_int_t)pid, "started", stat.field[STAT_STARTED]);
}

/* The loadline that is still at work on the run's changes of a host, or 0. */
static long find_changer(const Run *run)
{
    const json_t *stored = json_object_get(run->local, CHANGED_BY);
    long pid = (long)json_get_integer(stored, "pid");
    g_autoptr(json_t) now = stored ? name_process(pid) : NULL;
    return now && json_equal(now, stored) ? pid : 0;
}

/* A second loadline would take the first one's values for the originals. */
static bool claim_host(Target *target, Store *store, GError **error)
{
    json_t *host = json_object_get(run_host_facts(target->run), "hostname");
    g_autoptr(GPtrArray) runs = store ? store_unrestored(store, error) : g_ptr_array_new();
    for (guint i = 0; runs && i < runs->len; i++) {
        const Run *run = runs->pdata[i];
        long pid = find_changer(run);
        if (pid && pid != getpid() && json_equal(host, json_object_get(run->local, CHANGED_HOST)))
            return error_failed(error, "run %" PRId64 " is tuning %s: wait until it has ended",
                                run->id, json_string_value(host));
    }
    json_object_set(target->run->local, CHANGED_HOST, host);
    json_object_set_new(target->run->local, CHANGED_BY, name_process(getpid()));
    return runs != NULL;
}

static bool outlives_run(const Change *change, const Target *target)
{
    return change->ops->is_of_host
               ? !target->ops->has_own_host
               : change->scope != SETTING_SESSION && !target->ops->is_disposable;
}

bool undo_note(Target *target, Store *store, GError **error)
{
    g_autoptr(GPtrArray) undo = g_ptr_array_new();
    g_autoptr(GPtrArray) linked = g_ptr_array_new_with_free_func(change_free);
    FOR_EACH (Change, change, target->changes) {
        if (!outlives_run(change, target))
            continue;
        if (change->ops->is_of_host && !claim_host(target, store, error))
            return false;
        g_ptr_array_add(undo, change);
    }
    if (undo->len == 0)
        return true;
    /* A setting that the server changes along with one of ours is put back after it. */
    FOR_EACH (Change, change, target->changes) {
        Change *other = change->linked ? changes_find(undo, change->linked) : NULL;
        if (!outlives_run(change, target))
            continue;
        if (change->linked && !g_ptr_array_remove(undo, other))
            g_ptr_array_add(linked, other = change_new(target, change->ops, change->linked));
        if (other)
            g_ptr_array_add(undo, other);
    }
    if (!changes_lock(target, error))
        return false;
    for (guint host = 0; host < target->endpoint->host_count; host++) {
        Client *client = host < target->locks->len ? target->locks->pdata[host] : target->client;
        if (!changes_read(target, undo, client, host, error))
            return false;
        FOR_EACH (Change, change, undo)
            if (setting_may_be_secret(change->name, change->hosts[host].now.value))
                return error_failed(error,
                                    "--%s %s: its present value may hold a secret, which would "
                                    "have to be stored to put it back",
                                    change->ops->flag, change->name);
    }
    json_object_set_new(target->run->local, IDENTITY, read_identity(target));
    json_object_set_new(target->run->local, UNDO, undo_to_json(undo));
    return true;
}

bool undo_is_pending(const Run *run)
{
    return run && json_object_get(run->local, UNDO);
}

char *undo_describe(const Run *run)
{
    GString *text = g_string_new(NULL);
    FOR_EACH_MEMBER (name, change, json_object_get(run->local, UNDO))
        g_string_append_printf(
            text, "%s%s (it was '%s')", text->len ? ", " : "", name,
            json_string_value(json_array_get(json_object_get(change, "was"), 0)));
    g_string_append_printf(text, " on %s", json_get_text(run->local, "address"));
    return g_string_free(text, FALSE);
}

/* As it was last read. */
static bool is_original(const Change *change, size_t host)
{
    const HostValue *value = &change->hosts[host];
    return !value->original || g_str_equal(value->now.value, value->original);
}

/* Such as "innodb_buffer_pool_size back to 512M", for each change. */
static char *describe(const GPtrArray *undo)
{
    GString *text = g_string_new(NULL);
    FOR_EACH (Change, change, undo) {
        g_autofree char *value = change_text(change, change->wanted);
        g_string_append_printf(text, "%s%s back to %s", text->len ? ", " : "", change->name, value);
    }
    return g_string_free(text, FALSE);
}

/* A server that is down may have been left so by a hook that was cut short. */
static bool needs_restart(Target *target, GPtrArray *undo)
{
    FOR_EACH (Change, change, undo) {
        for (size_t host = 0; change->scope == SETTING_STATIC && host < change->host_count;
             host++) {
            g_autoptr(Client) client = target_open_host(target, host, 0, NULL);
            if (!client || !changes_read(target, undo, client, host, NULL) ||
                !is_original(change, host))
                return true;
        }
    }
    return false;
}

static bool read_one(Target *target, Change *change, Client *client, size_t host, GError **error)
{
    g_autoptr(GPtrArray) one = g_ptr_array_new();
    g_ptr_array_add(one, change);
    return changes_read(target, one, client, host, error);
}

/* It is written even if it looks right, as a change that was cut short may still be on its way. */
static bool restore_one(Target *target, Change *change, Client *client, size_t host, GError **error)
{
    const HostValue *value = &change->hosts[host];
    for (bool resets = value->is_reset;; resets = false) {
        g_autoptr(GError) problem = NULL;
        g_auto(Node) node = {target, client};
        if (change->scope == SETTING_GLOBAL)
            change->ops->write(change, &node, resets ? NULL : value->original, &problem);
        bool is_read = (!problem || client_link(client)->fd >= 0) &&
                       read_one(target, change, client, host, problem ? NULL : &problem);
        if (is_read && is_original(change, host))
            return true;
        if (is_read && resets)
            continue;
        if (problem) {
            g_propagate_error(error, g_steal_pointer(&problem));
            return false;
        }
        g_autofree char *now = change_text(change, value->now.value);
        return error_failed(error, "%s still has %s", client_name(client), now);
    }
}

/* A setting such as a connection limit can shut out every new connection. The one that holds the
 * lock was opened before the change. */
static bool restore_through_lock(Target *target, Change *change, size_t host)
{
    if (host >= target->locks->len)
        return false;
    Client *client = target->locks->pdata[host];
    client_set_timeout(client, TARGET_CHECK_NS);
    bool answers = read_one(target, change, client, host, NULL);
    client_set_timeout(client, CLIENT_DEFAULT_TIMEOUT_NS);
    return answers && restore_one(target, change, client, host, NULL);
}

/* The server may stall or restart at any moment of this, so a lost connection is tried again. */
static bool restore_host(Target *target, Change *change, size_t host, GError **error)
{
    if (restore_through_lock(target, change, host))
        return true;
    uint64_t deadline_ns =
        clock_now_ns() + MAX(target->outage_limit_ns, target->connect_timeout_ns);
    for (;;) {
        uint64_t left_ns = deadline_ns - MIN(clock_now_ns(), deadline_ns - 1);
        g_autoptr(Client) client = target_open_host(target, host, left_ns, error);
        g_autoptr(GError) problem = NULL;
        if (!client || restore_one(target, change, client, host, &problem))
            return client != NULL;
        if (client_link(client)->fd >= 0 || interrupt_pending() || clock_now_ns() > deadline_ns) {
            g_propagate_error(error, g_steal_pointer(&problem));
            return false;
        }
    }
}

/* It needs no server. One setting may bring back or reset another's files, as SMT does the
 * governor's, so all are written before any is checked. */
static void restore_kernel(Target *target, GPtrArray *undo, GError **first)
{
    g_auto(Node) node = {target};
    FOR_EACH (Change, change, undo)
        if (change->ops->is_of_host)
            change->ops->write(change, &node, change->wanted, NULL);
    FOR_EACH (Change, change, undo) {
        if (!change->ops->is_of_host ||
            (read_one(target, change, NULL, 0, NULL) && is_original(change, 0)))
            continue;
        GError **error = *first ? NULL : first;
        if (change->ops->write(change, &node, change->wanted, error) &&
            read_one(target, change, NULL, 0, error) && !is_original(change, 0))
            (void)error_failed(error, "the host still has %s", change->hosts[0].now.value);
    }
}

/* If one setting cannot be put back, the others are still tried. */
static bool restore(Target *target, GPtrArray *undo, GError **error)
{
    g_autoptr(GError) first = NULL;
    bool restarts = needs_restart(target, undo);
    restore_kernel(target, undo, &first);
    if (restarts && !target_can_restart(target))
        (void)error_failed(first ? NULL : &first, "that needs a restart: give --restart again");
    else if (restarts)
        changes_restart(target, undo, first ? NULL : &first);
    FOR_EACH (Change, change, undo)
        for (size_t host = 0; host < change->host_count && change->hosts[host].original; host++)
            if (!change->ops->is_of_host && (!first || change->scope == SETTING_GLOBAL))
                restore_host(target, change, host, first ? NULL : &first);
    if (!first)
        return true;
    g_autofree char *what = describe(undo);
    g_propagate_prefixed_error(error, g_steal_pointer(&first), "cannot set %s: ", what);
    return false;
}

bool undo_restore(Target *target, Store *store, GError **error)
{
    if (!undo_is_pending(target->run))
        return true;
    /* A run that is being resumed may still be going. A server that is down has no lock to take. */
    if (!target->has_changed && target_connect(target, 0, NULL) && !changes_lock(target, error))
        return false;
    g_autoptr(GPtrArray) undo = undo_from_json(target, target->run);
    g_autofree char *what = describe(undo);
    notice_say("%s: setting %s", target->run->label, what);
    target_set_for_connections(target, NULL);
    return restore(target, undo, error) && store_forget_undo(store, target->run, error);
}

static bool is_left_by_run(const Change *change)
{
    for (char **value = change->values; *value; value++)
        if (change->ops->holds(&change->hosts[0].now, *value))
            return true;
    return is_original(change, 0);
}

/* Of a run on another server of the same host, only the host's settings are put back. */
static bool recover_run(Target *target, Run *run, bool is_same_server, Store *store, GError **error)
{
    g_autoptr(GPtrArray) all = undo_from_json(target, run);
    g_autoptr(GPtrArray) undo = g_ptr_array_new();
    bool is_resumable = false;
    FOR_EACH (Change, change, all) {
        if (!is_same_server && !change->ops->is_of_host) {
            is_resumable = true;
            continue;
        }
        change->scope = is_same_server ? change->scope : SETTING_GLOBAL;
        bool is_read = read_one(target, change, target->client, 0, NULL);
        bool lacks_hook = change->scope == SETTING_STATIC && !target_can_restart(target);
        if (is_read && is_left_by_run(change) && (!lacks_hook || is_original(change, 0))) {
            g_ptr_array_add(undo, change);
            continue;
        }
        g_autofree char *was = change_text(change, change->wanted);
        g_autofree char *now = is_read ? change_text(change, change->hosts[0].now.value) : NULL;
        notice_warn("run %" PRId64 " was killed before it could set %s back to %s. It is %s now, "
                    "and is left unchanged.",
                    run->id, change->name, was, now ? now : "unknown");
        is_resumable |= lacks_hook || (change->ops->is_of_host && !is_read);
    }
    g_autofree char *what = describe(undo);
    if (*what)
        notice_say("run %" PRId64 " was killed: setting %s", run->id, what);
    /* Its user may lack the privilege, which need not stop a run that changes nothing. */
    g_autoptr(GError) problem = NULL;
    if (restore(target, undo, &problem))
        return is_resumable || store_forget_undo(store, run, error);
    notice_warn("%s", problem->message);
    return interrupt_check(error) &&
           (!is_same_server || target->client || target_connect(target, 0, error));
}

static bool has_left_host(const Run *run, const Target *target)
{
    const json_t *host = json_object_get(run->local, CHANGED_HOST);
    g_autoptr(json_t) facts = host && target_reaches_host(target) && !find_changer(run)
                                  ? host_facts(target->shell, NULL)
                                  : NULL;
    return facts && json_equal(host, json_object_get(facts, "hostname"));
}

bool undo_recover(Target *target, Store *store, GError **error)
{
    if (!store || target->ops->has_own_host)
        return true;
    bool has_server = !target->ops->is_disposable;
    g_autoptr(GPtrArray) runs = store_unrestored(store, error);
    bool ok = runs != NULL;
    g_autoptr(json_t) identity = ok && runs->len && has_server ? read_identity(target) : NULL;
    /* The newest run first, so that the oldest run's original values are written last. */
    for (guint i = ok ? runs->len : 0; ok && i-- > 0;) {
        Run *run = runs->pdata[i];
        bool is_same_server =
            has_server && (json_equal(json_object_get(run->local, IDENTITY), identity) ||
                           g_strcmp0(json_get_text(run->local, "address"), target->address) == 0);
        /* While its lock is taken, that run is still going. */
        if (undo_is_pending(run) &&
            (is_same_server ? changes_lock(target, NULL) : has_left_host(run, target)))
            ok = recover_run(target, run, is_same_server, store, error);
    }
    g_ptr_array_set_size(target->locks, 0);
    return ok;
}
