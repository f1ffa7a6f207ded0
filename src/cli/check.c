#include "analysis/match.h"
#include "base/notice.h"
#include "cli/compare.h"
#include "cli/sides.h"
#include "report/comparison_tables.h"
#include "study/control.h"
#include "study/repeats.h"
#include "target/axis.h"
#include "work/preflight.h"

#include <inttypes.h>
#include <stdio.h>

#define MIN_PASS_CHANCE 0.5
#define MANY_REPEATS 100 /* as a budget may give a cell */

/* What `git bisect run` takes for "skip this commit" and for "stop". */
enum { BISECT_SKIP = 125, BISECT_STOP = 128 };

static const Option bisect_options[] = {
    {"bisect", NULL, "exit as `git bisect run` expects: 0 good, 1 bad, 125 skip, 128 stop",
     .group = "Verdict"},
    {0},
};

static const Option control_options[] = {
    {"no-control", NULL, "do not measure the reference's sandbox or guest again beside the URL",
     .group = "Verdict"},
    {0},
};

static const Status verdict_statuses[] = {
    [VERDICT_PASS] = STATUS_OK,
    [VERDICT_FAIL] = STATUS_REGRESSION,
    [VERDICT_INCONCLUSIVE] = STATUS_INCONCLUSIVE,
    [VERDICT_INVALID] = STATUS_FAILED,
};

/* Of several comparisons, the gravest verdict counts. */
static Status finish(const Arguments *arguments, const GPtrArray *comparisons)
{
    compare_print(arguments, comparisons, true);
    static const Verdict gravest[] = {VERDICT_INVALID, VERDICT_FAIL, VERDICT_INCONCLUSIVE};
    for (size_t v = 0; v < G_N_ELEMENTS(gravest); v++)
        FOR_EACH (const Comparison, comparison, comparisons)
            if (comparison->verdict == gravest[v])
                return verdict_statuses[gravest[v]];
    return verdict_statuses[VERDICT_PASS];
}

/* A flag that would be ignored is refused, as its user expects it to do something. */
static bool refuse_measuring_flags(const Arguments *arguments, GError **error)
{
    const Option *const tables[] = {study_host_options, command_interval_options,
                                    plan_load_options,  study_budget_options,
                                    control_options,    NULL};
    FOR_EACH_OPTION (option, tables)
        if (flags_has(arguments->flags, option->name))
            return error_usage(error, "--%s is for measuring a URL, and '%s' is a stored run",
                               option->name, arguments->words[arguments->word_count - 1]);
    return true;
}

static Status check_stored(const Arguments *arguments, Store *store, Criteria criteria,
                           GError **error)
{
    if (!refuse_measuring_flags(arguments, error))
        return STATUS_USAGE;
    g_autoptr(GArray) sides = sides_load(arguments, store, arguments->words, arguments->word_count,
                                         compare_needs(&criteria), error);
    g_autoptr(GPtrArray) comparisons = sides ? compare_sides(sides, criteria, error) : NULL;
    if (!comparisons || !sides_refuse_mixed(arguments, sides, error))
        return STATUS_FAILED;
    RunSet *const *sets = ((const Comparison *)comparisons->pdata[0])->sets;
    if (flags_has(arguments->flags, "across") ||
        run_set_newest(sets[REFERENCE])->id != run_set_newest(sets[CANDIDATE])->id)
        return finish(arguments, comparisons);
    error_failed(error,
                 "'%s' and '%s' name the same runs, and a run cannot be judged against itself: "
                 "name the candidate by its id or as 'latest'",
                 arguments->words[REFERENCE], arguments->words[CANDIDATE]);
    return STATUS_FAILED;
}

static bool check_cells_match(const Study *study, const GPtrArray *cells, GError **error)
{
    const Work *work = study->works->pdata[0];
    g_autoptr(GPtrArray) matches = match_cells(cells, work->cells, NULL);
    for (guint i = 0; i < matches->len; i++)
        if (matches->pdata[i])
            return true;
    const Cell *stored = cells->pdata[0], *planned = work->cells->pdata[0];
    if (stored->require && planned->require && !g_str_equal(stored->require, planned->require))
        return error_usage(error,
                           "--require: %s holds the highest rates that meet '%s', and those that "
                           "meet '%s' cannot be compared with them: leave out --require, or "
                           "measure a new reference",
                           study->reference->name, stored->require, planned->require);
    return error_usage(error,
                       "with these flags, the run would have no cell in common with %s: leave out "
                       "those that change its plan",
                       study->reference->name);
}

/* Compares the reference with itself. This finds its own faults before hours of measuring, such as
 * runs that cannot be pooled or a metric that it lacks. */
