#include "compat/slap_options.h"

#include "option_file.h"

#include <stdio.h>
#include <unistd.h>

static const ToolOption load_options[] = {
    {"auto-generate-sql", NULL, "off", "generate the table and the queries", .letter = 'a'},
    {"auto-generate-sql-load-type", "NAME", "mixed", "mixed, read, write, key or update"},
    {"auto-generate-sql-add-autoincrement", NULL, "off", "give the table a serial key"},
    {"auto-generate-sql-guid-primary", NULL, "off", "give the table a UUID key"},
    {"auto-generate-sql-secondary-indexes", "N", "0", "unique UUID columns to add"},
    {"auto-generate-sql-write-number", "N", "100", "load N-1 rows, as mysqlslap does"},
    {"auto-generate-sql-unique-write-number", "N", "10", "how many of the loaded rows differ"},
    {"auto-generate-sql-unique-query-number", "N", "10",
     "make N+1 different queries, as mysqlslap does"},
    {"auto-generate-sql-execute-number", "N", "0", "queries for each client"},
    {"number-char-cols", "N[:1]", "1", "VARCHAR columns; :1 indexes them", .letter = 'x'},
    {"number-int-cols", "N[:1]", "1", "INT columns; :1 indexes them", .letter = 'y'},
    {"create", "SQL|FILE", NULL, "statements that make the tables"},
    {"query", "SQL|FILE", NULL, "statements for each client to send", .letter = 'q'},
    {"delimiter", "TEXT", NULL, "what separates statements [a new line]", .letter = 'F'},
    {"create-schema", "NAME", "mysqlslap", "the schema to run in"},
    {"no-drop", NULL, "off", "leave the schema that was created"},
    {"engine", "LIST", NULL, "engines to run on in turn, each ENGINE[:OPTIONS]", .letter = 'e'},
    {"concurrency", "LIST", "1", "numbers of clients to run in turn", .letter = 'c'},
    {"iterations", "N", "1", "runs of each", .letter = 'i'},
    {"number-of-queries", "N", "0", "queries to divide among the clients"},
    {"commit", "N", "0", "commit after every N queries"},
    {"detach", "N", "0", "reconnect after every N queries"},
    {"init-command", "SQL", NULL, "a statement for each new client"},
    {"pre-query", "SQL|FILE", NULL, "statements before each iteration"},
    {"post-query", "SQL|FILE", NULL, "statements after each iteration"},
    {"pre-system", "COMMAND", NULL, "a shell command before each iteration"},
    {"post-system", "COMMAND", NULL, "a shell command after each iteration"},
    {0},
};

static const ToolOption output_options[] = {
    {"csv", "[FILE]", NULL, "report as CSV, appended to the file or on stdout"},
    {"only-print", NULL, "off", "print the statements and connect to nothing"},
    {"silent", NULL, "off", "print no report", .letter = 's'},
    {"verbose", NULL, "off", "twice for the stages, thrice for the statements", .letter = 'v'},
    {"help", NULL, NULL, "print this", .letter = '?'},
    {"version", NULL, NULL, "print the version", .letter = 'V'},
    {"debug", "[TEXT]", NULL, "--only-print shows what is sent", TOOL_REFUSED, .letter = '#'},
    {"debug-check", .use = TOOL_IDLE},
    {"debug-info", .use = TOOL_IDLE, .letter = 'T'},
    {0},
};

