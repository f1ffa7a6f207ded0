#include "mysql/reply.h"

/* A packet's first byte. A row can begin with MARK_END too, but is then longer. */
enum { MARK_OK = 0, MARK_LOCAL_FILE = 0xfb, MARK_END = 0xfe, MARK_ERROR = 0xff };
enum { END_BYTES = 5, SHORTEST_ROW_LIKE_END_BYTES = 9 };
enum { IN_TRANSACTION = 1, MORE_RESULTS_EXIST = 8, PROGRESS_REPORT = 0xffff, SQLSTATE_BYTES = 6 };

static uint64_t little_endian(const uint8_t *bytes, size_t count)
{
    uint64_t number = 0;
    memcpy(&number, bytes, count);
    return GUINT64_FROM_LE(number);
}

static int64_t measure(const uint8_t *header)
{
    return (int64_t)little_endian(header, MYSQL_HEADER_BYTES) & MYSQL_FULL_PACKET_BYTES;
}

/* Takes a length-encoded integer. False if the packet ends first. */
static inline bool take_integer(const Frame *packet, size_t *at, uint64_t *number)
{
    if (*at >= frame_kept(*packet))
        return false;
    uint8_t first = packet->body[(*at)++];
    size_t count = first == 0xfc ? 2 : first == 0xfd ? 3 : first == 0xfe ? 8 : 0;
    if (*at + count > frame_kept(*packet))
        return false;
    *number = count ? little_endian(packet->body + *at, count) : first;
    *at += count;
    return true;
}

static MysqlReplyStatus end_result(MysqlReply *reply, const uint8_t *status)
{
    unsigned flags = (unsigned)little_endian(status, sizeof(uint16_t));
    reply->server_status = flags & ~(unsigned)MORE_RESULTS_EXIST;
    reply->place = MYSQL_AT_RESULT;
    reply->has_result = true;
    return flags & MORE_RESULTS_EXIST ? MYSQL_REPLY_MORE : MYSQL_REPLY_DONE;
}

static MysqlReplyStatus take_ok(MysqlReply *reply, const Frame *packet)
{
    size_t at = 1;
    uint64_t rows, insert_id;
    if (!take_integer(packet, &at, &rows) || !take_integer(packet, &at, &insert_id) ||
        at + sizeof(uint16_t) > frame_kept(*packet))
        return MYSQL_REPLY_INVALID;
    reply->rows += rows;
    MysqlReplyStatus status = end_result(reply, packet->body + at);
    if (G_UNLIKELY(status == MYSQL_REPLY_MORE)) {
        reply->has_written |= rows > 0;
        reply->has_committed |= reply->has_written && !(reply->server_status & IN_TRANSACTION);
    }
    return status;
}

static MysqlReplyStatus take_error(MysqlReply *reply, const Frame *packet)
{
    size_t at = 1 + sizeof(uint16_t);
    if (frame_kept(*packet) < at)
        return MYSQL_REPLY_INVALID;
    reply->error_code = (unsigned)little_endian(packet->body + 1, sizeof(uint16_t));
    if (reply->error_code == PROGRESS_REPORT)
        return MYSQL_REPLY_MORE;
    if (frame_kept(*packet) >= at + SQLSTATE_BYTES && packet->body[at] == '#')
        at += SQLSTATE_BYTES;
    reply->message = (const char *)packet->body + at;
    reply->message_length = (int)(frame_kept(*packet) - at);
    return MYSQL_REPLY_ERROR;
}

static MysqlReplyStatus take_packet(MysqlReply *reply, const Frame *packet)
{
    bool is_in_order = packet->header[MYSQL_HEADER_BYTES - 1] == reply->sequence++;
    if (G_UNLIKELY(reply->is_continued)) {
        reply->is_continued = packet->length == MYSQL_FULL_PACKET_BYTES;
        return is_in_order ? MYSQL_REPLY_MORE : MYSQL_REPLY_INVALID;
    }
    if (G_UNLIKELY(packet->length == 0))
        return MYSQL_REPLY_INVALID;
    if (G_UNLIKELY(packet->length == MYSQL_FULL_PACKET_BYTES))
        reply->is_continued = true;

    /* The error that a server sends before it disconnects may have any sequence number. */
    uint8_t mark = packet->body[0];
    if (G_UNLIKELY(mark == MARK_ERROR))
        return take_error(reply, packet);
    if (G_UNLIKELY(!is_in_order))
        return MYSQL_REPLY_INVALID;

    if (reply->place == MYSQL_AT_RESULT) {
        if (mark == MARK_OK)
            return take_ok(reply, packet);
        reply->place = MYSQL_AT_COLUMNS;
        return mark == MARK_LOCAL_FILE ? MYSQL_REPLY_INVALID : MYSQL_REPLY_MORE;
    }
    if (mark != MARK_END || packet->length >= SHORTEST_ROW_LIKE_END_BYTES) {
        reply->rows += reply->place == MYSQL_AT_ROWS;
        return MYSQL_REPLY_MORE;
    }
    if (packet->length < END_BYTES)
        return MYSQL_REPLY_INVALID;
    if (reply->place == MYSQL_AT_ROWS)
        return end_result(reply, packet->body + END_BYTES - sizeof(uint16_t));
    /* MariaDB leaves out columns that it has described before, but still marks their end. */
    reply->place = MYSQL_AT_ROWS;
    return MYSQL_REPLY_MORE;
}

MysqlReplyStatus mysql_reply_read(MysqlReply *reply, FrameInput input)
{
    MysqlReplyStatus status = MYSQL_REPLY_MORE;
    Frame packet;
    while (status == MYSQL_REPLY_MORE &&
           frames_next(&reply->frames, &input, MYSQL_HEADER_BYTES, measure, &packet) == FRAME_WHOLE)
        status = take_packet(reply, &packet);
    return status;
}
