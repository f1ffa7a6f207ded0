#include "pgsql/direct.h"
#include "pgsql/pgsql.h"
#include "sql_text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SMALL_RESULT_ROWS = 100, SMALL_RESULT_PLACES = 31 };

typedef enum { CLOSED, OPENING, IDLE, BUSY, BUSY_DIRECTLY } State;

typedef struct {
    Link base;
    const Endpoint *endpoint;
    PGconn *connection;
    State state;
    bool has_failed;     /* base.fault holds the first error since the link was last idle */
    bool is_copying_out; /* rows of COPY TO STDOUT are coming */
    bool may_go_direct;  /* libpq holds no bytes of the connection, and adds nothing to them */
    bool was_direct;     /* the last request was, so libpq does not know the transaction's state */
    bool has_result;     /* of the statement in flight */
    bool has_committed;  /* one of its results was that of a COMMIT */
    uint32_t syncs;      /* of the pipeline, that the server has yet to answer */
    const Request *request; /* NULL for a statement of the driver's own, or a prepare */

    char tag[PGSQL_TAG_LENGTH + 1];
    char name[PGSQL_NAME_BYTES];

    GString *sql;
    PgsqlValues values;
    const Statement *small_results[SMALL_RESULT_PLACES]; /* see small_result_place() */
    PgsqlDirect direct;
} PgsqlLink;

PGconn *pgsql_connection(Link *link)
{
    wire_stop_blocking(&((PgsqlLink *)link)->direct.wire);
    return ((PgsqlLink *)link)->connection;
}

static Link *create(const LinkSetup *setup)
{
    PgsqlLink *link = g_new0(PgsqlLink, 1);
    link->base.fd = -1;
    link->endpoint = setup->endpoint;
    link->sql = g_string_new(NULL);
    link->direct.wire.out = g_string_new(NULL);
    return &link->base;
}

static void close_link(Link *base)
{
    PgsqlLink *link = (PgsqlLink *)base;
    wire_stop_blocking(&link->direct.wire);
    g_clear_pointer(&link->connection, PQfinish);
    wire_reset(&link->direct.wire, -1, NULL);
    link->state = CLOSED;
    link->syncs = 0;
    link->has_failed = link->is_copying_out = link->was_direct = false;
    base->fd = -1;
}

static void destroy(Link *base)
{
    PgsqlLink *link = (PgsqlLink *)base;
    close_link(base);
    g_string_free(link->sql, true);
    g_string_free(link->direct.wire.out, true);
    pgsql_values_clear(&link->values);
    g_free(link);
}

static void note_failure(PgsqlLink *link, const PGresult *result)
{
    if (!link->has_failed)
        pgsql_fail(&link->base, result);
    link->has_failed = true;
}

static Step fail_lost(PgsqlLink *link, const PGresult *result)
{
    note_failure(link, result);
    link->base.fault.class = FAULT_LOST;
    return STEP_FAILED;
}

/* Notices are dropped, but for the error with which a server ends an idle session. */
static void take_notice(void *data, const PGresult *notice)
{
    PgsqlLink *link = data;
    const char *severity = PQresultErrorField(notice, PG_DIAG_SEVERITY_NONLOCALIZED);
    if (link->state == IDLE && g_strcmp0(severity, "FATAL") == 0)
        note_failure(link, notice);
}

static Step open_link(Link *base, size_t host)
{
    PgsqlLink *link = (PgsqlLink *)base;
    close_link(base);
    link->connection = pgsql_connect_start(link->endpoint, host);
    if (PQstatus(link->connection) == CONNECTION_BAD)
        return pgsql_connect_fail(base, link->connection);
    PQsetNoticeReceiver(link->connection, take_notice, link);
    snprintf(link->tag, sizeof link->tag, "%06x", g_random_int() & 0xffffff);
    link->state = OPENING;
    base->fd = PQsocket(link->connection);
    return STEP_WRITE;
}

