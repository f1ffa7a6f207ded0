/* A line for each cell: its change as a dot and its interval as a bar, over a shade that begins
 * where the tolerance ends. A long list is cut into panels that share one scale. */
#include "report/cell_layout.h"
#include "report/chart.h"
#include "report/plots.h"

/* The scale shows intervals up to this many times the range of the changes themselves, so that one
 * wild interval does not squeeze all the others. */
#define MAX_WIDENING 2.0

enum {
    LABEL_WIDTH = 84,
    LEFT = LABEL_WIDTH + 10,
    RIGHT = CHART_WIDTH - 72,
    STEP = 16, /* from one line to the next */
    AXIS_HEIGHT = 24,
    PANEL_LINES = 24,
};

typedef struct {
    char *heading; /* over a group of lines, or NULL */
    char *label;
    PercentChange change;
    double limit_pct; /* where the tolerance ends, which is above zero if lower is better */
    bool higher_is_better;
    const Grading *grading; /* NULL for a cell that is worked out from others */
} Line;

typedef struct {
    double low;
    double high;
    double step;
} Axis;

static void line_clear(void *data)
{
    Line *line = data;
    g_free(line->heading);
    g_free(line->label);
}

static void add_line(GArray *lines, Line line)
{
    line.limit_pct =
        line.grading ? verdict_percent(line.grading->limit, line.higher_is_better) : (double)NAN;
    g_array_append_val(lines, line);
}

static GArray *list_lines(const MetricRows *section)
{
    GArray *lines = g_array_new(false, false, sizeof(Line));
    g_array_set_clear_func(lines, line_clear);
    if (section->evidence->len > 1)
        add_line(lines, (Line){.label = g_strdup("all cells"),
                               .change = findings_all_change(section),
                               .higher_is_better = section->higher_is_better,
                               .grading = &section->judgement.all});
    g_auto(CellLayout) layout = cell_layout_of_rows(section->rows);
    FOR_EACH_MEMBER (name, group, layout.groups) {
        for (guint v = 0; v < layout.values->len; v++) {
            int index = cell_layout_index(&layout, group, v);
            if (index < 0)
                continue;
            const Row *row = section->rows->pdata[index];
            guint threads = row->cells[REFERENCE]->threads;
            bool higher = row->evidence.samples.higher_is_better;
            add_line(lines,
                     (Line){.heading = g_strconcat(name, higher ? "" : " (lower is better)", NULL),
                            .label = threads ? g_strdup_printf("%u thread%s", threads,
                                                               threads == 1 ? "" : "s")
                                             : g_strdup(""),
                            .change = findings_row_change(row),
                            .higher_is_better = higher,
                            .grading = row->derived ? NULL : &row->evidence.grading});
        }
    }
    return lines;
}

static void take_in(Axis *axis, double pct)
{
    if (!isfinite(pct))
        return;
    axis->low = fmin(axis->low, pct);
    axis->high = fmax(axis->high, pct);
}

static Axis fit_axis(const GArray *lines)
{
    Axis changes = {-1, 1}, axis = changes;
    FOR_EACH_STRUCT (const Line, line, lines) {
        take_in(&changes, line->change.pct);
        take_in(&changes, 1.5 * line->limit_pct);
        take_in(&axis, line->change.low_pct);
        take_in(&axis, line->change.high_pct);
    }
    double room = MAX_WIDENING * (changes.high - changes.low);
    axis.low = CLAMP(axis.low, changes.low - room, changes.low);
    axis.high = CLAMP(axis.high, changes.high, changes.high + room);
    axis.step = chart_round_step((axis.high - axis.low) / 4.5);
    return axis;
}

static double pixel_of(const Axis *axis, double pct)
{
    double share = (pct - axis->low) / (axis->high - axis->low);
    return LEFT + CLAMP(share, 0, 1) * (RIGHT - LEFT);
}

/* The end of a bar is a tick, or an arrow where the interval goes on. */
static void draw_bar(GString *svg, const Axis *axis, PercentChange change, int y)
{
    g_string_append_printf(svg, "<path class=\"bar\" d=\"M%.1f %d%sH%.1f%s\"/>",
                           pixel_of(axis, change.low_pct), y,
                           change.low_pct < axis->low ? "m4-3l-4 3l4 3m-4-3" : "m0-3v6m0-3",
                           pixel_of(axis, change.high_pct),
                           change.high_pct > axis->high ? "m-4-3l4 3l-4 3" : "m0-3v6");
}

