#include "report/plots.h"

#include "analysis/match.h"
#include "report/cell_layout.h"
#include "report/latency.h"

enum {
    MAX_SECONDS = 300,
    MAX_MARKED = 30,
    STEPS_PER_NINE = 10,
    MAX_NINES = 4,
};

static void add_chart(Document *document, const Chart *chart, const char *title, GPtrArray *legend)
{
    g_autofree char *svg = chart_draw(chart);
    if (svg)
        document_figure(document,
                        (Figure){title, CHART_WIDTH, CHART_HEIGHT, svg, FIGURE_IN_GRID, legend});
}

static const GPtrArray *first_cells(const PlotSides *shown)
{
    return ((const RunSet *)shown->sets->pdata[0])->cells;
}

/* For each side, its match or NULL for each of the first's cells. */
static GPtrArray *match_sides(const PlotSides *shown)
{
    GPtrArray *sides = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    FOR_EACH (const RunSet, set, shown->sets)
        g_ptr_array_add(sides, match_cells(first_cells(shown), set->cells, NULL));
    return sides;
}

static const Cell *cell_at(const GPtrArray *sides, guint side, guint index)
{
    return ((const GPtrArray *)sides->pdata[side])->pdata[index];
}

static void plot_along(const PlotSides *shown, const char *along, Document *document)
{
    g_autoptr(GPtrArray) sides = match_sides(shown);
    g_auto(CellLayout) layout = cell_layout_along(first_cells(shown), along);
    bool by_threads = g_str_equal(along, "threads");
    ChartAxis x = {along, by_threads ? SCALE_DOUBLING : SCALE_NAMED,
                   by_threads ? NULL : layout.values};
    FOR_EACH_MEMBER (name, group, layout.groups) {
        if (json_object_size(group) < 2)
            continue;
        const Cell *first = cell_layout_first(group, first_cells(shown));
        Metric metric = metric_of_cell(shown->metric, first);
        g_autofree char *label = metric_label(metric, first);
        g_autoptr(Chart) chart = chart_new(x, (ChartAxis){label, SCALE_FROM_ZERO});
        for (guint s = 0; s < sides->len; s++) {
            chart_line(chart, s, true);
            for (guint v = 0; v < layout.values->len; v++) {
                int index = cell_layout_index(&layout, group, v);
                const Cell *cell = index < 0 ? NULL : cell_at(sides, s, (guint)index);
                if (!cell)
                    continue;
                Estimate value = metric_mean(metric, shown->kind, cell);
                chart_point(chart, (ChartPoint){by_threads ? MAX(cell->threads, 1) : v, value.mean,
                                                estimate_margin(value, VERDICT_INTERVAL_TAIL)});
            }
        }
        add_chart(document, chart, name, shown->names);
    }
}

void plots_by_threads(const PlotSides *shown, Document *document)
{
    plot_along(shown, "threads", document);
}

void plots_by_others(const PlotSides *shown, Document *document)
{
    g_autoptr(Identity) identity = identity_new(first_cells(shown));
    FOR_EACH_MEMBER (name, unused, identity->columns) {
        if (!g_str_equal(name, "threads") && !g_str_equal(name, "workload"))
            plot_along(shown, name, document);
    }
}

static void plot_each_cell(const PlotSides *shown, ChartAxis x, ChartAxis y,
                           void (*draw)(Chart *chart, guint style, const Cell *cell),
                           Document *document)
{
    const GPtrArray *cells = first_cells(shown);
    g_autoptr(GPtrArray) sides = match_sides(shown);
    g_autoptr(Identity) identity = identity_new(cells);
    for (guint i = 0; i < cells->len; i++) {
        g_autoptr(Chart) chart = chart_new(x, y);
        for (guint s = 0; s < sides->len; s++)
            if (cell_at(sides, s, i))
                draw(chart, s, cell_at(sides, s, i));
        g_autofree char *title = identity_name(identity, cells->pdata[i]);
        add_chart(document, chart, title, shown->names);
    }
}

void plots_searches(const PlotSides *shown, Document *document)
{
    plot_each_cell(shown, (ChartAxis){"rate", SCALE_FROM_ZERO}, (ChartAxis){"ms", SCALE_LOG},
                   search_draw, document);
}

