/* What a command prints, apart from its format: headings, paragraphs, tables and figures. Each
 * format escapes for itself, so users' text stays text. */
#pragma once

#include "base/error.h"
#include "base/json.h"
#include "report/figure.h"

typedef enum {
    FORMAT_TEXT,
    FORMAT_MARKDOWN,
    FORMAT_CSV, /* the tables alone, as one: a command gives CSV a single flat table */
    FORMAT_JSON,
    FORMAT_JUNIT,
    FORMAT_HGRM,
    FORMAT_FOLDED,
    FORMAT_HTML, /* for the report */
} Format;

typedef struct Document Document;
typedef struct Table Table;

Document *document_new(void);
void document_free(Document *document);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Document, document_free)

typedef enum {
    BLOCK_HEADING,
    BLOCK_LINE, /* lines that follow each other make one paragraph */
    BLOCK_TABLE,

    /* The rest are for the report, in HTML or Markdown. */
    BLOCK_TITLE,
    BLOCK_SECTION, /* a heading above BLOCK_HEADING */
    BLOCK_ANSWER,  /* two of them make one line, of which the first is bold */
    BLOCK_CAVEAT,
    BLOCK_HINT, /* it explains the figures */
    BLOCK_CODE, /* a line to be copied exactly */
    BLOCK_FOOTER,
    BLOCK_HTML, /* markup of our own, which Markdown leaves out */
    BLOCK_FIGURE,
} BlockKind;

/* A block of text. The caller may still add to the text that is returned. */
GString *document_add(Document *document, BlockKind kind, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
#define document_heading(document, ...) document_add(document, BLOCK_HEADING, __VA_ARGS__)
#define document_line(document, ...) document_add(document, BLOCK_LINE, __VA_ARGS__)

/* Copies it. Those of a grid that follow each other stand together. */
void document_figure(Document *document, Figure figure);

/* The number of blocks, and the figure of one of them or NULL. */
guint document_length(const Document *document);
Figure *document_figure_at(const Document *document, guint index);
void document_truncate(Document *document, guint length);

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

/* The text without control characters, as valid UTF-8. */
char *document_printable(const char *text);

/* Escapes for FORMAT_TEXT, MARKDOWN, CSV (one field) or HTML (which serves XML too). */
void document_escape(GString *out, Format format, const char *text);

/* As text, Markdown, CSV or HTML. */
void document_render(const Document *document, Format format, GString *out);

/* To stdout, once. On a terminal text is made to fit, and colour marks the verdict that begins a
 * line and those in a column named "verdict" or "result". */
void document_print(const Document *document, Format format);
void document_print_json(const json_t *json);
