#include "engine/loop.h"

#include "base/interrupt.h"
#include "base/units.h"
#include "engine/connection.h"

#define CHORES_NS (INTERRUPT_POLL_MS * NS_PER_MS)
#define NEVER UINT64_MAX

/* Long enough for each connection to have tried every host of the URL. */
#define MAX_READ_ONLY_NS (2 * NS_PER_S)

/* Numbers of random streams, far above those that the slots use. */
#define STREAM_ARRIVALS (UINT64_C(1) << 40)
#define STREAM_JITTER (UINT64_C(1) << 41)

void loop_fail(Loop *loop, GError *error)
{
    if (loop->error)
        g_error_free(error);
    else
        loop->error = error;
    loop->window = WINDOW_CLOSED;
    loop->next_mark_ns = NEVER;
    reactor_stop(loop->reactor);
}

static void end_second(Loop *loop, uint64_t end_ns)
{
    if (end_ns <= loop->tally.second_start_ns)
        return;
    TallySecond *second = tally_end_second(&loop->tally, end_ns);
    second->open = loop->open_transactions;
    second->queued = loop->share.rate > 0 ? pacer_missed(&loop->pacer, end_ns) : 0;
    loop->owner.hand_over(loop->owner.data, second);
}

static void set_next_mark(Loop *loop)
{
    uint64_t second_end_ns = loop->tally.second_start_ns + NS_PER_S;
    loop->next_mark_ns =
        loop->window == WINDOW_OPEN ? MIN(second_end_ns, loop->end_ns) : second_end_ns;
}

static void end_window(Loop *loop, uint64_t end_ns)
{
    end_second(loop, end_ns);
    loop->cpu_ns = reactor_cpu_ns() - loop->cpu_ns;
    if (loop->share.rate > 0) {
        uint64_t until_ns = loop->events_left ? loop->end_ns : loop->last_begin_ns;
        loop->tally.counts[COUNT_MISSED] = pacer_missed(&loop->pacer, until_ns);
    }
    loop->end_ns = end_ns;
    loop->window = WINDOW_DRAINING;
    loop->next_mark_ns = NEVER;
}

void loop_pass_marks(Loop *loop)
{
    while (loop->now_ns >= loop->next_mark_ns) {
        if (loop->window != WINDOW_OPEN || loop->next_mark_ns < loop->end_ns) {
            end_second(loop, loop->next_mark_ns);
        } else if (loop->rules->count_late && loop->open_transactions > 0) {
            loop->window = WINDOW_OVERTIME;
        } else {
            end_window(loop, loop->end_ns);
            break;
        }
        set_next_mark(loop);
    }
    if (loop->window == WINDOW_DRAINING)
        loop_check_done(loop);
}

void loop_check_done(Loop *loop)
{
    const Phase *phase = &loop->phase;
    if (phase->type == PHASE_OPEN || phase->type == PHASE_FLUSH) {
        if (loop->unready == 0 ||
            (phase->duration_ns && loop->now_ns >= phase->start_ns + phase->duration_ns))
            reactor_stop(loop->reactor);
        return;
    }
    bool is_idle = loop->open_transactions == 0;
    bool is_drained = is_idle || loop->now_ns >= loop->drain_end_ns;
    if ((loop->window == WINDOW_OVERTIME && is_drained) ||
        (loop->window == WINDOW_OPEN && is_idle && !loop->events_left))
        end_window(loop, MAX(loop->now_ns, loop->tally.second_start_ns + 1));
    if (loop->window == WINDOW_DRAINING && is_drained) {
        loop->tally.counts[COUNT_UNFINISHED] = loop->open_transactions;
        if (loop->outage_from_ns)
            tally_outage(&loop->tally, loop->outage_from_ns, loop->end_ns, false);
        loop->window = WINDOW_CLOSED;
        reactor_stop(loop->reactor);
    }
    if (loop->window == WINDOW_OPEN && is_idle && loop->now_ns >= loop->turn_end_ns)
        reactor_stop(loop->reactor);
}

void loop_begin_outage(Loop *loop, uint64_t silent_since_ns, bool timed_out)
{
    if (loop->outage_from_ns || loop->phase.type == PHASE_OPEN)
        return;
    loop->outage_from_ns = MAX(silent_since_ns, loop->last_success_ns);
    loop->outage_is_silence = timed_out;
}

