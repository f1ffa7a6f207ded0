/* A scenario's text, and the program that it compiles to. The language is loadline-scenario(5). */
#pragma once

#include "base/error.h"
#include "base/json.h"
#include "base/request.h"

typedef enum {
    DISTRIBUTION_UNIFORM,
    DISTRIBUTION_PARETO,
    DISTRIBUTION_GAUSSIAN,
    DISTRIBUTION_SPECIAL,
    DISTRIBUTION_ZIPFIAN,
} Distribution;

/* In the order of the enum, NULL-terminated. */
extern const char *const distribution_names[];

/* A scenario with every file that it includes or draws from. */
typedef struct Scenario Scenario;

/* A built-in's name, with or without oltp_, or a path. */
Scenario *scenario_open(const char *name_or_path, Dialect dialect, GError **error);

/* Adds a scenario for each word or, if any is written NAME@WEIGHT, one that mixes them all. */
bool scenario_open_list(const char *const *words, Dialect dialect, GPtrArray *scenarios,
                        GError **error);

/* The full name of the built-in that scenario_open() would take, or NULL. */
char *scenario_builtin_name(const char *name, Dialect dialect);

/* Sets the error for a name that is no built-in, with the nearest that is. Returns false. */
bool scenario_unknown(const char *name, Dialect dialect, GError **error);

/* From text made by the program. It may include built-ins. */
Scenario *scenario_from_text(const char *name, const char *text, Dialect dialect, GError **error);

/* The form kept in a stored plan. What comes back from it reads no file. */
json_t *scenario_to_json(const Scenario *scenario);
Scenario *scenario_from_json(const json_t *json, GError **error);

void scenario_free(Scenario *scenario);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scenario, scenario_free)

/* The workload's name in results: a built-in's full name, or a file's without folder and ending. */
const char *scenario_name(const Scenario *scenario);

Dialect scenario_dialect(const Scenario *scenario);

/* The same for two scenarios that differ at most in comments, spacing, line ends, checks, and what
 * stands after `\digest off`. */
const char *scenario_digest(const Scenario *scenario);

/* Whether -D NAME means anything to it: a declared parameter, or a variable that it reads. */
bool scenario_takes(const Scenario *scenario, const char *parameter);

/* The declared parameters: an array of objects with "name", a typed "default" and "help". */
json_t *scenario_parameters(const Scenario *scenario);

typedef struct {
    const char *driver; /* :NAME is true, and the other drivers' names are false */
    bool backslash_escapes;
    const json_t *parameters; /* name to text as typed; those that it does not take are skipped */
    Distribution distribution;
    bool prepared;
    uint32_t connections; /* :threads, over all client machines */
    uint64_t seed;        /* :random_seed and :default_seed */
    bool only_data;       /* no transaction will run, so it is no matter which connections would */
} ProgramSetup;

/* A checked scenario with its parameters fixed. Read-only, so all threads share one. */
typedef struct Program Program;

/* The scenario outlives the program. Every mistake is a usage error that shows its line. */
Program *program_compile(const Scenario *scenario, const ProgramSetup *setup, GError **error);
void program_free(Program *program);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Program, program_free)

/* A table that the scenario loads or, for DIALECT_COMMANDS, the keys under one prefix. */
typedef struct {
    const char *name;
    const char *const *columns; /* that a row gives, NULL-terminated; none for commands */
    const char *key;            /* an indexed column that runs from 1 to `rows`, or NULL */
    uint64_t rows;
} DataTable;

/* Something that must hold of the data. */
typedef struct {
    const char *name;
    const char *text; /* may be empty */
} DataCheck;

/* A statement that a transaction may send. */
typedef struct {
    uint32_t kind; /* an index into ProgramInfo.kinds */
    const char *source;
} ProgramStatement;

typedef struct {
    const json_t *parameters;    /* typed, with the defaults that the digest covers */
    const json_t *given;         /* ProgramSetup.parameters: those that the user named */
    const char *const *warnings; /* NULL-terminated, like the next */
    const char *const *kinds;    /* names of the transactions */
    uint32_t kind_count;
    const char *distribution; /* the name of how it really draws its keys */
    bool draws_keys;          /* with key() or csv(), and so by ProgramSetup.distribution */
    const ProgramStatement *statements;
    size_t statement_count;
    uint32_t handles;    /* statements that each connection prepares */
    uint32_t max_values; /* in any one request */
    bool sleeps;
    bool writes;              /* a transaction may change data */
    bool has_transactions;    /* a transaction holds a STATEMENT_BEGIN */
    bool uses_next_id;        /* it needs ScriptSetup.largest_id */
    bool uses_sequence;       /* it needs ScriptSetup.sequence */
    bool waits;               /* it has keying or think times: see script_wait() */
    bool has_recorded_values; /* of \values, which no message may show */
    const DataTable *tables;
    size_t table_count;
    const DataCheck *checks;
    size_t check_count;
    bool adds_rows; /* a transaction may write other than by updating or deleting */
} ProgramInfo;

const ProgramInfo *program_info(const Program *program);
