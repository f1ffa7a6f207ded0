#include "cli/command.h"
#include "cli/show.h"
#include "host/host.h"
#include "study/schedule.h"
#include "work/suite.h"

static const Option options[] = {
    {"label", "LABEL", "name the run [the kernel's version]", .group = "Plan"},
    {"like", "RUN",
     "measure with the same probes and flags as a stored run; flags given here override them"},
    {0},
};

static Run *describe_run(const Suite *suite, GError **error)
{
    const char *label = flags_text(suite->flags, "label");
    if (label && !store_check_label(label, error))
        return NULL;
    g_autoptr(json_t) client = host_facts(NULL, error);
    if (!client)
        return NULL;
    g_autoptr(json_t) server = json_copy(client);
    g_autoptr(GString) name = g_string_new(json_get_text(client, "kernel"));
    unsigned tax = suite->options.syscall_tax;
    if (tax) {
        json_object_set_new(server, "emulated_patch", json_sprintf("syscall-tax=%u", tax));
        g_string_append_printf(name, "+%s", json_get_text(server, "emulated_patch"));
    }
    Run *run = run_new("probe", label ? label : name->str);
    json_object_set(run->hosts, "client", client);
    json_object_set(run->hosts, "server", server);
    suite_record(suite, run);
    return run;
}

static bool read_suite(const Arguments *arguments, Suite *suite, GError **error)
{
    const char *selector = flags_text(arguments->flags, "like");
    g_autoptr(GPtrArray) likes = NULL;
    if (selector) {
        g_autoptr(Store) store = command_open_store(arguments, STORE_READ, error);
        if (!store || !(likes = store_select(store, selector, false, STORE_HEADS, error)))
            return false;
    }
    g_autofree char *names = arguments->word_count ? g_strjoinv(",", arguments->words) : NULL;
    return suite_init(suite, arguments->flags, names, likes ? likes->pdata[likes->len - 1] : NULL,
                      error);
}

static Status run_probe(const Arguments *arguments, GError **error)
{
    g_auto(Suite) suite = {0};
    if (!read_suite(arguments, &suite, error))
        return STATUS_USAGE;
    g_autoptr(Run) run = describe_run(&suite, error);
    g_autoptr(Store) store = run ? command_open_store(arguments, STORE_WRITE, error) : NULL;
    suite.work.run = run;
    Schedule schedule = {store, (Work *[]){&suite.work}, 1, .rounds = suite.options.repeats,
                         .style = PROGRESS_PROBES};
    if (!store || !schedule_run(&schedule, error))
        return STATUS_FAILED;
    run->complete = true;
    if (!store_update_run(store, run, error))
        return STATUS_FAILED;

    Run *stored = store_load(store, run->id, STORE_DETAIL, error);
    if (!stored)
        return STATUS_FAILED;
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)run_free);
    g_ptr_array_add(runs, stored);
    return show_runs(arguments, runs, error) ? STATUS_OK : STATUS_FAILED;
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
    .options = {plan_probe_options, plan_suite_options, options, plan_command_options,
                command_quiet_options},
    .formats = COMMAND_FORMATS,
    .run = run_probe,
};
