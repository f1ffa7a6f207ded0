/* Expressions, by precedence climbing. */
#include "scenario/parser.h"

#include "scenario/array.h"
#include "scenario/csv_column.h"

#include <errno.h>

/* Evaluation recurses once for each operator of a chain such as 1 + 1 + 1. */
enum { MAX_HEIGHT = 1000 };

/* Each call of a \function is compiled as a copy of its body, which may call others many times. */
enum { MAX_EXPANDED_CALLS = 100000 };

typedef enum {
    LEVEL_OR = 1,
    LEVEL_AND,
    LEVEL_NOT,
    LEVEL_IS,
    LEVEL_COMPARE,
    LEVEL_BITS,
    LEVEL_SUM,
    LEVEL_PRODUCT,
    LEVEL_SIGN,
} Level;

typedef struct {
    const char *symbol;
    Level level;
} Infix;

static const Infix infixes[] = {
    {"OR", LEVEL_OR},      {"AND", LEVEL_AND},    {"IS", LEVEL_IS},      {"ISNULL", LEVEL_IS},
    {"NOTNULL", LEVEL_IS}, {"=", LEVEL_COMPARE},  {"<>", LEVEL_COMPARE}, {"!=", LEVEL_COMPARE},
    {"<", LEVEL_COMPARE},  {"<=", LEVEL_COMPARE}, {">", LEVEL_COMPARE},  {">=", LEVEL_COMPARE},
    {"|", LEVEL_BITS},     {"#", LEVEL_BITS},     {"&", LEVEL_BITS},     {"<<", LEVEL_BITS},
    {">>", LEVEL_BITS},    {"+", LEVEL_SUM},      {"-", LEVEL_SUM},      {"*", LEVEL_PRODUCT},
    {"/", LEVEL_PRODUCT},  {"%", LEVEL_PRODUCT},
};

static const Expr *parse_above(Parser *parser, int level);

static Expr *new_expr(Parser *parser, ExprType type, const char *at)
{
    Expr *expr = arena_make(parser->syntax->arena, Expr, 1);
    expr->type = type;
    expr->place = parser_place(parser, at);
    return expr;
}

const Expr *parse_constant(Parser *parser, const char *at, Value value)
{
    Expr *expr = new_expr(parser, EXPR_CONSTANT, at);
    expr->value = value;
    return expr;
}

const Expr *parse_reference(Parser *parser, const char *at, const char *start, const char *end)
{
    const Definition *defining = parser->defining;
    g_autofree char *name = defining ? g_strndup(start, (size_t)(end - start)) : NULL;
    for (uint32_t i = 0; defining && i < defining->signature.max_arguments; i++)
        if (g_str_equal(defining->names[i], name))
            return defining->parameters[i];
    Expr *expr = new_expr(parser, EXPR_VARIABLE, at);
    if (!parser_variable(parser, start, end, &expr->variable))
        return NULL;
    Variable *variable = syntax_variable(parser->syntax, expr->variable);
    expr->value = value_text(variable->name, strlen(variable->name));
    if (!variable->set_depth && !variable->is_input) {
        variable->is_input = true;
        variable->read_at = expr->place;
    }
    return expr;
}

/* NULL if an argument is. */
static Expr *new_call(Parser *parser, const char *at, const Function *function,
                      const Expr *const *arguments, uint32_t count)
{
    Expr *call = new_expr(parser, EXPR_CALL, at);
    call->function = function;
    call->count = count;
    call->calls = 1 + count / 2;
    call->arguments = arena_make(parser->syntax->arena, const Expr *, count);
    for (uint32_t i = 0; i < count; i++) {
        if (!(call->arguments[i] = arguments[i]))
            return NULL;
        call->calls += arguments[i]->calls;
        call->height = MAX(call->height, arguments[i]->height + 1);
    }
    if (call->height <= MAX_HEIGHT)
        return call;
    parser_fail(parser, at, "more operators in a row than the limit of %d", MAX_HEIGHT);
    return NULL;
}

static Expr *call_with(Parser *parser, const char *at, const Function *function, GArray *arguments)
{
    return new_call(parser, at, function, (const Expr **)(void *)arguments->data, arguments->len);
}

