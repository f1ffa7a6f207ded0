#include "capture/query.h"

enum { LONGEST_NAME = 30, DEEPEST = 64 };

#define TABLE "(?:[\\w\"`]+\\.)?[\"`]?(\\w+)"

typedef struct {
    char name[LONGEST_NAME + 1]; /* the latest word that is no keyword */
    char word[LONGEST_NAME + 1]; /* the latest word */
    char last;                   /* the last byte that is no space, or 'w' after a word */
    char before_operator;        /* the same, before the operator that `last` ends */
    int depth;
    bool opens_list[DEEPEST]; /* by depth: the parenthesis followed IN, ANY or VALUES */
    bool is_listed;
    bool in_grouping;

    /* Of an INSERT. */
    char *table;
    GStrv columns;
    const char *rows; /* where they start; NULL for another statement, or past their end */
    guint column;
    bool allows_duplicates;
} Walk;

static bool is_among(const char *word, const char *words)
{
    g_autofree char *spaced = g_strconcat(" ", word, " ", NULL);
    return strstr(words, spaced) != NULL;
}

/* In lower case, without quotes, and fit for a variable or a file. */
static void copy_name(char name[LONGEST_NAME + 1], const char *at, size_t length)
{
    size_t used = 0;
    for (size_t i = 0; i < length && used < LONGEST_NAME; i++)
        if (g_ascii_isalpha(at[i]) || (used && (g_ascii_isdigit(at[i]) || at[i] == '_')))
            name[used++] = g_ascii_tolower(at[i]);
    name[used] = '\0';
}

static GMatchInfo *match(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex =
        g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
    GMatchInfo *info;
    if (!g_regex_match(regex, text, 0, &info))
        g_clear_pointer(&info, g_match_info_unref);
    return info;
}

static void find_rows(Walk *walk, const char *shape)
{
    g_autoptr(GMatchInfo) insert = match("^(?:insert|replace)[a-z_ ]*? into " TABLE
                                         "[\"`\\x02]? ?(?:\\(([^()]*)\\))? ?values? ?",
                                         shape);
    if (!insert)
        return;
    int end;
    g_match_info_fetch_pos(insert, 0, NULL, &end);
    g_autofree char *table = g_match_info_fetch(insert, 1),
                    *columns = g_match_info_fetch(insert, 2);
    g_autoptr(GMatchInfo) upsert =
        match("^replace|^insert[a-z_ ]* ignore | on (conflict|duplicate)\\b", shape);
    walk->table = g_ascii_strdown(table, -1);
    walk->columns = g_strsplit(columns ? columns : "", ",", -1);
    walk->rows = shape + end;
    walk->allows_duplicates = upsert != NULL;
}

static KeyGuess guess_key(const Walk *walk, const char *name)
{
    if (!*walk->columns)
        return walk->column ? KEY_NO : KEY_FIRST;
    /* As order_id in orders, or in shop_order. */
    size_t stem = strlen(name) - (g_str_has_suffix(name, "_id")  ? 3
                                  : g_str_has_suffix(name, "id") ? 2
                                                                 : 0);
    g_autofree char *own = g_strdup_printf("(^|_)%.*s(e?s)?$", (int)stem, name);
    if (is_among(name, " id uuid guid pk ") ||
        (name[stem] && g_regex_match_simple(own, walk->table, G_REGEX_RAW, 0)))
        return KEY_ID;
    return g_regex_match_simple(
               "(^|_)(email|username|login|name|slug|token|key|uuid|guid|sku|hash)$", name, 0, 0)
               ? KEY_NAMED
               : KEY_NO;
}

static bool can_bind(const Walk *walk, const char *at)
{
    if (walk->in_grouping)
        return false;
    if (at[1] == ':' && at[2] == ':')
        return true;
    if (walk->last == 'w')
        return is_among(walk->word, " like ilike limit offset between and ");
    if (walk->last == '(' || walk->last == ',')
        return (walk->opens_list[walk->depth % DEEPEST] || g_str_equal(walk->word, "limit")) &&
               (at[1] != ' ' || !walk->depth);
    return walk->before_operator && strchr("=<>+-*/", walk->last) &&
           strchr("w)", walk->before_operator);
}

