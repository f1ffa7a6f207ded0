#include "data/workers.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/notice.h"
#include "tables.h"

#include <pthread.h>
#include <sched.h>

#define PING_EVERY_NS NS_PER_S

enum {
    MAX_DEFAULT_THREADS = 16, /* a large client must not use up a small server's connections */
};

/* The locks are pthread's, here and in the callers, since ThreadSanitizer cannot see GLib's. */
typedef struct {
    const WorkersJob *job;
    GPtrArray *clients;
    pthread_mutex_t lock; /* over the rest */
    pthread_cond_t ended;
    guint started;
    guint running;
    GError *error;
} Workers;

static void stop_all(Workers *workers, GError *error)
{
    pthread_mutex_lock(&workers->lock);
    if (workers->error)
        g_error_free(error);
    else
        workers->error = error;
    pthread_mutex_unlock(&workers->lock);
    for (guint i = 0; i < workers->clients->len; i++)
        client_abandon(workers->clients->pdata[i]);
}

static void *work(void *data)
{
    Workers *workers = data;
    pthread_mutex_lock(&workers->lock);
    Client *client = workers->clients->pdata[workers->started++];
    pthread_mutex_unlock(&workers->lock);

    GError *error = NULL;
    if (!workers->job->work(client, workers->job->data, &error))
        stop_all(workers, error);

    pthread_mutex_lock(&workers->lock);
    workers->running--;
    pthread_cond_signal(&workers->ended);
    pthread_mutex_unlock(&workers->lock);
    return NULL;
}

static bool is_still_working(Workers *workers)
{
    uint64_t until_ns = clock_read_ns(CLOCK_REALTIME) + INTERRUPT_POLL_MS * NS_PER_MS;
    const struct timespec until = {(time_t)(until_ns / NS_PER_S), (long)(until_ns % NS_PER_S)};
    pthread_mutex_lock(&workers->lock);
    if (workers->running > 0)
        pthread_cond_timedwait(&workers->ended, &workers->lock, &until);
    bool working = workers->running > 0;
    pthread_mutex_unlock(&workers->lock);
    return working;
}

static void watch(Workers *workers, Client *watcher, const char *ping)
{
    uint64_t pinged_ns = clock_now_ns();
    for (bool working = true; working;) {
        working = is_still_working(workers);
        if (workers->job->tick)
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
        Client *client = client_open(endpoint, WORKERS_PIPELINE, CLIENT_DEFAULT_TIMEOUT_NS, error);
        if (!client)
            return false;
        if (ping)
            client_set_timeout(client, UINT64_MAX);
        g_ptr_array_add(clients, client);
    }

    Workers workers = {job, clients, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
                       .running = job->threads};
    g_autofree GThread **threads = g_new(GThread *, job->threads);
    for (uint32_t i = 0; i < job->threads; i++)
        threads[i] = g_thread_new("data", work, &workers);
    watch(&workers, watcher, ping);
    for (uint32_t i = 0; i < job->threads; i++)
        g_thread_join(threads[i]);
    notice_progress_end();
    if (workers.error)
        g_propagate_error(error, workers.error);
    return !workers.error;
}

uint32_t workers_default_count(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return MAX_DEFAULT_THREADS;
    return (uint32_t)MIN(CPU_COUNT(&allowed), MAX_DEFAULT_THREADS);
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
