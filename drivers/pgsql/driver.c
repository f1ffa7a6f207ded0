#include "pgsql/pgsql.h"

static const char *library(void)
{
    int version = PQlibVersion();
    g_autofree char *name = g_strdup_printf("libpq %d.%d", version / 10000, version % 10000);
    return g_intern_string(name);
}

const Driver pgsql_driver = {
    .name = "pgsql",
    .schemes = (const char *const[]){"postgresql", "postgres", NULL},
    .url_options = pgsql_connect_options,
    .default_port = 5432,
    .dialect = DIALECT_SQL,
    .library = library,
    .configure = pgsql_connect_configure,
    .links = &pgsql_links,
    .admin = &pgsql_admin,
    .tables = &pgsql_tables,
    .sandbox = &pgsql_sandbox,
};
