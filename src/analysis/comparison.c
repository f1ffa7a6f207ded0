#include "analysis/comparison.h"

#include "analysis/differences.h"
#include "analysis/match.h"
#include "analysis/why.h"
#include "model/identity.h"

/* A kind of transaction has a median worth judging if each repeat of the reference has this many.
 */
enum { MIN_KIND_TRANSACTIONS = 20 };

const char *const basis_names[] = {"reference", "history", "control"};

void side_clear(Side *side)
{
    g_free(side->name);
    g_clear_pointer(&side->runs, g_ptr_array_unref);
    g_clear_pointer(&side->nights, g_ptr_array_unref);
}

static void row_free(void *data)
{
    Row *row = data;
    totals_clear(&row->totals[REFERENCE]);
    totals_clear(&row->totals[CANDIDATE]);
    g_array_unref(row->evidence.samples.sides[REFERENCE]);
    g_array_unref(row->evidence.samples.sides[CANDIDATE]);
    g_clear_pointer(&row->why, why_free);
    g_free(row);
}

void comparison_free(Comparison *comparison)
{
    if (!comparison)
        return;
    for (guint i = 0; i < comparison->section_count; i++) {
        g_clear_pointer(&comparison->sections[i].rows, g_ptr_array_unref);
        g_clear_pointer(&comparison->sections[i].evidence, g_ptr_array_unref);
        g_clear_pointer(&comparison->sections[i].why, why_free);
    }
    requirements_clear(&comparison->requirements);
    pairing_clear(&comparison->pairing);
    g_clear_pointer(&comparison->rows, g_ptr_array_unref);
    g_clear_pointer(&comparison->missing, g_ptr_array_unref);
    g_clear_pointer(&comparison->differences, g_ptr_array_unref);
    g_clear_pointer(&comparison->changed_then, g_ptr_array_unref);
    comparison_free(comparison->drift);
    g_free(comparison->control_fault);
    for (int side = 0; side < SIDES; side++) {
        g_free(comparison->names[side]);
        run_set_free(comparison->sets[side]);
    }
    g_free(comparison);
}

static void take_samples(const Comparison *comparison, Row *row, int side)
{
    const GPtrArray *repeats = row->cells[side]->repeats;
    GArray *samples = g_array_sized_new(false, false, sizeof(Sample), repeats->len);
    const char *kind = row->kind ? row->kind : comparison->criteria.kind;
    double sum = 0;
    FOR_EACH (const Repeat, repeat, repeats) {
        Sample sample = pairing_sample(&comparison->pairing, side, repeat,
                                       metric_value(row->metric, kind, repeat));
        g_array_append_val(samples, sample);
        sum += sample.value;
    }
    row->values[side] = repeats->len ? sum / repeats->len : (double)NAN;
    row->evidence.samples.sides[side] = samples;
}

static Row *row_new(const Comparison *comparison, const Cell *cell, const Cell *other, Metric asked,
                    const char *kind)
{
    const Criteria *criteria = &comparison->criteria;
    Row *row = g_new(Row, 1);
    *row = (Row){
        {cell, other}, {totals_of(cell), totals_of(other)}, metric_of_cell(asked, cell), kind};
    bool higher = metric_higher_is_better(row->metric, cell);
    row->evidence = (Evidence){{.higher_is_better = higher}, verdict_no_grading()};
    take_samples(comparison, row, REFERENCE);
    take_samples(comparison, row, CANDIDATE);

    double before = row->values[REFERENCE], after = row->values[CANDIDATE];
    row->ratio = before == after ? 1 : higher ? before / after : after / before;
    row->flaws =
        flaws_of_pair(row->cells, row->totals, row->metric, criteria->kind, criteria->tolerance);
    row->flaws |= flaws_of_data(comparison->sets, row->totals, row->flaws) |
                  flaws_of_client(comparison->sets, row->cells, row->totals, criteria->tolerance);
    row->derived =
        match_family(cell) == FAMILY_UNIXBENCH && g_str_equal(cell->workload, "index_score");
    row->ignored = criteria_ignore(criteria, cell);

    /* A server that hung or died did so whatever the cell. A kind's cell has a row for the rest. */
    if (row->ignored || kind)
        row->flaws &= kind ? 1U << FLAW_NO_FIGURE : 1U << FLAW_OUTAGE;
    row->judged = !row->derived && !row->ignored &&
                  !(row->flaws & (1U << FLAW_NO_FIGURE | 1U << FLAW_REFERENCE_IDLE));
    return row;
}

