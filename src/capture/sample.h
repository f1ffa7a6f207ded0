/* The shapes of a log's transactions, each with its count and a sample of its values. Every
 * transaction is as likely to be in the sample as any other, so hot values stay hot. */
#pragma once

#include "base/random.h"
#include "capture/query.h"

/* A shape's key is its database and then its steps, with STEP_MARK before each step. A step is
 * 'p' if it was prepared or else 't', and the shape of a statement. */
#define STEP_MARK "\036"

/* One transaction's values. Those of each step are followed by an empty one. A step that ran
 * several times in a row has the values of all those times. */
typedef struct {
    double rank; /* drawn; the rows with the lowest stay */
    size_t size;
    char values[];
} Row;

typedef struct {
    char *key;
    uint64_t count;
    uint64_t statements;
    GPtrArray *rows;
    Row *first; /* stands in where the sample has no row of so rare a shape */
} Shape;

typedef struct {
    GHashTable *shapes; /* by key */
    Random random;
    uint64_t most_rows;
    double highest_rank;
    uint64_t rows;
    size_t row_bytes;
    size_t shape_bytes;
    uint64_t forgotten; /* statements of shapes for which there was no room */
} Sample;

void sample_init(Sample *sample, uint64_t most_rows, uint64_t seed);
void sample_clear(Sample *sample);
void sample_add(Sample *sample, const GString *key, const GString *values, uint64_t statements);

/* The databases that are named, each with the number of its statements as a uint64_t. */
GHashTable *sample_databases(const Sample *sample);

/* The shapes of that database and of none, the most frequent first. The sample still owns them. */
GPtrArray *sample_finish(Sample *sample, const char *database);
