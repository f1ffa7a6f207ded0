#include "import/transcript.h"

#include <string.h>

enum { MAX_NUMBERS = 6 };

/* Larger numbers are no tool's, and would not convert to counts. */
#define LARGEST_NUMBER 1e18

bool transcript_next(Transcript *transcript)
{
    const char *in = transcript->rest;
    if (!*in)
        return false;
    transcript->start = in;
    transcript->number++;
    size_t length = 0;
    bool after_space = false;
    for (; *in && *in != '\n' && *in != '\r'; in++) {
        bool continued = in[0] == '\\' && in[1] == '\n';
        bool no_break_space = in[0] == '\xc2' && in[1] == '\xa0';
        size_t colour = in[0] == '\x1b' && in[1] == '[' ? 2 + strspn(in + 2, "0123456789;?") : 0;
        if (colour && g_ascii_isalpha(in[colour])) {
            in += colour;
        } else if (continued || no_break_space || g_ascii_isspace(*in)) {
            transcript->number += continued;
            in += continued || no_break_space;
            after_space = length > 0;
        } else if (length + 1 < TRANSCRIPT_LONGEST_LINE) {
            if (after_space)
                transcript->line[length++] = ' ';
            transcript->line[length++] = *in;
            after_space = false;
        }
    }
    transcript->line[length] = '\0';
    const char *cut; /* where a line that is too long ends within a character */
    if (length + 1 >= TRANSCRIPT_LONGEST_LINE && !g_utf8_validate(transcript->line, -1, &cut))
        transcript->line[cut - transcript->line] = '\0';
    transcript->rest = in + (*in != '\0');
    return true;
}

static const char *read_number(const char *text, double *number)
{
    if (!g_ascii_isdigit(*text))
        return NULL;
    char *end;
    *number = g_ascii_strtod(text, &end);
    bool has_comma = end[0] == ',' && g_ascii_isdigit(end[1]);
    return has_comma || *number > LARGEST_NUMBER ? NULL : end;
}

static bool match_here(const char *text, const char *pattern, double *numbers)
{
    double found[MAX_NUMBERS];
    size_t count = 0;
    for (; *pattern && text; pattern++) {
        if (*pattern == ' ')
            text += *text == ' ';
        else if (*pattern == ',')
            text += *text == ',' || *text == ';';
        else if (*pattern == '$')
            text = text[strspn(text, " ,;")] ? NULL : text;
        else if (*pattern == '#')
            text = read_number(text, &found[count++]);
        else
            text = g_ascii_tolower(*text) == g_ascii_tolower(*pattern) ? text + 1 : NULL;
    }
    if (text && numbers)
        memcpy(numbers, found, count * sizeof *found);
    return text != NULL;
}

bool transcript_match(const char *line, const char *pattern, double *numbers)
{
    if (*pattern != '*')
        return match_here(line, pattern, numbers);
    for (; *line; line++)
        if (match_here(line, pattern + 1, numbers))
            return true;
    return false;
}

int transcript_figures(const char *line, const TranscriptLine *table, double *figures)
{
    for (; table->pattern; table++)
        if (transcript_match(line, table->pattern, &figures[table->figure]))
            return table->figure;
    return -1;
}

void transcript_forget(double *figures, size_t count)
{
    for (size_t i = 0; i < count; i++)
        figures[i] = NAN;
}

bool transcript_has(const char *text, const char *pattern)
{
    for (Transcript transcript = {.rest = text}; transcript_next(&transcript);)
        if (transcript_match(transcript.line, pattern, NULL))
            return true;
    return false;
}

