#include "engine/connection.h"

#include "base/units.h"

/* A server's listen queue is short, and a connect that overflows it waits a second or more. */
enum { MAX_OPENING = 16 };

/* That of QEMU's port for a guest holds two. Connects that overflow it together also try again
 * together, after ever longer waits, so a slow server's are spaced out. */
#define SLOW_SERVER_SPACING_NS (20 * NS_PER_MS)

/* The backoff stays short, as an outage may be measured too long by that much. */
#define FIRST_BACKOFF_NS (5 * NS_PER_MS)
#define MAX_BACKOFF_NS (250 * NS_PER_MS)

static void close_link(Connection *connection, LinkState state)
{
    connection->loop->unready -= connection->state == LINK_FLUSHING;
    watch_cancel(connection->socket);
    watch_cancel(connection->alarm);
    connection->watched = STEP_DONE;
    connection->loop->links->close(connection->link);
    connection->state = state;
    connection->in_flight = connection->oldest = 0;
}

static void pass_turn(Connection *connection)
{
    if (!connection->has_turn)
        return;
    Loop *loop = connection->loop;
    connection->has_turn = false;
    GList *link = g_queue_pop_head_link(&loop->waiting);
    if (!link) {
        loop->opening--;
        return;
    }
    Connection *next = link->data;
    next->has_turn = true;
    watch_alarm(next->alarm, 0);
}

void connection_park(Connection *connection)
{
    close_link(connection, LINK_PARKED);
}

Step connection_open(Connection *connection)
{
    Loop *loop = connection->loop;
    connection->state = LINK_OPENING;
    connection->statement = NULL;
    connection->step_began_ns = loop->now_ns;
    connection->successes = 0;
    return loop->links->open(connection->link, connection->host);
}

static Step open_in_turn(Connection *connection)
{
    Loop *loop = connection->loop;
    connection->state = LINK_CLOSED;
    if (!connection->has_turn) {
        if (loop->opening == MAX_OPENING) {
            g_queue_push_tail_link(&loop->waiting, &connection->waiting_link);
            return STEP_READ;
        }
        loop->opening++;
        connection->has_turn = true;
    }
    return connection_open(connection);
}

Step connection_fail_script(Connection *connection, const Script *script)
{
    GError *error = NULL;
    script_fault(script, &error);
    loop_fail(connection->loop, error);
    close_link(connection, LINK_CLOSED);
    return STEP_READ;
}

static Step fail_loop(Connection *connection, const Statement *statement)
{
    const Fault *fault = &connection->link->fault;
    g_autofree char *server = endpoint_name(connection->loop->setup->endpoint);
    GError *error = NULL;
    bool tells_code = strstr(fault->message, fault->code);
    if (statement)
        error_failed(&error, "%s:%u: %s answered: %s%s%s\n    %s", statement->file, statement->line,
                     server, tells_code ? "" : fault->code, tells_code ? "" : " ", fault->message,
                     statement->source);
    else
        error_failed(&error, "connection %u to %s failed: %s", connection->id + 1, server,
                     fault->message);
    loop_fail(connection->loop, error);
    close_link(connection, LINK_CLOSED);
    return STEP_READ;
}

/* With a pipeline, sends are only queued and more replies may have been read already. */
static Step flush(Connection *connection, Step step)
{
    const Loop *loop = connection->loop;
    if (loop->rules->pipeline == 1 || step != STEP_READ || connection->state <= LINK_OPENING)
        return step;
    return loop->links->step(connection->link, 0);
}

static Step become_ready(Connection *connection)
{
    Loop *loop = connection->loop;
    bool was_awaited = !connection->has_opened || connection->state == LINK_FLUSHING;
    connection->state = LINK_READY;
    pass_turn(connection);
    loop->tally.counts[COUNT_RECONNECTS] += connection->is_recovering;
    connection->is_recovering = false;
    if (was_awaited) {
        connection->has_opened = true;
        loop->unready--;
        loop_check_done(loop);
    }
    Step step = STEP_READ;
    for (uint32_t i = 0; i < loop->rules->pipeline && step == STEP_READ; i++)
        step = slot_wake(&connection->slots[i]);

    /* At a low rate, the next transaction would prove the server back only much later. */
    if (loop->outage_from_ns && loop->open_transactions == 0)
        loop_end_outage(loop, loop->now_ns);
    return step;
}

