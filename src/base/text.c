#include "base/text.h"

#include "base/units.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST_NAME = 64, MAX_LISTED = 12, SETTINGS_LIMIT_BYTES = 1 << 20 };

static bool read_bytes(const char *path, size_t limit_bytes, GString *text, GError **error)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return error_usage(error, "cannot read %s: %s", path, g_strerror(errno));
    char block[65536];
    for (size_t got; text->len <= limit_bytes && (got = fread(block, 1, sizeof block, file)) > 0;)
        g_string_append_len(text, block, (gssize)got);
    int problem = ferror(file) ? errno : 0;
    fclose(file);
    if (problem)
        return error_usage(error, "cannot read %s: %s", path, g_strerror(problem));
    if (text->len > limit_bytes)
        return error_usage(error, "%s is larger than the limit of %siB", path,
                           units_size(limit_bytes).text);
    return true;
}

char *text_read_file(const char *path, size_t limit_bytes, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (!read_bytes(path, limit_bytes, text, error))
        return NULL;

    const char *bad;
    if (!g_utf8_validate_len(text->str, text->len, &bad)) {
        size_t line = 1;
        for (const char *c = text->str; c < bad; c++)
            line += *c == '\n';
        bool is_utf16 =
            g_str_has_prefix(text->str, "\xff\xfe") || g_str_has_prefix(text->str, "\xfe\xff");
        error_usage(error, "%s:%zu: this is not UTF-8 text%s: save the file as UTF-8", path, line,
                    is_utf16 ? " but UTF-16" : "");
        return NULL;
    }

    char *out = text->str;
    for (const char *in = out + (g_str_has_prefix(out, "\xef\xbb\xbf") ? 3 : 0); *in; in++)
        if (in[0] != '\r' || in[1] != '\n')
            *out++ = *in;
    *out = '\0';
    return g_string_free(g_steal_pointer(&text), FALSE);
}

static size_t edit_distance(const char *a, const char *b)
{
    size_t length = strnlen(b, LONGEST_NAME);
    size_t row[LONGEST_NAME + 1];
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replace = diagonal + (g_ascii_tolower(*a) != g_ascii_tolower(b[j - 1]));
            diagonal = row[j];
            row[j] = MIN(replace, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

const char *text_nearest(const char *word, const char *const *names)
{
    const char *nearest = NULL;
    size_t least = MAX(2, strlen(word) / 3) + 1;
    for (; *names; names++) {
        size_t distance = edit_distance(word, *names);
        if (distance < least) {
            least = distance;
            nearest = *names;
        }
    }
    return nearest;
}

bool text_unknown(GError **error, const char *what, const char *word, const char *const *names)
{
    const char *nearest = text_nearest(word, names);
    if (nearest)
        return error_usage(error, "unknown %s '%s': did you mean '%s'?", what, word, nearest);
    g_auto(GStrv) all = g_strdupv((char **)names);
    if (!all[0] || g_strv_length(all) > MAX_LISTED)
        return error_usage(error, "unknown %s '%s'", what, word);
    g_autofree char *list = g_strjoinv(", ", all);
    return error_usage(error, "unknown %s '%s': choose from %s", what, word, list);
}

bool text_read_settings(const char *path, TextTakeSetting take, void *data, GError **error)
{
    g_autofree char *text = text_read_file(path, SETTINGS_LIMIT_BYTES, error);
    g_auto(GStrv) lines = text ? g_strsplit_set(text, "\r\n", -1) : NULL;
    for (guint i = 0; lines && lines[i]; i++) {
        if (strchr("#;", *g_strstrip(lines[i])))
            continue;
        g_auto(GStrv) parts = g_strsplit(lines[i], "=", 2);
        if (!take(data, g_strstrip(parts[0]), parts[1] ? g_strstrip(parts[1]) : NULL, error)) {
            g_prefix_error(error, "%s:%u: ", path, i + 1);
            return false;
        }
    }
    return lines != NULL;
}

int text_compare(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}
