/* A cell's latency in detail: its whole distribution, and how it rose with the rate. */
#pragma once

#include "report/cell_layout.h"
#include "report/chart.h"

/* A table of bars over a logarithmic scale, or a line that says that there is no histogram. */
void distribution_draw(Document *document, const Cell *cell);

/* HdrHistogram's percentile text, in milliseconds. False if there is no histogram. */
bool distribution_hgrm(const Cell *cell, GString *out);

/* An array of [milliseconds, count] for each bucket in use, or null. */
json_t *distribution_json(const Latency *latency);

/* The steps of a search for a rate, as a table with bars for each repeat. This and the next do
 * nothing for a cell that is no search. */
void search_add_tables(Document *document, const Identity *identity, const Cell *cell);

/* A line for each repeat, a level one for the bound, and a mark at the rate that was found. */
void search_draw(Chart *chart, guint style, const Cell *cell);
