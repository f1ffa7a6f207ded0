#include "support/simulation.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

double simulation_normal(Random *random)
{
    return gsl_cdf_ugaussian_Pinv(fmax(random_unit(random), 0x1p-53));
}

static void add_repeats(GArray *samples, guint run, guint repeats, double level, Random *random)
{
    for (guint i = 0; i < repeats; i++) {
        Sample sample = {1000 * exp(level + SIMULATION_NOISE * simulation_normal(random)), run, i};
        g_array_append_val(samples, sample);
    }
}

static Verdict judge_one_table(const Simulation *simulation, Random *random)
{
    Evidence table[SIMULATION_CELLS], *cells[SIMULATION_CELLS];
    double shift = simulation->boot_noise * simulation_normal(random);
    for (guint c = 0; c < SIMULATION_CELLS; c++) {
        table[c] = (Evidence){g_array_new(false, false, sizeof(Sample)),
                              g_array_new(false, false, sizeof(Sample)), true};
        cells[c] = &table[c];
        double change = c < simulation->slower_cells ? log1p(-simulation->loss) : 0;
        add_repeats(table[c].candidate, 0, SIMULATION_REPEATS, shift + change, random);
    }
    for (guint run = 0; run < simulation->reference_runs; run++) {
        shift = simulation->boot_noise * simulation_normal(random);
        for (guint c = 0; c < SIMULATION_CELLS; c++)
            add_repeats(table[c].reference, run, simulation->reference_repeats, shift, random);
    }
    Rule rule = {VERDICT_TOLERANCE, simulation->reference_runs};
    Verdict verdict = verdict_judge(cells, SIMULATION_CELLS, &rule).verdict;
    for (guint c = 0; c < SIMULATION_CELLS; c++) {
        g_array_unref(table[c].reference);
        g_array_unref(table[c].candidate);
    }
    return verdict;
}

SimulationRates simulation_run(Simulation simulation, guint tables)
{
    Random random = {1};
    SimulationRates rates = {0};
    for (guint i = 0; i < tables; i++) {
        Verdict verdict = judge_one_table(&simulation, &random);
        rates.pass_pct += verdict == VERDICT_PASS;
        rates.fail_pct += verdict == VERDICT_FAIL;
    }
    return (SimulationRates){100 * rates.pass_pct / tables, 100 * rates.fail_pct / tables};
}
