#include "cli/command.h"
#include "cli/show.h"
#include "study/study.h"

static const Option options[] = {
    {"label", "LABEL", "name the run [the kernel's version]", .group = "Plan"},
    {"like", "RUN",
     "measure with the same probes and flags as a stored run; flags given here override them"},
    {0},
};

static Status run_probe(const Arguments *arguments, GError **error)
{
    g_autoptr(Store) stored = flags_has(arguments->flags, "like")
                                  ? command_open_store(arguments, STORE_READ, error)
                                  : NULL;
    g_autofree char *names = arguments->word_count ? g_strjoinv(",", arguments->words) : NULL;
    StudyRequest request = {arguments->flags, .scenarios = names, .store = stored};
    g_autoptr(Study) study = *error ? NULL : study_parse_probes(&request, error);
    g_autoptr(Store) store = study ? command_open_store(arguments, STORE_WRITE, error) : NULL;
    g_autoptr(GPtrArray) runs = store ? study_measure(study, store, error) : NULL;
    return runs && show_runs(arguments, runs, error) ? STATUS_OK : STATUS_FAILED;
}

const Command command_probe = {
    .name = "probe",
    .words = "[NAME,...]",
    .summary = "measure the cost of system calls and other kernel work, or time a command",
    .details = "A NAME is a probe, such as syscall, pipe, context_switch or page_fault; the manual "
               "lists them. Without one it runs them all.",
    .example = "syscall,pipe,integer --threads 1,4 --label no-fix\n"
               "--command 'make -j8' --setup 'make clean' --name build",
    .max_words = COMMAND_MANY,
    .options = {plan_probe_options, plan_suite_options, options, plan_command_options},
    .formats = COMMAND_FORMATS,
    .run = run_probe,
};
