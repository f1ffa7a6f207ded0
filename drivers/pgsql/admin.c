#include "client.h"
#include "pgsql/pgsql.h"
#include "settings.h"

#include <inttypes.h>

/* Fills `numbers` from the one row that `sql` returns. */
static bool read_numbers(Client *client, const char *sql, uint64_t *numbers, size_t count,
                         GError **error)
{
    g_autoptr(GPtrArray) rows = client_query(client, error, "%s", sql);
    if (!rows)
        return false;
    if (rows->len != 1 || g_strv_length(rows->pdata[0]) != count)
        return error_failed(error, "%s does not answer as PostgreSQL does: %s", client_name(client),
                            sql);
    for (size_t i = 0; i < count; i++)
        numbers[i] = g_ascii_strtoull(((GStrv)rows->pdata[0])[i], NULL, 10);
    return true;
}

/* A pooler makes up the process id that it gives its clients. */
static bool find_pooler(Client *client, bool *has_pooler, GError **error)
{
    uint64_t backend;
    if (!read_numbers(client, "SELECT pg_backend_pid()", &backend, 1, error))
        return false;
    *has_pooler = backend != (uint64_t)PQbackendPID(pgsql_connection(client_link(client)));
    return true;
}

static bool describe(Client *client, json_t *facts, GError **error)
{
    g_autoptr(GPtrArray) settings = pgsql_settings.read(client, error);
    bool has_pooler;
    if (!settings || !find_pooler(client, &has_pooler, error))
        return false;
    settings_add(settings, "pooler", has_pooler ? "yes" : "no");

    PGconn *connection = pgsql_connection(client_link(client));
    bool has_socket = client_endpoint(client)->socket;
    json_object_set_new(facts, "product", json_string("PostgreSQL"));
    json_object_set_new(facts, "version",
                        json_text(PQparameterStatus(connection, "server_version")));
    json_object_set_new(facts, "transport", json_string(has_socket ? "socket" : "tcp"));
    json_object_set_new(facts, "cipher", json_text(PQsslAttribute(connection, "cipher")));
    settings_record(&pgsql_settings, settings, facts);
    return true;
}

/* A backend hands in its last counts as it exits, a moment after its client has gone, and only then
 * leaves numbackends. So the counters are read once that has stood still. */
static bool read_counters(Client *client, PoolCounters *counters, GError **error)
{
    enum { BACKENDS, HITS, READS, COLUMNS };
    enum { PAUSE_US = 20000, MAX_TRIES = 100 };
    uint64_t row[COLUMNS] = {UINT64_MAX};
    for (int tries = 0; tries < MAX_TRIES; tries++) {
        uint64_t backends = row[BACKENDS];
        if (!read_numbers(client,
                          "SELECT numbackends, blks_hit, blks_read FROM pg_stat_database "
                          "WHERE datname = current_database()",
                          row, COLUMNS, error))
            return false;
        if (row[BACKENDS] >= backends)
            break;
        g_usleep(PAUSE_US);
    }
    *counters = (PoolCounters){row[HITS] + row[READS], row[READS], row[READS]};
    return true;
}

/* Each row is a limit: what to raise, how many it allows, and how many are in use. Other users'
 * sessions show no backend_type to an ordinary user. */
static const char limits_sql[] =
    "WITH sessions AS (SELECT * FROM pg_stat_activity WHERE datid IS NOT NULL AND usesysid IS NOT "
    "NULL AND coalesce(backend_type, 'client backend') = 'client backend'), "
    "me AS (SELECT * FROM pg_roles WHERE rolname = session_user) "
    "SELECT 'max_connections', current_setting('max_connections')::int - CASE WHEN rolsuper THEN 0 "
    "ELSE current_setting('superuser_reserved_connections')::int END, "
    "(SELECT count(*) FROM sessions) FROM me "
    "UNION ALL SELECT 'the CONNECTION LIMIT of role ' || rolname, rolconnlimit, "
    "(SELECT count(*) FROM sessions WHERE usesysid = me.oid) FROM me "
    "WHERE rolconnlimit >= 0 AND NOT rolsuper "
    "UNION ALL SELECT 'the CONNECTION LIMIT of database ' || datname, datconnlimit, "
    "(SELECT count(*) FROM sessions WHERE datid = d.oid) FROM pg_database d, me "
    "WHERE datname = current_database() AND datconnlimit >= 0 AND NOT rolsuper";

static bool check_limits(Client *client, uint64_t connections, G_GNUC_UNUSED uint64_t prepared,
                         GError **error)
{
    bool has_pooler;
    if (!find_pooler(client, &has_pooler, error))
        return false;
    /* Our connections end at the pooler, whose own limits cannot be asked for. */
    if (has_pooler)
        return true;
    g_autoptr(GPtrArray) rows = client_query(client, error, "%s", limits_sql);
    for (guint i = 0; rows && i < rows->len; i++) {
        GStrv row = rows->pdata[i];
        if (g_strv_length(row) == 3 &&
            g_ascii_strtoull(row[2], NULL, 10) + connections > g_ascii_strtoull(row[1], NULL, 10))
            return error_failed(error,
                                "%s allows %s connections, has %s in use, and the run needs "
                                "%" PRIu64 " more: raise %s or lower --threads",
                                client_name(client), row[1], row[2], connections, row[0]);
    }
    return rows;
}

static bool read_pool(Client *client, PoolState *state, GError **error)
{
    uint64_t row[2];
    if (!read_numbers(client,
                      "SELECT pg_size_bytes(current_setting('shared_buffers')), "
                      "current_setting('block_size')",
                      row, G_N_ELEMENTS(row), error))
        return false;
    *state = (PoolState){.bytes = row[0], .granule_bytes = row[1]};
    return true;
}

/* When one of its processes crashes, the postmaster stays and starts all the others again. */
static void read_start(Client *client, ServerStart *start)
{
    g_autoptr(GPtrArray) rows = client_query(
        client, NULL,
        "SELECT extract(epoch FROM t), extract(epoch FROM clock_timestamp() - t) FROM (SELECT "
        "greatest(pg_postmaster_start_time(), (SELECT max(backend_start) FROM "
        "pg_stat_get_activity(NULL) WHERE backend_type = 'checkpointer')) AS t) AS start");
    char **row = rows && rows->len == 1 ? rows->pdata[0] : NULL;
    if (!row || g_strv_length(row) != 2)
        return;
    g_strlcpy(start->id, row[0], sizeof start->id);
    start->uptime_s = g_ascii_strtod(row[1], NULL);
}

const DriverAdmin pgsql_admin = {
    .describe = describe,
    .read_counters = read_counters,
    .read_start = read_start,
    .read_status = pgsql_read_status,
    .read_sessions = pgsql_read_sessions,
    .ping = "SELECT",
    .process_names = "postgres|postmaster",
    .check_limits = check_limits,
    .pool_setting = "shared_buffers",
    .read_pool = read_pool,
    .settings = &pgsql_settings,
};
