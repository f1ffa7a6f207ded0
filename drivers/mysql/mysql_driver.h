/* The parts of the driver for MySQL and MariaDB. */
#pragma once

#include "client.h"
#include "driver.h"

extern const Driver mysql_driver;
extern const DriverLinks mysql_links;
extern const DriverAdmin mysql_admin;
extern const DriverTables mysql_tables;
extern const DriverSandbox mysql_sandbox;
extern const DriverSettings mysql_settings;

/* SHOW GLOBAL STATUS, for DriverAdmin. */
bool mysql_status_read(Client *client, json_t *status, GError **error);
bool mysql_status_read_sessions(Client *client, GArray *sessions, GError **error);

/* The server's global variables and status counters, by name in lower case. */

/* Those whose names match the SQL list, such as "'version', 'uptime'". */
GHashTable *mysql_variables_read(Client *client, const char *names, GError **error);

/* 0 for one that this server lacks. */
uint64_t mysql_variables_number(GHashTable *variables, const char *name);

/* InnoDB's buffer pool, for DriverAdmin. */
bool mysql_pool_read_counters(Client *client, PoolCounters *counters, GError **error);
bool mysql_pool_read(Client *client, PoolState *state, GError **error);
bool mysql_pool_resize(Client *client, uint64_t bytes, GError **error);
