/* A server's own process on its host: finding it, and what /proc tells of how it runs. Each of
 * these needs a target whose run has described its server. */
#pragma once

#include "host/processes.h"
#include "target/target.h"

/* The port that the server says it listens on, or 0. A tunnel or a pooler has another. */
unsigned server_process_port(const Target *target);

/* Of a target whose host can be reached. Fails unless there is exactly one such server. */
Processes *server_process_find(const Target *target, GError **error);

/* Members for its run's `server`, each null where it cannot be read. "allocator" is as the server
 * names it, or else by the libraries that it has loaded. "cgroup" is an object from the file of
 * each limit to its values in the server's cgroup and above it. */
json_t *server_process_facts(const Target *target, Client *client);

/* Takes the allocator out of its run's `server` again, as the run's cells choose it. */
void server_process_forget_allocator(const Target *target);
