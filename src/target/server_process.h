/* A server's own process on its host: finding it, and what /proc tells of how it runs. Each of
 * these needs a target whose run has described its server. */
#pragma once

#include "host/processes.h"
#include "target/target.h"

/* The port that the server says it listens on, or 0. A tunnel or a pooler has another. */
unsigned server_process_port(const Target *target);

/* Of a target whose host can be reached. Fails unless there is exactly one such server. */
Processes *server_process_find(const Target *target, GError **error);

/* Runs a script on its host, with the server's process id in $root. */
char *server_process_ask(const Target *target, const char *script, GError **error);

/* As the server names it or, where it does not, by the libraries that it has loaded. */
char *server_process_allocator(const Target *target, Client *client, GError **error);

/* Adds "allocator" and "cgroup" to its run's `server`, as far as they can be read. The second is
 * an object from the file of each limit to its values in the server's cgroup and above it. */
void server_process_add_facts(const Target *target);

/* Takes the allocator out of them again, for a run whose cells choose it. */
void server_process_forget_allocator(const Target *target);
