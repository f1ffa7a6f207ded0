#include "scenario/fold.h"

#include <inttypes.h>

enum { MAX_OWN_SIZE = 256, MAX_FOLDED_BYTES = 4 * EXPR_MAX_TEXT, MAX_WARNINGS = 20 };

Fact fact_constant(Value value)
{
    int64_t integer = value.type == VALUE_INT ? value.integer : 0;
    return (Fact){FACT_CONSTANT, {integer, integer}, value};
}

Fact fact_integer(Range range)
{
    return range.min == range.max ? fact_constant(value_integer(range.min))
                                  : (Fact){FACT_INTEGER, range};
}

bool fact_is_integer(const Fact *fact)
{
    return fact->type == FACT_INTEGER ||
           (fact->type == FACT_CONSTANT && fact->value.type == VALUE_INT);
}

static bool is_same_constant(const Value *a, const Value *b)
{
    char scratch[2][VALUE_DIGITS];
    size_t lengths[2];
    const char *first = value_to_text(a, scratch[0], &lengths[0]);
    const char *second = value_to_text(b, scratch[1], &lengths[1]);
    return a->type == b->type && lengths[0] == lengths[1] &&
           (first == second || memcmp(first, second, lengths[0]) == 0);
}

Fact fact_join(Fact a, Fact b)
{
    if (a.type == b.type && (a.type == FACT_UNSET || (a.own && a.own == b.own)))
        return a;
    if (fact_is_integer(&a) && fact_is_integer(&b))
        return fact_integer((Range){MIN(a.range.min, b.range.min), MAX(a.range.max, b.range.max)});
    bool are_constant = a.type == FACT_CONSTANT && b.type == FACT_CONSTANT;
    return are_constant && is_same_constant(&a.value, &b.value) ? a : fact_unknown;
}

static Expr *copy_expr(Folding *folding, const Expr *expr)
{
    Arena *arena = folding->program->arena;
    Expr *copy = arena_keep(arena, g_memdup2(expr, sizeof *expr));
    if (expr->count)
        copy->arguments = arena_keep(arena, g_memdup2(expr->arguments, expr->count * sizeof expr));
    return copy;
}

static const Expr *constant_at(Folding *folding, const Expr *expr, Value value)
{
    return copy_expr(folding, &(Expr){EXPR_CONSTANT, .value = value, .place = expr->place});
}

static const Expr *fold_variable(Folding *folding, const Expr *expr, Fact *fact)
{
    bool is_array = syntax_variable(folding->program->syntax, expr->variable)->is_array;
    *fact = is_array ? fact_unknown : folding->facts[expr->variable];
    if (fact->type == FACT_CONSTANT)
        return constant_at(folding, expr, fact->value);
    if (fact->type != FACT_UNSET)
        return expr;
    *fact = fact_unknown;
    if (!folding->is_certain && syntax_variable(folding->program->syntax, expr->variable)->is_set)
        return expr;
    expr_undefined(expr, folding->error);
    return NULL;
}

/* Runs a call whose arguments are constant. One that varies is only tried for its faults. */
static bool try_call(Folding *folding, const Expr *call, Fact *fact)
{
    GString *buffer = NULL;
    Random random = {0};
    Machine machine = {.buffers = &buffer, .random = &random, .keys = &folding->program->keys};
    Value value;
    bool ok = machine_call(&machine, call, &value);
    if (ok && !(call->function->traits & FUNCTION_VARIES)) {
        if (buffer && (folding->folded_bytes += buffer->len) <= MAX_FOLDED_BYTES)
            value.text = arena_text(folding->program->arena, buffer->str, buffer->len);
        if (!buffer || folding->folded_bytes <= MAX_FOLDED_BYTES)
            *fact = fact_constant(value);
    }
    if (buffer)
        g_string_free(buffer, TRUE);
    if (!ok)
        g_propagate_error(folding->is_certain ? folding->error : NULL, machine.fault);
    return ok || !folding->is_certain;
}

