#include "compat/address.h"

#include <string.h>

static void append_part(GString *url, const char *before, const char *part)
{
    if (!part)
        return;
    g_string_append(url, before);
    g_string_append_uri_escaped(url, part, NULL, FALSE);
}

char *address_url(const Address *address)
{
    GString *url = g_string_new(address->scheme);
    append_part(url, "://", address->user ? address->user : "");
    append_part(url, ":", address->password);

    g_auto(GStrv) hosts = g_strsplit(*address->hosts ? address->hosts : "localhost", ",", -1);
    g_auto(GStrv) ports = g_strsplit(*address->ports ? address->ports : " ", ",", -1);
    char separator = '@';
    for (char **host = hosts; *host; host++) {
        for (char **port = ports; *port; port++) {
            g_autofree char *name = g_uri_escape_string(g_strstrip(*host), ":", TRUE);
            g_string_append_printf(url, strchr(name, ':') ? "%c[%s]" : "%c%s", separator, name);
            append_part(url, ":", g_strstrip(*port));
            separator = ',';
        }
    }
    append_part(url, "/", address->database);

    const char *before = "?";
    const char *name;
    json_t *value;
    json_object_foreach (address->options, name, value) {
        append_part(url, before, name);
        append_part(url, "=", json_string_value(value));
        before = "&";
    }
    return g_string_free(url, FALSE);
}

const char *address_mysql_socket(void)
{
    /* Debian's, Red Hat's and the vendors' own builds. */
    static const char *const usual[] = {"/run/mysqld/mysqld.sock", "/var/lib/mysql/mysql.sock",
                                        "/tmp/mysql.sock"};
    const char *chosen = g_getenv("MYSQL_UNIX_PORT");
    for (size_t i = 0; !chosen && i < G_N_ELEMENTS(usual); i++)
        if (g_file_test(usual[i], G_FILE_TEST_EXISTS))
            chosen = usual[i];
    return chosen ? chosen : usual[0];
}