static bool add_argument(GArray *arguments, const Expr *argument)
{
    g_array_append_val(arguments, argument);
    return argument != NULL;
}

static const Expr *operate(Parser *parser, const char *at, const char *symbol, const Expr *left,
                           const Expr *right)
{
    const Function *function = function_find_operator(symbol);
    const Expr *arguments[] = {left, right};
    return new_call(parser, at, function, arguments, MIN(2, function->min_arguments));
}

const Expr *parse_template(Parser *parser, const char *at, const char *text, size_t length)
{
    g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(Expr *));
    const char *end = text + length;
    do {
        const char *start = text;
        const Expr *part;
        if ((text = parser_splice_end(start))) {
            part = parse_reference(parser, at, start + 2, text - 1);
        } else {
            for (text = start; text < end && !parser_splice_end(text);)
                text++;
            size_t size = (size_t)(text - start);
            part = parse_constant(parser, at,
                                  value_text(arena_text(parser->syntax->arena, start, size), size));
        }
        if (!add_argument(parts, part))
            return NULL;
    } while (text < end);
    return parts->len == 1 ? *(const Expr **)(void *)parts->data
                           : call_with(parser, at, function_find("concat"), parts);
}

static const Expr *parse_number(Parser *parser, Token token, bool negative)
{
    g_autofree char *text = g_strconcat(negative ? "-" : "", parser_text(parser, token), NULL);
    errno = 0;
    Value value = strpbrk(text, ".eE") ? value_real(g_ascii_strtod(text, NULL))
                                       : value_integer(g_ascii_strtoll(text, NULL, 10));
    if (!errno)
        return parse_constant(parser, token.start, value);
    parser_fail(parser, token.start, "overflow: this number is out of range");
    return NULL;
}

static bool attach_column(Parser *parser, Expr *call)
{
    const char *at = call->place.at;
    for (uint32_t i = 0; i < 2; i++)
        if (call->arguments[i]->type != EXPR_CONSTANT ||
            call->arguments[i]->value.type != VALUE_TEXT)
            return parser_fail(parser, at, "%s() needs a file and a column, each in quotes",
                               call->function->name);
    Syntax *syntax = parser->syntax;
    const char *name = call->arguments[1]->value.text;
    SourceFile file;
    if (!source_read(parser->sources, parser->cursor.file, call->arguments[0]->value.text,
                     CSV_COLUMN_MAX_BYTES, &file, &syntax->error))
        return parser_blame(parser, at);
    char *key = arena_keep(syntax->arena, g_strconcat(file.path, "\n", name, NULL));
    if ((call->column = g_hash_table_lookup(parser->columns, key)))
        return true;
    if (!(call->column = csv_column_read(&file, name, syntax->arena, &syntax->error)))
        return parser_blame(parser, at);
    g_hash_table_insert(parser->columns, key, (void *)call->column);
    for (size_t i = 0; i < call->column->count; i++) {
        const Value *value = &call->column->values[i];
        parser_digest(parser, value->text, value->text + value->length);
    }
    return true;
}

static bool check_count(Parser *parser, Token name, const Function *function, uint32_t count)
{
    uint32_t bound = CLAMP(count, function->min_arguments, function->max_arguments);
    const char *how = function->min_arguments == function->max_arguments ? ""
                      : count < bound                                    ? "at least "
                                                                         : "at most ";
    return count == bound ||
           parser_fail(parser, name.start, "%s() takes %s%u argument%s, not %u",
                       parser_text(parser, name), how, bound, bound == 1 ? "" : "s", count);
}

static const Expr *parse_array(Parser *parser, Token name)
{
    Expr *expr = new_expr(parser, EXPR_VARIABLE, name.start);
    if (!parser_array(parser, name.start + 1, name.start + 1, name.end, &expr->variable))
        return NULL;
    const char *text = syntax_variable(parser->syntax, expr->variable)->name;
    expr->value = value_text(text, strlen(text));
    return expr;
}

static const Expr *parse_element(Parser *parser, Token name)
{
    const Expr *array = parse_array(parser, name);
    const Expr *index = array ? parse_expression(parser) : NULL;
    return index && parser_expect(parser, "]")
               ? new_call(parser, name.start, &array_element, (const Expr *[]){array, index}, 2)
               : NULL;
}

