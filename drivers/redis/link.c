#include "redis/link.h"

enum { MAX_REDIRECTS = 16 };

/* A command of the caller's. In a cluster it may be answered before older ones, and wait here. */
struct RedisCall {
    RowSink sink;
    void *sink_data;
    GString *command; /* kept only in a cluster, to be sent again where it is redirected */
    RedisEffect effect;
    bool is_in_multi;
    bool is_answered;
    bool has_failed;
    unsigned redirects;
    int hash_slot; /* by which it was routed */
    uint64_t rows;
    Fault *fault; /* made when first needed */
};

static Link *create(const LinkSetup *setup)
{
    RedisLink *link = g_new0(RedisLink, 1);
    link->base.fd = -1;
    link->endpoint = setup->endpoint;
    link->pipeline = MAX(setup->pipeline, 1);
    link->calls = g_new0(RedisCall, link->pipeline);
    link->fallbacks = g_ptr_array_new_with_free_func((GDestroyNotify)redis_node_free);
    return &link->base;
}

static void close_link(Link *base)
{
    RedisLink *link = (RedisLink *)base;
    if (link->cluster)
        g_clear_pointer(&link->cluster, redis_cluster_free);
    else if (link->node)
        redis_node_free(link->node);
    link->node = link->pinned = NULL;
    link->call_count = 0;
    link->is_in_multi = link->is_multi_held = false;
    base->fd = -1;
}

static void destroy(Link *base)
{
    RedisLink *link = (RedisLink *)base;
    close_link(base);
    for (uint32_t i = 0; i < link->pipeline; i++) {
        if (link->calls[i].command)
            g_string_free(link->calls[i].command, true);
        g_free(link->calls[i].fault);
    }
    g_ptr_array_unref(link->fallbacks);
    g_clear_pointer(&link->key_places, g_hash_table_unref);
    g_free(link->calls);
    g_free(link);
}

/* The caller knows only the URL's host, so a fault in a cluster says which node had it. */
G_GNUC_NO_INLINE static Step fail_at(RedisLink *link, const RedisNode *node)
{
    if (!link->cluster)
        return STEP_FAILED;
    Fault fault = link->base.fault;
    return driver_fail(&link->base, fault.class, fault.code, "node %s:%u: %s", node->address,
                       node->port, fault.message);
}

static Step flush(RedisLink *link)
{
    if (!link->cluster)
        return redis_node_flush(link->node, &link->base);
    const RedisNode *failed = redis_cluster_flush(link->cluster, &link->base);
    return failed ? fail_at(link, failed) : STEP_READ;
}

static Step open_link(Link *base, size_t host)
{
    RedisLink *link = (RedisLink *)base;
    close_link(base);
    return redis_open_begin(link, host) ? flush(link) : STEP_FAILED;
}

static inline void await_call(RedisNode *node, RedisCall *call)
{
    redis_node_await(node, (RedisAwaited){PURPOSE_CALL, call, call->sink, call->sink_data});
}

static void send_kept(RedisNode *node, RedisCall *call)
{
    g_string_append_len(node->out, call->command->str, (gssize)call->command->len);
    await_call(node, call);
}

/* Ends a call with the fault that has just been put in the link. */
static void fail_call(RedisLink *link, RedisCall *call)
{
    if (!call->fault)
        call->fault = g_new(Fault, 1);
    *call->fault = link->base.fault;
    call->is_answered = call->has_failed = true;
}

static RedisNode *route(RedisLink *link, int slot)
{
    if (link->is_in_multi && !link->is_multi_held)
        return link->node;
    RedisNode *owner =
        slot == REDIS_NO_SLOT ? link->pinned : redis_cluster_owner(link->cluster, slot);
    return owner ? owner : link->node;
}