static Step continue_opening(PgsqlLink *link)
{
    PGconn *connection = link->connection;
    PostgresPollingStatusType status = PQconnectPoll(connection);
    if (status == PGRES_POLLING_FAILED)
        return pgsql_connect_fail(&link->base, connection);
    link->base.fd = PQsocket(connection);
    if (status != PGRES_POLLING_OK)
        return status == PGRES_POLLING_READING ? STEP_READ : STEP_WRITE;
    if (PQsetnonblocking(connection, true) != 0)
        return fail_lost(link, NULL);
    PQsetErrorVerbosity(connection, PQERRORS_DEFAULT);
    SSL *tls = PQsslStruct(connection, "OpenSSL");
    wire_reset(&link->direct.wire, link->base.fd, tls);
    link->may_go_direct = (tls || !PQsslInUse(connection)) && !PQgssEncInUse(connection);
    link->state = IDLE;
    return STEP_DONE;
}

static void take_command_result(PgsqlLink *link, PGresult *result)
{
    link->base.rows += strtoull(PQcmdTuples(result), NULL, 10);
    link->has_committed |= g_str_equal(PQcmdStatus(result), "COMMIT");
    if (link->request && link->request->statement->kind == STATEMENT_COMMIT &&
        g_str_equal(PQcmdStatus(result), "ROLLBACK")) {
        pgsql_fail_commit(&link->base);
        link->has_failed = true;
    }
}

/* False if the connection is of no more use. */
static bool take_result(PgsqlLink *link, PGresult *result)
{
    link->has_result = true;
    switch (PQresultStatus(result)) {
    case PGRES_SINGLE_TUPLE:
    case PGRES_TUPLES_OK:
        link->base.rows += (uint64_t)PQntuples(result);
        if (link->request && link->request->sink)
            pgsql_values_deliver(&link->values, link->request, result);
        return true;
    case PGRES_COMMAND_OK:
        take_command_result(link, result);
        return true;
    case PGRES_PIPELINE_SYNC:
        link->syncs--;
        return true;
    case PGRES_PIPELINE_ABORTED:
    case PGRES_EMPTY_QUERY:
        return true;
    case PGRES_COPY_OUT:
        link->is_copying_out = true;
        return true;
    case PGRES_COPY_IN:
        /* The server answers this with an error that quotes it. */
        return PQputCopyEnd(link->connection, PGSQL_NO_COPY_INPUT) == 1;
    default:
        note_failure(link, result);
        link->base.fault.ran_in_part = link->has_committed;
        return PQresultErrorField(result, PG_DIAG_SQLSTATE);
    }
}

/* Their count comes afterwards, in the command's result. False while more are to come. */
static bool skip_copied_rows(PgsqlLink *link)
{
    char *row;
    int length;
    while ((length = PQgetCopyData(link->connection, &row, true)) > 0)
        PQfreemem(row);
    link->is_copying_out = length == 0;
    return !link->is_copying_out;
}

/* A scenario that listens would otherwise pile them up. They come at any time, so from the first
 * one on libpq may be holding half of the next. */
static void drop_notifications(PgsqlLink *link)
{
    for (PGnotify *notification; (notification = PQnotifies(link->connection));) {
        PQfreemem(notification);
        link->may_go_direct = false;
    }
}

/* libpq holds a result whole, or else allocates for each row. A statement gets the first, cheaper
 * way only if it is found here, because its last result was small. */
static const Statement **small_result_place(PgsqlLink *link, const Statement *statement)
{
    return &link->small_results[(uintptr_t)statement % SMALL_RESULT_PLACES];
}

static Step finish(PgsqlLink *link)
{
    if (!link->has_result)
        driver_fail(&link->base, FAULT_LOST, "protocol", "the server's reply held no result");
    bool is_well = link->has_result && !link->has_failed;
    if (is_well && link->request) {
        const Statement *statement = link->request->statement;
        *small_result_place(link, statement) =
            link->base.rows <= SMALL_RESULT_ROWS ? statement : NULL;
    }
    link->state = IDLE;
    link->has_failed = link->was_direct = false;
    drop_notifications(link);
    return is_well ? STEP_DONE : STEP_FAILED;
}

