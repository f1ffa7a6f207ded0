/* Who logs in, and how safely: the URL's options, an option file and MYSQL_PWD. */
#pragma once

#include "endpoint.h"

typedef enum {
    TLS_DISABLED,
    TLS_PREFERRED,
    TLS_REQUIRED,
    TLS_VERIFY_CA,
    TLS_VERIFY_IDENTITY,
} MysqlTls;

#define MYSQL_PUBLIC_KEY_OPTION "server-public-key-path"

extern const char *const mysql_login_options[];

bool mysql_login_configure(Endpoint *endpoint, GError **error);

/* These are of an endpoint that has been configured. */
MysqlTls mysql_login_tls(const Endpoint *endpoint);
bool mysql_login_has_ca(const Endpoint *endpoint);
bool mysql_login_has_crl(const Endpoint *endpoint);
bool mysql_login_compresses(const Endpoint *endpoint);
