/* Noticing that a server has restarted by itself, also where no load was running to see it. */
#pragma once

#include "target/target.h"

/* Whether it has since the last call, or is down, unless loadline did that. A host that does not
 * answer within `timeout_ns` is asked again by the next call. */
bool restarts_look(Target *target, uint64_t timeout_ns);
