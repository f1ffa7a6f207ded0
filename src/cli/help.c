#include "cli/help.h"

#include "base/terminal.h"
#include "cli/arguments.h"
#include "config.h"
#include "driver.h"

enum { BRIEF_FLAGS = 6 };
enum { COMMAND_COLUMN = 13, FLAG_COLUMN = 28, EXAMPLE_WIDTH = 76, EXAMPLE_INDENT = 4 };

/* It breaks only before a flag or a URL, so that what is quoted stays whole. */
static void print_example(FILE *out, const char *command, const char *arguments)
{
    g_auto(GStrv) pieces =
        g_regex_split_simple(" (?=--|-D |\\S*(?:://|sandbox:))", arguments, 0, 0);
    g_autoptr(GString) line = g_string_new("loadline ");
    g_string_append(line, command);
    for (char **piece = pieces; *piece; piece++) {
        if (line->len + strlen(" ") + strlen(*piece) > EXAMPLE_WIDTH) {
            fprintf(out, "  %s \\\n", line->str);
            g_string_printf(line, "%*s%s", EXAMPLE_INDENT, "", *piece);
        } else {
            g_string_append_printf(line, " %s", *piece);
        }
    }
    fprintf(out, "  %s\n", line->str);
}

static void list_commands(const CommandGroup *group, bool is_brief, FILE *out)
{
    g_autoptr(GString) names = g_string_new(NULL);
    if (!is_brief)
        terminal_print_heading(out, group->title);
    for (const Command *const *command = group->commands; *command; command++)
        if (is_brief)
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", (*command)->name);
        else
            terminal_print_entry(out, (*command)->name, (*command)->summary, COMMAND_COLUMN);
    if (is_brief)
        terminal_print_entry(out, group->title, names->str, FLAG_COLUMN + 2);
}

