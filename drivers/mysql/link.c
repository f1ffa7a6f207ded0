/* An operation is a chain of library calls. When one ends, its entry in `sequels` takes the result
 * and names the next. Rows are read one by one, and neither kept nor converted unless asked for. */
#include "mysql/link.h"
#include "mysql/direct.h"
#include "mysql/library.h"
#include "mysql/mysql_driver.h"
#include "sql_text.h"

#include <errno.h>
#include <sys/socket.h>

enum { CANNOT_BE_PREPARED = 1295 };

static Step then(MysqlLink *link, MysqlCall call)
{
    link->call = call;
    return STEP_DONE;
}

static bool is_procedure_call(const MysqlLink *link)
{
    return link->request &&
           g_ascii_strncasecmp(link->request->statement->segments[0].text, "CALL", 4) == 0;
}

static Step fail(MysqlLink *link)
{
    /* An error carries no status, and a procedure may have begun a transaction before it. */
    link->may_be_in_transaction |= is_procedure_call(link);
    mysql_fault_report(link);
    link->base.fault.ran_in_part =
        link->has_committed ||
        (link->call == CALL_QUERY_MORE && !(link->mysql.server_status & SERVER_STATUS_IN_TRANS));
    return STEP_FAILED;
}

static Step turn_autocommit_on(MysqlLink *link)
{
    link->request = NULL;
    link->statement = NULL;
    g_string_assign(link->text, "SET autocommit = 1");
    return then(link, CALL_QUERY);
}

/* Autocommit is set only where it is off, which saves most connections a round trip. */
static Step after_connect(MysqlLink *link)
{
    if (link->outcome)
        return fail(link);
    return link->mysql.server_status & SERVER_STATUS_AUTOCOMMIT ? then(link, CALL_NONE)
                                                                : turn_autocommit_on(link);
}

/* The server's init_connect runs after the login, so its effect first shows in a later reply. */
G_GNUC_NO_INLINE static Step after_reply_without_autocommit(MysqlLink *link)
{
    const Statement *statement = link->request ? link->request->statement : NULL;
    if (!statement || link->base.defers_commit)
        return then(link, CALL_NONE);
    /* Turning it on commits, which must wait for the end of an explicit transaction. */
    link->is_in_block = statement->kind == STATEMENT_BEGIN ||
                        (link->is_in_block && link->mysql.server_status & SERVER_STATUS_IN_TRANS);
    /* A scenario may turn it off on purpose. */
    link->base.defers_commit =
        strcasestr(link->statement ? statement->source : link->text->str, "autocommit");
    return link->is_in_block || link->base.defers_commit ? then(link, CALL_NONE)
                                                         : turn_autocommit_on(link);
}

static Step after_last_result(MysqlLink *link)
{
    if (G_UNLIKELY(!(link->mysql.server_status & SERVER_STATUS_AUTOCOMMIT)))
        return after_reply_without_autocommit(link);
    link->base.defers_commit = false;
    return then(link, CALL_NONE);
}

static Step after_text_result(MysqlLink *link)
{
    return mysql_more_results(&link->mysql) ? then(link, CALL_QUERY_MORE) : after_last_result(link);
}

static Step after_query(MysqlLink *link)
{
    if (link->outcome)
        return fail(link);
    if (mysql_field_count(&link->mysql) > 0) {
        link->result = mysql_use_result(&link->mysql);
        return link->result ? then(link, CALL_QUERY_ROW) : fail(link);
    }
    /* A procedure's last result only repeats the count of its last statement. */
    if (link->call == CALL_QUERY || !is_procedure_call(link))
        link->base.rows += mysql_affected_rows(&link->mysql);
    link->has_written |= mysql_affected_rows(&link->mysql) > 0;
    link->has_committed |=
        link->has_written && !(link->mysql.server_status & SERVER_STATUS_IN_TRANS);
    return after_text_result(link);
}

static Step after_query_row(MysqlLink *link)
{
    if (link->row) {
        link->base.rows++;
        if (link->request && link->request->sink)
            mysql_values_deliver_text(link);
        return STEP_DONE;
    }
    g_clear_pointer(&link->result, mysql_free_result);
    return mysql_errno(&link->mysql) ? fail(link) : after_text_result(link);
}

static Step after_prepare(MysqlLink *link)
{
    /* MySQL prepares no BEGIN, among others. The empty handle is freed without sending anything. */
    if (link->outcome && mysql_stmt_errno(link->statement) == CANNOT_BE_PREPARED) {
        g_clear_pointer(&link->handles[link->handle], mysql_stmt_close);
        return then(link, CALL_NONE);
    }
    if (link->outcome)
        return fail(link);
    if (mysql_stmt_param_count(link->statement) != link->placeholders)
        return driver_fail(&link->base, FAULT_FATAL, "placeholder",
                           "the server finds %lu parameters in a statement that has %u values: "
                           "write each as :name, not as ?",
                           mysql_stmt_param_count(link->statement), link->placeholders);
    return then(link, CALL_NONE);
}

