/* memtier_benchmark's tables, as text or from --json-out-file. With --run-count it prints the best
 * and the worst run, which are no fair sample, and then their average, which is taken as one repeat
 * unless every run was printed. */
#include "import/transcript.h"

#include <string.h>

#define TOOL "memtier_benchmark"
#define LOAD_OPTIONS                                                                               \
    "[dR]|data.(?:size.*|offset)|random.data|key.(?:m[a-z]+|pattern|stddev|zipf.exp)|expiry.range" \
    "|multi.key.get|reconnect.interval|rate.limit(?:ing)?|cluster.mode|tls|command.*|wait.ratio"

#define FAILURE "handle error response|connection (?:dropped|error:)|(?:read|write) error:"

/* Each figure's heading in the text, without "Latency", and its member in the JSON. */
static const struct {
    LatencyFigure figure;
    const char *heading;
    const char *member;
} latencies[] = {
    {LATENCY_MEAN, "Latency", "Latency"}, {LATENCY_MEAN, "Avg.", "Average Latency"},
    {LATENCY_MIN, "Min", "Min Latency"},  {LATENCY_MAX, "Max", "Max Latency"},
    {LATENCY_P50, "p50", "p50.00"},       {LATENCY_P90, "p90", "p90.00"},
    {LATENCY_P95, "p95", "p95.00"},       {LATENCY_P99, "p99", "p99.00"},
    {LATENCY_P999, "p99.9", "p99.90"},
};

typedef struct {
    const ImportSource *source;
    Run *run;
    json_t *options;     /* from the command line or the JSON's configuration; NULL if unknown */
    unsigned first_line; /* of the text's last run; 0 in JSON */
    double threads;
    double connections;
    double seconds;
    bool has_every_run;
} Reader;

static bool is_heading(const char *text)
{
    return transcript_match(text, "ALL STATS", NULL) ||
           transcript_match(text, "AGGREGATED AV", NULL) ||
           transcript_match(text, "*T RUN RESULTS", NULL) || strstr(text, "RUN #") == text;
}

static bool takes_table(Reader *reader, const char *heading)
{
    bool is_one_run = g_str_has_prefix(heading, "RUN #");
    reader->has_every_run |= is_one_run;
    return is_one_run || transcript_match(heading, "ALL STATS", NULL) ||
           (transcript_match(heading, "AGGREGATED AV", NULL) && !reader->has_every_run);
}

static const char *driver_of(const json_t *options)
{
    const char *protocol = json_get_text(options, "protocol");
    protocol = protocol ? protocol : json_get_text(options, "P");
    return !options ? NULL : protocol && strstr(protocol, "memcache") ? "memcached" : "redis";
}

static bool check_rates(const Reader *reader, json_t *table, unsigned line, GError **error)
{
    FOR_EACH_MEMBER (name, row, table)
        if (json_object_get(row, "Ops/sec") && !json_is_number(json_object_get(row, "Ops/sec")) &&
            json_get_figure(row, "Count") != 0)
            return import_refuse(reader->source, line, error,
                                 "the Ops/sec of '%s' is null, NaN or no number, so " TOOL
                                 " could not time this run: run it again, for longer",
                                 name);
    const json_t *totals = json_object_get(table, "Totals");
    if (json_get_figure(totals, "Connection Errors") > 0)
        return transcript_failed(reader->source, line, "this " TOOL " run has Connection Errors",
                                 error);
    return json_get_figure(totals, "Ops/sec") != 0 ||
           transcript_failed(
               reader->source, line,
               "this " TOOL " run has a total of 0.00 Ops/sec, so it measured nothing", error);
}

