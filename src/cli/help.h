/* What the program says of itself, all from the tables of commands and options. */
#pragma once

#include "cli/command.h"

#include <stdio.h>

/* `commands` is NULL-terminated. */
void help_print_overview(const Command *const *commands, FILE *out);
void help_print_completion(const Command *const *commands);
void help_print_command(const Command *command);
void help_print_version(void);
