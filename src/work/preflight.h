/* All that comes before a target's first cell: reaching the server, learning about both hosts,
 * checking that the plan can be carried out, and describing it in its run. */
#pragma once

#include "store/store.h"
#include "target/target.h"
#include "work/plan.h"

/* A run with all that is known before the server is reached. */
Run *preflight_new_run(const Target *target);

/* Whether its run has a description of the server, so that the server has once been up. */
bool preflight_has_reached(const Target *target);

/* Stores nothing new. A server that has been reached before must still be what it was. */
bool preflight(Target *target, Store *store, GError **error);

/* If the server may have restarted, checks its data and its host's kernel as at the start. What
 * gets no reply within `timeout_ns` stays unknown, and is checked by the next call. */
bool preflight_again(Target *target, uint64_t timeout_ns, GError **error);

/* Notes in the run any recorded setting that someone has changed since it began. */
void preflight_at_end(Target *target);
