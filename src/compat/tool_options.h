/* Another tool's options. One table says how each is parsed, what it becomes here, and its help.
 * Values are kept as base/flags.h describes, a switch's as "on" or "off". */
#pragma once

#include "base/flags.h"
#include "store/store.h"

typedef enum {
    TOOL_READ,      /* the front end reads it by name */
    TOOL_FLAG,      /* it is the flag of `loadline run` called `to` */
    TOOL_PARAMETER, /* it is the scenario's parameter called `to`, or else as it is itself */
    TOOL_URL,       /* it is the URL's option called `to` */
    TOOL_ALIAS,     /* it is an old name of the option called `to` */
    TOOL_IDLE,      /* it cannot matter here */
    TOOL_REFUSED,   /* unless at its default; `help` says what to do instead */
} ToolOptionUse;

/* The `value` of a list that may be left out: the next word is taken only if it is numbers or
 * "all". */
#define TOOL_NUMBERS "N,..."

typedef struct {
    const char *name;     /* with - for _; NULL ends a table */
    const char *value;    /* such as "N"; "[N]" if it may be left out; NULL for a switch */
    const char *fallback; /* the tool's default, or NULL */
    const char *help;
    ToolOptionUse use;
    const char *to;
    char letter;
} ToolOption;

typedef struct {
    const ToolOption *const *tables; /* NULL-terminated */

    /* MySQL's habits: letters, unique beginnings of names, and skip-, enable- and loose-. */
    bool is_mysql_client;
} Tool;

/* --store and --label. */
extern const ToolOption tool_recording_options[];

/* Reads options into `given`, where the last of a name wins, and adds other words to `rest`,
 * which borrows them. An optional value that is left out is `true`. How often each option came is
 * kept for tool_times(). */
bool tool_parse(const Tool *tool, char *const *words, json_t *given, GPtrArray *rest,
                GError **error);
unsigned tool_times(const json_t *given, const char *name);

/* One option from a file. `value` may be NULL. */
bool tool_set(const Tool *tool, const char *name, const char *value, json_t *given, GError **error);

/* What was given over the defaults, with each alias under its new name unless that was given too.
 * An error for an option that is refused. */
json_t *tool_resolve(const Tool *tool, const json_t *given, GError **error);

/* "on" or "off" for any spelling of them, where no value is on. Else NULL. */
const char *tool_switch_text(const char *value);
bool tool_is_on(const json_t *options, const char *name);

/* Adds the table's options of that use to `into`, each under its `to`. Empty ones are left out, as
 * are switches that are off by default and still are. */
void tool_translate(const ToolOption *table, ToolOptionUse use, const json_t *options,
                    json_t *into);

void tool_print_help(const char *title, const ToolOption *table);

/* The store of --store or $LOADLINE_STORE. With neither *store stays NULL, as these tools leave no
 * file behind. */
bool tool_open_store(const json_t *options, Store **store, GError **error);

/* Passes the failure on with exit status 1, the only one that these tools have. Returns false. */
bool tool_fail(const GError *failure, GError **error);

/* A server as other tools name it, in separate options, made into one of our URLs. */
typedef struct {
    const char *scheme;
    const char *user; /* this and the next two may be NULL */
    const char *password;
    const char *database;
    const char *hosts; /* this and the next are lists: each host is taken with each port */
    const char *ports;
    json_t *options; /* the URL's, `socket` among them */
} Address;

char *address_url(const Address *address);

/* Where MySQL's clients look for a socket when the host is localhost. */
const char *address_mysql_socket(void);
