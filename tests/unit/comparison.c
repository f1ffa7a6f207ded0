#include "analysis/across.h"
#include "analysis/differences.h"
#include "import/import.h"
#include "report/findings.h"
#include "support/unit.h"

/* JSON with apostrophes for quotation marks. */
static json_t *parse(const char *text)
{
    g_autofree char *quoted = g_strdelimit(g_strdup(text), "'", '"');
    json_t *json = json_loads(quoted, 0, NULL);
    assert_non_null(json);
    return json;
}

/* From a list of cells as JSON prints them. Each gets three repeats within 1% of its `value`. */
static Side side_of(const char *cells)
{
    Run *run = run_new("run", "side");
    run->complete = true;
    g_autoptr(json_t) list = parse(cells);
    for (size_t i = 0; i < json_array_size(list); i++) {
        g_autoptr(json_t) json = parse("{'workload': 'w', 'threads': 1, 'unit': 'tps', "
                                       "'higher_is_better': true, 'value': 100, 'p95': 1}");
        json_object_update(json, json_array_get(list, i));
        json_object_set(run->versions, "loadline", json_object_get(json, "version"));
        g_autoptr(Cell) cell = cell_from_json(json);
        for (int r = -1; r <= 1; r++) {
            Repeat *repeat =
                import_repeat(run, cell, json_get_figure(json, "value") * (1 + r / 1e2));
            repeat->latency.ms[LATENCY_P95] = json_get_figure(json, "p95") * (1 + r / 1e2);
            repeat->warnings = (unsigned)json_get_integer(json, "bound") << WARNING_CLIENT_BOUND;
            repeat_tell(repeat, COUNT_TRANSACTIONS, 1000);
            repeat_tell(repeat, COUNT_FAILED, (uint64_t)json_get_integer(json, "failed"));
            repeat_set_counter(repeat, METRIC_UNBROKEN, json_get_figure(json, "unbroken"));
            repeat->latency.ms[LATENCY_MEAN] = 1;
            repeat_set_counter(repeat, "client_cpu_s", json_get_figure(json, "client_ms"));
            repeat_set_counter(repeat, "pool_requests", 1000);
            repeat_set_counter(repeat, "pool_misses", json_get_figure(json, "misses"));
        }
    }
    Side side = {g_strdup("side"), g_ptr_array_new_with_free_func((GDestroyNotify)run_free)};
    g_ptr_array_add(side.runs, run);
    return side;
}

static Comparison *compare(const Side *reference, const Side *candidate)
{
    return comparison_new(reference, candidate, (Criteria){VERDICT_TOLERANCE, {METRIC_DEFAULT}, 1},
                          NULL);
}

static char *said(const Comparison *comparison)
{
    g_autoptr(Findings) findings = findings_new(comparison);
    GString *text = g_string_new(findings->headline);
    const GPtrArray *lists[] = {findings->details, findings->reasons, findings->warnings,
                                findings->notes};
    for (size_t l = 0; l < G_N_ELEMENTS(lists); l++)
        for (guint i = 0; i < lists[l]->len; i++)
            g_string_append(text, lists[l]->pdata[i]);
    return g_string_free(text, false);
}

