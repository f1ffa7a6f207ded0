#include "work/load.h"

#include "base/notice.h"
#include "data/data.h"
#include "engine/merge.h"
#include "target/change.h"
#include "work/data_set.h"
#include "work/idle.h"
#include "work/preflight.h"
#include "work/profile.h"
#include "work/progress.h"
#include "work/restarts.h"
#include "work/search.h"
#include "work/sessions.h"
#include "work/turns.h"
#include "work/usage.h"
#include "work/warmup.h"

#define BUSY_NETWORK_SHARE 0.8

/* A host that stays busy costs this many more windows, and no more until it has been quiet. */
enum { MAX_BUSY_TRIES = 2 };

typedef struct {
    Work work;
    const LoadObserver *observer;
    bool has_begun;
    Task last; /* the last repeat that it began */
    IdleWatch *idle;
    bool is_doubted;    /* as turns_judge() keeps it */
    bool has_restarted; /* by itself, since the last repeat that was measured */
    unsigned busy_tries;

    /* Of the repeat that is under way. */
    Coordinator *coordinator;
    EngineListener measuring;
    Warmup warmup;
    Usage usage;
    Sessions *sessions;
    bool is_over;
    GError *late_error;  /* from what followed its window, which must not lose the repeat */
    uint32_t steps;      /* of its search for a rate, after the first */
    uint64_t network_ns; /* target_network_ns() before the window */
    uint64_t turns;
    uint64_t overrun_ns; /* for which they waited on open transactions, in all */
} Load;

/* A server that is down between repeats is waited for as in one, but not past the sweep's end. */
static uint64_t wait_ns(const Task *task, const Target *target)
{
    const Plan *plan = target->plan;
    const EngineRules *rules = &plan->options.rules;
    uint64_t limit_ns = MAX(rules->outage_limit_ns, rules->connect_timeout_ns);
    /* An emulated guest may take longer over one login than a short sweep lasts. */
    if (target->ops->has_own_host)
        return rules->connect_timeout_ns;
    double left_ns = (double)task->repeats_left * (double)plan_repeat_ns(plan);
    return left_ns > 0 && left_ns < (double)limit_ns
               ? MAX((uint64_t)left_ns, MIN(limit_ns, NS_PER_S))
               : limit_ns;
}

/* A front end measures once, and sends only the statements of the tool that it stands for. */
static bool has_restarted(const Load *load, uint64_t timeout_ns)
{
    return !load->observer && restarts_look(load->work.target, timeout_ns);
}

static bool set_up_server(Load *load, const Task *task, GError **error)
{
    Target *target = load->work.target;
    const Plan *plan = target->plan;
    bool is_new_round =
        load->has_begun && (task->round != load->last.round || task->block != load->last.block);
    load->has_begun = true;
    load->last = *task;
    target->is_suspect = target_is_suspect(target);
    bool was_stopped = target->is_stopped;
    if (!changes_take_over(target, error) ||
        !(was_stopped ? changes_restart(target, target->changes, error)
                      : target_connect(target, wait_ns(task, target), error)))
        return false;
    load->has_restarted |= has_restarted(load, CLIENT_DEFAULT_TIMEOUT_NS);
    return preflight_again(target, CLIENT_DEFAULT_TIMEOUT_NS, error) &&
           changes_apply(target, plan->axes, task->cell / plan->cells->len,
                         target->restarts_each_round && is_new_round && !was_stopped, error) &&
           data_set_before_repeat(target, task->cell % plan->cells->len, error);
}

