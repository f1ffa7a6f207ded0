/* One copy of a probe, as seen from inside its process. It runs in an empty folder of its own. It
 * is killed when it has done enough, with its helpers, so it frees and closes nothing. */
#pragma once

#include "base/error.h"

#include <stdalign.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/types.h>

enum { COPY_BUFFER_BYTES = 16384 };

/* In memory shared with loadline. No two copies write to one cache line. */
typedef struct {
    alignas(128) _Atomic uint64_t operations;
    _Atomic uint64_t end_ns; /* set once an exact number of operations is done */
    atomic_bool is_ready;
    const char *_Atomic failed_step;
    int failed_errno;
} CopyReport;

typedef struct {
    CopyReport *report;
    size_t size;
    int in;
    int out;
    char **argv;
    char **environment;

    /* Carried from one operation to the next, so that a compiler can drop none. */
    volatile uint64_t counter;
    volatile double real;

    char buffer[COPY_BUFFER_BYTES];
} Copy;

/* Reports the step, a literal, with errno unless that is 0, and ends this process. */
_Noreturn void copy_fail(Copy *copy, const char *step);

static inline void copy_require(Copy *copy, bool succeeded, const char *step)
{
    if (!succeeded)
        copy_fail(copy, step);
}

/* Forks a helper that dies with the copy. True in the helper, which must never return. */
bool copy_fork_helper(Copy *copy);

/* Each is one system call, which must move all of the bytes. */
void copy_read(Copy *copy, int fd, size_t bytes);
void copy_write(Copy *copy, int fd, size_t bytes);

/* What the table of probes is made of. Each operation_ function is one counted operation, and a
 * prepare_ function sets up what it needs. */

enum {
    FAULT_PAGES = 64,
    SCHEDULER_PEERS = 20,
    TREE_FOLDERS = 4,
    TREE_FILES_PER_FOLDER = 16,
};

/* local.c: within one process */
void operation_syscall(Copy *copy);
void prepare_pipe(Copy *copy);
void operation_pipe(Copy *copy);
void operation_thread_create(Copy *copy);
void prepare_page_fault(Copy *copy);
void operation_page_fault(Copy *copy);
void operation_integer(Copy *copy);
void operation_float(Copy *copy);

/* processes.c */
void prepare_context_switch(Copy *copy);
void operation_context_switch(Copy *copy);
void operation_spawn(Copy *copy);
void prepare_exec(Copy *copy);
void prepare_shell(Copy *copy);
void operation_launch(Copy *copy);
void prepare_scheduler(Copy *copy);
void operation_scheduler(Copy *copy);
void prepare_tcp(Copy *copy);
void operation_tcp(Copy *copy);

/* files.c */
void prepare_file_copy(Copy *copy);
void operation_file_copy(Copy *copy);
void operation_file_create(Copy *copy);
void operation_file_tree(Copy *copy);
