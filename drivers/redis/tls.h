/* TLS for rediss://, as a filter between buffers: it never touches the socket. OpenSSL is used
 * directly, since hiredis 0.14 has no TLS and many builds of 1.x leave it out. */
#pragma once

#include "endpoint.h"
#include "frames.h"

#include <openssl/ssl.h>

bool redis_tls_is_wanted(const Endpoint *endpoint);

/* Checks the URL's TLS options and loads the files that they name. */
bool redis_tls_configure(Endpoint *endpoint, GError **error);

/* A session, for SSL_free(), that accepts only a certificate for `name`. The endpoint has been
 * configured. */
SSL *redis_tls_new(const Endpoint *endpoint, const char *name);

/* Appends what is to be sent to `wire`, and empties `plain` once the handshake is over. This and
 * the next fill in link->fault when they fail. */
bool redis_tls_encrypt(SSL *tls, GString *plain, GString *wire, Link *link);

/* Decrypts bytes from the socket into `plain`, and points `input` at the result. */
bool redis_tls_decrypt(SSL *tls, FrameInput *input, GString *plain, Link *link);
