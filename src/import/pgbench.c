/* pgbench's summary, with the lines of --progress that came before it. */
#include "import/transcript.h"

#include <string.h>

#define TYPE_LINE "transaction type: "

typedef enum {
    SCALE,
    PARTITIONS,
    CLIENTS,
    DURATION,
    TRANSACTIONS,
    PLANNED,
    FAILED,
    SKIPPED,
    RETRIES,
    MEAN_MS,
    LAG_MS,
    CONNECTING_MS,
    OVERALL_TPS,
    TPS,
    FIGURES,
} Figure;

/* Before version 14 there are two lines of tps. The second, without connecting, is today's;
 * but with --connect the first is. */
static const TranscriptLine summary_lines[] = {
    {"scaling factor: #", SCALE},
    {"partitions: #", PARTITIONS},
    {"number of clients: #", CLIENTS},
    {"duration: # s", DURATION},
    {"number of transactions actually processed: #/#", TRANSACTIONS},
    {"number of transactions actually processed: #", TRANSACTIONS},
    {"number of failed transactions: #", FAILED},
    {"number of transactions skipped: #", SKIPPED},
    {"total number of retries: #", RETRIES},
    {"latency average = # ms", MEAN_MS},
    {"latency average: # ms", MEAN_MS},
    {"rate limit schedule lag: avg #", LAG_MS},
    {"initial connection time = # ms", CONNECTING_MS},
    {"tps = # (including connections", OVERALL_TPS},
    {"tps = # (without", TPS},
    {"tps = # (excluding", TPS},
    {"tps = # (including reconnection", TPS},
    {0},
};

static const struct {
    const char *pattern;
    const char *workload;
} built_ins[] = {
    {"*TPC-B (sort of)", "tpcb_like"},
    {"*builtin: simple update", "simple_update"},
    {"*Update only pgbench_accounts", "simple_update"},
    {"*select only", "select_only"},
};

typedef struct {
    const ImportSource *source;
    Run *run;
    json_t *options;     /* of the command line above the run, or NULL */
    char *version;       /* of the server, from the last banner, or NULL */
    char *last_type;     /* of the run before */
    unsigned first_line; /* of the run being read; 0 between runs */
    char *type;          /* NULL until its summary begins */
    char *mode;
    double figures[FIGURES];
    GArray *series;
} Reader;

static void forget_run(Reader *reader)
{
    g_free(reader->last_type);
    reader->last_type = g_steal_pointer(&reader->type);
    g_clear_pointer(&reader->mode, g_free);
    g_array_set_size(reader->series, 0);
    reader->first_line = 0;
}

/* The names and weights that follow the summary of several scripts. */
static void add_scripts(Cell *cell, Transcript rest)
{
    g_autoptr(GString) mix = g_string_new(NULL);
    double weight;
    while (transcript_next(&rest) && !transcript_match(rest.line, "tps = #", NULL)) {
        if (transcript_match(rest.line, "SQL script #:", NULL))
            g_string_append_printf(mix, "%s%s", mix->len ? "," : "", strchr(rest.line, ':') + 1);
        else if (transcript_match(rest.line, "- weight: #", &weight))
            g_string_append_printf(mix, "@%.0f", weight);
    }
    if (mix->len)
        json_object_set_new(cell->params, "scripts", json_text(g_strstrip(mix->str)));
}

static bool has_connect_option(const Reader *reader)
{
    return json_object_get(reader->options, "C") || json_object_get(reader->options, "connect");
}

/* pgbench tells of aborted clients on stderr, which a log may lack. But they leave transactions
 * undone, or end the run early. With --rate the last transaction may be due long before the end. */
static bool ended_early(const double figures[FIGURES])
{
    double tps = isnan(figures[OVERALL_TPS]) ? figures[TPS] : figures[OVERALL_TPS];
    double seconds = figures[TRANSACTIONS] / tps + fmax(figures[CONNECTING_MS], 0) / 1000;
    return figures[TRANSACTIONS] + fmax(figures[FAILED], 0) + fmax(figures[SKIPPED], 0) <
               figures[PLANNED] ||
           (isnan(figures[LAG_MS]) && seconds < 0.9 * figures[DURATION]);
}

