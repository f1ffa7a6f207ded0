#include "host/sysctls.h"

#include "host/proc.h"

#include <fts.h>
#include <string.h>

#define ROOT "/proc/sys/"
#define SAME_SIZED_SHARE 0.1

/* It passes over those whose reading would mount a file system, make the kernel work or give a
 * secret, and over each network interface's own, of which a host may have thousands. */
static const char script[] =
    "find " ROOT " \\( -name binfmt_misc -o -name stat_refresh -o -name '*key' -o "
    "-name '*secret' -o \\( -path '*/conf/*' -o -path '*/neigh/*' \\) -type d ! -name all "
    "! -name default \\) -prune -o -type f -exec grep -s '' /dev/null {} + 2>/dev/null; true";

/* The same paths, for a walk on this host. A folder's ends in a slash. */
static const char passed_over[] =
    "(/binfmt_misc|/stat_refresh|key|secret)/?$|/(conf|neigh)/(?!(all|default)/$).+/$";

static const char left_out[] =
    /* Commands, names, and what other facts tell. */
    "^kernel\\.(core_pattern|poweroff_cmd|modprobe|hotplug|(host|domain)name|osrelease|version)$|"
    "fips_version"
    /* Of things that come and go: devices and modules. */
    "|^dev\\.(cdrom|parport)|sched_domain|\\.nf_log\\."
    "|available|tcp_allowed_congestion|^sunrpc\\.transports"
    /* Counts and states. */
    "|^fs\\.(aio-nr|file-nr|inode-|dentry-state|quota\\.|nfs\\.nsm_local_state)"
    "|^kernel\\.(random\\.|spl\\.|ns_last_pid|pty\\.nr|tainted|perf_event_max_sample_rate)"
    "|^kernel\\.hung_task_(detect_count|warnings)|nf_conntrack_count$|drop_caches$";

/* The kernel works out their defaults from the memory that it finds free. */
static const char sized_by_memory[] =
    "^user\\.max_|inet_peer_threshold|max_user_(watches|marks)$|(file|threads)-max$|_"
    "kbytes$|\\.(tcp|udp|sctp)_[rw]?mem$";

char *sysctls_swap_separators(char *name)
{
    for (char *at = name; (at = strpbrk(at, "./")); at++)
        *at = *at == '.' ? '/' : '.';
    return name;
}

/* What the script would print on this host. */
static char *read_here(void)
{
    g_autoptr(GRegex) unwanted = g_regex_new(passed_over, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
    g_autoptr(GString) paths = g_string_new(NULL);
    FTS *tree =
        fts_open((char *[]){(char[]){ROOT}, NULL}, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);
    for (FTSENT *entry; tree && (entry = fts_read(tree));) {
        bool is_folder = entry->fts_info == FTS_D || entry->fts_info == FTS_DP;
        g_autofree char *path = g_strconcat(entry->fts_path, is_folder ? "/" : "", NULL);
        if (g_regex_match(unwanted, path, 0, NULL))
            fts_set(tree, entry, FTS_SKIP);
        else if (!is_folder)
            g_string_append_printf(paths, "%s%s", paths->len ? " " : "", path);
    }
    if (tree)
        fts_close(tree);
    return proc_grep_here("", paths->str);
}

json_t *sysctls_read(const char *shell, GError **error)
{
    g_autofree char *text =
        shell ? host_run_sh(shell, script, HOST_FACTS_TIMEOUT_NS, error) : read_here();
    if (!text)
        return NULL;
    g_autoptr(GRegex) unwanted = g_regex_new(left_out, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
    json_t *all = json_object();
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        char *value = *line;
        char *path = strsep(&value, ":");
        if (!value || !g_str_has_prefix(path, ROOT))
            continue;
        const char *name = sysctls_swap_separators(path + strlen(ROOT));
        if (!g_regex_match(unwanted, name, 0, NULL))
            json_object_set_new(all, name, json_text(g_strdelimit(value, "\t", ' ')));
    }
    return all;
}

bool sysctls_are_alike(const char *name, const char *value, const char *other)
{
    if (g_str_equal(value, other))
        return true;
    if (!g_regex_match_simple(sized_by_memory, name, G_REGEX_RAW, 0))
        return false;
    for (char *end, *other_end; *value || *other; value = end, other = other_end) {
        double number = g_ascii_strtod(value, &end);
        double gap = fabs(g_ascii_strtod(other, &other_end) - number);
        if (end == value || other_end == other || gap > SAME_SIZED_SHARE * number)
            return false;
    }
    return true;
}
