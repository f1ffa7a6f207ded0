#include "work/sessions.h"

#include <linux/tcp.h>
#include <netinet/in.h>
#include <pthread.h>

#define MIN_PAUSE_NS (20 * NS_PER_MS)
#define MAX_FIRST_PAUSE_NS (100 * NS_PER_MS) /* so that a short window has a sample */

/* The pause between two questions is this many times as long as the quickest answer. */
enum { PAUSE_TO_ANSWER = 200, PINGS = 4 };

static const char *const wait_classes[] = {
    [SESSION_LOCK] = "locks",
    [SESSION_READ] = "reads",
    [SESSION_SYNC] = "syncs",
    [SESSION_OTHER_WAIT] = "other_waits",
};

struct Sessions {
    Client *client;
    const Driver *driver;
    GHashTable *own; /* the ids of the load's connections, or NULL for all that are like ours */
    double round_trip_us;
    double tcp_round_trip_us;
    bool is_known;
    uint64_t answer_ns; /* the quickest */

    double samples;
    double others; /* this and the next: summed over the samples */
    json_t *waits; /* from a counter's name to a number of sessions */

    bool has_thread;
    pthread_t thread;
    pthread_mutex_t lock; /* guards what follows */
    pthread_cond_t change;
    uint64_t due_ns;  /* of the next question; 0 during a pause */
    uint64_t left_ns; /* until it, as the pause began */
    bool is_asking;
    bool is_over;
};

static GArray *ask(Sessions *sessions)
{
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(ServerSession));
    uint64_t began_ns = clock_now_ns();
    sessions->is_known =
        sessions->is_known && sessions->driver->admin->read_sessions(sessions->client, all, NULL);
    sessions->answer_ns = MIN(sessions->answer_ns, clock_now_ns() - began_ns);
    return g_steal_pointer(&all);
}

static void take_sample(Sessions *sessions, uint64_t timeout_ns)
{
    client_set_timeout(sessions->client, timeout_ns);
    g_autoptr(GArray) all = ask(sessions);
    client_set_timeout(sessions->client, CLIENT_DEFAULT_TIMEOUT_NS);
    sessions->samples++;
    FOR_EACH_STRUCT (const ServerSession, session, all) {
        bool is_own = sessions->own ? g_hash_table_contains(sessions->own, &session->id)
                                    : session->is_like_ours;
        sessions->others += !is_own && session->state != SESSION_IDLE;
        if (is_own && session->state >= SESSION_RUNNING)
            json_add_figure(sessions->waits, "wait.in_server_us", 1);
        if (is_own && session->state > SESSION_RUNNING) {
            g_autofree char *name =
                g_strdup_printf("wait.%s.%s_us", wait_classes[session->state], session->wait);
            json_add_figure(sessions->waits, name, 1);
        }
    }
}

/* Random, so as not to keep step with the turns, or with anything that the server does. */
static uint64_t draw_pause_ns(const Sessions *sessions)
{
    uint64_t mean_ns = MAX(MIN_PAUSE_NS, PAUSE_TO_ANSWER * sessions->answer_ns);
    return (uint64_t)(g_random_double_range(0.5, 1.5) * (double)mean_ns);
}

static void wait_for_change(Sessions *sessions, uint64_t until_ns)
{
    const struct timespec until = {(time_t)(until_ns / NS_PER_S), (long)(until_ns % NS_PER_S)};
    pthread_cond_clockwait(&sessions->change, &sessions->lock, CLOCK_MONOTONIC, &until);
}

static void *keep_asking(void *data)
{
    Sessions *sessions = data;
    pthread_mutex_lock(&sessions->lock);
    while (!sessions->is_over && sessions->is_known) {
        if (!sessions->due_ns || clock_now_ns() < sessions->due_ns) {
            wait_for_change(sessions, sessions->due_ns ? sessions->due_ns : UINT64_MAX);
            continue;
        }
        sessions->is_asking = true;
        pthread_mutex_unlock(&sessions->lock);
        /* A server that stalls for a while must not cost the connection. */
        take_sample(sessions, UINT64_MAX);
        pthread_mutex_lock(&sessions->lock);
        sessions->is_asking = false;
        sessions->left_ns = draw_pause_ns(sessions);
        sessions->due_ns = sessions->due_ns ? clock_now_ns() + sessions->left_ns : 0;
        pthread_cond_broadcast(&sessions->change);
    }
    pthread_mutex_unlock(&sessions->lock);
    return NULL;
}

static bool time_round_trip(Sessions *sessions)
{
    Client *client = sessions->client;
    const char *ping = sessions->driver->admin->ping;
    for (int i = 0; i < PINGS; i++) {
        uint64_t began_ns = clock_now_ns();
        g_autoptr(GPtrArray) rows =
            sessions->driver->dialect == DIALECT_SQL
                ? client_query(client, NULL, "%s", ping)
                : client_command(client, (const char *[]){ping, NULL}, NULL);
        if (!rows)
            return false;
        sessions->round_trip_us =
            fmin(sessions->round_trip_us, (double)(clock_now_ns() - began_ns) / 1000);
    }
    struct tcp_info info = {0};
    getsockopt(client_link(client)->fd, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info});
    if (info.tcpi_min_rtt > 0 && info.tcpi_min_rtt < UINT32_MAX)
        sessions->tcp_round_trip_us = info.tcpi_min_rtt;
    return true;
}

