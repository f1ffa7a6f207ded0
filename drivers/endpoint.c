#include "endpoint.h"

#include "base/strv.h"
#include "base/text.h"

#include <errno.h>
#include <netdb.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define URL_FORM "SCHEME://[USER[:PASSWORD]@]HOST[:PORT][/DATABASE][?OPTION=VALUE&...]"

enum { KNOCK_TIMEOUT_MS = 2000 };

/* Quotes nothing: in a URL that is cut in the wrong places, any part may be the password. */
static bool refuse(GError **error, const char *problem)
{
    return error_usage(error,
                       "bad URL: %s. The form is " URL_FORM ". In a password or other value, write "
                       "@ as %%40, / as %%2F, ? as %%3F, # as %%23, & as %%26 and %% as %%25",
                       problem);
}

/* Ends `text` at the first `mark`, and returns what followed it, or NULL. */
static char *cut(char *text, char mark)
{
    char *found = strchr(text, mark);
    if (!found)
        return NULL;
    *found = '\0';
    return found + 1;
}

/* What is missing or empty leaves the field NULL. */
static bool decode(const char *text, char **field, GError **error)
{
    if (!text || !*text)
        return true;
    *field = g_uri_unescape_string(text, NULL);
    return *field || refuse(error, "a % is not followed by the two hex digits of a character");
}

/* GUri takes one host, so it is given each in turn. */
static bool parse_hosts(Endpoint *endpoint, const char *list, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(*list ? list : "localhost", ",", -1);
    endpoint->is_host_implied = !*list;
    endpoint->hosts = g_new0(EndpointHost, g_strv_length(parts));
    for (char **part = parts; *part; part++) {
        EndpointHost *host = &endpoint->hosts[endpoint->host_count++];
        g_autofree char *url = g_strconcat("x://", **part == ':' ? "localhost" : "", *part, NULL);
        int port;
        if (!g_uri_split_network(url, G_URI_FLAGS_NONE, NULL, &host->name, &port, NULL) ||
            port == 0 || !*host->name)
            return refuse(error, "a host must be a name, an IPv4 address or [an IPv6 address], and "
                                 "its port a number from 1 to 65535");
        host->port = port < 0 ? endpoint->driver->default_port : (uint16_t)port;
    }
    return true;
}

static bool parse_options(Endpoint *endpoint, const char *query, GError **error)
{
    endpoint->options = g_uri_parse_params(query ? query : "", -1, "&", G_URI_PARAMS_NONE, NULL);
    if (!endpoint->options)
        return refuse(error, "what follows the ? is not a list of OPTION=VALUE");

    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, "socket");
    strv_add_all(builder, endpoint->driver->url_options);
    g_auto(GStrv) known = g_strv_builder_end(builder);
    g_autofree const char **names =
        (const char **)g_hash_table_get_keys_as_array(endpoint->options, NULL);
    for (const char **name = names; *name; name++)
        if (!g_strv_contains((const char *const *)known, *name))
            return text_unknown(error, "URL option", *name, (const char *const *)known);

    endpoint->socket = g_strdup(endpoint_option(endpoint, "socket"));
    g_hash_table_remove(endpoint->options, "socket");
    if (!endpoint->socket)
        return true;
    size_t longest = sizeof((struct sockaddr_un){0}).sun_path - 1;
    if (!*endpoint->socket || strlen(endpoint->socket) > longest)
        return error_usage(error, "bad URL: socket= needs a path of 1 to %zu bytes", longest);
    if (endpoint->host_count > 1)
        return error_usage(error, "bad URL: give either several hosts or a socket");
    return true;
}

static bool parse_parts(Endpoint *endpoint, char *url, GError **error)
{
    endpoint->scheme = g_strdup(g_uri_peek_scheme(url));
    if (!endpoint->scheme || !g_str_has_prefix(url + strlen(endpoint->scheme), "://"))
        return refuse(error, "it does not begin with a scheme such as mysql://");
    endpoint->driver = driver_find(endpoint->scheme, error);
    if (!endpoint->driver)
        return false;

    char *hosts = url + strlen(endpoint->scheme) + strlen("://");
    if (strchr(hosts, '#'))
        return refuse(error, "it holds a #");
    if (strchr(hosts + strcspn(hosts, "/?"), '@'))
        return refuse(error, "an @ comes after a / or a ?");
    const char *query = cut(hosts, '?');
    const char *database = cut(hosts, '/');
    char *at = strrchr(hosts, '@');
    if (at) {
        char *user = hosts;
        *at = '\0';
        hosts = at + 1;
        const char *password = cut(user, ':');
        if (!decode(password, &endpoint->password, error) || !decode(user, &endpoint->user, error))
            return false;
        /* An empty one is given too, and keeps password files out of it. */
        if (password && !*password)
            endpoint->password = g_strdup("");
        endpoint->has_password_in_url = password != NULL;
    }
    return parse_hosts(endpoint, hosts, error) && decode(database, &endpoint->database, error) &&
           parse_options(endpoint, query, error);
}

Endpoint *endpoint_parse(const char *url, GError **error)
{
    g_autoptr(Endpoint) endpoint = g_new0(Endpoint, 1);
    g_autofree char *copy = g_strdup(url);
    if (!parse_parts(endpoint, copy, error) || !endpoint->driver->configure(endpoint, error))
        return NULL;
    return g_steal_pointer(&endpoint);
}

