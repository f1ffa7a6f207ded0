/* Expressions: known values, and agreement between the compiler and the VM. */
#include "base/random.h"
#include "support/rehearsal.h"

#include <setjmp.h>

#include <cmocka.h>

/* Numbers from pgbench's manual, then the corners of its rules, then our additions. */
static const char *const known[][2] = {
    {"5 or 0", "true"},
    {"3 and 0", "false"},
    {"not false", "true"},
    {"1 is null", "false"},
    {"1 notnull", "true"},
    {"5 = 4", "false"},
    {"5 <> 4", "true"},
    {"5 != 5", "false"},
    {"5 < 4", "false"},
    {"5 <= 4", "false"},
    {"5 > 4", "true"},
    {"5 >= 4", "true"},
    {"1 | 2", "3"},
    {"1 # 3", "2"},
    {"1 & 3", "1"},
    {"~ 1", "-2"},
    {"1 << 2", "4"},
    {"8 >> 2", "2"},
    {"3 - 2.5", "0.5"},
    {"5 / 3", "1"},
    {"3 % 2", "1"},
    {"- 2.5", "-2.5"},
    {"abs(-17)", "17"},
    {"double(1) / 4", "0.25"},
    {"exp(1.0)", "2.7182818284590451"},
    {"greatest(5, 4, 3, 2)", "5"},
    {"hash(10, 5432)", "-5817877081768721676"},
    {"hash_murmur2(10, 5432)", "-5817877081768721676"},
    {"hash_fnv1a(10, 5432)", "-7793829335365542153"},
    {"int(5.4 + 3.8)", "9"},
    {"least(5, 4, 3, 2.1)", "2.1"},
    {"ln(exp(1))", "1"},
    {"mod(54, 32)", "22"},
    {"pi()", "3.1415926535897931"},
    {"pow(2.0, 10)", "1024"},
    {"POWER(2, -1)", "0.5"},
    {"sqrt(2.25)", "1.5"},

    {"-7 / 2", "-3"},
    {"-7 % 2", "-1"},
    {"-9223372036854775808 % -1", "0"},
    {"int(2.5)", "2"},
    {"1 + 2 * 3 - 4", "3"},
    {"2 - 1 - 1", "0"},
    {"~1 + 2", "-4"},
    {"1 | 2 & 4", "0"},
    {"1 << 1 + 1", "4"},
    {"1--1", "2"},
    {"1 -- 1", "2"},
    {"1 -- a comment", "1"},
    {"1 + \\\n 2", "3"},
    {"1e2 + .5", "100.5"},
    {"NULL + 1", "NULL"},
    {"least(1, NULL)", "NULL"},
    {"NULL OR true", "NULL"},
    {"true AND NULL", "NULL"},
    {"false AND 1 / 0", "false"},
    {"NULL IS NOT NULL", "false"},
    {"1 IS TRUE", "false"},
    {"1 < 2 IS NOT FALSE", "true"},
    {"NOT 1 = 2", "true"},
    {"CASE WHEN 0 THEN 1 END", "NULL"},
    {"CASE WHEN NULL THEN 1 / 0 WHEN 0.5 THEN 2 ELSE 3 END", "2"},
    {"9007199254740993 > 9007199254740992", "true"},
    {"hash(1) = hash(1, :default_seed)", "true"},
    {"permute(-1, 9, 3) = permute(8, 9, 3)", "true"},

    {"'it''s'", "'it''s'"},
    {"'12' + 1", "13"},
    {"'a' < 'b'", "true"},
    {"'10' > '9'", "false"},
    {"'10' > 9", "true"},
    {"concat('00', random(7, 7)) = '7'", "false"},
    {"'t' = 'true'", "false"},
    {"concat('a', 1, NULL, 2.5)", "'a12.5'"},
    {"repeat('ab', 3)", "'ababab'"},
    {"repeat('a', -1)", "''"},
    {"pattern('a\\#\\@\\?')", "'a#@?'"},
    {":client_id + :threads", "4"},
    {":pgsql AND NOT :mysql", "true"},
    {"unique() + unique()", "2004"},
    {"next_id() * 100 + next_id()", "5155"},
};

static void expressions_have_their_known_values(G_GNUC_UNUSED void **state)
{
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
        g_autofree char *text = g_strdup_printf("\\set x %s\n:x", known[i][0]);
        g_autofree char *expected = g_strconcat(known[i][1], ";\n", NULL);
        g_autoptr(Rehearsal) rehearsal = rehearsal_try((Casting){text});
        const char *printed = rehearsal_print(rehearsal, 1);
        if (!g_str_equal(printed, expected))
            fail_msg("%s gives %s, not %s", known[i][0], printed, expected);
    }
}

