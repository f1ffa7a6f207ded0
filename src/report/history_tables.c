#include "report/history_tables.h"

#include "analysis/differences.h"
#include "report/comparison_tables.h"
#include "report/run_tables.h"

#include <inttypes.h>

enum { SPARKLINE_WIDTH = 30, MAX_STEPS_LISTED = 3, MAX_CHANGES_LISTED = 8 };

static const Run *run_at(const History *history, guint night)
{
    return history->runs->pdata[night];
}

static const LevelStep *step_at(const Track *track, guint night)
{
    for (guint i = 0; i < track->steps->len; i++)
        if (g_array_index(track->steps, LevelStep, i).night == night)
            return &g_array_index(track->steps, LevelStep, i);
    return NULL;
}

static double percent(const Track *track, double change)
{
    return verdict_percent(change, track->higher_is_better);
}

/* Its full height is at least twice the tolerance, so that noise does not look like a change. */
static char *sparkline(const History *history, const Track *track)
{
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    guint nights = history->runs->len, width = MIN(nights, SPARKLINE_WIDTH);
    double means[SPARKLINE_WIDTH] = {0}, counts[SPARKLINE_WIDTH] = {0};
    bool invalid[SPARKLINE_WIDTH] = {false};
    for (guint n = 0; n < nights; n++) {
        size_t at = (size_t)n * width / nights;
        invalid[at] |= track->invalid[n];
        if (!isnan(track->values[n]))
            means[at] += (track->values[n] - means[at]) / ++counts[at];
    }
    double low = INFINITY, high = 0;
    for (guint i = 0; i < width; i++) {
        low = counts[i] > 0 ? fmin(low, means[i]) : low;
        high = fmax(high, means[i]);
    }
    double middle = (low + high) / 2, span = fmax(high - low, 2 * history->tolerance * middle);
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < width; i++) {
        double height = 0.5 + (span > 0 ? (means[i] - middle) / span : 0);
        g_string_append(text, counts[i] > 0 ? bars[CLAMP((int)(height * 8), 0, 7)]
                              : invalid[i]  ? "×"
                                            : "·");
    }
    return g_string_free(text, false);
}

static char *list_steps(const History *history, const Track *track)
{
    guint count = track->steps->len, first = count - MIN(count, MAX_STEPS_LISTED);
    GString *text = g_string_new(NULL);
    if (first)
        g_string_printf(text, "%u earlier", first);
    for (guint i = first; i < count; i++) {
        const LevelStep *step = &g_array_index(track->steps, LevelStep, i);
        g_string_append_printf(text, "%s%+.1f%% at run %" PRId64, text->len ? ", " : "",
                               percent(track, step->change), run_at(history, step->night)->id);
    }
    return g_string_free(text, false);
}

void history_add_table(Document *document, const History *history)
{
    g_autoptr(Identity) identity = identity_new(history->cells);
    Table *table = document_table(document);
    identity_columns(identity, table);
    table_column(table, ALIGN_LEFT, "unit");
    table_column(table, ALIGN_LEFT, "history");
    table_column(table, ALIGN_RIGHT, "%s", history->reference ? history->reference : "at first");
    if (history->reference)
        table_note_label(table, history->reference);
    table_column(table, ALIGN_RIGHT, "recent");
    table_column(table, ALIGN_RIGHT, "change");
    table_column(table, ALIGN_RIGHT, "drift");
    table_column(table, ALIGN_LEFT, "steps");
    FOR_EACH (const Track, track, history->tracks) {
        g_autofree char *label = metric_label(track->metric, track->cell);
        g_autofree char *line = sparkline(history, track);
        g_autofree char *steps = list_steps(history, track);
        identity_fields(identity, table, track->cell, true);
        table_text(table, "%s", label);
        table_text(table, "%s", line);
        table_number(table, track->baseline, table_decimals(track->baseline));
        table_number(table, track->recent, table_decimals(track->recent));
        table_change(table, percent(track, track->change));
        table_change(table, track->drifts ? percent(track, track->drift) : (double)NAN);
        table_text(table, "%s", steps);
    }
}

static void add_changes(Document *document, const Run *before, const Run *after)
{
    g_autoptr(GPtrArray) differences = differences_of_runs(before, after);
    if (differences->len == 0)
        document_line(document, "No known fact changed since run %" PRId64 ".", before->id);
    FOR_EACH (const Difference, difference, differences)
        document_line(document, "Since run %" PRId64 ", %s went from %s to %s.", before->id,
                      difference->name, difference->before, difference->after);
}

