/* The functions that model an application: the time, identifiers, choices and the sequence. None
 * has Function.types, so none is tried while a scenario is compiled. */
#include "scenario/expr.h"

#include <inttypes.h>

enum { SEQUENCE_START, SEQUENCE_NEXT, SEQUENCE_DONE };

static bool unix_time_us(G_GNUC_UNUSED Machine *machine, G_GNUC_UNUSED const Expr *call,
                         G_GNUC_UNUSED const Value *in, Value *out)
{
    *out = value_integer(g_get_real_time());
    return true;
}

static bool now(Machine *machine, const Expr *call, G_GNUC_UNUSED const Value *in, Value *out)
{
    /* gmtime_r() takes a lock, so each thread calls it once a second at most. */
    static _Thread_local time_t formatted_s;
    static _Thread_local char text[sizeof "2000-01-01 00:00:00"];
    time_t now_s = g_get_real_time() / G_USEC_PER_SEC;
    if (now_s != formatted_s) {
        struct tm parts;
        strftime(text, sizeof text, "%Y-%m-%d %H:%M:%S", gmtime_r(&now_s, &parts));
        formatted_s = now_s;
    }
    *out = value_text(text, sizeof text - 1);
    machine_keep(machine, call->buffer, out);
    return true;
}

/* The seed alone would give a second run the keys of the first, so unique() is mixed in. */
static bool uuid(Machine *machine, const Expr *call, G_GNUC_UNUSED const Value *in, Value *out)
{
    static const char form[] = "xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx";
    Random bits = {random_derive(random_next(machine->random), machine->next.unique)};
    uint64_t halves[] = {random_next(&bits), random_next(&bits) ^ random_next(machine->random)};
    machine->next.unique += machine->step;
    GString *text = g_string_append(machine_buffer(machine, call->buffer), form);
    for (unsigned i = 0, used = 0; form[i]; i++) {
        if (form[i] != 'x' && form[i] != 'y')
            continue;
        unsigned digit = halves[used / 16] >> used % 16 * 4 & 15;
        text->str[i] = "0123456789abcdef"[form[i] == 'x' ? digit : 8 + digit % 4];
        used++;
    }
    *out = value_text(text->str, text->len);
    return true;
}

/* A number lands high in the range of a 32-bit column, unless it is beyond that already. A text
 * keeps its length, and a UUID its form. */
static bool fresh(Machine *machine, const Expr *call, G_GNUC_UNUSED const Value *in, Value *out)
{
    enum { FIRST_NUMBER = 1000000000, CHANGED_BYTES = 8 };
    if (!machine_evaluate(machine, call->arguments[0], out))
        return false;
    uint64_t unique = machine->next.unique;
    machine->next.unique += machine->step;
    Value read = value_as_read(*out);
    if (read.type == VALUE_INT) {
        *out = value_integer((int64_t)(read.integer > INT32_MAX
                                           ? unique & INT64_MAX
                                           : FIRST_NUMBER + unique % FIRST_NUMBER));
    } else if (out->type == VALUE_TEXT) {
        machine_keep(machine, call->buffer, out);
        char *text = machine->buffers[call->buffer]->str;
        uint64_t bits = random_scramble(unique);
        for (uint32_t i = 0, changed = 0; i < out->length && changed < CHANGED_BYTES; i++)
            if (g_ascii_isalnum(text[i]))
                text[i] = "0123456789abcdef"[bits >> 4 * changed++ & 15];
    }
    return true;
}

static bool choice(Machine *machine, const Expr *call, G_GNUC_UNUSED const Value *in, Value *out)
{
    return machine_evaluate(machine, call->arguments[random_below(machine->random, call->count)],
                            out);
}

static bool first_as_integer(Machine *machine, const Expr *call, Value *value)
{
    return machine_evaluate(machine, call->arguments[0], value) &&
           machine_convert(machine, call->arguments[0], 'i', value);
}

static bool nth(Machine *machine, const Expr *call, G_GNUC_UNUSED const Value *in, Value *out)
{
    Value place;
    if (!first_as_integer(machine, call, &place))
        return false;
    if (place.integer < 1 || place.integer >= call->count)
        return machine_fail(machine, call, "nth() has values 1 to %u, and no value %" PRId64,
                            call->count - 1, place.integer);
    return machine_evaluate(machine, call->arguments[place.integer], out);
}

static bool start_sequence(Machine *machine, const Expr *call)
{
    Value first;
    if (!first_as_integer(machine, call, &first))
        return false;
    if (first.integer < 0 || first.integer > SEQUENCE_MAX_START)
        return machine_fail(machine, call, "the sequence must start from 0 to 1e18, not %" PRId64,
                            first.integer);
    sequence_start(machine->sequence, first.integer);
    return true;
}

static bool use_sequence(Machine *machine, const Expr *call, G_GNUC_UNUSED const Value *in,
                         Value *out)
{
    int use = call->function->variant;
    if (use == SEQUENCE_START && !start_sequence(machine, call))
        return false;
    int64_t number;
    bool has_started = sequence_done(machine->sequence, &number);
    if (use == SEQUENCE_NEXT && !has_started)
        return machine_fail(machine, call, "call sequence_start() first, as under \\connect");
    if (use == SEQUENCE_NEXT && !sequence_take(machine->sequence, &machine->ticket, &number))
        return machine_fail(machine, call,
                            "one number of the sequence is still in use, and %d later ones have "
                            "been taken, which is the limit",
                            SEQUENCE_WINDOW);
    *out = has_started ? value_integer(number) : (Value){0};
    return true;
}

static bool bound_either(Range a, Range b, Range *out)
{
    *out = (Range){MIN(a.min, b.min), MAX(a.max, b.max)};
    return true;
}

const Function application_functions[] = {
    {"now", 0, 0, NULL, now, NULL, FUNCTION_VARIES | FUNCTION_TEXT},
    {"unix_time_us", 0, 0, NULL, unix_time_us, NULL, FUNCTION_VARIES},
    {"uuid", 0, 0, NULL, uuid, NULL, FUNCTION_VARIES | FUNCTION_TEXT},
    {"fresh", 1, 1, NULL, fresh, NULL, FUNCTION_VARIES | FUNCTION_TEXT},
    {"choice", 1, UINT32_MAX, NULL, choice, bound_either, FUNCTION_VARIES},
    {"nth", 2, UINT32_MAX, NULL, nth},
    {"sequence_start", 1, 1, NULL, use_sequence, NULL, FUNCTION_VARIES | FUNCTION_SHARED,
     SEQUENCE_START},
    {"sequence_next", 0, 0, NULL, use_sequence, NULL, FUNCTION_VARIES | FUNCTION_SHARED,
     SEQUENCE_NEXT},
    {"sequence_done", 0, 0, NULL, use_sequence, NULL, FUNCTION_VARIES | FUNCTION_SHARED,
     SEQUENCE_DONE},
    {NULL},
};
