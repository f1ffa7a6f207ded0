/* One socket to one Redis server: commands go in, and their replies come out in order. hiredis
 * connects, and parses the replies that have a sink. Whatever fails fills in the fault of the link.
 */
#pragma once

#include "driver.h"
#include "endpoint.h"
#include "frames.h"
#include "redis/count.h"
#include "wire.h"

#include <hiredis/hiredis.h>
#include <openssl/ssl.h>

/* TLS for rediss://, as a filter between buffers: it never touches the socket. OpenSSL is used
 * directly, since hiredis 0.14 has no TLS and many builds of 1.x leave it out. */

bool redis_tls_is_wanted(const Endpoint *endpoint);

/* Checks the URL's TLS options and loads the files that they name. */
bool redis_tls_configure(Endpoint *endpoint, GError **error);

/* A session, for SSL_free(), that accepts only a certificate for `name`. The endpoint has been
 * configured. */
SSL *redis_tls_new(const Endpoint *endpoint, const char *name);

/* Appends what is to be sent to `wire`, and empties `plain` once the handshake is over. This and
 * the next fill in link->fault when they fail. */
bool redis_tls_encrypt(SSL *tls, GString *plain, GString *wire, Link *link);

/* Decrypts bytes from the socket into `plain`, and points `input` at the result. */
bool redis_tls_decrypt(SSL *tls, FrameInput *input, GString *plain, Link *link);

/* What is taken from a Redis reply beyond its count: its values, for a sink, and its error's class.
 */

typedef struct {
    RowSink sink; /* given each leaf that is not an error, as hiredis's parser meets it */
    void *sink_data;
    const redisReadTask *leaf; /* during a call of the sink: where in the reply it stands */
} RedisDelivery;

/* For a redisReader whose privdata is a RedisDelivery. They build no object. */
extern redisReplyObjectFunctions redis_reply_functions;

/* Fills in link->fault from the text of an error reply. Returns STEP_FAILED. */
Step redis_reply_fail(Link *link, const char *error);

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
