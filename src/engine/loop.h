/* One event loop and its connections, on one thread. It runs a phase at a time: opening, any number
 * of warm-ups, then the measured window. */
#pragma once

#include "base/clock.h"
#include "engine/engine.h"
#include "engine/pacer.h"
#include "engine/reactor.h"
#include "engine/tally.h"

#include <stdatomic.h>

typedef struct Connection Connection;

typedef enum { PHASE_OPEN, PHASE_WARM, PHASE_FLUSH, PHASE_MEASURE } PhaseType;

typedef struct {
    PhaseType type;
    uint64_t start_ns;
    uint64_t duration_ns; /* 0 for no limit */

    /* A measured window may be cut into turns. Its clock stands still between them. */
    uint64_t turn_ns;       /* 0 to go on to the window's end */
    uint64_t rest_began_ns; /* when the last turn ended on all loops; 0 for the first */
} Phase;

/* How a loop and the thread that waits for it reach each other. */
typedef struct {
    void (*hand_over)(void *data, TallySecond *second);
    void *data;
    const atomic_bool *cancelled;
    atomic_bool *has_written; /* the target has accepted a write, from any loop */
} LoopOwner;

typedef enum {
    WINDOW_CLOSED, /* no transaction may begin, and none is waited for */
    WINDOW_OPEN,
    WINDOW_OVERTIME, /* none may begin, and with count_late those that end still count */
    WINDOW_DRAINING, /* those that end are late */
} Window;

typedef struct {
    const EngineSetup *setup;
    const EngineRules *rules;
    const DriverLinks *links;
    const ProgramInfo *program;
    LoopOwner owner;
    Reactor *reactor;
    Connection *connections;
    PacerShare share;

    uint64_t now_ns; /* read when a reply has come or an alarm has rung */
    uint32_t burst;  /* transactions begun since the reactor last had a turn */

    Phase phase;
    uint32_t phases; /* begun so far */
    Window window;
    uint64_t end_ns;
    uint64_t
        turn_end_ns; /* no transaction begins after it, and the loop rests when all have ended */
    uint64_t drain_end_ns;
    uint64_t next_mark_ns; /* the end of this second or of the window */
    uint64_t last_begin_ns;
    uint64_t cpu_ns;
    uint64_t events_left; /* not yet begun; endless without --events */
    uint32_t open_transactions;
    Tally tally;
    Watch *chores;
    uint64_t chores_due_ns;

    Pacer pacer;
    Watch *arrival;
    GQueue idle; /* slots that wait for an arrival */

    uint32_t unready; /* connections that have yet to open for the first time, or to flush */
    uint32_t opening;
    GQueue waiting; /* connections that wait for their turn to open */
    Random jitter;

    uint64_t last_success_ns; /* when the server last did as it was asked */
    uint64_t outage_from_ns;  /* 0 outside an outage */
    bool outage_is_silence;   /* it began with a time-out */
    Fault last_fault;
    bool has_written;
    uint64_t refused_from_ns; /* when a write was first refused as read-only, or 0 */
    Fault refusal;
    GError *error;
} Loop;

/* Loop `index` of `loops` takes every loops-th of this machine's connections. */
Loop *loop_new(const EngineSetup *setup, uint32_t index, uint32_t loops, const LoopOwner *owner,
               GError **error);
void loop_free(Loop *loop);

/* After a turn, the window is still open unless the phase is over. After a failure, the loop can
 * only be freed. */
bool loop_run(Loop *loop, const Phase *phase, GError **error);

/* Fails if the target has refused this loop's writes as read-only, and has accepted none at all. */
bool loop_check_writable(const Loop *loop, GError **error);

/* Of the phase that has just run. */
Repeat *loop_result(const Loop *loop);

/* The rest is for its connections and slots. */

/* Ends the phase. Takes the error, of which the first is kept. */
void loop_fail(Loop *loop, GError *error);

void loop_pass_marks(Loop *loop);

static inline void loop_read_clock(Loop *loop)
{
    loop->now_ns = reactor_now_ns();
    if (G_UNLIKELY(loop->now_ns >= loop->next_mark_ns))
        loop_pass_marks(loop);
}

/* Ends the phase if all that it waits for has happened. */
void loop_check_done(Loop *loop);

void loop_begin_outage(Loop *loop, uint64_t silent_since_ns, bool timed_out);
void loop_end_outage(Loop *loop, uint64_t back_ns);

void loop_note_write(Loop *loop);
void loop_note_refusal(Loop *loop, const Fault *fault);
