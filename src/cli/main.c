#include "base/error.h"
#include "base/interrupt.h"
#include "base/notice.h"
#include "base/process.h"
#include "base/terminal.h"
#include "base/text.h"
#include "cli/arguments.h"
#include "cli/help.h"
#include "config.h"
#include "endpoint.h"
#include "ranks/ranks.h"
#include "study/study.h"
#include "work/coordinator.h"
#include "work/progress.h"

#include <errno.h>
#include <stdio.h>

/* From a command line to an exit status: finds the command, runs it and prints its error. */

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

static int dispatch(int argc, char **argv)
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

/* This runs before any parser, and the originals are not read again, so it may hide too much. */
#define PASSWORD_OPTION "--[\\w-]*pas[sword]*"

static bool matches(const char *pattern, const char *word)
{
    return g_regex_match_simple(pattern, word, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static char *safe_form(const char *word, const char *previous)
{
    if (matches("^" PASSWORD_OPTION "$", previous))
        return g_strdup("***");
    if (matches("^" PASSWORD_OPTION "=", word))
        return g_strdup_printf("%.*s=***", (int)strcspn(word, "="), word);
    /* mysqlslap's -p, which may follow other short options in one word. */
    if (word[0] == '-' && word[1] != '-' && strchr(word, 'p'))
        return g_strdup_printf("%.*sp***", (int)strcspn(word, "p"), word);
    /* A hook's command. */
    if (strchr(word, ' ') && process_holds_secret(word))
        return g_strdup("***");
    char *redacted = endpoint_redact(word);
    if (!g_str_equal(redacted, word) || !process_holds_secret(word))
        return redacted;
    g_free(redacted);
    return g_strdup("***");
}

/* Any user of the machine can read a command line in the process list. So this returns a copy of
 * the words, and overwrites whatever may be a password in the originals. */
static GStrv take_words(char **argv)
{
    GStrv words = g_strdupv(argv);
    for (size_t i = 1; words[0] && words[i]; i++) {
        g_autofree char *safe = safe_form(words[i], words[i - 1]);
        /* The rest of the word's room is filled with NULs. */
        strncpy(argv[i], safe, strlen(words[i]));
    }
    return words;
}

int main(int argc, char **argv)
{
    g_auto(GStrv) words = take_words(argv);
    ranks_start();
    interrupt_install();
    int status;
    if (ranks_own() == 0) {
        status = dispatch(argc, words);
        coordinator_dismiss();
    } else {
        status = (int)coordinator_serve(study_parse_stored_plan);
    }
    ranks_end();
    return status;
}
