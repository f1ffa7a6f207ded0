#include "work/options.h"

#include "base/tax.h"

enum { MAX_REPEATS = 1000000, MAX_PROBE_REPEATS = 10000, MAX_PIPELINE = 4096, MAX_BOOTS = 1000 };

#define FIELD(kind, ...) OPTION_FIELD(PlanOptions, kind, __VA_ARGS__)
#define SUITE_FIELD(kind, ...) OPTION_FIELD(SuiteOptions, kind, __VA_ARGS__)

const Option plan_data_options[] = {
    {"tables", "LIST", "how many tables; short for -D tables=LIST", .role = OPTION_CELL,
     .is_parameter = true, .group = "Data"},
    {"table-size", "LIST", "rows in each table; short for -D table_size=LIST", .role = OPTION_CELL,
     .is_parameter = true},
    {"define", "NAME=LIST", "set a scenario parameter; several values sweep it", 'D', true,
     .role = OPTION_CELL},
    {"distribution", "NAME", "how keys are drawn: uniform, pareto, gaussian, special or zipfian",
     .fallback = "uniform", OPTION_CELL, FIELD(CHOICE, distribution, .words = distribution_names)},
    {"seed", "N", "the same seed draws the same values [random, and stored]", .role = OPTION_KEPT,
     FIELD(COUNT, seed, 0, INT64_MAX)},
    {0},
};

