#include "analysis/counter_kinds.h"

#include "model/metrics.h"

#define PAGE_BYTES 4096.0
#define READ_US 200.0
#define SYNC_US 500.0
#define HOST_SHARE 0.25 /* the host's time is also that of the client, and of all else there */

static const struct {
    const char *name;
    const char *title;
    const char *topic;
    double cost_us;
    CounterRole role;
} known[] = {
    {"server_system_s", "system CPU", "system", 1, COUNTER_SERVER_TIME},
    {"server_user_s", "user CPU", "user", 1, COUNTER_SERVER_TIME},
    {COUNTER_SERVER_CPU, "the server's CPU time", "cpu", 1, COUNTER_SERVER_TIME},
    {"server_cpu_wait_s", "time waiting for a CPU", "cpu wait", 1, COUNTER_SERVER_TIME},
    {"disk_reads", "page reads", "reads", READ_US, COUNTER_WORK},
    {"server_read_bytes", "data read from disk", "reads", READ_US / PAGE_BYTES / 4, COUNTER_WORK},
    {"status.Innodb_data_fsyncs", "syncs to disk", "syncs", SYNC_US, COUNTER_WORK},
    {"status.pg_stat_wal.wal_sync", "syncs to disk", "syncs", SYNC_US, COUNTER_WORK},
    {"server_written_bytes", "data written to disk", "writes", 2 / PAGE_BYTES, COUNTER_WORK},
    {"server_major_faults", "page faults that read the disk", "swap", READ_US, COUNTER_WORK},
    {"server_page_faults", "page faults", "faults", 0.5, COUNTER_WORK},
    {"server_forced_switches", "forced context switches", "switches", 2, COUNTER_OTHER},
    {"server_context_switches", "context switches", "switches", 2, COUNTER_OTHER},
    {"status.Innodb_row_lock_waits", "waits for row locks", "locks", SYNC_US, COUNTER_WORK},
    {"pool_misses", "misses in the pool", "reads", 1, COUNTER_OTHER},
    {"pool_requests", "requests to the pool", "requests", 0.2, COUNTER_OTHER},

    {"cpu_steal_s", "time stolen by the hypervisor", "steal", 1, COUNTER_OTHER},
    {"cpu_system_s", "the whole host's system CPU", "system", HOST_SHARE, COUNTER_OTHER},
    {"cpu_user_s", "the whole host's user CPU", "user", HOST_SHARE, COUNTER_OTHER},
    {"host.cpu_stall_us", "the host's wait for a CPU", "cpu wait", HOST_SHARE, COUNTER_OTHER},
    {"host.io_stall_us", "the host's wait for I/O", "io wait", 1, COUNTER_OTHER},
    {"host.iowait_us", "the host's idle wait for I/O", "io wait", 1, COUNTER_OTHER},
    {"host.memory_stall_us", "the host's wait for memory", "memory", 1, COUNTER_OTHER},
    {"host.disk_flushes", "the host's disk flushes", "syncs", SYNC_US, COUNTER_OTHER},
    {"host.disk_flush_wait_us", "the host's wait for flushes", "syncs", 1, COUNTER_OTHER},
    {"host.disk_reads", "the host's disk reads", "reads", READ_US, COUNTER_OTHER},
    {"host.disk_read_wait_us", "the host's wait for disk reads", "reads", 1, COUNTER_OTHER},
    {"host.disk_writes", "the host's disk writes", "writes", 10, COUNTER_OTHER},
    {"host.disk_write_wait_us", "the host's wait for disk writes", "writes", 1, COUNTER_OTHER},
    {"context_switches", "the host's context switches", "switches", 0.5, COUNTER_OTHER},
    {"host.interrupts", "the host's interrupts", "interrupts", 0.5, COUNTER_OTHER},
    {"client_cpu_s", "loadline's own CPU", "client", HOST_SHARE, COUNTER_OTHER},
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
    kind->role = COUNTER_OTHER;
    for (guint i = 0; i < G_N_ELEMENTS(known); i++) {
        if (!g_str_equal(name, known[i].name))
            continue;
        kind->title = known[i].title;
        kind->topic = known[i].topic;
        kind->rank = i;
        kind->is_queueing = g_str_equal(kind->topic, "cpu wait");
        kind->role = known[i].role;
        kind->cost_us = known[i].cost_us;
        kind->grain /= kind->role == COUNTER_SERVER_TIME ? 10 : 1;
        return true;
    }
    if (g_str_has_suffix(name, "_share"))
        return false;
    /* Redis's own account of its CPU time says again what the kernel's does. */
    return !info && !in_seconds;
}
