#include "mysql/link.h"

#ifdef MARIADB_PACKAGE_VERSION_ID

#include "tls_context.h"

#include <errno.h>
#include <ma_pvio.h>
#include <openssl/x509v3.h>
#include <stdlib.h>

/* As in <mysql/client_plugin.h>, which needs a header that the library does not install. */
enum { SOCKET_PLUGIN_TYPE = 101, SOCKET_PLUGIN_MAJOR_VERSION = 1 };
typedef struct {
    struct st_mysql_client_plugin header;
    PVIO_METHODS *methods;
} SocketPlugin;

/* The request for TLS is the start of the login packet, which begins with the capabilities. */
enum { TLS_REQUEST_BYTES = 32, SEQUENCE_AT = MYSQL_HEADER_BYTES - 1 };

static const PVIO_METHODS *original;

static MysqlLink *link_of(MYSQL *mysql)
{
    return (MysqlLink *)(void *)((char *)mysql - offsetof(MysqlLink, mysql));
}

static ssize_t fail_with(int number)
{
    errno = number;
    return -1;
}

static size_t unread_bytes(const MARIADB_PVIO *pvio)
{
    return pvio->cache ? (size_t)MAX(pvio->cache + pvio->cache_size - pvio->cache_pos, 0) : 0;
}

static bool flush(MysqlLink *link)
{
    Step step = wire_flush(&link->wire);
    link->is_sending = step == STEP_WRITE;
    return step != STEP_FAILED;
}

static ssize_t receive(MARIADB_PVIO *pvio, uchar *buffer, size_t length)
{
    MysqlLink *link = link_of(pvio->mysql);
    Wire *wire = &link->wire;
    if (!flush(link))
        return fail_with(ECONNRESET);
    /* Sending carries the handshake on. If a read ended it, the login would stay unsent. */
    if (wire->tls && !SSL_is_init_finished(wire->tls))
        return fail_with(EAGAIN);
    ssize_t count = wire_read(wire, buffer, length);
    return count > 0 ? count : fail_with(count == 0 ? EAGAIN : ECONNRESET);
}

static TlsCheck check_of(const Endpoint *endpoint)
{
    if (mysql_login_tls(endpoint) == TLS_VERIFY_IDENTITY)
        return TLS_CHECK_NAME;
    return mysql_login_has_ca(endpoint) ? TLS_CHECK_CA : TLS_CHECK_NOTHING;
}

/* As for MySQL's own clients, a certificate may give an address as its common name. */
static int accept_address_as_name(int is_good, X509_STORE_CTX *store)
{
    if (X509_STORE_CTX_get_error(store) != X509_V_ERR_IP_ADDRESS_MISMATCH)
        return is_good;
    const SSL *session = X509_STORE_CTX_get_ex_data(store, SSL_get_ex_data_X509_STORE_CTX_idx());
    const MysqlLink *link = SSL_get_app_data(session);
    if (X509_check_host(X509_STORE_CTX_get0_cert(store), link->host->name, 0,
                        X509_CHECK_FLAG_NO_WILDCARDS, NULL) != 1)
        return false;
    X509_STORE_CTX_set_error(store, X509_V_OK);
    return true;
}

