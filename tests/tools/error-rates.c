/* error-rates [TABLES]
 *
 * Prints the error rates for docs/statistics.md, and exits 1 if a row misses its target. */
#include "support/simulation.h"

#include <stdio.h>
#include <stdlib.h>

static void add_limit(GString *text, const char *words, double limit, const char *unit)
{
    if (limit > 0)
        g_string_append_printf(text, "%s%s %g%s", text->len ? ", " : "", words, limit, unit);
}

int main(int argc, char **argv)
{
    guint tables = argc > 1 ? (guint)atoi(argv[1]) : 2000;
    bool all_met = true;
    puts("| measured as | real change | pass | fail | repeats | target |\n"
         "|---|---|---|---|---|---|");
    for (const SimulationCase *one = simulation_cases; one->setup; one++) {
        SimulationRates rates = simulation_run(one->simulation, tables);
        g_autoptr(GString) target = g_string_new(NULL);
        add_limit(target, "pass ≥", one->target.min_pass_pct, "%");
        add_limit(target, "pass ≤", one->target.max_pass_pct, "%");
        add_limit(target, "fail ≥", one->target.min_fail_pct, "%");
        add_limit(target, "fail ≤", one->target.max_fail_pct, "%");
        add_limit(target, "repeats ≤", one->target.max_repeats, "");
        bool met = simulation_meets_target(one, rates, tables, 0);
        bool continues = one > simulation_cases && g_str_equal(one[-1].setup, one->setup);
        printf("| %s | %s | %.1f%% | %.2f%% | %.1f | %s%s |\n", continues ? "" : one->setup,
               one->change, rates.pass_pct, rates.fail_pct, rates.repeats, target->str,
               met ? "" : " (missed)");
        all_met &= met;
    }
    return !all_met;
}