static Step prepare_next(Connection *connection)
{
    const Loop *loop = connection->loop;
    if (connection->cursor == loop->program->handles)
        return become_ready(connection);
    const Request *request = script_handle(connection->slots->script, connection->cursor++);
    connection->statement = request->statement;
    return loop->links->prepare(connection->link, request);
}

static Step set_up_next(Connection *connection)
{
    const Loop *loop = connection->loop;
    for (;;) {
        Script *script = connection->slots[connection->cursor].script;
        Action action = script_next(script);
        switch (action.type) {
        case ACTION_SEND:
            connection->statement = action.request->statement;
            return loop->links->send(connection->link, action.request);
        case ACTION_SLEEP:
            connection->step_began_ns = 0;
            watch_alarm(connection->alarm, loop->now_ns + action.sleep_ns);
            return STEP_READ;
        case ACTION_FAULT:
            return connection_fail_script(connection, script);
        case ACTION_END:
            if (++connection->cursor < loop->rules->pipeline)
                break;
            connection->state = LINK_PREPARING;
            connection->cursor = 0;
            return prepare_next(connection);
        }
    }
}

static Step go_on_opening(Connection *connection)
{
    Loop *loop = connection->loop;
    connection->step_began_ns = loop->now_ns;
    if (loop->phase.type == PHASE_OPEN)
        loop->last_success_ns = loop->now_ns;
    if (connection->state == LINK_OPENING) {
        connection->state = LINK_SETTING_UP;
        connection->cursor = 0;
        for (uint32_t i = 0; i < loop->rules->pipeline; i++)
            script_enter(connection->slots[i].script, SECTION_CONNECT, 0);
    }
    return connection->state == LINK_SETTING_UP ? set_up_next(connection)
                                                : prepare_next(connection);
}

static Slot *oldest_slot(const Connection *connection)
{
    return connection->in_flight ? connection->expected[connection->oldest] : NULL;
}

static Slot *take_oldest_slot(Connection *connection)
{
    Slot *slot = connection->expected[connection->oldest];
    if (++connection->oldest == connection->loop->rules->pipeline)
        connection->oldest = 0;
    connection->in_flight--;
    return slot;
}

static bool was_refused(const Fault *fault)
{
    return fault->class == FAULT_UNAVAILABLE || fault->class == FAULT_READ_ONLY;
}

static Step lose(Connection *connection)
{
    Loop *loop = connection->loop;
    const Slot *oldest = oldest_slot(connection);
    if (loop->rules->outage_limit_ns == 0 && loop->phase.type != PHASE_OPEN)
        return fail_loop(connection, NULL);
    loop->last_fault = connection->link->fault;
    bool timed_out = g_str_equal(loop->last_fault.code, "timeout");
    loop_begin_outage(loop, oldest && timed_out ? oldest->sent_ns : loop->now_ns, timed_out);
    close_link(connection, LINK_CLOSED);
    pass_turn(connection);
    bool oldest_may_have_run = !was_refused(&loop->last_fault) || loop->last_fault.ran_in_part;
    for (Slot *slot = connection->slots; slot < connection->slots + loop->rules->pipeline; slot++)
        slot_on_loss(slot, slot != oldest || oldest_may_have_run);

    /* Every host is tried once before any waiting. */
    size_t hosts = loop->setup->endpoint->host_count;
    connection->host = (connection->host + 1) % hosts;
    connection->is_recovering = connection->has_opened;
    size_t rounds = MIN(connection->losses / hosts, 16);
    connection->losses++;
    uint64_t backoff_ns = rounds ? MIN(FIRST_BACKOFF_NS << rounds, MAX_BACKOFF_NS) : 0;
    watch_alarm(connection->alarm,
                loop->now_ns + backoff_ns / 2 + random_below(&loop->jitter, backoff_ns / 2));
    return STEP_READ;
}

