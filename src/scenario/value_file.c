#include "scenario/value_file.h"

#include "base/csv_table.h"
#include "base/text.h"
#include "scenario/quoting.h"

#include <unistd.h>

typedef struct {
    ValueFile *file;
    const char *path;
    GPtrArray *values; /* for each column, a GArray of Value */
    GPtrArray *starts; /* and one of the place in it at which each row starts */
    GString *text;
    size_t rows;
} Reading;

void value_file_quote(GString *out, const char *bytes, size_t length)
{
    bool is_simple = true, has_controls = false;
    for (size_t i = 0; i < length; i++) {
        guchar c = (guchar)bytes[i];
        is_simple &= c < 0x80 && c != '\'';
        has_controls |= c < ' ' && c != '\n' && c != '\t';
    }
    if (has_controls || (!is_simple && !g_utf8_validate_len(bytes, length, NULL))) {
        g_string_append(out, "x'");
        for (size_t i = 0; i < 2 * length; i++)
            g_string_append_c(out,
                              "0123456789abcdef"[(guchar)bytes[i / 2] >> (i % 2 ? 0 : 4) & 15]);
    } else {
        g_string_append_c(out, '\'');
        machine_append(out, bytes, is_simple ? length : 0);
        for (size_t i = 0; i < length && !is_simple; i++)
            machine_append(out, bytes[i] == '\'' ? "''" : bytes + i, bytes[i] == '\'' ? 2 : 1);
    }
    g_string_append_c(out, '\'');
}

/* Returns the literal's end, or NULL if none starts here. */
static const char *read_literal(Reading *reading, const char *at, Value *value)
{
    GString *text = g_string_truncate(reading->text, 0);
    bool is_hex = at[0] == 'x' && at[1] == '\'';
    if (*at != '\'' && !is_hex) {
        g_string_append_len(text, at, (gssize)strcspn(at, " "));
        *value = value_from_text(text->str, text->len);
        if (g_ascii_strcasecmp(text->str, "NULL") == 0)
            *value = (Value){VALUE_NULL};
        return value->type == VALUE_TEXT ? NULL : at + text->len;
    }
    const char *end = quoting_quote_end(at + is_hex, NULL, false);
    if (!end)
        return NULL;
    for (at += is_hex + 1; at < end - 1; at += is_hex || *at == '\'' ? 2 : 1) {
        if (is_hex && !(g_ascii_isxdigit(at[0]) && g_ascii_isxdigit(at[1])))
            return NULL;
        int byte = is_hex ? g_ascii_xdigit_value(at[0]) << 4 | g_ascii_xdigit_value(at[1]) : *at;
        g_string_append_c(text, (char)byte);
    }
    *value = value_text(
        g_string_chunk_insert_len(reading->file->texts, text->str, (gssize)text->len), text->len);
    return end;
}

static bool read_field(Reading *reading, guint column, const char *at)
{
    GArray *values = reading->values->pdata[column];
    bool is_array = g_str_has_suffix(reading->file->names[column], "[]");
    do {
        Value value;
        if (!(at = read_literal(reading, at + (*at == ' '), &value)))
            return false;
        g_array_append_val(values, value);
    } while (is_array && *at == ' ');
    if (is_array)
        g_array_append_val(reading->starts->pdata[column], values->len);
    return !*at;
}

static bool take_row(void *data, const CsvRow *row, GError **error)
{
    Reading *reading = data;
    if (!reading->file->names) {
        reading->file->names = g_strdupv(row->fields);
        for (guint i = 0; i < row->count; i++) {
            g_ptr_array_add(reading->values, g_array_new(FALSE, FALSE, sizeof(Value)));
            g_ptr_array_add(reading->starts,
                            g_array_set_size(g_array_new(FALSE, TRUE, sizeof(guint)), 1));
        }
        return true;
    }
    if (row->count != reading->values->len)
        return error_usage(error, "%s:%u: the row has %u fields, and the header has %u",
                           reading->path, row->line, row->count, reading->values->len);
    for (guint i = 0; i < row->count; i++)
        if (!read_field(reading, i, row->fields[i]))
            return error_usage(error, "%s:%u: field %u is not a number, 'text' in quotes or NULL",
                               reading->path, row->line, i + 1);
    reading->rows++;
    return true;
}

