/* The parts of the language that model an application, and the standard workloads built on them. */
#include "support/rehearsal.h"

#include <math.h>
#include <setjmp.h>

#include <cmocka.h>

static void assert_prints(const char *driver, const char *text, uint64_t count,
                          const char *expected)
{
    g_autoptr(Rehearsal) rehearsal = rehearsal_new((Casting){text, .driver = driver});
    assert_string_equal(rehearsal_print(rehearsal, count), expected);
}

static void reply(const Request *request, const char *column, const char *text)
{
    request->sink(request->sink_data, 1, &column,
                  &(Value){VALUE_TEXT, .length = (uint32_t)strlen(text), .text = text});
}

/* Within four standard errors. */
static void assert_share(double count, double total, double expected)
{
    if (fabs(count / total - expected) > 4 * sqrt(expected * (1 - expected) / total))
        fail_msg("%.0f of %.0f is not a share of %g", count, total, expected);
}

static void a_function_takes_its_values_once(G_GNUC_UNUSED void **state)
{
    assert_prints("pgsql",
                  "\\function same(n) :n = :n\n\\function less(a, b) :a - :b\n\\set n 7\n"
                  "\\set x same(random(1, 1e9))\n\\set u unique()\n"
                  "\\set y less(:u, less(:u, :n))\nSELECT :x, :y, :n",
                  1, "SELECT true, 7, 7;\n");
    g_autoptr(Rehearsal) bounded =
        rehearsal_new((Casting){"\\function up(n) :n + 1\n\\set t up(choice(1, 3))\nSELECT ${t}"});
    assert_int_equal(bounded->info->handles, 3);
}

static void a_loop_runs_while_its_condition_holds(G_GNUC_UNUSED void **state)
{
    assert_prints("pgsql",
                  "\\set n 1\n\\while :n < 5\nSELECT :n;\n\\set n :n * 2\n\\endwhile\nSELECT -:n",
                  1, "SELECT 1;\nSELECT 2;\nSELECT 4;\nSELECT -8;\n");
    g_autoptr(Rehearsal) waiting = rehearsal_new(
        (Casting){"\\set more 1\n\\while :more\nSELECT 0 AS more \\gset\n\\endwhile\nSELECT 2"});
    assert_contains(rehearsal_print(waiting, 1), "SELECT 2;");
}

static void an_array_is_filled_sorted_and_emptied(G_GNUC_UNUSED void **state)
{
    assert_prints(
        "redis",
        "\\repeat 5 as i\n\\append a nth(:i, 'b', '10', 9, 'a', 2.5)\n\\endrepeat\n\\sort a\n"
        "\\set n count(:a)\nRPUSH ${n}\n\\list 5 as i\n\\set v :a[:i]\n${v}\n\\endlist end",
        2, "RPUSH 5 2.5 9 10 a b end\nRPUSH 5 2.5 9 10 a b end\n");
}

static void a_reply_may_have_no_row_or_many(G_GNUC_UNUSED void **state)
{
    g_autoptr(Rehearsal) rehearsal = rehearsal_new(
        (Casting){"\\set a 'none'\nSELECT a FROM t \\aset\nSELECT id FROM t \\gather\n"
                  "\\set n count(:id)\n\\set last :id[:n]\nSELECT :a, :n, :last"});
    for (int rows = 3; rows > 1; rows--) {
        script_begin(rehearsal->script, 1);
        const Request *request = rehearsal_send(rehearsal);
        if (rows == 3)
            reply(request, "a", "some");
        request = rehearsal_send(rehearsal);
        for (int i = 0; i < rows; i++)
            reply(request, "ID", (const char *[]){"x", "y", "z"}[i]);
        const Value *values = rehearsal_send(rehearsal)->values;
        assert_string_equal(values[0].text, rows == 3 ? "some" : "none");
        assert_int_equal(values[1].integer, rows);
        assert_string_equal(values[2].text, rows == 3 ? "z" : "y");
    }
}

static void a_gather_empties_no_array_that_it_only_names(G_GNUC_UNUSED void **state)
{
    g_autoptr(Rehearsal) rehearsal =
        rehearsal_new((Casting){"SELECT id FROM a \\gather\n"
                                "SELECT price FROM b WHERE id > 0 \\gather\n"
                                "SELECT id AS other FROM c \\gather\n"
                                "\\set n count(:id) + count(:price) + count(:other)\nSELECT :n"});
    script_begin(rehearsal->script, 1);
    reply(rehearsal_send(rehearsal), "id", "7");
    reply(rehearsal_send(rehearsal), "price", "8");
    reply(rehearsal_send(rehearsal), "other", "9");
    assert_int_equal(rehearsal_send(rehearsal)->values[0].integer, 3);
}

