/* The rows, size and indexes of one server's tables, followed through a run, and putting back those
 * of loadline's that writes have moved. Counting may scan a table, so it is done again only after
 * writes. What the server refuses to tell stays unknown. */
#pragma once

#include "data/data.h"
#include "data/owner.h"

/* Tables that differ by less than this share of their rows count as equal. */
#define SURVEY_ROW_SHARE 0.05

typedef struct {
    DataTable table;  /* with a name of its own */
    bool is_declared; /* by \table; otherwise a statement only names it */
    bool is_counted;
    double writes; /* that the server has had since it was counted */
    Extent extent;
    double first_rows; /* when it was first counted */
    char *indexes;     /* NULL where they are unknown */
    int64_t definition;
    bool has_stored_baseline;
    Baseline baseline;
} Surveyed;

/* From a table's name to its Surveyed. */
typedef GHashTable Survey;

Survey *survey_new(void);

/* Tells it of a load's statements that may have written. INFINITY if anything may have happened. */
void survey_add_writes(Survey *survey, double writes);

/* After the program's tables have been loaded. */
void survey_forget(Survey *survey, const Program *program);

/* Brings the program's tables up to date. */
bool survey_update(Survey *survey, Client *watcher, const Program *program, GError **error);

/* Whether a run has written to any of them that is loadline's. It counts nothing. */
bool survey_was_written(Survey *survey, Client *client, const Program *program, bool *is_written,
                        GError **error);

/* Adds the database's other tables that the program's statements name. */
bool survey_add_named(Survey *survey, Client *client, const Program *program, GError **error);

/* Those, as DataTable. */
GPtrArray *survey_named(Survey *survey);

/* For tables whose rows data_check() cannot tell: fails for too few, and notes too many. `notes` is
 * a JSON array, or NULL. */
bool survey_check(Survey *survey, Client *watcher, const Program *program, json_t *notes,
                  GError **error);

/* A sentence, once, about a table that has moved and is not loadline's to put back; or NULL. */
char *survey_tell_moved(Survey *survey, const Program *program);

/* Adds "rows", "bytes" and "indexes" under the name of each table that `facts` lacks, of the
 * program's and the named ones. One that is near its baseline gets that, so equal runs agree. */
void survey_add_facts(Survey *survey, const Program *program, json_t *facts);

/* Of restore.c. */

/* Whether writes have moved a table from its baseline, which it has. */
bool survey_has_moved(Survey *survey, const Program *program, const Surveyed *table);

/* Loads those of the program's tables again that are loadline's and that the writes of this run or
 * an earlier one have moved. Sets `has_loaded` if there were any. */
bool survey_restore(Survey *survey, Client *watcher, const Program *program, const DataJob *job,
                    bool *has_loaded, GError **error);

/* After that: a sentence about a table that has moved and had to be left so; or NULL. */
char *survey_tell_left(Survey *survey, Client *watcher, const Program *program);

/* Before a load writes to the program's tables, which are up to date: makes sure that they can be
 * put back, also by a later run. */
bool survey_expect_writes(Survey *survey, Client *watcher, const Program *program, GError **error);

/* Whether any of its tables still waits for survey_finish(). */
bool survey_has_claim(Survey *survey, const Program *program);

/* After the last load: stores how many rows it has left, as any more will be the user's. */
bool survey_finish(Survey *survey, Client *watcher, const Program *program, GError **error);