#define PICK(random, array) (array)[random_below(random, G_N_ELEMENTS(array))]

/* Each @ in a form takes a smaller expression. */
static void invent(Random *random, const char *const *forms, const char *const *leaves, int depth,
                   GString *out)
{
    const char *const *choices = depth > 0 ? forms : leaves;
    const char *form = choices[random_below(random, g_strv_length((char **)choices))];
    for (const char *c = form; *c; c++) {
        if (*c == '@')
            invent(random, forms, leaves, depth - 1 - (int)random_below(random, 2), out);
        else
            g_string_append_c(out, *c);
    }
}

static void folding_changes_no_result(G_GNUC_UNUSED void **state)
{
    static const char *const forms[] = {"(@ + @)",
                                        "(@ - @)",
                                        "(@ * @)",
                                        "(@ / @)",
                                        "(@ % @)",
                                        "(@ & @)",
                                        "(@ << @)",
                                        "abs(@)",
                                        "int(@)",
                                        "least(@, @)",
                                        "greatest(@, @, @)",
                                        "hash(@)",
                                        "CASE WHEN @ < @ OR @ IS NULL THEN @ ELSE @ END",
                                        "permute(@, @)",
                                        NULL};
    static const char *const leaves[] = {":a", ":b", ":c", ":d", "0", "7", NULL};
    static const char *const values[] = {
        "-3", "1", "2", "12", "2.5", "NULL", "9223372036854775807"};
    Random random = {1};
    int answered = 0;
    for (int round = 0; round < 500; round++) {
        g_autoptr(GString) folded = g_string_new(NULL);
        g_autoptr(GString) hidden = g_string_new(NULL);
        for (const char *name = "abcd"; *name; name++) {
            const char *value = PICK(&random, values);
            g_string_append_printf(folded, "\\set %c %s\n", *name, value);
            g_string_append_printf(hidden, "\\set %c CASE WHEN unique() THEN %s END\n", *name,
                                   value);
        }
        g_autoptr(GString) use = g_string_new("\\set x ");
        invent(&random, forms, leaves, 3, use);
        g_string_append(use, "\nSELECT :x");
        g_autoptr(Rehearsal) early =
            rehearsal_try((Casting){g_string_append(folded, use->str)->str});
        g_autoptr(Rehearsal) late =
            rehearsal_try((Casting){g_string_append(hidden, use->str)->str});
        const char *printed[] = {rehearsal_print(early, 1), rehearsal_print(late, 1)};
        assert_int_equal(!early->error, !late->error);
        if (!late->error)
            assert_string_equal(printed[0], printed[1]);
        answered += !late->error;
    }
    assert_in_range(answered, 250, 499);
}

static void every_text_that_is_sent_was_prepared(G_GNUC_UNUSED void **state)
{
    static const char *const forms[] = {"(@ + @)",
                                        "(@ - @)",
                                        "(@ * @)",
                                        "(@ / -2)",
                                        "(@ % 3)",
                                        "(@ & 5)",
                                        "abs(@)",
                                        "least(@, @)",
                                        "greatest(@, @, @)",
                                        "permute(@, 3)",
                                        "(hash(@) % 2)",
                                        "CASE WHEN @ < @ THEN @ ELSE @ END",
                                        NULL};
    static const char *const leaves[] = {
        "random(-2, 1)", "key(1, 2)", ":client_id", ":i", ":y", "2", NULL};
    Random random = {2};
    for (uint32_t round = 0; round < 300; round++) {
        g_autoptr(GString) text = g_string_new("\\set y 1\n\\if random(0, 1)\n\\set y -1\n\\endif\n"
                                               "SELECT 1;\n\\repeat 2 as i\n\\set x ");
        invent(&random, forms, leaves, 2, text);
        g_string_append(text, "\nSELECT * FROM t${x}_${i};\n\\endrepeat\n");
        Casting casting = {text->str, .client_id = round % 4};
        g_autoptr(Rehearsal) running = rehearsal_new(casting);
        g_autoptr(Rehearsal) preparing = rehearsal_new(casting);
        for (int i = 0; i < 60; i++) {
            if (i % 3 == 0)
                script_begin(running->script, 1);
            const Request *request = rehearsal_send(running);
            assert_in_range(request->handle, 0, running->info->handles - 1);
            g_autofree char *sent = rehearsal_shape(request);
            g_autofree char *prepared =
                rehearsal_shape(script_handle(preparing->script, (uint32_t)request->handle));
            assert_string_equal(sent, prepared);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(expressions_have_their_known_values),
        cmocka_unit_test(folding_changes_no_result),
        cmocka_unit_test(every_text_that_is_sent_was_prepared),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
