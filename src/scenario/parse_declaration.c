/* The directives that hold for a whole scenario. */
#include "scenario/parser.h"

enum { MAX_INCLUDE_DEPTH = 16 };

static Variable *take_declared(Parser *parser, uint32_t *number)
{
    const char *at = parser_peek(parser).start;
    if (!parser_take_variable(parser, number))
        return NULL;
    Variable *variable = syntax_variable(parser->syntax, *number);
    if (*number >= VARIABLE_ROW || *number == VARIABLE_SCALE)
        return variable;
    parser_fail(parser, at, ":%s is predefined: choose another name", variable->name);
    return NULL;
}

/* The declaration that is included least deeply wins, so a file can change an included default. */
static bool declare(Parser *parser, uint32_t number, Parameter *new, const char *at)
{
    Variable *variable = syntax_variable(parser->syntax, number);
    Parameter *old = variable->parameter;
    if (variable->is_let || (old && old->place.file == new->place.file))
        return parser_fail(parser, at, "'%s' is declared twice", variable->name);
    if (!old) {
        g_array_append_val(parser->syntax->parameters, number);
        variable->parameter = new;
        return true;
    }
    if (parser->in_weighted_include && old->include_depth == new->include_depth &&
        !g_str_equal(old->fallback, new->fallback))
        return parser_fail(parser, at,
                           "'%s' defaults to %s here and to %s in %s, but scenarios that are mixed "
                           "share their parameters: rename one, or give both the same default",
                           variable->name, new->fallback, old->fallback, old->place.file->path);
    Parameter *winner = old->include_depth < new->include_depth ? old : new;
    const Parameter *loser = winner == old ? new : old;
    if (!winner->help)
        winner->help = loser->help;
    if (!winner->min) {
        winner->min = loser->min;
        winner->max = loser->max;
    }
    variable->parameter = winner;
    return true;
}

static bool parse_param(Parser *parser, G_GNUC_UNUSED const Directive *directive, const char *at)
{
    uint32_t number;
    if (!take_declared(parser, &number))
        return false;
    Parameter *parameter = arena_make(parser->syntax->arena, Parameter, 1);
    parameter->include_depth = parser->include_depth;
    parameter->is_undigested = parser->digest_is_off;
    parameter->is_text = parser_peek(parser).type == TOKEN_STRING;
    parameter->place = parser_place(parser, parser_peek(parser).start);
    if (!directive_take_name(parser, "a default value", &parameter->fallback))
        return false;
    Token help;
    if (parser_peek(parser).type == TOKEN_STRING && parser_take_word(parser, "help", &help))
        parameter->help = parser_text(parser, help);
    if (parser_accept(parser, "from") &&
        !(directive_take_expression(parser, &parameter->min) && parser_expect(parser, "to") &&
          directive_take_expression(parser, &parameter->max)))
        return false;
    return declare(parser, number, parameter, at);
}

static bool parse_let(Parser *parser, G_GNUC_UNUSED const Directive *directive, const char *at)
{
    Item item = {ITEM_SET, parser_place(parser, at)};
    Variable *variable = take_declared(parser, &item.variable);
    if (!variable || !directive_take_expression(parser, &item.expr))
        return false;
    if (variable->parameter || (variable->is_let && variable->let_depth == parser->include_depth))
        return parser_fail(parser, at, "'%s' is declared twice", variable->name);
    Items *lets = parser->syntax->lets;
    if (!variable->is_let)
        g_array_append_val(lets, item);
    else if (variable->let_depth < parser->include_depth)
        return true;
    for (guint i = 0; variable->is_let && i < lets->len; i++)
        if (syntax_item(lets, i)->variable == item.variable)
            *syntax_item(lets, i) = item;
    variable->is_let = true;
    variable->let_depth = parser->include_depth;
    return true;
}

static bool take_function_parameter(Parser *parser, Definition *definition)
{
    Token name = parser_peek(parser);
    uint32_t *count = &definition->signature.max_arguments;
    if (name.type != TOKEN_WORD)
        return parser_unexpected(parser, "a parameter's name");
    if (*count == EXPR_MAX_ARGUMENTS)
        return parser_fail(parser, name.start, "more parameters than the limit of %d",
                           EXPR_MAX_ARGUMENTS);
    const char *text = parser_text(parser, parser_take(parser));
    g_autofree char *hidden = g_strdup_printf("%s(%s)", definition->signature.name, text);
    if (syntax_find(parser->syntax, hidden) != NO_VARIABLE)
        return parser_fail(parser, name.start, "'%s' is declared twice", text);
    const Expr *parameter = parse_reference(parser, name.start, hidden, hidden + strlen(hidden));
    if (!parameter)
        return false;
    Variable *variable = syntax_variable(parser->syntax, parameter->variable);
    variable->is_input = false;
    variable->is_set = true;
    definition->names[*count] = text;
    definition->parameters[*count] = parameter;
    definition->signature.min_arguments = ++*count;
    return true;
}

