#include "host/counters.h"

#include <string.h>
#include <unistd.h>

enum { MAX_FIELDS = 20, SECTOR_BYTES = 512 };

double host_tick_s(void)
{
    return 1 / (double)sysconf(_SC_CLK_TCK);
}

size_t host_read_numbers(const char *text, double *numbers, size_t limit)
{
    size_t count = 0;
    for (char *end; count < limit; text = end, count++) {
        numbers[count] = (double)g_ascii_strtoull(text, &end, 10);
        if (end == text)
            break;
    }
    return count;
}

/* Interrupt time counts as system, and waiting for I/O as idle. */
static void read_stat(json_t *counters, const char *name, const char *rest)
{
    static const char *const totals[][2] = {{"ctxt", "context_switches"},
                                            {"intr", "host.interrupts"},
                                            {"softirq", "host.soft_interrupts"},
                                            {"processes", "host.forks"}};
    double field[MAX_FIELDS];
    size_t count = host_read_numbers(rest, field, MAX_FIELDS);
    for (size_t i = 0; count > 0 && i < G_N_ELEMENTS(totals); i++)
        if (g_str_equal(name, totals[i][0]))
            json_add_figure(counters, totals[i][1], field[0]);
    if (!g_str_equal(name, "cpu") || count < CPU_FIELDS)
        return;
    double tick_s = host_tick_s();
    json_add_figure(counters, "cpu_user_s", (field[CPU_USER] + field[CPU_NICE]) * tick_s);
    json_add_figure(counters, "cpu_system_s",
                    (field[CPU_SYSTEM] + field[CPU_IRQ] + field[CPU_SOFTIRQ]) * tick_s);
    json_add_figure(counters, "cpu_idle_s", (field[CPU_IDLE] + field[CPU_IOWAIT]) * tick_s);
    json_add_figure(counters, "cpu_steal_s", field[CPU_STEAL] * tick_s);
    json_add_figure(counters, "host.iowait_us", field[CPU_IOWAIT] * round(tick_s * 1e6));
}

/* With these exceptions, a name that begins with nr_ is a level and not a total. */
static void read_vmstat(json_t *counters, const char *name, const char *rest)
{
    bool is_level = g_str_has_prefix(name, "nr_")
                        ? !g_str_equal(name, "nr_dirtied") && !g_str_equal(name, "nr_written") &&
                              !g_str_has_prefix(name, "nr_tlb_")
                        : g_str_equal(name, "workingset_nodes");
    double field[MAX_FIELDS];
    g_autofree char *key = g_strconcat("vmstat.", name, NULL);
    if (!is_level && host_read_numbers(rest, field, MAX_FIELDS) == 1)
        json_add_figure(counters, key, field[0]);
}

/* Partitions, RAID, device-mapper and loop devices would count a disk's requests again. So would
 * nvme0n1, on newer kernels, where it stands for paths such as nvme0c0n1. */
static bool is_disk(const char *name, const char *all_disks)
{
    static GRegex *disks;
    if (!disks)
        disks = g_regex_new(
            "^(([shv]d|xvd|dasd)[a-z]+|(nvme\\d+(c\\d+)?n|mmcblk|pmem|nbd|rbd)\\d+)$", 0, 0, NULL);
    if (!g_regex_match(disks, name, 0, NULL))
        return false;
    if (!g_str_has_prefix(name, "nvme"))
        return true;
    const char *space = strrchr(name, 'n');
    g_autofree char *path = g_strdup_printf(" %.*sc\\d+%s ", (int)(space - name), name, space);
    return !g_regex_match_simple(path, all_disks, G_REGEX_RAW, 0);
}

static void read_disk(json_t *counters, const char *rest, const char *all_disks)
{
    static const struct {
        const char *name;
        size_t field;
        double scale;
    } columns[] = {
        {"host.disk_reads", 0, 1},
        {"host.disk_read_bytes", 2, SECTOR_BYTES},
        {"host.disk_read_wait_us", 3, 1000},
        {"host.disk_writes", 4, 1},
        {"host.disk_written_bytes", 6, SECTOR_BYTES},
        {"host.disk_write_wait_us", 7, 1000},
        {"host.disk_flushes", 15, 1},
        {"host.disk_flush_wait_us", 16, 1000},
    };
    rest += strspn(rest, " 0123456789");
    g_autofree char *name = g_strndup(rest, strcspn(rest, " "));
    double field[MAX_FIELDS];
    size_t count =
        is_disk(name, all_disks) ? host_read_numbers(rest + strlen(name), field, MAX_FIELDS) : 0;
    for (size_t i = 0; i < G_N_ELEMENTS(columns) && columns[i].field < count; i++)
        json_add_figure(counters, columns[i].name, field[columns[i].field] * columns[i].scale);
}

static const struct {
    const char *path;
    void (*read_line)(json_t *counters, const char *first_word, const char *rest);
    const char *stall; /* the counter, for a file of pressure stalls */
    bool lists_disks;
} files[] = {
    {"/proc/stat", read_stat},
    {"/proc/vmstat", read_vmstat},
    {"/proc/diskstats", .lists_disks = true},
    {"/proc/pressure/cpu", .stall = "host.cpu_stall_us"},
    {"/proc/pressure/io", .stall = "host.io_stall_us"},
    {"/proc/pressure/memory", .stall = "host.memory_stall_us"},
};

static void read_line(json_t *counters, size_t file, char *line, const char *whole)
{
    if (files[file].lists_disks)
        read_disk(counters, line, whole);
    const char *total = strstr(line, "total=");
    if (files[file].stall && total && g_str_has_prefix(line, "some "))
        json_add_figure(counters, files[file].stall, g_ascii_strtod(strchr(total, '=') + 1, NULL));
    char *space = strchr(g_strchug(line), ' ');
    if (files[file].read_line && space) {
        *space = '\0';
        files[file].read_line(counters, line, space + 1);
    }
}

json_t *host_counters_parse(const char *text)
{
    json_t *counters = json_object();
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        char *colon = strchr(*line, ':');
        if (!colon)
            continue;
        *colon = '\0';
        for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
            if (g_str_has_suffix(*line, files[i].path))
                read_line(counters, i, colon + 1, text);
    }
    return counters;
}

json_t *host_counters(const char *shell, uint64_t timeout_ns, GError **error)
{
    if (shell) {
        g_autoptr(GString) script = g_string_new("grep -s .");
        for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
            g_string_append_printf(script, " %s", files[i].path);
        g_autofree char *text =
            host_run(shell, g_string_append(script, "; true")->str, timeout_ns, error);
        return text ? host_counters_parse(text) : NULL;
    }
    json_t *counters = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *text = NULL;
        g_file_get_contents(files[i].path, &text, NULL, NULL);
        g_autofree char *lines = g_strdup(text);
        for (char *rest = lines; rest;)
            read_line(counters, i, strsep(&rest, "\n"), text);
    }
    return counters;
}
