#include "compat/sysbench_options.h"

#include "base/notice.h"
#include "base/text.h"
#include "base/units.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* What to do in place of any of the options that debug. */
#define SYSBENCH_NO_DEBUG "`loadline run --print N` shows what a scenario sends"

static const ToolOption sysbench_mysql_options[] = {
    {"mysql-host", "LIST", "localhost", "localhost without a port is the socket", TOOL_READ},
    {"mysql-port", "LIST", NULL, "each host is taken with each port [3306]", TOOL_READ},
    {"mysql-socket", "PATH", NULL, "connect through this socket", TOOL_URL, "socket"},
    {"mysql-user", "NAME", "sbtest", "user", TOOL_READ},
    {"mysql-password", "TEXT", NULL, "password", TOOL_READ},
    {"mysql-db", "NAME", "sbtest", "database", TOOL_READ},
    {"mysql-ssl", "[MODE]", "off", "on, off, or a URL's ssl-mode", TOOL_READ},
    {"mysql-ssl-ca", "FILE", NULL, "certificates to trust", TOOL_URL, "ssl-ca"},
    {"mysql-ssl-cert", "FILE", NULL, "the client's certificate", TOOL_URL, "ssl-cert"},
    {"mysql-ssl-key", "FILE", NULL, "its key", TOOL_URL, "ssl-key"},
    {"mysql-ssl-cipher", "LIST", NULL, "ciphers to offer", TOOL_URL, "ssl-cipher"},
    {"mysql-compression", NULL, "off", "compress the protocol", TOOL_URL, "compress"},
    {"mysql-debug", NULL, "off", SYSBENCH_NO_DEBUG, TOOL_REFUSED},
    {"mysql-ignore-errors", TOOL_NUMBERS, NULL, "codes to retry beside conflicts, or all",
     TOOL_READ},
    {"mysql-dry-run", NULL, "off", SYSBENCH_NO_DEBUG, TOOL_REFUSED},
    {0},
};

static const ToolOption sysbench_pgsql_options[] = {
    {"pgsql-host", "NAME", "localhost", "host, or the folder of a socket", TOOL_READ},
    {"pgsql-port", "N", "5432", "port", TOOL_READ},
    {"pgsql-user", "NAME", "sbtest", "user", TOOL_READ},
    {"pgsql-password", "TEXT", NULL, "password", TOOL_READ},
    {"pgsql-db", "NAME", "sbtest", "database", TOOL_READ},
    {"pgsql-sslmode", "MODE", NULL, "libpq's sslmode [prefer]", TOOL_URL, "sslmode"},
    {0},
};

static void set_mysql_tls(const json_t *options, json_t *url_options)
{
    /* sysbench 1.0 takes these files from the current folder. */
    static const char *const files[][2] = {
        {"ssl-ca", "cacert.pem"}, {"ssl-cert", "client-cert.pem"}, {"ssl-key", "client-key.pem"}};
    const char *text = flags_text(options, "mysql-ssl");
    const char *state = tool_switch_text(text);
    if (!state) {
        g_autofree char *mode = g_ascii_strdown(text, -1);
        flags_set(url_options, "ssl-mode", "%s", mode);
        return;
    }
    bool is_on = g_str_equal(state, "on");
    flags_set(url_options, "ssl-mode", is_on ? "required" : "disabled");
    for (size_t i = 0; is_on && i < G_N_ELEMENTS(files); i++)
        if (!flags_has(url_options, files[i][0]) && g_file_test(files[i][1], G_FILE_TEST_EXISTS))
            flags_set(url_options, files[i][0], "%s", files[i][1]);
}

static char *mysql_url(const json_t *options, GError **error)
{
    g_autoptr(json_t) url_options = json_pack("{ss}", "defaults-file", "");
    tool_translate(sysbench_mysql_options, TOOL_URL, options, url_options);
    set_mysql_tls(options, url_options);
    const char *hosts = flags_text(options, "mysql-host");
    const char *ports = flags_text(options, "mysql-port");
    const char *socket = flags_text(url_options, "socket");
    if (socket && strchr(socket, ',')) {
        error_usage(error, "--mysql-socket: a list is not supported: give one socket, or list "
                           "ports with --mysql-port");
        return NULL;
    }
    if (!socket && !ports && g_str_equal(hosts, "localhost"))
        flags_set(url_options, "socket", "%s", address_mysql_socket());
    return address_url(&(Address){"mysql", flags_text(options, "mysql-user"),
                                  flags_text(options, "mysql-password"),
                                  flags_text(options, "mysql-db"), socket ? "" : hosts,
                                  ports && !socket ? ports : "3306", url_options});
}

