#include "redis/tls.h"

#include <hiredis/hiredis.h>
#include <openssl/err.h>
#include <openssl/x509v3.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(SSL_CTX, SSL_CTX_free)

/* Loading the CAs takes milliseconds, so links that name the same files share a context. */
static GHashTable *contexts;
G_LOCK_DEFINE_STATIC(contexts);

static const char *const file_options[] = {"cacert", "cert", "key"};

static const char *option(const Endpoint *endpoint, const char *name)
{
    return g_hash_table_lookup(endpoint->options, name);
}

static char *context_key(const Endpoint *endpoint)
{
    GString *key = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(file_options); i++) {
        const char *path = option(endpoint, file_options[i]);
        g_string_append_printf(key, "%s\n", path ? path : "");
    }
    return g_string_free(key, false);
}

static const char *last_reason(void)
{
    unsigned long code = ERR_get_error();
    ERR_clear_error();
    if (ERR_GET_LIB(code) == ERR_LIB_SYS)
        return strerror(ERR_GET_REASON(code));
    const char *reason = ERR_reason_error_string(code);
    return reason ? reason : "no reason given";
}

static bool load_files(SSL_CTX *context, const Endpoint *endpoint, GError **error)
{
    const char *cacert = option(endpoint, "cacert");
    const char *cert = option(endpoint, "cert");
    const char *key = option(endpoint, "key");
    if (key && !cert)
        return error_usage(error, "the URL has key= without cert=");
    if (!key)
        key = cert;

    /* An empty passphrase keeps OpenSSL from asking for one on the terminal. */
    static char no_passphrase[] = "";
    SSL_CTX_set_default_passwd_cb_userdata(context, no_passphrase);
    if (!cacert)
        SSL_CTX_set_default_verify_paths(context);
    else if (!SSL_CTX_load_verify_locations(context, cacert, NULL))
        return error_usage(error, "cannot load cacert=%s: %s", cacert, last_reason());
    if (cert && !SSL_CTX_use_certificate_chain_file(context, cert))
        return error_usage(error, "cannot load cert=%s: %s", cert, last_reason());
    if (key && !SSL_CTX_use_PrivateKey_file(context, key, SSL_FILETYPE_PEM))
        return error_usage(error, "cannot load an unencrypted key for %s from %s: %s", cert, key,
                           last_reason());
    return true;
}

bool redis_tls_is_wanted(const Endpoint *endpoint)
{
    return g_str_equal(endpoint->scheme, "rediss") || g_str_equal(endpoint->scheme, "valkeys");
}

bool redis_tls_configure(const Endpoint *endpoint, GError **error)
{
    if (!redis_tls_is_wanted(endpoint)) {
        for (size_t i = 0; i < G_N_ELEMENTS(file_options); i++)
            if (option(endpoint, file_options[i]))
                return error_usage(error, "%s= is for TLS: begin the URL with rediss://",
                                   file_options[i]);
        return true;
    }
    if (endpoint->socket)
        return error_usage(error, "Redis has no TLS on a Unix socket: use redis:// with socket=");

    g_autoptr(SSL_CTX) context = SSL_CTX_new(TLS_client_method());
    if (!context)
        return error_failed(error, "cannot set up TLS: %s", last_reason());
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    if (!load_files(context, endpoint, error))
        return false;

    G_LOCK(contexts);
    if (!contexts)
        contexts =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)SSL_CTX_free);
    g_hash_table_replace(contexts, context_key(endpoint), g_steal_pointer(&context));
    G_UNLOCK(contexts);
    return true;
}

SSL *redis_tls_new(const Endpoint *endpoint, const char *name)
{
    g_autofree char *key = context_key(endpoint);
    G_LOCK(contexts);
    SSL *tls = SSL_new(g_hash_table_lookup(contexts, key));
    G_UNLOCK(contexts);
    if (!tls)
        g_error("cannot start a TLS session: %s", last_reason());

    SSL_set_bio(tls, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
    SSL_set_connect_state(tls);
    if (!X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(tls), name)) {
        g_autofree char *announced = g_strdup(name);
        SSL_set_tlsext_host_name(tls, announced);
        SSL_set1_host(tls, name);
    }
    return tls;
}

/* Whether a call that made no progress merely waits for the server. A TLS goodbye counts as that,
 * since the socket's own follows. */
static bool is_waiting(SSL *tls, int result, Link *link)
{
    int problem = SSL_get_error(tls, result);
    if (problem == SSL_ERROR_WANT_READ || problem == SSL_ERROR_ZERO_RETURN)
        return true;

    long verdict = SSL_get_verify_result(tls);
    bool is_refusal = ERR_GET_REASON(ERR_peek_error()) > SSL_AD_REASON_OFFSET;
    const char *reason = last_reason();
    if (verdict != X509_V_OK)
        driver_fail(link, FAULT_FATAL, "tls",
                    "the server's certificate is refused: %s (check cacert= and the host's name)",
                    X509_verify_cert_error_string(verdict));
    else if (is_refusal)
        driver_fail(link, FAULT_FATAL, "tls", "the server refuses TLS: %s (check cert= and key=)",
                    reason);
    else
        driver_fail(link, FAULT_LOST, "tls", "TLS failed: %s", reason);
    return false;
}

bool redis_tls_encrypt(SSL *tls, GString *plain, GString *wire, Link *link)
{
    if (!SSL_is_init_finished(tls)) {
        ERR_clear_error();
        int result = SSL_do_handshake(tls);
        if (result != 1 && !is_waiting(tls, result, link))
            return false;
    }
    if (plain->len && SSL_is_init_finished(tls)) {
        size_t written;
        if (!SSL_write_ex(tls, plain->str, plain->len, &written) && !is_waiting(tls, 0, link))
            return false;
        g_string_truncate(plain, 0);
    }
    char *bytes;
    long length = BIO_get_mem_data(SSL_get_wbio(tls), &bytes);
    if (length > 0) {
        g_string_append_len(wire, bytes, length);
        (void)BIO_reset(SSL_get_wbio(tls));
    }
    return true;
}

bool redis_tls_decrypt(SSL *tls, const char *bytes, size_t length, struct redisReader *reader,
                       Link *link)
{
    /* Another library on this thread may have left errors, which would pass for ours. */
    ERR_clear_error();
    BIO_write(SSL_get_rbio(tls), bytes, (int)length);
    char plain[SSL3_RT_MAX_PLAIN_LENGTH];
    int count;
    while ((count = SSL_read(tls, plain, sizeof plain)) > 0)
        redisReaderFeed(reader, plain, (size_t)count);
    return is_waiting(tls, count, link);
}
