/* A real server in a temporary folder, on a free loopback port, that lasts no longer than we do:
 * sandbox:DRIVER[?cpus=LIST&syscall-tax=N&settings=FILE&program=PATH]
 * With kernel=PATH it runs in a guest. */
#pragma once

#include "endpoint.h"
#include "guest/guest.h"

typedef struct Sandbox Sandbox;

bool sandbox_is_url(const char *url);

/* Checks the URL and starts nothing. */
Sandbox *sandbox_new(const char *url, GError **error);

/* Stops the server and removes its folder. */
void sandbox_free(Sandbox *sandbox);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sandbox, sandbox_free)

const Driver *sandbox_driver(const Sandbox *sandbox);

/* The level of the tax that emulates a patch, or 0. */
unsigned sandbox_syscall_tax(const Sandbox *sandbox);

typedef struct {
    json_t *settings;     /* an object of texts, which override all others; may be NULL */
    uint64_t connections; /* the server's limits are set to allow these two; 0 for the usual */
    uint64_t prepared;
    GStrv environment; /* each NAME=VALUE, where an empty value unsets it; may be NULL */

    /* For a guest. */
    const char *boot_flags; /* may be NULL */
    GStrv libraries;        /* that its server may be told to load; may be NULL */
    bool has_probes;        /* it needs loadline itself for them */
} SandboxNeeds;

/* Returns when the server answers. Called again, it restarts it on the same data and port. For the
 * main thread only, as the server ends with the thread that started it. */
bool sandbox_start(Sandbox *sandbox, const SandboxNeeds *needs, GError **error);

/* Whether its URL has kernel=, and the guest, which is NULL until the first start. */
bool sandbox_has_kernel(const Sandbox *sandbox);
Guest *sandbox_guest(const Sandbox *sandbox);

/* Shuts its server down, and its guest if it has one. The next start finds the same data. */
bool sandbox_power_off(Sandbox *sandbox, GError **error);

/* Adds to its host's facts how the sandbox differs from a plain server there. */
void sandbox_add_facts(const Sandbox *sandbox, json_t *facts);

/* Resolved, and valid from the first start on. */
const Endpoint *sandbox_endpoint(const Sandbox *sandbox);

/* Of a sandbox that has started. The folder holds server.log and the Unix socket.
 * With a guest, both the folder and the process are those inside it. */
const char *sandbox_folder(const Sandbox *sandbox);
GPid sandbox_pid(const Sandbox *sandbox);

/* Whether the sandbox chooses this setting by the size of the plan or of the host. */
bool sandbox_fits(const Sandbox *sandbox, const char *setting);

/* Fails if a server with cpus= has been moved off them. */
bool sandbox_check_pinned(Sandbox *sandbox, GError **error);
