#include "work/warmup.h"

#include "base/notice.h"
#include "base/units.h"
#include "work/data_set.h"
#include "work/usage.h"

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

G_STATIC_ASSERT((int)STEADY_MIN_SAMPLES == (int)PLAN_MIN_AUTO_WARMUP_S);

/* Fewer disk reads a second than this cannot move a result, whatever their trend. */
#define FEW_DISK_READS 300.0

/* Nothing is left to warm once the disk has been read this seldom for that many steps. */
#define RARE_READS_PER_TRANSACTION 0.001
enum { QUIET_STEPS = 3 };

/* Fewer than these do not show a rate. */
enum { FEW_TRANSACTIONS = 25 };

bool phase_ended_in_silence(const Repeat *phase)
{
    const GArray *outages = phase->outages;
    return phase->counts[COUNT_UNFINISHED] > 0 ||
           (outages->len > 0 && !g_array_index(outages, Outage, outages->len - 1).ended);
}

static Repeat *warm(Warmup *warmup, Target *target, Coordinator *coordinator, uint64_t duration_ns,
                    const EngineListener *listener, GError **error)
{
    Repeat *phase = coordinator_warm(coordinator, duration_ns, listener, error);
    if (phase) {
        warmup->may_be_silent = phase_ended_in_silence(phase);
        /* A short turn waits for its last transactions, so they count here too. */
        uint64_t begun = phase->counts[COUNT_TRANSACTIONS] + phase->counts[COUNT_LATE];
        warmup->tps = begun >= FEW_TRANSACTIONS ? (double)begun / phase->seconds : (double)NAN;
        warmup->had_outage |= phase->outages->len > 0;
        data_set_count_writes(target, phase);
    }
    return phase;
}

/* A second at a time, until the pool has all that the load reads and the rate shows no drift. Where
 * the disk is still read, both the rate and the reads must prove to be steady. */
static bool warm_until_steady(Warmup *warmup, Target *target, Coordinator *coordinator,
                              const EngineListener *listener, GError **error)
{
    uint64_t limit_ns = target->plan->options.warmup_limit_ns;
    uint64_t step_ns = CLAMP(limit_ns / STEADY_MIN_SAMPLES, 1, NS_PER_S);
    g_autoptr(GArray) rates = g_array_new(FALSE, FALSE, sizeof(double));
    g_autoptr(GArray) reads = g_array_new(FALSE, FALSE, sizeof(double));
    unsigned quiet_steps = 0;
    PoolCounters before = {0}, after = {0};
    bool has_counters = usage_read_pool(target, CLIENT_DEFAULT_TIMEOUT_NS, &before);
    for (uint64_t start_ns = clock_now_ns(); !warmup->is_steady && warmup->elapsed_ns < limit_ns;) {
        g_autoptr(Repeat) step = warm(warmup, target, coordinator, step_ns, listener, error);
        if (!step)
            return false;
        warmup->elapsed_ns = clock_now_ns() - start_ns;
        has_counters =
            has_counters && usage_read_pool(target, target_check_ns(warmup->may_be_silent), &after);
        if (warmup->may_be_silent && step->value == 0 && !target->client)
            break; /* the server answers nothing at all, so there is nothing to warm */
        double read_rate =
            has_counters ? (double)(after.disk_reads - before.disk_reads) / step->seconds : 0;
        before = after;
        g_array_append_val(rates, step->value);
        g_array_append_val(reads, read_rate);
        bool is_quiet = has_counters && read_rate < RARE_READS_PER_TRANSACTION * step->value;
        quiet_steps = is_quiet ? quiet_steps + 1 : 0;
        const double *rate = &g_array_index(rates, double, 0);
        warmup->is_steady =
            (quiet_steps >= QUIET_STEPS && steady_lacks_drift(rate, rates->len)) ||
            (steady_reached(rate, rates->len, 0) &&
             steady_reached(&g_array_index(reads, double, 0), reads->len, FEW_DISK_READS));
        if (!warmup->is_steady && rates->len == 2 * STEADY_MIN_SAMPLES && !notice_has_bar())
            notice_say("%s: warming up until the load is steady, for at most %s",
                       target->run->label, units_duration(limit_ns).text);
    }
    return true;
}

bool warmup_run(Warmup *warmup, Target *target, Coordinator *coordinator, uint64_t unbroken_ns,
                const EngineListener *listener, GError **error)
{
    uint64_t duration_ns = target->plan->options.warmup_ns, last_ns = unbroken_ns / 2;
    *warmup = (Warmup){.tps = NAN};
    if (duration_ns == PLAN_AUTO) {
        if (!warm_until_steady(warmup, target, coordinator, listener, error))
            return false;
    } else {
        warmup->elapsed_ns = MAX(duration_ns, unbroken_ns);
        warmup->is_steady = true;
        const uint64_t phases_ns[] = {warmup->elapsed_ns - last_ns, last_ns};
        for (size_t i = 0; i < G_N_ELEMENTS(phases_ns) && phases_ns[i]; i++) {
            g_autoptr(Repeat) phase =
                warm(warmup, target, coordinator, phases_ns[i], listener, error);
            if (!phase)
                return false;
        }
    }
    if (!unbroken_ns || warmup->elapsed_ns < unbroken_ns)
        warmup->tps = NAN;
    return true;
}
