#include "report/comparison_tables.h"

#include "analysis/differences.h"
#include "analysis/match.h"

/* Two flavours of one kernel differ in hundreds, which would bury the result. */
enum { MAX_KERNEL_OPTIONS = 20 };

void comparison_add_lines(Document *document, const char *prefix, const GPtrArray *lines)
{
    for (guint i = 0; i < lines->len; i++)
        document_line(document, "%s%s", prefix, (const char *)lines->pdata[i]);
}

static bool is_kernel_option(const Difference *difference)
{
    return difference->kind == DIFFERENCE_KERNEL && g_str_has_prefix(difference->name, "CONFIG_");
}

void comparison_add_difference_table(Document *document, const Comparison *comparison, bool in_full)
{
    const GPtrArray *differences = comparison->differences;
    guint options = 0;
    for (guint i = 0; i < differences->len; i++)
        options += is_kernel_option(differences->pdata[i]);
    guint left_out = !in_full && options > MAX_KERNEL_OPTIONS ? options : 0;
    if (differences->len == 0)
        document_line(document, "No known fact differs between the sides.");
    if (differences->len > left_out) {
        Table *table = document_table(document);
        table_column(table, ALIGN_LEFT, "what differs");
        table_column(table, ALIGN_LEFT, "%s", comparison_short_name(comparison, REFERENCE));
        table_column(table, ALIGN_LEFT, "%s", comparison_short_name(comparison, CANDIDATE));
        FOR_EACH (const Difference, difference, differences) {
            if (left_out && is_kernel_option(difference))
                continue;
            table_text(table, "%s", difference->name);
            table_text(table, "%s", difference->before);
            table_text(table, "%s", difference->after);
        }
    }
    if (left_out)
        document_line(document,
                      "%u options of the kernel's configuration differ: --why lists them.",
                      left_out);
}

void comparison_add_differences(Document *document, const Findings *findings, bool in_full)
{
    if (findings->comparison)
        comparison_add_difference_table(document, findings->comparison, in_full);
    comparison_add_lines(document, "Warning: ", findings->warnings);
}

static void add_blanks(Table *table, int count)
{
    while (count--)
        table_text(table, "%s", "");
}

static void add_ratio(Table *table, double ratio, int decimals, bool kept)
{
    if (kept && isfinite(100 / ratio))
        table_text(table, "%.1f%%", 100 / ratio);
    else
        table_number(table, kept ? (double)NAN : ratio, decimals);
}

static void add_change(Table *table, PercentChange change)
{
    table_change(table, change.pct);
    if (findings_has_interval(change))
        table_text(table, "%+.1f%% to %+.1f%%", change.low_pct, change.high_pct);
    else
        add_blanks(table, 1);
}

static const char *grade_text(const Row *row)
{
    return row->ignored   ? "ignored"
           : row->derived ? "derived"
                          : findings_grade_text(&row->evidence.grading);
}

static void add_warnings(Table *table, const Row *row)
{
    g_autoptr(json_t) names = findings_row_warnings(row);
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(names); i++)
        g_string_append_printf(text, "%s%s", i ? " " : "",
                               json_string_value(json_array_get(names, i)));
    table_text(table, "%s", text->str);
}

enum { SERVER_COLUMNS = 3 * SIDES };

static void add_server_columns(Table *table, const char *const names[SIDES])
{
    static const char *const titles[] = {"user_us", "system_us", "hit_pct"};
    for (int i = 0; i < SERVER_COLUMNS; i++)
        table_column(table, ALIGN_RIGHT, "%s %s", titles[i / SIDES], names[i % SIDES]);
}

static void add_server_fields(Table *table, const Row *row)
{
    for (int i = 0; i < SERVER_COLUMNS; i++) {
        const Totals *totals = &row->totals[i % SIDES];
        double figures[] = {totals->cpu_user_us, totals->cpu_system_us, 100 * totals->hit_rate};
        table_number(table, figures[i / SIDES], 2);
    }
}

