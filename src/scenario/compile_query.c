/* Statements: their segments, and the prepared handles that their splices need. */
#include "scenario/compiler.h"

/* Both protocols count a statement's values in 16 bits. */
enum { MAX_HANDLES = 100000, MAX_VALUES = 65535 };

static Segment *segment_at(const Compiler *compiler, uint32_t index)
{
    return (Segment *)(void *)compiler->segments->data + index;
}

static void end_segment(Compiler *compiler, Hole then)
{
    GString *text = compiler->text;
    Segment segment = {arena_text(compiler->folding.program->arena, text->str, text->len),
                       text->len, then};
    g_array_append_val(compiler->segments, segment);
    g_string_truncate(text, 0);
}

bool compile_value(Compiler *compiler, const Item *item)
{
    Program *program = compiler->folding.program;
    Fact fact;
    const Expr *value = fold(&compiler->folding, item->expr, &fact);
    if (!value)
        return false;
    Instruction push = {value->type == EXPR_VARIABLE ? OP_PUSH_VARIABLE : OP_PUSH, value->variable,
                        .expr = value};
    bool is_column = item->text != NULL;
    if (compiler->in_list || is_column)
        push.operation = OP_PUSH_COPY;
    if (is_column)
        push.operand = program->buffer_count++ - compiler->value_count;
    compile_emit(compiler, push);
    compiler->value_count++;
    program->info.max_values = MAX(program->info.max_values, compiler->value_count);
    if (program->dialect == DIALECT_SQL && !is_column)
        end_segment(compiler, HOLE_VALUE);
    return true;
}

static bool is_defined(const Compiler *compiler, uint32_t variable)
{
    return variable != NO_VARIABLE && compiler->folding.facts[variable].type != FACT_UNSET;
}

void compile_mention(Compiler *compiler, const Item *item)
{
    if (is_defined(compiler, syntax_find(compiler->folding.program->syntax, item->text)))
        fold_warn(&compiler->folding, item->place,
                  ":%s is not replaced inside quotes: drop the quotes, or write ${%s}", item->text,
                  item->text);
}

static bool splice_constant(Compiler *compiler, const Expr *constant)
{
    Machine machine = {0};
    if (!machine_check_splice(&machine, constant, &constant->value)) {
        g_propagate_error(compiler->folding.error, machine.fault);
        return false;
    }
    char scratch[VALUE_DIGITS];
    size_t length;
    g_string_append(compiler->text, value_to_text(&constant->value, scratch, &length));
    return compiler->text->len <= EXPR_MAX_TEXT ||
           compiler_fail(compiler, constant->place, "the statement passes the limit of %d MiB",
                         EXPR_MAX_TEXT >> 20);
}

bool compile_splice(Compiler *compiler, const Item *item)
{
    const Variable *variable =
        syntax_variable(compiler->folding.program->syntax, item->expr->variable);
    if (item->text && !is_defined(compiler, item->expr->variable) && !variable->is_set) {
        fold_warn(&compiler->folding, item->place,
                  "%s is sent as it stands, as there is no such variable: give it with -D",
                  item->text);
        g_string_append(compiler->text, item->text);
        return true;
    }
    Fact fact;
    Splice splice = {fold(&compiler->folding, item->expr, &fact)};
    if (!splice.expr)
        return false;
    if (fact.type == FACT_CONSTANT)
        return splice_constant(compiler, splice.expr);
    if (compiler->in_list)
        return compiler_fail(compiler, item->place,
                             "in a \\list, ${...} takes only a constant: write :%s",
                             variable->name);
    uint64_t span = (uint64_t)fact.range.max - (uint64_t)fact.range.min;
    splice.own = fact.own;
    splice.min = fact.range.min;
    splice.count = fact.own                                          ? 1
                   : fact.type == FACT_INTEGER && span < MAX_HANDLES ? (uint32_t)span + 1
                                                                     : 0;
    g_array_append_val(compiler->splices, splice);
    end_segment(compiler, HOLE_SPLICE);
    return true;
}

/* Splices are read when the statement is sent, which is after the list has run. */
static bool check_splices_unchanged(Compiler *compiler, const Item *list)
{
    for (guint i = 0; i < compiler->splices->len; i++) {
        const Expr *spliced = ((const Splice *)(void *)compiler->splices->data)[i].expr;
        for (const Item *item = list; item->type != ITEM_ENDLOOP; item++)
            if (item->variable == spliced->variable)
                return compiler_fail(compiler, item->place,
                                     "the \\list changes :%s, which its statement splices before "
                                     "it: use another name in the list",
                                     spliced->value.text);
    }
    return true;
}

