/* InnoDB's buffer pool, for DriverAdmin. */
#pragma once

#include "client.h"

bool mysql_pool_read_counters(Client *client, PoolCounters *counters, GError **error);
bool mysql_pool_read(Client *client, PoolState *state, GError **error);
bool mysql_pool_resize(Client *client, uint64_t bytes, GError **error);
