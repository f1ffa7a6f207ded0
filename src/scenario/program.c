/* Compiling a whole scenario, section by section. */
#include "scenario/compiler.h"

#include "scenario/fold.h"

enum { MAX_TABLES = 100000 };

void compile_start_from(Compiler *compiler, const Fact *known, const Items *transaction)
{
    const Program *program = compiler->folding.program;
    compiler->in_transaction = transaction != NULL;
    for (uint32_t i = 0; i < program->variable_count; i++) {
        const Variable *variable = syntax_variable(program->syntax, i);
        bool may_differ = variable->is_set;
        if (known[i].type == FACT_UNSET)
            may_differ = transaction && variable->set_in &&
                         (variable->set_in_several || variable->set_in != transaction);
        else if (transaction)
            may_differ = variable->set_in != NULL;
        compiler->folding.facts[i] = may_differ ? fact_unknown : known[i];
    }
}

void compile_use_facts(Compiler *compiler, const Fact *facts)
{
    memcpy(compiler->folding.facts, facts,
           compiler->folding.program->variable_count * sizeof(Fact));
}

static bool compile_lets(Compiler *compiler)
{
    Program *program = compiler->folding.program;
    const Items *lets = program->syntax->lets;
    for (uint32_t i = 0; i < program->variable_count; i++) {
        const Fact *fact = &compiler->folding.facts[i];
        program->initial[i] = fact->type == FACT_CONSTANT ? fact->value : VALUE_UNSET;
        if (syntax_variable(program->syntax, i)->is_array)
            program->initial[i] = value_integer(0);
    }
    if (!compile_section(compiler, lets, &program->lets))
        return false;
    for (uint32_t i = 0; i < lets->len; i++) {
        const Fact *fact = &compiler->folding.facts[syntax_item(lets, i)->variable];
        if (fact->type != FACT_CONSTANT && !fact->own)
            return compiler_fail(
                compiler, syntax_item(lets, i)->place,
                "\\let may use only parameters and :client_id, and nothing random: use "
                "\\set in a transaction or under \\connect");
    }
    return true;
}

/* A row is columns or, for Redis, one command with a key, outside any block. */
static bool find_columns(Compiler *compiler, const TableSyntax *table, DataTable *data)
{
    Program *program = compiler->folding.program;
    const Items *load = table->load;
    const char **columns = arena_make(program->arena, const char *, load->len + 1);
    data->columns = columns;
    uint32_t words = 0;
    uint32_t commands = 0;
    uint32_t block_end = 0;
    for (uint32_t i = 0; i < load->len; i++) {
        const Item *item = syntax_item(load, i);
        block_end = MAX(block_end, item->end);
        commands += item->type == ITEM_SEND;
        if (item->type == ITEM_SLEEP ||
            (item->send && (program->dialect == DIALECT_SQL || i < block_end || commands > 1)))
            return compiler_fail(compiler, item->place, "this cannot be part of a row of \\load");
        if (item->type == ITEM_VALUE && item->text)
            *columns++ = item->text;
        words += item->type == ITEM_VALUE;
    }
    if (!table->rows || words >= (program->dialect == DIALECT_SQL ? 1U : 2U))
        return true;
    return compiler_fail(compiler, table->rows->place, "\\load needs %s",
                         program->dialect == DIALECT_SQL ? "a \\column" : "a command with a key");
}

static bool name_table(Compiler *compiler, const TableSyntax *table, DataTable *data,
                       GHashTable *names)
{
    Value name;
    if (!fold_constant(&compiler->folding, table->name, 't', "a table's name", &name))
        return false;
    data->name = name.text;
    bool is_sql = compiler->folding.program->dialect == DIALECT_SQL;
    bool is_valid = name.length > 0;
    for (const char *c = name.text; is_sql && *c; c++)
        is_valid &= g_ascii_isalnum(*c) || strchr("_.$", *c) || *c & 0x80;
    if (!is_valid)
        return compiler_fail(compiler, table->name->place,
                             "'%s' is no table name: use letters, digits and _", name.text);
    return g_hash_table_add(names, (void *)name.text) ||
           compiler_fail(compiler, table->name->place, "there is already a table '%s'", name.text);
}

