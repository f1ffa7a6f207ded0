#include "analysis/noise.h"

#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

/* The most that the other cells' noise is worth to a cell, in degrees of freedom. */
#define SHARED_FREEDOM 10.0

/* With one boot a side, the cells' changes show the scatter between boots if there are enough of
 * them, and if they vary clearly more than their repeats explain. Beyond the last limit they show a
 * patch that helps some cells and hurts others. */
#define SCATTER_MIN_CELLS 5
#define SCATTER_MIN_VARIANCE_RATIO 2.0
#define SCATTER_MAX 0.05

/* A cell's levels on one side, or the changes within its pairs. Each is a Sample's value. */
typedef struct {
    Sample *samples;
    guint count;
    Estimate mean;
} Levels;

/* The same for every cell. */
typedef struct {
    Levels *cells;
    size_t count;
    guint boots;
    guint rounds;
} Column;

static void column_clear(Column *column)
{
    for (size_t c = 0; c < column->count; c++)
        g_free(column->cells[c].samples);
    g_free(column->cells);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Column, column_clear)

double noise_level(double value, double largest, bool higher_is_better)
{
    double level = largest > 0 ? log(value > 0 ? value : largest / 1000) : 0;
    return higher_is_better ? level : -level;
}

double noise_shrink(double squares, double freedom, double prior)
{
    return sqrt((squares + NOISE_BOOT_PRIOR_FREEDOM * prior * prior) /
                (freedom + NOISE_BOOT_PRIOR_FREEDOM));
}

static double largest_of(const GArray *samples)
{
    double largest = 0;
    for (guint i = 0; i < samples->len; i++)
        largest = fmax(largest, g_array_index(samples, Sample, i).value);
    return largest;
}

static Estimate mean_of(const Sample *samples, guint count)
{
    g_autofree double *values = g_new(double, count);
    for (guint i = 0; i < count; i++)
        values[i] = samples[i].value;
    return estimate_mean(values, count);
}

static Column column_of_side(const Samples *const *cells, size_t count, int side)
{
    Column column = {g_new(Levels, count), count, 1, 1};
    for (size_t c = 0; c < count; c++) {
        const GArray *values = cells[c]->sides[side];
        g_assert(values->len > 0);
        double largest = largest_of(values);
        if (largest == 0)
            largest = largest_of(cells[c]->sides[!side]);
        Sample *samples = g_memdup2(values->data, values->len * sizeof(Sample));
        for (Sample *sample = samples; sample < samples + values->len; sample++) {
            sample->value = noise_level(sample->value, largest, cells[c]->higher_is_better);
            column.boots = MAX(column.boots, sample->boot + 1);
            column.rounds = MAX(column.rounds, sample->round + 1);
        }
        column.cells[c] = (Levels){samples, values->len, mean_of(samples, values->len)};
    }
    return column;
}

/* A repeat whose partner is missing, as after Ctrl-C, is left out. */
static Column column_of_pairs(const Column *before, const Column *after)
{
    Column column = {g_new(Levels, before->count), before->count, after->boots,
                     MAX(before->rounds, after->rounds)};
    for (size_t c = 0; c < column.count; c++) {
        const Levels *one = &before->cells[c], *other = &after->cells[c];
        g_autofree const Sample **partners = g_new0(const Sample *, column.rounds);
        for (guint i = 0; i < one->count; i++)
            partners[one->samples[i].round] = &one->samples[i];
        Levels pairs = {g_new(Sample, other->count)};
        for (const Sample *sample = other->samples; sample < other->samples + other->count;
             sample++)
            if (partners[sample->round])
                pairs.samples[pairs.count++] = (Sample){
                    sample->value - partners[sample->round]->value, sample->boot, sample->round};
        pairs.mean = mean_of(pairs.samples, pairs.count);
        if (pairs.count == 0)
            pairs.mean.mean = other->mean.mean - one->mean.mean;
        column.cells[c] = pairs;
    }
    return column;
}

/* The mean of all cells. Those of one round share a start of the server, so its error comes from
 * whole rounds. If every cell is in every round, this is the plain error of the rounds' means. */
