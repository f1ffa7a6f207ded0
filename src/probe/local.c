#include "probe/copy.h"

#include "base/random.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { COMPUTE_STEPS = 1000 };

void operation_syscall(Copy *copy)
{
    int fd = dup(STDIN_FILENO);
    copy_require(copy, fd >= 0 && close(fd) == 0, "dup");
    /* Some C libraries answer getpid() without asking the kernel. */
    copy->counter = (uint64_t)syscall(SYS_getpid) + getuid();
    umask(S_IRWXG | S_IRWXO);
}

void prepare_pipe(Copy *copy)
{
    int ends[2];
    copy_require(copy, pipe(ends) == 0, "pipe");
    copy->in = ends[0];
    copy->out = ends[1];
}

void operation_pipe(Copy *copy)
{
    copy_write(copy, copy->out, copy->size);
    copy_read(copy, copy->in, copy->size);
}

static void *end_at_once(void *data)
{
    return data;
}

void operation_thread_create(Copy *copy)
{
    pthread_t thread;
    errno = pthread_create(&thread, NULL, end_at_once, NULL);
    copy_require(copy, errno == 0, "pthread_create");
    pthread_join(thread, NULL);
}

/* With huge pages, one fault would serve many of the pages that are counted. */
void prepare_page_fault(Copy *copy)
{
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    copy->size = (size_t)sysconf(_SC_PAGESIZE);
}

void operation_page_fault(Copy *copy)
{
    size_t bytes = FAULT_PAGES * copy->size;
    void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    copy_require(copy, pages != MAP_FAILED, "mmap");
    for (size_t at = 0; at < bytes; at += copy->size)
        ((volatile char *)pages)[at] = 1;
    munmap(pages, bytes);
}

/* Each step needs the last one's result, so there is nothing to vectorise or fold. */
void operation_integer(Copy *copy)
{
    uint64_t x = copy->counter;
    for (uint64_t step = 1; step <= COMPUTE_STEPS; step++)
        x = random_scramble(x + step) + x % (step + 2);
    copy->counter = x;
}

/* A chaotic map that stays within (0, 1), far from the subnormal numbers that some CPUs are slow
 * at. */
void operation_float(Copy *copy)
{
    double x = copy->real;
    for (int step = 0; step < COMPUTE_STEPS; step++)
        x = 3.9 * x * (1 - x) + 0.01 / sqrt(1 + x);
    copy->real = x;
}
