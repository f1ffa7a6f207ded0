/* From a command's flags and words to its targets, with their hooks and plans. */
#include "study/parse.h"

#include "analysis/gate.h"
#include "base/notice.h"
#include "base/units.h"
#include "study/control.h"
#include "study/experiment.h"
#include "target/axis.h"
#include "work/preflight.h"
#include "work/probes.h"

#include <inttypes.h>

const Option study_host_options[] = {
    {"label", "LABEL", "name the run [the version of the server's kernel]", .group = "Plan"},
    {"server-shell", "[LABEL=]CMD",
     "a command that runs a shell on the server's host, such as 'ssh db1' or, for this machine, "
     "'sh -c', so that its kernel and CPU time are recorded",
     0, true, .group = "Server"},
    {"restart", "[LABEL=]CMD",
     "a command that restarts the server: for a setting that needs it, or as that side's build", 0,
     true},
    {"before-repeat", "[LABEL=]CMD", "a command to run here before each repeat's timed window", 0,
     true},
    {"after-repeat", "[LABEL=]CMD", "a command to run here after each repeat's timed window", 0,
     true},
    {"boot", "[LABEL=]CMD", "a command that reboots the server's host into that side's kernel", 0,
     true},
    {0},
};

const Option study_budget_options[] = {
    {"budget", "D",
     "keep measuring cells without a clear verdict, for up to this long in all [for check, time "
     "for 20 more repeats of every cell]",
     .group = "Verdict"},
    {0},
};

typedef struct {
    const StudyRequest *request;
    Study *study;
    json_t *flags;      /* those given, over the stored plan's */
    const Run *like;    /* may be NULL */
    GPtrArray *resumed; /* the run of each target, or NULL */
} Parser;

Study *study_new(const StudyRequest *request)
{
    Study study = {
        .targets = g_ptr_array_new_with_free_func((GDestroyNotify)target_free),
        .plans = g_ptr_array_new_with_free_func((GDestroyNotify)plan_free),
        .works = g_ptr_array_new_with_free_func(work_free),
        .runs = g_ptr_array_new(),
        .boots = 1,
        .reference = request->reference,
        .criteria = request->criteria,
        .needs = request->needs,
        .store_flag = flags_text(request->flags, "store"),
    };
    return g_memdup2(&study, sizeof study);
}

void study_free(Study *study)
{
    g_ptr_array_unref(study->works);
    g_ptr_array_unref(study->runs);
    g_ptr_array_unref(study->targets);
    g_ptr_array_unref(study->plans);
    g_free(study);
}

Run *parse_like(const StudyRequest *request, bool incomplete, GError **error)
{
    const char *selector = flags_text(request->flags, "like");
    g_autoptr(GPtrArray) runs =
        selector ? store_select(request->store, selector, incomplete, STORE_HEADS, error) : NULL;
    return runs ? g_ptr_array_steal_index(runs, runs->len - 1) : NULL;
}

static bool read_targets(const Parser *parser, char *const *urls, GError **error)
{
    GPtrArray *targets = parser->study->targets;
    const char *label = flags_text(parser->flags, "label");
    for (char *const *url = urls; *url; url++) {
        g_autoptr(Target) target = target_new(*url, error);
        if (!target)
            return false;
        if (label && (urls[1] || target->label))
            return error_usage(
                error, "--label names one run: with several URLs, write LABEL=URL for each");
        if (label && !store_check_label(label, error))
            return flags_blame("label", error);
        if (label)
            target->label = g_strdup(label);
        if (target->label && parse_find_labelled(targets, target->label))
            return error_usage(error, "two URLs have the label '%s'", target->label);
        g_ptr_array_add(targets, g_steal_pointer(&target));
    }
    return true;
}

static bool read_hooks(const Parser *parser, GError **error)
{
    const GPtrArray *targets = parser->study->targets;
    if (!parse_hooks(targets, parser->flags, error))
        return false;
    for (guint i = 0; parser->like && i < targets->len; i++)
        if (!parse_stored_hooks(targets->pdata[i],
                                parser->resumed ? parser->resumed->pdata[i] : parser->like,
                                parser->resumed, error))
            return false;
    return true;
}

