/* What one `loadline probe` measures: built-in probes or a command, made from its flags. */
#pragma once

#include "probe/benchmark.h"
#include "probe/parallel.h"
#include "work/options.h"
#include "work/work.h"

typedef struct {
    Work work;
    json_t *flags; /* those given, over those of --like; "probes" holds NAME[,...] */
    SuiteOptions options;
    json_t *in_force;
    ParallelSetup parallel;
    Benchmark benchmark; /* unused unless it has a command */
} Suite;

/* `names` and `like` may be NULL. Checks everything and runs nothing. */
bool suite_init(Suite *suite, const json_t *flags, const char *names, const Run *like,
                GError **error);
void suite_clear(Suite *suite);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Suite, suite_clear)

/* Writes into the run what --like needs. Commands and paths go into Run.local. */
void suite_record(const Suite *suite, Run *run);

/* A built-in probe's cell. */
Cell *suite_cell(const Probe *probe, uint32_t copies);
