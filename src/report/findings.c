#include "analysis/differences.h"
#include "report/findings_private.h"

#include <inttypes.h>
#include <string.h>

void findings_say(GPtrArray *lines, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_ptr_array_add(lines, g_strdup_vprintf(format, values));
    va_end(values);
}

static PercentChange change_of(double ratio, const Grading *grading, bool higher_is_better)
{
    double pct = verdict_percent(-log(ratio), higher_is_better);
    if (isnan(grading->low))
        return (PercentChange){pct, NAN, NAN};
    double one = verdict_percent(grading->low, higher_is_better);
    double other = verdict_percent(grading->high, higher_is_better);

    /* Rounding must not put the change outside an interval of no width. */
    return (PercentChange){pct, fmin(pct, fmin(one, other)), fmax(pct, fmax(one, other))};
}

PercentChange findings_row_change(const Row *row)
{
    return change_of(row->ratio, &row->evidence.grading, row->evidence.samples.higher_is_better);
}

PercentChange findings_all_change(const MetricRows *section)
{
    return change_of(section->geomean_ratio, &section->judgement.all, section->higher_is_better);
}

bool findings_has_interval(PercentChange change)
{
    return isfinite(change.low_pct) && isfinite(change.high_pct);
}

json_t *findings_interval_json(PercentChange change)
{
    return findings_has_interval(change) ? json_pack("[ff]", change.low_pct, change.high_pct)
                                         : json_null();
}

const char *findings_grade_text(const Grading *grading)
{
    return grading->faster          ? "faster"
           : grading->likely_slower ? "likely slower"
                                    : grade_names[grading->grade];
}

const char *findings_grade_sign(const Grading *grading)
{
    return grading->grade == GRADE_SLOWER ? " ▼" : grading->grade == GRADE_UNCLEAR ? " ?" : "";
}

char *findings_row_label(const Row *row)
{
    g_autofree char *label = metric_label(row->metric, row->cells[REFERENCE]);
    return row->kind ? g_strdup_printf("%s of '%s'", label, row->kind) : g_steal_pointer(&label);
}

char *findings_shared_label(const GPtrArray *rows)
{
    const Row *first = rows->pdata[0];
    g_autofree char *label = findings_row_label(first);
    for (guint i = 1; i < rows->len; i++) {
        const Row *row = rows->pdata[i];
        g_autofree char *own = findings_row_label(row);
        if (!g_str_equal(own, label) ||
            row->evidence.samples.higher_is_better != first->evidence.samples.higher_is_better)
            return NULL;
    }
    return g_steal_pointer(&label);
}

char *findings_name_cells(const Findings *findings, const Cell *first, guint count)
{
    g_autofree char *name = identity_name(findings->identity, first);
    if (count == 1)
        return g_steal_pointer(&name);
    return g_strdup_printf("%u cells (first: %s)", count, name);
}

char *findings_bound_figure(const Requirement *requirement)
{
    g_autofree char *label = metric_label(requirement->bound.metric, requirement->cell);
    if (isnan(requirement->value))
        return g_strdup_printf("%s is unknown", label);
    return g_strdup_printf("%s is %.*f", label, table_decimals(requirement->value),
                           requirement->value);
}

/* After the reasons why it is invalid, as the headline quotes the first. */
static void say_verdict(Findings *findings)
{
    const GArray *rows = findings->requirements->rows;
    const Requirement *first = NULL;
    guint count = 0;
    for (guint i = 0; i < rows->len; i++)
        if (g_array_index(rows, Requirement, i).verdict == VERDICT_FAIL && count++ == 0)
            first = &g_array_index(rows, Requirement, i);
    g_autofree char *name = first ? identity_name(findings->identity, first->cell) : NULL;
    g_autofree char *figure = first ? findings_bound_figure(first) : NULL;
    g_autofree char *broken =
        first ? g_strdup_printf("%s in %s, where %s", first->bound.text, name, figure) : NULL;
    findings_say_headline(findings, broken);
    if (broken && !strstr(findings->headline, broken))
        findings_say(findings->reasons, "It breaks %s.", broken);
    if (count > 1)
        findings_say(findings->reasons, "That is the first of %u broken bounds.", count);
}

static const char *server_name(const Comparison *comparison, int side)
{
    const char *product = json_get_text(run_set_newest(comparison->sets[side])->server, "product");
    return product ? product : ((const Row *)comparison->rows->pdata[0])->cells[side]->driver;
}

