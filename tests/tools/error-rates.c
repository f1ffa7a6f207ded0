/* Prints the table of docs/statistics.md. */
#include "support/simulation.h"

#include <stdio.h>

enum { TABLES = 4000 };

int main(void)
{
    static const Simulation references[] = {
        {1, 10}, {1, 5}, {1, 3}, {1, 10, SIMULATION_BOOT_NOISE}, {5, 10, SIMULATION_BOOT_NOISE},
    };
    static const Simulation changes[] = {
        {.slower_cells = 0},
        {.slower_cells = 1, .loss = 0.05},
        {.slower_cells = 1, .loss = 0.10},
        {.slower_cells = SIMULATION_CELLS, .loss = 0.02},
        {.slower_cells = SIMULATION_CELLS, .loss = 0.10},
    };
    puts("| reference | a boot's shift | no change | one cell -5% | one cell -10% | all -2% "
         "| all -10% |\n|---|---|---|---|---|---|---|");
    for (size_t r = 0; r < G_N_ELEMENTS(references); r++) {
        Simulation simulation = references[r];
        printf("| %u x %u repeats | %g%% |", simulation.reference_runs,
               simulation.reference_repeats, 100 * simulation.boot_noise);
        for (size_t c = 0; c < G_N_ELEMENTS(changes); c++) {
            simulation.slower_cells = changes[c].slower_cells;
            simulation.loss = changes[c].loss;
            SimulationRates rates = simulation_run(simulation, TABLES);
            printf(" %.1f / %.1f |", rates.pass_pct, rates.fail_pct);
        }
        putchar('\n');
    }
    return 0;
}
