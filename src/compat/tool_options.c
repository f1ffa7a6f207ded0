#include "compat/tool_options.h"

#include "base/notice.h"
#include "base/terminal.h"
#include "base/text.h"

#include <stdio.h>
#include <string.h>

const ToolOption tool_recording_options[] = {
    {"store", "FILE", .help = "record the run in this store, as $LOADLINE_STORE does"},
    {"label", "NAME", .help = "the recorded run's label"},
    {0},
};

static GPtrArray *all_options(const Tool *tool)
{
    GPtrArray *options = g_ptr_array_new();
    for (const ToolOption *const *table = tool->tables; *table; table++)
        for (const ToolOption *option = *table; option->name; option++)
            g_ptr_array_add(options, (void *)option);
    return options;
}

static const ToolOption *find_name(const Tool *tool, const char *name, GError **error)
{
    g_autoptr(GPtrArray) options = all_options(tool);
    g_autofree const char **names = g_new0(const char *, options->len + 1);
    const ToolOption *begun = NULL;
    size_t begun_count = 0;
    for (guint i = 0; i < options->len; i++) {
        const ToolOption *option = options->pdata[i];
        if (g_str_equal(option->name, name))
            return option;
        if (tool->is_mysql_client && g_str_has_prefix(option->name, name)) {
            begun = option;
            begun_count++;
        }
        names[i] = option->name;
    }
    if (begun_count == 1)
        return begun;
    /* Before 1.0, the options of sysbench's tests began with this. */
    const char *nearest = text_nearest(name + (g_str_has_prefix(name, "oltp-") ? 5 : 0), names);
    if (nearest)
        error_usage(error, "invalid option --%s: did you mean --%s?", name, nearest);
    else
        error_usage(error, "invalid option --%s: --help lists the options", name);
    return NULL;
}

static bool needs_value(const ToolOption *option)
{
    return option->value && *option->value != '[';
}

const char *tool_switch_text(const char *value)
{
    static const char *const on[] = {"on", "true", "yes", "1", NULL};
    static const char *const off[] = {"off", "false", "no", "0", NULL};
    g_autofree char *lower = g_ascii_strdown(value ? value : "on", -1);
    return g_strv_contains(on, lower) ? "on" : g_strv_contains(off, lower) ? "off" : NULL;
}

unsigned tool_times(const json_t *given, const char *name)
{
    g_autofree char *key = g_strconcat("times ", name, NULL);
    return (unsigned)json_get_integer(given, key);
}

/* Takes the next word if the option needs a value and `value` is NULL. */
static bool take(const ToolOption *option, const char *value, char *const **word, json_t *given,
                 GError **error)
{
    const char *next = (*word)[1] ? (*word)[1] : "";
    if (!value && g_strcmp0(option->value, TOOL_NUMBERS) == 0 && !g_ascii_isdigit(*next) &&
        g_ascii_strcasecmp(next, "all") != 0)
        value = "";
    if (!value && needs_value(option)) {
        if (!(*word)[1] || g_str_has_prefix((*word)[1], "--"))
            return error_usage(error, "--%s needs a value: --%s=%s", option->name, option->name,
                               option->value);
        value = *++*word;
    }
    const char *text = option->value ? value : tool_switch_text(value);
    if (!option->value && !text)
        return error_usage(error, "invalid option --%s=%s: it is on or off", option->name, value);

    /* Not checked as UTF-8: a password or a query may be in any encoding. */
    json_object_set_new(given, option->name, text ? json_string_nocheck(text) : json_true());
    g_autofree char *key = g_strconcat("times ", option->name, NULL);
    json_object_set_new(given, key, json_integer(tool_times(given, option->name) + 1));
    return true;
}