static void of_two_columns_with_one_name_the_last_is_gathered(G_GNUC_UNUSED void **state)
{
    g_autoptr(Rehearsal) rehearsal = rehearsal_new((Casting){
        "SELECT * FROM a, b \\gather\n\\set n count(:id)\n\\set first :id[1]\nSELECT :n, :first"});
    script_begin(rehearsal->script, 1);
    const Request *request = rehearsal_send(rehearsal);
    request->sink(request->sink_data, 2, (const char *[]){"id", "id"},
                  (Value[]){{VALUE_INT, .integer = 7}, {VALUE_INT, .integer = 8}});
    const Value *values = rehearsal_send(rehearsal)->values;
    assert_int_equal(values[0].integer, 1);
    assert_int_equal(values[1].integer, 8);
}

static void a_list_keeps_the_values_before_it(G_GNUC_UNUSED void **state)
{
    assert_prints("pgsql",
                  "\\set v concat('a', unique())\nSELECT :v,\n\\list 1\n"
                  "\\set v concat('b', unique())\n:v\n\\endlist",
                  1, "SELECT 'a1000', 'b1004';\n");
    g_autoptr(Rehearsal) varying = rehearsal_new((Casting){
        "\\set n random(1, 3)\nMGET ${n}\n\\list :n as i\nk${i}\n\\endlist", .driver = "redis"});
    for (int i = 0; i < 20; i++) {
        script_begin(varying->script, 1);
        const Request *request = rehearsal_send(varying);
        assert_int_equal(request->value_count, 2 + request->values[1].integer);
    }
}

static void the_time_a_uuid_and_a_choice(G_GNUC_UNUSED void **state)
{
    g_autoptr(Rehearsal) rehearsal =
        rehearsal_new((Casting){"\\set t now()\n\\set us unix_time_us()\n\\set id uuid()\n"
                                "\\set c choice('a', 'b', 'b', 'b')\nSELECT :t, :us, :id, :c"});
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    int firsts = 0;
    for (int i = 0; i < 400; i++) {
        int64_t before_us = g_get_real_time();
        script_seed(rehearsal->script, (uint64_t)i / 2);
        script_begin(rehearsal->script, 1);
        const Value *values = rehearsal_send(rehearsal)->values;
        g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(values[0].text, utc);
        assert_in_range(g_date_time_to_unix(time), before_us / G_USEC_PER_SEC,
                        g_get_real_time() / G_USEC_PER_SEC);
        assert_in_range(values[1].integer, before_us, g_get_real_time());
        assert_true(g_uuid_string_is_valid(values[2].text) && values[2].text[14] == '4');
        assert_true(g_hash_table_add(seen, g_strdup(values[2].text)));
        firsts += i % 2 && *values[3].text == 'a';
    }
    assert_share(firsts, 200, 0.25);
}

static void groups_run_their_own_transactions(G_GNUC_UNUSED void **state)
{
    for (uint32_t client = 0; client < 4; client++) {
        g_autoptr(Rehearsal) rehearsal = rehearsal_new((Casting){
            "\\transaction w when :client_id < 1\nSELECT 1;\n\\transaction all\nSELECT 2;\n"
            "\\transaction r when :client_id >= 2 weight 3\nSELECT 3;",
            .client_id = client});
        unsigned kinds = 0;
        for (int i = 0; i < 100; i++)
            kinds |= 1U << script_begin(rehearsal->script, 1).kind;
        assert_int_equal(kinds, client == 0 ? 3 : client == 1 ? 2 : 6);
    }
}

static void mixed_files_share_their_weights_and_tables(G_GNUC_UNUSED void **state)
{
    g_autoptr(Rehearsal) rehearsal =
        rehearsal_new((Casting){"\\include mixed weight 1\n\\include oltp_delete weight 4"});
    assert_int_equal(rehearsal->info->table_count, 1);
    double counts[3] = {0};
    for (int i = 0; i < 10000; i++)
        counts[script_begin(rehearsal->script, 1).kind]++;
    assert_share(counts[0], 10000, 0.1);
    assert_share(counts[2], 10000, 0.8);
}

static void the_sequence_is_done_only_without_a_gap(G_GNUC_UNUSED void **state)
{
    g_autofree Sequence *sequence = sequence_new();
    SequenceTicket slow = {0}, fast = {0};
    int64_t number;
    assert_false(sequence_done(sequence, &number));
    sequence_start(sequence, 100);
    sequence_start(sequence, 5);
    for (int lap = 0; lap < 2; lap++) {
        int64_t first = 100 + lap * (SEQUENCE_WINDOW + 1);
        assert_true(sequence_take(sequence, &slow, &number) && number == first);
        while (sequence_take(sequence, &fast, &number))
            sequence_acknowledge(sequence, &fast);
        assert_true(sequence_done(sequence, &number) && number == first - 1);
        assert_true(sequence_take(sequence, &slow, &number) && number == first);
        sequence_acknowledge(sequence, &slow);
        sequence_acknowledge(sequence, &fast);
        assert_true(sequence_done(sequence, &number) && number == first + SEQUENCE_WINDOW);
    }
}

