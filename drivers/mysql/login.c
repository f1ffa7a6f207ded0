#include "mysql/login.h"

#include "base/text.h"
#include "option_file.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <string.h>
#include <unistd.h>

const char *const mysql_login_options[] = {
    "ssl-mode",     "ssl-ca",      "ssl-cert",   "ssl-key",       "ssl-capath",
    "ssl-crl",      "ssl-crlpath", "ssl-cipher", "tls-version",   MYSQL_PUBLIC_KEY_OPTION,
    "default-auth", "plugin-dir",  "compress",   "defaults-file", NULL,
};

/* In the order of MysqlTls. */
static const char *const tls_modes[] = {
    "DISABLED", "PREFERRED", "REQUIRED", "VERIFY_CA", "VERIFY_IDENTITY", NULL,
};

static const char *const tls_files[] = {
    "ssl-ca", "ssl-capath", "ssl-cert", "ssl-key", "ssl-crl", "ssl-crlpath",
};

static const char *const client_groups[] = {
    "client", "client-server", "client-mariadb", "loadline", NULL,
};

bool mysql_login_has_ca(const Endpoint *endpoint)
{
    return endpoint_option(endpoint, "ssl-ca") || endpoint_option(endpoint, "ssl-capath");
}

bool mysql_login_has_crl(const Endpoint *endpoint)
{
    return endpoint_option(endpoint, "ssl-crl") || endpoint_option(endpoint, "ssl-crlpath");
}

static bool has_tls_option(const Endpoint *endpoint)
{
    for (const char *const *name = mysql_login_options; *name; name++)
        if (endpoint_option(endpoint, *name) && !g_str_equal(*name, "ssl-mode") &&
            (g_str_has_prefix(*name, "ssl") || g_str_has_prefix(*name, "tls")))
            return true;
    return false;
}

static void default_option(Endpoint *endpoint, const char *name, const char *value)
{
    if (value && !endpoint_option(endpoint, name))
        g_hash_table_insert(endpoint->options, g_strdup(name), g_strdup(value));
}

static bool is_on(const char *value)
{
    return !value || g_regex_match_simple("^(1|on|true)$", value, G_REGEX_CASELESS, 0);
}

static bool is_switched_on(GHashTable *file, const char *name)
{
    return g_hash_table_contains(file, name) && is_on(g_hash_table_lookup(file, name));
}

static bool drop_prefix(const char **name, const char *prefix)
{
    bool has_it = g_str_has_prefix(*name, prefix);
    *name += has_it ? strlen(prefix) : 0;
    return has_it;
}

/* As for the mariadb client, a later line wins, and a file or cipher for TLS undoes skip-ssl. */
static bool keep_option(void *file, const char *name, const char *value, GError **error)
{
    (void)error;
    drop_prefix(&name, "loose-");
    if (drop_prefix(&name, "skip-") || drop_prefix(&name, "disable-"))
        value = g_str_equal(name, "password") ? "" : is_on(value) ? "0" : "1";
    else
        drop_prefix(&name, "enable-");
    g_hash_table_insert(file, g_strdup(name), g_strdup(value));
    if (g_regex_match_simple("^ssl-(ca|capath|cert|key|crl|crlpath|cipher)$", name, 0, 0))
        g_hash_table_insert(file, g_strdup("ssl"), NULL);
    return true;
}

/* Whether the URL turns TLS on or off, it overrides the option file. */
static void take_tls(Endpoint *endpoint, GHashTable *file)
{
    bool is_url_silent = !endpoint_option(endpoint, "ssl-mode") && !has_tls_option(endpoint);
    const char *mode = g_hash_table_lookup(file, "ssl-mode");
    bool is_off = mode ? g_ascii_strcasecmp(mode, tls_modes[TLS_DISABLED]) == 0
                       : g_hash_table_contains(file, "ssl") && !is_switched_on(file, "ssl");
    if (is_url_silent ? is_off : mysql_login_tls(endpoint) == TLS_DISABLED)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(tls_files); i++)
        default_option(endpoint, tls_files[i], g_hash_table_lookup(file, tls_files[i]));
    default_option(endpoint, "ssl-cipher", g_hash_table_lookup(file, "ssl-cipher"));
    default_option(endpoint, "ssl-mode", is_off ? NULL : mode);
    /* MariaDB's names for the same settings. */
    if (is_switched_on(file, "ssl-verify-server-cert"))
        default_option(endpoint, "ssl-mode", tls_modes[TLS_VERIFY_IDENTITY]);
    if (is_switched_on(file, "ssl") && !mysql_login_has_ca(endpoint))
        default_option(endpoint, "ssl-mode", tls_modes[TLS_REQUIRED]);
    if (mysql_login_tls(endpoint) != TLS_DISABLED)
        default_option(endpoint, "tls-version", g_hash_table_lookup(file, "tls-version"));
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
    const char *path = endpoint_option(endpoint, "defaults-file");
    /* A URL with its own password is complete, and may be for quite another server. */
    if (!path && !endpoint->password && access(usual, R_OK) == 0)
        path = usual;
    if (!path || !*path)
        return true;
    g_autoptr(GHashTable) file = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    if (!option_file_read(path, client_groups, keep_option, file, error))
        return false;

    if (!endpoint->user)
        endpoint->user = g_strdup(g_hash_table_lookup(file, "user"));
    if (!endpoint->password)
        endpoint->password = g_strdup(g_hash_table_lookup(file, "password"));
    default_option(endpoint, MYSQL_PUBLIC_KEY_OPTION,
                   g_hash_table_lookup(file, MYSQL_PUBLIC_KEY_OPTION));
    take_tls(endpoint, file);
    return !endpoint->is_host_implied || endpoint->socket ||
           take_server(endpoint, file, path, error);
}

