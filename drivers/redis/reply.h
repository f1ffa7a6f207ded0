/* A Redis reply, read as hiredis's parser meets its parts: no object is built for it. */
#pragma once

#include "driver.h"

#include <hiredis/hiredis.h>

typedef struct {
    RowSink sink; /* given each leaf that is not an error; may be NULL */
    void *sink_data;
    const redisReadTask *leaf; /* during a call of the sink: where in the reply it stands */
    uint64_t rows;             /* leaves that are neither nil nor errors */
    bool is_nil;
    bool has_error;
    GString *error; /* the first, at any depth; made when first needed, and freed by the owner */
} RedisReply;

/* For a redisReader whose privdata is a RedisReply. */
extern redisReplyObjectFunctions redis_reply_functions;

/* Fills in link->fault from the text of an error reply. Returns STEP_FAILED. */
Step redis_reply_fail(Link *link, const char *error);