static bool open_connections(Load *load, const Task *task, double rate, uint64_t time_ns,
                             GError **error)
{
    Target *target = load->work.target;
    const Plan *plan = target->plan;
    CoordinatorRepeat repeat = {
        .cell = task->cell % plan->cells->len,
        .rate = rate,
        .time_ns = time_ns,
        .seed = plan_repeat_seed(plan, load->work.cells->pdata[task->cell], task->round),
        /* The clock moves on by more than any run can count, so no later run meets these ids. */
        .unique_base = (uint64_t)g_get_real_time() << 10,
        .wait_ns = MAX(wait_ns(task, target), 3 * NS_PER_S),
        .has_written = target->has_written,
    };
    /* A step that drew the last one's keys would find them all in the pool. */
    if (load->steps)
        repeat.seed = random_derive(repeat.seed, load->steps);
    const Program *program = plan_cell(plan, repeat.cell)->program;
    return (load->coordinator = coordinator_new(plan, target->endpoint, error)) &&
           (!program_info(program)->uses_next_id ||
            data_check(target->client, program, NULL, &repeat.largest_id, error)) &&
           coordinator_guard(load->coordinator, repeat.cell, target->client, error) &&
           coordinator_open(load->coordinator, &repeat, error);
}

static void set_variable(GStrv *variables, const char *name, json_t *owned)
{
    g_autoptr(json_t) value = owned;
    g_autofree char *text = json_value_text(value);
    *variables = g_environ_setenv(*variables, name, text, TRUE);
}

/* `repeat` is NULL before the window, and if measuring it failed. */
static bool run_hook(const Load *load, Hook hook, const Task *task, const Repeat *repeat,
                     GError **error)
{
    const Cell *cell = load->work.cells->pdata[task->cell];
    g_auto(GStrv) variables = NULL;
    set_variable(&variables, "LOADLINE_RUN", json_integer(load->work.run->id));
    set_variable(&variables, "LOADLINE_LABEL", json_text(load->work.run->label));
    set_variable(&variables, "LOADLINE_WORKLOAD", json_text(cell->workload));
    set_variable(&variables, "LOADLINE_THREADS", json_integer(cell->threads));
    set_variable(&variables, "LOADLINE_CELL", cell_json(cell));
    set_variable(&variables, "LOADLINE_REPEAT", json_integer((json_int_t)task->round + 1));
    set_variable(&variables, "LOADLINE_VALUE", repeat ? json_figure(repeat->value) : NULL);
    return target_run_hook(load->work.target, hook, variables, error);
}

static bool begin(Work *work, const Task *task, GError **error)
{
    Load *load = (Load *)work;
    Target *target = load->work.target;
    const LoadObserver *observer = load->observer;
    load->measuring = observer ? (EngineListener){observer->on_second, observer->data}
                               : progress_listener(task->progress, work, false);
    const EngineListener warming =
        observer ? (EngineListener){0} : progress_listener(task->progress, work, true);
    const Cell *cell = work->cells->pdata[task->cell];
    uint64_t time_ns =
        cell->require ? plan_step_ns(target->plan) : target->plan->options.rules.time_ns;
    load->steps = 0;
    if (!load->idle)
        load->idle = idle_watch_new(target);
    uint64_t unbroken_ns = turns_unbroken_ns(target->plan, task, load->is_doubted);
    if (!idle_watch_begin(load->idle, task->takes_turns, error) ||
        !set_up_server(load, task, error))
        return false;
    /* Setting it up may have restarted it, which begins the life to watch. */
    if (target->starts->len == 0)
        has_restarted(load, CLIENT_DEFAULT_TIMEOUT_NS);
    if (!open_connections(load, task, cell->rate, time_ns, error) ||
        !warmup_run(&load->warmup, target, load->coordinator, unbroken_ns, &warming, error))
        return false;
    if (!run_hook(load, HOOK_BEFORE_REPEAT, task, NULL, error))
        return false;
    bool is_silent = load->warmup.may_be_silent;
    target->is_suspect |= load->warmup.had_outage;
    if (!is_silent && (!preflight_again(target, TARGET_CHECK_NS, error) ||
                       !coordinator_flush_counters(load->coordinator, error)))
        return false;
    load->is_over = false;
    load->turns = load->overrun_ns = 0;
    load->network_ns = target_network_ns(target);
    /* A front end's server gets the statements of the tool that it stands for. */
    g_clear_pointer(&load->sessions, sessions_free);
    if (!observer && !is_silent)
        load->sessions =
            sessions_new(target, target->plan->options.rules.reconnect_every ? 0 : cell->threads);
    usage_begin(&load->usage, target, task->takes_turns, target_check_ns(is_silent));
    return true;
}

