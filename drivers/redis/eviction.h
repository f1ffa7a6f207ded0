/* Keeps a server that is no sandbox from evicting keys that are not loadline's.
 *
 * Where that could happen, the links may send only as many bytes of writes as were last found to
 * fit under maxmemory. The link that uses them up looks at the server's memory again before it
 * sends, so no load is too fast to be stopped. All links of an endpoint share one guard. */
#pragma once

#include "client.h"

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
