/* --tune: a setting of the running kernel, in files under /sys or /proc/sys on the server's host.
 * A name may stand for several files. Where those differ, its value has a line PATH=VALUE for each.
 */
#include "base/text.h"
#include "host/host.h"
#include "host/sysctls.h"
#include "target/axis.h"

#define SYSCTL_FOLDER "/proc/sys/"
#define CPU "/sys/devices/system/cpu/"
#define FEATURE "sched."
#define FEATURE_FILES "/sys/kernel/debug/sched/features /sys/kernel/debug/sched_features"
#define UNREADABLE "(unreadable)"

typedef struct {
    const char *name;
    const char *files; /* as words of the shell */
    const char *fact;  /* under which a run records it, or NULL */
} ShortName;

static const ShortName short_names[] = {
    {"thp", "/sys/kernel/mm/transparent_hugepage/enabled", "transparent_hugepages"},
    {"governor", CPU "cpufreq/policy*/scaling_governor", "governor"},
    {"smt", CPU "smt/control", "smt"},
    {"io-scheduler", "$(for disk in /sys/block/*; do [ ! -e \"$disk/device\" ] || "
                     "grep -lsF '[' \"$disk/queue/scheduler\"; done)"},
};

/* These two match a setting's files. The first are those that act only on a new process, on memory
 * that is touched afterwards, or on a new listening socket and the connections that it accepts. */
static const char needs_restart[] =
    "transparent_hugepage/(.*/)?(shmem_)?enabled|nr_(overcommit_)?hugepages|randomize_va_space"
    "|legacy_va_layout|core/(somaxconn|busy_read|[rw]mem_(default|max))"
    "|tcp_(congestion_control|[rw]mem)";

static const char one_way[] =
    "/kernel/(modules_disabled|kexec_load_|unprivileged_bpf_disabled|yama/|tainted)"
    "|/vm/(drop_caches|stat_refresh|memfd_noexec)|/ipv4/ip_forward|/conf/all/(forwarding|disable)"
    "|'/sys/(power|firmware|kernel/security|fs/selinux)/";

/* Writing one of a pair sets the other to 0. */
static const char *const pairs[][2] = {{"vm.dirty_bytes", "vm.dirty_ratio"},
                                       {"vm.dirty_background_bytes", "vm.dirty_background_ratio"},
                                       {"vm.overcommit_kbytes", "vm.overcommit_ratio"}};

static const ShortName *find_short_name(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(short_names); i++)
        if (g_str_equal(short_names[i].name, name))
            return &short_names[i];
    return NULL;
}

static const char *feature_of(const char *name)
{
    return strncmp(name, FEATURE, strlen(FEATURE)) == 0 ? name + strlen(FEATURE) : NULL;
}

/* Of a name that is a path or a sysctl. */
static char *path_of(const char *name)
{
    g_autofree char *copy = g_strdup(name);
    return g_canonicalize_filename(*name == '/' || strcspn(name, "/") < strcspn(name, ".")
                                       ? copy
                                       : sysctls_swap_separators(copy),
                                   SYSCTL_FOLDER);
}

/* NULL for a name that is no sysctl, however it is written. */
static char *sysctl_of(const char *name)
{
    g_autofree char *path = path_of(name);
    return g_str_has_prefix(path, SYSCTL_FOLDER)
               ? sysctls_swap_separators(g_strdup(path + strlen(SYSCTL_FOLDER)))
               : NULL;
}

static char *files_of(const char *name)
{
    if (find_short_name(name) || feature_of(name))
        return g_strdup(feature_of(name) ? FEATURE_FILES : find_short_name(name)->files);
    g_autofree char *path = path_of(name);
    return g_shell_quote(path);
}

static bool parse(Axis *axis, const char *text, GError **error)
{
    if (!axis_parse_named(axis, text, "^[\\w./:@+-]+\\z", "vm.swappiness=1,60", error))
        return false;
    g_autofree char *path = path_of(axis->name);
    if (!g_str_has_prefix(path, SYSCTL_FOLDER) && !g_str_has_prefix(path, "/sys/"))
        return error_usage(error, "--tune %s: only files under /sys and /proc/sys can be tuned",
                           axis->name);
    for (char **value = axis->values; feature_of(axis->name) && *value; value++)
        if (!g_str_equal(*value, "on") && !g_str_equal(*value, "off"))
            return error_usage(error, "--tune %s: write on or off, not '%s'", axis->name, *value);
    return true;
}

static void place(const Axis *axis, const char *value, G_GNUC_UNUSED double data_bytes, Cell *cell)
{
    json_object_set_new(cell->tuning, axis->name, json_text(value));
}

