#include "work/series.h"

#include "engine/merge.h"
#include "ranks/ranks.h"

/* An answer is an array of byte strings: the packed repeat, and then a histogram for each second.
 */
#define ANSWER_TYPE G_VARIANT_TYPE_BYTESTRING_ARRAY

static void keep_second(void *data, const EngineSecond *second)
{
    RankSeries *series = data;
    if (ranks_size() > 1)
        g_ptr_array_add(series->seconds, histogram_pack(second->latency));
    if (series->next && series->next->on_second)
        series->next->on_second(series->next->data, second);
}

void rank_series_init(RankSeries *series, const EngineListener *next)
{
    *series = (RankSeries){
        {keep_second, series}, next, g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref)};
}

void rank_series_clear(RankSeries *series)
{
    g_ptr_array_unref(series->seconds);
}

static void add_bytes(GVariantBuilder *answer, GBytes *bytes)
{
    g_variant_builder_add_value(answer,
                                g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, bytes, TRUE));
}

GBytes *rank_series_pack(const RankSeries *series, const Repeat *part)
{
    GVariantBuilder builder;
    g_variant_builder_init(&builder, ANSWER_TYPE);
    g_autoptr(GBytes) packed = repeat_pack(part);
    add_bytes(&builder, packed);
    for (guint i = 0; i < series->seconds->len; i++)
        add_bytes(&builder, series->seconds->pdata[i]);
    g_autoptr(GVariant) answer = g_variant_ref_sink(g_variant_builder_end(&builder));
    return g_variant_get_data_as_bytes(answer);
}

/* NULL past the end. */
static GBytes *bytes_at(GBytes *packed, size_t index)
{
    g_autoptr(GVariant) answer =
        g_variant_ref_sink(g_variant_new_from_bytes(ANSWER_TYPE, packed, TRUE));
    if (index >= g_variant_n_children(answer))
        return NULL;
    g_autoptr(GVariant) child = g_variant_get_child_value(answer, index);
    return g_variant_get_data_as_bytes(child);
}

static void set_percentiles(GArray *points, const GPtrArray *answers)
{
    g_autoptr(Histogram) latency = histogram_new();
    for (guint second = 0; second < points->len; second++) {
        histogram_reset(latency);
        for (guint rank = 0; rank < answers->len; rank++) {
            g_autoptr(GBytes) packed = bytes_at(answers->pdata[rank], 1 + second);
            histogram_add(latency, packed);
        }
        merge_set_percentiles(&g_array_index(points, SeriesPoint, second), latency);
    }
}

Repeat *rank_series_merge(const GPtrArray *answers, GError **error)
{
    g_autoptr(Repeat) whole = NULL;
    for (guint rank = 0; rank < answers->len; rank++) {
        g_autoptr(GBytes) packed = bytes_at(answers->pdata[rank], 0);
        if (!packed)
            break;
        g_autoptr(Repeat) part = repeat_unpack(packed, error);
        if (!part)
            return NULL;
        if (whole)
            merge_part(whole, part);
        else
            whole = g_steal_pointer(&part);
    }
    g_assert(whole);
    if (answers->len > 1)
        set_percentiles(whole->series, answers);
    return g_steal_pointer(&whole);
}
