/* sysbench 1.0.20's command line and output, on our engine and scenarios. */
#pragma once

#include "base/error.h"

/* `words` are those after the program's name. */
bool sysbench_main(char *const *words, GError **error);
