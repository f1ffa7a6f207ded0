/* Which cell of one side stands for which cell of the other. Cells match on workload, unit and the
 * swept axes: threads, pool size, rate, and whatever varies within a side. A coordinate that
 * one side does not know is ignored, unless the other side has several values of it. */
#pragma once

#include "model/run.h"

/* Figures of different families never match, even under one name. */
typedef enum { FAMILY_DATABASE, FAMILY_PROBE, FAMILY_UNIXBENCH, FAMILY_COMMAND } Family;

Family match_family(const Cell *cell);

/* For each Cell of `cells`, its match among `others` or NULL. `swept` is an array of further
 * parameters' names, and may be NULL. */
GPtrArray *match_cells(const GPtrArray *cells, const GPtrArray *others, const json_t *swept);

/* Whether the cell has the coordinate that a user names, at that value in any spelling. */
bool match_coordinate(const Cell *cell, const char *typed_name, const char *typed_value);

/* What tells a cell from the others in an array of Cell, as in "workload=insert,threads=64". */
char *match_filter_of(const GPtrArray *cells, const Cell *cell);
