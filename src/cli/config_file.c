/* The INI file of --config: lines of `flag = value`, and parameters in a section [define]. */
#include "cli/arguments.h"

#include "base/notice.h"
#include "base/text.h"

#include <string.h>

typedef struct {
    const GPtrArray *options;
    json_t *flags;
    char *section;             /* in small letters; "" above the first */
    json_t *section_of;        /* each flag that a named section has set */
    bool has_several_sections; /* that have set flags */
} Config;

/* Takes off quotation marks around the value, and a comment after it. */
static bool strip_value(const char *key, char *value, bool is_switch, GError **error)
{
    char *close = *value == '"' || *value == '\'' ? strchr(value + 1, *value) : NULL;
    if (close && strchr("#;", close[1 + strspn(close + 1, " \t")])) {
        *close = '\0';
        memmove(value, value + 1, strlen(value));
        return true;
    }
    char *mark = value + strcspn(value, "#;");
    while (*mark && (mark == value || !g_ascii_isspace(mark[-1])))
        mark += 1 + strcspn(mark + 1, "#;");
    if (!*mark)
        return true;
    if (!is_switch && !(g_ascii_isdigit(*value) && g_ascii_isspace(mark[1])))
        return error_usage(error,
                           "the value of %s may end in a comment: put the comment on its own line, "
                           "or the value in quotation marks",
                           key);
    *mark = '\0';
    g_strchomp(value);
    return true;
}

/* A wrong value is found here, where its line is known. */
static bool check_value(const Option *option, const json_t *flags, GError **error)
{
    if (!option->field.size)
        return true;
    g_autofree void *fields = g_malloc0(option->field.offset + option->field.size);
    const Option table[] = {*option, {0}};
    g_autoptr(json_t) values = options_read((const Option *[]){table, NULL}, flags, fields, error);
    return values != NULL;
}

/* Sections may group the flags of one plan, but two that set the same flag are two plans. */
static bool check_section(Config *config, const Option *option, GError **error)
{
    if (!*config->section)
        return true;
    const char *other = json_get_text(config->section_of, option->name);
    if (other && !g_str_equal(other, config->section))
        return error_usage(error,
                           "the sections [%s] and [%s] both set %s, and a file is one plan: put "
                           "each section in its own file",
                           other, config->section, option->name);
    json_object_set_new(config->section_of, option->name, json_string(config->section));
    const char *first =
        json_string_value(json_object_iter_value(json_object_iter(config->section_of)));
    config->has_several_sections |= !g_str_equal(first, config->section);
    return true;
}

static bool take_key(Config *config, const char *key, char *value, GError **error)
{
    if (g_str_equal(config->section, "define")) {
        if (!strip_value(key, value, false, error))
            return false;
        flags_add(config->flags, "define", "%s=%s", key, value);
        return true;
    }
    g_autofree char *name = g_strdelimit(g_ascii_strdown(key + strspn(key, "-"), -1), "_", '-');
    const Option *option = arguments_find(config->options, name, error);
    if (!option || !check_section(config, option, error))
        return false;
    /* In a command, quotation marks, # and ; are the shell's. */
    bool is_command = option->value && g_str_has_suffix(option->value, "CMD");
    if (!is_command && !strip_value(key, value, !option->value, error))
        return false;
    if (option->value)
        return arguments_set(config->flags, option, value, error) &&
               check_value(option, config->flags, error);

    static const char *const truths[] = {"no", "yes", "off", "on", "false", "true", "0", "1", NULL};
    g_autoptr(json_t) one = json_pack("{ss}", name, value);
    int truth = 0;
    json_object_del(config->flags, name);
    return flags_choice(one, name, truths, &truth, error) &&
           (truth % 2 == 0 || arguments_set(config->flags, option, NULL, error));
}

static bool has_no_break_space(const char *text)
{
    const char *space = text ? strstr(text, "\u00a0") : NULL;
    return space && space < text + strcspn(text, "\"'#;");
}

static bool take_line(void *data, char *name, char *value, GError **error)
{
    Config *config = data;
    if (has_no_break_space(name) || has_no_break_space(value))
        return error_usage(error, "this line has a no-break space: type an ordinary space, or put "
                                  "the value in quotation marks");
    char *close = *name == '[' ? strchr(name, ']') : NULL;
    if (close && close > name + 1 &&
        (*g_strchug(close + 1) ? strchr("#;", close[1]) != NULL : !value)) {
        g_free(config->section);
        config->section = g_strstrip(g_ascii_strdown(name + 1, close - name - 1));
        return true;
    }
    if (!value || strchr("[", *name))
        return error_usage(error,
                           "this line is none of `name = value`, `[section]` and `# comment`");
    return take_key(config, name, value, error);
}

bool config_file_read(const GPtrArray *options, const char *path, json_t *flags, GError **error)
{
    g_autoptr(json_t) section_of = json_object();
    Config config = {options, flags, g_strdup(""), section_of};
    bool ok = text_read_settings(path, take_line, &config, error);
    g_free(config.section);
    if (ok && config.has_several_sections)
        notice_warn("%s has several sections, and all of them make one plan", path);
    return ok;
}
