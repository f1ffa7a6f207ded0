/* Durations, sizes and counts as people write them. Letter case is free. A parser's error names
 * the text and shows the forms that it takes; the caller adds where the text came from. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* 500ms, 1.5 (seconds), 90s, 15m, 2h. */
bool units_parse_duration(const char *text, uint64_t *ns, GError **error);

/* 128M, 100GB, 1.5GiB: powers of 1024. */
bool units_parse_size(const char *text, uint64_t *bytes, GError **error);

/* 10k, 1.5M, 1_000_000: powers of 1000, whole, at most INT64_MAX. */
bool units_parse_count(const char *text, uint64_t *count, GError **error);

/* As a count, with fractions: 0.5, 2.5k. */
bool units_parse_number(const char *text, double *number, GError **error);

/* 5% or 5, either of which gives 0.05. */
bool units_parse_percent(const char *text, double *share, GError **error);

/* Returned by value, so that a call can stand in a printf: units_size(bytes).text */
typedef struct {
    char text[32];
} UnitsText;

UnitsText units_size(uint64_t bytes);
UnitsText units_duration(uint64_t ns);