static bool is_retried(const EngineRules *rules, const Fault *fault)
{
    const char *const *codes = (const char *const *)rules->retry_on;
    return fault->class == FAULT_CONFLICT || fault->class == FAULT_DUPLICATE ||
           (codes && (g_strv_contains(codes, fault->code) || g_strv_contains(codes, "all")));
}

G_GNUC_NO_INLINE static Step on_failure(Connection *connection)
{
    Loop *loop = connection->loop;
    Fault *fault = &connection->link->fault;
    const Slot *slot = oldest_slot(connection);
    if (slot && loop->program->has_recorded_values) {
        /* Captured reads run in a read-only session, so a refusal is the statement's own fault. */
        if (fault->class == FAULT_READ_ONLY && !loop->program->writes)
            fault->class = FAULT_FATAL;
        if (fault->class == FAULT_FATAL)
            censor_fault(fault, slot->statement->source);
    }
    if (!slot || slot->phase == loop->phases)
        tally_error(&loop->tally, fault->code);

    /* The server may still be holding the sessions that were lost or closed a moment ago. */
    bool is_crowded = fault->class == FAULT_CAPACITY && connection->has_opened && !slot;
    if (fault->class == FAULT_READ_ONLY)
        loop_note_refusal(loop, fault);
    if (fault->class == FAULT_LOST || was_refused(fault) || is_crowded)
        return lose(connection);
    if (!is_retried(loop->rules, fault) || (!slot && fault->class == FAULT_FATAL))
        return fail_loop(connection, slot ? slot->statement : connection->statement);
    if (!slot || slot->state == SLOT_ROLLING_BACK)
        return lose(connection);
    return slot_on_conflict(take_oldest_slot(connection), fault);
}

static Step on_success(Connection *connection)
{
    if (G_LIKELY(connection->in_flight))
        return slot_on_reply(take_oldest_slot(connection));
    if (connection->state == LINK_FLUSHING)
        return become_ready(connection);
    if (connection->state != LINK_READY && connection->step_began_ns)
        return go_on_opening(connection);
    return driver_fail(connection->link, FAULT_LOST, "protocol", "a reply came to no request");
}

/* Takes the link's last step as far as it goes, then waits for what the link asks. */
static void advance(Connection *connection, Step step)
{
    Loop *loop = connection->loop;
    while (step == STEP_DONE || step == STEP_FAILED) {
        loop_read_clock(loop);
        /* A new socket may have the old one's number, so each step of opening watches afresh. */
        if (G_UNLIKELY(connection->state == LINK_OPENING))
            connection->watched = STEP_DONE;
        step =
            flush(connection, step == STEP_DONE ? on_success(connection) : on_failure(connection));
    }
    if (G_LIKELY(step == connection->watched && connection->state != LINK_OPENING) ||
        connection->state < LINK_OPENING)
        return;
    watch_socket(connection->socket, connection->link->fd,
                 READY_READ | (step == STEP_WRITE ? READY_WRITE : 0));
    connection->watched = step;
}

/* A loop's only connection can wait for its replies itself, which saves a system call a query. The
 * reactor gets its turn when the chores are due, or when a reply is slow. */
static void wait_for_replies(Connection *connection)
{
    Loop *loop = connection->loop;
    while (connection->in_flight && connection->watched == STEP_READ &&
           loop->window == WINDOW_OPEN && loop->now_ns < loop->chores_due_ns) {
        Step step = loop->links->wait(connection->link);
        loop->burst = 0;
        advance(connection, step);
        if (step == STEP_READ)
            return;
    }
}

