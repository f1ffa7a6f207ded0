/* Reading and changing some settings on one host of a target. The buffer pool is one of them: it
 * has the name of the server's own setting, and a value in bytes.
 *
 * A change is a JSON object, so that it can be stored: "scope" is a SettingScope, "is_pool" is true
 * for --buffer-pool, and "values" has each value that the plan gives it. A set of changes is an
 * object from the server's names to these. */
#pragma once

#include "settings.h"
#include "target/target.h"
#include "work/plan.h"

static inline SettingScope change_scope(const json_t *change)
{
    return (SettingScope)json_get_integer(change, "scope");
}

static inline bool change_is_pool(const json_t *change)
{
    return json_is_true(json_object_get(change, "is_pool"));
}

/* Returns the settings of the set, or all of them. A pool's `unit` is the server's rounding. */
GPtrArray *change_read(Client *client, json_t *changes, GError **error);

/* Whether the setting has this value, as far as the server's rounding of a pool allows. */
bool change_holds(const json_t *change, const Setting *setting, const char *value);

/* A value as messages show it. */
char *change_text(const json_t *change, const char *value);

/* Restarts the server, in its sandbox or through --restart, and connects. `values` is an object of
 * texts, of which it takes the pool and the settings that need a restart. */
bool change_restart(Target *target, json_t *changes, json_t *values, GError **error);

/* Makes sure that no other loadline is changing the target's settings, until target_free(). */
bool change_lock(Target *target, GError **error);