static bool examine_reference(const Study *study, GError **error)
{
    Criteria criteria = study->criteria;
    criteria.bounds.count = 0;
    g_autoptr(Comparison) own = comparison_new(study->reference, study->reference, criteria, error);
    if (!own || !check_cells_match(study, own->sets[REFERENCE]->cells, error))
        return false;
    if (study->control)
        return true;
    g_autoptr(Findings) findings = findings_new(own);
    for (guint i = 0; own->verdict == VERDICT_INVALID && i < findings->reasons->len; i++)
        notice_warn("no candidate can pass %s this reference. %s",
                    own->flaws & FLAWS_UNDONE ? "if it behaves like" : "against",
                    (const char *)findings->reasons->pdata[i]);
    own->rule.looks = 1;
    double chance = comparison_pass_chance(
        own, study->budget_ns ? MANY_REPEATS : study->repeats * study->boots + REPEATS_CHECK_MORE);
    if (isnan(chance))
        notice_warn("the reference has one repeat of a cell, so its spread is unknown and a pass "
                    "unlikely: measure it with --repeat 10");
    else if (chance < MIN_PASS_CHANCE)
        notice_warn("the reference's own spread makes a pass unlikely (about %.0f%% if nothing "
                    "changed): add runs to its label with `run --like`, or raise --tolerance",
                    100 * chance);
    return true;
}

/* The newest run that holds a plan. */
static const Run *find_plan(const Side *reference, GError **error)
{
    for (guint i = reference->runs->len; i-- > 0;) {
        const Run *run = reference->runs->pdata[i];
        if (json_array_size(json_object_get(run->plan, "scenarios")) > 0)
            return run;
    }
    error_usage(error,
                "%s holds no plan to repeat on a server, as it was not made by `loadline run`: "
                "measure the candidate first, then check the stored run",
                reference->name);
    return NULL;
}

/* Takes the hook for the reference's kernel out of the flags. NULL if there is none. */
static char *take_control_boot(json_t *flags, const char *reference)
{
    g_autofree char *prefix = g_strconcat(reference, "=", NULL);
    json_t *hooks = json_object_get(flags, "boot"), *hook;
    size_t i;
    json_array_foreach (hooks, i, hook) {
        if (!g_str_has_prefix(json_string_value(hook), prefix) ||
            json_string_length(hook) == strlen(prefix))
            continue;
        char *command = g_strdup(json_string_value(hook) + strlen(prefix));
        json_array_remove(hooks, i);
        return command;
    }
    return NULL;
}

/* A control would take on a setting that the command gives the server. A host that --boot reboots
 * cannot be up beside a sandbox. */
static bool wants_control(const json_t *flags, const Run *reference, bool is_booted)
{
    for (const AxisOps *const *kind = axis_kinds; *kind; kind++)
        if (flags_has(flags, (*kind)->flag))
            return false;
    return !flags_has(flags, "no-control") &&
           (is_booted || (control_url(reference) && !flags_has(flags, "boot")));
}

/* Returns the runs, of which the last is the candidate. */
static GPtrArray *measure(StudyRequest request, Store *store, GError **error)
{
    g_autoptr(GError) problem = NULL;
    g_autoptr(Study) study = study_parse(&request, &problem);
    GPtrArray *runs =
        study && examine_reference(study, &problem) ? study_measure(study, store, &problem) : NULL;
    if (runs)
        return runs;
    if (request.with_control && !request.control_boot && (!study || study->control_failed)) {
        g_clear_pointer(&study, study_free);
        request.with_control = false;

        /* A mistake in the command is not the control's fault. */
        if (!(study = study_parse(&request, error)))
            return NULL;
        g_clear_pointer(&study, study_free);
        notice_warn("the reference cannot be had as a control, so the stored runs decide: %s",
                    problem->message);
        return measure(request, store, error);
    }
    g_propagate_error(error, g_steal_pointer(&problem));

    /* The kernel has booted, and what went wrong after that may be its own doing. */
    if (study && preflight_has_reached(study_target(study, study->targets->len - 1)))
        kernel_mark_error(error);
    return NULL;
}

/* For `history`, which cannot know the flags that each night was judged with. */
static bool store_verdict(Store *store, Run *run, const Comparison *comparison, GError **error)
{
    json_object_set_new(run->plan, "check",
                        json_pack("{so ss}", "reference", json_text(comparison->names[REFERENCE]),
                                  "verdict", verdict_names[comparison->verdict]));
    return store_update_run(store, run, error);
}

static Status check_url(const Arguments *arguments, Store *store, Criteria criteria, GError **error)
{
    g_autoptr(GArray) sides =
        sides_load_each(store, arguments->words, 1, compare_needs(&criteria), error);
    if (!sides)
        return STATUS_USAGE;
    const Side *reference = &g_array_index(sides, Side, REFERENCE);
    const Run *like = find_plan(reference, error);
    if (!like || !sides_refuse_mixed(arguments, sides, error))
        return STATUS_FAILED;
    g_autoptr(json_t) flags = json_deep_copy(arguments->flags);
    g_autofree char *boot = take_control_boot(flags, arguments->words[REFERENCE]);
    StudyRequest request = {
        .flags = flags,
        .urls = arguments->words + CANDIDATE,
        .like = like,
        .reference = reference,
        .with_control = wants_control(flags, like, boot),
        .control_boot = boot,
        .criteria = criteria,
        .needs = criteria_needs(&criteria),
    };
    if (boot && !request.with_control)
        json_object_del(flags, "boot");
    g_autoptr(GPtrArray) runs = measure(request, store, error);
    if (!runs)
        return STATUS_FAILED;
    Run *run = runs->pdata[runs->len - 1];
    if (g_str_equal(run->label, arguments->words[REFERENCE]))
        notice_warn("run %" PRId64 " has the reference's label, so later checks will take it as "
                    "part of the reference: delete it if that is not meant, and use --label",
                    run->id);
    Side candidate = compare_side_of_run(run);
    bool has_nights = sides_load_nights(store, &candidate, compare_needs(&criteria), error);
    g_array_append_val(sides, candidate);
    g_autoptr(GPtrArray) comparisons = has_nights ? compare_sides(sides, criteria, error) : NULL;
    if (!comparisons || !store_verdict(store, run, comparisons->pdata[0], error))
        return STATUS_FAILED;
    return finish(arguments, comparisons);
}

