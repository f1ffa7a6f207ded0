/* A history for people and for scripts. */
#pragma once

#include "analysis/history.h"
#include "report/document.h"

/* Each run at which cells stepped, with what changed on the host then. */
void history_add_steps(Document *document, const History *history);

/* A row for each run: its verdict, what changed, and whether cells stepped. */
void history_add_nights(Document *document, const History *history);

/* A row for each cell: its sparkline, change, drift and steps. */
void history_add_table(Document *document, const History *history);

/* One flat table with a row for each cell of each run, for CSV. */
void history_add_records(Document *document, const History *history);

json_t *history_json(const History *history);