static SSL *new_session(MysqlLink *link)
{
    SSL *session = tls_session_new(link->endpoint, link->host->name, check_of(link->endpoint));
    SSL_set_app_data(session, link);
    SSL_set_verify(session, SSL_get_verify_mode(session), accept_address_as_name);
    SSL_set_mode(session, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
    SSL_set_read_ahead(session, true); /* or each record would take two reads */
    SSL_set_fd(session, link->wire.fd);
    return session;
}

static uint8_t *queue(Wire *wire, const uchar *bytes, size_t length)
{
    uint8_t *copy = wire_reserve(wire->out, length);
    wire_commit(wire->out, wire_put(copy, bytes, length));
    return copy;
}

static uint8_t *queue_asking_for_tls(Wire *wire, const uchar *login, size_t length)
{
    uint8_t *copy = queue(wire, login, length);
    copy[MYSQL_HEADER_BYTES + 1] |= CLIENT_SSL >> 8;
    return copy;
}

/* Sends the request for TLS, and queues the library's login packet to follow the handshake. */
static bool begin_tls(MysqlLink *link, MARIADB_PVIO *pvio, const uchar *login, size_t length)
{
    /* Whatever came after the greeting would later pass for the encrypted reply. */
    Wire *wire = &link->wire;
    if (length < MYSQL_HEADER_BYTES + TLS_REQUEST_BYTES || unread_bytes(pvio) > 0)
        return false;
    uint8_t *request = queue_asking_for_tls(wire, login, MYSQL_HEADER_BYTES + TLS_REQUEST_BYTES);
    memcpy(request, (uint8_t[]){TLS_REQUEST_BYTES, 0, 0}, SEQUENCE_AT);
    if (wire_flush(wire) != STEP_READ)
        return false;

    wire->tls = new_session(link);
    queue_asking_for_tls(wire, login, length)[SEQUENCE_AT]++;
    link->mysql.net.pkt_nr++;
    /* This tells the login plugins that a password is safe to send. */
    link->mysql.options.use_ssl = true;
    return true;
}

/* It takes everything at once. What the socket does not is sent while the library waits to read. */
static ssize_t transmit(MARIADB_PVIO *pvio, const uchar *buffer, size_t length)
{
    MysqlLink *link = link_of(pvio->mysql);
    bool is_offered = link->mysql.server_capabilities & CLIENT_SSL;
    if (link->wire.tls || link->tls == TLS_DISABLED ||
        (link->tls == TLS_PREFERRED && !is_offered)) {
        queue(&link->wire, buffer, length);
    } else if (!is_offered || !begin_tls(link, pvio, buffer, length)) {
        link->was_refused_tls = !is_offered;
        return fail_with(EPERM);
    }
    return flush(link) ? (ssize_t)length : fail_with(ECONNRESET);
}

static my_bool connect_wire(MARIADB_PVIO *pvio, MA_PVIO_CINFO *server)
{
    /* The original ends by making the socket block, and does not go through the table for that. */
    return (my_bool)(original->connect(pvio, server) || original->blocking(pvio, 0, NULL) < 0 ||
                     original->get_handle(pvio, &link_of(server->mysql)->wire.fd));
}

static int never_block(MARIADB_PVIO *pvio, my_bool block, my_bool *did_block)
{
    (void)block;
    return original->blocking(pvio, 0, did_block);
}

static gpointer install(G_GNUC_UNUSED gpointer unused)
{
    static PVIO_METHODS ours;
    MYSQL *mysql = mysql_init(NULL);
    SocketPlugin *plugin =
        (SocketPlugin *)mysql_client_find_plugin(mysql, "pvio_socket", SOCKET_PLUGIN_TYPE);
    mysql_close(mysql);
    if (!plugin || plugin->header.interface_version >> 8 != SOCKET_PLUGIN_MAJOR_VERSION)
        return NULL;
    original = plugin->methods;
    ours = *original;
    ours.read = ours.async_read = receive;
    ours.write = ours.async_write = transmit;
    ours.connect = connect_wire;
    ours.blocking = never_block;
    return plugin->methods = &ours;
}

bool mysql_transport_configure(Endpoint *endpoint, GError **error)
{
    static const TlsOptions options = {"ssl-ca",  "ssl-capath",  "ssl-cert",   "ssl-key",
                                       "ssl-crl", "ssl-crlpath", "ssl-cipher", "tls-version"};
    static GOnce installed = G_ONCE_INIT;
    if (!g_once(&installed, install, NULL))
        return error_failed(error,
                            "MariaDB Connector/C %s has a socket interface that loadline does not "
                            "know: use version 3 of that library",
                            mysql_get_client_info());
    return mysql_login_tls(endpoint) == TLS_DISABLED ||
           tls_configure(endpoint, &options, check_of(endpoint), error);
}

void mysql_transport_keep_cache(MysqlLink *link, bool is_wanted)
{
    MARIADB_PVIO *pvio = link->mysql.net.pvio;
    if (!pvio || unread_bytes(pvio) > 0)
        return;
    free(pvio->cache);
    pvio->cache = pvio->cache_pos = is_wanted ? malloc(PVIO_READ_AHEAD_CACHE_SIZE) : NULL;
    pvio->cache_size = 0;
}

bool mysql_transport_holds_row(const MysqlLink *link)
{
    enum { ERROR_MARK = 0xff };
    const MARIADB_PVIO *pvio = link->mysql.net.pvio;
    if (!pvio || link->mysql.net.compress || unread_bytes(pvio) <= MYSQL_HEADER_BYTES)
        return false;
    const uchar *packet = pvio->cache_pos;
    size_t length = (size_t)(packet[0] | packet[1] << 8 | packet[2] << 16);
    /* After a progress report, which looks like an error, the library reads on. */
    return unread_bytes(pvio) >= MYSQL_HEADER_BYTES + length &&
           packet[MYSQL_HEADER_BYTES] != ERROR_MARK;
}

#endif
