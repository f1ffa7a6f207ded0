/* The built-in probes: small operations that each lean on one path through the kernel. */
#pragma once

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