/* It is known only once its body has been read, so it cannot call itself. */
static bool parse_function(Parser *parser, G_GNUC_UNUSED const Directive *directive,
                           G_GNUC_UNUSED const char *at)
{
    if (parser_peek(parser).type != TOKEN_WORD)
        return parser_unexpected(parser, "the function's name");
    Token token = parser_take(parser);
    Arena *arena = parser->syntax->arena;
    char *name = arena_keep(arena, g_ascii_strdown(token.start, token.end - token.start));
    if (g_hash_table_contains(parser->definitions, name))
        return parser_fail(parser, token.start, "there is already a function '%s'", name);
    Definition *definition = arena_make(arena, Definition, 1);
    definition->signature.name = name;
    if (!parser_expect(parser, "("))
        return false;
    for (bool more = !token_is(parser_peek(parser), ")"); more; more = parser_accept(parser, ","))
        if (!take_function_parameter(parser, definition))
            return false;
    parser->defining = definition;
    if (!parser_expect(parser, ")") || !directive_take_expression(parser, &definition->body))
        return false;
    parser->defining = NULL;
    return g_hash_table_insert(parser->definitions, name, definition);
}

/* The file's transactions share the weight. One without any is a transaction of its own name. */
static bool parse_weighted(Parser *parser, const SourceFile *file, const Expr *weight, Place place)
{
    GPtrArray *all = parser->syntax->transactions;
    guint first = all->len;
    directive_leave_section(parser);
    parser->in_weighted_include = true;
    TransactionSyntax *loose = parse_new_transaction(parser, place);
    if (!loose || !parse_file(parser, file) || !parse_end_loose(parser, first))
        return false;
    loose->name = arena_keep(parser->syntax->arena, source_stem(file->path));
    for (guint i = first; i < all->len; i++)
        ((TransactionSyntax *)g_ptr_array_index(all, i))->file_weight = weight;
    return parse_check_name(parser);
}

/* Scenarios that are mixed may each include the same tables, which then count once. */
static bool parse_plain(Parser *parser, const SourceFile *file)
{
    const Syntax *syntax = parser->syntax;
    guint tables = syntax->tables->len, transactions = syntax->transactions->len;
    const Items *items = parser->items;
    guint length = items->len;
    if (parser->in_weighted_include && g_hash_table_contains(parser->table_files, file->path))
        return true;
    if (!parse_file(parser, file))
        return false;
    if (syntax->tables->len > tables && syntax->transactions->len == transactions &&
        items->len == length)
        g_hash_table_add(parser->table_files, (void *)file->path);
    return true;
}

static bool parse_include(Parser *parser, G_GNUC_UNUSED const Directive *directive, const char *at)
{
    Token name;
    const Expr *weight = NULL;
    if (!parser_take_word(parser, "a file or a built-in's name", &name) ||
        (parser_accept(parser, "weight") && !directive_take_expression(parser, &weight)))
        return false;
    if (weight && (parser->depth || parser->in_weighted_include))
        return parser_fail(
            parser, at,
            "an \\include with a weight cannot be inside a block, or in a file that has "
            "a weight itself");
    if (parser->include_depth == MAX_INCLUDE_DEPTH)
        return parser_fail(parser, at,
                           "includes go deeper than the limit of %d: does a file include itself?",
                           MAX_INCLUDE_DEPTH);
    SourceFile *file = arena_make(parser->syntax->arena, SourceFile, 1);
    if (!source_include(parser->sources, parser->cursor.file, parser_text(parser, name), file,
                        &parser->syntax->error))
        return parser_blame(parser, name.start);
    if ((parser->bytes += strlen(file->text) + 1) > SOURCE_MAX_BYTES)
        return parser_fail(parser, at, "with this file the scenario passes the limit of 1 MiB");

    Place place = parser_place(parser, at);
    const Parser outer = *parser;
    parser->include_depth++;
    parser->outer_depth = parser->depth;
    if (!(weight ? parse_weighted(parser, file, weight, place) : parse_plain(parser, file)))
        return false;
    if (parser->items != outer.items)
        parser_forget_sets(parser, 0);
    parser->cursor = outer.cursor;
    parser->counted = outer.counted;
    parser->include_depth = outer.include_depth;
    parser->outer_depth = outer.outer_depth;
    parser->items = outer.items;
    parser->digest_is_off = outer.digest_is_off;
    parser->table = outer.table;
    parser->in_transaction = outer.in_transaction;
    parser->in_check = outer.in_check;
    parser->in_weighted_include = outer.in_weighted_include;
    return true;
}

static bool parse_digest(Parser *parser, G_GNUC_UNUSED const Directive *directive,
                         G_GNUC_UNUSED const char *at)
{
    parser->digest_is_off = true;
    if (parser_accept(parser, "on"))
        parser->digest_is_off = false;
    else if (!parser_accept(parser, "off"))
        return parser_unexpected(parser, "on or off");
    return true;
}

static bool parse_distribution(Parser *parser, G_GNUC_UNUSED const Directive *directive,
                               G_GNUC_UNUSED const char *at)
{
    Token token;
    if (!parser_take_word(parser, "the distribution's name", &token))
        return false;
    const char *name = parser_text(parser, token), *earlier = parser->syntax->distribution;
    if (!*name || g_strv_contains(distribution_names, name))
        return parser_fail(parser, token.start,
                           "choose a name that is not one of --distribution's own");
    parser->syntax->distribution = earlier && !g_str_equal(earlier, name) ? "mixed" : name;
    return true;
}

const Directive declaring_directives[] = {
    {"param", parse_param, DECLARES},
    {"let", parse_let, DECLARES},
    {"function", parse_function, DECLARES},
    {"distribution", parse_distribution, DECLARES | UNDIGESTED},
    {"include", parse_include, UNDIGESTED},
    {"digest", parse_digest, IN_STATEMENT | UNDIGESTED},
    {NULL},
};
