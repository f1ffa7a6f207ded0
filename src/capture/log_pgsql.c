/* PostgreSQL's stderr, csvlog and jsonlog, which hold the same messages. */
#include "capture/log.h"

#include "base/json.h"
#include "scenario/quoting.h"

#include <csv.h>

enum { LONGEST_PREFIX = 400 };

static const char digits[] = "0123456789", hex_digits[] = "0123456789abcdef";

/* buffers->text holds the message or, for an error, its statement. Both it and the detail are cut
 * down to what the entry needs. */
static void read_message(Span severity, LogBuffers *buffers, Entry *entry)
{
    const char *at = buffers->text->str;
    entry->type = span_is(severity, "ERROR")   ? ENTRY_ERROR
                  : span_is(severity, "FATAL") ? ENTRY_QUIT
                                               : ENTRY_OTHER;
    if (!span_is(severity, "LOG"))
        return;
    if (log_skip(&at, "connection authorized: "))
        entry->type = ENTRY_CONNECT;
    else if (log_skip(&at, "disconnection: "))
        entry->type = ENTRY_QUIT;
    if (log_skip(&at, "duration: ")) {
        char *unit;
        entry->duration_s = g_ascii_strtod(at, &unit) / 1000;
        at = unit;
        log_skip(&at, " ms  ");
    }
    /* A fetch goes on with a statement that was logged already. */
    entry->was_prepared = log_skip(&at, "execute");
    if (entry->was_prepared ? log_skip(&at, " fetch from ") : !log_skip(&at, "statement"))
        return;
    const char *name_end = entry->was_prepared ? strstr(at, ": ") : NULL;
    at = name_end ? name_end : at;
    entry->type = ENTRY_BROKEN;
    if (!log_skip(&at, ": "))
        return;
    entry->type = ENTRY_STATEMENT;
    g_string_erase(buffers->text, 0, at - buffers->text->str);
    if (g_ascii_strncasecmp(buffers->detail->str, "parameters: ", 12) == 0)
        entry->parameters = g_string_erase(buffers->detail, 0, 12);
}

/* The word such as LOG or DETAIL that follows the line's prefix, and is followed by ":  ". */
static Span find_label(const char *line)
{
    if (*line == '\t')
        return (Span){line, 0};
    for (const char *at = line; at < line + LONGEST_PREFIX && *(at += strcspn(at, ":\n")) == ':';
         at++) {
        if (at[1] != ' ' || at[2] != ' ')
            continue;
        static const char *const labels[] = {
            "LOG",   "DETAIL", "STATEMENT", "ERROR",  "CONTEXT", "HINT",  "LOCATION", "QUERY",
            "FATAL", "PANIC",  "WARNING",   "NOTICE", "INFO",    "DEBUG", "BACKTRACE"};
        for (size_t i = 0; i < G_N_ELEMENTS(labels); i++) {
            size_t length = strlen(labels[i]);
            if ((size_t)(at - line) >= length && memcmp(at - length, labels[i], length) == 0)
                return (Span){at - length, length};
        }
    }
    return (Span){line, 0};
}

static bool starts_stderr(const char *line, G_GNUC_UNUSED const char *end)
{
    return find_label(line).length > 0;
}

static Span name_at(const char *at, const char *end)
{
    return (Span){at, MIN(strcspn(at, " ,:;[]()/|"), (size_t)(end - at))};
}

/* Finds %m or %t, %p or %c, and %d, in whatever log_line_prefix has made of them. A number in
 * brackets is the process; failing that a session is taken, and then the first bare number. */
