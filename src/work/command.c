/* A user's command as a benchmark. */
#include "base/clock.h"
#include "base/process.h"
#include "base/tax.h"
#include "work/probes.h"

#include <unistd.h>

typedef struct {
    Work work;
    TimedCommand timed;
} CommandWork;

static void apply_tax(void *level)
{
    if (tax_apply(GPOINTER_TO_UINT(level)))
        return;
    perror("--syscall-tax");
    _exit(1);
}

static bool run(const char *name, const char *command, uint64_t timeout_ns, unsigned syscall_tax,
                ProcessOutput *output, GError **error)
{
    Process process = {.argv = (const char *[]){"/bin/sh", "-c", command, NULL},
                       .timeout_ns = timeout_ns,
                       .name = name,
                       .setup = syscall_tax ? apply_tax : NULL,
                       .setup_data = GUINT_TO_POINTER(syscall_tax)};
    return process_run(&process, output, error);
}

/* The last match, as tools print their summary after their progress. */
static char *find_figure(const GRegex *regex, const char *text)
{
    char *found = NULL;
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, text, G_REGEX_MATCH_NOTEMPTY, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_free(found);
        found = g_match_info_fetch(match, MIN(1, g_regex_get_capture_count(regex)));
    }
    return found;
}

static bool extract(const GRegex *regex, const ProcessOutput *output, double *value, GError **error)
{
    g_autofree char *figure = find_figure(regex, output->out);
    if (!figure)
        figure = find_figure(regex, output->err);
    if (!figure) {
        g_autofree char *tail = process_output_tail(output);
        return error_failed(error, "--command printed nothing that matches --extract '%s'%s",
                            g_regex_get_pattern(regex), tail);
    }
    char *end;
    *value = g_ascii_strtod(g_strstrip(figure), &end);
    if (*end || !isfinite(*value) || *value <= 0)
        return error_failed(error,
                            "--extract matched '%.80s', which is not a number above 0 such as "
                            "1234.5: put the regex's first (group) around the number alone",
                            figure);
    return true;
}

static Repeat *run_once(const TimedCommand *timed, GError **error)
{
    if (timed->setup && !run("--setup", timed->setup, timed->timeout_ns, 0, NULL, error))
        return NULL;
    g_auto(ProcessOutput) output = {0};
    if (!run("--command", timed->command, timed->timeout_ns, timed->syscall_tax, &output, error))
        return NULL;
    double seconds = clock_seconds(output.elapsed_ns);
    double value = seconds;
    if (timed->extract && !extract(timed->extract, &output, &value, error))
        return NULL;
    Repeat *repeat = repeat_new(0, value);
    repeat->seconds = seconds;
    return repeat;
}

/* It is warmed up only before its first repeat. */
static Repeat *measure(Work *work, const Task *task, G_GNUC_UNUSED Outcome *outcome, GError **error)
{
    const TimedCommand *timed = &((const CommandWork *)work)->timed;
    uint64_t warm_ns = clock_now_ns() + (task->round == 0 ? timed->warmup_ns : 0);
    while (clock_now_ns() < warm_ns) {
        g_autoptr(Repeat) unrecorded = run_once(timed, error);
        if (!unrecorded)
            return NULL;
    }
    return run_once(timed, error);
}

static void clear(Work *work)
{
    g_clear_pointer(&((CommandWork *)work)->timed.extract, g_regex_unref);
    run_free(work->run);
}

Work *command_new(Run *run, const TimedCommand *command)
{
    static const WorkOps ops = {.finish = measure, .clear = clear};
    GPtrArray *cells = g_ptr_array_new_with_free_func((GDestroyNotify)cell_free);
    return g_memdup2(&(CommandWork){{&ops, NULL, run, cells}, *command}, sizeof(CommandWork));
}
