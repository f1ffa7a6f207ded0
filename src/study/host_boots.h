/* Real hosts that --boot hooks reboot: which kernel each hook brings up, and the way back to the
 * one that a host was found on. */
#pragma once

#include "study/study.h"

/* Before the first reboot: notes in each run what its host runs now, and says how it will end. */
bool host_boots_begin(const Study *study, GError **error);

/* Fails if the target's hook has brought up what another side's different hook did. */
bool host_boots_check_distinct(const Study *study, const Target *target, GError **error);

/* Boots each host back into the kernel that it was found on, where a hook is known to bring that
 * up. It warns of any other that is left on another kernel. */
bool host_boots_end(const Study *study, GError **error);
