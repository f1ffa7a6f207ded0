/* The operators of expressions, and the bounds of their results. */
#include "scenario/expr.h"

enum { BELOW = 1, EQUAL = 2, ABOVE = 4, UNORDERED = 8 };

static double as_real(const Value *number)
{
    return number->type == VALUE_INT ? (double)number->integer : number->real;
}

/* False on overflow or division by zero. */
static bool compute(int symbol, int64_t a, int64_t b, int64_t *out)
{
    switch (symbol) {
    case '+':
        return !__builtin_add_overflow(a, b, out);
    case '-':
        return !__builtin_sub_overflow(a, b, out);
    case '*':
        return !__builtin_mul_overflow(a, b, out);
    case '/':
        if (b == -1)
            return !__builtin_sub_overflow(0, a, out);
        *out = b ? a / b : 0;
        return b != 0;
    default:
        *out = b == -1 || b == 0 ? 0 : a % b;
        return b != 0;
    }
}

static bool arithmetic(Machine *machine, const Expr *call, const Value *in, Value *out)
{
    int symbol = call->function->variant;
    if (in[0].type == VALUE_DOUBLE || in[1].type == VALUE_DOUBLE) {
        double a = as_real(&in[0]);
        double b = as_real(&in[1]);
        *out = value_real(symbol == '+'   ? a + b
                          : symbol == '-' ? a - b
                          : symbol == '*' ? a * b
                                          : a / b);
        return true;
    }
    *out = value_integer(0);
    return compute(symbol, in[0].integer, in[1].integer, &out->integer) ||
           machine_fail(machine, call, "%s",
                        in[1].integer ? "overflow: the result does not fit a 64-bit integer"
                                      : "division by zero");
}

static bool bitwise(G_GNUC_UNUSED Machine *machine, const Expr *call, const Value *in, Value *out)
{
    int64_t a = in[0].integer;
    int64_t b = in[1].integer;
    int symbol = call->function->variant;
    *out = value_integer(symbol == '&'   ? a & b
                         : symbol == '|' ? a | b
                         : symbol == '#' ? a ^ b
                         : symbol == '<' ? (int64_t)((uint64_t)a << (b & 63))
                                         : a >> (b & 63));
    return true;
}

static int order_of(int64_t a, int64_t b)
{
    return a < b ? BELOW : a > b ? ABOVE : EQUAL;
}

static bool compare(Machine *machine, const Expr *call, const Value *in, Value *out)
{
    bool both_text = in[0].type == VALUE_TEXT && in[1].type == VALUE_TEXT;
    bool both_own_text = both_text && !in[0].is_untyped && !in[1].is_untyped;
    Value a = both_own_text ? in[0] : value_as_read(in[0]);
    Value b = both_own_text ? in[1] : value_as_read(in[1]);
    int order;
    if (a.type == VALUE_BOOL && b.type == VALUE_BOOL)
        order = order_of(a.truth, b.truth);
    else if (both_text && (a.type == VALUE_TEXT || b.type == VALUE_TEXT || a.type == VALUE_BOOL ||
                           b.type == VALUE_BOOL))
        order = order_of(strcmp(in[0].text, in[1].text), 0);
    else if (!machine_convert(machine, call->arguments[0], 'n', &a) ||
             !machine_convert(machine, call->arguments[1], 'n', &b))
        return false;
    else if (a.type == VALUE_INT && b.type == VALUE_INT)
        order = order_of(a.integer, b.integer);
    else if (isunordered(as_real(&a), as_real(&b)))
        order = UNORDERED;
    else
        order = order_of(as_real(&a) > as_real(&b), as_real(&a) < as_real(&b));
    *out = value_truth(order & call->function->variant);
    return true;
}

static bool negate(G_GNUC_UNUSED Machine *machine, G_GNUC_UNUSED const Expr *call, const Value *in,
                   Value *out)
{
    *out = value_truth(!value_is_true(in));
    return true;
}

/* The variant is the truth that decides. As in pgbench, so does a NULL on the left. */
static bool connect_truths(Machine *machine, const Expr *call, G_GNUC_UNUSED const Value *in,
                           Value *out)
{
    for (uint32_t i = 0; i < 2; i++) {
        if (!machine_evaluate(machine, call->arguments[i], out))
            return false;
        if (out->type == VALUE_NULL)
            break;
        *out = value_truth(value_is_true(out));
        if (out->truth == call->function->variant)
            break;
    }
    return true;
}