static void read_prefix(const char *start, const char *end, Entry *entry)
{
    int certainty = 0;
    for (const char *at = start; at < end;) {
        int before = at > start ? (guchar)at[-1] : ' ';
        size_t number = strspn(at, digits);
        if (number == 4 && log_starts_date(at)) {
            entry->time =
                (Span){at, MIN(strspn(at, "0123456789-:. "), strlen("2030-01-31 23:59:00"))};
            if (at[entry->time.length] == '.')
                entry->time.length += 1 + strspn(at + entry->time.length + 1, digits);
            at += entry->time.length;
            if (log_skip(&at, " +") || log_skip(&at, " -")) /* a time zone without a name */
                at += strspn(at, digits);
            continue;
        }
        const char *next = at;
        while (next < end && g_ascii_isalnum(*next))
            next++;
        bool is_session = next - at == 8 && *next == '.' && strspn(at, hex_digits) == 8;
        int found = is_session                                              ? 2
                    : !number || at + number != next                        ? 0
                    : before == '[' && *next == ']'                         ? 3
                    : !strchr("./", before) && *next != '.' && *next != '/' ? 1
                                                                            : 0;
        if (found > certainty) {
            certainty = found;
            entry->connection =
                span_between(at, is_session ? next + 1 + strspn(next + 1, hex_digits) : next);
        }
        Span word = span_between(at, next);
        if (*at == '@')
            entry->database = name_at(at + 1, end);
        else if (*next == '=' &&
                 (span_is(word, "db") || span_is(word, "database") || span_is(word, "dbname")))
            entry->database = name_at(next + 1, end);
        at = MAX(next, at + 1);
    }
}

/* The server puts a tab after each newline of a message. */
static const char *take_lines(const char *at, const char *end, GString *text)
{
    do {
        const char *next = log_next_line(at, end);
        if (text)
            g_string_append_len(text, at, next - at);
        at = next;
    } while (log_skip(&at, "\t"));
    if (text && text->len && text->str[text->len - 1] == '\n')
        g_string_truncate(text, text->len - 1);
    return at;
}

static const char *read_stderr(const char *at, const char *end, LogBuffers *buffers, Entry *entry)
{
    static const char *const parts[] = {"DETAIL", "STATEMENT", "CONTEXT",
                                        "HINT",   "LOCATION",  "QUERY"};
    Span severity = find_label(at);
    bool is_error = span_is(severity, "ERROR");
    read_prefix(at, severity.at, entry);
    g_string_truncate(buffers->text, 0);
    g_string_truncate(buffers->detail, 0);
    at = severity.at + severity.length + 3;
    log_skip(&at, "00000: "); /* from log_error_verbosity = verbose */
    at = take_lines(at, end, is_error ? NULL : buffers->text);
    for (Span label; (label = find_label(at += strspn(at, "\n"))).length;) {
        size_t part = 0;
        while (part < G_N_ELEMENTS(parts) && !span_is(label, parts[part]))
            part++;
        if (part == G_N_ELEMENTS(parts))
            break;
        at = take_lines(label.at + label.length + 3, end,
                        part == 0               ? buffers->detail
                        : part == 1 && is_error ? buffers->text
                                                : NULL);
    }
    read_message(severity, buffers, entry);
    return at;
}

/* The columns of csvlog. Each release has added its own at the end. */
enum {
    CSV_DATABASE = 2,
    CSV_SESSION = 5,
    CSV_SEVERITY = 11,
    CSV_MESSAGE = 13,
    CSV_DETAIL = 14,
    CSV_QUERY = 19,
    CSV_COLUMNS = 22
};

typedef struct {
    LogBuffers *buffers;
    size_t column;
    char severity[8];
    size_t session_at; /* buffers->database holds the session after the database */
} CsvRecord;

static void take_field(void *bytes, size_t size, void *data)
{
    CsvRecord *record = data;
    LogBuffers *buffers = record->buffers;
    size_t column = record->column++;
    size_t text_column = g_str_equal(record->severity, "ERROR") ? CSV_QUERY : CSV_MESSAGE;
    if (column == CSV_SESSION)
        record->session_at = buffers->database->len;
    if (column == CSV_SEVERITY && size && size < sizeof record->severity)
        memcpy(record->severity, bytes, size);
    GString *into = column == CSV_DATABASE || column == CSV_SESSION ? buffers->database
                    : column == CSV_DETAIL                          ? buffers->detail
                    : column == text_column                         ? buffers->text
                                                                    : NULL;
    if (into && size)
        g_string_append_len(into, bytes, (gssize)size);
}

