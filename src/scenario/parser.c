#include "scenario/parser.h"

Place parser_place(Parser *parser, const char *at)
{
    for (; parser->counted < at; parser->counted++)
        parser->cursor.line += *parser->counted == '\n';
    while (parser->counted > at)
        parser->cursor.line -= *--parser->counted == '\n';
    return (Place){parser->cursor.file, at, parser->cursor.line};
}

bool parser_blame(Parser *parser, const char *at)
{
    place_blame(parser_place(parser, at), &parser->syntax->error);
    return false;
}

void parser_digest(Parser *parser, const char *start, const char *end)
{
    if (parser->digest_is_off || (parser->in_check && !parser->in_declaration))
        return;
    g_checksum_update(parser->syntax->digest, (const guchar *)start, end - start);
    g_checksum_update(parser->syntax->digest, (const guchar *)"", 1);
}

const char *parser_name_end(const char *at)
{
    if (g_ascii_isdigit(*at))
        return at;
    while (g_ascii_isalnum(*at) || *at == '_' ||
           ((*at & 0x80) && g_unichar_isalnum(g_utf8_get_char(at))))
        at = g_utf8_next_char(at);
    return at;
}

const char *parser_splice_end(const char *at)
{
    if (at[0] != '$' || at[1] != '{')
        return NULL;
    const char *end = parser_name_end(at + 2);
    return end > at + 2 && *end == '}' ? end + 1 : NULL;
}

/* pgbench has no comments here, so two minus signs before an operand stay two minus signs. */
static bool starts_comment(const char *at)
{
    if (at[0] != '-' || at[1] != '-' || !g_ascii_isspace(at[2]))
        return false;
    char next = at[2 + strspn(at + 2, " \t")];
    return !g_ascii_isdigit(next) && next != ':' && next != '(';
}

static const char *skip_spaces(const char *at)
{
    for (;; at += 2) {
        at += strspn(at, " \t\r\f");
        if (at[0] != '\\' || at[1] != '\n')
            return starts_comment(at) ? strchrnul(at, '\n') : at;
    }
}

static const char *number_end(const char *at)
{
    static const char digits[] = "0123456789";
    at += strspn(at, digits);
    if (*at == '.')
        at += 1 + strspn(at + 1, digits);
    if (*at != 'e' && *at != 'E')
        return at;
    const char *exponent = at + 1 + (at[1] == '+' || at[1] == '-');
    return g_ascii_isdigit(*exponent) ? exponent + strspn(exponent, digits) : at;
}

/* NULL if it is never closed. A quote is written twice to stand for itself. */
static const char *string_end(const char *start)
{
    const char *end = start;
    while (end && *end == *start) {
        end = strchr(end + 1, *start);
        end = end ? end + 1 : NULL;
    }
    return end;
}

Token parser_peek(Parser *parser)
{
    static const char *const pairs[] = {"<=", ">=", "<>", "!=", "<<", ">>"};
    const char *at = skip_spaces(parser->cursor.at);
    if (!*at || *at == '\n')
        return (Token){TOKEN_END, at, at};
    if (g_ascii_isdigit(*at) || (*at == '.' && g_ascii_isdigit(at[1])))
        return (Token){TOKEN_NUMBER, at, number_end(at)};
    if (parser_name_end(at) > at)
        return (Token){TOKEN_WORD, at, parser_name_end(at)};
    if (*at == ':' && parser_name_end(at + 1) > at + 1)
        return (Token){TOKEN_VARIABLE, at, parser_name_end(at + 1)};
    if ((*at == '\'' || *at == '"') && string_end(at))
        return (Token){TOKEN_STRING, at, string_end(at)};
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
        if (strncmp(at, pairs[i], 2) == 0)
            return (Token){TOKEN_SYMBOL, at, at + 2};
    return (Token){TOKEN_SYMBOL, at, g_utf8_next_char(at)};
}

Token parser_take(Parser *parser)
{
    Token token = parser_peek(parser);
    parser->cursor.at = token.end;
    parser_digest(parser, token.start, token.end);
    return token;
}

bool token_is(Token token, const char *text)
{
    size_t length = (size_t)(token.end - token.start);
    return length == strlen(text) && g_ascii_strncasecmp(token.start, text, length) == 0;
}

bool parser_accept(Parser *parser, const char *text)
{
    if (!token_is(parser_peek(parser), text))
        return false;
    parser_take(parser);
    return true;
}

bool parser_unexpected(Parser *parser, const char *wanted)
{
    Token token = parser_peek(parser);
    if (token.type == TOKEN_END)
        return parser_fail(parser, token.start, "expected %s before the end of the line", wanted);
    if (token_is(token, "'") || token_is(token, "\""))
        return parser_fail(parser, token.start, "this quote is never closed");
    g_autofree char *found = g_utf8_make_valid(token.start, MIN(token.end - token.start, 40));
    return parser_fail(parser, token.start, "expected %s, not '%s'", wanted, found);
}

