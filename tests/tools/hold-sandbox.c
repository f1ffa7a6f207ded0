/* hold-sandbox URL OWNER_PID STATE_FILE
 *
 * Keeps a sandbox open until SIGTERM or the owner's end. After each start it writes "PID PORT
 * PASSWORD FOLDER" to the state file. Removing that file restarts the server on the same data. */
#include "base/interrupt.h"
#include "sandbox/sandbox.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

enum { LOOK_EVERY_US = 20000 };

static bool start(Sandbox *sandbox, const char *state_file, GError **error)
{
    if (!sandbox_start(sandbox, &(SandboxNeeds){0}, error))
        return false;
    const Endpoint *endpoint = sandbox_endpoint(sandbox);
    g_autofree char *state =
        g_strdup_printf("%d %u %s %s\n", sandbox_pid(sandbox), endpoint->hosts[0].port,
                        endpoint->password, sandbox_folder(sandbox));
    return g_file_set_contents_full(state_file, state, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600,
                                    error);
}

static bool hold(const char *url, pid_t owner, const char *state_file, GError **error)
{
    g_autoptr(Sandbox) sandbox = sandbox_new(url, error);
    if (!sandbox)
        return false;
    for (; !interrupt_pending() && kill(owner, 0) == 0; g_usleep(LOOK_EVERY_US))
        if (access(state_file, F_OK) != 0 && !start(sandbox, state_file, error))
            return false;
    return true;
}

int main(int argc, char **argv)
{
    g_assert(argc == 4);
    interrupt_install();
    g_autoptr(GError) error = NULL;
    if (hold(argv[1], (pid_t)g_ascii_strtoll(argv[2], NULL, 10), argv[3], &error))
        return STATUS_OK;
    fprintf(stderr, "%s\n", error->message);
    return (int)error_status(error);
}
