/* --profile: more load after a cell's first repeat, under perf and outside every timed window. */
#pragma once

#include "target/target.h"
#include "work/coordinator.h"

/* Of a target whose run is made. True without --profile. */
bool profile_check(const Target *target, GError **error);

/* Gives the repeat its profile, under load from the coordinator's open connections. */
bool profile_take(const Target *target, Coordinator *coordinator, Repeat *repeat, GError **error);