static Cell *describe_cell(const Reader *reader, const Transcript *last_line)
{
    const char *built_in = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(built_ins); i++)
        if (transcript_match(reader->type, built_ins[i].pattern, NULL))
            built_in = built_ins[i].workload;

    /* A script's name, like ours, is its file's without folder and ending. */
    g_autofree char *script = NULL;
    if (!reader->source->workload && !transcript_match(reader->type, "multiple scripts", NULL) &&
        !transcript_match(reader->type, "Custom query", NULL))
        script = transcript_capture(reader->type, "^(?:.*/)?([^/]+?)(?:\\.\\w+)?$");

    Cell *cell = transcript_cell(reader->source, reader->run, "pgbench", "pgsql",
                                 built_in ? built_in : script, (uint32_t)reader->figures[CLIENTS]);
    cell->protocol = g_strdup(g_strcmp0(reader->mode, "simple") == 0 ? "text" : reader->mode);
    /* For a user's script it prints 1 unless -s was given. */
    if (built_in || reader->figures[SCALE] > 1)
        import_number(cell->params, "scale", reader->figures[SCALE]);
    import_number(cell->params, "partitions", reader->figures[PARTITIONS]);
    import_number(cell->modes, "reconnect_every",
                  transcript_match(last_line->line, "*reconnection", NULL) ||
                      has_connect_option(reader));
    if (transcript_match(reader->type, "multiple scripts", NULL))
        add_scripts(cell, *last_line);
    logged_keep(reader->options, "R|rate|D.*|define|L|latency-limit|max-tries", cell);
    import_defaults(reader->run, cell, reader->options ? logged_defaults() : NULL);
    if (!isnan(reader->figures[LAG_MS])) /* the summary does not say to which rate */
        json_object_set_new(cell->modes, "rate_limited", json_true());
    return cell;
}

static bool end_run(Reader *reader, const Transcript *last_line, GError **error)
{
    const double *figures = reader->figures;
    if (!(figures[CLIENTS] >= 1 && figures[CLIENTS] <= UINT32_MAX) || isnan(figures[TRANSACTIONS]))
        return import_refuse(
            reader->source, reader->first_line, error,
            "this pgbench run lacks a readable line for its clients or transactions");
    if (ended_early(figures))
        return transcript_failed(reader->source, reader->first_line,
                                 "this pgbench run ended before its time or its transactions were "
                                 "up, as it does when clients abort",
                                 error);
    g_autoptr(Cell) cell = describe_cell(reader, last_line);
    double tps =
        has_connect_option(reader) ? fmin(figures[TPS], figures[OVERALL_TPS]) : figures[TPS];
    Repeat *repeat = import_repeat(reader->run, cell, tps);
    g_autofree char *address = logged_server(reader->options, "h|host|p|port");
    g_autofree char *server =
        g_strconcat(address, reader->version ? "/server " : NULL, reader->version, NULL);
    import_place(reader->source, repeat, reader->first_line, server);
    repeat->seconds = figures[DURATION];
    if (isnan(repeat->seconds) && tps > 0)
        repeat->seconds = figures[TRANSACTIONS] / tps;
    repeat_tell(repeat, COUNT_TRANSACTIONS, (uint64_t)figures[TRANSACTIONS]);
    if (!isnan(figures[FAILED])) {
        repeat_tell(repeat, COUNT_FAILED, (uint64_t)figures[FAILED]);
        repeat_tell(repeat, COUNT_ERRORS, (uint64_t)(figures[FAILED] + fmax(figures[RETRIES], 0)));
    }
    if (!isnan(figures[SKIPPED]))
        repeat_tell(repeat, COUNT_MISSED, (uint64_t)figures[SKIPPED]);
    if (figures[MEAN_MS] > 0) /* old versions print 0.000 unless a duration is given */
        repeat->latency.ms[LATENCY_MEAN] = figures[MEAN_MS];

    /* --progress-timestamp prints Unix time; the first two lines then give the interval. */
    SeriesPoint *points = (SeriesPoint *)(void *)reader->series->data;
    guint count = reader->series->len;
    if (count > 0 && points[0].end_s > 1e9) {
        double start_s = count > 1 ? 2 * points[0].end_s - points[1].end_s : 0;
        for (guint i = 0; i < count; i++)
            points[i].end_s -= start_s;
        count = count > 1 ? count : 0;
    }
    g_array_append_vals(repeat->series, points, count);
    forget_run(reader);
    return true;
}

