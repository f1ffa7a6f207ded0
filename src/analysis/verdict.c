#include "analysis/verdict.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

/* The chances of a false alarm: from all the cells together, and again from the all-cells row. */
#define SLOWER_TAIL 0.01

/* Under a budget: from every row at every look together, which is once in a year of nights. */
#define BUDGET_SLOWER_TAIL 0.0025
#define BUDGET_OK_TAIL 0.0125

#define EXACT_FREEDOM 1e6 /* of a spread that is given, not estimated */
#define DECISION_CHANCE 0.8
#define LUCK_ERRORS 2.0 /* how far further repeats may move an estimate, in its standard errors */
#define MIN_SHRINKING_SHARE 0.03
#define MAX_REPEATS 100000
#define ROUNDING 1e-12 /* so that a loss of exactly the tolerance reaches it */

const char *const verdict_names[] = {"pass", "fail", "inconclusive", "invalid"};
const char *const grade_names[] = {"ok", "slower", "unclear"};
const char *const direction_names[] = {"none", "better", "worse"};

double verdict_percent(double change, bool higher_is_better)
{
    return 100 * expm1(higher_is_better ? change : -change) + 0.0; /* + 0.0: never -0 */
}

Grading verdict_no_grading(void)
{
    return (Grading){GRADE_UNCLEAR, .change = NAN,    .low = NAN,           .high = NAN,
                     .limit = NAN,  .ruled_out = NAN, .noise = {{NAN, NAN}}};
}

static double limit_of(const Samples *cell, const Rule *rule)
{
    return cell->higher_is_better ? log1p(-MIN(rule->tolerance, 1)) : -log1p(rule->tolerance);
}

static double ok_tail(const Rule *rule)
{
    return rule->looks ? BUDGET_OK_TAIL : VERDICT_INTERVAL_TAIL;
}

/* Borrowed samples are left out, so that nights which slowly get worse cannot lower the mark. */
static double mean_value(const Samples *cell, int side)
{
    guint count = cell->sides[side]->len - (side == REFERENCE ? cell->borrowed : 0);
    double sum = 0;
    for (guint i = 0; i < count; i++)
        sum += g_array_index(cell->sides[side], Sample, i).value;
    return sum / count;
}

/* The standard deviation of one boot's shift, as an Estimate's error. */
static Estimate boot_spread(const NoiseTable *table, const Rule *rule)
{
    if (rule->boot_noise_given)
        return (Estimate){0, rule->boot_noise, EXACT_FREEDOM};
    return (Estimate){0, noise_shrink(table->boot_squares, table->boot_freedom, NOISE_BOOT_PRIOR),
                      table->boot_freedom + NOISE_BOOT_PRIOR_FREEDOM};
}

static Estimate with_error(Estimate change, Estimate more)
{
    return more.error == 0 ? change : estimate_widen(change, more.error, more.freedom);
}

static Estimate with_boots(Estimate change, const Grading *grading)
{
    return with_error(with_error(change, grading->scatter), grading->boots);
}

static Estimate as_printed(Estimate change, const Grading *grading)
{
    return grading->boots_assumed ? change : with_boots(change, grading);
}

/* Whether a change of `distance` is more than the noise of repeats and boots explains. Under a
 * budget, the level is divided among rows and looks. All of those share the same boots, so the
 * boots' part is tested at the undivided level. */
static bool is_real(Estimate change, double distance, const Grading *grading, const Rule *rule)
{
    if (!rule->looks)
        return estimate_rules_out(with_boots(change, grading), distance, grading->slower_tail);
    return distance >
           hypot(estimate_margin(with_error(change, grading->scatter), grading->slower_tail),
                 estimate_margin(grading->boots, BUDGET_SLOWER_TAIL / 2));
}

/* A row has two estimates of its change: that of the means, which is printed, and that of the
 * logarithms, whose error is known. They part only where repeats are wild. The interval reaches
 * around both, and a claim must hold for both. */
static double better_estimate(const Grading *grading)
{
    return fmax(grading->change, grading->noise.change.mean);
}

static double worse_estimate(const Grading *grading)
{
    return fmin(grading->change, grading->noise.change.mean);
}

static bool reaches_tolerance(const Grading *grading)
{
    return better_estimate(grading) <= grading->limit + ROUNDING;
}

static Grading judge_row(Grading row, const NoiseTable *table, const Rule *rule)
{
    row.boots = boot_spread(table, rule);
    row.boots.error *= sqrt(row.noise.boot_weight);
    row.boots_assumed = !rule->paired && !rule->boot_noise_given && table->boot_freedom == 0;

    Estimate printed = as_printed(row.noise.change, &row);
    double margin = estimate_margin(printed, VERDICT_INTERVAL_TAIL);
    row.low = worse_estimate(&row) - margin;
    row.high = better_estimate(&row) + margin;
    row.ruled_out =
        rule->looks ? worse_estimate(&row) - estimate_margin(printed, ok_tail(rule)) : row.low;
    row.direction = row.low > 0    ? DIRECTION_BETTER
                    : row.high < 0 ? DIRECTION_WORSE
                                   : DIRECTION_NONE;

    row.grade = row.ruled_out > row.limit + ROUNDING ? GRADE_OK : GRADE_UNCLEAR;
    if (reaches_tolerance(&row) && is_real(row.noise.change, -better_estimate(&row), &row, rule))
        row.grade = GRADE_SLOWER;
    row.faster =
        row.grade == GRADE_OK && row.direction == DIRECTION_BETTER &&
        (row.low > -row.limit || is_real(row.noise.change, worse_estimate(&row), &row, rule));
    return row;
}