static bool has_two_drivers(const Comparison *comparison)
{
    const Cell *const *cells = ((const Row *)comparison->rows->pdata[0])->cells;
    return cells[REFERENCE]->driver && cells[CANDIDATE]->driver &&
           !g_str_equal(cells[REFERENCE]->driver, cells[CANDIDATE]->driver);
}

static void say_why_invalid(const Findings *findings)
{
    const Comparison *comparison = findings->comparison;
    if (has_two_drivers(comparison)) {
        findings_say(findings->reasons,
                     "The servers differ (%s and %s): the figures can be compared, but there is no "
                     "pass or fail.",
                     server_name(comparison, REFERENCE), server_name(comparison, CANDIDATE));
        return;
    }
    if (comparison->missing->len) {
        g_autofree char *cells =
            findings_name_cells(findings, comparison->missing->pdata[0], comparison->missing->len);
        findings_say(findings->reasons,
                     "%s lacks %s: measure the reference's whole plan with `run --like`.",
                     comparison->names[CANDIDATE], cells);
    }
    g_autofree char *load = differences_names(comparison->differences, DIFFERENCE_LOAD);
    if (*load)
        findings_say(findings->reasons,
                     "The sides did different work (%s): measure the reference's plan with `run "
                     "--like`, on data that was prepared as the reference's was.",
                     load);
}

static bool is_one_boot(const GPtrArray *runs)
{
    const char *first = NULL;
    FOR_EACH (const Run, run, runs) {
        const char *boot = json_get_text(run_host_facts(run), "boot_id");
        if (!boot || (first && !g_str_equal(first, boot)))
            return false;
        first = boot;
    }
    return true;
}

static void say_how_judged(const Findings *findings)
{
    const Comparison *comparison = findings->comparison;
    const Judgement *judgement = &comparison->sections[0].judgement;
    const guint *boots = comparison->pairing.boots;
    if (judgement->single)
        findings_say(findings->notes,
                     "With one repeat a side, the all-cells row decides alone, except that a cell "
                     "which lost more than the tolerance prevents a pass.");
    if (comparison->rule.paired) {
        if (!judgement->single)
            findings_say(findings->notes,
                         "The runs took turns, so their repeats are compared in pairs.");
    } else if (comparison->rule.boot_noise_given) {
        findings_say(findings->notes,
                     "The intervals allow for a shift of %g%% between boots (--boot-noise).",
                     100 * comparison->rule.boot_noise);
    } else if (judgement->all.boots_assumed) {
        findings_say(findings->notes, "With one run a side, a reboot alone could hide or explain "
                                      "a change of a few percent.");
    } else if (judgement->count > 0) {
        findings_say(findings->notes,
                     "The intervals allow for a shift of %.1f%% between runs or boots, estimated "
                     "from %u of them for the reference and %u for the candidate.",
                     100 * judgement->boot_noise, boots[REFERENCE] + comparison->borrowed_nights,
                     boots[CANDIDATE]);
        if (!comparison->borrowed_nights &&
            comparison->sets[REFERENCE]->runs->len == boots[REFERENCE] &&
            comparison->sets[CANDIDATE]->runs->len == boots[CANDIDATE] &&
            (boots[REFERENCE] == 1 || is_one_boot(comparison->sets[REFERENCE]->runs)) &&
            (boots[CANDIDATE] == 1 || is_one_boot(comparison->sets[CANDIDATE]->runs)))
            findings_say(findings->notes, "Each side's runs are all from one boot, so a reboot "
                                          "alone could explain a small change.");
    }
}

static void say_incomplete(GPtrArray *lines, const RunSet *set)
{
    FOR_EACH (const Run, run, set->runs)
        if (!run->complete)
            findings_say(lines,
                         "Run %" PRId64 " is incomplete: measure it again, or finish it with "
                         "`loadline run --resume %" PRId64 "`.",
                         run->id, run->id);
}

static void say_if_mixed(const Findings *findings)
{
    RunSet *const *sets = findings->comparison->sets;
    char *versions = mixed_versions(sets[REFERENCE]->runs, sets[CANDIDATE]->runs);
    if (versions)
        g_ptr_array_add(findings->warnings, versions);
    for (int side = 0; side < SIDES; side++) {
        g_autofree char *mixed = mixed_describe(sets[side]->runs, MIXED_ANY);
        if (mixed)
            findings_say(findings->warnings, "%s pools runs that were not measured alike: %s.",
                         findings->comparison->names[side], mixed);
    }
}

