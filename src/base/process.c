#include "base/process.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/units.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/wait.h>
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

/* Before the fork. Only the first call does anything. */
static bool reaper_start(GError **error)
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

/* These two may be called between fork and exec. */
static void reaper_watch(pid_t group)
{
    send_line('+', group);
}

static void reaper_forget(pid_t group)
{
    send_line('-', group);
}

#define GRACE_NS NS_PER_S

enum {
    KEPT_BYTES = 16 << 20,
    SHOWN_BYTES = 2000,
    ATTACHED_POLL_US = 2000,
    BLOCK_BYTES = 65536,
    LARGEST_PIPE_BYTES = 1 << 20,
};
enum { WATCH_OUT, WATCH_ERR, WATCH_END, WATCHES, STREAMS = WATCH_END };

/* In memory that the child shares until its exec, so that it can start the clock itself and the
 * cost of forking this program is not charged to it. */
typedef struct {
    const Process *process;
    GPid pid;
    pid_t group; /* the same, and known even if the exec fails */
    int status;
    uint64_t start_ns;
    uint64_t end_ns;
    int end_fd;
    struct pollfd watches[WATCHES];
    GString *texts[STREAMS];
} Running;

void process_output_clear(ProcessOutput *output)
{
    g_clear_pointer(&output->out, g_free);
    g_clear_pointer(&output->err, g_free);
}

static void enter_child(void *data)
{
    Running *child = data;
    setpgid(0, 0);
    reaper_watch(child->group = getpid());
    if (child->process->setup)
        child->process->setup(child->process->setup_data);
    child->start_ns = clock_now_ns();
}

static bool wants_terminal(int status)
{
    return WIFSTOPPED(status) && (WSTOPSIG(status) == SIGTTIN || WSTOPSIG(status) == SIGTTOU);
}

/* A thread sees the end at once on any kernel: those worth comparing may be older than pidfd. */
static void *await_end(void *data)
{
    Running *child = data;
    for (bool waits = true; waits;)
        waits = waitpid(child->pid, &child->status, WUNTRACED) < 0
                    ? errno == EINTR
                    : WIFSTOPPED(child->status) && !wants_terminal(child->status);
    child->end_ns = clock_now_ns();
    eventfd_write(child->end_fd, 1);
    return NULL;
}

static bool spawn(Running *child, GError **error)
{
    const Process *process = child->process;
    g_auto(GStrv) environment = g_get_environ();
    for (const char *const *entry = process->environment; entry && *entry; entry++) {
        g_auto(GStrv) parts = g_strsplit(*entry, "=", 2);
        environment = parts[1] ? g_environ_setenv(environment, parts[0], parts[1], TRUE)
                               : g_environ_unsetenv(environment, parts[0]);
    }
    g_autoptr(GError) problem = NULL;
    if (!reaper_start(&problem) ||
        !g_spawn_async_with_pipes(NULL, (char **)process->argv, environment,
                                  G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, enter_child,
                                  child, &child->pid, NULL, &child->watches[WATCH_OUT].fd,
                                  &child->watches[WATCH_ERR].fd, &problem)) {
        reaper_forget(child->group);
        return error_failed(error, "%s could not start: %s", process->name, problem->message);
    }

    child->watches[WATCH_END].fd = child->end_fd;
    for (int i = 0; i < WATCHES; i++)
        child->watches[i].events = POLLIN;
    for (int i = 0; i < STREAMS; i++) {
        child->texts[i] = g_string_new(NULL);
        g_unix_set_fd_nonblocking(child->watches[i].fd, TRUE, NULL);
    }
    return true;
}

/* Takes what is there, but no more than a pipe holds, as the writer may never pause. */
static void read_stream(int *fd, GString *text)
{
    char block[BLOCK_BYTES];
    for (int i = 0; *fd >= 0 && i <= LARGEST_PIPE_BYTES / BLOCK_BYTES; i++) {
        ssize_t got = read(*fd, block, sizeof block);
        if (got < 0)
            break;
        if (got == 0) {
            close(*fd);
            *fd = -1;
        }
        g_string_append_len(text, block, got);
    }
    if (text->len > 2 * KEPT_BYTES)
        g_string_erase(text, 0, (gssize)(text->len - KEPT_BYTES));
}

