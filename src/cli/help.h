/* What the program says of itself, all from the tables of commands and options. */
#pragma once

#include "cli/command.h"

#include <stdio.h>

enum { COMMANDS_IN_GROUP = 8 };

typedef struct {
    const char *title;                          /* NULL ends a list of groups */
    const Command *commands[COMMANDS_IN_GROUP]; /* NULL-terminated */
} CommandGroup;

/* What `is_brief`, for -h, fits a screen of 24 lines. */
void help_print_overview(const CommandGroup *groups, bool is_brief, FILE *out);
void help_print_command(const Command *command, bool is_brief);

void help_print_completion(const CommandGroup *groups);
void help_print_version(void);
