/* The one rule for what counts as a repeat. Results of one cell are repeats if their paths and
 * contexts differ only in dates, times and counters. Any other words in which they differ become
 * the parameter "setup". A result's context is the headings above it, and what its log states of
 * the server. */
#pragma once

#include "import/files.h"

/* The words that make a counter of the number after them, as a regular expression. */
#define SETUPS_COUNTER_WORDS "(?:re)?run|rep|repeat|repetition|iter|iteration|trial|round"

/* A heading or a field in small letters, without dates, times and counters. */
char *setups_name(const char *text);

/* From each Repeat that has a context to that text, which is interned. `places` are those that the
 * importer found in `text`. */
GHashTable *setups_contexts(const Importer *importer, const char *text, const GArray *places);

/* Fills in the `setups` of one label's ImportFiles. */
void setups_find(const GPtrArray *files);

/* The set-up of one of the file's repeats, or NULL. */
const char *setups_of(const ImportFile *file, const Repeat *repeat);
