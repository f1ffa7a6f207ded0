/* The load before a repeat's window, which is not recorded. */
#pragma once

#include "target/target.h"
#include "work/coordinator.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    uint64_t elapsed_ns;
    double tps; /* at its end, if it was asked to show that; else NAN */
    bool is_steady;
    bool may_be_silent; /* at its end */
    bool had_outage;
} Warmup;

/* For as long as the target's plan says, on the coordinator's open connections. With
 * `unbroken_ns` it lasts at least that long, and shows the rate of the second half of that. */
bool warmup_run(Warmup *warmup, Target *target, Coordinator *coordinator, uint64_t unbroken_ns,
                const EngineListener *listener, GError **error);

/* Whether the server had stopped answering when this phase ended. */
bool phase_ended_in_silence(const Repeat *phase);

/* Whether a warm-up may end: a figure that was sampled once a second must show that it is level. */
enum { STEADY_MIN_SAMPLES = 5 };

/* Fits a line to the later samples, and at least the last five. They are steady if their scatter
 * rules out a slope of 1% a sample, and the line does not prove a drift of over 3% in all. Both
 * are shares of their mean, or of `floor` where that is more. */
bool steady_reached(const double *samples, size_t count, double floor);

/* Only the second of those tests, on at least eight samples. Noise cannot hold it up. */
bool steady_lacks_drift(const double *samples, size_t count);
