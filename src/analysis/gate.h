/* Tells the patch from the host. A run is judged against its control if it has one, and otherwise
 * against the reference, with the earlier nights to say whether a loss is new. */
#pragma once

#include "analysis/comparison.h"

enum { GATE_NIGHTS = 100 }; /* how many earlier nights a verdict looks at */

/* The origin of a run that measured a reference again, beside a candidate. */
#define GATE_CONTROL "control"

/* It keeps what it has worked out about each night, for the next one that it judges. */
typedef struct Gate Gate;

/* `runs`, oldest first, holds the nights and their controls, and may be NULL. Any that a candidate
 * could not have known of are passed over. The arguments must outlive the gate's comparisons. */
Gate *gate_new(const Side *reference, const GPtrArray *runs, Criteria criteria);
void gate_free(Gate *gate);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Gate, gate_free)

/* Fails as comparison_new() does. */
Comparison *gate_compare(Gate *gate, const Side *candidate, GError **error);

/* The same for one candidate, with the nights that it holds. */
Comparison *gate_judge(const Side *reference, const Side *candidate, Criteria criteria,
                       GError **error);

/* What keeps a server from standing for the reference, going by their facts, as the words that
 * follow "the control". NULL if nothing does. */
char *gate_control_fault(const Run *reference, const Run *control);

/* By its id. */
bool side_has_run(const Side *side, const Run *run);

/* What the earlier nights add to a comparison with a stored reference. */

/* Each function takes an array of Comparison, oldest first: the earlier nights, each against the
 * same reference as `tonight` and with the same rows. */

/* Judges `tonight` again, with these nights as further runs of the reference. They show how far
 * runs differ, but a row must still hold against the reference's own level. */
void nights_borrow(Comparison *tonight, const GPtrArray *nights);

/* Excuses each slower row that the host's drift explains, and dates the loss. It needs a night. */
void nights_weigh(Comparison *tonight, const GPtrArray *earlier);
