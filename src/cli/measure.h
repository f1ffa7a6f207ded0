/* From the flags of `run` to a finished sweep, for each command that puts load on a server. */
#pragma once

#include "cli/command.h"
#include "study/sweep.h"

extern const Option measure_host_options[]; /* the label, and how to reach the server's host */

typedef struct {
    const json_t *flags;
    const char *scenarios;    /* SCENARIO[,...], or NULL to take those of `like` */
    char *const *urls;        /* each [LABEL=]URL, NULL-terminated */
    const Run *like;          /* a stored run whose plan lies under the flags; may be NULL */
    const GPtrArray *resumed; /* or NULL; the run of each URL, with the scenarios in its dialect */
    bool is_draft;            /* the plan will be dropped, so nothing is said of it */
    Sweep sweep;              /* its store and top-up; the targets are filled in */
} Measure;

/* The targets, each with its plan and hooks. */
typedef struct {
    GPtrArray *targets;
    GPtrArray *plans;
} SweepInput;

void sweep_input_clear(SweepInput *input);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SweepInput, sweep_input_clear)

/* Finds every mistake that needs no server. */
bool measure_plan(const Measure *measure, SweepInput *input, GError **error);

/* Gives a target the hooks stored with a run, if that was on the same host and port. */
void measure_reuse_hooks(Target *target, const Run *run);

/* Returns the runs that it stored, one for each target, loaded with their detail. */
GPtrArray *measure_sweep(const Measure *measure, const SweepInput *input, GError **error);