/* `table` has an object of figures for each row, as in the JSON. */
static bool add_table(Reader *reader, json_t *table, unsigned line, GError **error)
{
    const json_t *totals = json_object_get(table, "Totals");
    double rate = json_get_figure(totals, "Ops/sec");
    double clients = reader->threads * reader->connections;
    if (!check_rates(reader, table, line, error))
        return false;
    if (!(rate > 0 && clients >= 1 && clients <= UINT32_MAX))
        return import_refuse(reader->source, line, error,
                             "this " TOOL " run lacks its Threads, its Connections per thread or "
                             "its total Ops/sec");
    g_autoptr(json_t) rates = json_object();
    FOR_EACH_MEMBER (name, row, table)
        if (row != totals && json_get_figure(row, "Ops/sec") > 0)
            json_object_set(rates, name, json_object_get(row, "Ops/sec"));
    g_autofree char *mix = import_mix(rates, 1);
    const char *same = json_get_figure(rates, "Gets") == rate   ? "get"
                       : json_get_figure(rates, "Sets") == rate ? "set"
                                                                : NULL;

    g_autoptr(Cell) cell = transcript_cell(reader->source, reader->run, "memtier",
                                           driver_of(reader->options), same, (uint32_t)clients);
    if (!same)
        json_object_set_new(cell->params, "query_mix", json_text(mix));
    if (reader->options)
        cell->pipeline = (uint32_t)logged_number(reader->options, "pipeline", 1);
    logged_keep(reader->options, LOAD_OPTIONS, cell);
    import_defaults(reader->run, cell, reader->options ? logged_defaults() : NULL);

    Repeat *repeat = import_repeat(reader->run, cell, rate);
    g_autofree char *server = logged_server(reader->options, "s|server|h|host|p|port");
    import_place(reader->source, repeat, reader->first_line, server);
    repeat->seconds = reader->seconds;
    double count = json_get_figure(totals, "Count");
    if (count >= 0 && count < 0x1p62)
        repeat_tell(repeat, COUNT_TRANSACTIONS, (uint64_t)count);
    if (json_get_figure(totals, "Misses/sec") > json_get_figure(totals, "Hits/sec"))
        repeat->warnings |= 1U << WARNING_NO_ROWS;
    const json_t *percentiles = json_object_get(totals, "Percentile Latencies");
    for (size_t i = 0; i < G_N_ELEMENTS(latencies); i++) {
        g_autofree char *newer = g_strconcat(latencies[i].member, "0", NULL); /* p99.000 */
        double ms = fmax(json_get_figure(totals, latencies[i].member),
                         fmax(json_get_figure(percentiles, latencies[i].member),
                              json_get_figure(percentiles, newer)));
        if (ms >= 0)
            repeat->latency.ms[latencies[i].figure] = ms;
    }
    return true;
}

static bool read_json(Reader *reader, GError **error)
{
    /* It prints these for an operation that never ran, though they are no JSON. */
    const GRegex *no_number = transcript_regex(": -?(?:nan|inf)\\b");
    g_autofree char *text =
        g_regex_replace_literal(no_number, reader->source->text, -1, 0, ":null", 0, NULL);
    g_autoptr(json_t) report = transcript_json(reader->source, text, TOOL, error);
    if (!report)
        return false;
    const json_t *information = json_object_get(report, "run information");
    reader->threads = json_get_figure(information, "Threads");
    reader->connections = json_get_figure(information, "Connections per thread");
    reader->seconds = json_get_figure(information, "Seconds");
    reader->options = json_object();
    FOR_EACH_MEMBER (name, value, json_object_get(report, "configuration")) {
        g_autofree char *shown = json_value_text(value);
        if (!g_regex_match_simple("^(0|0\\.0|0:0|false|\\(null\\)|)$", shown, 0, 0))
            json_object_set_new(reader->options, name, json_text(shown));
    }
    FOR_EACH_MEMBER (name, value, report)
        if (takes_table(reader, name) && !add_table(reader, value, 1, error))
            return false;
    return true;
}

