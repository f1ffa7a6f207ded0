#include "client.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/units.h"

#include <poll.h>
#include <stdatomic.h>
#include <string.h>

/* A connection found closed after a rest this long is opened again without a word, unless it held
 * a transaction. After a shorter rest the caller is in the middle of a job, and has to be told. */
#define REST_NS (500 * NS_PER_MS)

struct Client {
    const Endpoint *endpoint;
    const DriverLinks *links;
    Link *link;
    char *name;
    uint64_t timeout_ns;
    uint64_t deadline_ns;
    uint64_t last_used_ns;
    Request *queue; /* copies, since a link may look at a request until its reply has come */
    uint32_t queued;
    uint32_t pipeline;
    bool has_prepared;
    bool is_in_transaction;
    bool was_lost;
    bool was_refused;
    atomic_bool is_abandoned;
};

static uint64_t allowed_ns(const Client *client)
{
    uint64_t slowdown = MAX(client->endpoint->slowdown, 1);
    return MIN(client->timeout_ns, UINT64_MAX / slowdown) * slowdown;
}

static void start_deadline(Client *client)
{
    uint64_t now_ns = clock_now_ns();
    client->deadline_ns = now_ns + MIN(allowed_ns(client), UINT64_MAX - now_ns);
}

static void hang_up(Client *client)
{
    client->was_lost = true;
    client->links->close(client->link);
    client->queued = 0;
    client->has_prepared = client->is_in_transaction = false;
}

static unsigned poll_link(const Link *link, unsigned wanted, int timeout_ms)
{
    struct pollfd watch = {
        .fd = link->fd,
        .events =
            (short)((wanted & READY_READ ? POLLIN : 0) | (wanted & READY_WRITE ? POLLOUT : 0)),
    };
    if (poll(&watch, 1, timeout_ms) <= 0)
        return 0;
    if (watch.revents & ~(POLLIN | POLLOUT))
        return wanted;
    return (watch.revents & POLLIN ? READY_READ : 0U) |
           (watch.revents & POLLOUT ? READY_WRITE : 0U);
}

/* Returns the READY_ flags, or 0 with the link closed and its fault set. */
static unsigned await(Client *client, unsigned wanted)
{
    for (uint64_t now_ns; !interrupt_pending() && !client->is_abandoned &&
                          (now_ns = clock_now_ns()) < client->deadline_ns;) {
        uint64_t left_ms = (client->deadline_ns - now_ns) / NS_PER_MS + 1;
        unsigned ready = poll_link(client->link, wanted, (int)MIN(left_ms, INTERRUPT_POLL_MS));
        if (ready)
            return ready;
    }
    hang_up(client);
    if (client->is_abandoned)
        driver_fail(client->link, FAULT_LOST, "abandoned", "gave up waiting for an answer");
    else
        driver_fail(client->link, FAULT_LOST, "timeout", "no answer within %s",
                    units_duration(allowed_ns(client)).text);
    return 0;
}

static bool finish(Client *client, Step step)
{
    while (step == STEP_READ || step == STEP_WRITE) {
        unsigned ready = await(client, step == STEP_READ ? READY_READ : READY_READ | READY_WRITE);
        step = ready ? client->links->step(client->link, ready) : STEP_FAILED;
    }
    client->last_used_ns = clock_now_ns();
    client->was_refused = step != STEP_DONE && client->link->fault.class == FAULT_UNAVAILABLE;
    return step == STEP_DONE;
}

static bool report(Client *client, GError **error)
{
    const Fault *fault = &client->link->fault;
    /* Replies still on their way would be taken for those of later requests. */
    if (fault->class == FAULT_LOST || client->queued > 0)
        hang_up(client);
    return interrupt_check(error) && error_failed(error, "%s: %s", client->name, fault->message);
}

static bool connect_to_any(Client *client, GError **error)
{
    const Fault *fault = &client->link->fault;
    for (size_t host = 0; host < client->endpoint->host_count; host++) {
        start_deadline(client);
        if (finish(client, client->links->open(client->link, host)))
            return true;
        hang_up(client);
        if (!interrupt_check(error))
            return false;
        if (fault->class == FAULT_FATAL)
            break;
    }
    return error_failed(error, "cannot connect to %s: %s%s", client->name, fault->message,
                        fault->class == FAULT_LOST
                            ? ": check that the server is running and that the URL names it"
                            : "");
}

static bool ensure_connected(Client *client, GError **error)
{
    Link *link = client->link;
    if (link->fd >= 0 && client->queued == 0 && !client->has_prepared &&
        !client->is_in_transaction && clock_now_ns() - client->last_used_ns > REST_NS &&
        poll_link(link, READY_READ, 0))
        hang_up(client);
    return link->fd >= 0 || connect_to_any(client, error);
}

