/* Reads PostgreSQL's reply to one request, up to ReadyForQuery. It counts rows and keeps none. */
#pragma once

#include "frames.h"

typedef enum {
    PGSQL_REPLY_MORE,    /* all input is taken, and more must come */
    PGSQL_REPLY_COPY_IN, /* the server waits for rows; refuse them, and go on with the input */
    PGSQL_REPLY_DONE,
    PGSQL_REPLY_INVALID,
} PgsqlReplyStatus;

typedef struct {
    uint64_t rows;
    uint64_t result_rows; /* of the result that is being read */
    char transaction;     /* as in ReadyForQuery; 0 until that has come */
    bool has_result;
    bool has_rolled_back; /* a result's tag was ROLLBACK */
    bool has_committed;   /* a result's tag was COMMIT */
    bool has_notification;
    size_t error_length; /* of the first error's fields; 0 for none */
    Frames frames;
    char error[FRAME_KEPT_BYTES + 1];
} PgsqlReply;

static inline void pgsql_reply_begin(PgsqlReply *reply)
{
    memset(reply, 0, offsetof(PgsqlReply, frames.start));
}

/* It ends only between two messages, so that libpq can take the connection over again. */
PgsqlReplyStatus pgsql_reply_read(PgsqlReply *reply, FrameInput *input);

/* A field of the error by its code, such as 'C' for the SQLSTATE, or NULL. */
const char *pgsql_reply_error_field(const PgsqlReply *reply, char code);
