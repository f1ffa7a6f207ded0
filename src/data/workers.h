/* Threads that each work on a connection of their own, watched by the caller's thread. A statement
 * may take hours, as an index build does, for as long as the server answers the watcher. */
#pragma once

#include "client.h"

enum { WORKERS_PIPELINE = 512 }; /* commands that each connection may have in flight */

typedef struct {
    uint32_t threads;
    bool (*work)(Client *client, void *data, GError **error); /* once on each thread */
    void (*tick)(
        void *data); /* on the caller's thread, ten times a second and at the end; or NULL */
    void *data;
} WorkersJob;

/* The first error stops all, and is the one returned. */
bool workers_run(Client *watcher, const WorkersJob *job, GError **error);

/* For when the user names no number. */
uint32_t workers_default_count(void);

/* False after Ctrl-C. */
bool workers_sleep(uint64_t ns, GError **error);
