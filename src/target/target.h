/* One server that is measured, with the ways to reach and restart it. What differs between a server
 * at an address, a sandbox and a guest is in their TargetOps, in target_*.c. */
#pragma once

#include "base/clock.h"
#include "client.h"
#include "model/run.h"
#include "sandbox/sandbox.h"

/* A run must end on time, so a check that gets no reply within this long gives "unknown". */
#define TARGET_CHECK_NS NS_PER_S

/* The wait is shorter still for a server that has just left transactions unanswered. */
static inline uint64_t target_check_ns(bool is_silent)
{
    return is_silent ? TARGET_CHECK_NS / 4 : TARGET_CHECK_NS;
}

/* The user's own commands. */
typedef enum {
    HOOK_SHELL,
    HOOK_RESTART,
    HOOK_BOOT,
    HOOK_BEFORE_REPEAT,
    HOOK_AFTER_REPEAT,
    HOOKS,
} Hook;

/* The flag of each, without its dashes. */
extern const char *const hook_flags[HOOKS];

/* What a server, or its host, is to be started with. */
typedef struct {
    json_t *settings;       /* for a sandbox's configuration: an object of texts */
    GStrv variables;        /* for the hook that starts any other server: each NAME=VALUE */
    GStrv environment;      /* of the server itself, likewise; an empty value unsets it */
    const char *boot_flags; /* for a reboot; NULL where the study has none */
} Launch;

void launch_set_variable(Launch *launch, const char *name, const char *value);

/* Adds a line NAME=VALUE to one of those variables. */
void launch_add_line(Launch *launch, const char *variable, const char *name, const char *value);
void launch_clear(Launch *launch);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Launch, launch_clear)

/* A ServerStart, and when it was last asked for. */
typedef struct {
    char id[sizeof(ServerStart){0}.id];
    uint64_t seen_ns;
} KnownStart;

typedef struct Target Target;

typedef struct {
    bool is_disposable; /* loadline starts and restarts it, and nothing on it is the user's */
    bool has_own_host;  /* loadline boots a machine that runs nothing else, and is slow to ask */
    unsigned slowdown;  /* the default time-outs are this many times as long; 0 counts as 1 */

    bool (*takes)(const char *url);
    bool (*parse)(Target *target, const char *url, GError **error);
    void (*free)(Target *target);

    /* Fails if it has a hook that makes no sense for its kind. */
    bool (*check_hooks)(const Target *target, GError **error);

    /* Each leaves `endpoint` resolved, and none connects. `reboot` may leave the target down until
     * it is started again, and is NULL where there is nothing to boot. */
    bool (*start)(Target *target, GError **error);
    bool (*restart)(Target *target, const Launch *launch, GError **error);
    bool (*reboot)(Target *target, const Launch *launch, GError **error);

    /* The rest may be NULL. The functions of the same names below say what they do. */
    void (*add_facts)(const Target *target, json_t *facts);
    bool (*fits)(const Target *target, const char *setting);
    bool (*check)(Target *target, GError **error);
    bool (*stop)(Target *target, GError **error);
    bool (*is_gone)(Target *target);
    void (*explain)(Target *target, GError **error);
    uint64_t (*network_ns)(const Target *target);
} TargetOps;

extern const TargetOps target_address_ops, target_sandbox_ops;

struct Target {
    const TargetOps *ops;
    const Driver *driver;
    char *label;        /* NULL to be named after the server's kernel */
    char *url;          /* without secrets */
    char *address;      /* what tells it from other servers, from one night to the next */
    char *hooks[HOOKS]; /* each NULL where none was given */
    unsigned syscall_tax;

    uint64_t connect_timeout_ns;
    uint64_t outage_limit_ns;
    uint64_t hook_timeout_ns;
    SandboxNeeds needs;
    const struct Plan *plan; /* borrowed */
    Run *run;                /* may be NULL for a target that is not measured */

    Sandbox *sandbox;   /* for src/target alone */
    Endpoint *endpoint; /* of a disposable target, NULL until it is started */
    const char *shell;  /* runs a script on its host: the hook, or a guest's own; may be NULL */
    GPid pid;           /* of the server, where loadline started it on this machine; else 0 */
    Client *client;     /* NULL until connected, and while the server is silent */

    bool was_located;
    bool is_here;                /* at its first connection, its server was found on this machine */
    struct ProcessStat *process; /* its server's, as last found; all zero before that */

    char *boot;        /* the id of its host's present boot; NULL where unknown */
    char *boot_flags;  /* that it was given for that boot, or NULL */
    GStrv environment; /* that loadline last restarted its server with; NULL before that */