const Option plan_load_options[] = {
    {"threads", "LIST", "concurrent connections", .fallback = PLAN_DEFAULT_THREADS, OPTION_CELL,
     .group = "Load"},
    {"buffer-pool", "LIST",
     "buffer pool sizes to sweep, such as 100G, or 50% of the data [left as it is]",
     .role = OPTION_CELL, .group = "Server"},
    {"set", "NAME=LIST", "change a server setting for the run; several values sweep it", 0, true,
     .role = OPTION_CELL},
    {"tune", "NAME=LIST",
     "likewise a sysctl, a file under /sys, thp, governor, smt, io-scheduler or sched.FEATURE on "
     "the server's host",
     0, true, .role = OPTION_CELL},
    {"env", "NAME=LIST", "likewise a variable in the server's environment, such as LD_PRELOAD", 0,
     true, .role = OPTION_CELL},
    {"boot-flags", "LIST",
     "boot the server's kernel with each of these; each-mitigation turns off one mitigation at a "
     "time",
     .role = OPTION_CELL},
    {"rate", "LIST",
     "start this many transactions a second; max finds the highest rate that meets --require "
     "[unlimited]",
     .role = OPTION_CELL, .group = "Load"},
    {"arrivals", "NAME", "how the starts of a --rate are spaced: poisson or even",
     .fallback = "poisson", OPTION_CELL,
     FIELD(CHOICE, rules.even_arrivals, OPTION_WORDS("poisson", "even"))},
    {"time", "D", "how long each repeat is measured [10s; no limit with --events]",
     .fallback = "10s", OPTION_MEASUREMENT, .hides = "events", FIELD(DURATION, rules.time_ns, 0),
     .group = "Timing"},
    {"events", "N", "end a repeat after exactly N transactions", .role = OPTION_MEASUREMENT,
     .hides = "time", FIELD(COUNT, rules.events, 0, INT64_MAX)},
    {"repeat", "N", "measure each cell this many times [3; check begins with 5]", .fallback = "3",
     OPTION_KEPT, FIELD(COUNT, repeats, 1, MAX_REPEATS)},
    {"boots", "N", "boot each guest or --boot host this many times, with --repeat repeats in each",
     .fallback = "1", OPTION_KEPT, FIELD(COUNT, boots, 1, MAX_BOOTS)},
    {"warmup", "D|auto",
     "run the load for this long before each repeat, or with auto until it is steady [2s; auto "
     "with --buffer-pool; 0 with --events]",
     .fallback = "2s", OPTION_MEASUREMENT, FIELD(DURATION, warmup_ns, OPTION_WORDS("auto"))},
    {"warmup-limit", "D", "end an automatic warm-up after this long", .fallback = "2m",
     OPTION_MEASUREMENT, FIELD(DURATION, warmup_limit_ns, 0)},
    {"turn", "D|off", "with several URLs, how long each is measured before the next takes over",
     .fallback = "auto", OPTION_MEASUREMENT, FIELD(DURATION, turn_ns, OPTION_WORDS("auto", "off"))},
    {"prewarm", NULL, "read the data into the buffer pool whenever it may be cold [on]",
     .role = OPTION_MEASUREMENT, .hides = "no-prewarm", .group = "Data"},
    {"no-prewarm", NULL, "leave the buffer pool as it is found", .role = OPTION_KEPT,
     .hides = "prewarm", FIELD(SWITCH, no_prewarm, 0)},
    {"prepare", NULL, "load whatever data is missing", .role = OPTION_KEPT,
     FIELD(SWITCH, prepare, 0)},
    {"reload", NULL,
     "load the data again before each repeat that writes [only once writes have moved it by 5%]",
     .role = OPTION_MEASUREMENT, .hides = "no-reload", FIELD(SWITCH, reload, 0)},
    {"no-reload", NULL, "go on with the data that the last repeat left", .role = OPTION_MEASUREMENT,
     .hides = "reload", FIELD(SWITCH, no_reload, 0)},
    {"replace", NULL, "like --prepare, but it may drop tables that loadline did not make",
     .role = OPTION_CALL, FIELD(SWITCH, replace, 0)},
    {"load-threads", "N", "connections that load the data [one for each CPU]", .role = OPTION_KEPT,
     FIELD(COUNT, load_threads, 1, PLAN_MAX_LOADERS)},
    {"no-check", NULL, "do not check that the data is there", .role = OPTION_KEPT,
     FIELD(SWITCH, no_check, 0)},
    {"probes", NULL, "also measure the kernel probes on the server's host", .role = OPTION_KEPT,
     FIELD(SWITCH, probes, 0), .group = "Server"},
    {"profile", NULL, "also sample the server with perf, outside the timed windows",
     .role = OPTION_KEPT, FIELD(SWITCH, profile, 0)},
    {"protocol", "NAME", "how statements are sent: prepared or text", .fallback = "prepared",
     OPTION_CELL, FIELD(CHOICE, prepared, OPTION_WORDS("text", "prepared")), .group = "Load"},
    {"pipeline", "N", "commands in flight on each Redis connection", .fallback = "1", OPTION_CELL,
     FIELD(COUNT, rules.pipeline, 1, MAX_PIPELINE)},
    {"reconnect", NULL, "open a new connection for each transaction", .role = OPTION_CELL,
     .hides = "reconnect-every"},
    {"reconnect-every", "N", "open a new connection after every N transactions",
     .role = OPTION_CELL, FIELD(COUNT, rules.reconnect_every, 0, INT64_MAX)},
    {"loops", "N", "client threads, each of which drives many connections [one for each CPU]",
     .role = OPTION_MEASUREMENT, FIELD(COUNT, rules.loops, 1, CPU_SETSIZE)},
    {"cpus", "LIST", "pin those threads to these CPUs, such as 0,2-3", .role = OPTION_MEASUREMENT},
    {"timeout", "D", "close a connection whose statement takes longer than this; 0 is no limit",
     .fallback = "60s", OPTION_LIMIT, FIELD(DURATION, rules.timeout_ns, 0),
     .group = "Errors and timeouts"},
    {"connect-timeout", "D", "give up opening a connection after this long", .fallback = "10s",
     OPTION_LIMIT, FIELD(DURATION, rules.connect_timeout_ns, 1)},
    {"outage-limit", "D", "stop when the server has been down this long", .fallback = "60s",
     OPTION_LIMIT, FIELD(DURATION, rules.outage_limit_ns, 0)},
    {"hook-timeout", "D",
     "stop when a command such as that of --restart or --boot takes longer than this",
     .fallback = "10m", OPTION_KEPT, FIELD(DURATION, hook_timeout_ns, 1)},
    {"max-tries", "N", "tries before a transaction counts as failed; 0 is no limit",
     .fallback = "100", OPTION_LIMIT, FIELD(COUNT, rules.max_tries, 0, INT64_MAX)},
    {"retry-on", "CODES", "also count and retry errors with these codes; all means every error",
     .role = OPTION_LIMIT},
    {"drain", "D", "how long to wait for transactions that are still open when the time is up",
     .fallback = "1s", OPTION_MEASUREMENT,
     FIELD(DURATION, rules.drain_ns, OPTION_WORDS("unlimited")), .group = "Timing"},
    {"count-late", NULL, "count those transactions too, and the time that they take",
     .role = OPTION_MEASUREMENT, FIELD(SWITCH, rules.count_late, 0)},
    {"count-failed-tries", NULL,
     "count the queries of tries that met a conflict too, as sysbench does",
     .role = OPTION_MEASUREMENT, FIELD(SWITCH, rules.count_failed_tries, 0)},
    {0},
};

