/* Leaving the settings of a server and its host as they were found. How to undo each change is kept
 * in the stored run from before the first one, so that a later loadline can do it after a kill.
 *
 * `store` may be NULL. */
#pragma once

#include "store/store.h"
#include "target/target.h"

/* Writes into the run the value that each of the target's changes has now, on each host. */
bool undo_note(Target *target, Store *store, GError **error);

/* Whether the run has something to put back. */
bool undo_is_pending(const Run *run);

/* What that is, and on which server. */
char *undo_describe(const Run *run);

/* Puts back what the target's own run has changed. A silent server is waited for. */
bool undo_restore(Target *target, Store *store, GError **error);

/* Puts back what killed runs have left on the target and its host. One that is not disposable must
 * be connected. A setting that has been changed since is left as it is, with a warning. */
bool undo_recover(Target *target, Store *store, GError **error);