bool parser_expect(Parser *parser, const char *text)
{
    if (parser_accept(parser, text))
        return true;
    g_autofree char *quoted = g_strdup_printf("'%s'", text);
    return parser_unexpected(parser, quoted);
}

const char *parser_text(Parser *parser, Token token)
{
    char *text = arena_text(parser->syntax->arena, token.start, (size_t)(token.end - token.start));
    if (token.type == TOKEN_STRING) {
        char *out = text;
        for (const char *in = token.start + 1; in < token.end - 1; in += 1 + (*in == *token.start))
            *out++ = *in;
        *out = '\0';
    }
    return text;
}

bool parser_take_word(Parser *parser, const char *wanted, Token *token)
{
    *token = parser_peek(parser);
    if (token->type == TOKEN_END || token_is(*token, "'") || token_is(*token, "\""))
        return parser_unexpected(parser, wanted);
    if (token->type != TOKEN_STRING)
        *token = (Token){TOKEN_WORD, token->start, token->start + strcspn(token->start, " \t\r\n")};
    parser->cursor.at = token->end;
    return true;
}

bool parser_variable(Parser *parser, const char *start, const char *end, uint32_t *variable)
{
    Syntax *syntax = parser->syntax;
    g_autofree char *name = g_strndup(start, (size_t)(end - start));
    if ((*variable = syntax_find(syntax, name)) != NO_VARIABLE)
        return true;
    if (syntax->variables->len == SYNTAX_MAX_VARIABLES)
        return parser_fail(parser, parser->cursor.at, "more variables than the limit of %d",
                           SYNTAX_MAX_VARIABLES);
    Variable *made = arena_make(syntax->arena, Variable, 1);
    char *kept = arena_keep(syntax->arena, g_steal_pointer(&name));
    made->name = kept;
    *variable = syntax->variables->len;
    g_hash_table_insert(syntax->numbers, kept, GUINT_TO_POINTER(*variable));
    g_ptr_array_add(syntax->variables, made);
    return true;
}

bool parser_take_variable(Parser *parser, uint32_t *variable)
{
    if (parser_peek(parser).type != TOKEN_WORD)
        return parser_unexpected(parser, "a variable's name");
    Token name = parser_take(parser);
    return parser_variable(parser, name.start, name.end, variable);
}

bool parser_array(Parser *parser, const char *at, const char *start, const char *end,
                  uint32_t *variable)
{
    g_autofree char *key = g_strdup_printf("%.*s[]", (int)(end - start), start);
    if (!parser_variable(parser, key, key + strlen(key), variable))
        return false;
    Variable *array = syntax_variable(parser->syntax, *variable);
    if (!array->is_array) {
        array->name = arena_text(parser->syntax->arena, start, (size_t)(end - start));
        array->read_at = parser_place(parser, at);
    }
    array->is_array = true;
    return true;
}

bool parser_take_array(Parser *parser, uint32_t *variable)
{
    if (parser_peek(parser).type != TOKEN_WORD)
        return parser_unexpected(parser, "an array's name");
    Token name = parser_take(parser);
    return parser_array(parser, name.start, name.start, name.end, variable);
}

void parser_note_setter(Parser *parser, uint32_t variable, const Items *items, bool in_transaction)
{
    Variable *set = syntax_variable(parser->syntax, variable);
    set->is_set = true;
    if (in_transaction) {
        set->set_in_several |= set->set_in && set->set_in != items;
        set->set_in = items;
    }
}

void parser_sets(Parser *parser, uint32_t variable)
{
    parser_note_setter(parser, variable, parser->items, parser->in_transaction);
    Variable *set = syntax_variable(parser->syntax, variable);
    if (!set->set_depth)
        set->set_depth = parser->depth + 1;
}

void parser_forget_sets(Parser *parser, unsigned depth)
{
    for (uint32_t i = 0; i < parser->syntax->variables->len; i++) {
        Variable *variable = syntax_variable(parser->syntax, i);
        if (variable->set_depth > depth)
            variable->set_depth = 0;
    }
}

Item *parser_add(Parser *parser, ItemType type, const char *at, const Expr *expr)
{
    Item item = {type, parser_place(parser, at), expr};
    g_array_append_val(parser->items, item);
    return syntax_item(parser->items, parser->items->len - 1);
}

Send *parser_new_send(Parser *parser, Place place)
{
    Send *send = arena_make(parser->syntax->arena, Send, 1);
    send->statement.file = place.file->path;
    send->statement.line = place.line;
    send->statement.pipeline = parser->in_pipeline ? PIPELINE_QUEUE : PIPELINE_NONE;
    send->as_text = parser->next_as_text;
    parser->next_as_text = false;
    return send;
}

bool parser_in_block(const Parser *parser, const char *opener)
{
    return parser->depth && g_str_equal(parser->blocks[parser->depth - 1].opener, opener);
}
