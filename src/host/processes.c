#include "host/processes.h"

#include "host/counters.h"

#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

/* The kernel forgets a thread's waits and switches when it exits. They are known only if the
 * threads that are left did at least this share of the work. */
#define MIN_COVERED_SHARE 0.9

typedef enum { USER, SYSTEM, FAULTS, MAJOR_FAULTS, READ, DIRTIED, HANDED, REAPED, TOTALS } Total;
typedef enum { RUN_NS, WAIT_NS, VOLUNTARY, FORCED, THREAD_TOTALS } ThreadTotal;

struct Processes {
    ProcessStat first;
    long program;
    cpu_set_t cpus; /* that any of the threads may use */
    Neighbours *neighbours;
    guint count;
    guint with_io;
    double totals[TOTALS]; /* REAPED is the page faults of the children that have exited */
    GHashTable *threads;   /* from a thread's id to its ThreadTotals */
};

void processes_free(Processes *processes)
{
    g_hash_table_unref(processes->threads);
    g_clear_pointer(&processes->neighbours, neighbours_free);
    g_free(processes);
}

long processes_pid(const Processes *processes)
{
    return processes->first.pid;
}

long processes_program(const Processes *processes)
{
    return processes->program;
}

/* A parent inherits the totals of each child that it has waited for, which is how PostgreSQL's
 * former backends count. */
static void read_stat(Processes *processes, const char *text)
{
    ProcessStat stat;
    if (!process_stat_parse(text, &stat))
        return;
    const double *minor = &stat.field[STAT_MINOR_FAULTS], *major = &stat.field[STAT_MAJOR_FAULTS];
    double *totals = processes->totals;
    totals[USER] += stat.field[STAT_USER] + stat.field[STAT_REAPED_USER];
    totals[SYSTEM] += stat.field[STAT_SYSTEM] + stat.field[STAT_REAPED_SYSTEM];
    totals[FAULTS] += minor[0] + minor[1] + major[0] + major[1];
    totals[MAJOR_FAULTS] += major[0] + major[1];
    totals[REAPED] += minor[1];
    if (processes->count++ == 0)
        processes->first = stat;
}

/* From a mask in hexadecimal, with commas between its words. */
static void add_cpus(cpu_set_t *cpus, const char *mask)
{
    size_t cpu = 0;
    for (size_t i = strlen(mask); i-- > 0;)
        for (int bit = 0; bit < 4 && g_ascii_isxdigit(mask[i]); bit++, cpu++)
            if (g_ascii_xdigit_value(mask[i]) & 1 << bit)
                CPU_SET(cpu, cpus);
}

static bool take(const char *text, const char *prefix, double *total)
{
    bool is_it = g_str_has_prefix(text, prefix);
    *total += is_it ? g_ascii_strtod(text + strlen(prefix), NULL) : 0;
    return is_it;
}

static void read_thread(Processes *processes, const char *path)
{
    char *rest;
    void *id = GSIZE_TO_POINTER(strtoul(path, &rest, 10));
    double *totals = g_hash_table_lookup(processes->threads, id);
    if (!totals)
        g_hash_table_insert(processes->threads, id, totals = g_new0(double, THREAD_TOTALS));
    if (g_str_has_prefix(rest, "/schedstat:")) {
        totals[RUN_NS] = g_ascii_strtod(strchr(rest, ':') + 1, &rest);
        totals[WAIT_NS] = g_ascii_strtod(rest, NULL);
    }
    if (g_str_has_prefix(rest, "/status:Cpus_allowed:"))
        add_cpus(&processes->cpus, strrchr(rest, ':'));
    take(rest, "/status:voluntary_ctxt_switches:", &totals[VOLUNTARY]);
    take(rest, "/status:nonvoluntary_ctxt_switches:", &totals[FORCED]);
}

Processes *processes_parse(const char *text)
{
    g_autoptr(Processes) processes = g_new0(Processes, 1);
    processes->threads = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        const char *rest = *line + strspn(*line, "0123456789");
        if (g_str_has_prefix(rest, "/task/"))
            read_thread(processes, rest + strlen("/task/"));
        else if (g_str_has_prefix(rest, "/stat:"))
            read_stat(processes, rest + strlen("/stat:"));
        processes->with_io += take(rest, "/io:read_bytes:", &processes->totals[READ]);
        take(rest, "/io:write_bytes:", &processes->totals[DIRTIED]);
        take(rest, "/io:wchar:", &processes->totals[HANDED]);
    }
    if (processes->count == 0)
        return NULL;
    neighbours_exclude(&processes->first);
    processes->neighbours = neighbours_parse(lines, &processes->cpus);
    return g_steal_pointer(&processes);
}