G_GNUC_NO_INLINE static bool queue_in_cluster(RedisLink *link, RedisCall *call,
                                              const Request *request)
{
    if (call->effect == REDIS_MULTI && !link->is_in_multi) {
        link->is_multi_held = call->is_answered = true;
        call->rows = 1;
        return true;
    }
    call->hash_slot = redis_command_slot(request->values, request->value_count, link->key_places);
    link->node = route(link, call->hash_slot);
    if (!redis_open_node(link, link->node))
        return false;
    if (link->is_multi_held)
        redis_link_tell(link->node, PURPOSE_NONE, (const char *[]){"MULTI", NULL});
    link->is_multi_held = false;

    call->command = call->command ? g_string_truncate(call->command, 0) : g_string_new(NULL);
    redis_command_append(call->command, request->values, request->value_count);
    send_kept(link->node, call);
    return true;
}

static inline Step end_oldest_call(RedisLink *link)
{
    const RedisCall *call = &link->calls[link->first_call];
    if (++link->first_call == link->pipeline)
        link->first_call = 0;
    link->call_count--;
    link->base.rows = call->rows;
    if (!call->has_failed)
        return STEP_DONE;
    link->base.fault = *call->fault;
    return STEP_FAILED;
}

static Step send_request(Link *base, const Request *request)
{
    RedisLink *link = (RedisLink *)base;
    g_assert(link->call_count < link->pipeline);
    uint32_t place = link->first_call + link->call_count++;
    RedisCall *call = &link->calls[place < link->pipeline ? place : place - link->pipeline];
    *call = (RedisCall){request->sink,     request->sink_data,
                        call->command,     redis_command_effect(request->values),
                        link->is_in_multi, .fault = call->fault};

    if (call->effect == REDIS_REFUSED) {
        driver_fail(base, FAULT_FATAL, "unsupported",
                    "%s cannot be measured: it changes how the server replies",
                    request->values->text);
        fail_call(link, call);
    } else if (request->statement->kind == STATEMENT_WRITE &&
               !redis_eviction_admit(link->endpoint, base, request)) {
        fail_call(link, call);
    } else if (!link->cluster) {
        redis_command_append(link->node->out, request->values, request->value_count);
        await_call(link->node, call);
    } else if (!queue_in_cluster(link, call, request)) {
        fail_at(link, link->node);
        fail_call(link, call);
    }
    if (call->effect == REDIS_MULTI || call->effect == REDIS_EXEC || call->effect == REDIS_DISCARD)
        link->is_in_multi = call->effect == REDIS_MULTI;

    if (link->pipeline > 1)
        return STEP_READ;
    return call->is_answered ? end_oldest_call(link) : flush(link);
}

/* Queued commands hold no lock, so DISCARD can travel with the next command. */
static Step rollback(Link *base)
{
    RedisLink *link = (RedisLink *)base;
    if (link->is_in_multi && !link->is_multi_held)
        redis_link_tell(link->node, PURPOSE_NONE, (const char *[]){"DISCARD", NULL});
    link->is_in_multi = link->is_multi_held = false;
    return STEP_DONE;
}

static bool follow_redirect(RedisLink *link, RedisCall *call, RedisNode *target, const char *error)
{
    bool is_ask = g_str_has_prefix(error, "ASK");
    if (!redis_open_node(link, target))
        return false;
    int slot = (int)g_ascii_strtoll(strchr(error, ' '), NULL, 10);
    if (slot != call->hash_slot && call->effect == REDIS_PLAIN)
        redis_command_learn(&link->key_places, call->command, slot);
    /* After a failover thousands of slots have moved, not just this one. */
    if (!is_ask && !link->cluster->informant)
        redis_cluster_ask_map(link->cluster, target, PURPOSE_REFRESH);

    /* One command of a transaction cannot go elsewhere alone: all of it is tried again. */
    if (call->is_in_multi || ++call->redirects > MAX_REDIRECTS) {
        driver_fail(&link->base, FAULT_CONFLICT, is_ask ? "ASK" : "MOVED", "%s (%s)", error,
                    call->is_in_multi ? "a transaction's keys must stay on one node"
                                      : "the nodes keep redirecting the command");
        fail_call(link, call);
        return true;
    }
    if (is_ask)
        redis_link_tell(target, PURPOSE_NONE, (const char *[]){"ASKING", NULL});
    send_kept(target, call);
    return true;
}

