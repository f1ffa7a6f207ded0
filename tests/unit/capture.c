/* Logs, and what their scenarios send. tests/cli/capture.bats has the real servers. */
#include "capture/capture.h"
#include "support/rehearsal.h"
#include "support/unit.h"

#include <glib/gstdio.h>

typedef struct {
    Traffic *traffic;
    Capture *capture;
    char *text; /* of the scenario */
    char *sent; /* by 200 transactions */
} Trial;

static void trial_clear(Trial *trial)
{
    capture_free(trial->capture);
    traffic_free(trial->traffic);
    g_free(trial->text);
    g_free(trial->sent);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trial, trial_clear)

static Trial try_log(const char *log, uint64_t rows)
{
    static const char *const drivers[] = {"mysql", "pgsql", "redis"};
    g_autofree char *folder = g_dir_make_tmp("capture-XXXXXX", NULL);
    g_autofree char *path = g_build_filename(folder, "file", NULL);
    Trial trial = {traffic_new(rows, 1)};
    trial.traffic->keeps_writes = true;
    assert_true(g_file_set_contents_full(path, log, -1, 0, 0600, NULL));
    assert_true(log_read(&trial.traffic->log, path, NULL));
    assert_non_null(trial.capture = capture_new(trial.traffic, NULL));
    assert_true(capture_write(trial.capture, trial.traffic, path, (char *[]){NULL}, true, NULL));
    assert_true(g_file_get_contents(path, &trial.text, NULL, NULL));
    g_autoptr(Rehearsal) rehearsal =
        rehearsal_new((Casting){NULL, path, drivers[trial.traffic->log.format->server]});
    trial.sent = g_strdup(rehearsal_print(rehearsal, 200));

    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    for (const char *name; (name = g_dir_read_name(files));) {
        g_autofree char *file = g_build_filename(folder, name, NULL);
        g_unlink(file);
    }
    g_rmdir(folder);
    return trial;
}

static void each_format_gives_its_statements(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][4] = {
        {"mysql-general.log mysql-slow.log mariadb-general.log mariadb-slow.log",
         "WHERE id IN (11, 12, 13) AND email <> 'it''s';", "WHERE id IN (-14) AND email <> 'b\nc';",
         "NULL, 20);\nCOMMIT;"},
        {"pgsql.log pgsql.csv pgsql.json", "WHERE email = 'it''s, $2 = ''x''';",
         "/ 2::numeric FROM orders WHERE id = ANY(ARRAY[11, 12]) AND email <> 'a\tb' || "
         "'\"it''s\"';",
         "SAVEPOINT s1;\nUPDATE orders SET total = total + -15 WHERE id = 21;\nRELEASE SAVEPOINT "
         "s1;"},
        {"valkey.log", "MGET a b c\n", "GET a\n",
         "MULTI\nSET a \"x\\x00\\x0a y\" EX 60\nINCR b\nEXEC\n"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(GStrv) names = g_strsplit(cases[i][0], " ", -1);
        for (char **name = names; *name; name++) {
            g_autofree char *path = g_build_filename(g_getenv("LOADLINE_SOURCE"),
                                                     "tests/fixtures/capture", *name, NULL);
            g_autofree char *bytes = NULL;
            assert_true(g_file_get_contents(path, &bytes, NULL, NULL));
            g_autoptr(GString) log = g_string_new(bytes);
            for (int as_windows_saves = 0; as_windows_saves < 2; as_windows_saves++) {
                g_auto(Trial) trial = try_log(log->str, 100);
                g_autoptr(GString) sent = g_string_new(trial.sent);
                while (g_string_replace(sent, "  ", " ", 0) + g_string_replace(sent, "( ", "(", 0) +
                       g_string_replace(sent, "[ ", "[", 0) + g_string_replace(sent, " )", ")", 0) +
                       g_string_replace(sent, " ]", "]", 0) + g_string_replace(sent, " ,", ",", 0) +
                       g_string_replace(sent, " ;", ";", 0))
                    ;
                for (size_t j = 1; j < G_N_ELEMENTS(cases[i]); j++)
                    assert_contains(sent->str, cases[i][j]);
                assert_int_equal(trial.capture->sections->len, 3);
                assert_int_equal(trial.traffic->left_out[QUERY_UNREADABLE], 0);
                g_string_replace(g_string_prepend(log, "\xef\xbb\xbf"), "\n", "\r\n", 0);
            }
        }
    }
}

