#include "host/proc.h"

#include <fcntl.h>
#include <glob.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    GRegex *lines;
    GString *text, *found;
} Grep;

/* A run reads thousands of these, and g_file_get_contents() takes twice the system calls. */
static void read_file(const char *path, GString *text)
{
    char block[4096];
    g_string_truncate(text, 0);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    for (ssize_t count; (count = read(fd, block, sizeof block)) > 0;)
        g_string_append_len(text, block, count);
    close(fd);
}

static void add_matches(Grep *grep, const char *path, const char *name)
{
    read_file(path, grep->text);
    if (grep->text->len == 0)
        return;
    const char *text = grep->text->str;
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match_full(grep->lines, text, (gssize)grep->text->len, 0, 0, &match, NULL);
    for (int from, to; g_match_info_fetch_pos(match, 0, &from, &to); g_match_info_next(match, NULL))
        g_string_append_printf(grep->found, "%s:%.*s\n", name, to - from, text + from);
}

/* glob() would look up each path that it returns, so it gets none of what follows the last star. */
static void add_files(Grep *grep, const char *pattern)
{
    const char *base = g_path_is_absolute(pattern) ? "" : "/proc/", *star = strrchr(pattern, '*');
    const char *rest = star ? strchrnul(star, '/') : strchr(pattern, '\0');
    g_autofree char *start = g_strdup_printf("%s%.*s", base, (int)(rest - pattern), pattern);
    glob_t all = {0};
    glob(start, GLOB_NOMAGIC, NULL, &all);
    for (size_t i = 0; i < all.gl_pathc; i++) {
        g_autofree char *path = g_strconcat(all.gl_pathv[i], rest, NULL);
        add_matches(grep, path, path + strlen(base));
    }
    globfree(&all);
}

char *proc_grep_here(const char *start, const char *paths)
{
    g_autofree char *pattern = g_strdup_printf("(*LF)^(?:%s).*", start);
    g_autoptr(GRegex) lines =
        g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    Grep grep = {lines, text, g_string_new(NULL)};
    g_auto(GStrv) each = g_strsplit(paths, " ", -1);
    for (char **path = each; *path; path++)
        add_files(&grep, *path);
    return g_string_free(grep.found, false);
}

char *proc_grep(const Proc *proc, const char *start, const char *folders, const char *files,
                GError **error)
{
    /* The shell joins them itself, as the paths of a large server would not fit in an argument. */
    if (proc->shell) {
        g_autofree char *script =
            g_strdup_printf("set -f; paths=; for file in %s; do for folder in %s; do "
                            "paths=\"$paths $folder/$file\"; done; done; set +f; "
                            "cd /proc; grep -asE '^(%s)' /dev/null $paths; true",
                            files, folders, start);
        return host_run_sh(proc->shell, script, proc->timeout_ns, error);
    }
    g_auto(GStrv) each_folder = g_strsplit(folders, " ", -1);
    g_auto(GStrv) each_file = g_strsplit(files, " ", -1);
    g_autoptr(GString) paths = g_string_new(NULL);
    for (char **file = each_file; *file; file++)
        for (char **folder = each_folder; *folder; folder++)
            g_string_append_printf(paths, "%s%s/%s", paths->len ? " " : "", *folder, *file);
    return proc_grep_here(start, paths->str);
}

char *proc_open_files(const Proc *proc, const char *pid, GError **error)
{
    g_autofree char *path = g_strdup_printf("/proc/%s/fd", pid);
    if (proc->shell) {
        g_autofree char *script = g_strdup_printf("ls -l %s 2>/dev/null; true", path);
        return host_run_sh(proc->shell, script, proc->timeout_ns, error);
    }
    GString *found = g_string_new(NULL);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *link = g_build_filename(path, name, NULL);
        g_autofree char *file = g_file_read_link(link, NULL);
        g_string_append_printf(found, "%s\n", file ? file : "");
    }
    return g_string_free(found, false);
}
