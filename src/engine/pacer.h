/* One loop's share of an open-loop schedule. It holds only the next arrival, so a server that falls
 * behind makes that arrival older and no queue grows. */
#pragma once

#include "base/random.h"

#include <stdbool.h>

/* Arrivals go to all connections in turn; a loop has `first`, `first + stride` and so on. */
typedef struct {
    double rate;
    bool even;
    uint32_t threads;
    uint32_t first;
    uint32_t stride;
    uint32_t count;
} PacerShare;

typedef struct {
    PacerShare share;
    Random random;
    uint64_t start_ns;
    uint64_t taken;
    double offset_ns;
    uint64_t next_ns;
} Pacer;

void pacer_start(Pacer *pacer, const PacerShare *share, uint64_t start_ns, uint64_t seed);

/* Returns next_ns and moves it on. */
uint64_t pacer_take(Pacer *pacer);

/* How many arrivals before `until_ns` were never taken; for Poisson arrivals, the expected count.
 */
uint64_t pacer_missed(const Pacer *pacer, uint64_t until_ns);
