/* The shape of each distribution, from seeded draws. */
#include "scenario/draw.h"
#include "support/rehearsal.h"

#include <setjmp.h>

#include <cmocka.h>

enum { KEYS = 1000, DRAWS = 100000 };

typedef struct {
    double at[KEYS + 1];
} Shares;

static Shares draw_shares(const char *call, Distribution distribution, const char *defines)
{
    g_autofree char *text = g_strdup_printf("\\set x %s\nSELECT :x", call);
    g_autoptr(Rehearsal) rehearsal =
        rehearsal_new((Casting){text, .defines = defines, .distribution = distribution});
    Shares shares = {{0}};
    for (int i = 0; i < DRAWS; i++) {
        int64_t key = rehearsal_value(rehearsal).integer;
        assert_in_range(key, 1, KEYS);
        shares.at[key] += 1.0 / DRAWS;
    }
    return shares;
}

/* Kolmogorov and Smirnov's test at 0.1%, against the share of draws up to each key. */
static void assert_follows(Shares shares, double (*below)(double key, double parameter),
                           double parameter)
{
    double seen = 0;
    for (int key = 1; key <= KEYS; key++) {
        seen += shares.at[key];
        if (fabs(seen - below(key, parameter)) > 1.95 / sqrt(DRAWS))
            fail_msg("%.4f of the draws are up to %d, not %.4f", seen, key, below(key, parameter));
    }
}

static double uniform_below(double key, G_GNUC_UNUSED double parameter)
{
    return key / KEYS;
}

static double pareto_below(double key, double h)
{
    return pow(key / KEYS, log(1 - h) / log(h));
}

/* Irwin and Hall's distribution of a sum of uniform draws. */
static double mean_below(double key, double draws)
{
    double sum = key / KEYS * draws;
    double share = 0;
    for (int k = 0; k < sum; k++)
        share += (k % 2 ? -1 : 1) * pow(sum - k, draws) / tgamma(k + 1) / tgamma(draws - k + 1);
    return share;
}

static double special_below(double key, double hot_share)
{
    return hot_share * CLAMP((key - 495) / 10, 0, 1) + (1 - hot_share) * mean_below(key, 12);
}

static double zipfian_below(double key, double exponent)
{
    double below = 0;
    double all = 0;
    for (int rank = 1; rank <= KEYS; rank++) {
        all += pow(rank, -exponent);
        below = rank <= key ? all : below;
    }
    return below / all;
}

static double exponential_below(double key, double decay)
{
    return (1 - exp(-decay * key / KEYS)) / (1 - exp(-decay));
}

static double normal_below(double key, double deviations)
{
    return 0.5 + erf(deviations * (2 * key / KEYS - 1) / G_SQRT2) / erf(deviations / G_SQRT2) / 2;
}

