/* YCSB's report: lines of "[OPERATION], figure, value", after its "Command line:" if that was kept.
 * Its throughput includes the operations that failed. Every version counts those in lines such as
 * "Return=ERROR", or "Return=-1" before 0.5. Later ones also time them apart, as READ-FAILED or
 * under their status, as READ-ERROR. */
#include "import/transcript.h"

#include <string.h>

#define LOAD_PROPERTIES                                                                            \
    "db|p (?:field[a-z]+|[a-z]+(?:proportion|distribution|allfields|scanlength)|insertorder"       \
    "|hotspot[a-z]+|(?:[a-z]+\\.)?batchsize|jdbc\\.autocommit|dataintegrity)"

#define READ_MODIFY_WRITE "READ-MODIFY-WRITE"

typedef enum { RUNTIME_MS, RATE, OPERATIONS, MEAN_US, MIN_US, MAX_US, FIGURES } Figure;

static const TranscriptLine report_lines[] = {
    {"RunTime(ms), #$", RUNTIME_MS},
    {"Throughput(ops/sec), #$", RATE},
    {"Operations, #$", OPERATIONS},
    {"AverageLatency(us), #$", MEAN_US},
    {"MinLatency(us), #$", MIN_US},
    {"MaxLatency(us), #$", MAX_US},
    {0},
};

/* What is known of one run. */
typedef struct {
    unsigned first_line; /* 0 between runs */
    json_t *options;     /* NULL without a command line */
    json_t *timed;       /* how many there were under each name; NULL before the report begins */
    json_t *returned;    /* how many of each operation have a status */
    double figures[FIGURES];
    double threads;
    double failed_by_status;
    double latencies, sum_us, min_us, max_us; /* of those that were not timed as failures */
    bool is_open; /* an operation's figures have begun, and its maximum is still to come */
} Report;

static void report_clear(Report *report)
{
    json_decref(report->options);
    json_decref(report->timed);
    json_decref(report->returned);
    *report = (Report){0};
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Report, report_clear)

/* ycsb_a for workloada, another file's own name, or NULL. */
static char *workload_of(const json_t *options)
{
    const char *files = json_get_text(options, "P");
    if (json_object_get(options, "load"))
        return g_strdup("ycsb_load");
    g_autofree char *letter = files ? transcript_capture(files, "\\bworkload([a-f])(?:,|$)") : NULL;
    g_autofree char *name = files ? transcript_capture(files, "([^/\\\\]+)$") : NULL;
    return letter ? g_strconcat("ycsb_", letter, NULL) : name ? import_plain_name(name) : NULL;
}

static const char *driver_of(const json_t *options)
{
    static const char *const signs[][2] = {
        {"jdbc:mysql", "mysql"}, {"jdbc:mariadb", "mysql"}, {"jdbc:postgresql", "pgsql"}};
    const char *url = json_get_text(options, "p db.url"), *binding = json_get_text(options, "db");
    for (size_t i = 0; url && i < G_N_ELEMENTS(signs); i++)
        if (g_str_has_prefix(url, signs[i][0]))
            return signs[i][1];
    return binding && g_str_has_suffix(binding, ".RedisClient") ? "redis" : NULL;
}

static void add_to(json_t *counts, const char *name, double more)
{
    double sum = json_number_value(json_object_get(counts, name)) + more;
    json_object_set_new(counts, name, json_real(sum));
}

/* The operation whose failures are timed under this name, or NULL. */
static char *failing_operation(const char *name)
{
    return transcript_capture(
        name, "^(?|(.+)-FAILED|(READ|UPDATE|INSERT|SCAN|DELETE)-(?!MODIFY-|BATCHED_OK)\\w+)$");
}

typedef struct {
    double attempts;
    double failed;
    bool lacks_status; /* some operations have their lines of "Return=", and some do not */
} Tally;

/* Adds to `mix` the attempts at each operation, whatever came of them. */
static Tally tally_up(const Report *report, json_t *mix)
{
    Tally tally = {0};
    FOR_EACH_MEMBER (name, count, report->timed) {
        g_autofree char *failing = failing_operation(name);
        add_to(mix, failing ? failing : name, json_number_value(count));
        tally.attempts += json_number_value(count);
        tally.failed += failing ? json_number_value(count) : 0;
        if (!failing && json_object_size(report->returned) && !g_str_equal(name, READ_MODIFY_WRITE))
            tally.lacks_status |= json_number_value(json_object_get(report->returned, name)) <
                                  0.99 * json_number_value(count);
    }
    tally.failed = fmax(tally.failed, report->failed_by_status);
    return tally;
}

