/* A command line, or an INI file, read by a command's option tables. */
#pragma once

#include "cli/command.h"

/* Every option of the command, the common ones included. The array owns none of them. */
GPtrArray *arguments_options(const Command *command);

/* The names that its --format takes. */
GStrv arguments_formats(const Command *command);

/* A `config` flag names a file whose keys are laid under the other flags. */
bool arguments_parse(const Command *command, char **words, Arguments *arguments, GError **error);

void arguments_clear(Arguments *arguments);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arguments, arguments_clear)

/* The one of arguments_options() with this name. The error offers the nearest. */
const Option *arguments_find(const GPtrArray *options, const char *name, GError **error);

/* Adds to `flags` those of a --config file, which must be among `options`. An error names the line.
 */
bool config_file_read(const GPtrArray *options, const char *path, json_t *flags, GError **error);
