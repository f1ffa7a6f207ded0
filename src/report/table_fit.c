/* How a table is made to fit a terminal. Nothing is left out, and no number is cut. Each of these
 * steps is taken only if the table is still too wide:
 *
 *   1. What all rows share is said once, above the table.
 *   2. The first keys become a heading over each group of rows.
 *   3. Names and texts wrap, and bars shrink.
 *   4. Long labels in the names become letters, which a legend explains.
 *   5. Long texts go on a line below tother row.
 *   6. The table is split into several, each with the key columns. */
#include "report/table_private.h"

#include <string.h>

enum {
    MAX_WHOLE_WORD = 24, /* a longer word may be broken */
    MIN_PROSE_WIDTH = 20,
    MIN_DRAWING_WIDTH = 10,
    MAX_SHORT_TEXT = 12, /* it is too short to be worth wrapping */
    MAX_SHORT_NAME = 6,
};

/* Whether it holds only block characters, and the dots that stand for gaps between them. */
static bool is_drawing(const Column *column)
{
    for (guint row = 1; row < column->fields->len; row++)
        if (!g_regex_match_simple("^[▀-▏·]*$", TEXT_AT(column, row), 0, 0))
            return false;
    return true;
}

static size_t min_field_width(const Column *column, const char *text)
{
    size_t width = terminal_text_width(text);
    if (column->is_drawing)
        return MIN(width, MIN_DRAWING_WIDTH);
    if (width <= MAX_SHORT_TEXT || !text[strspn(text, "0123456789+-.%")] ||
        (column->is_right && !column->is_key))
        return width;
    size_t word = MIN(terminal_widest_part(text, " "), MAX_WHOLE_WORD);
    return width > MAX_WHOLE_WORD ? MAX(word, MIN_PROSE_WIDTH) : word;
}

static void measure(Column *column)
{
    const char *name = TEXT_AT(column, 0);
    size_t word = MIN(terminal_widest_part(name, " "), MAX_SHORT_NAME);
    column->min_width = CLAMP(terminal_widest_part(name, " /_"), MAX(word, 1), MAX_WHOLE_WORD);
    column->text_width = column->min_width;
    column->is_drawing = is_drawing(column);
    for (guint row = 1; row < column->fields->len; row++) {
        column->min_width = MAX(column->min_width, min_field_width(column, TEXT_AT(column, row)));
        column->text_width = MAX(column->text_width, terminal_text_width(TEXT_AT(column, row)));
    }
    column->full_width = MAX(column->text_width, terminal_text_width(name));
}

typedef enum { WIDTH_MIN, WIDTH_TEXT, WIDTH_FULL } WidthKind;

static size_t total_width(const Table *table, guint part, WidthKind kind)
{
    size_t total = 0;
    FOR_EACH_COLUMN (table) {
        const size_t widths[] = {column->min_width, column->text_width, column->full_width};
        if (column_is_in_part(column, part))
            total += (total ? COLUMN_GAP : 0) + widths[kind];
    }
    return total;
}

/* The row after those of the body, which is the summary if there is one. */
static guint end_of_body(const Table *table)
{
    return table->summary_row ? table->summary_row : table_rows(table);
}

/* The runs of equal fields in the table's body. */
static guint count_groups(const Table *table, const Column *column)
{
    guint groups = 0;
    for (guint row = 1; row < end_of_body(table); row++)
        groups += row == 1 || !g_str_equal(TEXT_AT(column, row), TEXT_AT(column, row - 1));
    return groups;
}

static Column *other_key(const Table *table, const Column *key)
{
    FOR_EACH_COLUMN (table)
        if (column != key && column->is_key && column->place == PLACE_COLUMN)
            return column;
    return NULL;
}

/* A key that holds the summary's name hands it to another key, and stays if it cannot. */
static void move_out(Table *table, Column *column, Place place)
{
    guint summary = table->summary_row;
    if (summary && *TEXT_AT(column, summary)) {
        Column *other = column->is_key ? other_key(table, column) : NULL;
        if (!other || *TEXT_AT(other, summary))
            return;
        char *empty = TEXT_AT(other, summary);
        TEXT_AT(other, summary) = TEXT_AT(column, summary);
        TEXT_AT(column, summary) = empty;
        measure(other);
        other->min_width = MAX(other->min_width, terminal_text_width(TEXT_AT(other, summary)));
    }
    column->place = place;
}

/* Figures that happen to be equal stay, as do verdicts: the reader looks for them in the row. */
static void move_shared_above(Table *table)
{
    FOR_EACH_COLUMN (table) {
        if (column->place != PLACE_COLUMN || count_groups(table, column) != 1 ||
            !*TEXT_AT(column, 1) || column->is_verdict || column->is_drawing)
            continue;
        bool is_figure = column->is_right && strpbrk(TEXT_AT(column, 1), ".%");
        bool has_one_row = end_of_body(table) == 2;
        if (column->is_key ? has_one_row || other_key(table, column) : !has_one_row && !is_figure)
            move_out(table, column, PLACE_ABOVE);
    }
}

