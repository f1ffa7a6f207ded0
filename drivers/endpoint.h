/* A server's URL, taken apart: SCHEME://[USER[:PASSWORD]@]HOST[:PORT][,HOST...][/DATABASE][?...] */
#pragma once

#include "driver.h"

typedef struct {
    char *name;    /* as written, for messages and for checking a certificate */
    char *address; /* numeric; set by endpoint_resolve() */
    uint16_t port;
} EndpointHost;

struct Endpoint {
    const Driver *driver;
    char *scheme;
    char *user; /* this and the next three are NULL when not given */
    char *password;
    bool has_password_in_url; /* and not from a file or the environment */
    char *database;
    char *socket;
    EndpointHost *hosts; /* at least one, also with a socket */
    size_t host_count;
    bool is_host_implied;   /* the URL names no host or port, so it is localhost */
    GHashTable *options;    /* name to text */
    struct ssl_ctx_st *tls; /* set by tls_configure(), or NULL */
    bool is_sandbox;        /* nothing on the server is a user's */
    unsigned slowdown;      /* a Client's time-outs are this many times as long; 0 counts as 1 */
    void *shared;           /* by all its links, as the driver likes; or NULL */
    GDestroyNotify free_shared;
};

/* Touches no network. No error shows the password. */
Endpoint *endpoint_parse(const char *url, GError **error);
void endpoint_free(Endpoint *endpoint);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Endpoint, endpoint_free)

/* One of its hosts alone. The result borrows everything, and is not freed. */
Endpoint endpoint_one_host(const Endpoint *endpoint, size_t host);

/* The value of an option, or NULL if it was not given or `name` is NULL. */
const char *endpoint_option(const Endpoint *endpoint, const char *name);

/* Looks the names up once, since the client libraries would block a loop to do it. */
bool endpoint_resolve(Endpoint *endpoint, GError **error);

/* Whether a resolved address is on loopback, or is NULL as that of a socket is. */
bool endpoint_is_local_address(const char *address);

/* "db1:3306", "db1:3306,db2:3306" or the socket's path: for messages, and to tell servers apart. */
char *endpoint_name(const Endpoint *endpoint);

/* The URL again. Only one without secrets may be stored or printed. */
char *endpoint_url(const Endpoint *endpoint, bool with_secrets);

/* Any text that may be a URL, well formed or not, with whatever may be a password hidden. */
char *endpoint_redact(const char *text);
