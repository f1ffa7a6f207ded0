#include "data/workers.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/notice.h"
#include "tables.h"

#include <sched.h>

#define PING_EVERY_NS NS_PER_S

enum {
    PIPELINE = 512,
    MOST_USUAL_THREADS = 16, /* a large client must not use up a small server's connections */
};

typedef struct {
    const WorkersJob *job;
    GPtrArray *clients;
    GMutex lock; /* over the rest */
    GCond ended;
    guint started;
    guint running;
    GError *error;
} Workers;

static void stop_all(Workers *workers, GError *error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&workers->lock);
    if (workers->error) {
        g_error_free(error);
        return;
    }
    workers->error = error;
    for (guint i = 0; i < workers->clients->len; i++)
        client_abandon(workers->clients->pdata[i]);
}

static void *work(void *data)
{
    Workers *workers = data;
    g_mutex_lock(&workers->lock);
    Client *client = workers->clients->pdata[workers->started++];
    g_mutex_unlock(&workers->lock);

    GError *error = NULL;
    if (!workers->job->work(client, workers->job->data, &error))
        stop_all(workers, error);

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&workers->lock);
    workers->running--;
    g_cond_signal(&workers->ended);
    return NULL;
}

static bool is_still_working(Workers *workers)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&workers->lock);
    if (workers->running > 0)
        g_cond_wait_until(&workers->ended, &workers->lock,
                          g_get_monotonic_time() + INTERRUPT_POLL_MS * G_TIME_SPAN_MILLISECOND);
    return workers->running > 0;
}

static void watch(Workers *workers, Client *watcher, const char *ping)
{
    uint64_t pinged_ns = clock_now_ns();
    for (bool working = true; working;) {
        working = is_still_working(workers);
        workers->job->tick(workers->job->data);
        if (!working || !ping || clock_now_ns() - pinged_ns < PING_EVERY_NS)
            continue;
        GError *error = NULL;
        g_autoptr(GPtrArray) answer = client_query(watcher, &error, "%s", ping);
        if (!answer) {
            stop_all(workers, error);
            ping = NULL;
        }
        pinged_ns = clock_now_ns();
    }
}

bool workers_run(Client *watcher, const WorkersJob *job, GError **error)
{
    const Endpoint *endpoint = client_endpoint(watcher);
    const char *ping = endpoint->driver->tables->ping;
    g_autoptr(GPtrArray) clients = g_ptr_array_new_with_free_func((GDestroyNotify)client_free);
    while (clients->len < job->threads) {
        Client *client = client_open(endpoint, PIPELINE, CLIENT_USUAL_TIMEOUT_NS, error);
        if (!client)
            return false;
        if (ping)
            client_set_timeout(client, UINT64_MAX);
        g_ptr_array_add(clients, client);
    }

    Workers workers = {job, clients, .running = job->threads};
    g_mutex_init(&workers.lock);
    g_cond_init(&workers.ended);
    g_autofree GThread **threads = g_new(GThread *, job->threads);
    for (uint32_t i = 0; i < job->threads; i++)
        threads[i] = g_thread_new("data", work, &workers);
    watch(&workers, watcher, ping);
    for (uint32_t i = 0; i < job->threads; i++)
        g_thread_join(threads[i]);
    g_cond_clear(&workers.ended);
    g_mutex_clear(&workers.lock);
    notice_progress_end();
    if (workers.error)
        g_propagate_error(error, workers.error);
    return !workers.error;
}

uint32_t workers_usual_count(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return MOST_USUAL_THREADS;
    return (uint32_t)MIN(CPU_COUNT(&allowed), MOST_USUAL_THREADS);
}

bool workers_sleep(uint64_t ns, GError **error)
{
    while (ns > 0 && !interrupt_pending()) {
        uint64_t step_ns = MIN(ns, INTERRUPT_POLL_MS * NS_PER_MS);
        g_usleep(step_ns / NS_PER_US);
        ns -= step_ns;
    }
    return interrupt_check(error);
}
