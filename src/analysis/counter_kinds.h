/* What is known of a counter by its name: how to speak of it, and what it can account for. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* No repeat holds this one: it is the sum of the server's user and system time. The kernel tells
 * those apart only at its ticks, so the sum may be clear when neither of them is. */
#define COUNTER_SERVER_CPU "server_cpu_us"

typedef enum {
    COUNTER_SERVER_TIME, /* that the server's own processes ran or waited */
    COUNTER_WORK,        /* asked for by transactions, and able to saturate a device */
    COUNTER_OTHER,       /* may follow the clock */
    COUNTER_HOST,        /* and holds the work of all else on the host */
} CounterRole;

typedef struct {
    const char *title; /* such as "system CPU"; NULL for a counter that only its source knows */
    const char *topic; /* shared by counters that tell the same story; NULL likewise */
    guint rank;        /* the lowest is listed first, and tells its topic best */
    CounterRole role;
    unsigned parts; /* a bit for each Part of the account that grows when it does */

    const char *unit; /* "us", "bytes" or "" */
    double scale;     /* from the stored value to that unit */
    double grain;     /* the size of one event in that unit, for the noise of small counts */
} CounterKind;

/* False for a counter that cannot explain a change, such as the length of the warm-up. */
bool counter_kind_of(const char *name, CounterKind *kind);