static bool lay_stored_plan_under(const Parser *parser, GError **error)
{
    const Run *like = parser->like;
    json_t *flags = parser->flags;
    if (!json_object_get(like->plan, "scenarios"))
        return error_usage(error, "run %" PRId64 " (%s) has no plan to repeat: it was made by `%s`",
                           like->id, like->label, like->origin);
    g_autoptr(json_t) stored = json_copy(json_object_get(like->plan, "flags"));
    /* A server that nothing boots can still be measured like a run that had several boots. */
    if (!target_can_reboot(study_target(parser->study, 0)) && !parser->resumed)
        json_object_del(stored, "boots");
    options_lay_under(plan_options, flags, stored);
    /* A plan keeps its bounds only for --rate max, so they are in none of its tables. */
    if (flags_has(stored, "require") && !flags_has(flags, "require"))
        json_object_set(flags, "require", json_object_get(stored, "require"));
    return true;
}

static GPtrArray *open_scenarios(const Parser *parser, guint nth, GError **error)
{
    const char *list = parser->request->scenarios;
    const Driver *driver = study_target(parser->study, nth)->driver;
    g_autoptr(GPtrArray) scenarios = g_ptr_array_new_with_free_func((GDestroyNotify)scenario_free);
    if (!list) {
        const Run *like = parser->resumed ? parser->resumed->pdata[nth] : parser->like;
        g_assert(like);
        return parse_stored_scenarios(like->plan, driver, error);
    }
    /* A path may hold a comma. */
    g_auto(GStrv) names = g_file_test(list, G_FILE_TEST_IS_REGULAR)
                              ? g_strsplit(list, ",", 1)
                              : flags_split("scenario", list, error);
    if (!names ||
        !scenario_open_list((const char *const *)names, driver->dialect, scenarios, error))
        return NULL;
    return g_steal_pointer(&scenarios);
}

/* A new plan's repeats and warm-ups get lengths that suit the budget, unless they were given. */
static bool fit_lengths(const Parser *parser, GPtrArray *scenarios, GError **error)
{
    const Study *study = parser->study;
    json_t *flags = parser->flags;
    if (!study->budget_ns || parser->like || flags_has(flags, "time") || flags_has(flags, "events"))
        return true;
    g_autoptr(Plan) draft =
        parse_plan(flags, scenarios, study_target(study, 0)->driver, false, error);
    if (!draft)
        return false;
    uint64_t time_ns, warmup_ns;
    experiment_fit(study->budget_ns, plan_count_cells(draft) * study->targets->len, &time_ns,
                   &warmup_ns);
    flags_set(flags, "time", "%" PRIu64 "ms", time_ns / NS_PER_MS);
    if (!flags_has(flags, "warmup") && draft->options.warmup_ns != PLAN_AUTO)
        flags_set(flags, "warmup", "%" PRIu64 "ms", warmup_ns / NS_PER_MS);
    return true;
}

static bool check_plan(const Plan *plan, const Criteria *criteria, GError **error)
{
    if (!plan->options.rules.time_ns && !plan->options.rules.events)
        return error_usage(error, "--time must be above 0, unless --events ends the repeat");
    if (plan->driver->text_only && !flags_has(plan->flags, "protocol"))
        notice_warn("statements go as text: %s", plan->driver->text_only);
    if (flags_has(plan->flags, "warmup-limit") && plan->options.warmup_ns != PLAN_AUTO)
        notice_warn("--warmup-limit has no effect without --warmup auto");
    g_autoptr(GHashTable) told = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(json_t) kinds = json_object();
    for (guint i = 0; i < plan->programs->len; i++) {
        const ProgramInfo *info = program_info(plan->programs->pdata[i]);
        for (const char *const *text = info->warnings; *text; text++)
            if (g_hash_table_add(told, (void *)*text))
                notice_warn("%s", *text);
        for (uint32_t kind = 0; kind < info->kind_count; kind++)
            json_object_set_new(kinds, info->kinds[kind], json_true());
    }
    return criteria_check_kind(criteria, kinds, error);
}

