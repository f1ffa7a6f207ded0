/* Comparing within a run: its cells, split into one side for each value of a coordinate. */
#pragma once

#include "analysis/comparison.h"

/* An array of at least two Sides, named as "threads=8", in the order in which the values were first
 * stored. Each side has runs of its own, to which the cells of `runs` are moved. Workloads that
 * lack the coordinate are left out. A usage error says which coordinates do vary. */
GArray *across_split(GPtrArray *runs, const char *typed_name, GError **error);

/* That array for each coordinate of the server or its host that varies. The runs stay whole. */
GPtrArray *across_split_server(const GPtrArray *runs);

/* Whether the side came from across_split(), so that it shares its runs' ids with other sides. */
bool across_is_part(const Side *side);
