#include "analysis/gate.h"

#include "analysis/busy.h"
#include "analysis/differences.h"
#include "host/kernel_build.h"

enum {
    ENOUGH_REFERENCE_RUNS = 5, /* unchanged nights make up for those that a reference lacks */
    BLOCKED_NIGHTS = 7, /* how many nights, tonight's included, show a cell to be too noisy */
    MIN_BLOCKED = 3,
};

struct Gate {
    const Side *reference;
    GPtrArray *runs;
    Criteria criteria;
    GHashTable *nights[2]; /* from a Run to its Comparison or NULL, without and with controls */
};

Gate *gate_new(const Side *reference, const GPtrArray *runs, Criteria criteria)
{
    Gate *gate = g_new(Gate, 1);
    *gate =
        (Gate){reference, runs ? g_ptr_array_ref((GPtrArray *)runs) : g_ptr_array_new(), criteria};
    for (size_t i = 0; i < G_N_ELEMENTS(gate->nights); i++)
        gate->nights[i] = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)comparison_free);
    return gate;
}

void gate_free(Gate *gate)
{
    if (!gate)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(gate->nights); i++)
        g_hash_table_unref(gate->nights[i]);
    g_ptr_array_unref(gate->runs);
    g_free(gate);
}

bool side_has_run(const Side *side, const Run *run)
{
    for (guint i = 0; i < side->runs->len; i++)
        if (((const Run *)side->runs->pdata[i])->id == run->id)
            return true;
    return false;
}

static GPtrArray *alone(const Run *run)
{
    GPtrArray *runs = g_ptr_array_new();
    g_ptr_array_add(runs, (void *)run);
    return runs;
}

static const Run *find_control(const Gate *gate, const Run *run)
{
    for (guint i = 0; run->interleaved && i < gate->runs->len; i++) {
        const Run *other = gate->runs->pdata[i];
        if (g_str_equal(other->origin, GATE_CONTROL) && other->id != run->id &&
            g_strcmp0(other->interleaved, run->interleaved) == 0)
            return other;
    }
    return NULL;
}

/* A patched kernel often keeps its release, and even its stamp. So a control must show the
 * reference's build id. Where none was recorded it must have no live patch, and be in the same boot
 * unless loadline has booted it. */
static bool may_be_other_build(const Run *reference, const Run *control)
{
    const json_t *before = run_host_facts(reference), *after = run_host_facts(control);
    const char *was = json_get_text(before, KERNEL_BUILD), *is = json_get_text(after, KERNEL_BUILD);
    if (kernel_build_has_id(was) && kernel_build_has_id(is))
        return false;
    return (kernel_build_is_patched(is) && g_strcmp0(was, is) != 0) ||
           (!json_object_get(control->hosts, "boots") &&
            g_strcmp0(json_get_text(before, "boot_id"), json_get_text(after, "boot_id")) != 0);
}

char *gate_control_fault(const Run *reference, const Run *control)
{
    if (g_strcmp0(json_get_text(reference->server, "url"), json_get_text(control->server, "url")))
        return g_strdup("has another address than the reference");
    if (!run_kernel(reference) || !run_kernel(control) || may_be_other_build(reference, control))
        return g_strdup("is not known to have the reference's kernel");
    const char *image = json_get_text(run_host_facts(reference), "kernel_image");
    if (image && g_strcmp0(image, json_get_text(run_host_facts(control), "kernel_image")) != 0)
        return g_strdup("boots another kernel image than the reference");
    g_autoptr(GPtrArray) differences = differences_of_servers(reference, control);
    const Difference *first = differences->len ? differences->pdata[0] : NULL;
    return first ? g_strdup_printf("differs from the reference in %s ('%s' and not '%s')",
                                   first->name, first->after, first->before)
                 : NULL;
}

/* `drift` is the control against the reference, and NULL if they have no cell in common. */
static char *fault_of_control(const Gate *gate, const Run *control, const Comparison *drift)
{
    g_autofree char *load = drift ? differences_names(drift->differences, DIFFERENCE_LOAD) : NULL;
    if (!drift || *load || drift->missing->len > 0)
        return g_strdup("did other work than the reference");
    const Row *row = drift->rows->pdata[0];
    if (!json_equal(row->cells[REFERENCE]->settings, row->cells[CANDIDATE]->settings))
        return g_strdup("has other settings than the reference");
    RunSet reference = {gate->reference->runs};
    return control->complete ? gate_control_fault(run_set_newest(&reference), control)
                             : g_strdup("is incomplete");
}

