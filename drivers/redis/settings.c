/* The parameters of CONFIG GET and CONFIG SET. In a cluster, they are set on every master. */
#include "settings.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "redis/redis.h"

#define LOCK_NAME "loadline-settings-"

#define REWRITE_TIMEOUT_NS (1800 * NS_PER_S)

enum { REWRITE_POLL_US = 20000 };

/* Where masters differ, the value is "A | B", which matches no value that was asked for. */
static bool add_settings(Client *client, void *settings, GError **error)
{
    g_autoptr(GPtrArray) rows =
        client_command(client, (const char *[]){"CONFIG", "GET", "*", NULL}, error);
    bool is_first = ((GPtrArray *)settings)->len == 0;
    for (guint i = 0; rows && i + 1 < rows->len; i += 2) {
        const char *name = *(GStrv)rows->pdata[i], *value = *(GStrv)rows->pdata[i + 1];
        Setting *known = is_first ? NULL : (Setting *)settings_find(settings, name);
        if (!known) {
            settings_add(settings, name, value);
        } else if (!g_str_equal(known->value, value)) {
            g_autofree char *before = known->value;
            known->value = g_strconcat(before, " | ", value, NULL);
            known->number = NAN;
        }
    }
    return rows != NULL;
}

static GPtrArray *read_settings(Client *client, GError **error)
{
    g_autoptr(GPtrArray) settings = settings_new();
    return redis_each_master(client, add_settings, settings, error) ? g_steal_pointer(&settings)
                                                                    : NULL;
}

static bool send_command(Client *client, void *words, GError **error)
{
    g_autoptr(GPtrArray) rows = client_command(client, words, error);
    return rows != NULL;
}

/* Turning appendonly on starts a child that writes out all keys. It would slow a repeat, and Redis
 * does not exit before it has ended. */
static bool await_rewrite(Client *client, G_GNUC_UNUSED void *data, GError **error)
{
    uint64_t deadline_ns = clock_now_ns() + REWRITE_TIMEOUT_NS;
    for (; interrupt_check(error); g_usleep(REWRITE_POLL_US)) {
        g_autofree char *info = redis_read_info(client, "persistence", error);
        if (!info)
            return false;
        bool is_running = redis_info_number(info, "aof_rewrite_in_progress");
        if (!is_running && !redis_info_number(info, "aof_rewrite_scheduled"))
            return true;
        if ((!is_running && strstr(info, "aof_last_bgrewrite_status:err")) ||
            clock_now_ns() > deadline_ns)
            return error_failed(error, "%s cannot finish writing its append-only file: see its log",
                                client_name(client));
    }
    return false;
}

static bool write_setting(Client *client, const char *name, const char *value, GError **error)
{
    g_assert(value);
    return redis_each_master(client, send_command,
                             (const char *[]){"CONFIG", "SET", name, value, NULL}, error) &&
           (!g_str_equal(name, "appendonly") ||
            redis_each_master(client, await_rewrite, NULL, error));
}

/* No command lists which parameters are fixed, so the parameter is set to itself. */
static bool find_scope(Client *client, const Setting *setting, SettingScope *scope, GError **error)
{
    if (strstr(setting->value, " | "))
        return error_failed(error, "the cluster's masters differ in it: give them one value first");
    g_autoptr(GError) problem = NULL;
    *scope = SETTING_GLOBAL;
    if (write_setting(client, setting->name, setting->value, &problem))
        return true;
    *scope = SETTING_STATIC;
    if (strstr(problem->message, "immutable") || strstr(problem->message, "Unsupported CONFIG"))
        return true;
    g_propagate_error(error, g_steal_pointer(&problem));
    return false;
}

/* Redis has no lock that ends with a connection, but a connection's name does. */
static bool lock(Client *client, uint32_t owner)
{
    g_autofree char *name = g_strdup_printf(LOCK_NAME "%u", owner);
    g_autofree char *others = g_strdup_printf(" name=" LOCK_NAME "(?!%u )", owner);
    if (!send_command(client, (const char *[]){"CLIENT", "SETNAME", name, NULL}, NULL))
        return true;
    g_autoptr(GPtrArray) rows =
        client_command(client, (const char *[]){"CLIENT", "LIST", NULL}, NULL);
    return !rows || rows->len != 1 ||
           !g_regex_match_simple(others, *(GStrv)rows->pdata[0], G_REGEX_RAW, 0);
}

/* No command removes a snapshot or an append-only file, and the next start would load it. */
static bool check_persistence(Client *client, const char *name, const char *value, GError **error)
{
    const char *off = g_str_equal(name, "save") ? "" : "no";
    g_autoptr(GPtrArray) settings = read_settings(client, error);
    const Setting *setting = settings ? settings_find(settings, name) : NULL;
    if (!setting || !g_str_equal(setting->value, off) || g_ascii_strcasecmp(value, off) == 0)
        return settings != NULL;
    return error_failed(error,
                        "it is off on %s, and turning it on would leave a file from which a "
                        "restart could load stale keys: try this in a sandbox",
                        client_name(client));
}

static bool check_safe(Client *client, const char *name, const char *value, GError **error)
{
    if (g_str_equal(name, "save") || g_str_equal(name, "appendonly"))
        return check_persistence(client, name, value, error);
    return (!g_str_equal(name, "maxmemory") && !g_str_equal(name, "maxmemory-policy")) ||
           redis_eviction_check(client, name, value, error);
}

const DriverSettings redis_settings = {
    .read = read_settings,
    .find_scope = find_scope,
    .write = write_setting,
    .lock = lock,
    .check_safe = check_safe,
    .destructive = "^(dir|dbfilename|appendfilename|appenddirname|replicaof|slaveof|databases)$",
    .identity = (const char *const[]){"port", "unixsocket", "dir", NULL},
    .incidental = "^(bind|dir|unixsocket|replicaof|slaveof)$|-announce-|(^|-)port$"
                  "|(file|filename|dirname|-dir)$",
};
