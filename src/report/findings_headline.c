/* The verdict's first line, which names the row that decided it, and the figures below it. */
#include "base/terminal.h"
#include "report/findings_private.h"

enum { MAX_HEADLINE_WIDTH = 99 };

/* A line of a comparison's table: a cell's, or the all-cells row if `row` is NULL. */
typedef struct {
    const MetricRows *section;
    const Row *row;
    const Grading *grading;
} TableRow;

/* The change that the row's grade rests on: the loss that was measured where the row is slower or
 * has no interval, and otherwise the largest that remains possible. */
static double judged_change(const Grading *grading)
{
    return grading->grade == GRADE_SLOWER || isnan(grading->ruled_out) ? grading->change
                                                                       : grading->ruled_out;
}

static void keep_worse(TableRow *worst, TableRow other)
{
    static const int severity[] = {[GRADE_OK] = 0, [GRADE_UNCLEAR] = 1, [GRADE_SLOWER] = 2};
    const Grading *kept = worst->grading, *next = other.grading;
    if (!kept || severity[next->grade] > severity[kept->grade] ||
        (next->grade == kept->grade &&
         judged_change(next) - next->limit < judged_change(kept) - kept->limit))
        *worst = other;
}

static bool is_faster(const Comparison *comparison)
{
    bool faster = comparison->verdict == VERDICT_PASS;
    FOR_EACH_SECTION (section, comparison)
        faster &= section->judgement.all.faster;
    return faster;
}

/* With one repeat a side, a cell counts only if it lost more than the tolerance. A gain is that of
 * all cells together. */
static TableRow deciding_row(const Comparison *comparison)
{
    TableRow worst = {0};
    FOR_EACH_SECTION (section, comparison) {
        bool has_summary = section->evidence->len > 1;
        FOR_EACH (const Row, row, section->rows) {
            const Grading *grading = &row->evidence.grading;
            bool is_left_to_summary = is_faster(comparison) || (section->judgement.single &&
                                                                grading->change >= grading->limit);
            if (row->judged && !(has_summary && is_left_to_summary))
                keep_worse(&worst, (TableRow){section, row, grading});
        }
        if (has_summary)
            keep_worse(&worst, (TableRow){section, NULL, &section->judgement.all});
    }
    return worst;
}

static PercentChange change_of(TableRow line)
{
    return line.row ? findings_row_change(line.row) : findings_all_change(line.section);
}

/* Such as "tps -9.0%". */
static GString *describe_change(const Findings *findings, TableRow line)
{
    g_assert(line.row || line.section);
    g_autofree char *label =
        line.row ? findings_row_label(line.row) : findings_shared_label(line.section->rows);
    const char *kind = findings->comparison->criteria.kind;
    GString *text = g_string_new(label ? label : "performance");
    if (kind)
        g_string_append_printf(text, " of '%s'", kind);
    g_string_append_printf(text, " %+.1f%%", change_of(line).pct);
    return text;
}

static char *name_row(const Findings *findings, TableRow line)
{
    return line.row ? identity_name(findings->identity, line.row->cells[REFERENCE])
                    : g_strdup("all cells");
}

static char *describe_deciding_row(const Findings *findings, TableRow line)
{
    GString *text = describe_change(findings, line);
    bool higher =
        line.row ? line.row->evidence.samples.higher_is_better : line.section->higher_is_better;
    if (findings->verdict == VERDICT_INCONCLUSIVE && isfinite(line.grading->ruled_out))
        g_string_append_printf(text, " (at worst %+.1f%%)",
                               verdict_percent(line.grading->ruled_out, higher));
    g_autofree char *name = name_row(findings, line);
    g_string_append_printf(text, " %s %s", line.row ? "in" : "over", name);
    return g_string_free(text, false);
}

static void say_row(const Findings *findings, TableRow line)
{
    g_autofree char *name = name_row(findings, line);
    g_autoptr(GString) text = describe_change(findings, line);
    PercentChange change = change_of(line);
    if (findings_has_interval(change))
        g_string_append_printf(text, ", 90%% interval %+.1f%% to %+.1f%%", change.low_pct,
                               change.high_pct);
    findings_say(findings->details, "%s %s: %s.", line.row ? "In" : "Over", name, text->str);
}

