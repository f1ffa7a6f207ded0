#include "cli/compare.h"

#include "analysis/across.h"
#include "analysis/gate.h"
#include "analysis/why.h"
#include "base/notice.h"
#include "cli/sides.h"
#include "report/costs.h"
#include "report/explanation.h"

#include <inttypes.h>
#include <stdio.h>

const Option compare_criteria_options[] = {
    {"tolerance", "PERCENT", "the largest slowdown that still passes [5%]", .group = "Verdict"},
    {"metric", "LIST",
     "what to judge: tps, cpu, a latency such as p99, a counter such as disk_reads, or several "
     "[tps; p95 for a cell with a rate]"},
    {"kind", "NAME",
     "judge only the transactions of this name [all together, and each under a rate]"},
    {"boot-noise", "PERCENT",
     "how much results vary from one boot to the next [estimated from the runs, else 1%]"},
    {"ignore", "CELLS", "leave cells such as 'workload=insert,threads=64' out of the verdict",
     .repeatable = true},
    {0},
};

const Option compare_bound_options[] = {
    {"require", "BOUNDS", "limits that every cell must meet, such as 'p99<10ms,errors<1'",
     .group = "Verdict"},
    {0},
};

const Option compare_column_options[] = {
    {"kept", NULL, "show the percentage of performance kept, instead of the ratio",
     .group = "Output"},
    {"server-cpu", NULL, "show the server's CPU time per transaction and its hit rate"},
    {0},
};

const Option explain_options[] = {
    {"why", NULL, "account for the extra time, and list what else changed", .group = "Output"},
    {0},
};

static bool read_metrics(const char *text, Criteria *criteria, GError **error)
{
    g_auto(GStrv) names = flags_split("metric", text, error);
    criteria->metric_count = 0;
    for (char **name = names; name && *name; name++) {
        Metric metric;
        if (!metric_parse_judged(*name, &metric, error))
            return flags_blame("metric", error);
        for (guint i = 0; i < criteria->metric_count; i++)
            if (criteria->metrics[i] == metric)
                return error_usage(error, "--metric: '%s' is listed twice", *name);
        if (criteria->kind && metric >= LATENCIES && metric != METRIC_VALUE)
            return error_usage(error,
                               "--metric %s and --kind cannot go together: it is known only for "
                               "all transactions together",
                               *name);
        if (criteria->metric_count == CRITERIA_MAX_METRICS)
            return error_usage(error, "--metric: give at most %d", CRITERIA_MAX_METRICS);
        criteria->metrics[criteria->metric_count++] = metric;
    }
    return names != NULL;
}

static bool read_ignore(const json_t *flags, Criteria *criteria, GError **error)
{
    criteria->ignore = json_object_get(flags, "ignore");
    for (size_t i = 0; i < json_array_size(criteria->ignore); i++) {
        const char *text = json_string_value(json_array_get(criteria->ignore, i));
        if (!g_regex_match_simple("^[^=,]+=[^,]*(,[^=,]+=[^,]*)*$", text, 0, 0))
            return error_usage(error,
                               "--ignore: '%s' does not name cells: write NAME=VALUE pairs, such "
                               "as 'workload=insert,threads=64'",
                               text);
    }
    return true;
}

bool criteria_read(const json_t *flags, Criteria *criteria, GError **error)
{
    *criteria = (Criteria){VERDICT_TOLERANCE,
                           {METRIC_DEFAULT},
                           1,
                           flags_text(flags, "kind"),
                           flags_has(flags, "boot-noise")};
    const char *metrics = flags_text(flags, "metric"), *bounds = flags_text(flags, "require");
    if (!flags_percent(flags, "tolerance", &criteria->tolerance, error) ||
        !flags_percent(flags, "boot-noise", &criteria->boot_noise, error) ||
        !read_ignore(flags, criteria, error) ||
        (metrics && !read_metrics(metrics, criteria, error)))
        return false;
    if (bounds && !bounds_parse(bounds, &criteria->bounds, error))
        return flags_blame("require", error);
    for (guint i = 0; i < criteria->metric_count; i++)
        if (criteria->tolerance >= 1 &&
            metric_higher_is_better(criteria->metrics[i], &(Cell){.higher_is_better = true}))
            return error_usage(error,
                               "--tolerance: '%s' would let any loss pass: give less than 100%%",
                               flags_text(flags, "tolerance"));
    return true;
}

static StoreNeeds metric_needs(Metric metric)
{
    if (metric < LATENCIES || metric_is_value(metric))
        return STORE_VALUES;
    return metric_has_row(metric) ? STORE_USAGE : STORE_COUNTERS;
}

StoreNeeds criteria_needs(const Criteria *criteria)
{
    StoreNeeds needs = STORE_VERDICT | (criteria->kind ? STORE_KINDS : 0);
    for (guint i = 0; i < criteria->metric_count; i++)
        needs |= metric_needs(criteria->metrics[i]);
    for (guint i = 0; i < criteria->bounds.count; i++)
        needs |= metric_needs(criteria->bounds.items[i].metric);
    return needs;
}

