#include "analysis/clues.h"

#include <gsl/gsl_cdf.h>

/* In a slower row something did change, and this share of its clues may be chance. */
#define FALSE_DISCOVERIES 0.1

#define MIN_TIME_CHANGE 0.05 /* of the server's CPU time */
#define MIN_CHANGE 0.2       /* of any other counter, on the scale of logarithms */
#define MIN_GRAINS 0.01      /* per transaction, for a counter without a title */
#define MIN_WORK_PER_S 50.0  /* less than this may be a background task's */
#define NEAR_ZERO 0.02       /* of the larger side */
#define BOOT_PRIOR 0.02      /* counters shift more from boot to boot than throughput does */
#define MAX_TAKEN 0.05       /* of the CPUs, for a host whose counters can be the server's */

enum { MAX_CLUES = 12, MAX_UNTITLED = 3 };

typedef enum { PER_TRANSACTION, PER_SECOND, BASES } Base;

typedef struct {
    const Repeat *repeat;
    double value;
} Reading;

/* One counter in one row. */
typedef struct {
    GArray *readings[SIDES];
} Series;

/* A counter's change in one row, or in the whole table. */
typedef struct {
    double means[BASES][SIDES];
    double chance_variance; /* that its grain alone gives the change */
    Estimate changes[BASES];
} Shift;

/* The parts and the latency are tested as counters are. Like those, these are told by address. */
static const char *name_of_time(Part part)
{
    return part < PARTS ? part_table[part].name : "latency";
}

static void series_free(void *data)
{
    Series *series = data;
    for (int side = 0; series && side < SIDES; side++)
        g_array_unref(series->readings[side]);
    g_free(series);
}

/* `table` maps each name to an array with a Series, or NULL, for each of `count` rows. */
static Series *series_of(GHashTable *table, const char *name, guint row, guint count)
{
    GPtrArray *rows = g_hash_table_lookup(table, name);
    if (!rows) {
        rows = g_ptr_array_new_with_free_func(series_free);
        g_ptr_array_set_size(rows, (int)count);
        g_hash_table_insert(table, (void *)name, rows);
    }
    if (!rows->pdata[row]) {
        Series *series = rows->pdata[row] = g_new(Series, 1);
        for (int side = 0; side < SIDES; side++)
            series->readings[side] = g_array_new(false, false, sizeof(Reading));
    }
    return rows->pdata[row];
}

GHashTable *clues_new_table(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
}

void clues_collect(GHashTable *table, guint row, guint count, int side, const Repeat *repeat,
                   const Times *times)
{
    double transactions = repeat_count(repeat, COUNT_TRANSACTIONS);
    g_autoptr(GArray) counters = g_array_new(FALSE, FALSE, sizeof(Counter));
    g_array_append_vals(counters, repeat->counters, repeat->counter_count);
    Counter cpu = {g_intern_static_string(COUNTER_SERVER_CPU),
                   metric_value(METRIC_CPU, NULL, repeat) * transactions};
    g_array_append_val(counters, cpu);
    for (Part part = 0; times && part <= PARTS; part++) {
        double us = part < PARTS ? times->us[part] : 1000 * repeat->latency.ms[LATENCY_MEAN];
        us += part == PART_NETWORK ? times->backlog_us : 0;
        g_array_append_vals(counters, &(Counter){name_of_time(part), us * transactions}, 1);
    }
    FOR_EACH_STRUCT (const Counter, counter, counters)
        if (counter->value >= 0)
            g_array_append_vals(series_of(table, counter->name, row, count)->readings[side],
                                &(Reading){repeat, counter->value}, 1);
}

static double base_of(const Repeat *repeat, Base base)
{
    return base == PER_SECOND ? repeat->seconds : repeat_count(repeat, COUNT_TRANSACTIONS);
}

