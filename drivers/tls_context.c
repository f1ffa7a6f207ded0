#include "tls_context.h"

#include "base/text.h"

#include <openssl/err.h>
#include <openssl/x509v3.h>
#include <string.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(SSL_CTX, SSL_CTX_free)

const char *tls_last_error(void)
{
    unsigned long code = ERR_get_error();
    ERR_clear_error();
    if (ERR_GET_LIB(code) == ERR_LIB_SYS)
        return strerror(ERR_GET_REASON(code));
    const char *reason = ERR_reason_error_string(code);
    return reason ? reason : "no reason given";
}

const char *tls_refusal(const SSL *session)
{
    long verdict = SSL_get_verify_result(session);
    if (verdict != X509_V_OK && SSL_get_verify_mode(session) != SSL_VERIFY_NONE)
        return X509_verify_cert_error_string(verdict);
    unsigned long code = ERR_peek_error();
    int reason = ERR_GET_LIB(code) == ERR_LIB_SSL ? ERR_GET_REASON(code) : 0;
    /* The reasons past the offset are the alerts that a server sends. */
    bool is_refusal = reason > SSL_AD_REASON_OFFSET || reason == SSL_R_UNSUPPORTED_PROTOCOL ||
                      reason == SSL_R_NO_PROTOCOLS_AVAILABLE ||
                      reason == SSL_R_NO_CIPHERS_AVAILABLE;
    return is_refusal ? tls_last_error() : NULL;
}

static bool load_into_store(SSL_CTX *context, const Endpoint *endpoint, const char *file_option,
                            const char *folder_option, GError **error)
{
    const char *file = endpoint_option(endpoint, file_option);
    const char *folder = endpoint_option(endpoint, folder_option);
    if ((file || folder) && !SSL_CTX_load_verify_locations(context, file, folder))
        return error_usage(error, "cannot load %s=%s: %s", file ? file_option : folder_option,
                           file ? file : folder, tls_last_error());
    return true;
}

static bool load_trust(SSL_CTX *context, const Endpoint *endpoint, const TlsOptions *names,
                       GError **error)
{
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    if (!endpoint_option(endpoint, names->ca) && !endpoint_option(endpoint, names->ca_folder))
        SSL_CTX_set_default_verify_paths(context);
    if (endpoint_option(endpoint, names->crl) || endpoint_option(endpoint, names->crl_folder))
        X509_STORE_set_flags(SSL_CTX_get_cert_store(context),
                             X509_V_FLAG_CRL_CHECK | X509_V_FLAG_CRL_CHECK_ALL);
    return load_into_store(context, endpoint, names->ca, names->ca_folder, error) &&
           load_into_store(context, endpoint, names->crl, names->crl_folder, error);
}

static bool load_identity(SSL_CTX *context, const Endpoint *endpoint, const TlsOptions *names,
                          GError **error)
{
    const char *certificate = endpoint_option(endpoint, names->certificate);
    const char *key = endpoint_option(endpoint, names->key);
    if (!certificate)
        return !key ||
               error_usage(error, "the URL has %s= without %s=", names->key, names->certificate);
    if (!key)
        key = certificate;

    /* An empty passphrase keeps OpenSSL from asking for one on the terminal. */
    static char no_passphrase[] = "";
    SSL_CTX_set_default_passwd_cb_userdata(context, no_passphrase);
    if (!SSL_CTX_use_certificate_chain_file(context, certificate))
        return error_usage(error, "cannot load %s=%s: %s", names->certificate, certificate,
                           tls_last_error());
    if (!SSL_CTX_use_PrivateKey_file(context, key, SSL_FILETYPE_PEM))
        return error_usage(error, "cannot load an unencrypted key for %s from %s: %s", certificate,
                           key, tls_last_error());
    return true;
}

/* OpenSSL keeps one list for TLS 1.3 and one for earlier versions. Each takes the names that it
 * knows, and keeps its default if there are none. Those versions are then ruled out. */
static bool choose_ciphers(SSL_CTX *context, const char *name, const char *list, GError **error)
{
    if (!list)
        return true;
    bool has_new = *list && SSL_CTX_set_ciphersuites(context, list);
    bool has_old = SSL_CTX_set_cipher_list(context, list);
    ERR_clear_error();
    if (!has_new && !has_old)
        return error_usage(error, "%s=%s names no cipher that OpenSSL knows", name, list);
    long min = has_old ? SSL_CTX_get_min_proto_version(context) : TLS1_3_VERSION;
    long max = SSL_CTX_get_max_proto_version(context);
    max = MIN(max ? max : TLS1_3_VERSION, has_new ? TLS1_3_VERSION : TLS1_2_VERSION);
    SSL_CTX_set_min_proto_version(context, min);
    SSL_CTX_set_max_proto_version(context, max);
    return min <= max ||
           error_usage(error, "%s=%s names no cipher of the TLS versions that are allowed", name,
                       list);
}

static bool choose_versions(SSL_CTX *context, const char *name, const char *list, GError **error)
{
    static const char *const names[] = {"TLSv1", "TLSv1.0", "TLSv1.1", "TLSv1.2", "TLSv1.3", NULL};
    static const int versions[] = {TLS1_VERSION, TLS1_VERSION, TLS1_1_VERSION, TLS1_2_VERSION,
                                   TLS1_3_VERSION};
    int min = list && *list ? TLS1_3_VERSION : TLS1_2_VERSION;
    int max = 0;
    g_auto(GStrv) words = g_strsplit(list ? list : "", ",", -1);
    for (char **word = words; *word; word++) {
        size_t i = 0;
        while (names[i] && g_ascii_strcasecmp(names[i], g_strstrip(*word)) != 0)
            i++;
        if (!names[i])
            return text_unknown(error, name, *word, names);
        min = MIN(min, versions[i]);
        max = MAX(max, versions[i]);
    }
    SSL_CTX_set_min_proto_version(context, min);
    SSL_CTX_set_max_proto_version(context, max);
    return true;
}

bool tls_configure(Endpoint *endpoint, const TlsOptions *options, TlsCheck check, GError **error)
{
    g_autoptr(SSL_CTX) context = SSL_CTX_new(TLS_client_method());
    if (!context)
        return error_failed(error, "cannot set up TLS: %s", tls_last_error());
    if ((check != TLS_CHECK_NOTHING && !load_trust(context, endpoint, options, error)) ||
        !load_identity(context, endpoint, options, error) ||
        !choose_versions(context, options->versions, endpoint_option(endpoint, options->versions),
                         error) ||
        !choose_ciphers(context, options->ciphers, endpoint_option(endpoint, options->ciphers),
                        error))
        return false;
    SSL_CTX_free(endpoint->tls);
    endpoint->tls = g_steal_pointer(&context);
    return true;
}

SSL *tls_session_new(const Endpoint *endpoint, const char *name, TlsCheck check)
{
    SSL *session = SSL_new(endpoint->tls);
    if (!session)
        g_error("cannot start a TLS session: %s", tls_last_error());
    SSL_set_connect_state(session);
    if (!g_hostname_is_ip_address(name)) {
        g_autofree char *announced = g_strdup(name);
        SSL_set_tlsext_host_name(session, announced);
    }
    if (check == TLS_CHECK_NAME && !X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), name) &&
        !SSL_set1_host(session, name))
        g_error("cannot check the name %s: %s", name, tls_last_error());
    return session;
}
