/* The drivers' own readers, on replies cut into reads of every size. */
#include "support/replies.h"
#include "config.h"
#include "support/unit.h"

#include <glib.h>

#if defined(WITH_MYSQL) && defined(WITH_PGSQL) && defined(WITH_REDIS)

typedef struct {
    const char *bytes;
    size_t length;
    const char *found;
} Case;

#define CASE(bytes, found)                                                                         \
    {                                                                                              \
        bytes, sizeof(bytes) - 1, found                                                            \
    }

static void check(char *(*read)(const uint8_t *, size_t, size_t), const Case *cases, size_t count)
{
    for (const Case *each = cases; each < cases + count; each++) {
        for (size_t piece = 1; piece <= each->length; piece++) {
            g_autofree char *found = read((const uint8_t *)each->bytes, each->length, piece);
            assert_string_equal(found, each->found);
        }
    }
}

static void test_mysql(void **state)
{
    (void)state;
    static const Case cases[] = {
        CASE("\x09\0\0\1\0\xfc\x2c\1\0\3\0\0\0", "done 300 3"),
        /* One column, and the rows "" and NULL. */
        CASE(
            "\1\0\0\1\1\4\0\0\2\3def\5\0\0\3\xfe\0\0\2\0\1\0\0\4\0\1\0\0\5\xfb\5\0\0\6\xfe\0\0\2\0",
            "done 2 2"),
        /* No columns are described, and the row begins like an end. */
        CASE("\2\0\0\1\1\0\5\0\0\2\xfe\0\0\2\0\x09\0\0\3\xfe\0\0\0\0\0\0\0\0\5\0\0\4\xfe\0\0\2\0",
             "done 1 2"),
        /* Two results, with a progress report between them. */
        CASE("\7\0\0\1\0\1\0\x0a\0\0\0\3\0\0\2\xff\xff\xff\7\0\0\3\0\2\0\2\0\0\0", "done 3 2"),
        CASE("\x0b\0\0\0\xff\xbd\4#40001no", "error 1213 no"),
        CASE("\7\0\0\1\0\1\0\x0a\0\0\0", "more"),
        CASE("\7\0\0\2\0\0\0\2\0\0\0", "invalid"),
        CASE("\3\0\0\1\0\xfe\0", "invalid"),
        CASE("\2\0\0\1\xfbx", "invalid"),
    };
    check(replies_read_mysql, cases, G_N_ELEMENTS(cases));
}

static void test_pgsql(void **state)
{
    (void)state;
    static const Case cases[] = {
        CASE("2\0\0\0\4D\0\0\0\6\0\0D\0\0\0\6\0\0C\0\0\0\x0dSELECT 2\0Z\0\0\0\5I", "done 2 I"),
        CASE("C\0\0\0\x10INSERT 0 17\0N\0\0\0\5\0Z\0\0\0\5T", "done 17 T"),
        CASE("E\0\0\0\x10"
             "C40P01\0Mno\0\0Z\0\0\0\5E",
             "error 40P01 no"),
        /* Half of a notification follows the reply. */
        CASE("I\0\0\0\4Z\0\0\0\5IA\0\0\0\x09", "more"),
        CASE("C\0\0\0\3", "invalid"),
        CASE("?\0\0\0\4", "invalid"),
        CASE("Z\0\0\0\4", "invalid"),
    };
    check(replies_read_pgsql, cases, G_N_ELEMENTS(cases));
}

static void test_redis(void **state)
{
    (void)state;
    static const Case cases[] = {
        CASE("+OK\r\n:-9223372036854775808\r\n$0\r\n\r\n$4\r\n\r\n\0\n\r\n", "1; 1; 1; 1; done"),
        CASE("$-1\r\n*-1\r\n*0\r\n*1\r\n$-1\r\n", "0 nil; 0 nil; 0; 0; done"),
        CASE("*3\r\n*2\r\n:1\r\n$2\r\nab\r\n*0\r\n+x\r\n", "3; done"),
        /* As from an EXEC that ran in part. */
        CASE("*3\r\n-ERR first\r\n:1\r\n-ERR second\r\n+OK\r\n", "1 error ERR first; 1; done"),
        CASE("$-1\r\n$10\r\n0123456789\r\n$00001\r\na\r\n$-1\r\n", "0 nil; 1; 1; 0 nil; done"),
        CASE("*2\r\n$1\r\na\r\n", "more"),
        CASE("$3\r\nabc\r", "more"),
        CASE("+OK\r\nHTTP", "1; invalid"),
        CASE("+OK\n", "invalid"),
        CASE("\r\n", "invalid"),
        CASE("$\r\n", "invalid"),
        CASE("$\r\n\r\n+OK\r\n", "invalid"),
        CASE("$1x\r\na\r\n", "invalid"),
        CASE("$2\nab\r\n+OK\r\n", "invalid"),
        CASE("$-2\r\n", "invalid"),
        CASE(":1x\r\n", "invalid"),
        CASE("$1073741825\r\n", "invalid"),
        CASE("*18446744073709551617\r\n", "invalid"),
    };
    check(replies_read_redis, cases, G_N_ELEMENTS(cases));

    g_autofree char *words = g_strnfill(1500, 'x');
    g_autofree char *reply = g_strdup_printf("-%s\r\n+%s\r\n", words, words);
    g_autofree char *found = g_strdup_printf("0 error %.999s; 1; done", words);
    check(replies_read_redis, &(Case){reply, strlen(reply), found}, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_mysql), cmocka_unit_test(test_pgsql),
                                       cmocka_unit_test(test_redis)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#else

int main(void)
{
    return 77; /* Automake's status for a test that does not apply. */
}

#endif