/* Targets with one driver share a plan, and all plans share a seed. `made` may be NULL. */
static Plan *find_plan(const Parser *parser, guint nth, GPtrArray *made, GError **error)
{
    Study *study = parser->study;
    const Driver *driver = study_target(study, nth)->driver;
    for (guint i = 0; i < study->plans->len; i++)
        if (((const Plan *)study->plans->pdata[i])->driver == driver)
            return study->plans->pdata[i];
    g_autoptr(GPtrArray) scenarios =
        made ? g_ptr_array_ref(made) : open_scenarios(parser, nth, error);
    if (!scenarios || !fit_lengths(parser, scenarios, error))
        return NULL;
    Plan *plan = parse_plan(parser->flags, scenarios, driver, parser->request->only_data, error);
    if (!plan)
        return NULL;
    g_ptr_array_add(study->plans, plan);
    json_object_update(parser->flags, plan->flags);
    return made || check_plan(plan, &study->criteria, error) ? plan : NULL;
}

static bool check_target(const Study *study, Target *target, GError **error)
{
    if (!target->ops->check_hooks(target, error) || !axes_check(target->plan->axes, target, error))
        return false;
    for (guint i = 0; target->plan->options.probes && i < target->plan->axes->len; i++) {
        const Axis *axis = target->plan->axes->pdata[i];
        if (axis->ops->is_of_host && axis->values[1])
            return error_usage(error, "--probes cannot go with several values of --%s %s: give one",
                               axis->ops->flag, axis->name);
    }
    if (study->reboots && !target_can_reboot(target))
        return error_usage(
            error, "nothing boots %s: give it --boot LABEL=CMD, or use a sandbox with kernel=PATH",
            target->label ? target->label : target->url);
    if (study->alternates_boots && !target->label)
        return error_usage(error, "--boot: write LABEL=URL for each side");
    return true;
}

static bool check_budget(const Study *study, GError **error)
{
    if (study->budget_ns && study->alternates_boots && !study->control)
        return error_usage(error, "--budget cannot add repeats to sides that --boot brings up one "
                                  "at a time: give more --boots instead");
    const Plan *plan = study->plans->pdata[0];
    uint64_t repeats = 0;
    for (guint i = 0; i < study->targets->len; i++)
        repeats += plan_count_cells(study_target(study, i)->plan) * plan_repeats(plan);
    double round_ns = (double)repeats * (double)plan_repeat_ns(plan);
    if (!study->budget_ns || round_ns <= (double)study->budget_ns)
        return true;
    return error_usage(error,
                       "--budget: %s is too short, as the first round takes %s (%" PRIu64
                       " repeats of %s, warm-up included): give more time, or fewer cells",
                       units_duration(study->budget_ns).text,
                       units_duration((uint64_t)fmin(round_ns, 0x1p62)).text, repeats,
                       units_duration(plan_repeat_ns(plan)).text);
}

static bool read_budget(const Parser *parser, GError **error)
{
    Study *study = parser->study;
    json_t *flags = parser->flags;
    if (!flags_duration(flags, "budget", &study->budget_ns, error))
        return false;
    if (flags_has(flags, "budget") && study->budget_ns == 0)
        return error_usage(error, "--budget must be above 0, such as 10m");
    if (study->budget_ns && flags_has(flags, "resume"))
        return error_usage(error, "--budget and --resume cannot go together");
    if ((study->budget_ns || study->reference) && !flags_has(flags, "repeat"))
        flags_set(flags, "repeat", "%d",
                  study->budget_ns ? REPEATS_BUDGET_FIRST : REPEATS_CHECK_FIRST);
    return true;
}

