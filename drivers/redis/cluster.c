#include "redis/cluster.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

static bool control(RedisCluster *cluster, int operation, RedisNode *node, Link *link)
{
    struct epoll_event event = {EPOLLIN | (node->is_watched_for_writing ? EPOLLOUT : 0), {node}};
    if (epoll_ctl(cluster->epoll_fd, operation, node->wire.fd, &event) == 0)
        return true;
    driver_fail(link, FAULT_CAPACITY, "epoll", "cannot watch a socket: %s", strerror(errno));
    return false;
}

bool redis_cluster_watch(RedisCluster *cluster, RedisNode *node, Link *link)
{
    return control(cluster, EPOLL_CTL_ADD, node, link);
}

RedisCluster *redis_cluster_new(RedisNode *seed, Link *link)
{
    int epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    if (epoll_fd < 0) {
        driver_fail(link, FAULT_CAPACITY, "epoll", "%s (raise ulimit -n)", strerror(errno));
        return NULL;
    }
    RedisCluster *cluster = g_new0(RedisCluster, 1);
    cluster->epoll_fd = epoll_fd;
    cluster->nodes = g_ptr_array_new_with_free_func((GDestroyNotify)redis_node_free);
    if (!redis_cluster_watch(cluster, seed, link)) {
        redis_cluster_free(cluster);
        return NULL;
    }
    g_ptr_array_add(cluster->nodes, seed);
    return cluster;
}

void redis_cluster_free(RedisCluster *cluster)
{
    g_ptr_array_unref(cluster->nodes);
    close(cluster->epoll_fd);
    g_free(cluster);
}

/* As an entry of `owners`. A node that does not know a host's address means its own. */
static uint8_t find_node(RedisCluster *cluster, const RedisNode *sender, const char *host,
                         int64_t port)
{
    if (port < 1 || port > UINT16_MAX)
        return 0;
    if (!*host || g_str_equal(host, "?"))
        host = sender->port ? sender->address : "127.0.0.1";
    for (guint i = 0; i < cluster->nodes->len; i++) {
        const RedisNode *node = cluster->nodes->pdata[i];
        if (node->port == port && g_str_equal(node->address, host))
            return (uint8_t)(i + 1);
    }
    if (cluster->nodes->len == REDIS_MAX_NODES) {
        cluster->is_too_large = true;
        return 0;
    }
    g_ptr_array_add(cluster->nodes, redis_node_new(host, (uint16_t)port));
    return (uint8_t)cluster->nodes->len;
}

static void assign_range(RedisCluster *cluster, int64_t port)
{
    int64_t first = cluster->first_slot;
    int64_t last = cluster->last_slot;
    if (first >= 0 && first <= last && last < REDIS_SLOTS)
        memset(cluster->owners + first, find_node(cluster, cluster->informant, cluster->host, port),
               (size_t)(last - first + 1));
}

/* The reply is a list of [first slot, last slot, [master's host, port, ...], replicas...]. */
static void take_map_leaf(void *data, G_GNUC_UNUSED size_t columns,
                          G_GNUC_UNUSED const char *const *names, const Value *value)
{
    RedisCluster *cluster = data;
    const redisReadTask *leaf = cluster->informant->delivery.leaf;
    unsigned depth = 0;
    for (const redisReadTask *task = leaf; task->parent; task = task->parent)
        depth++;
    int64_t number = value->type == VALUE_INT ? value->integer : -1;
    bool is_of_master = depth == 3 && leaf->parent->idx == 2;

    if (depth == 2 && leaf->idx == 0)
        cluster->first_slot = number;
    else if (depth == 2 && leaf->idx == 1)
        cluster->last_slot = number;
    else if (is_of_master && leaf->idx == 0)
        g_strlcpy(cluster->host, value->type == VALUE_TEXT ? value->text : "",
                  sizeof cluster->host);
    else if (is_of_master && leaf->idx == 1)
        assign_range(cluster, number);
}

void redis_cluster_ask_map(RedisCluster *cluster, RedisNode *node, int purpose)
{
    cluster->informant = node;
    redis_command_append_texts(node->out, (const char *[]){"CLUSTER", "SLOTS", NULL});
    redis_node_await(node, (RedisAwaited){purpose, .sink = take_map_leaf, .sink_data = cluster});
}

RedisNode *redis_cluster_owner(const RedisCluster *cluster, int slot)
{
    uint8_t owner = cluster->owners[slot];
    return owner ? cluster->nodes->pdata[owner - 1] : NULL;
}

bool redis_cluster_is_master(const RedisCluster *cluster, size_t index)
{
    return memchr(cluster->owners, (int)index + 1, REDIS_SLOTS);
}

RedisNode *redis_cluster_redirect(RedisCluster *cluster, const RedisNode *sender, const char *error)
{
    bool is_moved = g_str_has_prefix(error, "MOVED ");
    if (!is_moved && !g_str_has_prefix(error, "ASK "))
        return NULL;
    char *space;
    long slot = strtol(error + strcspn(error, " "), &space, 10);
    const char *colon = strrchr(space, ':');
    if (slot < 0 || slot >= REDIS_SLOTS || *space != ' ' || !colon)
        return NULL;

    char host[sizeof cluster->host];
    g_strlcpy(host, space + 1, MIN(sizeof host, (size_t)(colon - space)));
    uint8_t owner = find_node(cluster, sender, host, strtol(colon + 1, NULL, 10));
    if (!owner)
        return NULL;
    if (is_moved)
        cluster->owners[slot] = owner;
    return cluster->nodes->pdata[owner - 1];
}

RedisNode *redis_cluster_flush(RedisCluster *cluster, Link *link)
{
    for (guint i = 0; i < cluster->nodes->len; i++) {
        RedisNode *node = cluster->nodes->pdata[i];
        if (!node->context)
            continue;
        Step step = redis_node_flush(node, link);
        if (step == STEP_FAILED)
            return node;
        if (node->is_watched_for_writing == (step == STEP_WRITE))
            continue;
        node->is_watched_for_writing = step == STEP_WRITE;
        if (!control(cluster, EPOLL_CTL_MOD, node, link))
            return node;
    }
    return NULL;
}

size_t redis_cluster_poll(const RedisCluster *cluster, RedisNode *ready[REDIS_READY_NODES])
{
    struct epoll_event events[REDIS_READY_NODES];
    int event_count = epoll_wait(cluster->epoll_fd, events, REDIS_READY_NODES, 0);
    size_t count = 0;
    for (int i = 0; i < event_count; i++)
        if (events[i].events != EPOLLOUT)
            ready[count++] = events[i].data.ptr;
    return count;
}
