#include "report/figure.h"

#include "base/terminal.h"
#include "report/chart.h"
#include "report/document.h"

enum {
    MARGIN = 10,
    KEY_WIDTH = 52,
    MAX_UNFOLDED = 12,
    MAX_INLINE = 120, /* in one grid: past this a page is slow to open and nobody reads it */
};

static void append_text(GString *out, const char *before, const char *text, const char *after)
{
    document_escape(g_string_append(out, before), FORMAT_HTML, text);
    g_string_append(out, after);
}

void svg_text(GString *out, double x, double y, const char *attributes, const char *text)
{
    g_string_append_printf(out, "<text x=\"%.5g\" y=\"%.5g\"%s%s>", x, y, *attributes ? " " : "",
                           attributes);
    append_text(out, "", text, "</text>");
}

int svg_wrapped_text(GString *out, int x, int y, int width, const char *attributes,
                     const char *text)
{
    g_autofree char *printable = document_printable(text);
    g_auto(GStrv) lines = terminal_wrap(printable, (size_t)width / SVG_LETTER_WIDTH, 0);
    for (char **line = lines; *line; line++, y += SVG_LINE_HEIGHT)
        svg_text(out, x, y, attributes, *line);
    return y;
}

char *figure_file(const Figure *figure, const char *footnote)
{
    g_autoptr(GString) body = g_string_new(NULL);
    const GPtrArray *legend = figure->legend;
    int width = figure->width + 2 * MARGIN, room = width - MARGIN;
    int y = svg_wrapped_text(body, MARGIN, 2 * MARGIN, figure->width - MARGIN, "class=\"ink\"",
                             figure->title);
    for (guint i = 0; legend && i < legend->len; i++) {
        chart_key(i, MARGIN, y - 4, body);
        y = svg_wrapped_text(body, MARGIN + KEY_WIDTH, y, room - KEY_WIDTH, "", legend->pdata[i]);
    }
    g_string_append_printf(body, "\n<g transform=\"translate(%d %d)\">%s</g>\n", MARGIN, y - 6,
                           figure->svg);
    y += figure->height + MARGIN;
    if (footnote)
        y = svg_wrapped_text(body, MARGIN, y, room, "", footnote);

    GString *out = g_string_new("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    g_string_append_printf(out,
                           "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
                           "viewBox=\"0 0 %d %d\" font-family=\"sans-serif\">\n<title>",
                           width, y, width, y);
    document_escape(out, FORMAT_HTML, figure->title);
    g_autofree char *style = page_style_of_file();
    g_string_append_printf(out,
                           "</title>\n<style>\n%s</style>\n"
                           "<rect width=\"%d\" height=\"%d\" fill=\"#fff\"/>\n%s</svg>\n",
                           style, width, y, body->str);
    return g_string_free(out, false);
}

static bool is_first_folded(const Figure *figure, guint index)
{
    return figure->legend && index == MAX_UNFOLDED;
}

static void write_legend(const GPtrArray *legend, GString *out)
{
    g_string_append(out, "<p class=\"legend\">");
    for (guint i = 0; i < legend->len; i++) {
        chart_key(i, 0, 6,
                  g_string_append(out, "<span><svg viewBox=\"0 0 44 12\" aria-hidden=\"true\">"));
        append_text(out, "</svg>", legend->pdata[i], "</span>");
    }
    g_string_append(out, "</p>\n");
}

static void write_inline(const Figure *figure, GString *out)
{
    g_string_append(out, figure->layout == FIGURE_ALONE ? "<figure class=\"wide\">" : "<figure>");
    append_text(out, "<figcaption>", figure->title, "</figcaption>");
    g_string_append_printf(out, "<svg viewBox=\"0 0 %d %d\" role=\"img\"", figure->width,
                           figure->height);
    append_text(out, " aria-label=\"", figure->title, "\">");
    g_string_append_printf(out, "%s</svg></figure>\n", figure->svg);
}

void figures_write_html(const Figure *const *figures, guint count, GString *out)
{
    const Figure *first = figures[0];
    if (first->html) {
        append_text(out, "<h3>", first->title, "</h3>\n");
        g_string_append(out, first->html);
        return;
    }
    if (first->legend)
        write_legend(first->legend, out);
    g_string_append(out, first->layout == FIGURE_IN_GRID ? "<div class=\"charts\">\n" : "");
    for (guint i = 0; i < MIN(count, MAX_INLINE); i++) {
        if (is_first_folded(first, i))
            g_string_append(
                out, "</div>\n<details><summary>More charts</summary><div class=\"charts\">\n");
        write_inline(figures[i], out);
    }
    g_string_append(out, first->layout == FIGURE_IN_GRID ? "</div>\n" : "");
    if (count > MAX_INLINE)
        g_string_append_printf(
            out, "<p>These are the first %d of %u charts. --charts writes them all.</p>\n",
            MAX_INLINE, count);
    g_string_append(out, first->legend && count > MAX_UNFOLDED ? "</details>\n" : "");
}

void figures_write_markdown(const Figure *const *figures, guint count, GString *out)
{
    const char *opening = "![";
    for (guint i = 0; i < count; i++) {
        if (is_first_folded(figures[0], i)) {
            g_string_append(out, "\nMore charts:\n\n");
            opening = "- [";
        }
        document_escape(g_string_append(out, opening), FORMAT_MARKDOWN, figures[i]->title);
        g_string_append_printf(out, "](%s)\n", figures[i]->link);
    }
}
