#include "scenario/source.h"

#include "base/text.h"

#include <string.h>

enum { SHOWN_BEFORE = 100, SHOWN_AFTER = 60 };

const char *const dialect_names[] = {"sql", "redis", NULL};

GStrv source_builtin_names(Dialect dialect)
{
    g_autofree char *ending = g_strconcat(".", dialect_names[dialect], NULL);
    GPtrArray *names = g_ptr_array_new();
    for (const EmbeddedFile *file = embedded_files; file->path; file++) {
        if (!g_str_has_suffix(file->path, ending))
            continue;
        char *name = g_path_get_basename(file->path);
        name[strlen(name) - strlen(ending)] = '\0';
        g_ptr_array_add(names, name);
    }
    g_ptr_array_sort(names, text_compare);
    g_ptr_array_add(names, NULL);
    return (GStrv)g_ptr_array_free(names, FALSE);
}

const EmbeddedFile *source_builtin(Dialect dialect, const char *name, bool parts)
{
    const char *folder = dialect_names[dialect];
    g_autofree char *whole = g_strdup_printf("%s/%s.%s", folder, name, folder);
    g_autofree char *part = g_strdup_printf("%s/%s.inc", folder, name);
    for (const EmbeddedFile *file = embedded_files; file->path; file++)
        if (g_str_equal(file->path, whole) || (parts && g_str_equal(file->path, part)))
            return file;
    return NULL;
}

char *source_builtin_text(Dialect dialect, const char *name)
{
    static const char directive[] = "\\include ";
    GString *text = g_string_new(NULL);
    g_auto(GStrv) lines = g_strsplit(source_builtin(dialect, name, true)->text, "\n", -1);
    for (char **line = lines; line[1]; line++) {
        g_autofree char *included = g_str_has_prefix(*line, directive)
                                        ? source_builtin_text(dialect, *line + strlen(directive))
                                        : NULL;
        g_string_append_printf(text, included ? "%s" : "%s\n", included ? included : *line);
    }
    return g_string_free(text, FALSE);
}

char *source_stem(const char *path)
{
    char *name = g_path_get_basename(path);
    char *ending = strrchr(name, '.');
    if (ending && ending > name)
        *ending = '\0';
    return name;
}

static bool find(const Sources *sources, const char *path, SourceFile *file)
{
    g_autofree char *key = g_utf8_make_valid(path, -1);
    void *entry = json_object_iter_at(sources->texts, key);
    *file =
        (SourceFile){json_object_iter_key(entry), json_string_value(json_object_iter_value(entry))};
    return file->text != NULL;
}

SourceFile source_add(Sources *sources, const char *path, const char *text)
{
    SourceFile file;
    if (!find(sources, path, &file)) {
        g_autofree char *key = g_utf8_make_valid(path, -1);
        json_object_set_new(sources->texts, key, json_text(text));
        find(sources, path, &file);
    }
    return file;
}

char *source_path(const SourceFile *beside, const char *path)
{
    g_autofree char *folder = g_path_get_dirname(beside ? beside->path : "");
    return g_path_is_absolute(path) || g_str_equal(folder, ".")
               ? g_strdup(path)
               : g_build_filename(folder, path, NULL);
}

bool source_read(Sources *sources, const SourceFile *beside, const char *path, size_t limit_bytes,
                 SourceFile *file, GError **error)
{
    g_autofree char *full = source_path(beside, path);
    if (find(sources, full, file))
        return true;
    if (sources->sealed)
        return error_usage(error, "the stored scenario lacks its file %s", full);
    g_autofree char *text = text_read_file(full, limit_bytes, error);
    if (!text)
        return false;
    *file = source_add(sources, full, text);
    return true;
}

bool source_include(Sources *sources, const SourceFile *beside, const char *name, SourceFile *file,
                    GError **error)
{
    /* A stored scenario keeps the built-ins that it ran with, whatever this release has. */
    g_autofree char *path = g_strdup_printf("<%s>", name);
    if (find(sources, path, file))
        return true;
    const EmbeddedFile *builtin = source_builtin(sources->dialect, name, true);
    if (!builtin)
        return source_read(sources, beside, name, SOURCE_MAX_BYTES, file, error);
    *file = source_add(sources, path, builtin->text);
    return true;
}

static const char *line_start(Place place)
{
    const char *start = place.at;
    while (start > place.file->text && start[-1] != '\n')
        start--;
    return start;
}

char *place_name(Place place)
{
    const char *start = line_start(place);
    return g_strdup_printf("%s:%u:%ld", place.file->path, place.line,
                           g_utf8_strlen(start, place.at - start) + 1);
}

void place_blame(Place place, GError **error)
{
    if (!error || !*error)
        return;
    const char *start = line_start(place);
    if (g_utf8_strlen(start, place.at - start) > SHOWN_BEFORE)
        start = g_utf8_offset_to_pointer(place.at, -SHOWN_BEFORE);
    const char *end = place.at;
    for (int shown = 0; shown < SHOWN_AFTER && *end && *end != '\n'; shown++)
        end = g_utf8_next_char(end);

    g_autofree char *name = place_name(place);
    GString *message = g_string_new(NULL);
    g_string_printf(message, "%s: %s\n    ", name, (*error)->message);
    for (const char *c = start; c < end; c++)
        g_string_append_c(message, g_ascii_iscntrl(*c) ? ' ' : *c);
    g_string_append_printf(message, "\n    %*s^", (int)g_utf8_strlen(start, place.at - start), "");
    g_free((*error)->message);
    (*error)->message = g_string_free(message, FALSE);
}
