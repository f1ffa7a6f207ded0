#include "import/files.h"

#include "base/notice.h"
#include "import/transcript.h"

#include <string.h>

#define YEAR "(?:19|20)\\d\\d"
#define MONTH "(?:0[1-9]|1[0-2])"
#define DAY "(?:0[1-9]|[12]\\d|3[01])"
#define UNIX_TIME "1(?!\\d{3}0{6})\\d{9}(?:\\d{3})?" /* but no round number of rows */

/* A date may have its time after it, or the count that UnixBench adds, as in 2024-03-05-01. */
#define DATE_OR_TIME                                                                               \
    "(?<!\\d)(?:(?:" YEAR "[-_./]?" MONTH "[-_./]?" DAY "|[0-3]?\\d[-_./][0-3]?\\d[-_./]" YEAR ")" \
    "(?:[-_.t\\s]?[0-2]\\d(?:[-_:.h]?[0-5]\\d){1,2}z?|-0\\d)?"                                     \
    "|" UNIX_TIME "|[0-2]?\\d(?:[:h][0-5]\\d){1,2})(?!\\d)"

/* The number is no version, as 5.7 is, and no size, as 8g is. */
#define NAMED_COUNTER                                                                              \
    "(?<![a-z])(?:" SETUPS_COUNTER_WORDS ")[-_.:#=\\s]{0,3}(\\d++)(?![a-z]|\\.\\d)"
#define LONE_COUNTER "^[-_\\s]*+(\\d++)[-_\\s]*+$"
#define FILE_ENDING "\\.(?:log|txt|out|md|[ct]sv|json|xml|html?)$"

/* A number belongs to the word before it, as in "sockets-2". */
#define SIGNS "-_.,;:#()=*\"<>/\\s"
#define WORD "[^" SIGNS "]++(?:[-_.=\\s]\\d[^" SIGNS "]*+)*+"

/* A line of words: no row of figures, no "working..." and not pgbench's banner. */
#define PLAIN_WORDS                                                                                \
    "^(?!pgbench \\(|.*(?:\\d\\s[-\\d]|\\.\\.|\\)\\.))[a-z\\x80-\\xff]"                            \
    "(?:[-\\w\\s.'/+()\\x80-\\xff]|,\\s)*+[:,;\\s]*+$"

/* Overwrites each match with spaces, so that all else keeps its place. */
static char *blank(char *text, const char *pattern)
{
    g_autofree char *original = g_strdup(text);
    g_autoptr(GMatchInfo) match = NULL;
    int start, end;
    for (g_regex_match(transcript_regex(pattern), original, 0, &match);
         g_match_info_matches(match) && g_match_info_fetch_pos(match, 0, &start, &end);
         g_match_info_next(match, NULL))
        memset(text + start, ' ', (size_t)(end - start));
    return text;
}

static char *without_dates(const char *text)
{
    return blank(g_ascii_strdown(text, -1), DATE_OR_TIME);
}

char *setups_name(const char *text)
{
    g_autofree char *rest = blank(without_dates(text), NAMED_COUNTER);
    g_autofree char *padded = g_strconcat(" ", rest, " ", NULL);
    const GRegex *gap = transcript_regex("[-_.,;:#=*\"]*\\s[-_.,;:#=*\"\\s]*+");
    return g_strstrip(g_regex_replace_literal(gap, padded, -1, 0, " ", 0, NULL));
}

/* The kinds of heading below these are the numbers of # before one. */
enum { DECORATED = 7, PLAIN, HEADING_KINDS };

typedef struct {
    unsigned line;
    size_t kind;
    const char *text; /* interned */
} Heading;

/* 0 for a line that is no heading. A command after root's prompt is none, and may hold a password.
 */
static size_t heading_kind(const char *line)
{
    size_t kind = MIN(strspn(line, "#"), DECORATED - 1);
    if (line[0] == line[1] && strchr("=-*", *line))
        kind = DECORATED;
    else if (g_regex_match(transcript_regex(PLAIN_WORDS), line, 0, NULL))
        kind = PLAIN;
    return kind && *line && !transcript_search(line, "\\s--?[a-z]|://|passw") ? kind : 0;
}

static guint count_of(GHashTable *counts, const char *text)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(counts, text));
}

/* `counts` gets how often each text stands in the log. A tool's own lines of plain words come with
 * each of its results, or only above the first. */
