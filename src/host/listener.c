#include "host/listener.h"

#include <string.h>

/* Only root and the owner may see who holds a socket. For others, it is likely to be a process of
 * the socket's user. */
typedef enum { HOLDS_NOT, HOLDS_LIKELY, HOLDS_SURELY, HOLDINGS } Holding;

/* `pattern` captures the user and the inode of each socket in `table` that counts. */
static bool judge(const Proc *proc, const char *pid, const char *table, const char *pattern,
                  Holding *holding, GError **error)
{
    g_autoptr(GRegex) sockets = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(sockets, table, 0, &match))
        return true;
    g_autofree char *files = proc_open_files(proc, pid, error);
    g_autofree char *status = !files ? NULL
                              : strstr(files, "socket:")
                                  ? g_strdup("")
                                  : proc_grep(proc, "Uid:", pid, "status", error);
    for (; status && g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *socket = g_match_info_expand_references(match, "socket:[\\2]", NULL);
        g_autofree char *user = g_match_info_expand_references(match, "Uid:\t\\1", NULL);
        const char *own = strstr(status, user);
        bool is_users = own && (g_str_has_suffix(user, "\t") || own[strlen(user)] == '\t');
        if (strstr(files, socket))
            *holding = HOLDS_SURELY;
        else if (is_users)
            *holding = MAX(*holding, HOLDS_LIKELY);
    }
    return status != NULL;
}

/* With a peer, the socket must listen on the address at which that connection arrived. */
static bool judge_tcp(const Proc *proc, const ProcessQuery *query, const char *pid,
                      const char *file, Holding *holding, GError **error)
{
    g_autofree char *start = g_strdup_printf(
        " *[0-9]+: [0-9A-F]+:%04X ([0:]+ 0A|[0-9A-F]+:%04X 01) ", query->port, query->peer);
    g_autofree char *table = proc_grep(proc, start, pid, file, error);
    if (!table)
        return false;
    g_autoptr(GRegex) accepted = g_regex_new(" (\\w+):\\w+ \\w+:\\w+ 01 ", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (query->peer && !g_regex_match(accepted, table, 0, &match))
        return true;
    g_autofree char *address = match ? g_match_info_fetch(match, 1) : g_strdup("\\w+");
    g_autofree char *pattern =
        g_strdup_printf(" (?:0+|%s):\\w+ [0:]+ 0A(?: +\\S+){3} +(\\d+) +\\S+ +(\\d+)", address);
    return judge(proc, pid, table, pattern, holding, error);
}

/* This table does not tell a socket's user. */
static bool judge_unix(const Proc *proc, const char *socket, const char *pid, Holding *holding,
                       GError **error)
{
    g_autofree char *table = proc_grep(proc, ".* 00010000 ", pid, "net/unix", error);
    g_autofree char *valid = g_utf8_make_valid(socket, -1);
    g_autofree char *path = g_regex_escape_string(valid, -1);
    g_autofree char *pattern = g_strdup_printf(" 00010000 \\S+ \\S+ +()(\\d+) %s$", path);
    g_autofree char *text = table ? g_utf8_make_valid(table, -1) : NULL;
    return text && judge(proc, pid, text, pattern, holding, error);
}

/* Each process has the tables of its own network namespace. Reading one of TCP's takes
 * milliseconds even if it is empty, so none is read without need. */
static bool judge_process(const Proc *proc, const ProcessQuery *query, long number,
                          Holding *holding, GError **error)
{
    g_autofree char *pid = g_strdup_printf("%ld", number);
    return (!query->socket || judge_unix(proc, query->socket, pid, holding, error)) &&
           (*holding || !query->port || judge_tcp(proc, query, pid, "net/tcp", holding, error)) &&
           (*holding || !query->port || judge_tcp(proc, query, pid, "net/tcp6", holding, error));
}

static bool search(const Proc *proc, const ProcessQuery *query, const GArray *all,
                   const ProcessStat **found, GError **error)
{
    g_autofree char *pattern = g_strdup_printf("^(%s)$", query->names);
    g_autoptr(GRegex) names = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GHashTable) named = g_hash_table_new(NULL, NULL);
    FOR_EACH_STRUCT (const ProcessStat, process, all)
        if (g_regex_match(names, process->name, 0, NULL))
            g_hash_table_add(named, GSIZE_TO_POINTER(process->pid));

    const ProcessStat *holders[HOLDINGS] = {0};
    guint counts[HOLDINGS] = {0};
    FOR_EACH_STRUCT (const ProcessStat, process, all) {
        Holding holding = HOLDS_NOT;
        if (g_hash_table_contains(named, GSIZE_TO_POINTER(process->pid)) &&
            !g_hash_table_contains(named, GSIZE_TO_POINTER(process->field[STAT_PARENT])) &&
            !judge_process(proc, query, process->pid, &holding, error))
            return false;
        holders[holding] = process;
        counts[holding]++;
    }
    Holding best = counts[HOLDS_SURELY] ? HOLDS_SURELY : HOLDS_LIKELY;
    *found = counts[best] == 1 || query->peer ? holders[best] : NULL;
    if (counts[best] == 1 && query->known)
        *query->known = *holders[best];
    return true;
}

bool listener_find(const Proc *proc, const ProcessQuery *query, const GArray *all, long *pid,
                   GError **error)
{
    const ProcessStat *found = NULL;
    FOR_EACH_STRUCT (const ProcessStat, process, all)
        if (query->pid ? process->pid == query->pid : process_is_same(query->known, process))
            found = process;
    if (!found && !query->pid && !search(proc, query, all, &found, error))
        return false;
    *pid = found ? found->pid : 0;
    return true;
}
