/* The work that is shared among client machines. The leader calls these functions; each sends an
 * order to all ranks, does the leader's own part, and joins the answers. On one machine that comes
 * to a plain call of the engine. */
#pragma once

#include "client.h"
#include "work/plan.h"

/* What one rank needs to work on one plan and one server. */
typedef struct Coordinator Coordinator;

/* The plan and endpoint outlive it. */
Coordinator *coordinator_new(const Plan *plan, const Endpoint *endpoint, GError **error);
void coordinator_free(Coordinator *coordinator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Coordinator, coordinator_free)

/* Has each machine make room for the plan's connections. Returns the host facts of each, by rank.
 */
json_t *coordinator_inspect(Coordinator *coordinator, GError **error);

/* Loads the data of a cell. */
bool coordinator_prepare(Coordinator *coordinator, guint cell, bool reload, GError **error);

/* As data_guard(), before this rank opens a cell's connections. The others see to it themselves. */
bool coordinator_guard(const Coordinator *coordinator, guint cell, Client *client, GError **error);

typedef struct {
    guint cell;
    double rate;
    uint64_t time_ns;
    uint64_t seed;
    uint64_t unique_base;
    uint64_t largest_id;
    uint64_t wait_ns;
    bool has_written;
} CoordinatorRepeat;

/* These follow the engine's. The listener and the fairness are of the leader's part alone. */
bool coordinator_open(Coordinator *coordinator, const CoordinatorRepeat *repeat, GError **error);
Repeat *coordinator_warm(Coordinator *coordinator, uint64_t duration_ns,
                         const EngineListener *listener, GError **error);
bool coordinator_flush_counters(Coordinator *coordinator, GError **error);
bool coordinator_take_turn(Coordinator *coordinator, uint64_t length_ns,
                           const EngineListener *listener, bool *is_over, GError **error);
Repeat *coordinator_measure(Coordinator *coordinator, const EngineListener *listener,
                            EngineFairness *fairness, GError **error);

/* Makes a plan again from what plan_to_json() gave. */
typedef Plan *(*PlanReader)(const json_t *stored, const Driver *driver, GError **error);

/* All that the other ranks do, until the leader calls coordinator_dismiss(). */
Status coordinator_serve(PlanReader read_plan);
void coordinator_dismiss(void);
