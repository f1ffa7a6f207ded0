#include "engine/lane.h"

#include "engine/connection.h"

/* A driver that answers at once would otherwise never let the other connections have a turn. */
enum { LONGEST_BURST = 4096 };

enum { TRIES_WITHOUT_PAUSE = 3 };
#define LONGEST_PAUSE_NS (50 * NS_PER_MS)

static const Count query_counts[] = {
    [STATEMENT_READ] = COUNT_READS,      [STATEMENT_WRITE] = COUNT_WRITES,
    [STATEMENT_BEGIN] = COUNT_OTHERS,    [STATEMENT_COMMIT] = COUNT_OTHERS,
    [STATEMENT_ROLLBACK] = COUNT_OTHERS, [STATEMENT_OTHER] = COUNT_OTHERS,
};

static bool statement_commits(const Lane *lane)
{
    StatementKind kind = lane->statement->kind;
    return kind == STATEMENT_COMMIT ||
           (!lane->attempt.in_block && (kind == STATEMENT_WRITE || kind == STATEMENT_OTHER));
}

static bool is_recorded(const Lane *lane, const Loop *loop)
{
    return lane->phase == loop->phases && loop->window != WINDOW_CLOSED;
}

static void end_transaction(Lane *lane, Loop *loop)
{
    lane->state = LANE_IDLE;
    if (--loop->open_transactions == 0 && (loop->window != WINDOW_OPEN || !loop->events_left))
        loop_check_done(loop);
}

static void record_success(Lane *lane, Loop *loop)
{
    Tally *tally = &loop->tally;
    TallyKind *kind = &tally->kinds[lane->transaction.kind];
    uint64_t latency_ns = loop->now_ns - lane->due_ns;
    uint32_t events = lane->transaction.events;
    histogram_record(kind->latency, latency_ns);
    if (loop->share.rate > 0)
        histogram_record(tally->service, loop->now_ns - lane->begun_ns);
    if (loop->window == WINDOW_DRAINING) {
        tally->counts[COUNT_LATE] += events;
        return;
    }
    histogram_record(tally->this_second, latency_ns);
    tally->counts[COUNT_TRANSACTIONS] += events;
    for (size_t i = COUNT_READS; i <= COUNT_MISSES; i++)
        tally->counts[i] += lane->attempt.counts[i];
    kind->transactions += events;
    lane->transactions += events;
    lane->busy_ns += loop->now_ns - lane->begun_ns;
}

static void succeed(Lane *lane, Loop *loop)
{
    if (is_recorded(lane, loop))
        record_success(lane, loop);
    if (G_UNLIKELY(loop->outage_from_ns))
        loop_end_outage(loop, loop->outage_is_silence ? loop->now_ns : lane->attempt.start_ns);
    loop->headway_ns = loop->now_ns;
    connection_on_success(lane->connection);
    end_transaction(lane, loop);
}

static void give_up(Lane *lane, Loop *loop, bool may_be_committed)
{
    if (is_recorded(lane, loop)) {
        loop->tally.counts[COUNT_FAILED] += lane->transaction.events;
        loop->tally.counts[COUNT_LOST_REPLIES] += may_be_committed ? lane->transaction.events : 0;
    }
    end_transaction(lane, loop);
}

static void wait_for_arrival(Lane *lane, Loop *loop)
{
    if (lane->is_listed)
        return;
    if (loop->idle.length == 0)
        watch_alarm(loop->arrival, loop->pacer.next_ns);
    g_queue_push_tail_link(&loop->idle, &lane->idle_link);
    lane->is_listed = true;
}

static bool begin_transaction(Lane *lane, Loop *loop)
{
    if (loop->window != WINDOW_OPEN || lane->events_left == 0)
        return false;
    if (++loop->burst > LONGEST_BURST) {
        watch_alarm(lane->alarm, 0);
        return false;
    }
    if (loop->share.rate > 0 && loop->pacer.next_ns > loop->now_ns) {
        wait_for_arrival(lane, loop);
        return false;
    }
    if (lane->seeded_for != loop->phase.type) {
        lane->seeded_for = loop->phase.type;
        script_seed(lane->script, engine_stream(loop->setup->seed, lane->ordinal,
                                                loop->phase.type == PHASE_MEASURE));
    }

    lane->transaction = script_begin(lane->script, lane->events_left);
    lane->events_left -= lane->transaction.events;
    loop->events_left -= lane->transaction.events;
    loop->open_transactions++;
    lane->phase = loop->phases;
    lane->begun_ns = loop->last_begin_ns = loop->now_ns;
    lane->due_ns = loop->share.rate > 0 ? pacer_take(&loop->pacer) : loop->now_ns;
    lane->tries = 1;
    lane->attempt = (Attempt){.start_ns = loop->now_ns};
    return true;
}

static void start_over(Lane *lane, const Loop *loop)
{
    script_retry(lane->script, lane->redraw);
    lane->redraw = false;
    lane->attempt = (Attempt){.start_ns = loop->now_ns};
}

static Step sleep_for(Lane *lane, const Loop *loop, uint64_t duration_ns)
{
    lane->state = LANE_SLEEPING;
    watch_alarm(lane->alarm, loop->now_ns + duration_ns);
    return STEP_READ;
}

