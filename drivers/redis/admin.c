#include "client.h"
#include "redis/link.h"
#include "settings.h"

#include <inttypes.h>
#include <string.h>

/* Managed servers and ACLs often withhold INFO and CONFIG, which need not stop a measurement. */
static bool forgive_refusal(Client *client, GError *problem, GError **error)
{
    const Link *link = client_link(client);
    if (link->fd >= 0 && link->fault.class == FAULT_FATAL &&
        error_status(problem) == STATUS_FAILED) {
        g_error_free(problem);
        return true;
    }
    g_propagate_error(error, problem);
    return false;
}

char *redis_read_info(Client *client, const char *section, GError **error)
{
    GError *problem = NULL;
    g_autoptr(GPtrArray) rows =
        client_command(client, (const char *[]){"INFO", section, NULL}, &problem);
    if (!rows && !forgive_refusal(client, problem, error))
        return NULL;
    return g_strdup(rows && rows->len ? *(GStrv)rows->pdata[0] : "");
}

/* NULL if there is no such field. */
static char *info_text(const char *info, const char *field)
{
    g_autofree char *start = g_strdup_printf("\n%s:", field);
    const char *value = strstr(info, start);
    if (!value)
        return NULL;
    value += strlen(start);
    return g_strndup(value, strcspn(value, "\r\n"));
}

uint64_t redis_info_number(const char *info, const char *field)
{
    g_autofree char *text = info_text(info, field);
    return text ? g_ascii_strtoull(text, NULL, 10) : 0;
}

/* None if the server withholds them. */
static GPtrArray *read_optional_settings(Client *client, GError **error)
{
    GError *problem = NULL;
    GPtrArray *settings = redis_settings.read(client, &problem);
    return settings ? settings : forgive_refusal(client, problem, error) ? settings_new() : NULL;
}

static bool count_master(G_GNUC_UNUSED Client *client, void *count, G_GNUC_UNUSED GError **error)
{
    ++*(unsigned *)count;
    return true;
}

static bool describe(Client *client, json_t *facts, GError **error)
{
    g_autofree char *info = redis_read_info(client, "server", error);
    g_autoptr(GPtrArray) settings = info ? read_optional_settings(client, error) : NULL;
    unsigned masters = 0;
    if (!settings || !redis_each_master(client, count_master, &masters, error))
        return false;
    const RedisLink *link = (const RedisLink *)client_link(client);
    g_autofree char *count = g_strdup_printf("%u", masters);
    if (link->cluster)
        settings_add(settings, "cluster-masters", count);

    /* Valkey also gives the redis_version that it was forked from. */
    g_autofree char *valkey = info_text(info, "valkey_version");
    g_autofree char *redis = info_text(info, "redis_version");
    const SSL *tls = link->node->tls;
    json_object_set_new(facts, "product", json_string(valkey ? "Valkey" : "Redis"));
    json_object_set_new(facts, "version", json_text(valkey ? valkey : redis));
    json_object_set_new(facts, "transport", json_string(link->node->port ? "tcp" : "socket"));
    json_object_set_new(facts, "cipher", json_text(tls ? SSL_get_cipher_name(tls) : NULL));
    settings_record(&redis_settings, settings, facts);
    return true;
}

static bool add_counters(Client *client, void *data, GError **error)
{
    PoolCounters *counters = data;
    g_autofree char *info = redis_read_info(client, "stats", error);
    if (!info)
        return false;
    uint64_t misses = redis_info_number(info, "keyspace_misses");
    counters->requests += redis_info_number(info, "keyspace_hits") + misses;
    counters->misses += misses;
    return true;
}

static bool read_counters(Client *client, PoolCounters *counters, GError **error)
{
    *counters = (PoolCounters){0};
    return redis_each_master(client, add_counters, counters, error);
}

/* INFO does not say which fields are totals. These sections hold them, among these levels. */
#define TOTAL_SECTIONS "^# (Stats|CPU|Commandstats|Errorstats)$"
#define LEVELS                                                                                     \
    "^(instantaneous_|current_|latest_|pubsub|tracking_|migrate_|slave_expires|io_threads_active)" \
    "|_(perc|per_call|max)$"

/* A line is NAME:VALUE, or such as cmdstat_get:calls=1,usec=2. */
static void add_info_line(json_t *status, const GRegex *levels, const char *line)
{
    g_auto(GStrv) parts = g_strsplit_set(line, ":,", -1);
    for (guint i = 1; parts[0] && parts[i]; i++) {
        g_auto(GStrv) pair = g_strsplit(parts[i], "=", 2);
        bool is_pair = g_strv_length(pair) == 2;
        g_autofree char *name = g_strconcat(parts[0], is_pair ? "." : NULL, pair[0], NULL);
        if (!g_regex_match(levels, name, 0, NULL))
            driver_add_status(status, name, is_pair ? pair[1] : parts[i]);
    }
}

