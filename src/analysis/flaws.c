#include "analysis/flaws.h"

#define MAX_FAILED_SHARE 0.01
#define MAX_MISSED_SHARE 0.01
#define MAX_DOWN_SHARE 0.01
#define MAX_LOST_WORK 0.25
#define GAIN_TAIL 0.001 /* each of many cells is tested, and one is enough to void a pass */

/* A transaction that is slower than all three of these limits shows that the server hung for a
 * while. */
#define STALL_MS 1000.0
#define STALL_SHARE_OF_REPEAT 0.1
#define STALL_MEDIANS 50.0

bool flaws_is_idle(const Cell *cell, const Repeat *repeat)
{
    return cell->higher_is_better && repeat->value == 0;
}

static bool has_outage(const Cell *cell, const Repeat *repeat)
{
    (void)cell;
    return repeat->outages->len > 0 || repeat->warnings & 1U << WARNING_RESTARTED;
}

static bool has_unfinished(const Cell *cell, const Repeat *repeat)
{
    (void)cell;
    return repeat_count(repeat, COUNT_UNFINISHED) > 0;
}

static bool has_stall(const Cell *cell, const Repeat *repeat)
{
    (void)cell;
    double longest_ms = repeat->latency.ms[LATENCY_MAX];
    return longest_ms >= STALL_MS && longest_ms >= STALL_SHARE_OF_REPEAT * 1000 * repeat->seconds &&
           longest_ms >= STALL_MEDIANS * repeat->latency.ms[LATENCY_P50];
}

/* False without a cell. */
static bool in_any_repeat(const Cell *cell, bool (*test)(const Cell *, const Repeat *))
{
    for (guint i = 0; cell && i < cell->repeats->len; i++)
        if (test(cell, cell->repeats->pdata[i]))
            return true;
    return false;
}

static bool lacks_figure(const Cell *cell, Metric metric, const char *kind)
{
    for (guint i = 0; i < cell->repeats->len; i++) {
        double value = metric_value(metric, kind, cell->repeats->pdata[i]);
        if (!isfinite(value) || value < 0)
            return true;
    }
    return cell->repeats->len == 0;
}

static Flaws flag(Flaw flaw, bool applies)
{
    return (Flaws)applies << flaw;
}

static Flaws of_either_side(const Cell *cell, const Totals *totals, Metric metric, const char *kind)
{
    double failed = totals->counts[COUNT_FAILED];
    return flag(FLAW_NO_FIGURE, lacks_figure(cell, metric, kind)) |
           flag(FLAW_FAILED,
                failed > MAX_FAILED_SHARE * (failed + totals->counts[COUNT_TRANSACTIONS]));
}

/* Some workloads always have long transactions, so they count as a hang only if the reference has
 * none. But transactions that never ended are missing from the latencies, so a latency cannot pass
 * with any of those. */
static Flaws of_undone_work(const Cell *reference, const Cell *cell, const Totals *totals,
                            Metric metric)
{
    bool is_latency = metric != METRIC_VALUE;
    bool hung = (in_any_repeat(cell, has_unfinished) &&
                 (is_latency || !in_any_repeat(reference, has_unfinished))) ||
                (in_any_repeat(cell, has_stall) && !in_any_repeat(reference, has_stall));

    /* The last arrival of each repeat may fall a moment before its end on any server. */
    double missed = totals->counts[COUNT_MISSED];
    bool fell_behind = missed > cell->repeats->len &&
                       missed > MAX_MISSED_SHARE * (missed + totals->counts[COUNT_TRANSACTIONS]);
    return flag(FLAW_CANDIDATE_IDLE, in_any_repeat(cell, flaws_is_idle)) |
           flag(FLAW_OUTAGE, hung || in_any_repeat(cell, has_outage)) |
           flag(FLAW_MISSED, is_latency && fell_behind);
}

Flaws flaws_of_candidate(const Cell *cell, Metric metric, const char *kind)
{
    g_auto(Totals) totals = totals_of(cell);
    return of_either_side(cell, &totals, metric, kind) |
           of_undone_work(NULL, cell, &totals, metric);
}

/* Long transactions that the candidate has too are the workload's own. How long a server hung for
 * good is not known, so that counts as the whole repeat. */
