#include "work/turns.h"

#include "base/notice.h"
#include "data/section.h"
#include "model/metrics.h"
#include "ranks/ranks.h"
#include "target/server_process.h"

#define MIN_TURN_NS (20 * NS_PER_MS)

/* Fewer connections are busy while a turn waits for its last transactions, so that wait must be a
 * small part of it. */
enum { TURN_TO_WAIT = 10 };

/* The unbroken load that a rate in short turns is held against. A shorter one is too noisy. */
#define MIN_UNBROKEN_NS (400 * NS_PER_MS)
#define MAX_UNBROKEN_NS (2 * NS_PER_S)

/* A gain this large, twice running, is not the machine's noise. A verdict looks for smaller ones.
 */
#define MAX_GAIN 1.2

static const char *boot_id(const Target *target, const char *side)
{
    return json_get_text(json_object_get(target->run->hosts, side), "boot_id");
}

static const char *machine_of(const Target *target)
{
    const char *address = target->endpoint->hosts[0].address;
    if (boot_id(target, "server") && !target->ops->has_own_host)
        return boot_id(target, "server");
    return endpoint_is_local_address(address) ? boot_id(target, "client") : address;
}

/* The server's own where it is known, as a socket, a second name or a pooler may lead to it. */
static unsigned port_of(const Target *target)
{
    unsigned port = server_process_port(target);
    return port ? port : target->endpoint->hosts[0].port;
}

static bool share_machine(const Target *a, const Target *b)
{
    return machine_of(a) && g_strcmp0(machine_of(a), machine_of(b)) == 0;
}

/* Why short turns would not be exact, or NULL. */
static const char *find_obstacle(const GPtrArray *targets)
{
    const Plan *plan = ((const Target *)targets->pdata[0])->plan;
    if (targets->len == 1)
        return "there is only one URL";
    if (plan_has_rate(plan) || plan->options.rules.events)
        return "they do not work with --rate or --events";
    for (guint i = 0; i < plan->programs->len; i++)
        if (program_info(plan->programs->pdata[i])->waits)
            return "think times would pass during the other side's turn";
    if (ranks_size() > 1)
        return "they do not work with several ranks";
    for (guint i = 0; i < targets->len; i++) {
        const Target *target = targets->pdata[i];
        if (target->hooks[HOOK_RESTART])
            return "--restart could end the other side's connections";
        for (guint j = 0; j < i; j++)
            if (share_machine(target, targets->pdata[j]) &&
                port_of(target) == port_of(targets->pdata[j]))
                return "two URLs lead to one server, whose counters would mix them";
    }
    return NULL;
}

static bool takes_short_turns(const GPtrArray *targets)
{
    const Target *first = targets->pdata[0];
    uint64_t asked_ns = first->plan->options.turn_ns;
    if (asked_ns == 0 || asked_ns == PLAN_OFF)
        return false;
    /* A resumed run goes on as it began. */
    const json_t *options = json_object_get(first->run->plan, "options");
    if (g_strcmp0(json_get_text(options, "turn"), "off") == 0)
        return false;
    const char *obstacle = find_obstacle(targets);
    if (obstacle && asked_ns != PLAN_AUTO)
        notice_warn("--turn has no effect, as %s", obstacle);
    /* Without a warm-up, nothing shows the rate that a side sustains. */
    const PlanOptions *given = &first->plan->options;
    if (asked_ns == PLAN_AUTO && given->warmup_ns == 0 && given->rules.time_ns >= NS_PER_S)
        return false;
    for (guint i = 1; asked_ns == PLAN_AUTO && i < targets->len; i++)
        if (!share_machine(first, targets->pdata[i]))
            return false;
    return !obstacle;
}

/* Whether a section that runs only once gives the server something that a restart would undo. */
static bool sets_up_server(const Program *program, Section section)
{
    g_autoptr(Script) script = section_script(program, 0);
    script_enter(script, section, 0);
    for (int i = 0; i < SECTION_MAX_READ_STATEMENTS; i++) {
        Action action = script_next(script);
        if (action.type == ACTION_END || action.type == ACTION_FAULT)
            break;
        if (action.type == ACTION_SEND &&
            g_regex_match_simple("^\\s*(SET\\s+(@@)?GLOBAL|CONFIG\\s+SET|SCRIPT\\s+LOAD)\\b",
                                 action.request->statement->source, G_REGEX_CASELESS | G_REGEX_RAW,
                                 0))
            return true;
    }
    return false;
}