static Estimate mean_of_column(const Column *column)
{
    g_autofree double *deviations = g_new0(double, column->rounds);
    g_autofree double *weights = g_new0(double, column->rounds);
    double mean = 0, known = 0, inverse_repeats = 0, apart = 0;
    for (const Levels *cell = column->cells; cell < column->cells + column->count; cell++) {
        mean += cell->mean.mean / (double)column->count;
        if (cell->count < 2)
            continue;
        double repeats = cell->count;
        known++;
        apart += pow(cell->mean.error, 2);
        inverse_repeats += 1 / repeats;
        for (const Sample *sample = cell->samples; sample < cell->samples + cell->count; sample++) {
            deviations[sample->round] +=
                (sample->value - cell->mean.mean) / sqrt(repeats * (repeats - 1));
            weights[sample->round] += 1 / (repeats * repeats);
        }
    }
    if (known == 0)
        return (Estimate){mean, NAN, 0, NAN};
    double squares = 0, weight_squares = 0;
    for (guint r = 0; r < column->rounds; r++) {
        squares += pow(deviations[r] / known, 2);
        weight_squares += pow(weights[r] / inverse_repeats, 2);
    }

    /* A few rounds can agree by luck, so the variance is at least that of independent cells. The
     * more independent the cells look, the more their own spreads add, up to one degree of freedom.
     */
    apart /= known * known;
    squares = fmax(squares, apart);
    double independence =
        known > 1 && squares > 0 ? (known * apart / squares - 1) / (known - 1) : 0;
    return (Estimate){mean, sqrt(squares),
                      fmax(1 / weight_squares - 1, 1) + sqrt(fmax(independence, 0)),
                      squares * known / inverse_repeats};
}

static Estimate *moderated(const Column *column, double max_freedom)
{
    Estimate *estimates = g_new(Estimate, column->count);
    for (size_t c = 0; c < column->count; c++)
        estimates[c] = column->cells[c].mean;
    estimate_moderate(estimates, column->count, max_freedom);
    return estimates;
}

typedef struct {
    double count;
    double sum;
    double squares;
} Sum;

static void sum_add(Sum *sum, double value)
{
    *sum = (Sum){sum->count + 1, sum->sum + value, sum->squares + value * value};
}

/* For each boot, its levels around the cell's mean. */
static Sum *sum_by_boot(const Levels *cell, guint boots)
{
    Sum *sums = g_new0(Sum, boots);
    for (const Sample *sample = cell->samples; sample < cell->samples + cell->count; sample++)
        sum_add(&sums[sample->boot], sample->value - cell->mean.mean);
    return sums;
}

/* How far single cells move from boot to boot, beside the shift of them all. */
typedef struct {
    double squares;
    double freedom;
    Sum by_chance; /* the variance that the repeats alone give a cell's mean in a boot */
} Scatter;

/* Adds one side's boots to the table. A boot's shift is how far its cells lie, on average, from the
 * same cells in that side's other boots. */
static void add_boots(const Column *column, NoiseTable *table, Scatter *scatter)
{
    g_autofree Sum *shifts = g_new0(Sum, column->boots);
    double cells = 0;
    for (size_t c = 0; c < column->count; c++) {
        const Levels *cell = &column->cells[c];
        g_autofree Sum *boots = sum_by_boot(cell, column->boots);
        cells += boots[cell->samples[0].boot].count < cell->count;
        for (guint b = 0; b < column->boots; b++) {
            double repeats = boots[b].count, weight = pow(repeats / cell->count, 2);
            table->cells[c].boot_weight += weight;
            table->all.boot_weight += weight / (double)column->count;
            if (repeats == 0 || repeats == cell->count)
                continue;
            double mean = boots[b].sum / repeats;
            sum_add(&shifts[b], mean);
            if (repeats > 1)
                sum_add(&scatter->by_chance,
                        (boots[b].squares / repeats - mean * mean) / (repeats - 1));
        }
    }
    Sum means = {0};
    double freedom = 1 - cells;
    for (const Sum *shift = shifts; shift < shifts + column->boots; shift++) {
        if (shift->count == 0)
            continue;
        sum_add(&means, shift->sum / shift->count);
        scatter->squares += shift->squares - shift->sum * shift->sum / shift->count;
        freedom += shift->count - 1;
    }
    if (means.count < 2)
        return;
    scatter->freedom += fmax(freedom, 0);
    table->boot_squares += fmax(means.squares - means.sum * means.sum / means.count, 0);
    table->boot_freedom += (guint)means.count - 1;
}

/* Widens each cell's error by its scatter between boots. With one repeat a boot, the spread of its
 * repeats includes that already. */
