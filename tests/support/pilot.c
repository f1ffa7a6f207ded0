#include "support/pilot.h"

#include "base/clock.h"

#include <poll.h>
#include <string.h>

enum { HANDLES = 64 };

Endpoint *pilot_endpoint(const char *url)
{
    GError *error = NULL;
    Endpoint *endpoint = endpoint_parse(url, &error);
    if (!endpoint || !endpoint_resolve(endpoint, &error))
        g_error("%s", error->message);
    return endpoint;
}

Pilot *pilot_new(const Endpoint *endpoint, uint32_t pipeline)
{
    Pilot *pilot = g_new0(Pilot, 1);
    pilot->links = endpoint->driver->links;
    pilot->link = pilot->links->create(
        &(LinkSetup){endpoint, HANDLES, .max_values = G_N_ELEMENTS(pilot->words), pipeline});
    pilot->is_sql = endpoint->driver->dialect == DIALECT_SQL;
    pilot->rows = g_string_new(NULL);
    pilot->names = g_string_new(NULL);
    return pilot;
}

void pilot_free(Pilot *pilot)
{
    pilot->links->close(pilot->link);
    pilot->links->destroy(pilot->link);
    g_string_free(pilot->rows, true);
    g_string_free(pilot->names, true);
    g_strfreev(pilot->parts);
    g_free(pilot);
}

Step pilot_advance(Pilot *pilot, Step step, int timeout_ms)
{
    struct pollfd watch = {pilot->link->fd, step == STEP_WRITE ? POLLIN | POLLOUT : POLLIN};
    if (poll(&watch, 1, timeout_ms) <= 0)
        return step;
    return pilot->links->step(pilot->link, (watch.revents & ~POLLOUT ? READY_READ : 0U) |
                                               (watch.revents & POLLOUT ? READY_WRITE : 0U));
}

Step pilot_finish(Pilot *pilot, Step step)
{
    uint64_t deadline_ns = clock_now_ns() + 60 * NS_PER_S;
    while (step == STEP_READ || step == STEP_WRITE) {
        if (clock_now_ns() > deadline_ns)
            g_error("the link hangs");
        step = pilot_advance(pilot, step, 1000);
    }
    return step;
}

Step pilot_open(Pilot *pilot)
{
    pilot->handles_used = 0;
    return pilot_finish(pilot, pilot->links->open(pilot->link, 0));
}

static void keep_row(void *data, size_t columns, const char *const *names, const Value *values)
{
    Pilot *pilot = data;
    g_string_truncate(pilot->names, 0);
    for (size_t i = 0; i < columns; i++) {
        char scratch[VALUE_DIGITS];
        size_t length = 1;
        const char *text =
            values[i].type == VALUE_NULL ? "~" : value_to_text(&values[i], scratch, &length);
        g_assert(text[length] == '\0');
        g_string_append_len(pilot->rows, text, (gssize)length);
        g_string_append_c(pilot->rows, i + 1 < columns ? '|' : ';');
        g_string_append_printf(pilot->names, "%s;", names[i]);
    }
}

static StatementKind kind_of(const char *text)
{
    static const char *const verbs[] = {
        [STATEMENT_READ] = "SELECT",       [STATEMENT_WRITE] = "UPDATE",
        [STATEMENT_BEGIN] = "BEGIN",       [STATEMENT_COMMIT] = "COMMIT",
        [STATEMENT_ROLLBACK] = "ROLLBACK",
    };
    for (size_t kind = 0; kind < G_N_ELEMENTS(verbs); kind++)
        if (g_str_has_prefix(text, verbs[kind]))
            return (StatementKind)kind;
    return g_str_has_prefix(text, "INSERT") ? STATEMENT_WRITE : STATEMENT_OTHER;
}

const Request *pilot_request(Pilot *pilot, const char *text, const Value *values)
{
    g_strfreev(pilot->parts);
    pilot->parts = g_strsplit(text, pilot->is_sql ? "?" : " ", -1);
    uint32_t count = g_strv_length(pilot->parts);
    g_assert(count <= G_N_ELEMENTS(pilot->words));
    for (uint32_t i = 0; i < count; i++) {
        const char *part = pilot->parts[i];
        bool is_last = i + 1 == count;
        bool is_value = pilot->is_sql ? !is_last : g_str_equal(part, "?");
        pilot->segments[i] = (Segment){part, strlen(part), is_last ? HOLE_NONE : HOLE_VALUE};
        pilot->words[i] = is_value && values ? *values++ : pilot_text(part);
    }
    pilot->statement = (Statement){pilot->segments, kind_of(text), .source = text};
    pilot->request = (Request){&pilot->statement,
                               REQUEST_AS_TEXT,
                               pilot->words,
                               count - pilot->is_sql,
                               .sink = pilot->skips_rows ? NULL : keep_row,
                               .sink_data = pilot};
    g_string_truncate(pilot->rows, 0);
    return &pilot->request;
}

Step pilot_send(Pilot *pilot, const char *text, const Value *values)
{
    const Request *request = pilot_request(pilot, text, values);
    if (pilot->prepares) {
        g_assert(pilot->handles_used < HANDLES);
        pilot->request.handle = pilot->handles_used++;
        if (pilot_finish(pilot, pilot->links->prepare(pilot->link, request)) == STEP_FAILED)
            return STEP_FAILED;
    }
    return pilot->links->send(pilot->link, request);
}

Step pilot_run(Pilot *pilot, const char *text, const Value *values)
{
    return pilot_finish(pilot, pilot_send(pilot, text, values));
}

Value pilot_text(const char *text)
{
    return (Value){VALUE_TEXT, .length = (uint32_t)strlen(text), .text = text};
}

Value pilot_integer(int64_t integer)
{
    return (Value){VALUE_INT, .integer = integer};
}