static void say_warnings(const Findings *findings)
{
    const Comparison *comparison = findings->comparison;
    g_autofree char *setup = differences_names(comparison->differences, DIFFERENCE_SETUP);
    g_autofree char *kernel = differences_names(comparison->differences, DIFFERENCE_KERNEL);
    if (*setup && *kernel && !has_two_drivers(comparison))
        findings_say(findings->warnings, "More than the kernel differs: %s.", setup);
    say_incomplete(findings->warnings, comparison->sets[REFERENCE]);
}

static const char *kernel_of(const RunSet *set)
{
    const char *kernel = run_kernel(run_set_newest(set));
    return kernel ? kernel : "unknown";
}

static char *describe_side(const char *name, const RunSet *set, bool with_kernel)
{
    const Run *run = run_set_newest(set);
    GString *text = g_string_new(name);
    if (set->runs->len == 1)
        g_string_append_printf(text, " (run %" PRId64, run->id);
    else
        g_string_append_printf(text, " (%u runs", set->runs->len);
    if (with_kernel)
        g_string_append_printf(text, ", kernel %s", kernel_of(set));
    if (run_emulated_patch(run))
        g_string_append_printf(text, ", emulated patch %s", run_emulated_patch(run));
    g_string_append(text, run_is_emulated(run) ? ", under software emulation)" : ")");
    return g_string_free(text, false);
}

/* A kernel that the sides share is named once. */
static char *describe_sides(const Comparison *comparison)
{
    RunSet *const *sets = comparison->sets;
    bool differs = !g_str_equal(kernel_of(sets[REFERENCE]), kernel_of(sets[CANDIDATE]));
    g_autofree char *before = describe_side(comparison->names[REFERENCE], sets[REFERENCE], differs);
    g_autofree char *after = describe_side(comparison->names[CANDIDATE], sets[CANDIDATE], differs);
    const char *shared = differs ? NULL : run_kernel(run_set_newest(sets[REFERENCE]));
    return g_strconcat(after, " against ", before, shared ? ", both on kernel " : NULL, shared,
                       NULL);
}

static Findings *findings_begin(const char *candidate, const RunSet *named,
                                const Requirements *requirements, Verdict verdict)
{
    Findings *findings = g_new(Findings, 1);
    *findings = (Findings){
        .requirements = requirements,
        .candidate = candidate,
        .verdict = verdict,
        .identity = identity_new(named->cells),
        .details = g_ptr_array_new_with_free_func(g_free),
        .reasons = g_ptr_array_new_with_free_func(g_free),
        .warnings = g_ptr_array_new_with_free_func(g_free),
        .notes = g_ptr_array_new_with_free_func(g_free),
    };
    return findings;
}

Findings *findings_new(const Comparison *comparison)
{
    Findings *findings = findings_begin(comparison->names[CANDIDATE], comparison->sets[REFERENCE],
                                        &comparison->requirements, comparison->verdict);
    findings->comparison = comparison;
    findings->title = describe_sides(comparison);
    say_incomplete(findings->reasons, comparison->sets[CANDIDATE]);
    say_why_invalid(findings);
    say_warnings(findings);
    say_if_mixed(findings);
    findings_say_flaws(findings);
    say_verdict(findings);
    findings->has_two_servers = has_two_drivers(comparison);
    findings_say_gate(findings);
    if (comparison->verdict == VERDICT_INCONCLUSIVE)
        findings_say_what_would_decide(findings);
    findings_say_probes(findings);
    say_how_judged(findings);
    return findings;
}

Findings *findings_of_bounds(const char *name, const RunSet *set, const Requirements *requirements)
{
    Findings *findings = findings_begin(name, set, requirements, requirements->verdict);
    findings->title = describe_side(name, set, true);
    say_incomplete(findings->reasons, set);
    findings_say_flaws(findings);
    say_verdict(findings);
    return findings;
}

void findings_free(Findings *findings)
{
    if (!findings)
        return;
    identity_free(findings->identity);
    g_free(findings->headline);
    g_free(findings->title);
    g_ptr_array_unref(findings->details);
    g_ptr_array_unref(findings->reasons);
    g_ptr_array_unref(findings->warnings);
    g_ptr_array_unref(findings->notes);
    g_free(findings);
}

GPtrArray *findings_of_each(const GPtrArray *comparisons)
{
    GPtrArray *all = g_ptr_array_new_with_free_func((GDestroyNotify)findings_free);
    for (guint i = 0; i < comparisons->len; i++)
        g_ptr_array_add(all, findings_new(comparisons->pdata[i]));
    return all;
}