static bool add_status(Client *client, void *status, GError **error)
{
    g_autofree char *info = redis_read_info(client, "all", error);
    if (!info)
        return false;
    g_autoptr(GRegex) levels = g_regex_new(LEVELS, G_REGEX_RAW, 0, NULL);
    g_auto(GStrv) lines = g_strsplit(info, "\r\n", -1);
    bool has_totals = false;
    for (char **line = lines; *line; line++) {
        if (**line == '#')
            has_totals = g_regex_match_simple(TOTAL_SECTIONS, *line, G_REGEX_RAW, 0);
        else if (has_totals)
            add_info_line(status, levels, *line);
    }
    return true;
}

static bool read_status(Client *client, json_t *status, GError **error)
{
    return redis_each_master(client, add_status, status, error);
}

/* Redis runs one command at a time, so it tells only how long ago each client sent one. A client
 * that only watches the server is not active. */
static bool read_sessions(Client *client, GArray *sessions, GError **error)
{
    g_autoptr(GPtrArray) rows =
        client_command(client, (const char *[]){"CLIENT", "LIST", "TYPE", "normal", NULL}, error);
    g_auto(GStrv) lines = rows && rows->len ? g_strsplit(*(GStrv)rows->pdata[0], "\n", -1) : NULL;
    bool is_newer = false; /* they come in the order in which they connected */
    for (char **line = lines; line && *line && g_str_has_prefix(*line, "id="); line++) {
        bool is_active =
            g_regex_match_simple(" idle=[01] .* cmd=(?!info|client|config)", *line, G_REGEX_RAW, 0);
        ServerSession session = {g_ascii_strtoull(*line + strlen("id="), NULL, 10), is_newer,
                                 is_active ? SESSION_BETWEEN : SESSION_IDLE};
        if (!is_newer && strstr(*line, " cmd=client") && strstr(*line, " idle=0 "))
            is_newer = true;
        else
            g_array_append_val(sessions, session);
    }
    return rows != NULL;
}

static bool check_room(Client *client, void *data, GError **error)
{
    uint64_t wanted = *(const uint64_t *)data;
    g_autofree char *info = redis_read_info(client, "clients", error);
    if (!info)
        return false;
    uint64_t allowed = redis_info_number(info, "maxclients");
    uint64_t used = redis_info_number(info, "connected_clients") +
                    redis_info_number(info, "cluster_connections");
    if (allowed && used + wanted > allowed)
        return error_failed(error,
                            "%s allows %" PRIu64 " connections, has %" PRIu64 " in use, and the "
                            "run needs %" PRIu64 " more: raise maxclients or lower --threads",
                            client_name(client), allowed, used, wanted);
    return true;
}

/* In a cluster each link connects to every master. */
static bool check_limits(Client *client, uint64_t connections, G_GNUC_UNUSED uint64_t prepared,
                         GError **error)
{
    return redis_each_master(client, check_room, &connections, error);
}

static bool read_pool(Client *client, PoolState *state, GError **error)
{
    g_autofree char *info = redis_read_info(client, "memory", error);
    if (!info)
        return false;
    uint64_t limit = redis_info_number(info, "maxmemory");
    /* Eviction holds the server just under its limit. */
    bool is_full = limit && redis_info_number(info, "used_memory") >= limit - limit / 50;
    *state = (PoolState){limit, .granule_bytes = 1, .is_full = is_full};
    return true;
}

static void read_start(Client *client, ServerStart *start)
{
    g_autofree char *info = redis_read_info(client, "server", NULL);
    g_autofree char *id = info ? info_text(info, "run_id") : NULL;
    if (!id)
        return;
    g_strlcpy(start->id, id, sizeof start->id);
    start->uptime_s = (double)redis_info_number(info, "uptime_in_seconds");
}

const DriverAdmin redis_admin = {
    .describe = describe,
    .read_counters = read_counters,
    .read_start = read_start,
    .read_status = read_status,
    .read_sessions = read_sessions,
    .ping = "PING",
    .process_names = "redis-server|valkey-server",
    .check_limits = check_limits,
    .pool_setting = "maxmemory",
    .read_pool = read_pool,
    .settings = &redis_settings,
};
