/* The functions of expressions: pgbench's, then ours. */
#include "scenario/expr.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>

enum { MATH_EXP, MATH_LN, MATH_SQRT, MATH_POW, MATH_PI };
enum { SHAPE_UNIFORM, SHAPE_KEY, SHAPE_EXPONENTIAL, SHAPE_NORMAL, SHAPE_ZIPFIAN };
enum { HASH_MURMUR2, HASH_FNV1A };
enum { COUNTER_UNIQUE, COUNTER_ID };

/* The conversion is done by Function.types. */
static bool identity(G_GNUC_UNUSED Machine *machine, G_GNUC_UNUSED const Expr *call,
                     const Value *in, Value *out)
{
    *out = *in;
    return true;
}

static bool absolute(Machine *machine, const Expr *call, const Value *in, Value *out)
{
    if (in->type == VALUE_INT && in->integer == INT64_MIN)
        return machine_fail(machine, call, "overflow: the result does not fit a 64-bit integer");
    *out = in->type == VALUE_INT ? value_integer(ABS(in->integer)) : value_real(fabs(in->real));
    return true;
}

static bool debug(Machine *machine, const Expr *call, G_GNUC_UNUSED const Value *in, Value *out)
{
    if (!machine_evaluate(machine, call->arguments[0], out))
        return false;
    char scratch[VALUE_DIGITS];
    size_t length;
    fprintf(stderr, "%s:%u: debug: %s\n", call->place.file->path, call->place.line,
            value_to_text(out, scratch, &length));
    return true;
}

static bool mathematics(G_GNUC_UNUSED Machine *machine, const Expr *call, const Value *in,
                        Value *out)
{
    static double (*const unary[])(double) = {
        [MATH_EXP] = exp, [MATH_LN] = log, [MATH_SQRT] = sqrt};
    int which = call->function->variant;
    *out = value_real(which == MATH_PI    ? G_PI
                      : which == MATH_POW ? pow(in[0].real, in[1].real)
                                          : unary[which](in[0].real));
    return true;
}

/* The variant says whether the greatest is wanted. */
static bool extreme(Machine *machine, const Expr *call, const Value *in, Value *out)
{
    char type = 'i';
    for (uint32_t i = 0; i < call->count; i++)
        if (in[i].type == VALUE_DOUBLE)
            type = 'd';
    for (uint32_t i = 0; i < call->count; i++) {
        Value next = in[i];
        machine_convert(machine, call, type, &next);
        if (i == 0 || call->function->variant ==
                          (type == 'i' ? next.integer > out->integer : next.real > out->real))
            *out = next;
    }
    return true;
}

static bool hash(G_GNUC_UNUSED Machine *machine, const Expr *call, const Value *in, Value *out)
{
    uint64_t (*function)(uint64_t, uint64_t) =
        call->function->variant == HASH_FNV1A ? draw_fnv1a : draw_murmur2;
    *out = value_integer((int64_t)function((uint64_t)in[0].integer, (uint64_t)in[1].integer));
    return true;
}

static bool permute(Machine *machine, const Expr *call, const Value *in, Value *out)
{
    int64_t size = in[1].integer;
    if (size <= 0)
        return machine_fail(machine, call, "permute() needs a size above 0, not %" PRId64, size);
    int64_t offset = in[0].integer % size;
    offset += offset < 0 ? size : 0;
    *out = value_integer(
        (int64_t)draw_permuted((uint64_t)offset, (uint64_t)size, (uint64_t)in[2].integer));
    return true;
}

static bool draw_shaped(Machine *machine, const Expr *call, uint64_t size, double parameter,
                        uint64_t *offset)
{
    static const struct {
        uint64_t (*draw)(Random *, uint64_t, double);
        double min, max;
        const char *allowed;
    } shapes[] = {
        [SHAPE_EXPONENTIAL] = {draw_exponential, DBL_MIN, DBL_MAX, "above 0"},
        [SHAPE_NORMAL] = {draw_normal, 2, DBL_MAX, "of at least 2"},
        [SHAPE_ZIPFIAN] = {draw_zipfian, 0, 1000, "from 0 to 1000"},
    };
    int shape = call->function->variant;
    if (!(parameter >= shapes[shape].min && parameter <= shapes[shape].max))
        return machine_fail(machine, call, "%s() needs a parameter %s, not %g",
                            call->function->name, shapes[shape].allowed, parameter);
    *offset = shapes[shape].draw(machine->random, size, parameter);
    return true;
}

