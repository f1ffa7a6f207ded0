#include "model/bounds.h"

#include "base/units.h"

/* Units that a limit must be written with. Elsewhere a bare number means seconds, or percent. */
static const struct {
    const char *unit;
    const char *suffix;
    double ns; /* 0 for a share */
} suffixes[] = {{"ms", "ms", 1e6}, {"us", "us", 1e3}, {"s", "s", 1e9}, {"share", "%"}};

/* Returns the limit in one spelling. */
static char *parse_limit(const char *text, Bound *bound, GError **error)
{
    const char *unit = metric_is_value(bound->metric) ? "" : metric_unit(bound->metric, NULL);
    uint64_t whole = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        double ns = suffixes[i].ns;
        if (!g_str_equal(unit, suffixes[i].unit))
            continue;
        if (ns > 0 ? !units_parse_duration(text, &whole, error)
                   : !units_parse_percent(text, &bound->limit, error))
            return NULL;
        if (g_ascii_isdigit(text[strlen(text) - 1])) {
            error_usage(error, "%s needs a unit, as in %s%s",
                        bound->metric < LATENCIES ? "a latency" : "the limit", text,
                        suffixes[i].suffix);
            return NULL;
        }
        bound->limit = ns > 0 ? (double)whole / ns : bound->limit;
        return g_strdup_printf("%.10g%s", bound->limit * (ns > 0 ? 1 : 100), suffixes[i].suffix);
    }
    bool is_size = g_str_equal(unit, "bytes");
    if (is_size ? !units_parse_size(text, &whole, error)
                : !units_parse_number(text, &bound->limit, error))
        return NULL;
    bound->limit = is_size ? (double)whole : bound->limit;
    return g_strdup_printf("%.*g", is_size ? 17 : 10, bound->limit);
}

static bool parse_bound(const char *text, Bound *bound, GError **error)
{
    const char *sign = strpbrk(text, "<>");
    if (!sign || sign == text)
        return error_usage(error, "write a metric, < or >, and a limit, as in 'p99<10ms,tps>5000', "
                                  "in quotes so that the shell leaves the signs alone");
    *bound = (Bound){.is_upper = *sign == '<', .inclusive = sign[1] == '='};
    g_autofree char *name = g_strstrip(g_strndup(text, (size_t)(sign - text)));
    g_autofree char *limit = g_strstrip(g_strdup(sign + 1 + bound->inclusive));
    g_autofree char *spelled =
        metric_parse(name, &bound->metric, error) ? parse_limit(limit, bound, error) : NULL;
    if (!spelled)
        return false;
    g_autofree char *lower = g_ascii_strdown(name, -1);
    g_snprintf(bound->text, sizeof bound->text, "%s%c%s%s",
               metric_has_row(bound->metric) ? lower : name, *sign, bound->inclusive ? "=" : "",
               spelled);
    return true;
}

bool bounds_parse(const char *text, Bounds *bounds, GError **error)
{
    g_auto(GStrv) items = g_strsplit(text, ",", BOUNDS_MAX + 1);
    bounds->count = g_strv_length(items);
    if (bounds->count == 0 || bounds->count > BOUNDS_MAX)
        return error_usage(error, "give 1 to %d bounds, such as 'p99<10ms,tps>5000'", BOUNDS_MAX);
    for (guint i = 0; i < bounds->count; i++) {
        if (!parse_bound(g_strstrip(items[i]), &bounds->items[i], error)) {
            g_prefix_error(error, "'%s' is not a bound: ", items[i]);
            return false;
        }
    }
    return true;
}

bool bound_holds(const Bound *bound, double value)
{
    if (value == bound->limit)
        return bound->inclusive;
    return bound->is_upper ? value < bound->limit : value > bound->limit;
}
