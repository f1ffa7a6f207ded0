#include "redis/count.h"

enum {
    CRLF_BYTES = 2,
    MAX_DIGITS = 19,
    MAX_LENGTH = 1 << 30, /* of a string or an array; twice the longest string by default */
};

static bool is_type(uint8_t mark)
{
    return mark == '$' || mark == '*' || mark == ':' || mark == '+' || mark == '-';
}

/* False unless all of the text is digits. */
static inline bool read_number(const uint8_t *text, const uint8_t *end, uint64_t *number)
{
    if (text == end || end - text > MAX_DIGITS)
        return false;
    for (*number = 0; text < end; text++) {
        unsigned digit = *text - (unsigned)'0';
        if (digit > 9)
            return false;
        *number = *number * 10 + digit;
    }
    return true;
}

static GString *keep(GString *text, const uint8_t *bytes, const uint8_t *end)
{
    text = text ? text : g_string_new(NULL);
    size_t length = MIN((size_t)(end - bytes), FRAME_KEPT_BYTES - text->len);
    return g_string_append_len(text, (const char *)bytes, (gssize)length);
}

/* A line that is not the length of a string or an array. */
G_GNUC_NO_INLINE static bool take_leaf(RedisCount *count, const uint8_t *line, const uint8_t *end)
{
    const uint8_t *text = line + 1;
    uint64_t number;
    switch (*line) {
    case '+':
        count->rows++;
        return true;
    case ':':
        count->rows++;
        return read_number(text + (text < end && *text == '-'), end, &number);
    case '-':
        if (!count->has_error)
            count->error =
                keep(count->error ? g_string_truncate(count->error, 0) : NULL, text, end);
        count->has_error = true;
        return true;
    case '$':
    case '*':
        count->is_nil = !count->has_array;
        return end - text == 2 && memcmp(text, "-1", 2) == 0;
    default:
        return false;
    }
}

/* `end` is where the line's LF stands. */
static inline bool take_line(RedisCount *count, const uint8_t *line, const uint8_t *end)
{
    if (G_UNLIKELY(end - line >= FRAME_KEPT_BYTES))
        end = line + FRAME_KEPT_BYTES;
    else if (end - line < CRLF_BYTES || *--end != '\r')
        return false;
    count->elements_left--;
    uint64_t length;
    if ((*line != '$' && *line != '*') || !read_number(line + 1, end, &length))
        return take_leaf(count, line, end);
    if (*line == '$') {
        count->rows++;
        count->bytes_left = length + CRLF_BYTES;
    } else {
        count->has_array = true;
        count->elements_left += length;
    }
    return length <= MAX_LENGTH && count->elements_left <= INT64_MAX;
}

/* Takes a part of a line that comes in several reads. `end` is at its LF, or is the input's. */
G_GNUC_NO_INLINE static bool take_cut_line(RedisCount *count, const uint8_t *part,
                                           const uint8_t *end, bool is_last)
{
    if (!count->has_cut_line && count->cut_line)
        g_string_truncate(count->cut_line, 0);
    count->cut_line = keep(count->cut_line, part, end);
    count->has_cut_line = !is_last;
    const uint8_t *line = (const uint8_t *)count->cut_line->str;
    return is_last ? take_line(count, line, line + count->cut_line->len) : is_type(*line);
}

G_GNUC_NO_INLINE static RedisCountStatus read_lines(RedisCount *count, FrameInput *input)
{
    const uint8_t *at = input->next, *end = input->end;
    for (;;) {
        if (count->bytes_left > 0) {
            size_t skipped = MIN(count->bytes_left, (size_t)(end - at));
            count->bytes_left -= skipped;
            at += skipped;
        }
        bool is_done = count->elements_left == 0 && count->bytes_left == 0;
        if (is_done || at == end) {
            input->next = at;
            return is_done ? REDIS_COUNT_DONE : REDIS_COUNT_MORE;
        }
        const uint8_t *lf = memchr(at, '\n', (size_t)(end - at));
        if (!(G_LIKELY(lf && !count->has_cut_line) ? take_line(count, at, lf)
                                                   : take_cut_line(count, at, lf ? lf : end, lf)))
            return REDIS_COUNT_INVALID;
        at = lf ? lf + 1 : end;
    }
}

/* The usual reply is a short string that has come whole. */
static inline bool skip_string(FrameInput *input)
{
    enum { SHORT_HEAD_BYTES = sizeof "$9999\r\n" - 1 };
    const uint8_t *digits = input->next + 1, *at = digits;
    if (*input->next != '$' || input->end - input->next < SHORT_HEAD_BYTES)
        return false;
    ptrdiff_t length = 0;
    for (; at < input->next + SHORT_HEAD_BYTES - CRLF_BYTES && *at - (unsigned)'0' <= 9; at++)
        length = length * 10 + (*at - '0');
    length += 2 * (ptrdiff_t)CRLF_BYTES;
    if (at == digits || memcmp(at, "\r\n", CRLF_BYTES) != 0 || length > input->end - at)
        return false;
    input->next = at + length;
    return true;
}

RedisCountStatus redis_count_read(RedisCount *count, FrameInput *input)
{
    if (count->elements_left == 0 && count->bytes_left == 0) {
        memset(count, 0, offsetof(RedisCount, error));
        if (skip_string(input)) {
            count->rows = 1;
            return REDIS_COUNT_DONE;
        }
        count->elements_left = 1;
    }
    return read_lines(count, input);
}

void redis_count_clear(RedisCount *count)
{
    if (count->error)
        g_string_free(count->error, true);
    if (count->cut_line)
        g_string_free(count->cut_line, true);
    *count = (RedisCount){0};
}