static bool parse_long(const Tool *tool, char *const **word, json_t *given, GError **error)
{
    static const struct {
        const char *prefix;
        const char *value;
    } switch_prefixes[] = {{"skip-", "off"}, {"disable-", "off"}, {"enable-", "on"}};

    const char *text = **word + strlen("--");
    const char *equals = strchr(text, '=');
    const char *value = equals ? equals + 1 : NULL;
    g_autofree char *whole = g_strdelimit(g_strndup(text, strcspn(text, "=")), "_", '-');
    bool is_loose = tool->is_mysql_client && g_str_has_prefix(whole, "loose-");
    const char *name = whole + (is_loose ? strlen("loose-") : 0);

    for (size_t i = 0; tool->is_mysql_client && !value && i < G_N_ELEMENTS(switch_prefixes); i++) {
        if (!g_str_has_prefix(name, switch_prefixes[i].prefix))
            continue;
        const ToolOption *option = find_name(tool, name + strlen(switch_prefixes[i].prefix), NULL);
        if (option && !option->value)
            return take(option, switch_prefixes[i].value, word, given, error);
    }
    const ToolOption *option = find_name(tool, name, is_loose ? NULL : error);
    if (option)
        return take(option, value, word, given, error);
    if (is_loose)
        notice_warn("--%s is not an option here, and is left out", whole);
    return is_loose;
}

static bool parse_letters(const Tool *tool, char *const **word, json_t *given, GError **error)
{
    g_autoptr(GPtrArray) options = all_options(tool);
    for (const char *letter = **word + 1; *letter; letter++) {
        const ToolOption *option = NULL;
        for (guint i = 0; i < options->len && !option; i++)
            if (((const ToolOption *)options->pdata[i])->letter == *letter)
                option = options->pdata[i];
        if (!option)
            return error_usage(error, "invalid option -%c: --help lists the options", *letter);
        if (option->value)
            return take(option, letter[1] ? letter + 1 : NULL, word, given, error);
        if (!take(option, NULL, word, given, error))
            return false;
    }
    return true;
}

bool tool_parse(const Tool *tool, char *const *words, json_t *given, GPtrArray *rest,
                GError **error)
{
    for (char *const *word = words; word && *word; word++) {
        if (g_str_has_prefix(*word, "--")) {
            if (!parse_long(tool, &word, given, error))
                return false;
        } else if ((*word)[0] == '-' && (*word)[1]) {
            if (!parse_letters(tool, &word, given, error))
                return false;
        } else {
            g_ptr_array_add(rest, *word);
        }
    }
    return true;
}

bool tool_set(const Tool *tool, const char *name, const char *value, json_t *given, GError **error)
{
    g_autofree char *text = g_strconcat("--", name, value ? "=" : NULL, value, NULL);
    char *const *word = (char *[]){text, NULL};
    return parse_long(tool, &word, given, error);
}

json_t *tool_resolve(const Tool *tool, const json_t *given, GError **error)
{
    g_autoptr(GPtrArray) options = all_options(tool);
    g_autoptr(json_t) resolved = json_deep_copy(given);
    FOR_EACH (const ToolOption, option, options) {
        const char *text = flags_text(given, option->name);
        bool is_changed =
            flags_has(given, option->name) && (!text || g_strcmp0(text, option->fallback) != 0);
        if (option->use == TOOL_REFUSED && is_changed) {
            error_usage(error, "--%s is not supported: %s", option->name, option->help);
            return NULL;
        }
        if (option->use == TOOL_ALIAS && is_changed && !flags_has(given, option->to))
            json_object_set_new(resolved, option->to, json_string_nocheck(text));
        if (option->fallback && !flags_has(resolved, option->name))
            flags_set(resolved, option->name, "%s", option->fallback);
    }
    return g_steal_pointer(&resolved);
}

bool tool_is_on(const json_t *options, const char *name)
{
    return g_strcmp0(flags_text(options, name), "on") == 0;
}

void tool_translate(const ToolOption *table, ToolOptionUse use, const json_t *options, json_t *into)
{
    for (const ToolOption *option = table; option->name; option++) {
        const char *text = flags_text(options, option->name);
        if (option->use != use || !text || !*text)
            continue;
        g_autofree char *name = g_strdelimit(g_strdup(option->name), "-", '_');
        if (option->value || tool_is_on(options, option->name) ||
            g_strcmp0(option->fallback, "on") == 0)
            json_object_set_new(into, option->to ? option->to : name, json_string_nocheck(text));
    }
}

enum { HELP_COLUMN = 33 };

