/* Seeded random streams (SplitMix64). A stream is one word, so a retry can rewind it by copying. */
#pragma once

#include <stdint.h>

typedef struct {
    uint64_t state;
} Random;

static inline uint64_t random_scramble(uint64_t x)
{
    x = (x ^ (x >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ (x >> 27)) * UINT64_C(0x94d049bb133111eb);
    return x ^ (x >> 31);
}

static inline uint64_t random_next(Random *random)
{
    return random_scramble(random->state += UINT64_C(0x9e3779b97f4a7c15));
}

/* The seed of one part of a whole: a cell of a run, a repeat of a cell, and so on. */
static inline uint64_t random_derive(uint64_t seed, uint64_t part)
{
    Random of_part = {part};
    Random of_both = {random_scramble(seed) ^ random_next(&of_part)};
    return random_next(&of_both);
}

/* In [0, 1). */
static inline double random_unit(Random *random)
{
    return (double)(random_next(random) >> 11) * 0x1p-53;
}

/* In [0, bound), with a bias below bound / 2^64. */
static inline uint64_t random_below(Random *random, uint64_t bound)
{
    __extension__ typedef unsigned __int128 Wide;
    return (uint64_t)(((Wide)random_next(random) * bound) >> 64);
}
