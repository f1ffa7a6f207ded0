/* The timed part of each iteration of mysqlslap, and its record in a store. The table is loaded
 * again between iterations, so each is a sweep of its own; together they are stored as one run. */
#pragma once

#include "client.h"
#include "compat/slap_load.h"

typedef struct SlapMeasure SlapMeasure;

/* The options and the load outlive it. */
SlapMeasure *slap_measure_new(const json_t *options, const SlapLoad *load, GError **error);
void slap_measure_free(SlapMeasure *measure);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlapMeasure, slap_measure_free)

/* How long the clients took to connect and send their queries. Any failed query is an error. */
bool slap_measure(SlapMeasure *measure, const char *engine, uint64_t clients, const GPtrArray *keys,
                  double *seconds, GError **error);

/* Marks the recorded run complete. */
bool slap_measure_finish(SlapMeasure *measure, GError **error);
