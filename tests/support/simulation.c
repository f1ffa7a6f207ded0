#include "support/simulation.h"

#include "study/repeats.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

enum { MAX_BOOTS = 5, MAX_ROUNDS = 64 };

typedef struct {
    Simulation simulation;
    Random *random;
    double shifts[SIDES][MAX_BOOTS][SIMULATION_CELLS];
    double round_shifts[SIDES][MAX_ROUNDS];
    Evidence cells[SIMULATION_CELLS];
} Table;

double simulation_normal(Random *random)
{
    return gsl_cdf_ugaussian_Pinv(fmax(random_unit(random), 0x1p-53));
}

static double draw_noise(const Table *table, guint cell)
{
    const Simulation *simulation = &table->simulation;
    double noise = simulation->noise * simulation_normal(table->random);
    if (!simulation->rough)
        return noise;
    double chi_square = -2 * log(random_unit(table->random) * random_unit(table->random));
    return noise / sqrt(chi_square / 4) * pow(4, (double)cell / (simulation->cells - 1) - 0.5);
}

static void measure(Table *table, guint cell, int side, guint boot, guint repeats)
{
    const Simulation *simulation = &table->simulation;
    GArray *samples = table->cells[cell].samples.sides[side];
    double kept = side == CANDIDATE && cell < simulation->slower_cells ? 1 - simulation->loss : 1;
    while (repeats--) {
        double shift =
            table->shifts[side][boot][cell] + table->round_shifts[side][samples->len % MAX_ROUNDS];
        Sample sample = {1000 * kept * exp(shift + draw_noise(table, cell)), boot, samples->len};
        g_array_append_val(samples, sample);
    }
}

static void measure_first(Table *table, int side)
{
    const Simulation *simulation = &table->simulation;
    guint repeats = simulation->repeats;
    if (simulation->procedure != PROCEDURE_STORED && (side == CANDIDATE || simulation->paired))
        repeats =
            simulation->procedure == PROCEDURE_CHECK ? REPEATS_CHECK_FIRST : REPEATS_BUDGET_FIRST;
    for (guint r = 0; simulation->round_noise > 0 && r < MAX_ROUNDS; r++)
        table->round_shifts[side][r] = simulation->round_noise * simulation_normal(table->random);
    g_assert(simulation->boots[side] <= MAX_BOOTS);
    for (guint boot = 0; boot < simulation->boots[side]; boot++) {
        double shift = simulation->boot_noise * simulation_normal(table->random);
        for (guint c = 0; c < simulation->cells; c++) {
            table->shifts[side][boot][c] = shift;
            if (simulation->cell_boot_noise > 0)
                table->shifts[side][boot][c] +=
                    simulation->cell_boot_noise * simulation_normal(table->random);
            measure(table, c, side, boot, repeats);
        }
    }
}

/* A repeat takes one second. */
static Verdict measure_and_judge(Table *table)
{
    const Simulation *simulation = &table->simulation;
    guint count = simulation->cells;
    Evidence *evidence[SIMULATION_CELLS];
    RepeatsCell cells[SIMULATION_CELLS];
    measure_first(table, REFERENCE);
    measure_first(table, CANDIDATE);
    for (guint c = 0; c < count; c++) {
        evidence[c] = &table->cells[c];
        cells[c] = (RepeatsCell){evidence[c]->samples.sides[CANDIDATE]->len, 1};
    }
    double left_s = (double)count * (simulation->procedure == PROCEDURE_CHECK
                                         ? REPEATS_CHECK_MORE
                                         : SIMULATION_BUDGET - REPEATS_BUDGET_FIRST);
    RepeatsPolicy policy = {
        simulation->procedure == PROCEDURE_STORED ? 0 : repeats_count_looks(cells, count, left_s)};
    Rule rule = {simulation->tolerance, simulation->paired, .looks = policy.looks,
                 .fixed_reference = policy.looks && !simulation->paired};
    for (;;) {
        Judgement metric = {evidence, count};
        Verdict verdict = verdict_judge(&metric, 1, &rule);
        for (guint c = 0; c < count; c++)
            cells[c].undecided = repeats_is_undecided(&metric, c, verdict, &rule);
        if (simulation->procedure == PROCEDURE_STORED ||
            !repeats_choose(&policy, cells, count, left_s))
            return verdict;
        for (guint c = 0; c < count; c++) {
            for (int side = simulation->paired ? REFERENCE : CANDIDATE; side < SIDES; side++)
                measure(table, c, side, 0, cells[c].more);
            cells[c].repeats += cells[c].more;
            left_s -= cells[c].more;
        }
        g_assert(left_s >= 0);
    }
}

static Simulation with_defaults(Simulation simulation)
{
    simulation.cells = simulation.cells ? simulation.cells : SIMULATION_CELLS;
    simulation.repeats = simulation.repeats ? simulation.repeats : SIMULATION_REPEATS;
    simulation.noise = simulation.noise > 0 ? simulation.noise : SIMULATION_NOISE;
    simulation.tolerance = simulation.tolerance > 0 ? simulation.tolerance : VERDICT_TOLERANCE;
    for (int side = 0; side < SIDES; side++)
        simulation.boots[side] = MAX(simulation.boots[side], 1);
    return simulation;
}

SimulationRates simulation_run(Simulation simulation, guint tables)
{
    Random random = {1};
    SimulationRates sums = {0};
    simulation = with_defaults(simulation);
    for (guint i = 0; i < tables; i++) {
        Table table = {simulation, &random};
        for (guint c = 0; c < simulation.cells; c++)
            table.cells[c].samples = (Samples){{g_array_new(false, false, sizeof(Sample)),
                                                g_array_new(false, false, sizeof(Sample))},
                                               true};
        Verdict verdict = measure_and_judge(&table);
        sums.pass_pct += verdict == VERDICT_PASS;
        sums.fail_pct += verdict == VERDICT_FAIL;
        for (guint c = 0; c < simulation.cells; c++) {
            sums.repeats += table.cells[c].samples.sides[CANDIDATE]->len;
            g_array_unref(table.cells[c].samples.sides[REFERENCE]);
            g_array_unref(table.cells[c].samples.sides[CANDIDATE]);
        }
    }
    return (SimulationRates){100 * sums.pass_pct / tables, 100 * sums.fail_pct / tables,
                             sums.repeats / tables / simulation.cells};
}

static bool is_within(double pct, double min_pct, double max_pct, double room)
{
    return pct >= min_pct - room * sqrt(min_pct * (100 - min_pct)) &&
           (max_pct == 0 || pct <= max_pct + room * sqrt(max_pct * (100 - max_pct)));
}

bool simulation_meets_target(const SimulationCase *one, SimulationRates rates, guint tables,
                             double slack)
{
    double room = slack / sqrt(tables);
    return is_within(rates.pass_pct, one->target.min_pass_pct, one->target.max_pass_pct, room) &&
           is_within(rates.fail_pct, one->target.min_fail_pct, one->target.max_fail_pct, room) &&
           (one->target.max_repeats == 0 || rates.repeats <= one->target.max_repeats);
}