static void begin_section(Comparison *comparison)
{
    comparison->sections[comparison->section_count++] =
        (MetricRows){g_ptr_array_new(), g_ptr_array_new(), {.all = verdict_no_grading()}, NAN};
}

static void add_row(Comparison *comparison, Row *row)
{
    MetricRows *section = &comparison->sections[comparison->section_count - 1];
    g_ptr_array_add(comparison->rows, row);
    g_ptr_array_add(section->rows, row);
    if (row->judged)
        g_ptr_array_add(section->evidence, &row->evidence);
    comparison->flaws |= row->flaws;
}

static void add_section(Comparison *comparison, guint nth, const GPtrArray *matches)
{
    const GPtrArray *cells = comparison->sets[REFERENCE]->cells;
    begin_section(comparison);
    for (guint i = 0; i < cells->len; i++) {
        const Cell *cell = cells->pdata[i], *other = matches->pdata[i];
        if (other && criteria_cover(&comparison->criteria, nth, cell))
            add_row(comparison,
                    row_new(comparison, cell, other, comparison->criteria.metrics[nth], NULL));
    }
}

static bool has_kind(const Cell *cell, const char *name, uint64_t min_transactions)
{
    for (guint i = 0; i < cell->repeats->len; i++) {
        const KindResult *kind = metric_find_kind(name, cell->repeats->pdata[i]);
        if (!kind || kind->transactions < min_transactions || isnan(kind->latency.ms[LATENCY_P50]))
            return false;
    }
    return true;
}

/* In a closed loop, any kind of transaction that gets slower costs throughput. Under a rate, a rare
 * one hardly moves the cell's percentile, so each kind's median is judged as well. */
static void add_kinds(Comparison *comparison)
{
    const GPtrArray *rows = comparison->sections[0].rows;
    FOR_EACH (const Row, row, rows) {
        const Cell *cell = row->cells[REFERENCE], *other = row->cells[CANDIDATE];
        if (!row->judged || cell->rate == 0)
            continue;
        const GArray *kinds = ((const Repeat *)cell->repeats->pdata[0])->kinds;
        for (guint k = 0; kinds->len > 1 && k < kinds->len; k++) {
            const char *name = g_array_index(kinds, KindResult, k).name;
            if (!has_kind(cell, name, MIN_KIND_TRANSACTIONS) || !has_kind(other, name, 1))
                continue;
            if (comparison->section_count == 1)
                begin_section(comparison);
            add_row(comparison, row_new(comparison, cell, other, LATENCY_P50, name));
        }
    }
}

/* The coordinate that the sides were split by, or NULL. */
static const char *across_of(const Comparison *comparison)
{
    const GPtrArray *cells = comparison->sets[REFERENCE]->cells;
    return cells->len > 0 ? ((const Cell *)cells->pdata[0])->ignored : NULL;
}

const char *comparison_short_name(const Comparison *comparison, int side)
{
    const char *across = across_of(comparison);
    return comparison->names[side] + (across ? strlen(across) + strlen("=") : 0);
}

static void add_rows(Comparison *comparison)
{
    g_autoptr(json_t) swept = json_array();
    for (int side = 0; side < SIDES; side++)
        json_array_extend(swept,
                          json_object_get(run_set_newest(comparison->sets[side])->plan, "axes"));
    const GPtrArray *cells = comparison->sets[REFERENCE]->cells;
    g_autoptr(GPtrArray) matches = match_cells(cells, comparison->sets[CANDIDATE]->cells, swept);
    for (guint i = 0; i < cells->len; i++) {
        if (!criteria_cover(&comparison->criteria, 0, cells->pdata[i]))
            continue;
        if (matches->pdata[i])
            differences_add_cells(comparison->differences,
                                  run_set_newest(comparison->sets[REFERENCE]), cells->pdata[i],
                                  run_set_newest(comparison->sets[CANDIDATE]), matches->pdata[i]);
        else if (!criteria_ignore(&comparison->criteria, cells->pdata[i]))
            g_ptr_array_add(comparison->missing, cells->pdata[i]);
    }
    for (guint nth = 0; nth < comparison->criteria.metric_count; nth++)
        add_section(comparison, nth, matches);
    if (comparison->criteria.metrics[0] == METRIC_DEFAULT && !comparison->criteria.kind)
        add_kinds(comparison);
}

