/* mysqlslap's report, as text or as --csv. It gives the mean over its iterations and not their
 * number, so each report is one repeat. */
#include "import/import.h"

#include "import/transcript.h"

#include <string.h>

#define AVERAGE_LINE "Average number of seconds to run all queries: # seconds"
#define ENGINE_LINE "Running for engine "

/* A client that fails so ends early, which makes the run look fast. */
#define FAILURE "Error when (?:connecting to server|storing result)|Cannot run query"

/* A --csv line has no header and seven fixed fields, so its shape is all that tells it from other
 * text. A spreadsheet may have changed its separator, quotes and decimal mark. */
#define CSV_GAP "\"? ?[,; ] ?\"?"
#define CSV_SECONDS "(\\d{1,9}(?:[.,]\\d+)?)" CSV_GAP
#define CSV_START                                                                                  \
    "^\"?(?:([^\",; ]*)" CSV_GAP ")?(read|write|key|update|mixed|query)(?! \\D)" CSV_GAP
#define CSV_REST CSV_SECONDS CSV_SECONDS CSV_SECONDS "(\\d{1,9})" CSV_GAP "(\\d{1,18})[\",; ]*$"

/* As mysqlslap writes it, to catch a line whose start is damaged. */
#define CSV_END "(?:,\\d+\\.\\d{3}){3},\\d+,\\d+$"

/* Those that change the load and that a report does not show. */
#define LOAD_OPTIONS                                                                               \
    "[xyC]|q.*|create|commit|detach|compress|number-(?:char|int)-cols|auto-generate-sql-(?!"       \
    "load).*"

enum { CSV_ENGINE = 1, CSV_LOAD, CSV_AVERAGE, CSV_MIN, CSV_MAX, CSV_CLIENTS, CSV_QUERIES };

typedef struct {
    unsigned line; /* where it begins; 0 between reports */
    char engine[64];
    double seconds;
    double clients;
    double queries_each;
    json_t *options; /* of the command line above it, or NULL */
    double min_seconds, max_seconds;
} Report;

static char *workload_of(const char *load)
{
    static const char *const loads[] = {"read", "write", "key", "update", "mixed"};
    for (size_t i = 0; load && i < G_N_ELEMENTS(loads); i++)
        if (g_ascii_strcasecmp(load, loads[i]) == 0)
            return g_strconcat("slap_", loads[i], NULL);
    return NULL;
}

static bool add_report(const ImportSource *source, Run *run, const Report *report, const char *load,
                       GError **error)
{
    double queries = report->clients * report->queries_each;
    if (isnan(report->seconds) || isnan(queries))
        return transcript_cut_off(source, "mysqlslap", report->line, error);
    if (report->clients < 1 || report->clients > UINT32_MAX || queries >= 0x1p63)
        return import_refuse(source, report->line, error,
                             "mysqlslap cannot have run %.0f queries on %.0f clients", queries,
                             report->clients);

    g_autofree char *workload = workload_of(load);
    g_autoptr(Cell) cell =
        transcript_cell(source, run, "mysqlslap", "mysql", workload, (uint32_t)report->clients);
    import_mysqlslap_cell(cell, report->engine, (uint64_t)queries);
    logged_keep(report->options, LOAD_OPTIONS, cell);
    import_defaults(run, cell, report->options ? logged_defaults() : NULL);
    Repeat *repeat = import_repeat(run, cell, report->seconds);
    repeat->seconds = report->seconds;
    repeat_set_counter(repeat, IMPORT_MIN_SECONDS, report->min_seconds);
    repeat_set_counter(repeat, IMPORT_MAX_SECONDS, report->max_seconds);
    g_autofree char *server = logged_server(report->options, "h|host|P|port|S|socket");
    import_place(source, repeat, report->line, server);
    return true;
}

void import_mysqlslap_cell(Cell *cell, const char *engine, uint64_t queries)
{
    import_unit(cell, "seconds", false);
    if (*engine) {
        g_autofree char *lower = g_ascii_strdown(engine, -1);
        json_object_set_new(cell->params, "engine", json_text(lower));
    }
    /* 0 stands for one pass over statements that the report does not count. */
    import_number(cell->params, "queries", (double)queries);
}