static const Expr *parse_length(Parser *parser)
{
    if (parser_peek(parser).type != TOKEN_VARIABLE) {
        parser_unexpected(parser, "an array, such as :items");
        return NULL;
    }
    const Expr *array = parse_array(parser, parser_take(parser));
    return array && parser_expect(parser, ")") ? array : NULL;
}

static const Expr *call_defined(Parser *parser, const char *at, const Definition *definition,
                                const GArray *values)
{
    if ((parser->expanded_calls += definition->body->calls) > MAX_EXPANDED_CALLS) {
        parser_fail(parser, at, "the calls of functions expand past the limit of %d operators",
                    MAX_EXPANDED_CALLS);
        return NULL;
    }
    g_autoptr(GArray) arguments = g_array_new(FALSE, FALSE, sizeof(Expr *));
    for (guint i = 0; i < values->len; i++) {
        add_argument(arguments, definition->parameters[i]);
        add_argument(arguments, g_array_index(values, const Expr *, i));
    }
    add_argument(arguments, definition->body);
    return call_with(parser, at, &function_defined, arguments);
}

static const Expr *parse_call(Parser *parser, Token name)
{
    const char *text = parser_text(parser, name);
    g_autofree char *lower = g_ascii_strdown(text, -1);
    const Definition *definition = g_hash_table_lookup(parser->definitions, lower);
    const Function *function = definition ? &definition->signature : function_find(text);
    if (!parser_accept(parser, "(")) {
        parser_fail(parser, name.start, "a variable is written :%s, and text '%s'", text, text);
        return NULL;
    }
    if (!function && token_is(name, "count"))
        return parse_length(parser);
    if (!function) {
        function_unknown(text, &parser->syntax->error);
        parser_blame(parser, name.start);
        return NULL;
    }
    g_autoptr(GArray) arguments = g_array_new(FALSE, FALSE, sizeof(Expr *));
    for (bool more = !token_is(parser_peek(parser), ")"); more; more = parser_accept(parser, ","))
        if (!add_argument(arguments, parse_expression(parser)))
            return NULL;
    if (!parser_expect(parser, ")") || !check_count(parser, name, function, arguments->len))
        return NULL;
    if (definition)
        return call_defined(parser, name.start, definition, arguments);
    if (function->traits & FUNCTION_SEEDED && arguments->len < function->max_arguments) {
        const char *seed = syntax_variable(parser->syntax, VARIABLE_DEFAULT_SEED)->name;
        add_argument(arguments, parse_reference(parser, name.start, seed, seed + strlen(seed)));
    }
    parser->syntax->draws_keys |= (function->traits & FUNCTION_KEYED) != 0;
    parser->syntax->draws_skewed |= g_str_has_prefix(function->name, "random_");
    Expr *call = call_with(parser, name.start, function, arguments);
    return call && (!(function->traits & FUNCTION_CSV) || attach_column(parser, call)) ? call
                                                                                       : NULL;
}

static const Expr *parse_case(Parser *parser, const char *at)
{
    g_autoptr(GArray) arguments = g_array_new(FALSE, FALSE, sizeof(Expr *));
    if (!parser_expect(parser, "WHEN"))
        return NULL;
    do
        if (!add_argument(arguments, parse_expression(parser)) || !parser_expect(parser, "THEN") ||
            !add_argument(arguments, parse_expression(parser)))
            return NULL;
    while (parser_accept(parser, "WHEN"));
    const Expr *otherwise = parser_accept(parser, "ELSE") ? parse_expression(parser)
                                                          : parse_constant(parser, at, (Value){0});
    if (!add_argument(arguments, otherwise) || !parser_expect(parser, "END"))
        return NULL;
    return call_with(parser, at, function_find_operator("CASE"), arguments);
}

/* NULL, TRUE or FALSE. Returns NULL, with no error, if none of them is next. */
static const Expr *accept_keyword(Parser *parser)
{
    Token token = parser_peek(parser);
    if (parser_accept(parser, "NULL"))
        return parse_constant(parser, token.start, (Value){0});
    if (parser_accept(parser, "TRUE") || parser_accept(parser, "FALSE"))
        return parse_constant(parser, token.start, value_truth(token_is(token, "TRUE")));
    return NULL;
}

