#include "analysis/steps.h"

#include "analysis/noise.h"

#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

enum {
    WEEK = 7,
    NEAR_NIGHTS = 20,   /* on each side of a step, to size it by: too few for drift to add much */
    MIN_FOR_COMMON = 5, /* with fewer cells, a shift of all cannot be told from a step in one */
    OUTLIER_SIGMAS = 3,
    STEP_SIGMAS = 4,
    EXPECTED_STEP_SIGMAS = 3,
    NIGHTS_PER_CHANGE = 4, /* changes that come more often than this single out no night */
};

#define MEDIAN_ABSOLUTE_NORMAL 0.6745
#define MIN_NOISE 1e-6

/* The known nights of a trend, without the gaps. */
typedef struct {
    double *levels;
    guint *nights;
    bool *expected; /* a fact changed that night, and on few others, so a step is likelier there */
    guint count;
    guint expected_count;
    double noise;
} Series;

static void series_clear(Series *series)
{
    g_free(series->levels);
    g_free(series->nights);
    g_free(series->expected);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Series, series_clear)

double steps_noise(const double *levels, const bool *expected, guint count)
{
    g_autofree double *gaps = g_new(double, count);
    guint known = 0;
    for (guint i = 1; i < count; i++)
        if (!expected || !expected[i])
            gaps[known++] = fabs(levels[i] - levels[i - 1]);
    if (known == 0)
        return 0;
    gsl_sort(gaps, 1, known);
    double max_gap = OUTLIER_SIGMAS * gaps[(known - 1) / 2] / MEDIAN_ABSOLUTE_NORMAL;
    double squares = 0;
    guint kept = 0;
    for (; kept < known && gaps[kept] <= max_gap; kept++)
        squares += gaps[kept] * gaps[kept];
    return sqrt(squares / (2 * kept));
}

/* One bad night is not two steps. */
static void flatten_spikes(Series *series)
{
    for (guint i = 1; i + 1 < series->count; i++) {
        double *level = &series->levels[i];
        double held = CLAMP(*level, fmin(level[-1], level[1]), fmax(level[-1], level[1]));
        if (fabs(held - *level) > OUTLIER_SIGMAS * series->noise)
            *level = held;
    }
}

static Series series_of(const Trend *trend, guint nights, const double *common)
{
    Series series = {g_new0(double, nights), g_new0(guint, nights), g_new0(bool, nights)};
    for (guint n = 0; n < nights; n++) {
        if (isnan(trend->levels[n]))
            continue;
        series.levels[series.count] = trend->levels[n] - (common ? common[n] : 0);
        series.expected[series.count] = trend->changed && trend->changed[n];
        series.expected_count += series.expected[series.count];
        series.nights[series.count++] = n;
    }
    if (series.expected_count > series.count / NIGHTS_PER_CHANGE)
        memset(series.expected, 0, nights * sizeof(bool));
    series.noise = steps_noise(series.levels, series.expected, series.count);

    /* As in a verdict, each run counts as a boot, and a few runs cannot show that boots agree. */
    if (!common) {
        double expected = hypot(trend->min_noise, trend->boot_noise), freedom = series.count - 1;
        double shrunk = noise_shrink(freedom * pow(series.noise, 2), freedom, expected);
        series.noise = fmax(series.noise, trend->boot_noise_given ? expected : shrunk);
    }
    series.noise = fmax(series.noise, trend->min_noise);
    series.noise = fmax(series.noise, MIN_NOISE);
    flatten_spikes(&series);
    return series;
}

/* The flat stretches with the least squared error, given a price for each (optimal partitioning).
 * Returns 0, where each later one starts, and the count. The price grows with the number of places
 * where chance could fake a step, and with the doubt about the noise of a short series. */
