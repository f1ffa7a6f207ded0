/* The kinds of transaction: their code, their weights, and the connections that run them. */
#include "scenario/compiler.h"

enum { MAX_BATCH = 1000000 };

static const TransactionSyntax *transaction_at(const Compiler *compiler, guint index)
{
    return g_ptr_array_index(compiler->folding.program->syntax->transactions, index);
}

static bool fold_weight(Compiler *compiler, const Expr *expr, double *weight)
{
    Value value;
    if (!fold_constant(&compiler->folding, expr, 'd', "a weight", &value))
        return false;
    *weight = value.real;
    return (*weight >= 0 && *weight <= 1e18) ||
           compiler_fail(compiler, expr->place, "a weight must be from 0 to 1e18, not %g", *weight);
}

static bool fold_weights(Compiler *compiler, guint count, double *weights)
{
    for (guint i = 0; i < count; i++)
        if (!fold_weight(compiler, transaction_at(compiler, i)->weight, &weights[i]))
            return false;
    for (guint first = 0, end; first < count; first = end) {
        const Expr *shared = transaction_at(compiler, first)->file_weight;
        double sum = 0, whole;
        for (end = first; end < count && transaction_at(compiler, end)->file_weight == shared;
             end++)
            sum += weights[end];
        if (!shared || sum == 0)
            continue;
        if (!fold_weight(compiler, shared, &whole))
            return false;
        for (guint i = first; i < end; i++)
            weights[i] *= whole / sum;
    }
    return true;
}

/* Works out for each connection whether the condition holds there. */
static bool find_group(Compiler *compiler, const TransactionSyntax *transaction, KindCode *kind)
{
    Program *program = compiler->folding.program;
    bool *runs_on = arena_make(program->arena, bool, program->connections);
    kind->runs_on = runs_on;
    Fact fact;
    const Expr *condition = fold(&compiler->folding, transaction->when, &fact);
    if (!condition)
        return false;
    if (fact.type != FACT_CONSTANT && !fact.own)
        return compiler_fail(
            compiler, transaction->when->place,
            "`when` may use only parameters, \\let values and :client_id, and nothing random");
    Value variables[VARIABLE_CLIENT_ID + 1] = {0}, holds;
    Machine machine = {variables, g_new0(GString *, program->buffer_count), &(Random){0}};
    uint32_t members = 0;
    for (uint32_t id = 0; id < program->connections && !machine.fault; id++) {
        variables[VARIABLE_CLIENT_ID] = value_integer(id);
        runs_on[id] = machine_evaluate(&machine, fact.own ? fact.own : condition, &holds) &&
                      value_is_true(&holds);
        members += runs_on[id];
    }
    machine_free_buffers(&machine, program->buffer_count);
    g_free(machine.buffers);
    if (machine.fault) {
        g_propagate_error(compiler->folding.error, machine.fault);
        return false;
    }
    if (!members)
        fold_warn(&compiler->folding, transaction->place, "none of the %u connections runs '%s'",
                  program->connections, transaction->name);
    return true;
}

/* A wait that the parameters make 0 is none. */
static bool fold_wait(Compiler *compiler, const Expr *expr, const Expr **wait)
{
    Fact fact;
    if (!expr)
        return true;
    if (!(*wait = fold(&compiler->folding, expr, &fact)))
        return false;
    ProgramInfo *info = &compiler->folding.program->info;
    if (fact.type == FACT_CONSTANT && !value_is_true(&fact.value))
        *wait = NULL;
    else
        info->waits = info->sleeps = true;
    return true;
}

static bool compile_transaction(Compiler *compiler, const TransactionSyntax *transaction,
                                const Fact *connected, KindCode *kind)
{
    int64_t batch = 1;
    compiler->folding.is_certain = true;
    if ((transaction->when && !compiler->only_data && !find_group(compiler, transaction, kind)) ||
        (transaction->batch && !fold_count(&compiler->folding, transaction->batch, "a batch",
                                           (Range){1, MAX_BATCH}, &batch)))
        return false;
    kind->batch = transaction->batch ? (uint32_t)batch : 0;
    compile_start_from(compiler, connected, transaction->items);
    if (!fold_wait(compiler, transaction->keying, &kind->keying) ||
        !fold_wait(compiler, transaction->think, &kind->think))
        return false;
    if (transaction->batch)
        compiler->folding.facts[VARIABLE_BATCH] = fact_integer((Range){1, batch});
    if (!compile_section(compiler, transaction->items, &kind->entry))
        return false;
    if (!compiler->has_acted)
        fold_warn(&compiler->folding, transaction->place, "the transaction '%s' sends nothing",
                  transaction->name);
    return true;
}

static bool check_all_have_work(Compiler *compiler)
{
    const Program *program = compiler->folding.program;
    Place place = transaction_at(compiler, 0)->place;
    const KindCode *end = program->kinds + program->info.kind_count;
    if (!program->info.kind_count)
        return compiler_fail(compiler, place, "every transaction has weight 0");
    for (uint32_t id = 0; id < program->connections; id++) {
        const KindCode *kind = program->kinds;
        while (kind < end && !program_runs_kind(program, kind, id))
            kind++;
        if (kind == end)
            return compiler_fail(
                compiler, place,
                "no transaction's `when` holds for :client_id %u, of %u connections", id,
                program->connections);
    }
    return true;
}

/* A transaction of weight 0 is left out. */
bool compile_transactions(Compiler *compiler, const Fact *given, const Fact *connected)
{
    Program *program = compiler->folding.program;
    guint all = program->syntax->transactions->len;
    KindCode *kinds = arena_make(program->arena, KindCode, all);
    const char **names = arena_make(program->arena, const char *, all + 1);
    program->kinds = kinds;
    program->info.kinds = names;
    g_autofree double *weights = g_new(double, all);
    compile_use_facts(compiler, given);
    if (!fold_weights(compiler, all, weights))
        return false;
    for (guint i = 0; i < all; i++) {
        if (weights[i] == 0)
            continue;
        const TransactionSyntax *transaction = transaction_at(compiler, i);
        KindCode *kind = &kinds[program->info.kind_count];
        compile_use_facts(compiler, given);
        if (!compile_transaction(compiler, transaction, connected, kind))
            return false;
        kind->weight = weights[i];
        names[program->info.kind_count++] = transaction->name;
    }
    return check_all_have_work(compiler);
}