static bool add_night(Document *document, const History *history, const Identity *identity,
                      guint night)
{
    const Track *track = NULL;
    const LevelStep *largest = NULL;
    guint worse = 0, better = 0;
    for (guint i = 0; i < history->tracks->len; i++) {
        const LevelStep *step = step_at(history->tracks->pdata[i], night);
        if (!step)
            continue;
        *(step->change < 0 ? &worse : &better) += 1;
        if (!largest || fabs(step->change) > fabs(largest->change)) {
            largest = step;
            track = history->tracks->pdata[i];
        }
    }
    if (!largest)
        return false;
    const Run *run = run_at(history, night);
    g_autofree char *started = run_started_text(run);
    g_autofree char *name = identity_name(identity, track->cell);
    document_heading(document, "Step at run %" PRId64 " (%s%s%s)", run->id, run->label,
                     started ? ", " : "", started ? started : "");
    document_line(document, "Cells worse: %u, better: %u. The largest change is %+.1f%% in %s.",
                  worse, better, percent(track, largest->change), name);
    add_changes(document, history_run_before(history, track, largest), run);
    return true;
}

static bool is_invalid(const History *history, guint night)
{
    bool invalid = false;
    FOR_EACH (const Track, track, history->tracks)
        invalid |= track->invalid[night];
    return invalid;
}

/* NULL if it has none. */
static const char *verdict_of(const History *history, guint night)
{
    const char *verdict = history->nights[night].verdict;
    return !verdict && is_invalid(history, night) ? verdict_names[VERDICT_INVALID] : verdict;
}

static bool has_step(const History *history, guint night)
{
    bool any = false;
    for (guint i = 0; i < history->tracks->len; i++)
        any |= step_at(history->tracks->pdata[i], night) != NULL;
    return any;
}

void history_add_nights(Document *document, const History *history)
{
    static const char *const titles[] = {"run",     "started", "kernel",      "verdict",
                                         "against", "step",    "what changed"};
    document_heading(document, "Nights");
    Table *table = document_table(document);
    for (size_t i = 0; i < G_N_ELEMENTS(titles); i++)
        table_column(table, i ? ALIGN_LEFT : ALIGN_RIGHT, "%s", titles[i]);
    for (guint n = 0; n < history->runs->len; n++) {
        const Run *run = run_at(history, n);
        const GPtrArray *changes = history->nights[n].changes;
        g_autoptr(GString) names = g_string_new(NULL);
        for (guint i = 0; i < MIN(changes->len, MAX_CHANGES_LISTED); i++)
            g_string_append_printf(names, "%s%s", i ? ", " : "",
                                   ((const Difference *)changes->pdata[i])->name);
        if (changes->len > MAX_CHANGES_LISTED)
            g_string_append_printf(names, " and %u more", changes->len - MAX_CHANGES_LISTED);
        g_autofree char *started = run_started_text(run);
        const char *step = changes->len ? "with a change" : "with no known change";
        const char *texts[] = {started,
                               run_kernel(run),
                               verdict_of(history, n),
                               history->nights[n].against,
                               has_step(history, n) ? step : NULL,
                               names->str};
        table_text(table, "%" PRId64, run->id);
        for (size_t t = 0; t < G_N_ELEMENTS(texts); t++)
            table_text(table, "%s", texts[t] ? texts[t] : "");
    }
}

void history_add_steps(Document *document, const History *history)
{
    guint drifting = 0, emulated = 0, nights = history->runs->len;
    for (guint night = 0; night < nights; night++)
        emulated += run_is_emulated(run_at(history, night));
    if (emulated)
        document_line(document, "Runs under software emulation: %u of %u.", emulated, nights);
    for (guint night = 0; night < nights; night++)
        if (is_invalid(history, night))
            document_line(document,
                          "Run %" PRId64 " is left out where it is invalid (×): over 1%% of its "
                          "transactions failed, or its server hung or went down.",
                          run_at(history, night)->id);
    FOR_EACH (const Track, track, history->tracks)
        drifting += track->drifts;
    if (drifting)
        document_line(document,
                      "%u of %u cells drifted from %s by more than steps or noise explain.",
                      drifting, history->tracks->len,
                      history->reference ? history->reference : "their first runs");
    g_autoptr(Identity) identity = identity_new(history->cells);
    bool any = false;
    for (guint night = 1; night < nights; night++)
        any |= add_night(document, history, identity, night);
    if (!any)
        document_line(document, "No step stands out in %u run%s.", nights, nights == 1 ? "" : "s");
}

