/* What is taken from a Redis reply beyond its count: its values, for a sink, and its error's class.
 */
#pragma once

#include "driver.h"

#include <hiredis/hiredis.h>

typedef struct {
    RowSink sink; /* given each leaf that is not an error, as hiredis's parser meets it */
    void *sink_data;
    const redisReadTask *leaf; /* during a call of the sink: where in the reply it stands */
} RedisDelivery;

/* For a redisReader whose privdata is a RedisDelivery. They build no object. */
extern redisReplyObjectFunctions redis_reply_functions;

/* Fills in link->fault from the text of an error reply. Returns STEP_FAILED. */
Step redis_reply_fail(Link *link, const char *error);
