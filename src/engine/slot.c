#include "engine/slot.h"

#include "engine/connection.h"

/* A driver that answers at once would otherwise never let the other connections have a turn. */
enum { MAX_BURST = 4096 };

enum { TRIES_WITHOUT_PAUSE = 3 };
#define MAX_PAUSE_NS (50 * NS_PER_MS)

static const Count query_counts[] = {
    [STATEMENT_READ] = COUNT_READS,      [STATEMENT_WRITE] = COUNT_WRITES,
    [STATEMENT_BEGIN] = COUNT_OTHERS,    [STATEMENT_COMMIT] = COUNT_OTHERS,
    [STATEMENT_ROLLBACK] = COUNT_OTHERS, [STATEMENT_OTHER] = COUNT_OTHERS,
};

static bool statement_commits(const Slot *slot)
{
    const Statement *statement = slot->statement;
    return statement->kind == STATEMENT_COMMIT ||
           (statement->may_write && !slot->attempt.in_block &&
            !slot->connection->link->defers_commit);
}

static bool is_recorded(const Slot *slot, const Loop *loop)
{
    return slot->phase == loop->phases && loop->window != WINDOW_CLOSED;
}

static void end_transaction(Slot *slot, Loop *loop)
{
    slot->state = SLOT_IDLE;
    if (--loop->open_transactions == 0 &&
        (loop->window != WINDOW_OPEN || !loop->events_left || loop->now_ns >= loop->turn_end_ns))
        loop_check_done(loop);
}

static void count_queries_of_try(const Slot *slot, Tally *tally)
{
#pragma GCC unroll 8
    for (size_t i = COUNT_READS; i <= COUNT_MISSES; i++)
        tally->counts[i] += slot->attempt.counts[i];
}

static void record_success(Slot *slot, Loop *loop)
{
    Tally *tally = &loop->tally;
    TallyKind *kind = &tally->kinds[slot->transaction.kind];
    uint64_t latency_ns = loop->now_ns - slot->due_ns;
    uint32_t events = slot->transaction.events;
    histogram_record(kind->latency, latency_ns);
    if (loop->share.rate > 0)
        histogram_record(tally->service, loop->now_ns - slot->begun_ns);
    if (loop->window == WINDOW_DRAINING) {
        tally->counts[COUNT_LATE] += events;
        return;
    }
    histogram_record(tally->this_second, latency_ns);
    tally->counts[COUNT_TRANSACTIONS] += events;
    count_queries_of_try(slot, tally);
    kind->transactions += events;
    if (G_UNLIKELY(slot->attempt.rolled_back))
        kind->rollbacks += events;
    slot->transactions += events;
    slot->busy_ns += loop->now_ns - slot->begun_ns;
}

static void succeed(Slot *slot, Loop *loop)
{
    if (is_recorded(slot, loop))
        record_success(slot, loop);
    if (G_UNLIKELY(loop->outage_from_ns))
        loop_end_outage(loop, loop->outage_is_silence ? loop->now_ns : slot->attempt.start_ns);
    if (G_UNLIKELY(slot->attempt.wrote > loop->has_written))
        loop_note_write(loop);
    loop->last_success_ns = loop->now_ns;
    connection_on_success(slot->connection);
    end_transaction(slot, loop);
}

static void give_up(Slot *slot, Loop *loop, bool may_be_committed)
{
    if (is_recorded(slot, loop)) {
        loop->tally.counts[COUNT_FAILED] += slot->transaction.events;
        loop->tally.counts[COUNT_LOST_REPLIES] += may_be_committed ? slot->transaction.events : 0;
    }
    slot->redraw = false;
    end_transaction(slot, loop);
}

static void wait_for_arrival(Slot *slot, Loop *loop)
{
    if (slot->is_listed)
        return;
    if (loop->idle.length == 0)
        watch_alarm(loop->arrival, loop->pacer.next_ns);
    g_queue_push_tail_link(&loop->idle, &slot->idle_link);
    slot->is_listed = true;
}

/* Think and keying times pass between transactions, so they are in no latency and hold up no drain.
 */
static bool must_wait(Slot *slot, const Loop *loop)
{
    uint64_t until_ns = loop->now_ns + script_wait(slot->script);
    slot->ready_ns = MAX(slot->ready_ns, until_ns);
    if (slot->ready_ns > loop->now_ns)
        watch_alarm(slot->alarm, slot->ready_ns);
    return slot->ready_ns > loop->now_ns;
}

