#include "compat/sysbench_server.h"

#include "compat/address.h"

#include <string.h>

const ToolOption sysbench_mysql_options[] = {
    {"mysql-host", "LIST", "localhost", "localhost without a port is the socket", TOOL_READ},
    {"mysql-port", "LIST", NULL, "each host is taken with each port [3306]", TOOL_READ},
    {"mysql-socket", "PATH", NULL, "connect through this socket", TOOL_URL, "socket"},
    {"mysql-user", "NAME", "sbtest", "user", TOOL_READ},
    {"mysql-password", "TEXT", NULL, "password", TOOL_READ},
    {"mysql-db", "NAME", "sbtest", "database", TOOL_READ},
    {"mysql-ssl", "[MODE]", "off", "on, off, or a URL's ssl-mode", TOOL_READ},
    {"mysql-ssl-ca", "FILE", NULL, "certificates to trust", TOOL_URL, "ssl-ca"},
    {"mysql-ssl-cert", "FILE", NULL, "the client's certificate", TOOL_URL, "ssl-cert"},
    {"mysql-ssl-key", "FILE", NULL, "its key", TOOL_URL, "ssl-key"},
    {"mysql-ssl-cipher", "LIST", NULL, "ciphers to offer", TOOL_URL, "ssl-cipher"},
    {"mysql-compression", NULL, "off", "compress the protocol", TOOL_URL, "compress"},
    {"mysql-debug", NULL, "off", SYSBENCH_NO_DEBUG, TOOL_REFUSED},
    {"mysql-ignore-errors", TOOL_NUMBERS, NULL, "codes to retry beside conflicts, or all",
     TOOL_READ},
    {"mysql-dry-run", NULL, "off", SYSBENCH_NO_DEBUG, TOOL_REFUSED},
    {0},
};

const ToolOption sysbench_pgsql_options[] = {
    {"pgsql-host", "NAME", "localhost", "host, or the folder of a socket", TOOL_READ},
    {"pgsql-port", "N", "5432", "port", TOOL_READ},
    {"pgsql-user", "NAME", "sbtest", "user", TOOL_READ},
    {"pgsql-password", "TEXT", NULL, "password", TOOL_READ},
    {"pgsql-db", "NAME", "sbtest", "database", TOOL_READ},
    {"pgsql-sslmode", "MODE", NULL, "libpq's sslmode [prefer]", TOOL_URL, "sslmode"},
    {0},
};

static void set_mysql_tls(const json_t *options, json_t *url_options)
{
    /* sysbench 1.0 takes these files from the current folder. */
    static const char *const files[][2] = {
        {"ssl-ca", "cacert.pem"}, {"ssl-cert", "client-cert.pem"}, {"ssl-key", "client-key.pem"}};
    const char *text = flags_text(options, "mysql-ssl");
    const char *state = tool_switch_text(text);
    if (!state) {
        g_autofree char *mode = g_ascii_strdown(text, -1);
        flags_set(url_options, "ssl-mode", "%s", mode);
        return;
    }
    bool is_on = g_str_equal(state, "on");
    flags_set(url_options, "ssl-mode", is_on ? "required" : "disabled");
    for (size_t i = 0; is_on && i < G_N_ELEMENTS(files); i++)
        if (!flags_has(url_options, files[i][0]) && g_file_test(files[i][1], G_FILE_TEST_EXISTS))
            flags_set(url_options, files[i][0], "%s", files[i][1]);
}

static char *mysql_url(const json_t *options, GError **error)
{
    g_autoptr(json_t) url_options = json_pack("{ss}", "defaults-file", "");
    tool_translate(sysbench_mysql_options, TOOL_URL, options, url_options);
    set_mysql_tls(options, url_options);
    const char *hosts = flags_text(options, "mysql-host");
    const char *ports = flags_text(options, "mysql-port");
    const char *socket = flags_text(url_options, "socket");
    if (socket && strchr(socket, ',')) {
        error_usage(error, "--mysql-socket: a list is not supported: give one socket, or list "
                           "ports with --mysql-port");
        return NULL;
    }
    if (!socket && !ports && g_str_equal(hosts, "localhost"))
        flags_set(url_options, "socket", "%s", address_mysql_socket());
    return address_url(&(Address){"mysql", flags_text(options, "mysql-user"),
                                  flags_text(options, "mysql-password"),
                                  flags_text(options, "mysql-db"), socket ? "" : hosts,
                                  ports && !socket ? ports : "3306", url_options});
}

bool sysbench_server_is_mysql(const json_t *options)
{
    return g_ascii_strcasecmp(flags_text(options, "db-driver"), "mysql") == 0;
}

static const char *given_mode(const json_t *options)
{
    const char *mode = flags_text(options, "pgsql-sslmode");
    if (!mode || !*mode)
        mode = g_getenv("PGSSLMODE");
    return mode && *mode ? mode : NULL;
}

const char *sysbench_server_loose_tls(const json_t *options)
{
    const char *mode = given_mode(options);
    if (sysbench_server_is_mysql(options) || *flags_text(options, "pgsql-host") == '/')
        return NULL;
    if (!mode)
        return "prefer";
    return g_str_equal(mode, "prefer") || g_str_equal(mode, "allow") ? mode : NULL;
}

static char *pgsql_url(const json_t *options)
{
    g_autoptr(json_t) url_options = json_object();
    tool_translate(sysbench_pgsql_options, TOOL_URL, options, url_options);
    /* A URL may not say "prefer". Without a mode, the driver takes that of a PGSERVICE entry. */
    if (sysbench_server_loose_tls(options) && given_mode(options))
        flags_set(url_options, "sslmode", "disable");
    const char *host = flags_text(options, "pgsql-host");
    if (*host == '/')
        flags_set(url_options, "socket", "%s", host);
    return address_url(&(Address){"postgresql", flags_text(options, "pgsql-user"),
                                  flags_text(options, "pgsql-password"),
                                  flags_text(options, "pgsql-db"), *host == '/' ? "" : host,
                                  flags_text(options, "pgsql-port"), url_options});
}

char *sysbench_server_url(const json_t *options, GError **error)
{
    int driver;
    if (!flags_choice(options, "db-driver", (const char *[]){"mysql", "pgsql", NULL}, &driver,
                      error))
        return NULL;
    return sysbench_server_is_mysql(options) ? mysql_url(options, error) : pgsql_url(options);
}
