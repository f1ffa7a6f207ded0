#include "report/page.h"

#include "analysis/why.h"
#include "base/flags.h"
#include "config.h"
#include "report/explanation.h"
#include "report/flame.h"
#include "report/history_tables.h"
#include "report/page_style.h"
#include "report/row_plots.h"
#include "report/run_tables.h"

enum { SHORT_TABLE_ROWS = 8 };

static void add_answer(const Page *page, const Findings *findings, PageOut *out)
{
    (void)page;
    const char *rest = strchr(findings->headline, ':');
    bool html = out->format == FORMAT_HTML;
    page_out_html(out, "<div class=\"verdict %s\">\n", verdict_names[findings->verdict]);
    g_string_append_printf(out->text,
                           html ? "<p class=\"answer\"><strong>%.*s</strong>" : "**%.*s**",
                           (int)(rest - findings->headline), findings->headline);
    document_escape(out->text, out->format, rest);
    g_string_append(out->text, html ? "</p>\n" : "\n\n");
    g_autoptr(Document) document = document_new();
    comparison_add_lines(document, "", findings->details);
    comparison_add_lines(document, "", findings->reasons);
    comparison_add_lines(document, "Warning: ", findings->warnings);
    page_out_document(out, document);
    page_out_html(out, "</div>\n");
}

/* A long table gets a summary above it. With one repeat a side, no row has a grade. */
static void count_grades(Document *document, const Comparison *comparison)
{
    if (comparison->rows->len <= SHORT_TABLE_ROWS || comparison->sections[0].judgement.single)
        return;
    guint counts[GRADE_UNCLEAR + 1] = {0};
    for (guint i = 0; i < comparison->rows->len; i++) {
        const Row *row = comparison->rows->pdata[i];
        counts[row->evidence.finding.grade] += row->judged;
    }
    document_line(document,
                  "Rows: %u slower, %u unclear, and %u within the tolerance of %g%% or faster.",
                  counts[GRADE_SLOWER], counts[GRADE_UNCLEAR], counts[GRADE_OK],
                  100 * comparison->rule.tolerance);
}

static void add_comparison_table(const Page *page, const Findings *findings, PageOut *out)
{
    if (!findings->comparison && findings->requirements->rows->len == 0)
        return;
    g_autoptr(Document) document = document_new();
    document_heading(document, "%s", findings->title);
    if (findings->comparison) {
        count_grades(document, findings->comparison);
        comparison_add_table(document, findings, page->columns);
    }
    comparison_add_requirements(document, findings);
    comparison_add_lines(document, "", findings->notes);
    page_out_document(out, document);
}

static void add_run_tables(const Page *page, PageOut *out)
{
    for (guint i = 0; i < page->shown.sets->len; i++) {
        g_autoptr(Document) document = document_new();
        run_tables_summary(document, page->shown.sets->pdata[i]);
        run_tables_add(document, page->shown.sets->pdata[i],
                       page->columns.server_cpu ? RUN_TABLES_CPU : 0);
        page_out_document(out, document);
    }
}

/* A lone run's own table is the result. Beside a comparison, such tables are an appendix. */
static void add_lone_run(const Page *page, PageOut *out)
{
    if (page->shown.sets->len == 1)
        add_run_tables(page, out);
}

static void add_each_side(const Page *page, PageOut *out)
{
    if (page->shown.sets->len > 1)
        add_run_tables(page, out);
}

static void add_notes(const Page *page, PageOut *out)
{
    g_autoptr(Document) document = document_new();
    g_autoptr(json_t) sides_of_note = json_object();
    for (guint s = 0; s < page->shown.sets->len; s++) {
        g_autoptr(json_t) notes = run_set_notes(page->shown.sets->pdata[s]);
        for (size_t i = 0; i < json_array_size(notes); i++) {
            g_autofree char *note = json_value_text(json_array_get(notes, i));
            const char *before = json_get_text(sides_of_note, note);
            flags_set(sides_of_note, note, "%s%s%s", before ? before : "", before ? ", " : "",
                      (const char *)page->shown.names->pdata[s]);
        }
    }
    if (out->caveat)
        json_object_del(sides_of_note, out->caveat);
    const char *note;
    json_t *sides;
    json_object_foreach (sides_of_note, note, sides)
        document_line(document, "On %s: %s", json_string_value(sides), note);
    page_out_document(out, document);
}

