#include "analysis/criteria.h"

#include "analysis/match.h"
#include "base/flags.h"
#include "base/text.h"

Metric metric_of_cell(Metric asked, const Cell *cell)
{
    if (match_family(cell) != FAMILY_DATABASE)
        return METRIC_VALUE;
    if (asked == METRIC_DEFAULT)
        return cell->rate > 0 ? LATENCY_P95 : METRIC_VALUE;
    return asked;
}

Estimate metric_mean(Metric metric, const char *kind, const Cell *cell)
{
    g_autofree double *values = g_new(double, cell->repeats->len);
    for (guint i = 0; i < cell->repeats->len; i++)
        values[i] = metric_value(metric, kind, cell->repeats->pdata[i]);
    return cell->repeats->len ? estimate_mean(values, cell->repeats->len) : (Estimate){NAN, NAN};
}

bool criteria_cover(const Criteria *criteria, guint nth, const Cell *cell)
{
    if (criteria->kind)
        return cell->repeats->len > 0 && metric_find_kind(criteria->kind, cell->repeats->pdata[0]);
    return nth == 0 || match_family(cell) == FAMILY_DATABASE;
}

static bool is_named(const Cell *cell, const json_t *ignore, size_t nth)
{
    g_auto(GStrv) pairs = g_strsplit(json_string_value(json_array_get(ignore, nth)), ",", -1);
    for (char **pair = pairs; *pair; pair++) {
        g_auto(GStrv) parts = g_strsplit(*pair, "=", 2);
        if (!match_coordinate(cell, g_strstrip(parts[0]), g_strstrip(parts[1])))
            return false;
    }
    return true;
}

bool criteria_ignore(const Criteria *criteria, const Cell *cell)
{
    for (size_t i = 0; i < json_array_size(criteria->ignore); i++)
        if (is_named(cell, criteria->ignore, i))
            return true;
    return false;
}

/* A usage error if an --ignore matches none of an array of Cell, or if together they match all. */
static bool criteria_check_ignore(const Criteria *criteria, const GPtrArray *cells, GError **error)
{
    guint ignored = 0;
    for (guint c = 0; c < cells->len; c++)
        ignored += criteria_ignore(criteria, cells->pdata[c]);
    for (size_t i = 0; cells->len > 0 && i < json_array_size(criteria->ignore); i++) {
        bool matches = false;
        for (guint c = 0; c < cells->len; c++)
            matches |= is_named(cells->pdata[c], criteria->ignore, i);
        if (matches)
            continue;
        g_autofree char *example = match_filter_of(cells, cells->pdata[0]);
        return error_usage(error, "--ignore: no cell matches '%s'; the first is '%s'",
                           json_string_value(json_array_get(criteria->ignore, i)), example);
    }
    return ignored == 0 || ignored < cells->len ||
           error_usage(error, "--ignore leaves out every cell, so nothing would be judged");
}

bool criteria_check_kind(const Criteria *criteria, const json_t *known, GError **error)
{
    if (!criteria->kind || json_object_get(known, criteria->kind))
        return true;
    if (json_object_size(known) == 0)
        return error_usage(error, "--kind: these runs record no kinds of transaction");
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    FOR_EACH_MEMBER (name, unused, (json_t *)known)
        g_ptr_array_add(names, (void *)name);
    g_ptr_array_add(names, NULL);
    text_unknown(error, "kind of transaction", criteria->kind, (const char *const *)names->pdata);
    return flags_blame("kind", error);
}

bool criteria_check_cells(const Criteria *criteria, const GPtrArray *cells, GError **error)
{
    g_autoptr(json_t) known = json_object();
    for (guint c = 0; criteria->kind && c < cells->len; c++) {
        const GPtrArray *repeats = ((const Cell *)cells->pdata[c])->repeats;
        const GArray *kinds = repeats->len ? ((const Repeat *)repeats->pdata[0])->kinds : NULL;
        for (guint k = 0; kinds && k < kinds->len; k++)
            json_object_set_new(known, g_array_index(kinds, KindResult, k).name, json_true());
    }
    return criteria_check_kind(criteria, known, error) &&
           criteria_check_ignore(criteria, cells, error);
}
