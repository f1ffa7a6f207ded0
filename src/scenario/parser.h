/* The parser's state, shared by its parts: tokens (parser.c), expressions, SQL statements, Redis
 * commands and directives. A function that fails has set Syntax.error. */
#pragma once

#include "scenario/syntax.h"

typedef enum {
    TOKEN_END, /* of the line */
    TOKEN_NUMBER,
    TOKEN_WORD,
    TOKEN_VARIABLE,
    TOKEN_STRING,
    TOKEN_SYMBOL,
} TokenType;

typedef struct {
    TokenType type;
    const char *start;
    const char *end;
} Token;

typedef struct {
    const char *opener; /* the directive's name */
    const char *noun;   /* what follows "end" in the name of the one that closes it */
    uint32_t item;      /* that waits for Item.end */
    bool has_else;
    Place place;
} Block;

/* The SQL statement being read. */
typedef struct {
    Send *send;    /* NULL between statements */
    GString *text; /* not yet in an item */
    const char *end;
    Place place;
    GPtrArray *words; /* in lower case */
    GArray *results;  /* for each word, whether it may name a column of the result */
    bool in_results;
    bool any_result; /* such as SELECT * */
    int parentheses;
} OpenStatement;

/* A \function. Its parameters are variables that no name outside it reaches. */
typedef struct {
    Function signature;
    const char *names[EXPR_MAX_ARGUMENTS];
    const Expr *parameters[EXPR_MAX_ARGUMENTS];
    const Expr *body;
} Definition;

typedef struct {
    Syntax *syntax;
    Sources *sources;
    bool mysql_quoting;
    Place cursor; /* its line is that of `counted` */
    const char *counted;
    unsigned include_depth;
    bool digest_is_off; /* by \digest, until the end of the file at most */
    size_t bytes;       /* of all files, each time that it is included */

    Items *items; /* of the section being read */
    bool in_transaction;
    bool in_check;
    bool in_declaration;
    bool in_weighted_include;
    bool in_pipeline;
    TableSyntax *table;
    Block blocks[SYNTAX_MAX_NESTING];
    unsigned depth;
    unsigned outer_depth; /* the blocks that an including file opened */
    unsigned expression_depth;
    uint64_t forks; /* directives at which every variable is looked at */

    OpenStatement statement;
    Item command; /* the ITEM_SEND of the Redis command that an open \list continues */
    bool next_as_text;
    GHashTable *definitions;    /* by name in lower case */
    const Definition *defining; /* whose body is being read */
    uint64_t expanded_calls;    /* in the bodies of all calls of definitions */
    GHashTable *table_files;    /* paths of the included files that hold tables alone */
    GPtrArray *mentions;        /* names written as :name inside quotes */
    GArray *captures;           /* of Capture */
    GHashTable *columns;        /* CsvColumn by path and name */
} Parser;

/* A \gset, whose variables are known only when the whole scenario has been read. */
typedef struct {
    Send *send;
    GHashTable *names; /* words of the statement, to whether they stand among its results */
    bool any_name;
    Items *items;
    bool in_transaction;
} Capture;

Place parser_place(Parser *parser, const char *at);

#define parser_fail(parser, at, ...)                                                               \
    place_error(parser_place(parser, at), &(parser)->syntax->error, __VA_ARGS__)

/* Puts the place into an error that another module has set. Returns false. */
bool parser_blame(Parser *parser, const char *at);

/* Adds to the digest, which so sees all but comments and spacing. */
void parser_digest(Parser *parser, const char *start, const char *end);

/* Past the name that starts here; `at` itself if none does. */
const char *parser_name_end(const char *at);

/* Past the ${name} that starts here, or NULL. */
const char *parser_splice_end(const char *at);

/* The tokens of a directive's line. */
Token parser_peek(Parser *parser);
Token parser_take(Parser *parser);
bool token_is(Token token, const char *text);
bool parser_accept(Parser *parser, const char *text);
bool parser_expect(Parser *parser, const char *text);
bool parser_unexpected(Parser *parser, const char *wanted);

/* A string's content, or else the token as written. */
const char *parser_text(Parser *parser, Token token);

/* A string, or everything up to the next space. It is left out of the digest. */
bool parser_take_word(Parser *parser, const char *wanted, Token *token);

