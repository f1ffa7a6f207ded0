#include "probe/probe.h"

#include "base/text.h"
#include "probe/operations.h"

const Probe probe_all[] = {
    {"syscall", "ops/s", 1, 0, NULL, operation_syscall},
    {"pipe", "ops/s", 1, 512, prepare_pipe, operation_pipe},
    {"context_switch", "ops/s", 1, 0, prepare_context_switch, operation_context_switch},
    {"spawn", "ops/s", 1, 0, NULL, operation_spawn},
    {"exec", "ops/s", 1, 1, prepare_exec, operation_launch},
    {"file_copy_256", "KB/s", 0.25, 256, prepare_file_copy, operation_file_copy},
    {"file_copy_1024", "KB/s", 1, 1024, prepare_file_copy, operation_file_copy},
    {"file_copy_4096", "KB/s", 4, 4096, prepare_file_copy, operation_file_copy},
    {"shell_1", "ops/s", 1, 1, prepare_shell, operation_launch},
    {"shell_8", "ops/s", 1, 8, prepare_shell, operation_launch},
    {"thread_create", "ops/s", 1, 0, NULL, operation_thread_create},
    {"file_create", "ops/s", 1, 0, NULL, operation_file_create},
    {"page_fault", "pages/s", FAULT_PAGES, 0, prepare_page_fault, operation_page_fault},
    {"scheduler", "messages/s", (SCHEDULER_PEERS * SCHEDULER_PEERS), 100, prepare_scheduler,
     operation_scheduler},
    {"file_tree", "files/s", (TREE_FOLDERS * TREE_FILES_PER_FOLDER), 0, NULL, operation_file_tree},
    {"tcp_round_trip", "ops/s", 1, 128, prepare_tcp, operation_tcp},
    {"integer", "ops/s", 1, 0, NULL, operation_integer},
    {"float", "ops/s", 1, 0, NULL, operation_float},
    {0},
};

const Probe *probe_find(const char *name, GError **error)
{
    const char *names[G_N_ELEMENTS(probe_all)] = {0};
    for (size_t i = 0; probe_all[i].name; i++) {
        if (g_ascii_strcasecmp(probe_all[i].name, name) == 0)
            return &probe_all[i];
        names[i] = probe_all[i].name;
    }
    text_unknown(error, "probe", name, names);
    return NULL;
}
