/* Finding a directive, and the rules that all of them follow. */
#include "scenario/parser.h"

#include "base/text.h"

enum { MAX_FORKS_BY_VARIABLES = 10000000 };

bool directive_take_name(Parser *parser, const char *wanted, const char **name)
{
    Token token;
    if (!parser_take_word(parser, wanted, &token))
        return false;
    parser_digest(parser, token.start, token.end);
    *name = parser_text(parser, token);
    return true;
}

void directive_leave_section(Parser *parser)
{
    parser->table = NULL;
    parser->in_transaction = parser->in_check = false;
    parser_forget_sets(parser, 0);
}

static bool refuse(Parser *parser, const Directive *directive, const char *at)
{
    return parser_fail(parser, at, "\\%s is not supported: %s", directive->name, directive->text);
}

static const char no_shell[] = "a scenario never runs a command; pass values in with -D";

static const Directive refused_directives[] = {
    {"shell", refuse, .text = no_shell},
    {"setshell", refuse, .text = no_shell},
    {"setrandom", refuse, .text = "write \\set name random(min, max)"},
    {NULL},
};

static const Directive *find_directive(Parser *parser, Token name)
{
    static const Directive *const tables[] = {control_directives, declaring_directives,
                                              section_directives, refused_directives};
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        for (const Directive *directive = tables[i]; directive->name; directive++) {
            if (token_is(name, directive->name))
                return directive;
            g_ptr_array_add(names, (void *)directive->name);
        }
    }
    g_ptr_array_add(names, NULL);
    text_unknown(&parser->syntax->error, "directive", parser_text(parser, name),
                 (const char *const *)names->pdata);
    parser_blame(parser, name.start - 1);
    return NULL;
}

bool parse_directive(Parser *parser)
{
    const char *at = parser->cursor.at;
    Token name = {TOKEN_WORD, at + 1, parser->cursor.at = parser_name_end(at + 1)};
    const Directive *directive = find_directive(parser, name);
    if (!directive)
        return false;
    bool in_statement = directive->traits & IN_STATEMENT ||
                        (directive->traits & IN_LIST && parser_in_block(parser, "list"));
    if (!in_statement && !parse_sql_end(parser, NULL))
        return false;
    if (!in_statement && parser->command.send)
        return parser_fail(parser, at, "\\%s cannot be used inside a \\list: is \\endlist missing?",
                           directive->name);
    if (parser->next_as_text && !(directive->traits & IN_LIST) && !token_is(name, "verbatim"))
        return parser_fail(parser, at, "expected the statement that \\unprepared applies to");
    if (directive->traits & SQL_ONLY && parser->sources->dialect != DIALECT_SQL)
        return parser_fail(parser, at, "\\%s is for SQL scenarios", directive->name);
    if (directive->traits & (OPENS_SECTION | DECLARES) && parser->depth) {
        const Block *block = &parser->blocks[parser->depth - 1];
        return parser_fail(parser, at, "\\%s cannot be used inside the \\%s of line %u",
                           directive->name, block->opener, block->place.line);
    }
    parser->forks += directive->text || directive->traits & FORKS;
    if (parser->forks * parser->syntax->variables->len > MAX_FORKS_BY_VARIABLES)
        return parser_fail(parser, at,
                           "the scenario is too complex: its number of branches, loops and \\gset "
                           "times its number of variables passes the limit of %d",
                           MAX_FORKS_BY_VARIABLES);
    if (directive->traits & OPENS_SECTION)
        directive_leave_section(parser);
    parser->in_declaration = directive->traits & DECLARES;
    if (!(directive->traits & UNDIGESTED))
        parser_digest(parser, directive->name, directive->name + strlen(directive->name));
    if (!directive->parse(parser, directive, at))
        return false;
    parser->in_declaration = false;
    Token rest = parser_peek(parser);
    if (rest.type != TOKEN_END)
        return parser_unexpected(parser, "the end of the line");
    parser->cursor.at = rest.end;
    return true;
}
