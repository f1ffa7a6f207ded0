#include "scenario/fold.h"

#include "base/units.h"

/* They shape key() and need no \param. */
static const struct {
    const char *name;
    size_t offset;
    double fallback, min, max;
    bool is_whole;
} tunings[] = {
    {"pareto_h", offsetof(KeyShape, pareto_h), 0.2, 0.000001, 0.999999},
    {"zipfian_exp", offsetof(KeyShape, zipfian_exp), 0.8, 0, 1000},
    {"gaussian_draws", offsetof(KeyShape, gaussian_draws), 12, 1, 10000, true},
    {"special_pct", offsetof(KeyShape, special_pct), 1, 0, 100},
    {"special_res", offsetof(KeyShape, special_res), 75, 0, 100},
    {"special_sysbench", offsetof(KeyShape, special_sysbench), 0, 0, 1, true},
};

static bool is_from_driver(uint32_t number)
{
    return number >= VARIABLE_THREADS && number <= VARIABLE_REDIS;
}

static bool takes_variable(const Syntax *syntax, uint32_t number)
{
    const Variable *variable = syntax_variable(syntax, number);
    return variable->parameter || (variable->is_mentioned && !variable->is_set) ||
           (variable->is_input && !variable->is_let && !is_from_driver(number));
}

bool parameters_takes(const Syntax *syntax, const char *name)
{
    for (size_t i = 0; syntax->draws_keys && i < G_N_ELEMENTS(tunings); i++)
        if (g_str_equal(name, tunings[i].name))
            return true;
    return takes_variable(syntax, syntax_find(syntax, name));
}

/* Numbers may also be counts such as 10k. A single letter is text, not a truth. */
static Value read_typed(const char *text)
{
    Value value = value_from_text(text, strlen(text));
    uint64_t count;
    if (value.type == VALUE_TEXT && g_ascii_isdigit(*text) && units_parse_count(text, &count, NULL))
        return value_integer((int64_t)count);
    return value.type == VALUE_BOOL && !text[1] ? value_text(text, 1) : value;
}

static Value default_of(const Parameter *parameter)
{
    const char *text = parameter->fallback;
    return parameter->is_text ? value_text(text, strlen(text)) : read_typed(text);
}

static json_t *to_json(Value value)
{
    return value.type == VALUE_INT      ? json_integer(value.integer)
           : value.type == VALUE_DOUBLE ? json_real(value.real)
           : value.type == VALUE_BOOL   ? json_boolean(value.truth)
                                        : json_text(value.text);
}

json_t *parameters_describe(const Syntax *syntax)
{
    json_t *all = json_array();
    for (guint i = 0; i < syntax->parameters->len; i++) {
        const Variable *variable =
            syntax_variable(syntax, ((uint32_t *)(void *)syntax->parameters->data)[i]);
        json_array_append_new(all, json_pack("{ss so ss?}", "name", variable->name, "default",
                                             to_json(default_of(variable->parameter)), "help",
                                             variable->parameter->help));
    }
    return all;
}

/* VALUE_NULL stands for any type. */
static bool read_as(ValueType type, const char *name, const char *text, Value *value,
                    GError **error)
{
    static const char *const wanted[] = {[VALUE_BOOL] = "on or off",
                                         [VALUE_INT] = "a whole number such as 64 or 10k",
                                         [VALUE_DOUBLE] = "a number"};
    *value = type == VALUE_TEXT ? value_text(text, strlen(text)) : read_typed(text);
    if (value->type == VALUE_INT && type == VALUE_DOUBLE)
        *value = value_real((double)value->integer);
    else if (value->type == VALUE_DOUBLE && type == VALUE_INT && fabs(value->real) < 0x1p53 &&
             value->real == floor(value->real))
        *value = value_integer((int64_t)value->real);
    else if (value->type == VALUE_INT && type == VALUE_BOOL && (uint64_t)value->integer <= 1)
        *value = value_truth(value->integer);
    return type == VALUE_NULL || value->type == type ||
           error_usage(error, "parameter %s: '%s' is not %s", name, text, wanted[type]);
}

static bool check_bounds(const char *name, Value value, double min, double max, GError **error)
{
    double number = value.type == VALUE_INT      ? (double)value.integer
                    : value.type == VALUE_DOUBLE ? value.real
                                                 : (double)NAN;
    char scratch[VALUE_DIGITS];
    size_t length;
    return (number >= min && number <= max) ||
           error_usage(error, "parameter %s must be from %.15g to %.15g, not %s", name, min, max,
                       value_to_text(&value, scratch, &length));
}

