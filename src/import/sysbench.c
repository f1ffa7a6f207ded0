/* The output of sysbench's database tests, versions 0.4 to 1.1. A file may hold several runs. With
 * --report-checkpoints a run has several reports, each for the time since the last. */
#include "base/notice.h"
#include "import/transcript.h"
#include "scenario/scenario.h"

#include <string.h>

#define HEADING "Running the test with following options"

typedef enum {
    READS,
    WRITES,
    OTHERS,
    TRANSACTIONS,
    TPS,
    ERRORS,
    RECONNECTS,
    SECONDS,
    EVENTS,
    MIN_MS,
    MEAN_MS,
    MAX_MS,
    PERCENT,
    PERCENTILE_MS,
    EVENTS_PER_THREAD,
    UNFINISHED,
    FIGURES,
} Figure;

static const TranscriptLine report_lines[] = {
    {"read: #", READS},
    {"write: #", WRITES},
    {"other: #", OTHERS},
    {"transactions: # (# per sec", TRANSACTIONS},
    {"ignored errors: # (", ERRORS},
    {"deadlocks: # (", ERRORS},
    {"reconnects: # (", RECONNECTS},
    {"total time: #s", SECONDS},
    {"time elapsed: #s", SECONDS},
    {"total number of events: #", EVENTS},
    {"min: #", MIN_MS},
    {"avg: #", MEAN_MS},
    {"max: #", MAX_MS},
    {"#th percentile: #", PERCENT},
    {"approx. # percentile: #", PERCENT},
    {"events (avg/stddev): #/", EVENTS_PER_THREAD},
    {"Number of unfinished transactions on forced shutdown: #", UNFINISHED},
    {0},
};

static const struct {
    Figure figure;
    Count count;
} counted[] = {
    {TRANSACTIONS, COUNT_TRANSACTIONS},
    {READS, COUNT_READS},
    {WRITES, COUNT_WRITES},
    {OTHERS, COUNT_OTHERS},
    {ERRORS, COUNT_ERRORS},
    {RECONNECTS, COUNT_RECONNECTS},
    {UNFINISHED, COUNT_UNFINISHED},
};

typedef struct {
    const ImportSource *source;
    Run *run;
    char command[TRANSCRIPT_LONGEST_LINE + 1]; /* the last command line that the file showed */
    bool is_after_1_0;

    unsigned first_line; /* of the run being read; 0 between runs */
    double threads;
    double rate;
    unsigned checkpoints;
    unsigned reports;
    double report[FIGURES]; /* the one being read */
    double total[FIGURES];  /* those that have ended */
    GArray *series;
} Reader;

/* Every other option may change the load. These say where to connect, how long to run and what to
 * print, or the report gives them itself. */
#define HARMLESS                                                                                   \
    "(?:.*(?:host|port|socket|user|pass|pwd|auth|secret|token|url|dsn|-ssl-(?:ca|cert|key))"       \
    "(?:word|wd)?"                                                                                 \
    "|(?:mysql|pgsql|oracle|drizzle)-db|(?:num-)?threads|(?:tx-)?rate|(?:max-|warmup-)?time"       \
    "|events|max-requests|report-.*|percentile|histogram|verbosity|validate|forced-shutdown"       \
    "|thread-.*|rand-(?:seed|init)|(?:.*-)?debug|test|db-driver|store|label|luajit-cmd)"

/* The word after which the options stand: the program's name, or the end of the name of a script
 * that was called by itself. NULL if the line has neither. */
static const char *command_start(const char *line)
{
    return strstr(line, "sysbench ") ? "sysbench " : strstr(line, ".lua ") ? ".lua " : NULL;
}

/* The test that it names, or NULL. */
static char *command_test(const char *command)
{
    /* Stores know a script that was called by itself under the tool's name. */
    if (!strstr(command, "sysbench "))
        return NULL;
    return transcript_capture(command, "(?:^|[ /=])(?|(oltp_\\w+|select_random_\\w+|bulk_insert)"
                                       "(?:\\.lua)?|([\\w-]+)\\.lua)(?=[ ;]|$)");
}

/* The text as a value of the default's type, where it is one. */
static json_t *typed(const char *text, const json_t *fallback)
{
    g_autofree char *lower = g_ascii_strdown(text, -1);
    gint64 number;
    if (json_is_boolean(fallback))
        return json_boolean(g_regex_match_simple("^(on|true|yes|1)$", lower, 0, 0));
    if (g_ascii_string_to_signed(text, 10, 0, INT64_MAX, &number, NULL))
        return json_integer(number);
    return json_text(lower);
}

/* Moves the options that are parameters of the built-in `test` to `params`, or drops them if that
 * is NULL. */
