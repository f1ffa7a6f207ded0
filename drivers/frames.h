/* Cuts a stream of bytes into a protocol's frames, each a header that gives the length of a body.
 * Only the start of a body is kept, so memory does not depend on what the server sends. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Enough for an error's code and message. */
enum { FRAME_KEPT_BYTES = 1000, FRAME_MAX_HEADER_BYTES = 8 };

typedef struct {
    const uint8_t *header;
    const uint8_t *body;
    size_t length; /* of the whole body */
} Frame;

/* How much of the body may be looked at. */
static inline size_t frame_kept(Frame frame)
{
    return MIN(frame.length, FRAME_KEPT_BYTES);
}

/* Holds a frame that came in several reads. Begins zeroed. */
typedef struct {
    size_t seen; /* of its bytes; 0 between frames */
    uint8_t start[FRAME_MAX_HEADER_BYTES + FRAME_KEPT_BYTES];
} Frames;

typedef struct {
    const uint8_t *next;
    const uint8_t *end;
} FrameInput;

typedef enum { FRAME_WHOLE, FRAME_PARTIAL, FRAME_INVALID } FrameStatus;

/* The length of the body, or -1 if this cannot be a header. */
typedef int64_t (*FrameMeasure)(const uint8_t *header);

static inline void frames_take(Frames *frames, FrameInput *input, size_t up_to)
{
    size_t count = MIN(up_to - frames->seen, (size_t)(input->end - input->next));
    if (frames->seen < sizeof frames->start)
        memcpy(frames->start + frames->seen, input->next,
               MIN(count, sizeof frames->start - frames->seen));
    frames->seen += count;
    input->next += count;
}

/* For a frame that is not all in `input`, or whose start came before. */
G_GNUC_NO_INLINE G_GNUC_UNUSED static FrameStatus
frames_gather(Frames *frames, FrameInput *input, size_t header_bytes, FrameMeasure measure)
{
    frames_take(frames, input, MAX(header_bytes, frames->seen));
    if (frames->seen < header_bytes)
        return FRAME_PARTIAL;
    int64_t length = measure(frames->start);
    if (length < 0)
        return FRAME_INVALID;
    frames_take(frames, input, header_bytes + (size_t)length);
    if (frames->seen < header_bytes + (size_t)length)
        return FRAME_PARTIAL;
    frames->seen = 0;
    return FRAME_WHOLE;
}

/* Takes the next frame from `input`, or else all of `input`. The frame is valid until the next
 * call. This is inline because it runs for every row, and `measure` can then be inlined too. */
static inline FrameStatus frames_next(Frames *frames, FrameInput *input, size_t header_bytes,
                                      FrameMeasure measure, Frame *frame)
{
    const uint8_t *header = input->next;
    ptrdiff_t available = input->end - header - (ptrdiff_t)header_bytes;
    int64_t length = G_LIKELY(frames->seen == 0 && available >= 0) ? measure(header) : -1;
    if (G_LIKELY(length >= 0 && length <= available)) {
        input->next += header_bytes + (size_t)length;
    } else {
        /* By way of a copy, so that the caller's input can stay in registers. */
        FrameInput rest = *input;
        FrameStatus status = frames_gather(frames, &rest, header_bytes, measure);
        input->next = rest.next;
        if (status != FRAME_WHOLE)
            return status;
        header = frames->start;
        length = measure(header);
    }
    *frame = (Frame){header, header + header_bytes, (size_t)length};
    return FRAME_WHOLE;
}