static bool take_turn(Work *work, uint64_t *length_ns, GError **error)
{
    Load *load = (Load *)work;
    if (!load->is_over) {
        /* A guest runs only its own side, so its counters need not be read at each turn. */
        bool asks_once = load->work.target->ops->has_own_host;
        if ((!asks_once || load->turns == 0) &&
            !usage_start_host(&load->usage, load->work.target, error))
            return false;
        idle_watch_start(load->idle);
        uint64_t due_ns = clock_now_ns() + *length_ns;
        sessions_resume(load->sessions, work->target);
        bool ok = coordinator_take_turn(load->coordinator, *length_ns, &load->measuring,
                                        &load->is_over, error);
        load->overrun_ns += MAX(clock_now_ns(), due_ns) - due_ns;
        idle_watch_stop(load->idle);
        sessions_pause(load->sessions, work->target, TARGET_CHECK_NS);
        if (!ok)
            return false;
        load->turns++;
        if (!asks_once || load->is_over)
            usage_stop_host(&load->usage, load->work.target);
    }
    *length_ns =
        load->is_over ? 0 : turns_next_ns(load->work.target->plan, load->overrun_ns / load->turns);
    return true;
}

static unsigned emulation_warnings(const Load *load, const Repeat *repeat)
{
    const Target *target = load->work.target;
    uint64_t now_ns = MAX(load->network_ns, target_network_ns(target));
    bool is_bound = clock_seconds(now_ns - load->network_ns) > BUSY_NETWORK_SHARE * repeat->seconds;
    return (unsigned)run_is_emulated(target->run) << WARNING_EMULATED |
           (unsigned)is_bound << WARNING_NETWORK_BOUND;
}

static Repeat *measure_window(Load *load, EngineFairness *fairness, GError **error)
{
    Target *target = load->work.target;
    g_autoptr(Coordinator) coordinator = g_steal_pointer(&load->coordinator);
    if (!load->is_over && !usage_start_host(&load->usage, target, error))
        return NULL;
    if (load->observer && load->observer->on_start)
        load->observer->on_start(load->observer->data);
    if (!load->is_over)
        sessions_resume(load->sessions, target);
    idle_watch_start(load->idle);
    Repeat *repeat = coordinator_measure(coordinator, &load->measuring, fairness, error);
    idle_watch_stop(load->idle);
    bool is_silent = !repeat || phase_ended_in_silence(repeat);
    sessions_pause(load->sessions, target, target_check_ns(is_silent));
    if (!repeat)
        return NULL;
    load->usage.lacks_host |= is_silent;
    if (!load->is_over)
        usage_stop_host(&load->usage, target);
    if (!is_silent) {
        usage_stop_processes(&load->usage, target);
        coordinator_flush_counters(coordinator, NULL);
    }
    g_clear_pointer(&coordinator, coordinator_free);

    data_set_count_writes(target, repeat);
    target->is_suspect |= repeat->outages->len > 0;
    usage_finish(&load->usage, target, target_check_ns(is_silent), repeat);
    sessions_finish(load->sessions, target, repeat);
    g_clear_pointer(&load->sessions, sessions_free);
    target->is_suspect |= repeat->counts[COUNT_RECONNECTS] > 0;
    /* A guest's idle time would hold the other side's turns. */
    if (load->turns && target->ops->has_own_host)
        repeat_set_counter(repeat, "cpu_idle_s", NAN);
    repeat->boot = g_intern_string(target->boot);
    repeat_set_counter(repeat, METRIC_UNBROKEN, load->warmup.tps);
    repeat_set_counter(repeat, "warmup_s", clock_seconds(load->warmup.elapsed_ns));
    /* A server that has restarted is cold. */
    repeat->warnings |= (unsigned)(!load->warmup.is_steady || load->warmup.had_outage)
                        << WARNING_UNSTEADY;
    merge_judge(repeat);
    repeat->warnings |= emulation_warnings(load, repeat);
    return repeat;
}

