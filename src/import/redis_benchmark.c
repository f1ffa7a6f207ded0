/* The output of redis-benchmark and valkey-benchmark: in full, with -q or with --csv. */
#include "base/csv_table.h"
#include "import/local_number.h"
#include "import/transcript.h"

#include <string.h>

#define TOOL "redis-benchmark"
#define TESTS "(?:PING_\\w+|SET|GET|INCR|[LR]PUSH|[LR]POP|SADD|HSET|SPOP|ZADD|ZPOPMIN|LRANGE|MSET)"

/* Old versions go on after these. In a cluster, being sent to another node is no failure. */
#define FAILURE                                                                                    \
    "Error from server(?!\\s\\S+:\\d+: (?:MOVED|ASK))|Error writing to the server|All clients "    \
    "disconnected"

/* The columns of its table of latencies, and of its CSV after the rate. */
static const LatencyFigure latency_columns[] = {LATENCY_MEAN, LATENCY_MIN, LATENCY_P50,
                                                LATENCY_P95,  LATENCY_P99, LATENCY_MAX};
enum { LATENCY_COLUMNS = G_N_ELEMENTS(latency_columns) };

typedef enum {
    REQUESTS,
    SECONDS,
    CLIENTS,
    PAYLOAD,
    KEEP_ALIVE,
    NODES,
    RATE,
    FIRST_LATENCY,
    FIGURES = FIRST_LATENCY + LATENCY_COLUMNS,
} Figure;

static const TranscriptLine section_lines[] = {
    {"# requests completed in # seconds", REQUESTS},
    {"# parallel clients", CLIENTS},
    {"# bytes payload", PAYLOAD},
    {"keep alive: #", KEEP_ALIVE},
    {"cluster mode: yes (#", NODES},
    {"throughput summary: # requests per second", RATE},
    {"# requests per second", RATE},
    {0},
};

typedef struct {
    const ImportSource *source;
    Run *run;
    json_t *options;     /* of the last command line, or NULL */
    unsigned first_line; /* of the section being read; 0 between sections */
    char *title;
    json_t *settings;
    double figures[FIGURES];
    Repeat *last;
    bool in_csv;
} Reader;

static void reader_clear(Reader *reader)
{
    json_decref(reader->options);
    json_decref(reader->settings);
    g_free(reader->title);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reader, reader_clear)

static void begin_test(Reader *reader, const char *title)
{
    g_free(reader->title);
    /* A user's own command is its title, and these two have a password among their arguments. */
    bool is_login = transcript_match(title, "auth", NULL) || transcript_match(title, "hello", NULL);
    reader->title = import_plain_name(is_login ? "auth" : title);
    json_object_clear(reader->settings);
    transcript_forget(reader->figures, FIGURES);
}

static void set_latency(Repeat *repeat, const double ms[LATENCY_COLUMNS])
{
    for (size_t i = 0; i < LATENCY_COLUMNS; i++)
        repeat->latency.ms[latency_columns[i]] = ms[i];
}

static bool end_test(Reader *reader, unsigned line, GError **error)
{
    double *figures = reader->figures;
    const json_t *options = reader->options;
    if (options && isnan(figures[CLIENTS])) {
        figures[CLIENTS] = logged_number(options, "c", 50);
        figures[PAYLOAD] = logged_number(options, "d", 3);
        figures[KEEP_ALIVE] = logged_number(options, "k", 1);
    }
    if (figures[CLIENTS] > UINT32_MAX)
        return import_refuse(reader->source, line, error, TOOL " cannot have had so many clients");
    g_autoptr(Cell) cell = transcript_cell(reader->source, reader->run, TOOL, "redis",
                                           reader->title, (uint32_t)fmax(figures[CLIENTS], 0));
    import_number(cell->params, "value_size", figures[PAYLOAD]);
    import_number(cell->params, "cluster_nodes", figures[NODES]);
    import_number(cell->modes, "reconnect_every", figures[KEEP_ALIVE] == 0);
    json_object_update(cell->settings, reader->settings);
    if (options) {
        cell->pipeline = (uint32_t)logged_number(options, "P", 1);
        import_number(cell->params, "table_size", logged_number(options, "r", 1));
    }
    logged_keep(reader->options, "tls|cluster|rps|sequential", cell);
    import_defaults(reader->run, cell, options ? logged_defaults() : NULL);

    reader->last = import_repeat(reader->run, cell, figures[RATE]);
    reader->last->seconds = figures[SECONDS];
    set_latency(reader->last, &figures[FIRST_LATENCY]);
    if (!isnan(figures[REQUESTS]))
        repeat_tell(reader->last, COUNT_TRANSACTIONS, (uint64_t)figures[REQUESTS]);
    g_autofree char *server = logged_server(options, "h|p|s");
    import_place(reader->source, reader->last, reader->first_line ? reader->first_line : line,
                 server);
    reader->first_line = 0;
    return true;
}