/* Takes what libpq has read, and makes no system call unless something is left to send. A
 * statement has succeeded only when the server is ready again: its commit follows its result. */
static Step collect(PgsqlLink *link)
{
    PGconn *connection = link->connection;
    for (;;) {
        int unsent = PQflush(connection);
        bool must_wait = (link->is_copying_out && !skip_copied_rows(link)) || PQisBusy(connection);
        if (must_wait && unsent >= 0 && PQstatus(connection) == CONNECTION_OK)
            return unsent ? STEP_WRITE : STEP_READ;

        g_autoptr(PGresult) result = must_wait ? NULL : PQgetResult(connection);
        if (unsent < 0 || PQstatus(connection) == CONNECTION_BAD)
            return fail_lost(link, PQresultErrorField(result, PG_DIAG_SQLSTATE) ? result : NULL);
        if (!result && !link->syncs)
            return PQexitPipelineMode(connection) ? finish(link) : fail_lost(link, NULL);
        if (result && !take_result(link, result))
            return fail_lost(link, NULL);
    }
}

static Step begin(PgsqlLink *link, const Request *request, int is_sent)
{
    link->base.rows = 0;
    if (!is_sent)
        return link->has_failed ? fail_lost(link, NULL) : pgsql_fail(&link->base, NULL);
    link->state = BUSY;
    link->request = request;
    link->has_result = link->has_committed = false;
    if (request && *small_result_place(link, request->statement) != request->statement)
        PQsetSingleRowMode(link->connection);
    return collect(link);
}

static const char *statement_name(PgsqlLink *link, int32_t handle)
{
    pgsql_direct_put_name((uint8_t *)link->name, link->tag, handle);
    return link->name;
}

/* BEGIN, COMMIT and ROLLBACK have no plan to keep, and pg_stat_statements counts a prepared one
 * only once a session, which would set the server's counts against ours. */
static bool goes_as_text(const Request *request)
{
    StatementKind kind = request->statement->kind;
    return request->handle == REQUEST_AS_TEXT || kind == STATEMENT_BEGIN ||
           kind == STATEMENT_COMMIT || kind == STATEMENT_ROLLBACK;
}

/* Parameters are left untyped, as pgbench leaves them: the server infers each from its place. */
static Step prepare(Link *base, const Request *request)
{
    PgsqlLink *link = (PgsqlLink *)base;
    if (goes_as_text(request))
        return STEP_DONE;
    sql_text_with_placeholders(link->sql, request, SQL_DOLLAR_NUMBERS);
    const char *name = statement_name(link, request->handle);
    return begin(link, NULL, PQsendPrepare(pgsql_connection(base), name, link->sql->str, 0, NULL));
}

static bool is_direct(const PgsqlLink *link, const Request *request)
{
    return link->may_go_direct && !request->sink && !link->has_failed;
}

static Step track_direct(PgsqlLink *link, Step step)
{
    link->state = step == STEP_READ || step == STEP_WRITE ? BUSY_DIRECTLY : IDLE;
    link->may_go_direct = !link->direct.reply.has_notification;
    return step;
}

static Step send_directly(PgsqlLink *link, const Request *request)
{
    link->was_direct = true;
    if (!goes_as_text(request))
        return track_direct(link,
                            pgsql_direct_execute(&link->direct, &link->base, request, link->tag));
    sql_text_with_literals(link->sql, request, pgsql_values_quote, link->connection);
    return track_direct(link, pgsql_direct_query(&link->direct, &link->base, request, link->sql));
}

/* Returns whether libpq took it. A pipeline allows only the extended protocol. */
static int give_to_libpq(PgsqlLink *link, const Request *request)
{
    if (goes_as_text(request)) {
        sql_text_with_literals(link->sql, request, pgsql_values_quote, link->connection);
        return request->statement->pipeline ? PQsendQueryParams(link->connection, link->sql->str, 0,
                                                                NULL, NULL, NULL, NULL, 0)
                                            : PQsendQuery(link->connection, link->sql->str);
    }
    const char *const *parameters = pgsql_values_bind(&link->values, request);
    return PQsendQueryPrepared(link->connection, statement_name(link, request->handle),
                               (int)request->value_count, parameters, NULL, NULL, 0);
}

