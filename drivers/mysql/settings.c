/* The global system variables. */
#include "settings.h"

#include "base/units.h"
#include "mysql/mysql_driver.h"

#include <inttypes.h>

#define READ_ONLY_VARIABLE "1238"
#define ACCESS_DENIED "1227"

static GPtrArray *read_settings(Client *client, GError **error)
{
    g_autoptr(GPtrArray) rows = client_query(client, error, "SHOW GLOBAL VARIABLES");
    GPtrArray *settings = rows ? settings_new() : NULL;
    for (guint i = 0; rows && i < rows->len; i++) {
        GStrv row = rows->pdata[i];
        /* An empty value may be NULL, which only DEFAULT brings back. */
        if (g_strv_length(row) == 2)
            settings_add(settings, row[0], row[1])->is_reset = !*row[1];
    }
    return settings;
}

static const char *find_linked(const char *name)
{
    static const char *const pairs[][2] = {
        {"character_set_server", "collation_server"},
        {"character_set_connection", "collation_connection"},
        {"innodb_io_capacity", "innodb_io_capacity_max"},
        {"innodb_io_capacity_max", "innodb_io_capacity"},
        {"innodb_max_dirty_pages_pct", "innodb_max_dirty_pages_pct_lwm"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
        if (g_str_equal(name, pairs[i][0]))
            return pairs[i][1];
    return NULL;
}

/* Only MariaDB lists which variables are read-only. Both servers check that, and the privilege,
 * before they work the new value out, so a value that cannot be worked out tells and sets nothing.
 * Setting a variable to itself would not do: some then take another value. */
static bool find_scope(Client *client, const Setting *setting, SettingScope *scope, GError **error)
{
    g_autoptr(GError) problem = NULL;
    g_autoptr(GPtrArray) done =
        client_query(client, &problem, "SET GLOBAL %s = (SELECT 1 UNION SELECT 2)", setting->name);
    const Link *link = client_link(client);
    *scope = !done && g_str_equal(link->fault.code, READ_ONLY_VARIABLE) ? SETTING_STATIC
                                                                        : SETTING_GLOBAL;
    if (done || (link->fd >= 0 && !g_str_equal(link->fault.code, ACCESS_DENIED)))
        return true;
    g_propagate_error(error, g_steal_pointer(&problem));
    return false;
}

/* SET takes no unit and no quoted number. A text goes in hexadecimal, which means the same in every
 * SQL mode. */
static char *literal(const char *value)
{
    uint64_t bytes;
    if (!value)
        return g_strdup("DEFAULT");
    if (g_regex_match_simple("^-?\\d+(\\.\\d+)?\\z", value, G_REGEX_RAW, 0))
        return g_strdup(value);
    if (units_parse_size(value, &bytes, NULL))
        return g_strdup_printf("%" PRIu64, bytes);
    GString *text = g_string_new("CONVERT(X'");
    for (const char *c = value; *c; c++)
        g_string_append_printf(text, "%02x", (unsigned char)*c);
    return g_string_free(g_string_append(text, "' USING utf8mb4)"), FALSE);
}

static bool write_setting(Client *client, const char *name, const char *value, GError **error)
{
    uint64_t bytes;
    if (value && g_str_equal(name, mysql_admin.pool_setting) &&
        units_parse_size(value, &bytes, NULL))
        return mysql_pool_resize(client, bytes, error);

    g_autofree char *text = literal(value);
    g_autoptr(GPtrArray) done = client_query(client, error, "SET GLOBAL %s = %s", name, text);
    g_autoptr(GPtrArray) warnings = done ? client_query(client, error, "SHOW WARNINGS") : NULL;
    /* A number that was clamped shows when it is read back. Of a text, only a warning tells. */
    for (guint i = 0; warnings && i < warnings->len; i++) {
        GStrv row = warnings->pdata[i];
        if (g_strv_length(row) == 3 && (g_str_equal(row[1], "1292") || g_str_equal(row[1], "1210")))
            return error_failed(error, "%s has clamped it: %s", client_name(client), row[2]);
    }
    return warnings != NULL;
}

static bool lock(Client *client, uint32_t owner)
{
    g_autoptr(GPtrArray) rows =
        client_query(client, NULL,
                     "SELECT IF(IS_USED_LOCK('loadline %u') IS NOT NULL, 1,"
                     " IF(GET_LOCK('loadline settings', 0), GET_LOCK('loadline %u', 0), 0))",
                     owner, owner);
    return !rows || rows->len != 1 || g_strcmp0(*(GStrv)rows->pdata[0], "0") != 0;
}

const DriverSettings mysql_settings = {
    .read = read_settings,
    .find_scope = find_scope,
    .write = write_setting,
    .lock = lock,
    .find_linked = find_linked,
    .destructive = "^(expire_logs_days|binlog_expire_logs_seconds|max_binlog_total_size"
                   "|binlog_space_limit|gtid_(purged|binlog_state|slave_pos))$",
    .identity = (const char *const[]){"port", "datadir", NULL},
    .allocator = "version_malloc_library",
    .incidental = "gtid_(?!mode|strict|consistency)|^(version|build_id|innodb_version|hostname"
                  "|timestamp|system_time_zone|relay_log|log_error|log_bin_index|relay_log_index"
                  "|open_files_limit)$|^version_(comment|source)|^report_|^rand_seed"
                  "|^wsrep_(node|start_position|cluster)|^group_replication_group_"
                  "|(^|_)(port|socket|address|file|filename|basename|path|uuid|uid|id)$|dir$",
};
