/* The first part of target/setup.h: turning the plan's pool sizes and settings into Target.changes,
 * and refusing those that cannot be made. Nothing here changes the server. */
#include "target/setup.h"

#include "base/text.h"
#include "base/units.h"
#include "target/change.h"
#include "target/undo.h"

#include <inttypes.h>

static SettingScope pool_scope(const Target *target)
{
    return target->hooks[HOOK_RESTART] || !target->driver->admin->resizes_online ? SETTING_STATIC
                                                                                 : SETTING_GLOBAL;
}

bool setup_check_means(const Target *target, GError **error)
{
    if (!plan_sweeps_pool(target->plan) || pool_scope(target) == SETTING_GLOBAL ||
        target->hooks[HOOK_RESTART] || target->ops->is_disposable)
        return true;
    return error_usage(error,
                       "--buffer-pool: %s changes only with a restart: give --restart CMD, a "
                       "command that restarts the server with $LOADLINE_BUFFER_POOL_BYTES",
                       target->driver->admin->pool_setting);
}

static bool add_pool(Target *target, GError **error)
{
    const GArray *pools = target->plan->pools;
    const json_t *host = json_object_get(target->run->hosts, "server");
    uint64_t memory_bytes = (uint64_t)json_get_integer(host, "memory_bytes");
    g_autoptr(json_t) values = json_array();
    for (guint i = 0; i < pools->len; i++) {
        uint64_t bytes = plan_pool_size(&g_array_index(pools, PlanPool, i),
                                        json_get_figure(target->run->server, "data_bytes"));
        if (memory_bytes && bytes > memory_bytes)
            return error_failed(error,
                                "a buffer pool of %s is larger than the %s of memory on the "
                                "server's host: lower --buffer-pool",
                                units_size(bytes).text, units_size(memory_bytes).text);
        json_array_append_new(values, json_sprintf("%" PRIu64, bytes));
    }
    json_object_set_new(
        target->changes, target->driver->admin->pool_setting,
        json_pack("{si sb sO}", "scope", pool_scope(target), "is_pool", true, "values", values));
    return true;
}

static bool explain_unknown(const GPtrArray *settings, const char *name, GError **error)
{
    g_autofree const char **names = g_new0(const char *, settings->len + 1);
    for (guint i = 0; i < settings->len; i++)
        names[i] = ((const Setting *)settings->pdata[i])->name;
    return text_unknown(error, "server setting", name, names);
}

static bool check_safe(Target *target, const char *name, const json_t *values, GError **error)
{
    const DriverSettings *driver = target->driver->admin->settings;
    if (g_regex_match_simple(driver->destructive, name, G_REGEX_RAW, 0))
        return error_failed(error, "it can make the server delete data: try this in a sandbox");
    for (size_t host = 0; driver->check_safe && host < target->endpoint->host_count; host++) {
        g_autoptr(Client) client = target_open_host(target, host, 0, error);
        for (size_t i = 0; i < json_array_size(values); i++)
            if (!client || !driver->check_safe(client, name,
                                               json_string_value(json_array_get(values, i)), error))
                return false;
    }
    return true;
}

static bool add_setting(Target *target, const GPtrArray *settings, const char *asked,
                        json_t *values, GError **error)
{
    const Setting *setting = settings_find(settings, asked);
    SettingScope scope;
    if (!setting)
        return explain_unknown(settings, asked, error);
    if (json_object_get(target->changes, setting->name))
        return error_usage(error, "--buffer-pool sets it too: give one of them");
    if ((!target->ops->is_disposable && !check_safe(target, setting->name, values, error)) ||
        !target->driver->admin->settings->find_scope(target->client, setting, &scope, error))
        return false;
    if (scope == SETTING_STATIC && !target->ops->is_disposable && !target->hooks[HOOK_RESTART])
        return error_usage(error, "it changes only with a restart: give --restart CMD, a command "
                                  "that restarts the server with $LOADLINE_SETTINGS");
    json_object_set_new(target->changes, setting->name,
                        json_pack("{si ss sO}", "scope", scope, "asked", asked, "values", values));
    return true;
}

bool setup_begin(Target *target, GError **error)
{
    const Plan *plan = target->plan;
    if (plan_sweeps_pool(plan) && !add_pool(target, error))
        return false;
    g_autoptr(GPtrArray) settings = NULL;
    const char *asked;
    json_t *values;
    json_object_foreach (plan->settings, asked, values) {
        if (!settings)
            settings = target->driver->admin->settings->read(target->client, error);
        if (!settings || !add_setting(target, settings, asked, values, error)) {
            g_prefix_error(error, "--set %s: ", asked);
            return false;
        }
    }
    return undo_note(target, error);
}