static void add_scatter(const Scatter *scatter, NoiseTable *table, size_t count)
{
    if (scatter->freedom < 1 || scatter->by_chance.count == 0)
        return;
    double variance =
        scatter->squares / scatter->freedom - scatter->by_chance.sum / scatter->by_chance.count;
    for (Noise *cell = table->cells; variance > 0 && cell < table->cells + count; cell++) {
        cell->lasting_error = sqrt(variance * cell->boot_weight);
        cell->change = estimate_widen(cell->change, cell->lasting_error, scatter->freedom);
    }
}

static Noise noise_of_sides(Estimate before, Estimate after)
{
    return (Noise){estimate_difference(before, after),
                   isnan(before.error) ? sqrt(after.variance) : before.error};
}

static void compare_apart(const Column *before, const Column *after, NoiseTable *table)
{
    g_autofree Estimate *one = moderated(before, SHARED_FREEDOM / SIDES);
    g_autofree Estimate *other = moderated(after, SHARED_FREEDOM / SIDES);
    for (size_t c = 0; c < before->count; c++)
        table->cells[c] = noise_of_sides(one[c], other[c]);
    table->all = noise_of_sides(mean_of_column(before), mean_of_column(after));
    Scatter scatter = {0};
    add_boots(before, table, &scatter);
    add_boots(after, table, &scatter);
    add_scatter(&scatter, table, before->count);
}

static void compare_in_pairs(const Column *before, const Column *after, NoiseTable *table)
{
    g_auto(Column) pairs = column_of_pairs(before, after);
    g_autofree Estimate *changes = moderated(&pairs, SHARED_FREEDOM);
    for (size_t c = 0; c < pairs.count; c++)
        table->cells[c] = (Noise){changes[c]};
    table->all = (Noise){mean_of_column(&pairs)};

    /* Where each side has boots of its own, their shifts do not cancel in a pair. */
    bool has_boots = pairs.boots > 1;
    for (size_t c = 0; c < pairs.count; c++)
        has_boots &= pairs.cells[c].count > 0;
    if (!has_boots)
        return;
    Scatter scatter = {0};
    add_boots(&pairs, table, &scatter);
    add_scatter(&scatter, table, pairs.count);
    /* A pair holds two boots' shifts, and the table's squares are those of one. */
    table->boot_squares /= SIDES;
    table->all.boot_weight *= SIDES;
    for (size_t c = 0; c < pairs.count; c++)
        table->cells[c].boot_weight *= SIDES;
}

/* The spread is Rousseeuw and Croux's Qn, which cells that share a real loss do not inflate. Noise
 * moves cells both ways, so it is no more than twice the largest gain. */
static Estimate scatter_of_changes(const Noise *cells, size_t count)
{
    g_autofree double *changes = g_new(double, count);
    double by_chance = 0;
    for (size_t c = 0; c < count; c++) {
        changes[c] = cells[c].change.mean;
        by_chance += pow(cells[c].change.error, 2) / (double)count;
    }
    gsl_sort(changes, 1, count);
    if (count < SCATTER_MIN_CELLS || changes[count - 1] <= 0)
        return (Estimate){0};
    g_autofree double *work = g_new(double, 3 * count);
    g_autofree int *indexes = g_new(int, 5 * count);
    double variance = pow(gsl_stats_Qn_from_sorted_data(changes, 1, count, work, indexes), 2);
    if (!(variance > SCATTER_MIN_VARIANCE_RATIO * by_chance))
        return (Estimate){0};
    return (Estimate){0,
                      fmin(sqrt(variance - by_chance), fmin(2 * changes[count - 1], SCATTER_MAX)),
                      (double)count - 1};
}

NoiseTable noise_of_table(const Samples *const *cells, size_t count, bool paired)
{
    g_assert(count > 0);
    g_auto(Column) before = column_of_side(cells, count, REFERENCE);
    g_auto(Column) after = column_of_side(cells, count, CANDIDATE);
    NoiseTable table = {g_new0(Noise, count)};
    (paired ? compare_in_pairs : compare_apart)(&before, &after, &table);

    g_autofree double *changes = g_new(double, count);
    size_t without_spread = 0;
    for (size_t c = 0; c < count; c++) {
        changes[c] = table.cells[c].change.mean;
        without_spread += isnan(table.cells[c].change.error) ? 1 : 0;
    }
    table.single = without_spread == count;
    if (without_spread > 0) {
        table.all.change = estimate_mean(changes, count);
        table.all.reference_error = 0;
    }
    if (!paired && table.boot_freedom == 0)
        table.scatter = scatter_of_changes(table.cells, count);
    return table;
}
