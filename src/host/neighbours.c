#include "host/neighbours.h"

#include "host/counters.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { KERNEL_THREAD_FLAG = 0x00200000 };

/* A program is named if it took this much of what all of them did. */
#define MIN_NAMED_SHARE 0.1

struct Neighbours {
    GHashTable *processes; /* from a pid to its ProcessStat */
    cpu_set_t cpus;        /* the server's, but for those that are offline */
    double ticks[CPU_FIELDS];
};

static GArray *servers; /* of ProcessStat */

bool process_stat_parse(const char *text, ProcessStat *stat)
{
    const char *name = strchr(text, '('), *name_end = strrchr(text, ')');
    if (!name || !name_end || name_end < name || strlen(name_end) < strlen(") S"))
        return false;
    *stat = (ProcessStat){.pid = strtol(text, NULL, 10)};
    g_strlcpy(stat->name, name + 1, MIN(sizeof stat->name, (size_t)(name_end - name)));
    size_t count = host_read_numbers(name_end + strlen(") S"), stat->field + STAT_PARENT,
                                     STAT_FIELDS - STAT_PARENT);
    return STAT_PARENT + count > STAT_STARTED;
}

bool process_is_relay(const char *name)
{
    static const char *const relays[] = {
        "ssh",     "sshd",     "sshd-session", "socat",        "stunnel",     "stunnel4",
        "haproxy", "proxysql", "maxscale",     "mysqlrouter",  "pgbouncer",   "pgpool",
        "pasta",   "envoy",    "docker-proxy", "rootlessport", "slirp4netns", NULL};
    return g_strv_contains(relays, name);
}

static void read_cpu(Neighbours *neighbours, const char *text, const cpu_set_t *cpus)
{
    char *rest;
    size_t cpu = strtoul(text, &rest, 10);
    double ticks[CPU_FIELDS];
    if (!CPU_ISSET(cpu, cpus) || host_read_numbers(rest, ticks, CPU_FIELDS) < CPU_FIELDS)
        return;
    CPU_SET(cpu, &neighbours->cpus);
    for (int i = 0; i < CPU_FIELDS; i++)
        neighbours->ticks[i] += ticks[i];
}

Neighbours *neighbours_parse(char *const *lines, const cpu_set_t *cpus)
{
    Neighbours *neighbours = g_new0(Neighbours, 1);
    neighbours->processes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (; *lines; lines++) {
        const char *text = g_str_has_prefix(*lines, "/proc/") ? strchr(*lines, ':') : NULL;
        ProcessStat stat;
        if (text && g_str_has_prefix(text, ":cpu"))
            read_cpu(neighbours, text + strlen(":cpu"), cpus);
        else if (text && process_stat_parse(text + 1, &stat))
            g_hash_table_insert(neighbours->processes, GSIZE_TO_POINTER(stat.pid),
                                g_memdup2(&stat, sizeof stat));
    }
    return neighbours;
}

void neighbours_free(Neighbours *neighbours)
{
    g_hash_table_unref(neighbours->processes);
    g_free(neighbours);
}

bool process_is_same(const ProcessStat *a, const ProcessStat *b)
{
    return a && a->pid == b->pid && a->field[STAT_STARTED] == b->field[STAT_STARTED];
}

static bool is_ours(const ProcessStat *process)
{
    for (guint i = 0; servers && i < servers->len; i++)
        if (process_is_same(&g_array_index(servers, ProcessStat, i), process))
            return true;
    return process->pid == getpid() || g_str_equal(process->name, "loadline-mpi");
}

void neighbours_exclude(const ProcessStat *server)
{
    if (!servers)
        servers = g_array_new(false, false, sizeof(ProcessStat));
    if (!is_ours(server))
        g_array_append_vals(servers, server, 1);
}

static const ProcessStat *find(const Neighbours *neighbours, double pid)
{
    return g_hash_table_lookup(neighbours->processes, GSIZE_TO_POINTER(pid));
}

/* A relay's work is part of the load. */
static bool is_neighbour(const Neighbours *neighbours, const ProcessStat *process)
{
    if ((uint64_t)process->field[STAT_FLAGS] & KERNEL_THREAD_FLAG ||
        process_is_relay(process->name))
        return false;
    /* The processes were not read at one instant, so their parents might form a circle. */
    for (guint left = g_hash_table_size(neighbours->processes); process && left > 0; left--) {
        if (is_ours(process))
            return false;
        process = find(neighbours, process->field[STAT_PARENT]);
    }
    return true;
}