static QueryHole describe(const Walk *walk, const char *at, bool in_rows)
{
    QueryHole hole = {.is_splice = *at == MARK_SPLICE, .is_listed = walk->is_listed};
    hole.can_bind = !hole.is_splice && can_bind(walk, at);
    g_strlcpy(hole.name,
              hole.is_splice && !is_among(walk->word, " x b ") && *walk->name ? "table"
                                                                              : walk->name,
              sizeof hole.name);
    if (in_rows && walk->column < g_strv_length(walk->columns))
        copy_name(hole.name, walk->columns[walk->column], strlen(walk->columns[walk->column]));
    else if (in_rows)
        *hole.name = '\0';
    if (in_rows && !walk->allows_duplicates && !hole.is_splice)
        hole.key = guess_key(walk, hole.name);
    return hole;
}

static const char *pass_word(Walk *walk, const char *start)
{
    const char *at = start + 1;
    bool is_quoted = *start == '"' || *start == '`';
    while (*at &&
           (is_quoted ? *at != *start && (guchar)*at >= ' ' : g_ascii_isalnum(*at) || *at == '_'))
        at++;
    at += is_quoted && *at == *start;
    copy_name(walk->word, start, (size_t)(at - start));
    bool is_type = walk->last == ':';
    if (is_quoted ||
        !(is_type ||
          is_among(walk->word, " and or not in is like ilike between any all array select where "
                               "when then else case as by set values interval binary unhex x b ")))
        g_strlcpy(walk->name, walk->word, sizeof walk->name);
    if (is_quoted)
        *walk->word = '\0';
    /* With placeholders, an expression there would no longer be the one in the select list. */
    if (is_among(walk->word, " by having limit offset "))
        walk->in_grouping = g_str_equal(walk->word, "by");
    walk->last = 'w';
    return at;
}

static void pass_symbol(Walk *walk, const char *at, bool in_rows)
{
    if (*at == '(') {
        walk->column *= walk->depth > 0;
        walk->depth++;
        walk->opens_list[walk->depth % DEEPEST] =
            (in_rows && walk->depth == 1) ||
            (walk->last == 'w' && is_among(walk->word, " in any all "));
    }
    walk->depth -= *at == ')' && walk->depth;
    walk->column += *at == ',' && walk->depth == 1;
    if (*at != ' ' && !(walk->last && strchr("=<>!", walk->last)))
        walk->before_operator = walk->last;
    if (*at == MARK_LIST || *at == MARK_END_LIST)
        walk->is_listed = *at == MARK_LIST;
    else if (*at != ' ')
        walk->last = *at;
}

GArray *holes_find(const char *shape, Server server)
{
    GArray *holes = g_array_new(FALSE, FALSE, sizeof(QueryHole));
    Walk walk = {0};
    find_rows(&walk, shape);
    bool takes_placeholders =
        g_ascii_strncasecmp(shape, "set ", 4) != 0 && g_ascii_strncasecmp(shape, "show ", 5) != 0;
    for (const char *at = shape; *at;) {
        bool in_rows = walk.rows && at >= walk.rows;
        if (g_ascii_isalpha(*at) || *at == '_' || *at == '"' || *at == '`') {
            walk.rows = in_rows && !walk.depth ? NULL : walk.rows;
            at = pass_word(&walk, at);
            continue;
        }
        if (*at == MARK_VALUE || *at == MARK_SPLICE) {
            QueryHole hole = describe(&walk, at, in_rows);
            hole.can_bind &= takes_placeholders;
            if (server == SERVER_REDIS || !*hole.name)
                g_strlcpy(hole.name, server == SERVER_REDIS && !holes->len ? "key" : "value",
                          sizeof hole.name);
            g_array_append_val(holes, hole);
        }
        pass_symbol(&walk, at++, in_rows);
    }
    g_free(walk.table);
    g_strfreev(walk.columns);
    return holes;
}

char *holes_statement_name(const char *text, Server server)
{
    g_autoptr(GMatchInfo) verb = match("[a-z_]+", text);
    g_autoptr(GMatchInfo) table =
        server == SERVER_REDIS
            ? NULL
            : match("(?:^update|^call|\\bfrom|\\binto) " TABLE "(?=[\"`$ ,();\\n]|$)", text);
    char names[2][LONGEST_NAME + 1];
    for (int i = 0; i < 2; i++) {
        g_autofree char *word =
            (i ? table : verb) ? g_match_info_fetch(i ? table : verb, i) : g_strdup("");
        copy_name(names[i], word, strlen(word));
    }
    return g_strconcat(names[0], *names[1] ? "_" : "", names[1], NULL);
}
