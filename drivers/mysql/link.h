/* One connection, as the driver's non-blocking files share it. */
#pragma once

#include "mysql/login.h"
#include "mysql/reply.h"
#include "wire.h"

#include <mysql.h>

/* The library call that is under way. Each may have to wait for the server. */
typedef enum {
    CALL_NONE,
    CALL_CONNECT,
    CALL_QUERY,      /* sends Link.text, and reads up to the first row */
    CALL_QUERY_ROW,  /* reads one row */
    CALL_QUERY_MORE, /* begins a further result, as a stored procedure gives */
    CALL_PREPARE,    /* prepares Link.text */
    CALL_EXECUTE,    /* this and the next two: as for a query, but prepared */
    CALL_EXECUTE_ROW,
    CALL_EXECUTE_MORE,
    CALL_DIRECT, /* none of the library's: see direct.h */
} MysqlCall;

/* What every query touches comes first, to share cache lines. */
typedef struct {
    Link base;
    MysqlCall call;
    bool is_waiting;            /* the call has begun, and is to be resumed */
    bool may_be_in_transaction; /* though the server's last status says not */
    bool is_in_block;           /* after a BEGIN; followed only while autocommit is off */
    bool is_sending;            /* the socket has taken only a part */
    bool has_written; /* this and the next: as in MysqlReply, for a request through the library */
    bool has_committed;
    bool was_refused_tls;
    int outcome; /* of the call that has ended, as the library's blocking call would return it */
    MysqlTls tls;
    const Request *request; /* NULL for a ROLLBACK of our own */
    MYSQL_STMT *statement;  /* the one in use, or NULL */
    MYSQL_STMT **handles;   /* NULL where the statement goes as text */
    MYSQL_RES *result;
    MYSQL_ROW row;
    GString *text;
    uint32_t handle_count;
    uint32_t handle;       /* being prepared */
    uint32_t placeholders; /* in its statement */
    Wire wire;             /* unused with Oracle's library */
    MysqlReply reply;
    const Endpoint *endpoint;
    const EndpointHost *host;
    struct MysqlRow *sink_row; /* made when first needed */
    bool is_lean; /* Connector/C has given up its stack and buffer until its next call */
    bool is_open; /* `mysql` is initialised */
    MYSQL mysql;  /* by value, so that the library's callbacks can find the link */
} MysqlLink;

/* The server's and the library's errors, sorted into what the engine should do about them. */

/* Fills in the link's fault from the call that has just failed. Returns STEP_FAILED. */
Step mysql_fault_report(MysqlLink *link);

/* The same for an error that did not come through the library. */
Step mysql_fault_report_code(MysqlLink *link, unsigned code, const char *message);

/* Values on their way into a prepared statement, and rows on their way to a request's sink. */
typedef struct MysqlRow MysqlRow;

/* These give link->statement the types of the values of link->request, and then the values. */
void mysql_values_bind_types(MysqlLink *link);
void mysql_values_bind(MysqlLink *link);

/* Each hands the row that was just read to the sink of link->request. */
void mysql_values_deliver_text(MysqlLink *link);
void mysql_values_deliver_binary(MysqlLink *link);

void mysql_values_free(MysqlRow *row);

/* Connector/C reaches its sockets through a plugin's table of functions. Ours puts the link's Wire
 * there, and TLS with it, so the library sees a plain connection that never blocks. Left to itself:
 *
 * - It tries a recv straight after each send, which nearly always finds nothing.
 * - It waits for a TLS handshake in a poll of its own, without an end, which stops the whole loop.
 * - It loads the certificates again for each connection.
 * - It logs in without TLS when the server offers none, and from 3.4 on it accepts certificates
 *   that ssl-mode forbids. */

/* On the main thread, before a connection to this endpoint is made. */
bool mysql_transport_configure(Endpoint *endpoint, GError **error);

/* Makes or frees the buffer into which the library reads ahead. */
void mysql_transport_keep_cache(MysqlLink *link, bool is_wanted);

/* Whether the library has already read the whole of the next row, or of the rows' end. Its plain
 * fetch then cannot block, which saves the coroutine that it would start for each row. */
bool mysql_transport_holds_row(const MysqlLink *link);
