/* What a script sends: its text, kinds, handles, and what survives a retry. */
#include "support/rehearsal.h"

#include <setjmp.h>

#include <cmocka.h>

/* The driver, the scenario, and what its first transaction sends, given x=7 and name=abc. */
static const char *const sent[][3] = {
    {"pgsql", "SELECT 1;;\n\n SELECT\n  2", "SELECT 1;\nSELECT\n  2;\n"},
    {"pgsql", "SELECT 1\n\\set y 2\nSELECT :y -- the end", "SELECT 1;\nSELECT 2;\n"},
    {"pgsql", "SELECT :x::int, y::x, a[1:2], :name", "SELECT 7::int, y::x, a[1:2], 'abc';\n"},
    {"pgsql", "SELECT ':x;''', \":x;\" -- :y; '\n/* :y; /* ' */ */ , 1",
     "SELECT ':x;''', \":x;\" \n/* :y; /* ' */ */ , 1;\n"},
    {"pgsql", "DO $$ :y; ' $$; DO $a$ $$; $a$", "DO $$ :y; ' $$;\nDO $a$ $$; $a$;\n"},
    {"pgsql", "SELECT '\\', :x, E'\\';', :x # 1", "SELECT '\\', 7, E'\\';', 7 # 1;\n"},
    {"pgsql", "SELECT a$b$, $${\"a\":1}$$, :x", "SELECT a$b$, $${\"a\":1}$$, 7;\n"},
    {"pgsql", "SELECT '${x}-${name}' FROM t${x}${x}", "SELECT '7-abc' FROM t77;\n"},
    {"pgsql", "/* a; */ /*+ Hint */ SELECT 1; /* b */", "/*+ Hint */ SELECT 1;\n"},
    {"pgsql", "SELECT 1 \\; SELECT :x", "SELECT 1 ; SELECT 7;\n"},
    {"pgsql", "\\verbatim 'SELECT '':x'', ${x};\n-- :y'", "SELECT ':x', ${x};\n-- :y;\n"},
    {"pgsql", "\\if :x < 7\nA\n\\elif :x = 7\nB\n\\elif 1\n:none\n\\else\nD\n\\endif", "B;\n"},
    {"pgsql", "\\repeat 2 as i\n\\repeat :i as j\nS :i :j;\n\\endrepeat\n\\endrepeat",
     "S 1 1;\nS 2 1;\nS 2 2;\n"},
    {"pgsql", "\\sleep 2ms\n\\sleep :x us\n\\SLEEP 1",
     "-- sleep 2 ms\n-- sleep 0.007 ms\n-- sleep 1000 ms\n"},
    {"pgsql", "S :x (\n\\list 3 as i with OR\n\\set t concat('v', :i)\n:t = :i\n\\endlist\n) :x",
     "S 7 ( 'v1' = 1 OR 'v2' = 2 OR 'v3' = 3 ) 7;\n"},
    {"pgsql", "\\set a pattern('\\#')\n\\set b :a\n\\set a concat(:a, :a)\nS :a :b",
     "S '##' '#';\n"},
    {"pgsql", "\\connect\nSET a = :x;\n\\transaction t\nS", "SET a = 7;\nS;\n"},
    {"mysql", "SELECT 'a\\';', `:x;`, @a := :x # :y;\n", "SELECT 'a\\';', `:x;`, @a := 7;\n"},
    {"pgsql",
     "\\let c_pattern 'a'\n\\include sbtest\n\\let pad_pattern 'b'\nS :c_pattern :pad_pattern",
     "S 'a' 'b';\n"},
    {"mysql", "SELECT 1--:x; /*! SET a = ${x} */", "SELECT 1--7;\n/*! SET a = 7 */;\n"},
    {"redis", "# a\n-- b\n  GET a:x:${x}  \n\nSET ${name} :x", "GET a:x:7\nSET abc :x\n"},
    {"redis", "SET \"a ${x}\\x00\\n\\\"\" 'b\\'\\n' \"\"",
     "SET \"a 7\\x00\\x0a\\\"\" \"b'\\\\n\" \"\"\n"},
};

static void statements_are_sent_as_written(G_GNUC_UNUSED void **state)
{
    for (size_t i = 0; i < G_N_ELEMENTS(sent); i++) {
        g_autoptr(Rehearsal) rehearsal =
            rehearsal_new((Casting){sent[i][1], NULL, sent[i][0], "x=7 name=abc"});
        assert_string_equal(rehearsal_print(rehearsal, 1), sent[i][2]);
    }
}

