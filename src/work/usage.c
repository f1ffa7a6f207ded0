#include "work/usage.h"

#include "base/interrupt.h"
#include "base/notice.h"
#include "host/counters.h"
#include "target/server_process.h"

#define HOST_WAIT_NS (30 * NS_PER_S)

/* Shares of the server's CPUs that others took. In a shorter window, the kernel's ticks and the
 * reading itself would pass for them. */
#define BUSY_SHARE 0.1
#define NAMED_SHARE 0.02
#define MIN_JUDGED_S 0.95

/* A host's later answers may take this many times as long as its first, and a check's time more. */
enum { HOST_SLOWDOWN = 3 };

void usage_clear(Usage *usage)
{
    json_decref(usage->status);
    json_decref(usage->host);
    json_decref(usage->spent);
    g_clear_pointer(&usage->processes, processes_free);
    g_clear_pointer(&usage->last_processes, processes_free);
    *usage = (Usage){0};
}

static bool end_question(Target *target, const char *what, bool told, const GError *error)
{
    client_set_timeout(target->client, CLIENT_DEFAULT_TIMEOUT_NS);
    if (!told && client_link(target->client)->fd < 0)
        target_disconnect(target);
    else if (!told && error_status(error) != STATUS_INTERRUPTED)
        run_note(target->run, "The %s counters are unknown: %s", what, error->message);
    return told;
}

bool usage_read_pool(Target *target, uint64_t timeout_ns, PoolCounters *counters)
{
    if (!target->client)
        return false;
    g_autoptr(GError) error = NULL;
    client_set_timeout(target->client, timeout_ns);
    bool told = target->driver->admin->read_counters(target->client, counters, &error);
    return end_question(target, "pool's", told, error);
}

/* One host's counters are not those of all the transactions. */
static json_t *read_status(Target *target, uint64_t timeout_ns)
{
    if (!target->client || target->endpoint->host_count > 1)
        return NULL;
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) status = json_object();
    client_set_timeout(target->client, timeout_ns);
    bool told = target->driver->admin->read_status(target->client, status, &error);
    return end_question(target, "status", told, error) ? g_steal_pointer(&status) : NULL;
}

void usage_begin(Usage *usage, Target *target, bool takes_turns, uint64_t timeout_ns)
{
    usage_clear(usage);
    usage->spent = json_object();
    usage->wait_ns = MIN(HOST_WAIT_NS, target->hook_timeout_ns);
    /* Another host's totals cannot be read at every turn, and would hold the other side's work. */
    usage->lacks_host = takes_turns && !target_is_local(target) && !target->ops->has_own_host;
    usage->status = read_status(target, timeout_ns);
    usage->has_pool = usage_read_pool(target, timeout_ns, &usage->pool);
}

static void note_no_processes(const Target *target, const GError *error)
{
    if (error && error_status(error) != STATUS_INTERRUPTED)
        run_note(target->run, "The server's own CPU time is unknown: %s", error->message);
}

static void start_processes(Usage *usage, const Target *target)
{
    g_autoptr(GError) error = NULL;
    uint64_t began_ns = clock_now_ns();
    usage->processes = server_process_find(target, &error);
    note_no_processes(target, error);
    if (target->shell)
        usage->wait_ns =
            MIN(usage->wait_ns, TARGET_CHECK_NS + HOST_SLOWDOWN * (clock_now_ns() - began_ns));
}

static json_t *read_host(Usage *usage, const Target *target)
{
    if (usage->lacks_host)
        return NULL;
    g_autoptr(GError) error = NULL;
    json_t *counters =
        host_counters(target_is_local(target) ? NULL : target->shell, usage->wait_ns, &error);
    if (error && error_status(error) != STATUS_INTERRUPTED)
        notice_warn("%s", error->message);
    usage->lacks_host = !counters;
    return counters;
}

bool usage_start_host(Usage *usage, const Target *target, GError **error)
{
    bool is_reached = target->client && target_reaches_host(target);
    if (is_reached && !usage->has_started)
        start_processes(usage, target);
    usage->has_started = true;
    usage->lacks_host |= !is_reached;
    json_decref(usage->host);
    usage->host = read_host(usage, target);
    return interrupt_check(error);
}