static char *read_all(const Proc *proc, GError **error)
{
    return proc_grep(proc, "(cpu)?[0-9]", "/proc /proc/[0-9]*", "stat", error);
}

/* Of ProcessStat. */
static GArray *list_all(const char *text)
{
    GArray *all = g_array_new(false, false, sizeof(ProcessStat));
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        ProcessStat stat;
        if (strchr(*line, ':') && process_stat_parse(strchr(*line, ':') + 1, &stat))
            g_array_append_val(all, stat);
    }
    return all;
}

/* Of `all`, that process and those that descend from it, each after its parent. */
static GPtrArray *list_family(const GArray *all, long root)
{
    GPtrArray *family = g_ptr_array_new();
    g_autoptr(GHashTable) pids = g_hash_table_new(NULL, NULL);
    for (guint count = G_MAXUINT; count != family->len;) {
        count = family->len;
        FOR_EACH_STRUCT (ProcessStat, process, all)
            if ((process->pid == root ||
                 g_hash_table_contains(pids, GSIZE_TO_POINTER(process->field[STAT_PARENT]))) &&
                g_hash_table_add(pids, GSIZE_TO_POINTER(process->pid)))
                g_ptr_array_add(family, process);
    }
    return family;
}

static long find_program(const GPtrArray *family, const char *names)
{
    g_autofree char *pattern = g_strdup_printf("^(%s)$", names);
    FOR_EACH (const ProcessStat, process, family)
        if (g_regex_match_simple(pattern, process->name, G_REGEX_RAW, 0))
            return process->pid;
    return ((const ProcessStat *)family->pdata[0])->pid;
}

/* The threads come first, so that the processes' totals hold all that the threads' do. */
static char *read_family(const Proc *proc, const GPtrArray *family, GError **error)
{
    g_autoptr(GString) pids = g_string_new(NULL);
    FOR_EACH (const ProcessStat, process, family)
        g_string_append_printf(pids, "%s%ld", pids->len ? " " : "", process->pid);
    return proc_grep(proc, "[0-9]|[a-z]*voluntary_ctxt|Cpus_allowed:|read_bytes|write_bytes|wchar",
                     pids->str, "task/*/schedstat task/*/status stat io", error);
}

Processes *processes_read(const char *shell, const ProcessQuery *query, uint64_t timeout_ns,
                          GError **error)
{
    const Proc proc = {shell, timeout_ns};
    g_autofree char *everyones = read_all(&proc, error);
    g_autoptr(GArray) all = everyones ? list_all(everyones) : NULL;
    long root;
    if (!all || !listener_find(&proc, query, all, &root, error))
        return NULL;
    g_autoptr(GPtrArray) family = list_family(all, root);
    g_autofree char *own = root ? read_family(&proc, family, error) : g_strdup("");
    g_autofree char *text = own ? g_strconcat(everyones, own, NULL) : NULL;
    Processes *processes = text ? processes_parse(text) : NULL;
    if (processes)
        processes->program = find_program(family, query->names);
    else if (text)
        error_failed(error,
                     "its host's /proc shows no single %s that listens on its port or socket",
                     query->names);
    return processes;
}

bool processes_serve_here(int fd, const char *names, ProcessStat *known)
{
    struct sockaddr_in6 near = {0}, far = {0}; /* IPv4 has its port in the same place */
    getsockname(fd, (struct sockaddr *)&near, &(socklen_t){sizeof near});
    getpeername(fd, (struct sockaddr *)&far, &(socklen_t){sizeof far});
    /* A Unix socket ends on this host, and only a tunnel can lead further. */
    if (near.sin6_family == AF_UNIX) {
        struct ucred peer = {0};
        g_autofree char *name = NULL;
        getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
        g_autofree char *path = g_strdup_printf("/proc/%d/comm", peer.pid);
        return !g_file_get_contents(path, &name, NULL, NULL) || !process_is_relay(g_strchomp(name));
    }
    const Proc proc = {NULL, HOST_FACTS_TIMEOUT_NS};
    ProcessQuery query = {.names = names,
                          .port = ntohs(far.sin6_port),
                          .peer = ntohs(near.sin6_port),
                          .known = known};
    g_autofree char *text = read_all(&proc, NULL);
    g_autoptr(GArray) all = list_all(text);
    long root;
    return listener_find(&proc, &query, all, &root, NULL) && root;
}

