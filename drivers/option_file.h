/* MySQL's option files, such as ~/.my.cnf. GKeyFile refuses their names without values and knows
 * none of their quoting. The client library would read them again for every connection. */
#pragma once

#include "base/error.h"

/* Adds the options of the NULL-terminated `groups` to `values`, which owns its keys and values.
 * Names are in lower case with - for _, a bare name has the value NULL, and a later line wins.
 * Follows !include and !includedir. */
bool option_file_read(const char *path, const char *const *groups, GHashTable *values,
                      GError **error);
