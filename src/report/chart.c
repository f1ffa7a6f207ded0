#include "report/chart.h"

#include "report/document.h"

enum {
    LEFT = 46,
    RIGHT = CHART_WIDTH - 18,
    TOP = 26,
    BOTTOM = CHART_HEIGHT - 40,
    INSET = 8, /* between the frame and the outermost points across */
    MAX_TICKS = 8,
    STYLES = 6, /* as many as the style sheet has */
};

typedef struct {
    guint style;
    bool with_markers;
    guint first; /* its points, of the chart's */
    guint end;
} Line;

struct Chart {
    ChartAxis x;
    ChartAxis y;
    GArray *lines;
    GArray *points;
    GArray *events;
};

/* An axis laid out. A place is a value after its scale's transform, such as its logarithm. */
typedef struct {
    Scale scale;
    double low;
    double high;
    double step; /* between ticks */
    double from_px;
    double to_px;
    const GPtrArray *names;
} Ruler;

Chart *chart_new(ChartAxis x, ChartAxis y)
{
    Chart chart = {x, y, g_array_new(false, false, sizeof(Line)),
                   g_array_new(false, false, sizeof(ChartPoint)),
                   g_array_new(false, false, sizeof(double))};
    return g_memdup2(&chart, sizeof chart);
}

void chart_free(Chart *chart)
{
    if (!chart)
        return;
    g_array_unref(chart->lines);
    g_array_unref(chart->points);
    g_array_unref(chart->events);
    g_free(chart);
}

void chart_line(Chart *chart, guint style, bool with_markers)
{
    Line line = {style % STYLES, with_markers, chart->points->len, chart->points->len};
    g_array_append_val(chart->lines, line);
}

void chart_point(Chart *chart, ChartPoint point)
{
    g_array_append_val(chart->points, point);
    g_array_index(chart->lines, Line, chart->lines->len - 1).end++;
}

void chart_event(Chart *chart, double x)
{
    g_array_append_val(chart->events, x);
}

static double place_of(Scale scale, double value)
{
    return scale == SCALE_LOG        ? log10(value)
           : scale == SCALE_DOUBLING ? log2(value)
           : scale == SCALE_NINES    ? 2 - log10(100 - value)
                                     : value;
}

static double value_at(Scale scale, double place)
{
    return scale == SCALE_LOG        ? pow(10, place)
           : scale == SCALE_DOUBLING ? exp2(place)
           : scale == SCALE_NINES    ? 100 - pow(10, 2 - place)
                                     : place;
}

static double pixel_at(const Ruler *ruler, double place)
{
    double share = (place - ruler->low) / (ruler->high - ruler->low);
    return ruler->from_px + CLAMP(share, 0, 1) * (ruler->to_px - ruler->from_px);
}

static double pixel_of(const Ruler *ruler, double value)
{
    return pixel_at(ruler, place_of(ruler->scale, value));
}

static bool is_shown(const Chart *chart, const ChartPoint *point)
{
    return isfinite(place_of(chart->x.scale, point->x) + place_of(chart->y.scale, point->y));
}

static void take_in(Ruler *ruler, double value)
{
    ruler->low = fmin(ruler->low, place_of(ruler->scale, value));
    ruler->high = fmax(ruler->high, place_of(ruler->scale, value));
}

double chart_round_step(double min_step)
{
    double power = pow(10, floor(log10(min_step)));
    double digit = min_step / power;
    return power * (digit > 5 ? 10 : digit > 2 ? 5 : ceil(digit));
}

/* Picks round ticks, and widens the ruler to the next one on each side if it is to end on them. */
static void set_ticks(Ruler *ruler, bool end_on_ticks)
{
    bool linear = ruler->scale == SCALE_FROM_ZERO || ruler->scale == SCALE_FITTED;
    if (ruler->scale == SCALE_FROM_ZERO)
        ruler->low = fmin(ruler->low, 0);
    if (ruler->high - ruler->low <= 1e-9 * fabs(ruler->high)) {
        double room = !linear ? 0.5 : ruler->high == 0 ? 1 : fabs(ruler->high) / 20;
        ruler->low -= ruler->scale == SCALE_FROM_ZERO ? 0 : room;
        ruler->high += room;
    }
    double min_step = (ruler->high - ruler->low) / (linear ? 5 : MAX_TICKS);
    ruler->step = linear ? chart_round_step(min_step) : ceil(min_step);
    if (end_on_ticks) {
        ruler->low = floor(ruler->low / ruler->step) * ruler->step;
        ruler->high = ceil(ruler->high / ruler->step) * ruler->step;
    }
}

static void add_tick_label(GString *out, double value, bool abbreviated)
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T"};
    size_t prefix = 0;
    for (; abbreviated && fabs(value) >= 1000 && prefix + 1 < G_N_ELEMENTS(prefixes); prefix++)
        value /= 1000;
    g_string_append_printf(out, "%.7g%s</text>", value + 0.0, prefixes[prefix]);
}

/* A name is cut to the room between two ticks. */
static void add_tick_name(GString *out, const Ruler *ruler, double place)
{
    const char *name = ruler->names->pdata[lround(place)];
    long room = lround((RIGHT - LEFT) * ruler->step / ruler->names->len / SVG_LETTER_WIDTH);
    bool fits = g_utf8_strlen(name, -1) <= room;
    g_autofree char *shown = fits ? g_strdup(name) : g_utf8_substring(name, 0, room - 1);
    document_escape(out, FORMAT_HTML, *name ? shown : "none");
    g_string_append(out, fits ? "</text>" : "…</text>");
}

