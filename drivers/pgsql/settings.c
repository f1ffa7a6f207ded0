/* The run-time parameters. Where it can be, one is set for our own connections, in their start-up
 * packet. The others need ALTER SYSTEM, which outlives both loadline and the server. */
#include "settings.h"

#include "base/clock.h"
#include "base/units.h"
#include "pgsql/pgsql.h"

enum { RELOAD_TRIES = 500, RELOAD_PAUSE_US = 10000, LOCK_CLASS = 0x4c644c6e };

static void read_number(Setting *setting, const char *count, const char *unit)
{
    g_autofree char *one = g_strconcat(g_ascii_isdigit(*unit) ? "" : "1", unit, NULL);
    uint64_t whole;
    if (units_parse_size(one, &whole, NULL)) {
        setting->unit = (double)whole;
    } else if (units_parse_duration(one, &whole, NULL)) {
        setting->unit = clock_seconds(whole);
        setting->is_time = true;
    }
    setting->number = g_ascii_strtod(count, NULL) * setting->unit;
}

static GPtrArray *read_settings(Client *client, GError **error)
{
    enum { NAME, VALUE, COUNT, UNIT, FILE_NAME, COLUMNS };
    g_autoptr(GPtrArray) rows = client_query(
        client, error,
        "SELECT name, current_setting(name), setting, unit, sourcefile FROM pg_settings");
    GPtrArray *settings = rows ? settings_new() : NULL;
    for (guint i = 0; rows && i < rows->len; i++) {
        GStrv row = rows->pdata[i];
        if (g_strv_length(row) != COLUMNS)
            continue;
        Setting *setting = settings_add(settings, row[NAME], row[VALUE]);
        setting->is_reset = !g_str_has_suffix(row[FILE_NAME], "postgresql.auto.conf");
        if (*row[UNIT])
            read_number(setting, row[COUNT], row[UNIT]);
    }
    return settings;
}

/* The first column of the one row, or "" if there is no such thing. */
static char *ask(Client *client, const char *sql, GError **error)
{
    g_autoptr(GPtrArray) rows = client_query(client, error, "%s", sql);
    if (!rows)
        return NULL;
    return g_strdup(rows->len == 1 && *(GStrv)rows->pdata[0] ? *(GStrv)rows->pdata[0] : "");
}

static char *quote(Client *client, const char *text)
{
    char *escaped = PQescapeLiteral(pgsql_connection(client_link(client)), text, strlen(text));
    char *copy = g_strdup(escaped ? escaped : "NULL");
    PQfreemem(escaped);
    return copy;
}

static bool find_scope(Client *client, const Setting *setting, SettingScope *scope, GError **error)
{
    g_autofree char *name = quote(client, setting->name);
    g_autofree char *sql = g_strconcat("SELECT context FROM pg_settings WHERE name = ", name, NULL);
    g_autofree char *context = ask(client, sql, error);
    if (!context)
        return false;
    if (g_str_equal(context, "internal"))
        return error_failed(error, "it is fixed when the server is built or initialised");
    *scope = g_str_equal(context, "postmaster") ? SETTING_STATIC
             : g_str_equal(context, "sighup")   ? SETTING_GLOBAL
                                                : SETTING_SESSION;
    if (*scope != SETTING_GLOBAL)
        return true;
    /* Without this, a value could be written that would come into force only at a later reload. */
    g_autofree char *may_reload =
        ask(client, "SELECT has_function_privilege('pg_reload_conf()', 'EXECUTE')", error);
    return may_reload && (g_str_equal(may_reload, "t") ||
                          error_failed(error, "permission denied: it needs a superuser, or the "
                                              "privileges for ALTER SYSTEM and pg_reload_conf()"));
}

/* The postmaster reads the files first, so once this backend has, every later one has the value. */
static bool reload(Client *client, GError **error)
{
    static const char time_sql[] = "SELECT pg_conf_load_time()";
    g_autofree char *before = ask(client, time_sql, error);
    g_autofree char *sent = before ? ask(client, "SELECT pg_reload_conf()", error) : NULL;
    for (int tries = 0; sent && tries < RELOAD_TRIES; tries++, g_usleep(RELOAD_PAUSE_US)) {
        g_autofree char *now = ask(client, time_sql, error);
        if (!now || !g_str_equal(now, before))
            return now != NULL;
    }
    return sent && error_failed(error, "%s did not read its configuration again: see its log",
                                client_name(client));
}

/* What the files say and the server may not have taken up, as rows {name, value, whether that is
 * certain}. Values are spelt in many ways, so only files that were written since the last reload
 * count. The format's argument tells whether the server is to be restarted. */
