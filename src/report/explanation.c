#include "report/explanation.h"

#include "analysis/stacks.h"
#include "analysis/why.h"
#include "model/metrics.h"
#include "report/comparison_tables.h"
#include "report/findings_private.h"
#include "report/identity_table.h"

enum { BRIEF_CLUES = 3, SHOWN_FUNCTIONS = 5 };

/* For two significant digits, or a few more. */
static int decimals_of(double value)
{
    return value > 0 ? (int)CLAMP(1 - floor(log10(value / 2)), 0, 5) : 0;
}

static char *describe(const Clue *clue)
{
    double before = clue->values[REFERENCE], after = clue->values[CANDIDATE];
    const char *unit = g_str_equal(clue->kind.unit, "us") ? "µs" : clue->kind.unit;
    int decimals = decimals_of(fmax(before, after));
    GString *text = g_string_new(clue->kind.title ? clue->kind.title : clue->name);
    g_string_append_printf(text, " per transaction %s from %.*f to %.*f%s%s",
                           after > before ? "rose" : "fell", decimals, before, decimals, after,
                           *unit ? " " : "", unit);
    if (isfinite(clue->low_pct) && isfinite(clue->high_pct))
        g_string_append_printf(text, " (%+.0f%% to %+.0f%%)", clue->low_pct, clue->high_pct);
    if (clue->share > 1)
        g_string_append(text, ", which is more than the extra time");
    else if (clue->share >= 0.01)
        g_string_append_printf(text, ", which is %.0f%% of the extra time", 100 * clue->share);
    return g_string_free(text, false);
}

static void add_clues(GPtrArray *lines, const GArray *why, guint limit)
{
    for (guint i = 0; i < MIN(why->len, limit); i++) {
        g_autofree char *text = describe(&g_array_index(why, Clue, i));
        findings_say(lines, "%u. %s", i + 1, text);
    }
}

static void add_list(Document *document, const GArray *why)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    add_clues(lines, why, why->len);
    comparison_add_lines(document, "", lines);
    if (why->len == 0)
        document_line(document, "No counter changed beyond its noise.");
}

static void add_functions(Document *document, const GArray *grown, bool of_kernel)
{
    Table *table = NULL;
    for (guint i = 0, shown = 0; grown && i < grown->len; i++) {
        const Growth *growth = &g_array_index(grown, Growth, i);
        if (growth->is_kernel != of_kernel || shown++ >= SHOWN_FUNCTIONS)
            continue;
        if (!table) {
            table = document_table(document);
            table_column(table, ALIGN_RIGHT, "reference µs/tx");
            table_column(table, ALIGN_RIGHT, "candidate µs/tx");
            table_column(table, ALIGN_LEFT, "%s function that grew", of_kernel ? "kernel" : "user");
        }
        table_number(table, growth->us[REFERENCE], 2);
        table_number(table, growth->us[CANDIDATE], 2);
        table_text(table, "%s", growth->symbol);
    }
}

static void add_row(Document *document, const Findings *findings, const Row *row)
{
    g_autoptr(GArray) grown = stacks_growth(row);
    bool is_alone = findings->comparison->sections[0].rows->len == 1;
    if (!is_alone && row->evidence.finding.grade != GRADE_SLOWER && row->why->len == 0 &&
        !(grown && grown->len > 0 && row->evidence.finding.direction == DIRECTION_WORSE))
        return;
    g_autofree char *name = identity_name(findings->identity, row->cells[REFERENCE]);
    document_heading(document, "What else changed in %s", name);
    if (why_can_explain(row))
        add_list(document, row->why);
    else
        document_line(document, "Counters can be compared only with two or more repeats a side, "
                                "of load that loadline measured.");
    add_functions(document, grown, true);
    add_functions(document, grown, false);
}

/* Under several metrics a cell has several rows, of which a slower one stands for it. */
static const Row *best_row_of(const Comparison *comparison, const Row *first)
{
    for (guint i = 0; i < comparison->rows->len; i++) {
        const Row *row = comparison->rows->pdata[i];
        if (row->cells[REFERENCE] == first->cells[REFERENCE] &&
            row->evidence.finding.grade == GRADE_SLOWER && row->why)
            return row;
    }
    return first;
}

static const MetricRows *best_section_of(const Comparison *comparison)
{
    FOR_EACH_SECTION (section, comparison)
        if (section->judgement.all.grade == GRADE_SLOWER && section->why)
            return section;
    return comparison->sections;
}

