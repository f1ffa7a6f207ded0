#include "report/explanation.h"

#include "analysis/busy.h"
#include "analysis/stacks.h"
#include "analysis/why.h"
#include "model/metrics.h"
#include "report/cell_layout.h"
#include "report/findings_private.h"

/* Less than this of the server's CPUs, or of one client, is not worth a word. */
#define MIN_TOLD_SHARE 0.1
#define MIN_SHARE_GAIN 0.3

enum { SHOWN_FUNCTIONS = 5, SHOWN_STATEMENTS = 5, MAX_QUOTED_CHARS = 60 };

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
    return g_string_free(text, false);
}

static char *describe_part(const Account *account, Part part)
{
    double share = account_share(account, part);
    if (share >= 0.995)
        return g_strdup_printf("All of the extra time is %s", part_table[part].title);
    return g_strdup_printf("%.0f%% of the extra time is %s", round(100 * share) + 0.0,
                           part_table[part].title);
}

/* The function that holds most of the rise in system or user CPU time, or NULL. */
static char *main_function(const Row *row, bool of_kernel)
{
    g_autoptr(GArray) grown = stacks_growth(row);
    for (guint i = 0; grown && i < grown->len; i++) {
        const Growth *growth = &g_array_index(grown, Growth, i);
        if (growth->is_kernel == of_kernel && 2 * (growth->us[CANDIDATE] - growth->us[REFERENCE]) >
                                                  stacks_cpu_rise_us(row->why, of_kernel))
            return g_strdup(growth->symbol);
    }
    return NULL;
}

/* Goes on with what is known of where in the part the time went. `row` may be NULL. */
static void add_place(GString *text, const Why *why, const Row *row, Part part)
{
    const Times *before = &why->account.sides[REFERENCE], *after = &why->account.sides[CANDIDATE];
    g_autofree char *function =
        row && part <= PART_SYSTEM ? main_function(row, part == PART_SYSTEM) : NULL;
    const char *program = row ? busy_program(row->cells[CANDIDATE]) : NULL;
    if (function || why->waits[part])
        g_string_append_printf(text, ", most of it in `%s`",
                               function ? function : why->waits[part]);
    else if (part == PART_CPU_WAIT && after->taken - before->taken >= MIN_TOLD_SHARE)
        g_string_append_printf(text, ", as others took %.0f%% of the server's CPUs%s%s",
                               100 * after->taken, program ? ", above all " : "",
                               program ? program : "");
    else if (part == PART_CPU_WAIT && before->saturation - after->saturation >= MIN_TOLD_SHARE)
        g_string_append_printf(
            text, " while %.0f%% of the server's CPUs stood idle, which points at the scheduler",
            100 * (1 - after->saturation));
    else if (part == PART_UNEXPLAINED && !why->account.knows_cpu)
        g_string_append(text, ", as the server's CPU time is unknown without --server-shell");
}

static void add_clues(Document *document, const Why *why, Part part)
{
    FOR_EACH_STRUCT (const Clue, clue, why->clues) {
        g_autofree char *text = describe(clue);
        if (clue->supports == part)
            document_line(document, "%s- %s", part < PARTS ? "   " : "", text);
    }
}

static void add_account(Document *document, const Why *why, const Row *row)
{
    const Times *before = &why->account.sides[REFERENCE], *after = &why->account.sides[CANDIDATE];
    int decimals = decimals_of(account_latency_us(before));
    document_line(document,
                  "A transaction's mean time rose from %.*f to %.*f µs. Queueing counts with what "
                  "was queued for.",
                  decimals, account_latency_us(before), decimals, account_latency_us(after));
    double rest = 1;
    for (guint place = 0, listed = 0; place < PARTS; place++) {
        Part part = why->order[place];
        if (!why->is_cause[part])
            continue;
        g_autofree char *share = describe_part(&why->account, part);
        g_autoptr(GString) text = g_string_new(share);
        g_string_append_printf(text, " (%.*f to %.*f µs)", decimals, before->us[part], decimals,
                               after->us[part]);
        add_place(text, why, row, part);
        document_line(document, "%u. %s.", ++listed, text->str);
        add_clues(document, why, part);
        rest -= account_share(&why->account, part);
    }
    double rest_us = rest * (account_latency_us(after) - account_latency_us(before));
    document_line(document,
                  "The other parts fell or stayed within their noise, and come to %+.*f µs.",
                  decimals, rest_us);
    if (!why->account.knows_cpu)
        document_line(document, "With --server-shell on both sides, the account would also have "
                                "the server's CPU time and its wait for a CPU.");
}

