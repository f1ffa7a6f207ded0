/* One server of a sweep, real or a sandbox, with the ways to reach its host. */
#pragma once

#include "base/clock.h"
#include "client.h"
#include "sandbox/sandbox.h"
#include "work/plan.h"

/* A run must end on time, so a check that gets no reply within this long gives "unknown". */
#define TARGET_CHECK_NS NS_PER_S

/* The wait is shorter still for a server that has just left transactions unanswered. */
static inline uint64_t target_check_ns(bool is_silent)
{
    return is_silent ? TARGET_CHECK_NS / 4 : TARGET_CHECK_NS;
}

typedef struct {
    char *label;         /* NULL to be named after the server's kernel */
    char *shell;         /* --server-shell, a started guest's own, or NULL */
    char *restart;       /* --restart, or NULL */
    char *boot_hook;     /* --boot, or NULL */
    char *before_repeat; /* this and the next: those hooks, or NULL */
    char *after_repeat;
    const Driver *driver;
    const Plan *plan; /* borrowed */
    Run *run;         /* made by the sweep, unless it is given one to resume */

    char *url;        /* without secrets */
    Sandbox *sandbox; /* one of these two is set */
    Endpoint *endpoint;
    Client *client; /* NULL until connected, and while the server is silent */

    char *boot;       /* the id of its host's present boot; NULL where unknown */
    bool was_booted;  /* this process has begun that boot, for --boots or --boot */
    bool is_suspect;  /* it may have restarted since it was last checked */
    bool has_written; /* it has accepted a write of the load */

    json_t *changes;   /* its pool size and settings, as target/change.h describes */
    GPtrArray *locks;  /* of Client, one for each host, while they are changed */
    bool has_changed;  /* this process has begun to change them */
    bool is_cold;      /* we have restarted it, and not yet prewarmed it */
    bool has_new_pool; /* likewise for a pool that is new to the run, or resized */
    char *url_text;    /* what its URL had for DriverSettings.url_option, or NULL */
    bool has_url_text;
    Endpoint *hosts; /* each of the endpoint's hosts alone, borrowing all else from it */
} Target;

/* From [LABEL=]URL. Touches no network. */
Target *target_new(const char *word, GError **error);
void target_free(Target *target);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Target, target_free)

/* Whether a word is [LABEL=]URL, and not a RUN or a scenario. */
bool target_is_url(const char *word);

/* Starts or restarts its sandbox, with room for its plan. `settings` may be NULL. */
bool target_start_sandbox(Target *target, json_t *settings, GError **error);

/* Starts its sandbox or looks its name up, and connects. */
bool target_open(Target *target, GError **error);

/* Connects afresh, trying again until `wait_ns` has passed. */
bool target_connect(Target *target, uint64_t wait_ns, GError **error);

void target_disconnect(Target *target);

/* Whether `is_suspect` is set, or its client's connection has been lost. */
bool target_is_suspect(const Target *target);

/* Once it is open: the whole endpoint, and one host of it. */
const Endpoint *target_endpoint(const Target *target);
const Endpoint *target_host(Target *target, size_t host);

/* As target_connect(), but a client of the caller's own, to that host alone. */
Client *target_open_host(Target *target, size_t host, uint64_t wait_ns, GError **error);

/* Gives each later connection these settings, an object of texts, in place of the last. NULL gives
 * it none. */
void target_set_for_connections(Target *target, json_t *values);

/* Notes in a run's `server` that loadline chose a setting, so it is not shown as a difference. */
void target_note_overridden(json_t *server, const char *name);

/* What tells it from other servers, from one night to the next: host and port, or a sandbox's URL.
 */
char *target_address(const Target *target);

/* Whether the server's host can be asked: through `shell` or, where that is NULL, as this host. */
bool target_reaches_host(const Target *target);

/* Whether it is a sandbox with kernel=. */
bool target_is_guest(const Target *target);

/* If its guest has gone down, makes that the cause of an error that is set. */
void target_explain(Target *target, GError **error);

/* As host_facts(), with all that is known of a sandbox, or of a host that --boot brings up. */
json_t *target_host_facts(const Target *target, GError **error);

/* Whether that host is known to be this one. Its run must be made. */
bool target_is_local(const Target *target);