static bool was_down(const Cell *reference, const Cell *candidate)
{
    bool is_slow_work =
        in_any_repeat(candidate, has_stall) || in_any_repeat(candidate, has_unfinished);
    double down_s = 0, all_s = 0;
    FOR_EACH (const Repeat, repeat, reference->repeats) {
        all_s += repeat->seconds;
        for (guint j = 0; j < repeat->outages->len; j++)
            down_s += g_array_index(repeat->outages, Outage, j).seconds;
        if (!is_slow_work && has_stall(reference, repeat))
            down_s += repeat->latency.ms[LATENCY_MAX] / 1000;
        else if (!is_slow_work && has_unfinished(reference, repeat))
            down_s += repeat->seconds;
    }
    return down_s > MAX_DOWN_SHARE * all_s;
}

/* It is the misses that cost, so 99.9% against 99.5% matters as much as 80% against 70%. */
static bool hit_rates_differ(double one, double other)
{
    double gap = fabs(one - other);
    return gap > 0.01 || (gap > 0.001 && gap > 1 - fmax(one, other));
}

static Estimate gain_from_turns(const Cell *cell)
{
    g_autofree double *gains = g_new(double, cell->repeats->len);
    size_t count = 0;
    FOR_EACH (const Repeat, repeat, cell->repeats) {
        gains[count] = log(repeat->value / repeat_counter(repeat, METRIC_UNBROKEN));
        count += isfinite(gains[count]) != 0;
    }
    return count > 1 ? estimate_mean(gains, count) : (Estimate){NAN, NAN, NAN, NAN};
}

/* A warm-up is slower than what follows it on any server, so only the difference tells. */
static bool gains_more_from_turns(const Cell *reference, const Cell *candidate, double tolerance)
{
    Estimate more = estimate_difference(gain_from_turns(reference), gain_from_turns(candidate));
    return more.mean > tolerance / 2 && estimate_rules_out(more, more.mean, GAIN_TAIL);
}

Flaws flaws_of_pair(const Cell *const cells[SIDES], const Totals totals[SIDES], Metric metric,
                    const char *kind, double tolerance)
{
    const Cell *reference = cells[REFERENCE], *candidate = cells[CANDIDATE];
    const Totals *before = &totals[REFERENCE], *after = &totals[CANDIDATE];
    bool no_work = metric_higher_is_better(metric, reference) &&
                   metric_mean(metric, kind, reference).mean == 0;

    /* Without a rate, latencies that rise by the tolerance cost throughput too. With one, the
     * arrivals are a matter of chance, and those that were missed are counted. */
    bool less_work = metric != METRIC_VALUE && candidate->rate == 0 &&
                     after->value < before->value * (1 - MAX_LOST_WORK) / (1 + tolerance);
    return of_either_side(reference, before, metric, kind) |
           of_either_side(candidate, after, metric, kind) | flag(FLAW_NO_FIGURE, no_work) |
           flag(FLAW_REFERENCE_IDLE, !no_work && in_any_repeat(reference, flaws_is_idle)) |
           of_undone_work(reference, candidate, after, metric) | flag(FLAW_LESS_WORK, less_work) |
           flag(FLAW_REFERENCE_OUTAGE, was_down(reference, candidate)) |
           flag(FLAW_DISTURBED, before->warnings & 1U << WARNING_DISTURBED) |
           flag(FLAW_RESTED, gains_more_from_turns(reference, candidate, tolerance)) |
           flag(FLAW_CLIENT_BOUND,
                (before->warnings | after->warnings) & 1U << WARNING_CLIENT_BOUND) |
           flag(FLAW_HIT_RATE, hit_rates_differ(before->hit_rate, after->hit_rate));
}

/* Whether two sides were measured on like data, and equally warm. */

#define MIN_ROWS_SHARE 0.8
#define MIN_SIZE_SHARE 0.5
#define MIN_SIZE_GAP_BYTES (1 << 20)
#define MAX_MISS_GAP 0.1