static void plot_each_metric(const Findings *findings, PageOut *out,
                             void (*plot)(const MetricRows *section, double tolerance,
                                          const char *title, PageOut *out))
{
    const Comparison *comparison = findings->comparison;
    if (!comparison)
        return;
    FOR_EACH_SECTION (section, comparison) {
        g_autofree char *label = findings_shared_label(section->rows);
        g_autofree char *title =
            g_strdup_printf("%s against %s%s%s", comparison->names[CANDIDATE],
                            comparison->names[REFERENCE], label ? ", " : "", label ? label : "");
        plot(section, comparison->rule.tolerance, title, out);
    }
}

static void add_changes(const Page *page, const Findings *findings, PageOut *out)
{
    (void)page;
    plot_each_metric(findings, out, row_plots_changes);
}

static void add_heat_map(const Page *page, const Findings *findings, PageOut *out)
{
    (void)page;
    plot_each_metric(findings, out, row_plots_heat_map);
}

static void add_explanation(const Page *page, const Findings *findings, PageOut *out)
{
    const Row *worst = findings->comparison ? findings->comparison->worst : NULL;
    if (!worst || !why_can_explain(worst))
        return;
    g_autoptr(Document) document = document_new();
    if (page->findings->len > 1)
        document_heading(document, "%s", findings->title);
    explanation_add(document, findings);
    page_out_document(out, document);
}

static void add_flame_graphs(const Page *page, const Findings *findings, PageOut *out)
{
    (void)page;
    if (findings->comparison)
        flame_add_graphs(findings, out);
}

static void add_history(const Page *page, PageOut *out)
{
    if (!page->history)
        return;
    g_autoptr(Document) steps = document_new();
    history_add_steps(steps, page->history);
    page_out_document(out, steps);
    plots_history(page->history, out);
    g_autoptr(Document) table = document_new();
    history_add_table(table, page->history);
    page_out_document(out, table);
}

/* Each function may be NULL. A section to which they add nothing is left out. */
typedef struct {
    const char *id;
    const char *title; /* NULL for the one that follows the report's own */
    const char *hint;
    void (*add_comparison)(const Page *page, const Findings *findings, PageOut *out);
    void (*plot)(const PlotSides *shown, PageOut *out);
    void (*add)(const Page *page, PageOut *out);
} Section;

static const Section sections[] = {
    {"verdict", NULL, NULL, .add_comparison = add_answer},
    {"tables", "Results", NULL, .add_comparison = add_comparison_table, .add = add_lone_run},
    {"notes", "Notes", NULL, .add = add_notes},
    {"changes", "Change in each cell",
     "A dot is the measured change, and its bar the 90% interval. The shaded part is beyond the "
     "tolerance. ▼ marks a cell that is slower, and ? one that is unclear.",
     .add_comparison = add_changes},
    {"ratios", "Ratios",
     "Above 1, in orange, the candidate is worse. Below 1, in blue, it is better.",
     .add_comparison = add_heat_map},
    {"threads", "By threads", "The mean of the repeats. Bars are 90% intervals.",
     .plot = plots_by_threads},
    {"coordinates", "By other coordinates", "Values stand in the order in which they were typed.",
     .plot = plots_by_others},
    {"searches", "Latency against rate",
     "The steps of each search. The level line is the first bound on a latency, and the dotted "
     "vertical one is the knee: the highest rate that met the bounds.",
     .plot = plots_searches},
    {"latency", "Latency", "By percentile, on a logarithmic scale. Lower is better.",
     .plot = plots_latency},
    {"seconds", "Second by second", "Each cell's repeats, laid end to end.", .plot = plots_seconds},
    {"history", "History", "Dotted vertical lines mark steps.", .add = add_history},
    {"why", "What else changed", "Counters that moved beyond their noise, with 90% intervals.",
     .add_comparison = add_explanation},
    {"profiles", "Profiles",
     "Each function stands on its caller, and is as wide as its CPU time in the candidate. Orange "
     "ones take longer per transaction than in the reference, and blue ones less. The kernel is "
     "in italics. Point at one for its figures.",
     .add_comparison = add_flame_graphs},
    {"setup", "Set-up", NULL, .add = page_add_setup},
    {"sides", "Each side's figures", NULL, .add = add_each_side},
};