static GArray *partition(const Series *series, guint cells)
{
    guint count = series->count;
    double scale = pow(series->noise, 2) * (1 + 8.0 / count);
    double prices[] = {scale * (2 * log((double)count * cells) + 8),
                       scale * (2 * log((double)MAX(series->expected_count, 1) * cells) + 5)};
    g_autofree double *sums = g_new0(double, count + 1);
    g_autofree double *gain = g_new0(double, count + 1);
    g_autofree guint *start = g_new0(guint, count + 1);
    for (guint end = 1; end <= count; end++) {
        sums[end] = sums[end - 1] + series->levels[end - 1] - series->levels[0];
        gain[end] = -INFINITY;
        for (guint from = 0; from < end; from++) {
            double sum = sums[end] - sums[from];
            double total =
                gain[from] + sum * sum / (end - from) - prices[from > 0 && series->expected[from]];
            if (total > gain[end]) {
                gain[end] = total;
                start[end] = from;
            }
        }
    }
    GArray *bounds = g_array_new(false, false, sizeof(guint));
    g_array_append_val(bounds, count);
    for (guint end = count; end > 0; end = start[end])
        g_array_prepend_val(bounds, start[end]);
    return bounds;
}

static double mean_of(const Series *series, guint from, guint end)
{
    return gsl_stats_mean(series->levels + from, 1, end - from);
}

/* For each night, how far the cells together were from their stretches: that night's reboot. */
static double *common_shifts(const Trend *trends, guint count, guint nights)
{
    g_autofree double *residuals = g_new(double, (size_t)count *nights);
    g_autofree guint *known = g_new0(guint, nights);
    for (guint c = 0; c < count; c++) {
        g_auto(Series) series = series_of(&trends[c], nights, NULL);
        g_autoptr(GArray) bounds = partition(&series, count);
        for (const guint *at = &g_array_index(bounds, guint, 0); *at < series.count; at++) {
            double mean = mean_of(&series, at[0], at[1]);
            for (guint i = at[0]; i < at[1]; i++) {
                guint n = series.nights[i];
                residuals[(size_t)n * count + known[n]++] = trends[c].levels[n] - mean;
            }
        }
    }
    double *common = g_new0(double, nights);
    for (guint n = 0; n < nights; n++)
        if (known[n] >= MIN_FOR_COMMON)
            common[n] = gsl_stats_median(residuals + (size_t)n * count, 1, known[n]);
    return common;
}

/* A drift is cut into stretches too, but a straight line fits the nights around such a cut better
 * than a step does. */
static bool is_slope(const Series *series, guint at, guint before, guint after)
{
    double count = before + after, moment = 0;
    for (guint i = 0; i < before + after; i++)
        moment += (i - (count - 1) / 2) * series->levels[at - before + i];
    double line_gain = moment * moment * 12 / (count * (count * count - 1));
    double jump = mean_of(series, at, at + after) - mean_of(series, at - before, at);
    return line_gain > jump * jump * before * after / count + 2 * pow(series->noise, 2);
}

static void keep_steps(Trend *trend, const Series *series, const Series *sharpened, guint cells,
                       double min_change)
{
    g_autoptr(GArray) bounds = partition(sharpened, cells);
    guint first_end = series->count, last_start = 0;
    trend->steps = g_array_new(false, false, sizeof(LevelStep));
    for (const guint *at = &g_array_index(bounds, guint, 1); *at < series->count; at++) {
        guint before = MIN(at[0] - at[-1], NEAR_NIGHTS), after = MIN(at[1] - at[0], NEAR_NIGHTS);
        LevelStep step = {series->nights[*at],
                          mean_of(series, *at, *at + after) - mean_of(series, *at - before, *at)};
        double error = series->noise * sqrt(1.0 / before + 1.0 / after);
        double sigmas = series->expected[*at] ? EXPECTED_STEP_SIGMAS : STEP_SIGMAS;
        if (fabs(step.change) < fmax(min_change, sigmas * error) ||
            is_slope(sharpened, *at, before, after))
            continue;
        g_array_append_val(trend->steps, step);
        first_end = MIN(first_end, *at);
        last_start = *at;
    }
    trend->noise = series->noise;
    guint max_nights = CLAMP(series->count / 2, 1, WEEK);
    guint first = MIN(first_end, max_nights), last = MIN(series->count - last_start, max_nights);
    trend->first = (Stretch){mean_of(series, 0, first), first};
    trend->last = (Stretch){mean_of(series, series->count - last, series->count), last};
}

void steps_find(Trend *trends, guint count, guint nights, double min_change)
{
    g_autofree double *common = common_shifts(trends, count, nights);
    for (guint c = 0; c < count; c++) {
        g_auto(Series) sharpened = series_of(&trends[c], nights, common);
        g_auto(Series) series = series_of(&trends[c], nights, NULL);
        keep_steps(&trends[c], &series, &sharpened, count, min_change);
    }
}