static int idle_and_old_first(const void *left, const void *right)
{
    const ServerSession *a = left, *b = right;
    int order = (a->state >= SESSION_RUNNING) - (b->state >= SESSION_RUNNING);
    return order ? order : (a->id > b->id) - (a->id < b->id);
}

/* Behind a pooler there are too few, and the load cannot be told from other clients. */
static void find_own(Sessions *sessions, uint32_t connections)
{
    g_autoptr(GArray) all = ask(sessions);
    g_array_sort(all, idle_and_old_first);
    sessions->own = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    for (guint i = 0; i < all->len && g_hash_table_size(sessions->own) < connections; i++) {
        const ServerSession *session = &g_array_index(all, ServerSession, i);
        if (session->is_like_ours)
            g_hash_table_add(sessions->own, g_memdup2(&session->id, sizeof session->id));
    }
    sessions->is_known &= g_hash_table_size(sessions->own) == connections;
}

Sessions *sessions_new(const Target *target, uint32_t connections)
{
    Client *client = target->client;
    if (!client || target->endpoint->host_count > 1)
        return NULL;
    Sessions *sessions = g_new(Sessions, 1);
    *sessions = (Sessions){.client = client,
                           .driver = target->driver,
                           .round_trip_us = NAN,
                           .tcp_round_trip_us = NAN,
                           .answer_ns = NS_PER_S,
                           .waits = json_object(),
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .change = PTHREAD_COND_INITIALIZER};
    client_set_timeout(client, TARGET_CHECK_NS);
    sessions->is_known = time_round_trip(sessions);
    /* A connection's first answer is slow, and would space the samples too widely. */
    g_array_unref(ask(sessions));
    if (connections > 0)
        find_own(sessions, connections);
    client_set_timeout(client, CLIENT_DEFAULT_TIMEOUT_NS);
    sessions->left_ns = MIN(draw_pause_ns(sessions) / 2, MAX_FIRST_PAUSE_NS);
    /* Redis tells of no waits, so it is asked only after the window. */
    sessions->has_thread = sessions->is_known && sessions->driver->dialect == DIALECT_SQL &&
                           pthread_create(&sessions->thread, NULL, keep_asking, sessions) == 0;
    return sessions;
}

void sessions_resume(Sessions *sessions, const Target *target)
{
    if (!sessions || !target->client)
        return;
    pthread_mutex_lock(&sessions->lock);
    sessions->client = target->client;
    sessions->due_ns = clock_now_ns() + sessions->left_ns;
    pthread_cond_broadcast(&sessions->change);
    pthread_mutex_unlock(&sessions->lock);
}

void sessions_pause(Sessions *sessions, Target *target, uint64_t timeout_ns)
{
    if (!sessions)
        return;
    pthread_mutex_lock(&sessions->lock);
    uint64_t now_ns = clock_now_ns();
    if (sessions->due_ns)
        sessions->left_ns = MAX(sessions->due_ns, now_ns) - now_ns;
    sessions->due_ns = 0;
    while (sessions->is_asking && clock_now_ns() < now_ns + timeout_ns)
        wait_for_change(sessions, now_ns + timeout_ns);
    bool is_silent = sessions->is_asking;
    if (is_silent)
        client_abandon(sessions->client);
    while (sessions->is_asking)
        wait_for_change(sessions, UINT64_MAX);
    pthread_mutex_unlock(&sessions->lock);
    if (is_silent)
        target_disconnect(target);
}

void sessions_finish(Sessions *sessions, const Target *target, Repeat *repeat)
{
    if (!sessions || !target->client)
        return;
    sessions->client = target->client;
    repeat_set_counter(repeat, "round_trip_us", sessions->round_trip_us);
    repeat_set_counter(repeat, "tcp_round_trip_us", sessions->tcp_round_trip_us);
    if (sessions->has_thread)
        json_add_figure(sessions->waits, "wait.in_server_us", 0);
    else
        take_sample(sessions, TARGET_CHECK_NS);
    /* A connection that was opened again would pass for another client's. */
    if (!sessions->is_known || sessions->samples == 0 || repeat->counts[COUNT_RECONNECTS] > 0)
        return;
    repeat_set_counter(repeat, "other_clients", sessions->others / sessions->samples);
    if (sessions->others > sessions->samples / 2)
        run_note(target->run, "Other clients were active on the server while it was measured.");
    FOR_EACH_MEMBER (name, count, sessions->waits)
        repeat_set_counter(
            repeat, name,
            round(json_number_value(count) / sessions->samples * repeat->seconds * 1e6));
}

void sessions_free(Sessions *sessions)
{
    if (!sessions)
        return;
    pthread_mutex_lock(&sessions->lock);
    sessions->is_over = true;
    pthread_cond_broadcast(&sessions->change);
    pthread_mutex_unlock(&sessions->lock);
    if (sessions->has_thread)
        pthread_join(sessions->thread, NULL);
    g_clear_pointer(&sessions->own, g_hash_table_unref);
    json_decref(sessions->waits);
    g_free(sessions);
}
