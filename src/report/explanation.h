/* Why a side is slower, in words and in JSON, for a comparison that why_explain() has been through.
 * For any other, these add nothing. */
#pragma once

#include "report/findings.h"

/* For the whole table and for each slower cell: the account, the counters, and what grew. */
void explanation_add(Document *document, const Findings *findings);

/* The main cause in one sentence, as an array with that line or none. */
GPtrArray *explanation_brief(const Findings *findings);

/* One run's statements, as a table. False if it has none. */
bool explanation_add_statements(Document *document, const RunSet *set);

/* Sets "why" and "account". The second also sets "statements" and, where there is one, "profile".
 */
void explanation_json(json_t *json, const Why *why);
void explanation_row_json(json_t *json, const Row *row);
