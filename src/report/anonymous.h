/* Neutral names, such as host1 and user1, in place of what tells whose machines were measured. */
#pragma once

#include "base/error.h"

/* Rewrites an array of Run in memory, and the texts that an array of char ** points to, each of
 * which may be NULL. A name gets the same stand-in everywhere, so what differed still differs. */
bool anonymize(const GPtrArray *runs, const GPtrArray *texts, GError **error);