G_GNUC_NO_INLINE static bool judge_call(RedisLink *link, const RedisNode *node, RedisCall *call)
{
    const RedisCount *reply = &node->reply;
    if (reply->has_error) {
        /* A reply with other leaves, as from EXEC, has run in part and must not run again. */
        RedisNode *target = link->cluster && reply->rows == 0
                                ? redis_cluster_redirect(link->cluster, node, reply->error->str)
                                : NULL;
        if (target)
            return follow_redirect(link, call, target, reply->error->str);
        redis_reply_fail(&link->base, reply->error->str);
        link->base.fault.ran_in_part = reply->rows > 0;
        fail_call(link, call);
    } else if (call->effect == REDIS_EXEC && reply->is_nil) {
        driver_fail(&link->base, FAULT_CONFLICT, "WATCH",
                    "EXEC ran nothing: a watched key changed");
        fail_call(link, call);
    } else {
        call->rows = reply->rows;
        call->is_answered = true;
    }
    return true;
}

static bool answer(Link *base, RedisNode *node, int purpose, void *subject)
{
    RedisLink *link = (RedisLink *)base;
    if (purpose != PURPOSE_CALL)
        return redis_open_take_reply(link, node, (RedisPurpose)purpose);
    RedisCall *call = subject;
    if (G_UNLIKELY(node->reply.has_error || call->effect == REDIS_EXEC))
        return judge_call(link, node, call);
    call->rows = node->reply.rows;
    call->is_answered = true;
    return true;
}

static bool read_node(RedisLink *link, RedisNode *node)
{
    node->wire.turn = WIRE_READ;
    return redis_node_read(node, &link->base, answer);
}

G_GNUC_NO_INLINE static bool read_cluster(RedisLink *link)
{
    RedisNode *ready[REDIS_READY_NODES];
    size_t count = redis_cluster_poll(link->cluster, ready);
    for (size_t i = 0; i < count; i++) {
        if (!read_node(link, ready[i])) {
            fail_at(link, ready[i]);
            return false;
        }
    }
    return true;
}

static Step step_link(Link *base, unsigned ready)
{
    RedisLink *link = (RedisLink *)base;
    if ((ready & READY_READ) && !(link->cluster ? read_cluster(link) : read_node(link, link->node)))
        return STEP_FAILED;
    if (link->is_opening) {
        if (!redis_open_continue(link))
            return STEP_FAILED;
        return link->is_opening ? flush(link) : STEP_DONE;
    }
    if (link->call_count && link->calls[link->first_call].is_answered)
        return end_oldest_call(link);
    return flush(link);
}

static Step wait_for_reply(Link *base)
{
    RedisLink *link = (RedisLink *)base;
    if (link->cluster || !wire_begin_wait(&link->node->wire))
        return STEP_READ;
    return redis_node_read(link->node, base, answer) ? step_link(base, 0) : STEP_FAILED;
}

const DriverLinks redis_links = {
    .create = create,
    .open = open_link,
    .send = send_request,
    .rollback = rollback,
    .step = step_link,
    .wait = wait_for_reply,
    .close = close_link,
    .destroy = destroy,
};

bool redis_each_master(Client *client, RedisVisit visit, void *data, GError **error)
{
    RedisLink *link = (RedisLink *)client_link(client);
    if (link->base.fd < 0) {
        /* Only an open link knows whether there is a cluster, and any call opens it. */
        g_autoptr(GPtrArray) pong = client_command(client, (const char *[]){"PING", NULL}, error);
        if (!pong)
            return false;
    }
    if (!link->cluster)
        return visit(client, data, error);

    bool is_well = true;
    for (guint i = 0; is_well && i < link->cluster->nodes->len; i++) {
        if (!redis_cluster_is_master(link->cluster, i))
            continue;
        link->pinned = link->cluster->nodes->pdata[i];
        is_well = visit(client, data, error);
        if (is_well && !link->pinned)
            is_well = error_failed(error, "lost a node of the cluster at %s", client_name(client));
    }
    link->pinned = NULL;
    return is_well;
}
