#include "analysis/history.h"

#include "analysis/differences.h"
#include "analysis/gate.h"
#include "analysis/match.h"

#define DRIFT_SIGMAS 4

/* A track and what it takes to finish it. */
typedef struct {
    Track track;
    guint known; /* how many nights have a value */
    double largest;
    double squares; /* the sum of each night's squared relative error */
    guint spreads;  /* how many nights had one */
} Tracked;

static void track_free(void *data)
{
    Track *track = data;
    g_free(track->values);
    g_free(track->invalid);
    g_free(track->levels);
    g_clear_pointer(&track->steps, g_array_unref);
    g_free(track);
}

void history_free(History *history)
{
    if (!history)
        return;
    for (guint n = 0; n < history->runs->len; n++)
        g_clear_pointer(&history->nights[n].changes, g_ptr_array_unref);
    g_free(history->nights);
    g_ptr_array_unref(history->tracks);
    g_ptr_array_unref(history->cells);
    g_ptr_array_unref(history->runs);
    g_free(history->reference);
    g_free(history);
}

static Tracked *add_track(History *history, Cell *cell, Metric metric)
{
    Tracked *tracked = g_new0(Tracked, 1);
    guint nights = history->runs->len;
    tracked->track = (Track){cell,
                             metric,
                             metric_higher_is_better(metric, cell),
                             g_new(double, nights),
                             g_new0(bool, nights),
                             g_new(double, nights)};
    for (guint n = 0; n < nights; n++)
        tracked->track.values[n] = NAN;
    g_ptr_array_add(history->tracks, tracked);
    g_ptr_array_add(history->cells, cell);
    return tracked;
}

/* The track's first night stands in for a reference: a workload may always have long stalls. */
static bool is_invalid(const Track *track, const Cell *cell, const char *kind)
{
    Flaws flaws = flaws_of_candidate(cell, track->metric, kind);
    return flaws & 1U << FLAW_FAILED ||
           (flaws & 1U << FLAW_OUTAGE &&
            !(flaws_of_candidate(track->cell, track->metric, kind) & 1U << FLAW_OUTAGE));
}

static void add_night(History *history, GHashTable *by_key, guint night, const Criteria *criteria,
                      guint nth)
{
    const Run *run = history->runs->pdata[night];
    FOR_EACH (Cell, cell, run->cells) {
        Metric metric = metric_of_cell(criteria->metrics[nth], cell);
        Estimate value = metric_mean(metric, criteria->kind, cell);
        if (!criteria_cover(criteria, nth, cell) || !(value.mean >= 0))
            continue;
        g_autofree char *of_cell = cell_scenario_key(cell);
        g_autofree char *key = g_strconcat(metric_name(metric), " ", of_cell, NULL);
        Tracked *tracked = g_hash_table_lookup(by_key, key);
        if (!tracked) {
            tracked = add_track(history, cell, metric);
            g_hash_table_insert(by_key, g_steal_pointer(&key), tracked);
        }
        tracked->track.invalid[night] = is_invalid(&tracked->track, cell, criteria->kind);
        if (tracked->track.invalid[night])
            continue;
        tracked->track.values[night] = value.mean;
        tracked->known++;
        tracked->largest = fmax(tracked->largest, value.mean);
        if (isfinite(value.error / value.mean)) {
            tracked->squares += pow(value.error / value.mean, 2);
            tracked->spreads++;
        }
    }
}

static Trend trend_of(Tracked *tracked, guint nights, const bool *changed, const Criteria *criteria)
{
    Track *track = &tracked->track;
    for (guint n = 0; n < nights; n++)
        track->levels[n] = isnan(track->values[n]) ? (double)NAN
                                                   : noise_level(track->values[n], tracked->largest,
                                                                 track->higher_is_better);
    return (Trend){track->levels, sqrt(tracked->squares / MAX(tracked->spreads, 1)),
                   criteria->boot_noise_given ? criteria->boot_noise : NOISE_BOOT_PRIOR,
                   criteria->boot_noise_given, changed};
}

static double value_of(const Tracked *tracked, double level)
{
    return tracked->largest > 0 ? exp(tracked->track.higher_is_better ? level : -level) : 0;
}

static void finish_track(Tracked *tracked, const Trend *trend, Stretch baseline, double tolerance)
{
    Track *track = &tracked->track;
    track->steps = trend->steps;
    track->baseline = value_of(tracked, baseline.level);
    track->recent = value_of(tracked, trend->last.level);
    track->drift = track->change = trend->last.level - baseline.level;
    for (guint i = 0; i < track->steps->len; i++)
        track->drift -= g_array_index(track->steps, LevelStep, i).change;

    /* Each step's own size is uncertain, and counts as one more week of nights. */
    double error =
        trend->noise * sqrt(1.0 / baseline.nights + (1.0 + track->steps->len) / trend->last.nights);
    track->drifts = fabs(track->drift) >= fmax(tolerance / 2, DRIFT_SIGMAS * error);
}