static void draw_latency(Chart *chart, guint style, const Cell *cell)
{
    g_auto(Totals) totals = totals_of(cell);
    chart_line(chart, style, !totals.latency.histogram);
    if (!totals.latency.histogram) {
        for (int i = LATENCY_P50; i <= LATENCY_P999; i++)
            if (!isnan(totals.latency.ms[i]))
                chart_point(chart, (ChartPoint){latency_percents[i], totals.latency.ms[i]});
        return;
    }
    g_autoptr(Histogram) histogram = histogram_new();
    histogram_add(histogram, totals.latency.histogram);
    double nines = fmin(MAX_NINES, log10((double)histogram->count));
    for (int step = 0; step <= nines * STEPS_PER_NINE; step++) {
        double percent = 100 - pow(10, 2 - (double)step / STEPS_PER_NINE);
        double ms = (double)histogram_percentile_ns(histogram, percent) / 1e6;
        chart_point(chart, (ChartPoint){percent, ms});
    }
}

void plots_latency(const PlotSides *shown, Document *document)
{
    plot_each_cell(shown, (ChartAxis){"percentile", SCALE_NINES}, (ChartAxis){"ms", SCALE_LOG},
                   draw_latency, document);
}

/* A long series keeps the lowest and highest second of each stretch, so that no stall is lost. */
static void draw_seconds(Chart *chart, guint style, const Cell *cell)
{
    guint total = 0;
    for (guint r = 0; r < cell->repeats->len; r++)
        total += ((const Repeat *)cell->repeats->pdata[r])->series->len;
    guint stride = total <= MAX_SECONDS ? 1 : 2 * total / MAX_SECONDS + 1;
    double start_s = 0;
    chart_line(chart, style, false);
    FOR_EACH (const Repeat, repeat, cell->repeats) {
        const GArray *series = repeat->series;
        const SeriesPoint *points = (const void *)series->data;
        for (guint from = 0; from < series->len; from += stride) {
            guint low = from, high = from;
            for (guint i = from; i < MIN(from + stride, series->len); i++) {
                low = points[i].tps < points[low].tps ? i : low;
                high = points[i].tps > points[high].tps ? i : high;
            }
            const SeriesPoint *one = &points[MIN(low, high)], *other = &points[MAX(low, high)];
            chart_point(chart, (ChartPoint){start_s + one->end_s, one->tps});
            if (other != one)
                chart_point(chart, (ChartPoint){start_s + other->end_s, other->tps});
        }
        start_s += series->len ? points[series->len - 1].end_s : 0;
    }
}

void plots_seconds(const PlotSides *shown, Document *document)
{
    plot_each_cell(shown, (ChartAxis){"seconds measured", SCALE_FROM_ZERO},
                   (ChartAxis){"tps", SCALE_FROM_ZERO}, draw_seconds, document);
}

void plots_history(const History *history, Document *document)
{
    g_autoptr(Identity) identity = identity_new(history->cells);
    guint nights = history->runs->len;
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(names, g_strdup("each run"));
    g_ptr_array_add(names, g_strdup(history->reference ? history->reference : "at first"));
    FOR_EACH (const Track, track, history->tracks) {
        g_autofree char *label = metric_label(track->metric, track->cell);
        g_autoptr(Chart) chart = chart_new((ChartAxis){"runs, oldest first", SCALE_FROM_ZERO},
                                           (ChartAxis){label, SCALE_FITTED});
        chart_line(chart, 0, nights <= MAX_MARKED);
        for (guint n = 0; n < nights; n++)
            if (!isnan(track->values[n]))
                chart_point(chart, (ChartPoint){n + 1, track->values[n]});
        chart_line(chart, 1, false);
        chart_point(chart, (ChartPoint){1, track->baseline});
        chart_point(chart, (ChartPoint){nights, track->baseline});
        for (guint s = 0; s < track->steps->len; s++)
            chart_event(chart, g_array_index(track->steps, LevelStep, s).night + 0.5);
        g_autofree char *title = identity_name(identity, track->cell);
        add_chart(document, chart, title, names);
    }
}