static void each_draw_has_its_shape(G_GNUC_UNUSED void **state)
{
    static const char key[] = "key(1, 1000)";
    static const struct {
        double (*below)(double, double);
        double parameter;
        const char *call;
        Distribution distribution;
        const char *defines;
    } cases[] = {
        {uniform_below, 0, key},
        {pareto_below, 0.2, key, DISTRIBUTION_PARETO},
        {pareto_below, 0.4, key, DISTRIBUTION_PARETO, "pareto_h=0.4"},
        {mean_below, 12, key, DISTRIBUTION_GAUSSIAN},
        {mean_below, 2, key, DISTRIBUTION_GAUSSIAN, "gaussian_draws=2"},
        {special_below, 0.75, key, DISTRIBUTION_SPECIAL},
        {special_below, 0.5, key, DISTRIBUTION_SPECIAL, "special_res=50"},
        {uniform_below, 0, key, DISTRIBUTION_SPECIAL, "special_res=100 special_pct=100"},
        {zipfian_below, 0.8, key, DISTRIBUTION_ZIPFIAN},
        {zipfian_below, 1, key, DISTRIBUTION_ZIPFIAN, "zipfian_exp=1"},
        {uniform_below, 0, "random(1, 1000)", DISTRIBUTION_ZIPFIAN},
        {zipfian_below, 2.5, "random_zipfian(1, 1000, 2.5)"},
        {zipfian_below, 1000, "random_zipfian(1, 1000, 1000)"},
        {exponential_below, 3, "random_exponential(1, 1000, 3)"},
        {normal_below, 2.5, "random_gaussian(1, 1000, 2.5)"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_follows(draw_shares(cases[i].call, cases[i].distribution, cases[i].defines),
                       cases[i].below, cases[i].parameter);
}

static void keys_stay_in_any_range(G_GNUC_UNUSED void **state)
{
    static const uint64_t sizes[] = {1, 2, 3, UINT64_C(1) << 33, INT64_MAX};
    Random random = {1};
    for (Distribution shape = 0; distribution_names[shape]; shape++) {
        for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
            uint64_t largest = 0;
            for (int n = 0; n < 2000; n++) {
                uint64_t key = draw_key(&random, sizes[i], &(KeyShape){shape, 0.2, 0.8, 12, 1, 75});
                largest = MAX(largest, key);
            }
            assert_in_range(largest, sizes[i] / 2, sizes[i] - 1);
        }
    }
}

static void permute_leaves_no_hole(G_GNUC_UNUSED void **state)
{
    for (uint64_t size = 1; size <= 300; size++) {
        bool seen[300] = {false};
        uint64_t unmoved = 0;
        for (uint64_t i = 0; i < size; i++) {
            uint64_t to = draw_permuted(i, size, size * 7);
            assert_true(to < size && !seen[to]);
            seen[to] = true;
            unmoved += to == i;
        }
        assert_in_range(unmoved, 0, 8);
    }
}

static void a_pattern_draws_every_character_alike(G_GNUC_UNUSED void **state)
{
    static const char pattern[] = "############@@@@@@@@@@??????????x";
    enum { LENGTH = sizeof pattern - 1, ROUNDS = 31000 };
    static int counts[LENGTH][128];
    Random random = {1};
    for (int round = 0; round < ROUNDS; round++) {
        char text[LENGTH];
        assert_int_equal(draw_pattern(&random, pattern, LENGTH, text), LENGTH);
        for (int i = 0; i < LENGTH; i++)
            counts[i][text[i] & 127]++;
    }
    for (int i = 0; i < LENGTH; i++) {
        for (int c = 0; c < 128; c++) {
            double share = pattern[i] == '#'   ? g_ascii_isdigit(c) / 10.0
                           : pattern[i] == '@' ? g_ascii_islower(c) / 26.0
                           : pattern[i] == '?' ? g_ascii_isalnum(c) / 62.0
                                               : c == 'x';
            assert_true(fabs(counts[i][c] - share * ROUNDS) <= 5 * sqrt(share * ROUNDS));
        }
    }
}

static void weights_give_the_mix(G_GNUC_UNUSED void **state)
{
    g_autoptr(Rehearsal) rehearsal = rehearsal_new((Casting){
        "\\transaction a weight 0.5\nSELECT 1;\n\\transaction none weight 0\nDELETE FROM t;\n"
        "\\transaction b\nSELECT 2;\n\\transaction c weight 3.5\nSELECT 3;"});
    assert_int_equal(rehearsal->info->kind_count, 3);
    assert_string_equal(rehearsal->info->kinds[1], "b");
    assert_false(rehearsal->info->writes);
    int counts[3] = {0};
    for (int i = 0; i < DRAWS; i++)
        counts[script_begin(rehearsal->script, 1).kind]++;
    assert_in_range(counts[0], 9600, 10400);
    assert_in_range(counts[1], 19500, 20500);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_draw_has_its_shape),
        cmocka_unit_test(keys_stay_in_any_range),
        cmocka_unit_test(permute_leaves_no_hole),
        cmocka_unit_test(a_pattern_draws_every_character_alike),
        cmocka_unit_test(weights_give_the_mix),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
