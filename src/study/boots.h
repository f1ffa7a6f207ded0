/* A sweep over several boots. Each boot is a sweep of its own that adds to the same runs, so it has
 * every check that a resumed run has, and leaves the servers' settings as it found them.
 *
 * Guests are all up at once and take turns within each boot. Sides that --boot brings up may share
 * one host, so they alternate whole boots, as A B B A. */
#pragma once

#include "study/sweep.h"

/* Fails unless every target can be booted as often as its plan asks. Starts nothing. */
bool boots_check(const GPtrArray *targets, GError **error);

/* As sweep_run(), for every boot that the runs still lack. */
bool boots_run(const Sweep *sweep, GError **error);
