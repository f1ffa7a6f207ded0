/* Runs a request whose rows nobody reads, on the wire of an idle Connector/C connection. The
 * library would switch to a coroutine and back twice, and copy and take apart each packet.
 *
 * MariaDB describes a statement's columns only when they change, and the library would miss that
 * here. So a prepared statement that has once run without a sink must never be given one. */
#pragma once

#include "mysql/link.h"

/* Queues link->statement with the values of link->request or, if it is NULL, link->text. False
 * if this request is one for the library. */
bool mysql_direct_begin(MysqlLink *link);

/* Goes on with the request. The caller has set wire.turn. At its end, link->call is CALL_NONE. */
Step mysql_direct_step(MysqlLink *link);

/* Ends the request after the wire has failed. */
Step mysql_direct_fail(MysqlLink *link);

static inline Step mysql_direct_flush(MysqlLink *link)
{
    Step step = wire_flush(&link->wire);
    return step == STEP_FAILED ? mysql_direct_fail(link) : step;
}
