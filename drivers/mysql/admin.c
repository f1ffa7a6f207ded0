/* The blocking half: what the server is, and what it has room for. */
#include "mysql/library.h"
#include "mysql/mysql_driver.h"
#include "settings.h"

#include <inttypes.h>
#include <string.h>

enum { LIMIT_TRIES = 10, LIMIT_PAUSE_US = 50000 };

static bool describe(Client *client, json_t *facts, GError **error)
{
    g_autoptr(GPtrArray) settings = mysql_settings.read(client, error);
    if (!settings)
        return false;
    const Setting *found = settings_find(settings, "version");
    const char *version = found ? found->value : NULL;
    MysqlLink *link = (MysqlLink *)client_link(client);
    json_object_set_new(facts, "product",
                        json_string(version && strstr(version, "MariaDB") ? "MariaDB" : "MySQL"));
    json_object_set_new(facts, "version", json_text(version));
    json_object_set_new(facts, "transport", json_string(link->endpoint->socket ? "socket" : "tcp"));
    json_object_set_new(facts, "cipher", json_text(mysql_library_cipher(link)));
    settings_record(&mysql_settings, settings, facts);
    return true;
}

typedef struct {
    const char *setting;
    const char *what;
    const char *otherwise;
    uint64_t allowed;
    uint64_t used;
    uint64_t needed;
} Limit;

/* The session's value is the account's own limit if it has one, else the global one, from which
 * MariaDB exempts its administrators. */
static bool read_user_limit(Client *client, Limit *limit, GError **error)
{
    /* Few servers have a limit, and a SHOW leaves their count of selects to the load. */
    g_autoptr(GPtrArray) limited = client_query(
        client, error,
        "SHOW SESSION VARIABLES WHERE Variable_name = 'max_user_connections' AND Value <> '0'");
    if (!limited || limited->len == 0)
        return limited != NULL;
    g_autoptr(GPtrArray) rows = client_query(
        client, error,
        "SELECT @@max_user_connections, (SELECT COUNT(*) FROM information_schema.processlist"
        "  WHERE user = SUBSTRING_INDEX(USER(), '@', 1)),"
        " VERSION() LIKE '%%MariaDB%%' AND @@max_user_connections = @@global.max_user_connections"
        "  AND EXISTS (SELECT 1 FROM information_schema.user_privileges"
        "   WHERE privilege_type IN ('SUPER', 'CONNECTION ADMIN')"
        "   AND REPLACE(grantee, '''', '') = CURRENT_USER())");
    if (!rows)
        return false;
    char **row = rows->len == 1 ? rows->pdata[0] : NULL;
    if (row && g_strv_length(row) == 3 && !g_str_equal(row[2], "1")) {
        limit->allowed = g_ascii_strtoull(row[0], NULL, 10);
        limit->used = g_ascii_strtoull(row[1], NULL, 10);
    }
    return true;
}

static uint64_t read_limit(GHashTable *variables, const char *name)
{
    return g_hash_table_contains(variables, name) ? mysql_variables_number(variables, name)
                                                  : UINT64_MAX;
}

/* Leaves `exceeded` alone when there is room. */
static bool find_exceeded(Client *client, uint64_t connections, uint64_t prepared, Limit *exceeded,
                          GError **error)
{
    g_autoptr(GHashTable) now = mysql_variables_read(
        client,
        "'max_connections', 'threads_connected', 'max_prepared_stmt_count', 'prepared_stmt_count'",
        error);
    if (!now)
        return false;
    Limit limits[] = {
        {"max_user_connections", "connections for this user", "lower --threads", UINT64_MAX, 0,
         connections},
        {"max_connections", "connections", "lower --threads", read_limit(now, "max_connections"),
         mysql_variables_number(now, "threads_connected"), connections},
        {"max_prepared_stmt_count", "prepared statements", "use --protocol text",
         read_limit(now, "max_prepared_stmt_count"),
         mysql_variables_number(now, "prepared_stmt_count"), prepared},
    };
    if (!read_user_limit(client, &limits[0], error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++)
        if (limits[i].needed > 0 && limits[i].used + limits[i].needed > limits[i].allowed)
            *exceeded = limits[i];
    return true;
}

static bool check_limits(Client *client, uint64_t connections, uint64_t prepared, GError **error)
{
    for (int tries = 1;; tries++) {
        Limit limit = {0};
        if (!find_exceeded(client, connections, prepared, &limit, error))
            return false;
        if (!limit.setting)
            return true;
        if (limit.needed >= limit.allowed || tries == LIMIT_TRIES)
            return error_failed(error,
                                "%s allows %" PRIu64 " %s, has %" PRIu64 " in use, and the run "
                                "needs %" PRIu64 " more: raise %s to at least %" PRIu64 " or %s",
                                client_name(client), limit.allowed, limit.what, limit.used,
                                limit.needed, limit.setting, limit.used + limit.needed,
                                limit.otherwise);
        /* The server goes on counting a closed connection for a moment. */
        g_usleep(LIMIT_PAUSE_US);
    }
}

static double read_number(Client *client, const char *show)
{
    g_autoptr(GPtrArray) rows = client_query(client, NULL, "%s", show);
    bool has_row = rows && rows->len == 1 && g_strv_length(rows->pdata[0]) == 2;
    return has_row ? floor(g_ascii_strtod(((char **)rows->pdata[0])[1], NULL)) : (double)NAN;
}

/* Uptime is the server's clock less its start, in whole seconds. So the start is known exactly if
 * the clock shows the same second before and after. SHOW leaves the counts of SELECT alone. */
static void read_start(Client *client, ServerStart *start)
{
    static const char clock[] = "SHOW SESSION VARIABLES LIKE 'timestamp'";
    for (int tries = 0; tries < 3; tries++) {
        double now_s = read_number(client, clock);
        start->uptime_s = read_number(client, "SHOW GLOBAL STATUS LIKE 'Uptime'");
        if (isnan(start->uptime_s) || isnan(now_s))
            return;
        if (read_number(client, clock) == now_s) {
            g_snprintf(start->id, sizeof start->id, "%.0f", now_s - start->uptime_s);
            return;
        }
    }
}

const DriverAdmin mysql_admin = {
    .describe = describe,
    .read_counters = mysql_pool_read_counters,
    .read_start = read_start,
    .read_status = mysql_status_read,
    .read_sessions = mysql_status_read_sessions,
    .ping = "DO 0",
    .process_names = "mariadbd|mysqld",
    .check_limits = check_limits,
    .pool_setting = "innodb_buffer_pool_size",
    .read_pool = mysql_pool_read,
    .resizes_online = true,
    .settings = &mysql_settings,
};