void tool_print_help(const char *title, const ToolOption *table)
{
    printf("%s options:\n", title);
    for (const ToolOption *option = table; option->name; option++) {
        g_autoptr(GString) usage = g_string_new(NULL);
        if (option->letter)
            g_string_printf(usage, "-%c, ", option->letter);
        g_string_append_printf(usage, "--%s", option->name);
        if (needs_value(option))
            g_string_append_printf(usage, "=%s", option->value);
        else if (option->value)
            g_string_append_printf(usage, "[=%s", option->value + 1);
        g_autoptr(GString) meaning = g_string_new(NULL);
        if (option->use == TOOL_ALIAS)
            g_string_printf(meaning, "an old name of --%s", option->to);
        else if (option->use == TOOL_IDLE)
            g_string_assign(meaning, "accepted, but has no effect here");
        else
            g_string_printf(meaning, "%s%s", option->use == TOOL_REFUSED ? "refused: " : "",
                            option->help);
        if (option->fallback && option->use != TOOL_ALIAS)
            g_string_append_printf(meaning, " [%s]", option->fallback);
        terminal_print_entry(stdout, usage->str, meaning->str, HELP_COLUMN);
    }
    putchar('\n');
}

bool tool_open_store(const json_t *options, Store **store, GError **error)
{
    const char *label = flags_text(options, "label");
    const char *path = flags_text(options, "store");
    if (!path)
        path = g_getenv("LOADLINE_STORE");
    if (!path || !*path)
        return !label || error_usage(error, "--label names a recorded run: add --store=FILE");
    if (label && !store_check_label(label, error))
        return false;
    *store = store_open(path, STORE_WRITE, error);
    return *store != NULL;
}

bool tool_fail(const GError *failure, GError **error)
{
    int status = error_status(failure) == STATUS_INTERRUPTED ? STATUS_INTERRUPTED : EXIT_FAILURE;
    /* The drivers' advice is for people who typed a URL, and these gave options. What stands in
     * quotes is the user's own. */
    g_autoptr(GRegex) advice =
        g_regex_new("(?<!\\w)(['\"]).*?\\1(?!\\w)(*SKIP)(*FAIL)|the URL", G_REGEX_RAW, 0, NULL);
    g_autofree char *text =
        g_regex_replace_literal(advice, failure->message, -1, 0, "the command line", 0, NULL);
    bool is_bad_url = g_str_has_prefix(text, "bad URL");
    g_set_error(error, error_quark(), status, "%s%s", is_bad_url ? "bad connection option" : "",
                text + (is_bad_url ? strlen("bad URL") : 0));
    return false;
}

static void append_part(GString *url, const char *before, const char *part)
{
    if (!part)
        return;
    g_string_append(url, before);
    g_string_append_uri_escaped(url, part, NULL, FALSE);
}

char *address_url(const Address *address)
{
    GString *url = g_string_new(address->scheme);
    append_part(url, "://", address->user ? address->user : "");
    append_part(url, ":", address->password);

    g_auto(GStrv) hosts = g_strsplit(*address->hosts ? address->hosts : "localhost", ",", -1);
    g_auto(GStrv) ports = g_strsplit(*address->ports ? address->ports : " ", ",", -1);
    char separator = '@';
    for (char **host = hosts; *host; host++) {
        for (char **port = ports; *port; port++) {
            g_autofree char *name = g_uri_escape_string(g_strstrip(*host), ":", TRUE);
            g_string_append_printf(url, strchr(name, ':') ? "%c[%s]" : "%c%s", separator, name);
            append_part(url, ":", g_strstrip(*port));
            separator = ',';
        }
    }
    append_part(url, "/", address->database);

    const char *before = "?";
    const char *name;
    json_t *value;
    json_object_foreach (address->options, name, value) {
        append_part(url, before, name);
        append_part(url, "=", json_string_value(value));
        before = "&";
    }
    return g_string_free(url, FALSE);
}

const char *address_mysql_socket(void)
{
    /* Debian's, Red Hat's and the vendors' own builds. */
    static const char *const usual[] = {"/run/mysqld/mysqld.sock", "/var/lib/mysql/mysql.sock",
                                        "/tmp/mysql.sock"};
    const char *chosen = g_getenv("MYSQL_UNIX_PORT");
    for (size_t i = 0; !chosen && i < G_N_ELEMENTS(usual); i++)
        if (g_file_test(usual[i], G_FILE_TEST_EXISTS))
            chosen = usual[i];
    return chosen ? chosen : usual[0];
}
