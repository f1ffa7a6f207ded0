/* The importers of redis-benchmark, memtier_benchmark, YCSB, HammerDB, the Phoronix Test Suite and
 * pgbench's log of transactions. Each case is a sample file with one edit. */
#include "import/import.h"
#include "support/unit.h"

#include <string.h>

static char *edited(const char *file, const char *pattern, const char *replacement)
{
    g_autofree char *path =
        g_build_filename(g_getenv("LOADLINE_SOURCE"), "tests/fixtures/import", file, NULL);
    g_autofree char *text = NULL;
    assert_true(g_file_get_contents(path, &text, NULL, NULL));
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
    return g_regex_replace(regex, text, -1, 0, replacement, 0, NULL);
}

static void describe_cell(GString *out, const Cell *cell)
{
    g_autoptr(json_t) texts = cell_coordinates(cell);
    const char *name;
    json_t *text;
    json_object_foreach (texts, name, text)
        g_string_append_printf(out, "%s ", json_string_value(text));
    for (guint i = 0; i < cell->repeats->len; i++) {
        const Repeat *repeat = cell->repeats->pdata[i];
        g_string_append_printf(out, "%s%.10g", i ? "," : "= ", repeat->value);
    }
    g_string_append_printf(out, " %s%s", cell->unit, cell->higher_is_better ? "" : " (lower)");
    double mean_ms = ((const Repeat *)cell->repeats->pdata[0])->latency.ms[LATENCY_MEAN];
    g_string_append_printf(out, isnan(mean_ms) ? "; " : " %.3fms; ", mean_ms);
}

/* Each run's system and kernel, and each cell's coordinates, repeats and mean latency; or the
 * error. */
static char *outcome_of(const char *text)
{
    const Importer *const *importer = importers;
    while (*importer && !(*importer)->recognises(text))
        importer++;
    if (!*importer)
        return g_strdup("unrecognised");
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)run_free);
    ImportSource source = {.path = "f", .text = text, .parts = runs};
    g_autoptr(GError) error = NULL;
    if (!(*importer)->read(&source, import_part(&source, NULL), &error))
        return g_strdup(error->message);
    GString *out = g_string_new(NULL);
    for (guint i = 0; i < runs->len; i++) {
        const Run *run = runs->pdata[i];
        if (run->label)
            g_string_append_printf(out, "%s on %s: ", run->label,
                                   run_kernel(run) ? run_kernel(run) : "?");
        for (guint j = 0; j < run->cells->len; j++)
            describe_cell(out, run->cells->pdata[j]);
    }
    return g_string_free(out, FALSE);
}

#define AS_IT_IS "\\A", ""
#define REDIS "redis-benchmark.txt"
#define REDIS_CSV "redis-benchmark.csv"
#define XML "composite.xml"
#define PGLOG "pgbench_log.4242"
#define SYSBENCH "sysbench.log"
#define OLD_SYSBENCH "sysbench-0.5-no-transactions.log"
#define PGBENCH "pgbench-stamped/pgbench_16_ro_20240305_093000.log"
#define FAILING(name)                                                                              \
    "\\g<1>30100\\2OK, 30100\n[READ], Return=ERROR, 20000\\3[" name "], Operations, 20000\n[" name \
    "], AverageLatency(us), 9\n[" name "], MinLatency(us), 9\n[" name "], MaxLatency(us), 9\n"
#define TABLE "(?s)ALL STATS(.*)66000(.*)"

