#include "target/axis.h"

const AxisOps *const axis_kinds[] = {&axis_boot_flags, &axis_pool, &axis_setting,
                                     &axis_tune,       &axis_env,  NULL};

void node_clear(Node *node)
{
    g_clear_pointer(&node->settings, g_ptr_array_unref);
    g_clear_pointer(&node->made, g_ptr_array_unref);
}

Setting *node_make(Node *node, const char *value)
{
    if (!node->made)
        node->made = settings_new();
    return settings_add(node->made, "", value);
}

/* An item is quoted if it holds a comma, or is empty. */
static GStrv split_values(const char *list, GError **error)
{
    g_autoptr(GRegex) item =
        g_regex_new("\\G\\s*(?|\"([^\"]*)\"|'([^']*)'|([^,\"'\\s][^,]*?))\\s*(,|\\z)", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autoptr(GHashTable) listed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GStrvBuilder) values = g_strv_builder_new();
    for (g_regex_match(item, list, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *value = g_match_info_fetch(match, 1);
        g_autofree char *separator = g_match_info_fetch(match, 2);
        if (!g_hash_table_add(listed, g_strdup(value))) {
            error_usage(error, "'%s' is listed twice", value);
            return NULL;
        }
        g_strv_builder_add(values, value);
        if (!*separator)
            return g_strv_builder_end(values);
    }
    error_usage(error,
                "'%s' has an empty item or an open quote: write values as in 1,2 or \"a,b\",c",
                list);
    return NULL;
}

bool axis_parse_list(Axis *axis, const char *list, GError **error)
{
    const char *name = axis->name ? axis->name : "";
    if (setting_may_be_secret(name, list))
        (void)error_usage(error, "it may hold a secret, and a run stores its settings: change it "
                                 "on the server yourself");
    else if (g_regex_match_simple("[[:cntrl:]]", list, 0, 0))
        (void)error_usage(error, "the value holds a line break or control character");
    else if ((axis->values = split_values(list, error)))
        return true;
    g_prefix_error(error, "--%s%s%s: ", axis->ops->flag, *name ? " " : "", name);
    return false;
}

bool axis_parse_named(Axis *axis, const char *text, const char *name_pattern, const char *example,
                      GError **error)
{
    const char *flag = axis->ops->flag;
    g_auto(GStrv) sides = g_strsplit(text, "=", 2);
    if (!sides[0] || !sides[1] ||
        !g_regex_match_simple(name_pattern, g_strstrip(sides[0]), G_REGEX_RAW, 0))
        return error_usage(error, "--%s: write NAME=VALUE, as in --%s %s", flag, flag, example);
    axis->name = g_strdup(sides[0]);
    return axis_parse_list(axis, sides[1], error);
}

static void axis_free(void *data)
{
    Axis *axis = data;
    g_free(axis->name);
    g_strfreev(axis->values);
    g_free(axis);
}

GPtrArray *axes_new(void)
{
    return g_ptr_array_new_with_free_func(axis_free);
}

static const Axis *nth_axis(const GPtrArray *axes, guint nth)
{
    return axes->pdata[nth];
}

bool axes_add(GPtrArray *axes, const AxisOps *ops, const char *text, GError **error)
{
    Axis *axis = g_memdup2(&(Axis){ops}, sizeof(Axis));
    if (!ops->parse(axis, text, error)) {
        axis_free(axis);
        return false;
    }
    guint place = 0;
    while (place < axes->len && nth_axis(axes, place)->ops->cost >= ops->cost) {
        const Axis *other = nth_axis(axes, place);
        if (other->ops == ops && (!axis->name || coordinate_names_equal(other->name, axis->name)))
            g_ptr_array_remove_index(axes, place);
        else
            place++;
    }
    g_ptr_array_insert(axes, (int)place, axis);
    return true;
}

bool axes_have(const GPtrArray *axes, const AxisOps *ops)
{
    for (guint i = 0; i < axes->len; i++)
        if (nth_axis(axes, i)->ops == ops)
            return true;
    return false;
}

bool axes_change_settings(const GPtrArray *axes)
{
    return axes_have(axes, &axis_pool) || axes_have(axes, &axis_setting);
}

Axis *axes_of_boot(const GPtrArray *axes)
{
    return axes && axes->len && nth_axis(axes, 0)->ops->cost == COST_BOOT ? axes->pdata[0] : NULL;
}

guint axes_count_boots(const GPtrArray *axes)
{
    return axes_of_boot(axes) ? g_strv_length(axes_of_boot(axes)->values) : 1;
}

guint axes_boot_value(const GPtrArray *axes, uint32_t nth_boot)
{
    guint count = axes_count_boots(axes), place = nth_boot % count;
    return nth_boot / count % 2 ? count - 1 - place : place;
}

double axes_count(const GPtrArray *axes, AxisCost most)
{
    double count = 1;
    for (guint i = 0; i < axes->len; i++)
        if (nth_axis(axes, i)->ops->cost <= most)
            count *= g_strv_length(nth_axis(axes, i)->values);
    return count;
}

guint axes_value(const GPtrArray *axes, guint nth, guint combination)
{
    for (guint i = nth + 1; i < axes->len; i++)
        combination /= g_strv_length(nth_axis(axes, i)->values);
    return combination % g_strv_length(nth_axis(axes, nth)->values);
}

bool axes_check(const GPtrArray *axes, Target *target, GError **error)
{
    for (guint i = 0; i < axes->len; i++) {
        const Axis *axis = nth_axis(axes, i);
        if (axis->ops->check && !axis->ops->check(axis, target, error))
            return false;
    }
    return true;
}
