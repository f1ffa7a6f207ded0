#include "base/histogram.h"
#include "base/random.h"
#include "support/unit.h"

#include <stdlib.h>

enum { SAMPLES = 100000 };
#define HOUR_NS 3600e9

static int by_size(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

/* Even on a log scale from a microsecond to an hour. */
static uint64_t draw_ns(Random *random)
{
    return (uint64_t)(1000 * pow(HOUR_NS / 1000, random_unit(random)));
}

static void test_percentiles_are_within_a_thousandth(void **state)
{
    (void)state;
    static uint64_t samples[SAMPLES];
    for (uint64_t seed = 1; seed <= 5; seed++) {
        Random random = {seed};
        g_autoptr(Histogram) histogram = histogram_new();
        for (size_t i = 0; i < SAMPLES; i++)
            histogram_record(histogram, samples[i] = draw_ns(&random));
        qsort(samples, SAMPLES, sizeof *samples, by_size);

        uint64_t last_ns = histogram->min_ns;
        for (size_t permille = 1; permille <= 1000; permille++) {
            uint64_t exact_ns = samples[permille * SAMPLES / 1000 - 1];
            uint64_t ns = histogram_percentile_ns(histogram, (double)permille / 10);
            assert_near(ns, exact_ns, (double)exact_ns / 1000);
            assert_true(ns >= last_ns);
            last_ns = ns;
        }
        assert_int_equal(histogram->min_ns, samples[0]);
        assert_int_equal(last_ns, samples[SAMPLES - 1]);
    }
}

static void test_extremes_stay_in_order(void **state)
{
    (void)state;
    g_autoptr(Histogram) histogram = histogram_new();
    assert_int_equal(histogram_percentile_ns(histogram, 50), 0);
    for (int i = 0; i < 10; i++)
        histogram_record(histogram, 123456789);
    assert_int_equal(histogram_percentile_ns(histogram, 50), 123456789);
    histogram_record(histogram, 0);
    histogram_record(histogram, UINT64_MAX);
    assert_int_equal(histogram_percentile_ns(histogram, 0), 0);
    assert_int_equal(histogram_percentile_ns(histogram, 100), UINT64_MAX);
}

static void test_packed_parts_add_up_exactly(void **state)
{
    (void)state;
    Random random = {9};
    g_autoptr(Histogram) whole = histogram_new();
    g_autoptr(Histogram) sum = histogram_new();
    g_autoptr(Histogram) part = histogram_new();
    for (int parts = 0; parts < 4; parts++) {
        histogram_reset(part);
        for (int i = 0; i < parts * 300; i++) {
            uint64_t ns = draw_ns(&random);
            histogram_record(part, ns);
            histogram_record(whole, ns);
        }
        g_autoptr(GBytes) packed = histogram_pack(part);
        assert_true(histogram_add(sum, packed));
    }
    assert_memory_equal(sum, whole, sizeof *whole);
}

static void test_a_cut_off_histogram_adds_nothing(void **state)
{
    (void)state;
    g_autoptr(Histogram) histogram = histogram_new();
    for (uint64_t ns = 1000; ns < 1000000; ns *= 2)
        histogram_record(histogram, ns);
    g_autoptr(GBytes) packed = histogram_pack(histogram);
    for (gsize size = 1; size < g_bytes_get_size(packed); size++) {
        g_autoptr(GBytes) cut = g_bytes_new_from_bytes(packed, 0, size);
        assert_false(histogram_add(histogram, cut));
    }
    assert_int_equal(histogram->count, 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_percentiles_are_within_a_thousandth),
        cmocka_unit_test(test_extremes_stay_in_order),
        cmocka_unit_test(test_packed_parts_add_up_exactly),
        cmocka_unit_test(test_a_cut_off_histogram_adds_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
