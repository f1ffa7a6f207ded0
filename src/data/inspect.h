/* What a server holds under the names of a program's tables. */
#pragma once

#include "data/section.h"

typedef enum {
    TABLE_MISSING,
    TABLE_UNFINISHED, /* its load was cut short, or is going on */
    TABLE_PRESENT,
    TABLE_BORROWED, /* present, and not ours to change, as the scenario does not create it */
    TABLE_FOREIGN,  /* present, with other columns than the scenario gives it */
} TableState;

typedef struct {
    Client *client;
    const Program *program;
    Script *script;
    bool allows_foreign;
} Inspector;

static inline const DriverTables *inspect_driver(const Inspector *inspector)
{
    return client_endpoint(inspector->client)->driver->tables;
}

static inline const DataTable *inspect_table(const Inspector *inspector, size_t table)
{
    return &program_info(inspector->program)->tables[table];
}

/* Whether the server answered, if only with a refusal. If not, `refusal` becomes the error. */
bool inspect_was_answered(Client *client, GError **refusal, GError **error);

/* In any letter case. */
bool inspect_has_word(const char *text, const char *word);

/* A foreign table is an error that names it, unless the inspector allows it. Without columns to
 * look at, a table is always present, and only its fill tells more. */
bool inspect_state(const Inspector *inspector, size_t table, TableState *state, GError **error);

bool inspect_fill(const Inspector *inspector, size_t table, bool may_scan, Fill *fill,
                  GError **error);

/* Sets `name` to the table that would follow the program's last, such as sbtest5 after sbtest4, if
 * the server has one with the same columns; else to NULL. */
bool inspect_next_table(const Inspector *inspector, char **name, GError **error);

/* The name to mark until the program's last once-only section has run, or NULL if it needs none. */
char *inspect_whole_mark(const Inspector *inspector);