/* The second argument is the constant NULL, TRUE or FALSE. */
static bool is(Machine *machine, const Expr *call, G_GNUC_UNUSED const Value *in, Value *out)
{
    const Value *wanted = &call->arguments[1]->value;
    if (!machine_evaluate(machine, call->arguments[0], out))
        return false;
    Value value = value_as_read(*out);
    *out = value_truth(value.type == wanted->type &&
                       (value.type == VALUE_NULL || value.truth == wanted->truth));
    return true;
}

/* Pairs of a condition and a result, then the ELSE. */
static bool choose(Machine *machine, const Expr *call, G_GNUC_UNUSED const Value *in, Value *out)
{
    for (uint32_t i = 0; i + 1 < call->count; i += 2) {
        if (!machine_evaluate(machine, call->arguments[i], out))
            return false;
        if (value_is_true(out))
            return machine_evaluate(machine, call->arguments[i + 1], out);
    }
    return machine_evaluate(machine, call->arguments[call->count - 1], out);
}

/* These operators are monotonic in each argument, so the extremes lie at the corners. */
static bool bound_corners(int symbol, Range a, Range b, Range *out)
{
    *out = (Range){INT64_MAX, INT64_MIN};
    for (int corner = 0; corner < 4; corner++) {
        int64_t result;
        if (!compute(symbol, corner & 1 ? a.max : a.min, corner & 2 ? b.max : b.min, &result))
            return false;
        *out = (Range){MIN(out->min, result), MAX(out->max, result)};
    }
    return true;
}

static bool bound_sum(Range a, Range b, Range *out)
{
    return bound_corners('+', a, b, out);
}

static bool bound_difference(Range a, Range b, Range *out)
{
    return bound_corners('-', a, b, out);
}

static bool bound_product(Range a, Range b, Range *out)
{
    return bound_corners('*', a, b, out);
}

static bool bound_quotient(Range a, Range b, Range *out)
{
    return (b.min > 0 || b.max < 0) && bound_corners('/', a, b, out);
}

static bool bound_remainder(Range a, Range b, Range *out)
{
    if (b.min <= 0)
        return false;
    *out = (Range){CLAMP(a.min, 1 - b.max, 0), CLAMP(a.max, 0, b.max - 1)};
    return true;
}

static bool bound_mask(G_GNUC_UNUSED Range a, Range b, Range *out)
{
    *out = (Range){0, b.max};
    return b.min >= 0;
}

static const Function operators[] = {
    {"+", 2, 2, "n", arithmetic, bound_sum, .variant = '+'},
    {"-", 2, 2, "n", arithmetic, bound_difference, .variant = '-'},
    {"*", 2, 2, "n", arithmetic, bound_product, .variant = '*'},
    {"/", 2, 2, "n", arithmetic, bound_quotient, .variant = '/'},
    {"%", 2, 2, "i", arithmetic, bound_remainder, .variant = '%'},
    {"&", 2, 2, "i", bitwise, bound_mask, .variant = '&'},
    {"|", 2, 2, "i", bitwise, .variant = '|'},
    {"#", 2, 2, "i", bitwise, .variant = '#'},
    {"<<", 2, 2, "i", bitwise, .variant = '<'},
    {">>", 2, 2, "i", bitwise, .variant = '>'},
    {"=", 2, 2, "a", compare, .variant = EQUAL},
    {"<>", 2, 2, "a", compare, .variant = BELOW | ABOVE | UNORDERED},
    {"!=", 2, 2, "a", compare, .variant = BELOW | ABOVE | UNORDERED},
    {"<", 2, 2, "a", compare, .variant = BELOW},
    {"<=", 2, 2, "a", compare, .variant = BELOW | EQUAL},
    {">", 2, 2, "a", compare, .variant = ABOVE},
    {">=", 2, 2, "a", compare, .variant = ABOVE | EQUAL},
    {"NOT", 1, 1, "a", negate},
    {"AND", 2, 2, NULL, connect_truths, .variant = false},
    {"OR", 2, 2, NULL, connect_truths, .variant = true},
    {"IS", 2, 2, NULL, is},
    {"CASE", 3, UINT32_MAX, NULL, choose},
};

const Function *function_find_operator(const char *symbol)
{
    for (size_t i = 0; i < G_N_ELEMENTS(operators); i++)
        if (g_str_equal(operators[i].name, symbol))
            return &operators[i];
    return NULL;
}
