#include "analysis/criteria.h"

#include "analysis/match.h"
#include "analysis/verdict.h"
#include "base/flags.h"
#include "base/text.h"

static bool read_metrics(const char *text, Criteria *criteria, GError **error)
{
    g_auto(GStrv) names = flags_split("metric", text, error);
    criteria->metric_count = 0;
    for (char **name = names; name && *name; name++) {
        Metric metric;
        if (!metric_parse(*name, &metric, error))
            return flags_blame("metric", error);
        for (guint i = 0; i < criteria->metric_count; i++)
            if (criteria->metrics[i] == metric)
                return error_usage(error, "--metric: '%s' is listed twice", *name);
        if (metric == METRIC_CPU && criteria->kind)
            return error_usage(error, "--metric cpu and --kind cannot go together: the server's "
                                      "CPU time is known only for all transactions together");
        criteria->metrics[criteria->metric_count++] = metric;
    }
    return names != NULL;
}

static bool read_ignore(const json_t *flags, Criteria *criteria, GError **error)
{
    criteria->ignore = json_object_get(flags, "ignore");
    for (size_t i = 0; i < json_array_size(criteria->ignore); i++) {
        const char *text = json_string_value(json_array_get(criteria->ignore, i));
        if (!g_regex_match_simple("^[^=,]+=[^,]*(,[^=,]+=[^,]*)*$", text, 0, 0))
            return error_usage(error,
                               "--ignore: '%s' does not name cells: write NAME=VALUE pairs, such "
                               "as 'workload=insert,threads=64'",
                               text);
    }
    return true;
}

bool criteria_read(const json_t *flags, Criteria *criteria, GError **error)
{
    *criteria = (Criteria){VERDICT_TOLERANCE,
                           {METRIC_DEFAULT},
                           1,
                           flags_text(flags, "kind"),
                           flags_has(flags, "boot-noise")};
    const char *metrics = flags_text(flags, "metric"), *bounds = flags_text(flags, "require");
    if (!flags_percent(flags, "tolerance", &criteria->tolerance, error) ||
        !flags_percent(flags, "boot-noise", &criteria->boot_noise, error) ||
        !read_ignore(flags, criteria, error) ||
        (metrics && !read_metrics(metrics, criteria, error)))
        return false;
    if (bounds && !bounds_parse(bounds, &criteria->bounds, error))
        return flags_blame("require", error);
    for (guint i = 0; i < criteria->metric_count; i++)
        if (criteria->tolerance >= 1 && criteria->metrics[i] >= METRIC_VALUE)
            return error_usage(error,
                               "--tolerance: '%s' would let any loss pass: give less than 100%%",
                               flags_text(flags, "tolerance"));
    return true;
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

bool criteria_check_ignore(const Criteria *criteria, const GPtrArray *cells, GError **error)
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
    const char *name;
    const json_t *unused;
    json_object_foreach ((json_t *)known, name, unused)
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