char *transcript_capture(const char *line, const char *expression)
{
    g_autofree char *valid = g_utf8_make_valid(line, -1);
    g_autoptr(GRegex) regex = g_regex_new(expression, G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *first = NULL;
    for (g_regex_match(regex, valid, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *group = g_match_info_fetch(match, 1);
        if (!first)
            first = g_steal_pointer(&group);
        else if (!g_str_equal(first, group))
            return NULL;
    }
    return g_steal_pointer(&first);
}

const GRegex *transcript_regex(const char *pattern)
{
    static GHashTable *compiled;
    if (!compiled)
        compiled = g_hash_table_new(g_str_hash, g_str_equal);
    GRegex *regex = g_hash_table_lookup(compiled, pattern);
    if (!regex) {
        g_autoptr(GString) loose = g_string_new(pattern);
        g_string_replace(loose, " ", "\\s*+", 0);
        regex = g_regex_new(loose->str,
                            G_REGEX_RAW | G_REGEX_CASELESS | G_REGEX_DUPNAMES | G_REGEX_OPTIMIZE, 0,
                            NULL);
        g_hash_table_insert(compiled, g_strdup(pattern), regex);
    }
    return regex;
}

bool transcript_search(const char *text, const char *pattern)
{
    g_autofree char *clean = transcript_clean(text);
    return g_regex_match(transcript_regex(pattern), clean, 0, NULL);
}

char *transcript_clean(const char *text)
{
    /* A colour code, whose escape byte a browser drops; a no-break, thin or ideographic space. */
    const GRegex *noise = transcript_regex(
        "\\x1b?\\[[0-9;]{1,20}(?-i:m)|\\xc2\\xa0|\\xe2\\x80[\\x80-\\x8b\\xaf]|\\xe3\\x80\\x80");
    return g_regex_replace_literal(noise, text, -1, 0, " ", 0, NULL);
}

char *transcript_group(const GMatchInfo *match, const char *name)
{
    g_autofree char *text = g_match_info_fetch_named(match, name);
    if (!text || !*text)
        return NULL;
    char *out = text;
    for (const char *in = text; *in; in++)
        if (!g_ascii_isspace(in[0]) || !g_ascii_isspace(in[1]))
            *out++ = (char)(g_ascii_isspace(*in) ? ' ' : *in);
    *out = '\0';
    return g_strstrip(g_steal_pointer(&text));
}

unsigned transcript_line(const GMatchInfo *match)
{
    int start = 0;
    g_match_info_fetch_pos(match, 0, &start, NULL);
    const char *text = g_match_info_get_string(match);
    unsigned line = 1;
    for (int i = 0; i < start; i++)
        line += text[i] == '\n';
    return line;
}

bool transcript_fact(const ImportSource *source, const char *text, const char *key,
                     const char *pattern, json_t *facts, GError **error)
{
    const GRegex *regex = transcript_regex(pattern);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *value = transcript_group(match, "fact");
        const char *first = json_get_text(facts, key);
        if (!first)
            json_object_set_new(facts, key, json_text(value));
        else if (g_str_equal(key, "kernel") && g_strcmp0(first, value) != 0)
            return import_refuse(source, transcript_line(match), error,
                                 "this report is of kernel %s and the one before it of %s: put "
                                 "each in its own file, and import them under two labels",
                                 value, first);
    }
    return true;
}

json_t *transcript_json(const ImportSource *source, const char *output, const char *tool,
                        GError **error)
{
    g_autofree char *text = transcript_clean(output);
    const GRegex *opening = transcript_regex("(?:\\[ )?\\{");
    g_autoptr(GMatchInfo) match = NULL;
    int start = 0;
    if (g_regex_match(opening, text, 0, &match))
        g_match_info_fetch_pos(match, 0, &start, NULL);
    for (int i = 0; i < start; i++)
        text[i] = text[i] == '\n' ? '\n' : ' ';
    char *closing = strrchr(text, text[start] == '[' ? ']' : '}');
    if (closing)
        closing[1] = '\0';
    json_error_t problem;
    json_t *json = json_loads(text, 0, &problem);
    if (!json)
        import_refuse(source, (unsigned)problem.line, error, "%s's JSON is damaged: %s", tool,
                      problem.text);
    return json;
}

Cell *transcript_cell(const ImportSource *source, Run *run, const char *tool, const char *driver,
                      const char *workload, uint32_t threads)
{
    if (!workload)
        workload = source->workload;
    if (!workload)
        run_note(run,
                 "%s's output does not name its workload: it is '%s' unless --workload is given",
                 tool, tool);
    Cell *cell = import_cell(source, driver, workload ? workload : tool, threads);

    /* Logs are often filed as mysql.BP100/thr16/res.txt. The folder gives no unit, so it is not
     * taken for a size, but it must keep different pools from being averaged. */
    g_autofree char *pool = transcript_capture(
        source->path, "(?<![a-z\\d])(BP[-_]?\\d+(?:\\.\\d+)?[MGT]?)(?:i?B)?(?![a-z\\d])(?=.*/)");
    if (pool && !source->pool)
        json_object_set_new(cell->params, "pool_folder", json_string(pool));
    return cell;
}

bool transcript_check(const ImportSource *source, const char *failure, const char *meaning,
                      GError **error)
{
    const GRegex *regex = transcript_regex(failure);
    for (Transcript transcript = {.rest = source->text}; transcript_next(&transcript);)
        if (g_regex_match(regex, transcript.line, 0, NULL))
            return transcript_failed(source, transcript.number, meaning, error);
    return true;
}

bool transcript_failed(const ImportSource *source, unsigned line, const char *why, GError **error)
{
    return import_refuse(source, line, error, "%s: remove this run from the file, or run it again",
                         why);
}

bool transcript_cut_off(const ImportSource *source, const char *tool, unsigned line, GError **error)
{
    return import_refuse(
        source, line, error,
        "this %s run is cut off before the end of its summary, or its numbers are not as the tool "
        "prints them (1234.5): mend it, remove it from the file, or run it again",
        tool);
}
