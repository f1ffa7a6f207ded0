/* SHOW GLOBAL STATUS, for DriverAdmin. */
#pragma once

#include "client.h"

bool mysql_status_read(Client *client, json_t *status, GError **error);
bool mysql_status_read_sessions(Client *client, GArray *sessions, GError **error);
