#include "data/inspect.h"

#include "base/interrupt.h"

#include <inttypes.h>

bool inspect_was_answered(Client *client, GError **refusal, GError **error)
{
    if (!*refusal || (client_link(client)->fd >= 0 && !interrupt_pending()))
        return true;
    g_propagate_error(error, g_steal_pointer(refusal));
    return false;
}

bool inspect_has_word(const char *text, const char *word)
{
    g_autofree char *escaped = g_regex_escape_string(word, -1);
    g_autofree char *pattern = g_strdup_printf("(?<!\\w)%s(?!\\w)", escaped);
    return g_regex_match_simple(pattern, text, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static char *join_names(const GPtrArray *columns)
{
    GString *names = g_string_new(NULL);
    for (guint i = 0; i < columns->len; i++)
        g_string_append_printf(names, "%s%s", i ? ", " : "", *(char **)columns->pdata[i]);
    return g_string_free(names, false);
}

static bool definition_names(const Inspector *inspector, size_t table, const char *name)
{
    g_autoptr(GString) definition = g_string_new(NULL);
    section_append_text(inspector->program, SECTION_PREPARE, 0, definition);
    section_append_text(inspector->program, SECTION_CREATE, table, definition);
    section_append_text(inspector->program, SECTION_FINISH, table, definition);
    return inspect_has_word(definition->str, name);
}

/* Whether `found` has the columns of the section's CREATE TABLE, as far as they are plain to see:
 * each word that follows the opening bracket or a comma and precedes a well-known type. */
static bool has_created_columns(const Inspector *inspector, size_t table, const char *found)
{
    g_autoptr(GString) text = g_string_new(NULL);
    section_append_text(inspector->program, SECTION_CREATE, table, text);
    g_autofree char *name =
        g_regex_escape_string(program_info(inspector->program)->tables[table].name, -1);
    g_autofree char *pattern = g_strdup_printf(
        "(?:\\bTABLE\\s+(?:IF NOT EXISTS\\s+)?%s\\s*\\(|\\G(?!\\A)[^;]*?,)"
        "\\s*(?!KEY\\b|INDEX\\b)(\\w+)\\s+"
        "(?:(?:big|small)?(?:int|serial)|integer|(?:var)?char|text|timestamp|numeric|decimal)\\b",
        name);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, text->str, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *column = g_match_info_fetch(match, 1);
        if (!inspect_has_word(found, column))
            return false;
    }
    return true;
}

/* The scenario's own table has each column that is loaded, and none that the scenario never names.
 */
static bool has_own_columns(const Inspector *inspector, size_t index, const GPtrArray *columns)
{
    const DataTable *table = &program_info(inspector->program)->tables[index];
    g_autofree char *found = join_names(columns);
    g_autofree char *loaded = g_strjoinv(" ", (char **)table->columns);
    bool own = table->columns[0] || has_created_columns(inspector, index, found);
    for (const char *const *column = table->columns; own && *column; column++)
        own = inspect_has_word(found, *column);
    for (guint i = 0; own && i < columns->len; i++) {
        const char *column = *(char **)columns->pdata[i];
        own = inspect_has_word(loaded, column) || definition_names(inspector, index, column);
    }
    return own;
}

bool inspect_state(const Inspector *inspector, size_t table, TableState *state, GError **error)
{
    const DriverTables *tables = inspect_driver(inspector);
    const char *name = program_info(inspector->program)->tables[table].name;
    bool marked;
    if (!tables->has_mark(inspector->client, name, &marked, error))
        return false;
    *state = marked ? TABLE_UNFINISHED : TABLE_PRESENT;
    if (!tables->columns)
        return true;

    g_autoptr(GPtrArray) columns = tables->columns(inspector->client, name, error);
    if (!columns)
        return false;
    if (columns->len == 0)
        *state = TABLE_MISSING;
    else if (!definition_names(inspector, table, name))
        *state = TABLE_BORROWED;
    if (*state == TABLE_MISSING || *state == TABLE_BORROWED ||
        has_own_columns(inspector, table, columns))
        return true;
    *state = TABLE_FOREIGN;
    g_autofree char *names = join_names(columns);
    return inspector->allows_foreign ||
           error_failed(
               error,
               "%s on %s has other columns than this scenario creates (%s), so nothing was "
               "touched: use another database, rename that table or, if it may be "
               "destroyed, run 'loadline prepare --replace'",
               name, client_name(inspector->client), names);
}

bool inspect_fill(const Inspector *inspector, size_t table, bool may_scan, Fill *fill,
                  GError **error)
{
    RowSource source = section_rows(inspector->script, table, 0);
    *fill = (Fill){0};
    return inspect_driver(inspector)->measure(inspector->client,
                                              &program_info(inspector->program)->tables[table],
                                              &source, may_scan, fill, error);
}

bool inspect_next_table(const Inspector *inspector, char **name, GError **error)
{
    const ProgramInfo *info = program_info(inspector->program);
    *name = NULL;
    if (info->table_count == 0 || !inspect_driver(inspector)->columns)
        return true;
    size_t last = info->table_count - 1;
    const char *stem = info->tables[last].name, *digits = stem + strlen(stem);
    while (digits > stem && g_ascii_isdigit(digits[-1]))
        digits--;
    if (!*digits)
        return true;

    g_autofree char *next = g_strdup_printf("%.*s%" PRIu64, (int)(digits - stem), stem,
                                            g_ascii_strtoull(digits, NULL, 10) + 1);
    g_autoptr(GPtrArray) columns =
        inspect_driver(inspector)->columns(inspector->client, next, error);
    if (columns && columns->len > 0 && has_own_columns(inspector, last, columns))
        *name = g_steal_pointer(&next);
    return columns != NULL;
}

char *inspect_whole_mark(const Inspector *inspector)
{
    const ProgramInfo *info = program_info(inspector->program);
    if (info->table_count == 0 || section_is_empty(inspector->program, SECTION_LOADED))
        return NULL;
    return g_strconcat(info->tables[0].name, "_and_all", NULL);
}