/* The number of a variable, which is made at first sight. */
bool parser_variable(Parser *parser, const char *start, const char *end, uint32_t *variable);
bool parser_take_variable(Parser *parser, uint32_t *variable);

/* The same for the array of that name, which is used at `at`. */
bool parser_array(Parser *parser, const char *at, const char *start, const char *end,
                  uint32_t *variable);
bool parser_take_array(Parser *parser, uint32_t *variable);

/* Notes that the code from here to the end of the block has set it. */
void parser_sets(Parser *parser, uint32_t variable);
void parser_note_setter(Parser *parser, uint32_t variable, const Items *items, bool in_transaction);
void parser_forget_sets(Parser *parser, unsigned depth);

Item *parser_add(Parser *parser, ItemType type, const char *at, const Expr *expr);
Send *parser_new_send(Parser *parser, Place place);
bool parser_in_block(const Parser *parser, const char *opener);

const Expr *parse_expression(Parser *parser);
const Expr *parse_constant(Parser *parser, const char *at, Value value);
const Expr *parse_reference(Parser *parser, const char *at, const char *start, const char *end);

/* Text with ${name} in it, as an expression. `at` is where it was written. */
const Expr *parse_template(Parser *parser, const char *at, const char *text, size_t length);

/* Reads SQL up to a semicolon, a directive or the end of the file. */
bool parse_sql(Parser *parser);

/* Adds what \syncpipeline or \endpipeline sends. */
void parse_sql_sync(Parser *parser, const char *at, PipelinePart part);

/* Ends the open statement, if there is one. `prefix` is that of its \gset, or NULL. */
bool parse_sql_end(Parser *parser, const char *prefix);
void parse_sql_verbatim(Parser *parser, const char *at, const char *text);

/* Notes what the open statement's \gset may set. */
void parse_add_capture(Parser *parser);

/* When the whole scenario has been read: finds the variables of each \gset. */
bool parse_resolve_captures(Parser *parser);

/* Reads one line. */
bool parse_command(Parser *parser);

/* A \list takes up the command before it, and what follows \endlist on its line ends that. */
bool parse_command_reopen(Parser *parser, const char *at);
bool parse_command_close(Parser *parser);

/* Reads the directive at the cursor, with its line. */
bool parse_directive(Parser *parser);
bool parse_file(Parser *parser, const SourceFile *file);
Items *parse_new_items(Parser *parser);

/* Of weight 1 and without a name. What follows goes into it. */
TransactionSyntax *parse_new_transaction(Parser *parser, Place place);

/* Decides what becomes of transaction `index`, which took what stands outside a file's sections:
 * it goes if it is empty and the file has others. */
bool parse_end_loose(Parser *parser, guint index);

/* Fails if an earlier transaction has the name of the newest. */
bool parse_check_name(Parser *parser);

/* The lines that start with a backslash. Each is a row in one of three tables. */
typedef enum {
    OPENS_SECTION = 1,
    DECLARES = 2,     /* holds for the whole scenario, so it cannot stand in a block */
    IN_STATEMENT = 4, /* does not end the statement before it */
    SQL_ONLY = 8,
    IN_LIST = 16,    /* may stand between \list and \endlist */
    FORKS = 32,      /* makes the compiler look at every variable */
    UNDIGESTED = 64, /* its name is no part of the digest */
} DirectiveTrait;

typedef struct Directive Directive;
struct Directive {
    const char *name;
    bool (*parse)(Parser *parser, const Directive *directive, const char *at);
    unsigned traits;
    unsigned variant; /* for those that share a parse(): a Section or a CaptureType */
    const char *text; /* the block that it closes, or why it is refused */
};

/* Each ends with a row without a name. */
extern const Directive control_directives[], declaring_directives[], section_directives[];

static inline bool directive_take_expression(Parser *parser, const Expr **expr)
{
    return (*expr = parse_expression(parser)) != NULL;
}

/* A string, or everything up to the next space. */
bool directive_take_name(Parser *parser, const char *wanted, const char **name);

bool directive_values(Parser *parser, const Directive *directive, const char *at);

void directive_leave_section(Parser *parser);

bool directive_open_block(Parser *parser, const Directive *directive, const char *at);

/* The open block, if it is the one that the directive continues or closes. */
Block *directive_innermost(Parser *parser, const Directive *directive, const char *at);
