#include "base/child.h"

#include "base/clock.h"
#include "base/cpus.h"
#include "base/tax.h"

#include <grp.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WAIT_STEP_US = 5000, FIRST_SPARE_FD = 3 };

/* PostgreSQL takes five seconds to give up on a stopped backend. */
#define KILL_TIMEOUT_NS (7 * NS_PER_S)

typedef struct {
    const ChildSetup *setup;
    pid_t parent;
} Launch;

/* This and the next run between fork and exec, where nothing may allocate. */
static void require(bool holds, const char *message)
{
    if (!holds)
        _exit(write(STDERR_FILENO, message, strlen(message)) < 0 ? 126 : 127);
}

static void enter_child(void *data)
{
    const Launch *launch = data;
    const ChildSetup *setup = launch->setup;
    const Folder *folder = setup->folder;

    /* A group and not a session, so that the kernel wakes a stopped server when we die. */
    setpgid(0, 0);

    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    require(!setup->cpus || sched_setaffinity(0, sizeof *setup->cpus, setup->cpus) == 0,
            "none of the CPUs in cpus= may be used\n");
    require(folder->owner == geteuid() || (setgroups(0, NULL) == 0 && setgid(folder->group) == 0 &&
                                           setuid(folder->owner) == 0),
            "cannot become the user nobody\n");
    require(access(folder->path, W_OK) == 0,
            "the server's user cannot reach its folder: set TMPDIR to one that all may enter\n");

    /* After setuid(), which clears it. A parent that died before now sends nothing. */
    prctl(PR_SET_PDEATHSIG, (long)setup->kill_signal);
    require(getppid() == launch->parent, "loadline has ended\n");
    require(tax_apply(setup->syscall_tax),
            "syscall-tax needs seccomp filters, which were refused\n");
}

bool child_start(Child *child, const ChildSetup *setup, GError **error)
{
    if (setup->cpus && !cpus_check_allowed(setup->cpus, error)) {
        g_prefix_error(error, "cpus=: ");
        return false;
    }
    Launch launch = {setup, getpid()};
    const int lease_fd = FIRST_SPARE_FD;
    return g_spawn_async_with_pipes_and_fds(
        setup->folder->path, (const char *const *)setup->argv, NULL, G_SPAWN_DO_NOT_REAP_CHILD,
        enter_child, &launch, -1, setup->log_fd, setup->log_fd, &setup->folder->lease_fd, &lease_fd,
        1, &child->pid, NULL, NULL, NULL, error);
}

bool child_wait(Child *child, uint64_t timeout_ns)
{
    uint64_t deadline_ns = clock_now_ns() + timeout_ns;
    while (child->pid && waitpid(child->pid, &child->status, WNOHANG) == 0) {
        if (clock_now_ns() >= deadline_ns)
            return false;
        g_usleep(WAIT_STEP_US);
    }
    child->pid = 0;
    return true;
}

void child_signal(const Child *child, int signal_number)
{
    if (child->pid) {
        kill(-child->pid, signal_number);
        kill(-child->pid, SIGCONT);
    }
}

void child_kill(Child *child, int signal_number)
{
    child_signal(child, signal_number);
    if (child_wait(child, KILL_TIMEOUT_NS))
        return;
    child_signal(child, SIGKILL);
    child_wait(child, KILL_TIMEOUT_NS);
}
