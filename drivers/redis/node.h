/* One socket to one Redis server: commands go in, and their replies come out in order. hiredis
 * connects and parses. The sending and receiving is done here, because a context frees its output
 * buffer after each write. Whatever fails fills in the fault of the link. */
#pragma once

#include "redis/reply.h"
#include "redis/tls.h"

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
    SSL *tls;
    GString *out;  /* commands: append one, then call redis_node_await() */
    GString *wire; /* what the socket is given: `out` itself without TLS */
    size_t sent;   /* of `wire` */
    bool has_answered;
    bool is_watched_for_writing; /* for a cluster's use */

    RedisAwaited *awaited; /* a ring */
    uint32_t awaited_room; /* a power of two */
    uint32_t awaited_first;
    uint32_t awaited_count;
    RedisReply reply;
    bool is_in_reply;
} RedisNode;

RedisNode *redis_node_new(const char *address, uint16_t port);
void redis_node_free(RedisNode *node);

/* Begins to connect; commands may be added at once. `name` is what a certificate must be for. */
bool redis_node_open(RedisNode *node, const Endpoint *endpoint, const char *name, Link *link);
void redis_node_close(RedisNode *node);

void redis_node_await(RedisNode *node, RedisAwaited awaited);

/* STEP_READ when all is written, STEP_WRITE when the socket takes no more, or STEP_FAILED. */
Step redis_node_flush(RedisNode *node, Link *link);

/* Reads the socket once. */
bool redis_node_receive(RedisNode *node, Link *link);

/* STEP_DONE with the next reply in node->reply and its command in `answered`, STEP_READ when no
 * whole reply has been received, or STEP_FAILED. */
Step redis_node_next(RedisNode *node, RedisAwaited *answered, Link *link);
