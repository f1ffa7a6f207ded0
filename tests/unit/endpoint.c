#include "endpoint.h"
#include "support/unit.h"

#include <arpa/inet.h>
#include <string.h>
#include <unistd.h>

static Endpoint *parse(const char *url)
{
    g_autoptr(GError) error = NULL;
    Endpoint *endpoint = endpoint_parse(url, &error);
    assert_string_equal(error ? error->message : "", "");
    return endpoint;
}

static void assert_holds(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("'%s' lacks '%s'", text, part);
}

static void test_urls_are_taken_apart_and_put_together(void **state)
{
    (void)state;
    static const struct {
        const char *url, *password, *name, *without_secrets;
    } cases[] = {
        {"mysql://db1", NULL, "db1:3306", "mysql://db1:3306"},
        {"MariaDB://u@db1:1/", NULL, "db1:1", "mariadb://u@db1:1"},
        {"mysql://u:@db1/d", "", "db1:3306", "mysql://u@db1:3306/d"},
        {"mysql://u:a@b:c@db1/d", "a@b:c", "db1:3306", "mysql://u@db1:3306/d"},
        {"mysql://u%40x:%2F%3F%23%25+ é@h/a%20b", "/?#%+ é", "h:3306",
         "mysql://u%40x@h:3306/a%20b"},
        {"mysql://a:1,[::1],[fe80::1%25lo]:3/d", NULL, "a:1,[::1]:3306,[fe80::1%25lo]:3",
         "mysql://a:1,[::1]:3306,[fe80::1%25lo]:3/d"},
        {"mysql://:7", NULL, "localhost:7", "mysql://localhost:7"},
        {"mysql:///d?ssl-mode=required&socket=/run/a%40b", NULL, "/run/a@b",
         "mysql://localhost:3306/d?socket=/run/a%40b&ssl-mode=REQUIRED"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Endpoint) endpoint = parse(cases[i].url);
        g_autofree char *name = endpoint_name(endpoint);
        g_autofree char *safe = endpoint_url(endpoint, false);
        g_autofree char *whole = endpoint_url(endpoint, true);
        g_autoptr(Endpoint) again = parse(whole);
        assert_string_equal(name, cases[i].name);
        assert_string_equal(safe, cases[i].without_secrets);
        assert_int_equal(g_strcmp0(endpoint->password, cases[i].password), 0);
        assert_int_equal(g_strcmp0(again->password, cases[i].password), 0);
    }
}

static void test_a_bad_url_is_explained_without_its_password(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"u:secret@db1", "does not begin with a scheme"},
        {"mysq://u:secret@db1", "did you mean 'mysql'"},
        {"mysql://u:12/secret@db1", "/ as %2F"},
        {"mysql://u:1?secret=x@db1", "an @ comes after"},
        {"mysql://u:secret#@db1", "it holds a #"},
        {"mysql://u:secret%@db1", "two hex digits"},
        {"mysql://u:secret%00@db1", "two hex digits"},
        {"mysql://u:secret/db", "1 to 65535"},
        {"mysql://db1:0", "1 to 65535"},
        {"mysql://db1:65536", "1 to 65535"},
        {"mysql://db1,", "a host must be"},
        {"mysql://::1", "[an IPv6 address]"},
        {"mysql://db1?secret", "OPTION=VALUE"},
        {"mysql://db1?sslmode=require", "did you mean 'ssl-mode'"},
        {"mysql://db1?ssl-mode=require", "did you mean 'REQUIRED'"},
        {"mysql://db1?ssl-mode=VERIFY_CA", "add ssl-ca=FILE"},
        {"mysql://db1?ssl-mode=disabled&ssl-ca=/dev/null", "contradicts"},
        {"mysql://db1?ssl-ca=/absent", "cannot read the ssl-ca file /absent"},
        {"mysql://db1?defaults-file=/absent", "cannot read /absent"},
        {"mysql://db1?compress=maybe", "on or off"},
        {"mysql://?socket=", "needs a path"},
        {"mysql://a,b?socket=/s", "either several hosts or a socket"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(endpoint_parse(cases[i][0], &error));
        assert_int_equal(error_status(error), STATUS_USAGE);
        assert_holds(error->message, cases[i][1]);
        assert_null(strstr(error->message, "secret"));
    }
}

