/* Comparisons as text, Markdown, CSV or HTML, and below that as JSON and JUnit. */
#pragma once

#include "report/findings.h"

typedef struct {
    bool kept;       /* the share of performance kept, in place of the ratio */
    bool server_cpu; /* for each transaction, and the pool's hit rate */
} ComparisonColumns;

/* What differs between the sides. Unless `in_full`, many kernel options are only counted. */
void comparison_add_difference_table(Document *document, const Comparison *comparison,
                                     bool in_full);

/* That, and the warnings. */
void comparison_add_differences(Document *document, const Findings *findings, bool in_full);

/* A row for each bound on each cell; nothing without bounds. */
void comparison_add_requirements(Document *document, const Findings *findings);

/* For each metric a table: a row for each cell, then the all-cells row. */
void comparison_add_table(Document *document, const Findings *findings, ComparisonColumns columns);

/* Each text of the array as a line. */
void comparison_add_lines(Document *document, const char *prefix, const GPtrArray *lines);

/* Under a heading, a column for each Comparison, each against its own reference. */
void comparison_add_overview(Document *document, const GPtrArray *comparisons, bool kept);

/* Every row of every Comparison as one flat table, for CSV. */
void comparison_add_records(Document *document, const GPtrArray *comparisons);

/* A verdict as JUnit XML, for CI servers: a test case for the verdict and one for each cell. */

/* A slower row is a failure, an unclear one is skipped, and an invalid verdict is an error. */
char *junit_render(const GPtrArray *all_findings);

/* For a check that ended without a verdict. */
char *junit_render_error(const char *message);

/* Comparisons for scripts. loadline(1) lists the keys. */

/* From an array of Findings. */
json_t *comparison_json(const GPtrArray *all);

/* From an array of Difference. */
json_t *comparison_differences_json(const GPtrArray *differences, const char *before_key,
                                    const char *after_key);

/* The same shape, for a check that ended without a verdict: one comparison, which is invalid. */
json_t *comparison_error_json(const char *message);
