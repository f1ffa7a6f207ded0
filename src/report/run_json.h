/* Runs as scripts read them. What is unknown is null. */
#pragma once

#include "results/pool.h"

/* Which run it is: id, label, complete and the like. */
json_t *run_json_head(const Run *run);

/* All that is stored but Run.local. The histograms' buckets are thousands of lines, and come only
 * when asked for. */
json_t *run_json(const Pool *pool, bool with_histograms);
