#include "work/set_flag.h"

#include "base/flags.h"
#include "model/cell.h"
#include "settings.h"

/* An item is quoted if it holds a comma, or is empty. */
static json_t *read_setting_values(const char *list, GError **error)
{
    g_autoptr(GRegex) item =
        g_regex_new("\\G\\s*(?|\"([^\"]*)\"|'([^']*)'|([^,\"'\\s][^,]*?))\\s*(,|\\z)", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autoptr(json_t) values = json_object();
    for (g_regex_match(item, list, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *value = g_match_info_fetch(match, 1);
        g_autofree char *separator = g_match_info_fetch(match, 2);
        if (flags_has(values, value)) {
            error_usage(error, "'%s' is listed twice", value);
            return NULL;
        }
        flags_set(values, value, "%s", value);
        if (*separator)
            continue;
        json_t *all = json_array(), *each;
        const char *key;
        json_object_foreach (values, key, each)
            json_array_append(all, each);
        return all;
    }
    error_usage(error,
                "'%s' has an empty item or an open quote: write values as in 1,2 or \"a,b\",c",
                list);
    return NULL;
}

/* Of two that name one setting, the later holds. */
static bool read_setting(json_t *settings, const char *text, GError **error)
{
    g_auto(GStrv) sides = g_strsplit(text, "=", 2);
    if (!sides[0] || !sides[1] ||
        !g_regex_match_simple("^[\\w.-]+\\z", g_strstrip(sides[0]), G_REGEX_RAW, 0))
        return error_usage(error, "--set: write NAME=VALUE, as in --set max_connections=100,500");
    const char *name = sides[0], *earlier;
    if (setting_may_be_secret(name, sides[1]))
        return error_usage(error,
                           "--set %s: it may hold a secret, and a run stores its settings: "
                           "change it on the server yourself",
                           name);
    if (g_regex_match_simple("[[:cntrl:]]", sides[1], 0, 0))
        return error_usage(error, "--set %s: the value holds a line break or control character",
                           name);
    json_t *values = read_setting_values(sides[1], error), *unused;
    if (!values) {
        g_prefix_error(error, "--set %s: ", name);
        return false;
    }
    void *next;
    json_object_foreach_safe (settings, next, earlier, unused)
        if (coordinate_names_equal(earlier, name))
            json_object_del(settings, earlier);
    json_object_set_new(settings, name, values);
    return true;
}

bool set_flag_read(json_t *settings, const json_t *flags, GError **error)
{
    size_t i;
    const json_t *text;
    json_array_foreach (json_object_get(flags, "set"), i, text)
        if (!read_setting(settings, json_string_value(text), error))
            return false;
    return true;
}