static char *describe_cells(const RunSet *set)
{
    if (set->cells->len == 0)
        return g_strdup("no cell");
    g_autoptr(Identity) identity = identity_new(set->cells);
    const Cell *first = set->cells->pdata[0];
    g_autofree char *name = identity_name(identity, first);
    return g_strdup_printf("%s'%s' (%s, in %s)", set->cells->len > 1 ? "cells such as " : "", name,
                           first->driver ? first->driver : "imported", first->unit);
}

static bool has_metric(const MetricRows *section, Metric metric)
{
    FOR_EACH (const Row, row, section->rows)
        if (metric_is_value(metric) ||
            (row->metric == metric && !(row->flaws & 1U << FLAW_NO_FIGURE)))
            return true;
    return false;
}

static bool check_rows(const Comparison *comparison, GError **error)
{
    if (comparison->rows->len == 0) {
        g_autofree char *ours = describe_cells(comparison->sets[REFERENCE]);
        g_autofree char *theirs = describe_cells(comparison->sets[CANDIDATE]);
        return error_failed(error,
                            "%s and %s have no cell in common: the first has %s and the second %s. "
                            "To measure the same cells, use --like",
                            comparison->names[REFERENCE], comparison->names[CANDIDATE], ours,
                            theirs);
    }
    for (guint nth = 0; nth < comparison->criteria.metric_count; nth++) {
        Metric metric = comparison->criteria.metrics[nth];
        bool is_known = has_metric(&comparison->sections[nth], metric);
        if (!is_known && metric == METRIC_CPU)
            return error_failed(error,
                                "no cell has the server's CPU time in both %s and %s: measure "
                                "both with --server-shell, or leave out --metric",
                                comparison->names[REFERENCE], comparison->names[CANDIDATE]);
        if (!is_known)
            return error_failed(error, "no cell has %s%s%s in both %s and %s: leave out --metric",
                                metric < LATENCIES ? "a " : "", metric_name(metric),
                                metric < LATENCIES ? " latency" : " per transaction",
                                comparison->names[REFERENCE], comparison->names[CANDIDATE]);
    }
    return true;
}

static bool is_worse(const Row *row, const Row *other)
{
    bool slower = row->evidence.grading.grade == GRADE_SLOWER;
    if (slower != (other->evidence.grading.grade == GRADE_SLOWER))
        return slower;
    return row->ratio > other->ratio;
}

static void sum_up(MetricRows *section)
{
    double loss = 0;
    FOR_EACH (const Row, row, section->rows) {
        if (!row->judged)
            continue;
        bool higher = row->evidence.samples.higher_is_better;
        double largest = fmax(row->values[REFERENCE], row->values[CANDIDATE]);
        loss += noise_level(row->values[REFERENCE], largest, higher) -
                noise_level(row->values[CANDIDATE], largest, higher);
        section->higher_is_better |= higher;
    }
    section->geomean_ratio = exp(loss / section->evidence->len);
}

static const json_t *budget_of(const RunSet *set)
{
    for (guint i = set->runs->len; i-- > 0;) {
        const json_t *budget = json_object_get(((const Run *)set->runs->pdata[i])->plan, "budget");
        if (budget)
            return budget;
    }
    return NULL;
}

const json_t *comparison_budget(const Comparison *comparison)
{
    return budget_of(comparison->sets[CANDIDATE]);
}

static Rule rule_of(const Comparison *comparison)
{
    const Criteria *criteria = &comparison->criteria;
    const json_t *budget = comparison_budget(comparison);
    return (Rule){criteria->tolerance,
                  comparison->pairing.paired,
                  criteria->boot_noise_given,
                  criteria->boot_noise,
                  (guint)CLAMP(json_get_integer(budget, "looks"), 0, G_MAXUINT8),
                  budget && !json_equal(budget, budget_of(comparison->sets[REFERENCE])),
                  criteria->siblings};
}

static Verdict judge_rows(Comparison *comparison)
{
    Judgement metrics[G_N_ELEMENTS(comparison->sections)];
    MetricRows *judged[G_N_ELEMENTS(comparison->sections)];
    size_t count = 0;
    for (guint nth = 0; nth < comparison->section_count; nth++) {
        MetricRows *section = &comparison->sections[nth];
        if (section->evidence->len == 0)
            continue;
        judged[count] = section;
        metrics[count++] =
            (Judgement){(Evidence **)section->evidence->pdata, section->evidence->len};
    }
    if (count == 0)
        return VERDICT_INVALID;
    Verdict verdict = verdict_judge(metrics, count, &comparison->rule);
    for (size_t i = 0; i < count; i++) {
        judged[i]->judgement = metrics[i];
        sum_up(judged[i]);
    }
    return verdict;
}

