/* A log-linear histogram of nanoseconds. Each power of two has 512 buckets, so a bucket's middle is
 * within 0.1% of all that it holds. Minimum, maximum and mean are exact. Samples past 39 hours
 * share the last bucket.
 *
 * A live histogram is 160 kB and belongs to one thread. Packed, it is a few kB that can be stored,
 * sent and added to another without loss. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    HISTOGRAM_STEP_BITS = 9,
    HISTOGRAM_RANGE_BITS = 47,
    HISTOGRAM_BUCKETS = (HISTOGRAM_RANGE_BITS - HISTOGRAM_STEP_BITS + 1) << HISTOGRAM_STEP_BITS,
};

typedef struct {
    uint64_t count;
    uint64_t min_ns;
    uint64_t max_ns;
    double sum_ns;
    uint64_t buckets[HISTOGRAM_BUCKETS];
} Histogram;

Histogram *histogram_new(void);
void histogram_free(Histogram *histogram);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Histogram, histogram_free)
void histogram_reset(Histogram *histogram);

static inline size_t histogram_bucket(uint64_t ns)
{
    ns = MIN(ns, (UINT64_C(1) << HISTOGRAM_RANGE_BITS) - 1);
    int shift = 63 - HISTOGRAM_STEP_BITS - __builtin_clzll(ns | (1U << HISTOGRAM_STEP_BITS));
    return ((size_t)shift << HISTOGRAM_STEP_BITS) + (size_t)(ns >> shift);
}

static inline void histogram_record(Histogram *histogram, uint64_t ns)
{
    histogram->buckets[histogram_bucket(ns)]++;
    histogram->count++;
    histogram->sum_ns += (double)ns;
    histogram->min_ns = MIN(histogram->min_ns, ns);
    histogram->max_ns = MAX(histogram->max_ns, ns);
}

/* The value that stands for a bucket's samples: its middle, kept within min and max. */
uint64_t histogram_value_ns(const Histogram *histogram, size_t bucket);

/* The least value that `percent` of the samples do not exceed. 0 when there are none. */
uint64_t histogram_percentile_ns(const Histogram *histogram, double percent);

GBytes *histogram_pack(const Histogram *histogram);

/* Adds a packed histogram; NULL adds nothing. False, with nothing added, if it is damaged. */
bool histogram_add(Histogram *histogram, GBytes *packed);
