/* A scenario made from a log's traffic.
 *
 *   log.c and log_*.c   bytes → entries
 *   query_*.c           an entry → shapes of statements, and their values
 *   traffic.c           statements → transactions
 *   sample.c            transactions → shapes with counts and sampled values
 *   holes.c, section.c  a shape → a \transaction and its file of values */
#pragma once

#include "capture/sample.h"
#include "capture/traffic.h"

/* One shape of transaction, as a section of a scenario and a file of values. */
typedef struct {
    const Shape *shape;
    char *name;
    GString *text;        /* what follows its \transaction and \values */
    GString *csv;         /* empty if it needs no values */
    GPtrArray *variables; /* the names that it uses */
    GPtrArray *renewed;   /* the columns that its inserts give new values */
    bool inserts;
} CapturedSection;

/* NULL if it has more values than a section should. */
CapturedSection *section_new(const Shape *shape, Server server);
void section_free(CapturedSection *section);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CapturedSection, section_free)

typedef struct {
    GPtrArray *sections; /* CapturedSection, the most frequent first */
    char *database;      /* whose traffic it is; empty if the log names none */
    guint database_count;
    uint64_t transactions;
    uint64_t statements;
} Capture;

/* Ends the traffic, which must outlive the result, and adds to its `left_out`. A log that leaves
 * nothing to run is a usage error. */
Capture *capture_new(Traffic *traffic, GError **error);
void capture_free(Capture *capture);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Capture, capture_free)

/* Fails if the file exists and may not be replaced, or is one of the `logs`. */
bool capture_check_output(const char *path, char *const *logs, bool replaces, GError **error);

/* Writes the scenario and its files of values, or nothing if any of them may not be written. */
bool capture_write(const Capture *capture, const Traffic *traffic, const char *path,
                   char *const *logs, bool replaces, GError **error);
