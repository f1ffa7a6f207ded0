/* What can be wrong with a cell's figures, apart from their noise. */
#pragma once

#include "analysis/criteria.h"
#include "analysis/noise.h"
#include "model/run_set.h"
#include "model/totals.h"

typedef enum {
    /* These void any verdict. */
    FLAW_NO_FIGURE,      /* the metric is missing or negative, or the reference did no work */
    FLAW_REFERENCE_IDLE, /* in some of its repeats */
    FLAW_FAILED,         /* over 1% of a side's transactions */
    FLAW_UNEQUAL_RELOAD, /* one side's data was put back, and the other's left as writes moved it */

    /* The candidate left work undone, so it may fail but cannot pass. */
    FLAW_CANDIDATE_IDLE,
    FLAW_OUTAGE,    /* its server hung or died */
    FLAW_MISSED,    /* a latency is judged, and over 1% of the rate's arrivals never started */
    FLAW_LESS_WORK, /* a latency is judged, and it comes from far fewer transactions */

    /* These make a slower candidate look unchanged, so they void a pass. */
    FLAW_REFERENCE_OUTAGE, /* its server hung or was down for over 1% of the time */
    FLAW_DISTURBED,        /* the candidate's server worked while the reference was measured */
    FLAW_RESTED,           /* the candidate gained more than the reference from short turns */
    FLAW_CLIENT_BOUND,     /* on either side */
    FLAW_LESS_DATA,        /* one of the candidate's tables is much smaller */
    FLAW_FOUND_NOTHING,    /* many more of the candidate's statements found no row */
    FLAW_REFERENCE_COLD,   /* only the candidate was prewarmed, and it read less from disk */
    FLAW_FASTER_CLIENT,    /* another version of loadline saved enough CPU time to matter */

    FLAW_HIT_RATE, /* the pools' hit rates differ; only a warning */
    FLAWS,
} Flaw;

/* A bit for each Flaw. */
typedef unsigned Flaws;

#define FLAWS_VOIDING                                                                              \
    (1U << FLAW_NO_FIGURE | 1U << FLAW_REFERENCE_IDLE | 1U << FLAW_FAILED |                        \
     1U << FLAW_UNEQUAL_RELOAD)
#define FLAWS_UNDONE                                                                               \
    (1U << FLAW_CANDIDATE_IDLE | 1U << FLAW_OUTAGE | 1U << FLAW_MISSED | 1U << FLAW_LESS_WORK)

#define FLAWS_FLATTERING                                                                           \
    (1U << FLAW_REFERENCE_OUTAGE | 1U << FLAW_DISTURBED | 1U << FLAW_RESTED |                      \
     1U << FLAW_CLIENT_BOUND | 1U << FLAW_LESS_DATA | 1U << FLAW_FOUND_NOTHING |                   \
     1U << FLAW_REFERENCE_COLD | 1U << FLAW_FASTER_CLIENT)

/* Of a cell that is judged alone, against bounds. */
Flaws flaws_of_candidate(const Cell *cell, Metric metric, const char *kind);

Flaws flaws_of_pair(const Cell *const cells[SIDES], const Totals totals[SIDES], Metric metric,
                    const char *kind, double tolerance);

/* Those that come from the sides' data and its warmth. `others` are those of flaws_of_pair(). */
Flaws flaws_of_data(RunSet *const sets[SIDES], const Totals totals[SIDES], Flaws others);

Flaws flaws_of_client(RunSet *const sets[SIDES], const Cell *const cells[SIDES],
                      const Totals totals[SIDES], double tolerance);

/* Whether nothing ran in this repeat of the cell. */
bool flaws_is_idle(const Cell *cell, const Repeat *repeat);
