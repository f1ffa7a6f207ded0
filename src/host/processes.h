/* What a server's own processes have spent: its first process and all that descend from it, with
 * those that have exited. `shell` is as in host.h. */
#pragma once

#include "host/listener.h"

/* A moment's totals. */
typedef struct Processes Processes;

/* Fails unless exactly one server fits the query. */
Processes *processes_read(const char *shell, const ProcessQuery *query, uint64_t timeout_ns,
                          GError **error);

/* From the lines of /proc that that function reads. NULL if it shows no server. */
Processes *processes_parse(const char *text);

void processes_free(Processes *processes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Processes, processes_free)

long processes_pid(const Processes *processes);

/* The pid of the first that has the server's name. A script that starts it may stand above it. */
long processes_program(const Processes *processes);

/* An object from counters' names, as in model/metrics.c, to what was spent in between. It lacks
 * those that are unknown, and is empty if the server has restarted. The load ran for `seconds` of
 * that time, and cost loadline `client_s` of CPU time. `taken_by` is as in host/neighbours.h. */
json_t *processes_spent(const Processes *before, const Processes *after, double seconds,
                        double client_s, const char **taken_by);

/* Whether this connection ends at a server on this host, and not at a tunnel or a proxy. `names`
 * and `known` are as in a ProcessQuery. */
bool processes_serve_here(int fd, const char *names, ProcessStat *known);