static double ticks_of(const ProcessStat *process, int user_field)
{
    return process ? process->field[user_field] + process->field[user_field + 1] : 0;
}

static bool ran_elsewhere(const Neighbours *neighbours, const ProcessStat *process)
{
    return process && process->field[STAT_THREADS] == 1 &&
           !CPU_ISSET((size_t)process->field[STAT_LAST_CPU], &neighbours->cpus);
}

/* A parent inherits the time of each child that it reaps, so these sums also grow by the work of
 * programs that came and went in between. */
typedef struct {
    double neighbours;
    double user; /* of all processes */
} Sums;

static Sums sums_of(const Neighbours *neighbours)
{
    Sums sums = {0};
    GHashTableIter all;
    g_hash_table_iter_init(&all, neighbours->processes);
    for (void *value; g_hash_table_iter_next(&all, NULL, &value);) {
        const ProcessStat *process = value;
        sums.user += process->field[STAT_USER] + process->field[STAT_REAPED_USER];
        if (is_neighbour(neighbours, process))
            sums.neighbours += ticks_of(process, STAT_USER) + ticks_of(process, STAT_REAPED_USER);
    }
    return sums;
}

typedef struct {
    const char *name; /* of the program that spent most */
    double most;
    double here;      /* by all that may have run on the server's CPUs */
    double elsewhere; /* by the others */
} Spending;

/* Of the neighbours that are still there: their own time, or that of the children they reaped. */
static Spending spending_of(const Neighbours *before, const Neighbours *after, int user_field)
{
    Spending spending = {0};
    g_autoptr(json_t) by_name = json_object();
    GHashTableIter all;
    g_hash_table_iter_init(&all, after->processes);
    for (void *value; g_hash_table_iter_next(&all, NULL, &value);) {
        const ProcessStat *now = value, *then = find(before, (double)now->pid);
        then = process_is_same(then, now) ? then : NULL;
        double ticks = ticks_of(now, user_field) - ticks_of(then, user_field);
        if (ticks <= 0 || !is_neighbour(after, now))
            continue;
        if (user_field == STAT_USER && ran_elsewhere(after, now) && ran_elsewhere(before, then)) {
            spending.elsewhere += ticks;
            continue;
        }
        g_autofree char *name = g_utf8_make_valid(now->name, -1);
        json_add_figure(by_name, name, ticks);
        spending.here += ticks;
        if (json_get_figure(by_name, name) > spending.most) {
            spending.most = json_get_figure(by_name, name);
            spending.name = g_intern_string(name);
        }
    }
    return spending;
}

Crowding neighbours_crowding(const Neighbours *before, const Neighbours *after, double server_s,
                             double client_s)
{
    double ticks[CPU_FIELDS], total = 0;
    for (int i = 0; i < CPU_FIELDS; i++)
        total += ticks[i] = after->ticks[i] - before->ticks[i];
    if (total <= 0 || !CPU_EQUAL(&before->cpus, &after->cpus))
        return (Crowding){NAN, NAN, NAN, NAN};

    Sums then = sums_of(before), now = sums_of(after);
    Spending own = spending_of(before, after, STAT_USER);
    double seen = fmax(now.neighbours - then.neighbours - own.elsewhere, own.here);
    /* A container's /proc hides the other processes, but no kernel thread spends user time. */
    double unseen =
        ticks[CPU_USER] + ticks[CPU_NICE] - (now.user - then.user) - client_s / host_tick_s();
    double idle = ticks[CPU_IDLE] + ticks[CPU_IOWAIT];
    double room = total - idle - ticks[CPU_STEAL] - server_s / host_tick_s();
    double programs = fmax(fmin(seen + fmax(unseen, 0), room), 0);

    Spending top =
        own.most >= MIN_NAMED_SHARE * programs ? own : spending_of(before, after, STAT_REAPED_USER);
    const char *name = top.most >= MIN_NAMED_SHARE * programs ? top.name : NULL;
    return (Crowding){CPU_COUNT(&after->cpus), idle / total, ticks[CPU_STEAL] / total,
                      (programs + ticks[CPU_STEAL]) / total,
                      ticks[CPU_STEAL] > programs ? "the hypervisor" : name};
}
