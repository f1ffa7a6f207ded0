#include "base/units.h"
#include "redis/redis.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    SPARE_BYTES = 256 << 10,     /* for loadline's idle connections and the server's own needs */
    CONNECTION_BYTES = 48 << 10, /* a connection's two buffers */
    KEY_BYTES = 128,             /* what a new key takes beside its name and value */
    GRANT_GROWTH = 16,
};

/* A hash table that doubles takes up to this share of the memory in use, all at once. */
static const double REHASH_SHARE = 0.25;

typedef enum { KEYS_UNSEEN, KEYS_OWN, KEYS_FOREIGN } Keys;

typedef struct {
    double used;
    double limit; /* INFINITY for none */
} Memory;

typedef struct {
    double lowest_limit; /* of all that the server has had or is to get */
    bool may_evict;
    bool is_blind; /* the server withholds INFO */
    Keys keys;
    Endpoint *hosts;
    GPtrArray *clients; /* one for each host; none while the guard is off */
    double in_flight;   /* commands */
    double machines;    /* that each have a guard of their own */

    _Atomic int64_t credit; /* bytes that may still be sent */
    pthread_mutex_t lock;   /* over the rest, and the use of the clients */
    Memory fullest;
    double first_used;
    double last_grant;
    double granted; /* in all */
    double largest_cost;
} Guard;

static void guard_free(void *data)
{
    Guard *guard = data;
    g_ptr_array_unref(guard->clients);
    g_free(guard->hosts);
    g_free(guard);
}

void redis_eviction_configure(Endpoint *endpoint)
{
    Guard guard = {.lowest_limit = INFINITY,
                   .clients = g_ptr_array_new_with_free_func((GDestroyNotify)client_free),
                   .lock = PTHREAD_MUTEX_INITIALIZER};
    endpoint->shared = g_memdup2(&guard, sizeof guard);
    endpoint->free_shared = guard_free;
}

static double room_in(Memory memory)
{
    return memory.limit - memory.used - SPARE_BYTES;
}

static bool read_master(Client *client, void *data, GError **error)
{
    Guard *guard = data;
    g_autofree char *info = redis_read_info(client, "memory", error);
    if (!info)
        return false;
    double limit = (double)redis_info_number(info, "maxmemory");
    Memory memory = {(double)redis_info_number(info, "used_memory"),
                     fmin(limit > 0 ? limit : (double)INFINITY, guard->lowest_limit)};
    if (room_in(memory) < room_in(guard->fullest))
        guard->fullest = memory;
    guard->is_blind |= !*info;
    guard->may_evict |= limit > 0 && !strstr(info, "maxmemory_policy:noeviction");
    return true;
}

static bool read_memory(Guard *guard, Client *const *clients, size_t count, GError **error)
{
    guard->fullest = (Memory){0, INFINITY};
    for (size_t i = 0; i < count; i++)
        if (!redis_each_master(clients[i], read_master, guard, error))
            return false;
    return true;
}

static bool read_hosts(Guard *guard, GError **error)
{
    return read_memory(guard, (Client **)guard->clients->pdata, guard->clients->len, error);
}

static bool refuse(const Guard *guard, GError **error)
{
    return error_failed(error,
                        "the server holds %s, too near to a maxmemory of %s, and could evict keys "
                        "that are not loadline's: use a sandbox, a higher limit or less data",
                        units_size((uint64_t)guard->fullest.used).text,
                        units_size((uint64_t)guard->fullest.limit).text);
}

bool redis_eviction_check(Client *client, const char *name, const char *value, GError **error)
{
    Guard *guard = client_endpoint(client)->shared;
    uint64_t limit = 0;
    /* 1m is less than 1mb to Redis. A value that cannot be read is left for it to refuse. */
    if (g_str_equal(name, "maxmemory") &&
        (units_parse_count(value, &limit, NULL) || units_parse_size(value, &limit, NULL)) && limit)
        guard->lowest_limit = fmin(guard->lowest_limit, (double)limit);
    /* A restart may bring another policy along with the limit. */
    guard->may_evict |=
        limit || g_str_has_prefix(value, "allkeys") || g_str_has_prefix(value, "volatile");
    if (!read_memory(guard, &client, 1, error))
        return false;
    guard->lowest_limit = guard->fullest.limit;
    bool is_foreign = false;
    return !guard->may_evict || room_in(guard->fullest) > 0 ||
           (redis_find_foreign_keys(client, &is_foreign, error) &&
            (!is_foreign || refuse(guard, error)));
}

static bool open_hosts(Guard *guard, const Endpoint *endpoint, GError **error)
{
    guard->hosts = g_renew(Endpoint, guard->hosts, endpoint->host_count);
    for (size_t i = 0; i < endpoint->host_count; i++) {
        guard->hosts[i] = endpoint_one_host(endpoint, i);
        /* The load goes on without a host that is down, unless all are. */
        Client *client = client_open(&guard->hosts[i], 1, CLIENT_DEFAULT_TIMEOUT_NS, NULL);
        if (client)
            g_ptr_array_add(guard->clients, client);
    }
    return guard->clients->len > 0 || error_failed(error, "cannot connect to watch the memory");
}