/* Returns whether every thread of `before` is still there. */
static bool add_up_threads(const Processes *before, const Processes *after,
                           double sums[THREAD_TOTALS], double busiest[THREAD_TOTALS])
{
    guint kept = 0;
    GHashTableIter threads;
    g_hash_table_iter_init(&threads, after->threads);
    for (void *id, *totals; g_hash_table_iter_next(&threads, &id, &totals);) {
        const double *now = totals, *then = g_hash_table_lookup(before->threads, id);
        if (then && then[RUN_NS] > now[RUN_NS])
            then = NULL;
        kept += then != NULL;
        double own[THREAD_TOTALS];
        for (int i = 0; i < THREAD_TOTALS; i++)
            sums[i] += own[i] = now[i] - (then ? then[i] : 0);
        if (own[RUN_NS] > busiest[RUN_NS])
            memcpy(busiest, own, sizeof own);
    }
    return kept == g_hash_table_size(before->threads);
}

static void add(json_t *spent, const char *name, double value)
{
    if (value >= 0)
        json_add_figure(spent, name, value);
}

json_t *processes_spent(const Processes *before, const Processes *after, double seconds,
                        double client_s, const char **taken_by)
{
    json_t *spent = json_object();
    if (!process_is_same(&before->first, &after->first))
        return spent;
    double total[TOTALS], threads[THREAD_TOTALS] = {0}, busiest[THREAD_TOTALS] = {0};
    for (int i = 0; i < TOTALS; i++)
        total[i] = after->totals[i] - before->totals[i];
    bool kept_all = add_up_threads(before, after, threads, busiest) && total[REAPED] == 0;

    /* Each process's two times are rounded down to ticks, which is too coarse for a light load. The
     * threads' times are exact, and serve unless one has exited. The ticks then only split them. */
    double ticks = total[USER] + total[SYSTEM], cpu_s = ticks * host_tick_s();
    double run_s = threads[RUN_NS] / 1e9, rounding_s = 2 * after->count * host_tick_s();
    bool is_exact = kept_all && run_s > 0 && run_s > cpu_s - rounding_s;
    const double *split = ticks > 0 ? total : after->totals;
    double user_share = MAX(split[USER], 0) / fmax(MAX(split[USER], 0) + MAX(split[SYSTEM], 0), 1);
    if (is_exact || ticks > 0) {
        add(spent, "server_user_s", (is_exact ? run_s : cpu_s) * user_share);
        add(spent, "server_system_s", (is_exact ? run_s : cpu_s) * (1 - user_share));
    }
    if (is_exact || (run_s > 0 && run_s >= MIN_COVERED_SHARE * cpu_s)) {
        add(spent, "server_cpu_wait_s", threads[WAIT_NS] / 1e9);
        add(spent, "server_context_switches", threads[VOLUNTARY] + threads[FORCED]);
        add(spent, "server_forced_switches", threads[FORCED]);
    }
    add(spent, "server_page_faults", total[FAULTS]);
    add(spent, "server_major_faults", total[MAJOR_FAULTS]);
    if (before->with_io == before->count && after->with_io == after->count) {
        add(spent, "server_read_bytes", total[READ]);
        /* The first counts a whole folio for each byte, and the second counts sockets too. */
        add(spent, "server_written_bytes", fmin(total[DIRTIED], total[HANDED]));
    }

    double own_s = is_exact ? run_s : cpu_s;
    Crowding crowding = neighbours_crowding(before->neighbours, after->neighbours, own_s, client_s);
    /* A server that does most of its work in one thread is full when that thread is. */
    double thread_s =
        busiest[RUN_NS] > own_s * 1e9 / 2 ? (busiest[RUN_NS] + busiest[WAIT_NS]) / 1e9 : 0;
    double fullness = fmax(1 - crowding.idle, fmax(own_s / crowding.cpus, thread_s) / seconds);
    add(spent, "saturation_share", fmin(fullness, 1));
    add(spent, "taken_share", crowding.taken);
    add(spent, "steal_share", crowding.stolen);
    *taken_by = crowding.taken_by;
    return spent;
}
