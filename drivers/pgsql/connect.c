#include "pgsql/pgsql.h"

#include "base/text.h"

#include <openssl/err.h>
#include <openssl/x509.h>
#include <stdio.h>
#include <string.h>

#define SOCKET_PREFIX ".s.PGSQL."

const char *const pgsql_connect_options[] = {
    "application_name",
    "channel_binding",
    "gssencmode",
    "options",
    "passfile",
    "sslcert",
    "sslcrl",
    "sslkey",
    "sslmode",
    "sslpassword",
    "sslrootcert",
    "sslsni",
    "ssl_max_protocol_version",
    "ssl_min_protocol_version",
    "target_session_attrs",
    NULL,
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PQconninfoOption, PQconninfoFree)

/* What libpq takes from the PGSERVICE entry or else from the PG... variables. Meanwhile PGSSLMODE
 * is set, as libpq's built-in default could not be told from a service's sslmode=prefer. */
static PQconninfoOption *read_defaults(void)
{
    bool had_variable = g_getenv("PGSSLMODE");
    g_setenv("PGSSLMODE", "", false);
    PQconninfoOption *defaults = PQconndefaults();
    if (!had_variable)
        g_unsetenv("PGSSLMODE");
    return defaults;
}

/* The URL's value, or else that of `defaults`, which may be NULL. */
static const char *option(const Endpoint *endpoint, const PQconninfoOption *defaults,
                          const char *name)
{
    const char *value = endpoint_option(endpoint, name);
    for (; !value && defaults && defaults->keyword; defaults++)
        if (g_str_equal(defaults->keyword, name) && defaults->val && *defaults->val)
            value = defaults->val;
    return value;
}

/* libpq's own default, prefer, would turn TLS on or off unasked. */
static const char *ssl_mode(const Endpoint *endpoint, const PQconninfoOption *defaults)
{
    if (option(endpoint, defaults, "sslmode"))
        return option(endpoint, defaults, "sslmode");
    if (option(endpoint, defaults, "sslrootcert") || option(endpoint, defaults, "sslcrl"))
        return "verify-full";
    return option(endpoint, defaults, "sslcert") ? "require" : "disable";
}

static bool check_mode(const Endpoint *endpoint, const char *mode, GError **error)
{
    static const char *const modes[] = {"disable", "require", "verify-ca", "verify-full", NULL};
    if (g_str_equal(mode, "prefer") || g_str_equal(mode, "allow"))
        return error_usage(
            error,
            "sslmode=%s%s leaves it open whether TLS is measured: put "
            "sslmode=require or sslmode=disable in the URL",
            mode,
            endpoint_option(endpoint, "sslmode") ? "" : ", from PGSSLMODE or the PGSERVICE entry,");
    if (!g_strv_contains(modes, mode))
        return text_unknown(error, "sslmode", mode, modes);
    if (endpoint->socket && !g_str_equal(mode, "disable"))
        return error_usage(error, "PostgreSQL has no TLS on a Unix socket: give a host instead");
    return !g_str_equal(mode, "disable") || !endpoint_option(endpoint, "sslcrl") ||
           error_usage(error, "sslmode=disable contradicts sslcrl: drop one");
}

/* libpq passes over a file that is missing, and would then check or prove nothing. */
static bool check_files(const Endpoint *endpoint, const PQconninfoOption *defaults, GError **error)
{
    static const char *const files[] = {"sslrootcert", "sslcrl", "sslcert", "sslkey", "passfile"};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        bool is_for_tls = g_str_has_prefix(files[i], "ssl");
        const char *path = option(endpoint, is_for_tls ? defaults : NULL, files[i]);
        if (path && !g_str_equal(path, "system") && !g_file_test(path, G_FILE_TEST_EXISTS))
            return error_usage(error, "%s=%s: no such file", files[i], path);
    }
    return true;
}

