#include "capture/log.h"

#include "base/interrupt.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>

/* At least LONGEST_ENTRY bytes lie ahead of each entry, unless the file ends sooner. */
enum { LONGEST_ENTRY = 4 << 20, WINDOW_BYTES = 3 * LONGEST_ENTRY, LONGEST_TIME = 40 };

#define MYSQL_ADVICE                                                                               \
    "on MySQL and MariaDB, set slow_query_log=1 and long_query_time=0, or general_log=1"
#define PGSQL_ADVICE                                                                               \
    "on PostgreSQL, set log_min_duration_statement=0, log_parameter_max_length=-1 and "            \
    "lc_messages=C"
#define REDIS_ADVICE "on Redis and Valkey, save the output of `redis-cli monitor`"

const char *const log_advice[] = {MYSQL_ADVICE, PGSQL_ADVICE, REDIS_ADVICE};

static const LogFormat *const formats[] = {&log_redis_monitor, &log_pgsql_json,
                                           &log_pgsql_csv,     &log_mysql_slow,
                                           &log_mysql_general, &log_pgsql_stderr};

typedef struct {
    const char *name;
    FILE *file;
    char *bytes;
    const char *at;
    char *end;
    bool has_crlf;
    LogBuffers buffers;
    char time[LONGEST_TIME];
    char first_time[LONGEST_TIME]; /* of a statement, like the next */
    char last_time[LONGEST_TIME];
} Window;

static void drop_carriage_returns(Window *window, char *from)
{
    char *out = from;
    for (const char *in = from; in < window->end; in++)
        if (in[0] != '\r' || in[1] != '\n')
            *out++ = *in;
    *(window->end = out) = '\0';
}

static bool fill(Window *window, GError **error)
{
    size_t left = (size_t)(window->end - window->at);
    if (left >= LONGEST_ENTRY || feof(window->file))
        return true;
    bool is_first = window->end == window->bytes;
    window->at = memmove(window->bytes, window->at, left);
    char *fresh = window->bytes + left;
    window->end = fresh + fread(fresh, 1, WINDOW_BYTES - left, window->file);
    *window->end = '\0';
    if (ferror(window->file))
        return error_usage(error, "cannot read %s: %s", window->name, g_strerror(errno));
    if (is_first) {
        log_skip(&window->at, "\xef\xbb\xbf");
        const char *second = log_next_line(window->at, window->end);
        window->has_crlf = second - window->at > 1 && second[-2] == '\r';
    }
    if (window->has_crlf)
        drop_carriage_returns(window, fresh - (left > 0));
    return interrupt_check(error);
}

/* The format that most of the first lines have, as a value may hold a line of any other. */
static const LogFormat *find_format(const Window *window)
{
    enum { ENOUGH_LINES = 50 };
    size_t votes[G_N_ELEMENTS(formats)] = {0}, best = 0;
    for (const char *at = window->at; at < window->end && votes[best] < ENOUGH_LINES;
         at = log_next_line(at, window->end)) {
        size_t i = 0;
        while (i < G_N_ELEMENTS(formats) && !formats[i]->starts_entry(at, window->end))
            i++;
        if (i < G_N_ELEMENTS(formats) && ++votes[i] > votes[best])
            best = i;
    }
    return votes[best] ? formats[best] : NULL;
}

static bool refuse(const Window *window, GError **error)
{
    if (strncmp(window->at, "\x1f\x8b", 2) == 0)
        return error_usage(error,
                           "%s is compressed: pipe it in, as in `zcat FILE | loadline capture -`",
                           window->name);
    if (strncmp(window->at, "\xff\xfe", 2) == 0 || strncmp(window->at, "\xfe\xff", 2) == 0)
        return error_usage(error, "%s is UTF-16: give the log as the server wrote it",
                           window->name);
    return error_usage(
        error,
        "%s %s. To get a log:\n    " MYSQL_ADVICE "\n    " PGSQL_ADVICE "\n    " REDIS_ADVICE,
        window->name,
        window->at == window->end ? "is empty"
                                  : "is not a log of statements with their values "
                                    "(pg_stat_statements and other digests have none)");
}

