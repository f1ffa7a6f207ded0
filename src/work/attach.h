/* The probes of a server's host, added to a database run as further cells. */
#pragma once

#include "work/work.h"

/* `shell` reaches that host, or is NULL for this one. Fails early if loadline is not there. */
bool attach_check(const char *shell, GError **error);

/* Every probe, each for `time_ns` at most. `syscall_tax` is the level of the run's emulated patch,
 * or 0. The run and the shell outlive the work. */
Work *attach_new(Run *run, const char *shell, uint64_t time_ns, unsigned syscall_tax);
void attach_free(Work *work);

/* About how long they take. */
uint64_t attach_duration_ns(uint32_t repeats);
