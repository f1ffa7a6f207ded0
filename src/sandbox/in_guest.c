#include "sandbox/in_guest.h"

#include <glob.h>
#include <stdlib.h>

static GStrv find_files(const char *program, const char *const *patterns)
{
    g_autofree char *programs = g_path_get_dirname(program);
    g_autoptr(GStrvBuilder) files = g_strv_builder_new();
    for (; patterns && *patterns; patterns++) {
        g_autofree char *pattern = g_canonicalize_filename(*patterns, programs);
        glob_t found;
        if (glob(pattern, GLOB_BRACE, NULL, &found) == 0)
            for (size_t i = 0; i < found.gl_pathc; i++)
                g_strv_builder_add(files, found.gl_pathv[i]);
        globfree(&found);
    }
    return g_strv_builder_end(files);
}

bool in_guest_fill(Guest *guest, const DriverSandbox *recipe, const SandboxSetup *setup,
                   GuestContents contents, uint16_t shell_port, GError **error)
{
    g_auto(GStrv) files = find_files(setup->program, recipe->files);
    contents.files = (const char *const *)files;
    return guest_fill(guest, &contents, setup->port, shell_port, error);
}

static void add_word(GString *script, const char *before, const char *word)
{
    g_autofree char *quoted = g_shell_quote(word);
    g_string_append_printf(script, "%s%s", before, quoted);
}

bool in_guest_serve(Guest *guest, const DriverSandbox *recipe, const SandboxSetup *setup,
                    GStrv argv, const char *config, GPid *pid, char **log, GError **error)
{
    g_autoptr(GString) command = g_string_new("exec");
    for (char **word = argv; *word; word++)
        add_word(command, " ", *word);

    g_autoptr(GString) script = g_string_new(NULL);
    add_word(script, "cd ", setup->folder);
    add_word(script, "; printf %s ", config);
    g_string_append_printf(script,
                           " >" SANDBOX_CONFIG_FILE "\n%s\nulimit -n 1048576; : >server.log\n",
                           recipe->admit_network ? recipe->admit_network : "");
    add_word(script, "su server -c ", command->str);
    add_word(script, " >>server.log 2>&1 &\nuntil grep -qi ", recipe->ready_log);
    g_string_append(script,
                    " server.log; do\n"
                    "    kill -0 $! || { echo 0; tail -n 50 server.log; exit; }; sleep 0.1\n"
                    "done; echo $!");
    g_autofree char *said = guest_run(guest, script->str, error);
    if (!said)
        return false;
    char *rest;
    *pid = (GPid)strtol(said, &rest, 10);
    *log = g_strdup(g_strchug(rest));
    return true;
}

bool in_guest_stop(Guest *guest, const DriverSandbox *recipe, GPid pid, GError **error)
{
    g_autofree char *script = g_strdup_printf("kill -%d %d; while kill -0 %d; do sleep 0.1; done",
                                              recipe->stop_signal, (int)pid, (int)pid);
    g_autofree char *said = guest_run(guest, script, error);
    return said != NULL;
}
