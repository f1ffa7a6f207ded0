/* Several runs taken as one, cell by cell. A pool borrows its runs and their repeats. */
#pragma once

#include "results/run.h"

typedef struct {
    GPtrArray *runs;  /* of Run, as given */
    GPtrArray *cells; /* of Cell, in the order of first appearance, with every run's repeats */
    GHashTable *run_of_repeat;
} Pool;

/* Cells join when their key and scenario are the same. Runs from different kernels, or under
 * different emulated patches, cannot be pooled: the error names both. */
Pool *pool_new(GPtrArray *runs, GError **error);
void pool_free(Pool *pool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pool, pool_free)

const Run *pool_run_of(const Pool *pool, const Repeat *repeat);

/* The run whose facts stand for all: the newest that knows its kernel, else the newest. */
const Run *pool_spokesman(const Pool *pool);

/* An array of the notes of all its runs, each once. */
json_t *pool_notes(const Pool *pool);