static GArray *find_headings(const Importer *importer, const char *text, const GArray *places,
                             GHashTable *counts)
{
    GArray *headings = g_array_new(FALSE, FALSE, sizeof(Heading));
    const ImportPlace *place = (const void *)places->data, *last = place + places->len - 1;
    guint results = 0;
    for (Transcript transcript = {.rest = text}; last->line && transcript_next(&transcript);) {
        while (place < last && place->line < transcript.number)
            place++;
        results += place->line == transcript.number;
        size_t kind = place->line == transcript.number ? 0 : heading_kind(transcript.line);
        if (!kind || (kind == PLAIN && importer->prints_plain_lines))
            continue;
        Heading heading = {transcript.number, kind, g_intern_string(transcript.line)};
        g_array_append_val(headings, heading);
        g_hash_table_insert(counts, (void *)heading.text,
                            GUINT_TO_POINTER(count_of(counts, heading.text) + 1));
    }
    bool plain_lines_divide = false;
    FOR_EACH_STRUCT (Heading, heading, headings) {
        if (heading->kind == PLAIN && count_of(counts, heading->text) >= results)
            heading->kind = 0;
        plain_lines_divide |= heading->kind == PLAIN && heading->line < last->line &&
                              heading->line > g_array_index(places, ImportPlace, 0).line;
    }
    for (guint i = 0; i < headings->len && !plain_lines_divide; i++)
        if (g_array_index(headings, Heading, i).kind == PLAIN)
            g_array_index(headings, Heading, i).kind = 0;
    return headings;
}

/* A result stands under the last heading of each kind. Those that recur count as further kinds, so
 * that in "# Before, # GET, # After, # GET" the second does not hide the first. */
GHashTable *setups_contexts(const Importer *importer, const char *text, const GArray *places)
{
    GHashTable *contexts = g_hash_table_new(NULL, NULL);
    if (places->len == 0)
        return contexts;
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) headings = find_headings(importer, text, places, counts);
    const char *above[2 * HEADING_KINDS] = {0};
    for (guint i = 0, next = 0; i < places->len; i++) {
        const ImportPlace *place = &g_array_index(places, ImportPlace, i);
        for (; next < headings->len && g_array_index(headings, Heading, next).line < place->line;
             next++) {
            const Heading *heading = &g_array_index(headings, Heading, next);
            g_autofree char *name = setups_name(heading->text);
            if (heading->kind && *name)
                above[2 * heading->kind + (count_of(counts, heading->text) > 1)] =
                    g_intern_string(name);
        }
        g_autoptr(GString) context = g_string_new(place->stated);
        for (size_t j = 0; j < G_N_ELEMENTS(above); j++)
            if (above[j])
                g_string_append_printf(context, "/%s", above[j]);
        if (context->len)
            g_hash_table_insert(contexts, (void *)place->repeat,
                                (void *)g_intern_string(context->str));
    }
    return contexts;
}

/* Whether the numbers that the pattern finds among the folder's names run from 0 or 1 without a
 * gap. It is the folder that is asked, so that leaving a file out changes nothing for the others.
 */
static bool counts_up(const char *folder, const char *pattern)
{
    g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    guint highest = 0;
    for (const char *entry; dir && (entry = g_dir_read_name(dir));) {
        g_autofree char *name = blank(without_dates(entry), FILE_ENDING);
        g_autoptr(GMatchInfo) match = NULL;
        for (g_regex_match(transcript_regex(pattern), name, 0, &match); g_match_info_matches(match);
             g_match_info_next(match, NULL)) {
            g_autofree char *digits = g_match_info_fetch(match, 1);
            guint number = (guint)MIN(g_ascii_strtoull(digits, NULL, 10), G_MAXUINT);
            highest = MAX(highest, number);
            if (number > 0)
                g_hash_table_add(numbers, GUINT_TO_POINTER(number));
        }
    }
    return dir && g_hash_table_size(numbers) == highest;
}

/* The path without dates, times and counters. `answers` keeps those of counts_up(). */
static char *path_name(const ImportFile *file, GHashTable *answers)
{
    static const char *const counters[] = {NAMED_COUNTER, LONE_COUNTER};
    if (g_str_has_prefix(file->path, "/dev/fd/")) /* the shell's <(...) */
        return g_strdup("");
    g_autofree char *path = g_canonicalize_filename(file->path, NULL);
    char *name = blank(without_dates(path), FILE_ENDING);
    if (file->importer == &importer_pgbench_log)
        blank(name, "\\.\\d+$"); /* pgbench's process id */
    for (const char *slash = path; slash; slash = strchr(slash + 1, '/')) {
        size_t start = (size_t)(slash - path) + 1, length = strcspn(slash + 1, "/");
        g_autofree char *folder = g_strndup(path, start);
        g_autofree char *part = g_strndup(name + start, length);
        for (size_t i = 0; i < G_N_ELEMENTS(counters); i++) {
            g_autofree char *question = g_strconcat(folder, counters[i], NULL);
            if (!transcript_search(part, counters[i]))
                continue;
            if (!g_hash_table_contains(answers, question))
                g_hash_table_insert(answers, g_strdup(question),
                                    GINT_TO_POINTER(counts_up(folder, counters[i])));
            if (g_hash_table_lookup(answers, question))
                memcpy(name + start, blank(part, counters[i]), length);
        }
    }
    return name;
}

/* The results of one file in one context. */
typedef struct {
    ImportFile *file;
    const char *context;
    GPtrArray *words; /* interned */
} Origin;

