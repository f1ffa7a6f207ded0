/* Even on this host each repeat is a `loadline probe` of its own. Forking a process that has run a
 * sweep costs more than forking a fresh one, and that would show in the figures. */
#include "work/attach.h"

#include "base/interrupt.h"
#include "host/host.h"
#include "work/suite.h"

#include <inttypes.h>
#include <unistd.h>

#define REPEAT_TIMEOUT_NS (120 * NS_PER_S)

/* The command needs a store. A temporary one is removed even if the script is stopped. */
static json_t *ask(const char *shell, const char *words, GError **error)
{
    g_autofree char *program =
        shell ? g_strdup("loadline") : g_strdup_printf("/proc/%d/exe", (int)getpid());
    g_autofree char *script =
        g_strdup_printf("d=$(mktemp -d) || exit; trap 'rm -rf \"$d\"' EXIT; "
                        "trap 'exit 130' HUP INT TERM PIPE; "
                        "%s probe %s --repeat 1 --store \"$d/probe.db\" --format json",
                        program, words);
    g_autofree char *text = host_run(shell, script, REPEAT_TIMEOUT_NS, error);
    if (!text)
        return NULL;
    g_autoptr(json_t) answer = json_loads(text, 0, NULL);
    json_t *cell = json_array_get(json_object_get(answer, "cells"), 0);
    if (json_get_figure(cell, "value") > 0)
        return json_incref(cell);
    error_failed(error, "loadline probe printed no result on the server's host");
    return NULL;
}

bool attach_check(const char *shell, GError **error)
{
    g_autoptr(json_t) cell = ask(shell, "integer --events 1", error);
    if (!cell && shell && !interrupt_pending())
        g_prefix_error(error, "--probes needs loadline on the PATH of the server's host: ");
    return cell != NULL;
}

typedef struct {
    Work work;
    const char *shell;
    uint64_t time_ns;
    unsigned syscall_tax;
} Attached;

static Repeat *measure(Work *work, const Task *task, Outcome *outcome, GError **error)
{
    (void)outcome;
    const Attached *attached = (const Attached *)work;
    uint64_t time_ms = MAX(1, attached->time_ns / NS_PER_MS);
    g_autofree char *words = g_strdup_printf(
        "%s --time %" PRIu64 "ms --warmup %" PRIu64 "ms --syscall-tax %u",
        probe_all[task->cell].name, time_ms,
        time_ms * PARALLEL_DEFAULT_WARMUP_NS / PARALLEL_DEFAULT_TIME_NS, attached->syscall_tax);
    g_autoptr(json_t) cell = ask(attached->shell, words, error);
    if (!cell)
        return NULL;
    Repeat *repeat = repeat_new(0, json_get_figure(cell, "value"));
    repeat->seconds =
        json_get_figure(json_array_get(json_object_get(cell, "repeats"), 0), "seconds");
    repeat_tell(repeat, COUNT_TRANSACTIONS, (uint64_t)json_get_integer(cell, "transactions"));
    return repeat;
}

Work *attach_new(Run *run, const char *shell, uint64_t time_ns, unsigned syscall_tax)
{
    static const WorkOps ops = {.finish = measure};
    GPtrArray *cells = g_ptr_array_new_with_free_func((GDestroyNotify)cell_free);
    for (const Probe *probe = probe_all; probe->name; probe++)
        g_ptr_array_add(cells, suite_cell(probe, 1));
    time_ns = time_ns ? MIN(time_ns, PARALLEL_DEFAULT_TIME_NS) : PARALLEL_DEFAULT_TIME_NS;
    return g_memdup2(&(Attached){{&ops, run, cells}, shell, time_ns, syscall_tax},
                     sizeof(Attached));
}

void attach_free(Work *work)
{
    work_clear(work);
    g_free(work);
}

uint64_t attach_duration_ns(uint32_t repeats)
{
    uint64_t pass_ns = 0;
    for (const Probe *probe = probe_all; probe->name; probe++)
        pass_ns += PARALLEL_DEFAULT_WARMUP_NS + PARALLEL_DEFAULT_TIME_NS;
    return repeats * pass_ns;
}
