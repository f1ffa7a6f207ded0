#include "work/profile.h"

#include "host/perf.h"
#include "target/server_process.h"

#include <stdatomic.h>

#define MIN_PROFILE_NS NS_PER_S
#define MAX_PROFILE_NS (5 * NS_PER_S)
#define SLICE_NS (250 * NS_PER_MS)

bool profile_check(const Target *target, GError **error)
{
    if (!target->plan->options.profile)
        return true;
    if (!target_reaches_host(target))
        return error_usage(error, "--profile needs --server-shell to reach the server's host");
    g_autoptr(Processes) processes = server_process_find(target, error);
    if (!processes)
        g_prefix_error(error, "cannot find the server: ");
    return (processes && perf_check(target->shell, processes_pid(processes), error)) ||
           flags_blame("profile", error);
}

typedef struct {
    const char *shell;
    long pid;
    uint64_t duration_ns;
    double busy_cpus;
    GError *error;
    atomic_bool is_done;
} Sampling;

static void *sample(void *data)
{
    Sampling *job = data;
    char *folded = perf_sample(job->shell, job->pid, job->duration_ns, job->busy_cpus, &job->error);
    job->is_done = true;
    return folded;
}

static bool load_a_while(Coordinator *coordinator, GError **error)
{
    g_autoptr(Repeat) phase = coordinator_warm(coordinator, SLICE_NS, NULL, error);
    return phase != NULL;
}

/* A profile gives only each function's share of the server's CPU time. That time itself comes from
 * the timed windows, so the samples need not be matched with the transactions that they saw. */
bool profile_take(const Target *target, Coordinator *coordinator, Repeat *repeat, GError **error)
{
    g_autoptr(Processes) processes =
        load_a_while(coordinator, error) ? server_process_find(target, error) : NULL;
    if (!processes)
        return false;
    double cpu_s =
        repeat_counter(repeat, "server_user_s") + repeat_counter(repeat, "server_system_s");
    Sampling job = {target->shell, processes_pid(processes),
                    CLAMP(target->plan->options.rules.time_ns, MIN_PROFILE_NS, MAX_PROFILE_NS),
                    cpu_s > 0 ? cpu_s / repeat->seconds : 1};
    GThread *thread = g_thread_new("perf", sample, &job);
    bool ok = true;
    while (ok && !job.is_done)
        ok = load_a_while(coordinator, error);
    g_autofree char *folded = g_thread_join(thread);
    if (job.error)
        g_propagate_error(ok ? error : NULL, job.error);
    repeat->profile = ok ? g_steal_pointer(&folded) : NULL;
    return repeat->profile != NULL;
}