static Step after_binary_result(MysqlLink *link)
{
    return mysql_more_results(&link->mysql) ? then(link, CALL_EXECUTE_MORE)
                                            : after_last_result(link);
}

static Step after_execute(MysqlLink *link)
{
    if (link->outcome)
        return fail(link);
    if (mysql_field_count(&link->mysql) > 0)
        return then(link, CALL_EXECUTE_ROW);
    if (link->call == CALL_EXECUTE)
        link->base.rows = mysql_affected_rows(&link->mysql);
    return after_binary_result(link);
}

static Step after_execute_row(MysqlLink *link)
{
    if (link->outcome == MYSQL_NO_DATA)
        return after_binary_result(link);
    if (link->outcome)
        return fail(link);
    link->base.rows++;
    if (link->request->sink)
        mysql_values_deliver_binary(link);
    return STEP_DONE;
}

static Step (*const sequels[])(MysqlLink *link) = {
    [CALL_CONNECT] = after_connect,         [CALL_QUERY] = after_query,
    [CALL_QUERY_ROW] = after_query_row,     [CALL_QUERY_MORE] = after_query,
    [CALL_PREPARE] = after_prepare,         [CALL_EXECUTE] = after_execute,
    [CALL_EXECUTE_ROW] = after_execute_row, [CALL_EXECUTE_MORE] = after_execute,
};

static Step advance(MysqlLink *link, unsigned ready)
{
    while (link->call != CALL_NONE) {
        Step step = mysql_library_call(link, ready);
        link->is_waiting = step != STEP_DONE;
        if (link->is_waiting)
            return step;
        if (sequels[link->call](link) == STEP_FAILED) {
            link->call = CALL_NONE;
            return STEP_FAILED;
        }
    }
    return STEP_DONE;
}

static Step advance_directly(MysqlLink *link)
{
    Step step = mysql_direct_step(link);
    if (step != STEP_DONE)
        return step;
    after_last_result(link);
    return G_LIKELY(link->call == CALL_NONE) ? STEP_DONE : advance(link, 0);
}

static inline Step start(MysqlLink *link, MysqlCall call, const Request *request,
                         MYSQL_STMT *statement)
{
    link->call = call;
    link->request = request;
    link->statement = statement;
    link->base.rows = 0;
    link->has_written = link->has_committed = false;
    if (call == CALL_EXECUTE)
        mysql_values_bind_types(link);
    if (request && mysql_direct_begin(link)) {
        link->call = CALL_DIRECT;
        return mysql_direct_flush(link);
    }
    if (call == CALL_EXECUTE)
        mysql_values_bind(link);
    link->wire.turn = WIRE_NO_READ;
    return advance(link, 0);
}

static Link *link_create(const LinkSetup *setup)
{
    MysqlLink *link = g_new0(MysqlLink, 1);
    link->base.fd = link->wire.fd = -1;
    link->endpoint = setup->endpoint;
    link->tls = mysql_login_tls(setup->endpoint);
    link->handle_count = setup->handles;
    link->handles = g_new0(MYSQL_STMT *, setup->handles);
    link->text = g_string_new(NULL);
    link->wire.out = g_string_new(NULL);
    return &link->base;
}

static void link_close(Link *base)
{
    MysqlLink *link = (MysqlLink *)base;
    if (!link->is_open)
        return;
    /* First, so that freeing the rest can neither read from the server nor write to it. */
    mysql_library_close(link);
    if (link->result)
        link->result->handle = NULL;
    g_clear_pointer(&link->result, mysql_free_result);
    for (uint32_t i = 0; i < link->handle_count; i++)
        g_clear_pointer(&link->handles[i], mysql_stmt_close);
    SSL_free(link->wire.tls);
    wire_reset(&link->wire, -1, NULL);
    link->call = CALL_NONE;
    link->is_sending = false;
    link->is_open = link->is_waiting = link->may_be_in_transaction = link->was_refused_tls = false;
    link->is_in_block = base->defers_commit = false;
    base->fd = -1;
}