static bool draw(Machine *machine, const Expr *call, const Value *in, Value *out)
{
    uint64_t span = (uint64_t)in[1].integer - (uint64_t)in[0].integer;
    if (in[0].integer > in[1].integer || span >= INT64_MAX)
        return machine_fail(machine, call, "the range of %s(), %" PRId64 " to %" PRId64 ", is %s",
                            call->function->name, in[0].integer, in[1].integer,
                            in[0].integer > in[1].integer ? "empty" : "too large");
    uint64_t offset;
    if (call->function->variant == SHAPE_UNIFORM)
        offset = random_below(machine->random, span + 1);
    else if (call->function->variant == SHAPE_KEY)
        offset = draw_key(machine->random, span + 1, machine->keys);
    else if (!draw_shaped(machine, call, span + 1, in[2].real, &offset))
        return false;
    *out = value_integer(in[0].integer + (int64_t)offset);
    return true;
}

static bool count_up(Machine *machine, const Expr *call, G_GNUC_UNUSED const Value *in, Value *out)
{
    uint64_t *next =
        call->function->variant == COUNTER_ID ? &machine->next.id : &machine->next.unique;
    if (*next > INT64_MAX)
        return machine_fail(machine, call, "overflow: %s() has run out", call->function->name);
    *out = value_integer((int64_t)*next);
    *next += machine->step;
    return true;
}

static bool pattern(Machine *machine, const Expr *call, const Value *in, Value *out)
{
    GString *text = g_string_set_size(machine_buffer(machine, call->buffer), in->length);
    g_string_truncate(text, draw_pattern(machine->random, in->text, in->length, text->str));
    *out = value_text(text->str, text->len);
    return true;
}

static bool too_long(Machine *machine, const Expr *call)
{
    return machine_fail(machine, call, "the text is longer than the limit of %d MiB",
                        EXPR_MAX_TEXT >> 20);
}

static bool repeat(Machine *machine, const Expr *call, const Value *in, Value *out)
{
    int64_t times = in[0].length ? in[1].integer : 0;
    if (times > 0 && times > EXPR_MAX_TEXT / in[0].length)
        return too_long(machine, call);
    size_t length = (size_t)MAX(0, times) * in[0].length;
    GString *text = machine_buffer(machine, call->buffer);
    g_string_append_len(text, in[0].text, length ? in[0].length : 0);
    while (text->len < length)
        g_string_append_len(text, text->str, (gssize)MIN(text->len, length - text->len));
    *out = value_text(text->str, text->len);
    return true;
}

static bool concat(Machine *machine, const Expr *call, G_GNUC_UNUSED const Value *in, Value *out)
{
    GString *text = machine_buffer(machine, call->buffer);
    for (uint32_t i = 0; i < call->count; i++) {
        if (!machine_evaluate(machine, call->arguments[i], out))
            return false;
        char scratch[VALUE_DIGITS];
        if (out->type == VALUE_NULL)
            continue;
        size_t length = out->length;
        const char *part =
            out->type == VALUE_TEXT ? out->text : value_to_text(out, scratch, &length);
        if (text->len + length > EXPR_MAX_TEXT)
            return too_long(machine, call);
        machine_append(text, part, length);
    }
    *out = value_text(text->str, text->len);
    return true;
}

static bool csv(Machine *machine, const Expr *call, const Value *in, Value *out)
{
    const CsvColumn *column = call->column;
    if (call->count == 2) {
        *out = column->values[draw_key(machine->random, column->count, machine->keys)];
        return true;
    }
    if (in[2].integer < 1 || (uint64_t)in[2].integer > column->count)
        return machine_fail(machine, call, "%s has rows 1 to %zu, and no row %" PRId64, in[0].text,
                            column->count, in[2].integer);
    *out = column->values[in[2].integer - 1];
    return true;
}

static bool csv_rows(G_GNUC_UNUSED Machine *machine, const Expr *call,
                     G_GNUC_UNUSED const Value *in, Value *out)
{
    *out = value_integer((int64_t)call->column->count);
    return true;
}

static bool bound_same(Range a, G_GNUC_UNUSED Range b, Range *out)
{
    *out = a;
    return true;
}

static bool bound_absolute(Range a, G_GNUC_UNUSED Range b, Range *out)
{
    *out = (Range){MAX(0, a.min), a.min == INT64_MIN ? INT64_MAX : MAX(-a.min, a.max)};
    return true;
}

static bool bound_greatest(Range a, Range b, Range *out)
{
    *out = (Range){MAX(a.min, b.min), MAX(a.max, b.max)};
    return true;
}

static bool bound_least(Range a, Range b, Range *out)
{
    *out = (Range){MIN(a.min, b.min), MIN(a.max, b.max)};
    return true;
}