/* From 2030-01-31 23:59:00.5, with a space or a T; from 300131 23:59:00; or from seconds. */
static double parse_time(const char *text)
{
    double part[6] = {0};
    size_t count = 0;
    for (char *end; count < G_N_ELEMENTS(part) && g_ascii_isdigit(*text);
         text = end + strspn(end, "-: T"))
        part[count++] = g_ascii_strtod(text, &end);
    if (count == 4) {
        memmove(part + 3, part + 1, 3 * sizeof *part);
        part[2] = fmod(part[0], 100);
        part[1] = fmod(floor(part[0] / 100), 100);
        part[0] = 2000 + floor(part[0] / 10000);
    }
    if (count < 4 || part[0] < 1970 || part[0] > 9999 || part[1] > 12 || part[2] > 31)
        return count == 1 ? part[0] : (double)NAN;
    struct tm day = {
        .tm_year = (int)part[0] - 1900, .tm_mon = (int)part[1] - 1, .tm_mday = (int)part[2]};
    return (double)timegm(&day) + part[3] * 3600 + part[4] * 60 + part[5];
}

/* MariaDB gives the time only where it has changed, which may be at an entry of any type. */
static void note_time(Window *window, const Entry *entry)
{
    size_t length = MIN(entry->time.length, LONGEST_TIME - 1);
    if (length)
        *(char *)mempcpy(window->time, entry->time.at, length) = '\0';
    if (entry->type != ENTRY_STATEMENT)
        return;
    if (!*window->first_time)
        memcpy(window->first_time, window->time, LONGEST_TIME);
    memcpy(window->last_time, window->time, LONGEST_TIME);
}

static void read_entry(Log *log, Window *window)
{
    const char *start = window->at, *end = window->end;
    Entry entry = {ENTRY_BROKEN, .text = window->buffers.text, .duration_s = NAN};
    if (log->format->starts_entry(start, end)) {
        window->at = log->format->read(start, end, &window->buffers, &entry);
        /* Without its last newline, a statement may have lost the end of a value. */
        bool is_cut =
            window->at == end && !(feof(window->file) && end[-1] && strchr("\n;}", end[-1]));
        if (window->at - start > LONGEST_ENTRY || (is_cut && entry.type == ENTRY_STATEMENT))
            entry.type = ENTRY_BROKEN;
    } else {
        do
            window->at = log_next_line(window->at, end);
        while (window->at < end && !log->format->starts_entry(window->at, end));
        if (start + strspn(start, " \t\r\n") >= window->at)
            return;
    }
    note_time(window, &entry);
    log->take(log->data, &entry);
}

/* A line that has lost the start of its prefix may have lost its connection too. */
static void skip_cut_prefix(Log *log, Window *window)
{
    const char *next = window->at;
    do
        next = log_next_line(next, window->end);
    while (*next == '\t');
    if (log->format == &log_pgsql_stderr && log_starts_date(next) && !log_starts_date(window->at) &&
        log->format->starts_entry(window->at, next)) {
        log->take(log->data, &(Entry){ENTRY_BROKEN});
        window->at = next;
    }
}

static bool read_entries(Log *log, Window *window, GError **error)
{
    if (!fill(window, error))
        return false;
    if (log_next_line(window->at, window->end) == window->end && strchr(window->at, '\r'))
        return error_usage(error,
                           "%s has lines that end in CR alone: give the log as the server wrote it",
                           window->name);
    const LogFormat *format = find_format(window);
    if (!format)
        return refuse(window, error);
    if (log->format && log->format->server != format->server)
        return error_usage(error,
                           "%s is a %s, and the file before it a %s: capture each server alone",
                           window->name, format->name, log->format->name);
    log->format = format;
    skip_cut_prefix(log, window);
    while (window->at < window->end) {
        read_entry(log, window);
        if (!fill(window, error))
            return false;
    }
    double seconds = parse_time(window->last_time) - parse_time(window->first_time);
    log->seconds += seconds > 0 && isfinite(seconds) ? seconds : 0;
    return true;
}

bool log_read(Log *log, const char *path, GError **error)
{
    bool is_stdin = g_str_equal(path, "-");
    Window window = {is_stdin ? "standard input" : path, is_stdin ? stdin : fopen(path, "rbe")};
    if (!window.file)
        return error_usage(error, "cannot read %s: %s", path, g_strerror(errno));
    g_autofree char *bytes = g_malloc(WINDOW_BYTES + 1);
    g_autoptr(GString) text = g_string_new(NULL), detail = g_string_new(NULL);
    g_autoptr(GString) database = g_string_new(NULL);
    *bytes = '\0';
    window.at = window.end = window.bytes = bytes;
    window.buffers = (LogBuffers){text, detail, database};
    bool ok = read_entries(log, &window, error);
    if (!is_stdin)
        fclose(window.file);
    return ok;
}
