/* bench/floor URL CONNECTIONS SECONDS ROWS [LOOKUPS]
 *
 * The least that any client can spend on a point lookup: one send of ready-made bytes and one recv,
 * with no library, parsing or statistics in the loop. It logs in through loadline's drivers, then
 * takes over their sockets. It reads oltp_point_select's data and prints the number of lookups,
 * and the seconds of CPU that they took. Given LOOKUPS, it ends after about that many. */
#include "base/clock.h"
#include "base/random.h"
#include "client.h"

#include <endian.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/socket.h>

enum { VALUE_BYTES = 119, BATCH = 256 };

typedef struct {
    int fd;
    size_t length;
    size_t id_at;
    char request[64];
} Wire;

typedef struct {
    const char *driver;
    bool (*prepare)(Client *client, Wire *wire, GError **error);
    void (*set_id)(Wire *wire, uint32_t id);
} Protocol;

static void set_request(Wire *wire, const char *bytes, size_t length, size_t id_at)
{
    memcpy(wire->request, bytes, length);
    wire->length = length;
    wire->id_at = id_at;
}

static bool prepare_mysql(Client *client, Wire *wire, GError **error)
{
    static const char prepare[] = "\x21\0\0\0\x16SELECT c FROM sbtest1 WHERE id=?";
    /* COM_STMT_EXECUTE: statement, no cursor, once, no NULLs, types follow, one LONG. */
    static const char execute[] = "\x12\0\0\0\x17SSSS\0\1\0\0\0\0\1\3\0IIII";
    char reply[1024];
    if (send(wire->fd, prepare, sizeof prepare - 1, 0) < 0 ||
        !client_wait(client, READY_READ, error) || recv(wire->fd, reply, sizeof reply, 0) < 9 ||
        reply[4] != 0)
        return *error ? false : error_failed(error, "the lookup was not prepared");
    set_request(wire, execute, sizeof execute - 1, 18);
    memcpy(wire->request + 5, reply + 5, 4);
    return true;
}

static void set_little_id(Wire *wire, uint32_t id)
{
    memcpy(wire->request + wire->id_at, &(uint32_t){htole32(id)}, sizeof id);
}

static bool prepare_pgsql(Client *client, Wire *wire, GError **error)
{
    /* Bind one binary value to statement f, Execute, Sync. */
    static const char messages[] = "B\0\0\0\x17\0f\0\0\1\0\1\0\1\0\0\0\4IIII\0\0"
                                   "E\0\0\0\x09\0\0\0\0\0"
                                   "S\0\0\0\4";
    set_request(wire, messages, sizeof messages - 1, 18);
    g_autoptr(GPtrArray) none =
        client_query(client, error, "PREPARE f(int) AS SELECT c FROM sbtest1 WHERE id = $1");
    return none != NULL;
}

static void set_big_id(Wire *wire, uint32_t id)
{
    memcpy(wire->request + wire->id_at, &(uint32_t){htobe32(id)}, sizeof id);
}

static bool prepare_redis(Client *client, Wire *wire, GError **error)
{
    (void)client;
    (void)error;
    static const char start[] = "GET loadline:sbtest1:";
    set_request(wire, start, sizeof start - 1, sizeof start - 1);
    return true;
}

static void set_decimal_id(Wire *wire, uint32_t id)
{
    char scratch[VALUE_DIGITS];
    size_t length;
    const char *digits = value_to_text(&(Value){VALUE_INT, .integer = id}, scratch, &length);
    char *end = mempcpy(mempcpy(wire->request + wire->id_at, digits, length), "\r\n", 2);
    wire->length = (size_t)(end - wire->request);
}

static const Protocol protocols[] = {
    {"mysql", prepare_mysql, set_little_id},
    {"pgsql", prepare_pgsql, set_big_id},
    {"redis", prepare_redis, set_decimal_id},
};

typedef struct {
    const Protocol *protocol;
    Random random;
    uint64_t rows;
    uint64_t max_lookups;
    int poller;
} Floor;

static bool ask(Floor *floor, Wire *wire)
{
    floor->protocol->set_id(wire, 1 + (uint32_t)random_below(&floor->random, floor->rows));
    return send(wire->fd, wire->request, wire->length, 0) == (ssize_t)wire->length;
}

static bool look_up(Floor *floor, double seconds, GError **error)
{
    uint64_t lookups = 0;
    uint64_t cpu_before_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    uint64_t end_ns = clock_now_ns() + (uint64_t)(seconds * 1e9);
    while (clock_now_ns() < end_ns && lookups < floor->max_lookups) {
        struct epoll_event events[BATCH];
        int count = epoll_wait(floor->poller, events, BATCH, -1);
        for (int i = 0; i < count; i++, lookups++) {
            Wire *wire = events[i].data.ptr;
            char reply[1024];
            if (recv(wire->fd, reply, sizeof reply, 0) < VALUE_BYTES || !ask(floor, wire))
                return error_failed(error, "a reply held no row");
        }
    }
    printf("%" G_GUINT64_FORMAT " %.6f\n", lookups,
           clock_seconds(clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before_ns));
    return true;
}

static bool run(char **argv, GError **error)
{
    g_autoptr(Endpoint) endpoint = endpoint_parse(argv[1], error);
    if (!endpoint || !endpoint_resolve(endpoint, error))
        return false;
    Floor floor = {protocols, .rows = strtoull(argv[4], NULL, 10), .poller = epoll_create1(0)};
    floor.max_lookups = argv[5] ? strtoull(argv[5], NULL, 10) : UINT64_MAX;
    while (!g_str_equal(floor.protocol->driver, endpoint->driver->name))
        floor.protocol++;

    size_t count = strtoul(argv[2], NULL, 10);
    g_autofree Wire *wires = g_new(Wire, count);
    g_autoptr(GPtrArray) clients = g_ptr_array_new_with_free_func((GDestroyNotify)client_free);
    for (Wire *wire = wires; wire < wires + count; wire++) {
        Client *client = client_open(endpoint, 1, CLIENT_DEFAULT_TIMEOUT_NS, error);
        if (!client)
            return false;
        g_ptr_array_add(clients, client);
        wire->fd = client_link(client)->fd;
        if (!floor.protocol->prepare(client, wire, error))
            return false;
        epoll_ctl(floor.poller, EPOLL_CTL_ADD, wire->fd, &(struct epoll_event){EPOLLIN, {wire}});
    }
    for (size_t i = 0; i < count; i++)
        ask(&floor, &wires[i]);
    return look_up(&floor, strtod(argv[3], NULL), error);
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    if ((argc == 5 || argc == 6) && run(argv, &error))
        return STATUS_OK;
    fprintf(stderr, "floor: %s\n", error ? error->message : "give URL CONNECTIONS SECONDS ROWS");
    return STATUS_FAILED;
}
