/* The option table's defaults, and how sets of flags are laid over each other. */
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

static void assert_old_run(const char *flags, const char *expected)
{
    g_autoptr(Run) run = run_new("run", "old");
    json_object_set_new(run->plan, "flags", parse(flags));
    json_object_set_new(run->hosts, "client", parse("{'cpus': 6}"));
    g_autoptr(json_t) options = plan_options_of_run(run);
    assert_json(options, expected);
}

/* If a default changes, plan_options_of_run() must go on giving these. */
static void a_run_of_version_0_1_had_that_releases_defaults(G_GNUC_UNUSED void **state)
{
    assert_old_run("{}", "{'connect-timeout':'10s','count-late':'off','cpus':'none','drain':'1s',"
                         "'events':'none','loops':'6','max-tries':'100','outage-limit':'60s',"
                         "'prewarm':'off','reload':'off','retry-on':'none','time':'10s',"
                         "'timeout':'60s','turn':'off','warmup':'2s'}");
    assert_old_run("{'buffer-pool': '1G', 'count-late': true, 'time': '1m'}",
                   "{'connect-timeout':'10s','count-late':'on','cpus':'none','drain':'unlimited',"
                   "'events':'none','loops':'6','max-tries':'100','outage-limit':'60s',"
                   "'prewarm':'on','reload':'off','retry-on':'none','time':'60s',"
                   "'timeout':'60s','turn':'off','warmup':'auto','warmup-limit':'120s'}");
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
        cmocka_unit_test(a_run_of_version_0_1_had_that_releases_defaults),
        cmocka_unit_test(a_flag_hides_the_other_ways_to_say_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
