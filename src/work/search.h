/* One repeat of --rate max: the steps that capacity_advance() asks for, judged by the bounds. */
#pragma once

#include "work/plan.h"

#include <stdbool.h>

typedef Repeat *(*SearchMeasure)(void *data, double rate, uint64_t time_ns, GError **error);

/* Takes the first step, a short closed loop. Returns the last one, whose value is the rate that was
 * found or 0, and which holds all the steps. */
Repeat *search_run(const Plan *plan, Repeat *closed_loop, SearchMeasure measure, void *data,
                   GError **error);

/* The search for the highest rate that meets some bounds. It says what to measure next, given what
 * the steps so far have shown, and measures nothing itself. */

enum { CAPACITY_MAX_STEPS = 20 };

typedef struct {
    double rate;  /* 0 for a closed loop */
    bool is_full; /* of a whole repeat's length, to confirm the rate; the others are short */
} CapacityStep;

typedef struct {
    double tps;
    bool is_met;
    bool is_hopeless; /* not even its fastest transaction was within the bounds */
} CapacityResult;

/* Starts as all zeros, which makes the first step a short closed loop. */
typedef struct {
    CapacityStep next;
    double found; /* when it is over: the confirmed rate, or 0 if there is none */

    unsigned steps;
    double ceiling;      /* the closed loop's tps, with room for its noise; may be lifted */
    double met;          /* the highest rate that a short step has met */
    double unmet;        /* the lowest above that which one has not */
    double unmet_before; /* what that was before the last step that failed */
    unsigned met_in_a_row;
    bool has_doubted;
    bool has_lifted;
    double back_off; /* a share of the rate, which doubles with each confirmation that fails */
} Capacity;

/* Takes the result of `next`. Returns whether there is another step. */
bool capacity_advance(Capacity *search, CapacityResult result);