static Repeat *measure_step(void *data, double rate, uint64_t time_ns, GError **error)
{
    Load *load = data;
    Target *target = load->work.target;
    uint64_t warmup_ns = plan_step_warmup_ns(target->plan);
    load->steps++;
    if (!target_connect(target, wait_ns(&load->last, target), error) ||
        (target->is_writing &&
         !data_set_before_repeat(target, load->last.cell % target->plan->cells->len, error)) ||
        !open_connections(load, &load->last, rate, time_ns, error))
        return NULL;
    g_autoptr(Repeat) warmed =
        warmup_ns ? coordinator_warm(load->coordinator, warmup_ns, NULL, error) : NULL;
    if ((warmup_ns && !warmed) || !coordinator_flush_counters(load->coordinator, error))
        return NULL;
    usage_begin(&load->usage, target, false, TARGET_CHECK_NS);
    return measure_window(load, NULL, error);
}

/* Sides that take short turns share a busy host. --events promises the server a number of
 * transactions, and a search for a rate is too long to do twice. */
static bool waits_for_quiet_host(Load *load, const Task *task, const Repeat *repeat)
{
    return repeat->warnings & 1U << WARNING_BUSY && !task->takes_turns && !repeat->steps &&
           !load->work.target->plan->options.rules.events && load->busy_tries++ < MAX_BUSY_TRIES;
}

/* A crash outside the window is an outage of the repeat too, of unknown length. */
static bool add_restart(Load *load, Repeat *repeat)
{
    Target *target = load->work.target;
    bool was_down = load->has_restarted || load->warmup.had_outage;
    load->has_restarted = load->warmup.had_outage = false;
    /* One that the window has seen is not counted again. */
    if (repeat->outages->len > 0) {
        g_array_set_size(target->starts, 0);
        return false;
    }
    if (!phase_ended_in_silence(repeat))
        was_down |= has_restarted(load, TARGET_CHECK_NS);
    if (!was_down)
        return false;
    g_array_append_vals(repeat->outages, &(Outage){.ended = true}, 1);
    repeat->warnings |= 1U << WARNING_RESTARTED;
    return true;
}

/* Whether the repeat shows what it claims to. One that does not is measured again, unless the
 * server hung or went down, or a front end has printed it already. */
static bool check_claims(Load *load, const Task *task, Repeat *repeat, Outcome *outcome,
                         GError **error)
{
    Target *target = load->work.target;
    if (!target_check(target, error))
        return false;
    add_restart(load, repeat);
    const Target *working = idle_watch_end(load->idle);
    g_autofree char *change = NULL;
    SettingsState state =
        target->client ? changes_verify(target, TARGET_CHECK_NS, &change) : SETTINGS_UNKNOWN;
    bool had_outage = repeat->outages->len > 0;
    if (state == SETTINGS_HELD && !had_outage)
        changes_record(target, repeat);
    repeat->warnings |= (unsigned)(state == SETTINGS_CHANGED) << WARNING_SETTINGS_LOST;

    bool may_repeat = !task->is_last_try && !load->observer;
    /* The transactions that loadline slept through are not the server's fault. */
    bool has_hung = repeat->counts[COUNT_UNFINISHED] > 0 &&
                    !(may_repeat && repeat->warnings & 1U << WARNING_CLIENT_PAUSED);
    if (had_outage || has_hung || (target->is_suspect && repeat->counts[COUNT_ERRORS] > 0)) {
        *outcome = OUTCOME_FINAL;
    } else if (change && !may_repeat) {
        return error_failed(error, "%s, also when it was measured again: find what changes it",
                            change);
    } else if (may_repeat && (change || repeat->warnings & 1U << WARNING_CLIENT_PAUSED)) {
        notice_warn("%s, so it is measured again",
                    change ? change : "loadline was paused during a repeat");
        *outcome = OUTCOME_VOID;
    } else if (may_repeat && waits_for_quiet_host(load, task, repeat)) {
        g_autofree char *name = g_strescape(repeat->busy_with ? repeat->busy_with : "", NULL);
        notice_say("the host was busy%s%s, so the repeat is measured again", *name ? " with " : "",
                   name);
        *outcome = OUTCOME_VOID;
    } else {
        *outcome = turns_judge(target, task, working, repeat, &load->is_doubted);
    }
    if (!(repeat->warnings & 1U << WARNING_BUSY))
        load->busy_tries = 0;
    return true;
}

