/* Target.changes is a set of changes, as target/change.h describes. Here each also gets "asked",
 * its name in the plan; "wanted", the value that it was last given; "seen", what each host showed
 * after that; and "initial", what each host had before the first value. */
#include "target/setup.h"

#include "base/notice.h"
#include "base/units.h"
#include "model/metrics.h"
#include "target/change.h"
#include "work/data_set.h"

#include <inttypes.h>

enum { MAX_WRITES = 4 };

static const char *seen(const json_t *change, size_t host)
{
    return json_string_value(json_array_get(json_object_get(change, "seen"), host));
}

/* The settings of each host, each an array of Setting. */
static GPtrArray *read_hosts(Target *target, uint64_t timeout_ns, GError **error)
{
    g_autoptr(GPtrArray) hosts = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    uint64_t deadline_ns = clock_now_ns() + timeout_ns;
    for (size_t host = 0; host < target->endpoint->host_count; host++) {
        uint64_t left_ns = deadline_ns - MIN(clock_now_ns(), deadline_ns - 1);
        g_autoptr(Client) client = client_open(target_host(target, host), 1, left_ns, error);
        GPtrArray *settings = client ? change_read(client, target->changes, error) : NULL;
        if (!settings)
            return NULL;
        g_ptr_array_add(hosts, settings);
    }
    return g_steal_pointer(&hosts);
}

static const Setting *on_host(const GPtrArray *hosts, size_t host, const char *name)
{
    return settings_find(hosts->pdata[host], name);
}

/* The first host whose value has changed since it was last read back, or hosts->len if none. */
static size_t find_drift(const GPtrArray *hosts, const char *name, const json_t *change)
{
    size_t host = 0;
    while (host < hosts->len &&
           g_strcmp0(on_host(hosts, host, name)->value, seen(change, host)) == 0)
        host++;
    return host;
}

/* The changes of one scope that do not have their values. */
static json_t *find_stale(const Target *target, const GPtrArray *hosts, const json_t *values,
                          SettingScope scope)
{
    json_t *stale = json_object();
    const char *name;
    json_t *change;
    json_object_foreach (target->changes, name, change)
        if (change_scope(change) == scope &&
            (!json_equal(json_object_get(change, "wanted"), json_object_get(values, name)) ||
             find_drift(hosts, name, change) < hosts->len))
            json_object_set(stale, name, change);
    return stale;
}

static void announce(Target *target, json_t *stale, const json_t *values)
{
    const char *name;
    const json_t *change;
    json_object_foreach (stale, name, change) {
        g_autofree char *text = change_text(change, json_get_text(values, name));
        if (change_is_pool(change) || change_scope(change) == SETTING_STATIC)
            notice_say("%s: setting %s to %s", target->run->label, name, text);
        target->has_new_pool |= g_str_equal(name, target->driver->admin->pool_setting);
    }
}

static bool blame(json_t *changes, const json_t *values, GError **error)
{
    const char *name;
    const json_t *change;
    json_object_foreach (changes, name, change)
        if (!change_is_pool(change) && error_status(*error) != STATUS_INTERRUPTED)
            g_prefix_error(error, "--set %s=%s: ", name, json_get_text(values, name));
    return false;
}

/* A text may name only a part of a setting, as mrr=on does of optimizer_switch. That part must not
 * carry over to the next value, so the setting goes back to what it was in between. */
static bool clear_last_value(Client *client, const Setting *setting, json_t *change, size_t host,
                             GError **error)
{
    const char *last = json_get_text(change, "wanted");
    if (!last)
        flags_add(change, "initial", "%s", setting->value);
    if (!last || !isnan(setting->number) || setting_equals(setting, last))
        return true;
    const char *initial =
        json_string_value(json_array_get(json_object_get(change, "initial"), host));
    return client_endpoint(client)->driver->admin->settings->write(client, setting->name, initial,
                                                                   error);
}

static bool write_stale(Target *target, const GPtrArray *hosts, json_t *stale, const json_t *values,
                        GError **error)
{
    const DriverSettings *driver = target->driver->admin->settings;
    /* A server that keeps its data in memory may have evicted some under the last values. */
    target->is_cold |= json_object_size(stale) && target->ops->is_disposable &&
                       target->driver->dialect == DIALECT_COMMANDS;
    for (size_t host = 0; json_object_size(stale) && host < hosts->len; host++) {
        g_autoptr(Client) client = target_open_host(target, host, 0, error);
        const char *name;
        json_t *change;
        json_object_foreach (stale, name, change) {
            g_autoptr(json_t) one = json_pack("{sO}", name, change);
            if (!client ||
                !clear_last_value(client, on_host(hosts, host, name), change, host, error) ||
                !driver->write(client, name, json_get_text(values, name), error))
                return blame(one, values, error);
        }
    }
    return true;
}