static bool end_run(const ImportSource *source, Run *run, Report *report, GError **error)
{
    if (!report->first_line)
        return true;
    double seconds = report->figures[RUNTIME_MS] / 1000;
    double done = round(report->figures[RATE] * seconds);
    if (report->timed && done == 0)
        return transcript_failed(source, report->first_line, "this YCSB run did no operation",
                                 error);
    g_autoptr(json_t) attempts = json_object();
    Tally tally = tally_up(report, attempts);
    if (!report->timed || !(tally.attempts >= 0.99 * done) || tally.lacks_status ||
        report->is_open || done > 0x1p62)
        return transcript_cut_off(source, "YCSB", report->first_line, error);

    /* Each thread cleans up once, so that count serves where no option gives the threads. */
    json_t *options = report->options;
    double threads = logged_number(options, "threads|p threadcount", report->threads);
    g_autofree char *workload = workload_of(options);
    g_autoptr(Cell) cell = transcript_cell(source, run, "ycsb", driver_of(options), workload,
                                           (uint32_t)fmin(threads, UINT32_MAX));
    cell->rate = logged_number(options, "target|p target", 0);
    import_number(cell->params, "records", logged_number(options, "p recordcount", 0));
    logged_keep(options, LOAD_PROPERTIES, cell);
    import_defaults(run, cell, options ? logged_defaults() : NULL);
    g_autofree char *mix = import_mix(attempts, 5);
    if (!workload)
        json_object_set_new(cell->params, "query_mix", json_text(mix));

    double failed = fmin(tally.failed, done);
    Repeat *repeat = import_repeat(run, cell, report->figures[RATE] * (1 - failed / done));
    import_place(source, repeat, report->first_line, NULL);
    repeat->seconds = seconds;
    repeat_tell(repeat, COUNT_TRANSACTIONS, (uint64_t)(done - failed));
    if (failed > 0 || json_object_size(report->returned))
        repeat_tell(repeat, COUNT_FAILED, (uint64_t)failed);
    else
        run_note(run, "YCSB's lines with 'Return=' are missing, so its failures are unknown");
    repeat->warnings = failed > 0 ? 1U << WARNING_ERRORS : 0;
    /* The read and the update of such an operation are also counted by themselves. */
    if (!json_object_get(attempts, READ_MODIFY_WRITE)) {
        repeat->latency.ms[LATENCY_MEAN] = report->sum_us / report->latencies / 1000;
        repeat->latency.ms[LATENCY_MIN] = report->min_us / 1000;
    }
    repeat->latency.ms[LATENCY_MAX] = report->max_us / 1000;
    report_clear(report);
    return true;
}

/* `line` is the rest after "Return=". */
static void add_status(Report *report, const char *operation, const char *line)
{
    double count;
    if (!transcript_match(line + strcspn(line, ",; "), ", #$", &count))
        return;
    add_to(report->returned, operation, count);
    /* VERIFY's other failures are reads that found nothing, and those have been counted. */
    bool has_failed = g_str_equal(operation, "VERIFY")
                          ? transcript_match(line, "UNEXPECTED_STATE", NULL)
                          : !transcript_search(line, "^(0|OK|BATCHED_OK)[,;\\s]");
    report->failed_by_status += has_failed ? count : 0;
}

static void add_figure(Report *report, const char *operation, int figure)
{
    const double *figures = report->figures;
    if (g_str_equal(operation, "CLEANUP") && figure == OPERATIONS)
        report->threads = figures[OPERATIONS];
    if (g_str_equal(operation, "CLEANUP") || g_str_has_prefix(operation, "VERIFY") ||
        g_str_has_prefix(operation, "INTENDED-"))
        return;
    if (figure == OPERATIONS && figures[OPERATIONS] > 0) {
        add_to(report->timed, operation, figures[OPERATIONS]);
        report->is_open = true;
    } else if (figure == MAX_US && report->is_open) {
        report->is_open = false;
        g_autofree char *failing = failing_operation(operation);
        if (failing)
            return;
        report->latencies += figures[OPERATIONS];
        report->sum_us += figures[MEAN_US] * figures[OPERATIONS];
        report->min_us = fmin(report->min_us, figures[MIN_US]);
        report->max_us = fmax(report->max_us, figures[MAX_US]);
    }
}

static bool read_log(const ImportSource *source, Run *run, GError **error)
{
    g_auto(Report) report = {0};
    for (Transcript transcript = {.rest = source->text}; transcript_next(&transcript);) {
        const char *line = transcript.line, *close = strchr(line, ']');
        bool is_command = transcript_match(line, "Command line: -", NULL);
        bool is_start = transcript_match(line, "[OVERALL], RunTime", NULL);
        if ((is_command || (is_start && report.timed)) && !end_run(source, run, &report, error))
            return false;
        if (!report.first_line && (is_command || is_start))
            report.first_line = transcript.number;
        if (is_command)
            report.options = logged_options(line, ":", true);
        if (is_start) {
            report.timed = json_object();
            report.returned = json_object();
            report.min_us = report.max_us = NAN;
            transcript_forget(report.figures, FIGURES);
        }
        if (*line != '[' || !close || !report.timed)
            continue;
        g_autofree char *operation = g_ascii_strup(line + 1, close - line - 1);
        const char *rest = close + 1 + strspn(close + 1, ",; ");
        int figure = transcript_figures(rest, report_lines, report.figures);
        if (figure == MAX_US && !*transcript.rest && transcript.rest[-1] != '\n')
            break; /* the number may be cut short */
        if (g_ascii_strncasecmp(rest, "Return=", strlen("Return=")) == 0)
            add_status(&report, operation, rest + strlen("Return="));
        add_figure(&report, operation, figure);
    }
    return end_run(source, run, &report, error);
}

static bool recognises(const char *text)
{
    return transcript_has(text, "[OVERALL], RunTime(ms)") || transcript_has(text, "YCSB Client #");
}

const Importer importer_ycsb = {"YCSB", recognises, read_log};