static const struct {
    const char *reference, *candidate;
    const char *verdict; /* NULL if no cell is shared */
    const char *words;
} cases[] = {
    {"[{}]", "[{}, {'threads': 2, 'value': 1}]", "pass", "a reboot alone"},
    {"[{}, {'threads': 2}]", "[{}]", "invalid", "lacks w, 2 threads"},
    {"[{'unbroken': 100}]", "[{'unbroken': 85}]", "invalid", "gained from its rests"},
    {"[{'unbroken': 85}]", "[{'unbroken': 85}]", "pass"},
    {"[{'version': '1', 'client_ms': 0.2}]", "[{'version': '2', 'client_ms': 0.1}]", "invalid",
     "Another version"},
    {"[{'version': '1', 'client_ms': 0.2}]", "[{'version': '2', 'client_ms': 0.19}]", "pass"},
    {"[{'version': '2', 'client_ms': 0.2}]", "[{'version': '2', 'client_ms': 0.1}]", "pass"},
    {"[{}]", "[{'threads': 2}]"},
    {"[{}]", "[{'rate': 5}]"},
    {"[{}]", "[{'unit': 's'}]"},
    {"[{'driver': 'probe'}]", "[{'driver': 'unixbench'}]"},
    {"[{'buffer_pool_bytes': 1024}]", "[{'buffer_pool_bytes': 2048}]"},
    {"[{'buffer_pool_bytes': 1024}, {'buffer_pool_bytes': 2048}]", "[{}]"},
    {"[{'buffer_pool_bytes': 1024, 'buffer_pool_share': 0.5}]",
     "[{'buffer_pool_bytes': 2048, 'buffer_pool_share': 0.5}]", "pass"},
    {"[{'driver': 'mysql', 'buffer_pool_bytes': 1024, 'params': {'n': 1}, 'scenario_digest': 'a', "
     "'protocol': 'text'}]",
     "[{}]", "pass"},
    {"[{'params': {'n': 1}}, {'params': {'n': 2}, 'value': 50}]",
     "[{'params': {'n': 2}, 'value': 50}, {'params': {'n': 1}}]", "pass"},
    {"[{'params': {'n': 1}}]", "[{'params': {'n': 2}}]", "invalid", "different work (n)"},
    {"[{'scenario_digest': 'a'}]", "[{'scenario_digest': 'b'}]", "invalid", "(scenario)"},
    {"[{'scenario_digest': 'a'}]", "[{'scenario_digest': 'a', 'modes': {'reconnect': 1}}]",
     "invalid", "(reconnect)"},
    {"[{}]", "[{'failed': 10}]", "pass"},
    {"[{}]", "[{'failed': 11}]", "invalid", "Over 1%"},
    {"[{'bound': 1}]", "[{}]", "invalid", "client_bound"},
    {"[{'bound': 1}]", "[{'value': 80}]", "fail", "client_bound"},
    {"[{'value': 0}]", "[{'value': 0}]", "invalid", "did no work"},
    {"[{'value': -5}]", "[{'value': -9}]", "invalid", "negative"},
    {"[{}]", "[{'value': 0}]", "fail", "tps -100.0%, 90% interval -100.0% to"},
    {"[{}]", "[{'value': 95.5}]", "inconclusive", "repeats a side would settle it"},
    {"[{}]", "[{'p95': 2}]", "pass"},
    {"[{'rate': 100}]", "[{'rate': 100, 'p95': 2}]", "fail", "p95 ms +100.0%, 90%"},
    {"[{'higher_is_better': false}]", "[{'higher_is_better': false, 'value': 50}]", "pass"},
    {"[{'misses': 1}]", "[{'misses': 100}]", "pass", "99.90% against 90.00%"},
    {"[{'driver': 'unixbench'}, {'driver': 'unixbench', 'workload': 'index_score'}]",
     "[{'driver': 'unixbench'}, {'driver': 'unixbench', 'workload': 'index_score', 'value': 9}]",
     "pass"},
    {"[{'driver': 'probe'}, {'driver': 'probe', 'workload': 'float'}]",
     "[{'driver': 'probe', 'value': 42.7}, {'driver': 'probe', 'workload': 'float'}]", "fail",
     "moved most: w, 1 thread keeps 42.7%.The controls held still"},
    {"[{'driver': 'probe', 'workload': 'integer'}]",
     "[{'driver': 'probe', 'workload': 'integer', 'value': 120}]", "pass", "The controls moved"},
};

static void each_pair_gets_its_verdict(void **state)
{
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Side) reference = side_of(cases[i].reference);
        g_auto(Side) candidate = side_of(cases[i].candidate);
        g_autoptr(Comparison) comparison = compare(&reference, &candidate);
        g_autofree char *text = comparison ? said(comparison) : g_strdup("no shared cell");
        if (g_strcmp0(comparison ? verdict_names[comparison->verdict] : NULL, cases[i].verdict) ||
            (cases[i].words && !strstr(text, cases[i].words)))
            fail_msg("%s against %s: %s", cases[i].candidate, cases[i].reference, text);
    }
}

static void runs_that_took_turns_are_paired(void **state)
{
    (void)state;
    g_auto(Side) reference = side_of("[{}]");
    g_auto(Side) candidate = side_of("[{'value': 95.5}]");
    Run *before = reference.runs->pdata[0], *after = candidate.runs->pdata[0];
    before->interleaved = g_strdup("one");
    after->interleaved = g_strdup("two");
    g_autoptr(Comparison) apart = compare(&reference, &candidate);
    assert_int_equal(apart->verdict, VERDICT_INCONCLUSIVE);
    g_strlcpy(after->interleaved, "one", sizeof "one");
    g_autoptr(Comparison) paired = compare(&reference, &candidate);
    assert_int_equal(paired->verdict, VERDICT_PASS);
}

static void advice_counts_from_the_repeats_that_were_made(void **state)
{
    (void)state;
    g_auto(Side) reference = side_of("[{}]");
    g_auto(Side) candidate = side_of("[{'value': 98}]");
    const Side *sides[SIDES] = {&reference, &candidate};
    for (int side = 0; side < SIDES; side++) {
        Run *run = sides[side]->runs->pdata[0];
        const Cell *cell = run->cells->pdata[0];
        double mean = ((const Repeat *)cell->repeats->pdata[1])->value;
        for (guint i = 3; i < 43; i++)
            g_ptr_array_add(cell->repeats, repeat_new(i, mean * (i % 2 ? 1.16 : 0.84)));
    }
    g_autoptr(Comparison) comparison = compare(&reference, &candidate);
    guint needed =
        verdict_repeats_needed(&comparison->worst->evidence.grading, 43, &comparison->rule);
    assert_in_range(needed, 101, 143);
    g_autofree char *text = said(comparison);
    assert_non_null(strstr(text, "repeats a side would settle it"));
}

