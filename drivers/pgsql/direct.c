#include "pgsql/direct.h"

#include "pgsql/pgsql.h"

#define SYNC "S\0\0\0\4"

static uint8_t *put_length(uint8_t *to, size_t length)
{
    return wire_put(to, &(uint32_t){GUINT32_TO_BE((uint32_t)length)}, sizeof(uint32_t));
}

static void append_text_message(Wire *wire, uint8_t type, const char *text, size_t length)
{
    uint8_t *to = wire_reserve(wire->out, length + sizeof SYNC);
    *to++ = type;
    to = put_length(to, sizeof(uint32_t) + length + 1);
    wire_commit(wire->out, wire_put(to, text, length + 1));
}

/* Values go as text, as they do through libpq, because the server has inferred their types. */
static void append_execution(Wire *wire, const Request *request, const char *tag)
{
    /* The end of Bind, with no result formats; Execute, for all rows; Sync. */
    static const char tail[] = "\0\0"
                               "E\0\0\0\x09\0\0\0\0\0" SYNC;
    enum { BIND_TAIL_BYTES = 2, FIXED_BYTES = 16 + sizeof tail };
    const Value *end = request->values + request->value_count;
    size_t room = FIXED_BYTES + PGSQL_NAME_BYTES;
    for (const Value *value = request->values; value < end; value++)
        room += sizeof(uint32_t) + (value->type == VALUE_TEXT ? value->length : VALUE_DIGITS);

    uint8_t *bind = wire_reserve(wire->out, room);
    uint8_t *to = bind + 1 + sizeof(uint32_t);
    *to++ = '\0'; /* the unnamed portal */
    to = pgsql_direct_put_name(to, tag, request->handle);
    to = put_length(to, request->value_count); /* 16 bits of no formats, and 16 of the count */
    for (const Value *value = request->values; value < end; value++) {
        char scratch[VALUE_DIGITS];
        size_t length;
        const char *text = value_to_text(value, scratch, &length);
        to = value->type == VALUE_NULL ? put_length(to, UINT32_MAX)
                                       : wire_put(put_length(to, length), text, length);
    }
    *bind = 'B';
    put_length(bind + 1, (size_t)(to + BIND_TAIL_BYTES - (bind + 1)));
    wire_commit(wire->out, wire_put(to, tail, sizeof tail - 1));
}

/* The server answers with an error that quotes the reason. It has ignored the first Sync. */
static void refuse_copy(PgsqlDirect *direct)
{
    Wire *wire = &direct->wire;
    append_text_message(wire, 'f', PGSQL_NO_COPY_INPUT, strlen(PGSQL_NO_COPY_INPUT));
    if (direct->is_prepared)
        wire_commit(wire->out,
                    wire_put(wire_reserve(wire->out, sizeof SYNC), SYNC, sizeof SYNC - 1));
}

/* False unless the server has reported an error. */
static bool report_error(const PgsqlReply *reply, Link *link)
{
    const char *state = pgsql_reply_error_field(reply, PG_DIAG_SQLSTATE);
    if (!state)
        return false;
    pgsql_fail_by_state(link, state, pgsql_reply_error_field(reply, PG_DIAG_MESSAGE_PRIMARY),
                        pgsql_reply_error_field(reply, PG_DIAG_MESSAGE_HINT));
    link->fault.ran_in_part = reply->has_committed;
    return true;
}

static Step fail_lost(const PgsqlDirect *direct, Link *link, const char *code, const char *reason)
{
    if (!report_error(&direct->reply, link))
        driver_fail(link, FAULT_LOST, code, "%s", reason);
    link->fault.class = FAULT_LOST;
    return STEP_FAILED;
}

static inline Step flush(PgsqlDirect *direct, Link *link)
{
    Step step = wire_flush(&direct->wire);
    return step == STEP_FAILED ? fail_lost(direct, link, "closed", direct->wire.problem) : step;
}

static Step finish(const PgsqlDirect *direct, Link *link)
{
    const PgsqlReply *reply = &direct->reply;
    link->rows = reply->rows;
    if (G_UNLIKELY(reply->error_length > 0 || !reply->has_result))
        return report_error(reply, link)
                   ? STEP_FAILED
                   : fail_lost(direct, link, "protocol", "the server's reply held no result");
    return direct->is_commit && reply->has_rolled_back ? pgsql_fail_commit(link) : STEP_DONE;
}

static inline Step begin(PgsqlDirect *direct, Link *link, const Request *request, bool is_prepared)
{
    link->rows = 0;
    direct->is_prepared = is_prepared;
    direct->is_commit = request->statement->kind == STATEMENT_COMMIT;
    pgsql_reply_begin(&direct->reply);
    return flush(direct, link);
}

Step pgsql_direct_query(PgsqlDirect *direct, Link *link, const Request *request, const GString *sql)
{
    append_text_message(&direct->wire, 'Q', sql->str, sql->len);
    return begin(direct, link, request, false);
}

Step pgsql_direct_execute(PgsqlDirect *direct, Link *link, const Request *request, const char *tag)
{
    append_execution(&direct->wire, request, tag);
    return begin(direct, link, request, true);
}

Step pgsql_direct_step(PgsqlDirect *direct, Link *link)
{
    uint8_t bytes[WIRE_READ_BYTES];
    ssize_t count;
    while ((count = wire_read(&direct->wire, bytes, sizeof bytes)) > 0) {
        FrameInput input = {bytes, bytes + count};
        PgsqlReplyStatus status;
        while ((status = pgsql_reply_read(&direct->reply, &input)) == PGSQL_REPLY_COPY_IN)
            refuse_copy(direct);
        if (status == PGSQL_REPLY_DONE)
            return finish(direct, link);
        if (status == PGSQL_REPLY_INVALID)
            return fail_lost(direct, link, "protocol", "the reply is not in PostgreSQL's protocol");
    }
    return count < 0 ? fail_lost(direct, link, "closed", direct->wire.problem)
                     : flush(direct, link);
}
