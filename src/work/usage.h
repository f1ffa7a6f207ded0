/* What the server and its host spend over a repeat's window, from their running totals. Whatever
 * cannot be read is left unknown, and the run goes on. */
#pragma once

#include "host/processes.h"
#include "target/target.h"
#include "work/plan.h"

/* Starts out zeroed. */
typedef struct {
    bool has_pool;
    PoolCounters pool; /* this and the next two: at the window's start */
    json_t *status;
    Processes *processes;
    Processes *last_processes; /* at its end */

    bool has_started;
    bool lacks_host;
    uint64_t wait_ns; /* for the host, once its first answer has shown how slow it is */
    json_t *host;     /* at the start of the window, or of the present turn */
    json_t *spent;    /* so far; null for a counter that has become unknown */
} Usage;

void usage_clear(Usage *usage);

/* A server that will not tell costs the hit rate, not the run. One that is silent for `timeout_ns`
 * is left without a client. */
bool usage_read_pool(Target *target, uint64_t timeout_ns, PoolCounters *counters);

/* Begins afresh, with the server's own counters. */
void usage_begin(Usage *usage, Target *target, bool takes_turns, uint64_t timeout_ns);

/* Around the window, or around each of its turns. Only Ctrl-C is an error. */
bool usage_start_host(Usage *usage, const Target *target, GError **error);
void usage_stop_host(Usage *usage, const Target *target);

/* After the window, while the load's connections are open: their threads may end with them. */
void usage_stop_processes(Usage *usage, const Target *target);

/* Reads the server's own counters again, and writes all that is known into the repeat. */
void usage_finish(Usage *usage, Target *target, uint64_t timeout_ns, Repeat *repeat);
