#include "report/page.h"

#include "analysis/why.h"
#include "config.h"
#include "report/explanation.h"
#include "report/history_tables.h"
#include "report/run_tables.h"

enum { SHORT_TABLE_ROWS = 8, MAX_FILE_NAME = 80 };

static void add_answer(const Findings *findings, Document *document)
{
    const char *rest = strchr(findings->headline, ':');
    document_add(document, BLOCK_HTML, "<div class=\"verdict %s\">\n",
                 verdict_names[findings->verdict]);
    if (!findings->has_two_servers) {
        document_add(document, BLOCK_ANSWER, "%.*s", (int)(rest - findings->headline),
                     findings->headline);
        document_add(document, BLOCK_ANSWER, "%s", rest);
    }
    comparison_add_lines(document, "", findings->details);
    comparison_add_lines(document, "", findings->reasons);
    comparison_add_lines(document, "Warning: ", findings->warnings);
    document_add(document, BLOCK_HTML, "</div>\n");
}

/* A long table gets a summary above it. With one repeat a side, no row has a grade. */
static void count_grades(Document *document, const Comparison *comparison)
{
    if (comparison->rows->len <= SHORT_TABLE_ROWS || comparison->sections[0].judgement.single)
        return;
    guint counts[GRADE_UNCLEAR + 1] = {0};
    FOR_EACH (const Row, row, comparison->rows)
        counts[row->evidence.grading.grade] += row->judged;
    document_line(document,
                  "Rows: %u slower, %u unclear, and %u within the tolerance of %g%% or faster.",
                  counts[GRADE_SLOWER], counts[GRADE_UNCLEAR], counts[GRADE_OK],
                  100 * comparison->rule.tolerance);
}

static void add_run_tables(const Page *page, Document *document)
{
    for (guint i = 0; i < page->shown.sets->len; i++) {
        run_tables_summary(document, page->shown.sets->pdata[i]);
        run_tables_add(document, page->shown.sets->pdata[i],
                       page->columns.server_cpu ? RUN_TABLES_CPU : 0);
    }
}

/* A lone run's own table is the result. Beside a comparison, such tables are an appendix. */
static void add_results(const Page *page, Document *document)
{
    FOR_EACH (const Findings, findings, page->findings) {
        document_heading(document, "%s", findings->title);
        if (findings->comparison) {
            count_grades(document, findings->comparison);
            comparison_add_table(document, findings, page->columns);
        }
        comparison_add_requirements(document, findings);
        comparison_add_lines(document, "", findings->notes);
    }
    if (page->shown.sets->len == 1)
        add_run_tables(page, document);
}

static void add_each_side(const Page *page, Document *document)
{
    if (page->shown.sets->len > 1)
        add_run_tables(page, document);
}

/* What stands under the title and in every chart's file, or NULL. */
static const char *caveat_of(const Page *page)
{
    for (guint s = 0; s < page->shown.sets->len; s++)
        if (run_is_emulated(run_set_newest(page->shown.sets->pdata[s])))
            return RUN_EMULATION_NOTE;
    return NULL;
}

static void add_notes(const Page *page, Document *document)
{
    g_autoptr(json_t) sides_of_note = json_object();
    for (guint s = 0; s < page->shown.sets->len; s++) {
        g_autoptr(json_t) notes = run_set_notes(page->shown.sets->pdata[s]);
        for (size_t i = 0; i < json_array_size(notes); i++) {
            g_autofree char *note = json_value_text(json_array_get(notes, i));
            page_list_under(sides_of_note, note, page->shown.names->pdata[s]);
        }
    }
    const char *note;
    json_t *sides;
    json_object_foreach (sides_of_note, note, sides)
        if (g_strcmp0(note, caveat_of(page)) != 0)
            document_line(document, "On %s: %s", json_string_value(sides), note);
}

static void add_explanations(const Page *page, Document *document)
{
    FOR_EACH (const Findings, findings, page->findings) {
        const Row *worst = findings->comparison ? findings->comparison->worst : NULL;
        if (!worst || !why_can_explain(worst))
            continue;
        if (page->findings->len > 1)
            document_heading(document, "%s", findings->title);
        plots_accounts(findings, document);
        explanation_add(document, findings);
    }
}

static void add_costs(const Page *page, Document *document)
{
    for (guint i = 0; i < page->costs->len; i++) {
        costs_add_table(document, page->costs->pdata[i]);
        plots_costs(page->costs->pdata[i], document);
    }
}

static void add_history(const Page *page, Document *document)
{
    if (!page->history)
        return;
    history_add_steps(document, page->history);
    plots_history(page->history, document);
    history_add_table(document, page->history);
}

/* It has one of the functions. A section to which that adds nothing is left out. */
typedef struct {
    const char *id;
    const char *title; /* NULL for the one that follows the report's own */
    const char *hint;
    void (*add)(const Page *page, Document *document);
    void (*plot)(const PlotSides *shown, Document *document);
    void (*add_findings)(const Findings *findings, Document *document);
    void (*plot_metric)(const MetricRows *section, double tolerance, const char *title,
                        Document *document);
} Section;

