/* Other tools' results, read into a run. An importer knows one format and nothing of files,
 * folders or the store. */
#pragma once

#include "model/run.h"

/* Where a result stands in its file. */
typedef struct {
    const Repeat *repeat;
    unsigned line;      /* 0 if no heading is to be looked for */
    const char *stated; /* what else the file says of its set-up: interned, or NULL */
} ImportPlace;

typedef struct {
    const char *path; /* for messages */
    const char *text; /* UTF-8, with LF line ends */

    /* From the command line, for what the text does not say. NULL where not given. */
    const char *workload;
    const char *pool; /* a valid size */
    bool as_repeats;  /* names that differ do not keep results apart */

    GPtrArray *parts; /* gets the runs of import_part() */
    GArray *places;   /* gets those of import_place(); may be NULL */
} ImportSource;

typedef struct {
    const char *name;
    bool (*recognises)(const char *text);

    /* Adds to the run's cells, hosts and notes. A usage error names the file and line. A run that
     * ends up with host facts and no cells gives its facts to the runs of its label. */
    bool (*read)(const ImportSource *source, Run *run, GError **error);

    /* Its own lines may be plain words that vary, so only marked lines are headings. */
    bool prints_plain_lines;

    /* Without latencies its figures are so coarse that two runs may print the same. */
    bool may_tie;
} Importer;

/* The counters with the shortest and longest iteration, of a repeat that is their mean. */
#define IMPORT_MIN_SECONDS "min_iteration_s"
#define IMPORT_MAX_SECONDS "max_iteration_s"

extern const Importer importer_csv, importer_sysbench, importer_mysqlslap, importer_pgbench,
    importer_pgbench_log, importer_redis_benchmark, importer_memtier, importer_ycsb,
    importer_hammerdb, importer_phoronix, importer_unixbench, importer_checker;

/* All of them, NULL-terminated. The first that recognises a text reads it. */
extern const Importer *const importers[];

/* A run with nothing known. */
Run *import_run_new(const char *label);

/* A further run, for a file that holds several systems. Its label is the system's name. */
Run *import_part(const ImportSource *source, const char *name);

/* A usage error that begins with the file and the line. Yields false. */
#define import_refuse(source, line, error, ...)                                                    \
    (import_set_error(source, line, error, __VA_ARGS__), error_false())
void import_set_error(const ImportSource *source, unsigned line, GError **error, const char *format,
                      ...) G_GNUC_PRINTF(4, 5);

/* cell_new(), with the pool size that the command line gives. */
Cell *import_cell(const ImportSource *source, const char *driver, const char *workload,
                  uint32_t threads);

void import_unit(Cell *cell, const char *unit, bool higher_is_better);

/* Sets a member of a cell's parameters or modes, if the number is above 0. */
void import_number(json_t *group, const char *name, double number);

/* The run's cell that equals `cell`, which is copied if new. */
Cell *import_own_cell(Run *run, const Cell *cell);

/* Adds a repeat, numbered next, to that cell. */
Repeat *import_repeat(Run *run, const Cell *cell, double value);

/* Notes an ImportPlace, in the order of the lines. `stated` is in small letters, or NULL. */
void import_place(const ImportSource *source, const Repeat *repeat, unsigned line,
                  const char *stated);

/* A log that shows its command line also tells what was left at its default. That stays out of the
 * cell, which must equal that of the same log without the line, and is kept in the run's plan for
 * comparisons. `defaults` is from a coordinate's name to its text, or NULL, and is taken over. Only
 * what holds for all results of the cell's workload remains. */
void import_defaults(Run *run, const Cell *cell, json_t *defaults);

/* The shares of an object's numbers, rounded to `step` percent, as in "read 95%, update 5%". */
char *import_mix(json_t *amounts, int step);

/* In small letters, with one _ for each run of other signs than letters and digits. */
char *import_plain_name(const char *text);

/* A built-in scenario's full name if that is what `name` means, in any letter case; else a copy. */
char *import_workload_name(const char *name);

/* A usage error once the run has more cells than a run may. */
bool import_check_size(const Run *run, const char *path, GError **error);

/* What a result of mysqlslap is, so that imported reports and recorded runs match each other. */

/* Makes it a cell in seconds. `engine` is "" for the server's default; `queries` counts those of
 * all clients. */
void import_mysqlslap_cell(Cell *cell, const char *engine, uint64_t queries);
