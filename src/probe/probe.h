/* The built-in probes: small operations that each lean on one path through the kernel. A repeat
 * runs parallel copies, each a process. However it ends, no process or file is left. */
#pragma once

#include "base/clock.h"
#include "model/repeat.h"
#include "probe/copy.h"

typedef struct {
    const char *name; /* NULL ends the table */
    const char *unit;
    double units_per_operation;
    size_t size;                 /* the copy's `size`: a buffer's bytes, or how many pipelines */
    void (*prepare)(Copy *copy); /* untimed; may be NULL */
    void (*operate)(Copy *copy);
} Probe;

extern const Probe probe_all[];

/* In any letter case. An unknown name is a usage error. */
const Probe *probe_find(const char *name, GError **error);

#define PARALLEL_DEFAULT_TIME_NS NS_PER_S
#define PARALLEL_DEFAULT_WARMUP_NS (250 * NS_PER_MS)

typedef struct {
    uint64_t warmup_ns;
    uint64_t time_ns;
    uint64_t events; /* unless 0, exactly that many operations in all, and the times are unused */
    const char *folder; /* under which the copies get theirs */
    unsigned syscall_tax;
} ParallelSetup;

/* The repeat counts operations as transactions. */
Repeat *parallel_measure(const Probe *probe, uint32_t copies, const ParallelSetup *setup,
                         GError **error);