static bool check(const Axis *axis, Target *target, GError **error)
{
    return target->shell || target->ops->has_own_host ||
           error_usage(error,
                       "--tune %s changes the kernel of the server's host, so it needs a sandbox "
                       "with kernel=PATH, or --server-shell, such as 'ssh root@db1'",
                       axis->name);
}

/* Runs the commands for each of the files that exists, with its path in $file. */
static char *for_each_file(const Change *change, const char *files, const char *commands,
                           GError **error)
{
    if (!change->shell) {
        (void)error_failed(error, "give --server-shell again");
        return NULL;
    }
    g_autofree char *script = g_strdup_printf(
        "set -- %s; set -f; for file; do [ -f \"$file\" ] || continue; %s; done", files, commands);
    return host_run_sh(change->shell, script, HOST_FACTS_TIMEOUT_NS, error);
}

/* From "always [madvise] never", or from the list of the scheduler's features. NULL for a feature
 * that is not in it. */
static char *choice_in(const char *name, const char *text)
{
    if (feature_of(name)) {
        g_auto(GStrv) words = g_strsplit(text, " ", -1);
        g_autofree char *negated = g_strconcat("NO_", feature_of(name), NULL);
        return g_strdup(g_strv_contains((const char **)words, negated)            ? "off"
                        : g_strv_contains((const char **)words, feature_of(name)) ? "on"
                                                                                  : NULL);
    }
    const char *open = strchr(text, '[');
    return open ? g_strndup(open + 1, strcspn(open + 1, "]")) : g_strdup(text);
}

/* `*value` stays NULL where the host has no such setting. A CPU that is offline has a governor's
 * file that cannot be read, so such a file counts only if it is the only one. */
static bool read_files(const Change *change, char **value, GError **error)
{
    g_autofree char *files = files_of(change->name);
    g_autofree char *text =
        for_each_file(change, files,
                      "text=$(cat \"$file\" 2>/dev/null) || { [ $# = 1 ] && text='" UNREADABLE
                      "'; } || continue; "
                      "printf '%s=' \"$file\"; printf '%s ' $text; echo",
                      error);
    if (!text)
        return false;
    g_autoptr(GString) each = g_string_new(NULL);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    bool differ = false;
    for (char **line = lines; *line && strchr(*line, '='); line++) {
        g_auto(GStrv) sides = g_strsplit(g_strchomp(*line), "=", 2);
        g_autofree char *last = *value;
        *value = choice_in(change->name, sides[1]);
        differ |= last && g_strcmp0(last, *value) != 0;
        g_string_append_printf(each, "%s=%s\n", sides[0], *value ? *value : "");
    }
    if (differ) {
        g_free(*value);
        *value = g_strdup(each->str);
    }
    return true;
}

static const Setting *read_setting(const Change *change, Node *node, GError **error)
{
    g_autofree char *value = NULL;
    if (read_files(change, &value, error) && !value)
        (void)error_failed(error, "the server's host no longer has %s", change->name);
    return value ? node_make(node, value) : NULL;
}

/* It goes through cat, as a shell's own printf does not say why a write failed. */
static bool write_files(const Change *change, const char *files, const char *text, GError **error)
{
    g_autofree char *quoted = g_shell_quote(text);
    g_autofree char *commands =
        g_strdup_printf("[ $# = 1 ] || cat \"$file\" >/dev/null 2>&1 || continue; "
                        "{ printf '%%s\\n' %s | cat >\"$file\"; } 2>&1 || { echo; break; }",
                        quoted);
    g_autofree char *said = for_each_file(change, files, commands, error);
    if (!said || !*said)
        return said != NULL;
    const char *reason = strrchr(g_strchomp(said), ':');
    bool needs_root = g_regex_match_simple("denied|not permitted", said, 0, 0);
    return error_failed(error, "the kernel refused to have '%s' written%s%s", text,
                        reason ? reason : "",
                        needs_root ? ": --server-shell must give a shell of root's" : "");
}

static bool write_setting(const Change *change, G_GNUC_UNUSED Node *node, const char *value,
                          GError **error)
{
    g_autofree char *files = files_of(change->name);
    const char *feature = feature_of(change->name);
    g_autofree char *text = feature
                                ? g_strconcat(g_str_equal(value, "on") ? "" : "NO_", feature, NULL)
                                : g_strdup(value);
    if (!strchr(value, '\n'))
        return write_files(change, files, text, error);
    g_auto(GStrv) lines = g_strsplit(value, "\n", -1);
    for (char **line = lines; *line && strchr(*line, '='); line++) {
        g_auto(GStrv) sides = g_strsplit(*line, "=", 2);
        g_autofree char *file = g_shell_quote(sides[0]);
        if (!write_files(change, file, sides[1], error))
            return false;
    }
    return true;
}

