/* PostgreSQL, through libpq: what the files of this driver share. */
#pragma once

#include "driver.h"
#include "endpoint.h"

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

/* From a URL to libpq's connection parameters, and from a failed connect to its fault. */

/* libpq's own parameters, which a URL passes on under their own names. NULL-terminated. */
extern const char *const pgsql_connect_options[];

bool pgsql_connect_configure(Endpoint *endpoint, GError **error);

/* As PQconnectStart(). */
PGconn *pgsql_connect_start(const Endpoint *endpoint, size_t host);

/* Fills in link->fault. Returns STEP_FAILED. */
Step pgsql_connect_fail(Link *link, const PGconn *connection);

/* Values on their way into libpq, and rows on their way to a request's sink. */

/* Room that grows as needed. Begins zeroed. */
typedef struct {
    uint32_t parameter_room;
    const char **parameters;
    char (*digits)[VALUE_DIGITS];
    size_t column_room;
    const char **column_names;
    Value *columns;
} PgsqlValues;

void pgsql_values_clear(PgsqlValues *values);

/* The request's values as texts, valid until the next call. */
const char *const *pgsql_values_bind(PgsqlValues *values, const Request *request);

/* A SqlQuote, whose data is the PGconn. */
void pgsql_values_quote(void *connection, GString *text, const char *bytes, size_t length);

void pgsql_values_deliver(PgsqlValues *values, const Request *request, const PGresult *result);
