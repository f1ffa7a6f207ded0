/* The report: one HTML page that has no script and refers to no other file, or Markdown that links
 * to its charts. */
#pragma once

#include "report/comparison_tables.h"
#include "report/plots.h"

typedef struct {
    const char *title;         /* NULL to name the sides */
    PlotSides shown;           /* its sets' runs are loaded with their detail */
    const GPtrArray *findings; /* of Findings; may be empty */
    const GPtrArray *costs;    /* of Costs; may be empty */
    const History *history;    /* may be NULL */
    ComparisonColumns columns;
    const GPtrArray *commands; /* the lines that repeat the study; may be empty */
    Format format;             /* HTML or Markdown */
    const char *folder;        /* of the charts' files, as seen from the report; NULL for none */
} Page;

/* Adds to `files` the name and text of each chart's file. */
char *page_render(const Page *page, json_t *files);

/* Adds an item to the list, with commas between, that the object has under `key`. */
void page_list_under(json_t *object, const char *key, const char *item);

/* Hardware, kernels, mitigations, server settings, and the commands that repeat the study. */
void page_add_setup(const Page *page, Document *document);
