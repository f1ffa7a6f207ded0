/* The parts of findings.c. Each adds sentences to one of the Findings' lists. */
#pragma once

#include "report/findings.h"

void findings_say(GPtrArray *lines, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The first cell by name, and how many there are. */
char *findings_name_cells(const Findings *findings, const Cell *first, guint count);

/* Sets the headline and the details. If the verdict is invalid, its first reason must be there
 * already, in the form "what is wrong: what to do". */
void findings_say_headline(Findings *findings, const char *broken_bound);

/* What an inconclusive verdict is put down to, such as "the host has moved", or NULL. */
char *findings_excuse(const Comparison *comparison);

void findings_say_gate(const Findings *findings);
void findings_say_flaws(const Findings *findings);
void findings_say_what_would_decide(const Findings *findings);
void findings_say_probes(const Findings *findings);
