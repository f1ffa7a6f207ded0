#include "host/perf.h"

#include "base/clock.h"
#include "host/host.h"

#include <inttypes.h>
#include <string.h>

/* So many samples give a function with 1% of the time to within a seventh. */
#define WANTED_SAMPLES 5000.0
#define SYMBOLS_WAIT_NS (120 * NS_PER_S)

enum { MIN_HZ = 11, MAX_HZ = 1999, MAX_FRAMES = 64, MAX_SYMBOL_CHARS = 200, MAX_TOLD_CHARS = 600 };

/* perf falls back on the software clock by itself. It writes to a pipe, to leave no file. */
#define RECORD "perf record -g -o - "

/* Takes a pid in $root, and lists it and its descendants in $pids. */
static const char list_family[] =
    "pids=$root; parents=$root; while [ -n \"$parents\" ]; do next=; "
    "for p in $(grep -lsE \"^PPid:.($parents)\\$\" /proc/[0-9]*/status); do "
    "p=${p%/status}; pids=\"$pids ${p#/proc/}\"; next=\"$next|${p#/proc/}\"; done; "
    "parents=${next#?}; done; ";

static bool explain(const char *problem, const char *printed, GError **error)
{
    g_autofree char *start =
        g_utf8_substring(printed, 0, MIN(g_utf8_strlen(printed, -1), MAX_TOLD_CHARS));
    return error_failed(error, "%s%s%s", problem, *g_strstrip(start) ? "; it printed:\n" : "",
                        start);
}

bool perf_check(const char *shell, long pid, GError **error)
{
    /* Where perf may not sample the kernel, it goes on without and ends the event's name in u. */
    g_autofree char *script = g_strdup_printf(
        "perf version >/dev/null 2>&1 || { echo '<missing>'; exit 0; }; "
        "grep -qs '^0*[1-9a-f][0-9a-f]* [tT] ' /proc/kallsyms || echo '<nameless>'; "
        "{ " RECORD "-p %ld -- sleep 0.01 | perf evlist -i - | sed 's/^/event /'; } 2>&1; true",
        pid);
    g_autofree char *text = host_run_sh(shell, script, HOST_FACTS_TIMEOUT_NS, error);
    if (!text)
        return false;
    if (strstr(text, "<missing>"))
        return error_failed(error, "perf does not run on the server's host: install linux-perf "
                                   "(Debian), linux-tools (Ubuntu) or perf (RHEL) there");
    if (!g_regex_match_simple("^event \\S*(cycles|clock)(?!\\S*[:/]\\w*u)", text, G_REGEX_MULTILINE,
                              0) ||
        strstr(text, "<nameless>"))
        return explain("perf may not sample the server and its kernel: reach its host as root, or "
                       "as the server's user with the sysctls kernel.perf_event_paranoid=1 and "
                       "kernel.kptr_restrict=0",
                       g_str_has_prefix(text, "<nameless>") ? "" : text, error);
    return true;
}

char *perf_sample(const char *shell, long pid, uint64_t duration_ns, double busy_cpus,
                  GError **error)
{
    double hz = WANTED_SAMPLES / (clock_seconds(duration_ns) * busy_cpus);
    uint64_t ms = duration_ns / NS_PER_MS;
    g_autofree char *script = g_strdup_printf(
        "root=%ld; %s list=$(echo $pids | tr ' ' ,); "
        "{ " RECORD "-F %d -p $list -- sleep %" PRIu64 ".%03" PRIu64 " | "
        "perf script -i - -F ip,sym --no-inline --max-stack %d; } 2>&1; true",
        pid, list_family, (int)fmax(fmin(hz, MAX_HZ), MIN_HZ), ms / 1000, ms % 1000, MAX_FRAMES);
    g_autofree char *text = host_run_sh(shell, script, duration_ns + SYMBOLS_WAIT_NS, error);
    g_autofree char *folded = text ? perf_fold(text) : NULL;
    if (folded && !*folded) {
        explain("perf took no samples", text, error);
        return NULL;
    }
    return g_steal_pointer(&folded);
}

/* perf prints a sample's frames from the innermost outwards. */
typedef struct {
    GString *frames;
    bool has_begun;
    bool is_in_kernel;
} Stack;

static void add_frame(Stack *stack, const char *line)
{
    char *end;
    uint64_t address = g_ascii_strtoull(line, &end, 16);
    if (end == line || *end != ' ')
        return;
    bool is_kernel = address >> 63;
    stack->is_in_kernel = stack->has_begun ? stack->is_in_kernel : is_kernel;
    stack->has_begun = true;
    if (g_str_equal(++end, "[unknown]"))
        return;
    /* The kernel's time must not be charged to a function of the server. */
    if (stack->is_in_kernel && !is_kernel && stack->frames->len == 0)
        g_string_assign(stack->frames, "[unknown]_[k]");
    g_autofree char *name = g_utf8_substring(end, 0, MIN(g_utf8_strlen(end, -1), MAX_SYMBOL_CHARS));
    g_autofree char *frame = g_strconcat(g_strdelimit(name, ";", ':'), is_kernel ? "_[k]" : "",
                                         stack->frames->len ? ";" : "", NULL);
    g_string_prepend(stack->frames, frame);
}

static void end_stack(Stack *stack, json_t *counts)
{
    const char *nameless = stack->is_in_kernel ? "[unknown]_[k]" : "[unknown]";
    if (stack->has_begun)
        json_add_figure(counts, stack->frames->len ? stack->frames->str : nameless, 1);
    *stack = (Stack){g_string_truncate(stack->frames, 0)};
}

static GString *print_stacks(json_t *counts)
{
    GString *out = g_string_new(NULL);
    FOR_EACH_MEMBER (frames, count, counts)
        g_string_append_printf(out, "%s %.0f\n", frames, json_number_value(count));
    return out;
}

/* Stacks with at most `rare` samples lose their callers, which keeps each function's own time. Only
 * if that is not enough are the rarest functions taken together. */
static json_t *shorten(json_t *counts, double rare, bool keeps_function)
{
    json_t *shorter = json_object();
    FOR_EACH_MEMBER (frames, count, counts) {
        const char *last = strrchr(frames, ';');
        const char *rest = g_str_has_suffix(frames, "_[k]") ? "[rare]_[k]" : "[rare]";
        g_autofree char *cut = keeps_function
                                   ? g_strconcat("[rare];", last ? last + 1 : frames, NULL)
                                   : g_strdup(rest);
        double samples = json_number_value(count);
        json_add_figure(shorter, samples > rare ? frames : cut, samples);
    }
    return shorter;
}

char *perf_fold(const char *text)
{
    g_autoptr(json_t) counts = json_object();
    g_autoptr(GString) frames = g_string_new(NULL);
    Stack stack = {frames};
    g_autofree char *copy = g_strdup(text);
    for (char *rest = copy; rest;) {
        const char *line = strsep(&rest, "\n");
        if (*line == '\t')
            add_frame(&stack, line);
        else if (!*line)
            end_stack(&stack, counts);
    }
    end_stack(&stack, counts);

    enum { MAX_RARE = 64 };
    GString *out = print_stacks(counts);
    for (uint64_t step = 1; out->len > PERF_MAX_BYTES; step *= 2) {
        bool keeps_function = step < MAX_RARE;
        json_t *shorter =
            shorten(counts, (double)(keeps_function ? step : step / MAX_RARE), keeps_function);
        json_decref(counts);
        counts = shorter;
        g_string_free(out, TRUE);
        out = print_stacks(counts);
    }
    return g_string_free(out, FALSE);
}