/* Against the control, if one is given and it counts, and otherwise against the reference. */
static Comparison *compare_once(const Gate *gate, const Side *candidate, const Run *control,
                                GError **error)
{
    g_autoptr(GPtrArray) runs = alone(control);
    Side stand_in = {gate->reference->name, runs};
    g_autoptr(Comparison) drift =
        control ? comparison_new(gate->reference, &stand_in, gate->criteria, NULL) : NULL;
    g_autofree char *fault = control ? fault_of_control(gate, control, drift) : NULL;
    bool counts = control && !fault;
    Comparison *comparison =
        comparison_new(counts ? &stand_in : gate->reference, candidate, gate->criteria, error);
    if (!comparison)
        return NULL;
    comparison->control_fault = g_steal_pointer(&fault);
    if (counts) {
        comparison->basis = BASIS_CONTROL;
        comparison->drift = g_steal_pointer(&drift);
    }
    return comparison;
}

static const Comparison *night_of(Gate *gate, const Run *run, bool with_control)
{
    void *night;
    if (g_hash_table_lookup_extended(gate->nights[with_control], run, NULL, &night))
        return night;
    g_autoptr(GPtrArray) runs = alone(run);
    night = compare_once(gate, &(Side){run->label, runs},
                         with_control ? find_control(gate, run) : NULL, NULL);
    if (night)
        busy_excuse(night);
    g_hash_table_insert(gate->nights[with_control], (void *)run, night);
    return night;
}

static bool has_same_rows(const Comparison *one, const Comparison *other)
{
    bool same = one->rows->len == other->rows->len && one->section_count == other->section_count;
    for (guint s = 0; same && s < one->section_count; s++)
        same = one->sections[s].evidence->len == other->sections[s].evidence->len;
    return same;
}

/* The runs of the candidate's label that were stored before it, and are not the reference's. */
static GPtrArray *earlier_runs(const Gate *gate, const Run *tonight)
{
    GPtrArray *earlier = g_ptr_array_new();
    FOR_EACH (Run, run, gate->runs)
        if (run->complete && run->id < tonight->id && run->started_us <= tonight->started_us &&
            g_str_equal(run->label, tonight->label) && !side_has_run(gate->reference, run))
            g_ptr_array_add(earlier, run);
    if (earlier->len > GATE_NIGHTS)
        g_ptr_array_remove_range(earlier, 0, earlier->len - GATE_NIGHTS);
    return earlier;
}

/* The last `count` nights that say something about the server, as Comparisons like tonight's. */
static GPtrArray *sound_nights(Gate *gate, const GPtrArray *earlier, const Comparison *tonight,
                               guint count)
{
    GPtrArray *nights = g_ptr_array_new();
    for (guint i = earlier->len; i-- > 0 && nights->len < count;) {
        const Comparison *night =
            night_of(gate, earlier->pdata[i], tonight->basis == BASIS_CONTROL);
        if (night && night->verdict != VERDICT_INVALID && !night->busy[CANDIDATE] &&
            has_same_rows(night, tonight))
            g_ptr_array_insert(nights, 0, (void *)night);
    }
    return nights;
}

static bool is_within_tolerance(const Comparison *night)
{
    FOR_EACH (const Row, row, night->rows) {
        const Grading *grading = &row->evidence.grading;
        if (grading->change < grading->limit)
            return false;
    }
    return true;
}

/* A thin reference lets few nights pass, so it is enough that a night showed no loss beyond the
 * tolerance. That is against the reference alone, so one night cannot vouch for the next. */
static void borrow_unchanged_nights(Comparison *tonight, const GPtrArray *nights)
{
    g_autoptr(GPtrArray) unchanged = g_ptr_array_new();
    FOR_EACH (const Comparison, night, nights)
        if (tonight->pairing.boots[REFERENCE] + unchanged->len < ENOUGH_REFERENCE_RUNS &&
            is_within_tolerance(night) && night->differences->len == 0 &&
            run_kernel(run_set_newest(night->sets[CANDIDATE])))
            g_ptr_array_add(unchanged, (void *)night);
    if (unchanged->len > 0)
        nights_borrow(tonight, unchanged);
}

