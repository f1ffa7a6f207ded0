/* Reading a host's /proc and /sys: directly on this host, where starting programs would cost more
 * than all the rest of a short run, and with grep on any other. `shell` is as in host.h. */
#pragma once

#include "host/host.h"

typedef struct {
    const char *shell;
    uint64_t timeout_ns;
} Proc;

/* Returns PATH:LINE for each line that begins with the extended regular expression `start`, in each
 * of the files in each of the folders. Both are lists of shell patterns, with spaces between them,
 * and a folder is taken from /proc. The first file is read in all folders, and then the next. A
 * file that cannot be read is left out. */
char *proc_grep(const Proc *proc, const char *start, const char *folders, const char *files,
                GError **error);

/* The same on this host, for one list of patterns. */
char *proc_grep_here(const char *start, const char *paths);

/* A line for each file that a process has open, which ends in its name, such as socket:[123]. It is
 * empty for another user's process. */
char *proc_open_files(const Proc *proc, const char *pid, GError **error);
