/* What a database must provide. A driver has a non-blocking half, which the engine calls for every
 * query, and a blocking half, which runs between repeats on a Client and so has its deadlines. */
#pragma once

#include "base/error.h"
#include "base/json.h"
#include "base/request.h"

typedef struct Driver Driver;
typedef struct Endpoint Endpoint;
typedef struct Client Client;
typedef struct DriverTables DriverTables;
typedef struct DriverSandbox DriverSandbox;
typedef struct DriverSettings DriverSettings;

typedef enum {
    STEP_DONE,   /* the operation has ended well */
    STEP_FAILED, /* it has ended as Link.fault says */
    STEP_READ,   /* call step() when Link.fd is readable */
    STEP_WRITE,  /* call step() when it is writable or readable */
} Step;

enum { READY_READ = 1, READY_WRITE = 2 };

/* The longest that DriverLinks.wait blocks, before the kernel rounds it up to its next tick. */
enum { LINK_WAIT_MS = 4 };

typedef enum {
    FAULT_CONFLICT,    /* roll back and try the same values again */
    FAULT_DUPLICATE,   /* roll back and try new values */
    FAULT_LOST,        /* the connection is gone, or never came; the request may have run */
    FAULT_UNAVAILABLE, /* refused unrun by a server that is not ready: reconnect */
    FAULT_READ_ONLY,   /* the same, by a server that takes no writes */
    FAULT_CAPACITY,    /* a server limit; the message names the setting */
    FAULT_FATAL,       /* all else, a refused login or certificate included */
} FaultClass;

typedef struct {
    FaultClass class;
    bool ran_in_part;  /* the request had several statements, and the server has kept some */
    char code[24];     /* the server's, such as 1213, 40P01 or LOADING, else one word of ours */
    char message[512]; /* one line, never with a password */
} Fault;

typedef struct {
    const Endpoint *endpoint; /* resolved; outlives the link */
    uint32_t handles;         /* how many statements will be prepared */
    uint32_t max_values;      /* in any one request */
    uint32_t pipeline;        /* requests in flight; above 1 only if Driver.can_pipeline */
} LinkSetup;

/* One connection; each driver's own type begins with it. A link stays on one thread. It may be
 * opened again after it was closed. */
typedef struct {
    int fd;             /* -1 while closed; may change only while opening */
    uint64_t rows;      /* after STEP_DONE: rows returned or matched, 0 for a miss */
    bool defers_commit; /* after STEP_DONE: writes wait for a COMMIT, though no BEGIN was sent */
    Fault fault;        /* after STEP_FAILED */
} Link;

/* No operation blocks, and send() and step() allocate nothing once their buffers have grown. An
 * operation that returns STEP_READ or STEP_WRITE goes on in step().
 *
 * With a pipeline, send() only queues and returns STEP_READ. step() then ends the oldest request
 * each time that it returns STEP_DONE or STEP_FAILED, and the caller goes on with step(link, 0),
 * which never reads the socket, until it is told to wait; by then what was queued is being written.
 *
 * step(link, READY_READ) on an idle link reports FAULT_LOST if the server has hung up, and
 * otherwise returns STEP_READ. */
typedef struct {
    Link *(*create)(const LinkSetup *setup);
    Step (*open)(Link *link, size_t host);               /* an index into Endpoint.hosts */
    Step (*prepare)(Link *link, const Request *request); /* NULL for DIALECT_COMMANDS */
    Step (*send)(Link *link, const Request *request);
    Step (*rollback)(Link *link); /* STEP_DONE at once when no transaction is open */
    Step (*step)(Link *link, unsigned ready);
    void (*close)(Link *link); /* at any moment, without waiting; harmless when closed */
    void (*destroy)(Link *link);

    /* The one operation that blocks, for a loop that has no other link: after STEP_READ, it waits
     * for the reply in recv() and then does as step(). It may be NULL, or give up at once. */
    Step (*wait)(Link *link);

    /* PostgreSQL updates its statistics lazily. This makes it flush those of an idle link, so that
     * they can be read. NULL for a server that needs no such thing. */
    Step (*flush_counters)(Link *link);
} DriverLinks;

