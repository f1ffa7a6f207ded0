/* What was measured. A run holds cells, and a cell holds repeats. Load, probes and imports all make
 * these, so every analysis and report serves them all. A figure that is unknown is NAN, and a text
 * that is unknown is NULL. Each type owns all that it points to. */
#pragma once

#include "model/cell.h"

/* Members of Run.server. The first has "rows", "bytes" and "indexes" under each table's name. The
 * second counts how often data was put back between repeats, and is absent if it was never to be.
 */
#define RUN_TABLES "tables"
#define RUN_DATA_RELOADS "data_reloads"

/* A fact of hosts.server: an object of texts, without secrets, names of the host, and values that
 * change by themselves. */
#define RUN_SYSCTLS "sysctls"

/* A member of Run.plan: its boot flags are none, and then those that turn each mitigation off. */
#define RUN_EACH_MITIGATION "each_mitigation"

typedef struct {
    int64_t id; /* in its store; 0 until it is stored */
    char *uuid; /* the same in every store */
    char *label;
    char *origin;      /* "run", "probe", "import", or "facts" for an import without cells */
    char *interleaved; /* shared by runs that took turns, whose repeats pair up by index */
    bool complete;
    int64_t started_us; /* Unix time; 0 where unknown */

    json_t *plan;   /* what --like repeats: "flags", "scenarios" and "axes", the parameters swept */
    json_t *hosts;  /* "client" and "server" as host_facts() gives them, or null; "clients" */
    json_t *server; /* "url" and what DriverAdmin.describe gives; empty without a database */
    json_t *versions; /* "loadline" and "library" */
    json_t *notes;    /* an array of texts */
    json_t *local;    /* hooks and what --resume must undo: never shown, exported or imported */
    GPtrArray *cells; /* in the order in which they were first stored */
    GHashTable *cells_by_key; /* import_repeat()'s own */
} Run;

/* With a fresh uuid, the present time, our version, and all else empty. */
Run *run_new(const char *origin, const char *label);

/* Without its cells. The two share their JSON members. */
Run *run_copy(const Run *run);
void run_free(Run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Run, run_free)

/* For sorting an array of Run. */
int run_compare_ids(const void *a, const void *b);

/* The facts of the host that was measured, hosts.server. Null or NULL where they are unknown. */
json_t *run_host_facts(const Run *run);

/* Those of its first boot with these --boot-flags, or NULL. For NULL flags, the same as above. */
json_t *run_boot_facts(const Run *run, const char *flags);

/* These two of its facts are NULL where it has none. */
const char *run_kernel(const Run *run);
const char *run_emulated_patch(const Run *run);

/* Whether the client is known to have run on that host. */
bool run_is_on_one_host(const Run *run);

/* "kvm" or "tcg" for a server in a guest, and otherwise NULL. The second is software emulation. */
const char *run_accelerator(const Run *run);
bool run_is_emulated(const Run *run);

#define RUN_EMULATION_NOTE                                                                         \
    "The server ran under software emulation, which exaggerates the cost of entering the kernel. " \
    "That finds gross regressions, but does not predict real hardware."

/* Adds to hosts.server what it lacks of `facts`. False, with nothing added, if their kernels
 * differ. */
bool run_take_facts(Run *run, json_t *facts);

/* Adds a note, unless the run has it already. */
void run_note(Run *run, const char *format, ...) G_GNUC_PRINTF(2, 3);
