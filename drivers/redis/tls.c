#include "redis/node.h"

#include "tls_context.h"

#include <openssl/err.h>

static const char *const file_options[] = {"cacert", "cert", "key"};

bool redis_tls_is_wanted(const Endpoint *endpoint)
{
    return g_str_equal(endpoint->scheme, "rediss") || g_str_equal(endpoint->scheme, "valkeys");
}

bool redis_tls_configure(Endpoint *endpoint, GError **error)
{
    if (!redis_tls_is_wanted(endpoint)) {
        for (size_t i = 0; i < G_N_ELEMENTS(file_options); i++)
            if (g_hash_table_contains(endpoint->options, file_options[i]))
                return error_usage(error, "%s= is for TLS: begin the URL with rediss://",
                                   file_options[i]);
        return true;
    }
    if (endpoint->socket)
        return error_usage(error, "Redis has no TLS on a Unix socket: use redis:// with socket=");
    static const TlsOptions options = {.ca = "cacert", .certificate = "cert", .key = "key"};
    return tls_configure(endpoint, &options, TLS_CHECK_NAME, error);
}

SSL *redis_tls_new(const Endpoint *endpoint, const char *name)
{
    SSL *tls = tls_session_new(endpoint, name, TLS_CHECK_NAME);
    SSL_set_bio(tls, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
    return tls;
}

/* Whether a call that made no progress merely waits for the server. A TLS goodbye counts as that,
 * since the socket's own follows. */
static bool is_waiting(SSL *tls, int result, Link *link)
{
    int problem = SSL_get_error(tls, result);
    if (problem == SSL_ERROR_WANT_READ || problem == SSL_ERROR_ZERO_RETURN)
        return true;

    const char *refusal = tls_refusal(tls);
    if (!refusal)
        driver_fail(link, FAULT_LOST, "tls", "TLS failed: %s", tls_last_error());
    else if (SSL_get_verify_result(tls) != X509_V_OK)
        driver_fail(link, FAULT_FATAL, "tls",
                    "the server's certificate is refused: %s (check cacert= and the host's name)",
                    refusal);
    else
        driver_fail(link, FAULT_FATAL, "tls", "the server refuses TLS: %s (check cert= and key=)",
                    refusal);
    ERR_clear_error();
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

bool redis_tls_decrypt(SSL *tls, FrameInput *input, GString *plain, Link *link)
{
    /* Another library on this thread may have left errors, which would pass for ours. */
    ERR_clear_error();
    BIO_write(SSL_get_rbio(tls), input->next, (int)(input->end - input->next));
    g_string_truncate(plain, 0);
    char record[SSL3_RT_MAX_PLAIN_LENGTH];
    int count;
    while ((count = SSL_read(tls, record, sizeof record)) > 0)
        g_string_append_len(plain, record, count);
    *input = (FrameInput){(uint8_t *)plain->str, (uint8_t *)plain->str + plain->len};
    return is_waiting(tls, count, link);
}
