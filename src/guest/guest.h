/* A QEMU guest that lasts no longer than we do. Its disk is kept from one boot to the next. It can
 * reach nothing, and is reached through two ports on loopback: its server's and its shell's. */
#pragma once

#include "base/json.h"
#include "guest/files.h"

#include <sched.h>

/* Under emulation a server is this much slower, and the default time-outs are that much longer. */
enum { GUEST_SLOWDOWN = 12 };

typedef enum { ACCEL_AUTO, ACCEL_KVM, ACCEL_TCG } Accelerator;
extern const char *const guest_accelerator_names[];

typedef struct {
    char *kernel;    /* a full path; NULL for no guest */
    char *append;    /* may be NULL */
    char *cpu_model; /* may be NULL */
    Accelerator accelerator;
    unsigned vcpus;
    uint64_t memory_bytes;
    uint64_t boot_timeout_ns;
} GuestOptions;

typedef struct Guest Guest;

/* Finds the kernel and starts nothing. The options are borrowed, as is `cpus`, which may be NULL.
 */
Guest *guest_new(const GuestOptions *options, const cpu_set_t *cpus, GError **error);
void guest_free(Guest *guest);

/* Once, before the first boot. The server's port has the same number inside. */
bool guest_fill(Guest *guest, const GuestContents *contents, uint16_t server_port,
                uint16_t shell_port, GError **error);

/* Gives a filled guest another kernel for its next boots. */
bool guest_change_kernel(Guest *guest, const char *path, GError **error);

/* Returns when its shell answers. `flags` follow those of its options, and may be NULL. For the
 * main thread only. */
bool guest_boot(Guest *guest, const char *flags, GError **error);
bool guest_is_up(Guest *guest);

/* Writes out its disk and ends it. Whatever had files open there must have ended. */
bool guest_power_off(Guest *guest, GError **error);

/* A command that runs its argument in the guest, as host_run() takes it. */
const char *guest_shell(const Guest *guest);

/* Runs a script there and returns what it printed. */
char *guest_run(Guest *guest, const char *script, GError **error);

/* Adds the end of its console to an error. If it has ended by itself, that becomes the cause. */
void guest_explain(Guest *guest, GError **error);

/* Adds to its host's facts what cannot be seen from inside. */
void guest_add_facts(const Guest *guest, json_t *facts);

/* QEMU's process, and the CPU time of its main thread, which carries all network traffic. */
GPid guest_pid(const Guest *guest);
uint64_t guest_network_ns(const Guest *guest);
