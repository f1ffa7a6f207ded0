#include "cli/dispatch.h"

#include "base/interrupt.h"
#include "base/notice.h"
#include "base/terminal.h"
#include "base/text.h"
#include "cli/arguments.h"
#include "cli/help.h"
#include "config.h"
#include "endpoint.h"
#include "work/progress.h"

#include <errno.h>
#include <stdio.h>

static const CommandGroup groups[] = {
    {"Measure",
     {&command_run, &command_probe, &command_scenarios, &command_capture, &command_host}},
    {"Judge", {&command_compare, &command_check, &command_history, &command_report}},
    {"Manage test data", {&command_prepare, &command_verify, &command_cleanup}},
    {"Manage results",
     {&command_list, &command_show, &command_edit, &command_delete, &command_import,
      &command_export}},
    {"Stand in for another tool", {&command_sysbench, &command_mysqlslap}},
    {0},
};

static const Command *find_command(const char *name, GError **error)
{
    const char *names[G_N_ELEMENTS(groups) * COMMANDS_IN_GROUP] = {0};
    size_t count = 0;
    for (const CommandGroup *group = groups; group->title; group++) {
        for (const Command *const *command = group->commands; *command; command++) {
            if (g_str_equal((*command)->name, name))
                return *command;
            names[count++] = (*command)->name;
        }
    }
    g_autofree char *safe = endpoint_redact(name);
    text_unknown(error, "command", safe, names);
    return NULL;
}

static bool set_up_output(const json_t *flags, GError **error)
{
    static const char *const choices[] = {
        [COLOR_AUTO] = "auto", [COLOR_ALWAYS] = "always", [COLOR_NEVER] = "never", NULL};
    int color = COLOR_AUTO;
    uint64_t interval_ns = 0;
    if (!flags_choice(flags, "color", choices, &color, error) ||
        !flags_duration(flags, "report-interval", &interval_ns, error))
        return false;
    if (interval_ns % NS_PER_S)
        return error_usage(error, "--report-interval: give whole seconds, such as 1s or 10s");
    terminal_choose_color((ColorChoice)color);
    progress_report_every(interval_ns);
    if (flags_has(flags, "quiet"))
        notice_be_quiet();
    return true;
}

static Status run_command(const Command *command, char **words, GError **error)
{
    g_auto(Arguments) arguments = {0};
    if (!arguments_parse(command, words, &arguments, error) ||
        !set_up_output(arguments.flags, error))
        return STATUS_USAGE;
    if (!flags_has(arguments.flags, "help"))
        return command->run(&arguments, error);
    help_print_command(command, flags_has(arguments.flags, "brief-help"));
    return STATUS_OK;
}

static Status run_words(char **argv, GError **error)
{
    /* A link named after another tool stands in for it. */
    g_autofree char *called_as = g_path_get_basename(argv[0]);
    const Command *command = find_command(called_as, NULL);
    if (command && command->parses_itself)
        return run_command(command, argv + 1, error);

    static const char *const help_words[] = {"help", "--help", "-h", NULL};
    bool wants_help = argv[1] && g_strv_contains(help_words, argv[1]);
    if (!argv[1] || (wants_help && !argv[2])) {
        help_print_overview(groups, wants_help && g_str_equal(argv[1], "-h"),
                            wants_help ? stdout : stderr);
        return wants_help ? STATUS_OK : STATUS_USAGE;
    }
    if (g_str_equal(argv[1], "--version")) {
        help_print_version();
        return STATUS_OK;
    }
    if (g_str_equal(argv[1], "--bash-completion")) {
        help_print_completion(groups);
        return STATUS_OK;
    }
    command = find_command(argv[wants_help ? 2 : 1], error);
    if (!command)
        return STATUS_USAGE;
    char help_flag[] = "--help";
    return run_command(command, wants_help ? (char *[]){help_flag, NULL} : argv + 2, error);
}

/* An error may quote a misplaced URL, password and all, as a bad number, file or run. */
static char *hide_passwords(const char *message, char **argv)
{
    GString *text = g_string_new(message);
    for (; *argv; argv++) {
        const char *equals = **argv == '-' ? strchr(*argv, '=') : NULL;
        const char *word = equals ? equals + 1 : *argv;
        g_autofree char *safe = endpoint_redact(word);
        if (strstr(safe, "***"))
            g_string_replace(text, word, safe, 0);
    }
    return g_string_free(text, FALSE);
}

int dispatch(int argc, char **argv)
{
    if (argc < 1)
        return STATUS_USAGE;
    g_autoptr(GError) error = NULL;
    Status status = run_words(argv, &error);
    if ((fflush(stdout) != 0 || ferror(stdout)) && errno != EPIPE && !error)
        error_failed(&error, "cannot write the results: %s", g_strerror(errno));
    /* After Ctrl-C the status must not be 0, or a script would go on to its next command. */
    if (!error && status == STATUS_OK)
        interrupt_check(&error);
    const Command *command = argv[1] ? find_command(argv[1], NULL) : NULL;
    if (error) {
        g_autofree char *message = hide_passwords(error->message, argv);
        notice_say_always("%s: %s", PACKAGE, message);
        if (command && command->print_failure)
            command->print_failure(argv + 2, message);
        status = error_status(error);
    }
    return command && command->exit_status ? command->exit_status(argv + 2, status, error)
                                           : (int)status;
}
