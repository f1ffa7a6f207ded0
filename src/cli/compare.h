/* Printing a comparison, for each command that ends with one. */
#pragma once

#include "cli/command.h"

/* The first of `runs` is the reference, and each other a candidate. */
bool compare_runs(const Arguments *arguments, GPtrArray *runs, GError **error);
