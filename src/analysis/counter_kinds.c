#include "analysis/why.h"

#include "analysis/account.h"

#define PAGE_BYTES 4096.0

enum {
    USER = 1U << PART_USER,
    SYSTEM = 1U << PART_SYSTEM,
    CPU = USER | SYSTEM,
    READS = 1U << PART_READS,
    SYNCS = 1U << PART_SYNCS,
    LOCKS = 1U << PART_LOCKS,
    QUEUE = 1U << PART_CPU_WAIT,
};

/* What a server was asked to do comes before what that cost. */
static const struct {
    const char *name;
    const char *title;
    const char *topic;
    CounterRole role;
    unsigned parts;
    bool is_fine_grained; /* it moves by the hundred, also when loadline asks for the counters */
} known[] = {
    {"disk_reads", "page reads", "reads", COUNTER_WORK, READS | CPU},
    {"status.Innodb_data_fsyncs", "syncs to disk", "syncs", COUNTER_WORK, SYNCS | SYSTEM},
    {"status.pg_stat_wal.wal_sync", "syncs to disk", "syncs", COUNTER_WORK, SYNCS | SYSTEM},
    {"status.Innodb_row_lock_waits", "waits for row locks", "locks", COUNTER_WORK, LOCKS},
    {"status.Handler_read_rnd_next", "rows scanned", "rows", COUNTER_WORK, USER, true},
    {"status.pg_stat_user_tables.seq_tup_read", "rows scanned", "rows", COUNTER_WORK, USER, true},
    {"status.Handler_read_next", "rows read along an index", "index", COUNTER_WORK, USER, true},
    {"status.Created_tmp_disk_tables", "temporary tables on disk", "temp", COUNTER_WORK, CPU},
    {"status.pg_stat_database.temp_bytes", "temporary files", "temp", COUNTER_WORK, CPU},
    {"server_read_bytes", "data read from disk", "reads", COUNTER_WORK, READS | SYSTEM},
    {"server_written_bytes", "data written to files", "writes", COUNTER_WORK, SYNCS | CPU},
    {"server_major_faults", "page faults that read the disk", "swap", COUNTER_WORK, READS},
    {"server_system_s", "system CPU", "system", COUNTER_SERVER_TIME, SYSTEM},
    {"server_user_s", "user CPU", "user", COUNTER_SERVER_TIME, USER},
    {COUNTER_SERVER_CPU, "the server's CPU time", "cpu", COUNTER_SERVER_TIME, CPU},
    {"server_cpu_wait_s", "time waiting for a CPU", "cpu wait", COUNTER_SERVER_TIME, CPU | QUEUE},
    {"server_page_faults", "page faults", "faults", COUNTER_WORK, SYSTEM, true},
    {"server_forced_switches", "forced context switches", "switches", COUNTER_OTHER, QUEUE},
    {"server_context_switches", "context switches", "switches", COUNTER_OTHER},
    {"pool_misses", "misses in the pool", "reads", COUNTER_OTHER, READS},
    {"pool_requests", "requests to the pool", "rows", COUNTER_WORK, USER, true},
    {"client_cpu_s", "loadline's own CPU", "client", COUNTER_OTHER, 1U << PART_NETWORK},
    {"host.memory_stall_us", "the host's wait for memory", "memory", COUNTER_HOST},
    {"host.interrupts", "the host's interrupts", "interrupts", COUNTER_HOST},
};

/* The account holds what these tell. The host's disks also work for others, and for the past. */
static const char *const untold[] = {
    "wait.*",
    "*round_trip_us",
    "*_share",
    "other_clients",
    "status.*show_processlist",
    "host.disk_*",
    "host.*_us",
    "host.huge_page_bytes",
    "vmstat.pgpg*",
    "vmstat.nr_dirt*",
    "vmstat.nr_written",
    "status.Innodb_row_lock_time",
    "status.pg_stat_*_time",
};

bool counter_kind_of(const char *name, CounterKind *kind)
{
    const MetricInfo *info = metrics_find(name);
    bool in_seconds =
        (info && g_str_equal(info->unit, "s")) || g_str_has_prefix(name, "status.used_cpu_");
    if (in_seconds || g_str_has_suffix(name, "_us") || g_str_has_suffix(name, ".usec"))
        *kind = (CounterKind){.unit = "us", .scale = in_seconds ? 1e6 : 1, .grain = 1000};
    else if (g_str_has_suffix(name, "_bytes") || g_str_has_prefix(name, "status.Bytes_"))
        *kind = (CounterKind){.unit = "bytes", .scale = 1, .grain = PAGE_BYTES};
    else
        *kind = (CounterKind){.unit = "", .scale = 1, .grain = 1};
    bool is_hosts = g_str_has_prefix(name, "host.") || g_str_has_prefix(name, "vmstat.");
    kind->role = is_hosts ? COUNTER_HOST : COUNTER_OTHER;
    kind->rank = G_N_ELEMENTS(known);
    for (guint i = 0; i < G_N_ELEMENTS(known); i++) {
        if (!g_str_equal(name, known[i].name))
            continue;
        kind->title = known[i].title;
        kind->topic = known[i].topic;
        kind->rank = i;
        kind->role = known[i].role;
        kind->parts = known[i].parts;
        kind->grain /= kind->role == COUNTER_SERVER_TIME ? 10 : 1;
        kind->grain *= known[i].is_fine_grained ? 100 : 1;
        return true;
    }
    for (guint i = 0; i < G_N_ELEMENTS(untold); i++)
        if (g_pattern_match_simple(untold[i], name))
            return false;
    /* Redis's own account of its CPU time says again what the kernel's does. */
    return !info && !in_seconds;
}
