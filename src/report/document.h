/* What a command prints, apart from its format: headings, paragraphs and tables. Each renderer
 * escapes for its own format, so users' text stays text. */
#pragma once

#include "base/error.h"
#include "base/json.h"

typedef enum {
    FORMAT_TEXT,
    FORMAT_MARKDOWN,
    FORMAT_CSV, /* the tables alone, as one: a command gives CSV a single flat table */
    FORMAT_JSON,
    FORMAT_JUNIT,
    FORMAT_HGRM,
    FORMAT_FOLDED,
    FORMAT_HTML, /* a fragment for the report's page */
} Format;

typedef struct Document Document;
typedef struct Table Table;

Document *document_new(void);
void document_free(Document *document);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Document, document_free)

void document_heading(Document *document, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Lines that follow each other make one block. */
void document_line(Document *document, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The document owns the table. Give it its columns, then its fields row by row. */
Table *document_table(Document *document);

typedef enum { ALIGN_LEFT, ALIGN_RIGHT } Align;

/* A column in which every field is empty is left out, except in CSV. */
void table_column(Table *table, Align align, const char *format, ...) G_GNUC_PRINTF(3, 4);
void table_text(Table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* These two guide a table that must be rearranged for a terminal. The first says that the columns
 * so far tell the rows apart; without it the first column does. The second says that the next row
 * is the last, and sums up the others. */
void table_end_keys(Table *table);
void table_begin_summary(Table *table);

/* Says that the columns' names hold this label, which a terminal may shorten to a letter. */
void table_note_label(Table *table, const char *label);

/* Empty for NAN. CSV gets every digit. */
void table_number(Table *table, double value, int decimals);

/* A share as a percentage, and empty for NAN. */
void table_percent(Table *table, double share, int decimals);

/* A percentage with its sign, and empty for NAN. */
void table_change(Table *table, double pct);

/* A JSON value as people read it, and empty for NULL or null. */
void table_json(Table *table, const json_t *value);

/* Decimals that give a figure of any size at least four digits, and two decimals at the least. */
int table_decimals(double value);

/* Escapes for FORMAT_TEXT, MARKDOWN, CSV (one field) or HTML (which serves XML too). */
void document_escape(GString *out, Format format, const char *text);

/* As text, Markdown, CSV or HTML. */
void document_render(const Document *document, Format format, GString *out);

/* To stdout, once. On a terminal text is made to fit, and colour marks the verdict that begins a
 * line and those in a column named "verdict" or "result". */
void document_print(const Document *document, Format format);
void document_print_json(const json_t *json);
