/* From files and folders to stored runs. All files are read before the store is touched, and then
 * everything is stored in one transaction or not at all. */
#pragma once

#include "import/import.h"
#include "model/run.h"
#include "store/store.h"

/* A file that an importer read, one system of such a file, or another store. */
typedef struct {
    char *path;
    const Importer *importer; /* NULL for a store, which has no more than its path */
    Run *run;                 /* with the label that it is to be stored under */
    char *digest;             /* of what was read from it, however the file spelt that */
    bool is_named;            /* on the command line, and not found in a folder */
    bool is_copy;             /* a file before it has the same label and digest */
    GHashTable *contexts;     /* as setups_contexts() gives them */
    GHashTable *setups;       /* from a context, or NULL for none, to its interned set-up */
} ImportFile;

typedef struct {
    ImportSource defaults;
    const char *label;  /* without one, a table is named after its file and a system after itself */
    const char *kernel; /* for files that name none; may be NULL */
    const char *own_store;
    const json_t *excluded; /* an array of shell patterns, or NULL */
    bool skip_broken;
} ImportRequest;

/* The ImportFiles among `paths`, and in those that are folders. Whatever is skipped is listed on
 * stderr with its reason. */
GPtrArray *import_scan(char *const *paths, const ImportRequest *request, GError **error);

/* An array with the files of each label, as an array that borrows them. Stores are left out. */
GPtrArray *import_by_label(const GPtrArray *files);

/* Moves the file's repeats to the run's cells, each with its set-up. Returns a set of those cells.
 */
GHashTable *import_move_repeats(const ImportFile *file, Run *into);

/* Makes a run for each label, leaving out the results that the label has already. Stores' runs keep
 * their identity. Returns the ids, as int64_t, of the runs that now hold all this. `*made`
 * gets the last run that it made, if any. */
GArray *import_store(Store *store, const GPtrArray *files, const ImportRequest *request, Run **made,
                     GError **error);

/* Copies runs, loaded without detail, between stores, under `label` if that is not NULL. Says
 * what it did, and appends their ids in `to` to `ids`, which may be NULL. */
bool import_copy_runs(Store *from, const GPtrArray *runs, Store *to, const char *label, GArray *ids,
                      GError **error);

/* Telling that a file's results were imported before, however the file spelt them. */

/* An array with the number of repeats of each cell. A file that is appended to keeps the order of
 * its cells and repeats, so an earlier shape marks out the results that it had then. */
json_t *fingerprint_shape(const Run *run);

/* Of the host facts and the repeats within `shape`, or all if that is NULL, in any order. */
char *fingerprint_digest(const Run *run, const json_t *shape);

/* How many repeats `shape` marks out, if they have that digest and the run has more; else 0. */
size_t fingerprint_outgrown(const Run *run, const json_t *shape, const char *digest);

/* Removes the repeats within a shape that the run has outgrown. */
void fingerprint_remove(Run *run, const json_t *shape);

/* The one rule for what counts as a repeat. Results of one cell are repeats if their paths and
 * contexts differ only in dates, times and counters. Any other words in which they differ become
 * the parameter "setup". A result's context is the headings above it, and what its log states of
 * the server. */

/* The words that make a counter of the number after them, as a regular expression. */
#define SETUPS_COUNTER_WORDS "(?:re)?run|rep|repeat|repetition|iter|iteration|trial|round"

/* A heading or a field in small letters, without dates, times and counters. */
char *setups_name(const char *text);

/* From each Repeat that has a context to that text, which is interned. `places` are those that the
 * importer found in `text`. */
GHashTable *setups_contexts(const Importer *importer, const char *text, const GArray *places);

/* Fills in the `setups` of one label's ImportFiles. */
void setups_find(const GPtrArray *files);

/* The set-up of one of the file's repeats, or NULL. */
const char *setups_of(const ImportFile *file, const Repeat *repeat);