static bool sysbench_server_is_mysql(const json_t *options)
{
    return g_ascii_strcasecmp(flags_text(options, "db-driver"), "mysql") == 0;
}

static const char *given_mode(const json_t *options)
{
    const char *mode = flags_text(options, "pgsql-sslmode");
    if (!mode || !*mode)
        mode = g_getenv("PGSSLMODE");
    return mode && *mode ? mode : NULL;
}

const char *sysbench_server_loose_tls(const json_t *options)
{
    const char *mode = given_mode(options);
    if (sysbench_server_is_mysql(options) || *flags_text(options, "pgsql-host") == '/')
        return NULL;
    if (!mode)
        return "prefer";
    return g_str_equal(mode, "prefer") || g_str_equal(mode, "allow") ? mode : NULL;
}

static char *pgsql_url(const json_t *options)
{
    g_autoptr(json_t) url_options = json_object();
    tool_translate(sysbench_pgsql_options, TOOL_URL, options, url_options);
    /* A URL may not say "prefer". Without a mode, the driver takes that of a PGSERVICE entry. */
    if (sysbench_server_loose_tls(options) && given_mode(options))
        flags_set(url_options, "sslmode", "disable");
    const char *host = flags_text(options, "pgsql-host");
    if (*host == '/')
        flags_set(url_options, "socket", "%s", host);
    return address_url(&(Address){"postgresql", flags_text(options, "pgsql-user"),
                                  flags_text(options, "pgsql-password"),
                                  flags_text(options, "pgsql-db"), *host == '/' ? "" : host,
                                  flags_text(options, "pgsql-port"), url_options});
}

char *sysbench_server_url(const json_t *options, GError **error)
{
    int driver;
    if (!flags_choice(options, "db-driver", (const char *[]){"mysql", "pgsql", NULL}, &driver,
                      error))
        return NULL;
    return sysbench_server_is_mysql(options) ? mysql_url(options, error) : pgsql_url(options);
}

enum { MAX_THREADS = 100000, REPORT_VERBOSITY = 3 };

static const ToolOption general_options[] = {
    {"threads", "N", "1", "connections", TOOL_READ},
    {"events", "N", "0", "end after this many transactions; 0 for no limit", TOOL_READ},
    {"time", "N", "10", "end after this many seconds; 0 for no limit", TOOL_FLAG, "time"},
    {"warmup-time", "N", "0", "seconds of load before measuring", TOOL_FLAG, "warmup"},
    {"forced-shutdown", "[N|N%]", "off", "how long after --time to give up", TOOL_READ},
    {"thread-stack-size", "SIZE", .use = TOOL_IDLE},
    {"thread-init-timeout", "N", "30", "seconds to connect", TOOL_FLAG, "connect-timeout"},
    {"rate", "N", "0", "start this many transactions a second; 0 for no limit", TOOL_READ},
    {"report-interval", "N", "0", "seconds between lines of progress", TOOL_READ},
    {"report-checkpoints", TOOL_NUMBERS, NULL, "seconds at which to report and reset", TOOL_READ},
    {"debug", NULL, "off", SYSBENCH_NO_DEBUG, TOOL_REFUSED},
    {"validate", NULL, .use = TOOL_IDLE},
    {"help", NULL, NULL, "print this", TOOL_READ},
    {"version", NULL, NULL, "print the version", TOOL_READ},
    {"config-file", "FILE", NULL, "read options from lines of NAME=VALUE", TOOL_READ},
    {"test", "NAME", NULL, "the old way to name the test", TOOL_READ},
    {"tx-rate", "N", "0", NULL, TOOL_ALIAS, "rate"},
    {"max-requests", "N", "0", NULL, TOOL_ALIAS, "events"},
    {"num-threads", "N", "1", NULL, TOOL_ALIAS, "threads"},
    {"max-time", "N", "0", NULL, TOOL_ALIAS, "time"},
    {0},
};

