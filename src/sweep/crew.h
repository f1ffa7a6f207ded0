/* The work that is shared among client machines. The leader calls these functions; each sends an
 * order to the team, does the leader's own part, and joins the answers. On one machine that comes
 * to a plain call of the engine. */
#pragma once

#include "sweep/plan.h"

/* The leader's, or another rank's, hold on one plan and server. */
typedef struct Crew Crew;

/* The plan and endpoint outlive it. */
Crew *crew_new(const Plan *plan, const Endpoint *endpoint, GError **error);
void crew_free(Crew *crew);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Crew, crew_free)

/* Has each machine make room for the plan's connections. Returns the host facts of each, by rank.
 */
json_t *crew_survey(Crew *crew, GError **error);

/* Loads the data of a cell. */
bool crew_prepare(Crew *crew, guint cell, bool replace, GError **error);

typedef struct {
    guint cell;
    uint64_t seed;
    uint64_t unique_base;
    uint64_t largest_id;
    uint64_t patience_ns;
} CrewRepeat;

/* These follow the engine's. The listener and the fairness are of the leader's part alone. */
bool crew_open(Crew *crew, const CrewRepeat *repeat, GError **error);
Repeat *crew_warm(Crew *crew, uint64_t duration_ns, const EngineListener *listener, GError **error);
bool crew_settle(Crew *crew, GError **error);
Repeat *crew_measure(Crew *crew, const EngineListener *listener, EngineFairness *fairness,
                     GError **error);
void crew_close(Crew *crew);

/* All that the other ranks do, until the leader calls crew_dismiss(). */
Status crew_serve(void);
void crew_dismiss(void);