static bool set_for_connections(Target *target, const json_t *values, GError **error)
{
    g_autoptr(json_t) own = json_object();
    const char *name;
    json_t *change;
    json_object_foreach (target->changes, name, change)
        if (change_scope(change) == SETTING_SESSION)
            json_object_set(own, name, json_object_get(values, name));
    if (json_object_size(own) == 0)
        return true;
    target_set_for_connections(target, own);
    return target_connect(target, 0, error) || blame(own, values, error);
}

static void remember(const GPtrArray *hosts, const char *name, json_t *change, const char *value)
{
    json_object_update_new(change, json_pack("{ss s[]}", "wanted", value, "seen"));
    for (size_t host = 0; host < hosts->len; host++)
        json_array_append_new(json_object_get(change, "seen"),
                              json_text(on_host(hosts, host, name)->value));
}

/* A server shows some texts in its own way, such as a list in another order, and someone else may
 * have written just after us. So a value that is not shown as it was asked for is written again,
 * until it is shown the same way twice. Returns those that need this. */
static json_t *find_unconfirmed(Target *target, const GPtrArray *hosts, const json_t *written,
                                const json_t *values)
{
    json_t *stale = find_stale(target, hosts, values, SETTING_GLOBAL), *change;
    const char *name;
    void *next;
    json_object_foreach_safe (stale, next, name, change) {
        const char *value = json_get_text(values, name);
        bool holds = true;
        for (size_t host = 0; host < hosts->len; host++)
            holds &= change_holds(change, on_host(hosts, host, name), value);
        if (json_object_get(written, name))
            remember(hosts, name, change, value);
        if (holds)
            json_object_del(stale, name);
    }
    return stale;
}

/* A text that the server accepted without a warning counts as set, however it is shown. */
static bool read_back(Target *target, const GPtrArray *hosts, const char *name, json_t *change,
                      const char *value, GError **error)
{
    remember(hosts, name, change, value);
    for (size_t host = 0; host < hosts->len; host++) {
        const Setting *setting = on_host(hosts, host, name);
        bool is_hooked = target->hooks[HOOK_RESTART] && change_scope(change) == SETTING_STATIC;
        if (change_holds(change, setting, value) ||
            (change_scope(change) == SETTING_GLOBAL && isnan(setting->number) &&
             !target->driver->admin->settings->url_option))
            continue;
        g_autofree char *server = endpoint_name(target_host(target, host));
        g_autofree char *has = change_text(change, setting->value);
        g_autofree char *asked = change_text(change, value);
        return error_failed(
            error, "%s has %s = %s, not the %s asked for: %s", server, name, has, asked,
            !is_hooked ? "the server has clamped it, or spells it that way: give that value"
            : change_is_pool(change) ? "--restart must set it to $LOADLINE_BUFFER_POOL_BYTES"
                                     : "--restart must set it as $LOADLINE_SETTINGS says");
    }
    return true;
}

static bool set_values(Target *target, json_t *values, bool restart, GError **error)
{
    uint64_t timeout_ns = target->connect_timeout_ns;
    if (json_object_size(values) == 0)
        return !restart || change_restart(target, target->changes, values, error);
    g_autoptr(GPtrArray) hosts = read_hosts(target, timeout_ns, error);
    if (!hosts)
        return false;
    g_autoptr(json_t) statics = find_stale(target, hosts, values, SETTING_STATIC);
    announce(target, statics, values);
    if (restart || json_object_size(statics)) {
        g_clear_pointer(&hosts, g_ptr_array_unref);
        if (!change_restart(target, target->changes, values, error))
            return blame(statics, values, error);
        if (!(hosts = read_hosts(target, timeout_ns, error)))
            return false;
    }
    g_autoptr(json_t) global = find_stale(target, hosts, values, SETTING_GLOBAL);
    announce(target, global, values);
    if (!set_for_connections(target, values, error))
        return false;
    for (int writes = 0; writes == 0 || json_object_size(global); writes++) {
        if (writes == MAX_WRITES)
            return error_failed(error, "something else keeps changing %s",
                                json_object_iter_key(json_object_iter(global)));
        g_autoptr(json_t) written = g_steal_pointer(&global);
        if (!write_stale(target, hosts, written, values, error))
            return false;
        g_ptr_array_unref(hosts);
        if (!(hosts = read_hosts(target, timeout_ns, error)))
            return false;
        global = find_unconfirmed(target, hosts, written, values);
    }

    const char *name;
    json_t *change;
    json_object_foreach (target->changes, name, change)
        if (!read_back(target, hosts, name, change, json_get_text(values, name), error))
            return false;
    return true;
}

