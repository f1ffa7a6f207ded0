/* libFuzzer's entry: any text is refused with a message, or compiles to a program that runs. The
 * first byte picks the dialect, the quoting and the protocol. scripts/fuzz builds it. */
#include "scenario/script.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { CONNECTIONS = 3, MAX_ACTIONS = 50, MAX_TRIED = 8 };

static void check_refusal(GError *error)
{
    g_assert(error_status(error) == STATUS_USAGE);
    g_assert(g_utf8_validate(error->message, -1, NULL));
    g_error_free(error);
}

/* The statement's text with its splices, after a check that its holes match its values. */
static char *shape_of(const Request *request)
{
    GString *shape = g_string_new(NULL);
    uint32_t values = 0;
    const Value *splice = request->splices;
    for (const Segment *segment = request->statement->segments;; segment++) {
        g_assert(strlen(segment->text) == segment->length);
        g_string_append(shape, segment->text);
        if (segment->then == HOLE_NONE)
            break;
        char scratch[VALUE_DIGITS];
        size_t length;
        values += segment->then == HOLE_VALUE;
        g_string_append(
            shape, segment->then == HOLE_VALUE ? "?" : value_to_text(splice++, scratch, &length));
    }
    g_assert(values == request->value_count);
    return g_string_free(shape, FALSE);
}

static void check_request(const Request *request, const ProgramInfo *info, Script *preparing)
{
    g_assert(request->value_count <= info->max_values);
    if (request->statement->segments) {
        g_autofree char *sent = shape_of(request);
        if (request->handle != REQUEST_AS_TEXT) {
            g_assert((uint32_t)request->handle < info->handles);
            g_autofree char *prepared =
                shape_of(script_handle(preparing, (uint32_t)request->handle));
            g_assert(g_str_equal(sent, prepared));
        }
    }
    if (request->sink)
        request->sink(request->sink_data, 2, (const char *[]){"id", "c"},
                      (Value[]){{VALUE_INT, .integer = 7}, {VALUE_TEXT, .length = 1, .text = "x"}});
}

static void run(Script *script, const ProgramInfo *info, Script *preparing)
{
    for (int i = 0; i < MAX_ACTIONS; i++) {
        Action action = script_next(script);
        GError *error = NULL;
        if (action.type == ACTION_SEND)
            check_request(action.request, info, preparing);
        else if (action.type == ACTION_FAULT && !script_fault(script, &error))
            check_refusal(error);
        if (action.type == ACTION_END || action.type == ACTION_FAULT)
            return;
    }
}

static void exercise(const Program *program)
{
    const ProgramInfo *info = program_info(program);
    ScriptSetup setup = {1, 1, CONNECTIONS};
    g_autoptr(Script) script = script_new(program, &setup);
    g_autoptr(Script) preparing = script_new(program, &setup);
    script_enter(script, SECTION_CONNECT, 0);
    Action action = {ACTION_SEND};
    for (int i = 0; i < MAX_ACTIONS && action.type != ACTION_END; i++)
        if ((action = script_next(script)).type == ACTION_SEND)
            check_request(action.request, info, preparing);
    for (uint64_t i = 1; action.type == ACTION_END && i <= MAX_TRIED; i++) {
        if (info->waits)
            script_wait(script);
        script_begin(script, i);
        run(script, info, preparing);
        script_retry(script, i % 2);
        run(script, info, preparing);
    }
    for (size_t table = 0; table < MIN(info->table_count, MAX_TRIED); table++) {
        for (Section section = SECTION_PREPARE; section <= SECTION_CLEANUP; section++) {
            script_enter(script, section, table);
            run(script, info, preparing);
        }
        if (info->tables[table].rows)
            script_row(script, table, 1);
    }
    for (size_t check = 0; check < MIN(info->check_count, MAX_TRIED); check++) {
        script_enter_check(script, check);
        run(script, info, preparing);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 1 || !g_utf8_validate_len((const char *)data + 1, size - 1, NULL))
        return 0;
    g_autofree char *text = g_strndup((const char *)data + 1, size - 1);
    Dialect dialect = data[0] & 4 ? DIALECT_COMMANDS : DIALECT_SQL;
    ProgramSetup setup = {data[0] & 1 ? "mysql" : "pgsql", data[0] & 1, .prepared = data[0] & 2,
                          .connections = CONNECTIONS};

    /* A stored scenario reads no file, so the fuzzer cannot wander over this machine's. */
    g_autoptr(json_t) stored =
        json_pack("{ss ss ss s{ss ss ss}}", "name", "fuzz", "dialect",
                  dialect == DIALECT_SQL ? "sql" : "redis", "main", "fuzz", "files", "fuzz", text,
                  "part", "\\set p 1\n", "rows.csv", text);
    GError *error = NULL;
    g_autoptr(Scenario) scenario = scenario_from_json(stored, &error);
    g_autoptr(Program) program = scenario ? program_compile(scenario, &setup, &error) : NULL;
    if (program)
        exercise(program);
    else
        check_refusal(error);
    return 0;
}
