/* Lists of CPUs as taskset takes them: 0,2-3. */
#pragma once

#include "base/error.h"

#include <sched.h>

/* The usage error names the text and this machine's CPUs; the caller adds where it came from. */
bool cpus_parse(const char *text, cpu_set_t *cpus, GError **error);
