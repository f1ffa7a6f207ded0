/* The heat map: a table in HTML, so that it can be read aloud and copied, and otherwise SVG. */
#include "base/terminal.h"
#include "report/cell_layout.h"
#include "report/plots.h"

#define DEEPEST_OPACITY 0.8

enum { CELL_WIDTH = 64, CELL_HEIGHT = 24, GAP = 3, MIN_NAME_WIDTH = 120, MAX_NAME_WIDTH = 280 };

typedef struct {
    const GPtrArray *rows;
    CellLayout layout;
    double deepest; /* the logarithm of the ratio that gets the deepest shade */
} HeatMap;

/* It is at least the tolerance, so that a table of mere noise stays pale. */
static double find_deepest(const GPtrArray *rows, double tolerance)
{
    double deepest = fmax(log1p(tolerance), 0.01);
    FOR_EACH (const Row, row, rows) {
        double size = fabs(log(row->ratio));
        deepest = isfinite(size) ? fmax(deepest, size) : deepest;
    }
    return deepest;
}

typedef struct {
    const char *hue;
    double opacity;
    char text[32];
} Tile;

static bool find_tile(const HeatMap *map, const json_t *group, guint column, Tile *tile)
{
    int index = cell_layout_index(&map->layout, group, column);
    if (index < 0)
        return false;
    const Row *row = map->rows->pdata[index];
    double depth = isnan(row->ratio) ? 0 : fmin(1, fabs(log(row->ratio)) / map->deepest);
    const char *sign = row->derived ? "" : findings_grade_sign(&row->evidence.grading);
    *tile = (Tile){row->ratio > 1 ? "worse" : "better", DEEPEST_OPACITY * depth};
    if (isfinite(row->ratio))
        g_snprintf(tile->text, sizeof tile->text, "%.2f%s", row->ratio, sign);
    else
        g_strlcpy(tile->text, sign, sizeof tile->text);
    return true;
}

static void add_table(const HeatMap *map, GString *out)
{
    const GPtrArray *threads = map->layout.values;
    g_string_append(out, "<table class=\"heat\">\n<tr><th>threads</th>");
    for (guint v = 0; v < threads->len; v++)
        g_string_append_printf(out, "<th>%s</th>", (const char *)threads->pdata[v]);
    FOR_EACH_MEMBER (name, group, map->layout.groups) {
        document_escape(g_string_append(out, "</tr>\n<tr><th>"), FORMAT_HTML, name);
        g_string_append(out, "</th>");
        Tile tile;
        for (guint v = 0; v < threads->len; v++)
            if (find_tile(map, group, v, &tile))
                g_string_append_printf(out, "<td style=\"background:rgba(var(--%s),%.2f)\">%s</td>",
                                       tile.hue, tile.opacity, tile.text);
            else
                g_string_append(out, "<td></td>");
    }
    g_string_append(out, "</tr>\n</table>\n");
}

static int width_of_names(const HeatMap *map)
{
    int width = MIN_NAME_WIDTH;
    FOR_EACH_MEMBER (name, group, map->layout.groups)
        width = MAX(width, SVG_LETTER_WIDTH * (int)terminal_text_width(name));
    return MIN(width, MAX_NAME_WIDTH);
}

static Figure draw(const HeatMap *map, const char *title, GString *svg)
{
    const GPtrArray *threads = map->layout.values;
    int names = width_of_names(map), left = names + 2 * GAP, y = CELL_HEIGHT;
    svg_text(svg, names, 16, "text-anchor=\"end\"", "threads");
    for (guint v = 0; v < threads->len; v++)
        svg_text(svg, left + (v + 0.5) * CELL_WIDTH, 16, "text-anchor=\"middle\"",
                 threads->pdata[v]);
    FOR_EACH_MEMBER (name, group, map->layout.groups) {
        int height =
            svg_wrapped_text(svg, names, y + 15, names, "text-anchor=\"end\"", name) - y - 6;
        Tile tile;
        for (guint v = 0; v < threads->len; v++) {
            if (!find_tile(map, group, v, &tile))
                continue;
            int x = left + (int)v * CELL_WIDTH;
            g_string_append_printf(svg,
                                   "\n<rect class=\"%s\" fill-opacity=\"%.2f\" x=\"%d\" y=\"%d\" "
                                   "width=\"%d\" height=\"%d\" rx=\"3\"/>",
                                   tile.hue, tile.opacity, x, y, CELL_WIDTH - GAP, height - GAP);
            svg_text(svg, x + CELL_WIDTH / 2.0, y + 15, "class=\"ink\" text-anchor=\"middle\"",
                     tile.text);
        }
        y += height;
    }
    return (Figure){title, MAX(left + (int)threads->len * CELL_WIDTH, 300), y, svg->str};
}

void plots_heat_map(const MetricRows *section, double tolerance, const char *title,
                    Document *document)
{
    HeatMap map = {section->rows, cell_layout_of_rows(section->rows),
                   find_deepest(section->rows, tolerance)};
    g_autoptr(GString) svg = g_string_new(NULL);
    Figure figure = draw(&map, title, svg);
    g_autoptr(GString) table = g_string_new(NULL);
    add_table(&map, table);
    figure.html = table->str;
    document_figure(document, figure);
    document_add(document, BLOCK_HINT, "The deepest shades stand for ratios of %.2f and %.2f.",
                 exp(map.deepest), exp(-map.deepest));
    cell_layout_clear(&map.layout);
}
