#include "capture/capture.h"
#include "base/notice.h"
#include "cli/command.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

enum { DEFAULT_SAMPLE = 100000, MOST_SAMPLE = 1000000 };

/* A full log always has some statement that is quicker. */
#define QUICK_S 0.001

static const Option options[] = {
    {"output", "SCENARIO", "the scenario to write; its files of values go beside it", 'o'},
    {"writes", NULL, "also keep the statements that change or lock rows"},
    {"database", "NAME", "keep only this database's statements [the busiest]"},
    {"sample", "N", "keep the values of about N transactions at most [100k]"},
    {"seed", "N", "the seed of that sample [1]"},
    {"force", NULL, "replace files that exist"},
    {0},
};

static const struct {
    const char *key;
    const char *text;
} reasons[QUERY_KINDS] = {
    [QUERY_WRITE] = {"writes", "writes and row locks (--writes keeps them)"},
    [QUERY_SESSION] = {"session", "session settings and empty transactions"},
    [QUERY_BLOCKING] = {"blocking", "commands that wait for another client"},
    [QUERY_SCRIPT] = {"scripts", "calls of scripts (the commands that they ran count instead)"},
    [QUERY_OTHER_DATABASE] = {"other_databases", "other databases (--database picks one)"},
    [QUERY_RARE] = {"rare", "rare shapes, beyond what a scenario holds"},
    [QUERY_ADMINISTRATION] = {"administration",
                              "schema changes, administration and unknown statements"},
    [QUERY_WITHOUT_VALUES] = {"without_values", "logged without their values"},
    [QUERY_UNREADABLE] = {"unreadable", "could not be read"},
    [QUERY_FAILED] = {"failed", "failed when they were logged"},
    [QUERY_UNFINISHED] = {"unfinished", "transactions whose start or end is not in the log"},
    [QUERY_TOO_LARGE] = {"too_large", "too large for a scenario"},
};

static double share_of(const Traffic *traffic, uint64_t statements)
{
    return (double)statements / (double)traffic->statements;
}

static void warn(const Capture *capture, const Traffic *traffic)
{
    static const QueryKind losses[] = {QUERY_RARE, QUERY_WITHOUT_VALUES, QUERY_UNREADABLE,
                                       QUERY_TOO_LARGE};
    const char *advice = log_advice[traffic->log.format->server];
    if (traffic->shortest_s >= QUICK_S)
        notice_warn(
            "no statement took less than %.3g ms, so the log seems to hold only the slow ones, "
            "which are not the real mix: %s",
            traffic->shortest_s * 1000, advice);
    if (share_of(traffic, traffic->cut_parameters) > 0.01)
        notice_warn(
            "%" PRIu64
            " statements have a value that ends in three dots, and may have been cut short: %s",
            traffic->cut_parameters, advice);
    for (size_t i = 0; i < G_N_ELEMENTS(losses); i++)
        if (share_of(traffic, traffic->left_out[losses[i]]) > 0.01)
            notice_warn(
                "the mix differs from the log's, as %.1f%% of the statements are left out: %s",
                100 * share_of(traffic, traffic->left_out[losses[i]]), reasons[losses[i]].text);
    if (traffic->without_database && (traffic->database || capture->database_count > 1))
        notice_warn("%" PRIu64 " statements are kept although the log does not name their database",
                    traffic->without_database);
}

static void list_kept(const Capture *capture, Document *document, json_t *json)
{
    Table *table = document_table(document);
    table_column(table, ALIGN_LEFT, "kept");
    table_column(table, ALIGN_RIGHT, "transactions");
    table_column(table, ALIGN_RIGHT, "share");
    table_column(table, ALIGN_LEFT, "new values for");
    uint64_t shown = 0;
    guint rest = 0;
    FOR_EACH (const CapturedSection, section, capture->sections) {
        const Shape *shape = section->shape;
        double share = (double)shape->count / (double)capture->transactions;
        g_autoptr(GString) names = g_string_new(NULL);
        json_t *renewed = json_array();
        for (guint j = 0; j < section->renewed->len; j++) {
            g_string_append_printf(names, "%s%s", j ? ", " : "",
                                   (char *)section->renewed->pdata[j]);
            json_array_append_new(renewed, json_string(section->renewed->pdata[j]));
        }
        json_array_append_new(json, json_pack("{ss sI sI sf sI so}", "name", section->name,
                                              "transactions", (json_int_t)shape->count,
                                              "statements", (json_int_t)shape->statements,
                                              "share_pct", 100 * share, "sampled",
                                              (json_int_t)shape->rows->len, "new_values", renewed));
        if ((double)shown >= 0.99 * (double)capture->transactions) {
            rest++;
            continue;
        }
        shown += shape->count;
        table_text(table, "%s", section->name);
        table_number(table, (double)shape->count, 0);
        table_percent(table, share, 1);
        table_text(table, "%s", names->str);
    }
    if (rest) {
        table_text(table, "%u more", rest);
        table_number(table, (double)(capture->transactions - shown), 0);
        table_percent(table, 1 - (double)shown / (double)capture->transactions, 1);
        table_text(table, "%s", "");
    }
}

static void list_left_out(const Traffic *traffic, Document *document, json_t *json)
{
    Table *table = NULL;
    for (size_t i = 0; i < QUERY_KINDS; i++) {
        if (!traffic->left_out[i])
            continue;
        if (!table) {
            table = document_table(document);
            table_column(table, ALIGN_LEFT, "left out");
            table_column(table, ALIGN_RIGHT, "statements");
            table_column(table, ALIGN_RIGHT, "share");
        }
        json_object_set_new(json, reasons[i].key, json_integer((json_int_t)traffic->left_out[i]));
        table_text(table, "%s", reasons[i].text);
        table_number(table, (double)traffic->left_out[i], 0);
        table_percent(table, share_of(traffic, traffic->left_out[i]), 1);
    }
}

