#include "cli/arguments.h"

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

const Option command_quiet_options[] = {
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
    static const Option *const tables[] = {format_options, command_quiet_options, common_options,
                                           NULL};
    return command->formats ? tables : tables + 1;
}

GPtrArray *arguments_options(const Command *command)
{
    GPtrArray *options = g_ptr_array_new();
    FOR_EACH_OPTION (option, command->options)
        g_ptr_array_add(options, (void *)option);
    FOR_EACH_OPTION (option, common_tables(command))
        if (!g_ptr_array_find(options, option, NULL))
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
    for (guint i = 0; i < options->len; i++) {
        const Option *option = options->pdata[i];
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

bool arguments_set(json_t *flags, const Option *option, const char *value, GError **error)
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
