#include "target/server_process.h"

#include "settings.h"

/* Prints those of the allocators' libraries that are loaded. */
static const char allocators_script[] =
    "[ -r /proc/$root/maps ] && sed -nE "
    "'s,.*/lib((je|tc|mi|sn|rp|tbb)malloc|hoard).*\\.so.*,\\1,p' "
    "/proc/$root/maps | sort -u | xargs";

/* Prints FILE:VALUE for each limit, under version 1 of cgroups or 2. */
static const char cgroup_script[] =
    "[ -r /proc/$root/cgroup ] && set -- && while IFS=: read -r _ kinds path; do "
    "folder=/sys/fs/cgroup${kinds:+/$kinds}${path%/}; while [ \"$folder\" != /sys/fs ]; do "
    "for file in cpu.max cpu.weight cpuset.cpus io.max memory.high memory.max memory.swap.max "
    "cpu.cfs_quota_us memory.limit_in_bytes; do [ ! -f \"$folder/$file\" ] || "
    "set -- \"$@\" \"$folder/$file\"; done; folder=${folder%/*}; done; done </proc/$root/cgroup && "
    "grep -s . /dev/null \"$@\" | sort -u | sed 's,.*/,,'";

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

/* A script that starts the server without exec stands above it. */
char *server_process_ask(const Target *target, const char *script, GError **error)
{
    g_autoptr(Processes) processes = target->pid ? NULL : server_process_find(target, error);
    if (!target->pid && !processes)
        return NULL;
    g_autofree char *whole = g_strdup_printf(
        "root=%ld; %s for p in $pids; do if grep -qsE '^(%s)$' /proc/$p/comm; then root=$p; break; "
        "fi; done; %s",
        processes ? processes_pid(processes) : target->pid, processes_list_script,
        target->driver->admin->process_names, script);
    return host_run_sh(target->shell, whole, HOST_FACTS_TIMEOUT_NS, error);
}

char *server_process_allocator(const Target *target, Client *client, GError **error)
{
    const DriverSettings *driver = target->driver->admin->settings;
    g_autoptr(GPtrArray) settings = driver->allocator ? driver->read(client, NULL) : NULL;
    const Setting *own = settings ? settings_find(settings, driver->allocator) : NULL;
    if (own)
        return g_strdup(own->value);
    g_autofree char *names =
        target_reaches_host(target) ? server_process_ask(target, allocators_script, error) : NULL;
    return names ? g_strdup(*g_strchomp(names) ? names : "built in") : NULL;
}

void server_process_add_facts(const Target *target)
{
    json_t *server = target->run->server;
    g_autofree char *allocator = server_process_allocator(target, target->client, NULL);
    json_object_set_new(server, "allocator", json_text(allocator));
    g_autofree char *text =
        target_reaches_host(target) ? server_process_ask(target, cgroup_script, NULL) : NULL;
    json_t *limits = text ? json_object() : json_null();
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
    for (char **line = lines; *line && strchr(*line, ':'); line++) {
        g_auto(GStrv) sides = g_strsplit(*line, ":", 2);
        const char *inner = json_get_text(limits, sides[0]);
        if (!g_regex_match_simple(is_no_limit, *line, 0, 0))
            json_object_set_new(
                limits, sides[0],
                json_sprintf("%s%s%s", inner ? inner : "", inner ? "; " : "", sides[1]));
    }
    json_object_set_new(server, "cgroup", limits);
}

void server_process_forget_allocator(const Target *target)
{
    const char *setting = target->driver->admin->settings->allocator;
    json_object_set_new(target->run->server, "allocator", json_null());
    if (setting)
        json_object_del(json_object_get(target->run->server, "settings"), setting);
}
