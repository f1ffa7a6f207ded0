#include "probe/copy.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

void copy_fail(Copy *copy, const char *step)
{
    copy->report->failed_errno = errno;
    copy->report->failed_step = step;
    _exit(1);
}

bool copy_fork_helper(Copy *copy)
{
    pid_t parent = getpid();
    pid_t pid = fork();
    copy_require(copy, pid >= 0, "fork");
    if (pid == 0 && (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent))
        _exit(1);
    return pid == 0;
}

void copy_read(Copy *copy, int fd, size_t bytes)
{
    errno = 0;
    copy_require(copy, read(fd, copy->buffer, bytes) == (ssize_t)bytes, "read");
}

void copy_write(Copy *copy, int fd, size_t bytes)
{
    errno = ENOSPC; /* what a short write means */
    copy_require(copy, write(fd, copy->buffer, bytes) == (ssize_t)bytes, "write");
}