static const Expr *parse_negative(Parser *parser, const char *at)
{
    /* The least integer has no positive counterpart. */
    if (parser_peek(parser).type == TOKEN_NUMBER)
        return parse_number(parser, parser_take(parser), true);
    const Expr *zero = parse_constant(parser, at, value_integer(0));
    return operate(parser, at, "-", zero, parse_above(parser, LEVEL_SIGN));
}

static const Expr *parse_operand(Parser *parser)
{
    Token token = parser_peek(parser);
    const char *at = token.start;
    const Expr *expr = accept_keyword(parser);
    if (expr)
        return expr;
    if (parser_accept(parser, "("))
        return (expr = parse_expression(parser)) && parser_expect(parser, ")") ? expr : NULL;
    if (parser_accept(parser, "+"))
        return parse_above(parser, LEVEL_SIGN);
    if (parser_accept(parser, "-"))
        return parse_negative(parser, at);
    if (parser_accept(parser, "~")) {
        const Expr *ones = parse_constant(parser, at, value_integer(-1));
        return operate(parser, at, "#", ones, parse_above(parser, LEVEL_BITS));
    }
    if (parser_accept(parser, "NOT"))
        return operate(parser, at, "NOT", parse_above(parser, LEVEL_NOT), NULL);
    if (parser_accept(parser, "CASE"))
        return parse_case(parser, at);
    if (token.type == TOKEN_END || token.type == TOKEN_SYMBOL) {
        parser_unexpected(parser, "a value");
        return NULL;
    }
    parser_take(parser);
    if (token.type == TOKEN_NUMBER)
        return parse_number(parser, token, false);
    if (token.type == TOKEN_VARIABLE)
        return parser_accept(parser, "[") ? parse_element(parser, token)
                                          : parse_reference(parser, at, at + 1, token.end);
    if (token.type == TOKEN_WORD)
        return parse_call(parser, token);
    const char *text = parser_text(parser, token);
    return parse_constant(parser, at, value_text(text, strlen(text)));
}

static const Expr *parse_is(Parser *parser, Token word, const Expr *left)
{
    bool is_long = token_is(word, "IS");
    bool negated = is_long ? parser_accept(parser, "NOT") : token_is(word, "NOTNULL");
    const Expr *wanted =
        is_long ? accept_keyword(parser) : parse_constant(parser, word.start, (Value){0});
    if (!wanted) {
        parser_unexpected(parser, "NULL, TRUE or FALSE");
        return NULL;
    }
    const Expr *test = operate(parser, word.start, "IS", left, wanted);
    return negated ? operate(parser, word.start, "NOT", test, NULL) : test;
}

static const Infix *peek_infix(Parser *parser)
{
    Token token = parser_peek(parser);
    for (size_t i = 0; i < G_N_ELEMENTS(infixes); i++)
        if (token_is(token, infixes[i].symbol))
            return &infixes[i];
    return NULL;
}

/* An operand, with the operators that bind more tightly than `level`. */
static const Expr *parse_above(Parser *parser, int level)
{
    if (parser->expression_depth++ > SYNTAX_MAX_NESTING) {
        parser_fail(parser, parser_peek(parser).start, "nested deeper than the limit of %d",
                    SYNTAX_MAX_NESTING);
        return NULL;
    }
    const Expr *left = parse_operand(parser);
    parser->expression_depth--;
    bool compared = false;
    for (const Infix *infix; left && (infix = peek_infix(parser)) && (int)infix->level > level;) {
        Token token = parser_take(parser);
        if (compared && infix->level == LEVEL_COMPARE) {
            parser_fail(parser, token.start, "comparisons do not chain: join them with AND");
            return NULL;
        }
        compared = infix->level == LEVEL_COMPARE;
        left = infix->level == LEVEL_IS ? parse_is(parser, token, left)
                                        : operate(parser, token.start, infix->symbol, left,
                                                  parse_above(parser, (int)infix->level));
    }
    return left;
}

const Expr *parse_expression(Parser *parser)
{
    return parse_above(parser, 0);
}
