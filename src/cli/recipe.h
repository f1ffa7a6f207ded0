/* The commands that measure stored runs again, for a reader who has only the report. They hold no
 * password, no hook and no folder of a scenario file. */
#pragma once

#include "model/run_set.h"

/* Lines for sh, with comments, for an array of RunSet. The last command is `report` with these
 * flags. There is no line if loadline measured none of the runs. */
GPtrArray *recipe_new(const GPtrArray *sets, json_t *report_flags);
