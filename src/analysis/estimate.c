#include "analysis/estimate.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

Estimate estimate_mean(const double *samples, size_t count)
{
    double mean = gsl_stats_mean(samples, 1, count);
    if (count < 2)
        return (Estimate){mean, NAN, 0, NAN};
    double variance = gsl_stats_variance_m(samples, 1, count, mean);
    return (Estimate){mean, sqrt(variance / (double)count), (double)count - 1, variance};
}

Estimate estimate_difference(Estimate before, Estimate after)
{
    double mean = after.mean - before.mean;
    if (isnan(before.error) || isnan(after.error)) {
        Estimate known = isnan(before.error) ? after : before;
        return (Estimate){mean, hypot(known.error, sqrt(known.variance)), known.freedom,
                          2 * known.variance};
    }
    double error = hypot(before.error, after.error);
    double share = error > 0 ? pow(before.error / error, 2) : 0.5;
    double freedom = 1 / (pow(share, 2) / before.freedom + pow(1 - share, 2) / after.freedom);
    return (Estimate){mean, error, freedom, before.variance + after.variance};
}

double estimate_margin(Estimate estimate, double tail)
{
    if (isnan(estimate.error))
        return NAN;
    return estimate.error * gsl_cdf_tdist_Qinv(tail, estimate.freedom);
}

static bool is_clear(Estimate estimate, double distance, double tail)
{
    if (isnan(estimate.error) || distance <= 0)
        return false;
    return estimate.error == 0 ||
           gsl_cdf_tdist_Q(distance / estimate.error, estimate.freedom) < tail;
}

bool estimate_is_above(Estimate estimate, double bound, double tail)
{
    return is_clear(estimate, estimate.mean - bound, tail);
}

bool estimate_is_below(Estimate estimate, double bound, double tail)
{
    return is_clear(estimate, bound - estimate.mean, tail);
}
