/* Runs as people read them: what was measured where, and a table for each pool size. */
#pragma once

#include "model/run_set.h"
#include "report/document.h"

typedef enum {
    RUN_TABLES_CPU = 1 << 0,        /* the server's CPU time and disk reads for each transaction */
    RUN_TABLES_HISTOGRAMS = 1 << 1, /* each cell's latency distribution */
} RunTablesFlags;

/* Label, kernel, server, transport, and what all cells share. */
void run_tables_summary(Document *document, const RunSet *set);

/* That, and the notes. */
void run_tables_header(Document *document, const RunSet *set);

/* The figures, then what explains them: kinds of transaction, warnings, errors and outages. */
void run_tables_add(Document *document, const RunSet *set, unsigned flags);

/* One flat table with a row for each repeat, which `loadline import` reads back. */
void run_tables_flat(Document *document, const RunSet *set);

/* One flat table with a row for each filled bucket of each cell's latency histogram. */
void run_tables_buckets(Document *document, const RunSet *set);

/* Of a server's hundreds of settings, those that a reader asks about first. NULL ends it. */
extern const char *const run_main_settings[];

/* When it started, in UTC and ISO 8601, or NULL. */
char *run_started_text(const Run *run);

/* Runs as scripts read them. What is unknown is null. */

/* Which run it is: id, label, complete and the like. */
json_t *run_json_head(const Run *run);

/* All that is stored but Run.local. The histograms' buckets are thousands of lines, and come only
 * when asked for. */
json_t *run_json(const RunSet *set, bool with_histograms);
