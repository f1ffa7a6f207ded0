#include "mysql/login.h"

#include "base/text.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum { OPTION_FILE_LIMIT_BYTES = 1 << 20 };

const char *const mysql_login_options[] = {
    "ssl-mode", "ssl-ca", "ssl-cert", "ssl-key", "server-public-key-path", "defaults-file", NULL,
};

/* In the order of MysqlTls. */
static const char *const tls_modes[] = {
    "DISABLED", "PREFERRED", "REQUIRED", "VERIFY_CA", "VERIFY_IDENTITY", NULL,
};

static const char *const key_files[] = {"ssl-ca", "ssl-cert", "ssl-key", "server-public-key-path"};

static const char *const client_groups[] = {
    "[client]", "[client-server]", "[client-mariadb]", "[loadline]", NULL,
};

static const char *option(const Endpoint *endpoint, const char *name)
{
    return g_hash_table_lookup(endpoint->options, name);
}

static void default_option(Endpoint *endpoint, const char *name, const char *value)
{
    if (value && !option(endpoint, name))
        g_hash_table_insert(endpoint->options, g_strdup(name), g_strdup(value));
}

/* A # begins a comment unless it is in quotes. */
static void drop_comment(char *line)
{
    char quote = '\0';
    for (char *c = line; *c; c++) {
        if (quote && *c == '\\' && c[1]) {
            c++;
        } else if (quote) {
            if (*c == quote)
                quote = '\0';
        } else if (*c == '"' || *c == '\'') {
            quote = *c;
        } else if (*c == '#') {
            *c = '\0';
            return;
        }
    }
}

static char *unquote(const char *value)
{
    static const char escapes[] = "btnrs\\\"'";
    static const char meanings[] = "\b\t\n\r \\\"'";
    size_t length = strlen(value);
    bool quoted = length > 1 && strchr("\"'", value[0]) && value[length - 1] == value[0];
    char *text = quoted ? g_strndup(value + 1, length - 2) : g_strdup(value);
    char *out = text;
    for (const char *in = text; *in; in++) {
        const char *escape = in[0] == '\\' && in[1] ? strchr(escapes, in[1]) : NULL;
        *out++ = *(escape ? &meanings[escape - escapes] : in);
        in += escape != NULL;
    }
    *out = '\0';
    return text;
}

/* Not GKeyFile, which refuses names without values and knows none of this quoting. Nor the client
 * library, which would read the file for every connection and obey all that it says. */
static GHashTable *read_option_file(const char *path, GError **error)
{
    g_autofree char *text = text_read_file(path, OPTION_FILE_LIMIT_BYTES, error);
    if (!text)
        return NULL;
    GHashTable *values = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_auto(GStrv) lines = g_strsplit_set(text, "\r\n", -1);
    bool is_ours = false;
    for (char **line = lines; *line; line++) {
        drop_comment(*line);
        char *value = strchr(*line, '=');
        if (value)
            *value++ = '\0';
        g_autofree char *name = g_ascii_strdown(g_strstrip(*line), -1);
        if (name[0] == '[')
            is_ours = g_strv_contains(client_groups, name);
        else if (is_ours && (value || g_str_has_prefix(name, "ssl")))
            g_hash_table_insert(values, g_strdelimit(g_steal_pointer(&name), "_", '-'),
                                unquote(value ? g_strstrip(value) : "1"));
    }
    return values;
}

static bool is_switched_on(GHashTable *file, const char *name)
{
    const char *value = g_hash_table_lookup(file, name);
    return value && g_regex_match_simple("^(1|on|true)$", value, G_REGEX_CASELESS, 0);
}

/* As for the mysql client, a socket serves only where no other host is named. */
static bool take_server(Endpoint *endpoint, GHashTable *file, const char *path, GError **error)
{
    const char *host = g_hash_table_lookup(file, "host");
    const char *port = g_hash_table_lookup(file, "port");
    guint64 number = endpoint->hosts[0].port;
    if (port && !g_ascii_string_to_unsigned(port, 10, 1, UINT16_MAX, &number, NULL))
        return error_usage(error, "%s: port must be a number from 1 to 65535", path);
    endpoint->hosts[0].port = (uint16_t)number;
    if (host && !g_str_equal(host, "localhost")) {
        g_free(endpoint->hosts[0].name);
        endpoint->hosts[0].name = g_strdup(host);
    } else {
        endpoint->socket = g_strdup(g_hash_table_lookup(file, "socket"));
    }
    return true;
}

