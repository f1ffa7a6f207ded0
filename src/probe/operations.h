/* What the table of probes is made of. Each operation_ function is one counted operation, and a
 * prepare_ function sets up what it needs. */
#pragma once

#include "probe/copy.h"

enum {
    FAULT_PAGES = 64,
    SCHEDULER_PEERS = 20,
    TREE_FOLDERS = 4,
    TREE_FILES_PER_FOLDER = 16,
};

/* local.c: within one process */
void operation_syscall(Copy *copy);
void prepare_pipe(Copy *copy);
void operation_pipe(Copy *copy);
void operation_thread_create(Copy *copy);
void prepare_page_fault(Copy *copy);
void operation_page_fault(Copy *copy);
void operation_integer(Copy *copy);
void operation_float(Copy *copy);

/* processes.c */
void prepare_context_switch(Copy *copy);
void operation_context_switch(Copy *copy);
void operation_spawn(Copy *copy);
void prepare_exec(Copy *copy);
void prepare_shell(Copy *copy);
void operation_launch(Copy *copy);
void prepare_scheduler(Copy *copy);
void operation_scheduler(Copy *copy);
void prepare_tcp(Copy *copy);
void operation_tcp(Copy *copy);

/* files.c */
void prepare_file_copy(Copy *copy);
void operation_file_copy(Copy *copy);
void operation_file_create(Copy *copy);
void operation_file_tree(Copy *copy);