/* Collects output until the child ends, which gives true, or the time is up. */
static bool collect_output(Running *child, uint64_t from_ns, uint64_t limit_ns,
                           bool heeds_interrupt)
{
    for (uint64_t spent_ns; (spent_ns = clock_now_ns() - from_ns) < limit_ns;) {
        int wait_ms = (int)MIN((limit_ns - spent_ns) / NS_PER_MS + 1, INTERRUPT_POLL_MS);
        bool is_readable = poll(child->watches, WATCHES, wait_ms) > 0;
        for (int i = 0; i < STREAMS; i++)
            read_stream(&child->watches[i].fd, child->texts[i]);
        if (is_readable && child->watches[WATCH_END].revents)
            return true;
        if (heeds_interrupt && interrupt_pending())
            break;
    }
    return false;
}

/* A daemon that still holds the pipe would die of SIGPIPE at its next line of log. It gets a reader
 * that ends when it does. */
static void drain_in_background(int fd)
{
    char cat[] = "cat";
    g_spawn_async_with_fds("/", (char *[]){cat, NULL}, NULL,
                           G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL |
                               G_SPAWN_STDERR_TO_DEV_NULL,
                           reaper_leave_session, NULL, NULL, fd, -1, -1, NULL);
}

static char *finish_stream(Running *child, int stream, bool was_killed)
{
    int *fd = &child->watches[stream].fd;
    GString *text = child->texts[stream];
    read_stream(fd, text);
    if (*fd >= 0) {
        if (!was_killed && g_unix_set_fd_nonblocking(*fd, FALSE, NULL))
            drain_in_background(*fd);
        close(*fd);
    }
    size_t kept = MIN(text->len, KEPT_BYTES);
    char *valid = g_utf8_make_valid(text->str + text->len - kept, (gssize)kept);
    g_string_free(text, TRUE);
    return valid;
}

char *process_output_tail(const ProcessOutput *output)
{
    GString *tail = g_string_new(NULL);
    const char *texts[] = {output->out, output->err};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        size_t length = strlen(texts[i]);
        g_autofree char *end = g_utf8_make_valid(texts[i] + length - MIN(length, SHOWN_BYTES), -1);
        if (*g_strstrip(end))
            g_string_append_printf(tail, "%s\n%s", tail->len ? "" : "; it printed:", end);
    }
    return g_string_free(tail, FALSE);
}

static bool check_exit(const Running *child, bool has_ended, const ProcessOutput *output,
                       GError **error)
{
    const char *name = child->process->name;
    if (has_ended && child->status == 0)
        return true;
    if (!interrupt_check(error))
        return false;
    g_autofree char *tail = process_output_tail(output);
    if (!has_ended)
        return error_failed(error, "%s timed out after %s%s", name,
                            units_duration(child->process->timeout_ns).text, tail);
    if (wants_terminal(child->status))
        return error_failed(error, "%s asked a question on the terminal: make it run unattended%s",
                            name, tail);
    if (WIFSIGNALED(child->status))
        return error_failed(error, "%s was killed by signal %d (%s)%s", name,
                            WTERMSIG(child->status), g_strsignal(WTERMSIG(child->status)), tail);
    return error_failed(error, "%s failed with exit status %d%s", name, WEXITSTATUS(child->status),
                        tail);
}

/* The whole group gets a moment to clean up, not only the shell at its head, which dies at once. */
static void stop_group(Running *child)
{
    kill(-child->pid, SIGTERM);
    uint64_t from_ns = clock_now_ns();
    if (collect_output(child, from_ns, GRACE_NS, false))
        while (kill(-child->pid, 0) == 0 && clock_now_ns() - from_ns < GRACE_NS)
            g_usleep(GRACE_NS / NS_PER_US / 100);
    else
        kill(child->pid, SIGKILL);
}

static bool supervise(Running *child, ProcessOutput *output, GError **error)
{
    GThread *waiter = g_thread_new("waiter", await_end, child);
    bool has_ended = collect_output(child, child->start_ns, child->process->timeout_ns, true);
    if (!has_ended)
        stop_group(child);
    g_thread_join(waiter);
    bool is_killed = !has_ended || wants_terminal(child->status);
    if (is_killed)
        kill(-child->pid, SIGKILL);
    if (wants_terminal(child->status))
        waitpid(child->pid, NULL, 0);

    reaper_forget(child->pid);
    output->out = finish_stream(child, WATCH_OUT, is_killed);
    output->err = finish_stream(child, WATCH_ERR, is_killed);
    output->elapsed_ns = child->end_ns - child->start_ns;
    return check_exit(child, has_ended, output, error);
}