/* The load draws other keys than any repeat, whose own it would find in the pool or leave there. */
static void add_profile(Load *load, const Task *task, Repeat *repeat)
{
    g_autoptr(GError) error = NULL;
    Task extra = *task;
    extra.round = UINT32_MAX;
    const Cell *cell = load->work.cells->pdata[task->cell];
    double rate = cell->require ? repeat->value : cell->rate;
    if (load->work.target->client && repeat->value > 0 &&
        open_connections(load, &extra, rate, load->work.target->plan->options.rules.time_ns,
                         &error))
        profile_take(load->work.target, load->coordinator, repeat, &error);
    g_clear_pointer(&load->coordinator, coordinator_free);
    if (error && error_status(error) != STATUS_INTERRUPTED)
        run_note(load->work.target->run, "A cell has no profile: %s", error->message);
}

static Repeat *finish(Work *work, const Task *task, Outcome *outcome, GError **error)
{
    Load *load = (Load *)work;
    const LoadObserver *observer = load->observer;
    EngineFairness fairness = {0};
    g_autoptr(Repeat) repeat = measure_window(load, &fairness, error);
    if (repeat && ((const Cell *)work->cells->pdata[task->cell])->require)
        repeat = search_run(load->work.target->plan, g_steal_pointer(&repeat), measure_step, load,
                            error);
    run_hook(load, HOOK_AFTER_REPEAT, task, repeat, &load->late_error);
    if (!repeat || !check_claims(load, task, repeat, outcome, error))
        return NULL;
    if (load->work.target->plan->options.profile && task->round == 0 && *outcome == OUTCOME_VALID &&
        !load->late_error) {
        add_profile(load, task, repeat);
        if (add_restart(load, repeat))
            *outcome = OUTCOME_FINAL;
    }
    if (observer && observer->on_repeat)
        observer->on_repeat(observer->data, work->cells->pdata[task->cell], repeat, &fairness);
    return g_steal_pointer(&repeat);
}

static bool check(Work *work, GError **error)
{
    Load *load = (Load *)work;
    if (!load->late_error)
        return preflight_again(load->work.target, TARGET_CHECK_NS, error);
    g_propagate_error(error, g_steal_pointer(&load->late_error));
    return false;
}

/* What the data really is may change the cells, but never their number. */
static bool open_target(Work *work, Store *store, GError **error)
{
    ((Load *)work)->has_begun = false;
    g_clear_pointer(&((Load *)work)->idle, idle_watch_free);
    if (!preflight(work->target, store, error))
        return false;
    g_ptr_array_unref(work->cells);
    work->cells = data_set_cells(work->target);
    return true;
}

static void clear(Work *work)
{
    Load *load = (Load *)work;
    g_clear_pointer(&load->coordinator, coordinator_free);
    usage_clear(&load->usage);
    g_clear_pointer(&load->sessions, sessions_free);
    g_clear_pointer(&load->idle, idle_watch_free);
    g_clear_error(&load->late_error);
}

Work *load_new(Target *target)
{
    static const WorkOps ops = {open_target, begin, take_turn, finish, check, clear};
    const Plan *plan = target->plan;
    Load load = {
        {&ops, target, target->run, data_set_cells(target), plan->axes, plan_repeat_ns(plan)}};
    return g_memdup2(&load, sizeof load);
}

void load_observe(Work *work, const LoadObserver *observer)
{
    ((Load *)work)->observer = observer;
}
