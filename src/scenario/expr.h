/* Expressions, the functions and operators in them, and the machine that evaluates them. Types and
 * NULL follow pgbench. Text that stands where a number is needed is read as one. */
#pragma once

#include "scenario/draw.h"
#include "scenario/sequence.h"
#include "scenario/source.h"

enum { EXPR_MAX_ARGUMENTS = 16, EXPR_MAX_TEXT = 16 << 20 };

typedef struct Expr Expr;
typedef struct Array Array;

/* Values that are dealt out in steps, so that each script has its own. */
typedef struct {
    uint64_t unique;
    uint64_t id;
} Counters;

typedef struct {
    Value *variables;
    GString **buffers; /* for text, each made when it is first needed */
    Random *random;
    const KeyShape *keys;
    Counters next;
    uint64_t step;
    GError *fault;
    Array **arrays; /* by variable, each made when it is first needed */
    Sequence *sequence;
    SequenceTicket ticket;
} Machine;

typedef struct {
    int64_t min;
    int64_t max;
} Range;

typedef enum {
    FUNCTION_VARIES = 1,     /* has an effect, or another result each time */
    FUNCTION_TEXT = 2,       /* writes its result into Expr.buffer */
    FUNCTION_SEEDED = 4,     /* its last argument is :default_seed when left out */
    FUNCTION_KEYED = 8,      /* draws by the key distribution */
    FUNCTION_CSV = 16,       /* its first two arguments name Expr.column */
    FUNCTION_RANGED = 32,    /* draws an integer between its two arguments */
    FUNCTION_SHARED = 64,    /* uses the sequence */
    FUNCTION_RECORDED = 128, /* gives a value of \values */
} FunctionTrait;

typedef struct {
    const char *name;
    uint32_t min_arguments;
    uint32_t max_arguments;

    /* A letter for each argument, the last standing for the rest: integer, double, number, text or
     * any. A NULL argument makes the result NULL. Without `types`, apply() gets no arguments and
     * evaluates those that it needs. */
    const char *types;
    bool (*apply)(Machine *machine, const Expr *call, const Value *arguments, Value *out);

    /* The result's bounds, given those of two integer arguments. False if there are none. */
    bool (*bound)(Range a, Range b, Range *out);
    unsigned traits;
    int variant; /* for functions that share an apply() */
} Function;

/* NULL if there is none. Operators go by their symbols, or their words in capitals. */
const Function *function_find(const char *name);
const Function *function_find_operator(const char *symbol);

/* Time, identifiers, choices and the sequence. The last row has no name. */
extern const Function application_functions[];

/* The call of a \function. Its arguments are pairs of a parameter and its value, then the body. */
extern const Function function_defined;

/* Sets the error for a name that is no function. */
bool function_unknown(const char *name, GError **error);

typedef struct {
    Value *values;
    size_t count;
    size_t empty_count;
    const guint *starts; /* of each row among the values, where a row holds several; else NULL */
    bool has_range;      /* all values are integers */
    Range range;
} CsvColumn;

typedef enum {
    EXPR_CONSTANT,
    EXPR_VARIABLE,
    EXPR_CALL,
    EXPR_UNIFORM, /* a draw between constants, which is most of what most scenarios compute */
} ExprType;

struct Expr {
    ExprType type;
    uint32_t variable;
    Value value;   /* of a constant; a variable's name */
    uint64_t size; /* of a draw's range, which starts at `value` */
    const Function *function;
    const Expr **arguments;
    uint32_t count;
    uint32_t buffer;
    const CsvColumn *column;
    uint32_t height;
    uint32_t calls; /* in all of it, those of the \function bodies that it uses included */
    Place place;
};

/* What a variable holds before it is set. */
#define VALUE_UNSET ((Value){.type = VALUE_NULL, .length = 1})

static inline Value value_integer(int64_t integer)
{
    return (Value){.type = VALUE_INT, .integer = integer};
}

static inline Value value_real(double real)
{
    return (Value){.type = VALUE_DOUBLE, .real = real};
}

static inline Value value_truth(bool truth)
{
    return (Value){.type = VALUE_BOOL, .truth = truth};
}

static inline Value value_text(const char *text, size_t length)
{
    return (Value){.type = VALUE_TEXT, .length = (uint32_t)length, .text = text};
}

static inline bool value_is_unset(const Value *value)
{
    return value->type == VALUE_NULL && value->length;
}

/* The integer, double or boolean that the text spells, or else the text. */
Value value_from_text(const char *text, size_t length);

/* The same for a value that may be text. */
static inline Value value_as_read(Value value)
{
    return value.type == VALUE_TEXT ? value_from_text(value.text, value.length) : value;
}

/* Zero, NULL and empty text are false. */
bool value_is_true(const Value *value);

/* Sets Machine.fault and yields false. */
#define machine_fail(machine, expr, ...) place_error((expr)->place, &(machine)->fault, __VA_ARGS__)

/* Converts in place to one of Function.types. */
bool machine_convert(Machine *machine, const Expr *expr, char type, Value *value);

/* The buffer of that number, emptied. */
GString *machine_buffer(Machine *machine, uint32_t buffer);

/* GLib's own append is a call into the library, and costs several times as much. */
static inline void machine_append(GString *buffer, const char *text, size_t length)
{
    if (buffer->len + length >= buffer->allocated_len) {
        g_string_append_len(buffer, text, (gssize)length);
        return;
    }
    memcpy(buffer->str + buffer->len, text, length);
    buffer->len += length;
    buffer->str[buffer->len] = '\0';
}

/* Frees that many buffers. */
void machine_free_buffers(Machine *machine, uint32_t count);

/* Moves a text into that buffer, so that it outlasts the one that it was made in. */
void machine_keep(Machine *machine, uint32_t buffer, Value *value);

/* Checks a value that is to stand in a statement's text. */
bool machine_check_splice(Machine *machine, const Expr *expr, const Value *value);

bool machine_call(Machine *machine, const Expr *call, Value *out);
bool expr_undefined(const Expr *variable, GError **error);

static inline bool machine_evaluate(Machine *machine, const Expr *expr, Value *out)
{
    if (expr->type == EXPR_UNIFORM) {
        *out =
            value_integer(expr->value.integer + (int64_t)random_below(machine->random, expr->size));
        return true;
    }
    if (expr->type == EXPR_CALL)
        return machine_call(machine, expr, out);
    *out = expr->type == EXPR_CONSTANT ? expr->value : machine->variables[expr->variable];
    return !value_is_unset(out) || expr_undefined(expr, &machine->fault);
}
