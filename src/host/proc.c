#include "host/proc.h"

#include <glob.h>
#include <string.h>

static void add_matches(GString *found, const GRegex *lines, const char *path, const char *name)
{
    g_autofree char *text = NULL;
    gsize length;
    if (!g_file_get_contents(path, &text, &length, NULL))
        return;
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match_full(lines, text, (gssize)length, 0, 0, &match, NULL);
    for (int from, to; g_match_info_fetch_pos(match, 0, &from, &to); g_match_info_next(match, NULL))
        g_string_append_printf(found, "%s:%.*s\n", name, to - from, text + from);
}

static char *grep_here(const char *start, const char *folders, const char *files)
{
    g_autofree char *pattern = g_strdup_printf("(*LF)^(?:%s).*", start);
    g_autoptr(GRegex) lines = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_auto(GStrv) each_folder = g_strsplit(folders, " ", -1);
    g_auto(GStrv) each_file = g_strsplit(files, " ", -1);
    GString *found = g_string_new(NULL);
    for (char **file = each_file; *file; file++) {
        for (char **folder = each_folder; *folder; folder++) {
            const char *base = g_path_is_absolute(*folder) ? "" : "/proc/";
            g_autofree char *paths = g_strconcat(base, *folder, "/", *file, NULL);
            glob_t all = {0};
            glob(paths, GLOB_NOSORT, NULL, &all);
            for (size_t i = 0; i < all.gl_pathc; i++)
                add_matches(found, lines, all.gl_pathv[i], all.gl_pathv[i] + strlen(base));
            globfree(&all);
        }
    }
    return g_string_free(found, false);
}

char *proc_grep(const Proc *proc, const char *start, const char *folders, const char *files,
                GError **error)
{
    if (!proc->shell)
        return grep_here(start, folders, files);
    g_autofree char *script =
        g_strdup_printf("set -f; paths=; for file in %s; do for folder in %s; do "
                        "paths=\"$paths $folder/$file\"; done; done; set +f; "
                        "cd /proc; grep -asE '^(%s)' /dev/null $paths; true",
                        files, folders, start);
    return host_run_sh(proc->shell, script, proc->timeout_ns, error);
}