/* A control rules out drift, so the loss began with the first fail since the last pass. */
static void date_by_verdicts(Comparison *tonight, const GPtrArray *nights)
{
    for (guint n = nights->len; n-- > 0;) {
        const Comparison *night = nights->pdata[n];
        if (night->verdict == VERDICT_PASS)
            return;
        if (night->verdict == VERDICT_FAIL)
            tonight->since = run_set_newest(night->sets[CANDIDATE]);
    }
}

/* The cell whose noise alone keeps a run of several cells from a verdict, or NULL. */
static const Cell *only_unclear_cell(const Comparison *comparison)
{
    const Cell *unclear = NULL;
    bool has_others = false;
    FOR_EACH (const Row, row, comparison->rows) {
        if (!row->judged || row->evidence.grading.grade == GRADE_OK)
            continue;
        Excuse excuse = row->evidence.grading.excuse;
        if (excuse == EXCUSE_BUSY || excuse == EXCUSE_DRIFT ||
            (unclear && unclear != row->cells[CANDIDATE]))
            return NULL;
        unclear = row->cells[CANDIDATE];
    }
    FOR_EACH (const Row, row, comparison->rows)
        has_others |= row->judged && row->cells[CANDIDATE] != unclear;
    return has_others && comparison->verdict == VERDICT_INCONCLUSIVE ? unclear : NULL;
}

static void find_blocker(Comparison *tonight, const GPtrArray *nights)
{
    const Cell *cell = only_unclear_cell(tonight);
    g_autofree char *key = cell ? cell_key(cell) : NULL;
    Blocker blocker = {cell, 1, MIN(nights->len + 1, BLOCKED_NIGHTS)};
    for (guint n = nights->len + 1 - blocker.nights; cell && n < nights->len; n++) {
        const Cell *other = only_unclear_cell(nights->pdata[n]);
        g_autofree char *other_key = other ? cell_key(other) : NULL;
        blocker.blocked += g_strcmp0(key, other_key) == 0;
    }
    if (blocker.blocked >= MIN_BLOCKED && 2 * blocker.blocked > blocker.nights)
        tonight->blocker = blocker;
}

static void judge_with_nights(Gate *gate, Comparison *tonight, const Run *run)
{
    g_autoptr(GPtrArray) earlier = earlier_runs(gate, run);

    /* A pass is not changed by the nights, so one is enough to tell the basis. */
    bool is_open = tonight->verdict == VERDICT_INCONCLUSIVE || tonight->verdict == VERDICT_FAIL;
    g_autoptr(GPtrArray) nights = sound_nights(gate, earlier, tonight, is_open ? GATE_NIGHTS : 1);
    if (tonight->basis != BASIS_CONTROL && nights->len > 0 && !tonight->rule.paired)
        tonight->basis = BASIS_HISTORY;
    if (tonight->basis == BASIS_HISTORY && is_open)
        borrow_unchanged_nights(tonight, nights);
    busy_excuse(tonight);
    if (tonight->by_numbers == VERDICT_FAIL && tonight->verdict == VERDICT_FAIL) {
        tonight->since = run;
        if (tonight->basis == BASIS_HISTORY)
            nights_weigh(tonight, nights);
        else if (tonight->basis == BASIS_CONTROL)
            date_by_verdicts(tonight, nights);
    }
    find_blocker(tonight, nights);
}

Comparison *gate_compare(Gate *gate, const Side *candidate, GError **error)
{
    const Run *run = candidate->runs->pdata[0];
    bool is_night = candidate->runs->len == 1;
    Comparison *comparison =
        compare_once(gate, candidate, is_night ? find_control(gate, run) : NULL, error);
    if (!comparison)
        return NULL;
    if (is_night)
        judge_with_nights(gate, comparison, run);
    else
        busy_excuse(comparison);

    /* What an incomplete run lacks may be what went wrong. */
    for (guint i = 0; i < candidate->runs->len && comparison->verdict != VERDICT_FAIL; i++)
        if (!((const Run *)candidate->runs->pdata[i])->complete)
            comparison->verdict = VERDICT_INVALID;
    return comparison;
}

Comparison *gate_judge(const Side *reference, const Side *candidate, Criteria criteria,
                       GError **error)
{
    g_autoptr(Gate) gate = gate_new(reference, candidate->nights, criteria);
    return gate_compare(gate, candidate, error);
}