static Stretch pinned_level(const Tracked *tracked, const RunSet *set, const Cell *cell,
                            const char *kind)
{
    double value = cell ? metric_mean(tracked->track.metric, kind, cell).mean : (double)NAN;
    double level = noise_level(value, tracked->largest, tracked->track.higher_is_better);
    return (Stretch){isnan(value) ? value : level, set->runs->len};
}

History *history_new(GPtrArray *runs, const Side *reference, Criteria criteria, GError **error)
{
    g_autoptr(RunSet) set = reference ? run_set_new(reference->runs, error) : NULL;
    if (reference && !set)
        return NULL;
    g_autoptr(History) history = g_new(History, 1);
    *history = (History){g_ptr_array_ref(runs),
                         g_new0(HistoryNight, runs->len),
                         g_ptr_array_new_with_free_func(track_free),
                         g_ptr_array_new(),
                         g_strdup(reference ? reference->name : NULL),
                         criteria.tolerance};
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) cells = g_ptr_array_new();
    FOR_EACH (const Run, run, runs)
        g_ptr_array_extend(cells, run->cells, NULL, NULL);
    if (!criteria_check_cells(&criteria, cells, error))
        return NULL;
    for (guint nth = 0; nth < criteria.metric_count; nth++)
        for (guint n = 0; n < runs->len; n++)
            add_night(history, by_key, n, &criteria, nth);
    for (guint i = history->tracks->len; i-- > 0;) {
        if (((const Tracked *)history->tracks->pdata[i])->known > 0)
            continue;
        g_ptr_array_remove_index(history->tracks, i);
        g_ptr_array_remove_index(history->cells, i);
    }
    guint count = history->tracks->len;
    if (count == 0) {
        error_failed(error, "no complete run has a cell with a valid %s to follow",
                     metric_name(criteria.metrics[0]));
        return NULL;
    }

    g_autofree bool *changed = g_new(bool, runs->len);
    for (guint n = 0; n < runs->len; n++) {
        history->nights[n].changes =
            n ? differences_of_runs(runs->pdata[n - 1], runs->pdata[n]) : g_ptr_array_new();
        changed[n] = history->nights[n].changes->len > 0;
    }
    g_autofree Trend *trends = g_new(Trend, count);
    for (guint i = 0; i < count; i++)
        trends[i] = trend_of(history->tracks->pdata[i], runs->len, changed, &criteria);
    steps_find(trends, count, runs->len, criteria.tolerance / 2);
    g_autoptr(GPtrArray) pinned = set ? match_cells(history->cells, set->cells, NULL) : NULL;
    bool shared = !set;
    for (guint i = 0; i < count; i++) {
        Tracked *tracked = history->tracks->pdata[i];
        Stretch baseline =
            set ? pinned_level(tracked, set, pinned->pdata[i], criteria.kind) : trends[i].first;
        finish_track(tracked, &trends[i], baseline, criteria.tolerance);
        shared |= !isnan(baseline.level);
    }
    if (!shared) {
        error_failed(error, "the reference %s has no cell in common with these runs",
                     history->reference);
        return NULL;
    }
    return g_steal_pointer(&history);
}

void history_judge(History *history, const Side *reference, const GPtrArray *runs,
                   Criteria criteria, bool as_stored)
{
    g_autoptr(Gate) gate = NULL;
    g_autoptr(GPtrArray) alone = g_ptr_array_new();
    g_ptr_array_set_size(alone, 1);
    for (guint n = 0; n < history->runs->len; n++) {
        /* A gate keeps a comparison of each night that it has looked at. */
        if (n % GATE_NIGHTS == 0) {
            gate_free(gate);
            gate = gate_new(reference, runs, criteria);
        }
        HistoryNight *night = &history->nights[n];
        Run *run = alone->pdata[0] = history->runs->pdata[n];
        const json_t *stored = as_stored ? json_object_get(run->plan, "check") : NULL;
        night->verdict = json_get_text(stored, "verdict");
        night->against = json_get_text(stored, "reference");
        if (stored || side_has_run(reference, run))
            continue;
        g_autoptr(Comparison) comparison = gate_compare(gate, &(Side){run->label, alone}, NULL);
        night->verdict = comparison ? verdict_names[comparison->verdict] : NULL;
        night->against = comparison ? reference->name : NULL;
    }
}

const Run *history_run_before(const History *history, const Track *track, const LevelStep *step)
{
    guint night = step->night - 1;
    while (isnan(track->values[night]))
        night--;
    return history->runs->pdata[night];
}
