/* The sides of a comparison: the flags that say what they are, and loading them. */
#pragma once

#include "cli/compare.h"

extern const Option sides_across_options[]; /* --across */
extern const Option sides_gate_options[];   /* that, and --allow-mixed */

/* A usage error unless there is one RUN with --across, or at least `min_words` without it. */
bool sides_check_words(const Arguments *arguments, size_t min_words, GError **error);

/* An array of `count` empty Sides. */
GArray *sides_new(size_t count);

/* The runs that a RUN names, under their label if it names one by id. */
bool sides_load_one(Store *store, const char *selector, StoreNeeds needs, Side *side,
                    GError **error);

/* Sets a candidate's nights. */
bool sides_load_nights(Store *store, Side *side, StoreNeeds needs, GError **error);

/* A reference and its candidates with their nights, as an array of Side. */
GArray *sides_load_each(Store *store, char *const *selectors, size_t count, StoreNeeds needs,
                        GError **error);

/* An array of Side: one for each selector, or with --across one for each value in the only one. */
GArray *sides_load(const Arguments *arguments, Store *store, char *const *selectors, size_t count,
                   StoreNeeds needs, GError **error);

/* For a gate. Fails if the runs of a side measured unlike servers, unless --allow-mixed is given.
 */
bool sides_refuse_mixed(const Arguments *arguments, const GArray *sides, GError **error);