/* NULL if it was not given. A stored cell's parameters are typed, and serve as well. */
static const char *given_text(Program *program, const ProgramSetup *setup, const char *name)
{
    const json_t *given = json_object_get(setup->parameters, name);
    if (!given)
        return NULL;
    g_autofree char *dumped = json_is_string(given) ? NULL : json_dumps(given, JSON_ENCODE_ANY);
    return arena_keep(program->arena, g_strdup(dumped ? dumped : json_string_value(given)));
}

static bool bind_variable(Folding *folding, const ProgramSetup *setup, uint32_t number)
{
    Program *program = folding->program;
    const Variable *variable = syntax_variable(program->syntax, number);
    const char *text = given_text(program, setup, variable->name);
    Value value = variable->parameter ? default_of(variable->parameter) : (Value){0};
    if (text && !read_as(value.type, variable->name, text, &value, folding->error))
        return false;
    if (number == VARIABLE_SCALE && value.type == VALUE_NULL) {
        value = value_integer(1);
        fold_warn(folding, variable->read_at,
                  ":scale is 1; for tables of another scale, give it with -D scale=N");
    }
    if (value.type == VALUE_NULL)
        return true;
    folding->facts[number] = fact_constant(value);
    g_autoptr(json_t) json = to_json(value);
    g_autoptr(json_t) unsaid = variable->parameter && variable->parameter->is_undigested
                                   ? to_json(default_of(variable->parameter))
                                   : NULL;
    if (!json_equal(json, unsaid))
        json_object_set(program->parameters, variable->name, json);
    return true;
}

static bool check_parameter(Folding *folding, uint32_t number)
{
    const Variable *variable = syntax_variable(folding->program->syntax, number);
    const Parameter *parameter = variable->parameter;
    Value min;
    Value max;
    return !parameter || !parameter->min ||
           (fold_constant(folding, parameter->min, 'd', "a bound", &min) &&
            fold_constant(folding, parameter->max, 'd', "a bound", &max) &&
            check_bounds(variable->name, folding->facts[number].value, min.real, max.real,
                         folding->error));
}

static bool bind_tunings(Folding *folding, const ProgramSetup *setup)
{
    Program *program = folding->program;
    program->keys.distribution = setup->distribution;
    for (size_t i = 0; i < G_N_ELEMENTS(tunings); i++) {
        const char *name = tunings[i].name;
        const char *text = program->syntax->draws_keys ? given_text(program, setup, name) : NULL;
        Value value = value_real(tunings[i].fallback);
        if (text) {
            if (!read_as(tunings[i].is_whole ? VALUE_INT : VALUE_DOUBLE, name, text, &value,
                         folding->error) ||
                !check_bounds(name, value, tunings[i].min, tunings[i].max, folding->error))
                return false;
            json_object_set_new(program->parameters, name, to_json(value));
        }
        G_STRUCT_MEMBER(double, &program->keys, tunings[i].offset) =
            value.type == VALUE_INT ? (double)value.integer : value.real;
    }
    return true;
}

static void bind_predefined(Folding *folding, const ProgramSetup *setup)
{
    static const Expr client_id = {EXPR_VARIABLE, VARIABLE_CLIENT_ID};
    Fact *facts = folding->facts;
    int64_t connections = MAX(1, setup->connections);
    facts[VARIABLE_CLIENT_ID] = (Fact){FACT_INTEGER, {0, connections - 1}, .own = &client_id, 1};
    facts[VARIABLE_RANDOM_SEED] = fact_constant(value_integer((int64_t)setup->seed));
    /* Halved, so that adding to it, as pgbench's manual suggests, cannot overflow. */
    facts[VARIABLE_DEFAULT_SEED] =
        fact_constant(value_integer((int64_t)(random_derive(setup->seed, 0) >> 2)));
    facts[VARIABLE_THREADS] = fact_constant(value_integer(connections));
    for (uint32_t i = VARIABLE_MYSQL; i <= VARIABLE_REDIS; i++) {
        const char *name = syntax_variable(folding->program->syntax, i)->name;
        facts[i] = fact_constant(value_truth(g_strcmp0(name, setup->driver) == 0));
    }
}

bool parameters_bind(Folding *folding, const ProgramSetup *setup)
{
    const Syntax *syntax = folding->program->syntax;
    bind_predefined(folding, setup);
    if (!bind_tunings(folding, setup))
        return false;
    for (uint32_t i = 0; i < syntax->variables->len; i++)
        if (takes_variable(syntax, i) && !bind_variable(folding, setup, i))
            return false;
    for (uint32_t i = 0; i < syntax->variables->len; i++)
        if (!check_parameter(folding, i))
            return false;
    return true;
}
