/* A table's mark: whose it is, how it was defined and what it held. loadline destroys only what it
 * made, and knows that by a mark in the table's comment or, failing that, by the generated texts in
 * its rows. */
#pragma once

#include "data/inspect.h"

/* Sets `is_own`, and `contents` unless a mark tells. */
bool owner_find(const Inspector *inspector, size_t table, bool *is_own, Contents *contents,
                GError **error);

/* Whether it is a prefix that is loadline's without a mark. */
bool owner_by_name(const Inspector *inspector, size_t table);

/* Replaces the table's comment, adding the mark if that lacks it. A refusal is no error. */
bool owner_write_comment(const Inspector *inspector, size_t table, const char *comment,
                         GError **error);

/* Marks the table, unless it has the mark or the server will not take one. */
bool owner_mark(const Inspector *inspector, size_t table, GError **error);

/* Sets `definition` to what layout_definition() gave when the table was made, or to NULL. */
bool owner_read_mark(const Inspector *inspector, size_t table, char **definition, GError **error);

/* Keeps other loadline processes from changing the named tables until the client is closed. It
 * waits a few seconds for one that is at work. */
bool owner_lock(Client *client, const char *const *names, GError **error);

/* Whether a table has the indexes and the storage engine that the scenario's parameters ask for. */

/* One line for a table's mark: a digest of the statements that define it, and the parameters. */
char *layout_definition(const Program *program, size_t table);

/* Whether the table's mark shows that it was loaded with the values that the program's parameters
 * have. */
bool layout_has_same_parameters(const Inspector *inspector, size_t table);

/* Returns the parameters that the table does not have, each with the value that it has. The name ""
 * stands for a definition that differs for another reason. */
json_t *layout_compare(const Inspector *inspector, size_t table, GError **error);

/* What a table of loadline's held before any run wrote to it. That is kept at the end of the
 * table's mark, so that a later run can put back what an earlier one has moved. */

typedef struct {
    bool exists;
    bool is_written; /* a run has written to the table since */
    bool is_tied;    /* by that run's scenario, to its other tables */
    uint64_t asked;  /* the rows that were loaded */
    Extent extent;
    double left;        /* the rows that loadline left it with; NAN while a run may be writing */
    bool is_others;     /* that run is another process's, which was killed or is still going */
    int64_t definition; /* as baseline_definition() gave it after loading; -1 if unknown */
} Baseline;

bool baseline_read(const Inspector *inspector, size_t table, Baseline *baseline, GError **error);

/* Marks the table too. A server that will not take a mark, or is read-only, is no error. */
bool baseline_write(const Inspector *inspector, size_t table, const Baseline *baseline,
                    GError **error);

/* A digest of DriverTables.definition, or 0 where tables have none. */
bool baseline_definition(Client *client, const char *name, int64_t *digest, GError **error);

/* For tables that have just been loaded. `tables` holds their indexes, as size_t. */
bool baseline_record(const Inspector *inspector, const GArray *tables, GError **error);