StoreNeeds compare_needs(const Criteria *criteria)
{
    return criteria_needs(criteria) | STORE_USAGE | STORE_NEWEST;
}

ComparisonColumns compare_columns(const Arguments *arguments)
{
    return (ComparisonColumns){flags_has(arguments->flags, "kept"),
                               flags_has(arguments->flags, "server-cpu")};
}

Side compare_side_of_run(Run *run)
{
    Side side = {g_strdup(run->label), g_ptr_array_new()};
    g_ptr_array_add(side.runs, run);
    return side;
}

/* Takes the runs that the other side also has out of this one, unless none would be left. */
static void drop_runs(Side *side, const Side *other)
{
    g_autoptr(GHashTable) ids = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint i = 0; i < other->runs->len; i++)
        g_hash_table_add(ids, &((Run *)other->runs->pdata[i])->id);
    guint shared = 0;
    FOR_EACH (Run, run, side->runs)
        shared += g_hash_table_contains(ids, &run->id) ? 1 : 0;
    if (shared == side->runs->len)
        return;
    for (guint i = side->runs->len; i-- > 0;)
        if (g_hash_table_contains(ids, &((Run *)side->runs->pdata[i])->id))
            g_ptr_array_remove_index(side->runs, i);
}

static void tell_apart(Side *sides, size_t count)
{
    g_autofree bool *clashes = g_new0(bool, count);
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < count; j++)
            clashes[i] |= i != j && g_str_equal(sides[i].name, sides[j].name);
    for (size_t i = 0; i < count; i++) {
        if (!clashes[i] || sides[i].runs->len > 1)
            continue;
        g_autofree char *name = sides[i].name;
        sides[i].name = g_strdup_printf("%s#%" PRId64, name, ((Run *)sides[i].runs->pdata[0])->id);
    }
}

GPtrArray *compare_sides(GArray *all, Criteria criteria, GError **error)
{
    Side *sides = &g_array_index(all, Side, 0);
    size_t count = all->len;
    for (size_t i = 1; i < count && !across_is_part(&sides[0]); i++) {
        drop_runs(&sides[0], &sides[i]);
        drop_runs(&sides[i], &sides[0]);
    }
    tell_apart(sides, count);
    criteria.siblings = across_is_part(&sides[0]) ? all->len - SIDES : 0;
    g_autoptr(GPtrArray) comparisons =
        g_ptr_array_new_with_free_func((GDestroyNotify)comparison_free);
    for (size_t i = 1; i < count; i++) {
        Comparison *comparison = gate_judge(&sides[0], &sides[i], criteria, error);
        if (!comparison)
            return NULL;
        g_ptr_array_add(comparisons, comparison);
    }
    return g_steal_pointer(&comparisons);
}

static void add_verdict(Document *document, const Findings *findings, bool is_check)
{
    if (is_check || !findings->has_two_servers)
        document_line(document, "%s", findings->headline);
    comparison_add_lines(document, "", findings->details);
    if (is_check)
        document_line(document, "Judged: %s.", findings->title);
    comparison_add_lines(document, "", findings->reasons);
}

static void add_sections(Document *document, const Arguments *arguments, const GPtrArray *all,
                         bool verdict_first)
{
    FOR_EACH (const Findings, findings, all) {
        if (verdict_first)
            add_verdict(document, findings, true);
        else
            document_heading(document, "%s", findings->title);
        g_autoptr(GPtrArray) brief = explanation_brief(findings);
        if (verdict_first)
            comparison_add_lines(document, "", brief);
        comparison_add_differences(document, findings, flags_has(arguments->flags, "why"));
        if (findings->comparison && !flags_has(arguments->flags, "pairs"))
            comparison_add_table(document, findings, compare_columns(arguments));
        comparison_add_requirements(document, findings);
        if (!verdict_first)
            add_verdict(document, findings, false);
        comparison_add_lines(document, "", findings->notes);
        if (!verdict_first)
            comparison_add_lines(document, "", brief);
        if (flags_has(arguments->flags, "why"))
            explanation_add(document, findings);
    }
}

/* CSV, JSON and JUnit are read by programs, so a person would miss the warnings in them. */
static void warn_on_stderr(const GPtrArray *all)
{
    FOR_EACH (const Findings, findings, all) {
        const GPtrArray *warnings = findings->warnings;
        for (guint j = 0; j < warnings->len; j++) {
            g_autoptr(GString) text = g_string_new(NULL);
            document_escape(text, FORMAT_TEXT, warnings->pdata[j]);
            notice_warn("%s", text->str);
        }
    }
}