static Step link_open(Link *base, size_t host)
{
    MysqlLink *link = (MysqlLink *)base;
    link_close(base);
    if (!mysql_init(&link->mysql))
        return driver_fail(base, FAULT_FATAL, "memory", "out of memory: lower --threads");
    link->is_open = true;
    link->host = &link->endpoint->hosts[host];

    /* Left to itself, the library takes localhost for the socket. */
    unsigned protocol = link->endpoint->socket ? MYSQL_PROTOCOL_SOCKET : MYSQL_PROTOCOL_TCP;
    mysql_options(&link->mysql, MYSQL_OPT_PROTOCOL, &protocol);
    mysql_options(&link->mysql, MYSQL_SET_CHARSET_NAME, "utf8mb4");
    /* Neither a scenario nor a server may have this machine's files read. */
    mysql_options(&link->mysql, MYSQL_OPT_LOCAL_INFILE, &(unsigned){0});
    mysql_link_pass_option(link, MYSQL_PUBLIC_KEY_OPTION, MYSQL_SERVER_PUBLIC_KEY);
    mysql_link_pass_option(link, "default-auth", MYSQL_DEFAULT_AUTH);
    mysql_link_pass_option(link, "plugin-dir", MYSQL_PLUGIN_DIR);
    if (mysql_login_compresses(link->endpoint))
        mysql_options(&link->mysql, MYSQL_OPT_COMPRESS, NULL);
    mysql_library_configure(link);
    return start(link, CALL_CONNECT, NULL, NULL);
}

static Step link_prepare(Link *base, const Request *request)
{
    MysqlLink *link = (MysqlLink *)base;
    if (mysql_driver.text_only)
        return driver_fail(base, FAULT_FATAL, "prepare", "%s", mysql_driver.text_only);
    link->handle = (uint32_t)request->handle;
    link->placeholders = sql_text_with_placeholders(link->text, request, SQL_QUESTION_MARKS);
    if (!link->handles[link->handle])
        link->handles[link->handle] = mysql_stmt_init(&link->mysql);
    if (!link->handles[link->handle])
        return driver_fail(base, FAULT_FATAL, "memory", "out of memory: lower --threads");
    return start(link, CALL_PREPARE, NULL, link->handles[link->handle]);
}

static void quote(void *link, GString *text, const char *bytes, size_t length)
{
    size_t end = text->len;
    char *out = g_string_set_size(text, end + 2 * length + 2)->str;
    out[end++] = '\'';
    end += mysql_library_escape(link, out + end, bytes, length);
    out[end++] = '\'';
    g_string_truncate(text, end);
}

static Step link_send(Link *base, const Request *request)
{
    MysqlLink *link = (MysqlLink *)base;
    if (request->handle != REQUEST_AS_TEXT && link->handles[request->handle])
        return start(link, CALL_EXECUTE, request, link->handles[request->handle]);
    sql_text_with_literals(link->text, request, quote, link);
    return start(link, CALL_QUERY, request, NULL);
}

static Step link_rollback(Link *base)
{
    MysqlLink *link = (MysqlLink *)base;
    /* Without autocommit, the statement that failed may itself have begun a transaction. */
    unsigned status = link->mysql.server_status;
    if (!(status & SERVER_STATUS_IN_TRANS) && status & SERVER_STATUS_AUTOCOMMIT &&
        !link->may_be_in_transaction)
        return STEP_DONE;
    link->may_be_in_transaction = link->is_in_block = false;
    g_string_assign(link->text, "ROLLBACK");
    return start(link, CALL_QUERY, NULL, NULL);
}

static Step link_step(Link *base, unsigned ready)
{
    MysqlLink *link = (MysqlLink *)base;
    link->wire.turn = ready & READY_READ ? WIRE_READ : WIRE_NO_READ;
    if (G_LIKELY(link->call == CALL_DIRECT))
        return advance_directly(link);
    if (link->call != CALL_NONE)
        return advance(link, ready);
    /* On an idle connection, a server sends only the error with which it disconnects. */
    char byte;
    if (!(ready & READY_READ) ||
        (recv(base->fd, &byte, 1, MSG_PEEK | MSG_DONTWAIT) < 0 && errno == EAGAIN))
        return STEP_READ;
    return driver_fail(base, FAULT_LOST, "2006", "the server closed the connection");
}

static Step link_wait(Link *base)
{
    MysqlLink *link = (MysqlLink *)base;
    bool is_on_wire = link->wire.fd >= 0 && link->call != CALL_NONE;
    if (!is_on_wire || !wire_begin_wait(&link->wire))
        return STEP_READ;
    return link->call == CALL_DIRECT ? advance_directly(link) : advance(link, READY_READ);
}

static void link_destroy(Link *base)
{
    MysqlLink *link = (MysqlLink *)base;
    link_close(base);
    mysql_values_free(link->sink_row);
    g_string_free(link->text, TRUE);
    g_string_free(link->wire.out, TRUE);
    g_free(link->handles);
    g_free(link);
}

const DriverLinks mysql_links = {
    .create = link_create,
    .open = link_open,
    .prepare = link_prepare,
    .send = link_send,
    .rollback = link_rollback,
    .step = link_step,
    .wait = link_wait,
    .close = link_close,
    .destroy = link_destroy,
};
