#include "base/cpus.h"

#include <unistd.h>

static bool add_range(const char *range, guint64 last_cpu, cpu_set_t *cpus)
{
    g_auto(GStrv) ends = g_strsplit(range, "-", 2);
    guint64 first, last;
    if (!ends[0] || !g_ascii_string_to_unsigned(ends[0], 10, 0, last_cpu, &first, NULL) ||
        !g_ascii_string_to_unsigned(ends[ends[1] != NULL], 10, first, last_cpu, &last, NULL))
        return false;
    for (guint64 cpu = first; cpu <= last; cpu++)
        CPU_SET(cpu, cpus);
    return true;
}

bool cpus_parse(const char *text, cpu_set_t *cpus, GError **error)
{
    unsigned last_cpu = (unsigned)MIN(sysconf(_SC_NPROCESSORS_CONF), CPU_SETSIZE) - 1;
    g_auto(GStrv) ranges = g_strsplit(text, ",", 0);
    bool valid = ranges[0] != NULL;
    CPU_ZERO(cpus);
    for (char **range = ranges; valid && *range; range++)
        valid = add_range(*range, last_cpu, cpus);
    return valid ||
           error_usage(error, "'%s' is not a list, such as 0,2-3, of this machine's CPUs 0 to %u",
                       text, last_cpu);
}