void loop_end_outage(Loop *loop, uint64_t back_ns)
{
    tally_outage(&loop->tally, loop->outage_from_ns, MIN(back_ns, loop->end_ns), true);
    loop->outage_from_ns = 0;
}

void loop_note_write(Loop *loop)
{
    loop->has_written = true;
    atomic_store(loop->owner.has_written, true);
}

bool loop_check_writable(const Loop *loop, GError **error)
{
    if (!loop->refused_from_ns || atomic_load(loop->owner.has_written))
        return true;
    g_autofree char *server = endpoint_name(loop->setup->endpoint);
    return error_failed(error,
                        "%s is read-only and has accepted no write: %s\n"
                        "    Use the primary server, or a scenario that only reads.",
                        server, loop->refusal.message);
}

void loop_note_refusal(Loop *loop, const Fault *fault)
{
    loop->refusal = *fault;
    if (!loop->refused_from_ns)
        loop->refused_from_ns = loop->now_ns;
    GError *error = NULL;
    if (loop->now_ns >= loop->refused_from_ns + MAX_READ_ONLY_NS &&
        !loop_check_writable(loop, &error))
        loop_fail(loop, error);
}

static bool check_time_limit(const Loop *loop, GError **error)
{
    bool is_opening = loop->phase.type == PHASE_OPEN;
    uint64_t since_ns = is_opening ? loop->last_success_ns : loop->outage_from_ns;
    uint64_t limit_ns = is_opening ? loop->setup->wait_ns : loop->rules->outage_limit_ns;
    if (!since_ns || loop->now_ns < since_ns + limit_ns)
        return true;
    if (!loop_check_writable(loop, error))
        return false;
    g_autofree char *server = endpoint_name(loop->setup->endpoint);
    const char *why = *loop->last_fault.message ? loop->last_fault.message : "it does not answer";
    if (is_opening)
        return error_failed(error, "cannot open connections to %s after %s: %s", server,
                            units_duration(limit_ns).text, why);
    return error_failed(error, "%s has been down for %s, which is the --outage-limit: %s", server,
                        units_duration(limit_ns).text, why);
}

static void schedule_chores(Loop *loop)
{
    loop->chores_due_ns = MIN(loop->now_ns + CHORES_NS, loop->next_mark_ns);
    watch_alarm(loop->chores, loop->chores_due_ns);
}

static void on_chores(void *data, unsigned ready)
{
    (void)ready;
    Loop *loop = data;
    loop_read_clock(loop);
    /* After the client was paused, replies that came in time may still wait to be read. */
    bool was_paused = loop->now_ns >= loop->chores_due_ns + ENGINE_MIN_PAUSE_NS;
    for (uint32_t i = 0; i < loop->share.count && !was_paused; i++)
        connection_check_deadline(&loop->connections[i]);
    loop_check_done(loop);

    GError *error = NULL;
    if (!interrupt_check(&error) || (!was_paused && !check_time_limit(loop, &error)))
        loop_fail(loop, error);
    else if (atomic_load(loop->owner.cancelled))
        loop_fail(loop, g_error_new_literal(error_quark(), STATUS_FAILED, "another loop failed"));
    else
        schedule_chores(loop);
}

static void on_arrival(void *data, unsigned ready)
{
    (void)ready;
    Loop *loop = data;
    loop_read_clock(loop);
    for (guint n = loop->idle.length; n > 0 && loop->pacer.next_ns <= loop->now_ns; n--) {
        Slot *slot = g_queue_pop_head_link(&loop->idle)->data;
        slot->is_listed = false;
        connection_wake_slot(slot);
    }
    if (loop->idle.length > 0)
        watch_alarm(loop->arrival, loop->pacer.next_ns);
}

static void open_window(Loop *loop)
{
    const Phase *phase = &loop->phase;
    loop->window = WINDOW_OPEN;
    loop->end_ns = phase->duration_ns ? phase->start_ns + phase->duration_ns : NEVER;
    loop->drain_end_ns = loop->end_ns + MIN(loop->rules->drain_ns, NEVER - loop->end_ns);
    loop->last_begin_ns = phase->start_ns;
    loop->cpu_ns = reactor_cpu_ns();
    set_next_mark(loop);
    if (loop->share.rate > 0) {
        uint64_t seed = random_derive(loop->setup->seed, STREAM_ARRIVALS + loop->share.first);
        pacer_start(&loop->pacer, &loop->share, phase->start_ns,
                    random_derive(seed, phase->type == PHASE_MEASURE ? 0 : loop->phases));
        watch_alarm(loop->arrival, loop->pacer.next_ns);
    }

    bool is_counted = phase->type == PHASE_MEASURE && loop->rules->events;
    loop->events_left = is_counted ? 0 : NEVER;
    for (uint32_t i = 0; i < loop->share.count; i++) {
        for (uint32_t j = 0; j < loop->rules->pipeline; j++) {
            Slot *slot = &loop->connections[i].slots[j];
            slot_start_phase(slot, is_counted);
            loop->events_left += is_counted ? slot->events_left : 0;
        }
    }
}