static void take_parameters(const char *test, json_t *options, json_t *params, json_t *defaults)
{
    g_autoptr(Scenario) scenario = scenario_open(test, DIALECT_SQL, NULL);
    g_autoptr(json_t) parameters = scenario_parameters(scenario);
    size_t i;
    json_t *parameter;
    json_array_foreach (parameters, i, parameter) {
        const char *name = json_get_text(parameter, "name");
        g_autofree char *option = g_strdelimit(g_strdup(name), "_", '-');
        const json_t *fallback = json_object_get(parameter, "default");
        const char *text = json_get_text(options, option);
        g_autoptr(json_t) value = text ? typed(text, fallback) : NULL;
        g_autofree char *shown = json_value_text(fallback);
        /* A script's trace shows a value, but its text shows only the shell's variable. */
        bool is_unknown = text && strpbrk(text, "$`");
        if (params && !is_unknown)
            json_object_set_new(defaults, name, json_text(shown));
        if (params && value && !is_unknown && !json_equal(value, fallback))
            json_object_set(params, name, value);
        json_object_del(options, option);
    }
}

/* These two are named even at their default, as stores have always had them. */
static void take_size(const char *option, const char *name, json_t *options, Cell *cell)
{
    double size = logged_number(options, option, 0);
    if (size > 0)
        json_object_set_new(cell->params, name, json_integer((json_int_t)size));
    if (size > 0)
        json_object_del(options, option);
}

/* Sets the coordinates that its options give. Returns those that it leaves at their default, as
 * import_defaults() takes them. */
static json_t *describe_command(const char *command, Cell *cell)
{
    const char *start = command_start(command);
    if (!start)
        return NULL;
    g_autoptr(json_t) options = logged_options(command, start, false);
    json_t *defaults = logged_defaults();
    bool has_file = json_object_get(options, "config-file");
    take_size("tables", "tables", options, cell);
    take_size("table-size", "table_size", options, cell);
    cell->distribution = transcript_capture(command, "--rand[-_]type=([a-z]+)");
    if (!json_object_get(options, "rand-type"))
        json_object_set_new(defaults, "distribution", json_string("special"));
    json_object_del(options, "rand-type");

    if (g_strcmp0(json_get_text(options, "db-ps-mode"), "disable") == 0)
        cell->protocol = g_strdup("text");
    else if (!g_str_has_suffix(cell->workload, "_insert")) /* which are never prepared */
        json_object_set_new(defaults, "protocol", json_string("prepared"));
    json_object_del(options, "db-ps-mode");

    g_autofree char *builtin = scenario_builtin_name(cell->workload, DIALECT_SQL);
    if (builtin) {
        take_parameters(builtin, options, cell->params, defaults);
        /* Every test takes these, and passes over those that it has no use for. */
        take_parameters("oltp_read_write", options, NULL, NULL);
    }
    static const char *const idle[][2] = {
        {"mysql-ssl", "off"}, {"mysql-compression", "off"}, {"reconnect", "0"}};
    for (size_t i = 0; i < G_N_ELEMENTS(idle); i++)
        if (g_strcmp0(json_get_text(options, idle[i][0]), idle[i][1]) == 0)
            json_object_del(options, idle[i][0]);
    logged_keep(options, "(?!" HARMLESS "$).*", cell);
    if (has_file)
        json_object_clear(defaults);
    return defaults;
}

static void begin_run(Reader *reader, unsigned line)
{
    if (reader->first_line)
        return;
    reader->first_line = line;
    reader->threads = reader->rate = 0;
    reader->checkpoints = reader->reports = 0;
    transcript_forget(reader->report, FIGURES);
    g_array_set_size(reader->series, 0);
}

static void end_report(Reader *reader)
{
    double *report = reader->report, *total = reader->total;
    /* Before 1.0 only a COMMIT counts as a transaction, in the interval lines too. */
    if (report[TRANSACTIONS] == 0 && report[EVENTS] > 0) {
        report[TRANSACTIONS] = report[EVENTS];
        report[TPS] = report[EVENTS] / report[SECONDS];
        g_array_set_size(reader->series, 0);
    }
    if (!reader->threads && report[EVENTS_PER_THREAD] > 0)
        reader->threads = round(report[EVENTS] / report[EVENTS_PER_THREAD]);
    if (reader->reports++ == 0) {
        memcpy(total, report, sizeof reader->total);
    } else {
        if (report[TRANSACTIONS] > 0) {
            double share = report[TRANSACTIONS] / (report[TRANSACTIONS] + total[TRANSACTIONS]);
            total[MEAN_MS] += share * (report[MEAN_MS] - total[MEAN_MS]);
            total[MIN_MS] = share < 1 ? fmin(total[MIN_MS], report[MIN_MS]) : report[MIN_MS];
            total[MAX_MS] = fmax(total[MAX_MS], report[MAX_MS]);
        }
        for (size_t i = 0; i < G_N_ELEMENTS(counted); i++)
            total[counted[i].figure] += report[counted[i].figure];
        total[SECONDS] = report[SECONDS]; /* the one figure that a checkpoint does not reset */
        total[TPS] = total[TRANSACTIONS] / total[SECONDS];
        total[PERCENT] = NAN; /* percentiles of parts do not give that of the whole */
    }
    transcript_forget(reader->report, FIGURES);
}