    /* Where each side's --restart brings up a server of its own: the side whose hook ran last, in a
     * place that they share. Otherwise NULL. */
    Target **running;

    bool was_booted;  /* this process has begun that boot, for --boots or --boot */
    bool is_suspect;  /* it may have restarted since it was last checked */
    GArray *starts;   /* of KnownStart, for each host since loadline last restarted it */
    bool has_written; /* it has accepted a write of the load */

    GHashTable *survey;     /* of its tables, as data/survey.h describes; NULL before the first */
    bool is_writing;        /* the scenario of the present repeat may write */
    bool has_small_pool;    /* too small for the data of all scenarios */
    const char *warm_table; /* the first table of the last repeat's scenario */

    GPtrArray *twins;      /* the sides that lead to its server, with itself */
    GPtrArray *neighbours; /* the other sides that are up on its machine */
    bool restarts_each_round;
    bool works_when_idle; /* it has been seen to, while a neighbour was measured */
    bool is_stopped;      /* for that reason, until it is next restarted */

    GPtrArray *changes; /* of Change, one for each axis of its plan */
    GPtrArray *locks;   /* of Client, one for each host, while they are changed */
    bool has_changed;   /* this process has begun to change them */
    bool is_cold;       /* we have restarted it, and not yet prewarmed it */
    bool has_new_pool;  /* likewise for a pool that is new to the run, or resized */
    char *url_text;     /* what its URL had for DriverSettings.url_option, or NULL */
    bool has_url_text;
    Endpoint *hosts; /* each of the endpoint's hosts alone, borrowing all else from it */
};

const TargetOps *target_kind(const char *url);

/* From [LABEL=]URL. Touches no network. */
Target *target_new(const char *word, GError **error);
void target_free(Target *target);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Target, target_free)

/* Whether a word is [LABEL=]URL, and not a RUN or a scenario. */
bool target_is_url(const char *word);

void target_set_hook(Target *target, Hook hook, const char *command);

/* Does nothing for a hook that it lacks. `variables` are each NAME=VALUE, and may be NULL. */
bool target_run_hook(const Target *target, Hook hook, GStrv variables, GError **error);

/* Connects afresh, trying again until `wait_ns` has passed. */
bool target_connect(Target *target, uint64_t wait_ns, GError **error);

void target_disconnect(Target *target);

/* Whether its server can be restarted, and doing that. It is connected afterwards. */
bool target_can_restart(const Target *target);
bool target_restart(Target *target, const Launch *launch, GError **error);

/* Shuts down the server of a disposable target, until it is restarted. */
bool target_stop(Target *target, GError **error);

/* Whether its host can be given a new boot, and doing that. It must be started again afterwards. */
bool target_can_reboot(const Target *target);
bool target_reboot(Target *target, const Launch *launch, GError **error);

/* Whether `is_suspect` is set, or its client's connection has been lost. */
bool target_is_suspect(const Target *target);

/* Once it has been started: one host of its endpoint. */
const Endpoint *target_host(Target *target, size_t host);

/* As target_connect(), but a client of the caller's own, to that host alone. */
Client *target_open_host(Target *target, size_t host, uint64_t wait_ns, GError **error);

/* Gives each later connection these settings, an object of texts, in place of the last. NULL gives
 * it none. */
void target_set_for_connections(Target *target, json_t *values);

/* What a connected server says of itself, as Run.server keeps it. */
bool target_describe(Target *target, json_t *server, GError **error);

/* Notes in a run's `server` that loadline chose a setting, so it is not shown as a difference. */
void target_note_overridden(json_t *server, const char *name);

/* Once connected: whether its host can be asked, through `shell` or, where that is NULL, as this
 * host. */
bool target_reaches_host(const Target *target);

/* Whether that host is known to be this one. Its run must be made. */
bool target_is_local(const Target *target);

/* As host_facts(), with all that loadline knows besides, or null for a host that it cannot reach.
 * `own` are this host's facts if the caller has them, and else NULL. */
json_t *target_host_facts(const Target *target, const json_t *own, GError **error);

/* After a repeat: fails if it was not run as its URL asks, as when it was moved off its CPUs. */
bool target_check(Target *target, GError **error);

/* Whether it has gone down in a way that it cannot come back from. */
bool target_is_gone(Target *target);

/* Adds to an error that is set what the target knows of its cause. */
void target_explain(Target *target, GError **error);

/* The CPU time so far of whatever emulates its network, or 0. */
uint64_t target_network_ns(const Target *target);