static Fact bound_call(const Expr *call, const Fact *arguments)
{
    const Function *function = call->function;
    if (function == function_find_operator("CASE")) {
        Fact either = arguments[call->count - 1];
        for (uint32_t i = 1; i < call->count; i += 2)
            either = fact_join(either, arguments[i]);
        return fact_is_integer(&either) ? (Fact){FACT_INTEGER, either.range} : fact_unknown;
    }
    /* A third argument is a seed or a shape, except where any number of them are compared. */
    uint32_t count = function->max_arguments > 3 ? call->count : MIN(call->count, 2);
    for (uint32_t i = 0; i < call->count; i++)
        if (i < count ? !fact_is_integer(&arguments[i])
                      : arguments[i].type != FACT_CONSTANT && !fact_is_integer(&arguments[i]))
            return fact_unknown;
    Range range = arguments[0].range;
    for (uint32_t i = MIN(1, MAX(1, count) - 1); i < MAX(1, count); i++)
        if (!function->bound || !function->bound(range, arguments[i].range, &range))
            return fact_unknown;
    return (Fact){FACT_INTEGER, range};
}

/* If all arguments depend on :client_id alone, so does the call. */
static void trace_own(Folding *folding, const Expr *call, const Fact *arguments, Fact *fact)
{
    uint32_t size = 1;
    for (uint32_t i = 0; i < call->count && size <= MAX_OWN_SIZE; i++) {
        if (arguments[i].type != FACT_CONSTANT && !arguments[i].own)
            return;
        size += MAX(1, arguments[i].own_size);
    }
    if (size > MAX_OWN_SIZE || call->function->traits & FUNCTION_VARIES)
        return;
    Expr *own = copy_expr(folding, call);
    for (uint32_t i = 0; i < call->count; i++)
        if (arguments[i].own)
            own->arguments[i] = arguments[i].own;
    if (call->function->traits & FUNCTION_TEXT)
        own->buffer = folding->program->buffer_count++;
    fact->own = own;
    fact->own_size = size;
}

/* A range of one, as in a scenario with one table, needs no draw at all. */
static void simplify_draw(const Folding *folding, Expr *call, Fact *fact)
{
    uint64_t span = (uint64_t)fact->range.max - (uint64_t)fact->range.min;
    bool is_uniform = !(call->function->traits & FUNCTION_KEYED) ||
                      folding->program->keys.distribution == DISTRIBUTION_UNIFORM;
    *fact = fact_integer(fact->range);
    if (is_uniform && span < INT64_MAX) {
        call->type = EXPR_UNIFORM;
        call->value = value_integer(fact->range.min);
        call->size = span + 1;
    }
}

/* Constants that follow each other in a concat(), as in a Redis key, become one. */
static bool join_constants(Folding *folding, Expr *call)
{
    uint32_t count = 1;
    for (uint32_t i = 1; i < call->count; i++) {
        const Expr *parts[] = {call->arguments[count - 1], call->arguments[i]};
        const Expr pair = {EXPR_CALL, .function = call->function, parts, 2, .place = call->place};
        Fact joined = fact_unknown;
        if (parts[0]->type == EXPR_CONSTANT && parts[1]->type == EXPR_CONSTANT &&
            !try_call(folding, &pair, &joined))
            return false;
        if (joined.type == FACT_CONSTANT)
            call->arguments[count - 1] = constant_at(folding, parts[0], joined.value);
        else
            call->arguments[count++] = parts[1];
    }
    call->count = count;
    return true;
}

