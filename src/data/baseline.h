/* What a table of loadline's held before any run wrote to it. That is kept at the end of the
 * table's mark, so that a later run can put back what an earlier one has moved. */
#pragma once

#include "data/inspect.h"

typedef struct {
    bool exists;
    bool is_written; /* a run has written to the table since */
    bool is_tied;    /* by that run's scenario, to its other tables */
    uint64_t asked;  /* the rows that were loaded */
    Extent extent;
    int64_t definition; /* as baseline_definition() gave it after loading; -1 if unknown */
} Baseline;

bool baseline_read(const Inspector *inspector, size_t table, Baseline *baseline, GError **error);

/* Marks the table too. A server that will not take a mark is no error. */
bool baseline_write(const Inspector *inspector, size_t table, const Baseline *baseline,
                    GError **error);

/* A digest of DriverTables.definition, or 0 where tables have none. */
bool baseline_definition(Client *client, const char *name, int64_t *digest, GError **error);

/* For tables that have just been loaded. `tables` holds their indexes, as size_t. */
bool baseline_record(const Inspector *inspector, const GArray *tables, GError **error);
