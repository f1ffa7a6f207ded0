/* The running totals of a whole Linux host. `shell` is as in host.h. */
#pragma once

#include "host/host.h"

/* An object from name to number, without what the host does not tell. The CPU times and
 * context_switches have their names from model/metrics.c. The others begin with "host." or
 * "vmstat.". Without a shell this starts no process, and is cheap enough for every short turn. */
json_t *host_counters(const char *shell, uint64_t timeout_ns, GError **error);

/* The same from lines of the form FILE:TEXT. */
json_t *host_counters_parse(const char *text);

/* The columns of a CPU's line in /proc/stat. */
enum {
    CPU_USER,
    CPU_NICE,
    CPU_SYSTEM,
    CPU_IDLE,
    CPU_IOWAIT,
    CPU_IRQ,
    CPU_SOFTIRQ,
    CPU_STEAL,
    CPU_FIELDS,
};

/* Reads the whole numbers with which the text begins, and returns how many there were. */
size_t host_read_numbers(const char *text, double *numbers, size_t limit);

/* The length of a tick in /proc. It is part of Linux's ABI, so ours is any other host's too. */
double host_tick_s(void);