/* A stored plan may hold the flag although it has no effect, and a front end always gives it. */
static bool check_distribution(const Parser *parser, GError **error)
{
    const GPtrArray *plans = parser->study->plans;
    bool is_used = parser->request->made || !flags_has(parser->request->flags, "distribution");
    FOR_EACH (const Plan, plan, plans) {
        const GPtrArray *programs = plan->programs;
        for (guint j = 0; j < programs->len; j++)
            is_used |= program_info(programs->pdata[j])->draws_keys;
    }
    return is_used || error_usage(error, "--distribution has no effect here, as no scenario draws "
                                         "with key() or csv(): leave it out");
}

static bool read_plans(const Parser *parser, GPtrArray *made, GError **error)
{
    Study *study = parser->study;
    bool has_boot_hook = false;
    for (guint i = 0; i < study->targets->len; i++) {
        Target *target = study_target(study, i);
        Plan *plan = find_plan(parser, i, made, error);
        if (!plan)
            return false;
        parse_allow_slowdown(plan, target->ops->slowdown);
        plan_assign(plan, target);
        study->repeats = plan->options.repeats;
        study->boots = plan->options.boots;
        has_boot_hook |= target->hooks[HOOK_BOOT] != NULL;
    }
    study->reboots =
        has_boot_hook || study->boots > 1 || axes_of_boot(study_target(study, 0)->plan->axes);
    study->alternates_boots = has_boot_hook && study->targets->len > 1;
    return true;
}

void study_list_works(Study *study)
{
    g_ptr_array_set_size(study->works, 0);
    for (guint i = 0; i < study->targets->len; i++)
        g_ptr_array_add(study->works, load_new(study_target(study, i)));
    for (guint i = 0; i < study->targets->len; i++)
        if (study_target(study, i)->plan->options.probes)
            g_ptr_array_add(study->works, probes_of_target(study_target(study, i)));
}

static bool add_runs(const Parser *parser, GError **error)
{
    Study *study = parser->study;
    g_autofree char *interleaved = study->targets->len > 1 ? g_uuid_string_random() : NULL;
    for (guint i = 0; i < study->targets->len; i++) {
        Target *target = study_target(study, i);
        if (parser->resumed) {
            target->run = g_ptr_array_steal_index(parser->resumed, 0);
            if (!parse_check_resumed(target, error))
                return false;
        } else {
            target->run = preflight_new_run(target);
            target->run->interleaved = g_strdup(interleaved);
        }
        if (target == study->control) {
            g_free(target->run->origin);
            target->run->origin = g_strdup(GATE_CONTROL);
        }
        if (study->alternates_boots)
            json_object_set_new(target->run->plan, "whole_boots", json_true());
        if (!check_target(study, target, error) || !parse_own_restart(study, target, error))
            return false;
        parse_record_hooks(target);
        g_ptr_array_add(study->runs, target->run);
    }
    study_list_works(study);
    return true;
}

Study *study_parse(const StudyRequest *request, GError **error)
{
    g_autoptr(Study) study = study_new(request);
    g_autoptr(json_t) flags = json_deep_copy(request->flags);
    g_autoptr(GPtrArray) made =
        request->made ? g_ptr_array_new_with_free_func((GDestroyNotify)scenario_free) : NULL;
    if (made)
        g_ptr_array_add(made, request->made);

    g_autoptr(Run) like = parse_like(request, true, error);
    g_autoptr(GPtrArray) resumed = *error ? NULL : parse_resumed_runs(request, error);
    g_auto(GStrv) resumed_urls = resumed ? parse_resumed_urls(request, resumed, error) : NULL;
    Parser parser = {request, study, flags, like ? like : request->like, resumed};
    if (resumed)
        parser.like = resumed->pdata[0];
    if (*error || !read_budget(&parser, error) ||
        !read_targets(&parser, resumed ? resumed_urls : request->urls, error) ||
        !read_hooks(&parser, error) || (parser.like && !lay_stored_plan_under(&parser, error)) ||
        (request->with_control && !control_add(study, request, error)) ||
        !read_plans(&parser, made, error) || !check_distribution(&parser, error) ||
        !add_runs(&parser, error) || !check_budget(study, error))
        return NULL;
    return g_steal_pointer(&study);
}
