/* The two sides' accounts of a transaction's time, as stacked bars. */
#include "report/plots.h"

#include "analysis/why.h"

enum { WIDTH = 760, BAR_HEIGHT = 24, BAR_PITCH = 48, KEY_COLUMNS = 2, KEY_PITCH = 18 };
enum { MAX_FIGURES = 4, COLOURS = 6, MIN_NUMBERED_WIDTH = 14 };

/* Nothing rests on colour alone: a part has the same number in the bars and in their key. */
static void draw_box(GString *svg, Part part, double x, int y, double width, int height)
{
    g_string_append_printf(svg,
                           "<rect class=\"marker s%u\" fill-opacity=\"%s\" x=\"%.1f\" y=\"%d\" "
                           "width=\"%.1f\" height=\"%d\"/>",
                           part == PART_UNEXPLAINED ? COLOURS - 1 : part % COLOURS,
                           (int)part < COLOURS ? "0.55" : "0.22", x, y, width, height);
    if (width >= MIN_NUMBERED_WIDTH)
        svg_text(svg, x + width / 2, y + height / 2.0 + 4, "class=\"ink\" text-anchor=\"middle\"",
                 (char[]){(char)('1' + part), '\0'});
}

static void add_figure(const Findings *findings, const Row *row, Document *document)
{
    const Times *sides = row->why->account.sides;
    double longest =
        fmax(account_latency_us(&sides[REFERENCE]), account_latency_us(&sides[CANDIDATE]));
    int decimals = longest < 1000;
    g_autoptr(GString) svg = g_string_new(NULL);
    for (int side = 0; side < SIDES; side++) {
        g_autofree char *label = g_strdup_printf("%s: %.*f µs", findings->comparison->names[side],
                                                 decimals, account_latency_us(&sides[side]));
        svg_text(svg, 0, side * BAR_PITCH + 12, "class=\"ink\"", label);
        double x = 0;
        for (Part part = 0; part < PARTS; part++) {
            double width = fmax(WIDTH * sides[side].us[part] / longest, 0);
            draw_box(svg, part, x, side * BAR_PITCH + 18, width, BAR_HEIGHT);
            x += width;
        }
    }
    int top = SIDES * BAR_PITCH + 8, lines = (PARTS + KEY_COLUMNS - 1) / KEY_COLUMNS;
    for (Part part = 0; part < PARTS; part++) {
        int x = (int)part / lines * WIDTH / KEY_COLUMNS, y = top + (int)part % lines * KEY_PITCH;
        g_autofree char *key =
            g_strdup_printf("%s: %.*f to %.*f µs", part_table[part].title, decimals,
                            sides[REFERENCE].us[part], decimals, sides[CANDIDATE].us[part]);
        draw_box(svg, part, x, y, KEY_PITCH, KEY_PITCH - 2);
        svg_text(svg, x + KEY_PITCH + 6, y + 12, "", key);
    }
    g_autofree char *name = identity_name(findings->identity, row->cells[REFERENCE]);
    g_autofree char *title = g_strdup_printf("A transaction's mean time in %s", name);
    document_figure(document,
                    (Figure){title, WIDTH, top + lines * KEY_PITCH, svg->str, FIGURE_ALONE});
}

void plots_accounts(const Findings *findings, Document *document)
{
    const Comparison *comparison = findings->comparison;
    const GPtrArray *rows = comparison->sections[0].rows;
    if (comparison->worst->why && comparison->worst->why->has_account)
        add_figure(findings, comparison->worst, document);
    for (guint i = 0, drawn = 1; i < rows->len && drawn < MAX_FIGURES; i++) {
        const Row *row = rows->pdata[i];
        if (row->cells[REFERENCE] != comparison->worst->cells[REFERENCE] && row->why &&
            row->why->has_extra_time) {
            add_figure(findings, row, document);
            drawn++;
        }
    }
}
