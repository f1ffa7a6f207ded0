/* The recorded values that \values draws from. They are the user's data: a stored run holds the
 * file's path and checksum, and none of its content.
 *
 * The file is CSV with a header. A field is a literal: 42, 1.5, 'it''s', x'00ff', NULL, TRUE or
 * FALSE. Under a name that ends in [] it holds several, with a space between them. */
#pragma once

#include "scenario/arena.h"
#include "scenario/expr.h"

enum { VALUE_FILE_MAX_BYTES = 256 << 20 };

typedef struct {
    GStrv names;
    CsvColumn *columns;
    char *sha256;
    Arena *arena;
    GStringChunk *texts;
} ValueFile;

/* Reads the file once. `sources` owns the result. */
const ValueFile *value_file_read(Sources *sources, const SourceFile *beside, const char *path,
                                 GError **error);

/* Appends the literal that stands for these bytes. It holds no NUL. */
void value_file_quote(GString *out, const char *bytes, size_t length);
