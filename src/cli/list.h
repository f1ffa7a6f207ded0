/* Naming and listing stored runs, for each command that works on whole runs. */
#pragma once

#include "cli/command.h"

/* The runs that the command's words name, complete or not, each once and without cells. A label
 * also names what was imported about its host. */
GPtrArray *list_named(const Arguments *arguments, Store *store, GError **error);

/* Prints a line for each of the store's `runs`, as `list` does. */
bool list_runs(const Arguments *arguments, Store *store, const GPtrArray *runs, GError **error);

/* Such as "run 7" or "runs 7, 8". */
char *list_ids(const GPtrArray *runs);

/* Warns of each run, deleted or not, that has left a server's settings changed. */
bool list_unrestored(Store *store, GError **error);