/* A boot moves all cells together, so it cannot explain why one of them fell further. */
static void find_lone_losses(const Judgement *metric)
{
    g_autofree double *changes = g_new(double, metric->count);
    for (size_t c = 0; c < metric->count; c++)
        changes[c] = metric->cells[c]->grading.noise.change.mean;
    double median = gsl_stats_median(changes, 1, metric->count);
    for (size_t c = 0; c < metric->count; c++) {
        Grading *row = &metric->cells[c]->grading;
        if (reaches_tolerance(row) && row->direction == DIRECTION_WORSE &&
            estimate_rules_out(with_error(row->noise.change, row->scatter),
                               median - row->noise.change.mean, row->slower_tail / 2))
            row->grade = GRADE_SLOWER;
    }
}

static const Samples **samples_of(const Judgement *metric)
{
    const Samples **samples = g_new(const Samples *, metric->count);
    for (size_t c = 0; c < metric->count; c++)
        samples[c] = &metric->cells[c]->samples;
    return samples;
}

static void judge_metric(Judgement *metric, double cell_tail, double all_tail, const Rule *rule)
{
    g_autofree const Samples **cells = samples_of(metric);
    NoiseTable table = noise_of_table(cells, metric->count, rule->paired);
    Estimate scatter = table.scatter;
    if (rule->boot_noise_given)
        scatter.error = 0;
    Grading all = {.noise = table.all, .scatter = scatter, .slower_tail = all_tail};
    all.scatter.error /= sqrt((double)metric->count);
    for (size_t c = 0; c < metric->count; c++) {
        bool higher = cells[c]->higher_is_better;
        double before = mean_value(cells[c], REFERENCE);
        double after = mean_value(cells[c], CANDIDATE), largest = fmax(before, after);
        Grading row = {.change =
                           before == after ? 0 : log(higher ? after / before : before / after),
                       .limit = limit_of(cells[c], rule),
                       .noise = table.cells[c],
                       .scatter = scatter,
                       .slower_tail = cell_tail};
        metric->cells[c]->grading = judge_row(row, &table, rule);
        all.change += noise_level(after, largest, higher) - noise_level(before, largest, higher);
        all.limit += row.limit;
    }
    all.change /= (double)metric->count;
    all.limit /= (double)metric->count;
    metric->all = metric->count == 1 ? metric->cells[0]->grading : judge_row(all, &table, rule);
    metric->single = table.single;
    metric->boot_noise = rule->paired && !table.boot_freedom ? 0 : boot_spread(&table, rule).error;
    if (!rule->paired)
        find_lone_losses(metric);
    g_free(table.cells);
}

Grading *verdict_nth_row(Judgement *metric, size_t index)
{
    return index < metric->count ? &metric->cells[index]->grading : &metric->all;
}

Verdict verdict_judge(Judgement *metrics, size_t count, const Rule *rule)
{
    double cells = 0, rows = 0;
    for (size_t m = 0; m < count; m++) {
        cells += (double)metrics[m].count;
        rows += (double)metrics[m].count + (metrics[m].count > 1);
    }
    double tail =
        (rule->looks ? BUDGET_SLOWER_TAIL / rule->looks : SLOWER_TAIL) / (rule->siblings + 1);
    double cell_tail = tail / (rule->looks ? rows : cells);
    double all_tail = tail / (rule->looks ? rows : (double)count);

    bool failed = false, passed = true;
    for (Judgement *metric = metrics; metric < metrics + count; metric++) {
        judge_metric(metric, cell_tail, all_tail, rule);
        for (size_t i = 0; i <= metric->count; i++) {
            const Grading *row = verdict_nth_row(metric, i);
            failed |= row->grade == GRADE_SLOWER;
            passed &= metric->single && i < metric->count ? row->change >= row->limit - ROUNDING
                                                          : row->grade == GRADE_OK;
        }
    }

    /* Once the run has failed, marking more rows cannot add a false alarm. */
    for (Judgement *metric = metrics; metric < metrics + count; metric++) {
        for (size_t i = 0; i <= metric->count; i++) {
            Grading *row = verdict_nth_row(metric, i);
            bool beyond = row->high < row->limit;
            row->decides = row->grade == GRADE_SLOWER;
            if (beyond && failed)
                row->grade = GRADE_SLOWER;
            row->likely_slower = beyond && !failed;
        }
    }
    return failed ? VERDICT_FAIL : passed ? VERDICT_PASS : VERDICT_INCONCLUSIVE;
}

