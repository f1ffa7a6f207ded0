/* Where cells stand: along one coordinate, for a chart's axis or a heat map's columns, and in the
 * rows of a table. */
#pragma once

#include "analysis/comparison.h"
#include "model/identity.h"
#include "report/document.h"

typedef struct {
    GPtrArray *values; /* its texts: threads rise, and the rest stand as they were typed */

    /* From the name of cells that differ only in that coordinate to a group. */
    json_t *groups;
} CellLayout;

/* For an array of Cell, which it does not keep. */
CellLayout cell_layout_along(const GPtrArray *cells, const char *coordinate);

/* Along the threads, for an array of Row. */
CellLayout cell_layout_of_rows(const GPtrArray *rows);

void cell_layout_clear(CellLayout *layout);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CellLayout, cell_layout_clear)

/* The group's first cell, of those that were laid out. */
const Cell *cell_layout_first(json_t *group, const GPtrArray *cells);

/* The index of the group's cell at the Nth value, or -1 if it has none there. */
int cell_layout_index(const CellLayout *layout, const json_t *group, guint nth);

/* The columns with which a table of cells begins. */

/* Adds bp, workload, threads, rate and the rest. */
void identity_columns(const Identity *identity, Table *table);

/* Adds a cell's fields in those columns. Without `with_pool`, bp stays empty. */
void identity_fields(const Identity *identity, Table *table, const Cell *cell, bool with_pool);
