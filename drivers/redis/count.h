/* Reads one RESP2 reply from bytes that may be cut anywhere. It counts the values and keeps none.
 */
#pragma once

#include "frames.h"

typedef enum {
    REDIS_COUNT_MORE, /* all input is taken, and more must come */
    REDIS_COUNT_DONE,
    REDIS_COUNT_INVALID,
} RedisCountStatus;

typedef struct {
    uint64_t rows;          /* leaves that are neither nil nor errors */
    uint64_t elements_left; /* that have yet to begin; 0 between replies, like the next */
    uint64_t bytes_left;    /* of a bulk string, with its CRLF */
    bool is_nil;            /* the reply as a whole */
    bool has_array;
    bool has_error;
    bool has_cut_line;

    /* These are made when first needed. Each holds at most FRAME_KEPT_BYTES. */
    GString *error;    /* the first, at any depth */
    GString *cut_line; /* the start of a line whose end has yet to come */
} RedisCount;

/* Begins a new reply, unless the last one has not ended. `count` begins zeroed. The input is not
 * empty, and what follows the reply stays in it. */
RedisCountStatus redis_count_read(RedisCount *count, FrameInput *input);

/* Frees its texts, and leaves it zeroed. */
void redis_count_clear(RedisCount *count);
