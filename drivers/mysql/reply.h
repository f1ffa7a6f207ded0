/* Reads MySQL's reply to one query or execution. It counts rows and keeps none. The connection must
 * be without compression and without CLIENT_DEPRECATE_EOF. */
#pragma once

#include "frames.h"

/* A packet of this length goes on in the next. */
enum { MYSQL_HEADER_BYTES = 4, MYSQL_FULL_PACKET_BYTES = 0xffffff };

typedef enum {
    MYSQL_REPLY_MORE, /* all input is taken, and more must come */
    MYSQL_REPLY_DONE,
    MYSQL_REPLY_ERROR, /* the server's */
    MYSQL_REPLY_INVALID,
} MysqlReplyStatus;

typedef struct {
    enum { MYSQL_AT_RESULT, MYSQL_AT_COLUMNS, MYSQL_AT_ROWS } place;
    uint8_t sequence; /* of the next packet */
    bool is_continued;
    bool has_result;    /* a whole one has come */
    bool has_committed; /* a statement has ended outside a transaction, after rows were written */
    bool has_written;
    unsigned server_status; /* as of the last result that ended */
    uint64_t rows;          /* returned or matched */
    Frames frames;

    /* After MYSQL_REPLY_ERROR. The message has no NUL, and is valid as long as the input is. */
    unsigned error_code;
    int message_length;
    const char *message;
} MysqlReply;

static inline void mysql_reply_begin(MysqlReply *reply, unsigned server_status)
{
    memset(reply, 0, offsetof(MysqlReply, frames.start));
    reply->sequence = 1;
    reply->server_status = server_status;
}

MysqlReplyStatus mysql_reply_read(MysqlReply *reply, FrameInput input);
