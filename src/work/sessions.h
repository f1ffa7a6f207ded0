/* What the load's connections wait for, and how many other clients are active. A thread asks the
 * server at random moments of the window, seldom enough to take under 1% of one CPU. */
#pragma once

#include "target/target.h"

typedef struct Sessions Sessions;

/* While the load's `connections` are open and idle; 0 for a load that opens new ones as it goes.
 * Also times the round trip to the server. */
Sessions *sessions_new(const Target *target, uint32_t connections);

/* The rest do nothing for NULL. */

/* Around the window, or each of its turns. In between, nobody else may use the target's client. A
 * server that does not answer within `timeout_ns` of the pause is left without one. */
void sessions_resume(Sessions *sessions, const Target *target);
void sessions_pause(Sessions *sessions, Target *target, uint64_t timeout_ns);

/* After the last pause. Sets those that are known of the counters round_trip_us, tcp_round_trip_us,
 * other_clients, wait.in_server_us and wait.PART.NAME_us. */
void sessions_finish(Sessions *sessions, const Target *target, Repeat *repeat);

/* During a pause. */
void sessions_free(Sessions *sessions);
