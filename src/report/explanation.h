/* What else changed, in words and in JSON, for a comparison that why_explain() has been through.
 * For any other, these add nothing. */
#pragma once

#include "report/findings.h"

/* For the whole table and for each slower cell: the counters, and the functions that grew. */
void explanation_add(Document *document, const Findings *findings);

/* Only the three weightiest counters, as an array of lines. */
GPtrArray *explanation_brief(const Findings *findings);

/* One run's statements, as a table. False if it has none. */
bool explanation_add_statements(Document *document, const RunSet *set);

/* Sets "why" in the object. The second also sets "profile", where both sides have one. */
void explanation_json(json_t *json, const GArray *why);
void explanation_row_json(json_t *json, const Row *row);
