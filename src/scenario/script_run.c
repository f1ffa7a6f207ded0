/* Running instructions, up to the next thing that must be waited for. */
#include "scenario/array.h"
#include "scenario/script_state.h"

/* A loop that sends nothing would hold its event loop, and with it Ctrl-C. */
enum { MAX_IDLE_TURNS = 10000000, MAX_WHILE_TURNS = 1000000 };

/* Without a server, a \while that waits for a certain reply would never get it. */
enum { MAX_ASSUMED_ROWS = 3 };

static const Value null = {VALUE_NULL};

void script_capture(Script *script, const Query *query, uint32_t target, Value value)
{
    value.is_untyped = true;
    if (query->send->capture != CAPTURE_ALL)
        script_assign(script, target, value);
    else if (!script->machine.fault)
        array_append(&script->machine, target, value, &query->place);
}

static void capture_row(void *data, size_t columns, const char *const *names, const Value *values)
{
    Script *script = data;
    const Send *send = script->capturing->send;
    size_t prefix_length = strlen(send->prefix);
    script->captured_rows++;
    for (uint32_t t = 0; t < send->target_count; t++) {
        const char *column =
            syntax_variable(script->program->syntax, send->targets[t])->name + prefix_length;
        /* A join may give several columns of one name. Only the last is taken. */
        for (size_t i = columns; i-- > 0;) {
            if (script->program->dialect == DIALECT_COMMANDS ||
                g_ascii_strcasecmp(names[i], column) == 0) {
                script_capture(script, script->capturing, send->targets[t],
                               values[i].type == VALUE_NULL ? null : values[i]);
                break;
            }
        }
    }
}

G_GNUC_NO_INLINE static bool end_capture(Script *script)
{
    const Query *query = g_steal_pointer(&script->capturing);
    uint64_t rows = script->captured_rows;
    if (query->send->capture != CAPTURE_ONE)
        return true;
    if (script->program->dialect == DIALECT_COMMANDS && rows == 0) {
        script_assign(script, query->send->targets[0], null);
        return true;
    }
    return rows == 1 || (rows && query->send->is_compound) ||
           place_error(query->place, &script->machine.fault,
                       "\\gset needs one row, and got %" G_GUINT64_FORMAT
                       ": \\aset takes any number",
                       rows);
}

G_GNUC_NO_INLINE static const Statement *shorten(Script *script, const Query *query,
                                                 uint32_t value_count)
{
    uint32_t tail = query->tail_segments;
    uint32_t head = value_count + query->splice_count + 1 - tail;
    const Segment *all = query->statement.segments;
    if (!all)
        return &query->statement;
    memcpy(script->segments, all, head * sizeof *all);
    memcpy(script->segments + head, all + head + query->value_count - value_count,
           tail * sizeof *all);
    script->shortened = query->statement;
    script->shortened.segments = script->segments;
    return &script->shortened;
}

static bool make_request(Script *script, const Query *query, uint32_t value_count)
{
    Machine *machine = &script->machine;
    bool has_handle = query->first_handle != REQUEST_AS_TEXT;
    uint64_t offset = 0;
    for (uint32_t i = 0; i < query->splice_count; i++) {
        const Splice *splice = &query->splices[i];
        Value *value = &script->splices[i];
        if (!machine_evaluate(machine, splice->expr, value) ||
            (value->type != VALUE_INT && !machine_check_splice(machine, splice->expr, value)))
            return false;
        uint64_t index = splice->own ? 0 : (uint64_t)value->integer - (uint64_t)splice->min;
        has_handle &= index < splice->count;
        offset = offset * splice->count + index;
    }
    Request *request = &script->request;
    request->statement =
        value_count < query->value_count ? shorten(script, query, value_count) : &query->statement;
    request->handle = has_handle ? query->first_handle + (int32_t)offset : REQUEST_AS_TEXT;
    request->value_count = value_count;
    request->sink = NULL;
    if (query->send->prefix) {
        request->sink = capture_row;
        script->capturing = query;
        script->captured_rows = 0;
        for (uint32_t i = 0; query->send->capture == CAPTURE_ALL && i < query->send->target_count;
             i++)
            machine->variables[query->send->targets[i]] = value_integer(0);
    }
    return true;
}

static Action sleep_for(Script *script, const Instruction *sleep, Value duration)
{
    if (!machine_convert(&script->machine, sleep->expr, 'd', &duration))
        return (Action){ACTION_FAULT};
    double ns = fmin(fmax(0, duration.real * sleep->operand), 0x1p62);
    return (Action){ACTION_SLEEP, .sleep_ns = (uint64_t)llround(ns)};
}

static bool start_loop(Script *script, const Instruction *loop, Value count)
{
    if (!machine_convert(&script->machine, loop->expr, 'i', &count))
        return false;
    script->loops[loop->operand] = (Loop){0, count.integer};
    return true;
}

