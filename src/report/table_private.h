/* A table's insides, for the files that draw it. */
#pragma once

#include "base/terminal.h"
#include "report/document.h"

enum { COLUMN_GAP = 2 };

typedef struct {
    char *text;
    double number; /* NAN for a text */
} Field;

/* Where a column's fields are shown. */
typedef enum { PLACE_COLUMN, PLACE_NOWHERE, PLACE_ABOVE, PLACE_GROUP, PLACE_BELOW } Place;

typedef struct {
    GArray *fields; /* of Field; row 0 is its name */
    bool is_right;
    bool is_key;     /* it tells the rows apart */
    bool is_verdict; /* so it has colour */
    Place place;
    size_t width;

    /* Set by table_fit(). */
    bool is_drawing; /* bars, or a sparkline */
    guint part;      /* of a table that is split */
    size_t min_width;
    size_t text_width; /* at which no field wraps */
    size_t full_width; /* at which the name does not wrap either */
} Column;

struct Table {
    GArray *columns;
    guint field_count; /* with the names */
    guint summary_row; /* 0 if it has none */
    GPtrArray *labels; /* that stand in the columns' names */
};

#define FOR_EACH_COLUMN(table)                                                                     \
    for (Column *column = (Column *)(table)->columns->data;                                        \
         column < (Column *)(table)->columns->data + (table)->columns->len; column++)

#define TEXT_AT(column, row) g_array_index((column)->fields, Field, row).text

/* With the row of names. */
static inline guint table_rows(const Table *table)
{
    g_assert(table->columns->len > 0 && table->field_count % table->columns->len == 0);
    return table->field_count / table->columns->len;
}

static inline bool column_is_in_part(const Column *column, guint part)
{
    return column->place == PLACE_COLUMN && (column->is_key || column->part == part);
}

/* What is being written, and where. */
typedef struct {
    GString *out;
    Format format;
    size_t width; /* of a terminal; 0 for no limit */
    bool has_color;
} Screen;

/* As a line of text, wrapped to the screen's width. A verdict that begins it has its colour. */
void screen_write(const Screen *screen, const char *text, size_t margin, bool is_heading);

Table *table_new(void);
void table_free(Table *table);

/* CSV leaves out the names unless it `is_first`. A terminal's width rearranges the table for good.
 */
void table_render(Table *table, const Screen *screen, bool is_first);

/* Returns into how many parts it was split. `legend` gets what the letters in the names mean. */
guint table_fit(Table *table, size_t width, GString *legend);

/* Sets the widths of that part's columns. */
void table_fit_part(Table *table, size_t width, guint part);