static Status check_bounds(const Arguments *arguments, Criteria criteria, GError **error)
{
    if (criteria.bounds.count == 0 || target_is_url(arguments->words[0])) {
        error_usage(error, "too few arguments: give a reference, or a stored run and --require\n"
                           "usage: loadline check REFERENCE RUN|URL [FLAGS]\n"
                           "       loadline check RUN --require BOUNDS");
        return STATUS_USAGE;
    }
    if (!refuse_measuring_flags(arguments, error))
        return STATUS_USAGE;
    g_autoptr(Store) store = command_open_store(arguments, STORE_READ, error);
    g_auto(Side) side = {0};
    if (!store ||
        !sides_load_one(store, arguments->words[0], compare_needs(&criteria), &side, error))
        return STATUS_FAILED;
    g_autoptr(RunSet) set = run_set_new(side.runs, error);
    g_auto(Requirements) requirements = {0};
    if (!set || !requirements_judge(&requirements, set, &criteria, error))
        return STATUS_FAILED;
    g_autoptr(Findings) findings = findings_of_bounds(side.name, set, &requirements);
    compare_print_bounds(arguments, findings);
    return verdict_statuses[findings->verdict];
}

/* It reads the words itself, as it may be their parsing that failed. */
static void print_failure(char *const *words, const char *message)
{
    const char *format = "";
    for (; *words; words++) {
        if (g_str_equal(*words, "--format") && words[1])
            format = words[1];
        else if (g_str_has_prefix(*words, "--format="))
            format = strchr(*words, '=') + 1;
    }
    if (g_ascii_strcasecmp(format, "junit") == 0) {
        g_autofree char *xml = junit_render_error(message);
        fputs(xml, stdout);
    } else if (g_ascii_strcasecmp(format, "json") == 0) {
        g_autoptr(json_t) json = comparison_error_json(message);
        document_print_json(json);
    }
}

static int exit_status(char *const *words, Status status, const GError *error)
{
    if (!g_strv_contains((const char *const *)words, "--bisect") || status == STATUS_INTERRUPTED)
        return (int)status;
    if (error)
        return error->domain == kernel_error_quark() ? BISECT_SKIP : BISECT_STOP;
    return status == STATUS_OK || status == STATUS_REGRESSION ? (int)status : BISECT_SKIP;
}

static Status run_check(const Arguments *arguments, GError **error)
{
    Criteria criteria;
    if (!criteria_read(arguments->flags, &criteria, error))
        return STATUS_USAGE;
    if (arguments->word_count == 1 && !flags_has(arguments->flags, "across"))
        return check_bounds(arguments, criteria, error);
    if (!sides_check_words(arguments, SIDES, error))
        return STATUS_USAGE;
    bool live = arguments->word_count == SIDES && target_is_url(arguments->words[CANDIDATE]);
    g_autoptr(Store) store = command_open_store(arguments, live ? STORE_WRITE : STORE_READ, error);
    if (!store)
        return STATUS_FAILED;
    return (live ? check_url : check_stored)(arguments, store, criteria, error);
}

const Command command_check = {
    .name = "check",
    .words = "[REFERENCE] RUN|URL",
    .summary = "pass or fail a run or a server against a reference, by exit status",
    .example = "reference mysql://bench@db1/sbtest --label nightly\n"
               "latest --require 'p99<10ms,tps>5000'",
    .details =
        "Given a URL, it first measures that server as the reference was measured, and goes on "
        "with cells that are undecided. A reference that was a sandbox or a guest is measured "
        "again beside it, as a control. Otherwise the earlier runs of the same --label tell a "
        "new loss from the host's drift. It exits 0 for a pass, 1 for a fail, 2 for wrong usage, "
        "3 if it cannot judge, and 4 if the result is inconclusive.",
    .common = "tolerance budget label ignore server-shell require format",
    .min_words = 1,
    .max_words = SIDES,
    .options = {compare_criteria_options, compare_bound_options, study_budget_options,
                control_options, sides_gate_options, bisect_options, compare_column_options,
                study_host_options, plan_load_options, explain_options, command_interval_options},
    .formats = COMMAND_FORMATS | 1U << FORMAT_JUNIT,
    .takes_sandboxes = true,
    .run = run_check,
    .print_failure = print_failure,
    .exit_status = exit_status,
};