static bool has_less_data(const Run *reference, const Run *candidate)
{
    FOR_EACH_MEMBER (name, before, json_object_get(reference->server, RUN_TABLES)) {
        const json_t *after = json_object_get(json_object_get(candidate->server, RUN_TABLES), name);
        if (json_get_figure(after, "rows") < MIN_ROWS_SHARE * json_get_figure(before, "rows") ||
            json_get_figure(after, "bytes") + MIN_SIZE_GAP_BYTES <
                MIN_SIZE_SHARE * json_get_figure(before, "bytes"))
            return true;
    }
    return false;
}

/* Few statements may miss by chance, so the gap must also be over three standard errors. */
static bool misses_more(const Totals *before, const Totals *after)
{
    double sought[SIDES], share[SIDES], variance = 0;
    for (int side = 0; side < SIDES; side++) {
        const double *counts = (side == REFERENCE ? before : after)->counts;
        sought[side] = counts[COUNT_HITS] + counts[COUNT_MISSES];
        share[side] = counts[COUNT_MISSES] / sought[side];
        variance += share[side] * (1 - share[side]) / sought[side];
    }
    return share[CANDIDATE] - share[REFERENCE] > fmax(MAX_MISS_GAP, 3 * sqrt(variance));
}

/* NULL for a run that loadline did not measure. */
static const char *option_of(const Run *run, const char *name)
{
    return json_get_text(json_object_get(run->plan, "options"), name);
}

static bool is_off(const Run *run, const char *name)
{
    return g_strcmp0(option_of(run, name), "off") == 0;
}

/* That one side had to be put back shows that the workload moves its data. */
static bool was_left_moved(const Run *run, const Run *other)
{
    return is_off(run, "reload") && !json_object_get(run->server, RUN_DATA_RELOADS) &&
           is_off(other, "reload") && json_get_integer(other->server, RUN_DATA_RELOADS) > 0;
}

Flaws flaws_of_data(RunSet *const sets[SIDES], const Totals totals[SIDES], Flaws others)
{
    Flaws flaws = (Flaws)misses_more(&totals[REFERENCE], &totals[CANDIDATE]) << FLAW_FOUND_NOTHING;
    bool is_colder =
        others & 1U << FLAW_HIT_RATE && totals[REFERENCE].hit_rate < totals[CANDIDATE].hit_rate;
    const Run *candidate = run_set_newest(sets[CANDIDATE]);
    FOR_EACH (const Run, reference, sets[REFERENCE]->runs) {
        if (has_less_data(reference, candidate))
            flaws |= 1U << FLAW_LESS_DATA;
        if (was_left_moved(reference, candidate) || was_left_moved(candidate, reference))
            flaws |= 1U << FLAW_UNEQUAL_RELOAD;
        if (is_colder && is_off(reference, "prewarm") && !is_off(candidate, "prewarm"))
            flaws |= 1U << FLAW_REFERENCE_COLD;
    }
    return flaws;
}

static double client_s_per_transaction(const Cell *cell, const Totals *totals)
{
    double seconds = 0;
    FOR_EACH (const Repeat, repeat, cell->repeats)
        seconds += repeat_counter(repeat, "client_cpu_s");
    return seconds / totals->counts[COUNT_TRANSACTIONS];
}

/* What the client saves comes off a transaction's latency, or goes to a server on the same CPUs. */
Flaws flaws_of_client(RunSet *const sets[SIDES], const Cell *const cells[SIDES],
                      const Totals totals[SIDES], double tolerance)
{
    const Run *candidate = run_set_newest(sets[CANDIDATE]);
    bool is_other_version = false;
    FOR_EACH (const Run, reference, sets[REFERENCE]->runs)
        is_other_version |= g_strcmp0(json_get_text(reference->versions, "loadline"),
                                      json_get_text(candidate->versions, "loadline")) != 0;
    if (!is_other_version)
        return 0;
    const Totals *after = &totals[CANDIDATE];
    double saved_s = client_s_per_transaction(cells[REFERENCE], &totals[REFERENCE]) -
                     client_s_per_transaction(cells[CANDIDATE], after);
    double cpus = fmax(json_get_figure(json_object_get(candidate->hosts, "client"), "cpus"), 1);
    double gain = saved_s * fmax(1000 / after->latency.ms[LATENCY_MEAN],
                                 after->counts[COUNT_TRANSACTIONS] / after->seconds / cpus);
    return flag(FLAW_FASTER_CLIENT, gain > tolerance / 2);
}
