#include "work/warmup.h"

#include "base/notice.h"
#include "base/units.h"
#include "work/data_set.h"
#include "work/steady.h"
#include "work/usage.h"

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
