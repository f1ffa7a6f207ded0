/* What tells one build of a kernel from another of the same release. The configuration is large, so
 * only a host that loadline boots has that. */
#pragma once

#include "base/error.h"
#include "base/json.h"

#define KERNEL_BUILD "kernel_build"   /* as from uname -v */
#define KERNEL_CONFIG "kernel_config" /* a line NAME=VALUE for each option, without CONFIG_ */
#define KERNEL_CONFIG_DIGEST "kernel_config_digest"

/* Adds the last two to a host's facts, unless the host has no configuration. */
bool kernel_build_read(const char *shell, json_t *facts, GError **error);

/* The same, from the text of a .config. */
void kernel_build_add_config(json_t *facts, const char *config);

/* From the name of each option in a host's facts, with CONFIG_, to its value. */
json_t *kernel_build_options(const json_t *facts);
