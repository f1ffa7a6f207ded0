/* Tables: filling them, and drawing them in every format. */
#include "report/table_private.h"

#include <string.h>

enum {
    INDENT = 2,
    BELOW_INDENT = 4,
    MAX_PADDED_WIDTH = 60, /* a longer field does not widen the other rows */
};

static void field_clear(void *field)
{
    g_free(((Field *)field)->text);
}

Table *table_new(void)
{
    Table table = {g_array_new(false, false, sizeof(Column)),
                   .labels = g_ptr_array_new_with_free_func(g_free)};
    return g_memdup2(&table, sizeof table);
}

void table_free(Table *table)
{
    FOR_EACH_COLUMN (table)
        g_array_unref(column->fields);
    g_array_unref(table->columns);
    g_ptr_array_unref(table->labels);
    g_free(table);
}

/* Takes the text. */
static void add_field(Table *table, char *text, double number)
{
    Column *column =
        &g_array_index(table->columns, Column, table->field_count++ % table->columns->len);
    g_array_append_vals(column->fields, &(Field){document_printable(text), number}, 1);
    g_free(text);
}

void table_column(Table *table, Align align, const char *format, ...)
{
    g_assert(table->field_count == table->columns->len);
    va_list values;
    va_start(values, format);
    char *name = g_strdup_vprintf(format, values);
    va_end(values);
    Column column = {g_array_new(false, false, sizeof(Field)), .is_right = align == ALIGN_RIGHT,
                     .is_key = table->columns->len == 0,
                     .is_verdict = g_str_equal(name, "verdict") || g_str_equal(name, "result")};
    g_array_set_clear_func(column.fields, field_clear);
    g_array_append_val(table->columns, column);
    add_field(table, name, NAN);
}

void table_end_keys(Table *table)
{
    FOR_EACH_COLUMN (table)
        column->is_key = true;
}

void table_begin_summary(Table *table)
{
    table->summary_row = table_rows(table);
}

void table_note_label(Table *table, const char *label)
{
    g_autofree char *text = document_printable(label);
    if (!g_ptr_array_find_with_equal_func(table->labels, text, g_str_equal, NULL))
        g_ptr_array_add(table->labels, g_steal_pointer(&text));
}

void table_text(Table *table, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    add_field(table, g_strdup_vprintf(format, values), NAN);
    va_end(values);
}

void table_number(Table *table, double value, int decimals)
{
    add_field(table, isfinite(value) ? g_strdup_printf("%.*f", decimals, value) : g_strdup(""),
              value);
}

void table_percent(Table *table, double share, int decimals)
{
    add_field(table,
              isfinite(share) ? g_strdup_printf("%.*f%%", decimals, share * 100) : g_strdup(""),
              NAN);
}

void table_change(Table *table, double pct)
{
    add_field(table, isfinite(pct) ? g_strdup_printf("%+.1f%%", pct) : g_strdup(""), NAN);
}

void table_json(Table *table, const json_t *value)
{
    add_field(table, json_value_text(value),
              json_is_real(value) ? json_real_value(value) : (double)NAN);
}

int table_decimals(double value)
{
    return isnormal(value) ? CLAMP(3 - (int)floor(log10(fabs(value))), 2, 12) : 2;
}

/* The fewest digits that read back as the same number. */
static void append_exact(GString *out, double number)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    for (int digits = 15; digits <= 17; digits++) {
        g_snprintf(text, sizeof text, "%.*g", digits, number);
        if (g_ascii_strtod(text, NULL) == number)
            break;
    }
    g_string_append(out, text);
}

static void write_csv_row(const Table *table, guint row, GString *out)
{
    FOR_EACH_COLUMN (table) {
        const Field *field = &g_array_index(column->fields, Field, row);
        if (isfinite(field->number))
            append_exact(out, field->number);
        else
            document_escape(out, FORMAT_CSV, field->text);
        g_string_append_c(out, ',');
    }
    out->str[out->len - 1] = '\n';
}

