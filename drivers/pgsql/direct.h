/* Runs a request whose rows nobody reads, on the socket of an idle libpq connection. libpq would
 * ask for the columns' descriptions each time, allocate a result, and hold all of its rows. */
#pragma once

#include "pgsql/reply.h"
#include "wire.h"

#define PGSQL_NO_COPY_INPUT "a scenario has no input for COPY: use \\load"

typedef struct {
    Wire wire;
    bool is_prepared;
    bool is_commit;
    PgsqlReply reply;
} PgsqlDirect;

/* A prepared statement's name is a tag drawn for its connection, then its handle. Behind a pooler
 * that shares server connections, we so never run another client's statement. */
enum { PGSQL_TAG_LENGTH = 6, PGSQL_NAME_BYTES = PGSQL_TAG_LENGTH + 2 * sizeof(int32_t) + 1 };

/* Returns the end of the name, after its NUL. */
static inline uint8_t *pgsql_direct_put_name(uint8_t *to, const char *tag, int32_t handle)
{
    to = wire_put(to, tag, PGSQL_TAG_LENGTH);
    for (uint32_t rest = (uint32_t)handle; rest > 0; rest >>= 4)
        *to++ = (uint8_t)('a' + (rest & 0xf));
    *to++ = '\0';
    return to;
}

/* Each begins a request, and returns as DriverLinks.send does. */
Step pgsql_direct_query(PgsqlDirect *direct, Link *link, const Request *request,
                        const GString *sql);
Step pgsql_direct_execute(PgsqlDirect *direct, Link *link, const Request *request, const char *tag);

/* Goes on with the request. The caller has set wire.turn. */
Step pgsql_direct_step(PgsqlDirect *direct, Link *link);
