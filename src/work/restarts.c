#include "work/restarts.h"

/* Servers count their uptime in whole seconds. */
#define UPTIME_SLACK_S 2.0

static bool look_at_host(Target *target, size_t host, uint64_t timeout_ns)
{
    g_autoptr(Client) own = target->endpoint->host_count > 1
                                ? client_open(target_host(target, host), 1, timeout_ns, NULL)
                                : NULL;
    Client *client = target->endpoint->host_count > 1 ? own : target->client;
    if (!client)
        return false;
    uint64_t usual_ns = client_timeout(client), asked_ns = clock_now_ns();
    client_set_timeout(client, timeout_ns);
    ServerStart start = {0};
    target->driver->admin->read_start(client, &start);
    client_set_timeout(client, usual_ns);
    if (!*start.id)
        return false;

    KnownStart *known = &g_array_index(target->starts, KnownStart, host);
    /* Behind a load balancer, another server may answer that has been up all along. */
    bool has_restarted =
        *known->id && !g_str_equal(known->id, start.id) &&
        start.uptime_s <= clock_seconds(clock_now_ns() - known->seen_ns) + UPTIME_SLACK_S;
    g_strlcpy(known->id, start.id, sizeof known->id);
    known->seen_ns = asked_ns;
    return has_restarted;
}

bool restarts_look(Target *target, uint64_t timeout_ns)
{
    g_array_set_size(target->starts, (guint)target->endpoint->host_count);
    bool was_lost = target->client && client_was_lost(target->client);
    target->is_suspect |= was_lost;
    if ((was_lost || !target->client) && !target_connect(target, timeout_ns, NULL)) {
        if (was_lost)
            g_array_set_size(target->starts, 0);
        return was_lost;
    }
    bool has_restarted = false;
    for (size_t host = 0; host < target->endpoint->host_count; host++)
        has_restarted |= look_at_host(target, host, timeout_ns);
    if (client_link(target->client)->fd < 0)
        target_disconnect(target);
    target->is_suspect |= has_restarted;
    target->is_cold |= has_restarted;
    return has_restarted;
}
