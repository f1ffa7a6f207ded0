#include "mysql/transport.h"

#if defined(MARIADB_PACKAGE_VERSION_ID) && MARIADB_PACKAGE_VERSION_ID >= 30100 &&                  \
    MARIADB_PACKAGE_VERSION_ID < 30500

#include <errno.h>
#include <ma_pvio.h>
#include <stdlib.h>

/* As in <mysql/client_plugin.h>, which needs a header that the library does not install. */
enum { SOCKET_PLUGIN_TYPE = 101 };
typedef struct {
    struct st_mysql_client_plugin header;
    PVIO_METHODS *methods;
} SocketPlugin;

static const PVIO_METHODS *original;

static MysqlLink *link_of(MYSQL *mysql)
{
    return (MysqlLink *)(void *)((char *)mysql - offsetof(MysqlLink, mysql));
}

/* One read for each report also keeps a long result from starving the loop's other links. */
static ssize_t read_if_ready(MARIADB_PVIO *pvio, uchar *buffer, size_t length)
{
    MysqlLink *link = link_of(pvio->mysql);
    if (!link->may_read) {
        errno = EAGAIN;
        return -1;
    }
    link->may_read = false;
    return original->async_read(pvio, buffer, length);
}

static ssize_t write_if_safe(MARIADB_PVIO *pvio, const uchar *buffer, size_t length)
{
    MysqlLink *link = link_of(pvio->mysql);
    /* By its first write the library has dropped this flag if the server lacks it. */
    if (link->tls >= TLS_REQUIRED && !(link->mysql.client_flag & CLIENT_SSL)) {
        link->was_refused_tls = true;
        errno = EPERM;
        return -1;
    }
    return original->async_write(pvio, buffer, length);
}

/* The library has zeroed its read-ahead buffer, and so made all of it resident. Most replies need
 * one page. The zeroed one is freed last, for the next connection to zero again. */
static void swap_for_untouched_cache(MARIADB_PVIO *pvio)
{
    uchar *untouched = malloc(PVIO_READ_AHEAD_CACHE_SIZE);
    if (!untouched)
        return;
    free(pvio->cache);
    pvio->cache = pvio->cache_pos = untouched;
}

static my_bool connect_to_address(MARIADB_PVIO *pvio, MA_PVIO_CINFO *server)
{
    swap_for_untouched_cache(pvio);
    MA_PVIO_CINFO resolved = *server;
    if (server->type == PVIO_TYPE_SOCKET)
        resolved.host = link_of(server->mysql)->host->address;
    /* The original ends by making the socket block, and does not go through the table for that. */
    return (my_bool)(original->connect(pvio, &resolved) || original->blocking(pvio, 0, NULL) < 0);
}

static int never_block(MARIADB_PVIO *pvio, my_bool block, my_bool *did_block)
{
    (void)block;
    return original->blocking(pvio, 0, did_block);
}

bool mysql_transport_install(void)
{
    static PVIO_METHODS wrapped;
    if (mysql_get_client_version() / 100 != MARIADB_PACKAGE_VERSION_ID / 100)
        return false;

    MYSQL *mysql = mysql_init(NULL);
    SocketPlugin *plugin =
        (SocketPlugin *)mysql_client_find_plugin(mysql, "pvio_socket", SOCKET_PLUGIN_TYPE);
    mysql_close(mysql);
    if (!plugin)
        return false;
    original = plugin->methods;
    wrapped = *original;
    wrapped.async_read = read_if_ready;
    wrapped.async_write = write_if_safe;
    wrapped.connect = connect_to_address;
    wrapped.blocking = never_block;
    plugin->methods = &wrapped;
    return true;
}

bool mysql_transport_holds_row(const MysqlLink *link)
{
    enum { HEADER_BYTES = 4, ERROR_MARK = 0xff };
    const MARIADB_PVIO *pvio = link->mysql.net.pvio;
    if (!original || !pvio || !pvio->cache || link->mysql.net.compress)
        return false;
    const uchar *packet = pvio->cache_pos;
    ptrdiff_t held = pvio->cache + pvio->cache_size - packet - HEADER_BYTES;
    /* After a progress report, which looks like an error, the library reads on. */
    return held > 0 && held >= (packet[0] | packet[1] << 8 | packet[2] << 16) &&
           packet[HEADER_BYTES] != ERROR_MARK;
}

#else

bool mysql_transport_holds_row(const MysqlLink *link)
{
    (void)link;
    return false;
}

bool mysql_transport_install(void)
{
    return false;
}

#endif
