/* Facts about a Linux host, read directly here, or by one plain sh script through ssh or the like.
 * In each function `shell` is that command as the user typed it, or NULL for this host. */
#pragma once

#include "base/error.h"
#include "base/json.h"

#include <stdint.h>

/* An object with hostname, kernel, boot_id, cmdline, vulnerabilities (file name to its text),
 * cpu_model, cpus, microcode, smt, governor, transparent_hugepages, clocksource, hypervisor and
 * memory_bytes. Each is null where the host does not tell. A host with modules also has those.
 *
 * Others add emulated_patch (a sandbox's or a probe's tax) and cves (an imported checker report:
 * CVE id to "vulnerable", "mitigated", "not affected" or "unknown"). */
json_t *host_facts(const char *shell, GError **error);

#define HOST_FACTS_TIMEOUT_NS UINT64_C(30000000000)
json_t *host_facts_within(const char *shell, uint64_t timeout_ns, GError **error);

/* The same object for a host that cannot be reached: every fact is null. */
json_t *host_facts_unknown(void);

/* Runs a script there and returns what it printed. */
char *host_run(const char *shell, const char *script, uint64_t timeout_ns, GError **error);

/* The same for a script that needs sh itself, as ssh hands it to the user's login shell. */
char *host_run_sh(const char *shell, const char *script, uint64_t timeout_ns, GError **error);
