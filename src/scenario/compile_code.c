/* The flow of control, along which the facts about variables are carried. */
#include "scenario/compiler.h"

static bool compile_items(Compiler *compiler, const Items *items, uint32_t from, uint32_t to);

uint32_t compile_emit(Compiler *compiler, Instruction instruction)
{
    g_array_append_val(compiler->code, instruction);
    return compiler->code->len - 1;
}

static Instruction *instruction_at(Compiler *compiler, uint32_t index)
{
    return (Instruction *)(void *)compiler->code->data + index;
}

static void land_here(Compiler *compiler, uint32_t jump)
{
    instruction_at(compiler, jump)->target = compiler->code->len;
}

static size_t facts_size(const Compiler *compiler)
{
    return compiler->folding.program->variable_count * sizeof(Fact);
}

static Fact *copy_facts(const Compiler *compiler)
{
    return g_memdup2(compiler->folding.facts, facts_size(compiler));
}

static void join_facts(const Compiler *compiler, Fact *into, const Fact *other)
{
    for (uint32_t i = 0; other && i < compiler->folding.program->variable_count; i++)
        into[i] = fact_join(into[i], other[i]);
}

/* Leaves *index at the ITEM_ENDIF. Branches that the parameters rule out are not compiled. */
static bool compile_if(Compiler *compiler, const Items *items, uint32_t *index)
{
    Folding *folding = &compiler->folding;
    bool was_certain = folding->is_certain;
    g_autofree Fact *taken = NULL; /* after any of the branches that may be skipped */
    g_autoptr(GArray) exits = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    bool is_decided = false;
    for (const Item *item; (item = syntax_item(items, *index))->type == ITEM_BRANCH;
         *index = item->end) {
        if (is_decided)
            continue;
        Fact fact;
        const Expr *condition = fold(folding, item->expr, &fact);
        if (!condition)
            return false;
        if (fact.type == FACT_CONSTANT) {
            is_decided = value_is_true(&fact.value);
            if (is_decided && !compile_items(compiler, items, *index + 1, item->end))
                return false;
            continue;
        }
        g_autofree Fact *before = copy_facts(compiler);
        folding->is_certain = false;
        uint32_t skip = compile_emit(compiler, (Instruction){OP_UNLESS, .expr = condition});
        if (!compile_items(compiler, items, *index + 1, item->end))
            return false;
        uint32_t exit = compile_emit(compiler, (Instruction){OP_JUMP});
        g_array_append_val(exits, exit);
        land_here(compiler, skip);
        join_facts(compiler, folding->facts, taken);
        g_free(taken);
        taken = copy_facts(compiler);
        memcpy(folding->facts, before, facts_size(compiler));
    }
    for (guint i = 0; i < exits->len; i++)
        land_here(compiler, ((uint32_t *)(void *)exits->data)[i]);
    join_facts(compiler, folding->facts, taken);
    folding->is_certain = was_certain;
    return true;
}

static void forget_captured(Compiler *compiler, const Send *send)
{
    for (uint32_t i = 0; i < send->target_count; i++)
        compiler->folding.facts[send->targets[i]] = fact_unknown;
}

/* What a loop's body sets is not known when a later turn starts. */
static void forget_set(Compiler *compiler, const Items *items, uint32_t from, uint32_t to)
{
    for (const Item *item = syntax_item(items, from); item < syntax_item(items, to); item++) {
        compiler->folding.facts[item->variable] = fact_unknown;
        if (item->send)
            forget_captured(compiler, item->send);
    }
}

