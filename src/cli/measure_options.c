/* The flags that describe a sweep. Those of the first two tables make its plan and are stored. */
#include "cli/measure.h"

const Option measure_data_options[] = {
    {"tables", "LIST", "short for -D tables=LIST"},
    {"table-size", "LIST", "short for -D table_size=LIST"},
    {"define", "NAME=LIST", "set a scenario parameter; several values sweep it", 'D', true},
    {"distribution", "NAME", "uniform, pareto, gaussian, special or zipfian keys [uniform]"},
    {"seed", "N", "the same seed draws the same values [random, and stored]"},
    {0},
};

const Option measure_load_options[] = {
    {"threads", "LIST", "concurrent connections [1,8,64]"},
    {"buffer-pool", "LIST", "pool sizes to sweep, such as 100G or 50% of the data [untouched]"},
    {"rate", "LIST", "transactions offered per second [as many as it takes]"},
    {"arrivals", "NAME", "how a rate is spaced: poisson or even [poisson]"},
    {"time", "D", "the length of a repeat [10s; no limit with --events]"},
    {"events", "N", "end a repeat after exactly N transactions"},
    {"repeat", "N", "repeats of each cell; a gate's reference needs about 10 [3]"},
    {"warmup", "D|auto",
     "load that is not recorded [2s; auto with --buffer-pool; 0 with --events]"},
    {"warmup-limit", "D", "the longest automatic warm-up [2m]"},
    {"prewarm", NULL, "read the data into the pool first [on with --buffer-pool]"},
    {"no-prewarm", NULL, "do not"},
    {"prepare", NULL, "load whatever data is missing"},
    {"reload", NULL, "load the data again before each repeat that writes or needs its own"},
    {"load-threads", "N", "connections that load data [the CPUs allowed]"},
    {"no-check", NULL, "do not check that the data is there"},
    {"probes", NULL, "also measure the kernel probes on the server's host"},
    {"protocol", "NAME", "send statements prepared or as text [prepared]"},
    {"pipeline", "N", "commands in flight on each Redis connection [1]"},
    {"reconnect", NULL, "open a connection for each transaction"},
    {"reconnect-every", "N", "open a connection for each N transactions"},
    {"loops", "N", "event loops, one thread each [the CPUs allowed]"},
    {"cpus", "LIST", "pin the loops to these CPUs, such as 0,2-3"},
    {"timeout", "D", "give a connection up when a statement takes longer; 0 never does [60s]"},
    {"connect-timeout", "D", "the same for opening one [10s]"},
    {"outage-limit", "D", "stop when the server has been down this long [60s]"},
    {"hook-timeout", "D", "stop when --restart takes longer [10m]"},
    {"max-tries", "N", "tries before a transaction counts as failed; 0 is no limit [100]"},
    {"retry-on", "CODES", "more error codes to count and retry, or all"},
    {"drain", "D", "the wait for transactions that are open when the time is up [1s]"},
    {"count-late", NULL, "keep the window open for those transactions, and count them"},
    {0},
};

const Option measure_host_options[] = {
    {"label", "LABEL", "name the run [the server's kernel]"},
    {"server-shell", "[LABEL=]CMD", "reaches the server's host, such as 'ssh db1'", 0, true},
    {"restart", "[LABEL=]CMD", "restarts the server with $LOADLINE_BUFFER_POOL_BYTES", 0, true},
    {0},
};
