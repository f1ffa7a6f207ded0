/* Giving a target the values that a cell asks for, on each of its hosts, and making sure that they
 * held. Target.changes has a Change for each axis but that of the boot. target/undo.h puts them
 * back. */
#pragma once

#include "target/axis.h"

Change *change_new(const Target *target, const AxisOps *ops, const char *name);
void change_free(void *data);

/* A value as messages show it. */
char *change_text(const Change *change, const char *value);

/* NULL if there is none of that name. */
Change *changes_find(const GPtrArray *changes, const char *name);

/* Sets HostValue.now of each change, for the host that the client is connected to. */
bool changes_read(Target *target, GPtrArray *changes, Client *client, size_t host, GError **error);

/* Restarts the server with the wanted values, and connects. */
bool changes_restart(Target *target, GPtrArray *changes, GError **error);

/* Restarts it like that if Target.running says that its own server is not the one that is up. */
bool changes_take_over(Target *target, GError **error);

/* Makes sure that no other loadline is changing the target's settings, until target_free(). */
bool changes_lock(Target *target, GError **error);

/* Makes the changes of a connected target whose run is made, and refuses what could not be set.
 * Nothing on the server changes yet. */
bool changes_begin(Target *target, const GPtrArray *axes, GError **error);

/* Tries the values, so that one which the server refuses fails now and not hours later. */
bool changes_try(Target *target, GError **error);

/* Changes whatever is not as that combination of the axes asks. With `restart`, the server is
 * restarted in any case. The target is connected before and after. */
bool changes_apply(Target *target, const GPtrArray *axes, guint combination, bool restart,
                   GError **error);

typedef enum { SETTINGS_HELD, SETTINGS_CHANGED, SETTINGS_UNKNOWN } SettingsState;

/* Reads them again, waiting `timeout_ns` at most. After a change, `*what` says what it was. */
SettingsState changes_verify(Target *target, uint64_t timeout_ns, char **what);

/* For a repeat in which they held. */
void changes_record(const Target *target, Repeat *repeat);