/* Groups of one row would double the table's length, so this makes none. */
static void group_rows(Table *table, size_t width)
{
    FOR_EACH_COLUMN (table) {
        if (!column->is_key || column->place != PLACE_COLUMN)
            continue;
        if (total_width(table, 0, WIDTH_TEXT) <= width || !other_key(table, column) ||
            2 * count_groups(table, column) >= end_of_body(table))
            return;
        move_out(table, column, PLACE_GROUP);
    }
}

/* A label counts only as a whole word, and the longest wins, as one often begins another. */
static char *shorten_name(const char *name, const GPtrArray *labels)
{
    GString *text = g_string_new(NULL);
    for (const char *at = name; *at;) {
        size_t longest = 0;
        char letter = *at;
        for (guint i = 0; i < labels->len && (at == name || strchr(" /", at[-1])); i++) {
            size_t length = strlen(labels->pdata[i]);
            if (length > longest && g_str_has_prefix(at, labels->pdata[i]) &&
                strchr(" /", at[length])) {
                longest = length;
                letter = (char)('A' + i);
            }
        }
        g_string_append_c(text, letter);
        at += MAX(longest, 1);
    }
    return g_string_free(text, FALSE);
}

static void shorten_labels(Table *table, GString *legend)
{
    const GPtrArray *labels = table->labels;
    bool has_long_one = false;
    for (guint i = 0; i < labels->len; i++)
        has_long_one |= strlen(labels->pdata[i]) > MAX_SHORT_NAME;
    if (!has_long_one || labels->len > 'Z' - 'A' + 1)
        return;
    for (guint i = 0; i < labels->len; i++)
        g_string_append_printf(legend, "%s%c = %s", i ? ", " : "", 'A' + i,
                               (const char *)labels->pdata[i]);
    FOR_EACH_COLUMN (table) {
        if (column->is_key || !column->is_right)
            continue;
        g_autofree char *name = TEXT_AT(column, 0);
        TEXT_AT(column, 0) = shorten_name(name, labels);
        measure(column);
    }
}

/* From the right, as the texts that matter least come last. */
static void move_texts_below(Table *table, size_t width)
{
    for (guint i = table->columns->len; i-- > 0 && total_width(table, 0, WIDTH_MIN) > width;) {
        Column *column = &g_array_index(table->columns, Column, i);
        bool is_worth_a_line = column->text_width > MAX_SHORT_TEXT || i + 1 == table->columns->len;
        if (column->place == PLACE_COLUMN && !column->is_key && !column->is_right &&
            !column->is_verdict && !column->is_drawing && is_worth_a_line)
            column->place = PLACE_BELOW;
    }
}

static guint split(Table *table, size_t width)
{
    FOR_EACH_COLUMN (table)
        column->part = G_MAXUINT;
    guint part = 0, held = 0;
    FOR_EACH_COLUMN (table) {
        if (column->place != PLACE_COLUMN || column->is_key)
            continue;
        column->part = part;
        if (held++ > 0 && total_width(table, part, WIDTH_MIN) > width) {
            column->part = ++part;
            held = 1;
        }
    }
    return part + 1;
}

/* Keys are repeated in every part, so they must leave room for the figures. Those that do not are
 * named in the groups' headings. */
static void limit_keys(Table *table, size_t width)
{
    size_t used = 0;
    for (guint i = table->columns->len; i-- > 0;) {
        Column *column = &g_array_index(table->columns, Column, i);
        if (!column->is_key || column->place != PLACE_COLUMN)
            continue;
        used += column->min_width + COLUMN_GAP;
        if (used > width / 2 && other_key(table, column))
            move_out(table, column, PLACE_GROUP);
    }
}

guint table_fit(Table *table, size_t width, GString *legend)
{
    FOR_EACH_COLUMN (table)
        measure(column);
    if (total_width(table, 0, WIDTH_FULL) > width)
        move_shared_above(table);
    group_rows(table, width);
    if (total_width(table, 0, WIDTH_MIN) > width)
        shorten_labels(table, legend);
    move_texts_below(table, width);
    if (total_width(table, 0, WIDTH_MIN) <= width)
        return 1;
    limit_keys(table, width);
    return split(table, width);
}

static Column *narrowest_that_wraps(const Table *table, guint part)
{
    Column *narrowest = NULL;
    FOR_EACH_COLUMN (table)
        if (column_is_in_part(column, part) && column->width < column->text_width &&
            (!narrowest || column->width < narrowest->width))
            narrowest = column;
    return narrowest;
}

void table_fit_part(Table *table, size_t width, guint part)
{
    size_t spare = width - MIN(width, total_width(table, part, WIDTH_MIN));
    FOR_EACH_COLUMN (table)
        column->width = column->min_width;
    for (Column *next; spare > 0 && (next = narrowest_that_wraps(table, part)); spare--)
        next->width++;
    FOR_EACH_COLUMN (table) {
        if (column_is_in_part(column, part) && column->full_width - column->width <= spare) {
            spare -= column->full_width - column->width;
            column->width = column->full_width;
        }
    }
}