/* Two equal servers differ by their luck at start, and a comparison of them that is otherwise quiet
 * would take that luck for a real change. So sandboxes restart between rounds. */
static bool restarts_sandboxes(const GPtrArray *targets)
{
    for (guint i = 0; targets->len > 1 && i < targets->len; i++) {
        const GPtrArray *programs = ((const Target *)targets->pdata[i])->plan->programs;
        for (guint j = 0; j < programs->len; j++)
            if (sets_up_server(programs->pdata[j], SECTION_PREPARE) ||
                sets_up_server(programs->pdata[j], SECTION_LOADED))
                return false;
    }
    uint64_t asked_ns = ((const Target *)targets->pdata[0])->plan->options.turn_ns;
    return targets->len > 1 && asked_ns != 0 && asked_ns != PLAN_OFF;
}

uint64_t turns_choose(const GPtrArray *targets)
{
    bool restarts = restarts_sandboxes(targets);
    FOR_EACH (Target, target, targets) {
        target->restarts_each_round = restarts && target->ops->is_disposable;
        g_ptr_array_set_size(target->twins, 0);
        g_ptr_array_set_size(target->neighbours, 0);
        FOR_EACH (Target, other, targets)
            if (other == target || share_machine(target, other))
                g_ptr_array_add(
                    port_of(target) == port_of(other) ? target->twins : target->neighbours, other);
    }
    if (takes_short_turns(targets))
        return turns_next_ns(((const Target *)targets->pdata[0])->plan, 0);
    for (guint i = 0; i < targets->len; i++) {
        json_t *plan = ((const Target *)targets->pdata[i])->run->plan;
        json_t *options = json_copy(json_object_get(plan, "options"));
        if (options) {
            json_object_set_new(options, "turn", json_string("off"));
            json_object_set_new(plan, "options", options);
        }
    }
    return 0;
}

uint64_t turns_next_ns(const Plan *plan, uint64_t wait_ns)
{
    uint64_t asked_ns = plan->options.turn_ns;
    return asked_ns != PLAN_AUTO ? asked_ns : MAX(MIN_TURN_NS, TURN_TO_WAIT * wait_ns);
}

uint64_t turns_unbroken_ns(const Plan *plan, const Task *task, bool is_doubted)
{
    uint64_t length_ns = MIN(plan->options.rules.time_ns, MAX_UNBROKEN_NS);
    if (!task->takes_turns || plan->options.warmup_ns == 0 || length_ns < MIN_UNBROKEN_NS)
        return 0;
    return task->round == 0 || is_doubted || plan->options.warmup_ns >= length_ns ? length_ns : 0;
}

static Outcome measure_apart(const Target *target, const char *why)
{
    notice_say("%s %s, so this cell is measured without short turns", target->run->label, why);
    run_note(target->run, "The server %s, so some cells were measured without short turns.", why);
    return OUTCOME_APART;
}

Outcome turns_judge(const Target *target, const Task *task, const Target *working, Repeat *repeat,
                    bool *is_doubted)
{
    bool was_doubted = *is_doubted;
    *is_doubted = false;
    if (working && task->takes_turns)
        return measure_apart(working, "works while it waits");
    if (working && !task->is_last_try) {
        notice_say("%s was working, so this repeat is measured again", working->run->label);
        return OUTCOME_VOID;
    }
    repeat->warnings |= (unsigned)(working != NULL) << WARNING_DISTURBED;
    if (!(repeat->value > MAX_GAIN * repeat_counter(repeat, METRIC_UNBROKEN)))
        return OUTCOME_VALID;
    if (was_doubted || task->is_last_try)
        return measure_apart(target, "is faster in short turns than under unbroken load");
    *is_doubted = true;
    return OUTCOME_VOID;
}