static const ToolOption random_options[] = {
    {"rand-type", "NAME", "special", "uniform, gaussian, special, pareto or zipfian", TOOL_FLAG,
     "distribution"},
    {"rand-seed", "N", "0", "0 for a new one each time", TOOL_READ},
    {"rand-spec-iter", "N", NULL, "draws averaged in gaussian and special [12]", TOOL_PARAMETER,
     "gaussian_draws"},
    {"rand-spec-pct", "N", NULL, "% of keys that are special [1]", TOOL_PARAMETER, "special_pct"},
    {"rand-spec-res", "N", NULL, "% of draws that hit them [75]", TOOL_PARAMETER, "special_res"},
    {"rand-pareto-h", "N", NULL, "pareto's shape [0.2]", TOOL_PARAMETER, "pareto_h"},
    {"rand-zipfian-exp", "N", NULL, "zipfian's exponent [0.8]", TOOL_PARAMETER, "zipfian_exp"},
    {0},
};

static const ToolOption log_options[] = {
    {"verbosity", "N", "3", "from 0 to 5; below 3 there is no report", TOOL_READ},
    {"percentile", "N", "95", "which latency percentile to print; 0 for none", TOOL_READ},
    {"histogram", NULL, "off", "print the latency histogram", TOOL_READ},
    {0},
};

static const ToolOption database_options[] = {
    {"db-driver", "NAME", "mysql", "mysql or pgsql", TOOL_READ},
    {"db-ps-mode", "MODE", "auto", "auto to prepare statements, or disable", TOOL_READ},
    {"db-debug", NULL, "off", SYSBENCH_NO_DEBUG, TOOL_REFUSED},
    {0},
};

/* The defaults are the scenarios' own. */
static const ToolOption test_options[] = {
    {"tables", "N", NULL, "tables [1]", TOOL_PARAMETER},
    {"table-size", "N", NULL, "rows in each [10000]", TOOL_PARAMETER},
    {"range-size", "N", NULL, "rows in a range [100]", TOOL_PARAMETER},
    {"point-selects", "N", NULL, "lookups a transaction [10]", TOOL_PARAMETER},
    {"simple-ranges", "N", NULL, "plain range reads [1]", TOOL_PARAMETER},
    {"sum-ranges", "N", NULL, "summed range reads [1]", TOOL_PARAMETER},
    {"order-ranges", "N", NULL, "sorted range reads [1]", TOOL_PARAMETER},
    {"distinct-ranges", "N", NULL, "DISTINCT range reads [1]", TOOL_PARAMETER},
    {"index-updates", "N", NULL, "updates of k [1]", TOOL_PARAMETER},
    {"non-index-updates", "N", NULL, "updates of c [1]", TOOL_PARAMETER},
    {"delete-inserts", "N", NULL, "rows deleted and put back [1]", TOOL_PARAMETER},
    {"range-selects", NULL, "on", "read ranges at all", TOOL_PARAMETER},
    {"auto-inc", NULL, "on", "let the server make ids", TOOL_PARAMETER},
    {"skip-trx", NULL, "off", "send no BEGIN or COMMIT", TOOL_PARAMETER},
    {"secondary", NULL, "off", "a plain key on id, not a primary one", TOOL_PARAMETER},
    {"create-secondary", NULL, "on", "build the index on k", TOOL_PARAMETER},
    {"mysql-storage-engine", "NAME", NULL, "the tables' engine [innodb]", TOOL_PARAMETER},
    {"random-points", "N", NULL, "select_random_points: keys in a read [10]", TOOL_PARAMETER},
    {"number-of-ranges", "N", NULL, "select_random_ranges: ranges in a read [10]", TOOL_PARAMETER},
    {"delta", "N", NULL, "select_random_ranges: their width [5]", TOOL_PARAMETER},
    {"reconnect", "N", "0", "reconnect after every N transactions; 0 for never", TOOL_READ},
    {"pgsql-variant", "NAME", NULL, "copy the scenario and change its tables", TOOL_REFUSED},
    {0},
};

#define NOW "since sysbench 1.0, write "

/* Those of sysbench 0.4 and 0.5, which many published command lines still have. */
static const ToolOption old_options[] = {
    {"oltp-tables-count", "N", NULL, NOW "--tables", TOOL_REFUSED},
    {"oltp-num-tables", "N", NULL, NOW "--tables", TOOL_REFUSED},
    {"oltp-read-only", NULL, NULL, NOW "the test oltp_read_only or oltp_read_write", TOOL_REFUSED},
    {"oltp-test-mode", "MODE", NULL, NOW "a test, such as oltp_point_select", TOOL_REFUSED},
    {"oltp-dist-type", "NAME", NULL, NOW "--rand-type", TOOL_REFUSED},
    {"rand-init", NULL, NULL, NOW "--rand-seed, or nothing for a new seed", TOOL_REFUSED},
    {"mysql-table-engine", "NAME", NULL, NOW "--mysql-storage-engine", TOOL_REFUSED},
    {0},
};