/* It prints the rate with two decimals and latencies with three, which tells a decimal mark from a
 * separator of thousands. */
static bool take_csv_row(void *data, const CsvRow *row, G_GNUC_UNUSED GError **error)
{
    Reader *reader = data;
    double numbers[1 + LATENCY_COLUMNS];
    if (row->count != 2 && row->count != 1 + G_N_ELEMENTS(numbers))
        return false;
    if (g_regex_match_simple("^(totals?|sum|average|mean|)$", row->fields[0],
                             G_REGEX_CASELESS | G_REGEX_RAW, 0))
        return false; /* a spreadsheet's own row */
    for (guint i = 1; i < row->count; i++) {
        LocalNumber number = local_number(row->fields[i]);
        numbers[i - 1] = fmin(number.with_point, number.with_comma);
        bool is_ambiguous = i == 1 && numbers[0] != fmax(number.with_point, number.with_comma);
        if (!(numbers[i - 1] >= 0) || is_ambiguous)
            return false;
    }
    begin_test(reader, row->fields[0]);
    memcpy(&reader->figures[RATE], numbers, (row->count - 1) * sizeof *numbers);
    return true;
}

static bool is_csv_header(const char *line)
{
    return transcript_match(line, "*rps", NULL) && transcript_match(line, "*avg_latency_ms", NULL);
}

/* Two numbers after a space are a row of memtier_benchmark's histogram. */
static bool is_csv_row(const char *line)
{
    return g_ascii_isupper(line[*line == '"']) &&
           g_regex_match(
               transcript_regex("(?-i)^(?!\\w+(?:\\s[\\d.]+){2}$)\"?" TESTS
                                "(?:_\\d+)?(?:\\s\\(.*\\))?\"?[,;\\s] \"?\\d[-\\d.,;\"'\\s]*$"),
               line, 0, NULL);
}

static bool read_csv_line(Reader *reader, const Transcript *transcript, GError **error)
{
    const char *line = transcript->line;
    if (is_csv_header(line) &&
        !g_regex_match_simple("^\\W*test\\W+rps\\W+avg\\w+\\W+min\\w+\\W+p50\\w+\\W+p95\\w+\\W+"
                              "p99\\w+\\W+max\\w+\\W*$",
                              line, G_REGEX_CASELESS | G_REGEX_RAW, 0))
        return import_refuse(reader->source, transcript->number, error,
                             "the columns are not " TOOL "'s eight, in its order");
    if (!line[strspn(line, "\",; ")] || is_csv_header(line) ||
        transcript_match(line, "WARNING", NULL))
        return true;
    g_autofree char *raw =
        g_strndup(transcript->start, (size_t)(transcript->rest - transcript->start));
    g_autofree char *row = transcript_clean(raw);
    bool is_cut = *line == '"' && !*transcript->rest && !g_str_has_suffix(line, "\"");
    if (!is_cut && csv_table_find(&(CsvTable){"", row}, take_csv_row, reader))
        return end_test(reader, transcript->number, error);
    if (g_regex_match_simple("^\"?" TESTS "\\b|[,;]\"?\\d", line, G_REGEX_RAW, 0))
        return import_refuse(reader->source, transcript->number, error,
                             "this row of " TOOL
                             "'s CSV is cut off, or is not a test's name and numbers as "
                             "that prints them (1234.56)");
    return true;
}

