/* How sets of flags are laid over each other. */
#include "work/options.h"
#include "support/unit.h"

static void assert_json(const json_t *actual, const char *expected)
{
    g_autofree char *text = json_dumps(actual, JSON_SORT_KEYS | JSON_COMPACT);
    assert_string_equal(g_strdelimit(text, "\"", '\''), expected);
}

static json_t *parse(const char *text)
{
    g_autofree char *copy = g_strdup(text);
    return json_loads(g_strdelimit(copy, "'", '"'), 0, NULL);
}

static void assert_laid_under(const char *upper, const char *lower, const char *expected)
{
    g_autoptr(json_t) flags = parse(upper);
    g_autoptr(json_t) under = parse(lower);
    options_lay_under(plan_options, flags, under);
    assert_json(flags, expected);
}

static void a_flag_hides_the_other_ways_to_say_it(G_GNUC_UNUSED void **state)
{
    assert_laid_under("{'events': '5'}", "{'time': '1', 'repeat': '2'}",
                      "{'events':'5','repeat':'2'}");
    assert_laid_under("{'no-prewarm': true}", "{'prewarm': true}", "{'no-prewarm':true}");
    assert_laid_under("{'reconnect': true}", "{'reconnect-every': '9'}", "{'reconnect':true}");
    assert_laid_under("{'define': ['table_size=7']}",
                      "{'table-size': '1', 'tables': '2', 'define': ['a=1']}",
                      "{'define':['a=1','table_size=7'],'tables':'2'}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_flag_hides_the_other_ways_to_say_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