static void add_columns(Table *table, const Findings *findings, const MetricRows *section,
                        const char *label, ComparisonColumns columns)
{
    const Comparison *comparison = findings->comparison;
    const char *const names[SIDES] = {comparison_short_name(comparison, REFERENCE),
                                      comparison_short_name(comparison, CANDIDATE)};
    identity_columns(findings->identity, table);
    table_column(table, ALIGN_LEFT, "unit");
    for (int side = 0; side < SIDES; side++) {
        table_column(table, ALIGN_RIGHT, "%s%s%s", label ? label : "", label ? " " : "",
                     names[side]);
        table_note_label(table, names[side]);
    }
    bool higher = ((const Row *)section->rows->pdata[0])->evidence.samples.higher_is_better;
    if (columns.kept || !label)
        table_column(table, ALIGN_RIGHT, columns.kept ? "kept" : "ratio");
    else
        table_column(table, ALIGN_RIGHT, "ratio %s/%s", names[higher ? REFERENCE : CANDIDATE],
                     names[higher ? CANDIDATE : REFERENCE]);
    table_column(table, ALIGN_RIGHT, "change");
    table_column(table, ALIGN_RIGHT, "90%% interval");
    table_column(table, ALIGN_LEFT, "verdict");
    if (columns.server_cpu)
        add_server_columns(table, names);
    table_column(table, ALIGN_LEFT, "warnings");
}

static void add_row(Table *table, const Findings *findings, const Row *row, bool with_unit,
                    ComparisonColumns columns)
{
    identity_fields(findings->identity, table, row->cells[REFERENCE], true);
    g_autofree char *label = findings_row_label(row);
    table_text(table, "%s%s", with_unit ? label : "",
               with_unit && !row->evidence.samples.higher_is_better ? " (lower is better)" : "");
    for (int side = 0; side < SIDES; side++)
        table_number(table, row->values[side], table_decimals(row->values[side]));
    add_ratio(table, row->ratio, 2, columns.kept);
    add_change(table, findings_row_change(row));
    table_text(table, "%s", grade_text(row));
    if (columns.server_cpu)
        add_server_fields(table, row);
    add_warnings(table, row);
}

static void add_summary_name(Table *table, const Identity *identity, const char *name)
{
    g_autoptr(Cell) cell = cell_new(NULL, name, 0);
    table_begin_summary(table);
    identity_fields(identity, table, cell, false);
}

static void add_section(Document *document, const Findings *findings, const MetricRows *section,
                        ComparisonColumns columns)
{
    g_autofree char *label = findings_shared_label(section->rows);
    Table *table = document_table(document);
    add_columns(table, findings, section, label, columns);
    for (guint i = 0; i < section->rows->len; i++)
        add_row(table, findings, section->rows->pdata[i], !label, columns);
    if (section->evidence->len < 2)
        return;
    add_summary_name(table, findings->identity, "all cells");
    add_blanks(table, 1 + SIDES);
    add_ratio(table, section->geomean_ratio, 3, columns.kept);
    add_change(table, findings_all_change(section));
    table_text(table, "%s", findings_grade_text(&section->judgement.all));
    add_blanks(table, 1 + (columns.server_cpu ? SERVER_COLUMNS : 0));
}

void comparison_add_table(Document *document, const Findings *findings, ComparisonColumns columns)
{
    FOR_EACH_SECTION (section, findings->comparison)
        add_section(document, findings, section, columns);
}

/* The reference's cell of every row, each once. `rows_of` gets, for each comparison, a table from
 * those cells to its rows. */
static GPtrArray *match_rows(const GPtrArray *comparisons, guint nth, GPtrArray *rows_of)
{
    GPtrArray *all = g_ptr_array_new();
    FOR_EACH (const Comparison, comparison, comparisons) {
        const GPtrArray *rows = comparison->sections[nth].rows;
        g_autoptr(GPtrArray) cells = g_ptr_array_new();
        FOR_EACH (const Row, row, rows)
            g_ptr_array_add(cells, (void *)row->cells[REFERENCE]);
        g_autoptr(GPtrArray) known = match_cells(cells, all, NULL);
        GHashTable *row_of_cell = g_hash_table_new(NULL, NULL);
        for (guint i = 0; i < rows->len; i++) {
            if (!known->pdata[i])
                g_ptr_array_add(all, known->pdata[i] = cells->pdata[i]);
            g_hash_table_insert(row_of_cell, known->pdata[i], rows->pdata[i]);
        }
        g_ptr_array_add(rows_of, row_of_cell);
    }
    return all;
}

