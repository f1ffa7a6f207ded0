/* Making and printing comparisons, for each command that ends with one. */
#pragma once

#include "analysis/comparison.h"
#include "cli/command.h"
#include "report/comparison_tables.h"

extern const Option compare_criteria_options[]; /* --tolerance, --metric and so on */
extern const Option compare_bound_options[];    /* --require */
extern const Option compare_column_options[];   /* --kept and --server-cpu */
extern const Option explain_options[];          /* --why */

/* From the first two of those tables. It borrows from `flags`. */
bool criteria_read(const json_t *flags, Criteria *criteria, GError **error);

/* The first of `runs` is the reference, and each other a candidate. */
bool compare_runs(const Arguments *arguments, GPtrArray *runs, GError **error);

/* What must be loaded for a verdict alone, and for one with its tables and explanation. */
StoreNeeds criteria_needs(const Criteria *criteria);
StoreNeeds compare_needs(const Criteria *criteria);

ComparisonColumns compare_columns(const Arguments *arguments);

/* A side of one run, which it borrows. */
Side compare_side_of_run(Run *run);

/* A Comparison of each other side with the first. A run that both name is taken out of the one that
 * has others, and sides of one name are told apart. */
GPtrArray *compare_sides(GArray *all, Criteria criteria, GError **error);

/* A gate's output opens with the verdict. Otherwise it opens with what differs. A comparison is
 * explained if it has failed, or with --why. */
void compare_print(const Arguments *arguments, const GPtrArray *comparisons, bool verdict_first);
void compare_print_bounds(const Arguments *arguments, Findings *findings);
