/* From a URL to libpq's connection parameters, and from a failed connect to its fault. */
#pragma once

#include "endpoint.h"

#include <libpq-fe.h>

/* libpq's own parameters, which a URL passes on under their own names. NULL-terminated. */
extern const char *const pgsql_connect_options[];

bool pgsql_connect_configure(Endpoint *endpoint, GError **error);

/* As PQconnectStart(). */
PGconn *pgsql_connect_start(const Endpoint *endpoint, size_t host);

/* Fills in link->fault. Returns STEP_FAILED. */
Step pgsql_connect_fail(Link *link, const PGconn *connection);
