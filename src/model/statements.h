/* How long each of a scenario's statements took. */
#pragma once

#include "base/json.h"

/* Both texts are from g_intern_string(), as all the repeats of a run share them. */
typedef struct {
    const char *kind; /* the name of its transaction */
    const char *text; /* as the scenario has it, on one line; never with values filled in */
    double count;     /* replies, with those that told of a conflict */
    double total_us;  /* from sending it to its reply */
} StatementTime;

/* An empty array of StatementTime. */
GArray *statements_new(void);

/* Adds to the statement with the same kind and text, or appends it. */
void statements_add(GArray *statements, const StatementTime *more, guint count);

/* The one with the same kind and text, or NULL. The search begins at index `from`. */
StatementTime *statements_find(const GArray *statements, const StatementTime *like, guint from);

/* Returns the scenario's text as StatementTime holds it. */
const char *statements_text(const char *source);

/* An array of objects with kind, text, count and mean_us. */
json_t *statements_json(const GArray *statements);
void statements_read(GArray *statements, const json_t *json);
