/* A scenario as parsed: flat lists of items, before any parameter has a value. */
#pragma once

#include "scenario/arena.h"
#include "scenario/expr.h"
#include "scenario/script.h"

enum { SYNTAX_MAX_NESTING = 64, SYNTAX_MAX_TRANSACTIONS = 256, SYNTAX_MAX_VARIABLES = 4096 };

/* Variables with fixed numbers. NO_VARIABLE takes what nothing reads. */
enum {
    NO_VARIABLE,
    VARIABLE_CLIENT_ID,
    VARIABLE_RANDOM_SEED,
    VARIABLE_DEFAULT_SEED,
    VARIABLE_SCALE,
    VARIABLE_THREADS,
    VARIABLE_MYSQL,
    VARIABLE_PGSQL,
    VARIABLE_REDIS,
    VARIABLE_ROW,
    VARIABLE_BATCH,
};

typedef enum {
    CAPTURE_ONE, /* \gset */
    CAPTURE_ANY, /* \aset: the last row, if there is one */
    CAPTURE_ALL, /* \gather: each column into an array */
} CaptureType;

/* What a statement is, apart from its text. */
typedef struct {
    Statement statement; /* without segments */
    bool as_text;
    bool is_compound;
    bool has_list;
    const char *prefix; /* of \gset, or NULL */
    CaptureType capture;
    const uint32_t *targets; /* the variables that its row may set */
    uint32_t target_count;
} Send;

typedef enum {
    ITEM_SET,
    ITEM_APPEND,
    ITEM_SORT,
    ITEM_ASSERT,
    ITEM_SLEEP,
    ITEM_BRANCH, /* \if, \elif, or \else with a true condition */
    ITEM_ENDIF,
    ITEM_REPEAT,
    ITEM_WHILE,
    ITEM_LIST,
    ITEM_ENDLOOP,
    ITEM_WARNING,
    ITEM_TEXT, /* this and the next three are parts of the statement that ITEM_SEND ends */
    ITEM_VALUE,
    ITEM_SPLICE,
    ITEM_MENTION, /* :name inside quotes */
    ITEM_SEND,
} ItemType;

typedef struct {
    ItemType type;
    Place place;
    const Expr *expr;
    const char *text; /* also a list's separator, a column's name, a quoted splice as written */
    uint32_t variable;
    uint32_t end; /* the index of the next ITEM_BRANCH, or of what closes the block */
    uint32_t unit_ns;
    Send *send;
} Item;

typedef GArray Items;

typedef struct {
    const char *name;
    const Expr *weight;
    Items *items;
    Place place;
    const Expr *batch; /* NULL if it is not given, like the rest */
    const Expr *when;
    const Expr *keying;
    const Expr *think;
    const Expr *file_weight; /* that it shares with the others of one weighted \include */
} TransactionSyntax;

typedef struct {
    const char *name;
    const char *text;
    Items *items;
} CheckSyntax;

typedef struct {
    const Expr *name;
    const Expr *copies;
    uint32_t variable; /* that numbers them */
    const char *key;
    const Expr *rows; /* NULL without \load */
    Items *create;
    Items *load;
    Items *finish;
    Place place;
} TableSyntax;

typedef struct {
    const char *fallback; /* the default, as written */
    bool is_text;         /* it was in quotes */
    const char *help;
    const Expr *min; /* NULL without bounds, like the next */
    const Expr *max;
    unsigned include_depth;
    bool is_undigested; /* so it names a cell only when it is not at its default */
    Place place;
} Parameter;

typedef struct {
    const char *name;
    Parameter *parameter;
    bool is_array;     /* its name in Syntax.numbers ends in [] */
    bool is_mentioned; /* as :name inside quotes, and nowhere else */
    bool is_let;
    unsigned let_depth; /* of includes */
    bool is_input;      /* read where it may not have been set, so that -D means something */
    Place read_at;
    bool is_set;
    const Items *set_in; /* a transaction that sets it */
    bool set_in_several;
    unsigned set_depth; /* while parsing: 1 + the nesting at which it is sure to be set, or 0 */
} Variable;

typedef struct {
    Arena *arena;
    GPtrArray *lists; /* owns every Items */
    GPtrArray *variables;
    GHashTable *numbers; /* of the variables, by name */
    GArray *parameters;  /* their variables' numbers, as declared */
    Items *lets;
    Items *sections[SECTION_CLEANUP + 1]; /* those of tables stay empty */
    GPtrArray *transactions;
    GPtrArray *tables;
    GPtrArray *checks;
    bool draws_keys;
    bool draws_skewed;        /* with random_zipfian() or the like */
    const char *distribution; /* as \distribution names it, or NULL */
    GChecksum *digest;
    size_t progress; /* how many lines were understood */
    GError *error;   /* if set, the rest is incomplete */
} Syntax;

/* `mysql_quoting` gives MySQL's strings and comments, else the standard's with PostgreSQL's. */
Syntax *syntax_parse(Sources *sources, const SourceFile *file, const char *name,
                     bool mysql_quoting);
void syntax_free(Syntax *syntax);

/* NO_VARIABLE if the scenario has none of that name. */
static inline uint32_t syntax_find(const Syntax *syntax, const char *name)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(syntax->numbers, name));
}

static inline Variable *syntax_variable(const Syntax *syntax, uint32_t number)
{
    return g_ptr_array_index(syntax->variables, number);
}

static inline Item *syntax_item(const Items *items, uint32_t index)
{
    return (Item *)(void *)items->data + index;
}

/* The scenario as a server with that quoting reads it. */
const Syntax *scenario_syntax(const Scenario *scenario, bool mysql_quoting, GError **error);
