#include "target/server_process.h"

#include "settings.h"

/* Prints a line with the allocators that it has loaded, and then FILE:VALUE for each limit, under
 * version 1 of cgroups or 2. Any user may read the second, but not the first. */
static const char facts_script[] =
    "if names=$(sed -nE 's,.*/lib((je|tc|mi|sn|rp|tbb)malloc|hoard).*\\.so.*,\\1,p' "
    "/proc/$root/maps 2>/dev/null); then echo $(echo \"${names:-built in}\" | sort -u); "
    "else echo; fi; set --; cat /proc/$root/cgroup 2>/dev/null | { while IFS=: read -r _ kinds "
    "path; do "
    "folder=/sys/fs/cgroup${kinds:+/$kinds}${path%/}; while [ \"$folder\" != /sys/fs ]; do "
    "for file in cpu.max cpu.weight cpuset.cpus io.max memory.high memory.max memory.swap.max "
    "cpu.cfs_quota_us memory.limit_in_bytes; do [ ! -f \"$folder/$file\" ] || "
    "set -- \"$@\" \"$folder/$file\"; done; folder=${folder%/*}; done; done; "
    "grep -s . /dev/null \"$@\" | sort -u | sed 's,.*/,,'; }";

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

char *server_process_ask(const Target *target, const char *script, GError **error)
{
    g_autoptr(Processes) processes = target->pid ? NULL : server_process_find(target, error);
    if (!target->pid && !processes)
        return NULL;
    /* A script that starts the server without exec stands above it. */
    g_autofree char *whole = g_strdup_printf(
        "root=%ld; is_server() { grep -qsE '^(%s)$' /proc/$1/comm; }; is_server $root || { %s "
        "for p in $pids; do if is_server $p; then root=$p; break; fi; done; }; %s",
        processes ? processes_pid(processes) : target->pid, target->driver->admin->process_names,
        processes_list_script, script);
    return host_run_sh(target->shell, whole, HOST_FACTS_TIMEOUT_NS, error);
}

static json_t *parse_limits(char *const *lines)
{
    json_t *limits = json_object();
    for (; *lines && strchr(*lines, ':'); lines++) {
        g_auto(GStrv) sides = g_strsplit(*lines, ":", 2);
        const char *others = json_get_text(limits, sides[0]);
        if (!g_regex_match_simple(is_no_limit, *lines, 0, 0))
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
    g_autofree char *text =
        target_reaches_host(target) ? server_process_ask(target, facts_script, NULL) : NULL;
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
    const char *loaded = *lines && **lines ? *lines : NULL;
    return json_pack("{so so}", "allocator", json_text(own ? own->value : loaded), "cgroup",
                     *lines ? parse_limits(lines + 1) : json_null());
}

void server_process_forget_allocator(const Target *target)
{
    const char *setting = target->driver->admin->settings->allocator;
    json_object_set_new(target->run->server, "allocator", json_null());
    if (setting)
        json_object_del(json_object_get(target->run->server, "settings"), setting);
}
