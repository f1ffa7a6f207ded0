/* Where a transaction's mean time goes on the two sides of a row, in parts that add up to it.
 * docs/why.md gives the reasons. */
#pragma once

#include "analysis/comparison.h"

typedef enum {
    PART_USER,
    PART_SYSTEM,
    PART_READS,
    PART_SYNCS,
    PART_LOCKS,
    PART_OTHER_WAITS,
    PART_CPU_WAIT,
    PART_NETWORK,
    PART_UNEXPLAINED,
    PARTS,
} Part;

typedef struct {
    const char *name; /* in JSON, and as the CLASS of the counters wait.CLASS.NAME_us */
    const char *title;
} PartInfo;

extern const PartInfo part_table[PARTS];

/* One side, or one repeat. */
typedef struct {
    double us[PARTS];
    double backlog_us; /* under a rate, the wait for a free connection; charged like a queue */
    double in_flight;  /* transactions under way, on average */
    double taken;      /* the share of the server's CPUs that others took */
    double saturation; /* the share of the time for which it had no CPU to spare */
    double other_clients;
    double read_bytes; /* from disk, by the server, for each transaction */
} Times;

typedef struct {
    Times sides[SIDES];
    bool knows_cpu; /* this and the next: of both sides */
    bool knows_waits;
} Account;

/* `repeats` are those of each side's cell that count, and have transactions. The queues in the
 * result are charged to their causes. `each` gets the Times of each repeat as they were measured.
 */
Account account_of(GPtrArray *const repeats[SIDES], GArray *each[SIDES]);

/* Adds `weight` times each figure. */
void account_add_times(Times *sum, const Times *times, double weight);

double account_latency_us(const Times *times);

/* A part's share of the extra time. */
double account_share(const Account *account, Part part);

/* The transactions that a repeat's mean latency is of. A batch is one, and late ones count. */
double account_transactions(const Repeat *repeat);
