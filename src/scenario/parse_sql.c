/* SQL statements: where each ends, what is substituted in it, and what kind it is. */
#include "scenario/parser.h"

#include "scenario/quoting.h"

typedef struct {
    const char *words; /* that it may start with, each between spaces */
    StatementKind kind;
    bool seeks_rows;
    bool may_write;
} Verb;

static const Verb verbs[] = {
    {" select with table values ", STATEMENT_READ, true, false},
    {" show explain describe desc ", STATEMENT_READ, false, false},
    {" update delete ", STATEMENT_WRITE, true, true},
    {" insert replace merge ", STATEMENT_WRITE, false, true},
    {" begin start ", STATEMENT_BEGIN, false, false},
    {" commit end ", STATEMENT_COMMIT, false, false},
    {" rollback abort ", STATEMENT_ROLLBACK, false, false},
    {" set reset use savepoint release lock unlock ", STATEMENT_OTHER, false, false},
    {NULL, STATEMENT_OTHER, false, true},
};

static const Verb *find_verb(const char *word)
{
    g_autofree char *spaced = g_strconcat(" ", word, " ", NULL);
    const Verb *verb = verbs;
    while (verb->words && !strstr(verb->words, spaced))
        verb++;
    return verb;
}

static void classify(Send *send, GPtrArray *words)
{
    char *const *word = (char **)words->pdata;
    const Verb *verb = find_verb(words->len ? word[0] : "");
    bool has_parts = send->is_compound || (words->len && g_str_equal(word[0], "with"));
    for (guint i = 1; i < words->len; i++) {
        bool locks = g_str_equal(word[i - 1], "for") || g_str_equal(word[i - 1], "key");
        if (has_parts && !locks && find_verb(word[i])->kind == STATEMENT_WRITE &&
            !g_str_equal(word[i], "replace"))
            verb = find_verb("insert");
        if (verb->kind == STATEMENT_ROLLBACK && g_str_equal(word[i], "to"))
            verb = find_verb("savepoint");
    }
    send->statement.kind = verb->kind;
    send->statement.seeks_rows =
        verb->seeks_rows && !send->is_compound && !send->statement.pipeline;
    send->statement.may_write = verb->may_write;
}

static void note_word(OpenStatement *statement, const char *start, const char *end)
{
    char *word = g_ascii_strdown(start, end - start);
    bool is_result = statement->in_results && !statement->parentheses;
    g_ptr_array_add(statement->words, word);
    g_array_append_val(statement->results, is_result);
    if (statement->parentheses)
        return;
    if (g_str_equal(word, "select") || g_str_equal(word, "returning"))
        statement->in_results = true;
    else if (g_str_equal(word, "from"))
        statement->in_results = false;
}

static void flush_text(Parser *parser)
{
    GString *text = parser->statement.text;
    if (text->len)
        parser_add(parser, ITEM_TEXT, parser->cursor.at, NULL)->text =
            arena_text(parser->syntax->arena, text->str, text->len);
    g_string_truncate(text, 0);
}

/* Moves the cursor to `end`, keeping what it passes. */
static void keep(Parser *parser, const char *end)
{
    g_string_append_len(parser->statement.text, parser->cursor.at, end - parser->cursor.at);
    parser->cursor.at = end;
}

static bool add_hole(Parser *parser, ItemType type, const char *end, bool is_quoted)
{
    const char *at = parser->cursor.at;
    const Expr *expr = *at == '$' ? parse_reference(parser, at, at + 2, end - 1)
                                  : parse_reference(parser, at, at + 1, end);
    if (!expr)
        return false;
    flush_text(parser);
    Item *item = parser_add(parser, type, at, expr);
    if (is_quoted)
        item->text = arena_text(parser->syntax->arena, at, (size_t)(end - at));
    parser->cursor.at = end;
    return true;
}

/* Inside quotes only ${name} is substituted. */
static bool keep_quoted(Parser *parser, const char *inside, const char *end)
{
    for (keep(parser, inside); parser->cursor.at < end;) {
        const char *at = parser->cursor.at;
        const char *splice = parser_splice_end(at);
        if (splice && splice < end) {
            if (!add_hole(parser, ITEM_SPLICE, splice, true))
                return false;
            continue;
        }
        const char *name_end = *at == ':' && at[-1] != ':' ? parser_name_end(at + 1) : at;
        if (name_end > at + 1) {
            char *name = arena_text(parser->syntax->arena, at + 1, (size_t)(name_end - at - 1));
            parser_add(parser, ITEM_MENTION, at, NULL)->text = name;
            g_ptr_array_add(parser->mentions, name);
        }
        keep(parser, at + 1);
    }
    return true;
}