static char *run_command(const Capture *capture, Server server, const char *path, double threads,
                         double rate)
{
    static const char *const schemes[] = {"mysql", "postgresql", "redis"};
    g_autofree char *word =
        g_regex_match_simple("^[\\w./-]+$", path, 0, 0) ? g_strdup(path) : g_shell_quote(path);
    g_autofree char *database = g_uri_escape_string(capture->database, NULL, FALSE);
    g_autofree char *pace =
        rate > 0 ? g_strdup_printf(" --rate %.*f", rate < 10 ? 2 : 0, MAX(rate, 0.01))
                 : g_strdup("");
    return g_strdup_printf("loadline run %s %s://HOST/%s --threads %.0f%s", word, schemes[server],
                           *database ? database : "DATABASE", threads, pace);
}

static void print_summary(const Arguments *arguments, const Capture *capture,
                          const Traffic *traffic, const char *path)
{
    /* Some logs count whole seconds, so a short one gives no rate. */
    double seconds = traffic->log.seconds;
    bool has_rate = seconds >= 2 || seconds != floor(seconds);
    double rate = has_rate ? (double)capture->transactions / seconds : (double)NAN;
    double threads = MAX(1, round(traffic->open_connections / (double)traffic->statements));
    g_autofree char *command =
        run_command(capture, traffic->log.format->server, path, threads, rate);
    g_autoptr(json_t) json = json_pack(
        "{ss so so sI sI sI so so sI s[] s{} so}", "log", traffic->log.format->name, "scenario",
        json_text(path), "database", json_text(*capture->database ? capture->database : NULL),
        "statements", (json_int_t)traffic->statements, "kept_statements",
        (json_int_t)capture->statements, "transactions", (json_int_t)capture->transactions,
        "seconds", json_figure(seconds), "rate", json_figure(rate), "connections",
        (json_int_t)threads, "kept", "left_out", "command", json_text(command));

    g_autoptr(Document) document = document_new();
    document_line(document,
                  "Wrote %s from a %s. It keeps %" PRIu64 " of %" PRIu64 " statements (%.1f%%).",
                  path, traffic->log.format->name, capture->statements, traffic->statements,
                  100 * share_of(traffic, capture->statements));
    list_kept(capture, document, json_object_get(json, "kept"));
    list_left_out(traffic, document, json_object_get(json, "left_out"));
    bool inserts = false;
    FOR_EACH (CapturedSection, section, capture->sections)
        inserts |= section->inserts;
    if (traffic->keeps_writes)
        document_line(document, "The scenario changes data: run it only on a copy.");
    if (inserts) {
        document_line(document, "Inserts get new values in the columns that look like keys.");
        document_line(document,
                      "A duplicate key still counts as an error, and never as throughput.");
    }
    const char *plural = threads > 1 ? "s" : "";
    if (has_rate)
        document_line(
            document,
            "Logged: %.*f of these transactions a second, on about %.0f connection%s. To match:",
            rate < 10 ? 2 : 0, rate, threads, plural);
    else
        document_line(document,
                      "Logged: about %.0f connection%s, too briefly to give a rate. To match:",
                      threads, plural);
    document_line(document, "    %s", command);
    if (command_format(arguments) == FORMAT_JSON)
        document_print_json(json);
    else
        document_print(document, command_format(arguments));
}

static bool capture_logs(const Arguments *arguments, GError **error)
{
    const char *path = flags_text(arguments->flags, "output");
    bool replaces = flags_has(arguments->flags, "force");
    uint64_t rows = DEFAULT_SAMPLE, seed = 1;
    if (!path || !*path || g_str_equal(path, "-"))
        return error_usage(error, "name the scenario's file, as in --output shop.sql");
    g_autofree char *folder = g_path_get_dirname(path);
    if (access(folder, W_OK) != 0)
        return error_usage(error, "--output: cannot write in %s: %s", folder, g_strerror(errno));
    if (!flags_count(arguments->flags, "sample", 1, MOST_SAMPLE, &rows, error) ||
        !flags_count(arguments->flags, "seed", 0, INT64_MAX, &seed, error) ||
        !capture_check_output(path, arguments->words, replaces, error))
        return false;

    g_autoptr(Traffic) traffic = traffic_new(rows, seed);
    traffic->keeps_writes = flags_has(arguments->flags, "writes");
    traffic->database = flags_text(arguments->flags, "database");
    for (char **word = arguments->words; *word; word++)
        if (!log_read(&traffic->log, *word, error))
            return false;
    g_autoptr(Capture) capture = capture_new(traffic, error);
    if (!capture || !capture_write(capture, traffic, path, arguments->words, replaces, error))
        return false;
    warn(capture, traffic);
    print_summary(arguments, capture, traffic, path);
    return true;
}

static Status run_capture(const Arguments *arguments, GError **error)
{
    return capture_logs(arguments, error) ? STATUS_OK : STATUS_FAILED;
}

const Command command_capture = {
    .name = "capture",
    .words = "FILE...",
    .summary = "make a scenario from a server's log of statements",
    .details = "It reads the slow and general logs of MySQL and MariaDB, PostgreSQL's stderr, "
               "csvlog and jsonlog, "
               "and the output of Redis's MONITOR. A FILE of - is standard input.",
    .example = "/var/log/mysql/slow.log --output shop.sql\n"
               "postgresql.csv --output shop.sql --database shop --writes",
    .min_words = 1,
    .max_words = COMMAND_MANY,
    .options = {options},
    .formats = 1U << FORMAT_TEXT | 1U << FORMAT_MARKDOWN | 1U << FORMAT_JSON,
    .run = run_capture,
};
