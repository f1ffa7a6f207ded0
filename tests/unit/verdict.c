#include "study/repeats.h"
#include "support/simulation.h"
#include "support/unit.h"

enum { TABLES = 40 };

/* From "100 101 99". */
static GArray *samples_of(const char *text)
{
    GArray *samples = g_array_new(false, false, sizeof(Sample));
    for (char *end; *text; text = end) {
        Sample sample = {g_ascii_strtod(text, &end), 0, samples->len};
        g_array_append_val(samples, sample);
    }
    return samples;
}

static Grading judge(const char *before, const char *after, bool higher_is_better, const Rule *rule,
                     Verdict *verdict)
{
    g_autoptr(GArray) reference = samples_of(before);
    g_autoptr(GArray) candidate = samples_of(after);
    Evidence cell = {{{reference, candidate}, higher_is_better}};
    *verdict = verdict_judge(&(Judgement){(Evidence *[]){&cell}, 1}, 1, rule);
    return cell.grading;
}

static void welch_matches_a_worked_example(void **state)
{
    (void)state;
    /* Variances 2.5 and 16: the squared error is 2.5/5 + 16/3. */
    Estimate change = estimate_difference(estimate_mean((double[]){1, 2, 3, 4, 5}, 5),
                                          estimate_mean((double[]){6, 10, 14}, 3));
    assert_near(change.mean, 7, 1e-6);
    assert_near(change.error, 2.415229, 1e-5);
    assert_near(change.freedom, 2.382111, 1e-5);
    assert_near(estimate_margin((Estimate){0, 2, 9}, 0.05), 3.666226, 1e-5);
}

