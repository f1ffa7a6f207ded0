#include "scenario/expr.h"

#include <errno.h>

Value value_from_text(const char *text, size_t length)
{
    static const char *const truths[] = {"false", "true", "f", "t", "off", "on", "no", "yes"};
    char *end;
    errno = 0;
    int64_t integer = g_ascii_strtoll(text, &end, 10);
    if (length && end == text + length && !errno)
        return value_integer(integer);
    double real = g_ascii_strtod(text, &end);
    if (length && end == text + length && isfinite(real) && !strpbrk(text, "xX"))
        return value_real(real);
    for (size_t i = 0; i < G_N_ELEMENTS(truths); i++)
        if (g_ascii_strcasecmp(text, truths[i]) == 0)
            return value_truth(i % 2);
    return value_text(text, length);
}

bool value_is_true(const Value *value)
{
    Value read = value_as_read(*value);
    switch (read.type) {
    case VALUE_BOOL:
        return read.truth;
    case VALUE_INT:
        return read.integer != 0;
    case VALUE_DOUBLE:
        return read.real != 0;
    case VALUE_TEXT:
        return read.length > 0;
    case VALUE_NULL:
        break;
    }
    return false;
}

static bool refuse(Machine *machine, const Expr *expr, const Value *value, const char *wanted)
{
    char scratch[VALUE_DIGITS];
    size_t length;
    const char *text = value_to_text(value, scratch, &length);
    g_autofree char *shown = g_utf8_make_valid(text, (gssize)MIN(length, 60));
    return machine_fail(machine, expr, "'%s' is not %s", shown, wanted);
}

bool machine_convert(Machine *machine, const Expr *expr, char type, Value *value)
{
    if (type == 'a')
        return true;
    if (type == 't')
        return value->type == VALUE_TEXT || refuse(machine, expr, value, "text: put it in quotes");
    *value = value_as_read(*value);
    if (value->type != VALUE_INT && value->type != VALUE_DOUBLE)
        return refuse(machine, expr, value, "a number");
    if (type == 'd' && value->type == VALUE_INT)
        *value = value_real((double)value->integer);
    if (type == 'i' && value->type == VALUE_DOUBLE) {
        double whole = rint(value->real);
        if (isnan(whole) || whole < (double)INT64_MIN || whole >= -(double)INT64_MIN)
            return machine_fail(machine, expr, "overflow: %g does not fit an integer", whole);
        *value = value_integer((int64_t)whole);
    }
    return true;
}

GString *machine_buffer(Machine *machine, uint32_t buffer)
{
    if (!machine->buffers[buffer])
        return machine->buffers[buffer] = g_string_new(NULL);
    /* As g_string_truncate(), without the call. */
    GString *text = machine->buffers[buffer];
    text->str[text->len = 0] = '\0';
    return text;
}

void machine_free_buffers(Machine *machine, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (machine->buffers[i])
            g_string_free(machine->buffers[i], TRUE);
}

void machine_keep(Machine *machine, uint32_t buffer, Value *value)
{
    const GString *held = machine->buffers[buffer];
    if (value->type == VALUE_TEXT && !(held && held->str == value->text))
        value->text =
            g_string_append_len(machine_buffer(machine, buffer), value->text, value->length)->str;
}

bool machine_check_splice(Machine *machine, const Expr *expr, const Value *value)
{
    if (value->type == VALUE_INT)
        return true;
    bool is_name = value->type == VALUE_TEXT && value->length > 0;
    for (uint32_t i = 0; is_name && i < value->length; i++)
        is_name = g_ascii_isalnum(value->text[i]) || value->text[i] == '_';
    return is_name || refuse(machine, expr, value,
                             "an integer or a name of letters, digits and _, so ${...} cannot "
                             "splice it: bind it with :name");
}

bool machine_call(Machine *machine, const Expr *call, Value *out)
{
    const char *type = call->function->types;
    if (!type)
        return call->function->apply(machine, call, NULL, out);

    Value arguments[EXPR_MAX_ARGUMENTS];
    bool has_null = false;
    for (uint32_t i = 0; i < call->count; i++) {
        if (!machine_evaluate(machine, call->arguments[i], &arguments[i]))
            return false;
        has_null |= arguments[i].type == VALUE_NULL;
    }
    if (has_null) {
        *out = (Value){0};
        return true;
    }
    for (uint32_t i = 0; i < call->count; i++, type += type[1] != '\0') {
        bool fits = arguments[i].type == VALUE_INT && (*type == 'i' || *type == 'n');
        if (!fits && !machine_convert(machine, call->arguments[i], *type, &arguments[i]))
            return false;
    }
    return call->function->apply(machine, call, arguments, out);
}

bool expr_undefined(const Expr *variable, GError **error)
{
    const char *name = variable->value.text;
    return place_error(variable->place, error,
                       "undefined variable '%s': give it with -D %s=VALUE, or set it first with "
                       "\\set or with \\gset after a query",
                       name, name);
}

/* A later value may call the same function, so no parameter is set until all values are known. */
static bool call_defined(Machine *machine, const Expr *call, G_GNUC_UNUSED const Value *in,
                         Value *out)
{
    Value values[EXPR_MAX_ARGUMENTS];
    size_t count = call->count / 2;
    for (size_t i = 0; i < count; i++)
        if (!machine_evaluate(machine, call->arguments[2 * i + 1], &values[i]))
            return false;
    for (size_t i = 0; i < count; i++)
        machine->variables[call->arguments[2 * i]->variable] = values[i];
    return machine_evaluate(machine, call->arguments[2 * count], out);
}

const Function function_defined = {"\\function", .apply = call_defined};
