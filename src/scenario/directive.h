/* The lines that start with a backslash. Each is a row in one of three tables. */
#pragma once

#include "scenario/parser.h"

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