static void draw_line(GString *svg, const Axis *axis, const Line *line, int top)
{
    int y = top + STEP / 2;
    if (isfinite(line->limit_pct)) {
        double limit = pixel_of(axis, line->limit_pct);
        double from = line->higher_is_better ? LEFT : limit;
        double to = line->higher_is_better ? limit : RIGHT;
        g_string_append_printf(svg,
                               "\n<rect class=\"worse\" fill-opacity=\".16\" x=\"%.1f\" y=\"%d\" "
                               "width=\"%.1f\" height=\"%d\"/>",
                               from, top, to - from, STEP);
    }
    g_string_append_printf(svg, "<path class=\"axis\" d=\"M%.1f %dv%d\"/><g class=\"%s\">",
                           pixel_of(axis, 0), top, STEP,
                           grade_names[line->grading ? line->grading->grade : GRADE_UNCLEAR]);
    if (!isnan(line->change.low_pct))
        draw_bar(svg, axis, line->change, y);
    if (!isnan(line->change.pct))
        g_string_append_printf(svg, "<circle class=\"marker\" cx=\"%.1f\" cy=\"%d\" r=\"3.2\"/>",
                               pixel_of(axis, line->change.pct), y);
    g_string_append(svg, "</g>");
    svg_text(svg, LABEL_WIDTH, y + 4,
             line->heading ? "text-anchor=\"end\"" : "class=\"ink\" text-anchor=\"end\"",
             line->label);
    g_autofree char *figure =
        g_strdup_printf(fabs(line->change.pct) < 1000 ? "%+.1f%%" : "%+.0f%%", line->change.pct);
    if (isfinite(line->change.pct))
        svg_text(svg, CHART_WIDTH - 16, y + 4, "class=\"ink\" text-anchor=\"end\"", figure);
    if (line->grading)
        svg_text(svg, CHART_WIDTH - 13, y + 4, "class=\"ink\"", findings_grade_sign(line->grading));
}

static void draw_axis(GString *svg, const Axis *axis, int y)
{
    g_string_append_printf(svg, "\n<path class=\"axis\" d=\"M%d %dH%d\"/>", LEFT, y, RIGHT);
    for (int i = (int)ceil(axis->low / axis->step); i * axis->step <= axis->high; i++) {
        double x = pixel_of(axis, i * axis->step);
        g_autofree char *label = i ? g_strdup_printf("%+g%%", i * axis->step) : g_strdup("0");
        g_string_append_printf(svg, "<path class=\"axis\" d=\"M%.1f %dv4\"/>", x, y);
        svg_text(svg, x, y + 17, "text-anchor=\"middle\"", label);
    }
}

static bool begins_group(const GArray *lines, guint i)
{
    return i == 0 || g_strcmp0(g_array_index(lines, Line, i).heading,
                               g_array_index(lines, Line, i - 1).heading) != 0;
}

/* A panel ends between two groups, unless one group would fill it. */
static guint end_of_panel(const GArray *lines, guint first)
{
    guint end = first, group = first;
    for (guint used = 0; end < lines->len && used < PANEL_LINES; end++) {
        group = begins_group(lines, end) ? end : group;
        used += begins_group(lines, end) ? 2 : 1;
    }
    return end == lines->len || begins_group(lines, end) || group <= first + 1 ? end : group;
}

static void add_panel(const GArray *lines, guint first, guint end, const Axis *axis,
                      const char *title, Document *document)
{
    g_autoptr(GString) svg = g_string_new(NULL);
    int y = 4;
    for (guint i = first; i < end; i++, y += STEP) {
        const Line *line = &g_array_index(lines, Line, i);
        if (line->heading && (i == first || begins_group(lines, i)))
            y = svg_wrapped_text(svg, 0, y + 14, CHART_WIDTH, "class=\"ink\"", line->heading) - 10;
        draw_line(svg, axis, line, y);
    }
    draw_axis(svg, axis, y + 2);
    document_figure(document,
                    (Figure){title, CHART_WIDTH, y + AXIS_HEIGHT, svg->str, FIGURE_IN_GRID});
}

void plots_changes(const MetricRows *section, double tolerance, const char *title,
                   Document *document)
{
    g_autoptr(GArray) lines = list_lines(section);
    Axis axis = fit_axis(lines);
    for (guint first = 0, end, part = 1; first < lines->len; first = end, part++) {
        end = end_of_panel(lines, first);
        g_autofree char *caption =
            part == 1 ? g_strdup_printf("%s, tolerance %g%%", title, 100 * tolerance)
                      : g_strdup_printf("%s, part %u", title, part);
        add_panel(lines, first, end, &axis, caption, document);
    }
}

void plots_costs(const Costs *costs, Document *document)
{
    g_autoptr(GArray) lines = g_array_new(false, false, sizeof(Line));
    g_array_set_clear_func(lines, line_clear);
    FOR_EACH_STRUCT (const Cost, cost, costs->lines)
        add_line(lines, (Line){g_strdup(cost->mitigation ? cost->mitigation : cost->value),
                               g_strdup(""), cost->cost});
    Axis axis = fit_axis(lines);
    add_panel(lines, 0, lines->len, &axis, costs->title, document);
}