static const ToolOption connection_options[] = {
    {"host", "NAME", NULL, "localhost without a port is the socket", .letter = 'h'},
    {"port", "N", NULL, "port [3306]", .letter = 'P'},
    {"socket", "PATH", NULL, "the socket of localhost", .letter = 'S'},
    {"protocol", "NAME", NULL, "tcp or socket"},
    {"user", "NAME", NULL, "user [your own name]", .letter = 'u'},
    {"password", "[TEXT]", NULL, "password; asked for if left out", .letter = 'p'},
    {"compress", NULL, "off", "compress the protocol", TOOL_URL, "compress", 'C'},
    {"server-public-key-path", "FILE", NULL, "the server's key, to log in without TLS", TOOL_URL,
     "server-public-key-path"},
    {"default-auth", "NAME", NULL, "the plugin to log in with", TOOL_URL, "default-auth"},
    {"plugin-dir", "FOLDER", NULL, "where plugins are", TOOL_URL, "plugin-dir"},
    {"character-sets-dir", "FOLDER", .use = TOOL_IDLE},
    {0},
};

static const ToolOption tls_options[] = {
    {"ssl", NULL, "on", "use TLS if the server has it"},
    {"ssl-verify-server-cert", NULL, "off", "check the server's certificate and name"},
    {"ssl-mode", "MODE", NULL, "as in a URL", TOOL_URL, "ssl-mode"},
    {"ssl-ca", "FILE", NULL, "certificates to trust", TOOL_URL, "ssl-ca"},
    {"ssl-capath", "FOLDER", NULL, "a folder of them", TOOL_URL, "ssl-capath"},
    {"ssl-cert", "FILE", NULL, "the client's certificate", TOOL_URL, "ssl-cert"},
    {"ssl-key", "FILE", NULL, "its key", TOOL_URL, "ssl-key"},
    {"ssl-cipher", "LIST", NULL, "ciphers to offer", TOOL_URL, "ssl-cipher"},
    {"ssl-crl", "FILE", NULL, "revoked certificates", TOOL_URL, "ssl-crl"},
    {"ssl-crlpath", "FOLDER", NULL, "a folder of them", TOOL_URL, "ssl-crlpath"},
    {"tls-version", "LIST", NULL, "versions to offer", TOOL_URL, "tls-version"},
    {0},
};

static const ToolOption file_options[] = {
    {"no-defaults", NULL, "off", "read no option file"},
    {"defaults-file", "FILE", NULL, "read only this one"},
    {"defaults-extra-file", "FILE", NULL, "read this one too"},
    {"defaults-group-suffix", "TEXT", NULL, "also read the groups with this ending"},
    {"print-defaults", NULL, "off", "my_print_defaults shows them", TOOL_REFUSED},
    {"login-path", "NAME", NULL, "put the login in an option file", TOOL_REFUSED},
    {0},
};

static const ToolOption *const tables[] = {
    load_options,           output_options, connection_options, tls_options, file_options,
    tool_recording_options, NULL,
};

static const Tool tool = {tables, true};

static GStrv option_groups(const json_t *given)
{
    static const char *const groups[] = {"mysqlslap", "mariadb-slap", "client", "client-server",
                                         "client-mariadb"};
    const char *suffix = flags_text(given, "defaults-group-suffix");
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (size_t i = 0; i < G_N_ELEMENTS(groups); i++) {
        g_autofree char *longer = g_strconcat(groups[i], suffix, NULL);
        g_strv_builder_add(builder, groups[i]);
        g_strv_builder_add(builder, longer);
    }
    return g_strv_builder_end(builder);
}

static bool take_option(void *all, const char *name, const char *value, GError **error)
{
    return tool_set(&tool, name, value, all, error);
}

static bool read_file(const char *path, const json_t *given, json_t *all, GError **error)
{
    g_auto(GStrv) groups = option_groups(given);
    return option_file_read(path, (const char *const *)groups, take_option, all, error);
}

static bool read_files(const json_t *given, json_t *all, GError **error)
{
    if (tool_is_on(given, "no-defaults"))
        return true;
    const char *only = flags_text(given, "defaults-file");
    if (only)
        return read_file(only, given, all, error);

    const char *extra = flags_text(given, "defaults-extra-file");
    g_autofree char *own = g_build_filename(g_get_home_dir(), ".my.cnf", NULL);
    const char *const paths[] = {"/etc/my.cnf", "/etc/mysql/my.cnf", extra, own};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
        if (paths[i] && (paths[i] == extra || access(paths[i], R_OK) == 0) &&
            !read_file(paths[i], given, all, error))
            return false;
    return true;
}