static bool compile_turns(Compiler *compiler, const Items *items, uint32_t index, const Expr *count,
                          const Fact *fact)
{
    Folding *folding = &compiler->folding;
    const Item *loop = syntax_item(items, index);
    Range turns = fact_is_integer(fact) ? fact->range : (Range){0, INT64_MAX};
    bool was_certain = folding->is_certain;
    g_autofree Fact *skipped = turns.min > 0 ? NULL : copy_facts(compiler);
    folding->is_certain &= !skipped;
    forget_set(compiler, items, index + 1, loop->end);
    folding->facts[loop->variable] = fact_integer((Range){1, MAX(1, turns.max)});

    uint32_t depth = compiler->loop_depth++;
    folding->program->max_loops = MAX(folding->program->max_loops, depth + 1);
    compile_emit(compiler, (Instruction){OP_LOOP, .operand = depth, .expr = count});
    uint32_t turn = compile_emit(
        compiler, (Instruction){OP_TURN, loop->variable, .operand = depth, .expr = count});
    if (!compile_items(compiler, items, index + 1, loop->end))
        return false;
    compile_emit(compiler, (Instruction){OP_JUMP, .target = turn});
    land_here(compiler, turn);
    compiler->loop_depth--;
    join_facts(compiler, folding->facts, skipped);
    folding->is_certain = was_certain;
    return true;
}

static bool compile_while(Compiler *compiler, const Items *items, uint32_t index)
{
    Folding *folding = &compiler->folding;
    const Item *loop = syntax_item(items, index);
    Fact fact;
    if (!fold(folding, loop->expr, &fact))
        return false;
    if (fact.type == FACT_CONSTANT && !value_is_true(&fact.value))
        return true;

    /* The loop is left where the condition is tested, so what is known there holds after it. */
    forget_set(compiler, items, index + 1, loop->end);
    g_autofree Fact *tested = copy_facts(compiler);
    bool was_certain = folding->is_certain;
    folding->is_certain = false;
    const Expr *condition = fold(folding, loop->expr, &fact);
    if (!condition)
        return false;
    uint32_t depth = compiler->loop_depth++;
    folding->program->max_loops = MAX(folding->program->max_loops, depth + 1);
    compile_emit(compiler, (Instruction){OP_WHILE, .operand = depth});
    uint32_t test = compile_emit(compiler, (Instruction){OP_UNLESS, .expr = condition});
    uint32_t turn =
        compile_emit(compiler, (Instruction){OP_WHILE_TURN, .operand = depth, .expr = loop->expr});
    if (!compile_items(compiler, items, index + 1, loop->end))
        return false;
    compile_emit(compiler, (Instruction){OP_JUMP, .target = test});
    land_here(compiler, test);
    land_here(compiler, turn);
    compiler->loop_depth--;
    compile_use_facts(compiler, tested);
    folding->is_certain = was_certain;
    return true;
}

static bool compile_loop(Compiler *compiler, const Items *items, uint32_t index)
{
    const Item *loop = syntax_item(items, index);
    Fact fact;
    const Expr *count = fold(&compiler->folding, loop->expr, &fact);
    if (!count)
        return false;
    if (loop->type == ITEM_REPEAT) {
        bool never_runs =
            fact.type == FACT_CONSTANT && fact_is_integer(&fact) && fact.range.max < 1;
        return never_runs || compile_turns(compiler, items, index, count, &fact);
    }

    ListStart start = {compiler->segments->len, compiler->text->len};

    /* The list's body may set a variable whose text an earlier value of the statement holds. */
    uint32_t first = compiler->code->len - compiler->value_count;
    for (uint32_t i = first; i < compiler->code->len; i++)
        instruction_at(compiler, i)->operation = OP_PUSH_COPY;
    compiler->values_before_list = compiler->value_count;
    compiler->in_list = true;
    if (!compile_turns(compiler, items, index, count, &fact) ||
        !compile_list_text(compiler, loop, start, &fact))
        return false;
    compiler->in_list = false;
    Program *program = compiler->folding.program;
    for (uint32_t i = first; i < compiler->code->len; i++)
        if (instruction_at(compiler, i)->operation == OP_PUSH_COPY)
            instruction_at(compiler, i)->operand = program->buffer_count;
    program->buffer_count += compiler->value_count;
    return true;
}

