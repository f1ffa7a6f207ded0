#include "target/change.h"

#include "base/units.h"

#include <inttypes.h>

/* A process that was just killed may hold its lock for a moment. */
enum { LOCK_TRIES = 5, LOCK_PAUSE_US = 100000 };

GPtrArray *change_read(Client *client, json_t *changes, GError **error)
{
    const DriverAdmin *admin = client_endpoint(client)->driver->admin;
    bool has_pool = change_is_pool(json_object_get(changes, admin->pool_setting));
    g_autoptr(GPtrArray) settings = has_pool && json_object_size(changes) == 1
                                        ? settings_new()
                                        : admin->settings->read(client, error);
    PoolState state;
    if (!settings || (has_pool && !admin->read_pool(client, &state, error)))
        return NULL;
    if (has_pool) {
        g_autofree char *bytes = g_strdup_printf("%" PRIu64, state.bytes);
        g_ptr_array_remove(settings, (void *)settings_find(settings, admin->pool_setting));
        settings_add(settings, admin->pool_setting, bytes)->unit = (double)state.granule_bytes;
    }
    const char *name;
    const json_t *change;
    json_object_foreach (changes, name, change) {
        if (!settings_find(settings, name)) {
            error_failed(error, "%s has no setting %s", client_name(client), name);
            return NULL;
        }
    }
    return g_steal_pointer(&settings);
}

bool change_holds(const json_t *change, const Setting *setting, const char *value)
{
    if (change_is_pool(change))
        return fabs(setting->number - g_ascii_strtod(value, NULL)) < MAX(setting->unit, 1);
    return setting_equals(setting, value);
}

char *change_text(const json_t *change, const char *value)
{
    if (change_is_pool(change))
        return g_strdup(units_size(g_ascii_strtoull(value, NULL, 10)).text);
    return g_strdup(*value ? value : "''");
}

bool change_restart(Target *target, json_t *changes, json_t *values, GError **error)
{
    g_auto(Launch) launch = {json_object()};
    g_autoptr(GString) all = g_string_new(NULL);
    const char *name;
    const json_t *change;
    json_object_foreach (changes, name, change) {
        const char *value = json_get_text(values, name);
        if (change_is_pool(change)) {
            flags_set(launch.settings, name, "%sB", value);
            launch.variables =
                g_environ_setenv(launch.variables, "LOADLINE_BUFFER_POOL_BYTES", value, TRUE);
        } else if (change_scope(change) == SETTING_STATIC) {
            g_autofree char *upper = g_strdelimit(g_ascii_strup(name, -1), "-.", '_');
            g_autofree char *variable = g_strconcat("LOADLINE_SET_", upper, NULL);
            flags_set(launch.settings, name, "%s", value);
            launch.variables = g_environ_setenv(launch.variables, variable, value, TRUE);
            g_string_append_printf(all, "%s=%s\n", name, value);
        }
    }
    launch.variables = g_environ_setenv(launch.variables, "LOADLINE_SETTINGS", all->str, TRUE);
    g_ptr_array_set_size(target->locks, 0);
    return target_restart(target, &launch, error) && change_lock(target, error);
}

bool change_lock(Target *target, GError **error)
{
    static uint32_t owner;
    while (owner == 0)
        owner = g_random_int();
    const DriverSettings *driver = target->driver->admin->settings;
    g_ptr_array_set_size(target->locks, 0);
    for (size_t host = 0; !target->ops->is_disposable && host < target->endpoint->host_count;
         host++) {
        for (int tries = 1;; tries++) {
            g_autoptr(Client) client = target_open_host(target, host, 0, error);
            if (!client)
                return false;
            if (driver->lock(client, owner)) {
                g_ptr_array_add(target->locks, g_steal_pointer(&client));
                break;
            }
            if (tries == LOCK_TRIES)
                return error_failed(error,
                                    "another loadline is changing the buffer pool or the settings "
                                    "of %s: wait until it has ended",
                                    client_name(client));
            g_clear_pointer(&client, client_free);
            g_usleep(LOCK_PAUSE_US);
        }
    }
    return true;
}