/* The members of the JSON that the header's columns stand for. */
static GStrv read_header(const char *line)
{
    g_auto(GStrv) words = g_strsplit(line, " ", -1);
    g_autoptr(GStrvBuilder) members = g_strv_builder_new();
    for (char **word = words; *word; word++) {
        const char *member = g_ascii_strcasecmp(*word, "Ops/sec") == 0 ? "Ops/sec" : *word;
        for (size_t i = 0; i < G_N_ELEMENTS(latencies); i++)
            if (g_ascii_strcasecmp(*word, latencies[i].heading) == 0)
                member = latencies[i].member;
        g_strv_builder_add(members, member);
        word += word[1] && !strchr(*word, '/') && g_ascii_strcasecmp(word[1], "Latency") == 0;
    }
    return g_strv_builder_end(members);
}

/* Reads from a table's heading to its row of totals. */
static bool read_table(Reader *reader, Transcript *transcript, GError **error)
{
    unsigned first_line = transcript->number;
    g_autoptr(json_t) table = json_object();
    g_auto(GStrv) header = NULL;
    while (transcript_next(transcript) && !is_heading(transcript->line)) {
        const char *line = transcript->line;
        if (!header && transcript_match(line, "Type Ops/sec", NULL)) {
            header = read_header(line);
            continue;
        }
        if (!header || !g_ascii_isalpha(*line))
            continue;
        g_auto(GStrv) words = g_strsplit(line, " ", -1);
        if (g_strv_length(words) != g_strv_length(header))
            break;
        json_t *row = json_object();
        bool is_total = g_ascii_strcasecmp(words[0], "Totals") == 0;
        json_object_set_new(table, is_total ? "Totals" : words[0], row);
        double number;
        for (guint i = 1; words[i]; i++)
            if (transcript_match(words[i], "#$", &number))
                json_object_set_new(row, header[i], json_real(number));
            else if (transcript_search(words[i], "^-?(?:nan|inf)$"))
                json_object_set_new(row, header[i], json_null());
        if (!json_object_get(row, "Ops/sec"))
            break;
        if (is_total)
            return add_table(reader, table, first_line, error);
    }
    return transcript_cut_off(reader->source, TOOL, first_line, error);
}

static bool read_text(Reader *reader, GError **error)
{
    if (!transcript_check(reader->source, FAILURE,
                          TOOL " met an error here, and its rate counts errors as operations and "
                               "hides lost connections",
                          error))
        return false;
    unsigned open_line = 0; /* where a run began that has shown no table yet */
    for (Transcript transcript = {.rest = reader->source->text}; transcript_next(&transcript);) {
        const char *line = transcript.line;
        if (strstr(line, TOOL " -")) {
            json_decref(reader->options);
            reader->options = logged_options(line, TOOL, true);
        } else if (transcript_match(line, "# Threads$", &reader->threads)) {
            if (open_line)
                break;
            open_line = reader->first_line = transcript.number;
            reader->connections = reader->seconds = NAN;
            reader->has_every_run = false;
        } else if (takes_table(reader, line)) {
            open_line = 0;
            if (!read_table(reader, &transcript, error))
                return false;
        } else if (!transcript_match(line, "# Connections per thread", &reader->connections)) {
            transcript_match(line, "# Seconds$", &reader->seconds);
        }
    }
    return !open_line || transcript_cut_off(reader->source, TOOL, open_line, error);
}

static bool is_json(const char *text)
{
    return strstr(text, "\"run information\"") && strstr(text, "\"Connections per thread\"");
}

static bool recognises(const char *text)
{
    return is_json(text) || transcript_has(text, "# Connections per thread$") ||
           transcript_has(text, "Type Ops/sec Hits/sec");
}

static bool read_log(const ImportSource *source, Run *run, GError **error)
{
    Reader reader = {source, run, .seconds = NAN};
    bool ok = (is_json(source->text) ? read_json : read_text)(&reader, error);
    json_decref(reader.options);
    return ok;
}

const Importer importer_memtier = {TOOL, recognises, read_log};