static void read_interval(Reader *reader, const char *line, double end_s)
{
    SeriesPoint point = {end_s, NAN, NAN, NAN, NAN, NAN, NAN, NAN};
    if (!transcript_match(line, "*tps: #", &point.tps))
        return;
    transcript_match(line, "*qps: #", &point.qps);
    if (!transcript_match(line, "*err/s: #", &point.errors_per_s))
        transcript_match(line, "*errors: #", &point.errors_per_s);

    double percent = 0;
    double ms = NAN;
    if (transcript_match(line, "*lat (ms,#%)", &percent))
        transcript_match(line, "*%): #", &ms);
    else if (transcript_match(line, "*response time: #ms", &ms))
        transcript_match(line, "*ms (#%)", &percent);
    if (point.tps > 0) {
        point.p50_ms = percent == 50 ? ms : (double)NAN;
        point.p95_ms = percent == 95 ? ms : (double)NAN;
        point.p99_ms = percent == 99 ? ms : (double)NAN;
    }
    g_array_append_val(reader->series, point);
}

static Cell *describe_cell(const Reader *reader)
{
    const char *command = reader->command;
    g_autofree char *test = command_test(command);
    g_autofree char *driver = transcript_capture(command, "--db[-_]driver=(mysql|pgsql)\\b");
    Cell *cell = transcript_cell(reader->source, reader->run, "sysbench", driver, test,
                                 (uint32_t)reader->threads);
    cell->rate = reader->rate;
    json_t *defaults = describe_command(command, cell);
    if (reader->is_after_1_0) /* whose default distribution has changed along the way */
        json_object_del(defaults, "distribution");
    import_defaults(reader->run, cell, defaults);

    /* Keeps the logs of different tests from being averaged under the one default name. */
    const double *total = reader->total;
    double attempts = total[TRANSACTIONS] + fmax(total[ERRORS], 0);
    if (!test && !reader->source->workload && attempts > 0 && !isnan(total[READS]))
        json_object_set_new(cell->params, "query_mix",
                            json_sprintf("%.0f/%.0f", total[READS] / attempts,
                                         (total[WRITES] + total[OTHERS]) / attempts));
    return cell;
}

static void set_latency(Latency *latency, const double total[FIGURES])
{
    latency->ms[LATENCY_MIN] = total[MIN_MS];
    latency->ms[LATENCY_MEAN] = total[MEAN_MS];
    latency->ms[LATENCY_MAX] = total[MAX_MS];
    /* Some builds print 0.00 for any percentile. */
    bool is_measured = total[PERCENTILE_MS] > 0 || total[MIN_MS] == 0;
    g_autofree char *name = g_strdup_printf("p%g", total[PERCENT]);
    for (size_t i = 0; i < LATENCIES; i++)
        if (g_str_equal(name, latency_names[i]) && is_measured)
            latency->ms[i] = total[PERCENTILE_MS];
}

static bool end_run(Reader *reader, GError **error)
{
    const double *total = reader->total;
    unsigned first_line = reader->first_line;
    reader->first_line = 0;
    if (isnan(total[TRANSACTIONS]) && isnan(total[READS]) && isnan(total[ERRORS])) {
        notice_say("%s:%u: skipped this sysbench run: it is no database test", reader->source->path,
                   first_line);
        return true;
    }
    if (!isfinite(total[TPS]) || isnan(total[SECONDS]) ||
        !(reader->threads >= 1 && reader->threads <= UINT32_MAX))
        return import_refuse(
            reader->source, first_line, error,
            "this sysbench run lacks a readable line for its threads, transactions or total time");
    if (total[TRANSACTIONS] > 0 && total[READS] + total[WRITES] + total[OTHERS] == 0)
        return transcript_failed(reader->source, first_line, "this sysbench run sent no query",
                                 error);

    g_autoptr(Cell) cell = describe_cell(reader);
    Repeat *repeat = import_repeat(reader->run, cell, total[TPS]);
    const char *start = command_start(reader->command);
    g_autoptr(json_t) options = start ? logged_options(reader->command, start, false) : NULL;
    g_autofree char *server =
        logged_server(options, "mysql-host|mysql-port|mysql-socket|pgsql-host|pgsql-port");
    import_place(reader->source, repeat, first_line, server);
    repeat->seconds = total[SECONDS];
    for (size_t i = 0; i < G_N_ELEMENTS(counted); i++)
        if (!isnan(total[counted[i].figure]))
            repeat_tell(repeat, counted[i].count, (uint64_t)total[counted[i].figure]);
    if (total[TRANSACTIONS] > 0)
        set_latency(&repeat->latency, total);
    g_array_append_vals(repeat->series, reader->series->data, reader->series->len);
    return true;
}

