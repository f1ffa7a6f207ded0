/* The directives that open a section, and the parts of a table. */
#include "scenario/parser.h"

static bool parse_section(Parser *parser, const Directive *directive, G_GNUC_UNUSED const char *at)
{
    parser->items = parser->syntax->sections[directive->variant];
    return true;
}

/* The words after a transaction's name come in any order, each once at most. */
static bool parse_attributes(Parser *parser, TransactionSyntax *transaction)
{
    const char *names[] = {"weight", "batch", "when", "keying", "think"};
    const Expr **values[] = {&transaction->weight, &transaction->batch, &transaction->when,
                             &transaction->keying, &transaction->think};
    for (size_t i = 0; i < G_N_ELEMENTS(names);) {
        if (!names[i] || !parser_accept(parser, names[i])) {
            i++;
            continue;
        }
        if (!directive_take_expression(parser, values[i]))
            return false;
        names[i] = NULL;
        i = 0;
    }
    return true;
}

static bool parse_transaction(Parser *parser, G_GNUC_UNUSED const Directive *directive,
                              const char *at)
{
    TransactionSyntax *new = parse_new_transaction(parser, parser_place(parser, at));
    if (!new || !directive_take_name(parser, "the transaction's name", &new->name) ||
        !parse_attributes(parser, new) || !parse_check_name(parser))
        return false;
    if (new->batch)
        parser_sets(parser, VARIABLE_BATCH);
    return true;
}

static bool parse_check(Parser *parser, G_GNUC_UNUSED const Directive *directive,
                        G_GNUC_UNUSED const char *at)
{
    CheckSyntax *check = arena_make(parser->syntax->arena, CheckSyntax, 1);
    g_ptr_array_add(parser->syntax->checks, check);
    parser->items = check->items = parse_new_items(parser);
    parser->in_check = true;
    if (!directive_take_name(parser, "the check's name", &check->name))
        return false;
    bool has_text = parser_peek(parser).type == TOKEN_STRING;
    check->text = has_text ? parser_text(parser, parser_take(parser)) : "";
    return true;
}

static bool parse_table(Parser *parser, G_GNUC_UNUSED const Directive *directive, const char *at)
{
    TableSyntax *table = parser->table = arena_make(parser->syntax->arena, TableSyntax, 1);
    g_ptr_array_add(parser->syntax->tables, table);
    table->place = parser_place(parser, at);
    table->copies = parse_constant(parser, at, value_integer(1));
    parser->items = table->create = parse_new_items(parser);
    table->load = parse_new_items(parser);
    table->finish = parse_new_items(parser);

    const char *name_at = parser_peek(parser).start;
    const char *name;
    if (!directive_take_name(parser, "the table's name", &name))
        return false;
    if (parser_accept(parser, "for")) {
        if (!parser_take_variable(parser, &table->variable) || !parser_expect(parser, "to") ||
            !directive_take_expression(parser, &table->copies))
            return false;
        parser_sets(parser, table->variable);
    }
    return (table->name = parse_template(parser, name_at, name, strlen(name))) &&
           (!parser_accept(parser, "key") || directive_take_name(parser, "a column", &table->key));
}

static bool parse_load(Parser *parser, const Directive *directive, const char *at)
{
    TableSyntax *table = parser->table;
    if (!table || table->rows || parser->depth)
        return parser_fail(parser, at,
                           "\\load must be in a \\table section, only once, and outside any block");
    if (!directive_take_expression(parser, &table->rows) ||
        !directive_open_block(parser, directive, at))
        return false;
    parser->items = table->load;
    parser_sets(parser, VARIABLE_ROW);
    return true;
}

static bool parse_column(Parser *parser, G_GNUC_UNUSED const Directive *directive, const char *at)
{
    const char *name;
    const Expr *value;
    if (!parser_in_block(parser, "load"))
        return parser_fail(parser, at,
                           "\\column must be between \\load and \\endload, outside any block");
    if (!directive_take_name(parser, "the column's name", &name) ||
        !directive_take_expression(parser, &value))
        return false;
    parser_add(parser, ITEM_VALUE, at, value)->text = name;
    return true;
}

static bool parse_endload(Parser *parser, const Directive *directive, const char *at)
{
    if (!directive_innermost(parser, directive, at))
        return false;
    parser_forget_sets(parser, parser->depth--);
    parser->items = parser->table->finish;
    return true;
}

const Directive section_directives[] = {
    {"transaction", parse_transaction, OPENS_SECTION},
    {"connect", parse_section, OPENS_SECTION, SECTION_CONNECT},
    {"prepare", parse_section, OPENS_SECTION, SECTION_PREPARE},
    {"loaded", parse_section, OPENS_SECTION, SECTION_LOADED},
    {"cleanup", parse_section, OPENS_SECTION, SECTION_CLEANUP},
    {"check", parse_check, OPENS_SECTION | UNDIGESTED},
    {"table", parse_table, OPENS_SECTION},
    {"load", parse_load},
    {"column", parse_column, SQL_ONLY},
    {"endload", parse_endload, .text = "load"},
    {NULL},
};
