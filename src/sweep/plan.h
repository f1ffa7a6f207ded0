/* What to measure: scenarios, the axes to sweep, and how each repeat runs. A plan is made from the
 * flags of `loadline run`, and those flags with the scenarios' text are also how it is stored. */
#pragma once

#include "driver.h"
#include "scenario/scenario.h"

typedef struct Plan Plan;

/* Takes a reference to `scenarios`, an array of Scenario. Compiles every cell's program, so any
 * mistake shows before a connection is made. */
Plan *plan_new(const json_t *flags, GPtrArray *scenarios, const Driver *driver, GError **error);
void plan_free(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)

/* The program of each cell, for work on their data. The plan owns the programs. */
GPtrArray *plan_programs(const Plan *plan);

uint64_t plan_seed(const Plan *plan);