/* People often paste a report without its last lines, which hold nothing that is kept. */
static bool close_run(Reader *reader, GError **error)
{
    if (!reader->first_line)
        return true;
    if (isnan(reader->report[MAX_MS]) || reader->reports < reader->checkpoints)
        return transcript_cut_off(reader->source, "sysbench", reader->first_line, error);
    end_report(reader);
    return end_run(reader, error);
}

static bool read_report_line(Reader *reader, const Transcript *transcript, GError **error)
{
    const char *line = transcript->line;
    int figure = transcript_figures(line, report_lines, reader->report);
    /* A last line without its two decimals was cut in the middle of its number. */
    bool is_latency = figure >= MIN_MS && figure <= PERCENT;
    if (is_latency && !*transcript->rest && !transcript_search(line, "\\.\\d\\d"))
        return transcript_cut_off(reader->source, "sysbench", reader->first_line, error);
    if (is_latency && transcript_search(line, "\\ds$")) /* early releases of 0.4 print seconds */
        reader->report[figure == PERCENT ? PERCENTILE_MS : figure] *= 1000;
    /* A thread that fails may leave the others running, and the report is still printed. */
    if (transcript_match(line, "FATAL:", NULL) && !strstr(line, "forcing shutdown"))
        return transcript_failed(reader->source, transcript->number,
                                 "sysbench failed here, so its figures are incomplete", error);
    if (figure != EVENTS_PER_THREAD)
        return true;
    end_report(reader);
    return reader->reports <= reader->checkpoints || end_run(reader, error);
}

static bool begins_report(const char *line)
{
    return transcript_match(line, "SQL statistics:", NULL) ||
           transcript_match(line, "OLTP test statistics:", NULL);
}

static bool read_line(Reader *reader, const Transcript *transcript, GError **error)
{
    const char *line = transcript->line;
    double number;
    if (command_start(line) && g_regex_match_simple(" run\\b", line, G_REGEX_RAW, 0)) {
        if (!close_run(reader, error))
            return false;
        g_strlcpy(reader->command, line, sizeof reader->command);
    } else if (transcript_match(line, "sysbench #", &number)) {
        reader->is_after_1_0 = number > 1;
    } else if (transcript_match(line, HEADING, NULL)) {
        if (!close_run(reader, error))
            return false;
        begin_run(reader, transcript->number);
    } else if (transcript_match(line, "Number of threads: #", &number)) {
        if (reader->threads > 0 && !close_run(reader, error))
            return false;
        begin_run(reader, transcript->number);
        reader->threads = number;
    } else if (begins_report(line)) {
        if (reader->first_line && !isnan(reader->report[TRANSACTIONS]) && !close_run(reader, error))
            return false;
        begin_run(reader, transcript->number);
    } else if (transcript_match(line, "[ #s ] Checkpoint report", NULL)) {
        begin_run(reader, transcript->number);
        reader->checkpoints++;
    } else if (transcript_match(line, "[ #s ] thds: #", NULL) ||
               transcript_match(line, "[ #s ] threads: #", NULL)) {
        begin_run(reader, transcript->number);
        transcript_match(line, "[ #", &number);
        read_interval(reader, line, number);
    } else if (reader->first_line &&
               !transcript_match(line, "Target transaction rate: #/sec", &reader->rate)) {
        return read_report_line(reader, transcript, error);
    }
    return true;
}

static bool recognises(const char *text)
{
    bool started = false;
    bool reported = false;
    for (Transcript transcript = {.rest = text}; transcript_next(&transcript);) {
        const char *line = transcript.line;
        if (begins_report(line) || transcript_match(line, "[ #s ] thds: # tps:", NULL))
            return true;
        started |= transcript_match(line, HEADING, NULL);
        reported |= transcript_match(line, "total number of events:", NULL);
    }
    return started && !reported;
}

static bool read_log(const ImportSource *source, Run *run, GError **error)
{
    g_autoptr(GArray) series = g_array_new(FALSE, FALSE, sizeof(SeriesPoint));
    Reader reader = {.source = source, .run = run, .series = series};
    for (Transcript transcript = {.rest = source->text}; transcript_next(&transcript);)
        if (!read_line(&reader, &transcript, error))
            return false;
    return close_run(&reader, error);
}

const Importer importer_sysbench = {"sysbench", recognises, read_log};