static bool bound_any(G_GNUC_UNUSED Range a, G_GNUC_UNUSED Range b, Range *out)
{
    *out = (Range){INT64_MIN, INT64_MAX};
    return true;
}

static bool bound_counter(G_GNUC_UNUSED Range a, G_GNUC_UNUSED Range b, Range *out)
{
    *out = (Range){0, INT64_MAX};
    return true;
}

static bool bound_permuted(G_GNUC_UNUSED Range a, Range b, Range *out)
{
    *out = (Range){0, MAX(1, b.max) - 1};
    return true;
}

static bool bound_drawn(Range a, Range b, Range *out)
{
    *out = (Range){a.min, b.max};
    return a.min <= b.max;
}

static const Function functions[] = {
    {"abs", 1, 1, "n", absolute, bound_absolute},
    {"debug", 1, 1, NULL, debug, bound_same, FUNCTION_VARIES},
    {"double", 1, 1, "d", identity},
    {"int", 1, 1, "i", identity, bound_same},
    {"exp", 1, 1, "d", mathematics, .variant = MATH_EXP},
    {"ln", 1, 1, "d", mathematics, .variant = MATH_LN},
    {"sqrt", 1, 1, "d", mathematics, .variant = MATH_SQRT},
    {"pow", 2, 2, "d", mathematics, .variant = MATH_POW},
    {"power", 2, 2, "d", mathematics, .variant = MATH_POW},
    {"pi", 0, 0, "d", mathematics, .variant = MATH_PI},
    {"greatest", 1, EXPR_MAX_ARGUMENTS, "n", extreme, bound_greatest, .variant = true},
    {"least", 1, EXPR_MAX_ARGUMENTS, "n", extreme, bound_least, .variant = false},
    {"hash", 1, 2, "i", hash, bound_any, FUNCTION_SEEDED, HASH_MURMUR2},
    {"hash_murmur2", 1, 2, "i", hash, bound_any, FUNCTION_SEEDED, HASH_MURMUR2},
    {"hash_fnv1a", 1, 2, "i", hash, bound_any, FUNCTION_SEEDED, HASH_FNV1A},
    {"permute", 2, 3, "i", permute, bound_permuted, FUNCTION_SEEDED},
    {"random", 2, 2, "i", draw, bound_drawn, FUNCTION_VARIES | FUNCTION_RANGED, SHAPE_UNIFORM},
    {"random_exponential", 3, 3, "iid", draw, bound_drawn, FUNCTION_VARIES, SHAPE_EXPONENTIAL},
    {"random_gaussian", 3, 3, "iid", draw, bound_drawn, FUNCTION_VARIES, SHAPE_NORMAL},
    {"random_zipfian", 3, 3, "iid", draw, bound_drawn, FUNCTION_VARIES, SHAPE_ZIPFIAN},
    {"key", 2, 2, "i", draw, bound_drawn, FUNCTION_VARIES | FUNCTION_RANGED | FUNCTION_KEYED,
     SHAPE_KEY},
    {"unique", 0, 0, "i", count_up, bound_counter, FUNCTION_VARIES, COUNTER_UNIQUE},
    {"next_id", 0, 0, "i", count_up, bound_counter, FUNCTION_VARIES, COUNTER_ID},
    {"pattern", 1, 1, "t", pattern, NULL, FUNCTION_VARIES | FUNCTION_TEXT},
    {"repeat", 2, 2, "ti", repeat, NULL, FUNCTION_TEXT},
    {"concat", 1, UINT32_MAX, NULL, concat, NULL, FUNCTION_TEXT},
    {"csv", 2, 3, "tti", csv, NULL, FUNCTION_VARIES | FUNCTION_KEYED | FUNCTION_CSV},
    {"csv_rows", 2, 2, "t", csv_rows, NULL, FUNCTION_CSV},
};

const Function *function_find(const char *name)
{
    if (g_ascii_strcasecmp(name, "mod") == 0)
        return function_find_operator("%");
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++)
        if (g_ascii_strcasecmp(functions[i].name, name) == 0)
            return &functions[i];
    for (const Function *function = application_functions; function->name; function++)
        if (g_ascii_strcasecmp(function->name, name) == 0)
            return function;
    return NULL;
}

bool function_unknown(const char *name, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, "mod");
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++)
        g_strv_builder_add(builder, functions[i].name);
    for (const Function *function = application_functions; function->name; function++)
        g_strv_builder_add(builder, function->name);
    g_auto(GStrv) names = g_strv_builder_end(builder);
    if (!text_nearest(name, (const char *const *)names))
        return error_usage(error, "unknown function '%s': `man loadline-scenario` lists them",
                           name);
    return text_unknown(error, "function", name, (const char *const *)names);
}