static bool starts_csv(const char *line, G_GNUC_UNUSED const char *end)
{
    line += *line == '"';
    if (!log_starts_date(line))
        return false;
    line += strspn(line, "0123456789-:. ");
    line += strspn(line, "ABCDEFGHIJKLMNOPQRSTUVWXYZ+-0123456789");
    line += *line == '"';
    return line[0] == ',' && (line[1] == '"' || !find_label(line).length);
}

static const char *read_csv(const char *start, const char *end, LogBuffers *buffers, Entry *entry)
{
    const char *at = start;
    while (*(at += strcspn(at, "\"\n")) == '"')
        if (!(at = quoting_quote_end(at, end, false)))
            return log_next_line(start, end);
    CsvRecord record = {buffers};
    g_string_truncate(buffers->text, 0);
    g_string_truncate(buffers->detail, 0);
    g_string_truncate(buffers->database, 0);
    struct csv_parser parser;
    size_t length = (size_t)(at - start);
    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI);
    csv_set_blk_size(&parser, length + 1);
    bool ok = csv_parse(&parser, start, length, take_field, NULL, &record) == length &&
              csv_fini(&parser, take_field, NULL, &record) == 0 && record.column >= CSV_COLUMNS;
    csv_free(&parser);
    if (!ok)
        return log_next_line(start, end);
    const GString *names = buffers->database;
    entry->time = span_between(start + (*start == '"'), strchr(start, ','));
    entry->database = (Span){names->str, record.session_at};
    entry->connection = span_between(names->str + record.session_at, names->str + names->len);
    read_message((Span){record.severity, strlen(record.severity)}, buffers, entry);
    return log_next_line(at, end);
}

/* A member's string, with its escapes as they stand. `key` has its quotes and its colon, so it
 * cannot be part of a string. Building each line's object would cost more than all the rest. */
static Span json_member(Span line, const char *key)
{
    const char *at = memmem(line.at, line.length, key, strlen(key));
    at = at ? at + strlen(key) + strspn(at + strlen(key), " ") : "";
    const char *end = *at == '"' ? quoting_quote_end(at, line.at + line.length, true) : NULL;
    return end ? span_between(at + 1, end - 1) : (Span){"", 0};
}

static bool decode_member(Span line, const char *key, GString *text)
{
    Span raw = json_member(line, key);
    g_string_truncate(text, 0);
    if (!memchr(raw.at, '\\', raw.length))
        return g_string_append_len(text, raw.at, (gssize)raw.length);
    g_autoptr(json_t) string = json_loadb(raw.at - 1, raw.length + 2, JSON_DECODE_ANY, NULL);
    return string && g_string_append(text, json_string_value(string));
}

static bool starts_json(const char *line, const char *end)
{
    return *line == '{' &&
           json_member(span_between(line, log_next_line(line, end)), "\"error_severity\":").length;
}

static const char *read_json(const char *at, const char *end, LogBuffers *buffers, Entry *entry)
{
    end = log_next_line(at, end);
    Span line = span_between(at, end);
    while (g_ascii_isspace(at[line.length - 1]))
        line.length--;
    Span severity = json_member(line, "\"error_severity\":");
    entry->time = json_member(line, "\"timestamp\":");
    entry->connection = json_member(line, "\"session_id\":");
    if (at[line.length - 1] == '}' && decode_member(line, "\"dbname\":", buffers->database) &&
        decode_member(line, "\"detail\":", buffers->detail) &&
        decode_member(
            line, span_is(severity, "ERROR") ? "\"statement\":" : "\"message\":", buffers->text))
        read_message(severity, buffers, entry);
    entry->database = (Span){buffers->database->str, buffers->database->len};
    return end;
}

const LogFormat log_pgsql_stderr = {"PostgreSQL log", SERVER_PGSQL, starts_stderr, read_stderr};
const LogFormat log_pgsql_csv = {"PostgreSQL csvlog", SERVER_PGSQL, starts_csv, read_csv};
const LogFormat log_pgsql_json = {"PostgreSQL jsonlog", SERVER_PGSQL, starts_json, read_json};