static void on_socket(void *data, unsigned ready)
{
    Connection *connection = data;
    Loop *loop = connection->loop;
    loop->burst = 0;
    advance(connection, loop->links->step(connection->link, ready));
    if (loop->share.count == 1 && loop->links->wait)
        wait_for_replies(connection);
}

static void on_alarm(void *data, unsigned ready)
{
    (void)ready;
    Connection *connection = data;
    loop_read_clock(connection->loop);
    if (connection->state == LINK_SETTING_UP)
        advance(connection, flush(connection, go_on_opening(connection)));
    else
        advance(connection, open_in_turn(connection));
}

void connection_resume_slot(Slot *slot)
{
    Connection *connection = slot->connection;
    if (connection->state != LINK_READY && connection->state != LINK_PARKED)
        return;
    connection->loop->burst = 0;
    loop_read_clock(connection->loop);
    advance(connection, flush(connection, slot_wake(slot)));
}

void connection_wake_slot(Slot *slot)
{
    if (slot->state == SLOT_IDLE)
        connection_resume_slot(slot);
}

static Step flush_counters(Connection *connection)
{
    Loop *loop = connection->loop;
    connection->state = LINK_FLUSHING;
    connection->statement = NULL;
    connection->step_began_ns = loop->now_ns;
    loop->unready++;
    return loop->links->flush_counters(connection->link);
}

void connection_start(Connection *connection)
{
    if (connection->loop->phase.type == PHASE_FLUSH && connection->state == LINK_READY &&
        connection->slots->state == SLOT_IDLE)
        advance(connection, flush_counters(connection));
    if (connection->state == LINK_NEW && connection->loop->setup->endpoint->slowdown)
        watch_alarm(connection->alarm,
                    connection->loop->now_ns + connection->id * SLOW_SERVER_SPACING_NS);
    else if (connection->state == LINK_NEW)
        advance(connection, open_in_turn(connection));
    for (uint32_t i = 0; i < connection->loop->rules->pipeline; i++)
        connection_wake_slot(&connection->slots[i]);
}

void connection_check_deadline(Connection *connection)
{
    const Loop *loop = connection->loop;
    const Slot *slot = oldest_slot(connection);
    bool is_opening = connection->state >= LINK_OPENING && connection->state < LINK_READY;
    uint64_t since_ns = slot ? slot->sent_ns : is_opening ? connection->step_began_ns : 0;
    uint64_t limit_ns = connection->state == LINK_OPENING ? loop->rules->connect_timeout_ns
                                                          : loop->rules->timeout_ns;
    if (since_ns && limit_ns && loop->now_ns >= since_ns + limit_ns)
        advance(connection, driver_fail(connection->link, FAULT_LOST, "timeout",
                                        "no reply within %s", units_duration(limit_ns).text));
}

void connection_init(Connection *connection, Loop *loop, uint32_t id)
{
    uint32_t depth = loop->rules->pipeline;
    LinkSetup link = {loop->setup->endpoint, loop->program->handles, loop->program->max_values,
                      depth};
    *connection = (Connection){
        .loop = loop,
        .link = loop->links->create(&link),
        .watched = STEP_DONE,
        .slots = g_new(Slot, depth),
        .expected = g_new(Slot *, depth),
        .id = id,
        .host = id % loop->setup->endpoint->host_count,
        .socket = watch_new(loop->reactor, on_socket, connection),
        .alarm = watch_new(loop->reactor, on_alarm, connection),
        .waiting_link = {.data = connection},
    };
    for (uint32_t i = 0; i < depth; i++)
        slot_init(&connection->slots[i], connection, i);
}

void connection_clear(Connection *connection)
{
    const Loop *loop = connection->loop;
    close_link(connection, LINK_CLOSED);
    loop->links->destroy(connection->link);
    watch_free(connection->socket);
    watch_free(connection->alarm);
    for (uint32_t i = 0; i < loop->rules->pipeline; i++)
        slot_clear(&connection->slots[i]);
    g_free(connection->slots);
    g_free(connection->expected);
}