static bool read_section_line(Reader *reader, const Transcript *transcript, GError **error)
{
    const char *line = transcript->line;
    if (transcript_match(line, "host configuration \"", NULL)) {
        g_auto(GStrv) parts = g_strsplit(line, "\"", 3);
        if (parts[2])
            json_object_set_new(reader->settings, parts[1],
                                json_text(parts[2] + strspn(parts[2], ": ")));
    }
    if (transcript_figures(line, section_lines, reader->figures) != RATE)
        return true;
    return isnan(reader->figures[CLIENTS])
               ? transcript_cut_off(reader->source, TOOL, reader->first_line, error)
               : end_test(reader, transcript->number, error);
}

/* "GET: 1234.56 requests per second, p50=0.1 msec" */
static bool read_quiet_line(Reader *reader, const Transcript *transcript, GError **error)
{
    const char *line = transcript->line;
    g_autofree char *title = transcript_capture(line, "^(.+): \\S+ requests per");
    begin_test(reader, title ? title : "");
    transcript_match(line, "*p50=# msec", &reader->figures[FIRST_LATENCY + 2]);
    return title && transcript_match(line, "*: # requests per second", &reader->figures[RATE])
               ? end_test(reader, transcript->number, error)
               : transcript_cut_off(reader->source, TOOL, transcript->number, error);
}

static bool read_line(Reader *reader, const Transcript *transcript, GError **error)
{
    const char *line = transcript->line;
    double ms[LATENCY_COLUMNS];
    json_t *options =
        strstr(line, "-benchmark -") ? logged_options(line, "-benchmark ", true) : NULL;
    g_autofree char *title =
        strstr(line, "======") ? transcript_capture(line, "====== ?([^=].*?) ?======") : NULL;
    if (options) {
        json_decref(reader->options);
        reader->options = options;
        reader->in_csv = strstr(line, "--csv");
    }
    if (reader->first_line)
        return options || title
                   ? transcript_cut_off(reader->source, TOOL, reader->first_line, error)
                   : read_section_line(reader, transcript, error);
    if (options)
        return true;
    /* A user's own heading may look the same, so the section's first line must follow. */
    Transcript next = *transcript;
    while (title && transcript_next(&next) && !*next.line)
        continue;
    if (title && (transcript_match(next.line, "*requests completed", NULL) || !*next.rest)) {
        begin_test(reader, title);
        reader->first_line = transcript->number;
        reader->in_csv = false;
    } else if (transcript_match(line, "*requests per second", NULL)) {
        return transcript_match(line, "throughput summary", NULL)
                   ? import_refuse(reader->source, transcript->number, error,
                                   "this result lacks its heading, such as ====== GET ======")
                   : read_quiet_line(reader, transcript, error);
    } else if (reader->in_csv || is_csv_header(line) || is_csv_row(line)) {
        reader->in_csv = true;
        return read_csv_line(reader, transcript, error);
    } else if (reader->last && transcript_match(line, "# # # # # #$", ms)) {
        set_latency(reader->last, ms);
    }
    return true;
}

static bool recognises(const char *text)
{
    for (Transcript transcript = {.rest = text}; transcript_next(&transcript);) {
        const char *line = transcript.line;
        if (transcript_match(line, "# parallel clients", NULL) || is_csv_header(line) ||
            is_csv_row(line) ||
            (strstr(line, " requests per second") &&
             g_regex_match_simple("^" TESTS "[^:]*: \\d|, p50=", line, G_REGEX_RAW, 0)))
            return true;
    }
    return false;
}

static bool read_log(const ImportSource *source, Run *run, GError **error)
{
    g_auto(Reader) reader = {.source = source, .run = run, .settings = json_object()};
    if (!transcript_check(source, FAILURE,
                          TOOL " met an error here, and its rate counts errors as requests", error))
        return false;
    for (Transcript transcript = {.rest = source->text}; transcript_next(&transcript);)
        if (!read_line(&reader, &transcript, error))
            return false;
    return !reader.first_line || transcript_cut_off(source, TOOL, reader.first_line, error);
}

const Importer importer_redis_benchmark = {TOOL, recognises, read_log, .may_tie = true};
