/* Where the server's CPU time per transaction went, from the cells' profiles. */
#pragma once

#include "analysis/comparison.h"

/* An object from each folded stack of the cell's profiles to its samples. Empty without any. */
json_t *stacks_of_cell(const Cell *cell);

/* The same in microseconds per transaction: each stack's share of the server's CPU time in the
 * timed windows. NULL unless both are known. */
json_t *stacks_per_transaction(const Cell *cell);

/* Returns a frame's symbol, without the mark that a kernel's has. */
char *stacks_symbol(const char *frame, bool *is_kernel);

typedef struct {
    char *symbol;
    bool is_kernel;
    double us[SIDES]; /* per transaction, in the function itself */
} Growth;

/* The rise in system or user CPU time per transaction, if it is beyond the noise; else at most 0.
 */
double stacks_cpu_rise_us(const Why *why, bool of_kernel);

/* The functions that grew most, of the kernel and of the server, as an array of Growth with the
 * largest first. NULL unless both cells have a profile. The row must have its `why`. */
GArray *stacks_growth(const Row *row);
