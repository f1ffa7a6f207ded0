#include "scenario/csv_column.h"

#include "base/csv_table.h"

typedef struct {
    CsvTable table;
    const char *name; /* case-folded */
    guint column;
    guint matches; /* of the name in the header */
    GArray *values;
    Arena *arena;
} Reading;

static bool is_header(void *data, const CsvRow *row, G_GNUC_UNUSED GError **error)
{
    Reading *reading = data;
    reading->matches = 0;
    for (guint i = 0; i < row->count; i++) {
        g_autofree char *folded = g_utf8_casefold(row->fields[i], -1);
        if (g_str_equal(g_strstrip(folded), reading->name)) {
            reading->column = i;
            reading->matches++;
        }
    }
    return reading->matches > 0;
}

static bool take_row(void *data, const CsvRow *row, GError **error)
{
    Reading *reading = data;
    if (!reading->matches)
        return is_header(reading, row, error);
    if (row->count > reading->table.width || row->width <= reading->column)
        return error_usage(error,
                           "line %u of %s does not fit its header: look for a stray quote, or a "
                           "separator in a field without quotes",
                           row->line, reading->table.path);
    const char *text = reading->column < row->count ? row->fields[reading->column] : "";
    Value value = {*text ? VALUE_TEXT : VALUE_NULL, true, (uint32_t)strlen(text)};
    value.text = arena_text(reading->arena, text, value.length);
    g_array_append_val(reading->values, value);
    return true;
}

static bool read_rows(Reading *reading, GError **error)
{
    reading->matches = 0;
    g_array_set_size(reading->values, 0);
    return csv_table_visit(&reading->table, take_row, reading, error);
}

const CsvColumn *csv_column_read(const SourceFile *file, const char *name, Arena *arena,
                                 GError **error)
{
    g_autofree char *folded = g_utf8_casefold(name, -1);
    g_autoptr(GArray) values = g_array_new(FALSE, FALSE, sizeof(Value));
    Reading reading = {{file->path, file->text}, folded, .values = values, .arena = arena};
    if (!csv_table_find(&reading.table, is_header, &reading)) {
        error_usage(error, "%s has no header row with a column '%s'", file->path, name);
        return NULL;
    }
    /* A header of one column shows no separator, so it is the first one that the rows lack. */
    for (const char *next = ";\t"; reading.table.width == 1 && *next && !read_rows(&reading, NULL);)
        reading.table.separator = *next++;
    if (!read_rows(&reading, error))
        return NULL;
    if (reading.matches > 1) {
        error_usage(error, "%s has %u columns named '%s'", file->path, reading.matches, name);
        return NULL;
    }
    if (values->len == 0) {
        error_usage(error, "%s has no rows below its header", file->path);
        return NULL;
    }

    CsvColumn *column = arena_make(arena, CsvColumn, 1);
    column->values = arena_keep(arena, g_array_steal(values, &column->count));
    for (size_t i = 0; i < column->count; i++)
        column->empty_count += !column->values[i].length;
    return column;
}