static void test_redaction(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"old=mysql://u:p/@#?@h:1/d", "old=mysql://u:***@h:1/d"},
        {"mysql://u:secret/db", "mysql://u:***"},
        {"u:secret@h", "u:***@h"},
        {"redis://secret@h:1", "redis://***@h:1"},
        {"postgres://h?sslpassword=a&b&sslmode=x", "postgres://h?sslpassword=***&sslmode=x"},
        {"mysql://u@h:1,[::1]:2/d", "mysql://u@h:1,[::1]:2/d"},
        {"sandbox:mysql?cpus=0", "sandbox:mysql?cpus=0"},
        {"ssh root@db1", "ssh root@db1"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *safe = endpoint_redact(cases[i][0]);
        assert_string_equal(safe, cases[i][1]);
    }
}

static void test_the_option_file_fills_what_the_url_leaves_out(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"mysql://", "mysql://me:a%23%20%5Cq@db9:7?ssl-mode=VERIFY_IDENTITY"},
        {"mysql://you@db1?ssl-mode=disabled", "mysql://you:a%23%20%5Cq@db1:3306?ssl-mode=DISABLED"},
        {"mysql://you:own@db1", "mysql://you:own@db1:3306"},
        {"mysql://db1?defaults-file=", "mysql://:variable@db1:3306?defaults-file="},
    };
    g_file_set_contents("more.cnf", "[client-server]\nport=7\n", -1, NULL);
    g_file_set_contents(".my.cnf",
                        "\xef\xbb\xbf# mine\r\n[Client]\r\n user = me # not you\r\n;user=x\r\n"
                        "password='a#\\s\\q'\r\nhost=db9\r\nSSL_verify_server_cert\r\n\r\n"
                        "!include more.cnf\r\n[mysqld]\r\nuser=mysql",
                        -1, NULL);
    g_setenv("MYSQL_PWD", "variable", TRUE);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Endpoint) endpoint = parse(cases[i][0]);
        g_autofree char *url = endpoint_url(endpoint, true);
        assert_string_equal(url, cases[i][1]);
    }

    g_autoptr(GError) error = NULL;
    g_file_set_contents("more.cnf", "!includedir .\n", -1, NULL);
    assert_null(endpoint_parse("mysql://", &error));
    assert_holds(error->message, "is there a loop?");
    g_unsetenv("MYSQL_PWD");
    unlink("more.cnf");
    unlink(".my.cnf");
}

static void test_a_name_resolves_to_the_address_that_listens(void **state)
{
    (void)state;
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(bind(fd, (struct sockaddr *)&address, size) || listen(fd, 1) ||
                         getsockname(fd, (struct sockaddr *)&address, &size),
                     0);
    g_autofree char *url = g_strdup_printf("mysql://localhost:%u,[::1]", ntohs(address.sin_port));
    g_autoptr(Endpoint) endpoint = parse(url);
    assert_true(endpoint_resolve(endpoint, NULL));
    assert_string_equal(endpoint->hosts[0].address, "127.0.0.1");
    assert_string_equal(endpoint->hosts[1].address, "::1");
    close(fd);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_urls_are_taken_apart_and_put_together),
        cmocka_unit_test(test_a_bad_url_is_explained_without_its_password),
        cmocka_unit_test(test_redaction),
        cmocka_unit_test(test_the_option_file_fills_what_the_url_leaves_out),
        cmocka_unit_test(test_a_name_resolves_to_the_address_that_listens),
    };
    /* The cases are MySQL's URLs; 77 tells automake that this build has none. */
    if (!driver_find("mysql", NULL))
        return 77;
    g_autofree char *home = g_dir_make_tmp("loadline-XXXXXX", NULL);
    if (!home || chdir(home) != 0)
        return 1;
    g_setenv("HOME", home, TRUE);
    g_unsetenv("MYSQL_PWD");
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    rmdir(home);
    return failed;
}
