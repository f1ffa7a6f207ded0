/* An axis is something about a server or its host that a study varies, such as a setting. Each kind
 * of axis is a file axis_*.c and a row of `axis_kinds`. A Change is one axis on one target. */
#pragma once

#include "settings.h"
#include "target/target.h"

/* The dearer an axis is to change, the further out it stands in the schedule. */
typedef enum {
    COST_SETTING, /* its values alternate within each round, so drift is not taken for them */
    COST_REFILL,  /* the pool must fill again, so all rounds of one value come before the next */
    COST_BOOT, /* each boot has one value: forwards in one pass over them, backwards in the next */
} AxisCost;

typedef struct AxisOps AxisOps;

typedef struct {
    const AxisOps *ops;
    char *name;       /* as it was typed; NULL where the flag takes only a list */
    GStrv values;     /* likewise */
    bool needs_facts; /* AxisOps.list_values gives the values after the first */
} Axis;

/* A change on one host of its target's URL. */
typedef struct {
    char *original; /* to be put back; NULL on a host that is not changed */
    bool is_reset;  /* Setting.is_reset of the original */
    char *initial;  /* before the first value was written */
    char *seen;     /* what it showed after the last value was written */
    Setting now;    /* as it was last read, without its name */
} HostValue;

typedef struct {
    const AxisOps *ops;
    const Axis *axis;  /* NULL in a change that is only put back */
    const char *shell; /* that reaches the host on which it is made; may be NULL */

    /* AxisOps.begin sets these. The name and the values begin as those of the axis. */
    char *name;
    GStrv values;
    GStrv trials; /* the values to try before anything is measured */
    SettingScope scope;
    const char *linked; /* a setting that the server may change along with it, or NULL */
    bool trusts_text;   /* a text that was written without an error is set, however it is shown */

    const char *wanted; /* the value that it is to have next */
    const char *given;  /* and the one that it was last given */
    HostValue *hosts;   /* one for each host of the target's endpoint */
    size_t host_count;
} Change;

/* One host of a target's URL, for as long as its settings are being read or written. */
typedef struct {
    Target *target;
    Client *client;      /* borrowed */
    GPtrArray *settings; /* the server's own, once an axis has needed them */
    GPtrArray *made;     /* of node_make() */
} Node;

void node_clear(Node *node);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Node, node_clear)

/* A Setting with this value, which lasts as long as the node. */
Setting *node_make(Node *node, const char *value);

struct AxisOps {
    const char *flag; /* without its dashes */
    AxisCost cost;
    const char *variable; /* how a --restart hook learns its value; may be NULL */

    /* It is read and written through the shell, with no client, and outlives even a sandbox. With
     * SETTING_STATIC it is written first, and the server is then restarted. */
    bool is_of_host;

    /* Fills in the axis from one use of the flag. */
    bool (*parse)(Axis *axis, const char *text, GError **error);

    /* Writes a value into a cell's coordinates. `data_bytes` is NAN until it is known. */
    void (*place)(const Axis *axis, const char *value, double data_bytes, Cell *cell);

    /* Refuses what this target could never do, and adds to its needs. It touches no network, and
     * may be NULL. */
    bool (*check)(const Axis *axis, Target *target, GError **error);

    /* An axis of COST_BOOT has these two and none of the rest, as it has no Change. The first gets
     * the facts of each target's host in a boot with the first value, and the second each boot's.
     */
    bool (*list_values)(Axis *axis, const GPtrArray *all_facts, GError **error);
    bool (*check_boot)(const Axis *axis, const Target *target, const json_t *facts, GError **error);

    /* Looks the axis up on a target whose run is made, and refuses what could not be set. */
    bool (*begin)(Change *change, Node *node, GError **error);

    const Setting *(*read)(const Change *change, Node *node, GError **error);

    /* For SETTING_GLOBAL. A NULL value removes ours. */
    bool (*write)(const Change *change, Node *node, const char *value, GError **error);

    /* Called for each restart, to add the wanted value if the server needs it to start with. May be
     * NULL. */
    void (*add_to_launch)(const Change *change, Launch *launch);

    bool (*holds)(const Setting *setting, const char *value);

    /* A value as messages show it. May be NULL. */
    char *(*show)(const char *value);

    /* Once every value has been tried: corrects the facts that the run recorded before. */
    void (*record_run)(const Change *change, Target *target);

    /* After a repeat in which the value held. May be NULL. */
    void (*record_repeat)(const Change *change, Run *run, Repeat *repeat);
};

extern const AxisOps axis_pool, axis_setting, axis_tune, axis_env, axis_boot_flags;
extern const AxisOps *const axis_kinds[]; /* NULL-terminated */

/* Fails if a value of the server's setting could lose something of the user's. */
bool axis_setting_check_safe(const Change *change, Target *target, GError **error);

/* For AxisOps.parse: reads NAME=LIST, where a value may be quoted. `name_pattern` is a regular
 * expression, and `example` is shown if the name does not match it. */
bool axis_parse_named(Axis *axis, const char *text, const char *name_pattern, const char *example,
                      GError **error);

/* The same for a flag that takes only the list. */
bool axis_parse_list(Axis *axis, const char *list, GError **error);

/* An array of Axis, with the dearest first. */
GPtrArray *axes_new(void);

/* Adds one use of the kind's flag. It replaces an earlier axis with the same name. */
bool axes_add(GPtrArray *axes, const AxisOps *ops, const char *text, GError **error);

bool axes_have(const GPtrArray *axes, const AxisOps *ops);

/* Whether any changes a setting of the server itself, and so may be meant to make it evict data. */
bool axes_change_settings(const GPtrArray *axes);

/* The one of COST_BOOT, or NULL. `axes` may be NULL. */
Axis *axes_of_boot(const GPtrArray *axes);

/* How many values that has, or 1, and which of them the Nth boot of a study has. */
guint axes_count_boots(const GPtrArray *axes);
guint axes_boot_value(const GPtrArray *axes, uint32_t nth_boot);

/* How many combinations the values of the axes make, of those that cost this much or less. It is a
 * double, as it may be past all limits. */
double axes_count(const GPtrArray *axes, AxisCost most);

/* Which of its values the Nth axis has in a combination. The last axis changes fastest. */
guint axes_value(const GPtrArray *axes, guint nth, guint combination);

/* AxisOps.check of each. */
bool axes_check(const GPtrArray *axes, Target *target, GError **error);