/* Running totals. Pages for a SQL server; keys for Redis, where a miss reads no disk. */
typedef struct {
    uint64_t requests;
    uint64_t misses;
    uint64_t disk_reads;
} PoolCounters;

typedef struct {
    uint64_t bytes;         /* 0 for no limit */
    uint64_t granule_bytes; /* the server may round a size by less than this */
    bool is_full;           /* false also where the server cannot tell */
} PoolState;

typedef enum {
    SESSION_IDLE,
    SESSION_BETWEEN, /* idle too, but in a transaction or just after a command */
    SESSION_RUNNING, /* or waiting for something that the server does not name */
    SESSION_LOCK,    /* this and the rest: what it waits for */
    SESSION_READ,
    SESSION_SYNC,
    SESSION_OTHER_WAIT,
} SessionState;

/* A client's connection, as the server sees it at one moment. */
typedef struct {
    uint64_t id;
    bool is_like_ours; /* it logged in as the asking connection did, and after it */
    SessionState state;
    const char *wait; /* interned: the server's word for what it waits for */
} ServerSession;

/* One life of a server, from a start to the next. */
typedef struct {
    char id[48]; /* differs from one life to the next; "" where the server does not tell */
    double uptime_s;
} ServerStart;

typedef struct {
    /* Sets "product", "version", "transport" (tcp or socket), "cipher" (null without TLS) and
     * what settings_record() does. */
    bool (*describe)(Client *client, json_t *facts, GError **error);

    bool (*read_counters)(Client *client, PoolCounters *counters, GError **error);

    /* Gives driver_add_status() every running total that the server keeps, and none of its levels.
     * It takes a constant number of statements. */
    bool (*read_status)(Client *client, json_t *status, GError **error);

    /* Appends a ServerSession for each other client that this account may see, with one statement.
     */
    bool (*read_sessions)(Client *client, GArray *sessions, GError **error);

    const char *ping; /* a statement that does nothing */

    void (*read_start)(Client *client, ServerStart *start);

    const char *process_names; /* an extended regular expression for its name in /proc */

    /* Fails, naming the setting, unless the server has room for that many more of each. */
    bool (*check_limits)(Client *client, uint64_t connections, uint64_t prepared, GError **error);

    const char *pool_setting; /* such as shared_buffers */
    bool (*read_pool)(Client *client, PoolState *state, GError **error);

    bool resizes_online; /* by writing `pool_setting`; otherwise it takes a restart */

    const DriverSettings *settings;
} DriverAdmin;

struct Driver {
    const char *name;               /* in results, in sandbox:NAME and as :NAME in scenarios */
    const char *const *schemes;     /* NULL-terminated, like the next */
    const char *const *url_options; /* beside socket */
    uint16_t default_port;
    Dialect dialect;
    bool backslash_escapes; /* in its SQL strings */
    bool can_pipeline;
    const char *text_only; /* why this build cannot prepare statements, or NULL */

    const char *(*library)(void); /* the client library's name and version */

    /* Checks the URL's options and fills in what the ecosystem's files and variables supply. Also
     * where a library is initialised, as it runs on the main thread before any link exists. */
    bool (*configure)(Endpoint *endpoint, GError **error);

    const DriverLinks *links;
    const DriverAdmin *admin;
    const DriverTables *tables;
    const DriverSandbox *sandbox;
};

/* The drivers of this build, NULL-terminated. */
const Driver *const *driver_all(void);

/* By name or URL scheme. The usage error tells an unknown one from one left out of the build. */
const Driver *driver_find(const char *name, GError **error);

/* Adds a value to the member "status.NAME", unless it is no number. */
void driver_add_status(json_t *status, const char *name, const char *value);

/* Fills in link->fault. Returns STEP_FAILED. */
Step driver_fail(Link *link, FaultClass class, const char *code, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* The same, with `advice` in brackets after the message unless it is NULL. */
Step driver_fail_with_advice(Link *link, FaultClass class, const char *code, const char *message,
                             const char *advice);
