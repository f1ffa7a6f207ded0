/* Redis and Valkey, alone or as a cluster, through hiredis: what the files of this driver share. */
#pragma once

#include "client.h"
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

/* Keeps a server that is no sandbox from evicting keys that are not loadline's.
 *
 * Where that could happen, the links may send only as many bytes of writes as were last found to
 * fit under maxmemory. The link that uses them up looks at the server's memory again before it
 * sends, so no load is too fast to be stopped. All links of an endpoint share one guard. */

/* Gives the endpoint its guard, which is off. */
void redis_eviction_configure(Endpoint *endpoint);

/* As DriverTables.guard. No link of the endpoint may be writing during the call. */
bool redis_eviction_guard(Client *client, uint64_t connections, uint32_t pipeline,
                          uint32_t machines, GError **error);

/* As DriverSettings.check_safe, for maxmemory and its policy. From then on the guard keeps below
 * both the present limit and this one, since either may come into force. */
bool redis_eviction_check(Client *client, const char *name, const char *value, GError **error);

/* Whether a command that writes may be sent. If not, the link's fault says why. */
bool redis_eviction_admit(const Endpoint *endpoint, Link *link, const Request *request);