/* False for a counter that stood still, or has too few repeats to show its noise. */
static bool sum_up(const Series *series, const CounterKind *kind, Shift *shift)
{
    double grains = 0;
    *shift = (Shift){0};
    for (int side = 0; side < SIDES; side++) {
        const GArray *readings = series ? series->readings[side] : NULL;
        if (!readings || readings->len < 2)
            return false;
        double sum = 0, bases[BASES] = {0};
        FOR_EACH_STRUCT (const Reading, reading, readings) {
            sum += reading->value * kind->scale;
            for (Base base = 0; base < BASES; base++)
                bases[base] += base_of(reading->repeat, base);
        }
        for (Base base = 0; base < BASES; base++)
            shift->means[base][side] = sum / bases[base];
        grains += sum / kind->grain;
    }
    /* That of the logarithm of the ratio of two Poisson counts, if nothing changed. */
    shift->chance_variance = grains > 0 ? 4 / grains : 0;
    return grains > 0;
}

/* Zero has no logarithm, and the noise of a figure near zero says nothing of a large rise. */
static double offset_of(const Shift *shift, Base base)
{
    return NEAR_ZERO * fmax(shift->means[base][REFERENCE], shift->means[base][CANDIDATE]);
}

static Samples samples_of(const Comparison *comparison, const Series *series,
                          const CounterKind *kind, const Shift *shift, Base base)
{
    Samples samples = {.higher_is_better = true}; /* so that a rise is positive */
    for (int side = 0; side < SIDES; side++) {
        samples.sides[side] = g_array_new(false, false, sizeof(Sample));
        FOR_EACH_STRUCT (const Reading, reading, series->readings[side]) {
            double value = reading->value * kind->scale / base_of(reading->repeat, base);
            Sample sample = pairing_sample(&comparison->pairing, side, reading->repeat,
                                           value + offset_of(shift, base));
            g_array_append_val(samples.sides[side], sample);
        }
    }
    return samples;
}

/* A few small counts can agree by luck, so the error is at least that of their grain. */
static Estimate with_all_noise(const Noise *noise, const NoiseTable *table, const Shift *shift)
{
    Estimate change = noise->change;
    if (isnan(change.error))
        return change;
    change.error = fmax(change.error, sqrt(shift->chance_variance));
    double boots = noise_shrink(table->boot_squares, table->boot_freedom, BOOT_PRIOR);
    return estimate_widen(change, boots * sqrt(noise->boot_weight),
                          table->boot_freedom + NOISE_BOOT_PRIOR_FREEDOM);
}

/* The rows share what they know of this counter's noise, as they do for the verdict. The whole
 * table's Shift follows theirs. */
static void estimate_shifts(const Comparison *comparison, const Series *const *series,
                            const CounterKind *kind, Shift *shifts, guint count, Base base)
{
    g_autofree Samples *samples = g_new(Samples, count);
    g_autofree const Samples **cells = g_new(const Samples *, count);
    for (guint i = 0; i < count; i++) {
        samples[i] = samples_of(comparison, series[i], kind, &shifts[i], base);
        cells[i] = &samples[i];
    }
    NoiseTable table = noise_of_table(cells, count, comparison->pairing.paired);
    for (guint i = 0; i < count; i++) {
        shifts[i].changes[base] = with_all_noise(&table.cells[i], &table, &shifts[i]);
        for (int side = 0; side < SIDES; side++) {
            shifts[count].means[base][side] += shifts[i].means[base][side] / count;
            g_array_unref(samples[i].sides[side]);
        }
    }
    shifts[count].changes[base] = with_all_noise(&table.all, &table, &shifts[count]);
    g_free(table.cells);
}

/* A counter that follows the clock moves per transaction whenever throughput does, so it must also
 * have moved per second. That is not asked of what can saturate: a busy CPU or disk does the same
 * amount each second, whatever each transaction needs. */
static bool follows_clock(const CounterKind *kind, const Shift *shift)
{
    const double *rates = shift->means[PER_SECOND];
    if (kind->role == COUNTER_SERVER_TIME ||
        (kind->role == COUNTER_WORK &&
         fmax(rates[REFERENCE], rates[CANDIDATE]) >= MIN_WORK_PER_S * kind->grain))
        return false;
    Estimate change = shift->changes[PER_SECOND];
    double along = change.mean * copysign(1, shift->changes[PER_TRANSACTION].mean);
    return along < MIN_CHANGE || !estimate_rules_out(change, along, VERDICT_INTERVAL_TAIL);
}