static void add_overview(Document *document, const GPtrArray *comparisons, guint nth, bool kept)
{
    g_autoptr(GPtrArray) rows_of =
        g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref);
    g_autoptr(GPtrArray) cells = match_rows(comparisons, nth, rows_of);
    g_autoptr(Identity) identity = identity_new(cells);
    Table *table = document_table(document);
    identity_columns(identity, table);
    FOR_EACH (const Comparison, comparison, comparisons) {
        table_column(table, ALIGN_RIGHT, "%s %s to %s", kept ? "kept" : "ratio",
                     comparison_short_name(comparison, REFERENCE),
                     comparison_short_name(comparison, CANDIDATE));
        table_column(table, ALIGN_LEFT, "verdict");
        for (int side = 0; side < SIDES; side++)
            table_note_label(table, comparison_short_name(comparison, side));
    }
    for (guint i = 0; i < cells->len; i++) {
        identity_fields(identity, table, cells->pdata[i], true);
        for (guint c = 0; c < comparisons->len; c++) {
            const Row *row = g_hash_table_lookup(rows_of->pdata[c], cells->pdata[i]);
            add_ratio(table, row ? row->ratio : (double)NAN, 2, kept);
            table_text(table, "%s", row ? grade_text(row) : "");
        }
    }
    add_summary_name(table, identity, "all cells");
    FOR_EACH (const Comparison, comparison, comparisons) {
        add_ratio(table, comparison->sections[nth].geomean_ratio, 3, kept);
        table_text(table, "%s", verdict_names[comparison->verdict]);
    }
}

void comparison_add_overview(Document *document, const GPtrArray *comparisons, bool kept)
{
    const Comparison *first = comparisons->pdata[0];
    for (guint nth = 0; nth < first->criteria.metric_count; nth++) {
        const Row *row = first->sections[nth].rows->pdata[0];
        g_autofree char *label = metric_label(row->metric, row->cells[REFERENCE]);
        bool several = first->criteria.metric_count > 1;
        document_heading(document, "Side by side%s%s", several ? ": " : "", several ? label : "");
        add_overview(document, comparisons, nth, kept);
    }
}

void comparison_add_requirements(Document *document, const Findings *findings)
{
    static const char *const titles[] = {"bound", "unit", "candidate", "verdict"};
    const GArray *rows = findings->requirements->rows;
    if (rows->len == 0)
        return;
    Table *table = document_table(document);
    identity_columns(findings->identity, table);
    for (size_t i = 0; i < G_N_ELEMENTS(titles); i++)
        table_column(table, ALIGN_LEFT, "%s", titles[i]);
    FOR_EACH_STRUCT (const Requirement, row, rows) {
        identity_fields(findings->identity, table, row->cell, true);
        table_text(table, "%s", row->bound.text);
        table_text(table, "%s", metric_unit(row->bound.metric, row->cell));
        table_number(table, row->value, table_decimals(row->value));
        table_text(table, "%s", verdict_names[row->verdict]);
    }
}

static void add_record(Table *table, const Identity *identity, const Comparison *comparison,
                       const Row *row)
{
    identity_fields(identity, table, row->cells[REFERENCE], true);
    PercentChange change = findings_row_change(row);
    double figures[] = {row->values[REFERENCE], row->values[CANDIDATE], row->ratio, change.pct,
                        change.low_pct,         change.high_pct};
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
        table_number(table, figures[i], 0);
    table_number(table, 100 / row->ratio, 0);
    const char *texts[] = {row->ignored || row->derived ? grade_text(row)
                                                        : grade_names[row->evidence.grading.grade],
                           metric_name(row->metric),
                           metric_unit(row->metric, row->cells[REFERENCE]),
                           comparison->names[REFERENCE],
                           comparison->names[CANDIDATE],
                           verdict_names[comparison->verdict]};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        table_text(table, "%s", texts[i]);
    add_server_fields(table, row);
    add_warnings(table, row);
    table_text(table, "%s", direction_names[row->evidence.grading.direction]);
    table_text(table, "%s", row->kind ? row->kind : "");
}

void comparison_add_records(Document *document, const GPtrArray *comparisons)
{
    static const char *const titles[] = {
        "reference",       "candidate",       "ratio",   "change_pct", "low_pct",
        "high_pct",        "kept_pct",        "verdict", "metric",     "unit",
        "reference_label", "candidate_label", "overall",
    };
    g_autoptr(GPtrArray) cells = g_ptr_array_new();
    FOR_EACH (const Comparison, comparison, comparisons)
        g_ptr_array_extend(cells, comparison->sets[REFERENCE]->cells, NULL, NULL);
    g_autoptr(Identity) identity = identity_new(cells);
    Table *table = document_table(document);
    identity_columns(identity, table);
    for (size_t i = 0; i < G_N_ELEMENTS(titles); i++)
        table_column(table, ALIGN_LEFT, "%s", titles[i]);
    add_server_columns(table, titles);
    table_column(table, ALIGN_LEFT, "warnings");
    table_column(table, ALIGN_LEFT, "direction");
    table_column(table, ALIGN_LEFT, "kind");
    FOR_EACH (const Comparison, comparison, comparisons) {
        for (guint i = 0; i < comparison->rows->len; i++)
            add_record(table, identity, comparison, comparison->rows->pdata[i]);
    }
}