/* The keys are looked through once, as that takes a while if they are all loadline's. */
static bool learn_keys(Guard *guard, GError **error)
{
    bool is_foreign = false;
    if (guard->keys != KEYS_UNSEEN)
        return true;
    for (guint i = 0; !is_foreign && i < guard->clients->len; i++)
        if (!redis_find_foreign_keys(guard->clients->pdata[i], &is_foreign, error))
            return false;
    guard->keys = is_foreign ? KEYS_FOREIGN : KEYS_OWN;
    return true;
}

static bool is_at_risk(const Guard *guard)
{
    return (guard->is_blind || (guard->may_evict && isfinite(guard->fullest.limit))) &&
           guard->keys != KEYS_OWN;
}

bool redis_eviction_guard(Client *client, uint64_t connections, uint32_t pipeline,
                          uint32_t machines, GError **error)
{
    const Endpoint *endpoint = client_endpoint(client);
    Guard *guard = endpoint->shared;
    g_ptr_array_set_size(guard->clients, 0);
    if (endpoint->is_sandbox)
        return true;
    if (!read_memory(guard, &client, 1, error))
        return false;
    if (!is_at_risk(guard) && endpoint->host_count == 1)
        return true;
    if (!open_hosts(guard, endpoint, error) || !read_hosts(guard, error) ||
        (is_at_risk(guard) && !learn_keys(guard, error)))
        return false;
    if (!is_at_risk(guard)) {
        g_ptr_array_set_size(guard->clients, 0);
        return true;
    }
    guard->in_flight = (double)connections * pipeline;
    guard->machines = machines;
    guard->first_used = guard->fullest.used;
    guard->last_grant = guard->granted = guard->largest_cost = 0;
    guard->credit = 0;
    return room_in(guard->fullest) > (double)connections * CONNECTION_BYTES || refuse(guard, error);
}

/* Allocators round a size up, and a command is held in a buffer as well as stored. */
static int64_t cost_of(const Request *request)
{
    int64_t bytes = KEY_BYTES;
    for (uint32_t i = 0; i < request->value_count; i++)
        bytes += 2 * (request->values[i].type == VALUE_TEXT ? (int64_t)request->values[i].length
                                                            : VALUE_DIGITS);
    return bytes;
}

/* A script may store far more than it is sent, and others may be writing too. So grants start
 * small, and shrink by how much faster the server has grown than they would explain. */
static bool grant_more(Guard *guard, double cost, GError **error)
{
    if (guard->is_blind)
        return error_failed(error, "this user may not run INFO, so loadline cannot see whether its "
                                   "writes would evict keys that are not its own: allow that "
                                   "with ACL SETUSER NAME +info, or use a sandbox");
    const Memory *memory = &guard->fullest;
    guard->largest_cost = fmax(guard->largest_cost, cost);
    double growth = fmax(1, (memory->used - guard->first_used) / (guard->granted + cost));
    double unanswered = fmin(guard->granted, guard->in_flight * guard->largest_cost);
    double room = room_in(*memory) - REHASH_SHARE * memory->used - (unanswered + cost) * growth;
    if (room < SPARE_BYTES)
        return refuse(guard, error);
    /* Only commands that have been answered show how much the server grows. */
    double proven = fmin(guard->last_grant, guard->granted - unanswered);
    guard->last_grant =
        fmin(GRANT_GROWTH * fmax(proven, cost), room / fmax(growth, guard->machines) / 2);
    guard->granted += guard->last_grant + cost;
    guard->credit = (int64_t)guard->last_grant;
    return true;
}

bool redis_eviction_admit(const Endpoint *endpoint, Link *link, const Request *request)
{
    Guard *guard = endpoint->shared;
    if (guard->clients->len == 0)
        return true;
    int64_t cost = cost_of(request);
    if (atomic_fetch_sub(&guard->credit, cost) >= cost)
        return true;

    g_autoptr(GError) problem = NULL;
    pthread_mutex_lock(&guard->lock);
    /* Another loop may have renewed the credit meanwhile. */
    bool is_spent = atomic_fetch_sub(&guard->credit, cost) < cost;
    if (is_spent && !read_hosts(guard, &problem))
        driver_fail(link, FAULT_UNAVAILABLE, "maxmemory", "%s", problem->message);
    else if (is_spent && !grant_more(guard, (double)cost, &problem))
        driver_fail(link, FAULT_CAPACITY, "maxmemory", "%s", problem->message);
    pthread_mutex_unlock(&guard->lock);
    return !problem;
}
