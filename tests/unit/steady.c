#include "base/random.h"
#include "support/unit.h"
#include "work/warmup.h"

#include <glib.h>

enum { LONGEST = 200 };

/* A rate that closes in on 1,000 as a cache fills, with even noise of the given width. */
static size_t seconds_until_steady(double time_constant_s, double noise, uint64_t seed)
{
    Random random = {seed};
    double samples[LONGEST];
    size_t n = 0;
    for (; n < LONGEST && !steady_reached(samples, n, 0); n++)
        samples[n] = 1000 * (1 - exp(-(double)(n + 1) / time_constant_s)) *
                     (1 + noise * (random_unit(&random) - 0.5));
    return n;
}

static void test_a_level_rate_is_soon_steady(void **state)
{
    (void)state;
    assert_int_equal(seconds_until_steady(0.01, 0, 1), STEADY_MIN_SAMPLES);
    for (uint64_t seed = 1; seed <= 100; seed++)
        assert_in_range(seconds_until_steady(0.01, 0.14, seed), STEADY_MIN_SAMPLES, 24);
}

static void test_a_busy_machine_s_noise_ends_well_before_the_limit(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 100; seed++)
        assert_in_range(seconds_until_steady(0.01, 0.6, seed), STEADY_MIN_SAMPLES, 55);

    /* A level rate, as measured on two cores with thirty other processes wanting them. */
    const double measured[] = {624, 600, 528, 552, 625, 600, 528, 552, 612, 588,
                               538, 540, 612, 600, 624, 637, 600, 467, 510, 576};
    bool is_steady = false;
    for (size_t n = 1; n <= G_N_ELEMENTS(measured); n++)
        is_steady |= steady_reached(measured, n, 0);
    assert_true(is_steady);
}

/* A rate that grows by `growth` a second. Its seconds are 4% high and low in turn, or at random. */
static size_t seconds_on_a_ramp(double growth, Random *random)
{
    double samples[LONGEST];
    size_t n = 0;
    for (; n < LONGEST && !steady_reached(samples, n, 0); n++) {
        double noise = random ? 0.14 * (random_unit(random) - 0.5) : n % 2 ? 0.04 : -0.04;
        samples[n] = 1000 * pow(1 + growth, (double)n) * (1 + noise);
    }
    return n;
}

static void test_a_slow_ramp_is_not_steady(void **state)
{
    (void)state;
    assert_int_equal(seconds_on_a_ramp(0.015, NULL), LONGEST);
    assert_int_equal(seconds_on_a_ramp(-0.015, NULL), LONGEST);
    assert_in_range(seconds_on_a_ramp(0, NULL), STEADY_MIN_SAMPLES, 20);
    unsigned missed = 0;
    for (uint64_t seed = 1; seed <= 200; seed++)
        missed += seconds_on_a_ramp(0.015, &(Random){seed}) < LONGEST;
    assert_in_range(missed, 0, 6);
}

static void test_noise_alone_is_no_drift(void **state)
{
    (void)state;
    const double noisy[] = {900, 400, 1300, 700, 1200, 500, 1100, 800};
    const double rising[] = {500, 640, 660, 830, 850, 1020, 1040, 1200};
    assert_false(steady_reached(noisy, 8, 0));
    assert_true(steady_lacks_drift(noisy, 8));
    assert_false(steady_lacks_drift(rising, 8));
}

static void test_no_work_at_all_is_not_steady(void **state)
{
    (void)state;
    const double nothing[STEADY_MIN_SAMPLES] = {0};
    assert_false(steady_reached(nothing, STEADY_MIN_SAMPLES, 0));
    assert_true(steady_reached(nothing, STEADY_MIN_SAMPLES, 300));
}

static void test_a_filling_cache_is_waited_for(void **state)
{
    (void)state;
    /* After four time constants, 2% of the rise is left. */
    for (uint64_t seed = 1; seed <= 100; seed++)
        assert_in_range(seconds_until_steady(10, 0.02, seed), 40, 90);
}

static void test_a_trend_below_the_floor_is_none(void **state)
{
    (void)state;
    const double reads[] = {5, 4, 3, 2, 1};
    assert_false(steady_reached(reads, 5, 0));
    assert_true(steady_reached(reads, 5, 300));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_level_rate_is_soon_steady),
        cmocka_unit_test(test_a_busy_machine_s_noise_ends_well_before_the_limit),
        cmocka_unit_test(test_a_slow_ramp_is_not_steady),
        cmocka_unit_test(test_noise_alone_is_no_drift),
        cmocka_unit_test(test_no_work_at_all_is_not_steady),
        cmocka_unit_test(test_a_filling_cache_is_waited_for),
        cmocka_unit_test(test_a_trend_below_the_floor_is_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
