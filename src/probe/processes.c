#include "probe/copy.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SHELL_WORDS = 500 };

/* Leaves the copy with one end of each of two pipes, and gives the other ends. */
static void open_pipes(Copy *copy, int *helper_in, int *helper_out)
{
    int there[2], back[2];
    copy_require(copy, pipe(there) == 0 && pipe(back) == 0, "pipe");
    *helper_in = there[0];
    copy->out = there[1];
    copy->in = back[0];
    *helper_out = back[1];
}

void prepare_context_switch(Copy *copy)
{
    int in, out;
    open_pipes(copy, &in, &out);
    if (!copy_fork_helper(copy))
        return;
    for (;;) {
        copy_read(copy, in, sizeof(uint64_t));
        copy_write(copy, out, sizeof(uint64_t));
    }
}

void operation_context_switch(Copy *copy)
{
    uint64_t sent = ++copy->counter;
    memcpy(copy->buffer, &sent, sizeof sent);
    copy_write(copy, copy->out, sizeof sent);
    copy_read(copy, copy->in, sizeof sent);
}

static void reap(Copy *copy, const char *step)
{
    int status;
    errno = 0;
    copy_require(copy, wait(&status) > 0 && status == 0, step);
}

void operation_spawn(Copy *copy)
{
    pid_t pid = fork();
    if (pid == 0)
        _exit(0);
    copy_require(copy, pid > 0, "fork");
    reap(copy, "a child");
}

/* The user's locale and the size of the environment would otherwise be part of the result. */
static void set_program(Copy *copy, const char **argv)
{
    copy->argv = g_strdupv((char **)argv);
    copy->environment = g_environ_setenv(NULL, "LC_ALL", "C", TRUE);
    if (g_getenv("PATH"))
        copy->environment = g_environ_setenv(copy->environment, "PATH", g_getenv("PATH"), TRUE);
}

void prepare_exec(Copy *copy)
{
    g_autofree char *path = g_find_program_in_path("true");
    copy_require(copy, path != NULL, "finding the program 'true'");
    set_program(copy, (const char *[]){path, NULL});
}

void prepare_shell(Copy *copy)
{
    g_autoptr(GString) words = g_string_new(NULL);
    for (unsigned i = 0; i < SHELL_WORDS; i++)
        g_string_append_printf(words, "%u %s\n", i * 7919 % 1000, i % 2 ? "odd" : "even");
    copy_require(copy, g_file_set_contents("words", words->str, -1, NULL), "writing a file");
    /* The count proves that every stage ran, which a pipeline's exit status does not. */
    g_autofree char *script =
        g_strdup_printf("test $(sort words | grep odd | wc -l) -eq %d", SHELL_WORDS / 2);
    set_program(copy, (const char *[]){"/bin/sh", "-c", script, NULL});
}

/* vfork keeps the cost of copying this process, which `spawn` measures, out of the figure. */
static void launch(Copy *copy)
{
    pid_t pid = vfork();
    if (pid == 0) {
        execve(copy->argv[0], copy->argv, copy->environment);
        _exit(1);
    }
    copy_require(copy, pid > 0, "vfork");
}

void operation_launch(Copy *copy)
{
    for (size_t i = 0; i < copy->size; i++)
        launch(copy);
    for (size_t i = 0; i < copy->size; i++)
        reap(copy, "a program that it started");
}

static void send_message(Copy *copy, int fd)
{
    copy_require(copy, send(fd, copy->buffer, copy->size, 0) == (ssize_t)copy->size, "send");
}

static void receive_message(Copy *copy, int fd)
{
    errno = 0;
    copy_require(copy, recv(fd, copy->buffer, copy->size, MSG_WAITALL) == (ssize_t)copy->size,
                 "recv");
}

/* A byte from the copy starts a sender's round, and a byte from each receiver ends the round. */
void prepare_scheduler(Copy *copy)
{
    int starts, ends, mailboxes[SCHEDULER_PEERS][2];
    open_pipes(copy, &starts, &ends);
    for (int i = 0; i < SCHEDULER_PEERS; i++) {
        copy_require(copy, socketpair(AF_UNIX, SOCK_STREAM, 0, mailboxes[i]) == 0, "socketpair");
        if (!copy_fork_helper(copy))
            continue;
        for (;;) {
            for (int from = 0; from < SCHEDULER_PEERS; from++)
                receive_message(copy, mailboxes[i][0]);
            copy_write(copy, ends, 1);
        }
    }
    for (int i = 0; i < SCHEDULER_PEERS; i++) {
        if (!copy_fork_helper(copy))
            continue;
        for (;;) {
            copy_read(copy, starts, 1);
            for (int to = 0; to < SCHEDULER_PEERS; to++)
                send_message(copy, mailboxes[to][1]);
        }
    }
}

void operation_scheduler(Copy *copy)
{
    copy_write(copy, copy->out, SCHEDULER_PEERS);
    for (int i = 0; i < SCHEDULER_PEERS; i++)
        copy_read(copy, copy->in, 1);
}

static int open_tcp(Copy *copy)
{
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    int on = 1;
    copy_require(copy, fd >= 0 && setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) == 0,
                 "socket");
    return fd;
}

void prepare_tcp(Copy *copy)
{
    struct sockaddr_in loopback = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    struct sockaddr *address = (struct sockaddr *)&loopback;
    socklen_t length = sizeof loopback;
    int listener = open_tcp(copy);
    copy->out = open_tcp(copy);
    copy_require(copy,
                 bind(listener, address, length) == 0 && listen(listener, 1) == 0 &&
                     getsockname(listener, address, &length) == 0 &&
                     connect(copy->out, address, length) == 0,
                 "connecting on loopback");
    int served = accept(listener, NULL, NULL);
    copy_require(copy, served >= 0, "accept");
    close(listener);
    if (!copy_fork_helper(copy))
        return;
    for (;;) {
        receive_message(copy, served);
        send_message(copy, served);
    }
}

void operation_tcp(Copy *copy)
{
    send_message(copy, copy->out);
    receive_message(copy, copy->out);
}
