/* The work that needs no database: the kernel probes, and a user's command. */
#pragma once

#include "probe/probe.h"
#include "work/work.h"

/* A command's time, or a figure that it prints. The texts are borrowed. */
typedef struct {
    const char *command; /* for sh, like the next */
    const char *setup;   /* untimed and untaxed, before each run; may be NULL */
    GRegex *extract;     /* NULL to take the time, in seconds */
    uint64_t warmup_ns;
    uint64_t timeout_ns;
    unsigned syscall_tax;
} TimedCommand;

/* These two run on this host. They take the run, and begin without cells. */
Work *command_new(Run *run, const TimedCommand *command);
Work *probes_new(Run *run, const ParallelSetup *setup);

Cell *probes_cell(const Probe *probe, uint32_t copies);

/* Every probe on the target's host, as further cells of its run. */
Work *probes_of_target(Target *target);

/* Fails early if they cannot be run there. */
bool probes_check(const Target *target, GError **error);
