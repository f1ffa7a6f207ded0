#include "base/reaper.h"

#include <pthread.h>
#include <unistd.h>

/* A line is + or - and a group's number. */
static const char SCRIPT[] =
    "while read -r change group; do"
    "  kept=;"
    "  for old in $groups; do [ \"$old\" = \"-$group\" ] || kept=\"$kept $old\"; done;"
    "  groups=$kept;"
    "  [ \"$change\" = - ] || groups=\"$groups -$group\";"
    "done;"
    "[ -z \"$groups\" ] || { kill -s TERM -- $groups; sleep 0.3; kill -s KILL -- $groups; }";

static int pipe_fd = -1;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void reaper_leave_session(G_GNUC_UNUSED void *data)
{
    setsid();
}

bool reaper_start(GError **error)
{
    const char *const argv[] = {"/bin/sh", "-c", SCRIPT, "loadline-reaper", NULL};
    const char *const environment[] = {"PATH=/usr/bin:/bin", "groups=", NULL};
    pthread_mutex_lock(&lock);
    bool is_running = pipe_fd >= 0 || g_spawn_async_with_pipes_and_fds(
                                          "/", argv, environment,
                                          G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL |
                                              G_SPAWN_CLOEXEC_PIPES,
                                          reaper_leave_session, NULL, -1, -1, -1, NULL, NULL, 0,
                                          NULL, &pipe_fd, NULL, NULL, error);
    pthread_mutex_unlock(&lock);
    return is_running;
}

/* By hand, as printf is not safe after a fork. */
static void send_line(char change, pid_t group)
{
    char line[16];
    char *start = line + sizeof line;
    *--start = '\n';
    for (; group > 0; group /= 10)
        *--start = (char)('0' + group % 10);
    *--start = ' ';
    *--start = change;
    G_GNUC_UNUSED ssize_t written = write(pipe_fd, start, (size_t)(line + sizeof line - start));
}

void reaper_watch(pid_t group)
{
    send_line('+', group);
}

void reaper_forget(pid_t group)
{
    send_line('-', group);
}
