#include "study/experiment.h"

#include "analysis/gate.h"
#include "analysis/match.h"
#include "base/clock.h"
#include "base/notice.h"
#include "base/units.h"
#include "study/control.h"

/* Many short repeats decide sooner than a few long ones, because they also measure the noise. With
 * its warm-up, each cell gets about 24 of them if all stay undecided. */
#define REPEATS_THAT_FIT 36
#define TIME_STEP_NS (500 * NS_PER_MS)
#define MAX_TIME_NS (10 * NS_PER_S)
#define MAX_WARMUP_NS (2 * NS_PER_S)

/* The most boots that each side of a booted control gets, without --budget and with it. */
enum { DEFAULT_CONTROL_BOOTS = 3, MAX_CONTROL_BOOTS = 10 };

void experiment_fit(uint64_t budget_ns, uint64_t measurements, uint64_t *time_ns,
                    uint64_t *warmup_ns)
{
    uint64_t steps = budget_ns / measurements / REPEATS_THAT_FIT / TIME_STEP_NS;
    *time_ns = MIN(MAX(steps, 1) * TIME_STEP_NS, MAX_TIME_NS);
    *warmup_ns = MIN(*time_ns / 2, MAX_WARMUP_NS);
}

typedef struct {
    const Study *study;
    Store *store;
    RepeatsPolicy policy;
    double budget_s;
    double spent_s;  /* this and the next: at the present look */
    double repeat_s; /* the mean time that one repeat of one cell has taken on all targets */
} Experiment;

static double seconds_left(const Experiment *experiment)
{
    return experiment->budget_s - experiment->spent_s;
}

/* The level of every test depends on the number of looks. It is stored before the first of them, so
 * that these runs get the same verdict whenever they are judged again. */
static bool store_budget(Experiment *experiment, GError **error)
{
    const Study *study = experiment->study;
    if (experiment->policy.looks == 0) {
        RepeatsCell cell = {study->repeats * study->boots, experiment->repeat_s};
        experiment->policy.looks = repeats_count_looks(&cell, 1, seconds_left(experiment));
    }
    g_autoptr(json_t) budget =
        json_pack("{sf sI sf}", "seconds", experiment->budget_s, "looks",
                  (json_int_t)experiment->policy.looks, "used_s", experiment->spent_s);
    if (!store_begin(experiment->store, error))
        return false;
    bool ok = true;
    for (guint i = 0; ok && i < study->runs->len; i++) {
        Run *run = study->runs->pdata[i];
        json_object_set(run->plan, "budget", budget);
        ok = !run->id || store_update_run(experiment->store, run, error);
    }
    return store_end(experiment->store, ok, error);
}

static bool load_side(const Experiment *experiment, guint nth, Side *side, GError **error)
{
    const Run *own = experiment->study->runs->pdata[nth];
    Run *run = store_load(experiment->store, own->id, STORE_DETAIL, error);
    if (!run)
        return false;
    *side = (Side){g_strdup(run->label), g_ptr_array_new_with_free_func((GDestroyNotify)run_free)};
    g_ptr_array_add(side->runs, run);
    return true;
}

/* The undecided cells. One cell may have another key on each target, as their drivers may differ.
 */
typedef struct {
    GArray *cells;   /* of RepeatsCell */
    json_t *indexes; /* from each key to its place there */
} Undecided;

static void add_cell(Undecided *undecided, const Row *row, bool wanted, double repeat_s)
{
    g_autofree char *key = cell_key(row->cells[REFERENCE]);
    if (!json_object_get(undecided->indexes, key)) {
        json_object_set_new(undecided->indexes, key, json_integer(undecided->cells->len));
        RepeatsCell cell = {row->cells[CANDIDATE]->repeats->len, repeat_s};
        g_array_append_val(undecided->cells, cell);
    }
    json_t *index = json_object_get(undecided->indexes, key);
    g_autofree char *other_key = cell_key(row->cells[CANDIDATE]);
    json_object_set(undecided->indexes, other_key, index);
    g_array_index(undecided->cells, RepeatsCell, json_integer_value(index)).undecided |= wanted;
}

/* Fills in the Nth run's side, which the comparison borrows. */
static Comparison *judge(const Experiment *experiment, const Side *reference, guint nth,
                         Side *candidate, GError **error)
{
    const Study *study = experiment->study;
    if (!load_side(experiment, nth, candidate, error))
        return NULL;
    if (study->reference &&
        !(candidate->nights = store_nights(experiment->store, candidate->runs->pdata[0],
                                           GATE_NIGHTS, study->needs, error)))
        return NULL;
    return gate_judge(reference, candidate, study->criteria, error);
}

/* A latency that has risen far comes with less work, which rules out a pass. More repeats can still
 * make that a fail. */
static Verdict standing_of(const Comparison *comparison)
{
    bool did_less = (comparison->flaws & (FLAWS_VOIDING | FLAWS_UNDONE)) == 1U << FLAW_LESS_WORK;
    return did_less && comparison->verdict == VERDICT_INVALID ? comparison->by_numbers
                                                              : comparison->verdict;
}

static bool add_candidate(const Experiment *experiment, const Side *reference, guint nth,
                          Undecided *undecided, GError **error)
{
    g_auto(Side) candidate = {0};
    g_autoptr(Comparison) comparison = judge(experiment, reference, nth, &candidate, error);
    if (!comparison)
        return false;
    g_assert(comparison->rule.looks == experiment->policy.looks);
    FOR_EACH_SECTION (section, comparison) {
        for (guint i = 0, judged = 0; i < section->rows->len; i++) {
            const Row *row = section->rows->pdata[i];
            if (!row->judged)
                continue;
            bool wanted = repeats_is_undecided(&section->judgement, judged++,
                                               standing_of(comparison), &comparison->rule);
            if (match_family(row->cells[CANDIDATE]) == FAMILY_DATABASE)
                add_cell(undecided, row, wanted, experiment->repeat_s);
        }
    }
    return true;
}