/* Runs as a callback, as the phase may be over by its end and only a running reactor can stop. */
static void on_start(void *data, unsigned ready)
{
    (void)ready;
    Loop *loop = data;
    for (uint32_t i = 0; i < loop->share.count && !loop->error; i++)
        connection_start(&loop->connections[i]);
    loop_check_done(loop);
}

/* Moves every time that the window goes by, so that the rest between two turns never happened. */
static void skip_rest(Loop *loop, uint64_t rest_ns)
{
    g_assert(loop->window == WINDOW_OPEN && loop->open_transactions == 0 && loop->share.rate == 0);
    uint64_t *const times[] = {&loop->end_ns,         &loop->drain_end_ns,
                               &loop->next_mark_ns,   &loop->outage_from_ns,
                               &loop->tally.start_ns, &loop->tally.second_start_ns,
                               &loop->refused_from_ns};
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
        if (*times[i])
            *times[i] += MIN(rest_ns, NEVER - *times[i]);
}

bool loop_run(Loop *loop, const Phase *phase, GError **error)
{
    if (phase->rest_began_ns && loop->window == WINDOW_CLOSED)
        return true;
    loop->phase = *phase;
    loop->now_ns = loop->last_success_ns = phase->start_ns;
    loop->turn_end_ns = phase->turn_ns ? phase->start_ns + phase->turn_ns : NEVER;
    if (phase->rest_began_ns) {
        skip_rest(loop, phase->start_ns - phase->rest_began_ns);
    } else {
        loop->phases++;
        tally_start(&loop->tally, phase->start_ns);
        if (phase->type == PHASE_WARM || phase->type == PHASE_MEASURE)
            open_window(loop);
    }

    Watch *start = watch_new(loop->reactor, on_start, loop);
    watch_alarm(start, 0);
    schedule_chores(loop);
    reactor_run(loop->reactor);
    watch_free(start);
    if (!loop->error)
        return true;
    g_propagate_error(error, g_steal_pointer(&loop->error));
    return false;
}

Repeat *loop_result(const Loop *loop)
{
    return tally_result(&loop->tally, loop->end_ns, loop->cpu_ns);
}

Loop *loop_new(const EngineSetup *setup, uint32_t index, uint32_t loops, const LoopOwner *owner,
               GError **error)
{
    const ProgramInfo *program = program_info(setup->program);
    Reactor *reactor = reactor_new(setup->rate > 0 || program->sleeps);
    if (!reactor) {
        error_failed(error, "cannot make an event loop: raise the limit on open files");
        return NULL;
    }
    uint32_t first = setup->part + index * setup->parts;
    uint32_t stride = loops * setup->parts;
    uint32_t count = (setup->threads - first + stride - 1) / stride;
    Loop *loop = g_new(Loop, 1);
    *loop = (Loop){
        .setup = setup,
        .rules = setup->rules,
        .links = setup->endpoint->driver->links,
        .program = program,
        .owner = *owner,
        .reactor = reactor,
        .connections = g_new0(Connection, count),
        .share = {setup->rate, setup->rules->even_arrivals, setup->threads, first, stride, count},
        .next_mark_ns = NEVER,
        .chores = watch_new_standing(reactor, on_chores, loop),
        .arrival = watch_new(reactor, on_arrival, loop),
        .unready = count,
        .jitter = {random_derive(setup->seed, STREAM_JITTER + first)},
    };
    tally_init(&loop->tally, program);
    for (uint32_t i = 0; i < count; i++)
        connection_init(&loop->connections[i], loop, first + i * stride);
    return loop;
}

void loop_free(Loop *loop)
{
    for (uint32_t i = 0; i < loop->share.count; i++)
        connection_clear(&loop->connections[i]);
    g_free(loop->connections);
    tally_clear(&loop->tally);
    watch_free(loop->chores);
    watch_free(loop->arrival);
    reactor_free(loop->reactor);
    g_free(loop);
}
