#include "base/clock.h"
#include "base/interrupt.h"
#include "base/units.h"
#include "mysql/mysql_driver.h"

#include <inttypes.h>

#define POOL "innodb_buffer_pool_"

/* Shrinking a large pool has to write its dirty pages out. */
#define RESIZE_TIMEOUT_NS (1800 * NS_PER_S)

enum { MIN_GRANULE_BYTES = 1 << 20, RESIZE_FAILED = 7, RESIZE_POLL_US = 50000 };

bool mysql_pool_read_counters(Client *client, PoolCounters *counters, GError **error)
{
    g_autoptr(GHashTable) status = mysql_variables_read(
        client, "'" POOL "read_requests', '" POOL "reads', 'innodb_pages_read'", error);
    if (!status)
        return false;
    counters->requests = mysql_variables_number(status, POOL "read_requests");
    counters->misses = mysql_variables_number(status, POOL "reads");
    counters->disk_reads = mysql_variables_number(status, "innodb_pages_read");
    return true;
}

static GHashTable *read_variables(Client *client, GError **error)
{
    g_autoptr(GHashTable) pool = mysql_variables_read(
        client,
        "'" POOL "size', '" POOL "size_max', '" POOL "chunk_size', '" POOL "instances', '" POOL
        "pages_free', '" POOL "pages_total', '" POOL "resize_status', '" POOL
        "resize_status_code', 'innodb_lru_scan_depth'",
        error);
    if (pool && !g_hash_table_contains(pool, POOL "size")) {
        error_failed(error, "%s has no " POOL "size: is InnoDB enabled?", client_name(client));
        return NULL;
    }
    return g_steal_pointer(&pool);
}

/* MariaDB from 10.11.12 has no chunks, and its SET returns when the work is done. */
static bool resizes_at_once(GHashTable *pool)
{
    return g_hash_table_contains(pool, POOL "size_max");
}

static PoolState state_of(GHashTable *pool)
{
    uint64_t instances = MAX(1, mysql_variables_number(pool, POOL "instances"));
    uint64_t chunk = resizes_at_once(pool) ? 0 : mysql_variables_number(pool, POOL "chunk_size");
    uint64_t pages = mysql_variables_number(pool, POOL "pages_total");
    /* The page cleaner keeps some pages free however much is read. */
    uint64_t kept_free = mysql_variables_number(pool, "innodb_lru_scan_depth") * instances;
    return (PoolState){
        .bytes = mysql_variables_number(pool, POOL "size"),
        .granule_bytes = MAX(chunk * instances, MIN_GRANULE_BYTES),
        .is_full = mysql_variables_number(pool, POOL "pages_free") <= MIN(kept_free, pages / 8),
    };
}

bool mysql_pool_read(Client *client, PoolState *state, GError **error)
{
    g_autoptr(GHashTable) pool = read_variables(client, error);
    if (pool)
        *state = state_of(pool);
    return pool != NULL;
}

static bool is_resizing(GHashTable *pool)
{
    if (g_hash_table_contains(pool, POOL "resize_status_code")) {
        uint64_t code = mysql_variables_number(pool, POOL "resize_status_code");
        return code != 0 && code != RESIZE_FAILED;
    }
    const char *status = g_hash_table_lookup(pool, POOL "resize_status");
    return !resizes_at_once(pool) && status &&
           !g_regex_match_simple("^$|completed|did not change|failed", status, G_REGEX_CASELESS, 0);
}

static GHashTable *read_after_resizing(Client *client, GError **error)
{
    uint64_t deadline_ns = clock_now_ns() + RESIZE_TIMEOUT_NS;
    while (interrupt_check(error)) {
        g_autoptr(GHashTable) pool = read_variables(client, error);
        if (!pool || !is_resizing(pool))
            return g_steal_pointer(&pool);
        if (clock_now_ns() > deadline_ns) {
            error_failed(error,
                         "%s is still resizing its pool after %s (%s): end its open transactions",
                         client_name(client), units_duration(RESIZE_TIMEOUT_NS).text,
                         (const char *)g_hash_table_lookup(pool, POOL "resize_status"));
            break;
        }
        g_usleep(RESIZE_POLL_US);
    }
    return NULL;
}

/* Returns the server's warning, which is all that it says of a size that it does not take. */
static char *request_size(Client *client, uint64_t bytes, GError **error)
{
    g_autoptr(GError) problem = NULL;
    g_autoptr(GPtrArray) done =
        client_query(client, &problem, "SET GLOBAL " POOL "size = %" PRIu64, bytes);
    if (!done) {
        bool is_denied = g_str_equal(client_link(client)->fault.code, "1227");
        g_set_error(error, problem->domain, problem->code, "cannot set " POOL "size to %s: %s%s",
                    units_size(bytes).text, problem->message,
                    is_denied ? ": grant that privilege, or resize with --restart" : "");
        return NULL;
    }
    g_autoptr(GPtrArray) warnings = client_query(client, error, "SHOW WARNINGS");
    if (!warnings)
        return NULL;
    char **first = warnings->len > 0 ? warnings->pdata[0] : NULL;
    return g_strdup(first && g_strv_length(first) == 3 ? first[2] : "it gave no reason");
}

static bool check_range(Client *client, GHashTable *pool, uint64_t bytes, GError **error)
{
    uint64_t max_bytes = mysql_variables_number(pool, POOL "size_max");
    uint64_t min_bytes = state_of(pool).granule_bytes;
    if (max_bytes && bytes > max_bytes)
        return error_failed(error,
                            "%s cannot grow its pool to %s, as " POOL "size_max is %s: start it "
                            "with a higher one, or resize with --restart",
                            client_name(client), units_size(bytes).text,
                            units_size(max_bytes).text);
    if (!resizes_at_once(pool) && bytes < min_bytes)
        return error_failed(error,
                            "%s cannot shrink its pool to %s, as " POOL "chunk_size times " POOL
                            "instances is %s: start it with smaller ones, or resize with --restart",
                            client_name(client), units_size(bytes).text,
                            units_size(min_bytes).text);
    return true;
}

static bool resize(Client *client, uint64_t bytes, GError **error)
{
    /* A server refuses a new size while it works on the last. */
    g_autoptr(GHashTable) before = read_after_resizing(client, error);
    if (!before || !check_range(client, before, bytes, error))
        return false;
    g_autofree char *warning = request_size(client, bytes, error);
    g_autoptr(GHashTable) after = warning ? read_after_resizing(client, error) : NULL;
    if (!after)
        return false;

    PoolState state = state_of(after);
    if (state.bytes != mysql_variables_number(before, POOL "size") &&
        mysql_variables_number(after, POOL "resize_status_code") == RESIZE_FAILED)
        return error_failed(error, "%s failed to resize its pool to %s: see its error log",
                            client_name(client), units_size(bytes).text);
    if (MAX(state.bytes, bytes) - MIN(state.bytes, bytes) >= state.granule_bytes)
        return error_failed(error,
                            "%s has clamped " POOL "size to %s, not the %s asked for (%s): choose "
                            "a size that it can take",
                            client_name(client), units_size(state.bytes).text,
                            units_size(bytes).text, warning);
    return true;
}

bool mysql_pool_resize(Client *client, uint64_t bytes, GError **error)
{
    uint64_t default_ns = client_timeout(client);
    client_set_timeout(client, MAX(default_ns, RESIZE_TIMEOUT_NS));
    bool resized = resize(client, bytes, error);
    client_set_timeout(client, default_ns);
    return resized;
}