static Origin *origin_new(ImportFile *file, const char *path, const char *context)
{
    Origin *origin = g_new(Origin, 1);
    *origin = (Origin){file, context, g_ptr_array_new()};
    g_autofree char *text = g_strjoin("/", path, context, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(transcript_regex(WORD), text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *word = g_match_info_fetch(match, 0);
        g_ptr_array_add(origin->words, (void *)g_intern_string(word));
    }
    return origin;
}

static void origin_free(void *data)
{
    g_ptr_array_unref(((Origin *)data)->words);
    g_free(data);
}

/* Adds the file's to `all`, and to `of_cell`, which has an array of them for each cell's key. */
static void add_origins(ImportFile *file, const char *path, GPtrArray *all, GHashTable *of_cell)
{
    g_autoptr(GHashTable) own = g_hash_table_new(NULL, NULL);
    FOR_EACH (const Cell, cell, file->run->cells) {
        g_autofree char *key = cell_key(cell);
        if (!g_hash_table_contains(of_cell, key))
            g_hash_table_insert(of_cell, g_strdup(key), g_ptr_array_new());
        GPtrArray *group = g_hash_table_lookup(of_cell, key);
        for (guint j = 0; j < cell->repeats->len; j++) {
            char *context = g_hash_table_lookup(file->contexts, cell->repeats->pdata[j]);
            Origin *origin = g_hash_table_lookup(own, context);
            if (!origin) {
                origin = origin_new(file, path, context);
                g_hash_table_insert(own, context, origin);
                g_ptr_array_add(all, origin);
            }
            if (group->len == 0 || group->pdata[group->len - 1] != origin)
                g_ptr_array_add(group, origin);
        }
    }
}

static GPtrArray *words_at(const GPtrArray *origins, guint i)
{
    return ((const Origin *)origins->pdata[i])->words;
}

/* Whether all have the same word at this place, counted from the start or from the end. */
static bool agree_at(const GPtrArray *origins, guint place, bool from_end)
{
    const void *first = NULL;
    for (guint i = 0; i < origins->len; i++) {
        const GPtrArray *words = words_at(origins, i);
        if (place >= words->len)
            return false;
        const void *word = words->pdata[from_end ? words->len - 1 - place : place];
        if (first && word != first)
            return false;
        first = word;
    }
    return origins->len > 0;
}

static guint shared_start(const GPtrArray *origins)
{
    guint count = 0;
    while (agree_at(origins, count, false))
        count++;
    return count;
}

/* The words between their shared start and end; of equally long names, only those that differ. */
static void add_differing(const GPtrArray *group, GHashTable *differing)
{
    guint shortest = G_MAXUINT, longest = 0, start = shared_start(group), end = 0;
    for (guint i = 0; i < group->len; i++) {
        shortest = MIN(shortest, words_at(group, i)->len);
        longest = MAX(longest, words_at(group, i)->len);
    }
    while (start + end < shortest && agree_at(group, end, true))
        end++;
    for (guint place = start; place + end < longest; place++) {
        bool is_shared = shortest == longest && agree_at(group, place, false);
        for (guint i = 0; i < group->len && !is_shared; i++)
            if (place + end < words_at(group, i)->len)
                g_hash_table_add(differing, words_at(group, i)->pdata[place]);
    }
}

void setups_find(const GPtrArray *files)
{
    g_autoptr(GPtrArray) origins = g_ptr_array_new_with_free_func(origin_free);
    g_autoptr(GHashTable) of_cell =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) answers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    FOR_EACH (ImportFile, file, files) {
        g_autofree char *path = path_name(file, answers);
        if (!file->is_copy)
            add_origins(file, path, origins, of_cell);
    }
    g_autoptr(GHashTable) differing = g_hash_table_new(NULL, NULL);
    GHashTableIter cells;
    g_hash_table_iter_init(&cells, of_cell);
    for (void *group; g_hash_table_iter_next(&cells, NULL, &group);)
        add_differing(group, differing);

    bool has_told = false;
    for (guint i = 0, start = shared_start(origins); i < origins->len; i++) {
        const Origin *origin = origins->pdata[i];
        g_autoptr(GString) setup = g_string_new(NULL);
        for (guint j = start; j < origin->words->len; j++)
            if (g_hash_table_contains(differing, origin->words->pdata[j]))
                g_string_append_printf(setup, "%s%s", setup->len ? "/" : "",
                                       (const char *)origin->words->pdata[j]);
        if (setup->len == 0)
            continue;
        g_hash_table_insert(origin->file->setups, (void *)origin->context,
                            (void *)g_intern_string(setup->str));
        if (!has_told)
            notice_say("results that differ in path, heading or server are kept apart by the "
                       "parameter 'setup', such as '%s' in %s; if they are repeats, give "
                       "--as-repeats",
                       setup->str, origin->file->path);
        has_told = true;
    }
}

const char *setups_of(const ImportFile *file, const Repeat *repeat)
{
    return g_hash_table_lookup(file->setups, g_hash_table_lookup(file->contexts, repeat));
}