typedef struct {
    double kinds[5], rollbacks, lines, remote_lines, remote_payments, by_name;
} OrderCounts;

static void answer_order_entry(const Request *request, OrderCounts *counts)
{
    static const char *const columns[] = {"o_id",      "s_quantity", "dist_info",
                                          "namesakes", "w_name",     "d_name",
                                          "o_c_id",    "total",      "has_bad_credit"};
    const char *source = request->statement->source;
    const Value *values = request->values;
    counts->rollbacks += request->statement->kind == STATEMENT_ROLLBACK;
    counts->by_name += strstr(source, "namesakes") != NULL;
    if (g_str_has_prefix(source, "INSERT INTO order_line")) {
        counts->lines++;
        counts->remote_lines += values[5].integer != values[0].integer;
    }
    if (g_str_has_prefix(source, "INSERT INTO history"))
        counts->remote_payments += values[3].integer != values[5].integer;
    Value row[G_N_ELEMENTS(columns)];
    for (size_t i = 0; i < G_N_ELEMENTS(row); i++)
        row[i] = (Value){VALUE_INT, .integer = 50};
    if (strstr(source, "FROM item") && values[0].integer <= 100000)
        reply(request, "i_price", "1.50");
    else if (request->sink && !strstr(source, "FROM item"))
        request->sink(request->sink_data, G_N_ELEMENTS(row), columns, row);
}

static void order_entry_has_the_standard_shares(G_GNUC_UNUSED void **state)
{
    enum { TRANSACTIONS = 20000 };
    g_autoptr(Rehearsal) rehearsal =
        rehearsal_new((Casting){NULL, "tpcc_like", .defines = "warehouses=3", .client_id = 2});
    assert_false(rehearsal->info->waits);
    OrderCounts counts = {0};
    for (int i = 0; i < TRANSACTIONS; i++) {
        counts.kinds[script_begin(rehearsal->script, 1).kind]++;
        Action action;
        while ((action = script_next(rehearsal->script)).type == ACTION_SEND)
            answer_order_entry(action.request, &counts);
        assert_int_equal(action.type, ACTION_END);
    }
    for (int i = 0; i < 5; i++)
        assert_share(counts.kinds[i], TRANSACTIONS, i == 0 ? 0.45 : i == 1 ? 0.43 : 0.04);
    assert_share(counts.rollbacks, counts.kinds[0], 0.01);
    assert_share(counts.remote_lines, counts.lines, 0.01);
    assert_share(counts.remote_payments, counts.kinds[1], 0.15);
    assert_share(counts.by_name, counts.kinds[1] + counts.kinds[2], 0.6);
    assert_true(fabs(counts.lines / counts.kinds[0] - 10) < 0.15);
}

static void each_terminal_has_its_own_warehouses_and_district(G_GNUC_UNUSED void **state)
{
    /* Of four connections. Warehouses and districts are sets of bits. */
    static const struct {
        const char *defines;
        uint32_t client_id;
        unsigned homes, districts;
    } cases[] = {
        {"warehouses=1", 2, 1 << 1, 1 << 3},
        {"warehouses=3", 3, 1 << 1, 1 << 2},
        {"warehouses=6", 1, 1 << 2 | 1 << 6, 1 << 1},
        {"warehouses=6", 2, 1 << 3, 1 << 1},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Rehearsal) rehearsal = rehearsal_new((Casting){
            NULL, "order_entry", .defines = cases[i].defines, .client_id = cases[i].client_id});
        unsigned homes = 0, districts = 0;
        for (int n = 0; n < 1000; n++) {
            script_begin(rehearsal->script, 1);
            for (Action next; (next = script_next(rehearsal->script)).type == ACTION_SEND;) {
                answer_order_entry(next.request, &(OrderCounts){0});
                if (strstr(next.request->statement->source, "DISTINCT s_i_id")) {
                    homes |= 1U << next.request->values[0].integer;
                    districts |= 1U << next.request->values[1].integer;
                }
            }
        }
        assert_int_equal(homes, cases[i].homes);
        assert_int_equal(districts, cases[i].districts);
    }
}

static void a_servers_text_is_compared_and_sorted_as_what_it_spells(G_GNUC_UNUSED void **state)
{
    g_autoptr(Rehearsal) rehearsal =
        rehearsal_new((Casting){"SELECT n FROM t \\gather\n\\sort n\n\\set least :n[1]\n"
                                "\\set is_less :least < '10'\nSELECT :least, :is_less"});
    script_begin(rehearsal->script, 1);
    const Request *request = rehearsal_send(rehearsal);
    reply(request, "n", "10");
    reply(request, "n", "9");
    request = rehearsal_send(rehearsal);
    assert_string_equal(request->values[0].text, "9");
    assert_true(request->values[1].truth);
}

