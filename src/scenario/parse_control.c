/* The directives that run: assignments, branches, loops, and those about one statement. */
#include "scenario/parser.h"

static bool parse_set(Parser *parser, G_GNUC_UNUSED const Directive *directive, const char *at)
{
    uint32_t variable;
    const Expr *expr;
    if (!parser_take_variable(parser, &variable) || !directive_take_expression(parser, &expr))
        return false;
    parser_add(parser, ITEM_SET, at, expr)->variable = variable;
    parser_sets(parser, variable);
    return true;
}

static bool parse_append(Parser *parser, G_GNUC_UNUSED const Directive *directive, const char *at)
{
    uint32_t array;
    const Expr *expr;
    if (!parser_take_array(parser, &array) || !directive_take_expression(parser, &expr))
        return false;
    parser_add(parser, ITEM_APPEND, at, expr)->variable = array;
    parser_sets(parser, array);
    return true;
}

static bool parse_sort(Parser *parser, G_GNUC_UNUSED const Directive *directive, const char *at)
{
    return parser_take_array(parser, &parser_add(parser, ITEM_SORT, at, NULL)->variable);
}

static bool parse_assert(Parser *parser, G_GNUC_UNUSED const Directive *directive, const char *at)
{
    const Expr *condition;
    if (!parser->in_check)
        return parser_fail(parser, at, "\\assert must be in a \\check section");
    return directive_take_expression(parser, &condition) &&
           parser_add(parser, ITEM_ASSERT, at, condition);
}

static bool parse_sleep(Parser *parser, G_GNUC_UNUSED const Directive *directive, const char *at)
{
    const Expr *expr;
    if (!directive_take_expression(parser, &expr))
        return false;
    uint32_t unit_ns = parser_accept(parser, "us")   ? 1000
                       : parser_accept(parser, "ms") ? 1000000
                                                     : 0;
    if (!unit_ns && !parser_accept(parser, "s") && parser_peek(parser).type != TOKEN_END)
        return parser_unexpected(parser, "us, ms or s");
    parser_add(parser, ITEM_SLEEP, at, expr)->unit_ns = unit_ns ? unit_ns : 1000000000;
    return true;
}

bool directive_open_block(Parser *parser, const Directive *directive, const char *at)
{
    if (parser->depth == SYNTAX_MAX_NESTING)
        return parser_fail(parser, at, "nested deeper than the limit of %d", SYNTAX_MAX_NESTING);
    const char *noun = directive->name + (g_str_has_prefix(directive->name, "start") ? 5 : 0);
    parser->blocks[parser->depth++] =
        (Block){directive->name, noun, parser->items->len, false, parser_place(parser, at)};
    return true;
}

Block *directive_innermost(Parser *parser, const Directive *directive, const char *at)
{
    if (parser->depth == parser->outer_depth) {
        parser_fail(parser, at, "\\%s without \\%s", directive->name, directive->text);
        return NULL;
    }
    Block *block = &parser->blocks[parser->depth - 1];
    if (g_str_equal(block->opener, directive->text))
        return block;
    parser_fail(parser, at, "\\%s, but the \\%s of line %u needs its \\end%s first",
                directive->name, block->opener, block->place.line, block->noun);
    return NULL;
}

/* Ends a branch or a loop's body with a new item. */
static void end_body(Parser *parser, Block *block, ItemType type, const char *at, const Expr *expr)
{
    syntax_item(parser->items, block->item)->end = parser->items->len;
    block->item = parser->items->len;
    parser_add(parser, type, at, expr);
    parser_forget_sets(parser, parser->depth);
}

static bool parse_if(Parser *parser, const Directive *directive, const char *at)
{
    const Expr *condition;
    return directive_take_expression(parser, &condition) &&
           directive_open_block(parser, directive, at) &&
           parser_add(parser, ITEM_BRANCH, at, condition);
}

static bool parse_else(Parser *parser, const Directive *directive, const char *at)
{
    Block *block = directive_innermost(parser, directive, at);
    if (!block)
        return false;
    if (block->has_else)
        return parser_fail(parser, at, "\\%s after \\else", directive->name);
    block->has_else = g_str_equal(directive->name, "else");
    parser_forget_sets(parser, parser->depth);
    const Expr *condition =
        block->has_else ? parse_constant(parser, at, value_truth(true)) : parse_expression(parser);
    if (condition)
        end_body(parser, block, ITEM_BRANCH, at, condition);
    return condition != NULL;
}

static bool parse_end(Parser *parser, const Directive *directive, const char *at)
{
    Block *block = directive_innermost(parser, directive, at);
    if (!block)
        return false;
    end_body(parser, block, g_str_equal(block->opener, "if") ? ITEM_ENDIF : ITEM_ENDLOOP, at, NULL);
    parser->depth--;
    return true;
}

static bool parse_loop(Parser *parser, const Directive *directive, const char *at, ItemType type)
{
    const Expr *count;
    uint32_t variable = NO_VARIABLE;
    if (!directive_take_expression(parser, &count) ||
        (parser_accept(parser, "as") && !parser_take_variable(parser, &variable)) ||
        !directive_open_block(parser, directive, at))
        return false;
    parser_add(parser, type, at, count)->variable = variable;
    if (variable != NO_VARIABLE)
        parser_sets(parser, variable);
    return true;
}

