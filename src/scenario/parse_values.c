/* \values, which is a \set of a hidden row number and then one of each column in that row. */
#include "scenario/parser.h"

#include "scenario/array.h"
#include "scenario/value_file.h"

static bool draw_row(Machine *machine, const Expr *call, G_GNUC_UNUSED const Value *in, Value *out)
{
    *out = value_integer((int64_t)random_below(machine->random, call->column->count));
    return true;
}

static bool take_field(Machine *machine, const Expr *call, G_GNUC_UNUSED const Value *in,
                       Value *out)
{
    const CsvColumn *column = call->column;
    int64_t row = machine->variables[call->arguments[0]->variable].integer;
    if (!column->starts) {
        *out = column->values[row];
        return true;
    }
    machine->variables[call->variable] = value_integer(0);
    for (guint i = column->starts[row]; i < column->starts[row + 1]; i++)
        if (!array_append(machine, call->variable, column->values[i], &call->place))
            return false;
    *out = machine->variables[call->variable];
    return true;
}

/* Without Function.types, neither is tried while the scenario is compiled. */
static const Function row_function = {"\\values", .apply = draw_row, .traits = FUNCTION_VARIES};
static const Function field_function = {"\\values", .apply = take_field,
                                        .traits = FUNCTION_VARIES | FUNCTION_RECORDED};

static void add_set(Parser *parser, const char *at, Expr call)
{
    Expr *kept = arena_make(parser->syntax->arena, Expr, 1);
    *kept = call;
    kept->type = EXPR_CALL;
    kept->place = parser_place(parser, at);
    parser_add(parser, ITEM_SET, at, kept)->variable = call.variable;
    parser_sets(parser, call.variable);
}

bool directive_values(Parser *parser, G_GNUC_UNUSED const Directive *directive, const char *at)
{
    static const char row_name[] = "the row of \\values";
    const char *row_name_end = row_name + strlen(row_name);
    Token path;
    if (!parser_take_word(parser, "a file", &path))
        return false;
    const ValueFile *file = value_file_read(parser->sources, parser->cursor.file,
                                            parser_text(parser, path), &parser->syntax->error);
    if (!file)
        return parser_blame(parser, path.start);
    parser_digest(parser, file->sha256, file->sha256 + strlen(file->sha256));

    Expr call = {.function = &row_function, .column = file->columns};
    if (!parser_variable(parser, row_name, row_name_end, &call.variable))
        return false;
    add_set(parser, at, call);
    call = (Expr){.function = &field_function, .count = 1, .column = file->columns};
    call.arguments = arena_make(parser->syntax->arena, const Expr *, 1);
    call.arguments[0] = parse_reference(parser, at, row_name, row_name_end);
    for (char **name = file->names; *name; name++, call.column++) {
        const char *end = parser_name_end(*name);
        if (end == *name || strcmp(end, call.column->starts ? "[]" : "") != 0)
            return parser_fail(parser, path.start,
                               "field %td of the file's header is not a variable's name",
                               name - file->names + 1);
        if (!(*end ? parser_array(parser, at, *name, end, &call.variable)
                   : parser_variable(parser, *name, end, &call.variable)))
            return false;
        add_set(parser, at, call);
    }
    return true;
}
