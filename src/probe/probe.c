/* The copies never look at a clock: they count in shared memory, and this process reads the counts
 * at both ends of the window. So every copy is at work all through it, and a probe makes no system
 * call but its own, even where reading the clock is one. */
#include "probe/probe.h"

#include "base/flags.h"
#include "base/folder.h"
#include "base/interrupt.h"
#include "base/tax.h"
#include "base/text.h"
#include "base/units.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

const Probe probe_all[] = {
    {"syscall", "ops/s", 1, 0, NULL, operation_syscall},
    {"pipe", "ops/s", 1, 512, prepare_pipe, operation_pipe},
    {"context_switch", "ops/s", 1, 0, prepare_context_switch, operation_context_switch},
    {"spawn", "ops/s", 1, 0, NULL, operation_spawn},
    {"exec", "ops/s", 1, 1, prepare_exec, operation_launch},
    {"file_copy_256", "KB/s", 0.25, 256, prepare_file_copy, operation_file_copy},
    {"file_copy_1024", "KB/s", 1, 1024, prepare_file_copy, operation_file_copy},
    {"file_copy_4096", "KB/s", 4, 4096, prepare_file_copy, operation_file_copy},
    {"shell_1", "ops/s", 1, 1, prepare_shell, operation_launch},
    {"shell_8", "ops/s", 1, 8, prepare_shell, operation_launch},
    {"thread_create", "ops/s", 1, 0, NULL, operation_thread_create},
    {"file_create", "ops/s", 1, 0, NULL, operation_file_create},
    {"page_fault", "pages/s", FAULT_PAGES, 0, prepare_page_fault, operation_page_fault},
    {"scheduler", "messages/s", (SCHEDULER_PEERS * SCHEDULER_PEERS), 100, prepare_scheduler,
     operation_scheduler},
    {"file_tree", "files/s", (TREE_FOLDERS * TREE_FILES_PER_FOLDER), 0, NULL, operation_file_tree},
    {"tcp_round_trip", "ops/s", 1, 128, prepare_tcp, operation_tcp},
    {"integer", "ops/s", 1, 0, NULL, operation_integer},
    {"float", "ops/s", 1, 0, NULL, operation_float},
    {0},
};

const Probe *probe_find(const char *name, GError **error)
{
    const char *names[G_N_ELEMENTS(probe_all)] = {0};
    for (size_t i = 0; probe_all[i].name; i++) {
        if (g_ascii_strcasecmp(probe_all[i].name, name) == 0)
            return &probe_all[i];
        names[i] = probe_all[i].name;
    }
    text_unknown(error, "probe", name, names);
    return NULL;
}

#define STALL_NS (60 * NS_PER_S)
#define NAP_NS (5 * NS_PER_MS)

typedef struct {
    const Probe *probe;
    const ParallelSetup *setup;
    uint32_t copies;
    const char *folder;
    CopyReport *reports;
    pid_t *pids; /* each leads a process group */
    uint32_t started;
    int gate[2]; /* closing it starts them all at once */
} Group;

typedef struct {
    uint64_t at_ns;
    uint64_t operations;
    uint32_t ready;
    uint32_t ended;
    uint64_t last_end_ns;
} Tally;

static _Noreturn void work(const Group *group, Copy *copy, uint32_t number)
{
    close(group->gate[1]);
    g_autofree char *folder = g_strdup_printf("%s/%u", group->folder, number);
    copy_require(copy, mkdir(folder, S_IRWXU) == 0 && chdir(folder) == 0, "making its folder");
    int nothing = open("/dev/null", O_RDONLY);
    copy_require(copy, nothing >= 0 && dup2(nothing, STDIN_FILENO) >= 0, "opening /dev/null");
    unsigned tax = group->setup->syscall_tax;
    copy_require(copy, !tax || tax_apply(tax), "--syscall-tax");
    const Probe *probe = group->probe;
    if (probe->prepare)
        probe->prepare(copy);

    uint64_t events = group->setup->events;
    uint64_t share =
        events ? events / group->copies + (number < events % group->copies) : UINT64_MAX;
    copy->report->is_ready = true;
    copy_require(copy, read(group->gate[0], copy->buffer, 1) == 0, "waiting for the start");
    for (uint64_t done = 0; done < share;) {
        probe->operate(copy);
        atomic_store_explicit(&copy->report->operations, ++done, memory_order_relaxed);
    }
    copy->report->end_ns = clock_now_ns();
    for (;;)
        pause();
}

static bool start(Group *group, GError **error)
{
    pid_t parent = getpid();
    while (group->started < group->copies) {
        pid_t pid = fork();
        if (pid < 0)
            return error_failed(error, "cannot start copy %u: %s; lower --threads",
                                group->started + 1, g_strerror(errno));
        setpgid(pid, 0);
        if (pid == 0) {
            Copy copy = {.report = &group->reports[group->started], .size = group->probe->size};
            copy_require(&copy, prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent,
                         "prctl");
            work(group, &copy, group->started);
        }
        group->pids[group->started++] = pid;
    }
    return true;
}

