/* One socket to one Redis server: commands go in, and their replies come out in order. hiredis
 * connects, and parses the replies that have a sink. Whatever fails fills in the fault of the link.
 */
#pragma once

#include "redis/count.h"
#include "redis/reply.h"
#include "redis/tls.h"
#include "wire.h"

/* A command that awaits its reply. */
typedef struct {
    int purpose; /* these two are the caller's own */
    void *subject;
    RowSink sink;
    void *sink_data;
} RedisAwaited;

typedef struct {
    char *address; /* a host or, with port 0, a socket's path */
    uint16_t port;
    redisContext *context; /* NULL while closed */
    Wire wire;             /* without TLS of its own */
    GString *out;          /* commands: append one, then call redis_node_await() */
    SSL *tls;              /* or NULL, and then `out` is the wire's */
    GString *decrypted;    /* with TLS: what the last read gave */
    bool has_answered;
    bool is_watched_for_writing; /* for a cluster's use */

    RedisAwaited *awaited; /* a ring */
    uint32_t awaited_room; /* a power of two */
    uint32_t awaited_first;
    uint32_t awaited_count;
    RedisCount reply;
    RedisDelivery delivery;
} RedisNode;

RedisNode *redis_node_new(const char *address, uint16_t port);
void redis_node_free(RedisNode *node);

/* Begins to connect; commands may be added at once. `name` is what a certificate must be for. */
bool redis_node_open(RedisNode *node, const Endpoint *endpoint, const char *name, Link *link);
void redis_node_close(RedisNode *node);

void redis_node_grow(RedisNode *node);

static inline void redis_node_await(RedisNode *node, RedisAwaited awaited)
{
    if (G_UNLIKELY(node->awaited_count == node->awaited_room))
        redis_node_grow(node);
    uint32_t place = (node->awaited_first + node->awaited_count++) & (node->awaited_room - 1);
    node->awaited[place] = awaited;
}

/* STEP_READ when all is written, STEP_WRITE when the socket takes no more, or STEP_FAILED. */
Step redis_node_flush(RedisNode *node, Link *link);

/* Judges the reply in node->reply to a RedisAwaited. False after a fault of the whole link. */
typedef bool (*RedisAnswer)(Link *link, RedisNode *node, int purpose, void *subject);

/* Reads the socket once, as wire.turn allows, and has each whole reply judged. */
bool redis_node_read(RedisNode *node, Link *link, RedisAnswer answer);