/* Leaves ssl-mode, if it is there, in its one proper spelling. */
static bool normalise_mode(Endpoint *endpoint, GError **error)
{
    const char *given = endpoint_option(endpoint, "ssl-mode");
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
    for (size_t i = 0; i < G_N_ELEMENTS(tls_files); i++) {
        const char *path = endpoint_option(endpoint, tls_files[i]);
        if (path && access(path, R_OK) != 0)
            return error_usage(error, "cannot read the %s file %s: %s", tls_files[i], path,
                               strerror(errno));
    }
    if (tls == TLS_DISABLED && has_tls_option(endpoint))
        return error_usage(error, "ssl-mode=DISABLED contradicts the other TLS options: drop one");
    if (tls == TLS_VERIFY_CA && !mysql_login_has_ca(endpoint))
        return error_usage(error, "ssl-mode=VERIFY_CA needs the CA's certificate: add ssl-ca=FILE");
    if (mysql_login_has_crl(endpoint) && !mysql_login_has_ca(endpoint) && tls < TLS_VERIFY_CA)
        return error_usage(error,
                           "a revocation list is read only where the server's certificate is "
                           "checked: add ssl-ca=FILE");
    if (endpoint_option(endpoint, "ssl-key") && !endpoint_option(endpoint, "ssl-cert"))
        return error_usage(error, "ssl-key needs its certificate: add ssl-cert=FILE");
    return true;
}

static bool holds_rsa_public_key(const char *path)
{
    BIO *file = BIO_new_file(path, "r");
    unsigned char *bytes = NULL;
    long length = 0;
    if (file)
        PEM_bytes_read_bio(&bytes, &length, NULL, PEM_STRING_PUBLIC, file, NULL, NULL);
    EVP_PKEY *key = bytes ? d2i_PUBKEY(NULL, &(const unsigned char *){bytes}, length) : NULL;
    bool is_rsa = key && EVP_PKEY_base_id(key) == EVP_PKEY_RSA;
    EVP_PKEY_free(key);
    OPENSSL_free(bytes);
    BIO_free(file);
    ERR_clear_error();
    return is_rsa;
}

/* If the library cannot read the file at a login, it takes whatever key the server sends. */
static bool check_public_key(const Endpoint *endpoint, GError **error)
{
    const char *path = endpoint_option(endpoint, MYSQL_PUBLIC_KEY_OPTION);
    if (path && access(path, R_OK) != 0)
        return error_usage(error, "cannot read the " MYSQL_PUBLIC_KEY_OPTION " file %s: %s", path,
                           strerror(errno));
    return !path || (g_file_test(path, G_FILE_TEST_IS_REGULAR) && holds_rsa_public_key(path)) ||
           error_usage(error,
                       MYSQL_PUBLIC_KEY_OPTION "=%s is not a file with an RSA public key in PEM "
                                               "form: give a copy of the server's public_key.pem",
                       path);
}

bool mysql_login_configure(Endpoint *endpoint, GError **error)
{
    if (!normalise_mode(endpoint, error) || !take_option_file(endpoint, error) ||
        !normalise_mode(endpoint, error))
        return false;
    if (!endpoint->password)
        endpoint->password = g_strdup(g_getenv("MYSQL_PWD"));
    const char *const switches[] = {"on", "off", NULL};
    const char *compress = endpoint_option(endpoint, "compress");
    if (compress && !g_strv_contains(switches, compress))
        return error_usage(error, "compress must be on or off, not '%s'", compress);
    return check_tls(endpoint, error) && check_public_key(endpoint, error);
}

MysqlTls mysql_login_tls(const Endpoint *endpoint)
{
    for (MysqlTls tls = TLS_DISABLED; tls_modes[tls]; tls++)
        if (g_strcmp0(endpoint_option(endpoint, "ssl-mode"), tls_modes[tls]) == 0)
            return tls;
    if (mysql_login_has_ca(endpoint))
        return TLS_VERIFY_CA;
    return has_tls_option(endpoint) ? TLS_REQUIRED : TLS_DISABLED;
}

bool mysql_login_compresses(const Endpoint *endpoint)
{
    return g_strcmp0(endpoint_option(endpoint, "compress"), "on") == 0;
}