static void statements_are_told_by_what_they_do(G_GNUC_UNUSED void **state)
{
    static const struct {
        const char *text;
        QueryKind kind;
    } cases[] = {
        {"(SELECT \"update\", t.delete, replace(a, 'into', 'for update') FROM t)", QUERY_READ},
        {"-- drop\nWITH x AS (SELECT 1) SELECT * FROM x", QUERY_READ},
        {"DECLARE \"c1\" NO SCROLL CURSOR WITH HOLD FOR SELECT 1", QUERY_READ},
        {"WITH x AS (DELETE FROM t RETURNING *) SELECT * FROM x", QUERY_WRITE},
        {"WITH x AS (SELECT 1) INSERT INTO t SELECT * FROM x", QUERY_WRITE},
        {"SELECT * FROM t FOR NO KEY UPDATE", QUERY_WRITE},
        {"SELECT nextval('s')", QUERY_WRITE},
        {"CALL p()", QUERY_WRITE},
        {"SELECT * INTO copy FROM t", QUERY_ADMINISTRATION},
        {"SELECT pg_catalog.pg_terminate_backend(7)", QUERY_ADMINISTRATION},
        {"EXPLAIN ANALYZE DELETE FROM t", QUERY_ADMINISTRATION},
        {"UPDATE mysql.user SET a = 1", QUERY_ADMINISTRATION},
        {"TRUNCATE t", QUERY_ADMINISTRATION},
        {"GRANT SELECT ON t TO u", QUERY_ADMINISTRATION},
        {"SET GLOBAL autocommit = 0", QUERY_ADMINISTRATION},
        {"SET LOCAL sort_buffer_size = 9, GLOBAL max_connections = 9", QUERY_ADMINISTRATION},
        {"SET LOCAL sort_buffer_size = 9, @@persist.max_connections = 9", QUERY_ADMINISTRATION},
        {"SELECT set_config('a.b', 'c', true), pg_terminate_backend(7)", QUERY_ADMINISTRATION},
        {"SELECT set_config('a.b', 'c', true), set_config('a.d', 'e', true)", QUERY_LOCAL_SETTING},
        {"BEGIN NOT ATOMIC DELETE FROM t", QUERY_ADMINISTRATION},
        {"COMMIT PREPARED 'x'", QUERY_ADMINISTRATION},
        {"SET TRANSACTION READ WRITE", QUERY_SESSION},
        {"SELECT pg_advisory_lock(7)", QUERY_SESSION},
    };
    QueryKinds *kinds = query_kinds_new();
    g_autoptr(GString) shape = g_string_new(NULL), values = g_string_new(NULL),
                       scratch = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) text = g_string_new(cases[i].text);
        query_read_sql(&(Query){QUERY_READ, shape, values, scratch}, &(Entry){.text = text},
                       text->str, SERVER_PGSQL);
        if (query_kind(kinds, shape) != cases[i].kind)
            fail_msg("%s is of kind %d", cases[i].text, query_kind(kinds, shape));
    }
    query_kinds_free(kinds);
}

