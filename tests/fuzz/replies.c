/* The drivers' own readers must survive any bytes, and find the same however the bytes are cut
 * into reads. The first byte of an input is the size of those reads. */
#include "support/replies.h"

#include <glib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *(*const readers[])(const uint8_t *, size_t,
                             size_t) = {replies_read_mysql, replies_read_pgsql, replies_read_redis};
    for (size_t i = 0; i < G_N_ELEMENTS(readers) && size > 0; i++) {
        g_autofree char *whole = readers[i](data + 1, size - 1, size);
        g_autofree char *cut = readers[i](data + 1, size - 1, data[0] + 1U);
        g_assert_cmpstr(whole, ==, cut);
    }
    return 0;
}