Client *client_open(const Endpoint *endpoint, uint32_t pipeline, uint64_t timeout_ns,
                    GError **error)
{
    g_autoptr(Client) client = g_new0(Client, 1);
    client->endpoint = endpoint;
    client->links = endpoint->driver->links;
    client->name = endpoint_name(endpoint);
    client->timeout_ns = timeout_ns;
    client->pipeline = endpoint->driver->can_pipeline ? pipeline : 1;
    client->queue = g_new(Request, client->pipeline);
    client->link = client->links->create(&(LinkSetup){.endpoint = endpoint,
                                                      .handles = 1,
                                                      .max_values = CLIENT_MAX_VALUES,
                                                      .pipeline = client->pipeline});
    if (!connect_to_any(client, error))
        return NULL;
    client->was_lost = false;
    return g_steal_pointer(&client);
}

void client_free(Client *client)
{
    if (!client)
        return;
    hang_up(client);
    client->links->destroy(client->link);
    g_free(client->queue);
    g_free(client->name);
    g_free(client);
}

void client_set_timeout(Client *client, uint64_t timeout_ns)
{
    client->timeout_ns = timeout_ns;
}

uint64_t client_timeout(const Client *client)
{
    return client->timeout_ns;
}

bool client_was_lost(const Client *client)
{
    return client->was_lost || poll_link(client->link, READY_READ, 0);
}

void client_forget_loss(Client *client)
{
    client->was_lost = false;
}

bool client_was_refused(const Client *client)
{
    return client->was_refused;
}

void client_abandon(Client *client)
{
    client->is_abandoned = true;
}

const Endpoint *client_endpoint(const Client *client)
{
    return client->endpoint;
}

const char *client_name(const Client *client)
{
    return client->name;
}

Link *client_link(Client *client)
{
    return client->link;
}

bool client_wait(Client *client, unsigned ready, GError **error)
{
    start_deadline(client);
    return await(client, ready) || report(client, error);
}

bool client_drain(Client *client, GError **error)
{
    start_deadline(client);
    while (client->queued > 0) {
        client->queued--;
        if (!finish(client, client->links->step(client->link, 0)))
            return report(client, error);
    }
    return true;
}

bool client_queue(Client *client, const Request *request, GError **error)
{
    if (client->queued == client->pipeline && !client_drain(client, error))
        return false;
    if (!ensure_connected(client, error))
        return false;
    StatementKind kind = request->statement->kind;
    if (kind == STATEMENT_BEGIN || kind == STATEMENT_COMMIT || kind == STATEMENT_ROLLBACK)
        client->is_in_transaction = kind == STATEMENT_BEGIN;
    if (client->pipeline == 1) {
        start_deadline(client);
        return finish(client, client->links->send(client->link, request)) || report(client, error);
    }
    client->queue[client->queued] = *request;
    if (client->links->send(client->link, &client->queue[client->queued]) == STEP_FAILED)
        return report(client, error);
    client->queued++;
    return true;
}

bool client_prepare(Client *client, const Request *request, GError **error)
{
    if (!client_drain(client, error) || !ensure_connected(client, error))
        return false;
    start_deadline(client);
    client->has_prepared = finish(client, client->links->prepare(client->link, request));
    return client->has_prepared || report(client, error);
}

bool client_run(Client *client, const Request *request, GError **error)
{
    return client_queue(client, request, error) && client_drain(client, error);
}

static void keep_row(void *rows, size_t columns, const char *const *names, const Value *values)
{
    (void)names;
    GStrv row = g_new0(char *, columns + 1);
    for (size_t i = 0; i < columns; i++) {
        char scratch[VALUE_DIGITS];
        size_t length = 0;
        const char *text =
            values[i].type == VALUE_NULL ? "" : value_to_text(&values[i], scratch, &length);
        row[i] = g_strndup(text, length);
    }
    g_ptr_array_add(rows, row);
}

static GPtrArray *collect_rows(Client *client, Request request, GError **error)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    request.handle = REQUEST_AS_TEXT;
    request.sink = keep_row;
    request.sink_data = rows;
    return client_run(client, &request, error) ? g_steal_pointer(&rows) : NULL;
}

GPtrArray *client_query(Client *client, GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *sql = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    const Segment segment = {sql, strlen(sql), HOLE_NONE};
    const Statement statement = {.segments = &segment, .kind = STATEMENT_OTHER, .source = sql};
    return collect_rows(client, (Request){.statement = &statement}, error);
}

GPtrArray *client_command(Client *client, const char *const *words, GError **error)
{
    uint32_t count = g_strv_length((char **)words);
    g_autofree Value *values = g_new(Value, count);
    for (uint32_t i = 0; i < count; i++)
        values[i] = (Value){VALUE_TEXT, .length = (uint32_t)strlen(words[i]), .text = words[i]};
    const Statement statement = {.kind = STATEMENT_OTHER, .source = words[0]};
    return collect_rows(
        client, (Request){.statement = &statement, .values = values, .value_count = count}, error);
}
