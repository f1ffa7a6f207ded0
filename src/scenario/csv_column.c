#include "scenario/csv_column.h"

#include <csv.h>

typedef struct {
    const char *name; /* case-folded */
    GArray *values;   /* their text is set at the end, when `bytes` has stopped moving */
    GString *bytes;
    size_t header_width; /* 0 until the header is found */
    size_t column;
    size_t matches; /* of the name in the header */
    size_t line;
    size_t bad_line;
    size_t fields; /* of the row being read, like the next two */
    size_t width;  /* up to its last field that is not empty */
    size_t length; /* of its field in our column */
} Reading;

static void take_field(void *field, size_t length, void *data)
{
    Reading *reading = data;
    if (!reading->header_width && length) {
        g_autofree char *folded = g_utf8_casefold(field, (gssize)length);
        if (g_str_equal(g_strstrip(folded), reading->name)) {
            reading->column = reading->fields;
            reading->matches++;
        }
    } else if (length && reading->fields == reading->column) {
        g_string_append_c(g_string_append_len(reading->bytes, field, (gssize)length), '\0');
        reading->length = length;
    }
    reading->fields++;
    if (length)
        reading->width = reading->fields;
}

static void take_row(G_GNUC_UNUSED int ending, void *data)
{
    Reading *reading = data;
    if (reading->header_width && reading->width) {
        Value value = {reading->length ? VALUE_TEXT : VALUE_NULL, (uint32_t)reading->length};
        g_array_append_val(reading->values, value);
        bool is_ragged =
            reading->width > reading->header_width || reading->fields <= reading->column;
        if (is_ragged && !reading->bad_line)
            reading->bad_line = reading->line;
    } else if (!reading->header_width && reading->matches) {
        reading->header_width = reading->fields;
    }
    reading->fields = reading->width = reading->length = 0;
}

static int is_space(unsigned char c)
{
    return c == ' ';
}

static Reading read_with(const char *text, const char *name, char separator)
{
    Reading reading = {name, g_array_new(FALSE, FALSE, sizeof(Value)), g_string_new(NULL)};
    struct csv_parser parser;
    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI);
    csv_set_delim(&parser, (unsigned char)separator);
    csv_set_space_func(&parser, is_space);
    bool is_whole = true;
    for (size_t length; is_whole && *text; text += length) {
        length = strcspn(text, "\r\n");
        length += text[length] != '\0';
        reading.line++;
        is_whole = csv_parse(&parser, text, length, take_field, take_row, &reading) == length;
    }
    if ((!is_whole || csv_fini(&parser, take_field, take_row, &reading)) && !reading.bad_line)
        reading.bad_line = reading.line;
    csv_free(&parser);
    return reading;
}

static void reading_clear(Reading *reading)
{
    g_array_unref(reading->values);
    g_string_free(reading->bytes, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reading, reading_clear)

static bool check(const Reading *reading, const char *path, const char *name, GError **error)
{
    if (!reading->header_width)
        return error_usage(error, "%s has no header row with a column '%s'", path, name);
    if (reading->matches > 1)
        return error_usage(error, "%s has %zu columns named '%s'", path, reading->matches, name);
    if (reading->bad_line)
        return error_usage(error,
                           "line %zu of %s does not fit its header: look for a stray quote, or a "
                           "separator in a field without quotes",
                           reading->bad_line, path);
    return reading->values->len || error_usage(error, "%s has no rows below its header", path);
}

const CsvColumn *csv_column_read(const SourceFile *file, const char *name, Arena *arena,
                                 GError **error)
{
    /* The separator is the one that finds the name in the widest header. */
    g_autofree char *folded = g_utf8_casefold(name, -1);
    g_auto(Reading) best = read_with(file->text, folded, ',');
    for (const char *separator = ";\t"; *separator; separator++) {
        Reading other = read_with(file->text, folded, *separator);
        bool mends = other.header_width == 1 && best.header_width == 1 && best.bad_line;
        bool is_better = other.header_width > best.header_width || mends;
        reading_clear(is_better ? &best : &other);
        if (is_better)
            best = other;
    }
    if (!check(&best, file->path, name, error))
        return NULL;

    CsvColumn *column = arena_make(arena, CsvColumn, 1);
    column->values = arena_keep(arena, g_array_steal(best.values, &column->count));
    const char *text = arena_text(arena, best.bytes->str, best.bytes->len);
    for (Value *value = column->values; value < column->values + column->count; value++) {
        column->empty_count += !value->length;
        value->text = text;
        text += value->length ? value->length + 1 : 0;
    }
    return column;
}
