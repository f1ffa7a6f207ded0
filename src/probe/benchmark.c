#include "probe/benchmark.h"

#include "base/clock.h"
#include "base/process.h"
#include "base/tax.h"

#include <stdio.h>
#include <unistd.h>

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

Repeat *benchmark_measure(const Benchmark *benchmark, GError **error)
{
    if (benchmark->setup &&
        !run("--setup", benchmark->setup, benchmark->timeout_ns, 0, NULL, error))
        return NULL;
    g_auto(ProcessOutput) output = {0};
    if (!run("--command", benchmark->command, benchmark->timeout_ns, benchmark->syscall_tax,
             &output, error))
        return NULL;
    double seconds = clock_seconds(output.elapsed_ns);
    double value = seconds;
    if (benchmark->extract && !extract(benchmark->extract, &output, &value, error))
        return NULL;
    Repeat *repeat = repeat_new(0, value);
    repeat->seconds = seconds;
    return repeat;
}
