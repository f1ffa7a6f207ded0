#include "mysql/link.h"

#include <errmsg.h>
#include <string.h>

#define CHECK_LOGIN                                                                                \
    "check the user and the password, which come from the URL, ~/.my.cnf or MYSQL_PWD"

#define KEEP_THE_KEY                                                                               \
    "give the table a primary key; the sbtest tables have one with -D secondary=off"

/* By number, as each library's header names only its own server's. */
static const struct {
    unsigned code;
    FaultClass class;
    const char *advice;
} known[] = {
    {1213, FAULT_CONFLICT}, /* deadlock */
    {1205, FAULT_CONFLICT}, /* lock wait timed out */
    {3572, FAULT_CONFLICT}, /* a row is locked, and NOWAIT was given */
    {1020, FAULT_CONFLICT}, /* the row has changed since it was read */
    {3101, FAULT_CONFLICT}, /* rolled back by group replication */
    {1062, FAULT_DUPLICATE},
    {1586, FAULT_DUPLICATE},
    {1022, FAULT_DUPLICATE},
    {1053, FAULT_LOST},        /* shutting down */
    {1317, FAULT_LOST},        /* interrupted, as a killed connection's statement is */
    {1927, FAULT_LOST},        /* killed */
    {4031, FAULT_LOST},        /* idle for too long */
    {1047, FAULT_UNAVAILABLE}, /* a Galera node that is not ready */
    {1836, FAULT_READ_ONLY},
    {1040, FAULT_CAPACITY, "raise max_connections or lower --threads"},
    {1135, FAULT_CAPACITY, "raise the server's limit on processes or lower --threads"},
    {1203, FAULT_CAPACITY, "raise max_user_connections or lower --threads"},
    {1226, FAULT_CAPACITY, "raise that limit with ALTER USER"},
    {1461, FAULT_CAPACITY, "raise max_prepared_stmt_count or use --protocol text"},
    {1045, FAULT_FATAL, CHECK_LOGIN},
    {1698, FAULT_FATAL, CHECK_LOGIN},
    {1046, FAULT_FATAL, "name one in the URL, as in mysql://HOST/sbtest"},
    {1049, FAULT_FATAL, "make it with CREATE DATABASE, or name another in the URL"},
    {1173, FAULT_FATAL, "turn innodb_force_primary_key off, or " KEEP_THE_KEY},
    {3750, FAULT_FATAL, "turn sql_require_primary_key off, or " KEEP_THE_KEY},
    {1153, FAULT_FATAL, "raise max_allowed_packet"},
    {3159, FAULT_FATAL, "add ssl-mode=REQUIRED to the URL"},
};

enum { ACCESS_DENIED = 1045 };
enum { FIRST_NETWORK_ERROR = 1154, LAST_NETWORK_ERROR = 1161, PREVENTED_BY_OPTION = 1290 };

/* One code stands both for a refused certificate and for a server that died in the handshake. */
static bool is_hang_up(const char *message)
{
    return g_regex_match_simple("\\beof\\b|reset by peer|broken pipe|timed out|success", message,
                                G_REGEX_CASELESS, 0);
}

static FaultClass classify_own(const MysqlLink *link, unsigned code, const char *message)
{
    /* After an error of the library's own, nothing more on that connection can be trusted. */
    if (link->call != CALL_CONNECT)
        return FAULT_LOST;
    switch (code) {
    case CR_CONNECTION_ERROR:
    case CR_CONN_HOST_ERROR:
    case CR_SERVER_GONE_ERROR:
    case CR_SERVER_LOST:
    case CR_SERVER_LOST_EXTENDED:
        return FAULT_LOST;
    case CR_SSL_CONNECTION_ERROR:
        return is_hang_up(message) ? FAULT_LOST : FAULT_FATAL;
    default:
        return FAULT_FATAL;
    }
}

static FaultClass classify(const MysqlLink *link, unsigned code, const char *message,
                           const char **advice)
{
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
        if (known[i].code == code) {
            *advice = known[i].advice;
            return known[i].class;
        }
    }
    if (code == PREVENTED_BY_OPTION && strstr(message, "read-only"))
        return FAULT_READ_ONLY;
    if (code >= FIRST_NETWORK_ERROR && code <= LAST_NETWORK_ERROR)
        return FAULT_LOST;
    /* Connector/C has a second range from 5000, and garbage can leave no code at all. */
    if (code == 0 || code / 1000 == CR_MIN_ERROR / 1000 || code / 1000 == 5)
        return classify_own(link, code, message);
    return FAULT_FATAL;
}

Step mysql_fault_report(MysqlLink *link)
{
    if (link->was_refused_tls)
        return driver_fail(&link->base, FAULT_FATAL, "tls",
                           "the server does not offer TLS, which ssl-mode asks for: give the "
                           "server a certificate");

    if (link->wire.was_refused)
        return mysql_fault_report_code(link, CR_SSL_CONNECTION_ERROR, link->wire.problem);

    /* An error in the middle of a statement's rows is recorded only on the connection. */
    bool is_on_statement = link->statement && mysql_stmt_errno(link->statement);
    unsigned code = is_on_statement ? mysql_stmt_errno(link->statement) : mysql_errno(&link->mysql);
    const char *message =
        is_on_statement ? mysql_stmt_error(link->statement) : mysql_error(&link->mysql);
    return mysql_fault_report_code(link, code, message);
}

Step mysql_fault_report_code(MysqlLink *link, unsigned code, const char *message)
{
    const char *advice = NULL;
    FaultClass class = classify(link, code, message, &advice);
    if (code == CR_SSL_CONNECTION_ERROR && class == FAULT_FATAL)
        advice = "check the server's certificate against ssl-mode, ssl-ca and the URL's host";
    /* To the server, a password that was encrypted for another server is a wrong password. */
    if (code == ACCESS_DENIED && endpoint_option(link->endpoint, MYSQL_PUBLIC_KEY_OPTION))
        advice = CHECK_LOGIN ", and that " MYSQL_PUBLIC_KEY_OPTION " is this server's key";

    char digits[16];
    g_snprintf(digits, sizeof digits, "%u", code);
    return driver_fail(&link->base, class, digits, "%s (error %s)%s%s",
                       *message ? message : "the reply is not in MySQL's protocol", digits,
                       advice ? ": " : "", advice ? advice : "");
}
