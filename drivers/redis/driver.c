#include "redis/node.h"
#include "redis/redis.h"

#include <hiredis/hiredis.h>

static const char *library(void)
{
    return "hiredis " G_STRINGIFY(HIREDIS_MAJOR) "." G_STRINGIFY(HIREDIS_MINOR) "." G_STRINGIFY(
        HIREDIS_PATCH);
}

static bool configure(Endpoint *endpoint, GError **error)
{
    const char *database = endpoint->database;
    if (database && !g_ascii_string_to_unsigned(database, 10, 0, INT32_MAX, NULL, NULL))
        return error_usage(error, "a Redis database is a number, as in redis://HOST/0, not '%s'",
                           database);
    const char *cluster = endpoint_option(endpoint, "cluster");
    if (cluster && !g_str_equal(cluster, "yes") && !g_str_equal(cluster, "no"))
        return error_usage(error, "cluster= takes yes or no, not '%s'", cluster);
    if (!endpoint->password)
        endpoint->password = g_strdup(g_getenv("REDISCLI_AUTH"));
    redis_eviction_configure(endpoint);
    return redis_tls_configure(endpoint, error);
}

const Driver redis_driver = {
    .name = "redis",
    .schemes = (const char *const[]){"redis", "rediss", "valkey", "valkeys", NULL},
    .url_options = (const char *const[]){"cacert", "cert", "key", "cluster", NULL},
    .default_port = 6379,
    .dialect = DIALECT_COMMANDS,
    .can_pipeline = true,
    .library = library,
    .configure = configure,
    .links = &redis_links,
    .admin = &redis_admin,
    .tables = &redis_tables,
    .sandbox = &redis_sandbox,
};
