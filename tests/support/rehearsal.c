#include "support/rehearsal.h"

#include <setjmp.h>

#include <cmocka.h>

enum { CONNECTIONS = 4, UNIQUE_BASE = 1000, LARGEST_ID = 50 };

static json_t *parse_defines(const char *defines)
{
    json_t *parameters = json_object();
    g_auto(GStrv) pairs = g_strsplit(defines ? defines : "", " ", -1);
    for (char **pair = pairs; *pair; pair++) {
        g_auto(GStrv) sides = g_strsplit(*pair, "=", 2);
        json_object_set_new(parameters, sides[0], json_string(sides[1]));
    }
    return parameters;
}

Rehearsal *rehearsal_try(Casting casting)
{
    const char *driver = casting.driver ? casting.driver : "pgsql";
    Dialect dialect = g_str_equal(driver, "redis") ? DIALECT_COMMANDS : DIALECT_SQL;
    g_autoptr(json_t) parameters = parse_defines(casting.defines);
    ProgramSetup setup = {driver,           g_str_equal(driver, "mysql"),
                          parameters,       casting.distribution,
                          !casting.as_text, CONNECTIONS,
                          casting.seed};
    Rehearsal *new = g_new0(Rehearsal, 1);
    new->printed = g_string_new(NULL);
    new->scenario = casting.text ? scenario_from_text("test", casting.text, dialect, &new->error)
                                 : scenario_open(casting.open, dialect, &new->error);
    if (new->scenario && (new->program = program_compile(new->scenario, &setup, &new->error))) {
        new->info = program_info(new->program);
        new->script =
            script_new(new->program, &(ScriptSetup){casting.client_id, casting.client_id,
                                                    CONNECTIONS, UNIQUE_BASE, LARGEST_ID});
        script_seed(new->script, casting.seed);
    }
    return new;
}

Rehearsal *rehearsal_new(Casting casting)
{
    Rehearsal *new = rehearsal_try(casting);
    if (new->error)
        fail_msg("%s", new->error->message);
    return new;
}

void rehearsal_free(Rehearsal *rehearsal)
{
    script_free(rehearsal->script);
    program_free(rehearsal->program);
    scenario_free(rehearsal->scenario);
    g_clear_error(&rehearsal->error);
    g_string_free(rehearsal->printed, TRUE);
    g_free(rehearsal);
}

const char *rehearsal_print(Rehearsal *rehearsal, uint64_t transactions)
{
    g_string_truncate(rehearsal->printed, 0);
    if (!rehearsal->error &&
        script_print(rehearsal->script, transactions, rehearsal->printed, &rehearsal->error))
        return rehearsal->printed->str;
    assert_int_equal(error_status(rehearsal->error), STATUS_USAGE);
    return rehearsal->error->message;
}

const Request *rehearsal_send(Rehearsal *rehearsal)
{
    Action action = script_next(rehearsal->script);
    if (action.type == ACTION_FAULT && !script_fault(rehearsal->script, &rehearsal->error))
        fail_msg("%s", rehearsal->error->message);
    assert_int_equal(action.type, ACTION_SEND);
    return action.request;
}

Value rehearsal_value(Rehearsal *rehearsal)
{
    script_begin(rehearsal->script, 1);
    return rehearsal_send(rehearsal)->values[0];
}

char *rehearsal_shape(const Request *request)
{
    GString *shape = g_string_new(NULL);
    const Value *splice = request->splices;
    for (const Segment *segment = request->statement->segments;; segment++) {
        g_string_append_len(shape, segment->text, (gssize)segment->length);
        if (segment->then == HOLE_NONE)
            return g_string_free(shape, FALSE);
        char scratch[VALUE_DIGITS];
        size_t length;
        g_string_append(
            shape, segment->then == HOLE_VALUE ? "?" : value_to_text(splice++, scratch, &length));
    }
}

void assert_contains(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("expected to find\n%s\nin\n%.2000s", part, text);
}
