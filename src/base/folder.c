#include "base/folder.h"

#include "base/child.h"
#include "base/clock.h"
#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <stdio.h>
#include <unistd.h>

#define REMOVAL_TIMEOUT_NS (60 * NS_PER_S)

static bool start_remover(Folder *folder, GError **error)
{
    const char *argv[] = {"/bin/sh", "-c",         "read -r _; command -p rm -rf -- \"$1\"",
                          "sh",      folder->path, NULL};
    GSpawnFlags flags =
        G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL;
    return g_spawn_async_with_pipes_and_fds("/", argv, NULL, flags | G_SPAWN_CLOEXEC_PIPES,
                                            reaper_leave_session, NULL, -1, -1, -1, NULL, NULL, 0,
                                            &folder->remover, &folder->lease_fd, NULL, NULL, error);
}

static bool give_to_nobody(Folder *folder, GError **error)
{
    const struct passwd *nobody = getpwnam("nobody");
    if (!nobody || chown(folder->path, nobody->pw_uid, nobody->pw_gid) != 0)
        return error_failed(error, "the server refuses to run as root and cannot run as the user "
                                   "nobody: run loadline as an ordinary user");
    folder->owner = nobody->pw_uid;
    folder->group = nobody->pw_gid;
    return true;
}

Folder *folder_new_in(const char *parent, GError **error)
{
    g_autofree char *path = g_build_filename(parent, "loadline-XXXXXX", NULL);
    if (!g_mkdtemp(path)) {
        (void)error_failed(error, "cannot make a folder in %s: %s", parent, g_strerror(errno));
        return NULL;
    }
    g_autoptr(Folder) folder = g_new(Folder, 1);
    *folder = (Folder){g_canonicalize_filename(path, NULL), geteuid(), getegid()};
    return start_remover(folder, error) ? g_steal_pointer(&folder) : NULL;
}

Folder *folder_new(bool never_root, GError **error)
{
    /* /tmp is often kept in memory, where a small pool would cost no reads from a disk. */
    const char *parent = g_getenv("TMPDIR");
    g_autoptr(Folder) folder = folder_new_in(parent && *parent ? parent : "/var/tmp", error);
    if (!folder)
        g_prefix_error(error, "set TMPDIR to a folder for the sandbox: ");
    if (!folder || (never_root && folder->owner == 0 && !give_to_nobody(folder, error)))
        return NULL;
    return g_steal_pointer(&folder);
}

void folder_free(Folder *folder)
{
    if (folder->remover) {
        dprintf(folder->lease_fd, "\n");
        close(folder->lease_fd);
        child_wait(&(Child){folder->remover}, REMOVAL_TIMEOUT_NS);
    } else {
        rmdir(folder->path);
    }
    g_free(folder->path);
    g_free(folder);
}

int folder_create(const Folder *folder, const char *name, GError **error)
{
    /* Always a new file, so that root follows no link that the folder's owner has put there. */
    g_autofree char *path = g_build_filename(folder->path, name, NULL);
    unlink(path);
    int fd = open(path, O_RDWR | O_APPEND | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd >= 0 && fchown(fd, folder->owner, folder->group) == 0)
        return fd;
    (void)error_failed(error, "cannot create %s: %s", path, g_strerror(errno));
    if (fd >= 0)
        close(fd);
    return -1;
}

bool folder_write(const Folder *folder, const char *name, const char *text, GError **error)
{
    int fd = folder_create(folder, name, error);
    if (fd < 0)
        return false;
    bool written = dprintf(fd, "%s", text) >= 0 ||
                   error_failed(error, "cannot write in %s: %s", folder->path, g_strerror(errno));
    close(fd);
    return written;
}