void help_print_overview(const CommandGroup *groups, bool is_brief, FILE *out)
{
    fputs("usage: loadline COMMAND [ARGUMENTS] [FLAGS]\n\n", out);
    terminal_print_paragraph(out,
                             "Puts load on MySQL, PostgreSQL or Redis, and says whether one "
                             "host is slower than another, by how much, and how sure that is.");
    fputs(is_brief ? "\n" : "", out);
    for (const CommandGroup *group = groups; group->title; group++)
        list_commands(group, is_brief, out);
    terminal_print_heading(out, "To measure before and after a change, and compare");
    print_example(out, "run", "read_only mysql://bench@db1/sbtest --prepare --label before");
    print_example(out, "run", "--like before mysql://bench@db1/sbtest --label after");
    print_example(out, "compare", "before after");
    terminal_print_heading(out, "More");
    static const char *const more[][2] = {
        {"loadline COMMAND --help", "a command's flags; see also `man loadline`"},
        {"loadline --version", "the version, and the drivers of this build"},
        {"loadline --bash-completion", "a completion script for bash to source"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(more); i++)
        terminal_print_entry(out, more[i][0], more[i][1], FLAG_COLUMN + 2);
}

/* Says what the words of the usage line stand for. */
static void explain_words(const Command *command)
{
    static const char *const meanings[][2] = {
        {"SCENARIO", "a name from `loadline scenarios`, or the path of your own file"},
        {"URL", "mysql://USER@HOST/DB, postgresql://USER@HOST/DB or redis://HOST. The password may "
                "be in ~/.my.cnf, ~/.pgpass or $REDISCLI_AUTH."},
        {"RUN",
         "a run's id, latest, a label, or kernel:PREFIX. The last two name every run that matches"},
        {"REFERENCE", "the RUN to compare against"},
    };
    const char *gap = "\n";
    for (size_t i = 0; i < G_N_ELEMENTS(meanings); i++) {
        if (!strstr(command->words, meanings[i][0]))
            continue;
        fputs(gap, stdout);
        gap = "";
        terminal_print_entry(stdout, meanings[i][0], meanings[i][1], COMMAND_COLUMN);
        if (g_str_equal(meanings[i][0], "URL") && command->takes_sandboxes)
            terminal_print_entry(
                stdout, "",
                "A throwaway server is sandbox:mysql, sandbox:pgsql or sandbox:redis. Add "
                "?kernel=PATH to run it in a QEMU guest on a kernel image, .deb or build tree.",
                COMMAND_COLUMN);
    }
}

static void print_option(const Command *command, const Option *option)
{
    g_autoptr(GString) form = g_string_new(NULL);
    if (option->letter)
        g_string_printf(form, "-%c, ", option->letter);
    g_string_append_printf(form, "--%s %s", option->name, option->value ? option->value : "");
    g_autoptr(GString) meaning = g_string_new(option->help);
    if (g_str_equal(option->name, "format")) {
        g_auto(GStrv) names = arguments_formats(command);
        for (char **name = names; *name; name++)
            g_string_append_printf(meaning, "%s%s",
                                   name == names ? " "
                                   : name[1]     ? ", "
                                                 : " or ",
                                   *name);
    }
    if (option->fallback && !g_str_has_suffix(option->help, "]"))
        g_string_append_printf(meaning, " [%s]", option->fallback);
    terminal_print_entry(stdout, form->str, meaning->str, FLAG_COLUMN);
}

/* Each group stands where its first option does. */
static void print_options(const Command *command)
{
    g_autoptr(GPtrArray) options = arguments_options(command);
    g_autofree const char **groups = g_new(const char *, options->len);
    for (guint i = 0; i < options->len; i++) {
        const Option *option = options->pdata[i];
        bool has_row_above = i > 0 && (const Option *)options->pdata[i - 1] + 1 == option;
        groups[i] = option->group ? option->group : has_row_above ? groups[i - 1] : "Flags";
    }
    g_auto(GStrv) common = g_strsplit(command->common ? command->common : "", " ", -1);
    if (*common)
        terminal_print_heading(stdout, "Common flags");
    for (char **name = common; *name; name++) {
        const Option *option = arguments_find(options, *name, NULL);
        guint at = 0;
        if (!g_ptr_array_find(options, option, &at))
            g_assert_not_reached();
        print_option(command, option);
        groups[at] = NULL;
    }
    for (guint first = 0; first < options->len; first++) {
        const char *group = groups[first];
        if (!group)
            continue;
        terminal_print_heading(stdout, group);
        for (guint i = first; i < options->len; i++) {
            if (g_strcmp0(groups[i], group) == 0) {
                print_option(command, options->pdata[i]);
                groups[i] = NULL;
            }
        }
    }
}

/* The first of its common flags, or else of all. */
static void print_first_options(const Command *command)
{
    g_autoptr(GPtrArray) options = arguments_options(command);
    g_auto(GStrv) common = g_strsplit(command->common ? command->common : "", " ", -1);
    terminal_print_heading(stdout, "Common flags");
    for (guint i = 0; i < MIN(BRIEF_FLAGS, *common ? g_strv_length(common) : options->len); i++)
        print_option(command,
                     *common ? arguments_find(options, common[i], NULL) : options->pdata[i]);
    printf("\n`loadline %s --help` has the rest.\n", command->name);
}

void help_print_command(const Command *command, bool is_brief)
{
    printf("usage: loadline %s %s [FLAGS]\n\n", command->name, command->words);
    g_autofree char *summary =
        g_strdup_printf("%c%s.", g_ascii_toupper(*command->summary), command->summary + 1);
    terminal_print_paragraph(stdout, summary);
    g_auto(GStrv) examples = g_strsplit(command->example, "\n", -1);
    if (is_brief) {
        terminal_print_heading(stdout, "Example");
        print_example(stdout, command->name, examples[0]);
        print_first_options(command);
        return;
    }
    if (command->details) {
        putchar('\n');
        terminal_print_paragraph(stdout, command->details);
    }
    explain_words(command);
    terminal_print_heading(stdout, examples[1] ? "Examples" : "Example");
    for (char **example = examples; *example; example++)
        print_example(stdout, command->name, *example);
    print_options(command);
    putchar('\n');
    terminal_print_paragraph(stdout, "Defaults are in [brackets]. D is a duration, such as 90s or "
                                     "15m, and a LIST has commas. `man loadline` has the details.");
}

void help_print_version(void)
{
    puts(PACKAGE_STRING);
    for (const Driver *const *driver = driver_all(); *driver; driver++)
        printf("%s: %s\n", (*driver)->name, (*driver)->library());
}

static void print_command_completion(const Command *command)
{
    g_autoptr(GPtrArray) options = arguments_options(command);
    g_auto(GStrv) names = arguments_formats(command);
    g_autofree char *formats = g_strjoinv(" ", names);
    printf("    %s) formats='%s' flags='", command->name, formats);
    for (guint i = 0; i < options->len; i++)
        printf("%s--%s", i ? " " : "", ((const Option *)options->pdata[i])->name);
    puts("' ;;");
}

void help_print_completion(const CommandGroup *groups)
{
    puts("_loadline() {\n"
         "    local word=${COMP_WORDS[COMP_CWORD]} flags='' formats='' choices=''\n"
         "    case ${COMP_WORDS[1]} in");
    g_autoptr(GString) names = g_string_new("--help --version");
    for (const CommandGroup *group = groups; group->title; group++) {
        for (const Command *const *command = group->commands; *command; command++) {
            g_string_append_printf(names, " %s", (*command)->name);
            if (!(*command)->parses_itself)
                print_command_completion(*command);
        }
    }
    printf("    esac\n"
           "    if ((COMP_CWORD == 1)); then\n"
           "        choices='%s'\n"
           "    elif [[ ${COMP_WORDS[COMP_CWORD - 1]} == --format ]]; then\n"
           "        choices=$formats\n"
           "    elif [[ $word == -* ]]; then\n"
           "        choices=$flags\n"
           "    fi\n"
           "    mapfile -t COMPREPLY < <(compgen -W \"$choices\" -- \"$word\")\n"
           "}\n"
           "complete -o default -F _loadline loadline loadline-mpi\n",
           names->str);
}