static bool find_undecided(const Experiment *experiment, Undecided *undecided, GError **error)
{
    const Side *reference = experiment->study->reference;
    g_auto(Side) first = {0};
    if (!reference && !load_side(experiment, 0, &first, error))
        return false;
    for (guint i = reference && !experiment->study->control ? 0 : 1;
         i < experiment->study->runs->len; i++)
        if (!add_candidate(experiment, reference ? reference : &first, i, undecided, error))
            return false;
    return true;
}

static void tell_of_step(const GArray *cells, double left_s)
{
    guint count = 0;
    for (guint i = 0; i < cells->len; i++)
        count += g_array_index(cells, RepeatsCell, i).more > 0;
    notice_say("undecided: %u of %u cells, with %s of the budget left", count, cells->len,
               units_duration((uint64_t)(left_s * NS_PER_S)).text);
}

/* Fills `rounds` as Schedule.rounds_of_cell. */
static bool look(Experiment *experiment, GHashTable *rounds, GError **error)
{
    g_autoptr(GArray) cells = g_array_new(false, false, sizeof(RepeatsCell));
    g_autoptr(json_t) indexes = json_object();
    if (!store_budget(experiment, error) ||
        !find_undecided(experiment, &(Undecided){cells, indexes}, error))
        return false;
    if (cells->len == 0 || !repeats_choose(&experiment->policy, (RepeatsCell *)(void *)cells->data,
                                           cells->len, seconds_left(experiment)))
        return true;
    tell_of_step(cells, seconds_left(experiment));
    FOR_EACH_MEMBER (key, index, indexes) {
        const RepeatsCell *cell = &g_array_index(cells, RepeatsCell, json_integer_value(index));
        if (cell->more > 0)
            g_hash_table_insert(rounds, g_strdup(key),
                                GUINT_TO_POINTER(cell->repeats + cell->more));
    }
    return true;
}

bool experiment_run(const Study *study, Schedule *schedule, uint64_t start_ns, GError **error)
{
    Experiment experiment = {study, schedule->store, .budget_s = clock_seconds(study->budget_ns)};
    bool ok = true;
    for (uint64_t before = UINT64_MAX; ok && schedule->measured != before;) {
        before = schedule->measured;
        uint64_t repeat_ns = 1;
        for (guint i = 0; i < study->targets->len; i++)
            repeat_ns += work_repeat_ns(study->works->pdata[i]);
        experiment.repeat_s = clock_seconds(repeat_ns);
        experiment.spent_s = clock_seconds(clock_now_ns() - start_ns);

        /* Only now is it known how long loading and a repeat take. */
        const Work *first = study->works->pdata[0];
        if (experiment.budget_s == 0)
            experiment.budget_s = ceil(
                experiment.spent_s + REPEATS_CHECK_MORE * experiment.repeat_s * first->cells->len);
        schedule->deadline_ns = start_ns + (uint64_t)(experiment.budget_s * NS_PER_S);
        g_autoptr(GHashTable) rounds = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        schedule->rounds_of_cell = rounds;
        ok = look(&experiment, rounds, error) && schedule_run(schedule, error);
        schedule->rounds_of_cell = NULL;
    }
    return ok;
}

/* The candidate has its first boot. `*wants` says whether both sides should have one more. */
static bool wants_boot(Experiment *experiment, bool *wants, GError **error)
{
    const Study *study = experiment->study;
    g_auto(Side) candidate = {0};
    g_autoptr(Comparison) comparison =
        store_budget(experiment, error) ? judge(experiment, study->reference, 1, &candidate, error)
                                        : NULL;
    /* A fail against the stored reference may be the host's drift. */
    *wants =
        comparison && (comparison->verdict == VERDICT_INCONCLUSIVE ||
                       (comparison->verdict == VERDICT_FAIL && comparison->basis != BASIS_CONTROL));
    return comparison != NULL;
}

bool experiment_boot_control(Study *study, Schedule *schedule, BootsMeasure measure, GError **error)
{
    uint64_t start_ns = clock_now_ns();
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    for (guint i = 0; i < study->works->len; i++)
        if (((Work *)study->works->pdata[i])->target != study->control)
            g_ptr_array_add(own, study->works->pdata[i]);
    schedule->works = own;
    bool ok = measure(schedule, error), wants = true;
    schedule->works = study->works;

    guint most = study->budget_ns ? MAX_CONTROL_BOOTS : DEFAULT_CONTROL_BOOTS;
    double step_s = clock_seconds(clock_now_ns() - start_ns);
    Experiment experiment = {study, schedule->store, {.looks = most + 1}};
    for (guint boots = 0; ok; boots++) {
        double before_s = experiment.spent_s;
        experiment.spent_s = clock_seconds(clock_now_ns() - start_ns);
        step_s = boots ? experiment.spent_s - before_s : step_s;
        experiment.budget_s =
            study->budget_ns ? clock_seconds(study->budget_ns) : ceil(experiment.spent_s);
        ok = wants_boot(&experiment, &wants, error);
        if (!wants || boots == most || (study->budget_ns && step_s > seconds_left(&experiment)))
            break;
        schedule->boots = study->boots += boots > 0;
        ok = measure(schedule, error);
    }
    return ok;
}
