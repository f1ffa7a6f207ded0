/* Why one side of a comparison is slower: the account of a transaction's time, the counters that
 * moved beyond their noise, and the statements that slowed. docs/why.md gives the reasons. */
#pragma once

#include "analysis/account.h"

#include <glib.h>
#include <stdbool.h>

/* What is known of a counter by its name: how to speak of it, and what it can account for. */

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

/* Of each side, only the newest runs are used. They must have been loaded with their detail. */
enum { WHY_MAX_RUNS = 5 };

typedef struct {
    const char *name; /* interned */
    CounterKind kind;
    double values[SIDES]; /* per transaction; for the whole table, the mean of the cells */
    double low_pct;       /* this and the next: the change's 90% interval; NAN from near zero */
    double high_pct;
    double share;  /* of the rise in mean latency, for the server's own time; else NAN */
    Part supports; /* PARTS for none */

    double chance; /* of so large a change if there were none */
    bool matters;  /* it is large enough, if it is real */
} Clue;

typedef struct {
    const char *kind;
    const char *text;
    double us[SIDES];     /* its mean time */
    double shares[SIDES]; /* of the reference's mean latency: what it takes of a transaction */
} StatementChange;

struct Why {
    bool has_account;
    Account account;
    bool has_extra_time; /* the mean latency rose beyond its noise */
    Part order[PARTS];   /* the largest growth first */
    bool is_cause[PARTS];
    const char *waits[PARTS]; /* the server's word for most of a part's growth, or NULL */

    GArray *clues;      /* of Clue */
    GArray *statements; /* of StatementChange, the largest growth first; none for a whole table */
};

void why_free(Why *why);

/* Gives each row and section of the comparison its `why`. */
void why_explain(Comparison *comparison);

/* Whether both sides of a row have repeats enough, with counters, to tell change from noise. */
bool why_can_explain(const Row *row);