static const struct {
    const char *file, *pattern, *replacement;
    const char *outcome; /* with * for any text */
} cases[] = {
    {REDIS, AS_IT_IS, "get 4 redis 3  no = 7142.86 tps 0.329ms; "},
    {REDIS, "(?s)Summary:.*", "7000.50 requests per second\n", "get 4 * = 7000.5 tps; "},
    {REDIS, "(?s)\\A.*",
     "GET: 9.5\rGET: 12.50 requests per second, p50=0.1 msec\nMSET (10 keys): 7.00 requests per "
     "second",
     "get redis = 12.5 tps; mset_10_keys redis = 7 tps; "},
    {REDIS, "(?s)\\A.*", "\\0$ redis-benchmark -a hush -P 16\n\\0",
     "get 4 redis 3 * tps 0.329ms; get 4 redis 16 3 1 *"},
    {REDIS, "(?s)\\A(.*)only\": no(.*)", "\\0\\1only\": yes\\2",
     "* no = 7142.86 tps *; * yes = 7142.86 tps *"},
    {REDIS, "\\A", "====== my tests ======\n\n", "get 4 redis 3  no = 7142.86 tps 0.329ms; "},
    {REDIS, "7142.86", "7142,86", "f:*: this redis-benchmark run is cut off*numbers*"},
    {REDIS, "\\A", "Error from server: NOAUTH Authentication required.\n",
     "f:1: redis-benchmark met an error*"},
    {REDIS, "\\A", "Error from server 127.0.0.1:7000: MOVED 12 127.0.0.1:7001\n",
     "* = 7142.86 tps*"},
    {REDIS_CSV, AS_IT_IS, "set redis = 15625 tps 0.181ms; get redis = 19801.98 tps 0.141ms; "},
    {REDIS_CSV, "\\A.*\\n|(\",\"[\\d.]+){6}(?=\"$)", "",
     "set redis = 15625 tps; get redis = 19801.98 tps; "},
    {REDIS_CSV, "(?s)\\A.*", "SET;15625;0,181;0,024;0,111;0,447;1,175;3,431",
     "set redis = 15625 tps 0.181ms; "},
    {REDIS_CSV, "\\A", "$ redis-benchmark -c 8 --csv\n", "set 8 redis 1 3 1 = 15625 tps*"},
    {REDIS_CSV, "(?s)\\A.*", "\\0\\0", "set redis = 15625,15625 tps*"},
    {REDIS_CSV, "\"rps\",(\"avg_latency_ms\")", "\\1,\"rps\"", "f:1: the columns are not *"},
    {REDIS_CSV, "SET", "\x1b[32mSET\x1b[0m", "set redis = 15625 tps*"},
    {REDIS_CSV, "15625.00", "15,625", "f:2: this row *"},

    {"memtier.txt", AS_IT_IS, "memtier 20 gets 91%, sets 9% = 66000 tps 0.303ms; "},
    {"memtier.txt", "(?s)30 .*",
     "10000 Requests per client\nALL STATS\nType Ops/sec Hits/sec Misses/sec Latency KB/sec\n"
     "Sets 0.00 --- --- 0.000 0.00\nGets 50.00 5.00 45.00 1.250 9.00\nTotals 50.00 5.00 45.00 "
     "1.250 9.00\n",
     "get 20 = 50 tps 1.250ms; "},
    {"memtier.txt", TABLE,
     "BEST RUN RESULTS\\g<1>70000\\2WORST RUN RESULTS\\g<1>50000\\2AGGREGATED AVERAGE RESULTS (3 "
     "runs)\\g<1>61000\\2",
     "* = 61000 tps*"},
    {"memtier.txt", TABLE,
     "RUN #1 RESULTS\\g<1>70000\\2RUN #2 RESULTS\\g<1>50000\\2AGGREGATED AVERAGE RESULTS (2 "
     "runs)\\g<1>60000\\2",
     "* = 70000,50000 tps*"},
    {"memtier.txt", "^2 .*", "", "f:6: this memtier_benchmark run lacks its Threads*"},
    {"memtier.json", AS_IT_IS,
     "memtier 20 redis 1 gets 91%, sets 9% data_size=32 = 55000 tps 0.364ms; "},
    {"memtier.txt", "\\A", "server 127.0.0.1:6379 handle error response: -OOM\n",
     "f:1: memtier_benchmark met an error*"},
    {"memtier.txt", "\\A", "connection dropped.\n", "f:1: memtier_benchmark met an error*"},
    {"memtier.txt", " 6000.00  (?=.*---)", " -nan ", "f:6: the Ops/sec of 'Sets' is null, NaN*"},
    {"memtier.txt", "6+0+\\.00", "0.00", "f:6: * has a total of 0.00 Ops/sec*"},
    {"memtier.json", "(?<=Ops/sec\": )5000.00", "null", "f:1: the Ops/sec of 'Sets' is null, NaN*"},
    {"memtier.json", "(?<=Ops/sec\": )55000.00", "NaN",
     "f:1: the Ops/sec of 'Totals' is null, NaN*"},
    {"memtier.json", "(?<=Ops/sec\": )[\\d.]+", "0.00", "f:1: * has a total of 0.00 Ops/sec*"},
    {"memtier.json", "\"KB/sec\": 3895", "\"Connection Errors\": 3, \\0",
     "f:1: * has Connection Errors*"},
    {"memtier.json", "(?<=Ops/sec\": )5000.00", "\"n/a\"", "f:1: the Ops/sec of 'Sets' is*"},
    {"memtier.json", "0.370", "-nan", "* = 55000 tps 0.364ms; "},
    {"memtier.json", "\"port\"", "\"authenticate\": \"hush\", \\0", "* 9% data_size=32 = *"},

    {"ycsb.txt", AS_IT_IS, "ycsb_a 8 mysql db=site.ycsb.db.JdbcDBClient = 6250 tps 1.271ms; "},
    {"ycsb.txt", "\\A.*|(?<=Operations, )(\\d+)", "\\1.0",
     "ycsb 8 read 50%, update 50% = 6250 tps 1.271ms; "},
    {"ycsb.txt", " -t$", " -load -target 900 -p recordcount=70 -p db.passwd=hush -p fieldcount=2",
     "ycsb_load 8 900 mysql 70 db=site.ycsb.db.JdbcDBClient p fieldcount=2 = *"},
    {"ycsb.txt", ", ", ";", "ycsb_a 8 * = 6250 tps 1.271ms; "},
    {"ycsb.txt", "OK, 50100", "OK, 30100\n[READ], Return=NOT_FOUND, 20000", "* = 5000 tps*"},
    {"ycsb.txt", "OK, 49900", "BATCHED_OK, 49900", "* = 6250 tps*"},
    {"ycsb.txt", "\\z", "[VERIFY], Return=UNEXPECTED_STATE, 20000\n", "* = 5000 tps*"},
    {"ycsb.txt", "(?s)\\A.*?\\n(.*?)50100(.*)OK, 50100(.*)", FAILING("READ-FAILED"),
     "ycsb 8 read 50%, update 50% = 5000 tps 1.385ms; "},
    {"ycsb.txt", "(?s)\\A.*?\\n(.*?)50100(.*)OK, 50100(.*)", FAILING("READ-ERROR"),
     "ycsb 8 read 50%, update 50% = 5000 tps 1.385ms; "},
    {"ycsb.txt", ".*Return=OK, 49900", "", "f:1: this YCSB run is cut off*"},
    {"ycsb.txt", "6250.0", "0.0", "f:1: this YCSB run did no operation*"},

    {"hammerdb.log", AS_IT_IS, "order_entry 8 pgsql postgresql = 48000 NOPM; "},
    {"hammerdb.log", "PostgreSQL", "SQL Server", "order_entry 8 sql_server = 48000 NOPM; "},
    {"hammerdb.log", "(?s)8 Active.*TPM",
     "9 Virtual Users configured\nVuser 1:TEST RESULT : System achieved 110400 MySQL TPM at 48000 "
     "NOPM",
     "order_entry 8 mysql mysql = 48000 NOPM; "},
    {"hammerdb.log", "(?s)\\A.*",
     "\\0Changed tpcc:pg_allwarehouse from false to true for PostgreSQL\n\\0",
     "* = 48000 NOPM; * pg_allwarehouse=true = 48000 NOPM; "},
    {"hammerdb.log", "SUCCESS", "FAILED", "f:11: a virtual user failed*"},
    {"hammerdb.log", "Vuser 1:2 .*", "Error in Virtual User 3: Lost connection",
     "f:7: a virtual user failed*"},
    {"hammerdb.log", ".*Active.*", "", "f:10: this result lacks its line*"},

    {XML, AS_IT_IS,
     "alder on 6.1.0-18-amd64: select_only 50 pgsql 100 1.14 = 181000,182500,182500 tps; "},
    {XML, "(?s)(<System>.*</System>)(.*</Entry>)",
     "\\1<System><Identifier>b</Identifier><Software>Kernel: 6.6.1 "
     "(x86_64)</Software></System>\\2<Entry><Identifier>b</Identifier><Value>7</Value></Entry>",
     "alder on 6.1*: * = 181000,182500,182500 tps; b on 6.6.1: select_only 50 * = 7 tps; "},
    {XML, "(?s)pgbench-1.14.0(.*)TPS(.*)HIB", "build-gcc-2.1.3\\1Seconds\\2LIB",
     "*: build_gcc Scaling Factor: * -s 100 -c 50 -S 2.1 = 181000,182500,182500 Seconds (lower); "},
    {XML, "182000", "190000", "* = 190000 tps; "},
    {XML, "182000|BAR_GRAPH", "", "alder on 6.1.0-18-amd64: "},
    {XML, "181000", "181,000", "f:*: a result of select_only is not a number*"},

    {XML, "182000|181000:182500:182500", "0", "alder on 6.1.0-18-amd64: "},
    {"phoronix-rounded/" XML, ">17<", ">18<", "* = 18 Iterations Per Minute; "},

    {OLD_SYSBENCH, AS_IT_IS, "sysbench 4 0/1 = 800 tps 5.000ms; "},
    {OLD_SYSBENCH, "5.00ms", "0.0050s", "* = 800 tps 5.000ms; "},
    {SYSBENCH, "started!", "\\0\nFATAL: Event queue is full. Terminating the worker thread",
     "f:12: sysbench failed here*"},
    {SYSBENCH, "started!", "\\0\nFATAL: The --max-time limit has expired, forcing shutdown...",
     "* = 3000 tps*"},
    {SYSBENCH, "2520084|360012", "0", "f:4: this sysbench run sent no query*"},

    {PGBENCH, "\\A", "Client 3 aborted in state 7: ERROR:  deadlock detected\n",
     "f:1: pgbench aborted*"},
    {PGBENCH, "1440000", "700000", "f:2: this pgbench run ended before*"},
    {PGBENCH, "(?s)duration.*1440000", "number of transactions actually processed: 700/800",
     "f:2: this pgbench run ended before*"},
    {PGBENCH, "(?s)duration.*1440000(.*?)0 \\(",
     "number of transactions actually processed: 700/800\\g<1>100 (", "* = 24000 tps*"},
    {PGBENCH, "0.333", "0.000", "* = 24000 tps; "},
    {PGBENCH, "(?s)\\A(.*)tps = .*",
     "$ pgbench -C -S db\n\\1tps = 24000.0 (including connections establishing)\ntps = 90000.0 "
     "(excluding connections establishing)",
     "select_only 8 pgsql text 1 20 = 24000 tps*"},

    {PGLOG, AS_IT_IS, "pgbench 2 pgsql = 20 tps 100.000ms; "},
    {PGLOG, "^(\\d [345]) 100000", "\\1 failed", "pgbench 2 pgsql = 16 tps 100.000ms; "},
    {PGLOG, "^0 .*\\n", "", "f has 1 of the clients 0 to 1*"},
    {PGLOG, "^1 7 .*\\n", "", "f:15: client 1's transactions are not numbered one by one*"},
    {PGLOG, "(?s)\\A.*", "\\0\\0", "f:31: client 0's *"},
    {PGLOG, "(?s)\\A.*", "1709630000 5601 1542744 483552416 61 2573 0 0 0 0 0",
     "f:1: *--aggregate-interval*"},
};