/* A counter that went backwards has been reset. */
static void add_growth(json_t *spent, json_t *before, const json_t *after)
{
    FOR_EACH_MEMBER (name, value, before) {
        double growth = json_get_figure(after, name) - json_number_value(value);
        if (growth >= 0 && !json_is_null(json_object_get(spent, name)))
            json_add_figure(spent, name, growth);
        else
            json_object_set_new(spent, name, json_null());
    }
}

void usage_stop_host(Usage *usage, const Target *target)
{
    g_autoptr(json_t) now = read_host(usage, target);
    /* A host that has rebooted counts from zero again. */
    usage->lacks_host |= !(json_get_figure(now, "context_switches") >=
                           json_get_figure(usage->host, "context_switches"));
    add_growth(usage->spent, usage->host, now);
}

/* By now `spent` holds the host's counters, and nothing else. */
static void drop_host_if_lacking(Usage *usage)
{
    if (usage->lacks_host)
        json_object_clear(usage->spent);
    usage->lacks_host = false;
}

void usage_stop_processes(Usage *usage, const Target *target)
{
    drop_host_if_lacking(usage);
    if (!usage->processes)
        return;
    g_autoptr(GError) error = NULL;
    ProcessQuery query = {processes_pid(usage->processes), target->driver->admin->process_names};
    usage->last_processes = processes_read(target->shell, &query, usage->wait_ns, &error);
    if (!target_is_suspect(target))
        note_no_processes(target, error);
}

static void add_processes(Usage *usage, const Target *target, Repeat *repeat)
{
    const char *taken_by = NULL;
    json_object_update_new(usage->spent,
                           processes_spent(usage->processes, usage->last_processes, repeat->seconds,
                                           repeat_counter(repeat, "client_cpu_s"), &taken_by));
    /* The kernel does not count InnoDB's asynchronous writes in bytes. */
    double told = json_get_figure(usage->spent, "status.Innodb_data_written");
    if (told > json_get_figure(usage->spent, "server_written_bytes"))
        json_object_set_new(usage->spent, "server_written_bytes", json_real(told));

    /* All that runs beside a guest's server is our own reading of its counters. */
    if (target->ops->has_own_host)
        json_object_set_new(usage->spent, "taken_share", json_real(0));
    double taken = json_get_figure(usage->spent, "taken_share");
    if (repeat->seconds < MIN_JUDGED_S)
        return;
    repeat_set_counter(repeat, "busy_share", taken);
    repeat->warnings |= (unsigned)(taken >= BUSY_SHARE) << WARNING_BUSY;
    repeat->busy_with = taken >= NAMED_SHARE ? g_strdup(taken_by) : NULL;
}

void usage_finish(Usage *usage, Target *target, uint64_t timeout_ns, Repeat *repeat)
{
    drop_host_if_lacking(usage);
    const PoolCounters *before = &usage->pool;
    PoolCounters now;
    /* A server that restarted has counted from zero again. */
    if (usage_read_pool(target, timeout_ns, &now) && usage->has_pool &&
        !target_is_suspect(target) && now.requests >= before->requests &&
        now.misses >= before->misses) {
        repeat_set_counter(repeat, "pool_requests", (double)(now.requests - before->requests));
        repeat_set_counter(repeat, "pool_misses", (double)(now.misses - before->misses));
        /* One host's reads are not those of all the transactions. */
        if (target->endpoint->host_count == 1)
            repeat_set_counter(repeat, "disk_reads", (double)(now.disk_reads - before->disk_reads));
    }
    g_autoptr(json_t) status =
        usage->status && !target_is_suspect(target) ? read_status(target, timeout_ns) : NULL;
    /* Redis lists a command or an error only once it has counted one. */
    FOR_EACH_MEMBER (name, value, status)
        if (json_object_size(usage->status) > 0)
            json_add_figure(usage->status, name, 0);
    if (status && !target_is_suspect(target))
        add_growth(usage->spent, usage->status, status);
    if (usage->last_processes)
        add_processes(usage, target, repeat);
    FOR_EACH_MEMBER (name, value, usage->spent)
        if (json_is_number(value))
            repeat_set_counter(repeat, name, json_number_value(value));
    usage_clear(usage);
}
