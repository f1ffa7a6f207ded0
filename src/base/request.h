/* What a scenario hands to a driver: a statement, its values, and where its rows go. These types
 * are all that the two know of each other. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum __attribute__((packed)) {
    VALUE_NULL,
    VALUE_BOOL,
    VALUE_INT,
    VALUE_DOUBLE,
    VALUE_TEXT,
} ValueType;

typedef struct {
    ValueType type;
    unsigned is_untyped : 1; /* text from a server or a CSV file, which may stand for a number */
    uint32_t length;         /* of text */
    union {
        bool truth;
        int64_t integer;
        double real;
        const char *text; /* borrowed; text[length] is NUL */
    };
} Value;

enum { VALUE_DIGITS = 32 };

/* The value as bare text: its own bytes, or else written into `scratch`. NULL gives "NULL", truth
 * "true" or "false", and a double as many digits as bring it back. Never allocates. */
const char *value_to_text(const Value *value, char scratch[VALUE_DIGITS], size_t *length);

typedef enum {
    DIALECT_SQL,      /* statements that end in a semicolon */
    DIALECT_COMMANDS, /* one command a line, made of words */
} Dialect;

typedef enum {
    HOLE_NONE,   /* ends the statement */
    HOLE_VALUE,  /* the next of Request.values: a placeholder, or an escaped literal */
    HOLE_SPLICE, /* the next of Request.splices, as bare text that the scenario vouches for */
} Hole;

typedef struct {
    const char *text;
    size_t length;
    Hole then;
} Segment;

typedef enum {
    STATEMENT_READ,
    STATEMENT_WRITE,
    STATEMENT_BEGIN,
    STATEMENT_COMMIT,
    STATEMENT_ROLLBACK,
    STATEMENT_OTHER,
} StatementKind;

/* A statement's part in a pipeline that the scenario writes out, as PostgreSQL has them. */
typedef enum {
    PIPELINE_NONE,
    PIPELINE_QUEUE, /* done as soon as it is queued; its error comes with PIPELINE_END */
    PIPELINE_SYNC,  /* no query: marks a point up to which the server commits, without waiting */
    PIPELINE_END,   /* no query: the same, and then waits for every reply */
} PipelinePart;

typedef struct {
    const Segment *segments; /* DIALECT_SQL only; the last has HOLE_NONE */
    StatementKind kind;
    bool seeks_rows;    /* a read, update or delete, for which finding nothing is worth counting */
    bool may_write;     /* a write, or a statement such as CALL whose effect is not known */
    const char *source; /* as written, with its place, for messages */
    const char *file;
    unsigned line;
    PipelinePart pipeline;
    uint32_t number; /* in a transaction: its index in ProgramInfo.statements */
} Statement;

/* Takes one row, valid during the call. Columns come as VALUE_TEXT or VALUE_NULL, or as numbers
 * where the protocol types them. A command's reply is one row of one unnamed column; an array is a
 * row for each of its leaves, depth first. */
typedef void (*RowSink)(void *data, size_t columns, const char *const *names, const Value *values);

enum { REQUEST_AS_TEXT = -1 };

/* A request and its values stay valid until its reply has come. */
typedef struct {
    const Statement *statement;
    int32_t handle;      /* of the statement as prepared with these splices, or REQUEST_AS_TEXT */
    const Value *values; /* for DIALECT_COMMANDS, the words of the command */
    uint32_t value_count;
    const Value *splices;
    RowSink sink; /* NULL to read every row and keep none */
    void *sink_data;
} Request;
