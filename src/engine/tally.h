/* What one loop counts in one phase. Nothing is shared: each second is handed over as a copy, and
 * the totals become a Repeat when the phase has ended. */
#pragma once

#include "model/repeat.h"
#include "scenario/scenario.h"

typedef struct {
    uint64_t length_ns;
    uint64_t counts[COUNTS];
    uint64_t open;
    uint64_t queued;
    GBytes *latency;
} TallySecond;

void tally_second_free(TallySecond *second);

typedef struct {
    uint64_t transactions;
    uint64_t rollbacks; /* those of them that the scenario rolled back */
    Histogram *latency;
} TallyKind;

typedef struct {
    uint64_t replies;
    uint64_t total_ns;
} TallyStatement;

typedef struct {
    uint64_t counts[COUNTS];
    TallyKind *kinds;
    TallyStatement *statements; /* by Statement.number */
    Histogram *service;
    Histogram *this_second;
    uint64_t second_start_ns;
    uint64_t counts_before[COUNTS]; /* as this second began */

    const ProgramInfo *program;
    uint64_t start_ns;
    json_t *error_codes;
    GArray *outages;
} Tally;

void tally_init(Tally *tally, const ProgramInfo *program);
void tally_clear(Tally *tally);

/* Forgets all that was counted. */
void tally_start(Tally *tally, uint64_t start_ns);

TallySecond *tally_end_second(Tally *tally, uint64_t end_ns);
void tally_error(Tally *tally, const char *code);

/* The part of it since the start is kept, unless that is too short to have been more than the loss
 * of a connection. */
void tally_outage(Tally *tally, uint64_t from_ns, uint64_t to_ns, bool ended);

Repeat *tally_result(const Tally *tally, uint64_t end_ns, uint64_t cpu_ns);