static void add_whole_table(Document *document, const MetricRows *section)
{
    bool can_explain = false;
    for (guint i = 0; i < section->rows->len; i++)
        can_explain |= why_can_explain(section->rows->pdata[i]);
    document_heading(document, "What else changed, in the mean of all cells");
    if (can_explain)
        add_list(document, section->why);
    else
        document_line(document, "No cell has counters in two or more repeats a side.");
}

void explanation_add(Document *document, const Findings *findings)
{
    const Comparison *comparison = findings->comparison;
    if (!comparison || !comparison->sections[0].why)
        return;
    const GPtrArray *rows = comparison->sections[0].rows;
    if (rows->len > 1)
        add_whole_table(document, best_section_of(comparison));
    for (guint i = 0; i < rows->len; i++)
        add_row(document, findings, best_row_of(comparison, rows->pdata[i]));
}

GPtrArray *explanation_brief(const Findings *findings)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    const Comparison *comparison = findings->comparison;
    const Row *worst = comparison ? comparison->worst : NULL;
    for (guint i = 0; worst && worst->kind; i++) {
        const Row *whole = comparison->rows->pdata[i];
        worst = whole->cells[REFERENCE] == worst->cells[REFERENCE] ? whole : worst;
    }
    if (!worst || !worst->why)
        return lines;
    const MetricRows *section = best_section_of(comparison);
    bool of_all = section->rows->len > 1 && section->judgement.all.grade == GRADE_SLOWER &&
                  section->why->len > 0;
    const GArray *why = of_all ? section->why : worst->why;
    g_autofree char *name = identity_name(findings->identity, worst->cells[REFERENCE]);
    if (why->len > 0)
        findings_say(lines, "What else changed in %s (--why tells more):",
                     of_all ? "the mean of all cells" : name);
    add_clues(lines, why, BRIEF_CLUES);
    return lines;
}

bool explanation_add_statements(Document *document, const RunSet *set)
{
    g_autoptr(Identity) identity = identity_new(set->cells);
    Table *table = document_table(document);
    identity_columns(identity, table);
    table_column(table, ALIGN_LEFT, "transaction");
    table_column(table, ALIGN_RIGHT, "count");
    table_column(table, ALIGN_RIGHT, "mean µs");
    table_column(table, ALIGN_LEFT, "statement");
    guint rows = 0;
    for (guint i = 0; i < set->cells->len; i++) {
        g_autoptr(GArray) statements = totals_statements(set->cells->pdata[i]);
        for (guint j = 0; j < statements->len; j++, rows++) {
            const StatementTime *own = &g_array_index(statements, StatementTime, j);
            identity_fields(identity, table, set->cells->pdata[i], false);
            table_text(table, "%s", own->kind);
            table_number(table, own->count, 0);
            table_number(table, own->total_us / own->count, 1);
            table_text(table, "%s", own->text);
        }
    }
    return rows > 0;
}

void explanation_json(json_t *json, const GArray *why)
{
    json_t *list = why ? json_array() : NULL;
    for (guint i = 0; why && i < why->len; i++) {
        const Clue *clue = &g_array_index(why, Clue, i);
        double before = clue->values[REFERENCE], after = clue->values[CANDIDATE];
        PercentChange change = {100 * (after / before - 1), clue->low_pct, clue->high_pct};
        g_autofree char *summary = describe(clue);
        const MetricInfo *info = metrics_find(clue->name);
        json_array_append_new(
            list,
            json_pack("{so ss so so so so so so}", "name",
                      json_text(info && info->total == TOTAL_PER_TRANSACTION && info->total_name
                                    ? info->total_name
                                    : clue->name),
                      "unit", clue->kind.unit, "reference", json_figure(before), "candidate",
                      json_figure(after), "change_pct", json_figure(change.pct), "interval_pct",
                      findings_interval_json(change), "extra_time_pct",
                      json_figure(100 * clue->share), "summary", json_text(summary)));
    }
    if (list)
        json_object_set_new(json, "why", list);
}

void explanation_row_json(json_t *json, const Row *row)
{
    explanation_json(json, row->why);
    g_autoptr(GArray) grown = row->why ? stacks_growth(row) : NULL;
    json_t *list = grown ? json_array() : NULL;
    for (guint i = 0; grown && i < grown->len; i++) {
        const Growth *growth = &g_array_index(grown, Growth, i);
        json_array_append_new(list, json_pack("{so sb so so}", "symbol", json_text(growth->symbol),
                                              "kernel", growth->is_kernel, "reference_us",
                                              json_figure(growth->us[REFERENCE]), "candidate_us",
                                              json_figure(growth->us[CANDIDATE])));
    }
    if (list)
        json_object_set_new(json, "profile", list);
}
