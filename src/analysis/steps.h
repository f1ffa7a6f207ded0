/* Where series of nightly levels step. Levels are as in noise.h; NAN is a night without one. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    guint night;   /* the first at the new level */
    double change; /* from the nights just before it to those just after */
} LevelStep;

typedef struct {
    double level;
    guint nights;
} Stretch;

typedef struct {
    const double *levels;
    double min_noise;      /* the standard error of one night's level, from its repeats; or 0 */
    double boot_noise;     /* the shift between boots to expect until the nights show their own */
    bool boot_noise_given; /* so that the nights cannot argue it down */
    const bool *changed;   /* for each night, whether a recorded fact changed; may be NULL */

    GArray *steps; /* of LevelStep, set by steps_find() like the rest; the caller frees it */
    double noise;  /* of one night's level, reboots included */
    Stretch first; /* the first week, up to any step */
    Stretch last;  /* and the last week, since any step */
} Trend;

/* Takes all the cells of one host together, as a reboot moves them all and one cell's step shows
 * more sharply against the others. Each has `nights` levels, at least one of them known. A change
 * below `min_change` is no step. */
void steps_find(Trend *trends, guint count, guint nights, double min_change);

/* The standard deviation of one night's level, from the differences between neighbouring nights,
 * which drift hardly affects. The largest are left out, as they are steps. No level may be NAN.
 * `expected`, which may be NULL, marks further nights whose difference is left out. */
double steps_noise(const double *levels, const bool *expected, guint count);