/* A verdict's field is one of these words. A line may begin with one, followed by a colon. */
static Tone tone_of(const char *word)
{
    static const struct {
        const char *word;
        Tone tone;
    } tones[] = {
        {"pass", TONE_GOOD},        {"ok", TONE_GOOD},
        {"faster", TONE_GOOD},      {"inconclusive", TONE_DOUBTFUL},
        {"unclear", TONE_DOUBTFUL}, {"likely slower", TONE_DOUBTFUL},
        {"warning", TONE_DOUBTFUL}, {"fail", TONE_BAD},
        {"slower", TONE_BAD},       {"invalid", TONE_BAD},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(tones); i++)
        if (g_ascii_strcasecmp(word, tones[i].word) == 0)
            return tones[i].tone;
    return TONE_PLAIN;
}

static void write_html_row(const Table *table, guint row, GString *out)
{
    const char *tag = row == 0 ? "th" : "td";
    g_string_append(out, row > 0 && row == table->summary_row ? "<tr class=\"summary\">" : "<tr>");
    FOR_EACH_COLUMN (table) {
        if (column->place != PLACE_COLUMN)
            continue;
        bool is_loss = column->is_verdict && tone_of(TEXT_AT(column, row)) == TONE_BAD;
        g_string_append_printf(out, "<%s%s>", tag,
                               column->is_right ? " class=\"number\""
                               : is_loss        ? " class=\"loss\""
                                                : "");
        document_escape(out, FORMAT_HTML, TEXT_AT(column, row));
        g_string_append_printf(out, "</%s>", tag);
    }
    g_string_append(out, row == 0 ? "</tr>\n</thead>\n<tbody>\n" : "</tr>\n");
}

static void pad(GString *out, size_t count)
{
    g_string_append_printf(out, "%*s", (int)count, "");
}

void screen_write(const Screen *screen, const char *text, size_t margin, bool is_heading)
{
    g_autofree char *printable = document_printable(text);
    g_auto(GStrv) lines =
        terminal_wrap(printable, screen->width ? screen->width - margin : G_MAXINT, INDENT);
    Tone tone = is_heading && screen->has_color ? TONE_STRONG : TONE_PLAIN;
    for (char **line = lines; *line; line++) {
        bool has_tag = line == lines && screen->has_color && !is_heading && strchr(*line, ':');
        g_autofree char *tag = g_strndup(*line, has_tag ? strcspn(*line, ":") : 0);
        pad(screen->out, margin + (line == lines ? 0 : INDENT));
        terminal_paint(screen->out, tone_of(tag), tag);
        terminal_paint(screen->out, tone, *line + strlen(tag));
        g_string_append_c(screen->out, '\n');
    }
}

/* Such as "threads: 8, bp: 1G", for the columns that have this place. */
static void write_named(const Screen *screen, const Table *table, Place place, guint row)
{
    g_autoptr(GString) text = g_string_new(NULL);
    FOR_EACH_COLUMN (table)
        if (column->place == place && *TEXT_AT(column, row))
            g_string_append_printf(text, "%s%s: %s", text->len ? ", " : "", TEXT_AT(column, 0),
                                   TEXT_AT(column, row));
    if (text->len)
        screen_write(screen, text->str, place == PLACE_BELOW ? BELOW_INDENT : 0,
                     place == PLACE_GROUP);
}

/* Every drawing of a column shrinks by the same factor. */
static void append_shrunk(GString *out, const Column *column, const char *drawing)
{
    size_t length = terminal_text_width(drawing), width = MIN(column->width, column->text_width);
    for (size_t i = 0; i < width; i++) {
        size_t from = i * column->text_width / width, to = (i + 1) * column->text_width / width;
        if (from < length)
            g_string_append_unichar(out, g_utf8_get_char(g_utf8_offset_to_pointer(
                                             drawing, (glong)MIN(to, length) - 1)));
    }
}

/* The rule under the names is drawn as a row. */
#define RULE_ROW G_MAXUINT

static GStrv lines_of_field(const Screen *screen, const Column *column, guint row)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (row == RULE_ROW) {
        while (text->len + 1 < column->width)
            g_string_append_c(text, '-');
        g_string_append_c(text, screen->format == FORMAT_MARKDOWN && column->is_right ? ':' : '-');
    } else if (row > 0 && column->is_drawing) {
        append_shrunk(text, column, TEXT_AT(column, row));
    } else {
        document_escape(text, screen->format, TEXT_AT(column, row));
    }
    return terminal_wrap(text->str, screen->width ? column->width : G_MAXINT, 0);
}

