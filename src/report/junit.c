#include "report/comparison_tables.h"

typedef enum { OUTCOME_PASSED, OUTCOME_FAILURE, OUTCOME_SKIPPED, OUTCOME_ERROR, OUTCOMES } Outcome;

static const char *const outcome_tags[OUTCOMES] = {"system-out", "failure", "skipped", "error"};
static const Outcome grade_outcomes[] = {
    [GRADE_OK] = OUTCOME_PASSED,
    [GRADE_SLOWER] = OUTCOME_FAILURE,
    [GRADE_UNCLEAR] = OUTCOME_SKIPPED,
};
static const Outcome verdict_outcomes[] = {
    [VERDICT_PASS] = OUTCOME_PASSED,
    [VERDICT_FAIL] = OUTCOME_FAILURE,
    [VERDICT_INCONCLUSIVE] = OUTCOME_SKIPPED,
    [VERDICT_INVALID] = OUTCOME_ERROR,
};

typedef struct {
    GString *cases;
    guint tests;
    guint counts[OUTCOMES];
} Suite;

static void add_attribute(GString *out, const char *name, const char *value)
{
    g_string_append_printf(out, " %s=\"", name);
    document_escape(out, FORMAT_HTML, value);
    g_string_append_c(out, '"');
}

static void add_case(Suite *suite, const char *name, Outcome outcome, const char *message)
{
    GString *out = g_string_append(suite->cases, "    <testcase classname=\"loadline\"");
    add_attribute(out, "name", name);
    g_string_append_printf(out, ">\n      <%s", outcome_tags[outcome]);
    if (outcome != OUTCOME_PASSED)
        add_attribute(out, "message", message);
    document_escape(g_string_append_c(out, '>'), FORMAT_HTML, message);
    g_string_append_printf(out, "</%s>\n    </testcase>\n", outcome_tags[outcome]);
    suite->tests++;
    suite->counts[outcome]++;
}

static void add_verdict(Suite *suite, const Findings *findings)
{
    g_autoptr(GString) message = g_string_new(findings->headline);
    const GPtrArray *lists[] = {findings->details, findings->reasons, findings->warnings,
                                findings->notes};
    for (size_t l = 0; l < G_N_ELEMENTS(lists); l++)
        for (guint i = 0; i < lists[l]->len; i++)
            g_string_append_printf(message, " %s", (const char *)lists[l]->pdata[i]);
    add_case(suite, "verdict", verdict_outcomes[findings->verdict], message->str);
}

static void add_row(Suite *suite, const Findings *findings, const Row *row)
{
    g_autofree char *name = identity_name(findings->identity, row->cells[REFERENCE]);
    g_autofree char *label = findings_row_label(row);
    Grade grade = row->evidence.grading.grade;
    PercentChange change = findings_row_change(row);
    g_autoptr(GString) message = g_string_new(NULL);
    g_string_printf(message, "%s: %s went from %g to %g (%+.1f%%)",
                    findings_grade_text(&row->evidence.grading), label, row->values[REFERENCE],
                    row->values[CANDIDATE], change.pct);
    if (findings_has_interval(change))
        g_string_append_printf(message, ", 90%% interval %+.1f%% to %+.1f%%", change.low_pct,
                               change.high_pct);
    bool ambiguous = findings->comparison->criteria.metric_count > 1 || row->kind;
    g_autofree char *title = g_strconcat(name, ambiguous ? ": " : NULL, label, NULL);
    add_case(suite, title, grade_outcomes[grade], message->str);
}

static void add_requirement(Suite *suite, const Findings *findings, const Requirement *row)
{
    g_autofree char *name = identity_name(findings->identity, row->cell);
    g_autofree char *title = g_strconcat(name, ": ", row->bound.text, NULL);
    g_autofree char *figure = findings_bound_figure(row);
    add_case(suite, title, verdict_outcomes[row->verdict], figure);
}

static void write_suite(GString *out, const Suite *suite, const char *title)
{
    add_attribute(g_string_append(out, "  <testsuite"), "name", title);
    g_string_append_printf(out,
                           " tests=\"%u\" failures=\"%u\" errors=\"%u\" skipped=\"%u\">\n"
                           "%s  </testsuite>\n",
                           suite->tests, suite->counts[OUTCOME_FAILURE],
                           suite->counts[OUTCOME_ERROR], suite->counts[OUTCOME_SKIPPED],
                           suite->cases->str);
}

static void add_suite(GString *out, const Findings *findings)
{
    const Comparison *comparison = findings->comparison;
    g_autoptr(GString) cases = g_string_new(NULL);
    Suite suite = {cases};
    add_verdict(&suite, findings);
    for (guint i = 0; comparison && i < comparison->rows->len; i++) {
        const Row *row = comparison->rows->pdata[i];
        if (row->judged)
            add_row(&suite, findings, row);
    }
    const GArray *requirements = findings->requirements->rows;
    for (guint i = 0; i < requirements->len; i++)
        add_requirement(&suite, findings, &g_array_index(requirements, Requirement, i));
    write_suite(out, &suite, findings->title);
}

#define DOCUMENT_START "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
#define DOCUMENT_END "</testsuites>\n"

char *junit_render(const GPtrArray *all_findings)
{
    GString *out = g_string_new(DOCUMENT_START);
    for (guint i = 0; i < all_findings->len; i++)
        add_suite(out, all_findings->pdata[i]);
    return g_string_free(g_string_append(out, DOCUMENT_END), false);
}

char *junit_render_error(const char *message)
{
    g_autoptr(GString) cases = g_string_new(NULL);
    Suite suite = {cases};
    add_case(&suite, "verdict", OUTCOME_ERROR, message);
    GString *out = g_string_new(DOCUMENT_START);
    write_suite(out, &suite, "loadline check");
    return g_string_free(g_string_append(out, DOCUMENT_END), false);
}
