/* The data's size, and reading it into the pool. The reading goes in rounds that each take the same
 * share of every table, so that a pool too small for all is shared fairly among them. */
#include "data/data.h"

#include "base/notice.h"
#include "data/workers.h"
#include "tables.h"

#include <math.h>
#include <stdatomic.h>

/* A round's pages must all stay in the part of a pool that holds pages read only once: in InnoDB,
 * 37% of it. */
static const double ROUNDS_PER_POOL = 4;

/* Sizes include free space, so where a server cannot tell that its pool is full, this much more
 * than the pool is read. */
static const double OVERFILL = 1.25;

enum { MAX_ROUNDS = 10000, TYPICAL_ROW_BYTES = 100 };

typedef struct {
    GPtrArray *tables;
    uint64_t pool_bytes;
    uint32_t rounds;
    uint32_t rounds_to_read;
    uint32_t round;
    uint32_t shares; /* in which a table is read in a round, so that every thread has work */
    atomic_uint next_task;
} Prewarm;

/* Each name once. */
static GPtrArray *distinct_tables(const Program *const *programs, size_t count)
{
    GPtrArray *tables = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < count; i++) {
        const ProgramInfo *info = program_info(programs[i]);
        for (const DataTable *table = info->tables; table != info->tables + info->table_count;
             table++)
            if (g_hash_table_add(seen, (char *)table->name))
                g_ptr_array_add(tables, (DataTable *)table);
    }
    return tables;
}

static bool size_of(Client *client, const GPtrArray *tables, bool analyzes, uint64_t *bytes,
                    GError **error)
{
    g_autofree const char **names = g_new0(const char *, tables->len + 1);
    for (guint i = 0; i < tables->len; i++)
        names[i] = ((const DataTable *)tables->pdata[i])->name;
    *bytes = 0;
    return client_endpoint(client)->driver->tables->size(client, names, analyzes, bytes, error);
}

bool data_size(Client *client, const Program *const *programs, size_t count, uint64_t *bytes,
               GError **error)
{
    g_autoptr(GPtrArray) tables = distinct_tables(programs, count);
    return size_of(client, tables, true, bytes, error);
}

/* Where the pool has room for only a share of the data, a table gets that share of its rows. */
static uint64_t max_rows(const Prewarm *prewarm, const DataTable *table)
{
    if (prewarm->rounds_to_read == prewarm->rounds)
        return INT64_MAX / 2;
    if (table->rows == 0)
        return prewarm->pool_bytes / TYPICAL_ROW_BYTES;
    return (uint64_t)((double)table->rows * prewarm->rounds_to_read / prewarm->rounds);
}

static bool read_shares(Client *client, void *data, GError **error)
{
    Prewarm *prewarm = data;
    const DriverTables *tables = client_endpoint(client)->driver->tables;
    for (unsigned task; (task = prewarm->next_task++) < prewarm->tables->len * prewarm->shares;) {
        const DataTable *table = prewarm->tables->pdata[task / prewarm->shares];
        Piece piece = {prewarm->round * prewarm->shares + task % prewarm->shares,
                       prewarm->rounds * prewarm->shares, max_rows(prewarm, table)};
        if (!tables->warm(client, table, piece, error))
            return false;
    }
    return true;
}

static void draw_bar(void *data)
{
    Prewarm *prewarm = data;
    double of_round = (double)prewarm->next_task / (prewarm->tables->len * prewarm->shares);
    notice_progress((prewarm->round + MIN(1, of_round)) / prewarm->rounds_to_read,
                    "reading the data into the pool");
}

static bool read_round(Client *client, Prewarm *prewarm, GError **error)
{
    prewarm->next_task = 0;
    return workers_run(
        client, &(WorkersJob){workers_default_count(), read_shares, draw_bar, prewarm}, error);
}

/* In a pool that is full of other pages, the next round would push this one out again. */
static bool read_round_to_stay(Client *client, Prewarm *prewarm, GError **error)
{
    const Driver *driver = client_endpoint(client)->driver;
    PoolCounters before, after;
    PoolState pool;
    if (!driver->admin->read_counters(client, &before, error) ||
        !read_round(client, prewarm, error) ||
        !driver->admin->read_counters(client, &after, error) ||
        !driver->admin->read_pool(client, &pool, error))
        return false;
    if (!pool.is_full || after.disk_reads == before.disk_reads || !driver->tables->probation_ns)
        return true;
    return workers_sleep(driver->tables->probation_ns, error) && read_round(client, prewarm, error);
}

bool data_prewarm(const Endpoint *endpoint, const Program *const *programs, size_t count,
                  const GPtrArray *others, bool *overflows, GError **error)
{
    const Driver *driver = endpoint->driver;
    g_autoptr(GPtrArray) tables = distinct_tables(programs, count);
    if (others)
        g_ptr_array_extend(tables, (GPtrArray *)others, NULL, NULL);
    if (!driver->tables->warm || tables->len == 0)
        return true;
    g_autoptr(Client) client = client_open(endpoint, 1, CLIENT_DEFAULT_TIMEOUT_NS, error);
    uint64_t data_bytes;
    PoolState pool;
    if (!client || !size_of(client, tables, false, &data_bytes, error) ||
        !driver->admin->read_pool(client, &pool, error))
        return false;

    double pools = (double)MAX(data_bytes, 1) / (double)MAX(pool.bytes, 1);
    if (overflows)
        *overflows |= pools > 1;
    uint32_t rounds = (uint32_t)MIN(ceil(pools * ROUNDS_PER_POOL), MAX_ROUNDS);
    Prewarm prewarm = {
        .tables = tables,
        .pool_bytes = pool.bytes,
        .rounds = rounds,
        .rounds_to_read = (uint32_t)MIN(rounds, ceil(rounds * OVERFILL / pools)),
        .shares = (workers_default_count() + tables->len - 1) / tables->len,
    };
    for (; prewarm.round < prewarm.rounds_to_read; prewarm.round++) {
        if (!(pools > 1 ? read_round : read_round_to_stay)(client, &prewarm, error))
            return false;
        /* A pool that was full from the start may hold other pages, so it gets every round. */
        PoolState now = {0};
        if (pools > 1 && !pool.is_full && !driver->admin->read_pool(client, &now, error))
            return false;
        if (now.is_full)
            break;
    }
    return true;
}