static const ToolOption *const tables[] = {
    general_options,
    random_options,
    log_options,
    database_options,
    sysbench_mysql_options,
    sysbench_pgsql_options,
    tool_recording_options,
    test_options,
    old_options,
    NULL,
};

static const Tool tool = {tables, false};

static bool take_setting(void *given, char *name, char *value, GError **error)
{
    size_t length = value ? strlen(value) : 0;
    if (length >= 2 && strchr("'\"", *value) && value[length - 1] == *value) {
        value[length - 1] = '\0';
        value++;
    }
    return tool_set(&tool, name + strspn(name, "-"), value, given, error);
}

json_t *sysbench_options_read(char *const *words, json_t *given, GPtrArray *rest, GError **error)
{
    if (!tool_parse(&tool, words, given, rest, error))
        return NULL;
    g_autoptr(json_t) all = json_object();
    const char *config = flags_text(given, "config-file");
    if (config && !text_read_settings(config, take_setting, all, error))
        return NULL;
    json_object_update(all, given);
    return tool_resolve(&tool, all, error);
}

static int compare_seconds(const void *a, const void *b)
{
    const uint64_t *first = a;
    const uint64_t *second = b;
    return (*first > *second) - (*first < *second);
}

static bool read_checkpoints(const char *text, GArray *checkpoints, GError **error)
{
    if (!text || !*text)
        return true;
    g_auto(GStrv) items = flags_split("report-checkpoints", text, error);
    for (char **item = items; item && *item; item++) {
        uint64_t seconds;
        if (!units_parse_count(*item, &seconds, error))
            return flags_blame("report-checkpoints", error);
        if (seconds)
            g_array_append_val(checkpoints, seconds);
    }
    g_array_sort(checkpoints, compare_seconds);
    return items != NULL;
}

static bool read_shutdown(const json_t *options, SysbenchStyle *style, GError **error)
{
    const char *text = flags_text(options, "forced-shutdown");
    if (g_strcmp0(text, "off") == 0 || style->time_s == 0)
        return true;
    double share = 0.05;
    bool is_share = !text || g_str_has_suffix(text, "%");
    uint64_t grace_s = 0;
    if (is_share ? !flags_percent(options, "forced-shutdown", &share, error)
                 : !flags_count(options, "forced-shutdown", 0, UINT32_MAX, &grace_s, error))
        return false;
    style->shutdown_s =
        style->time_s + (is_share ? (uint64_t)(share * (double)style->time_s) : grace_s);
    return true;
}

bool sysbench_options_style(const json_t *options, SysbenchStyle *style, GError **error)
{
    uint64_t verbosity = REPORT_VERBOSITY;
    const struct {
        const char *name;
        uint64_t min, max, *out;
    } counts[] = {
        {"threads", 1, MAX_THREADS, &style->threads},
        {"time", 0, UINT32_MAX, &style->time_s},
        {"warmup-time", 0, UINT32_MAX, &style->warmup_s},
        {"rate", 0, UINT32_MAX, &style->rate},
        {"report-interval", 0, UINT32_MAX, &style->interval_s},
        {"percentile", 0, 100, &style->percentile},
        {"verbosity", 0, 5, &verbosity},
    };
    style->checkpoints = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        if (!flags_count(options, counts[i].name, counts[i].min, counts[i].max, counts[i].out,
                         error))
            return false;
    if (!g_ascii_string_to_signed(flags_text(options, "rand-seed"), 10, INT32_MIN, -1, &style->seed,
                                  NULL) &&
        !flags_count(options, "rand-seed", 0, INT64_MAX, (uint64_t *)&style->seed, error))
        return false;
    style->silent = verbosity < REPORT_VERBOSITY;
    style->histogram = tool_is_on(options, "histogram");
    style->validate = tool_is_on(options, "validate");
    if (style->histogram && !style->percentile)
        return error_usage(error, "--histogram cannot be used with --percentile=0");
    return read_checkpoints(flags_text(options, "report-checkpoints"), style->checkpoints, error) &&
           read_shutdown(options, style, error);
}

/* As in sysbench, every test takes the options of the set and leaves those that it has no use
 * for, so that one line of options serves a loop over tests. */
