/* What a SQL statement does, told by its shape. What is not known to be a query or a change of rows
 * counts as administration, and is never run. */
#include "capture/query.h"

enum { MOST_REMEMBERED_BYTES = 4 << 20 };

/* The start of a keyword, as opposed to a part of a name. */
#define KEYWORD "(?<![\\w\"`.$])"
#define QUERY "^(/\\*.*?\\*/ ?)?\\(*(select|with|values|table)\\b"
#define CALLS(names) ".*\\b(" names ")\"? ?\\("

/* The first that matches decides. */
static const struct {
    const char *pattern;
    QueryKind kind;
} rules[] = {
    {"^(begin|start transaction)\\b(?! not atomic)", QUERY_BEGIN},
    {"^(commit|end|rollback|abort)( work| transaction)?( and no chain)?$", QUERY_END},
    {"^(savepoint|release|rollback( work| transaction)? to) ", QUERY_SAVEPOINT},
    {"^set (global|persist|persist_only|password|default role|statement)\\b|"
     "^set .*(@@|, )(global|persist(_only)?)\\b",
     QUERY_ADMINISTRATION},
    {"^set .*\\bautocommit ?=", QUERY_AUTOCOMMIT},
    {"^set (session )?(search_path\\b|(characteristics as |(?<=session ))transaction isolation)",
     QUERY_CONNECT_SETTING},
    {"^set (local|transaction|constraints) (?!.*(write|read_only))|^select "
     "(pg_catalog\\.)?set_config ?\\((?!.*\\b(pg_(?!catalog)|dblink|lo_))",
     QUERY_LOCAL_SETTING},
    {"^(/\\*M?!\\d* ?)?(set|discard|deallocate|fetch|move|close|listen|unlisten|reset(?! master| "
     "slave| "
     "replica))\\b",
     QUERY_SESSION},
    {"^use ", QUERY_USE},
    {"^" CALLS("get_lock|release_lock|pg_(try_)?advisory_(un)?lock\\w*"), QUERY_SESSION},
    {"^" CALLS(
         "pg_(terminate|cancel|reload|rotate|switch|promote|create|drop|copy|backup|start|stop|"
         "logical|replication|wal_replay|file|log|stat_reset|stat_statements_reset)\\w*|"
         "set_config|dblink\\w*|lo_(im|ex)port"),
     QUERY_ADMINISTRATION},
    {"^(insert( ignore)? into|replace into|update|delete from) [\"`]?(mysql[\"`]?\\.|pg_)",
     QUERY_ADMINISTRATION},
    {"^(/\\*.*?\\*/ ?)?(insert|update|delete|replace|merge|call)\\b", QUERY_WRITE},
    {QUERY ".*" KEYWORD "(?<!insert |merge )into\\b", QUERY_ADMINISTRATION},
    {QUERY ".*" KEYWORD "((insert|merge) into|update|delete|for (key )?share|lock in share|"
           "next value for)\\b",
     QUERY_WRITE},
    {QUERY CALLS("nextval|setval|currval|lastval|pg_notify|lo_\\w+|lowrite"), QUERY_WRITE},
    {QUERY "|^(show|describe|desc)\\b(?!.* analyze )", QUERY_READ},
};

struct QueryKinds {
    GRegex *regexes[G_N_ELEMENTS(rules)];
    GHashTable *known; /* 1 + the kind, by shape */
    size_t bytes;
};

QueryKinds *query_kinds_new(void)
{
    QueryKinds *kinds = g_new0(QueryKinds, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        kinds->regexes[i] = g_regex_new(rules[i].pattern, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    kinds->known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return kinds;
}

void query_kinds_free(QueryKinds *kinds)
{
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        g_regex_unref(kinds->regexes[i]);
    g_hash_table_unref(kinds->known);
    g_free(kinds);
}

static QueryKind apply_rules(const QueryKinds *kinds, const GString *shape)
{
    /* A scenario is UTF-8, and would substitute ${name} even inside a quoted name. A no-break
     * space shows that the log was copied from a web page, and would become part of a name. */
    if (!g_utf8_validate_len(shape->str, shape->len, NULL) || strstr(shape->str, "${") ||
        strstr(shape->str, "\xc2\xa0"))
        return QUERY_UNREADABLE;
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        if (g_regex_match(kinds->regexes[i], shape->str, 0, NULL))
            return rules[i].kind;
    return QUERY_ADMINISTRATION;
}

QueryKind query_kind(QueryKinds *kinds, const GString *shape)
{
    guint known = GPOINTER_TO_UINT(g_hash_table_lookup(kinds->known, shape->str));
    if (known)
        return known - 1;
    if ((kinds->bytes += shape->len + 32) > MOST_REMEMBERED_BYTES) {
        g_hash_table_remove_all(kinds->known);
        kinds->bytes = 0;
    }
    QueryKind kind = apply_rules(kinds, shape);
    g_hash_table_insert(kinds->known, g_strdup(shape->str), GUINT_TO_POINTER(kind + 1));
    return kind;
}