static void a_terminal_waits_21_seconds_a_transaction(G_GNUC_UNUSED void **state)
{
    g_autoptr(Rehearsal) rehearsal =
        rehearsal_new((Casting){NULL, "order_entry", .defines = "waits=on"});
    double seconds = 0;
    for (int i = 0; i < 50000; i++) {
        seconds += (double)script_wait(rehearsal->script) / 1e9;
        assert_int_equal(script_wait(rehearsal->script), 0);
        script_begin(rehearsal->script, 1);
    }
    assert_true(fabs(seconds / 50000 - 20.99) < 0.25);
}

static void a_think_time_sees_what_was_set(G_GNUC_UNUSED void **state)
{
    static const char *const texts[] = {
        "\\let pause 0\n\\transaction a think :pause\n\\set pause 2\nSELECT 1",
        "\\let pause 0\n\\connect\n\\set pause 2\n\\transaction a think :pause\nSELECT 1",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(Rehearsal) rehearsal = rehearsal_new((Casting){texts[i]});
        assert_string_equal(rehearsal_print(rehearsal, 2),
                            "SELECT 1;\n-- wait 2.000 s\nSELECT 1;\n");
    }
}

static void ycsb_has_its_keys_and_its_hottest_record(G_GNUC_UNUSED void **state)
{
    enum { DRAWS = 50000 };
    g_autoptr(Rehearsal) rehearsal =
        rehearsal_new((Casting){NULL, "ycsb_c", .defines = "records=1M"});
    assert_string_equal(script_row(rehearsal->script, 0, 1)->values[0].text,
                        "user6284781860667377211");

    /* Rank 0 hashes to that same number, which modulo the key space names the hottest record. */
    g_autofree char *hottest =
        g_strdup(script_row(rehearsal->script, 0, 1 + INT64_C(6284781860667377211) % 1000001)
                     ->values[0]
                     .text);
    int count = 0;
    for (int i = 0; i < DRAWS; i++)
        count += g_str_equal(rehearsal_value(rehearsal).text, hottest);
    assert_share(count, DRAWS, 1 / 26.469);
}

static void other_tools_names_work_or_get_a_hint(G_GNUC_UNUSED void **state)
{
    static const struct {
        Casting casting;
        const char *warning;
    } cases[] = {
        {{"SELECT 'north' AS region \\gset\nSELECT ':region'"}, "2:9: :region is not replaced"},
        {{"SELECT interval ':days days'", .defines = "days=3"}, "write ${days}"},
        {{"\\set t 1\nSELECT * FROM sbtest:t"}, "2:21: :t is a bound value"},
        {{"SET item:__rand_int__ x", .driver = "redis"}, "1:5: __rand_int__ is sent as it stands"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Rehearsal) rehearsal = rehearsal_new(cases[i].casting);
        assert_non_null(rehearsal->info->warnings[0]);
        assert_contains(rehearsal->info->warnings[0], cases[i].warning);
    }
    g_autoptr(Rehearsal) quiet = rehearsal_new((Casting){"SELECT * FROM t \\gset\nSELECT 'a:b'"});
    assert_null(quiet->info->warnings[0]);
    g_autoptr(Rehearsal) glued =
        rehearsal_new((Casting){"\\set part random(1, 2)\nSELECT * FROM visits_:part"});
    assert_int_equal(glued->info->handles, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_function_takes_its_values_once),
        cmocka_unit_test(a_loop_runs_while_its_condition_holds),
        cmocka_unit_test(an_array_is_filled_sorted_and_emptied),
        cmocka_unit_test(a_reply_may_have_no_row_or_many),
        cmocka_unit_test(a_gather_empties_no_array_that_it_only_names),
        cmocka_unit_test(of_two_columns_with_one_name_the_last_is_gathered),
        cmocka_unit_test(a_list_keeps_the_values_before_it),
        cmocka_unit_test(the_time_a_uuid_and_a_choice),
        cmocka_unit_test(groups_run_their_own_transactions),
        cmocka_unit_test(mixed_files_share_their_weights_and_tables),
        cmocka_unit_test(the_sequence_is_done_only_without_a_gap),
        cmocka_unit_test(order_entry_has_the_standard_shares),
        cmocka_unit_test(each_terminal_has_its_own_warehouses_and_district),
        cmocka_unit_test(a_servers_text_is_compared_and_sorted_as_what_it_spells),
        cmocka_unit_test(a_terminal_waits_21_seconds_a_transaction),
        cmocka_unit_test(a_think_time_sees_what_was_set),
        cmocka_unit_test(ycsb_has_its_keys_and_its_hottest_record),
        cmocka_unit_test(other_tools_names_work_or_get_a_hint),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
