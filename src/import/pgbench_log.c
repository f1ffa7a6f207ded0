/* What `pgbench -l` writes: a line for each transaction, with its client, its number, its latency
 * in microseconds or a word for why it has none, its script's number, and its end in seconds and
 * microseconds. --rate adds the lag, and --max-tries the retries. */
#include "import/transcript.h"

#include <string.h>

enum { CLIENT, NUMBER, LATENCY_US, SCRIPT, END_S, END_US, FIELDS, MAX_FIELDS = FIELDS + 2 };
enum { MAX_CLIENTS = 1 << 20, MAX_TITLE_LINES = 100 };
#define SEPARATORS " ,;\""

static bool is_date(double seconds)
{
    return seconds > 9e8 && seconds < 5e9;
}

/* Returns how many fields the line has, up to one too many, or 0 if it holds other text. */
static size_t read_fields(const char *line, double fields[MAX_FIELDS + 1])
{
    size_t count = 0;
    for (; *(line += strspn(line, SEPARATORS)) && count <= MAX_FIELDS; count++) {
        size_t length = strcspn(line, SEPARATORS), digits = strspn(line, "0123456789");
        if (digits != length && (count != LATENCY_US || digits > 0))
            return 0;
        fields[count] = digits ? g_ascii_strtod(line, NULL) : (double)NAN;
        line += length;
    }
    return count;
}

static bool is_transaction(const double *fields, size_t count)
{
    return count >= FIELDS && count <= MAX_FIELDS && fields[CLIENT] < MAX_CLIENTS &&
           !(fields[LATENCY_US] > 1e12) && fields[SCRIPT] < 1000 && is_date(fields[END_S]) &&
           fields[END_US] < 1e6;
}

typedef struct {
    double next; /* its next number, or 0 before its first line */
    double end_us;
} Client;

typedef struct {
    GArray *by_client;
    guint clients;
    size_t width;
    double scripts;
    double start_us, end_us;
    double last_start_us, highest_next;
    uint64_t failed, skipped;
    Histogram *latency;
} Log;

/* False if the client's numbers do not count up one by one, from 0 or 1. */
static bool add_transaction(Log *log, const double *fields, const char *line)
{
    guint id = (guint)fields[CLIENT];
    if (id >= log->by_client->len)
        g_array_set_size(log->by_client, id + 1);
    Client *client = &g_array_index(log->by_client, Client, id);
    if (client->next > 0 ? fields[NUMBER] != client->next : fields[NUMBER] > 1)
        return false;
    double end_us = fields[END_S] * 1e6 + fields[END_US];
    log->clients += client->next == 0;
    *client = (Client){fields[NUMBER] + 1, end_us};

    log->highest_next = fmax(log->highest_next, client->next);
    log->last_start_us = fmax(log->last_start_us, end_us - fmax(fields[LATENCY_US], 0));
    log->start_us = fmin(log->start_us, end_us - fmax(fields[LATENCY_US], 0));
    log->end_us = fmax(log->end_us, end_us);
    log->scripts = fmax(log->scripts, fields[SCRIPT] + 1);
    if (!isnan(fields[LATENCY_US]))
        histogram_record(log->latency, (uint64_t)fields[LATENCY_US] * 1000);
    else if (strstr(line, "skipped"))
        log->skipped++;
    else
        log->failed++;
    return true;
}

/* The log has no line for that. But clients end either with equal counts or at one time. */
static bool has_aborted(const Log *log, const Client *client)
{
    enum { LONGEST_PAUSE_IN_TRANSACTIONS = 20 };
    double active_us = client->end_us - log->start_us,
           idle_us = log->last_start_us - client->end_us;
    return client->next < log->highest_next && idle_us > active_us / 4 &&
           idle_us > LONGEST_PAUSE_IN_TRANSACTIONS * active_us / client->next;
}

static bool add_result(const ImportSource *source, Run *run, const Log *log, GError **error)
{
    if (log->clients != log->by_client->len)
        return error_usage(
            error,
            "%s has %u of the clients 0 to %u: pgbench writes a file for each of its "
            "threads, so keep them side by side under their own names",
            source->path, log->clients, log->by_client->len - 1);
    for (guint i = 0; i < log->clients; i++)
        if (has_aborted(log, &g_array_index(log->by_client, Client, i)))
            return error_usage(error,
                               "%s: client %u stopped long before the others, as one does that "
                               "pgbench aborts: run it again",
                               source->path, i);
    double seconds = (log->end_us - log->start_us) / 1e6;
    if (!(seconds > 0))
        return error_usage(error, "%s has no transaction that took any time", source->path);
    g_autoptr(Cell) cell = transcript_cell(source, run, "pgbench", "pgsql", NULL, log->clients);
    import_number(cell->params, "scripts", log->scripts > 1 ? log->scripts : 0);
    import_number(cell->params, "log_fields", log->width > FIELDS ? (double)log->width : 0);
    Repeat *repeat = import_repeat(run, cell, (double)log->latency->count / seconds);
    repeat->seconds = seconds;
    repeat_tell(repeat, COUNT_TRANSACTIONS, log->latency->count);
    repeat_tell(repeat, COUNT_FAILED, log->failed);
    repeat_tell(repeat, COUNT_MISSED, log->skipped);
    latency_set(&repeat->latency, log->latency);
    return true;
}

static bool read_log(const ImportSource *source, Run *run, GError **error)
{
    g_autoptr(GArray) by_client = g_array_new(FALSE, TRUE, sizeof(Client));
    g_autoptr(Histogram) latency = histogram_new();
    Log log = {by_client, .start_us = NAN, .end_us = NAN, .latency = latency};
    for (Transcript transcript = {.rest = source->text}; transcript_next(&transcript);) {
        const char *line = transcript.line;
        double fields[MAX_FIELDS + 1];
        size_t count = read_fields(line, fields);
        if (count >= FIELDS && is_date(fields[0]))
            return import_refuse(source, transcript.number, error,
                                 "a log made with --aggregate-interval does not tell the clients: "
                                 "import pgbench's summary");
        if (!line[strspn(line, SEPARATORS)] || (!log.width && !is_transaction(fields, count)))
            continue;
        if (!is_transaction(fields, count) || (log.width && count != log.width))
            return import_refuse(source, transcript.number, error,
                                 "this line of pgbench's log is cut off or damaged");
        log.width = count;
        if (!add_transaction(&log, fields, line))
            return import_refuse(
                source, transcript.number, error,
                "client %.0f's transactions are not numbered one by one here: "
                "lines are missing or sorted, --sampling-rate was used, or another "
                "run begins",
                fields[CLIENT]);
    }
    return add_result(source, run, &log, error);
}

static bool recognises(const char *text)
{
    Transcript transcript = {.rest = text};
    while (transcript_next(&transcript) && transcript.number <= MAX_TITLE_LINES) {
        double fields[MAX_FIELDS + 1];
        size_t count = read_fields(transcript.line, fields);
        bool is_aggregate = count >= FIELDS && is_date(fields[0]) && fields[3] >= fields[2] &&
                            fields[2] >= fields[5] && fields[5] >= fields[4];
        if (is_transaction(fields, count) || is_aggregate)
            return true;
    }
    return false;
}

const Importer importer_pgbench_log = {"pgbench_log", recognises, read_log};