static bool begin_transaction(Slot *slot, Loop *loop)
{
    if (loop->window != WINDOW_OPEN || loop->now_ns >= loop->turn_end_ns || slot->events_left == 0)
        return false;
    if (++loop->burst > MAX_BURST) {
        watch_alarm(slot->alarm, 0);
        return false;
    }
    if (loop->share.rate > 0 && loop->pacer.next_ns > loop->now_ns) {
        wait_for_arrival(slot, loop);
        return false;
    }
    if (slot->seeded_for != loop->phase.type) {
        slot->seeded_for = loop->phase.type;
        script_seed(slot->script, engine_stream(loop->setup->seed, slot->ordinal,
                                                loop->phase.type == PHASE_MEASURE));
    }
    if (G_UNLIKELY(loop->program->waits) && must_wait(slot, loop))
        return false;

    slot->transaction = script_begin(slot->script, slot->events_left);
    slot->events_left -= slot->transaction.events;
    loop->events_left -= slot->transaction.events;
    loop->open_transactions++;
    slot->phase = loop->phases;
    slot->begun_ns = loop->last_begin_ns = loop->now_ns;
    slot->due_ns = loop->share.rate > 0 ? pacer_take(&loop->pacer) : loop->now_ns;
    slot->tries = 1;
    slot->attempt = (Attempt){.start_ns = loop->now_ns};
    return true;
}

static void start_over(Slot *slot, const Loop *loop)
{
    g_assert(!slot->attempt.committed);
    script_retry(slot->script, slot->redraw);
    slot->redraw = false;
    slot->attempt = (Attempt){.start_ns = loop->now_ns};
}

static Step sleep_for(Slot *slot, const Loop *loop, uint64_t duration_ns)
{
    slot->state = SLOT_SLEEPING;
    watch_alarm(slot->alarm, loop->now_ns + duration_ns);
    return STEP_READ;
}

/* Follows the script, from one transaction into the next, until something must be waited for. */
static Step run(Slot *slot, Loop *loop)
{
    Connection *connection = slot->connection;
    for (;;) {
        if (slot->state == SLOT_IDLE) {
            if (!begin_transaction(slot, loop))
                return STEP_READ;
            slot->state = SLOT_STALLED;
            if (G_UNLIKELY(connection->state == LINK_PARKED))
                return connection_open(connection);
        }
        Action action = script_next(slot->script);
        switch (action.type) {
        case ACTION_SEND:
            slot->state = SLOT_AWAITING;
            slot->statement = action.request->statement;
            slot->sent_ns = loop->now_ns;
            connection_expect(connection, slot);
            return loop->links->send(connection->link, action.request);
        case ACTION_SLEEP:
            return sleep_for(slot, loop, action.sleep_ns);
        case ACTION_FAULT:
            return connection_fail_script(connection, slot->script);
        case ACTION_END:
            if (G_UNLIKELY(slot->sent_ns < slot->attempt.start_ns))
                loop_read_clock(loop); /* nothing was sent, so no reply has moved the clock */
            succeed(slot, loop);
            slot->sent_ns = 0;
            break;
        }
    }
}

static Step retry(Slot *slot, Loop *loop)
{
    if (slot->attempt.committed || slot->tries++ >= loop->rules->max_tries) {
        give_up(slot, loop, slot->attempt.committed);
        return run(slot, loop);
    }
    start_over(slot, loop);
    if (slot->tries <= TRIES_WITHOUT_PAUSE)
        return run(slot, loop);
    /* Transactions that keep colliding are spread apart. */
    uint64_t longest_ns = MIN((slot->tries - TRIES_WITHOUT_PAUSE) * NS_PER_MS, MAX_PAUSE_NS);
    return sleep_for(slot, loop, random_below(&loop->jitter, longest_ns));
}

static void follow_block(Attempt *attempt, StatementKind kind)
{
    if (kind == STATEMENT_BEGIN)
        attempt->in_block = true;
    else if (kind == STATEMENT_COMMIT || kind == STATEMENT_ROLLBACK)
        attempt->in_block = false;
    attempt->rolled_back |= kind == STATEMENT_ROLLBACK;
}

static void follow_pipeline(Slot *slot)
{
    const Statement *statement = slot->statement;
    Attempt *attempt = &slot->attempt;
    if (statement->pipeline == PIPELINE_QUEUE) {
        attempt->counts[query_counts[statement->kind]]++;
        attempt->wrote |= statement->may_write;
        attempt->queued_commit |= statement_commits(slot);
        attempt->has_parts |= attempt->ends_part;
        follow_block(attempt, statement->kind);
    }
    attempt->ends_part =
        statement->kind == STATEMENT_COMMIT || statement->pipeline == PIPELINE_SYNC;
    if (statement->pipeline == PIPELINE_END) {
        attempt->committed |= attempt->queued_commit;
        attempt->queued_commit = attempt->has_parts = false;
    }
}

