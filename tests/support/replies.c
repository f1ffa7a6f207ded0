#include "support/replies.h"

#include "mysql/reply.h"
#include "pgsql/reply.h"
#include "redis/count.h"

#include <inttypes.h>

/* Each piece is a copy, so that AddressSanitizer sees a read past its end. */

char *replies_read_mysql(const uint8_t *bytes, size_t length, size_t piece_bytes)
{
    MysqlReply reply;
    mysql_reply_begin(&reply, 0);
    for (size_t at = 0; at < length; at += piece_bytes) {
        size_t count = MIN(piece_bytes, length - at);
        g_autofree uint8_t *piece = g_memdup2(bytes + at, count);
        switch (mysql_reply_read(&reply, (FrameInput){piece, piece + count})) {
        case MYSQL_REPLY_DONE:
            return g_strdup_printf("done %" PRIu64 " %u", reply.rows, reply.server_status);
        case MYSQL_REPLY_ERROR:
            return g_strdup_printf("error %u %.*s", reply.error_code, reply.message_length,
                                   reply.message);
        case MYSQL_REPLY_INVALID:
            return g_strdup("invalid");
        case MYSQL_REPLY_MORE:
            break;
        }
    }
    return g_strdup("more");
}

char *replies_read_pgsql(const uint8_t *bytes, size_t length, size_t piece_bytes)
{
    PgsqlReply reply;
    pgsql_reply_begin(&reply);
    PgsqlReplyStatus status = PGSQL_REPLY_MORE;
    /* It goes on to the last byte, as what follows a reply in the same read is taken with it. */
    for (size_t at = 0; at < length && status != PGSQL_REPLY_INVALID; at += piece_bytes) {
        size_t count = MIN(piece_bytes, length - at);
        g_autofree uint8_t *piece = g_memdup2(bytes + at, count);
        FrameInput input = {piece, piece + count};
        while ((status = pgsql_reply_read(&reply, &input)) == PGSQL_REPLY_COPY_IN)
            continue;
    }
    if (status != PGSQL_REPLY_DONE)
        return g_strdup(status == PGSQL_REPLY_MORE ? "more" : "invalid");
    const char *state = pgsql_reply_error_field(&reply, 'C');
    const char *message = pgsql_reply_error_field(&reply, 'M');
    if (state)
        return g_strdup_printf("error %s %s", state, message ? message : "");
    return g_strdup_printf("done %" PRIu64 " %c", reply.rows, reply.transaction);
}

char *replies_read_redis(const uint8_t *bytes, size_t length, size_t piece_bytes)
{
    RedisCount count = {0};
    RedisCountStatus status = REDIS_COUNT_MORE;
    GString *found = g_string_new(NULL);
    /* It goes on to the last byte, as a pipeline's replies follow each other. */
    for (size_t at = 0; at < length && status != REDIS_COUNT_INVALID; at += piece_bytes) {
        size_t size = MIN(piece_bytes, length - at);
        g_autofree uint8_t *piece = g_memdup2(bytes + at, size);
        FrameInput input = {piece, piece + size};
        while (input.next < input.end &&
               (status = redis_count_read(&count, &input)) == REDIS_COUNT_DONE)
            g_string_append_printf(found, "%" PRIu64 "%s%s%s; ", count.rows,
                                   count.is_nil ? " nil" : "", count.has_error ? " error " : "",
                                   count.has_error ? count.error->str : "");
    }
    redis_count_clear(&count);
    static const char *const ends[] = {"more", "done", "invalid"};
    return g_string_free(g_string_append(found, ends[status]), false);
}
