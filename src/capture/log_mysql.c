/* The slow log and the general log of MySQL, MariaDB and Percona Server. Both give a statement as
 * it was sent, with nothing to mark the lines that continue it. */
#include "capture/log.h"

#include "scenario/quoting.h"

/* How far a string may go on past a line that looks like the next entry. */
enum { LONGEST_LOOKAHEAD = 1 << 16 };

static const char digits[] = "0123456789";

/* The three lines that a server writes when it opens the file. */
static bool starts_banner(const char *line, const char *end)
{
    return strncmp(log_next_line(line, end), "Tcp port: ", 10) == 0 ||
           strncmp(line, "Tcp port: ", 10) == 0 ||
           (log_skip(&line, "Time") && strncmp(line + strspn(line, " \t"), "Id Command", 10) == 0);
}

typedef bool (*LineTest)(const char *line, const char *end);

static const char *find_entry(const char *at, const char *to, const char *end, LineTest starts)
{
    while ((at = memchr(at, '\n', (size_t)(to - at))))
        if (starts(++at, end))
            return at;
    return NULL;
}

/* A line inside a string starts no entry, whatever it holds. But the server also logs statements
 * with a stray quote, which shows in that it is not closed soon, or closes at the start of a word.
 */
static const char *statement_end(const char *at, const char *end, LineTest starts)
{
    const char *passed = NULL; /* the first line in a string that looked like an entry */
    for (bool in_comment = false; at < end;) {
        const char *limit =
            passed && end - passed > LONGEST_LOOKAHEAD ? passed + LONGEST_LOOKAHEAD : end;
        const char *next = at + 1;
        if (*at == '\n') {
            if (starts(next, end))
                return next;
            in_comment = false;
        } else if (*at == '#' || (*at == '-' && at[1] == '-' && !g_ascii_isgraph(at[2]))) {
            in_comment = true;
        } else if (!in_comment &&
                   (*at == '\'' || *at == '"' || *at == '`' || (*at == '/' && at[1] == '*'))) {
            next = *at == '/' ? quoting_comment_end(at, limit, false)
                              : quoting_quote_end(at, limit, *at != '`');
            passed = passed ? passed : find_entry(at, next ? next : end, end, starts);
            if (!next || (passed && (g_ascii_isalnum(*next) || next - passed > LONGEST_LOOKAHEAD)))
                return passed ? passed : end;
        }
        at = next;
    }
    return end;
}

static const char *take_text(const char *at, const char *end, LineTest starts, GString *text)
{
    end = statement_end(at, end, starts);
    g_string_append_len(g_string_truncate(text, 0), at, end - at);
    return end;
}

static bool starts_slow_header(const char *line)
{
    return *line == '#' && (log_skip(&line, "# Time: ") || log_skip(&line, "# User@Host: "));
}

static bool starts_slow(const char *line, const char *end)
{
    return starts_slow_header(line) || starts_banner(line, end);
}

/* The word after a name such as "Schema: " in the header. One space more means that it is empty. */
static Span header_field(Span header, const char *name, bool is_padded)
{
    const char *at = memmem(header.at, header.length, name, strlen(name));
    if (!at)
        return (Span){"", 0};
    at += strlen(name);
    at += is_padded ? strspn(at, " ") : 0;
    return (Span){at, strcspn(at, " \n")};
}

