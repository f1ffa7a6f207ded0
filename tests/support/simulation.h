/* Seeded tables of noisy repeats, measured and judged by the product's own procedure. */
#pragma once

#include "analysis/verdict.h"
#include "base/random.h"

enum {
    SIMULATION_CELLS = 36,
    SIMULATION_REPEATS = 10,
    SIMULATION_BUDGET = 200, /* the repeats of every cell that the time would allow */
};

#define SIMULATION_NOISE 0.02
#define SIMULATION_BOOT_NOISE 0.014

typedef enum {
    PROCEDURE_STORED, /* both sides have all their repeats */
    PROCEDURE_CHECK,  /* `check URL` measures the candidate */
    PROCEDURE_BUDGET, /* --budget: of `run` if paired, else of `check URL` */
} Procedure;

/* What is left zero is as above, with one boot a side and the default tolerance. */
typedef struct {
    Procedure procedure;
    bool paired;
    guint cells;
    guint repeats; /* in each boot */
    guint boots[SIDES];
    double noise;
    double boot_noise;      /* the standard deviation of a shift of each boot's cells together */
    double cell_boot_noise; /* the same for each cell of a boot on its own */
    double round_noise;     /* the same for each round of a side, as from a start of its server */
    bool rough; /* tails of t with 4 degrees of freedom, and spreads that differ fourfold */
    double tolerance;

    guint slower_cells;
    double loss; /* their share lost */
} Simulation;

typedef struct {
    double pass_pct;
    double fail_pct;
    double repeats; /* of the candidate, for each cell on average */
} SimulationRates;

SimulationRates simulation_run(Simulation simulation, guint tables);

/* A case of the error rates in docs/statistics.md, with what the rule must achieve there. */
typedef struct {
    const char *setup;
    const char *change;
    Simulation simulation;
    struct {
        double min_pass_pct;
        double max_pass_pct; /* this and the last two: 0 for no limit */
        double min_fail_pct;
        double max_fail_pct;
        double max_repeats;
    } target;
} SimulationCase;

/* Ends with a case whose setup is NULL. */
extern const SimulationCase simulation_cases[];

/* `slack` is in standard errors of a rate that is just on target. */
bool simulation_meets_target(const SimulationCase *one, SimulationRates rates, guint tables,
                             double slack);

/* A standard normal draw. */
double simulation_normal(Random *random);