/* False for a change that is too small, or not the server's, however certain it is. */
static bool matters(const CounterKind *kind, const Shift *shift, const Case *where)
{
    const double *means = shift->means[PER_TRANSACTION];
    const Times *times = where->why->account.sides;
    double growth = means[CANDIDATE] - means[REFERENCE];
    double change = shift->changes[PER_TRANSACTION].mean;
    if (kind->role == COUNTER_HOST &&
        fmax(times[REFERENCE].taken, times[CANDIDATE].taken) > MAX_TAKEN)
        return false;
    bool is_large = kind->role == COUNTER_SERVER_TIME
                        ? fabs(growth) >= MIN_TIME_CHANGE * fmax(where->cpu_us, means[REFERENCE])
                        : fabs(change) >= MIN_CHANGE;
    return is_large && growth * change > 0 && !follows_clock(kind, shift) &&
           (kind->title || fabs(growth) >= MIN_GRAINS * kind->grain);
}

/* PARTS + 1 for a real counter. */
static Part time_named(const char *name)
{
    Part part = 0;
    while (part <= PARTS && name != name_of_time(part))
        part++;
    return part;
}

static void add_clue(Case *where, const char *name, const CounterKind *kind, const Shift *shift)
{
    Estimate change = shift->changes[PER_TRANSACTION];
    if (!(change.error > 0))
        return;
    double chance = 2 * gsl_cdf_tdist_Q(fabs(change.mean) / change.error, change.freedom);
    if (time_named(name) <= PARTS) {
        where->rise_chances[time_named(name)] = change.mean > 0 ? chance : 1;
        return;
    }
    const double *means = shift->means[PER_TRANSACTION];
    double extra_us = case_extra_us(where);
    double before = means[REFERENCE], after = means[CANDIDATE];
    double offset = offset_of(shift, PER_TRANSACTION);
    double margin = estimate_margin(change, VERDICT_INTERVAL_TAIL);
    /* The interval is that of the logarithms. Where repeats are wild, it is widened to hold the
     * change of the totals, which is the one that is printed. */
    double low = fmin((before + offset) * exp(change.mean - margin) - offset, after);
    double high = fmax((before + offset) * exp(change.mean + margin) - offset, after);
    double scale = before > offset ? 100 / before : (double)NAN;
    bool is_share = kind->role == COUNTER_SERVER_TIME && after > before && extra_us > 0;
    Clue clue = {
        name,
        *kind,
        {before, after},
        fmax(low, 0) * scale - 100,
        high * scale - 100,
        is_share ? (after - before) / extra_us : (double)NAN,
        PARTS,
        chance,
        matters(kind, shift, where),
    };
    g_array_append_val(where->why->clues, clue);
}

static void test_counter(const Comparison *comparison, const char *name, const GPtrArray *rows,
                         Case *cases)
{
    CounterKind kind;
    if (!counter_kind_of(time_named(name) <= PARTS ? COUNTER_SERVER_CPU : name, &kind))
        return;
    g_autofree Shift *shifts = g_new(Shift, rows->len + 1);
    g_autofree const Series **series = g_new(const Series *, rows->len);
    g_autofree guint *places = g_new(guint, rows->len);
    guint count = 0;
    double chance_variance = 0;
    for (guint r = 0; r < rows->len; r++) {
        if (!sum_up(rows->pdata[r], &kind, &shifts[count]))
            continue;
        chance_variance += shifts[count].chance_variance;
        series[count] = rows->pdata[r];
        places[count++] = r;
    }
    if (count == 0)
        return;
    shifts[count] = (Shift){.chance_variance = chance_variance / count / count};
    for (Base base = 0; base < BASES; base++)
        estimate_shifts(comparison, series, &kind, shifts, count, base);
    for (guint i = 0; i < count; i++)
        add_clue(&cases[places[i]], name, &kind, &shifts[i]);

    /* The mean of a few cells would pass for that of them all. */
    if (2 * count > rows->len)
        add_clue(&cases[rows->len], name, &kind, &shifts[count]);
}

