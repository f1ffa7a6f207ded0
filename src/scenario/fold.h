/* What is known of values before the run. Constants are folded, and the bounds of integers tell
 * which texts a statement with ${name} can have. */
#pragma once

#include "scenario/program.h"

typedef enum {
    FACT_UNSET, /* at least in a connection's first transaction */
    FACT_UNKNOWN,
    FACT_INTEGER,
    FACT_CONSTANT,
} FactType;

typedef struct {
    FactType type;
    Range range;     /* of FACT_INTEGER, and of a constant that is one */
    Value value;     /* of FACT_CONSTANT */
    const Expr *own; /* if it depends on :client_id alone: how */
    uint32_t own_size;
} Fact;

typedef struct {
    Program *program;
    Fact *facts;             /* of each variable, at the point being compiled */
    bool is_certain;         /* that point is always reached, so a fault there is a mistake */
    unsigned function_depth; /* of the \function bodies being folded */
    size_t folded_bytes;
    GPtrArray *warnings;
    GError **error;
} Folding;

static const Fact fact_unknown = {FACT_UNKNOWN};

Fact fact_constant(Value value);
Fact fact_integer(Range range);
bool fact_is_integer(const Fact *fact);

/* What holds after either of two ways. */
Fact fact_join(Fact a, Fact b);

/* The expression to run, or NULL after an error. */
const Expr *fold(Folding *folding, const Expr *expr, Fact *fact);

/* For an expression that must be constant, of one of Function.types. `what` names it. */
bool fold_constant(Folding *folding, const Expr *expr, char type, const char *what, Value *value);
bool fold_count(Folding *folding, const Expr *expr, const char *what, Range allowed,
                int64_t *count);

void fold_warn(Folding *folding, Place place, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* The values that come from outside a scenario: -D, the defaults of \param, and the predefined. */
bool parameters_takes(const Syntax *syntax, const char *name);

/* As scenario_parameters(). */
json_t *parameters_describe(const Syntax *syntax);

/* Fills in Folding.facts, and the program's parameters and key shape. */
bool parameters_bind(Folding *folding, const ProgramSetup *setup);