static void record_statement(const Slot *slot, Loop *loop)
{
    if (G_UNLIKELY(slot->phase != loop->phases))
        return;
    TallyStatement *statement = &loop->tally.statements[slot->statement->number];
    statement->replies++;
    statement->total_ns += loop->now_ns - slot->sent_ns;
}

Step slot_on_reply(Slot *slot)
{
    Loop *loop = slot->connection->loop;
    if (G_UNLIKELY(slot->state == SLOT_ROLLING_BACK))
        return retry(slot, loop);

    record_statement(slot, loop);
    const Statement *statement = slot->statement;
    Attempt *attempt = &slot->attempt;
    if (G_UNLIKELY(statement->pipeline)) {
        follow_pipeline(slot);
        return run(slot, loop);
    }
    attempt->counts[query_counts[statement->kind]]++;
    attempt->counts[slot->connection->link->rows ? COUNT_HITS : COUNT_MISSES] +=
        statement->seeks_rows;
    if (statement->kind == STATEMENT_READ && !statement->may_write)
        return run(slot, loop);
    attempt->wrote |= statement->may_write;
    attempt->committed |= statement_commits(slot);
    follow_block(attempt, statement->kind);
    return run(slot, loop);
}

Step slot_on_conflict(Slot *slot, const Fault *fault)
{
    Connection *connection = slot->connection;
    Loop *loop = connection->loop;
    record_statement(slot, loop);
    if (loop->rules->count_failed_tries && is_recorded(slot, loop))
        count_queries_of_try(slot, &loop->tally);
    slot->redraw = fault->class == FAULT_DUPLICATE;
    slot->attempt.committed |=
        fault->ran_in_part || (slot->attempt.queued_commit && slot->attempt.has_parts);
    /* --pipeline allows no transaction block, so there is nothing to roll back. */
    if (loop->rules->pipeline > 1)
        return retry(slot, loop);
    slot->state = SLOT_ROLLING_BACK;
    slot->sent_ns = loop->now_ns;
    connection_expect(connection, slot);
    return loop->links->rollback(connection->link);
}

void slot_on_loss(Slot *slot, bool may_have_run)
{
    Loop *loop = slot->connection->loop;
    if (slot->state == SLOT_IDLE || slot->state == SLOT_STALLED)
        return;
    watch_cancel(slot->alarm);
    bool may_be_committed =
        slot->attempt.committed || slot->attempt.queued_commit ||
        (slot->state == SLOT_AWAITING && may_have_run && statement_commits(slot));
    if (may_be_committed || slot->tries++ >= loop->rules->max_tries)
        give_up(slot, loop, may_be_committed);
    else
        slot->state = SLOT_STALLED;
}

Step slot_wake(Slot *slot)
{
    Loop *loop = slot->connection->loop;
    if (slot->state == SLOT_STALLED)
        start_over(slot, loop);
    return run(slot, loop);
}

static void on_alarm(void *data, unsigned ready)
{
    (void)ready;
    Slot *slot = data;
    if (slot->state == SLOT_SLEEPING || slot->state == SLOT_IDLE)
        connection_resume_slot(slot);
}

void slot_start_phase(Slot *slot, bool is_counted)
{
    /* Each connection has a fixed share, so that a seed gives the same statements on any loops. */
    const EngineSetup *setup = slot->connection->loop->setup;
    uint64_t slots = (uint64_t)setup->threads * setup->rules->pipeline;
    uint64_t events = setup->rules->events;
    slot->events_left = is_counted ? events / slots + (slot->ordinal < events % slots) : UINT64_MAX;
    slot->transactions = slot->busy_ns = 0;
}

void slot_init(Slot *slot, Connection *connection, uint32_t depth)
{
    const EngineSetup *setup = connection->loop->setup;
    ScriptSetup script = {
        .client_id = connection->id,
        .ordinal = depth * setup->threads + connection->id,
        .ordinals = setup->threads * setup->rules->pipeline,
        .unique_base = setup->unique_base,
        .largest_id = setup->largest_id,
        .sequence = setup->sequence,
    };
    *slot = (Slot){
        .connection = connection,
        .script = script_new(setup->program, &script),
        .ordinal = script.ordinal,
        .seeded_for = PHASE_OPEN,
        .alarm = watch_new(connection->loop->reactor, on_alarm, slot),
        .idle_link = {.data = slot},
    };
    script_seed(slot->script, random_derive(setup->seed, slot->ordinal));
}

void slot_clear(Slot *slot)
{
    script_free(slot->script);
    watch_free(slot->alarm);
}