void history_add_records(Document *document, const History *history)
{
    static const char *const titles[] = {"run",     "label",          "started",    "kernel",
                                         "metric",  "unit",           "value",      "step_pct",
                                         "verdict", "emulated_patch", "accelerator"};
    g_autoptr(Identity) identity = identity_new(history->cells);
    Table *table = document_table(document);
    identity_columns(identity, table);
    for (size_t i = 0; i < G_N_ELEMENTS(titles); i++)
        table_column(table, ALIGN_LEFT, "%s", titles[i]);
    FOR_EACH (const Track, track, history->tracks) {
        for (guint night = 0; night < history->runs->len; night++) {
            if (isnan(track->values[night]) && !track->invalid[night])
                continue;
            const Run *run = run_at(history, night);
            const LevelStep *step = step_at(track, night);
            g_autofree char *started = run_started_text(run);
            const char *texts[] = {run->label, started, run_kernel(run), metric_name(track->metric),
                                   metric_unit(track->metric, track->cell)};
            identity_fields(identity, table, track->cell, true);
            table_text(table, "%" PRId64, run->id);
            for (size_t t = 0; t < G_N_ELEMENTS(texts); t++)
                table_text(table, "%s", texts[t] ? texts[t] : "");
            table_number(table, track->values[night], 0);
            table_number(table, step ? percent(track, step->change) : (double)NAN, 0);
            const char *marks[] = {verdict_of(history, night), run_emulated_patch(run),
                                   run_accelerator(run)};
            for (size_t t = 0; t < G_N_ELEMENTS(marks); t++)
                table_text(table, "%s", marks[t] ? marks[t] : "");
        }
    }
}

static json_t *step_json(const History *history, const Track *track, const LevelStep *step)
{
    const Run *before = history_run_before(history, track, step);
    const Run *run = run_at(history, step->night);
    g_autoptr(GPtrArray) differences = differences_of_runs(before, run);
    return json_pack("{sI sI so sb so}", "run", (json_int_t)run->id, "previous_run",
                     (json_int_t)before->id, "change_pct",
                     json_figure(percent(track, step->change)), "worse", step->change < 0,
                     "differences", comparison_differences_json(differences, "before", "after"));
}

static json_t *track_json(const History *history, const Track *track)
{
    json_t *values = json_array(), *steps = json_array();
    for (guint night = 0; night < history->runs->len; night++)
        json_array_append_new(values, json_figure(track->values[night]));
    for (guint i = 0; i < track->steps->len; i++)
        json_array_append_new(
            steps, step_json(history, track, &g_array_index(track->steps, LevelStep, i)));
    json_t *json = metric_cell_json(track->metric, track->cell);
    json_object_update_new(json, json_pack("{so so so so sb so so}", "baseline",
                                           json_figure(track->baseline), "recent",
                                           json_figure(track->recent), "change_pct",
                                           json_figure(percent(track, track->change)), "drift_pct",
                                           json_figure(percent(track, track->drift)), "drifts",
                                           track->drifts, "steps", steps, "values", values));
    return json;
}

static json_t *night_json(const History *history, guint night)
{
    json_t *json = run_json_head(run_at(history, night));
    json_object_update_new(
        json,
        json_pack("{so so sb so}", "verdict", json_text(verdict_of(history, night)), "reference",
                  json_text(history->nights[night].against), "left_out", is_invalid(history, night),
                  "differences",
                  comparison_differences_json(history->nights[night].changes, "before", "after")));
    return json;
}

json_t *history_json(const History *history)
{
    json_t *runs = json_array(), *cells = json_array();
    for (guint night = 0; night < history->runs->len; night++)
        json_array_append_new(runs, night_json(history, night));
    for (guint i = 0; i < history->tracks->len; i++)
        json_array_append_new(cells, track_json(history, history->tracks->pdata[i]));
    return json_pack("{so so so}", "reference", json_text(history->reference), "runs", runs,
                     "cells", cells);
}