static const Expr *fold_call(Folding *folding, const Expr *expr, Fact *fact)
{
    const Function *function = expr->function;
    Expr *call = copy_expr(folding, expr);
    g_autofree Fact *arguments = g_new0(Fact, expr->count + 1);
    bool was_certain = folding->is_certain;
    bool is_constant = true;
    for (uint32_t i = 0; i < expr->count; i++) {
        if (!(call->arguments[i] = fold(folding, expr->arguments[i], &arguments[i])))
            return NULL;
        is_constant &= call->arguments[i]->type == EXPR_CONSTANT;
        folding->is_certain &= function->types != NULL;
    }
    folding->is_certain = was_certain;

    /* Knowing more can spare a draw, so elsewhere this would change what old scenarios draw. */
    if (folding->function_depth && function == function_find_operator("CASE") && call->count == 3 &&
        arguments[0].type == FACT_CONSTANT) {
        size_t taken = value_is_true(&arguments[0].value) ? 1 : 2;
        *fact = arguments[taken];
        return call->arguments[taken];
    }
    folding->program->info.uses_sequence |= (function->traits & FUNCTION_SHARED) != 0;
    folding->program->info.uses_next_id |= g_str_equal(function->name, "next_id");

    if (call->column && call->column->empty_count && function->traits & FUNCTION_VARIES)
        fold_warn(folding, call->place, "%zu of the column's %zu fields are empty, and give NULL",
                  call->column->empty_count, call->column->count);

    *fact = bound_call(call, arguments);
    if (function->traits & FUNCTION_RECORDED) {
        folding->program->info.has_recorded_values = true;
        if (call->column && call->column->has_range)
            *fact = (Fact){FACT_INTEGER, call->column->range};
    }
    bool prints = !function->types && function->traits & FUNCTION_VARIES;
    if (is_constant && !prints && !try_call(folding, call, fact))
        return NULL;
    if (is_constant && fact->type == FACT_INTEGER && function->traits & FUNCTION_RANGED)
        simplify_draw(folding, call, fact);
    if (fact->type == FACT_CONSTANT)
        return constant_at(folding, expr, fact->value);
    if (function->traits & FUNCTION_TEXT)
        call->buffer = folding->program->buffer_count++;
    trace_own(folding, call, arguments, fact);
    return !g_str_equal(function->name, "concat") || join_constants(folding, call) ? call : NULL;
}

/* Each call gets a copy of the body, folded with what is known of that call's values. */
static const Expr *fold_defined(Folding *folding, const Expr *expr, Fact *fact)
{
    Expr *call = copy_expr(folding, expr);
    size_t count = expr->count / 2;
    Fact facts[EXPR_MAX_ARGUMENTS];
    const Expr *values[EXPR_MAX_ARGUMENTS];
    for (size_t i = 0; i < count; i++)
        if (!(values[i] = fold(folding, expr->arguments[2 * i + 1], &facts[i])))
            return NULL;
    call->count = 0;
    for (size_t i = 0; i < count; i++) {
        folding->facts[expr->arguments[2 * i]->variable] = facts[i];
        if (facts[i].type != FACT_CONSTANT) {
            call->arguments[call->count++] = expr->arguments[2 * i];
            call->arguments[call->count++] = values[i];
        }
    }
    folding->function_depth++;
    const Expr *body = fold(folding, expr->arguments[2 * count], fact);
    folding->function_depth--;
    if (!body || call->count == 0 || fact->type == FACT_CONSTANT)
        return body;
    call->arguments[call->count++] = body;
    return call;
}

const Expr *fold(Folding *folding, const Expr *expr, Fact *fact)
{
    if (expr->type == EXPR_CONSTANT) {
        *fact = fact_constant(expr->value);
        return expr;
    }
    if (expr->function == &function_defined)
        return fold_defined(folding, expr, fact);
    return (expr->type == EXPR_VARIABLE ? fold_variable : fold_call)(folding, expr, fact);
}

bool fold_constant(Folding *folding, const Expr *expr, char type, const char *what, Value *value)
{
    Fact fact;
    folding->is_certain = true;
    if (!fold(folding, expr, &fact))
        return false;
    if (fact.type != FACT_CONSTANT)
        return place_error(expr->place, folding->error,
                           "%s must be known before the run: use numbers and parameters", what);
    *value = fact.value;
    Machine machine = {0};
    if (machine_convert(&machine, expr, type, value))
        return true;
    g_propagate_error(folding->error, machine.fault);
    return false;
}

bool fold_count(Folding *folding, const Expr *expr, const char *what, Range allowed, int64_t *count)
{
    Value value;
    if (!fold_constant(folding, expr, 'i', what, &value))
        return false;
    *count = value.integer;
    return (*count >= allowed.min && *count <= allowed.max) ||
           place_error(expr->place, folding->error,
                       "%s must be from %" PRId64 " to %" PRId64 ", not %" PRId64, what,
                       allowed.min, allowed.max, *count);
}

void fold_warn(Folding *folding, Place place, const char *format, ...)
{
    if (folding->warnings->len == MAX_WARNINGS)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *name = place_name(place);
    g_ptr_array_add(folding->warnings,
                    arena_keep(folding->program->arena, g_strconcat(name, ": ", message, NULL)));
}