/* The file that the option names, or else libpq's usual one if that exists, or else NULL. */
static char *find_file(const char *named, const char *usual)
{
    if (named)
        return g_strdup(named);
    g_autofree char *path = g_build_filename(g_get_home_dir(), ".postgresql", usual, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS) ? g_steal_pointer(&path) : NULL;
}

/* libpq also passes over a revocation list that it cannot load, or that comes without a CA. */
static bool check_revocation(const Endpoint *endpoint, const PQconninfoOption *defaults,
                             GError **error)
{
    g_autofree char *ca = find_file(option(endpoint, defaults, "sslrootcert"), "root.crt");
    g_autofree char *list = find_file(option(endpoint, defaults, "sslcrl"), "root.crl");
    if ((list || option(endpoint, defaults, "sslcrldir")) && (!ca || g_str_equal(ca, "system")))
        return error_usage(error,
                           "libpq reads the revocation list %s only together with a CA's file: add "
                           "sslrootcert=FILE",
                           list ? list : option(endpoint, defaults, "sslcrldir"));
    if (!list)
        return true;
    X509_STORE *store = X509_STORE_new();
    bool is_loaded = X509_STORE_load_locations(store, list, NULL);
    X509_STORE_free(store);
    ERR_clear_error();
    return is_loaded || error_usage(error,
                                    "cannot load the revocation list %s, which must be in PEM "
                                    "form: `openssl crl -inform DER` converts one",
                                    list);
}

bool pgsql_connect_configure(Endpoint *endpoint, GError **error)
{
    /* As in libpq, settings for TLS in the environment do not apply to a socket. */
    g_autoptr(PQconninfoOption) defaults = endpoint->socket ? NULL : read_defaults();
    const char *mode = ssl_mode(endpoint, defaults);
    bool has_tls = !g_str_equal(mode, "disable");
    if (!check_mode(endpoint, mode, error) ||
        !check_files(endpoint, has_tls ? defaults : NULL, error) ||
        (has_tls && !check_revocation(endpoint, defaults, error)))
        return false;
    if (g_strcmp0(option(endpoint, defaults, "gssencmode"), "require") == 0)
        g_hash_table_insert(endpoint->options, g_strdup("gssencmode"), g_strdup("require"));
    if (!g_str_equal(mode, ssl_mode(endpoint, NULL)))
        g_hash_table_insert(endpoint->options, g_strdup("sslmode"), g_strdup(mode));
    return true;
}

typedef struct {
    const char *names[G_N_ELEMENTS(pgsql_connect_options) + 12];
    const char *values[G_N_ELEMENTS(pgsql_connect_options) + 12];
    size_t count;
} Parameters;

/* libpq skips a NULL value, and of two for one name takes the later. */
static void add(Parameters *parameters, const char *name, const char *value)
{
    g_assert(parameters->count + 1 < G_N_ELEMENTS(parameters->names));
    parameters->names[parameters->count] = name;
    parameters->values[parameters->count++] = value;
}

PGconn *pgsql_connect_start(const Endpoint *endpoint, size_t host)
{
    const EndpointHost *server = &endpoint->hosts[host];
    g_autofree char *place = g_strdup(endpoint->socket ? endpoint->socket : server->name);
    char port[8];
    snprintf(port, sizeof port, "%u", server->port);

    /* libpq wants the socket's folder and port; users may as well name the socket itself. */
    char *socket_name = endpoint->socket ? g_strrstr(place, "/" SOCKET_PREFIX) : NULL;
    if (socket_name) {
        g_strlcpy(port, socket_name + strlen("/" SOCKET_PREFIX), sizeof port);
        socket_name[1] = '\0';
    }
    g_autofree char *folder = endpoint->socket ? g_canonicalize_filename(place, NULL) : NULL;

    /* The address spares a blocking lookup; the name is still what TLS and ~/.pgpass go by. */
    Parameters parameters = {0};
    add(&parameters, "host", folder ? folder : place);
    add(&parameters, "hostaddr", folder ? NULL : server->address);
    add(&parameters, "port", port);
    add(&parameters, "user", endpoint->user);
    add(&parameters, "password", endpoint->password);
    add(&parameters, "dbname", endpoint->database);
    add(&parameters, "client_encoding", "UTF8");
    add(&parameters, "fallback_application_name", "loadline");
    add(&parameters, "sslmode", ssl_mode(endpoint, NULL));
    add(&parameters, "gssencmode", g_getenv("PGGSSENCMODE") ? NULL : "disable");
    for (const char *const *name = pgsql_connect_options; *name; name++)
        add(&parameters, *name, endpoint_option(endpoint, *name));

    PGconn *connection = PQconnectStartParams(parameters.names, parameters.values, false);
    /* Only in this form does the message of a refusal carry its SQLSTATE. */
    PQsetErrorVerbosity(connection, PQERRORS_VERBOSE);
    return connection;
}

