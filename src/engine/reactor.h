/* All that a loop needs of the outside world: the time, sockets and alarms. This is libevent; the
 * engine's tests link a simulated one in its place. A reactor stays on one thread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct Reactor Reactor;

/* Watches either a socket or the time. */
typedef struct Watch Watch;

/* `ready` holds READY_ flags, and means nothing for an alarm. */
typedef void (*WatchCallback)(void *data, unsigned ready);

/* Alarms are good to a few milliseconds; `precise` makes that microseconds, at the price of a
 * system call each turn. NULL if the process is out of descriptors. */
Reactor *reactor_new(bool precise);
void reactor_free(Reactor *reactor);

void reactor_run(Reactor *reactor);

/* Ends reactor_run() once the present callback returns. Watches stay set. */
void reactor_stop(Reactor *reactor);

uint64_t reactor_now_ns(void);

/* The CPU time of the calling thread. */
uint64_t reactor_cpu_ns(void);

Watch *watch_new(Reactor *reactor, WatchCallback callback, void *data);

/* The reactor's one alarm that is nearly always set, to a time above 0. It has a descriptor, as a
 * time-out would make the kernel start and cancel a timer in every wait for a reply. */
Watch *watch_new_standing(Reactor *reactor, WatchCallback callback, void *data);

void watch_free(Watch *watch);

/* Level-triggered, until changed. */
void watch_socket(Watch *watch, int fd, unsigned ready);

/* Once, and never before the sockets have had a turn. */
void watch_alarm(Watch *watch, uint64_t at_ns);

void watch_cancel(Watch *watch);