G_GNUC_NO_INLINE static Step send_in_pipeline(PgsqlLink *link, const Request *request)
{
    PGconn *connection = pgsql_connection(&link->base);
    PipelinePart part = request->statement->pipeline;
    if (!PQenterPipelineMode(connection) ||
        !(part == PIPELINE_QUEUE ? give_to_libpq(link, request) : PQpipelineSync(connection)))
        return fail_lost(link, NULL);
    link->syncs += part != PIPELINE_QUEUE;
    return part == PIPELINE_END ? begin(link, NULL, true) : STEP_DONE;
}

static Step send_request(Link *base, const Request *request)
{
    PgsqlLink *link = (PgsqlLink *)base;
    if (G_UNLIKELY(request->statement->pipeline))
        return send_in_pipeline(link, request);
    if (is_direct(link, request))
        return send_directly(link, request);
    wire_stop_blocking(&link->direct.wire);
    return begin(link, request, give_to_libpq(link, request));
}

static Step rollback(Link *base)
{
    PgsqlLink *link = (PgsqlLink *)base;
    if (link->was_direct ? link->direct.reply.transaction == 'I'
                         : PQtransactionStatus(link->connection) == PQTRANS_IDLE)
        return STEP_DONE;
    return begin(link, NULL, PQsendQuery(pgsql_connection(base), "ROLLBACK"));
}

/* A backend that goes idle within a second of its last report keeps its counts for ten seconds.
 * Before version 15 nothing can make it report. */
static Step flush_counters(Link *base)
{
    PgsqlLink *link = (PgsqlLink *)base;
    if (PQserverVersion(link->connection) < 150000)
        return STEP_DONE;
    return begin(link, NULL,
                 PQsendQuery(pgsql_connection(base), "SELECT pg_stat_force_next_flush()"));
}

G_GNUC_NO_INLINE static Step step_libpq(PgsqlLink *link, unsigned ready)
{
    Link *base = &link->base;
    const Wire *wire = &link->direct.wire;
    if (link->state == OPENING)
        return ready ? continue_opening(link) : STEP_WRITE;

    /* What TLS has decrypted and libpq has not taken, the socket will never signal. */
    bool is_sound = !(ready & READY_READ) || PQconsumeInput(pgsql_connection(base));
    while (is_sound && wire->tls && SSL_pending(wire->tls) > 0)
        is_sound = PQconsumeInput(link->connection);

    if (link->state == BUSY) {
        Step step = collect(link);
        return is_sound || step == STEP_FAILED ? step : fail_lost(link, NULL);
    }
    drop_notifications(link);
    is_sound = is_sound && !link->has_failed && PQstatus(link->connection) == CONNECTION_OK;
    return is_sound ? STEP_READ : fail_lost(link, NULL);
}

static Step step_link(Link *base, unsigned ready)
{
    PgsqlLink *link = (PgsqlLink *)base;
    if (link->state != BUSY_DIRECTLY)
        return step_libpq(link, ready);
    link->direct.wire.turn = ready & READY_READ ? WIRE_READ : WIRE_NO_READ;
    return track_direct(link, pgsql_direct_step(&link->direct, base));
}

static Step wait_for_reply(Link *base)
{
    PgsqlLink *link = (PgsqlLink *)base;
    if (link->state != BUSY_DIRECTLY || !wire_begin_wait(&link->direct.wire))
        return STEP_READ;
    return track_direct(link, pgsql_direct_step(&link->direct, base));
}

const DriverLinks pgsql_links = {
    .create = create,
    .open = open_link,
    .prepare = prepare,
    .send = send_request,
    .rollback = rollback,
    .flush_counters = flush_counters,
    .step = step_link,
    .wait = wait_for_reply,
    .close = close_link,
    .destroy = destroy,
};
