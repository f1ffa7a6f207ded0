/* The lists of --set NAME=LIST. */
#pragma once

#include "base/error.h"
#include "base/json.h"

/* Adds to the object `settings` each name, as it was typed, with an array of its values. */
bool set_flag_read(json_t *settings, const json_t *flags, GError **error);