/* For an item that does one thing with the value of its expression. */
static bool compile_use(Compiler *compiler, const Item *item, Operation operation)
{
    Fact fact;
    const Expr *value = fold(&compiler->folding, item->expr, &fact);
    if (!value)
        return false;
    if (operation == OP_SET)
        compiler->folding.facts[item->variable] = fact;
    compile_emit(compiler, (Instruction){operation, item->variable, .expr = value});
    return true;
}

static bool compile_sleep(Compiler *compiler, const Item *item)
{
    Fact fact;
    const Expr *duration = fold(&compiler->folding, item->expr, &fact);
    if (!duration)
        return false;
    compiler->has_acted = compiler->folding.program->info.sleeps = true;
    compile_emit(compiler, (Instruction){OP_SLEEP, .operand = item->unit_ns, .expr = duration});
    return true;
}

/* Leaves *index at the last item that it has dealt with. */
static bool compile_item(Compiler *compiler, const Items *items, uint32_t *index)
{
    const Item *item = syntax_item(items, *index);
    switch (item->type) {
    case ITEM_SET:
        return compile_use(compiler, item, OP_SET);
    case ITEM_APPEND:
        return compile_use(compiler, item, OP_APPEND);
    case ITEM_SORT:
        compile_emit(compiler, (Instruction){OP_SORT, item->variable});
        break;
    case ITEM_ASSERT:
        compiler->has_acted = true;
        return compile_use(compiler, item, OP_ASSERT);
    case ITEM_WARNING:
        fold_warn(&compiler->folding, item->place, "%s", item->text);
        break;
    case ITEM_SLEEP:
        return compile_sleep(compiler, item);
    case ITEM_BRANCH:
        return compile_if(compiler, items, index);
    case ITEM_REPEAT:
    case ITEM_WHILE:
    case ITEM_LIST: {
        uint32_t start = *index;
        *index = item->end;
        return (item->type == ITEM_WHILE ? compile_while : compile_loop)(compiler, items, start);
    }
    case ITEM_TEXT:
        g_string_append(compiler->text, item->text);
        break;
    case ITEM_VALUE:
        return compile_value(compiler, item);
    case ITEM_SPLICE:
        return compile_splice(compiler, item);
    case ITEM_MENTION:
        compile_mention(compiler, item);
        break;
    case ITEM_SEND:
        forget_captured(compiler, item->send);
        return compile_send(compiler, item);
    case ITEM_ENDIF:
    case ITEM_ENDLOOP:
        break;
    }
    return true;
}

static bool compile_items(Compiler *compiler, const Items *items, uint32_t from, uint32_t to)
{
    for (uint32_t index = from; index < to; index++)
        if (!compile_item(compiler, items, &index))
            return false;
    return true;
}

/* A section starts with the arrays that it appends to empty, so a retry finds them so too. */
static void empty_arrays(Compiler *compiler, const Items *items)
{
    static const Expr zero = {EXPR_CONSTANT, .value = {VALUE_INT}};
    for (uint32_t i = 0; i < items->len; i++)
        if (syntax_item(items, i)->type == ITEM_APPEND)
            compile_emit(compiler,
                         (Instruction){OP_SET, syntax_item(items, i)->variable, .expr = &zero});
}

bool compile_section(Compiler *compiler, const Items *items, uint32_t *entry)
{
    *entry = compiler->code->len;
    compiler->folding.is_certain = true;
    compiler->has_acted = false;
    compiler->value_count = 0;
    empty_arrays(compiler, items);
    if (!compile_items(compiler, items, 0, items->len))
        return false;
    if (compiler->in_transaction && compiler->folding.program->info.uses_sequence)
        compile_emit(compiler, (Instruction){OP_ACKNOWLEDGE});
    compile_emit(compiler, (Instruction){OP_END});
    return true;
}