static const Section sections[] = {
    {"verdict", NULL, NULL, .add_findings = add_answer},
    {"costs", "Costs", "A dot is the measured cost, and its bar the 90% interval.",
     .add = add_costs},
    {"tables", "Results", NULL, .add = add_results},
    {"notes", "Notes", NULL, .add = add_notes},
    {"changes", "Change in each cell",
     "A dot is the measured change, and its bar the 90% interval. The shaded part is beyond the "
     "tolerance. ▼ marks a cell that is slower, and ? one that is unclear.",
     .plot_metric = plots_changes},
    {"ratios", "Ratios",
     "Above 1, in orange, the candidate is worse. Below 1, in blue, it is better.",
     .plot_metric = plots_heat_map},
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
    {"why", "Where the time goes",
     "A transaction's mean time in parts, and the counters that moved beyond their noise, with 90% "
     "intervals.",
     .add = add_explanations},
    {"profiles", "Profiles",
     "Each function stands on its caller, and is as wide as its CPU time in the candidate. Orange "
     "ones take longer per transaction than in the reference, and blue ones less. The kernel is "
     "in italics. Point at one for its figures.",
     .add_findings = plots_flame_graphs},
    {"setup", "Set-up", NULL, .add = page_add_setup},
    {"sides", "Each side's figures", NULL, .add = add_each_side},
};

static void plot_each_metric(const Section *section, const Comparison *comparison,
                             Document *document)
{
    for (guint nth = 0; comparison && nth < comparison->criteria.metric_count; nth++) {
        g_autofree char *label = findings_shared_label(comparison->sections[nth].rows);
        g_autofree char *title =
            g_strdup_printf("%s against %s%s%s", comparison->names[CANDIDATE],
                            comparison->names[REFERENCE], label ? ", " : "", label ? label : "");
        section->plot_metric(&comparison->sections[nth], comparison->rule.tolerance, title,
                             document);
    }
}

static bool add_section(const Page *page, const Section *section, Document *document)
{
    guint start = document_length(document);
    document_add(document, BLOCK_HTML, "<section id=\"%s\">\n", section->id);
    if (section->title)
        document_add(document, BLOCK_SECTION, "%s", section->title);
    if (section->hint)
        document_add(document, BLOCK_HINT, "%s", section->hint);
    guint body = document_length(document);
    FOR_EACH (const Findings, findings, page->findings) {
        if (section->add_findings)
            section->add_findings(findings, document);
        if (section->plot_metric)
            plot_each_metric(section, findings->comparison, document);
    }
    if (section->plot)
        section->plot(&page->shown, document);
    if (section->add)
        section->add(page, document);
    bool is_empty = document_length(document) == body;
    if (is_empty)
        document_truncate(document, start);
    else
        document_add(document, BLOCK_HTML, "</section>\n");
    return !is_empty;
}

/* Titles hold users' text, of which only ASCII letters and digits reach a file's name. */
static void add_file(const Page *page, const Section *section, Figure *figure, json_t *files)
{
    g_autoptr(GString) name = g_string_new(section->id);
    bool gap = true;
    for (const char *c = figure->title; *c && name->len < MAX_FILE_NAME; c++) {
        if (g_ascii_isalnum(*c))
            g_string_append_printf(name, "%s%c", gap ? "-" : "", g_ascii_tolower(*c));
        gap = !g_ascii_isalnum(*c);
    }
    gsize stem = name->len;
    g_string_append(name, ".svg");
    for (guint n = 2; json_object_get(files, name->str); n++)
        g_string_append_printf(g_string_truncate(name, stem), "-%u.svg", n);
    g_autofree char *text = figure_file(figure, caveat_of(page));
    json_object_set_new(files, name->str, json_text(text));
    g_autofree char *path = g_strconcat(page->folder, "/", name->str, NULL);
    g_autofree char *link = g_uri_escape_string(path, "/", false);
    figure->link = g_intern_string(link);
}

/* The links to the sections stand before the first that has a title. */
static void add_sections(const Page *page, Document *document, json_t *files)
{
    GString *links = NULL;
    for (const Section *section = sections; section < sections + G_N_ELEMENTS(sections);
         section++) {
        if (section->title && !links)
            links = document_add(document, BLOCK_HTML, "<nav>");
        guint start = document_length(document);
        if (add_section(page, section, document) && links)
            g_string_append_printf(links, "<a href=\"#%s\">%s</a>", section->id, section->title);
        for (guint i = start; page->folder && i < document_length(document); i++)
            if (document_figure_at(document, i))
                add_file(page, section, document_figure_at(document, i), files);
    }
    g_string_append(links, "</nav>\n");
}

static char *name_sides(const GPtrArray *names)
{
    GString *title = g_string_new(NULL);
    for (guint i = 1; i < names->len; i++)
        g_string_append_printf(title, "%s%s", (const char *)names->pdata[i],
                               i + 1 < names->len ? ", " : " against ");
    return g_string_free(g_string_append(title, names->pdata[0]), false);
}

static void add_head(const char *title, Document *document)
{
    GString *out =
        document_add(document, BLOCK_HTML,
                     "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\"/>\n"
                     "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\"/>\n"
                     "<meta http-equiv=\"Content-Security-Policy\" "
                     "content=\"default-src 'none'; style-src 'unsafe-inline'\"/>\n<title>");
    document_escape(out, FORMAT_HTML, title);
    g_autofree char *style = page_style();
    g_string_append_printf(out, "</title>\n<style>\n%s</style>\n</head>\n<body>\n<main>\n", style);
}

char *page_render(const Page *page, json_t *files)
{
    g_autofree char *title = page->title ? g_strdup(page->title) : name_sides(page->shown.names);
    g_autoptr(Document) document = document_new();
    add_head(title, document);
    document_add(document, BLOCK_TITLE, "%s", title);
    if (caveat_of(page))
        document_add(document, BLOCK_CAVEAT, "%s", caveat_of(page));
    add_sections(page, document, files);
    document_add(document, BLOCK_HTML, "</main>\n");
    document_add(document, BLOCK_FOOTER, "Written by %s.", PACKAGE_STRING);
    document_add(document, BLOCK_HTML, "</body>\n</html>\n");
    GString *text = g_string_new(NULL);
    document_render(document, page->format, text);
    return g_string_free(text, false);
}
