/* How much each cell changed, and how uncertain the repeats and the boots leave that. A level is a
 * logarithm signed so that lower is worse, and a change is the candidate's level less the
 * reference's. docs/statistics.md gives the reasons. */
#pragma once

#include "analysis/estimate.h"
#include "model/run_set.h"

#include <glib.h>

enum { REFERENCE, CANDIDATE, SIDES };

/* What a boot is taken to shift all cells by until boots have been measured, and how many degrees
 * of freedom that guess is worth. */
#define NOISE_BOOT_PRIOR 0.01
#define NOISE_BOOT_PRIOR_FREEDOM 4.0

typedef struct {
    double value; /* not negative */
    guint boot;   /* this and the next are numbered from 0, without large gaps */
    guint round;  /* where the sides took turns, the two samples of a pair have the same */
} Sample;

/* The repeats of one cell. */
typedef struct {
    GArray *sides[SIDES]; /* of Sample, at least one a side */
    bool higher_is_better;
    guint borrowed; /* how many of the reference's, the last ones, come from earlier nights */
} Samples;

typedef struct {
    Estimate change;        /* with its error, but for the shift of all cells together */
    double reference_error; /* the part of that error which is the reference's; 0 for pairs */
    double lasting_error;   /* and the part from boots that move this cell apart from the others */
    double boot_weight;     /* 1/k1 + 1/k2 for equal boots; 0 where the sides took turns */
} Noise;

typedef struct {
    Noise *cells; /* the caller frees it */
    Noise all;
    bool single; /* no cell has a spread of its own */

    double boot_squares; /* of the boots' mean levels, around their side's */
    guint boot_freedom;  /* 0 with one boot a side */
    Estimate scatter;    /* its error: how far those two boots moved single cells; or 0 */
} NoiseTable;

/* Takes at least one cell. `paired` says that the sides took turns. */
NoiseTable noise_of_table(const Samples *const *cells, size_t count, bool paired);

/* The standard deviation that `freedom` degrees of freedom with this sum of squares come to, once
 * they are shrunk towards `prior`. */
double noise_shrink(double squares, double freedom, double prior);

/* Zero has no logarithm, so it counts as a thousandth of `largest`, the greatest of the values
 * that it stands among. */
double noise_level(double value, double largest, bool higher_is_better);

/* Which boot and which round each repeat of two sides belongs to, and whether they took turns. */
typedef struct {
    bool paired;
    guint boots[SIDES];         /* a separate run counts as one, even without a reboot */
    GHashTable *samples[SIDES]; /* from each Repeat to a Sample without its value */
} Pairing;

Pairing pairing_of(RunSet *const sets[SIDES]);
void pairing_clear(Pairing *pairing);

Sample pairing_sample(const Pairing *pairing, int side, const Repeat *repeat, double value);