static bool parse_repeat(Parser *parser, const Directive *directive, const char *at)
{
    return parse_loop(parser, directive, at, ITEM_REPEAT);
}

static bool parse_while(Parser *parser, const Directive *directive, const char *at)
{
    const Expr *condition;
    return directive_take_expression(parser, &condition) &&
           directive_open_block(parser, directive, at) &&
           parser_add(parser, ITEM_WHILE, at, condition);
}

static bool start_list(Parser *parser, const char *at)
{
    Send *send = parser->statement.send;
    if (!send || send->has_list)
        return parser_fail(parser, at, "\\list must be inside a statement, and only once");
    send->has_list = true;
    return true;
}

static bool parse_list(Parser *parser, const Directive *directive, const char *at)
{
    if (parser->sources->dialect == DIALECT_COMMANDS)
        return parse_command_reopen(parser, at) && parse_loop(parser, directive, at, ITEM_LIST);
    if (!start_list(parser, at))
        return false;
    const char *separator = ",";
    if (!parse_loop(parser, directive, at, ITEM_LIST) ||
        (parser_accept(parser, "with") && !directive_take_name(parser, "a separator", &separator)))
        return false;
    syntax_item(parser->items, parser->items->len - 1)->text = separator;
    return true;
}

static bool parse_endlist(Parser *parser, const Directive *directive, const char *at)
{
    return parse_end(parser, directive, at) &&
           (parser->sources->dialect == DIALECT_SQL || parse_command_close(parser));
}

static bool parse_capture(Parser *parser, const Directive *directive, const char *at)
{
    const char *prefix = "";
    if (!parser->statement.send)
        return parser_fail(parser, at, "\\%s ends a statement, in place of its semicolon",
                           directive->name);
    if (parser->in_pipeline)
        return parser_fail(parser, at,
                           "\\%s cannot be used in a pipeline, whose replies come at its end",
                           directive->name);
    parser->statement.send->capture = directive->variant;
    return (parser_peek(parser).type == TOKEN_END ||
            directive_take_name(parser, "a prefix", &prefix)) &&
           parse_sql_end(parser, prefix);
}

static bool parse_unprepared(Parser *parser, G_GNUC_UNUSED const Directive *directive,
                             G_GNUC_UNUSED const char *at)
{
    parser->next_as_text = true;
    return true;
}

static bool parse_verbatim(Parser *parser, G_GNUC_UNUSED const Directive *directive, const char *at)
{
    if (parser_peek(parser).type != TOKEN_STRING)
        return parser_unexpected(parser, "a statement in quotes");
    parse_sql_verbatim(parser, at, parser_text(parser, parser_take(parser)));
    return true;
}

static bool parse_startpipeline(Parser *parser, const Directive *directive, const char *at)
{
    if (parser->in_pipeline || !parser->in_transaction)
        return parser_fail(
            parser, at, "\\startpipeline must be in a transaction, and outside any other pipeline");
    parser->in_pipeline = true;
    return directive_open_block(parser, directive, at);
}

static bool parse_syncpipeline(Parser *parser, G_GNUC_UNUSED const Directive *directive,
                               const char *at)
{
    if (!parser->in_pipeline)
        return parser_fail(parser, at, "\\syncpipeline without \\startpipeline");
    parse_sql_sync(parser, at, PIPELINE_SYNC);
    return true;
}

static bool parse_endpipeline(Parser *parser, const Directive *directive, const char *at)
{
    if (!directive_innermost(parser, directive, at))
        return false;
    parse_sql_sync(parser, at, PIPELINE_END);
    parser->in_pipeline = false;

    /* A pipeline always runs to its end, so what it has set stays set. */
    for (uint32_t i = 0; i < parser->syntax->variables->len; i++) {
        Variable *variable = syntax_variable(parser->syntax, i);
        variable->set_depth = MIN(variable->set_depth, parser->depth);
    }
    parser->depth--;
    return true;
}

const Directive control_directives[] = {
    {"set", parse_set, IN_LIST},
    {"values", directive_values},
    {"append", parse_append},
    {"sort", parse_sort},
    {"assert", parse_assert},
    {"sleep", parse_sleep},
    {"if", parse_if},
    {"elif", parse_else, .text = "if"},
    {"else", parse_else, .text = "if"},
    {"endif", parse_end, .text = "if"},
    {"repeat", parse_repeat},
    {"endrepeat", parse_end, .text = "repeat"},
    {"while", parse_while},
    {"endwhile", parse_end, .text = "while"},
    {"list", parse_list, IN_STATEMENT},
    {"endlist", parse_endlist, IN_STATEMENT, .text = "list"},
    {"gset", parse_capture, IN_STATEMENT | FORKS, CAPTURE_ONE},
    {"aset", parse_capture, IN_STATEMENT | FORKS | SQL_ONLY, CAPTURE_ANY},
    {"gather", parse_capture, IN_STATEMENT | FORKS, CAPTURE_ALL},
    {"startpipeline", parse_startpipeline, SQL_ONLY},
    {"syncpipeline", parse_syncpipeline, SQL_ONLY},
    {"endpipeline", parse_endpipeline, SQL_ONLY, .text = "startpipeline"},
    {"unprepared", parse_unprepared, SQL_ONLY},
    {"verbatim", parse_verbatim, SQL_ONLY},
    {NULL},
};
