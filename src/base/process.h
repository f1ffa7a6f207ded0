/* Running another program to its end: hooks, a server's shell, a benchmarked command. */
#pragma once

#include "base/error.h"

#include <stdint.h>
#include <sys/types.h>

typedef struct {
    const char *const *argv;
    const char *const *environment; /* on top of ours: NAME=VALUE, or NAME to unset it; or NULL */
    uint64_t timeout_ns;
    const char *name;           /* what messages call it, such as "--restart" */
    GSpawnChildSetupFunc setup; /* runs in the child before exec; may be NULL */
    void *setup_data;
} Process;

typedef struct {
    char *out; /* the last 16 MiB of each, made valid UTF-8 */
    char *err;
    uint64_t elapsed_ns; /* from its exec to its exit */
} ProcessOutput;

void process_output_clear(ProcessOutput *output);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ProcessOutput, process_output_clear)

/* The end of both streams, to close a message: "; it printed:" and the lines, or nothing. */
char *process_output_tail(const ProcessOutput *output);

/* Runs it with no input, in its own process group, which is killed on a time-out, on Ctrl-C
 * and when this process dies. A daemon that it leaves behind is neither waited for nor killed. Any
 * exit but 0 is an error that shows the end of what it printed. `output` may be NULL. */
bool process_run(const Process *process, ProcessOutput *output, GError **error);

/* The same for a shell command that has our own input and output, and no time limit. It may ask
 * questions on the terminal. `status` is as from waitpid(); only Ctrl-C or no start is an error. */
bool process_run_attached(const char *command, int *status, GError **error);

/* Whether the command looks as if it held a password, and so must not be stored. */
bool process_holds_secret(const char *command);

/* A copy of the value, or stars if it may be a password. Of NAME=VALUE, the name stays. */
char *process_hide_secret(const char *value);

/* Ends the process groups of running commands when this process dies, even by SIGKILL. The kernel
 * can signal only direct children, so a small shell outside our session waits for a pipe to close.
 */

/* A child-setup function for g_spawn, for a helper that must outlive us and our terminal. */
void reaper_leave_session(void *data);
