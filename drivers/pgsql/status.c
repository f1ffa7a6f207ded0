/* The pg_stat_* views, in one statement whatever columns this version gives them. */
#include "client.h"
#include "pgsql/pgsql.h"

static const struct {
    int since; /* as PQserverVersion() */
    const char *view;
    const char *condition;
    const char *source; /* where that is not the view itself */
} views[] = {
    {0, "pg_stat_database", "datname = current_database()"},
    {0, "pg_stat_bgwriter", "true"},
    {0, "pg_stat_user_tables", "true"},
    {130000, "pg_stat_slru", "true"},
    {140000, "pg_stat_wal", "true"},
    {160000, "pg_stat_io", "true"},
    {170000, "pg_stat_checkpointer", "true"},
    {180000, "pg_stat_wal", "true",
     "(SELECT fsyncs AS wal_sync, writes AS wal_write FROM pg_stat_io WHERE object = 'wal')"},
};

/* These columns are ids and levels, not totals. */
#define LEVELS "^(datid|relid|numbackends|op_bytes|n_(live|dead)_tup|n_.*_since_.*)$"

bool pgsql_read_status(Client *client, json_t *status, GError **error)
{
    int version = PQserverVersion(pgsql_connection(client_link(client)));
    g_autoptr(GString) parts = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(views); i++)
        if (version >= views[i].since)
            g_string_append_printf(parts, "%sSELECT '%s', to_json(v) FROM %s v WHERE %s",
                                   i ? " UNION ALL " : "", views[i].view,
                                   views[i].source ? views[i].source : views[i].view,
                                   views[i].condition);
    /* This statement reads the catalog, and the flush keeps those pages out of the window. */
    g_autoptr(GPtrArray) rows = client_query(
        client, error,
        "SELECT name || '.' || key, sum(value::text::numeric)%s FROM (%s) AS views (name, columns),"
        " json_each(columns) WHERE json_typeof(value) = 'number' AND key !~ '" LEVELS
        "' GROUP BY 1",
        version >= 150000 ? ", pg_stat_force_next_flush()" : "", parts->str);
    for (guint i = 0; rows && i < rows->len; i++) {
        char **row = rows->pdata[i];
        if (g_strv_length(row) >= 2)
            driver_add_status(status, row[0], row[1]);
    }
    return rows != NULL;
}

/* Newer versions write WalSync for WALSync. A commit that waits for the lock WALWrite waits for
 * another's sync, which will cover it too. */
static SessionState state_of_wait(const char *wait)
{
    static const struct {
        const char *pattern;
        SessionState state;
    } waits[] = {
        {"client:*", SESSION_IDLE},     {"lock:*", SESSION_LOCK},
        {"io:*read", SESSION_READ},     {"io:aioiocompletion", SESSION_READ},
        {"ipc:bufferio", SESSION_READ}, {"io:*sync", SESSION_SYNC},
        {"*:walwrite", SESSION_SYNC},
    };
    g_autofree char *lower = g_ascii_strdown(wait, -1);
    for (size_t i = 0; i < G_N_ELEMENTS(waits); i++)
        if (g_pattern_match_simple(waits[i].pattern, lower))
            return waits[i].state;
    return *wait ? SESSION_OTHER_WAIT : SESSION_RUNNING;
}

/* Unlike pg_stat_activity, its function reads no page, which would count as the load's. */
bool pgsql_read_sessions(Client *client, GArray *sessions, GError **error)
{
    enum { PID, IS_LIKE_OURS, STATE, WAIT, COLUMNS };
    g_autoptr(GPtrArray) rows = client_query(
        client, error,
        "SELECT s.pid, s.application_name = me.application_name AND s.usesysid = me.usesysid AND "
        "s.backend_start > me.backend_start, s.state, s.wait_event_type || ':' || s.wait_event "
        "FROM pg_stat_get_activity(NULL) s, pg_stat_get_activity(pg_backend_pid()) me "
        "WHERE s.backend_type = 'client backend' AND s.pid <> me.pid");
    for (guint i = 0; rows && i < rows->len; i++) {
        char **row = rows->pdata[i];
        if (g_strv_length(row) != COLUMNS)
            continue;
        ServerSession session = {g_ascii_strtoull(row[PID], NULL, 10), *row[IS_LIKE_OURS] == 't',
                                 state_of_wait(row[WAIT]), g_intern_string(row[WAIT])};
        if (session.state == SESSION_IDLE && g_str_has_prefix(row[STATE], "idle in transaction"))
            session.state = SESSION_BETWEEN;
        g_array_append_val(sessions, session);
    }
    return rows != NULL;
}
