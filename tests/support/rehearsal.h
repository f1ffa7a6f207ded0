/* A scenario compiled and run without a server. A helper that cannot do its job fails the test. */
#pragma once

#include "scenario/script.h"

typedef struct {
    const char *text;    /* of the scenario "test", or else */
    const char *open;    /* a built-in's name or a path */
    const char *driver;  /* pgsql if NULL */
    const char *defines; /* such as "tables=2 skip_trx=on" */
    bool as_text;
    Distribution distribution;
    uint32_t client_id; /* of 4 */
    uint64_t seed;
} Casting;

typedef struct {
    Scenario *scenario;
    Program *program;
    const ProgramInfo *info;
    Script *script;
    GError *error; /* if set, there is no script */
    GString *printed;
} Rehearsal;

Rehearsal *rehearsal_try(Casting casting);
Rehearsal *rehearsal_new(Casting casting);
void rehearsal_free(Rehearsal *rehearsal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rehearsal, rehearsal_free)

/* What that many transactions send, or the message that stopped them. Valid until the next call. */
const char *rehearsal_print(Rehearsal *rehearsal, uint64_t transactions);

/* The next action, which must be a request. */
const Request *rehearsal_send(Rehearsal *rehearsal);

/* The first value of the next transaction's first request. */
Value rehearsal_value(Rehearsal *rehearsal);

/* A SQL request with its splices in place and ? for each value. */
char *rehearsal_shape(const Request *request);

void assert_contains(const char *text, const char *part);