static bool explain_unknown(const Change *change, GError **error)
{
    const char *name = change->name;
    g_autofree char *folder = g_path_get_dirname(name);
    g_autofree char *script =
        feature_of(name) ? g_strdup("cat " FEATURE_FILES " | tr ' ' '\\n' | sed "
                                    "'s/^NO_//; s/^./" FEATURE "&/'")
        : *name == '/'   ? g_strdup_printf("ls -d %s/*", folder)
                         : g_strdup("printf '%s\\n' thp governor smt io-scheduler; cd /proc/sys && "
                                      "find * -name binfmt_misc -prune -o -type f -print | tr ./ /.");
    g_autofree char *quiet = g_strdup_printf("{ %s; } 2>/dev/null; true", script);
    g_autofree char *text = host_run_sh(change->shell, quiet, HOST_FACTS_TIMEOUT_NS, error);
    if (!text)
        return false;
    if (find_short_name(name) || (feature_of(name) && !*text))
        return error_failed(error, "the server's host has no such setting%s",
                            feature_of(name) ? ", or shows no debugfs to this user" : "");
    g_auto(GStrv) names = g_strsplit(g_strchomp(text), "\n", -1);
    return text_unknown(error, "kernel setting", name, (const char *const *)names);
}

/* Writing the present value changes nothing, and proves both the privilege and the way back. */
static bool check_way_back(Change *change, const char *files, const char *found, GError **error)
{
    g_autofree char *sysctl = sysctl_of(change->name);
    for (size_t i = 0; sysctl && i < 2 * G_N_ELEMENTS(pairs); i++)
        if (g_str_equal(pairs[i / 2][i % 2], sysctl))
            change->linked = pairs[i / 2][1 - i % 2];
    if (g_str_equal(found, UNREADABLE) || g_regex_match_simple(one_way, files, G_REGEX_RAW, 0) ||
        g_strv_contains((const char *const *)change->values, "forceoff"))
        return error_failed(error, "it %s, so it could not be put back: try this in a guest",
                            g_str_equal(found, UNREADABLE) ? "cannot be read"
                                                           : "changes something for good");
    return change->linked || write_setting(change, NULL, found, error);
}

static bool begin(Change *change, Node *node, GError **error)
{
    const Target *target = node->target;
    if (change->host_count > 1)
        return error_usage(error, "--server-shell reaches one host, and the URL names several");
    g_autofree char *found = NULL;
    if (!read_files(change, &found, error))
        return false;
    if (!found)
        return explain_unknown(change, error);
    g_autofree char *files = files_of(change->name);
    if (g_regex_match_simple(needs_restart, files, G_REGEX_RAW, 0))
        change->scope = SETTING_STATIC;
    if (change->scope == SETTING_STATIC && !target_can_restart(target))
        return error_usage(error, "it acts only on a server that starts afterwards: give --restart "
                                  "CMD, a command that restarts the server");
    return target->ops->has_own_host || check_way_back(change, files, found, error);
}

static bool holds(const Setting *setting, const char *value)
{
    return setting_equals(setting, value) || g_str_equal(setting->value, UNREADABLE);
}

/* What the host had before is not what the cells ran with. */
static void record_run(const Change *change, Target *target)
{
    json_t *facts = run_host_facts(target->run);
    g_autofree char *files = files_of(change->name);
    for (const ShortName *own = short_names; own < short_names + G_N_ELEMENTS(short_names); own++)
        if (own->fact && strstr(files, own->files))
            json_object_set_new(facts, own->fact, json_null());
    g_autofree char *sysctl = sysctl_of(change->name);
    if (sysctl)
        json_object_del(json_object_get(facts, RUN_SYSCTLS), sysctl);
}

/* Whether a server gets huge pages is up to the server too, so each repeat shows how many. */
static void record_repeat(const Change *change, G_GNUC_UNUSED Run *run, Repeat *repeat)
{
    g_autofree char *files = files_of(change->name);
    g_autofree char *kibibytes =
        strstr(files, "transparent_hugepage")
            ? host_run(change->shell, "sed -n 's/^AnonHugePages://p' /proc/meminfo",
                       HOST_FACTS_TIMEOUT_NS, NULL)
            : NULL;
    if (kibibytes && *kibibytes)
        repeat_set_counter(repeat, "host.huge_page_bytes", g_ascii_strtod(kibibytes, NULL) * 1024);
}

const AxisOps axis_tune = {
    .flag = "tune",
    .cost = COST_SETTING,
    .is_of_host = true,
    .parse = parse,
    .place = place,
    .check = check,
    .begin = begin,
    .read = read_setting,
    .write = write_setting,
    .holds = holds,
    .record_run = record_run,
    .record_repeat = record_repeat,
};