static void take_environment(json_t *all)
{
    static const char *const variables[][2] = {
        {"MYSQL_HOST", "host"}, {"MYSQL_TCP_PORT", "port"}, {"MYSQL_PWD", "password"}};
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
        if (g_getenv(variables[i][0]))
            json_object_set_new(all, variables[i][1],
                                json_string_nocheck(g_getenv(variables[i][0])));
}

/* As in MariaDB's clients, a port or socket counts for this only on the command line. */
static bool choose_protocol(const json_t *given, json_t *options, GError **error)
{
    static const char *const protocols[] = {"tcp", "socket", NULL};
    const char *host = flags_text(options, "host");
    int by_socket = (!host || g_str_equal(host, "localhost")) &&
                    (flags_has(given, "socket") || !flags_has(given, "port"));
    if (!flags_choice(options, "protocol", protocols, &by_socket, error))
        return false;
    flags_set(options, "protocol", "%s", protocols[by_socket]);
    return true;
}

json_t *slap_options_read(char *const *words, GError **error)
{
    g_autoptr(json_t) given = json_object();
    g_autoptr(json_t) all = json_object();
    g_autoptr(GPtrArray) rest = g_ptr_array_new();
    take_environment(all);
    if (!tool_parse(&tool, words, given, rest, error) || !read_files(given, all, error))
        return NULL;
    if (rest->len > 0) { /* not shown, as it may be a password */
        error_usage(error,
                    "an argument belongs to no option: name a schema with --create-schema, and "
                    "write a password straight after -p");
        return NULL;
    }
    json_object_update(all, given);
    g_autoptr(json_t) options = tool_resolve(&tool, all, error);
    if (!options || !choose_protocol(given, options, error))
        return NULL;
    if (json_is_true(json_object_get(options, "password")))
        json_object_set_new(options, "password", json_string_nocheck(getpass("Enter password: ")));
    return g_steal_pointer(&options);
}

static const char *text_or(const json_t *options, const char *name, const char *fallback)
{
    const char *text = flags_text(options, name);
    return text ? text : fallback;
}

static const char *tls_mode(const json_t *options)
{
    if (!tool_is_on(options, "ssl"))
        return "disabled";
    if (tool_is_on(options, "ssl-verify-server-cert"))
        return "verify_identity";
    return flags_has(options, "ssl-ca") ? "verify_ca" : "preferred";
}

char *slap_options_url(const json_t *options, const char *database)
{
    g_autoptr(json_t) url_options = json_pack("{ss}", "defaults-file", "");
    tool_translate(connection_options, TOOL_URL, options, url_options);
    if (tool_is_on(options, "ssl"))
        tool_translate(tls_options, TOOL_URL, options, url_options);
    if (!flags_has(url_options, "ssl-mode"))
        flags_set(url_options, "ssl-mode", "%s", tls_mode(options));

    bool by_socket = g_str_equal(flags_text(options, "protocol"), "socket");
    if (by_socket)
        flags_set(url_options, "socket", "%s", text_or(options, "socket", address_mysql_socket()));
    return address_url(&(Address){"mysql", flags_text(options, "user"),
                                  flags_text(options, "password"), database,
                                  by_socket ? "" : text_or(options, "host", ""),
                                  text_or(options, "port", "3306"), url_options});
}

void slap_options_print_help(void)
{
    static const char *const titles[] = {"Load", "Output",      "Connection",
                                         "TLS",  "Option file", "Recording"};
    printf("\nUsage: mysqlslap [OPTIONS]\n\n");
    for (size_t i = 0; i < G_N_ELEMENTS(titles); i++)
        tool_print_help(titles[i], tables[i]);
}