/* Follows the script, from one transaction into the next, until something must be waited for. */
static Step run(Lane *lane, Loop *loop)
{
    Connection *connection = lane->connection;
    for (;;) {
        if (lane->state == LANE_IDLE) {
            if (!begin_transaction(lane, loop))
                return STEP_READ;
            lane->state = LANE_STALLED;
            if (G_UNLIKELY(connection->state == LINK_PARKED))
                return connection_open(connection);
        }
        Action action = script_next(lane->script);
        switch (action.type) {
        case ACTION_SEND:
            lane->state = LANE_AWAITING;
            lane->statement = action.request->statement;
            lane->sent_ns = loop->now_ns;
            connection_expect(connection, lane);
            return loop->links->send(connection->link, action.request);
        case ACTION_SLEEP:
            return sleep_for(lane, loop, action.sleep_ns);
        case ACTION_FAULT:
            return connection_fail_script(connection, lane->script);
        case ACTION_END:
            if (G_UNLIKELY(lane->sent_ns < lane->attempt.start_ns))
                loop_read_clock(loop); /* nothing was sent, so no reply has moved the clock */
            succeed(lane, loop);
            lane->sent_ns = 0;
            break;
        }
    }
}

static Step retry(Lane *lane, Loop *loop)
{
    if (lane->tries++ >= loop->rules->max_tries) {
        lane->redraw = false;
        give_up(lane, loop, false);
        return run(lane, loop);
    }
    start_over(lane, loop);
    if (lane->tries <= TRIES_WITHOUT_PAUSE)
        return run(lane, loop);
    /* Transactions that keep colliding are spread apart. */
    uint64_t longest_ns = MIN((lane->tries - TRIES_WITHOUT_PAUSE) * NS_PER_MS, LONGEST_PAUSE_NS);
    return sleep_for(lane, loop, random_below(&loop->jitter, longest_ns));
}

Step lane_on_reply(Lane *lane)
{
    Loop *loop = lane->connection->loop;
    if (G_UNLIKELY(lane->state == LANE_ROLLING_BACK))
        return retry(lane, loop);

    const Statement *statement = lane->statement;
    Attempt *attempt = &lane->attempt;
    attempt->counts[query_counts[statement->kind]]++;
    attempt->counts[lane->connection->link->rows ? COUNT_HITS : COUNT_MISSES] +=
        statement->seeks_rows;
    attempt->committed |= statement_commits(lane);
    if (statement->kind == STATEMENT_BEGIN)
        attempt->in_block = true;
    else if (statement->kind == STATEMENT_COMMIT || statement->kind == STATEMENT_ROLLBACK)
        attempt->in_block = false;
    return run(lane, loop);
}

Step lane_on_conflict(Lane *lane, bool redraw)
{
    Connection *connection = lane->connection;
    Loop *loop = connection->loop;
    lane->redraw = redraw;
    /* A plan with a pipeline holds no transaction block. */
    if (loop->rules->pipeline > 1)
        return retry(lane, loop);
    lane->state = LANE_ROLLING_BACK;
    lane->sent_ns = loop->now_ns;
    connection_expect(connection, lane);
    return loop->links->rollback(connection->link);
}

void lane_on_loss(Lane *lane, bool may_have_run)
{
    Loop *loop = lane->connection->loop;
    if (lane->state == LANE_IDLE || lane->state == LANE_STALLED)
        return;
    watch_cancel(lane->alarm);
    bool may_be_committed = lane->attempt.committed || (lane->state == LANE_AWAITING &&
                                                        may_have_run && statement_commits(lane));
    if (may_be_committed || lane->tries++ >= loop->rules->max_tries)
        give_up(lane, loop, may_be_committed);
    else
        lane->state = LANE_STALLED;
}

Step lane_wake(Lane *lane)
{
    Loop *loop = lane->connection->loop;
    if (lane->state == LANE_STALLED)
        start_over(lane, loop);
    return run(lane, loop);
}

static void on_alarm(void *data, unsigned ready)
{
    (void)ready;
    Lane *lane = data;
    if (lane->state == LANE_SLEEPING || lane->state == LANE_IDLE)
        connection_resume_lane(lane);
}

void lane_start_phase(Lane *lane, bool is_counted)
{
    /* Each connection has a fixed share, so that a seed gives the same statements on any loops. */
    const EngineSetup *setup = lane->connection->loop->setup;
    uint64_t lanes = (uint64_t)setup->threads * setup->rules->pipeline;
    uint64_t events = setup->rules->events;
    lane->events_left = is_counted ? events / lanes + (lane->ordinal < events % lanes) : UINT64_MAX;
    lane->transactions = lane->busy_ns = 0;
}

void lane_init(Lane *lane, Connection *connection, uint32_t depth)
{
    const EngineSetup *setup = connection->loop->setup;
    ScriptSetup script = {
        .client_id = connection->id,
        .ordinal = depth * setup->threads + connection->id,
        .ordinals = setup->threads * setup->rules->pipeline,
        .unique_base = setup->unique_base,
        .largest_id = setup->largest_id,
    };
    *lane = (Lane){
        .connection = connection,
        .script = script_new(setup->program, &script),
        .ordinal = script.ordinal,
        .seeded_for = PHASE_OPEN,
        .alarm = watch_new(connection->loop->reactor, on_alarm, lane),
        .idle_link = {.data = lane},
    };
    script_seed(lane->script, random_derive(setup->seed, lane->ordinal));
}

void lane_clear(Lane *lane)
{
    script_free(lane->script);
    watch_free(lane->alarm);
}