#define PASSWORD_ADVICE "give the password in the URL, PGPASSWORD or ~/.pgpass"
#define CERTIFICATE_ADVICE "check sslrootcert= and the host's name"

/* The first that a message holds decides. libpq's own words are never translated, as the locale is
 * never set; the server's may be, so its errors go by SQLSTATE. PgBouncer's are all 08P01. */
static const struct {
    const char *words;
    FaultClass class;
    const char *advice;
} refusals[] = {
    {"no more connections allowed", FAULT_CAPACITY, "raise PgBouncer's max_client_conn"},
    {":  53300: ", FAULT_CAPACITY, "raise max_connections or lower --threads"},
    {"Too many open files", FAULT_CAPACITY, "raise ulimit -n"},
    {":  57P0", FAULT_UNAVAILABLE},
    {"session is ", FAULT_UNAVAILABLE},
    {"hot standby mode", FAULT_UNAVAILABLE},
    {":  28P01: ", FAULT_FATAL, PASSWORD_ADVICE},
    {"no password supplied", FAULT_FATAL, PASSWORD_ADVICE},
    {"authentication failed", FAULT_FATAL},
    {"no such database", FAULT_FATAL},
    {"no such user", FAULT_FATAL},
    {"unsupported startup parameter", FAULT_FATAL},
    {"SSL required", FAULT_FATAL, "add sslmode=require to the URL"},
    {":  08", FAULT_LOST},
    {":  53", FAULT_UNAVAILABLE},
    {"no encryption", FAULT_FATAL, "the server may want sslmode=require"},
    {"does not support SSL", FAULT_FATAL},
    {"certificate verify failed", FAULT_FATAL, CERTIFICATE_ADVICE},
    {"does not match host name", FAULT_FATAL, CERTIFICATE_ADVICE},
    {" alert ", FAULT_FATAL, "check sslcert= and sslkey="},
    {"certificate ", FAULT_FATAL},
    {"private key", FAULT_FATAL},
    {"channel binding", FAULT_FATAL},
    {"authentication method", FAULT_FATAL},
    {" value: \"", FAULT_FATAL},
};

Step pgsql_connect_fail(Link *link, const PGconn *connection)
{
    const char *whole = PQerrorMessage(connection);
    const char *after_place = strstr(whole, " failed: ");
    const char *start = after_place ? after_place + strlen(" failed: ") : whole;
    g_autofree char *line = g_strndup(start, strcspn(start, "\n"));

    /* The server's own refusal reads "FATAL:  3D000: database ...". */
    g_auto(GStrv) parts = g_regex_split_simple(":  ([0-9A-Z]{5}): ", line, G_REGEX_RAW, 0);
    bool is_from_server = g_strv_length(parts) == 3;
    const char *code = is_from_server ? parts[1] : "connect";
    const char *message = is_from_server ? parts[2] : line;

    for (size_t i = 0; i < G_N_ELEMENTS(refusals); i++)
        if (strstr(line, refusals[i].words))
            return driver_fail_with_advice(link, refusals[i].class, code, message,
                                           refusals[i].advice);
    return driver_fail(link, is_from_server ? FAULT_FATAL : FAULT_LOST, code, "%s", message);
}