static void add_why(Document *document, const Why *why, const Row *row)
{
    const Times *sides = why->account.sides;
    if (why->has_extra_time)
        add_account(document, why, row);
    else if (why->has_account)
        document_line(document, "A transaction's mean time did not rise beyond its noise.");
    if (fmax(sides[REFERENCE].other_clients, sides[CANDIDATE].other_clients) >= MIN_TOLD_SHARE)
        document_line(document,
                      "Other clients were active: on average %.1f on the reference and %.1f on the "
                      "candidate. Their work counts as the server's.",
                      sides[REFERENCE].other_clients, sides[CANDIDATE].other_clients);
    bool has_more = false;
    for (guint i = 0; i < why->clues->len; i++)
        has_more |= g_array_index(why->clues, Clue, i).supports == PARTS;
    if (has_more)
        document_line(document, "These also changed:");
    else if (why->clues->len == 0)
        document_line(document, "No counter changed beyond its noise.");
    add_clues(document, why, PARTS);
}

static double share_of_statement(const Why *why, const StatementChange *statement)
{
    const Times *sides = why->account.sides;
    return (statement->shares[CANDIDATE] - statement->shares[REFERENCE]) /
           (account_latency_us(&sides[CANDIDATE]) / account_latency_us(&sides[REFERENCE]) - 1);
}

static void add_statements(Document *document, const Why *why)
{
    if (!why->has_extra_time || why->statements->len < 2)
        return;
    Table *table = document_table(document);
    table_column(table, ALIGN_RIGHT, "reference µs");
    table_column(table, ALIGN_RIGHT, "candidate µs");
    table_column(table, ALIGN_RIGHT, "of the extra time");
    table_column(table, ALIGN_LEFT, "statement that slowed");
    for (guint i = 0; i < MIN(why->statements->len, SHOWN_STATEMENTS); i++) {
        const StatementChange *statement = &g_array_index(why->statements, StatementChange, i);
        if (i > 0 && statement->us[CANDIDATE] <= statement->us[REFERENCE])
            break;
        table_number(table, statement->us[REFERENCE], 1);
        table_number(table, statement->us[CANDIDATE], 1);
        table_percent(table, share_of_statement(why, statement), 0);
        table_text(table, "%s", statement->text);
    }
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
    if (!is_alone && row->evidence.grading.grade != GRADE_SLOWER && !row->why->has_extra_time &&
        row->why->clues->len == 0)
        return;
    g_autofree char *name = identity_name(findings->identity, row->cells[REFERENCE]);
    document_heading(document, "What changed in %s", name);
    if (why_can_explain(row))
        add_why(document, row->why, row);
    else
        document_line(document, "Counters can be compared only with two or more repeats a side, "
                                "of load that loadline measured.");
    add_statements(document, row->why);
    add_functions(document, grown, true);
    add_functions(document, grown, false);
}

