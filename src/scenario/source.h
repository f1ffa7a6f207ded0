/* The files that make up a scenario, built in or the user's, and places in them. */
#pragma once

#include "base/error.h"
#include "base/json.h"
#include "base/request.h"

/* lua-free-scenarios/, written as C by scripts/embed-scenarios. A NULL path ends it. */
typedef struct {
    const char *path;
    const char *text;
} EmbeddedFile;

extern const EmbeddedFile embedded_files[];

enum { SOURCE_MAX_BYTES = 1 << 20 };

/* By Dialect, NULL-terminated: the folders of the built-ins, and the endings of their files. */
extern const char *const dialect_names[];

/* Borrowed from Sources. */
typedef struct {
    const char *path;
    const char *text;
} SourceFile;

typedef struct {
    json_t *texts; /* by path */
    Dialect dialect;
    bool sealed; /* all that the scenario needs is here, so no file is read but those of values */
    json_t *value_files;     /* where each file of \values is, and its checksum */
    GHashTable *values_read; /* ValueFile by path; NULL before the first */
} Sources;

/* The built-in scenarios of a dialect, sorted. */
GStrv source_builtin_names(Dialect dialect);

/* A built-in scenario, or with `parts` also a file that they include. NULL if there is none. */
const EmbeddedFile *source_builtin(Dialect dialect, const char *name, bool parts);

/* A built-in's text with what it includes in place, so that all of it can be edited. */
char *source_builtin_text(Dialect dialect, const char *name);

/* A file's name without its folder and ending. */
char *source_stem(const char *path);

SourceFile source_add(Sources *sources, const char *path, const char *text);

/* Resolves a path that is relative to `beside`, which may be NULL. */
char *source_path(const SourceFile *beside, const char *path);

bool source_read(Sources *sources, const SourceFile *beside, const char *path, size_t limit_bytes,
                 SourceFile *file, GError **error);

/* A built-in of that name, else a file. */
bool source_include(Sources *sources, const SourceFile *beside, const char *name, SourceFile *file,
                    GError **error);

typedef struct {
    const SourceFile *file;
    const char *at;
    unsigned line;
} Place;

/* FILE:LINE:COLUMN */
char *place_name(Place place);

/* Puts the place before the error's message, and its line after it. */
void place_blame(Place place, GError **error);

/* A usage error at a place. Yields false. */
#define place_error(place, error, ...)                                                             \
    ((void)error_usage(error, __VA_ARGS__), place_blame(place, error), error_false())
