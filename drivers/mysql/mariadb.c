/* MariaDB Connector/C, which runs each call on a coroutine that it leaves when the socket would
 * block. */
#include "mysql/library.h"

#ifdef MARIADB_PACKAGE_VERSION_ID

#include "mysql/link.h"

/* Logging in may load a plugin and do RSA or TLS, and needs the library's roomy default. */
static const size_t QUERY_STACK_BYTES = (size_t)32 << 10;

/* A size of 0 would mean the default. Nothing runs on this one. */
static const size_t NO_STACK_BYTES = 64;

/* It grows to hold the longest row. A longer statement through the library takes more sends. */
static const size_t FIRST_PACKET_BUFFER_BYTES = 1024;

bool mysql_library_start(Endpoint *endpoint, GError **error)
{
    static gsize started;
    if (g_once_init_enter(&started)) {
        mysql_library_init(0, NULL, NULL);
        mysql_options(NULL, MYSQL_OPT_NET_BUFFER_LENGTH, &FIRST_PACKET_BUFFER_BYTES);
        g_once_init_leave(&started, 1);
    }
    return mysql_transport_configure(endpoint, error);
}

const char *mysql_library_name(void)
{
    static char name[64];
    g_snprintf(name, sizeof name, "MariaDB Connector/C %s", mysql_get_client_info());
    return name;
}

void mysql_library_configure(MysqlLink *link)
{
    /* TLS is the transport's job. From 3.4 on, the library would begin its own unasked. */
    mysql_options(&link->mysql, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &(my_bool){false});
    mysql_options(&link->mysql, MYSQL_OPT_SSL_ENFORCE, &(my_bool){false});
    mysql_options(&link->mysql, MYSQL_OPT_NONBLOCK, NULL);
    link->is_lean = false;
}

/* Most connections never call the library again once they have prepared their statements. Its
 * stack and buffer, which are half of their memory, can then serve the next one to open. */
static void set_lean(MysqlLink *link, bool is_lean)
{
    const size_t *stack_bytes = link->wire.tls ? NULL : &QUERY_STACK_BYTES;
    if (mysql_options(&link->mysql, MYSQL_OPT_NONBLOCK, is_lean ? &NO_STACK_BYTES : stack_bytes))
        g_error("out of memory for a connection's stack");
    mysql_transport_keep_cache(link, !is_lean);
    link->is_lean = is_lean;
}

static int connect_to_server(MysqlLink *link, int events)
{
    const Endpoint *endpoint = link->endpoint;
    MYSQL *mysql = &link->mysql;
    MYSQL *connected = NULL;
    const char *host = link->host->address;
    int wait = link->is_waiting
                   ? mysql_real_connect_cont(&connected, mysql, events)
                   : mysql_real_connect_start(
                         &connected, mysql, endpoint->socket ? NULL : host, mysql_link_user(link),
                         endpoint->password ? endpoint->password : "", endpoint->database,
                         link->host->port, endpoint->socket, MYSQL_LINK_FLAGS);
    link->outcome = !connected;
    if (!wait && !connected)
        return 0;
    link->base.fd = mysql_get_socket(mysql);
    return wait;
}

static int begin(MysqlLink *link)
{
    int *outcome = &link->outcome;
    switch (link->call) {
    case CALL_CONNECT:
        return connect_to_server(link, 0);
    case CALL_QUERY:
        return mysql_real_query_start(outcome, &link->mysql, link->text->str, link->text->len);
    case CALL_QUERY_ROW:
        if (!mysql_transport_holds_row(link))
            return mysql_fetch_row_start(&link->row, link->result);
        link->row = mysql_fetch_row(link->result);
        break;
    case CALL_QUERY_MORE:
        return mysql_next_result_start(outcome, &link->mysql);
    case CALL_PREPARE:
        return mysql_stmt_prepare_start(outcome, link->statement, link->text->str, link->text->len);
    case CALL_EXECUTE:
        return mysql_stmt_execute_start(outcome, link->statement);
    case CALL_EXECUTE_ROW:
        if (!mysql_transport_holds_row(link))
            return mysql_stmt_fetch_start(outcome, link->statement);
        *outcome = mysql_stmt_fetch(link->statement);
        break;
    case CALL_EXECUTE_MORE:
        return mysql_stmt_next_result_start(outcome, link->statement);
    case CALL_DIRECT:
    case CALL_NONE:
        break;
    }
    return 0;
}

static int resume(MysqlLink *link, int events)
{
    int *outcome = &link->outcome;
    switch (link->call) {
    case CALL_CONNECT:
        return connect_to_server(link, events);
    case CALL_QUERY:
        return mysql_real_query_cont(outcome, &link->mysql, events);
    case CALL_QUERY_ROW:
        return mysql_fetch_row_cont(&link->row, link->result, events);
    case CALL_QUERY_MORE:
        return mysql_next_result_cont(outcome, &link->mysql, events);
    case CALL_PREPARE:
        return mysql_stmt_prepare_cont(outcome, link->statement, events);
    case CALL_EXECUTE:
        return mysql_stmt_execute_cont(outcome, link->statement, events);
    case CALL_EXECUTE_ROW:
        return mysql_stmt_fetch_cont(outcome, link->statement, events);
    case CALL_EXECUTE_MORE:
        return mysql_stmt_next_result_cont(outcome, link->statement, events);
    case CALL_DIRECT:
    case CALL_NONE:
        break;
    }
    return 0;
}

Step mysql_library_call(MysqlLink *link, unsigned ready)
{
    int events =
        (ready & READY_READ ? MYSQL_WAIT_READ : 0) | (ready & READY_WRITE ? MYSQL_WAIT_WRITE : 0);
    if (link->is_lean)
        set_lean(link, false);
    int wait = link->is_waiting ? resume(link, events) : begin(link);
    if (!wait && !link->outcome && (link->call == CALL_CONNECT || link->call == CALL_PREPARE))
        set_lean(link, true);
    if (!wait)
        return STEP_DONE;
    return wait & MYSQL_WAIT_WRITE || link->is_sending ? STEP_WRITE : STEP_READ;
}

void mysql_library_close(MysqlLink *link)
{
    /* A coroutine that was just dropped would leak what it holds. Told of a time-out, it unwinds.
     */
    while (link->is_waiting)
        link->is_waiting = resume(link, MYSQL_WAIT_TIMEOUT) != 0;
    /* mysql_close() forgets to free this option. */
    mysql_options(&link->mysql, MYSQL_SERVER_PUBLIC_KEY, NULL);
    /* It only says goodbye, and our transport never waits to send. */
    mysql_close(&link->mysql);
}

const char *mysql_library_cipher(MysqlLink *link)
{
    return link->wire.tls ? SSL_get_cipher_name(link->wire.tls) : NULL;
}

size_t mysql_library_escape(MysqlLink *link, char *out, const char *bytes, size_t length)
{
    return mysql_real_escape_string(&link->mysql, out, bytes, length);
}

#endif
