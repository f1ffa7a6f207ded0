/* A host's sysctls. `shell` is as in host.h. */
#pragma once

#include "base/error.h"
#include "base/json.h"

/* An object of texts, without secrets, names of the host, and values that change by themselves. */
json_t *sysctls_read(const char *shell, GError **error);

/* Whether two values are the same, but for what a boot's own amount of free memory does to some. */
bool sysctls_are_alike(const char *name, const char *value, const char *other);

/* Turns vm.swappiness into vm/swappiness and back, in place. A dot in a file's name is a slash. */
char *sysctls_swap_separators(char *name);