static bool read_quoted(Parser *parser)
{
    const char *start = parser->cursor.at;
    const char *first = parser->cursor.file->text;
    bool after_e = start > first && g_ascii_tolower(start[-1]) == 'e' &&
                   (start - 1 == first || !(g_ascii_isalnum(start[-2]) || start[-2] == '_'));
    bool escapes = parser->mysql_quoting ? *start != '`' : *start == '\'' && after_e;
    const char *end = quoting_quote_end(start, NULL, escapes);
    if (!end)
        return parser_fail(parser, start, "this quote is never closed");
    if (*start != '\'')
        note_word(&parser->statement, start + 1, end - 1);
    return keep_quoted(parser, start + 1, end);
}

/* The length of the $tag$ that starts here, or 0. */
static size_t dollar_tag_length(const Parser *parser, const char *at)
{
    if (*at != '$' || parser->mysql_quoting)
        return 0;
    const char *end = parser_name_end(at + 1);
    return *end == '$' && (end == at + 1 || !parser_splice_end(end)) ? (size_t)(end + 1 - at) : 0;
}

static bool read_dollar_quoted(Parser *parser, size_t tag_length)
{
    const char *start = parser->cursor.at;
    g_autofree char *tag = g_strndup(start, tag_length);
    const char *end = strstr(start + tag_length, tag);
    if (!end)
        return parser_fail(parser, start, "this quote is never closed");
    return keep_quoted(parser, start + tag_length, end + tag_length);
}

static void open_statement(Parser *parser)
{
    OpenStatement *statement = &parser->statement;
    statement->place = parser_place(parser, parser->cursor.at);
    statement->send = parser_new_send(parser, statement->place);
}

static bool read_comment(Parser *parser)
{
    const char *start = parser->cursor.at;
    const char *end = quoting_comment_end(start, NULL, !parser->mysql_quoting);
    if (!end)
        return parser_fail(parser, start, "this comment is never closed");
    if (!quoting_is_plain_comment(start))
        return keep_quoted(parser, start + 2, end);
    if (parser->statement.send)
        keep(parser, end);
    parser->cursor.at = end;
    return true;
}

static bool read_symbol(Parser *parser)
{
    OpenStatement *statement = &parser->statement;
    const char *at = parser->cursor.at;
    if (at[0] == '$' && at[1] == '{')
        return parser_fail(parser, at, "a splice is written ${name}: compute the value with \\set");
    if (*at == '\\') {
        statement->send->is_compound = statement->send->as_text = true;
        parser->cursor.at = ++at;
    }
    statement->parentheses += (*at == '(') - (*at == ')');
    if (statement->parentheses < 0)
        return parser_fail(parser, at, "this parenthesis closes nothing");
    statement->any_result |= *at == '*' && statement->in_results && !statement->parentheses;
    keep(parser, at[0] == ':' && at[1] == ':' ? at + 2 : g_utf8_next_char(at));
    return true;
}

/* pgbench pastes a value's text, so its scripts build names such as visits_:part. No keyword ends
 * in an underscore, so that can only be meant as a splice. */
static bool add_named(Parser *parser, const char *end)
{
    const char *at = parser->cursor.at;
    const char *before = at > parser->cursor.file->text ? at - 1 : "";
    if (g_ascii_isalnum(*before) && parser->statement.text->len)
        parser_add(parser, ITEM_WARNING, at, NULL)->text = arena_keep(
            parser->syntax->arena,
            g_strdup_printf("%.*s is a bound value: to make it part of a name, write ${%.*s}",
                            (int)(end - at), at, (int)(end - at - 1), at + 1));
    return add_hole(parser, *before == '_' ? ITEM_SPLICE : ITEM_VALUE, end, false);
}

