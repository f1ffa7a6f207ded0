#include "mysql/direct.h"

#include <errmsg.h>

#ifdef MARIADB_PACKAGE_VERSION_ID

/* With this capability, which Connector/C has never asked for, results would end differently. */
#define DEPRECATE_EOF (1UL << 24)

static uint8_t *put_integer(uint8_t *to, uint64_t number, size_t bytes)
{
    return wire_put(to, &(uint64_t){GUINT64_TO_LE(number)}, bytes);
}

static uint8_t *put_value(uint8_t *to, const Value *value)
{
    enum { LONGEST_SHORT_TEXT = 250, THREE_BYTES_FOLLOW = 0xfd };
    switch (value->type) {
    case VALUE_TEXT:
        to = value->length <= LONGEST_SHORT_TEXT
                 ? put_integer(to, value->length, 1)
                 : put_integer(to, (uint64_t)value->length << 8 | THREE_BYTES_FOLLOW, 4);
        return wire_put(to, value->text, value->length);
    case VALUE_INT:
    case VALUE_DOUBLE: /* its bits */
        return put_integer(to, (uint64_t)value->integer, sizeof(uint64_t));
    case VALUE_BOOL:
        return put_integer(to, value->truth, 1);
    case VALUE_NULL:
        break;
    }
    return to;
}

/* The statement's own record of the types that the server knows is kept up, as the library may
 * execute it too, with a long value. */
static uint8_t *put_execution(uint8_t *to, MYSQL_STMT *statement, const Value *values)
{
    size_t count = statement->param_count;
    *to++ = COM_STMT_EXECUTE;
    to = put_integer(to, statement->stmt_id, sizeof(uint32_t));
    *to++ = CURSOR_TYPE_NO_CURSOR;
    to = put_integer(to, 1, sizeof(uint32_t)); /* iterations */
    if (count == 0)
        return to;

    uint8_t *nulls = to;
    to += (count + 7) / 8;
    *to++ = statement->send_types_to_server;
    for (size_t i = 0; statement->send_types_to_server && i < count; i++)
        to = put_integer(to, statement->params[i].buffer_type, sizeof(uint16_t));
    statement->send_types_to_server = false;
    for (size_t i = 0; i < count; i++) {
        unsigned is_null = values[i].type == VALUE_NULL;
        nulls[i / 8] = (uint8_t)((i % 8 ? nulls[i / 8] : 0) | is_null << i % 8);
        to = put_value(to, &values[i]);
    }
    return to;
}

static size_t max_payload_bytes(const MysqlLink *link)
{
    enum { FIXED_BYTES = 12, BYTES_PER_VALUE = 12 };
    if (!link->statement)
        return 1 + link->text->len;
    size_t bytes = FIXED_BYTES;
    const Value *values = link->request->values;
    for (size_t i = 0; i < link->statement->param_count; i++)
        bytes += BYTES_PER_VALUE + (values[i].type == VALUE_TEXT ? values[i].length : 0);
    return bytes;
}

bool mysql_direct_begin(MysqlLink *link)
{
    /* The library must see what SET does to the session, as it escapes text by that. */
    const MYSQL *mysql = &link->mysql;
    if (link->request->sink || link->request->statement->kind == STATEMENT_OTHER ||
        !mysql->net.pvio || mysql->net.compress || mysql->client_flag & DEPRECATE_EOF)
        return false;
    size_t room = max_payload_bytes(link);
    if (room >= MYSQL_FULL_PACKET_BYTES)
        return false;

    uint8_t *header = wire_reserve(link->wire.out, MYSQL_HEADER_BYTES + room);
    uint8_t *payload = header + MYSQL_HEADER_BYTES;
    uint8_t *end = link->statement ? put_execution(payload, link->statement, link->request->values)
                                   : wire_put(put_integer(payload, COM_QUERY, 1), link->text->str,
                                              link->text->len);
    put_integer(header, (uint64_t)(end - payload), MYSQL_HEADER_BYTES); /* and sequence 0 */
    wire_commit(link->wire.out, end);
    mysql_reply_begin(&link->reply, mysql->server_status);
    return true;
}

#else

bool mysql_direct_begin(MysqlLink *link)
{
    (void)link;
    return false;
}

#endif

static Step finish(MysqlLink *link, MysqlReplyStatus status)
{
    const MysqlReply *reply = &link->reply;
    link->mysql.server_status = reply->server_status;
    link->base.rows = reply->rows;
    link->call = CALL_NONE;
    if (G_LIKELY(status == MYSQL_REPLY_DONE))
        return STEP_DONE;
    if (status == MYSQL_REPLY_INVALID)
        return mysql_fault_report_code(link, CR_MALFORMED_PACKET, "");
    char message[MYSQL_ERRMSG_SIZE];
    g_snprintf(message, sizeof message, "%.*s", reply->message_length, reply->message);
    mysql_fault_report_code(link, reply->error_code, message);
    link->base.fault.ran_in_part =
        reply->has_committed ||
        (reply->has_result && !(reply->server_status & SERVER_STATUS_IN_TRANS));
    return STEP_FAILED;
}

Step mysql_direct_step(MysqlLink *link)
{
    Wire *wire = &link->wire;
    uint8_t bytes[WIRE_READ_BYTES];
    ssize_t count;
    while ((count = wire_read(wire, bytes, sizeof bytes)) > 0) {
        MysqlReplyStatus status =
            mysql_reply_read(&link->reply, (FrameInput){bytes, bytes + count});
        if (status != MYSQL_REPLY_MORE)
            return finish(link, status);
    }
    return count < 0 ? mysql_direct_fail(link) : mysql_direct_flush(link);
}

Step mysql_direct_fail(MysqlLink *link)
{
    link->call = CALL_NONE;
    return mysql_fault_report_code(link, CR_SERVER_LOST, link->wire.problem);
}