static bool check_idle_turns(Script *script, const Instruction *turn, uint32_t idle_turns)
{
    return idle_turns < MAX_IDLE_TURNS ||
           machine_fail(&script->machine, turn->expr,
                        "loops have run %d times, the limit, without sending a statement",
                        MAX_IDLE_TURNS);
}

static bool turn_loop(Script *script, const Instruction *turn, uint32_t idle_turns)
{
    Loop *loop = &script->loops[turn->operand];
    if (loop->turn < loop->count)
        script->machine.variables[turn->variable] = value_integer(++loop->turn);
    else
        script->next = script->program->code + turn->target;
    return check_idle_turns(script, turn, idle_turns);
}

static bool turn_while(Script *script, const Instruction *turn, uint32_t idle_turns)
{
    Loop *loop = &script->loops[turn->operand];
    if (script->assumed_rows - loop->count >= MAX_ASSUMED_ROWS)
        script->next = script->program->code + turn->target;
    if (++loop->turn > MAX_WHILE_TURNS)
        return machine_fail(&script->machine, turn->expr,
                            "this \\while has run %d times, the limit", MAX_WHILE_TURNS);
    return check_idle_turns(script, turn, idle_turns);
}

/* Kept out of run(), so that the instructions that every scenario uses stay cheap. */
G_GNUC_NO_INLINE static bool run_rare(Script *script, const Instruction *now, uint32_t idle_turns)
{
    Machine *machine = &script->machine;
    Value value;
    switch (now->operation) {
    case OP_WHILE:
        script->loops[now->operand] = (Loop){0, script->assumed_rows};
        return true;
    case OP_WHILE_TURN:
        return turn_while(script, now, idle_turns);
    case OP_APPEND:
        return machine_evaluate(machine, now->expr, &value) &&
               array_append(machine, now->variable, value, &now->expr->place);
    case OP_SORT:
        array_sort(machine, now->variable);
        return true;
    case OP_ASSERT:
        if (!machine_evaluate(machine, now->expr, &value))
            return false;
        script->has_failed_assertion = !value_is_true(&value);
        return !script->has_failed_assertion ||
               machine_fail(machine, now->expr, "this does not hold");
    default:
        g_assert(now->operation == OP_ACKNOWLEDGE);
        sequence_acknowledge(machine->sequence, &machine->ticket);
        return true;
    }
}

G_GNUC_NO_INLINE static Action run(Script *script)
{
    Machine *machine = &script->machine;
    uint32_t pushed = 0;
    uint32_t turns = 0;
    for (bool ok = !machine->fault && (!script->capturing || end_capture(script)); ok;) {
        const Instruction *now = script->next++;
        Value value;
        switch (now->operation) {
        case OP_SET:
            if (now->expr->type == EXPR_CONSTANT)
                machine->variables[now->variable] = now->expr->value;
            else if ((ok = machine_evaluate(machine, now->expr, &value)))
                script_assign(script, now->variable, value);
            break;
        case OP_PUSH:
            ok = machine_evaluate(machine, now->expr, &script->values[pushed++]);
            break;
        case OP_PUSH_VARIABLE:
            script->values[pushed] = machine->variables[now->variable];
            if (G_UNLIKELY(value_is_unset(&script->values[pushed++])))
                ok = expr_undefined(now->expr, &machine->fault);
            break;
        case OP_PUSH_COPY:
            if ((ok = machine_evaluate(machine, now->expr, &script->values[pushed])))
                machine_keep(machine, now->operand + pushed, &script->values[pushed]);
            pushed++;
            break;
        case OP_SEND:
            if ((ok = make_request(script, now->query, pushed)))
                return (Action){ACTION_SEND, .request = &script->request};
            break;
        case OP_SLEEP:
            if ((ok = machine_evaluate(machine, now->expr, &value)))
                return sleep_for(script, now, value);
            break;
        case OP_UNLESS:
            if ((ok = machine_evaluate(machine, now->expr, &value)) && !value_is_true(&value))
                script->next = script->program->code + now->target;
            break;
        case OP_JUMP:
            script->next = script->program->code + now->target;
            break;
        case OP_LOOP:
            ok = machine_evaluate(machine, now->expr, &value) && start_loop(script, now, value);
            break;
        case OP_TURN:
            ok = turn_loop(script, now, turns++);
            break;
        case OP_END:
            script->next = now;
            script->request.value_count = pushed;
            return (Action){ACTION_END};
        default:
            /* A sort takes as long as a turn for each value. */
            turns += now->operation == OP_SORT ? (uint32_t)machine->variables[now->variable].integer
                                               : now->operation == OP_WHILE_TURN;
            ok = run_rare(script, now, turns);
            break;
        }
    }
    return (Action){ACTION_FAULT};
}

Action script_next(Script *script)
{
    /* After a transaction's last reply there is usually nothing left to run. */
    if (script->next->operation != OP_END || script->capturing || script->machine.fault)
        return run(script);
    script->request.value_count = 0;
    return (Action){ACTION_END};
}
