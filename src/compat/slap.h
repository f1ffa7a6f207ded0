/* mysqlslap's command line and output, on our engine. */
#pragma once

#include "base/error.h"

/* `words` are those after the program's name. */
bool slap_main(char *const *words, GError **error);