bool process_run(const Process *process, ProcessOutput *output, GError **error)
{
    Running *child =
        mmap(NULL, sizeof *child, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (child == MAP_FAILED)
        return error_failed(error, "%s could not start: %s", process->name, g_strerror(errno));
    child->process = process;
    child->end_fd = eventfd(0, EFD_CLOEXEC);

    g_auto(ProcessOutput) discarded = {0};
    bool ok = child->end_fd < 0
                  ? error_failed(error, "%s could not start: %s", process->name, g_strerror(errno))
                  : spawn(child, error) && supervise(child, output ? output : &discarded, error);
    if (child->end_fd >= 0)
        close(child->end_fd);
    munmap(child, sizeof *child);
    return ok;
}

static void enter_attached_child(void *data)
{
    (void)data;
    setpgid(0, 0);
    reaper_watch(getpid());
}

/* Makes `to` the terminal's foreground group, if `from` is. */
static bool pass_terminal(pid_t from, pid_t to)
{
    sigset_t stop, before;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTTOU);
    pthread_sigmask(SIG_BLOCK, &stop, &before);
    int terminal = open("/dev/tty", O_RDWR | O_CLOEXEC);
    bool passed = terminal >= 0 && tcgetpgrp(terminal) == from && tcsetpgrp(terminal, to) == 0;
    if (terminal >= 0)
        close(terminal);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return passed;
}

bool process_run_attached(const char *command, int *status, GError **error)
{
    const char *argv[] = {"/bin/sh", "-c", command, NULL};
    GPid pid;
    if (!interrupt_check(error) || !reaper_start(error) ||
        !g_spawn_async(NULL, (char **)argv, NULL,
                       G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CHILD_INHERITS_STDIN,
                       enter_attached_child, NULL, &pid, error))
        return false;
    /* It gets the terminal only when it asks, as until then Ctrl-C should come to us. */
    bool has_terminal = false, is_stopped = false;
    uint64_t interrupted_ns = 0;
    for (pid_t changed; (changed = waitpid(pid, status, WNOHANG | WUNTRACED)) == 0 ||
                        (changed > 0 && WIFSTOPPED(*status));) {
        is_stopped |= changed > 0 && (has_terminal || wants_terminal(*status));
        if (is_stopped && (has_terminal || pass_terminal(getpgrp(), pid))) {
            has_terminal = true;
            is_stopped = kill(-pid, SIGCONT) != 0;
        }
        if (interrupt_pending() && !interrupted_ns && kill(-pid, SIGTERM) == 0)
            interrupted_ns = clock_now_ns();
        if (interrupted_ns && clock_now_ns() - interrupted_ns > GRACE_NS)
            kill(-pid, SIGKILL);
        g_usleep(ATTACHED_POLL_US);
    }
    if (has_terminal && pass_terminal(pid, getpgrp()) && WIFSIGNALED(*status) &&
        WTERMSIG(*status) == SIGINT)
        raise(SIGINT);
    if (interrupt_pending())
        kill(-pid, SIGKILL);
    reaper_forget(pid);
    return interrupt_check(error);
}

bool process_holds_secret(const char *command)
{
    static const char pattern[] =
        "(?i:((?<!by|com)pass|pass(word|wd)|_pwd|secret|token|auth|api_?key)[= ]"
        "|authorization:)"
        "|://[^/\\s]*:\\S*@"
        "|(mysql|mariadb)\\S*\\s(.*\\s)?-p\\S"
        "|(redis|valkey|memtier)\\S*\\s(.*\\s)?-a\\s"
        "|\\s(-u|--user|-A)[= ]?\\S+:\\S";
    /* Compiled once, as each of a server's settings comes through here. */
    static GRegex *secrets;
    if (g_once_init_enter(&secrets))
        /* cppcheck-suppress leakNoVarFunctionCall ; it is kept in `secrets` */
        g_once_init_leave(&secrets, g_regex_new(pattern, G_REGEX_DOTALL, 0, NULL));
    return g_regex_match(secrets, command, 0, NULL);
}

char *process_hide_secret(const char *value)
{
    const char *equals = strchr(value, '=');
    if (!process_holds_secret(value))
        return g_strdup(value);
    g_autofree char *name = g_strndup(value, equals ? (size_t)(equals + 1 - value) : 0);
    return g_strconcat(strpbrk(name, ":@ ") ? "" : name, "***", NULL);
}
