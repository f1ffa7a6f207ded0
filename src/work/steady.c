#include "work/steady.h"

#include <glib.h>
#include <gsl/gsl_cdf.h>
#include <gsl/gsl_fit.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

#define MAX_SLOPE 0.01
#define MAX_DRIFT 0.03

/* Ending too soon costs a wrong number, and ending too late only time. The first few samples are
 * tested again and again and may line up by luck, so they must give stronger evidence. */
#define CONFIDENCE 0.95
#define CONFIDENCE_OF_FEW 0.995
enum { FEW_SAMPLES = 10, SAMPLES_TO_SHOW_DRIFT = 8 };

typedef struct {
    bool rules_out_slope;
    bool has_drift;
} Trend;

static Trend find_trend(const double *samples, size_t count, size_t wanted, double floor)
{
    size_t n = MAX(STEADY_MIN_SAMPLES, wanted);
    const double *recent = samples + count - n;
    g_autofree double *steps = g_new(double, n);
    for (size_t i = 0; i < n; i++)
        steps[i] = (double)i;

    double level, slope, level_variance, covariance, slope_variance, squares;
    gsl_fit_linear(steps, 1, recent, 1, n, &level, &slope, &level_variance, &covariance,
                   &slope_variance, &squares);
    double scale = fmax(gsl_stats_mean(recent, 1, n), floor);
    double error = sqrt(slope_variance);
    double freedom = (double)n - 2;
    double confidence = n < FEW_SAMPLES ? CONFIDENCE_OF_FEW : CONFIDENCE;
    double max_slope = fabs(slope) + gsl_cdf_tdist_Pinv(confidence, freedom) * error;
    bool is_large = fabs(slope) * (double)(n - 1) > MAX_DRIFT * scale;
    bool is_significant = fabs(slope) > gsl_cdf_tdist_Pinv(CONFIDENCE, freedom) * error;
    return (Trend){.rules_out_slope = max_slope < MAX_SLOPE * scale,
                   .has_drift = is_large && is_significant};
}

bool steady_reached(const double *samples, size_t count, double floor)
{
    if (count < STEADY_MIN_SAMPLES)
        return false;
    /* A shorter stretch leaves a cold start behind sooner. A longer one averages out noise. */
    Trend shorter = find_trend(samples, count, count / 2, floor);
    Trend longer = find_trend(samples, count, count - count / 8, floor);
    return !shorter.has_drift &&
           (shorter.rules_out_slope || (longer.rules_out_slope && !longer.has_drift));
}

bool steady_lacks_drift(const double *samples, size_t count)
{
    return count >= SAMPLES_TO_SHOW_DRIFT && !find_trend(samples, count, count / 2, 0).has_drift &&
           !find_trend(samples, count, MAX(count / 2, SAMPLES_TO_SHOW_DRIFT), 0).has_drift;
}