static bool add_parameters(const json_t *options, const Scenario *scenario, json_t *flags,
                           GError **error)
{
    static const char *const of_one_test[] = {"random_points", "number_of_ranges", "delta", NULL};
    g_autoptr(json_t) parameters = json_object();
    tool_translate(test_options, TOOL_PARAMETER, options, parameters);
    tool_translate(random_options, TOOL_PARAMETER, options, parameters);
    if (g_ascii_strcasecmp(flags_text(options, "rand-type"), "special") == 0)
        flags_set(parameters, "special_sysbench", "1");
    FOR_EACH_MEMBER (name, value, parameters) {
        if (strchr(json_string_value(value), ','))
            return error_usage(error, "--%s takes one value: `loadline run` sweeps a list", name);
        if (scenario_takes(scenario, name))
            flags_add(flags, "define", "%s=%s", name, json_string_value(value));
        else if (g_strv_contains(of_one_test, name))
            return error_usage(error, "invalid option --%s: %s does not have it", name,
                               scenario_name(scenario));
    }
    return true;
}

/* sysbench retries without end, and survives a lost connection only when told to ignore it. */
static void add_error_flags(const json_t *options, json_t *flags)
{
    const char *codes =
        sysbench_server_is_mysql(options) ? flags_text(options, "mysql-ignore-errors") : NULL;
    flags_set(flags, "max-tries", "0");
    if (codes && *codes)
        flags_set(flags, "retry-on", "%s", codes);
    if (!codes || !g_regex_match_simple("\\b(all|2006|2013|2055)\\b", codes, G_REGEX_CASELESS, 0))
        flags_set(flags, "outage-limit", "0");
}

json_t *sysbench_options_flags(const json_t *options, const SysbenchStyle *style,
                               const Scenario *scenario, GError **error)
{
    uint64_t events = 0;
    uint64_t reconnect = 0;
    int text_only = 0;
    g_autoptr(json_t) flags = json_pack("{ss ss sb sb sb sb sb}", "repeat", "1", "timeout", "0",
                                        "count-late", true, "count-failed-tries", true, "no-check",
                                        true, "no-reload", true, "no-prewarm", true);
    if (!flags_count(options, "events", 0, INT64_MAX, &events, error) ||
        !flags_count(options, "reconnect", 0, UINT32_MAX, &reconnect, error) ||
        !flags_choice(options, "db-ps-mode", (const char *[]){"auto", "disable", NULL}, &text_only,
                      error) ||
        !add_parameters(options, scenario, flags, error))
        return NULL;

    const struct {
        const char *flag;
        uint64_t value;
    } unless_zero[] = {{"threads", style->threads},
                       {"events", events},
                       {"rate", style->rate},
                       {"seed", (uint64_t)style->seed & INT64_MAX},
                       {"reconnect-every", reconnect}};
    for (size_t i = 0; i < G_N_ELEMENTS(unless_zero); i++)
        if (unless_zero[i].value)
            flags_set(flags, unless_zero[i].flag, "%" PRIu64, unless_zero[i].value);
    if (style->rate)
        flags_set(flags, "arrivals", "poisson");
    if (style->shutdown_s)
        flags_set(flags, "drain", "%" PRIu64, style->shutdown_s - style->time_s);
    if (text_only || g_str_has_suffix(scenario_name(scenario), "_insert")) /* never prepared */
        flags_set(flags, "protocol", "text");
    tool_translate(general_options, TOOL_FLAG, options, flags);
    tool_translate(random_options, TOOL_FLAG, options, flags);
    add_error_flags(options, flags);
    return g_steal_pointer(&flags);
}

void sysbench_options_print_deprecated(const json_t *given)
{
    if (flags_has(given, "test"))
        notice_say("WARNING: the --test option is deprecated. You can pass a script name or path "
                   "on the command line without any options.");
    for (const ToolOption *option = general_options; option->name; option++) {
        const char *text = flags_text(given, option->name);
        if (option->use == TOOL_ALIAS && text && !g_str_equal(text, option->fallback))
            printf("WARNING: --%s is deprecated, use --%s instead\n", option->name, option->to);
    }
}

void sysbench_options_print_help(const char *test)
{
    static const char *const titles[] = {"General", "Random number", "Log",      "Database",
                                         "mysql",   "pgsql",         "Recording"};
    if (test)
        tool_print_help(test, test_options);
    for (size_t i = 0; !test && i < G_N_ELEMENTS(titles); i++)
        tool_print_help(titles[i], tables[i]);
}