static CsvColumn finish_column(const Reading *reading, guint index)
{
    Arena *arena = reading->file->arena;
    CsvColumn column = {.count = reading->rows, .range = {INT64_MAX, INT64_MIN}};
    column.values = arena_keep(arena, g_array_steal(reading->values->pdata[index], NULL));
    if (g_str_has_suffix(reading->file->names[index], "[]"))
        column.starts = arena_keep(arena, g_array_steal(reading->starts->pdata[index], NULL));
    column.has_range = !column.starts;
    for (const Value *value = column.values; value < column.values + column.count; value++) {
        column.has_range &= value->type == VALUE_INT;
        column.range.min = MIN(column.range.min, value->integer);
        column.range.max = MAX(column.range.max, value->integer);
    }
    return column;
}

static bool parse(ValueFile *file, const char *path, const char *text, GError **error)
{
    g_autoptr(GPtrArray) values = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autoptr(GPtrArray) starts = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autoptr(GString) scratch = g_string_new(NULL);
    Reading reading = {file, path, values, starts, scratch};
    if (!csv_table_visit(&(CsvTable){path, text, .line = 1, .separator = ','}, take_row, &reading,
                         error))
        return false;
    if (!reading.rows)
        return error_usage(error, "%s has no rows below its header", path);
    file->columns = arena_make(file->arena, CsvColumn, values->len);
    for (guint i = 0; i < values->len; i++)
        file->columns[i] = finish_column(&reading, i);
    return true;
}

static void value_file_free(ValueFile *file)
{
    g_strfreev(file->names);
    g_free(file->sha256);
    g_ptr_array_unref(file->arena);
    g_string_chunk_free(file->texts);
    g_free(file);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ValueFile, value_file_free)

const ValueFile *value_file_read(Sources *sources, const SourceFile *beside, const char *path,
                                 GError **error)
{
    if (!sources->values_read)
        sources->values_read =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)value_file_free);
    g_autofree char *full = source_path(beside, path);
    const ValueFile *known = g_hash_table_lookup(sources->values_read, full);
    if (known)
        return known;

    /* A stored run finds the file where it was or, if that has moved, by the name that it had. */
    const json_t *stored = json_object_get(sources->value_files, full);
    const char *former = json_get_text(stored, "path");
    bool has_moved = !former || (access(former, F_OK) != 0 && access(full, F_OK) == 0);
    const char *found = has_moved ? full : former;
    g_autofree char *text = text_read_file(found, VALUE_FILE_MAX_BYTES, error);
    if (!text) {
        if (sources->sealed)
            g_prefix_error(error, "a stored run does not hold its recorded values, and needs their "
                                  "files: put them back, or name a scenario to run: ");
        return NULL;
    }
    g_autoptr(ValueFile) file = g_new0(ValueFile, 1);
    *file = (ValueFile){.sha256 = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1),
                        .arena = arena_new(),
                        .texts = g_string_chunk_new(1 << 16)};
    if (sources->sealed && g_strcmp0(file->sha256, json_get_text(stored, "sha256")) != 0) {
        error_usage(error,
                    "%s holds other values than the stored run drew from: put the old file back, "
                    "or name the scenario and measure anew",
                    found);
        return NULL;
    }
    if (!parse(file, found, text, error))
        return NULL;
    g_autofree char *absolute = g_canonicalize_filename(found, NULL);
    json_object_set_new(sources->value_files, full,
                        json_pack("{so ss}", "path", json_text(absolute), "sha256", file->sha256));
    g_hash_table_insert(sources->values_read, g_steal_pointer(&full), file);
    return g_steal_pointer(&file);
}
