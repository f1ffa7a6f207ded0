#include "sql_text.h"

#include "support/unit.h"

static const Segment segments[] = {
    {"t", 1, HOLE_SPLICE}, {" 1-", 3, HOLE_VALUE}, {" 2-", 3, HOLE_SPLICE},
    {",", 1, HOLE_VALUE},  {",", 1, HOLE_VALUE},   {"", 0, HOLE_NONE},
};
static const Statement statement = {.segments = segments};
static const Value splices[] = {{VALUE_INT, .integer = 7}, {VALUE_INT, .integer = -2}};
static const Value values[] = {
    {VALUE_INT, .integer = -1}, {VALUE_TEXT, .length = 2, .text = "ab"}, {VALUE_NULL}};
static const Request request = {&statement, .values = values, .value_count = 3, .splices = splices};

static void bracket(void *data, GString *text, const char *bytes, size_t length)
{
    (void)data;
    g_string_append_printf(text, "<%.*s>", (int)length, bytes);
}

static void test_placeholders(void **state)
{
    (void)state;
    g_autoptr(GString) text = g_string_new("what was there");
    assert_int_equal(sql_text_with_placeholders(text, &request, SQL_DOLLAR_NUMBERS), 3);
    assert_string_equal(text->str, "t7 1-$1 2- -2,$2,$3");
    sql_text_with_placeholders(text, &request, SQL_QUESTION_MARKS);
    assert_string_equal(text->str, "t7 1-? 2- -2,?,?");
}

static void test_literals_never_make_a_comment(void **state)
{
    (void)state;
    g_autoptr(GString) text = g_string_new(NULL);
    sql_text_with_literals(text, &request, bracket, NULL);
    assert_string_equal(text->str, "t7 1- -1 2- -2,<ab>,NULL");
}

static void assert_spelled_as_printf(int64_t integer)
{
    char scratch[VALUE_DIGITS];
    size_t length;
    g_autofree char *expected = g_strdup_printf("%" G_GINT64_FORMAT, integer);
    assert_string_equal(value_to_text(&(Value){VALUE_INT, .integer = integer}, scratch, &length),
                        expected);
    assert_int_equal(length, strlen(expected));
}

static void test_integers_of_every_length(void **state)
{
    (void)state;
    for (int64_t integer = -1100; integer <= 1100; integer++)
        assert_spelled_as_printf(integer);
    for (int64_t integer = INT64_MAX; integer > 0; integer /= 10)
        assert_spelled_as_printf(integer);
    assert_spelled_as_printf(INT64_MIN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_placeholders),
        cmocka_unit_test(test_integers_of_every_length),
        cmocka_unit_test(test_literals_never_make_a_comment),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