static void what_cannot_run_is_counted(G_GNUC_UNUSED void **state)
{
    g_auto(Trial) trial =
        try_log("the end of an entry'\n"
                "\t\t 1 Query\tSELECT 'stray FROM t\n"
                "\t\t 1 Query\tSELECT a FROM t WHERE b = 'kept'\n"
                "\t\t 1 Query\tCREATE PROCEDURE p() BEGIN SELECT 1; DELETE FROM t; END\n"
                "\t\t 2 Query\tBEGIN\n"
                "\t\t 3 Query\tBEGIN\n"
                "\t\t 2 Query\tDELETE FROM t\n"
                "\t\t 3 Query\tUPDATE t SET a = 77\n"
                "\t\t 3 Query\tROLLBACK\n"
                "\t\t 1 Query\tSELECT a FROM t WHERE b = 12",
                100);
    assert_int_equal(trial.traffic->left_out[QUERY_UNREADABLE], 3);
    assert_int_equal(trial.traffic->left_out[QUERY_UNFINISHED], 2);
    assert_contains(trial.sent, "b = 'kept';");
    assert_contains(trial.sent, "BEGIN;\nUPDATE t SET a = 77;\nROLLBACK;");
    assert_null(strstr(trial.sent, "DELETE"));
}

static void usual_prefixes_tell_connections_apart(G_GNUC_UNUSED void **state)
{
    static const char *const prefixes[] = {
        "2030-01-31 10:00:00.123 UTC [#] ",
        "2030-01-31 10:00:00 UTC [#-N] app@shop ",
        "2030-01-31 10:00:00 UTC:10.0.0.7(5123):app@shop:[#]:",
        "2030-01-31 10:00:00 UTC [#]: [N-1] user=app,db=shop,app=psql,client=10.0.0.7 ",
        "2030-01-31 10:00:00 UTC-6b360888.#-",
        "2030-01-31 10:00:00.123 +01 # ",
        "# ",
    };
    static const char *const statements[] = {"BEGIN",     "BEGIN", "SELECT 11",
                                             "SELECT 22", "END",   "END"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
        g_autoptr(GString) log = g_string_new(NULL);
        for (size_t j = 0; j < G_N_ELEMENTS(statements); j++) {
            g_string_append_printf(log, "%sLOG:  statement: %s\n", prefixes[i], statements[j]);
            g_string_replace(log, "#", j % 2 ? "4711" : "815", 0);
            g_string_replace(log, "N]", j < 3 ? "1]" : "2]", 0);
            g_string_replace(log, "[N", j < 3 ? "[1" : "[2", 0);
        }
        g_auto(Trial) trial = try_log(log->str, 100);
        if (trial.capture->sections->len != 1 || trial.capture->statements != 6)
            fail_msg("%s", log->str);
        assert_string_equal(trial.capture->database, strstr(prefixes[i], "shop") ? "shop" : "");
    }
}

static void the_sample_is_bounded_and_keeps_the_skew(G_GNUC_UNUSED void **state)
{
    /* The hot key comes only in the last quarter. */
    g_autoptr(GString) log = g_string_new(NULL);
    for (int i = 0; i < 20000; i++)
        g_string_append_printf(log, "1800000000.%06d [0 a:1] \"get\" \"k%d\"\n", i,
                               i < 15000 ? i : -1);
    g_auto(Trial) trial = try_log(log->str, 1000);
    const Shape *shape = ((CapturedSection *)trial.capture->sections->pdata[0])->shape;
    double hot = 0;
    for (guint i = 0; i < shape->rows->len; i++)
        hot += g_str_equal(((Row *)shape->rows->pdata[i])->values, "'k-1'");
    assert_contains(trial.text, "\\transaction get weight 20000\n");
    assert_in_range(shape->rows->len, 800, 1000);
    assert_near(hot / shape->rows->len, 0.25, 0.04);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_format_gives_its_statements),
        cmocka_unit_test(statements_are_told_by_what_they_do),
        cmocka_unit_test(what_cannot_run_is_counted),
        cmocka_unit_test(usual_prefixes_tell_connections_apart),
        cmocka_unit_test(the_sample_is_bounded_and_keeps_the_skew),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
