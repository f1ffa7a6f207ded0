/* What tells one build of a kernel from another of the same release. The configuration is large, so
 * only a host that loadline boots has that. */
#pragma once

#include "base/error.h"
#include "base/json.h"

#define KERNEL_BUILD "kernel_build"   /* as kernel_build_describe() gives it */
#define KERNEL_CONFIG "kernel_config" /* a line NAME=VALUE for each option, without CONFIG_ */
#define KERNEL_CONFIG_DIGEST "kernel_config_digest"
#define KERNEL_MODULES "modules" /* from each loaded one to the checksum of its build id */

/* What uname -v gives, followed by the build id and the enabled live patches. Either may be "". */
char *kernel_build_describe(const char *stamp, const char *id, const char *patches);

/* Of such texts, which may be NULL. Version 0.2 recorded the stamp alone, which agrees with any
 * build that has that stamp. */
bool kernel_build_agrees(const char *one, const char *other);
bool kernel_build_has_id(const char *build);
bool kernel_build_is_patched(const char *build);

/* Adds the configuration and its digest to a host's facts, unless the host has no configuration. */
bool kernel_build_read(const char *shell, json_t *facts, GError **error);

/* The same, from the text of a .config. */
void kernel_build_add_config(json_t *facts, const char *config);

/* From the name of each option in a host's facts, with CONFIG_, to its value. */
json_t *kernel_build_options(const json_t *facts);
