/* PostgreSQL, through libpq: what the files of this driver share. */
#pragma once

#include "driver.h"

#include <libpq-fe.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGresult, PQclear)

extern const Driver pgsql_driver;
extern const DriverLinks pgsql_links;
extern const DriverAdmin pgsql_admin;
extern const DriverTables pgsql_tables;
extern const DriverSandbox pgsql_sandbox;
extern const DriverSettings pgsql_settings;

/* The link's non-blocking connection, or NULL while it is closed. Whoever uses it directly leaves
 * it idle, or closes the link. */
PGconn *pgsql_connection(Link *link);

/* For DriverAdmin. */
bool pgsql_read_status(Client *client, json_t *status, GError **error);
bool pgsql_read_sessions(Client *client, GArray *sessions, GError **error);

/* Fills in link->fault from a failed result or, given NULL, from the connection. Returns
 * STEP_FAILED. */
Step pgsql_fail(Link *link, const PGresult *result);

/* The same from the fields of an error. `message` and `hint` may be NULL. */
void pgsql_fail_by_state(Link *link, const char *state, const char *message, const char *hint);

/* The same for a COMMIT that the server answered with ROLLBACK. */
Step pgsql_fail_commit(Link *link);
