#include "work/probes.h"

#include "base/interrupt.h"
#include "host/host.h"
#include "target/axis.h"
#include "work/plan.h"

#include <inttypes.h>
#include <unistd.h>

#define REPEAT_TIMEOUT_NS (120 * NS_PER_S)

typedef struct {
    Work work;
    ParallelSetup setup;
} LocalProbes;

Cell *probes_cell(const Probe *probe, uint32_t copies)
{
    Cell *cell = cell_new("probe", probe->name, copies);
    g_free(cell->unit);
    cell->unit = g_strdup(probe->unit);
    return cell;
}

static Repeat *measure_here(Work *work, const Task *task, G_GNUC_UNUSED Outcome *outcome,
                            GError **error)
{
    const Cell *cell = work->cells->pdata[task->cell];
    return parallel_measure(probe_find(cell->workload, NULL), cell->threads,
                            &((const LocalProbes *)work)->setup, error);
}

static void free_run(Work *work)
{
    run_free(work->run);
}

Work *probes_new(Run *run, const ParallelSetup *setup)
{
    static const WorkOps ops = {.finish = measure_here, .clear = free_run};
    GPtrArray *cells = g_ptr_array_new_with_free_func((GDestroyNotify)cell_free);
    return g_memdup2(&(LocalProbes){{&ops, NULL, run, cells}, *setup}, sizeof(LocalProbes));
}

/* Beside a database, each repeat is a `loadline probe` of its own, even on this host. Forking a
 * process that has put load on a server costs more than forking a fresh one, and that would show.
 *
 * The command needs a store. A temporary one is removed even if the script is stopped. */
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

bool probes_check(const Target *target, GError **error)
{
    if (!target_reaches_host(target))
        return error_usage(error, "--probes needs --server-shell to reach the server's host");
    /* A guest is not up yet, and is given this very program. */
    if (target->ops->has_own_host)
        return true;
    g_autoptr(json_t) cell = ask(target->shell, "integer --events 1", error);
    if (!cell && target->shell && !interrupt_pending())
        g_prefix_error(error, "--probes needs loadline on the PATH of the server's host: ");
    return cell != NULL;
}

static Repeat *measure_there(Work *work, const Task *task, G_GNUC_UNUSED Outcome *outcome,
                             GError **error)
{
    uint64_t time_ns = work->target->plan->options.rules.time_ns;
    time_ns = time_ns ? MIN(time_ns, PARALLEL_DEFAULT_TIME_NS) : PARALLEL_DEFAULT_TIME_NS;
    uint64_t time_ms = MAX(1, time_ns / NS_PER_MS);
    g_autofree char *words = g_strdup_printf(
        "%s --time %" PRIu64 "ms --warmup %" PRIu64 "ms --syscall-tax %u",
        ((const Cell *)work->cells->pdata[task->cell])->workload, time_ms,
        time_ms * PARALLEL_DEFAULT_WARMUP_NS / PARALLEL_DEFAULT_TIME_NS, work->target->syscall_tax);
    g_autoptr(json_t) cell = ask(work->target->shell, words, error);
    if (!cell)
        return NULL;
    Repeat *repeat = repeat_new(0, json_get_figure(cell, "value"));
    repeat->seconds =
        json_get_figure(json_array_get(json_object_get(cell, "repeats"), 0), "seconds");
    repeat_tell(repeat, COUNT_TRANSACTIONS, (uint64_t)json_get_integer(cell, "transactions"));
    return repeat;
}

static void free_axes(Work *work)
{
    g_ptr_array_unref((GPtrArray *)work->axes);
}

/* Of the axes, only the boot's has cells here. */
Work *probes_of_target(Target *target)
{
    static const WorkOps ops = {.finish = measure_there, .clear = free_axes};
    Axis *boot = axes_of_boot(target->plan->axes);
    GPtrArray *axes = g_ptr_array_new();
    if (boot)
        g_ptr_array_add(axes, boot);
    Work work = {&ops,        target,
                 target->run, g_ptr_array_new_with_free_func((GDestroyNotify)cell_free),
                 axes,        .planned_ns = PARALLEL_DEFAULT_WARMUP_NS + PARALLEL_DEFAULT_TIME_NS};
    for (guint value = 0; value < axes_count_boots(axes); value++) {
        for (const Probe *probe = probe_all; probe->name; probe++) {
            Cell *cell = probes_cell(probe, 1);
            if (boot)
                boot->ops->place(boot, boot->values[value], NAN, cell);
            g_ptr_array_add(work.cells, cell);
        }
    }
    return g_memdup2(&work, sizeof work);
}
