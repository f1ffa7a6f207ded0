#include "target/server_process.h"

#include "base/text.h"
#include "settings.h"

/* Under version 1 of cgroups or 2. */
#define LIMIT_FILES                                                                                \
    "cpu.max cpu.weight cpuset.cpus io.max memory.high memory.max memory.swap.max "                \
    "cpu.cfs_quota_us memory.limit_in_bytes"
#define CGROUPS "/sys/fs/cgroup"

static const char is_no_limit[] = ":(max|-1$|922337203685477)|^cpu.weight:100$";

unsigned server_process_port(const Target *target)
{
    size_t i;
    const json_t *setting;
    json_array_foreach (json_object_get(target->run->server, "other_settings"), i, setting)
        if (g_str_has_prefix(json_string_value(setting), "port="))
            return (unsigned)g_ascii_strtoull(json_string_value(setting) + strlen("port="), NULL,
                                              10);
    return 0;
}

Processes *server_process_find(const Target *target, GError **error)
{
    const Endpoint *endpoint = target->endpoint;
    if (endpoint->host_count > 1 ||
        json_object_get(json_object_get(target->run->server, "settings"), "cluster-masters")) {
        error_failed(error, "the load goes to several servers");
        return NULL;
    }
    unsigned port = server_process_port(target);
    ProcessQuery query = {
        .pid = target->pid,
        .names = target->driver->admin->process_names,
        .port = endpoint->socket ? 0
                : port           ? port
                                 : endpoint->hosts[0].port,
        .socket = endpoint->socket,
        .known = target->process,
    };
    uint64_t wait_ns = MIN(HOST_FACTS_TIMEOUT_NS, target->hook_timeout_ns);
    Processes *processes = processes_read(target->shell, &query, wait_ns, error);
    /* A socket may be reached through a link, or be a pooler's. */
    if (processes || !endpoint->socket || !port || query.pid)
        return processes;
    g_clear_error(error);
    query.port = port;
    return processes_read(target->shell, &query, wait_ns, error);
}

/* The distinct texts that a pattern's first group captures, in order. */
static GStrv list_captures(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GMatchInfo) match = NULL;
    GPtrArray *all = g_ptr_array_new();
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *capture = g_match_info_fetch(match, 1);
        if (!g_hash_table_contains(seen, capture)) {
            g_hash_table_add(seen, capture);
            g_ptr_array_add(all, g_steal_pointer(&capture));
        }
    }
    g_ptr_array_sort(all, text_compare);
    g_ptr_array_add(all, NULL);
    return (GStrv)g_ptr_array_free(all, FALSE);
}

/* NULL if its maps could not be read, which only root and its own user may. */
static char *name_allocators(const char *text)
{
    g_auto(GStrv) names =
        list_captures("^\\d+/maps:.*/lib((?:je|tc|mi|sn|rp|tbb)malloc|hoard)[^/\n]*\\.so", text);
    return *names ? g_strjoinv(" ", names) : g_strdup(strstr(text, "/maps:") ? "built in" : NULL);
}

/* The folders of its cgroups and of all above them, as shell patterns with spaces between them. */
static char *list_cgroups(const char *text)
{
    g_auto(GStrv) cgroups = list_captures("^\\d+/cgroup:\\d+:(.*:/.*)", text);
    GString *folders = g_string_new(CGROUPS);
    for (char **cgroup = cgroups; *cgroup; cgroup++) {
        g_auto(GStrv) parts = g_strsplit(*cgroup, ":", 2);
        g_autofree char *folder = g_build_filename(CGROUPS, parts[0], parts[1] + 1, NULL);
        g_strcanon(folder, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "/._-@:,=", '?');
        for (; strlen(folder) > strlen(CGROUPS); *strrchr(folder, '/') = '\0')
            g_string_append_printf(folders, " %s", folder);
    }
    return g_string_free(folders, FALSE);
}

static json_t *read_limits(const Proc *proc, const char *text)
{
    g_autofree char *folders = list_cgroups(text);
    g_autofree char *found = proc_grep(proc, ".", folders, LIMIT_FILES, NULL);
    if (!found)
        return json_null();
    json_t *limits = json_object();
    g_auto(GStrv) lines = list_captures("^(.*/[\\w.]+:[^/\n]*)$", found);
    for (char **line = lines; *line; line++) {
        const char *limit = strrchr(*line, '/') + 1;
        g_auto(GStrv) sides = g_strsplit(limit, ":", 2);
        const char *others = json_get_text(limits, sides[0]);
        if (!g_regex_match_simple(is_no_limit, limit, 0, 0))
            json_object_set_new(limits, sides[0],
                                others ? json_sprintf("%s; %s", others, sides[1])
                                       : json_text(sides[1]));
    }
    return limits;
}

json_t *server_process_facts(const Target *target, Client *client)
{
    const DriverSettings *driver = target->driver->admin->settings;
    g_autoptr(GPtrArray) settings = driver->allocator ? driver->read(client, NULL) : NULL;
    const Setting *own = settings ? settings_find(settings, driver->allocator) : NULL;
    const Proc proc = {target->shell, HOST_FACTS_TIMEOUT_NS};
    g_autoptr(Processes) processes =
        target_reaches_host(target) ? server_process_find(target, NULL) : NULL;
    g_autofree char *pid = processes ? g_strdup_printf("%ld", processes_program(processes)) : NULL;
    g_autofree char *text =
        pid ? proc_grep(&proc, "[^ ]+ r-xp |[0-9]+:", pid, "maps cgroup", NULL) : NULL;
    g_autofree char *loaded = text ? name_allocators(text) : NULL;
    return json_pack("{so so}", "allocator", json_text(own ? own->value : loaded), "cgroup",
                     text ? read_limits(&proc, text) : json_null());
}

void server_process_forget_allocator(const Target *target)
{
    const char *setting = target->driver->admin->settings->allocator;
    json_object_set_new(target->run->server, "allocator", json_null());
    if (setting)
        json_object_del(json_object_get(target->run->server, "settings"), setting);
}