/* The deciding row first. Beside a cell stands the all-cells row, and beside that the worst cell.
 */
static void say_details(const Findings *findings, TableRow decider)
{
    const MetricRows *section = decider.section;
    const Row *worst = findings->comparison->worst;
    say_row(findings, decider);
    if (decider.row && section->evidence->len > 1)
        say_row(findings, (TableRow){section});
    else if (!decider.row && g_ptr_array_find(section->rows, worst, NULL))
        say_row(findings, (TableRow){section, worst});
}

/* "VERDICT: claim: evidence." Long names cost the claim its place, and then the evidence its end.
 */
static void set_headline(Findings *findings, const char *claim, const char *evidence)
{
    g_autofree char *verdict = g_ascii_strup(verdict_names[findings->verdict], -1);
    g_autofree char *valid = g_utf8_make_valid(evidence, -1);
    g_autofree char *whole =
        g_strdup_printf("%s: %s%s%s.", verdict, claim ? claim : "", claim ? ": " : "", valid);
    GString *text = g_string_new(whole);
    if (text->len > MAX_HEADLINE_WIDTH)
        g_string_printf(text, "%s: %s.", verdict, valid);
    if (terminal_text_width(text->str) > MAX_HEADLINE_WIDTH) {
        g_string_truncate(text, terminal_fitting_bytes(text->str, MAX_HEADLINE_WIDTH - 3));
        g_string_append(text, "...");
    }
    findings->headline = g_string_free(text, false);
}

/* The first reason says "what is wrong: what to do". */
static void say_invalid(Findings *findings)
{
    const char *reason = findings->reasons->len ? findings->reasons->pdata[0] : "";
    const char *advice = g_strrstr(reason, ": ");
    g_autofree char *cause = advice ? g_strndup(reason, (size_t)(advice - reason))
                                    : g_strconcat(findings->candidate, " cannot be judged", NULL);
    set_headline(findings, NULL, cause);
}

static char *describe_claim(const Comparison *comparison)
{
    const char *before = comparison->names[REFERENCE], *after = comparison->names[CANDIDATE];
    if (comparison->verdict == VERDICT_FAIL)
        return g_strdup_printf("%s is slower than %s", after, before);
    if (comparison->verdict == VERDICT_INCONCLUSIVE)
        return g_strdup_printf("%s %s", after,
                               comparison->worst && comparison->worst->ratio <= 1
                                   ? "is too noisy to pass"
                                   : "may be slower");
    if (is_faster(comparison))
        return g_strdup_printf("%s is faster than %s", after, before);
    return g_strdup_printf("%s is at most %g%% slower", after, 100 * comparison->rule.tolerance);
}

void findings_say_headline(Findings *findings, const char *broken_bound)
{
    const Comparison *comparison = findings->comparison;
    TableRow decider = comparison ? deciding_row(comparison) : (TableRow){0};
    g_autofree char *claim = NULL, *evidence = NULL;
    if (decider.grading)
        say_details(findings, decider);
    if (findings->verdict == VERDICT_INVALID) {
        say_invalid(findings);
        return;
    }
    g_autofree char *excuse =
        findings->verdict == VERDICT_INCONCLUSIVE ? findings_excuse(comparison) : NULL;
    if (excuse) {
        g_autoptr(GString) change = describe_change(findings, decider);
        g_autofree char *name = name_row(findings, decider);
        evidence = g_strdup_printf("%s: %s in %s", excuse, change->str, name);
    } else if (decider.grading && (!broken_bound || comparison->by_numbers == VERDICT_FAIL)) {
        claim = describe_claim(comparison);
        evidence = describe_deciding_row(findings, decider);
    } else if (broken_bound) {
        evidence = g_strconcat(findings->candidate, " breaks ", broken_bound, NULL);
    } else {
        evidence = g_strconcat(findings->candidate, " meets every bound", NULL);
    }
    set_headline(findings, claim, evidence);
}