static void one_cell_gets_the_right_verdict(void **state)
{
    (void)state;
    static const struct {
        const char *before, *after;
        Verdict verdict;
        bool lower_is_better, paired;
    } cases[] = {
        {"100 101 99", "100 101 99", VERDICT_PASS},
        {"100 101 99", "90 91 89", VERDICT_FAIL},
        {"100 101 99", "90 91 89", VERDICT_PASS, .lower_is_better = true},
        {"100 101 99", "110 111 109", VERDICT_FAIL, .lower_is_better = true},
        {"100 120 80", "97 117 77", VERDICT_INCONCLUSIVE},
        {"100 200 50", "90 181 45", VERDICT_INCONCLUSIVE},
        {"100 200 50", "90 181 45", VERDICT_FAIL, .paired = true},
        {"100 200 50 70", "100 201 50", VERDICT_PASS, .paired = true},
        {"100 100", "100 100", VERDICT_PASS},
        {"100 100", "96 96", VERDICT_PASS},
        {"100 100", "95 95", VERDICT_FAIL, .paired = true},
        {"100 100", "95 95", VERDICT_INCONCLUSIVE},
        {"100 100", "105 105", VERDICT_FAIL, .lower_is_better = true, .paired = true},
        {"100 101 99", "0 0 0", VERDICT_FAIL},
        {"100 101 99", "100 0 101", VERDICT_INCONCLUSIVE},
        {"0 0", "0 0", VERDICT_PASS, .lower_is_better = true},
        {"0 0", "3 3", VERDICT_FAIL, .lower_is_better = true},
        {"100", "50", VERDICT_INCONCLUSIVE},
        {"100", "100", VERDICT_INCONCLUSIVE},
        {"100 101 99 100", "80", VERDICT_FAIL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Verdict verdict;
        judge(cases[i].before, cases[i].after, !cases[i].lower_is_better,
              &(Rule){VERDICT_TOLERANCE, cases[i].paired}, &verdict);
        if (verdict != cases[i].verdict)
            fail_msg("%s against %s: %s", cases[i].after, cases[i].before, verdict_names[verdict]);
    }
}

static void variances_are_shared_as_far_as_they_are_alike(void **state)
{
    (void)state;
    Estimate cells[21];
    for (size_t c = 0; c < G_N_ELEMENTS(cells); c++)
        cells[c] = (Estimate){0, 1, 2, c % 2 ? 1 : 4};
    estimate_moderate(cells, 4, 10);
    assert_near(cells[0].freedom, 2 + 8.0 / 4, 1e-9);

    /* The logarithm of a variance with 2 degrees of freedom is short by Euler's constant. */
    double typical = 2 * exp(0.5772157);
    assert_near(cells[0].variance, (4 + typical) / 2, 0.01);
    assert_near(cells[1].error, sqrt((1 + typical) / 2 / 3), 0.01);

    for (size_t c = 0; c < G_N_ELEMENTS(cells); c++)
        cells[c] = (Estimate){0, 1, 2, c == 0 ? 100 : 1};
    estimate_moderate(cells, G_N_ELEMENTS(cells), 10);
    assert_near(cells[1].freedom, 12, 1e-9);
    assert_near(cells[0].variance, 100, 0);
    assert_near(cells[0].freedom, 2, 0);
}

static void an_unclear_cell_says_what_would_settle_it(void **state)
{
    (void)state;
    Verdict verdict;
    Rule rule = {VERDICT_TOLERANCE};

    /* (1.645 + 0.842)^2 * 2 * 0.05^2 / 0.0513^2 is 11.8, and Student's t asks for one more. */
    Grading grading = judge("95 100 105", "95 100 105", true, &rule, &verdict);
    assert_in_range(verdict_repeats_needed(&grading, 3, &rule), 13, 14);
    grading = judge("95 100 105", "90.25 95 99.75", true, &rule, &verdict);
    assert_in_range(verdict_repeats_needed(&grading, 3, &rule), 13, 14);
    rule.fixed_reference = true;
    assert_int_equal(verdict_repeats_needed(&grading, 3, &rule), VERDICT_NEVER);
    rule.fixed_reference = false;
    grading = judge("99 100 101", "94.2 95.2 96", true, &rule, &verdict);
    assert_true(verdict_repeats_needed(&grading, 3, &rule) > 100);
}

static void a_thin_reference_is_unlikely_to_pass(void **state)
{
    (void)state;
    g_autoptr(GArray) steady = samples_of("100 101 99 100 101 99");
    g_autoptr(GArray) noisy = samples_of("100 110 90");
    g_autoptr(GArray) single = samples_of("100");
    Evidence cell = {{{steady}, true}};
    Judgement metric = {(Evidence *[]){&cell}, 1};
    Rule rule = {VERDICT_TOLERANCE};
    assert_true(verdict_pass_chance(&metric, &rule, 10) > 0.99);
    cell.samples.sides[REFERENCE] = noisy;
    assert_true(verdict_pass_chance(&metric, &rule, 10) < 0.2);
    cell.samples.sides[REFERENCE] = single;
    assert_true(isnan(verdict_pass_chance(&metric, &rule, 10)));
}

static void several_metrics_share_one_false_alarm_rate(void **state)
{
    (void)state;
    /* t is 8.5 with 2 degrees of freedom: beyond 0.01, and short of 0.005. */
    g_autoptr(GArray) reference = samples_of("100 100 100");
    g_autoptr(GArray) slow = samples_of("88 90 92");
    Evidence one = {{{reference, slow}, true}}, other = {{{reference, reference}, true}};
    Judgement metrics[] = {{(Evidence *[]){&one}, 1}, {(Evidence *[]){&other}, 1}};
    Rule rule = {VERDICT_TOLERANCE, true};
    assert_int_equal(verdict_judge(metrics, 1, &rule), VERDICT_FAIL);
    assert_int_equal(verdict_judge(metrics, 2, &rule), VERDICT_INCONCLUSIVE);
    assert_true(one.grading.likely_slower);
}

static void a_budget_doubles_undecided_cells_and_uses_what_is_left(void **state)
{
    (void)state;
    RepeatsCell cells[] = {{3, 2, true}, {3, 2, false}, {12, 2, true}};
    RepeatsPolicy policy = {repeats_count_looks(cells, 3, 90)};
    assert_int_equal(policy.looks, 5); /* 3 repeats, then 6, 12, 24 and 48 take the 90 seconds */
    assert_true(repeats_choose(&policy, cells, 3, 90));
    assert_true(cells[0].more == 3 && cells[1].more == 0 && cells[2].more == 12);
    assert_true(repeats_choose(&policy, cells, 3, 21));
    assert_true(cells[0].more == 2 && cells[1].more == 0 && cells[2].more == 8);
    assert_false(repeats_choose(&policy, cells, 3, 1.9));
    assert_true(repeats_choose(&policy, cells, 3, 60));
    assert_int_equal(cells[2].more, 24); /* for the last look */
    assert_false(repeats_choose(&policy, cells, 3, 1000));
}

/* tests/tools/error-rates holds the same cases to their targets exactly, over far more tables. */
static void error_rates_meet_their_targets(void **state)
{
    (void)state;
    for (const SimulationCase *one = simulation_cases; one->setup; one++) {
        SimulationRates rates = simulation_run(one->simulation, TABLES);
        if (!simulation_meets_target(one, rates, TABLES, 3))
            fail_msg("%s, %s: %.1f%% pass, %.1f%% fail, %.1f repeats", one->setup, one->change,
                     rates.pass_pct, rates.fail_pct, rates.repeats);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(welch_matches_a_worked_example),
        cmocka_unit_test(variances_are_shared_as_far_as_they_are_alike),
        cmocka_unit_test(one_cell_gets_the_right_verdict),
        cmocka_unit_test(an_unclear_cell_says_what_would_settle_it),
        cmocka_unit_test(a_thin_reference_is_unlikely_to_pass),
        cmocka_unit_test(several_metrics_share_one_false_alarm_rate),
        cmocka_unit_test(a_budget_doubles_undecided_cells_and_uses_what_is_left),
        cmocka_unit_test(error_rates_meet_their_targets),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