static void statements_are_classed(G_GNUC_UNUSED void **state)
{
    static const struct {
        const char *text;
        StatementKind kind;
        bool seeks_rows, writes;
        const char *driver;
    } cases[] = {
        {"/*+ x */ (select 1)", STATEMENT_READ, true},
        {"WITH a AS (SELECT 1 FOR UPDATE) SELECT replace(b, 'delete', '')", STATEMENT_READ, true},
        {"WITH a AS (DELETE FROM t) SELECT 1", STATEMENT_WRITE, false, true},
        {"UPDATE t SET a = 1", STATEMENT_WRITE, true, true},
        {"\\verbatim '/* select */ insert into t'", STATEMENT_WRITE, false, true},
        {"START TRANSACTION", STATEMENT_BEGIN},
        {"END", STATEMENT_COMMIT},
        {"ROLLBACK", STATEMENT_ROLLBACK},
        {"ROLLBACK TO a", STATEMENT_OTHER},
        {"CALL p()", STATEMENT_OTHER, false, true},
        {"get a", STATEMENT_READ, true, false, "redis"},
        {"SET a b", STATEMENT_WRITE, false, true, "redis"},
        {"LPOP a", STATEMENT_WRITE, true, true, "redis"},
        {"MULTI", STATEMENT_BEGIN, false, false, "redis"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Rehearsal) rehearsal =
            rehearsal_new((Casting){cases[i].text, .driver = cases[i].driver});
        script_begin(rehearsal->script, 1);
        const Statement *statement = rehearsal_send(rehearsal)->statement;
        assert_int_equal(statement->kind, cases[i].kind);
        assert_int_equal(statement->seeks_rows, cases[i].seeks_rows);
        assert_int_equal(rehearsal->info->writes, cases[i].writes);
        assert_int_equal(rehearsal->info->has_transactions, cases[i].kind == STATEMENT_BEGIN);
    }
}

static void only_what_can_be_sent_takes_a_handle(G_GNUC_UNUSED void **state)
{
    static const struct {
        uint32_t handles;
        Casting casting;
    } cases[] = {
        {32 * 5 + 2, {.open = "read_only", .defines = "tables=32"}},
        {32, {.open = "read_only", .defines = "tables=32 skip_trx=on range_selects=off"}},
        {4, {.open = "read_only", .defines = "simple_ranges=0 sum_ranges=0 order_ranges=0"}},
        {0, {.open = "read_only", .as_text = true}},
        {3, {.open = "mixed", .defines = "tables=3 read_pct=100"}},
        {1, {"\\set t :client_id % 3 + 1\nSELECT * FROM t${t}"}},
        {1, {"\\let t concat('t', :client_id)\nSELECT * FROM ${t}"}},
        {6, {"\\set a random(1, 2)\n\\set b random(5, 7)\nSELECT * FROM t${a}, t${b}"}},
        {5, {"\\connect\n\\set t random(1, 5)\n\\transaction a\nSELECT * FROM t${t}"}},
        {0, {"\\set t unique()\n\\unprepared\nSELECT ${t}"}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Rehearsal) rehearsal = rehearsal_new(cases[i].casting);
        assert_int_equal(rehearsal->info->handles, cases[i].handles);
    }
}

static void doubtful_text_gets_a_warning(G_GNUC_UNUSED void **state)
{
    g_autoptr(Rehearsal) rehearsal =
        rehearsal_new((Casting){"\\set a :scale\nSELECT ':a', ':b', '::a', '${HOME}'"});
    assert_string_equal(rehearsal_print(rehearsal, 1), "SELECT ':a', ':b', '::a', '${HOME}';\n");
    const char *const *warnings = rehearsal->info->warnings;
    assert_contains(warnings[0], "test:1:8: :scale is 1");
    assert_contains(warnings[1], "test:2:9: :a is not replaced inside quotes");
    assert_contains(warnings[2], "test:2:28: ${HOME} is sent as it stands");
    assert_null(warnings[3]);
}

static void parameters_are_typed(G_GNUC_UNUSED void **state)
{
    g_autoptr(Rehearsal) rehearsal = rehearsal_new((Casting){
        "\\include sbtest\n\\param table_size 5\n\\param share 0.5\n\\param code '007'\n"
        "\\let own 1\n\\set local 1\nSELECT :local, :own, :free, :word",
        .defines = "tables=1k auto_inc=NO secondary=1 share=2 free=-2.5 word=t local=9 stray=1"});
    g_autofree char *dumped = json_dumps(rehearsal->info->parameters, JSON_COMPACT);
    assert_string_equal(dumped, "{\"tables\":1000,\"table_size\":5,\"auto_inc\":false,"
                                "\"secondary\":true,\"create_secondary\":true,"
                                "\"mysql_storage_engine\":\"innodb\",\"share\":2.0,"
                                "\"code\":\"007\",\"free\":-2.5,\"word\":\"t\"}");
    assert_true(scenario_takes(rehearsal->scenario, "free"));
    assert_true(scenario_takes(rehearsal->scenario, "zipfian_exp"));
    static const char *const others[] = {"local", "own",     "stray", "t",
                                         "row",   "threads", "mysql", ""};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        assert_false(scenario_takes(rehearsal->scenario, others[i]));
}