void verdict_excuse(Grading *grading, Excuse excuse)
{
    grading->grade = GRADE_UNCLEAR;
    grading->faster = grading->decides = false;
    grading->likely_slower = grading->high < grading->limit;
    grading->excuse = excuse;
}

/* The part of a row's squared error that more repeats would not shrink, apart from `boots`. */
static double fixed_variance(const Grading *grading, const Rule *rule)
{
    return pow(grading->noise.lasting_error, 2) +
           (rule->fixed_reference ? pow(grading->noise.reference_error, 2) : 0);
}

bool verdict_can_sharpen(const Grading *grading, const Rule *rule)
{
    if (grading->excuse && grading->likely_slower)
        return false;
    Estimate change = grading->noise.change;
    Estimate total = (reaches_tolerance(grading) ? with_boots : as_printed)(change, grading);
    return !(pow(change.error, 2) - fixed_variance(grading, rule) <
             MIN_SHRINKING_SHARE * pow(total.error, 2));
}

bool verdict_can_decide(const Grading *grading, const Rule *rule)
{
    if (grading->grade != GRADE_UNCLEAR || !verdict_can_sharpen(grading, rule))
        return false;
    Estimate at_best = grading->noise.change;
    double fixed = fixed_variance(grading, rule);
    double luck = LUCK_ERRORS * sqrt(fmax(pow(at_best.error, 2) - fixed, 0));
    if (isnan(at_best.error) || at_best.mean - luck <= grading->limit)
        return true;
    at_best.error = sqrt(fixed);
    return estimate_rules_out(as_printed(at_best, grading), at_best.mean + luck - grading->limit,
                              ok_tail(rule));
}

/* Whether `growth` times the repeats would decide the row: by ruling out a loss beyond the
 * tolerance, or, if the estimate is beyond it, by telling the loss from zero. */
static bool would_decide(const Grading *grading, double growth, const Rule *rule)
{
    Estimate change = grading->noise.change;
    double fixed = fixed_variance(grading, rule);
    double shrinking = fmax(pow(change.error, 2) - fixed, 0) / growth;
    change.error = sqrt(fixed + shrinking);
    change.freedom *= rule->fixed_reference ? 1 : growth;
    double bad_luck = gsl_cdf_ugaussian_Pinv(DECISION_CHANCE) * sqrt(shrinking);
    if (change.mean > grading->limit)
        return estimate_rules_out(as_printed(change, grading),
                                  change.mean - grading->limit - bad_luck, ok_tail(rule));
    return is_real(change, -change.mean - bad_luck, grading, rule);
}

guint verdict_repeats_needed(const Grading *grading, guint repeats, const Rule *rule)
{
    if (isnan(grading->noise.change.error))
        return 0;

    /* A noisy estimate that happens to lie near the tolerance would ask for thousands. */
    Grading unchanged = *grading;
    if (grading->direction == DIRECTION_NONE)
        unchanged.noise.change.mean = 0;
    for (guint more = repeats + 1; more <= MAX_REPEATS; more += 1 + more / 20)
        if (would_decide(grading, (double)more / repeats, rule) ||
            would_decide(&unchanged, (double)more / repeats, rule))
            return more;
    return VERDICT_NEVER;
}

static double ok_chance(Estimate change, double limit, double tail)
{
    double room = -limit - estimate_margin(change, tail);
    return change.error == 0 ? 1 : gsl_cdf_ugaussian_P(room / change.error);
}

double verdict_pass_chance(const Judgement *metric, const Rule *rule, guint repeats)
{
    g_autofree Samples *mirrored = g_new(Samples, metric->count);
    g_autofree const Samples **cells = samples_of(metric);
    for (size_t c = 0; c < metric->count; c++) {
        GArray *reference = cells[c]->sides[REFERENCE];
        mirrored[c] = (Samples){{reference, reference}, cells[c]->higher_is_better};
        cells[c] = &mirrored[c];
    }

    /* The reference stands on both sides, so each of its variances is counted twice. */
    NoiseTable table = noise_of_table(cells, metric->count, false);
    table.boot_squares /= SIDES;
    table.boot_freedom /= SIDES;
    Estimate boots = boot_spread(&table, rule);
    boots.error *=
        table.boot_freedom || rule->boot_noise_given ? sqrt(table.all.boot_weight / SIDES + 1) : 0;
    double chance = 1, tightest = 1;
    for (size_t c = 0; c < metric->count; c++) {
        Estimate change = table.cells[c].change;
        change.error = sqrt(pow(change.error, 2) / SIDES + change.variance / SIDES / repeats);
        double limit = limit_of(cells[c], rule);
        chance *= ok_chance(change, limit, ok_tail(rule));

        /* A boot's shift is one draw for all the cells, so it counts once. */
        change = estimate_widen(change, boots.error, boots.freedom);
        tightest = fmin(tightest, ok_chance(change, limit, ok_tail(rule)));
    }
    g_free(table.cells);
    return isnan(chance) ? chance : fmin(chance, tightest);
}