static Tally take_tally(const Group *group)
{
    Tally tally = {.at_ns = clock_now_ns()};
    for (uint32_t i = 0; i < group->copies; i++) {
        uint64_t end_ns = group->reports[i].end_ns;
        tally.ended += end_ns != 0;
        tally.last_end_ns = MAX(tally.last_end_ns, end_ns);
        tally.ready += group->reports[i].is_ready;
        tally.operations += group->reports[i].operations;
    }
    return tally;
}

static bool check_health(const Group *group, GError **error)
{
    siginfo_t death = {0};
    for (uint32_t i = 0; i < group->copies; i++) {
        waitid(P_PID, (id_t)group->pids[i], &death, WEXITED | WNOHANG | WNOWAIT);
        const CopyReport *report = &group->reports[i];
        if (report->failed_step)
            return error_failed(error, "%s failed%s%s", report->failed_step,
                                report->failed_errno ? ": " : "",
                                report->failed_errno ? g_strerror(report->failed_errno) : "");
        if (death.si_pid)
            return error_failed(error, "copy %u was killed", i + 1);
    }
    return interrupt_check(error);
}

static bool let_run(const Group *group, uint64_t duration_ns, GError **error)
{
    uint64_t from_ns = clock_now_ns();
    for (uint64_t spent_ns; (spent_ns = clock_now_ns() - from_ns) < duration_ns;) {
        if (!check_health(group, error))
            return false;
        g_usleep(MIN(duration_ns - spent_ns, INTERRUPT_POLL_MS * NS_PER_MS) / NS_PER_US);
    }
    return true;
}

/* Waits until the tally has reached the goal's counts of operations, ready and ended copies. */
static bool await(const Group *group, Tally goal, Tally *tally, GError **error)
{
    Tally moved = take_tally(group);
    for (*tally = moved; tally->operations < goal.operations || tally->ready < goal.ready ||
                         tally->ended < goal.ended;
         *tally = take_tally(group)) {
        if (tally->operations > moved.operations || tally->ready > moved.ready)
            moved = *tally;
        if (tally->at_ns - moved.at_ns > STALL_NS)
            return error_failed(error, "it made no progress for %s", units_duration(STALL_NS).text);
        if (!check_health(group, error))
            return false;
        g_usleep(NAP_NS / NS_PER_US);
    }
    return check_health(group, error);
}

static Repeat *observe(Group *group, GError **error)
{
    const ParallelSetup *setup = group->setup;
    Tally first, last;
    if (!await(group, (Tally){.ready = group->copies}, &first, error))
        return NULL;
    first.at_ns = clock_now_ns();
    close(group->gate[1]);
    group->gate[1] = -1;

    if (setup->events) {
        if (!await(group, (Tally){.ended = group->copies}, &last, error))
            return NULL;
        last.at_ns = last.last_end_ns;
    } else {
        if (setup->warmup_ns) {
            if (!let_run(group, setup->warmup_ns, error))
                return NULL;
            first = take_tally(group);
        }
        /* A window too short for one operation is drawn out, as a rate of 0 would be false. */
        if (!let_run(group, setup->time_ns, error) ||
            !await(group, (Tally){.operations = first.operations + 1}, &last, error))
            return NULL;
    }
    uint64_t operations = last.operations - first.operations;
    double seconds = clock_seconds(last.at_ns - first.at_ns);
    Repeat *repeat =
        repeat_new(0, (double)operations * group->probe->units_per_operation / seconds);
    repeat->seconds = seconds;
    repeat_tell(repeat, COUNT_TRANSACTIONS, operations);
    return repeat;
}

static Repeat *run_group(Group *group, GError **error)
{
    /* The copies' own children then come to us, and can be waited for before their files go. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    Repeat *repeat = start(group, error) ? observe(group, error) : NULL;
    for (uint32_t i = 0; i < group->started; i++)
        kill(-group->pids[i], SIGKILL);
    for (uint32_t i = 0; i < group->started; i++)
        while (waitpid(-group->pids[i], NULL, 0) > 0)
            continue;
    prctl(PR_SET_CHILD_SUBREAPER, 0);
    close(group->gate[0]);
    if (group->gate[1] >= 0)
        close(group->gate[1]);
    return repeat;
}

Repeat *parallel_measure(const Probe *probe, uint32_t copies, const ParallelSetup *setup,
                         GError **error)
{
    g_autoptr(Folder) folder = folder_new_in(setup->folder, error);
    if (!folder) {
        flags_blame("dir", error);
        return NULL;
    }
    g_autofree pid_t *pids = g_new(pid_t, copies);
    size_t bytes = copies * sizeof(CopyReport);
    Group group = {
        .probe = probe, .setup = setup, .copies = copies, .folder = folder->path, .pids = pids};
    group.reports = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    Repeat *repeat = NULL;
    if (group.reports == MAP_FAILED || pipe2(group.gate, O_CLOEXEC) != 0)
        error_failed(error, "cannot start: %s", g_strerror(errno));
    else
        repeat = run_group(&group, error);
    if (group.reports != MAP_FAILED)
        munmap(group.reports, bytes);
    if (!repeat && !interrupt_pending())
        g_prefix_error(error, "probe %s: ", probe->name);
    return repeat;
}