static Verdict verdict_of(const Comparison *comparison)
{
    g_autofree char *load = differences_names(comparison->differences, DIFFERENCE_LOAD);
    if (*load || comparison->missing->len > 0 || comparison->flaws & FLAWS_VOIDING)
        return VERDICT_INVALID;
    Verdict bounds = comparison->requirements.verdict;
    if (comparison->by_numbers == VERDICT_FAIL || bounds == VERDICT_FAIL)
        return VERDICT_FAIL;
    if (bounds == VERDICT_INVALID || comparison->flaws & FLAWS_UNDONE ||
        (comparison->by_numbers == VERDICT_PASS && comparison->flaws & FLAWS_FLATTERING))
        return VERDICT_INVALID;
    return comparison->by_numbers;
}

void comparison_conclude(Comparison *comparison)
{
    g_autoptr(GPtrArray) slower = g_ptr_array_new();
    bool failed = false, excused = false;
    for (guint s = 0; s < comparison->section_count; s++) {
        Judgement *judgement = &comparison->sections[s].judgement;
        for (size_t i = 0; i <= judgement->count; i++) {
            Grading *row = verdict_nth_row(judgement, i);
            failed |= row->decides;
            excused |= row->excuse != EXCUSE_NONE;
            if (row->grade == GRADE_SLOWER)
                g_ptr_array_add(slower, row);
        }
    }
    if (excused && !failed) {
        comparison->by_numbers = VERDICT_INCONCLUSIVE;
        for (guint i = 0; i < slower->len; i++)
            verdict_excuse(slower->pdata[i], EXCUSE_NONE);
    }
    comparison->worst = NULL;
    FOR_EACH (const Row, row, comparison->rows)
        if (row->judged && (!comparison->worst || is_worse(row, comparison->worst)))
            comparison->worst = row;
    comparison->verdict = verdict_of(comparison);
}

void comparison_judge(Comparison *comparison)
{
    comparison->by_numbers = judge_rows(comparison);
    comparison_conclude(comparison);
}

Comparison *comparison_new(const Side *reference, const Side *candidate, Criteria criteria,
                           GError **error)
{
    g_autoptr(Comparison) comparison = g_new0(Comparison, 1);
    const Side *sides[SIDES] = {reference, candidate};
    for (int side = 0; side < SIDES; side++) {
        comparison->names[side] = g_strdup(sides[side]->name);
        comparison->sets[side] = run_set_new(sides[side]->runs, error);
        if (!comparison->sets[side]) {
            g_prefix_error(error, "%s: ", sides[side]->name);
            return NULL;
        }
    }
    if (!criteria_check_cells(&criteria, comparison->sets[REFERENCE]->cells, error))
        return NULL;
    comparison->criteria = criteria;
    comparison->pairing = pairing_of(comparison->sets);
    comparison->rule = rule_of(comparison);
    comparison->rows = g_ptr_array_new_with_free_func(row_free);
    comparison->missing = g_ptr_array_new();
    comparison->differences = differences_of_runs(run_set_newest(comparison->sets[REFERENCE]),
                                                  run_set_newest(comparison->sets[CANDIDATE]));
    if (across_of(comparison))
        differences_add_across(comparison->differences, across_of(comparison),
                               comparison_short_name(comparison, REFERENCE),
                               comparison_short_name(comparison, CANDIDATE));
    add_rows(comparison);
    if (!check_rows(comparison, error) ||
        !requirements_judge(&comparison->requirements, comparison->sets[CANDIDATE], &criteria,
                            error))
        return NULL;
    comparison_judge(comparison);
    return g_steal_pointer(&comparison);
}

double comparison_pass_chance(const Comparison *comparison, guint repeats)
{
    double lowest = 1;
    FOR_EACH_SECTION (section, comparison) {
        if (section->evidence->len == 0)
            continue;
        double chance = verdict_pass_chance(&section->judgement, &comparison->rule, repeats);
        if (isnan(chance))
            return chance;
        lowest = fmin(lowest, chance);
    }
    return lowest;
}