static const char *extreme_size(const json_t *sizes, bool largest)
{
    const char *best = json_string_value(json_array_get(sizes, 0));
    for (size_t i = 1; i < json_array_size(sizes); i++) {
        const char *size = json_string_value(json_array_get(sizes, i));
        if ((g_ascii_strtod(size, NULL) > g_ascii_strtod(best, NULL)) == largest)
            best = size;
    }
    return best;
}

/* The run's record has the values that are in force. One that is swept is no fact of the run. */
static void record(Target *target)
{
    json_t *server = target->run->server;
    const char *name;
    const json_t *change;
    json_object_foreach (target->changes, name, change) {
        if (change_is_pool(change) || json_array_size(json_object_get(change, "values")) > 1)
            target_note_overridden(server, name);
        else
            flags_set(json_object_get(server, "settings"), name, "%s", seen(change, 0));
    }
}

bool setup_try(Target *target, GError **error)
{
    size_t tries = 0;
    const char *name;
    const json_t *change;
    json_object_foreach (target->changes, name, change) {
        size_t count = json_array_size(json_object_get(change, "values"));
        bool is_quick = change_scope(change) == SETTING_GLOBAL && count > 1;
        tries = MAX(tries, !change_is_pool(change) ? count : is_quick ? 2 : 0);
    }
    while (tries-- > 0) {
        g_autoptr(json_t) values = json_object();
        json_object_foreach (target->changes, name, change) {
            const json_t *all = json_object_get(change, "values");
            size_t n = change_is_pool(change) ? 0 : MIN(tries, json_array_size(all) - 1);
            bool is_extreme = change_is_pool(change) && change_scope(change) == SETTING_GLOBAL;
            flags_set(values, name, "%s",
                      is_extreme ? extreme_size(all, tries > 0)
                                 : json_string_value(json_array_get(all, n)));
        }
        if (!set_values(target, values, false, error))
            return false;
    }
    record(target);
    return true;
}

static double pool_size(const Target *target)
{
    const json_t *change = json_object_get(target->changes, target->driver->admin->pool_setting);
    return change_is_pool(change) ? g_ascii_strtod(seen(change, 0), NULL) : (double)NAN;
}

void setup_note_pool(const Target *target, Repeat *repeat)
{
    repeat_set_counter(repeat, METRIC_POOL_SIZE, pool_size(target));
}

bool setup_apply(Target *target, const Cell *cell, bool restart, GError **error)
{
    const Plan *plan = target->plan;
    g_autoptr(json_t) values = json_object();
    const char *name;
    const json_t *change;
    json_object_foreach (target->changes, name, change) {
        if (change_is_pool(change))
            flags_set(values, name, "%" PRIu64, cell->pool_bytes);
        else
            json_object_set(values, name,
                            json_object_get(cell->settings, json_get_text(change, "asked")));
    }
    if (!set_values(target, values, restart && target->ops->is_disposable, error))
        return false;
    uint64_t bytes = cell->pool_bytes ? (uint64_t)pool_size(target) : 0;
    if (bytes != cell->pool_bytes)
        run_note(target->run, "The server rounded a pool of %s to %s.",
                 units_size(cell->pool_bytes).text, units_size(bytes).text);

    /* A server that keeps its data in memory may have come back without it. */
    if (target->is_cold &&
        !data_set_recheck(target, plan->options.prepare || target->ops->is_disposable, error))
        return false;
    bool prewarms = target->is_cold ? !flags_has(plan->flags, "no-prewarm")
                                    : plan->options.prewarm && target->has_new_pool;
    target->is_cold = target->has_new_pool = false;
    return !prewarms || data_set_prewarm(target, error);
}

SettingsState setup_verify(Target *target, uint64_t timeout_ns, char **what)
{
    if (json_object_size(target->changes) == 0)
        return SETTINGS_HELD;
    g_autoptr(GPtrArray) hosts = read_hosts(target, timeout_ns, NULL);
    if (!hosts)
        return SETTINGS_UNKNOWN;
    const char *name;
    const json_t *change;
    json_object_foreach (target->changes, name, change) {
        size_t host = find_drift(hosts, name, change);
        if (host == hosts->len)
            continue;
        g_autofree char *server = endpoint_name(target_host(target, host));
        g_autofree char *was = change_text(change, seen(change, host));
        g_autofree char *now = change_text(change, on_host(hosts, host, name)->value);
        *what = g_strdup_printf("%s on %s changed from %s to %s during a repeat", name, server, was,
                                now);
        return SETTINGS_CHANGED;
    }
    return SETTINGS_HELD;
}