static bool read_summary_line(Reader *reader, const Transcript *transcript, GError **error)
{
    const char *line = transcript->line;
    if (transcript_match(line, "query mode:", NULL) && !reader->mode)
        reader->mode = transcript_capture(line, ": ?(\\w+)");
    return transcript_figures(line, summary_lines, reader->figures) != TPS ||
           end_run(reader, transcript, error);
}

/* NULL unless the line is a command with options, which may follow the database's name. */
static const char *command_start(const char *line)
{
    if (!strstr(line, "pgbench "))
        return NULL;
    if (strstr(line, "pgbench -"))
        return "pgbench -";
    return g_regex_match_simple("pgbench \\w\\S* -\\S", line, G_REGEX_RAW, 0) ? "pgbench " : NULL;
}

static bool read_line(Reader *reader, const Transcript *transcript, GError **error)
{
    const char *line = transcript->line;
    double progress[2];
    bool is_progress = transcript_match(line, "progress: # s, # tps", progress);
    bool is_type = g_ascii_strncasecmp(line, TYPE_LINE, strlen(TYPE_LINE)) == 0;
    guint points = reader->series->len;
    bool starts_over = is_progress && points > 0 &&
                       progress[0] < g_array_index(reader->series, SeriesPoint, points - 1).end_s;
    if (starts_over || ((is_progress || is_type) && reader->type))
        return transcript_cut_off(reader->source, "pgbench", reader->first_line, error);
    /* The banner names the server's version only where that is not pgbench's own. */
    if (transcript_match(line, "pgbench (#", NULL)) {
        g_free(reader->version);
        reader->version =
            transcript_capture(line, "(?:server |^pgbench ?\\((?!.*server ))(\\d[\\w.]*)");
    }
    const char *command = command_start(line);
    if (command) {
        json_decref(reader->options);
        reader->options = logged_options(line, command, true);
    }
    int figure = reader->type ? -1 : transcript_figures(line, summary_lines, reader->figures);
    if (figure == SCALE && reader->last_type) {
        run_note(reader->run, "a pgbench run lacks its line 'transaction type': it is taken to be "
                              "that of the run before it");
        reader->type = g_strdup(reader->last_type);
        reader->first_line = transcript->number;
        transcript_forget(reader->figures, FIGURES);
    } else if (figure == SCALE || figure == CLIENTS || figure == TPS) {
        return import_refuse(reader->source, transcript->number, error,
                             "this pgbench run lacks its first lines: put its 'transaction type' "
                             "and 'scaling factor' above it");
    }
    if ((is_progress || is_type) && !reader->first_line)
        reader->first_line = transcript->number;

    if (is_progress) {
        SeriesPoint point = {progress[0], progress[1], NAN, NAN, NAN, NAN, NAN, NAN};
        g_array_append_val(reader->series, point);
    } else if (is_type) {
        reader->type = g_strdup(line + strlen(TYPE_LINE));
        transcript_forget(reader->figures, FIGURES);
    } else if (reader->type) {
        return read_summary_line(reader, transcript, error);
    }
    return true;
}

static bool recognises(const char *text)
{
    return transcript_has(text, "progress: # s, # tps") ||
           (transcript_has(text, "scaling factor: #") &&
            (transcript_has(text, TYPE_LINE) || transcript_has(text, "number of clients: #")));
}

static bool read_log(const ImportSource *source, Run *run, GError **error)
{
    g_autoptr(GArray) series = g_array_new(FALSE, FALSE, sizeof(SeriesPoint));
    Reader reader = {.source = source, .run = run, .series = series};
    bool ok =
        transcript_check(source, "Run was aborted|client \\d+ (?:script \\d+ )?aborted",
                         "pgbench aborted clients here, so its figures are incomplete", error);
    for (Transcript transcript = {.rest = source->text}; ok && transcript_next(&transcript);)
        ok = read_line(&reader, &transcript, error);
    json_decref(reader.options);
    g_free(reader.version);
    g_free(reader.last_type);
    g_free(reader.type);
    g_free(reader.mode);
    return ok &&
           (!reader.first_line || transcript_cut_off(source, "pgbench", reader.first_line, error));
}

const Importer importer_pgbench = {"pgbench", recognises, read_log};
