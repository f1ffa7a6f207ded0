/* --before-repeat and --after-repeat: the user's own commands around a repeat's window. */
#pragma once

#include "target/target.h"

/* Each does nothing for a target without that hook. `repeat` is NULL if measuring it failed. */
bool hooks_before_repeat(const Target *target, const Cell *cell, uint32_t index, GError **error);
bool hooks_after_repeat(const Target *target, const Cell *cell, uint32_t index,
                        const Repeat *repeat, GError **error);
