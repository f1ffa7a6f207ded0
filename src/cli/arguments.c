#include "cli/arguments.h"

#include "base/notice.h"
#include "base/text.h"

#include <getopt.h>
#include <string.h>

enum { FIRST_LONG_CODE = 256 };

static const Option format_options[] = {
    {"format", "NAME", "print the result as", .fallback = "text", .group = "Output"},
    {0},
};
static const Option common_options[] = {
    {"store", "FILE", "the result store [$LOADLINE_STORE, else ./loadline.db]", .group = "General"},
    {"help", NULL, "show all flags; -h shows the common ones", 'h'},
    {0},
};

static const Option quiet_options[] = {
    {"quiet", NULL, "print no progress, only results, warnings and errors", 'q', .group = "Output"},
    {"color", "WHEN",
     "colour the verdicts: always, never, or auto for a terminal without $NO_COLOR",
     .fallback = "auto"},
    {0},
};
const Option command_interval_options[] = {
    {"report-interval", "D", "print tps, p95 and errors this often, for a log; whole seconds",
     .group = "Output"},
    {0},
};

static const char *const format_names[] = {
    [FORMAT_TEXT] = "text",     [FORMAT_MARKDOWN] = "markdown",
    [FORMAT_CSV] = "csv",       [FORMAT_JSON] = "json",
    [FORMAT_JUNIT] = "junit",   [FORMAT_HGRM] = "hgrm",
    [FORMAT_FOLDED] = "folded", NULL,
};

static const Option *const *common_tables(const Command *command)
{
    static const Option *const tables[] = {format_options, quiet_options, common_options, NULL};
    return command->formats ? tables : tables + 1;
}

GPtrArray *arguments_options(const Command *command)
{
    GPtrArray *options = g_ptr_array_new();
    FOR_EACH_OPTION (option, command->options)
        g_ptr_array_add(options, (void *)option);
    FOR_EACH_OPTION (option, common_tables(command))
        g_ptr_array_add(options, (void *)option);
    return options;
}

GStrv arguments_formats(const Command *command)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (unsigned i = 0; format_names[i]; i++)
        if (command->formats & 1U << i)
            g_strv_builder_add(names, format_names[i]);
    return g_strv_builder_end(names);
}

const Option *arguments_find(const GPtrArray *options, const char *name, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    FOR_EACH (const Option, option, options) {
        if (g_str_equal(option->name, name))
            return option;
        g_autofree char *flag = g_strconcat("--", option->name, NULL);
        g_strv_builder_add(builder, flag);
    }
    g_auto(GStrv) known = g_strv_builder_end(builder);
    g_autofree char *flag = g_strconcat("--", name, NULL);
    text_unknown(error, "flag", flag, (const char *const *)known);
    return NULL;
}

/* `value` is NULL for a switch. */
static bool arguments_set(json_t *flags, const Option *option, const char *value, GError **error)
{
    if (!option->value)
        json_object_set_new(flags, option->name, json_true());
    else if (!g_utf8_validate(value, -1, NULL))
        return error_usage(error, "--%s: the value is not UTF-8 text", option->name);
    else if (option->repeatable)
        flags_add(flags, option->name, "%s", value);
    else
        flags_set(flags, option->name, "%s", value);
    return true;
}

static const Option *option_of_code(const GPtrArray *options, int code)
{
    for (guint i = 0; i < options->len; i++) {
        const Option *option = options->pdata[i];
        if (code == FIRST_LONG_CODE + (int)i || (code && code == option->letter))
            return option;
    }
    return NULL;
}

/* getopt takes any unique prefix of a name. That is refused here: a script that relied on one would
 * break when a later release added a flag. */
static bool take_flag(const GPtrArray *options, int code, const char *word, json_t *flags,
                      GError **error)
{
    if (g_str_has_prefix(word, "--")) {
        g_autofree char *name = g_strndup(word + 2, strcspn(word + 2, "="));
        if (!arguments_find(options, name, error))
            return false;
    }
    const Option *option = option_of_code(options, code == '?' || code == ':' ? optopt : code);
    if (!option)
        return error_usage(error, "unknown flag '-%c'", optopt);
    if (code == ':')
        return error_usage(error, "--%s needs a value: %s", option->name, option->value);
    if (code == '?')
        return error_usage(error, "--%s takes no value", option->name);
    if (code == 'h')
        flags_set(flags, "brief-help", "on");
    return arguments_set(flags, option, optarg, error);
}