/* `comparisons` is NULL for one run against its bounds. */
static void print_findings(const Arguments *arguments, const GPtrArray *all,
                           const GPtrArray *comparisons, bool verdict_first)
{
    Format format = command_format(arguments);
    if (format != FORMAT_TEXT && format != FORMAT_MARKDOWN)
        warn_on_stderr(all);
    if (format == FORMAT_JSON) {
        g_autoptr(json_t) json = comparison_json(all);
        document_print_json(json);
        return;
    }
    if (format == FORMAT_JUNIT) {
        g_autofree char *xml = junit_render(all);
        fputs(xml, stdout);
        return;
    }
    g_autoptr(Document) document = document_new();
    if (format == FORMAT_CSV && !comparisons) {
        comparison_add_requirements(document, all->pdata[0]);
    } else if (format == FORMAT_CSV) {
        comparison_add_records(document, comparisons);
    } else {
        add_sections(document, arguments, all, verdict_first);
        if (all->len > 1 || flags_has(arguments->flags, "pairs"))
            comparison_add_overview(document, comparisons, compare_columns(arguments).kept);
        g_autoptr(GPtrArray) costs = costs_new();
        if (all->len > 1)
            costs_add_across(costs, comparisons);
        for (guint i = 0; i < costs->len; i++)
            costs_add_table(document, costs->pdata[i]);
    }
    document_print(document, format);
}

/* One of the reference's newest runs may be the candidate. */
G_STATIC_ASSERT((int)STORE_NEWEST_RUNS > (int)WHY_MAX_RUNS);

void compare_print(const Arguments *arguments, const GPtrArray *comparisons, bool verdict_first)
{
    Format format = command_format(arguments);
    bool tells_cause = verdict_first || format == FORMAT_TEXT || format == FORMAT_MARKDOWN;
    FOR_EACH (Comparison, comparison, comparisons)
        if (flags_has(arguments->flags, "why") ||
            (tells_cause && comparison->verdict == VERDICT_FAIL))
            why_explain(comparison);
    g_autoptr(GPtrArray) all = findings_of_each(comparisons);
    print_findings(arguments, all, comparisons, verdict_first);
}

void compare_print_bounds(const Arguments *arguments, Findings *findings)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    g_ptr_array_add(all, findings);
    print_findings(arguments, all, NULL, true);
}

bool compare_runs(const Arguments *arguments, GPtrArray *runs, GError **error)
{
    Criteria criteria;
    if (!criteria_read(arguments->flags, &criteria, error))
        return false;
    g_autoptr(GArray) sides = sides_new(runs->len);
    for (guint i = 0; i < runs->len; i++)
        g_array_index(sides, Side, i) = compare_side_of_run(runs->pdata[i]);
    g_autoptr(GPtrArray) comparisons = compare_sides(sides, criteria, error);
    if (!comparisons)
        return false;
    compare_print(arguments, comparisons, false);
    return true;
}

static Status run_compare(const Arguments *arguments, GError **error)
{
    if (!sides_check_words(arguments, SIDES, error))
        return STATUS_USAGE;
    size_t group = flags_has(arguments->flags, "pairs") ? SIDES : arguments->word_count;
    if (arguments->word_count % group) {
        error_usage(error,
                    "--pairs takes each reference followed by its candidate, and '%s' has none",
                    arguments->words[arguments->word_count - 1]);
        return STATUS_USAGE;
    }
    Criteria criteria;
    if (!criteria_read(arguments->flags, &criteria, error))
        return STATUS_USAGE;
    g_autoptr(Store) store = command_open_store(arguments, STORE_READ, error);
    if (!store)
        return STATUS_FAILED;
    g_autoptr(GPtrArray) comparisons =
        g_ptr_array_new_with_free_func((GDestroyNotify)comparison_free);
    for (size_t i = 0; i < arguments->word_count; i += group) {
        g_autoptr(GArray) sides = sides_load(arguments, store, arguments->words + i, group,
                                             compare_needs(&criteria), error);
        GPtrArray *more = sides ? compare_sides(sides, criteria, error) : NULL;
        if (!more)
            return STATUS_FAILED;
        g_ptr_array_extend_and_steal(comparisons, more);
    }
    compare_print(arguments, comparisons, false);
    return STATUS_OK;
}

static const Option pairs_options[] = {
    {"pairs", NULL, "take the runs as REFERENCE RUN REFERENCE RUN..., and print one table",
     .group = "What to compare"},
    {0},
};

const Command command_compare = {
    .name = "compare",
    .words = "REFERENCE RUN...",
    .summary = "say whether runs are slower than a reference, and by how much",
    .example = "before after\n"
               "latest --across threads --metric p99",
    .min_words = 1,
    .max_words = COMMAND_MANY,
    .options = {compare_criteria_options, compare_bound_options, compare_column_options,
                explain_options, pairs_options, sides_across_options},
    .formats = COMMAND_FORMATS,
    .run = run_compare,
};