void clues_test(const Comparison *comparison, GHashTable *table, Case *cases)
{
    GHashTableIter counters;
    g_hash_table_iter_init(&counters, table);
    for (void *name, *series; g_hash_table_iter_next(&counters, &name, &series);)
        test_counter(comparison, name, series, cases);
}

/* The few counters that usually tell the story are tested apart from the hundreds of others, so
 * that those do not drown them. */
static guint family_of(const Clue *clue)
{
    return clue->kind.role < COUNTER_OTHER ? 0 : clue->kind.title ? 1 : 2;
}

static int by_chance(const void *left, const void *right)
{
    double a = ((const Clue *)left)->chance, b = ((const Clue *)right)->chance;
    return (a > b) - (a < b);
}

/* By Benjamini and Hochberg (1995), in each family. */
static void drop_chance(GArray *clues, double level)
{
    static const double shares[] = {0.6, 0.2, 0.2};
    double sizes[G_N_ELEMENTS(shares)] = {0}, ranks[G_N_ELEMENTS(shares)] = {0};
    double limits[G_N_ELEMENTS(shares)] = {0};
    g_array_sort(clues, by_chance);
    for (guint i = 0; i < clues->len; i++)
        sizes[family_of(&g_array_index(clues, Clue, i))]++;
    FOR_EACH_STRUCT (const Clue, clue, clues) {
        guint family = family_of(clue);
        /* A change that is no clue must not lower the bar for the others. */
        if (clue->matters &&
            clue->chance <= level * shares[family] * ++ranks[family] / sizes[family])
            limits[family] = clue->chance;
    }
    for (guint i = clues->len; i-- > 0;) {
        const Clue *clue = &g_array_index(clues, Clue, i);
        if (!clue->matters || clue->chance > limits[family_of(clue)])
            g_array_remove_index(clues, i);
    }
}

static double growth_of(const Clue *clue)
{
    return clue->values[CANDIDATE] - clue->values[REFERENCE];
}

static int by_rank(const void *left, const void *right)
{
    const Clue *a = left, *b = right;
    if (a->kind.rank != b->kind.rank)
        return a->kind.rank < b->kind.rank ? -1 : 1;
    return by_chance(a, b) ? by_chance(a, b) : strcmp(a->name, b->name);
}

/* Whether a clue of a lower rank says the same. */
static bool is_repeated(const GArray *clues, const Clue *clue)
{
    bool is_sum = g_str_equal(clue->name, COUNTER_SERVER_CPU);
    for (const Clue *other = &g_array_index(clues, Clue, 0); other < clue; other++)
        if (g_str_equal(other->kind.topic, clue->kind.topic) ||
            (is_sum && other->kind.role == COUNTER_SERVER_TIME &&
             2 * growth_of(other) / growth_of(clue) >= 1))
            return true;
    return false;
}

void clues_choose(const Case *where, guint lists)
{
    Why *why = where->why;
    g_autoptr(GArray) clues = why->clues;
    drop_chance(clues, where->is_slower ? FALSE_DISCOVERIES : FALSE_ALARMS / lists);
    g_array_sort(clues, by_rank);
    why->clues = g_array_new(false, false, sizeof(Clue));
    guint untitled = 0;
    for (guint i = 0; i < clues->len && why->clues->len < MAX_CLUES; i++) {
        Clue *clue = &g_array_index(clues, Clue, i);
        for (guint place = PARTS; place-- > 0 && growth_of(clue) > 0;)
            if (why->is_cause[why->order[place]] && clue->kind.parts & 1U << why->order[place])
                clue->supports = why->order[place];
        if (clue->kind.title ? !is_repeated(clues, clue) : untitled++ < MAX_UNTITLED)
            g_array_append_vals(why->clues, clue, 1);
    }
}