static bool parse_words(const GPtrArray *options, char **words, Arguments *arguments,
                        GError **error)
{
    g_autofree struct option *longs = g_new0(struct option, options->len + 1);
    g_autoptr(GString) letters = g_string_new("-:");
    for (guint i = 0; i < options->len; i++) {
        const Option *option = options->pdata[i];
        longs[i] = (struct option){option->name, option->value ? required_argument : no_argument,
                                   NULL, FIRST_LONG_CODE + (int)i};
        if (option->letter)
            g_string_append_printf(letters, "%c%s", option->letter, option->value ? ":" : "");
    }

    /* getopt skips a program's name. */
    int argc = (int)g_strv_length(words) + 1;
    g_autofree char **argv = g_new0(char *, (size_t)argc + 1);
    memcpy(argv + 1, words, (size_t)argc * sizeof *argv);
    optind = 0;
    for (int at = 1, code; (code = getopt_long(argc, argv, letters->str, longs, NULL)) != -1;
         at = optind) {
        if (code == 1)
            arguments->words[arguments->word_count++] = g_strdup(optarg);
        else if (!take_flag(options, code, argv[at], arguments->flags, error))
            return false;
    }
    while (optind < argc)
        arguments->words[arguments->word_count++] = g_strdup(argv[optind++]);
    return true;
}

static bool check_words(const Command *command, const Arguments *arguments, GError **error)
{
    if (arguments->word_count < command->min_words || arguments->word_count > command->max_words)
        return error_usage(error, "too %s arguments\nusage: loadline %s %s [FLAGS]",
                           arguments->word_count < command->min_words ? "few" : "many",
                           command->name, command->words);
    g_auto(GStrv) formats = arguments_formats(command);
    int format;
    return flags_choice(arguments->flags, "format", (const char *const *)formats, &format, error);
}

bool arguments_parse(const Command *command, char **words, Arguments *arguments, GError **error)
{
    arguments->flags = json_object();
    if (command->parses_itself) {
        arguments->words = g_strdupv(words);
        arguments->word_count = g_strv_length(words);
        return true;
    }
    arguments->words = g_new0(char *, g_strv_length(words) + 1);
    g_autoptr(GPtrArray) options = arguments_options(command);
    if (!parse_words(options, words, arguments, error))
        return false;
    if (flags_has(arguments->flags, "help"))
        return true;

    const char *config = flags_text(arguments->flags, "config");
    if (config) {
        g_autoptr(json_t) from_file = json_object();
        if (!config_file_read(options, config, from_file, error))
            return false;
        options_lay_under(command->options, arguments->flags, from_file);
        options_lay_under(common_tables(command), arguments->flags, from_file);
    }
    return check_words(command, arguments, error);
}

void arguments_clear(Arguments *arguments)
{
    json_decref(arguments->flags);
    g_strfreev(arguments->words);
}

Format command_format(const Arguments *arguments)
{
    int format = FORMAT_TEXT;
    flags_choice(arguments->flags, "format", format_names, &format, NULL);
    return (Format)format;
}

const char *command_store_path(const Arguments *arguments)
{
    const char *path = flags_text(arguments->flags, "store");
    if (!path)
        path = g_getenv("LOADLINE_STORE");
    return path && *path ? path : "loadline.db";
}

Store *command_open_store(const Arguments *arguments, StoreAccess access, GError **error)
{
    return store_open(command_store_path(arguments), access, error);
}

Store *command_open_existing_store(const Arguments *arguments, GError **error)
{
    bool exists = g_file_test(command_store_path(arguments), G_FILE_TEST_EXISTS);
    return command_open_store(arguments, exists ? STORE_WRITE : STORE_READ, error);
}

/* The INI file of --config: lines of `flag = value`, and parameters in a section [define]. */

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
