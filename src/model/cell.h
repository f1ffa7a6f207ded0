/* A cell is a workload at named coordinates, with the repeats that were measured there. Cells that
 * differ in any coordinate are never pooled.
 *
 * Code that measures reads and writes the members below. All other code goes by name, through the
 * table `coordinates`. So a new kind of coordinate is a member here and a row in that table. */
#pragma once

#include "model/repeat.h"

typedef struct {
    /* A coordinate that is 0, NULL or empty is unknown, or was not asked for. */
    char *workload;
    char *driver; /* also "probe", "command" and "unixbench" */
    uint32_t threads;
    uint64_t pool_bytes; /* for a share, what that came to */
    double pool_share;   /* of the data; if it is set, it names the cell and the bytes do not */
    double rate;         /* 0 for a closed loop */
    char *require;       /* the bounds, where the value is the highest rate that meets them */
    char *protocol;
    char *distribution;
    uint32_t pipeline;
    json_t *modes;    /* an object: other flags that shape the load, where not at their default */
    json_t *params;   /* an object: the scenario's parameters */
    json_t *settings; /* an object of texts: the server's settings, as they were asked for */
    json_t *tuning;   /* likewise the settings of its host's kernel */
    json_t *env;      /* and its environment */
    char *boot_flags; /* unlike the others, "" is a value: the kernel's own flags alone */
    char *scenario_digest;

    /* The interned name of a coordinate that cell_coordinates() leaves out, so that cells which
     * differ only there match and have one name. Usually NULL. */
    const char *ignored;

    char *unit;
    bool higher_is_better;
    GPtrArray *repeats; /* of Repeat, by rising index */
} Cell;

typedef enum {
    COORDINATE_TEXT,
    COORDINATE_DIGEST, /* a text; only its first eight letters are printed */
    COORDINATE_COUNT,  /* a uint32_t */
    COORDINATE_NUMBER, /* a double */
    COORDINATE_POOL,   /* a size, or a share of the data */
    COORDINATE_GROUP,  /* a JSON object, each of whose members is a coordinate of its own */
} CoordinateType;

typedef enum {
    COORDINATE_LEADS = 1 << 0,     /* tables show it even where it does not vary */
    COORDINATE_AXIS = 1 << 1,      /* cells that both know it match only at the same value */
    COORDINATE_IN_BLOCKS = 1 << 2, /* its values do not alternate from round to round */
    COORDINATE_IMPLIED = 1 << 3,   /* a run's heading leaves it out, as other facts imply it */
    COORDINATE_OF_SERVER = 1 << 4, /* it changes the server or its host, and not the work */
} CoordinateTraits;

/* A kind of coordinate. */
typedef struct {
    const char *name;   /* in tables and sentences; NULL ends the table */
    const char *flag;   /* the option that sets it */
    const char *member; /* in JSON and CSV */
    CoordinateType type;
    size_t offset; /* in Cell */
    unsigned traits;
} Coordinate;

enum { MAX_COORDINATES = 32 };

/* In the order in which they are printed. */
extern const Coordinate coordinates[];

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name that it declares. */
#define FOR_EACH_COORDINATE(kind) for (const Coordinate *kind = coordinates; kind->name; kind++)

/* Whether two names are the same but for letter case, and for - in place of _. */
bool coordinate_names_equal(const char *name, const char *other);

/* The kind with this name, flag or member. NULL for any other name, such as a parameter's. */
const Coordinate *coordinate_find(const char *name);

/* In tps, with nothing else known. */
Cell *cell_new(const char *driver, const char *workload, uint32_t threads);

/* Without its repeats. */
Cell *cell_copy(const Cell *cell);

/* The same, but the two share their JSON members, which then only cell_set() may change. */
Cell *cell_share(const Cell *cell);
void cell_free(Cell *cell);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cell, cell_free)

/* An object from the name of each known coordinate to its value as people read it, such as
 * {"bp": "100G", "workload": "oltp_read_only", "threads": "8", "tables": "32"}. A member of a group
 * whose name is taken has the group's flag before it, as in "-D threads". */
json_t *cell_coordinates(const Cell *cell);

/* Sets a coordinate from the value that JSON has under its member. */
void cell_set(Cell *cell, const Coordinate *kind, json_t *value);

/* Sets a coordinate from a text as people write it; a group's text is a JSON object. The error
 * quotes the text and says what was expected. */
bool cell_parse(Cell *cell, const Coordinate *kind, const char *text, GError **error);

/* One of those texts, even if it is the one that is ignored. NULL where it is unknown. */
char *cell_coordinate(const Cell *cell, const char *name);

/* Whether the cell has a coordinate of that name whose kind is COORDINATE_OF_SERVER. */
bool cell_changes_server(const Cell *cell, const char *name);

/* The name under which cell_coordinates() gave the coordinate that a user means, or NULL. */
const char *coordinate_meant(json_t *texts, const char *typed);

/* Adds to the keys of `names` the coordinates in which two results of cell_coordinates() differ. */
void coordinates_add_unlike(json_t *names, json_t *texts, json_t *others);

/* The distribution by which cells are told apart. One that a scenario has of its own follows from
 * the scenario. It counts as the default of --distribution, which is what stores of 0.2 hold. */
const char *cell_distribution_flag(const Cell *cell);

/* A text that is equal for two cells exactly when they have the same coordinates. Stores find
 * cells by it and seeds derive from it, so it must never change for an existing cell. */
char *cell_key(const Cell *cell);

/* The same with the scenario's digest. Cells of different runs are one cell if this is equal. */
char *cell_scenario_key(const Cell *cell);

/* The coordinates, unit and direction, as the JSON members that every command prints. */
json_t *cell_json(const Cell *cell);

/* The reverse, without repeats. NULL if the object names no workload. */
Cell *cell_from_json(const json_t *json);