/* Under several metrics a cell has several rows, of which a slower one stands for it. */
static const Row *best_row_of(const Comparison *comparison, const Row *first)
{
    FOR_EACH (const Row, row, comparison->rows)
        if (row->cells[REFERENCE] == first->cells[REFERENCE] &&
            row->evidence.grading.grade == GRADE_SLOWER && row->why)
            return row;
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
    document_heading(document, "What changed, in the mean of all cells");
    if (can_explain)
        add_why(document, section->why, NULL);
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

/* Names a statement that holds most of the extra time, and far more than it did of the earlier
 * time. */
static void add_main_statement(GString *text, const Why *why)
{
    FOR_EACH_STRUCT (const StatementChange, statement, why->statements) {
        if (share_of_statement(why, statement) <=
            fmax(0.5, statement->shares[REFERENCE] + MIN_SHARE_GAIN))
            continue;
        g_autofree char *start = g_utf8_make_valid(statement->text, -1);
        bool is_long = g_utf8_strlen(start, -1) > MAX_QUOTED_CHARS;
        if (is_long)
            *g_utf8_offset_to_pointer(start, MAX_QUOTED_CHARS) = '\0';
        g_string_append_printf(text, "; the statement that slowed is `%s%s`", start,
                               is_long ? "..." : "");
        return;
    }
}

static bool has_main_cause(const Why *why)
{
    return why->is_cause[why->order[0]];
}

GPtrArray *explanation_brief(const Findings *findings)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    const Comparison *comparison = findings->comparison;
    const Row *row = comparison ? comparison->worst : NULL;
    if (!row || !row->why)
        return lines;
    const Why *why = row->why, *of_all = best_section_of(comparison)->why;
    if (!has_main_cause(why) && has_main_cause(of_all)) {
        why = of_all;
        row = NULL;
    }
    if (!has_main_cause(why) && why->clues->len == 0)
        return lines;
    g_autofree char *start = has_main_cause(why) ? describe_part(&why->account, why->order[0])
                                                 : describe(&g_array_index(why->clues, Clue, 0));
    g_autoptr(GString) text = g_string_new(start);
    if (has_main_cause(why)) {
        add_place(text, why, row, why->order[0]);
        add_main_statement(text, why);
    }
    g_autofree char *name = row ? identity_name(findings->identity, row->cells[REFERENCE]) : NULL;
    if (has_main_cause(why) && comparison->sections[0].rows->len == 1)
        findings_say(lines, "%s.", text->str);
    else
        findings_say(lines, "In %s, %c%s.", name ? name : "the mean of all cells",
                     g_ascii_tolower(*text->str), text->str + 1);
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

static json_t *entry_json(const char *name, const char *unit, const double values[SIDES],
                          PercentChange change, double share, const char *summary)
{
    change.pct = 100 * (values[CANDIDATE] / values[REFERENCE] - 1);
    return json_pack("{so ss so so so so so so}", "name", json_text(name), "unit", unit,
                     "reference", json_figure(values[REFERENCE]), "candidate",
                     json_figure(values[CANDIDATE]), "change_pct", json_figure(change.pct),
                     "interval_pct", findings_interval_json(change), "extra_time_pct",
                     json_figure(100 * share), "summary", json_text(summary));
}

static json_t *part_json(const Why *why, Part part, const double us[SIDES])
{
    double share = account_share(&why->account, part);
    g_autofree char *summary = describe_part(&why->account, part);
    json_t *json =
        entry_json(part_table[part].name, "us", us, (PercentChange){NAN, NAN, NAN}, share, summary);
    json_object_set_new(json, "share_pct", json_figure(100 * share));
    json_object_set_new(json, "is_cause", json_boolean(why->is_cause[part]));
    json_object_set_new(json, "wait", json_text(why->waits[part]));
    return json;
}

static json_t *clue_json(const Clue *clue)
{
    g_autofree char *summary = describe(clue);
    const MetricInfo *info = metrics_find(clue->name);
    bool is_renamed = info && info->total == TOTAL_PER_TRANSACTION && info->total_name;
    json_t *json =
        entry_json(is_renamed ? info->total_name : clue->name, clue->kind.unit, clue->values,
                   (PercentChange){NAN, clue->low_pct, clue->high_pct}, clue->share, summary);
    json_object_set_new(json, "supports",
                        json_text(clue->supports < PARTS ? part_table[clue->supports].name : NULL));
    return json;
}

void explanation_json(json_t *json, const Why *why)
{
    if (!why)
        return;
    json_t *list = json_array(), *account = json_array();
    for (guint place = 0; why->has_account && place < PARTS; place++) {
        Part part = why->order[place];
        const double us[SIDES] = {why->account.sides[REFERENCE].us[part],
                                  why->account.sides[CANDIDATE].us[part]};
        json_array_append_new(account, json_pack("{ss so so}", "name", part_table[part].name,
                                                 "reference_us", json_figure(us[REFERENCE]),
                                                 "candidate_us", json_figure(us[CANDIDATE])));
        if (why->has_extra_time)
            json_array_append_new(list, part_json(why, part, us));
    }
    for (guint i = 0; i < why->clues->len; i++)
        json_array_append_new(list, clue_json(&g_array_index(why->clues, Clue, i)));
    json_object_set_new(json, "why", list);
    json_object_set_new(json, "account", account);
}

static json_t *statements_of(const Why *why)
{
    json_t *list = json_array();
    FOR_EACH_STRUCT (const StatementChange, own, why->statements)
        json_array_append_new(list, json_pack("{so so so so}", "kind", json_text(own->kind), "text",
                                              json_text(own->text), "reference_us",
                                              json_figure(own->us[REFERENCE]), "candidate_us",
                                              json_figure(own->us[CANDIDATE])));
    return list;
}

void explanation_row_json(json_t *json, const Row *row)
{
    explanation_json(json, row->why);
    if (row->why)
        json_object_set_new(json, "statements", statements_of(row->why));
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