void endpoint_free(Endpoint *endpoint)
{
    if (!endpoint)
        return;
    if (endpoint->shared)
        endpoint->free_shared(endpoint->shared);
    for (size_t i = 0; i < endpoint->host_count; i++) {
        g_free(endpoint->hosts[i].name);
        g_free(endpoint->hosts[i].address);
    }
    g_free(endpoint->hosts);
    g_free(endpoint->scheme);
    g_free(endpoint->user);
    g_free(endpoint->password);
    g_free(endpoint->database);
    g_free(endpoint->socket);
    if (endpoint->options)
        g_hash_table_unref(endpoint->options);
    SSL_CTX_free(endpoint->tls);
    g_free(endpoint);
}

Endpoint endpoint_one_host(const Endpoint *endpoint, size_t host)
{
    g_assert(host < endpoint->host_count);
    Endpoint one = *endpoint;
    one.hosts += host;
    one.host_count = 1;
    return one;
}

const char *endpoint_option(const Endpoint *endpoint, const char *name)
{
    return name ? g_hash_table_lookup(endpoint->options, name) : NULL;
}

static bool is_listening(const struct addrinfo *address)
{
    int fd = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return false;
    struct pollfd watch = {.fd = fd, .events = POLLOUT};
    bool answered =
        (connect(fd, address->ai_addr, address->ai_addrlen) == 0 || errno == EINPROGRESS) &&
        poll(&watch, 1, KNOCK_TIMEOUT_MS) == 1 && !(watch.revents & POLLERR);
    close(fd);
    return answered;
}

static bool resolve_host(EndpointHost *host, GError **error)
{
    g_autofree char *port = g_strdup_printf("%u", host->port);
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *addresses;
    char numeric[NI_MAXHOST];
    int problem = getaddrinfo(host->name, port, &hints, &addresses);
    if (!problem) {
        /* A server often listens on only one of a name's addresses, as with localhost. */
        const struct addrinfo *chosen = addresses;
        while (chosen->ai_next && !is_listening(chosen))
            chosen = chosen->ai_next;
        problem = getnameinfo(chosen->ai_addr, chosen->ai_addrlen, numeric, sizeof numeric, NULL, 0,
                              NI_NUMERICHOST);
        freeaddrinfo(addresses);
    }
    if (problem)
        return error_failed(error, "cannot find the host %s: %s: check its name in the URL",
                            host->name, gai_strerror(problem));
    host->address = g_strdup(numeric);
    return true;
}

bool endpoint_resolve(Endpoint *endpoint, GError **error)
{
    for (size_t i = 0; i < endpoint->host_count && !endpoint->socket; i++)
        if (!endpoint->hosts[i].address && !resolve_host(&endpoint->hosts[i], error))
            return false;
    return true;
}

static void append_hosts(GString *text, const Endpoint *endpoint)
{
    for (size_t i = 0; i < endpoint->host_count; i++) {
        const EndpointHost *host = &endpoint->hosts[i];
        g_autofree char *name = g_uri_escape_string(host->name, ":", TRUE);
        g_string_append_printf(text, strchr(name, ':') ? "%s[%s]:%u" : "%s%s:%u", i ? "," : "",
                               name, host->port);
    }
}

bool endpoint_is_local_address(const char *address)
{
    return !address || g_str_has_prefix(address, "127.") || g_str_equal(address, "::1");
}

char *endpoint_name(const Endpoint *endpoint)
{
    GString *name = g_string_new(endpoint->socket);
    if (!endpoint->socket)
        append_hosts(name, endpoint);
    return g_string_free(name, FALSE);
}

static void append_part(GString *url, const char *before, const char *part, const char *allowed)
{
    if (!part)
        return;
    g_string_append(url, before);
    g_string_append_uri_escaped(url, part, allowed, TRUE);
}

char *endpoint_url(const Endpoint *endpoint, bool with_secrets)
{
    GString *url = g_string_new(endpoint->scheme);
    const char *password = with_secrets ? endpoint->password : NULL;
    g_string_append(url, "://");
    append_part(url, "", endpoint->user, NULL);
    append_part(url, ":", password, NULL);
    if (endpoint->user || password)
        g_string_append_c(url, '@');
    append_hosts(url, endpoint);
    append_part(url, "/", endpoint->database, NULL);

    size_t query = url->len;
    append_part(url, "?socket=", endpoint->socket, "/");
    for (const char *const *name = endpoint->driver->url_options; *name; name++) {
        const char *value = endpoint_option(endpoint, *name);
        if (value && (with_secrets || !strstr(*name, "password"))) {
            append_part(url, url->len == query ? "?" : "&", *name, NULL);
            append_part(url, "=", value, "/");
        }
    }
    return g_string_free(url, FALSE);
}

char *endpoint_redact(const char *text)
{
    /* Each matches only the secret, which begins at \K. Each needs a : or a =. */
    static const char *const secrets[] = {
        "[?&]\\w*password=\\K(?:(?!&[\\w-]+=).)+",    /* an option */
        "^(?>.*?://|)[^:]*:\\K.+(?=@)",               /* USER:PASSWORD@, whatever it holds */
        "(?:redis|valkey)s?://\\K[^:]+(?=@)",         /* as redis-cli reads a lone word */
        "://[^:@/\\[]*:\\K(?!\\d*(?:[,/?]|$))[^@]+$", /* the same with the host forgotten */
    };
    char *safe = g_utf8_make_valid(text, -1);
    for (size_t i = 0; i < G_N_ELEMENTS(secrets) && strpbrk(text, ":="); i++) {
        g_autoptr(GRegex) regex =
            g_regex_new(secrets[i], G_REGEX_CASELESS | G_REGEX_DOTALL, 0, NULL);
        g_autofree char *before = safe;
        safe = g_regex_replace_literal(regex, before, -1, 0, "***", 0, NULL);
        if (!safe)
            return g_strdup("***");
    }
    return safe;
}
