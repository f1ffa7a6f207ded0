#include "study/experiment.h"

#include "analysis/match.h"
#include "base/clock.h"
#include "base/notice.h"
#include "base/units.h"

/* Many short repeats decide sooner than a few long ones, because they also measure the noise. With
 * its warm-up, each cell gets about 24 of them if all stay undecided. */
#define REPEATS_THAT_FIT 36
#define TIME_STEP_NS (500 * NS_PER_MS)
#define MAX_TIME_NS (10 * NS_PER_S)
#define MAX_WARMUP_NS (2 * NS_PER_S)

void experiment_fit(uint64_t budget_ns, uint64_t measurements, uint64_t *time_ns,
                    uint64_t *warmup_ns)
{
    uint64_t steps = budget_ns / measurements / REPEATS_THAT_FIT / TIME_STEP_NS;
    *time_ns = MIN(MAX(steps, 1) * TIME_STEP_NS, MAX_TIME_NS);
    *warmup_ns = MIN(*time_ns / 2, MAX_WARMUP_NS);
}

static double seconds_left(const Experiment *experiment, const SweepStep *step)
{
    return clock_seconds(experiment->budget_ns) - clock_seconds(step->spent_ns);
}

/* The level of every test depends on the number of looks. It is stored before the first of them, so
 * that these runs get the same verdict whenever they are judged again. */
static bool store_budget(Experiment *experiment, const SweepStep *step, GError **error)
{
    const GPtrArray *targets = experiment->sweep->targets;
    if (experiment->policy.looks == 0) {
        RepeatsCell cell = {(uint32_t)plan_repeats(((const Target *)targets->pdata[0])->plan),
                            clock_seconds(MAX(step->repeat_ns, 1))};
        experiment->policy.looks = repeats_count_looks(&cell, 1, seconds_left(experiment, step));
    }
    g_autoptr(json_t) budget =
        json_pack("{sf sI sf}", "seconds", clock_seconds(experiment->budget_ns), "looks",
                  (json_int_t)experiment->policy.looks, "used_s", clock_seconds(step->spent_ns));
    Store *store = experiment->sweep->store;
    if (!store_begin(store, error))
        return false;
    bool ok = true;
    for (guint i = 0; ok && i < targets->len; i++) {
        Run *run = ((const Target *)targets->pdata[i])->run;
        json_object_set(run->plan, "budget", budget);
        ok = store_update_run(store, run, error);
    }
    return store_end(store, ok, error);
}

/* The same figures that a later `check` of these runs would load. */
static bool load_side(const Experiment *experiment, const Run *figures, Side *side, GError **error)
{
    bool detail = experiment->criteria.kind || flaws_need_detail(figures);
    Run *run = store_load(experiment->sweep->store, figures->id,
                          detail ? STORE_DETAIL : STORE_FIGURES, error);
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

static bool add_candidate(const Experiment *experiment, const Side *reference, const Run *run,
                          double repeat_s, Undecided *undecided, GError **error)
{
    g_auto(Side) candidate = {0};
    if (!load_side(experiment, run, &candidate, error))
        return false;
    g_autoptr(Comparison) comparison =
        comparison_new(reference, &candidate, experiment->criteria, error);
    if (!comparison)
        return false;
    g_assert(comparison->rule.looks == experiment->policy.looks);
    FOR_EACH_SECTION (section, comparison) {
        for (guint i = 0, judged = 0; i < section->rows->len; i++) {
            const Row *row = section->rows->pdata[i];
            if (!row->judged)
                continue;
            bool wanted = repeats_is_undecided(&section->judgement, judged++, comparison->verdict,
                                               &comparison->rule);
            if (match_family(row->cells[CANDIDATE]) == FAMILY_DATABASE)
                add_cell(undecided, row, wanted, repeat_s);
        }
    }
    return true;
}

static bool find_undecided(const Experiment *experiment, const SweepStep *step,
                           Undecided *undecided, GError **error)
{
    g_auto(Side) first = {0};
    if (!experiment->reference && !load_side(experiment, step->runs->pdata[0], &first, error))
        return false;
    for (guint i = experiment->reference ? 0 : 1; i < step->runs->len; i++)
        if (!add_candidate(experiment, experiment->reference ? experiment->reference : &first,
                           step->runs->pdata[i], clock_seconds(MAX(step->repeat_ns, 1)), undecided,
                           error))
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

static bool next_step(void *data, SweepStep *step, GError **error)
{
    Experiment *experiment = data;
    g_autoptr(GArray) cells = g_array_new(false, false, sizeof(RepeatsCell));
    g_autoptr(json_t) indexes = json_object();
    if ((experiment->budget_ns && !store_budget(experiment, step, error)) ||
        !find_undecided(experiment, step, &(Undecided){cells, indexes}, error))
        return false;
    double left_s = seconds_left(experiment, step);
    if (cells->len == 0 || !repeats_choose(&experiment->policy, (RepeatsCell *)(void *)cells->data,
                                           cells->len, left_s))
        return true;
    if (experiment->budget_ns)
        tell_of_step(cells, left_s);
    const char *key;
    const json_t *index;
    json_object_foreach (indexes, key, index) {
        const RepeatsCell *cell = &g_array_index(cells, RepeatsCell, json_integer_value(index));
        if (cell->more > 0)
            g_hash_table_insert(step->repeats, g_strdup(key),
                                GUINT_TO_POINTER(cell->repeats + cell->more));
    }
    step->within_ns = experiment->budget_ns;
    return true;
}

void experiment_attach(Experiment *experiment, Sweep *sweep)
{
    experiment->sweep = sweep;
    sweep->next_step = next_step;
    sweep->next_step_data = experiment;
}
