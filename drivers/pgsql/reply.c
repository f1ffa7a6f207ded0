#include "pgsql/reply.h"

enum { HEADER_BYTES = 5, LENGTH_BYTES = 4 };

/* By a message's first byte, as in "Message Formats" of PostgreSQL's manual. */
typedef enum { UNKNOWN, SKIPPED, ROW, COMPLETE, EMPTY, ERROR, COPY_IN, NOTIFICATION, READY } Kind;

static const uint8_t kinds[UINT8_MAX + 1] = {
    ['2'] = SKIPPED, /* BindComplete */
    ['T'] = SKIPPED, /* RowDescription */
    ['N'] = SKIPPED, /* NoticeResponse */
    ['S'] = SKIPPED, /* ParameterStatus */
    ['H'] = SKIPPED, /* this and the next two: COPY TO STDOUT, whose tag has the count */
    ['d'] = SKIPPED, ['c'] = SKIPPED, ['D'] = ROW,          ['C'] = COMPLETE, ['I'] = EMPTY,
    ['E'] = ERROR,   ['G'] = COPY_IN, ['A'] = NOTIFICATION, ['Z'] = READY,
};

static int64_t measure(const uint8_t *header)
{
    uint32_t length;
    memcpy(&length, header + 1, sizeof length);
    return kinds[header[0]] == UNKNOWN ? -1 : (int64_t)GINT32_FROM_BE(length) - LENGTH_BYTES;
}

/* A tag such as "UPDATE 3" or "INSERT 0 3" ends in its count of rows, and then a NUL. */
static uint64_t count_in_tag(const Frame *tag)
{
    uint64_t count = 0;
    uint64_t weight = 1;
    for (size_t i = frame_kept(*tag); i > 1 && g_ascii_isdigit(tag->body[i - 2]); i--, weight *= 10)
        count += weight * (uint64_t)(tag->body[i - 2] - '0');
    return count;
}

static bool is_tag(const Frame *tag, const char *text)
{
    return tag->length == strlen(text) + 1 && memcmp(tag->body, text, strlen(text) + 1) == 0;
}

static void take_tag(PgsqlReply *reply, const Frame *tag)
{
    reply->rows += reply->result_rows ? reply->result_rows : count_in_tag(tag);
    reply->result_rows = 0;
    reply->has_result = true;
    reply->has_rolled_back |= is_tag(tag, "ROLLBACK");
    reply->has_committed |= is_tag(tag, "COMMIT");
}

static void take_error(PgsqlReply *reply, const Frame *error)
{
    if (reply->error_length > 0)
        return;
    memcpy(reply->error, error->body, frame_kept(*error));
    reply->error[frame_kept(*error)] = '\0';
    reply->error_length = frame_kept(*error) + 1;
}

static inline PgsqlReplyStatus read_messages(PgsqlReply *reply, FrameInput *input)
{
    while (input->next < input->end) {
        Frame frame;
        FrameStatus status = frames_next(&reply->frames, input, HEADER_BYTES, measure, &frame);
        if (status != FRAME_WHOLE)
            return status == FRAME_PARTIAL ? PGSQL_REPLY_MORE : PGSQL_REPLY_INVALID;
        Kind kind = kinds[frame.header[0]];
        /* After the end come only notices, and the error of a server that is about to hang up. */
        if (reply->transaction && kind != NOTIFICATION)
            continue;
        switch (kind) {
        case ROW:
            reply->result_rows++;
            break;
        case COMPLETE:
            take_tag(reply, &frame);
            break;
        case EMPTY:
            reply->has_result = true;
            break;
        case ERROR:
            take_error(reply, &frame);
            break;
        case COPY_IN:
            return PGSQL_REPLY_COPY_IN;
        case NOTIFICATION:
            reply->has_notification = true;
            break;
        case READY:
            if (frame.length != 1 || !frame.body[0])
                return PGSQL_REPLY_INVALID;
            reply->transaction = (char)frame.body[0];
            break;
        case UNKNOWN:
        case SKIPPED:
            break;
        }
    }
    return reply->transaction ? PGSQL_REPLY_DONE : PGSQL_REPLY_MORE;
}

PgsqlReplyStatus pgsql_reply_read(PgsqlReply *reply, FrameInput *input)
{
    FrameInput rest = *input; /* which can stay in registers */
    PgsqlReplyStatus status = read_messages(reply, &rest);
    input->next = rest.next;
    return status;
}

const char *pgsql_reply_error_field(const PgsqlReply *reply, char code)
{
    const char *end = reply->error + reply->error_length;
    for (const char *field = reply->error; field < end && *field; field += strlen(field) + 1)
        if (*field == code)
            return field + 1;
    return NULL;
}