static bool add_section(const Page *page, const Section *section, PageOut *out)
{
    gsize start = out->text->len;
    out->section = section->id;
    page_out_html(out, "<section id=\"%s\">\n", section->id);
    if (section->title)
        page_out_heading(out, 2, section->title);
    if (section->hint)
        page_out_hint(out, "%s", section->hint);
    gsize body = out->text->len;
    for (guint i = 0; section->add_comparison && i < page->findings->len; i++)
        section->add_comparison(page, page->findings->pdata[i], out);
    if (section->plot)
        section->plot(&page->shown, out);
    if (section->add)
        section->add(page, out);
    if (out->text->len == body) {
        g_string_truncate(out->text, start);
        return false;
    }
    page_out_html(out, "</section>\n");
    return true;
}

/* The links to the sections stand before the first that has a title. */
static void add_sections(const Page *page, PageOut *out)
{
    g_autoptr(GString) links = g_string_new("<nav>");
    gsize place = out->text->len;
    for (const Section *section = sections; section < sections + G_N_ELEMENTS(sections);
         section++) {
        if (add_section(page, section, out) && section->title)
            g_string_append_printf(links, "<a href=\"#%s\">%s</a>", section->id, section->title);
        place = section->title ? place : out->text->len;
    }
    if (out->format == FORMAT_HTML)
        g_string_insert(out->text, (gssize)place, g_string_append(links, "</nav>\n")->str);
}

static char *name_sides(const GPtrArray *names)
{
    GString *title = g_string_new(NULL);
    for (guint i = 1; i < names->len; i++)
        g_string_append_printf(title, "%s%s", (const char *)names->pdata[i],
                               i + 1 < names->len ? ", " : " against ");
    return g_string_free(g_string_append(title, names->pdata[0]), false);
}

static void add_head(const char *title, GString *out)
{
    g_string_append(out,
                    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\"/>\n"
                    "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\"/>\n"
                    "<meta http-equiv=\"Content-Security-Policy\" "
                    "content=\"default-src 'none'; style-src 'unsafe-inline'\"/>\n<title>");
    document_escape(out, FORMAT_HTML, title);
    g_autofree char *style = page_style();
    g_string_append_printf(out, "</title>\n<style>\n%s</style>\n</head>\n<body>\n<main>\n", style);
}

static void add_caveat(const Page *page, PageOut *out)
{
    for (guint s = 0; s < page->shown.sets->len; s++)
        if (run_is_emulated(run_set_newest(page->shown.sets->pdata[s])))
            out->caveat = RUN_EMULATION_NOTE;
    if (!out->caveat)
        return;
    bool html = out->format == FORMAT_HTML;
    g_string_append_printf(out->text, html ? "<p class=\"caveat\">%s</p>\n" : "> %s\n\n",
                           out->caveat);
}

void page_render(const Page *page, PageOut *out)
{
    g_autofree char *title = page->title ? g_strdup(page->title) : name_sides(page->shown.names);
    bool html = out->format == FORMAT_HTML;
    if (html)
        add_head(title, out->text);
    page_out_heading(out, 1, title);
    add_caveat(page, out);
    add_sections(page, out);
    g_string_append_printf(out->text,
                           html ? "</main>\n<footer>Written by %s.</footer>\n</body>\n</html>\n"
                                : "Written by %s.\n",
                           PACKAGE_STRING);
}