static bool read_lexeme(Parser *parser)
{
    const char *at = parser->cursor.at;
    const char *end;
    if (*at == '\'' || *at == '"' || (*at == '`' && parser->mysql_quoting))
        return read_quoted(parser);
    if (at[0] == '/' && at[1] == '*')
        return read_comment(parser);
    if ((end = parser_splice_end(at)))
        return add_hole(parser, ITEM_SPLICE, end, false);
    if (dollar_tag_length(parser, at))
        return read_dollar_quoted(parser, dollar_tag_length(parser, at));
    if (*at == ':' && (end = parser_name_end(at + 1)) > at + 1)
        return add_named(parser, end);
    if ((end = parser_name_end(at)) == at)
        return read_symbol(parser);
    while (*end == '$' && end[1] != '{')
        end = parser_name_end(end + 1);
    note_word(&parser->statement, at, end);
    keep(parser, end);
    return true;
}

static bool starts_line_comment(const Parser *parser, const char *at)
{
    if (at[0] == '-' && at[1] == '-')
        return !parser->mysql_quoting || !parser->statement.send || !g_ascii_isgraph(at[2]);
    return *at == '#' && (parser->mysql_quoting || !parser->statement.send);
}

bool parse_sql(Parser *parser)
{
    OpenStatement *statement = &parser->statement;
    if (statement->send)
        g_string_append_c(statement->text, ' ');
    size_t kept = 0; /* the text up to here is no trailing space or comment */
    for (const char *at; *(at = parser->cursor.at) && (*at != '\\' || at[1] == ';');) {
        if (*at == ';' && !statement->parentheses)
            break;
        if (starts_line_comment(parser, at)) {
            parser->cursor.at = strchrnul(at, '\n');
        } else if (g_ascii_isspace(*at)) {
            keep(parser, at + 1);
        } else if (quoting_is_plain_comment(at)) {
            if (!read_comment(parser))
                return false;
        } else {
            if (!statement->send) {
                g_string_truncate(statement->text, 0);
                open_statement(parser);
            }
            if (!read_lexeme(parser))
                return false;
            parser_digest(parser, at, statement->end = parser->cursor.at);
            kept = statement->text->len;
        }
    }
    g_string_truncate(statement->text, kept);
    flush_text(parser);
    if (*parser->cursor.at != ';')
        return true;
    parser->cursor.at++;
    return parse_sql_end(parser, NULL);
}

bool parse_sql_end(Parser *parser, const char *prefix)
{
    OpenStatement *statement = &parser->statement;
    Send *send = statement->send;
    if (!send)
        return true;
    if (parser_in_block(parser, "list"))
        return place_error(parser->blocks[parser->depth - 1].place, &parser->syntax->error,
                           "\\list needs its \\endlist within the statement");
    if (statement->parentheses)
        return place_error(statement->place, &parser->syntax->error,
                           "a parenthesis in this statement is never closed");
    if (parser->table && parser->items == parser->table->load)
        return place_error(statement->place, &parser->syntax->error,
                           "\\load takes \\column and \\set, not SQL: is \\endload missing?");
    const char *start = statement->place.at;
    send->statement.source =
        arena_text(parser->syntax->arena, start, (size_t)(statement->end - start));
    classify(send, statement->words);
    if ((send->prefix = prefix))
        parse_add_capture(parser);
    parser_add(parser, ITEM_SEND, start, NULL)->send = send;
    parser_digest(parser, start, start);

    g_ptr_array_set_size(statement->words, 0);
    g_array_set_size(statement->results, 0);
    *statement = (OpenStatement){
        .text = statement->text, .words = statement->words, .results = statement->results};
    return true;
}

void parse_sql_verbatim(Parser *parser, const char *at, const char *text)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    for (const char *c = text; c && *c;) {
        const char *end = parser_name_end(c);
        if (end > c)
            g_ptr_array_add(words, g_ascii_strdown(c, end - c));
        c = end > c                       ? end
            : quoting_is_plain_comment(c) ? quoting_comment_end(c, NULL, !parser->mysql_quoting)
                                          : g_utf8_next_char(c);
    }
    Send *send = parser_new_send(parser, parser_place(parser, at));
    send->as_text = true;
    send->statement.source = text;
    classify(send, words);
    parser_add(parser, ITEM_TEXT, at, NULL)->text = text;
    parser_add(parser, ITEM_SEND, at, NULL)->send = send;
}

void parse_sql_sync(Parser *parser, const char *at, PipelinePart part)
{
    Send *send = parser_new_send(parser, parser_place(parser, at));
    send->as_text = true;
    send->statement.kind = STATEMENT_OTHER;
    send->statement.pipeline = part;
    send->statement.source = part == PIPELINE_END ? "\\endpipeline" : "\\syncpipeline";
    parser_add(parser, ITEM_SEND, at, NULL)->send = send;
}