static void each_form_gives_its_figures_or_names_its_fault(void **state)
{
    (void)state;
    unsigned failures = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = edited(cases[i].file, cases[i].pattern, cases[i].replacement);
        g_autofree char *outcome = outcome_of(text);
        if (g_pattern_match_simple(cases[i].outcome, outcome))
            continue;
        print_error("%s, %s\nexpected: %s\ngot: %s\n", cases[i].file, cases[i].pattern,
                    cases[i].outcome, outcome);
        failures++;
    }
    assert_int_equal(failures, 0);
}

static const char *const files[] = {REDIS,      REDIS_CSV,      "memtier.txt", "memtier.json",
                                    "ycsb.txt", "hammerdb.log", XML,           PGLOG};

static void titles_and_line_ends_change_nothing(void **state)
{
    (void)state;
    static const char *const edits[][2] = {
        {"\\n", "\r"}, {"\\n", "\n\n"}, {"\\A(?!<)", "Results of 5 March\n\n"}, {"\\n\\z", ""}};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *clean = edited(files[i], AS_IT_IS);
        g_autofree char *expected = outcome_of(clean);
        for (size_t j = 0; j < G_N_ELEMENTS(edits); j++) {
            g_autofree char *text = edited(files[i], edits[j][0], edits[j][1]);
            g_autofree char *outcome = outcome_of(text);
            assert_string_equal(outcome, expected);
        }
    }
}

/* A log of transactions has no end mark, so one that is cut between lines is a shorter run. */
static void a_cut_file_gives_no_other_figure(void **state)
{
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(files) - 1; i++) {
        g_autofree char *text = edited(files[i], AS_IT_IS);
        g_autofree char *whole = outcome_of(text);
        for (size_t length = strlen(text); length > 0; length -= 1 + length / 400) {
            text[length] = '\0';
            g_autofree char *outcome = outcome_of(text);
            if (g_str_has_prefix(outcome, "f:") || g_str_equal(outcome, "unrecognised"))
                continue;
            outcome[strcspn(outcome, ";")] = '\0';
            if (!g_str_has_prefix(whole, outcome))
                fail_msg("%s cut at %zu gives %s", files[i], length, outcome);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_form_gives_its_figures_or_names_its_fault),
        cmocka_unit_test(titles_and_line_ends_change_nothing),
        cmocka_unit_test(a_cut_file_gives_no_other_figure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
