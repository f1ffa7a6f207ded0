/* What the places for values in a statement's shape are for, as far as its text tells. */
#pragma once

#include "capture/query.h"

/* Whether an inserted value must be new. A log does not show the keys, so names have to. */
typedef enum {
    KEY_NO,
    KEY_ID,    /* it is named id, or after its table */
    KEY_NAMED, /* such as email: a key if its values all differ */
    KEY_FIRST, /* the first of an INSERT that names no columns: the same */
} KeyGuess;

typedef struct {
    char name[40]; /* of the column that it is compared with or goes into */
    bool is_splice;
    bool is_listed;
    bool can_bind; /* a server can prepare the statement with a placeholder here */
    KeyGuess key;
} QueryHole;

/* An array of QueryHole. */
GArray *holes_find(const char *shape, Server server);

/* Such as select_orders. `text` is a statement as the scenario has it. */
char *holes_statement_name(const char *text, Server server);
