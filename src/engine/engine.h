/* Runs one repeat: opens the connections, warms up, measures, and counts by the rules of
 * docs/measuring.md. It knows no particular database, and nothing of the store. */
#pragma once

#include "base/clock.h"
#include "base/random.h"
#include "endpoint.h"
#include "model/repeat.h"
#include "scenario/script.h"

#include <sched.h>

/* A thread that wakes this much too late was not running. A busy machine delays it far less. */
#define ENGINE_MIN_PAUSE_NS (500 * NS_PER_MS)

/* The same for every cell of a plan. A limit of 0 is none. */
typedef struct {
    uint64_t time_ns;
    uint64_t events;
    uint32_t loops; /* 0 for one on each CPU allowed */
    cpu_set_t cpus; /* to pin the loops to, in turn; may be empty */
    uint32_t pipeline;
    bool even_arrivals;
    uint64_t drain_ns;       /* for transactions that are open when the time is up; 0 is no wait */
    bool count_late;         /* the window stays open for them, so that they count */
    bool count_failed_tries; /* the queries of a try that met a conflict count too */
    uint64_t reconnect_every;
    uint64_t timeout_ns;
    uint64_t connect_timeout_ns;
    uint64_t outage_limit_ns; /* 0 to stop at the first lost connection */
    uint64_t max_tries;
    GStrv retry_on; /* error codes, or "all", to take as conflicts; may be NULL */
} EngineRules;

/* All that it points to outlives the engine. */
typedef struct {
    const EngineRules *rules;
    const Endpoint *endpoint;
    const Program *program;
    uint32_t threads; /* this and the rate are for all client machines together */
    double rate;
    uint32_t part; /* this machine opens connections part, part + parts, ... */
    uint32_t parts;
    uint64_t seed; /* of this repeat of this cell */
    uint64_t unique_base;
    uint64_t largest_id;
    uint64_t wait_ns; /* how long opening may go without any progress */
    bool
        has_written; /* the target accepted a write earlier in the run, so refusals are an outage */
    Sequence *sequence; /* the engine makes this itself */
} EngineSetup;

/* What all loops did in one second of a phase, or in what was left of it. */
typedef struct {
    double end_s;
    double seconds;
    uint64_t counts[COUNTS];
    uint64_t open;   /* transactions under way at its end */
    uint64_t queued; /* those that a rate had made due, but that had not begun */
    const Histogram *latency;
} EngineSecond;

/* Called on the thread that waits for the phase, so it delays no load. */
typedef struct {
    void (*on_second)(void *data, const EngineSecond *second);
    void *data;
} EngineListener;

/* How evenly the connections shared the work: mean and standard deviation over them. */
typedef struct {
    double transactions_mean;
    double transactions_stddev;
    double busy_mean_s;
    double busy_stddev_s;
    double connect_s; /* to open them all */
} EngineFairness;

/* The seed of one connection's statements, from that of the repeat. */
static inline uint64_t engine_stream(uint64_t seed, uint32_t ordinal, bool measuring)
{
    return random_derive(random_derive(seed, ordinal), measuring);
}

typedef struct Engine Engine;

/* Returns when every connection is open and has prepared its statements. */
Engine *engine_open(const EngineSetup *setup, GError **error);
void engine_close(Engine *engine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Engine, engine_close)

/* Both return this machine's part, with no warning but client_paused. Warming up may be done again
 * and again, and leaves no trace in what is measured. `listener` and `fairness` may be NULL. */
Repeat *engine_warm(Engine *engine, uint64_t duration_ns, const EngineListener *listener,
                    GError **error);
Repeat *engine_measure(Engine *engine, const EngineListener *listener, EngineFairness *fairness,
                       GError **error);

/* Measures the next `length_ns` of the window, and then until the open transactions have ended. The
 * window's clock stands still until the next turn, so the counts, histograms and series are those
 * of one unbroken window. engine_measure() measures whatever is left. Only for a closed loop that
 * ends by time. */
bool engine_take_turn(Engine *engine, uint64_t length_ns, const EngineListener *listener,
                      bool *is_over, GError **error);

/* Makes the server flush the statistics of each idle connection, so that they can be read. It waits
 * at most a second. Most drivers have nothing to do. */
bool engine_flush_counters(Engine *engine, GError **error);