static bool compile_table_code(Compiler *compiler, const TableSyntax *table, const Fact *given,
                               Range numbers, TableCode *code)
{
    const Items *parts[] = {table->create, table->load, table->finish};
    uint32_t *entries[] = {&code->create, &code->load, &code->finish};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        compile_start_from(compiler, given, NULL);
        compiler->folding.facts[table->variable] = fact_integer(numbers);
        if (parts[i] == table->load)
            compiler->folding.facts[VARIABLE_ROW] = fact_integer((Range){1, INT64_MAX});
        if (!compile_section(compiler, parts[i], entries[i]))
            return false;
    }
    return true;
}

static bool compile_tables(Compiler *compiler, const Fact *given)
{
    Folding *folding = &compiler->folding;
    Program *program = folding->program;
    g_autoptr(GArray) tables = g_array_new(FALSE, FALSE, sizeof(DataTable));
    g_autoptr(GArray) codes = g_array_new(FALSE, FALSE, sizeof(TableCode));
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < program->syntax->tables->len; i++) {
        const TableSyntax *table = g_ptr_array_index(program->syntax->tables, i);
        DataTable data = {.key = table->key};
        TableCode code = {.variable = table->variable};
        int64_t copies;
        compile_use_facts(compiler, given);
        if (!fold_count(folding, table->copies, "the number of tables",
                        (Range){0, MAX_TABLES - (int64_t)tables->len}, &copies) ||
            !find_columns(compiler, table, &data) ||
            (copies && !compile_table_code(compiler, table, given, (Range){1, copies}, &code)))
            return false;
        compile_use_facts(compiler, given);
        for (code.number = 1; code.number <= copies; code.number++) {
            int64_t rows = 0;
            folding->facts[table->variable] = fact_constant(value_integer(code.number));
            if (!name_table(compiler, table, &data, names) ||
                (table->rows && !fold_count(folding, table->rows, "the number of rows",
                                            (Range){0, INT64_MAX}, &rows)))
                return false;
            data.rows = (uint64_t)rows;
            g_array_append_val(tables, data);
            g_array_append_val(codes, code);
        }
    }
    program->info.tables =
        arena_keep(program->arena, g_array_steal(tables, &program->info.table_count));
    program->tables = arena_keep(program->arena, g_array_steal(codes, NULL));
    return true;
}

static bool compile_checks(Compiler *compiler, const Fact *given)
{
    Program *program = compiler->folding.program;
    const GPtrArray *all = program->syntax->checks;
    DataCheck *checks = arena_make(program->arena, DataCheck, all->len);
    uint32_t *entries = arena_make(program->arena, uint32_t, all->len);
    program->info.checks = checks;
    program->checks = entries;
    for (guint i = 0; i < all->len; i++) {
        const CheckSyntax *check = g_ptr_array_index(all, i);
        compile_start_from(compiler, given, NULL);
        if (!compile_section(compiler, check->items, &entries[program->info.check_count]))
            return false;
        /* One that the parameters have left empty could not fail. */
        if (compiler->has_acted)
            checks[program->info.check_count++] = (DataCheck){check->name, check->text};
    }
    return true;
}

/* A retry must find these as its transaction first did. */
static void find_carried(Program *program)
{
    uint32_t *carried = arena_make(program->arena, uint32_t, program->variable_count);
    for (uint32_t i = 0; i < program->variable_count; i++) {
        const Variable *variable = syntax_variable(program->syntax, i);
        if (variable->set_in && variable->is_input)
            carried[program->carried_count++] = i;
    }
    program->carried = carried;
}

static bool check_writes_can_commit(const Compiler *compiler)
{
    return !compiler->begin || compiler->may_end_block || !compiler->folding.program->info.writes ||
           compiler_fail(compiler, compiler->begin->place,
                         "nothing ends the transaction that begins here, so its writes would be "
                         "counted and never kept: add a COMMIT, or on Redis an EXEC");
}

