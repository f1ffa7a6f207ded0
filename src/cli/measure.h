/* From the flags of `run` to a finished sweep, for each command that puts load on a server. */
#pragma once

#include "cli/command.h"
#include "sweep/sweep.h"

extern const Option measure_data_options[]; /* which data: also for prepare and cleanup */
extern const Option measure_load_options[]; /* what else a plan holds */
extern const Option measure_host_options[]; /* the label, and how to reach the server's host */

typedef struct {
    const json_t *flags;
    const char *scenarios; /* SCENARIO[,...], or NULL to take those of `like` */
    char *const *urls;     /* each [LABEL=]URL, NULL-terminated */
    const Run *like;       /* a stored run whose plan lies under the flags; may be NULL */
    Run *resume;           /* with its figures: measure only what it lacks; may be NULL */
    Sweep sweep;           /* its store and top-up; the plan and targets are filled in */
} Measure;

/* Returns the runs that it stored, one for each URL, loaded with their detail. */
GPtrArray *measure_run(const Measure *measure, GError **error);
