/* The server's global variables and status counters, by name in lower case. */
#pragma once

#include "client.h"

/* Those whose names match the SQL list, such as "'version', 'uptime'". */
GHashTable *mysql_variables_read(Client *client, const char *names, GError **error);

/* 0 for one that this server lacks. */
uint64_t mysql_variables_number(GHashTable *variables, const char *name);