static const char *read_slow(const char *at, const char *end, LogBuffers *buffers, Entry *entry)
{
    const char *start = at;
    if (!starts_slow_header(at)) {
        entry->type = ENTRY_OTHER;
        return log_next_line(at, end);
    }
    if (log_skip(&at, "# Time: "))
        at = log_next_line(at, end);
    do
        at = log_next_line(at, end);
    while (*at == '\n' || (*at == '#' && !starts_slow_header(at)));
    Span header = span_between(start, at);
    entry->connection = header_field(header, "Thread_id: ", true);
    if (!entry->connection.length)
        entry->connection = header_field(header, " Id: ", true);

    /* MySQL names the database only where it is not that of the entry before. */
    if (log_skip(&at, "use ")) {
        at += *at == '`';
        g_string_append_len(g_string_truncate(buffers->database, 0), at,
                            (gssize)strcspn(at, "`;\n"));
        at = log_next_line(at, end);
    }
    entry->database = header_field(header, "Schema: ", false);
    if (!entry->database.length)
        entry->database = (Span){buffers->database->str, buffers->database->len};

    Span line = span_between(at, log_next_line(at, end));
    entry->time = header_field(line, "timestamp=", false);
    if (!entry->time.length || !log_skip(&at, "SET "))
        return at;
    at = log_next_line(at, end);
    if (log_skip(&at, "# administrator command: ")) {
        entry->type = log_skip(&at, "Quit") ? ENTRY_QUIT : ENTRY_OTHER;
        return log_next_line(at, end);
    }
    entry->type = ENTRY_STATEMENT;
    entry->duration_s = g_ascii_strtod(header_field(header, "Query_time: ", true).at, NULL);
    Span code = header_field(header, "rrno: ", true); /* Errno, or Percona's Last_errno */
    entry->has_failed = code.length && *code.at != '0';
    return starts_slow_header(at) ? at : take_text(at, end, starts_slow, buffers->text);
}

/* TIME<tab>ID COMMAND<tab>, where MariaDB has a tab for a time that has not changed. Returns what
 * follows, or NULL. */
static const char *read_general_header(const char *at, Entry *entry, Span *command)
{
    entry->time = (Span){at, g_ascii_isdigit(*at) ? strspn(at, "0123456789-:.+TZ ") : 0};
    at += entry->time.length;
    if (entry->time.length ? entry->time.length < 15 || !log_skip(&at, "\t")
                           : !log_skip(&at, "\t\t"))
        return NULL;
    at += strspn(at, " ");
    entry->connection = (Span){at, strspn(at, digits)};
    at += entry->connection.length;
    if (!entry->connection.length || *at++ != ' ' || !g_ascii_isupper(at[0]) ||
        !g_ascii_islower(at[1]))
        return NULL;
    const char *start = at;
    while (g_ascii_isalpha(*at) || *at == ' ' || *at == '_')
        at++;
    *command = span_between(start, at);
    return *at == '\t' ? at + 1 : *at == '\n' && span_is(*command, "Quit") ? at : NULL;
}

static bool starts_general(const char *line, const char *end)
{
    return read_general_header(line, &(Entry){0}, &(Span){0}) || starts_banner(line, end);
}

static const char *read_general(const char *at, const char *end, LogBuffers *buffers, Entry *entry)
{
    Span command = {"", 0};
    const char *argument = read_general_header(at, entry, &command);
    if (!argument) {
        *entry = (Entry){ENTRY_OTHER};
        return log_next_line(at, end);
    }
    entry->was_prepared = span_is(command, "Execute");
    bool has_run = entry->was_prepared || span_is(command, "Query");
    entry->type = has_run ? ENTRY_STATEMENT : span_is(command, "Quit") ? ENTRY_QUIT : ENTRY_OTHER;
    if (has_run || span_is(command, "Prepare"))
        return take_text(argument, end, starts_general, buffers->text);
    end = log_next_line(argument, end);
    if (span_is(command, "Init DB")) {
        entry->database = (Span){argument, strcspn(argument, "\n")};
    } else if (span_is(command, "Connect") || span_is(command, "Change user")) {
        entry->type = ENTRY_CONNECT;
        entry->database = header_field(span_between(argument, end), " on ", false);
    }
    return end;
}

const LogFormat log_mysql_slow = {"MySQL slow log", SERVER_MYSQL, starts_slow, read_slow};
const LogFormat log_mysql_general = {"MySQL general log", SERVER_MYSQL, starts_general,
                                     read_general};