bool compile_list_text(Compiler *compiler, const Item *list, ListStart start, const Fact *count)
{
    bool is_sql = compiler->folding.program->dialect == DIALECT_SQL;
    uint32_t holes = compiler->value_count - compiler->values_before_list;
    if (!check_splices_unchanged(compiler, list))
        return false;
    if (!holes)
        return compiler_fail(compiler, list->place, "this \\list holds no %s",
                             is_sql ? ":name" : "word");
    if (!fact_is_integer(count) || count->range.min < 1 ||
        count->range.max > (MAX_VALUES - (int64_t)compiler->value_count) / holes + 1)
        return compiler_fail(compiler, list->place,
                             "a \\list needs a length that is known to be at least 1, and to keep "
                             "its statement within %d values",
                             MAX_VALUES);
    if (!is_sql) {
        compiler->value_count += holes * ((uint32_t)count->range.max - 1);
        return true;
    }

    /* Between two turns lie the body's last text, the separator and the body's first text. */
    const char *space = g_ascii_isalpha(*list->text) ? " " : "";
    char *joint = g_strconcat(compiler->text->str, space, list->text,
                              segment_at(compiler, start.segment)->text + start.text_length, NULL);
    Segment first = {arena_keep(compiler->folding.program->arena, joint), strlen(joint),
                     HOLE_VALUE};
    for (uint32_t i = holes; i < holes * (uint32_t)count->range.max; i++) {
        Segment next = i % holes ? *segment_at(compiler, start.segment + i % holes) : first;
        g_array_append_val(compiler->segments, next);
        compiler->value_count++;
    }
    if (count->type != FACT_CONSTANT)
        compiler->varying_end = compiler->segments->len;
    return true;
}

static bool assign_handles(Compiler *compiler, Query *query)
{
    ProgramInfo *info = &compiler->folding.program->info;
    uint64_t texts = 1;
    for (uint32_t i = 0; i < query->splice_count; i++) {
        const Splice *splice = &query->splices[i];
        const char *name = splice->expr->value.text;
        texts *= splice->count;
        if (!texts || info->handles + texts > MAX_HANDLES)
            return compiler_fail(compiler, splice->expr->place,
                                 "${%s} may take too many values to prepare a statement for each "
                                 "(the limit is %d): bind it as :%s, put \\unprepared before the "
                                 "statement, or use --protocol text",
                                 name, MAX_HANDLES, name);
    }
    if (query->value_count > MAX_VALUES)
        return compiler_fail(compiler, query->place,
                             "more values than the limit of %d: use --protocol text", MAX_VALUES);
    query->first_handle = (int32_t)info->handles;
    info->handles += (uint32_t)texts;
    g_ptr_array_add(compiler->prepared_queries, query);
    return true;
}

bool compile_send(Compiler *compiler, const Item *item)
{
    Program *program = compiler->folding.program;
    if (item->send->statement.pipeline && !compiler->folding.facts[VARIABLE_PGSQL].value.truth)
        return compiler_fail(compiler, item->place,
                             "only PostgreSQL has pipelines: put this one under \\if :pgsql");
    Query *query = arena_make(program->arena, Query, 1);
    *query = (Query){item->send->statement, item->send,
                     item->place,           .splice_count = compiler->splices->len,
                     compiler->value_count, REQUEST_AS_TEXT};
    if (program->dialect == DIALECT_SQL) {
        end_segment(compiler, HOLE_NONE);
        if (compiler->varying_end) {
            query->tail_segments = compiler->segments->len - compiler->varying_end;
            program->max_segments = MAX(program->max_segments, compiler->segments->len);
        }
        query->statement.segments =
            arena_keep(program->arena, g_array_steal(compiler->segments, NULL));
    }
    if (query->splice_count)
        query->splices = arena_keep(program->arena, g_array_steal(compiler->splices, NULL));
    program->max_splices = MAX(program->max_splices, query->splice_count);
    program->info.max_values = MAX(program->info.max_values, query->value_count);
    compiler->value_count = compiler->varying_end = 0;
    compiler->has_acted = true;
    compile_emit(compiler, (Instruction){OP_SEND, .query = query});
    if (!compiler->in_transaction)
        return true;

    query->statement.number = compiler->statements->len;
    ProgramStatement listed = {program->info.kind_count, query->statement.source};
    g_array_append_val(compiler->statements, listed);
    program->info.writes |= item->send->statement.may_write;
    program->info.adds_rows |= query->statement.may_write && !query->statement.seeks_rows;
    StatementKind kind = query->statement.kind;
    program->info.has_transactions |= kind == STATEMENT_BEGIN;
    if (kind == STATEMENT_BEGIN)
        compiler->begin = item;
    compiler->may_end_block |= kind == STATEMENT_COMMIT || kind == STATEMENT_ROLLBACK ||
                               (kind == STATEMENT_OTHER && item->send->statement.may_write) ||
                               item->send->is_compound || item->send->statement.pipeline;
    return !compiler->prepared || item->send->as_text || query->tail_segments ||
           assign_handles(compiler, query);
}
