#include "work/idle.h"

#include "base/interrupt.h"
#include "host/neighbours.h"
#include "target/server_process.h"

#include <time.h>
#include <unistd.h>

/* An idle server takes about a hundredth of a CPU. A child that has exited is counted in ticks. */
#define MAX_SHARE_OF_CPU 0.1
#define MIN_WORK_S 0.03

/* Redis looks once a second whether it is time to save again. */
#define QUIET_NS (1500 * NS_PER_MS)
#define MAX_WAIT_NS (30 * NS_PER_S)

typedef struct {
    Target *target;
    long pid; /* 0 where it cannot be seen */
    double used_s;
} Neighbour;

struct IdleWatch {
    GArray *neighbours;
    double watched_s;
};

/* With all that descend from it. 0 for one that has gone. */
static double cpu_seconds(long pid)
{
    g_autofree char *stat_path = g_strdup_printf("/proc/%ld/stat", pid);
    g_autofree char *children_path = g_strdup_printf("/proc/%ld/task/%ld/children", pid, pid);
    g_autofree char *text = NULL;
    g_autofree char *children = NULL;
    clockid_t clock;
    struct timespec own;
    ProcessStat stat;
    if (!pid || clock_getcpuclockid((pid_t)pid, &clock) != 0 || clock_gettime(clock, &own) != 0 ||
        !g_file_get_contents(stat_path, &text, NULL, NULL) || !process_stat_parse(text, &stat))
        return 0;
    double seconds = (double)own.tv_sec + clock_seconds((uint64_t)own.tv_nsec) +
                     (stat.field[STAT_REAPED_USER] + stat.field[STAT_REAPED_SYSTEM]) /
                         (double)sysconf(_SC_CLK_TCK);
    g_file_get_contents(children_path, &children, NULL, NULL);
    for (char *next = children; next && (pid = strtol(next, &next, 10));)
        seconds += cpu_seconds(pid);
    return seconds;
}

static long find_pid(const Target *target)
{
    g_autoptr(Processes) processes = target->ops->is_disposable || !target_is_local(target)
                                         ? NULL
                                         : server_process_find(target, NULL);
    return processes ? processes_pid(processes) : target->pid;
}

IdleWatch *idle_watch_new(const Target *target)
{
    IdleWatch *watch = g_new0(IdleWatch, 1);
    watch->neighbours = g_array_new(FALSE, FALSE, sizeof(Neighbour));
    for (guint i = 0; i < target->neighbours->len; i++) {
        Neighbour neighbour = {target->neighbours->pdata[i]};
        neighbour.pid = find_pid(neighbour.target);
        g_array_append_val(watch->neighbours, neighbour);
    }
    return watch;
}

void idle_watch_free(IdleWatch *watch)
{
    g_array_unref(watch->neighbours);
    g_free(watch);
}

static bool await_quiet(const Neighbour *neighbour, GError **error)
{
    uint64_t step_ns = INTERRUPT_POLL_MS * NS_PER_MS, quiet_ns = 0;
    uint64_t limit_ns = MIN(MAX_WAIT_NS, neighbour->target->hook_timeout_ns);
    for (uint64_t waited_ns = 0; quiet_ns < QUIET_NS && waited_ns < limit_ns;
         waited_ns += step_ns) {
        double before_s = cpu_seconds(neighbour->pid);
        g_usleep(step_ns / 1000);
        if (!interrupt_check(error))
            return false;
        bool is_quiet =
            cpu_seconds(neighbour->pid) - before_s < MAX_SHARE_OF_CPU * clock_seconds(step_ns);
        quiet_ns = is_quiet ? quiet_ns + step_ns : 0;
    }
    return true;
}

bool idle_watch_begin(IdleWatch *watch, bool takes_turns, GError **error)
{
    watch->watched_s = 0;
    FOR_EACH_STRUCT (Neighbour, neighbour, watch->neighbours) {
        Target *target = neighbour->target;
        neighbour->used_s = 0;
        if (neighbour->pid && cpu_seconds(neighbour->pid) == 0)
            neighbour->pid = find_pid(target);
        if (!takes_turns && target->works_when_idle && !target->is_stopped &&
            !(target->restarts_each_round ? target_stop(target, error)
                                          : await_quiet(neighbour, error)))
            return false;
    }
    return true;
}

static void add_totals(IdleWatch *watch, double sign)
{
    FOR_EACH_STRUCT (Neighbour, neighbour, watch->neighbours) {
        /* A sandbox may have restarted since this repeat began. */
        if (neighbour->target->pid)
            neighbour->pid = neighbour->target->pid;
        neighbour->used_s += sign * cpu_seconds(neighbour->pid);
    }
    watch->watched_s += sign * clock_seconds(clock_now_ns());
}

void idle_watch_start(IdleWatch *watch)
{
    add_totals(watch, -1);
}

void idle_watch_stop(IdleWatch *watch)
{
    add_totals(watch, 1);
}

const Target *idle_watch_end(IdleWatch *watch)
{
    const Target *working = NULL;
    FOR_EACH_STRUCT (const Neighbour, neighbour, watch->neighbours) {
        if (neighbour->used_s > MAX(MIN_WORK_S, MAX_SHARE_OF_CPU * watch->watched_s)) {
            neighbour->target->works_when_idle = true;
            working = neighbour->target;
        }
    }
    return working;
}