static void add_tick(GString *out, const Ruler *ruler, double place, bool across)
{
    double px = pixel_at(ruler, place);
    if (across)
        g_string_append_printf(out,
                               "<path class=\"axis\" d=\"M%.1f %dv4\"/>"
                               "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">",
                               px, BOTTOM, px, BOTTOM + 17);
    else
        g_string_append_printf(out,
                               "<path class=\"grid\" d=\"M%d %.1fH%d\"/>"
                               "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">",
                               LEFT, px, RIGHT, LEFT - 6, px + 4);
    if (ruler->names)
        add_tick_name(out, ruler, place);
    else
        add_tick_label(out, value_at(ruler->scale, place), !across);
}

static void add_ticks(GString *out, const Ruler *ruler, bool across)
{
    bool few_decades = ruler->scale == SCALE_LOG && ruler->high - ruler->low <= 3;
    double first = ceil(ruler->low / ruler->step - 1e-6);
    for (int i = 0; (first + i) * ruler->step <= ruler->high + 1e-6 * ruler->step; i++) {
        double place = (first + i) * ruler->step;
        add_tick(out, ruler, place, across);
        if (few_decades && place < ruler->high) {
            add_tick(out, ruler, place + log10(2), across);
            add_tick(out, ruler, place + log10(5), across);
        }
    }
}

static void add_marker(GString *out, guint style, double x, double y)
{
    static const char *const shapes[STYLES] = {
        "m-3.2 0a3.2 3.2 0 1 0 6.4 0a3.2 3.2 0 1 0-6.4 0",
        "m-3-3h6v6h-6z",
        "m0-4l4 7h-8z",
        "m0-4l4 4l-4 4l-4-4z",
        "m0 4l4-7h-8z",
        "m-4-1h3v-3h2v3h3v2h-3v3h-2v-3h-3z",
    };
    g_string_append_printf(out, "<path class=\"marker\" d=\"M%.1f %.1f%s\"/>", x, y, shapes[style]);
}

static void add_line(GString *out, const Chart *chart, const Line *line, const Ruler *x,
                     const Ruler *y)
{
    g_autoptr(GString) marks = g_string_new(NULL);
    g_string_append_printf(out, "\n<g class=\"s%u\"><path class=\"line%s\" d=\"", line->style,
                           line->with_markers ? "" : " fine");
    bool joined = false;
    for (guint i = line->first; i < line->end; i++) {
        const ChartPoint *point = &g_array_index(chart->points, ChartPoint, i);
        if (!is_shown(chart, point)) {
            joined = false;
            continue;
        }
        double x_px = pixel_of(x, point->x), y_px = pixel_of(y, point->y);
        g_string_append_printf(out, joined ? "L%.1f %.1f" : "M%.1f %.1fh.1", x_px, y_px);
        joined = true;
        if (point->margin > 0)
            g_string_append_printf(marks, "<path class=\"bar\" d=\"M%.1f %.1fh8h-4V%.1fh-4h8\"/>",
                                   x_px - 4, pixel_of(y, point->y - point->margin),
                                   pixel_of(y, point->y + point->margin));
        if (line->with_markers)
            add_marker(marks, line->style, x_px, y_px);
    }
    g_string_append_printf(out, "\"/>%s</g>", marks->str);
}

char *chart_draw(const Chart *chart)
{
    Ruler x = {chart->x.scale, INFINITY, -INFINITY, 0, LEFT + INSET, RIGHT - INSET, chart->x.names};
    Ruler y = {chart->y.scale, INFINITY, -INFINITY, 0, BOTTOM, TOP};
    FOR_EACH_STRUCT (const ChartPoint, point, chart->points) {
        if (!is_shown(chart, point))
            continue;
        take_in(&x, point->x);
        take_in(&y, point->y);
        take_in(&y, point->y + point->margin);
    }
    if (!isfinite(x.high - x.low) || !isfinite(y.high - y.low))
        return NULL;
    if (x.names) {
        x.low = -0.5;
        x.high = x.names->len - 0.5;
    }
    set_ticks(&x, false);
    set_ticks(&y, true);

    GString *out = g_string_new(NULL);
    svg_text(out, 4, 12, "", chart->y.label);
    svg_text(out, (LEFT + RIGHT) / 2.0, CHART_HEIGHT - 6, "text-anchor=\"middle\"", chart->x.label);
    add_ticks(out, &y, false);
    add_ticks(out, &x, true);
    g_string_append_printf(out, "<path class=\"axis\" d=\"M%d %dH%d\"/>", LEFT, BOTTOM, RIGHT);
    for (guint i = 0; i < chart->events->len; i++)
        g_string_append_printf(out, "<path class=\"event\" d=\"M%.1f %dV%d\"/>",
                               pixel_of(&x, g_array_index(chart->events, double, i)), TOP, BOTTOM);
    for (guint i = 0; i < chart->lines->len; i++)
        add_line(out, chart, &g_array_index(chart->lines, Line, i), &x, &y);
    return g_string_free(out, false);
}

void chart_key(guint style, int x, int y, GString *out)
{
    g_string_append_printf(out, "<g class=\"s%u\"><path class=\"line\" d=\"M%d %dh42\"/>",
                           style % STYLES, x + 1, y);
    add_marker(out, style % STYLES, x + 22, y);
    g_string_append(out, "</g>");
}
