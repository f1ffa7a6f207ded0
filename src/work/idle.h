/* A server should do nothing while another side on its machine is measured, or its work would be
 * charged to that side. This watches the CPU time of those that are on this host. */
#pragma once

#include "target/target.h"

typedef struct IdleWatch IdleWatch;

/* Of the neighbours of a target that has been opened. */
IdleWatch *idle_watch_new(const Target *target);
void idle_watch_free(IdleWatch *watch);

/* Before a repeat. If it is to be measured in one piece, each neighbour that has been seen working
 * is first stopped or, where that cannot be done, waited for. */
bool idle_watch_begin(IdleWatch *watch, bool takes_turns, GError **error);

/* Around the window, or around each of its turns. */
void idle_watch_start(IdleWatch *watch);
void idle_watch_stop(IdleWatch *watch);

/* A neighbour that has worked since the repeat began, or NULL. */
const Target *idle_watch_end(IdleWatch *watch);