const Option *const plan_options[] = {plan_data_options, plan_load_options, NULL};

const Option plan_probe_options[] = {
    {"threads", "LIST", "parallel copies of each probe [1]", .role = OPTION_CELL,
     .group = "Kernel probes"},
    {"time", "D", "how long a repeat lasts", .fallback = "1s", OPTION_MEASUREMENT,
     .hides = "events", SUITE_FIELD(DURATION, time_ns, 1)},
    {"events", "N", "end a repeat after exactly N operations instead", .role = OPTION_MEASUREMENT,
     .hides = "time warmup", SUITE_FIELD(COUNT, events, 1, INT64_MAX)},
    {"dir", "FOLDER", "where the probes keep their files [$TMPDIR, else /tmp]"},
    {0},
};

const Option plan_command_options[] = {
    {"command", "CMD", "measure this shell command instead of the probes",
     .group = "Measuring a command"},
    {"name", "NAME", "the command's name in results", .role = OPTION_CELL},
    {"setup", "CMD", "run this, untimed, before each repeat of the command"},
    {"timeout", "D", "how long the command, or its setup, may take", .fallback = "1h", OPTION_KEPT,
     SUITE_FIELD(DURATION, timeout_ns, 1)},
    {"extract", "REGEX",
     "take the result from the command's output: the first group of this pattern [the time that it "
     "took]",
     .role = OPTION_MEASUREMENT},
    {"unit", "UNIT", "the unit of that result", .role = OPTION_CELL},
    {"higher-is-better", NULL, "that result is a speed", .role = OPTION_CELL,
     .hides = "lower-is-better"},
    {"lower-is-better", NULL, "that result is a time or a cost", .role = OPTION_CELL,
     .hides = "higher-is-better"},
    {0},
};

/* --like does not repeat --syscall-tax, because the tax emulates the kernel under test. */
const Option plan_suite_options[] = {
    {"warmup", "D", "work for this long before measuring [250ms; none for --command]",
     .fallback = "250ms", OPTION_MEASUREMENT, SUITE_FIELD(DURATION, warmup_ns, 0),
     .group = "Timing"},
    {"repeat", "N", "measure each cell this many times", .fallback = "5", OPTION_KEPT,
     SUITE_FIELD(COUNT, repeats, 1, MAX_PROBE_REPEATS)},
    {"syscall-tax", "N", "emulate a patch that slows system calls, from 1 (slightly) to 6",
     SUITE_FIELD(COUNT, syscall_tax, 0, TAX_MAX_LEVEL), .group = "Kernel probes"},
    {0},
};

const Option *const *plan_suite_tables(bool is_command)
{
    static const Option *const tables[][3] = {{plan_probe_options, plan_suite_options},
                                              {plan_command_options, plan_suite_options}};
    return tables[is_command];
}
