/* Seeded tables of noisy repeats, judged by the product's own rule. */
#pragma once

#include "analysis/verdict.h"
#include "base/random.h"

enum { SIMULATION_CELLS = 36, SIMULATION_REPEATS = 10 };

#define SIMULATION_NOISE 0.02
#define SIMULATION_BOOT_NOISE 0.014

typedef struct {
    guint reference_runs;
    guint reference_repeats;
    double boot_noise; /* the standard deviation of a shift of each run's cells together */
    guint slower_cells;
    double loss; /* their share lost */
} Simulation;

typedef struct {
    double pass_pct;
    double fail_pct;
} SimulationRates;

SimulationRates simulation_run(Simulation simulation, guint tables);

/* A standard normal draw. */
double simulation_normal(Random *random);