#define STAGED_SQL                                                                                 \
    "WITH lines AS (SELECT DISTINCT ON (lower(name)) lower(name) AS key, setting AS value,"        \
    " sourcefile AS file FROM pg_file_settings ORDER BY lower(name), seqno DESC)"                  \
    " SELECT name, value, pending_restart OR file IS DISTINCT FROM sourcefile"                     \
    " FROM pg_settings LEFT JOIN lines ON key = lower(name)"                                       \
    " WHERE (context <> 'postmaster' OR %s) AND (source = 'configuration file'"                    \
    " OR key IS NOT NULL AND source IN ('default', 'environment variable'))"                       \
    " AND (pending_restart OR date_trunc('second', pg_conf_load_time()) <= greatest("              \
    "(pg_stat_file(file)).modification, (pg_stat_file(sourcefile, true)).modification))"           \
    " UNION ALL SELECT setting, '', true FROM pg_settings"                                         \
    " WHERE name IN ('hba_file', 'ident_file')"                                                    \
    " AND (pg_stat_file(setting, true)).modification > pg_conf_load_time() ORDER BY 1"

/* ALTER SYSTEM could overwrite a change that the user has written down for later, and a reload or
 * a restart would put all the others in force. */
static bool check_safe(Client *client, const char *name, G_GNUC_UNUSED const char *value,
                       GError **error)
{
    enum { NAME, VALUE, IS_CERTAIN };
    SettingScope scope = SETTING_SESSION;
    g_autoptr(GPtrArray) settings = read_settings(client, error);
    const Setting *setting = settings ? settings_find(settings, name) : NULL;
    if (!settings || (setting && !find_scope(client, setting, &scope, error)))
        return false;
    if (scope == SETTING_SESSION)
        return true;
    g_autoptr(GPtrArray) rows =
        client_query(client, error, STAGED_SQL, scope == SETTING_STATIC ? "true" : "false");
    if (!rows) {
        g_prefix_error(error, "cannot look for staged changes, which needs a superuser: ");
        return false;
    }
    g_autoptr(GString) staged = g_string_new(NULL);
    for (guint i = 0; i < rows->len; i++) {
        GStrv row = rows->pdata[i];
        const Setting *now = settings_find(settings, row[NAME]);
        if (!now || g_str_equal(row[IS_CERTAIN], "t") || !setting_equals(now, row[VALUE]))
            g_string_append_printf(staged, "%s%s", staged->len ? ", " : "", row[NAME]);
    }
    return staged->len == 0 ||
           error_failed(error,
                        "%s has changes that are written but not yet in force, to %s. The run "
                        "would erase or apply them: %s first, or take them back",
                        client_name(client), staged->str,
                        scope == SETTING_STATIC ? "restart the server"
                                                : "reload its configuration");
}

static bool write_setting(Client *client, const char *name, const char *value, GError **error)
{
    g_autofree char *literal = value ? quote(client, value) : g_strdup("DEFAULT");
    g_autoptr(GPtrArray) done =
        client_query(client, error, "ALTER SYSTEM SET %s = %s", name, literal);
    return done && reload(client, error);
}

static char *url_text(const char *given, json_t *values)
{
    GString *text = g_string_new(given ? given : g_getenv("PGOPTIONS"));
    FOR_EACH_MEMBER (name, value, values) {
        g_string_append_printf(text, " -c %s=", name);
        for (const char *c = json_string_value(value); *c; c++)
            g_string_append_printf(text, "%s%c", *c == '\\' || g_ascii_isspace(*c) ? "\\" : "", *c);
    }
    return g_string_free(text, FALSE);
}

/* An advisory lock excludes others only within its database, but pg_locks shows those of all. So
 * each owner takes its own, and then looks for any other. Behind a pooler, whose process ids are
 * made up, a lock would outlast our connection. */
static bool lock(Client *client, uint32_t owner)
{
    g_autofree char *sql = g_strdup_printf(
        "SELECT CASE WHEN pg_backend_pid() <> %d THEN true"
        " WHEN pg_try_advisory_lock_shared(%d, %u) THEN NOT EXISTS (SELECT 1 FROM pg_locks"
        " WHERE locktype = 'advisory' AND classid = %d AND objid <> %u) END",
        PQbackendPID(pgsql_connection(client_link(client))), LOCK_CLASS, owner / 2, LOCK_CLASS,
        owner / 2);
    g_autofree char *answer = ask(client, sql, NULL);
    return g_strcmp0(answer, "f") != 0;
}

const DriverSettings pgsql_settings = {
    .read = read_settings,
    .find_scope = find_scope,
    .write = write_setting,
    .url_option = "options",
    .url_text = url_text,
    .lock = lock,
    .check_safe = check_safe,
    .destructive = "^(max_slot_wal_keep_size|wal_keep_size|idle_replication_slot_timeout"
                   "|zero_damaged_pages)$",
    .identity = (const char *const[]){"port", "unix_socket_directories", "data_directory", NULL},
    .incidental = "^(port|listen_addresses|application_name|cluster_name|primary_slot_name"
                  "|num_os_semaphores)$|^server_version|^shared_memory_size"
                  "|_(file|filename|dir|directory|directories)$",
};
