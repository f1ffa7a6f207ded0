/* Runs the drivers' own readers over bytes that arrive in pieces, and tells what they found. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Each gives a text to be freed, such as "done 3" or "error 1213 Deadlock". */
char *replies_read_mysql(const uint8_t *bytes, size_t length, size_t piece_bytes);
char *replies_read_pgsql(const uint8_t *bytes, size_t length, size_t piece_bytes);
char *replies_read_redis(const uint8_t *bytes, size_t length, size_t piece_bytes);
