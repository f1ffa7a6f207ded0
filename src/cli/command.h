/* A command and its flags. One table gives parsing, --help and shell completion. */
#pragma once

#include "base/option.h"
#include "report/document.h"
#include "store/store.h"

typedef struct {
    json_t *flags; /* as base/flags.h describes */
    char **words;  /* the rest, NULL-terminated */
    size_t word_count;
} Arguments;

enum { COMMAND_MANY = 1000000, COMMAND_TABLES = 16 };

typedef struct {
    const char *name;
    const char *words; /* such as "REFERENCE RUN..." */
    const char *summary;
    const char *details; /* a paragraph for --help; may be NULL */
    const char *example; /* its arguments; several have newlines between them */
    const char *common;  /* the flags that --help lists first, with spaces between; may be NULL */
    size_t min_words;
    size_t max_words;
    const Option *options[COMMAND_TABLES]; /* beside --store and --help, which all take */
    unsigned formats;     /* a bit for each Format of --format; 0 for no such flag */
    bool takes_sandboxes; /* as its URLs */
    bool parses_itself;   /* gets its whole command line as words */

    /* When it sets *error, that decides the exit status and the result is ignored. */
    Status (*run)(const Arguments *arguments, GError **error);

    /* May be NULL. For a format that a program reads, which needs a result even then. */
    void (*print_failure)(char *const *words, const char *message);

    /* May be NULL. Has the last word on the exit status. `error` is NULL if there was none. */
    int (*exit_status)(char *const *words, Status status, const GError *error);
} Command;

#define COMMAND_FORMATS                                                                            \
    (1U << FORMAT_TEXT | 1U << FORMAT_MARKDOWN | 1U << FORMAT_CSV | 1U << FORMAT_JSON)

extern const Command command_prepare, command_cleanup, command_verify, command_run, command_list,
    command_show, command_edit, command_delete, command_compare, command_check, command_history,
    command_report, command_import, command_export, command_host, command_probe, command_scenarios,
    command_sysbench, command_mysqlslap, command_capture;

extern const Option command_interval_options[]; /* --report-interval */

/* What --format asked for, which has been checked. */
Format command_format(const Arguments *arguments);

/* --store, else $LOADLINE_STORE, else ./loadline.db. */
const char *command_store_path(const Arguments *arguments);
Store *command_open_store(const Arguments *arguments, StoreAccess access, GError **error);

/* For writing, but a store whose name was mistyped is not created. */
Store *command_open_existing_store(const Arguments *arguments, GError **error);
