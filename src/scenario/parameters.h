/* The values that come from outside a scenario: -D, the defaults of \param, and the predefined. */
#pragma once

#include "scenario/fold.h"

bool parameters_takes(const Syntax *syntax, const char *name);

/* As scenario_parameters(). */
json_t *parameters_describe(const Syntax *syntax);

/* Fills in the folder's facts, and its program's parameters and key shape. */
bool parameters_bind(Folder *folder, const ProgramSetup *setup);