static bool compile_all(Compiler *compiler, const ProgramSetup *setup)
{
    Folding *folding = &compiler->folding;
    Program *program = folding->program;
    size_t facts_size = program->variable_count * sizeof(Fact);
    if (!parameters_bind(folding, setup) || !compile_lets(compiler))
        return false;
    g_autofree Fact *given = g_memdup2(folding->facts, facts_size);
    g_autofree Fact *connected = NULL;
    for (size_t section = 0; section < G_N_ELEMENTS(program->sections); section++) {
        compile_start_from(compiler, given, NULL);
        if (!compile_section(compiler, program->syntax->sections[section],
                             &program->sections[section]))
            return false;
        if (section == SECTION_CONNECT)
            connected = g_memdup2(folding->facts, facts_size);
    }
    find_carried(program);
    return compile_transactions(compiler, given, connected) && check_writes_can_commit(compiler) &&
           compile_tables(compiler, given) && compile_checks(compiler, given);
}

static const char *name_distribution(const Syntax *syntax, Distribution given)
{
    if (!syntax->draws_keys && syntax->distribution)
        return syntax->distribution;
    if (!syntax->draws_keys && syntax->draws_skewed && given == DISTRIBUTION_UNIFORM)
        return "own";
    return distribution_names[given];
}

Program *program_compile(const Scenario *scenario, const ProgramSetup *setup, GError **error)
{
    const Syntax *syntax = scenario_syntax(scenario, setup->backslash_escapes, error);
    if (!syntax)
        return NULL;
    g_autoptr(Program) program = g_new0(Program, 1);
    program->syntax = syntax;
    program->dialect = scenario_dialect(scenario);
    program->connections = MAX(1, setup->connections);
    program->arena = arena_new();
    program->info.parameters = program->parameters = json_object();
    program->info.given = program->given = json_deep_copy(setup->parameters);
    program->info.distribution = name_distribution(syntax, setup->distribution);
    program->info.draws_keys = syntax->draws_keys;
    program->buffer_count = program->variable_count = syntax->variables->len;
    program->initial = arena_make(program->arena, Value, program->variable_count);

    g_autofree Fact *facts = g_new0(Fact, program->variable_count);
    g_autoptr(GPtrArray) warnings = g_ptr_array_new();
    g_autoptr(GPtrArray) prepared = g_ptr_array_new();
    g_autoptr(GArray) code = g_array_new(FALSE, FALSE, sizeof(Instruction));
    g_autoptr(GArray) segments = g_array_new(FALSE, FALSE, sizeof(Segment));
    g_autoptr(GArray) splices = g_array_new(FALSE, FALSE, sizeof(Splice));
    g_autoptr(GArray) statements = g_array_new(FALSE, FALSE, sizeof(ProgramStatement));
    g_autoptr(GString) text = g_string_new(NULL);
    Compiler compiler = {
        .folding = {.program = program, .facts = facts, .warnings = warnings, .error = error},
        .prepared = setup->prepared && program->dialect == DIALECT_SQL,
        .only_data = setup->only_data,
        .code = code,
        .prepared_queries = prepared,
        .statements = statements,
        .text = text,
        .segments = segments,
        .splices = splices};
    if (!compile_all(&compiler, setup))
        return NULL;

    g_ptr_array_add(warnings, NULL);
    program->info.warnings = arena_keep(program->arena, g_ptr_array_steal(warnings, NULL));
    program->prepared =
        arena_keep(program->arena, g_ptr_array_steal(prepared, &program->prepared_count));
    program->info.statements =
        arena_keep(program->arena, g_array_steal(statements, &program->info.statement_count));
    program->code = arena_keep(program->arena, g_array_steal(code, NULL));
    return g_steal_pointer(&program);
}

void program_free(Program *program)
{
    if (!program)
        return;
    json_decref(program->parameters);
    json_decref(program->given);
    g_ptr_array_unref(program->arena);
    g_free(program);
}

const ProgramInfo *program_info(const Program *program)
{
    return &program->info;
}