static bool take_option_file(Endpoint *endpoint, GError **error)
{
    g_autofree char *usual = g_build_filename(g_get_home_dir(), ".my.cnf", NULL);
    const char *path = option(endpoint, "defaults-file");
    /* A URL with its own password is complete, and may be for quite another server. */
    if (!path && !endpoint->password && access(usual, R_OK) == 0)
        path = usual;
    if (!path || !*path)
        return true;
    g_autoptr(GHashTable) file = read_option_file(path, error);
    if (!file)
        return false;

    if (!endpoint->user)
        endpoint->user = g_strdup(g_hash_table_lookup(file, "user"));
    if (!endpoint->password)
        endpoint->password = g_strdup(g_hash_table_lookup(file, "password"));
    if (g_strcmp0(option(endpoint, "ssl-mode"), tls_modes[TLS_DISABLED]) != 0) {
        for (size_t i = 0; i < G_N_ELEMENTS(key_files); i++)
            default_option(endpoint, key_files[i], g_hash_table_lookup(file, key_files[i]));
        default_option(endpoint, "ssl-mode", g_hash_table_lookup(file, "ssl-mode"));
        /* MariaDB's spellings of the same wishes. */
        if (is_switched_on(file, "ssl-verify-server-cert"))
            default_option(endpoint, "ssl-mode", tls_modes[TLS_VERIFY_IDENTITY]);
        if (is_switched_on(file, "ssl") && !option(endpoint, "ssl-ca"))
            default_option(endpoint, "ssl-mode", tls_modes[TLS_REQUIRED]);
    }
    return !endpoint->is_host_implied || endpoint->socket ||
           take_server(endpoint, file, path, error);
}

/* Leaves ssl-mode, if it is there, in its one proper spelling. */
static bool normalise_mode(Endpoint *endpoint, GError **error)
{
    const char *given = option(endpoint, "ssl-mode");
    if (!given)
        return true;
    g_autofree char *mode = g_strdelimit(g_ascii_strup(given, -1), "-", '_');
    if (!g_strv_contains(tls_modes, mode))
        return text_unknown(error, "ssl-mode", given, tls_modes);
    g_hash_table_insert(endpoint->options, g_strdup("ssl-mode"), g_steal_pointer(&mode));
    return true;
}

static bool check_tls(const Endpoint *endpoint, GError **error)
{
    MysqlTls tls = mysql_login_tls(endpoint);
    for (size_t i = 0; i < G_N_ELEMENTS(key_files); i++) {
        const char *path = option(endpoint, key_files[i]);
        if (path && tls == TLS_DISABLED && g_str_has_prefix(key_files[i], "ssl"))
            return error_usage(error, "%s has no use with ssl-mode=DISABLED: drop one of them",
                               key_files[i]);
        if (path && access(path, R_OK) != 0)
            return error_usage(error, "cannot read the %s file %s: %s", key_files[i], path,
                               g_strerror(errno));
    }
    if (tls == TLS_VERIFY_CA && !option(endpoint, "ssl-ca"))
        return error_usage(error, "ssl-mode=VERIFY_CA needs the CA's certificate: add ssl-ca=FILE");
    if (option(endpoint, "ssl-key") && !option(endpoint, "ssl-cert"))
        return error_usage(error, "ssl-key needs its certificate: add ssl-cert=FILE");
    return true;
}

bool mysql_login_configure(Endpoint *endpoint, GError **error)
{
    if (!normalise_mode(endpoint, error) || !take_option_file(endpoint, error) ||
        !normalise_mode(endpoint, error))
        return false;
    if (!endpoint->password)
        endpoint->password = g_strdup(g_getenv("MYSQL_PWD"));
    return check_tls(endpoint, error);
}

MysqlTls mysql_login_tls(const Endpoint *endpoint)
{
    for (MysqlTls tls = TLS_DISABLED; tls_modes[tls]; tls++)
        if (g_strcmp0(option(endpoint, "ssl-mode"), tls_modes[tls]) == 0)
            return tls;
    if (option(endpoint, "ssl-ca"))
        return TLS_VERIFY_CA;
    return option(endpoint, "ssl-cert") ? TLS_REQUIRED : TLS_DISABLED;
}
