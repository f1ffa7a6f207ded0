/* Oracle's libmysqlclient, whose non-blocking calls are repeated until they end. It has none for
 * prepared statements. */
#include "mysql/library.h"

#ifndef MARIADB_PACKAGE_VERSION_ID

#include "tls_context.h"

#include <errno.h>
#include <sys/socket.h>

bool mysql_library_start(Endpoint *endpoint, GError **error)
{
    if (mysql_login_compresses(endpoint))
        return error_usage(error, "Oracle's libmysqlclient cannot compress without blocking: turn "
                                  "compression off, or build loadline on MariaDB Connector/C");
    if (mysql_login_has_crl(endpoint) && mysql_login_tls(endpoint) < TLS_VERIFY_CA)
        return error_usage(error, "Oracle's libmysqlclient reads a revocation list only with "
                                  "ssl-mode=VERIFY_CA or VERIFY_IDENTITY");
    mysql_library_init(0, NULL, NULL);
    /* Only to learn which versions of TLS the list has ciphers for. */
    static const TlsOptions options = {.ciphers = "ssl-cipher", .versions = "tls-version"};
    return !endpoint_option(endpoint, "ssl-cipher") ||
           tls_configure(endpoint, &options, TLS_CHECK_NOTHING, error);
}

const char *mysql_library_name(void)
{
    static char name[64];
    g_snprintf(name, sizeof name, "libmysqlclient %s", mysql_get_client_info());
    return name;
}

static void pass_ciphers(MysqlLink *link)
{
    SSL_CTX *allowed = link->endpoint->tls;
    if (SSL_CTX_get_min_proto_version(allowed) < TLS1_3_VERSION)
        mysql_link_pass_option(link, "ssl-cipher", MYSQL_OPT_SSL_CIPHER);
    else
        mysql_options(&link->mysql, MYSQL_OPT_TLS_VERSION, "TLSv1.3");
    if (SSL_CTX_get_max_proto_version(allowed) == TLS1_3_VERSION)
        mysql_link_pass_option(link, "ssl-cipher", MYSQL_OPT_TLS_CIPHERSUITES);
    else
        mysql_options(&link->mysql, MYSQL_OPT_TLS_VERSION, "TLSv1.2");
}

void mysql_library_configure(MysqlLink *link)
{
    static const unsigned modes[] = {
        [TLS_DISABLED] = SSL_MODE_DISABLED,
        [TLS_PREFERRED] = SSL_MODE_PREFERRED,
        [TLS_REQUIRED] = SSL_MODE_REQUIRED,
        [TLS_VERIFY_CA] = SSL_MODE_VERIFY_CA,
        [TLS_VERIFY_IDENTITY] = SSL_MODE_VERIFY_IDENTITY,
    };
    mysql_link_pass_option(link, "ssl-ca", MYSQL_OPT_SSL_CA);
    mysql_link_pass_option(link, "ssl-capath", MYSQL_OPT_SSL_CAPATH);
    mysql_link_pass_option(link, "ssl-cert", MYSQL_OPT_SSL_CERT);
    mysql_link_pass_option(link, "ssl-key", MYSQL_OPT_SSL_KEY);
    mysql_link_pass_option(link, "ssl-crl", MYSQL_OPT_SSL_CRL);
    mysql_link_pass_option(link, "ssl-crlpath", MYSQL_OPT_SSL_CRLPATH);
    mysql_link_pass_option(link, "tls-version", MYSQL_OPT_TLS_VERSION);
    if (link->endpoint->tls)
        pass_ciphers(link);
    mysql_options(&link->mysql, MYSQL_OPT_SSL_MODE, &modes[link->tls]);
    mysql_options(&link->mysql, MYSQL_OPT_GET_SERVER_PUBLIC_KEY, &(bool){true});
}

static enum net_async_status connect_to_server(MysqlLink *link)
{
    const Endpoint *endpoint = link->endpoint;
    const char *host = link->tls == TLS_VERIFY_IDENTITY ? link->host->name : link->host->address;
    enum net_async_status status = mysql_real_connect_nonblocking(
        &link->mysql, endpoint->socket ? NULL : host, mysql_link_user(link),
        endpoint->password ? endpoint->password : "", endpoint->database, link->host->port,
        endpoint->socket, MYSQL_LINK_FLAGS);
    if (status != NET_ASYNC_ERROR)
        link->base.fd = link->mysql.net.fd;
    return status;
}

Step mysql_library_call(MysqlLink *link, unsigned ready)
{
    (void)ready;
    MYSQL *mysql = &link->mysql;
    enum net_async_status status = NET_ASYNC_ERROR;
    errno = 0;
    if (link->call == CALL_CONNECT) {
        status = connect_to_server(link);
    } else if (link->call == CALL_QUERY_ROW) {
        status = mysql_fetch_row_nonblocking(link->result, &link->row);
    } else if (link->call == CALL_QUERY_MORE) {
        status = mysql_next_result_nonblocking(mysql);
    } else if (link->call == CALL_QUERY) {
        /* No call says what it waits for, so sending is one of its own; the other then takes up
         * the same query at its reply. */
        if (!link->is_waiting || link->is_sending) {
            status = mysql_send_query_nonblocking(mysql, link->text->str, link->text->len);
            link->is_sending = status == NET_ASYNC_NOT_READY;
            if (status != NET_ASYNC_ERROR)
                return link->is_sending ? STEP_WRITE : STEP_READ;
        } else {
            status = mysql_real_query_nonblocking(mysql, link->text->str, link->text->len);
        }
    }
    link->outcome = status == NET_ASYNC_ERROR;
    if (status != NET_ASYNC_NOT_READY)
        return STEP_DONE;
    /* It also pauses while TCP connects, and between the steps of a login with nothing to read. */
    return errno == EAGAIN ? STEP_READ : STEP_WRITE;
}

void mysql_library_close(MysqlLink *link)
{
    /* Its farewell to the server could block. */
    if (link->is_waiting)
        shutdown(link->base.fd, SHUT_RDWR);
    mysql_close(&link->mysql);
}

const char *mysql_library_cipher(MysqlLink *link)
{
    return mysql_get_ssl_cipher(&link->mysql);
}

size_t mysql_library_escape(MysqlLink *link, char *out, const char *bytes, size_t length)
{
    return mysql_real_escape_string_quote(&link->mysql, out, bytes, length, '\'');
}

#endif