static void an_unset_coordinate_is_not_the_value_none(void **state)
{
    (void)state;
    g_auto(Side) whole = side_of("[{}, {'settings': {'buffering': 'none'}}]");
    g_autoptr(GArray) sides = across_split(whole.runs, "buffering", NULL);
    const Side *unset = &g_array_index(sides, Side, 0), *none = &g_array_index(sides, Side, 1);
    assert_string_equal(unset->name, "buffering=(not set)");
    assert_string_equal(none->name, "buffering=none");
    g_autoptr(Comparison) comparison = compare(unset, none);
    g_autofree char *across = differences_names(comparison->differences, DIFFERENCE_ACROSS);
    assert_string_equal(across, "buffering");
}

static void a_setting_does_not_hide_a_parameter_of_its_name(void **state)
{
    (void)state;
    g_auto(Side) reference = side_of("[{'params': {'autocommit': 0}}]");
    g_auto(Side) candidate = side_of("[{'params': {'autocommit': 1}}]");
    Run *before = reference.runs->pdata[0], *after = candidate.runs->pdata[0];
    json_object_set_new(before->server, "settings", parse("{'autocommit': 'OFF'}"));
    json_object_set_new(after->server, "settings", parse("{'autocommit': 'ON'}"));
    g_autoptr(Comparison) comparison = compare(&reference, &candidate);
    assert_int_equal(comparison->verdict, VERDICT_INVALID);
}

static void assert_differences(const char *before, const char *after, const char *expected)
{
    g_autoptr(Run) one = run_new("run", "a");
    g_autoptr(Run) other = run_new("run", "b");
    Run *runs[SIDES] = {one, other};
    for (int side = 0; side < SIDES; side++) {
        g_autoptr(json_t) facts = parse(side == REFERENCE ? before : after);
        json_object_set(runs[side]->hosts, "server", facts);
        json_object_update(runs[side]->server, facts);
    }
    g_autoptr(GPtrArray) differences = differences_of_runs(one, other);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < differences->len; i++) {
        const Difference *difference = differences->pdata[i];
        g_string_append_printf(text, "[%s] %s: %s > %s;", difference_kind_names[difference->kind],
                               difference->name, difference->before, difference->after);
    }
    assert_string_equal(text->str, expected);
}

static void differences_are_named_and_the_unknown_is_none(void **state)
{
    (void)state;
    assert_differences("{'kernel': '4', 'cpus': 2, 'transport': 'tcp', 'cipher': 'AES', "
                       "'vulnerabilities': {'mds': 'Vulnerable'}, 'settings': {'a': '1'}}",
                       "{'cpus': null}", "");
    assert_differences("{'cmdline': 'BOOT_IMAGE=/a ro', 'memory_bytes': 1000}",
                       "{'cmdline': 'BOOT_IMAGE=/b ro', 'memory_bytes': 1001}", "");
    assert_differences("{'cmdline': 'ro'}", "{'cmdline': 'ro nopti'}",
                       "[kernel] kernel command line: (without) > nopti;");
    assert_differences("{'cmdline': 'ro'}", "{'cmdline': 'ro iscsi_password=hunter2'}",
                       "[kernel] kernel command line: (without) > iscsi_password=***;");
    assert_differences("{'kernel': '4'}", "{'kernel': '5', 'emulated_patch': 'tax'}",
                       "[kernel] kernel: 4 > 5;[kernel] emulated patch: none > tax;");
    assert_differences("{'boot_id': 'a'}",
                       "{'boot_id': 'b', 'vulnerabilities': {'meltdown': 'PTI'}}",
                       "[kernel] meltdown (CVE-2017-5754): (not reported) > PTI;");
    assert_differences("{'cves': {'CVE-2017-5754': 'vulnerable'}}",
                       "{'cves': {'CVE-2017-5754': 'mitigated'}}",
                       "[kernel] CVE-2017-5754 (meltdown): vulnerable > mitigated;");
    assert_differences("{'transport': 'tcp', 'cipher': null, 'settings': {'a': '1', 'b': '1'}}",
                       "{'transport': 'tcp', 'cipher': 'AES', 'settings': {'a': '2', 'b': '1'}}",
                       "[setup] cipher: none > AES;[setup] a: 1 > 2;");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_pair_gets_its_verdict),
        cmocka_unit_test(runs_that_took_turns_are_paired),
        cmocka_unit_test(advice_counts_from_the_repeats_that_were_made),
        cmocka_unit_test(an_unset_coordinate_is_not_the_value_none),
        cmocka_unit_test(a_setting_does_not_hide_a_parameter_of_its_name),
        cmocka_unit_test(differences_are_named_and_the_unknown_is_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
