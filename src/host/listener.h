/* Which of a host's processes is the server that listens on a port or a socket. */
#pragma once

#include "host/neighbours.h"
#include "host/proc.h"

/* The pid of the server's first process, or else how to find it. */
typedef struct {
    long pid;
    const char *names; /* an extended regular expression for its program's name */
    unsigned port;
    const char *socket; /* may be NULL */
    unsigned peer;      /* if not 0, it must have accepted a connection from this port */
    ProcessStat *known; /* may be NULL; a search fills it in, and none is made while that lives */
} ProcessQuery;

/* `all` holds the ProcessStat of every process there. Sets `pid` to 0 unless exactly one fits. With
 * a peer, it is any one that fits. */
bool listener_find(const Proc *proc, const ProcessQuery *query, const GArray *all, long *pid,
                   GError **error);