/* As text or Markdown. A name that wraps grows upwards, so that it stands on the rule. */
static void write_row(const Screen *screen, const Table *table, guint part, guint row)
{
    bool is_markdown = screen->format == FORMAT_MARKDOWN;
    g_autoptr(GPtrArray) fields = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    guint height = 0;
    FOR_EACH_COLUMN (table) {
        if (!column_is_in_part(column, part))
            continue;
        g_ptr_array_add(fields, lines_of_field(screen, column, row));
        height = MAX(height, g_strv_length(fields->pdata[fields->len - 1]));
    }
    for (guint at = 0; at < height; at++) {
        g_autoptr(GString) line = g_string_new(is_markdown ? "| " : "");
        guint next = 0;
        FOR_EACH_COLUMN (table) {
            if (!column_is_in_part(column, part))
                continue;
            GStrv lines = fields->pdata[next++];
            guint count = g_strv_length(lines), first = row == 0 ? height - count : 0;
            const char *text = at >= first && at < first + count ? lines[at - first] : "";
            size_t padding = column->width - MIN(column->width, terminal_text_width(text));
            bool has_color = screen->has_color && column->is_verdict && row != RULE_ROW;
            pad(line, column->is_right ? padding : 0);
            terminal_paint(line, has_color ? tone_of(TEXT_AT(column, row)) : TONE_PLAIN, text);
            pad(line, column->is_right ? 0 : padding);
            g_string_append(line, is_markdown ? " | " : "  ");
        }
        g_string_append_printf(screen->out, "%s\n", g_strchomp(line->str));
    }
}

static bool begins_group(const Table *table, guint row)
{
    FOR_EACH_COLUMN (table)
        if (column->place == PLACE_GROUP &&
            (row == 1 || !g_str_equal(TEXT_AT(column, row), TEXT_AT(column, row - 1))))
            return true;
    return false;
}

static void write_part(const Screen *screen, const Table *table, guint part)
{
    write_row(screen, table, part, 0);
    write_row(screen, table, part, RULE_ROW);
    for (guint row = 1; row < table_rows(table); row++) {
        if (begins_group(table, row)) {
            g_string_append(screen->out, row > 1 ? "\n" : "");
            write_named(screen, table, PLACE_GROUP, row);
        }
        write_row(screen, table, part, row);
        if (part == 0)
            write_named(screen, table, PLACE_BELOW, row);
    }
}

/* Gives the column the width of its fields, or no place if they are all empty. */
static void measure_column(Column *column, Format format)
{
    g_autoptr(GString) text = g_string_new(NULL);
    column->place = column->fields->len == 1 ? PLACE_COLUMN : PLACE_NOWHERE;
    column->width = format == FORMAT_MARKDOWN ? strlen("---") : 1;
    for (guint row = 0; row < column->fields->len; row++) {
        document_escape(g_string_truncate(text, 0), format, TEXT_AT(column, row));
        size_t width = terminal_text_width(text->str);
        if (width <= MAX_PADDED_WIDTH)
            column->width = MAX(column->width, width);
        if (row > 0 && text->len > 0)
            column->place = PLACE_COLUMN;
    }
}

static void write_fitted(const Screen *screen, Table *table)
{
    g_autoptr(GString) legend = g_string_new(NULL);
    guint parts = table_fit(table, screen->width, legend);
    write_named(screen, table, PLACE_ABOVE, 1);
    if (legend->len)
        screen_write(screen, legend->str, 0, false);
    for (guint part = 0; part < parts; part++) {
        g_string_append(screen->out, part > 0 ? "\n" : "");
        table_fit_part(table, screen->width, part);
        write_part(screen, table, part);
    }
}

void table_render(Table *table, const Screen *screen, bool is_first)
{
    if (screen->format == FORMAT_CSV) {
        for (guint row = is_first ? 0 : 1; row < table_rows(table); row++)
            write_csv_row(table, row, screen->out);
        return;
    }
    FOR_EACH_COLUMN (table)
        measure_column(column, screen->format);
    if (screen->format == FORMAT_HTML) {
        g_string_append(screen->out, "<table>\n<thead>\n");
        for (guint row = 0; row < table_rows(table); row++)
            write_html_row(table, row, screen->out);
        g_string_append(screen->out, "</tbody>\n</table>\n");
    } else if (screen->width) {
        write_fitted(screen, table);
    } else {
        write_part(screen, table, 0);
    }
}
