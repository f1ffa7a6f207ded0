/* The packed form, which stores keep, is a run of LEB128 numbers: the minimum, the maximum, the
 * bits of the sum as a double, then for each used bucket its distance from the last and its count.
 * An empty histogram has no bytes. */
#include "base/histogram.h"

#include "base/varint.h"

#include <math.h>
#include <string.h>

Histogram *histogram_new(void)
{
    Histogram *histogram = g_new0(Histogram, 1);
    histogram->min_ns = UINT64_MAX;
    return histogram;
}

void histogram_free(Histogram *histogram)
{
    g_free(histogram);
}

void histogram_reset(Histogram *histogram)
{
    if (histogram->count == 0)
        return;
    size_t first = histogram_bucket(histogram->min_ns);
    size_t used = histogram_bucket(histogram->max_ns) - first + 1;
    memset(&histogram->buckets[first], 0, used * sizeof *histogram->buckets);
    histogram->count = histogram->max_ns = 0;
    histogram->min_ns = UINT64_MAX;
    histogram->sum_ns = 0;
}

uint64_t histogram_value_ns(const Histogram *histogram, size_t bucket)
{
    size_t shift = MAX(bucket >> HISTOGRAM_STEP_BITS, 1) - 1;
    uint64_t lowest = (uint64_t)(bucket - (shift << HISTOGRAM_STEP_BITS)) << shift;
    uint64_t middle = lowest + (UINT64_C(1) << shift) / 2;
    return CLAMP(middle, histogram->min_ns, histogram->max_ns);
}

uint64_t histogram_percentile_ns(const Histogram *histogram, double percent)
{
    if (histogram->count == 0)
        return 0;
    /* The factor keeps 99.9% of 1,000 from rounding up to the 1,000th. */
    double rank = ceil(percent / 100 * (double)histogram->count * (1 - 1e-14));
    if (rank >= (double)histogram->count)
        return histogram->max_ns;
    if (rank <= 1)
        return histogram->min_ns;
    /* From the top, as the percentiles that are asked for lie in the upper half. */
    size_t bucket = histogram_bucket(histogram->max_ns);
    uint64_t above = histogram->count - (uint64_t)rank;
    for (uint64_t seen = histogram->buckets[bucket]; seen <= above;)
        seen += histogram->buckets[--bucket];
    return histogram_value_ns(histogram, bucket);
}

GBytes *histogram_pack(const Histogram *histogram)
{
    if (histogram->count == 0)
        return g_bytes_new(NULL, 0);
    uint64_t sum_bits;
    memcpy(&sum_bits, &histogram->sum_ns, sizeof sum_bits);
    size_t previous = histogram_bucket(histogram->min_ns);
    size_t last = histogram_bucket(histogram->max_ns);
    size_t max_numbers = 3 + 2 * (last - previous + 1);
    g_autofree guint8 *bytes = g_malloc(max_numbers * VARINT_MAX_BYTES);
    guint8 *to = varint_write(bytes, histogram->min_ns);
    to = varint_write(varint_write(to, histogram->max_ns), sum_bits);
    for (size_t bucket = previous; bucket <= last; bucket++) {
        if (histogram->buckets[bucket] == 0)
            continue;
        to = varint_write(varint_write(to, bucket - previous), histogram->buckets[bucket]);
        previous = bucket;
    }
    return g_bytes_new(bytes, (size_t)(to - bytes));
}

/* With no histogram, only checks. */
static bool add_buckets(Histogram *histogram, VarintReader reader, size_t bucket, size_t last)
{
    while (reader.next < reader.end) {
        uint64_t distance, count;
        if (!varint_get(&reader, &distance) || !varint_get(&reader, &count) ||
            distance > last - bucket || count == 0 || count > UINT64_C(1) << 48)
            return false;
        bucket += distance;
        if (histogram) {
            histogram->buckets[bucket] += count;
            histogram->count += count;
        }
    }
    return bucket == last;
}

bool histogram_add(Histogram *histogram, GBytes *packed)
{
    gsize size = 0;
    const guint8 *bytes = packed ? g_bytes_get_data(packed, &size) : NULL;
    if (size == 0)
        return true;
    VarintReader reader = {bytes, bytes + size};
    uint64_t min_ns, max_ns, sum_bits;
    if (!varint_get(&reader, &min_ns) || !varint_get(&reader, &max_ns) ||
        !varint_get(&reader, &sum_bits) || min_ns > max_ns || reader.next == reader.end ||
        !add_buckets(NULL, reader, histogram_bucket(min_ns), histogram_bucket(max_ns)))
        return false;

    add_buckets(histogram, reader, histogram_bucket(min_ns), histogram_bucket(max_ns));
    double sum_ns;
    memcpy(&sum_ns, &sum_bits, sizeof sum_ns);
    histogram->sum_ns += sum_ns;
    histogram->min_ns = MIN(histogram->min_ns, min_ns);
    histogram->max_ns = MAX(histogram->max_ns, max_ns);
    return true;
}