static void reply(const Request *request, const char *column, const char *text)
{
    g_autofree char *gone_soon = g_strdup(text);
    request->sink(request->sink_data, 1, &column,
                  &(Value){VALUE_TEXT, .length = (uint32_t)strlen(text), .text = gone_soon});
}

static void gset_takes_exactly_one_row(G_GNUC_UNUSED void **state)
{
    for (int rows = 0; rows <= 2; rows++) {
        g_autoptr(Rehearsal) rehearsal = rehearsal_new(
            (Casting){"SELECT max(id) AS Top FROM t \\gset p_\n\\set n :p_top + 1\nS :p_top, :n"});
        script_begin(rehearsal->script, 1);
        const Request *request = rehearsal_send(rehearsal);
        for (int i = 0; i < rows; i++)
            reply(request, "Top", "41");
        if (rows == 1) {
            request = rehearsal_send(rehearsal);
            assert_string_equal(request->values[0].text, "41");
            assert_int_equal(request->values[1].integer, 42);
            assert_null(request->sink);
        } else {
            assert_int_equal(script_next(rehearsal->script).type, ACTION_FAULT);
            script_fault(rehearsal->script, &rehearsal->error);
            assert_contains(rehearsal->error->message, "test:1:1: \\gset needs one row");
        }
    }
}

static void a_redis_miss_sets_null(G_GNUC_UNUSED void **state)
{
    g_autoptr(Rehearsal) rehearsal = rehearsal_new((Casting){
        "GET a \\gset v\n\\if :v IS NULL\nPING\n\\else\nECHO ${v}\n\\endif", NULL, "redis"});
    script_begin(rehearsal->script, 1);
    reply(rehearsal_send(rehearsal), "", "hit");
    assert_string_equal(rehearsal_send(rehearsal)->values[1].text, "hit");
    assert_string_equal(rehearsal_value(rehearsal).text, "GET");
    assert_string_equal(rehearsal_send(rehearsal)->values[0].text, "PING");
}

static void a_retry_starts_from_the_same_state(G_GNUC_UNUSED void **state)
{
    g_autoptr(Rehearsal) rehearsal = rehearsal_new((Casting){
        "\\let n 0\n\\let trail ''\n\\connect\n\\set c random(1, 9)\nSET a = :c;\n\\transaction t\n"
        "\\set n :n + 1\n\\set trail concat(:trail, :n)\n\\set r random(1, 1e15)\n"
        "\\set id next_id()\nS :r, :id, :trail"});
    Script *script = rehearsal->script;
    rehearsal_value(rehearsal);
    int64_t drawn = rehearsal_value(rehearsal).integer;

    script_enter(script, SECTION_CONNECT, 0);
    rehearsal_send(rehearsal);
    script_retry(script, false);
    const Value *values = rehearsal_send(rehearsal)->values;
    assert_int_equal(values[0].integer, drawn);
    assert_int_equal(values[1].integer, 55);
    assert_string_equal(values[2].text, "12");

    script_retry(script, true);
    values = rehearsal_send(rehearsal)->values;
    assert_int_not_equal(values[0].integer, drawn);
    assert_int_equal(values[1].integer, 59);
    assert_string_equal(values[2].text, "12");
}

static void the_last_batch_is_shorter(G_GNUC_UNUSED void **state)
{
    g_autoptr(Rehearsal) rehearsal =
        rehearsal_new((Casting){"\\transaction t batch 3\n\\set t :client_id\nI t${t} "
                                ":batch\n\\list :batch as i\n(:i, :i)\n"
                                "\\endlist\nR :t t${t}"});
    static const char *const shapes[] = {"I t0 ? (?, ?) R ? t0", "I t0 ? (?, ?), (?, ?) R ? t0",
                                         "I t0 ? (?, ?), (?, ?), (?, ?) R ? t0"};
    for (uint32_t left = 4; left > 0; left--) {
        uint32_t events = MIN(left, 3);
        assert_int_equal(script_begin(rehearsal->script, left).events, events);
        const Request *request = rehearsal_send(rehearsal);
        g_autofree char *shape = rehearsal_shape(request);
        assert_string_equal(shape, shapes[events - 1]);
        assert_int_equal(request->value_count, 2 * events + 2);
        assert_int_equal(request->handle, REQUEST_AS_TEXT);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(statements_are_sent_as_written),
        cmocka_unit_test(statements_are_classed),
        cmocka_unit_test(only_what_can_be_sent_takes_a_handle),
        cmocka_unit_test(doubtful_text_gets_a_warning),
        cmocka_unit_test(parameters_are_typed),
        cmocka_unit_test(gset_takes_exactly_one_row),
        cmocka_unit_test(a_redis_miss_sets_null),
        cmocka_unit_test(a_retry_starts_from_the_same_state),
        cmocka_unit_test(the_last_batch_is_shorter),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
