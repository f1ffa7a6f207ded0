/* The load before a repeat's window, which is not recorded. */
#pragma once

#include "target/target.h"
#include "work/coordinator.h"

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
