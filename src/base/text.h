/* Text that users bring: their files, and their misspellings. */
#pragma once

#include "base/error.h"

#include <stddef.h>

/* Reads a UTF-8 file or pipe, dropping a BOM and turning CRLF into LF. One that is longer than
 * `limit_bytes`, or is not UTF-8, is a usage error. */
char *text_read_file(const char *path, size_t limit_bytes, GError **error);

/* The one of the NULL-terminated `names` that `word` may be a misspelling of, or NULL. */
const char *text_nearest(const char *word, const char *const *names);

/* Sets a usage error such as "unknown scenario 'x': did you mean 'y'?", and returns false.
 * With no near name it lists them all, when they are few. */
bool text_unknown(GError **error, const char *what, const char *word, const char *const *names);

/* Takes a line of a file of settings. `value` is NULL where the line has no "=". Both are stripped
 * of spaces, and may be changed in place. */
typedef bool (*TextTakeSetting)(void *data, char *name, char *value, GError **error);

/* Reads such a file as text_read_file() does, and skips empty lines and comments. An error begins
 * with the file's name and the line. */
bool text_read_settings(const char *path, TextTakeSetting take, void *data, GError **error);

/* For sorting an array of texts by their bytes. */
int text_compare(const void *a, const void *b);