static GRegex *csv_regex(void)
{
    return g_regex_new(CSV_START "(?:" CSV_REST ")?", G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
}

/* NAN for a field that the line lacks. */
static double csv_number(const GMatchInfo *match, int field)
{
    g_autofree char *text = g_match_info_fetch(match, field);
    return text && *text ? g_ascii_strtod(g_strdelimit(text, ",", '.'), NULL) : (double)NAN;
}

static bool csv_is_whole(const GMatchInfo *match)
{
    double average = csv_number(match, CSV_AVERAGE);
    return csv_number(match, CSV_MIN) <= average && average <= csv_number(match, CSV_MAX);
}

static bool recognises(const char *text)
{
    g_autoptr(GRegex) csv = csv_regex();
    for (Transcript transcript = {.rest = text}; transcript_next(&transcript);) {
        g_autoptr(GMatchInfo) match = NULL;
        if (transcript_match(transcript.line, AVERAGE_LINE, NULL) ||
            (g_regex_match(csv, transcript.line, 0, &match) && csv_is_whole(match)))
            return true;
    }
    return false;
}

static bool read_csv_line(const ImportSource *source, Run *run, const GRegex *csv,
                          const Transcript *transcript, json_t *options, GError **error)
{
    g_autoptr(GMatchInfo) match = NULL;
    bool begins_right = g_regex_match(csv, transcript->line, 0, &match);
    if (!begins_right && !g_regex_match_simple(CSV_END, transcript->line, G_REGEX_RAW, 0))
        return true;
    if (!begins_right || !csv_is_whole(match))
        return import_refuse(source, transcript->number, error,
                             "this line of mysqlslap's CSV is cut off or damaged: it should hold "
                             "engine, load, average, minimum, maximum, clients and queries");
    Report report = {transcript->number,
                     "",
                     csv_number(match, CSV_AVERAGE),
                     csv_number(match, CSV_CLIENTS),
                     csv_number(match, CSV_QUERIES),
                     options,
                     csv_number(match, CSV_MIN),
                     csv_number(match, CSV_MAX)};
    g_autofree char *engine = g_match_info_fetch(match, CSV_ENGINE);
    g_strlcpy(report.engine, engine, sizeof report.engine);

    /* mysqlslap writes "mixed" for a user's own --query too. */
    g_autofree char *load = g_match_info_fetch(match, CSV_LOAD);
    bool is_default = g_ascii_strcasecmp(load, "mixed") == 0;
    return add_report(source, run, &report, is_default && source->workload ? NULL : load, error);
}

static bool read_log(const ImportSource *source, Run *run, GError **error)
{
    if (!transcript_check(source, FAILURE,
                          "a client of mysqlslap failed here, so its time is too short", error))
        return false;
    g_autofree char *load = NULL;
    g_autoptr(GRegex) csv = csv_regex();
    g_autoptr(json_t) options = NULL;
    Report report = {0};
    for (Transcript transcript = {.rest = source->text}; transcript_next(&transcript);) {
        const char *line = transcript.line;
        bool is_title = g_ascii_strcasecmp(line, "Benchmark") == 0;
        bool is_engine = g_ascii_strncasecmp(line, ENGINE_LINE, strlen(ENGINE_LINE)) == 0;
        bool is_average = transcript_match(line, AVERAGE_LINE, NULL);
        if ((is_title || is_engine || is_average) && report.line && !isnan(report.seconds))
            return transcript_cut_off(source, "mysqlslap", report.line, error);
        if (is_title || ((is_engine || is_average) && !report.line))
            report = (Report){transcript.number, "", NAN, NAN, NAN, NULL, NAN, NAN};

        if (strstr(line, "mysqlslap ") || strstr(line, "mariadb-slap ")) {
            json_decref(options);
            options = logged_options(line, "slap ", true);
            g_free(load);
            load = transcript_capture(line, "load[-_]type[= ]['\"]?(\\w+)");
        } else if (is_engine) {
            report.line = transcript.number; /* so that this line is not taken for a heading */
            g_strlcpy(report.engine, line + strlen(ENGINE_LINE), sizeof report.engine);
        } else if (report.line && transcript_match(line, "Average number of queries per client: #",
                                                   &report.queries_each)) {
            report.options = options;
            if (!add_report(source, run, &report, load, error))
                return false;
            report.line = 0;
        } else if (!transcript_match(line, AVERAGE_LINE, &report.seconds) &&
                   !transcript_match(line, "Minimum number of seconds to run all queries: #",
                                     &report.min_seconds) &&
                   !transcript_match(line, "Maximum number of seconds to run all queries: #",
                                     &report.max_seconds) &&
                   !transcript_match(line, "Number of clients running queries: #",
                                     &report.clients) &&
                   !read_csv_line(source, run, csv, &transcript, options, error)) {
            return false;
        }
    }
    return !report.line || transcript_cut_off(source, "mysqlslap", report.line, error);
}

const Importer importer_mysqlslap = {"mysqlslap", recognises, read_log, .may_tie = true};
