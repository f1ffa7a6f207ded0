#include "redis/node.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>

RedisNode *redis_node_new(const char *address, uint16_t port)
{
    RedisNode *node = g_new0(RedisNode, 1);
    node->address = g_strdup(address);
    node->port = port;
    node->out = node->wire.out = g_string_new(NULL);
    node->awaited_room = 4;
    node->awaited = g_new(RedisAwaited, node->awaited_room);
    return node;
}

void redis_node_free(RedisNode *node)
{
    redis_node_close(node);
    g_string_free(node->out, true);
    g_free(node->awaited);
    g_free(node->address);
    g_free(node);
}

bool redis_node_open(RedisNode *node, const Endpoint *endpoint, const char *name, Link *link)
{
    redisContext *context = node->port ? redisConnectNonBlock(node->address, node->port)
                                       : redisConnectUnixNonBlock(node->address);
    if (!context || context->err) {
        const char *reason = context ? context->errstr : strerror(ENOMEM);
        bool is_our_limit = strstr(reason, strerror(EMFILE));
        driver_fail(link, is_our_limit ? FAULT_CAPACITY : FAULT_LOST, "connect", "%s%s", reason,
                    is_our_limit ? " (raise ulimit -n)" : "");
        redisFree(context);
        return false;
    }
    if (node->port)
        setsockopt(context->fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    context->reader->fn = &redis_reply_functions;
    context->reader->privdata = &node->delivery;
    context->reader->maxbuf = 0; /* or it would free and allocate its buffer for each large reply */

    node->context = context;
    wire_reset(&node->wire, context->fd, NULL);
    if (redis_tls_is_wanted(endpoint)) {
        node->tls = redis_tls_new(endpoint, name);
        node->wire.out = g_string_new(NULL);
        node->decrypted = g_string_new(NULL);
    }
    return true;
}

void redis_node_close(RedisNode *node)
{
    if (node->tls) {
        g_string_free(node->wire.out, true);
        g_string_free(node->decrypted, true);
    }
    g_clear_pointer(&node->tls, SSL_free);
    g_clear_pointer(&node->context, redisFree);
    redis_count_clear(&node->reply);
    node->wire.out = g_string_truncate(node->out, 0);
    node->awaited_count = 0;
    node->has_answered = node->is_watched_for_writing = false;
}

void redis_node_grow(RedisNode *node)
{
    node->awaited = g_renew(RedisAwaited, node->awaited, 2 * node->awaited_room);
    memcpy(node->awaited + node->awaited_room, node->awaited,
           node->awaited_first * sizeof(RedisAwaited));
    node->awaited_room *= 2;
}

static Step fail_lost(const RedisNode *node, Link *link)
{
    const char *hint = "";
    if (!node->has_answered && node->wire.problem == wire_hang_up)
        hint = node->tls ? " at once (it may not speak TLS, or want cert= and key=)"
                         : " at once (it may want TLS: rediss://)";
    return driver_fail(link, FAULT_LOST, node->has_answered ? "closed" : "connect", "%s%s",
                       node->wire.problem, hint);
}

Step redis_node_flush(RedisNode *node, Link *link)
{
    Wire *wire = &node->wire;
    if (node->tls && !redis_tls_encrypt(node->tls, node->out, wire->out, link))
        return STEP_FAILED;
    /* A socket that is still connecting takes nothing, and says later why it could not connect. */
    Step step = wire_flush(wire);
    /* A pipeline that stays ahead of the socket never empties the buffer. */
    if (step == STEP_WRITE && wire->sent > wire->out->len / 2) {
        g_string_erase(wire->out, 0, (gssize)wire->sent);
        wire->sent = 0;
    }
    return step == STEP_FAILED ? fail_lost(node, link) : step;
}

static bool refuse(Link *link, const char *problem)
{
    driver_fail(link, FAULT_LOST, "protocol", "%s", problem);
    return false;
}

/* Gives a part of a reply to the command's sink. A failure to feed stays in the reader. */
G_GNUC_NO_INLINE static bool deliver(RedisNode *node, const RedisAwaited *command, FrameInput part)
{
    redisReader *reader = node->context->reader;
    node->delivery = (RedisDelivery){command->sink, command->sink_data};
    redisReaderFeed(reader, (const char *)part.next, (size_t)(part.end - part.next));
    return redisReaderGetReply(reader, &(void *){NULL}) == REDIS_OK;
}

bool redis_node_read(RedisNode *node, Link *link, RedisAnswer answer)
{
    uint8_t bytes[WIRE_READ_BYTES];
    ssize_t length = wire_read(&node->wire, bytes, sizeof bytes);
    if (length < 0)
        fail_lost(node, link);
    if (length <= 0)
        return length == 0;
    FrameInput input = {bytes, bytes + length};
    if (node->tls && !redis_tls_decrypt(node->tls, &input, node->decrypted, link))
        return false;

    while (input.next < input.end) {
        if (node->awaited_count == 0)
            return refuse(link, "the server sent a reply to no command");
        const RedisAwaited *command = &node->awaited[node->awaited_first];
        const uint8_t *start = input.next;
        RedisCountStatus status = redis_count_read(&node->reply, &input);
        if (status == REDIS_COUNT_INVALID ||
            (command->sink && !deliver(node, command, (FrameInput){start, input.next})))
            return refuse(link, "the reply is not Redis's, or holds a value of over 1 GiB");
        if (status == REDIS_COUNT_MORE)
            break;
        node->has_answered = true;
        node->awaited_first = (node->awaited_first + 1) & (node->awaited_room - 1);
        node->awaited_count--;
        if (!answer(link, node, command->purpose, command->subject))
            return false;
    }
    return true;
}
