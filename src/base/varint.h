/* Whole numbers packed seven bits to a byte, the lowest first. The top bit says that more follow.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum { VARINT_MAX_BYTES = 10 };

/* Returns the end of what it wrote. */
static inline guint8 *varint_write(guint8 *to, uint64_t number)
{
    for (; number > 0x7f; number >>= 7)
        *to++ = (guint8)(number | 0x80);
    *to++ = (guint8)number;
    return to;
}

static inline void varint_put(GByteArray *out, uint64_t number)
{
    guint8 bytes[VARINT_MAX_BYTES];
    g_byte_array_append(out, bytes, (guint)(varint_write(bytes, number) - bytes));
}

typedef struct {
    const guint8 *next;
    const guint8 *end;
} VarintReader;

/* False if the bytes end before the number does. */
static inline bool varint_get(VarintReader *reader, uint64_t *number)
{
    if (G_LIKELY(reader->next < reader->end && *reader->next <= 0x7f)) {
        *number = *reader->next++;
        return true;
    }
    *number = 0;
    for (int shift = 0; reader->next < reader->end && shift < 64; shift += 7) {
        *number |= (uint64_t)(*reader->next & 0x7f) << shift;
        if (!(*reader->next++ & 0x80))
            return true;
    }
    return false;
}
