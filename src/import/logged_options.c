#include "base/text.h"
#include "import/transcript.h"

#include <string.h>

static bool ends_command(const char *word)
{
    return *word && strchr("|;&>#", word[g_ascii_isdigit(*word) && word[1] == '>']);
}

static void add_option(json_t *options, const char *name, const char *value)
{
    g_autofree char *plain = g_strdelimit(g_strdup(name), "_", '-');
    const char *before = json_get_text(options, plain);
    /* A tool that takes a one-letter option twice uses both. Of a long one, the last counts. */
    g_autofree char *all = g_strjoin(",", value, plain[0] && plain[1] ? NULL : before, NULL);
    json_object_set_new(options, plain, json_text(all));
}

json_t *logged_options(const char *line, const char *program, bool spaced)
{
    const char *start = strstr(line, program);
    g_auto(GStrv) words = NULL;
    if (!start)
        return NULL;
    if (!g_shell_parse_argv(start, NULL, &words, NULL))
        words = g_strsplit(start, " ", -1);

    json_t *options = json_object();
    for (char **word = words; *word && !ends_command(*word); word++) {
        size_t dashes = strspn(*word, "-");
        const char *text = *word + dashes;
        if (!dashes || !g_ascii_isalpha(*text))
            continue;
        size_t length = dashes == 1 && g_ascii_isdigit(text[1]) ? 1 : strcspn(text, "=");
        g_autofree char *name = g_strndup(text, length);
        const char *value = text[length] ? text + length + (text[length] == '=') : NULL;
        if (!value && spaced && word[1] && *word[1] != '-' && !ends_command(word[1]))
            value = *++word;
        const char *equals = spaced && value && length == 1 ? strchr(value, '=') : NULL;
        g_autofree char *property =
            equals ? g_strdup_printf("%s %.*s", name, (int)(equals - value), value) : NULL;
        add_option(options, equals ? property : name, equals ? equals + 1 : value ? value : "on");
    }
    return options;
}

double logged_number(const json_t *options, const char *names, double fallback)
{
    g_auto(GStrv) each = g_strsplit(names, "|", -1);
    for (char **name = each; *name; name++) {
        const char *text = json_get_text(options, *name);
        char *end;
        double number = text ? g_ascii_strtod(text, &end) : 0;
        if (text)
            return !*end && number >= 0 && number <= UINT32_MAX ? number : 0;
    }
    return fallback;
}

void logged_keep(json_t *options, const char *expression, Cell *cell)
{
    if (!options)
        return;
    g_autofree char *whole = g_strdup_printf("^(?:%s)$", expression);
    g_autoptr(GRegex) regex = g_regex_new(whole, 0, 0, NULL);
    g_autoptr(GPtrArray) kept = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH_MEMBER (name, value, options) {
        g_autofree char *text = json_value_text(value);
        if (!g_regex_match(regex, name, 0, NULL))
            continue;
        g_autofree char *option = g_strconcat(name, "=", text, NULL);
        if (!g_regex_match_simple("://\\S*@|passw|identified by", option, G_REGEX_CASELESS, 0))
            g_ptr_array_add(kept, g_steal_pointer(&option));
    }
    g_ptr_array_sort(kept, text_compare);
    g_ptr_array_add(kept, NULL);
    g_autofree char *joined = g_strjoinv(" ", (char **)kept->pdata);
    if (*joined)
        json_object_set_new(cell->params, "options", json_text(joined));
}

char *logged_server(const json_t *options, const char *names)
{
    g_auto(GStrv) each = g_strsplit(names, "|", -1);
    GString *server = g_string_new(NULL);
    for (char **name = each; *name; name++) {
        const char *text = json_get_text(options, *name);
        if (text && !strpbrk(text, "@=")) /* a URL may hold a password */
            g_string_append_printf(server, "/%s", text);
    }
    return g_string_free(g_string_ascii_down(server), FALSE);
}

json_t *logged_defaults(void)
{
    return json_pack("{ss}", "options", "(none)");
}
