/* One server of a sweep, real or a sandbox, with the ways to reach its host. */
#pragma once

#include "client.h"
#include "results/run.h"
#include "sandbox/sandbox.h"

typedef struct {
    char *label;   /* NULL to be named after the server's kernel */
    char *shell;   /* --server-shell, or NULL */
    char *restart; /* --restart, or NULL */
    const Driver *driver;
    Run *run; /* made by the sweep, unless it is given one to resume */

    Sandbox *sandbox; /* one of these two is set */
    Endpoint *endpoint;
    Client *client;
} Target;

/* From [LABEL=]URL. Touches no network. */
Target *target_new(const char *word, GError **error);
void target_free(Target *target);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Target, target_free)

/* Whether a word is [LABEL=]URL, and not a RUN or a scenario. */
bool target_is_url(const char *word);
