/* Redis and Valkey, alone or as a cluster, through hiredis: what the files of this driver share. */
#pragma once

#include "driver.h"

extern const Driver redis_driver;
extern const DriverLinks redis_links;
extern const DriverAdmin redis_admin;
extern const DriverTables redis_tables;
extern const DriverSandbox redis_sandbox;
extern const DriverSettings redis_settings;

typedef bool (*RedisVisit)(Client *client, void *data, GError **error);

/* Calls `visit` once for each master of a cluster, or once for a single server. During a call,
 * commands without a key, such as SCAN and INFO, go to that master. */
bool redis_each_master(Client *client, RedisVisit visit, void *data, GError **error);

/* A section of INFO, or "" if the server withholds it. */
char *redis_read_info(Client *client, const char *section, GError **error);

/* 0 if there is no such field. */
uint64_t redis_info_number(const char *info, const char *field);

/* Looks for a key, in any database, that loadline did not make. */
bool redis_find_foreign_keys(Client *client, bool *found, GError **error);
