/* The options that describe a sweep, and what they come to once every default is filled in. The
 * command line, a --config file, a stored plan and the front ends all go through these tables. */
#pragma once

#include "base/option.h"
#include "engine/engine.h"
#include "model/run.h"

enum { PLAN_MAX_LOADERS = 256 };

#define PLAN_DEFAULT_THREADS "1,8,64"
#define PLAN_AUTO OPTION_WORD(0)
#define PLAN_OFF OPTION_WORD(1)

extern const Option plan_data_options[]; /* which data: also for prepare and cleanup */
extern const Option plan_load_options[]; /* all else */
extern const Option *const plan_options[];

typedef struct {
    EngineRules rules;
    uint64_t seed;
    uint32_t repeats; /* in each boot */
    uint32_t boots;
    uint32_t load_threads; /* 0 for the CPUs allowed */
    uint64_t warmup_ns;    /* or PLAN_AUTO */
    uint64_t warmup_limit_ns;
    uint64_t turn_ns; /* or PLAN_AUTO or PLAN_OFF */
    uint64_t hook_timeout_ns;
    bool no_prewarm;
    bool prepare;
    bool reload;
    bool no_reload;
    bool replace;
    bool no_check;
    bool probes;
    bool profile;
    bool prepared; /* the protocol */
    Distribution distribution;

    json_t *in_force; /* as options_read() gives it */
} PlanOptions;

/* The options of `loadline probe`: for the built-in probes, for a command, and for both. */
extern const Option plan_probe_options[], plan_command_options[], plan_suite_options[];

typedef struct {
    uint64_t time_ns;
    uint64_t events;
    uint64_t warmup_ns;
    uint64_t timeout_ns;
    uint32_t repeats;
    uint32_t syscall_tax;
} SuiteOptions;

/* The tables for a command, or else for the built-in probes. */
const Option *const *plan_suite_tables(bool is_command);
