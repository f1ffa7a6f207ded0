/* Takes the values out of a SQL statement. What is left has no comments and even spacing, and reads
 * the same in a scenario. */
#include "capture/query.h"

#include "scenario/quoting.h"
#include "scenario/value_file.h"

#include <float.h>

/* A double brings back this many digits. A longer number is kept as text. */
enum { EXACT_DIGITS = 15, MOST_LISTS = 16 };

typedef struct {
    Query *query;
    const char *at;
    const char *end;
    bool is_mysql;
    GArray *parameters; /* where each of PostgreSQL's starts, once one is needed */
    const GString *detail;
    bool wants_space;
    char last; /* the last token: 'w' for a word, 'v' for a value or quoted name, or its symbol */
    Span word; /* the last word */
    int depth;
    size_t values;
    size_t lists[MOST_LISTS]; /* where in the shape one may start */
    size_t list_count;
} Lexer;

static bool is_word_byte(char c)
{
    return g_ascii_isalnum(c) || c == '_' || c == '$' || (c & 0x80);
}

static const char *word_end(const char *at)
{
    while (is_word_byte(*at))
        at++;
    return at;
}

/* `words` are in lower case, each between spaces. */
static bool follows(const Lexer *lexer, const char *words)
{
    char spaced[16] = " ";
    if (lexer->last != 'w' || lexer->word.length > sizeof spaced - 3)
        return false;
    for (size_t i = 0; i < lexer->word.length; i++)
        spaced[i + 1] = g_ascii_tolower(lexer->word.at[i]);
    spaced[lexer->word.length + 1] = ' ';
    return strstr(words, spaced) != NULL;
}

static void emit(Lexer *lexer, char token, const char *text, size_t length)
{
    GString *shape = lexer->query->shape;
    char last = lexer->last;
    bool is_operand = token == 'w' || token == 'v';
    bool needs_space = last == ',' || (is_operand && (last == 'w' || last == 'v' || last == ':'));
    if ((lexer->wants_space || needs_space) && last && last != '(' && last != '[' && token != ')' &&
        token != ']' && token != ',')
        g_string_append_c(shape, ' ');
    machine_append(shape, text, length);
    lexer->wants_space = false;
    lexer->last = token;
}

static void fail(Lexer *lexer)
{
    lexer->query->kind = QUERY_UNREADABLE;
    lexer->at = lexer->end;
}

/* `hole` is the mark, with the text that stands around it. */
static void add_value(Lexer *lexer, const char *hole, Span value, bool is_text)
{
    GString *values = lexer->query->values;
    emit(lexer, 'v', hole, strlen(hole));
    if (is_text)
        value_file_quote(values, value.at, value.length);
    else
        machine_append(values, value.at, value.length);
    g_string_append_c(values, '\0');
    lexer->values++;
}

/* *at is just past the backslash. */
static void unescape(const Lexer *lexer, const char **at, GString *text)
{
    const char *letters = lexer->is_mysql ? "nrtb0Z" : "nrtbf";
    char c = *(*at)++;
    const char *letter = c ? strchr(letters, c) : NULL;
    int most = lexer->is_mysql        ? 0
               : c == 'x'             ? 2
               : c == 'u'             ? 4
               : c == 'U'             ? 8
               : c >= '0' && c <= '7' ? 2
                                      : 0;
    int base = g_ascii_isdigit(c) ? 8 : 16;
    gunichar code = base == 8 ? (gunichar)(c - '0') : 0;
    const char *first = *at;
    for (; *at < first + most && g_ascii_isxdigit(**at) && g_ascii_xdigit_value(**at) < base; ++*at)
        code = code * (gunichar)base + (gunichar)g_ascii_xdigit_value(**at);
    if (letter)
        g_string_append_c(text,
                          (lexer->is_mysql ? "\n\r\t\b\0\032" : "\n\r\t\b\f")[letter - letters]);
    else if (most > 2)
        g_string_append_unichar(text, MIN(code, 0x10ffff));
    else if (most && (base == 8 || *at > first))
        g_string_append_c(text, (char)code);
    else if (lexer->is_mysql && (c == '%' || c == '_')) /* LIKE reads these escapes itself */
        g_string_append_c(g_string_append_c(text, '\\'), c);
    else
        g_string_append_c(text, c);
}

static void add_string(Lexer *lexer, const char *start, const char *end, bool has_escapes)
{
    GString *text = g_string_truncate(lexer->query->scratch, 0);
    for (const char *at = start + 1, *plain; at < end - 1;) {
        for (plain = at; at < end - 1 && *at != *start && (*at != '\\' || !has_escapes);)
            at++;
        machine_append(text, plain, (size_t)(at - plain));
        if (at < end - 1 && *at++ == '\\')
            unescape(lexer, &at, text);
        else if (at < end - 1)
            g_string_append_c(text, *at++);
    }
    add_value(lexer, "\1", (Span){text->str, text->len}, true);
}

/* Short hexadecimal may be a number or bytes, so it keeps its form. Longer is bytes on MySQL, where
 * as a bound value it can stand in a list. */
static void add_digits(Lexer *lexer, Span digits, const char *hole, bool is_hex)
{
    if (strspn(digits.at, "0123456789abcdefABCDEF") < digits.length)
        fail(lexer);
    else if (!digits.length)
        add_value(lexer, "\1", digits, true);
    else if (lexer->is_mysql && is_hex && digits.length > 8) {
        if (follows(lexer, " _binary "))
            g_string_truncate(lexer->query->shape, lexer->query->shape->len - strlen("_binary"));
        add_value(lexer, "UNHEX(\1)", digits, true);
    } else
        add_value(lexer, hole, digits, true);
}

/* `prefix` is the letter before the quote, in lower case, or 0. */
static void read_quoted(Lexer *lexer, char prefix)
{
    const char *start = lexer->at + (prefix != 0);
    bool is_name = *start == (lexer->is_mysql ? '`' : '"');
    bool has_escapes = lexer->is_mysql ? !is_name : prefix == 'e';
    const char *end = lexer->at = quoting_quote_end(start, lexer->end, has_escapes);
    /* PostgreSQL's U&'...', and its string that goes on in the next line, cannot be one value. */
    const GString *shape = lexer->query->shape;
    bool is_odd = !lexer->is_mysql && !is_name && shape->len &&
                  (shape->str[shape->len - 1] == MARK_VALUE ||
                   (lexer->last == '&' && !lexer->wants_space && span_is(lexer->word, "u")));
    if (!end || is_odd)
        fail(lexer);
    else if (is_name)
        emit(lexer, 'v', start, (size_t)(end - start));
    else if (prefix == 'x' || prefix == 'b')
        add_digits(lexer, span_between(start + 1, end - 1), prefix == 'x' ? "x'\2'" : "b'\2'",
                   prefix == 'x');
    else
        add_string(lexer, start, end, has_escapes);
    for (const char *c = start; is_name && end && c < end; c++)
        if ((guchar)*c < ' ')
            fail(lexer);
}

static void read_word(Lexer *lexer)
{
    const char *start = lexer->at, *end = word_end(start), *number = end;
    Span word = span_between(start, end);
    char letter = g_ascii_tolower(*start);
    if (*end == '\'' && word.length == 1 && strchr(lexer->is_mysql ? "nxb" : "nxbe", letter)) {
        read_quoted(lexer, letter);
        return;
    }
    lexer->at = end;
    /* A cursor lives only on its connection, so its query stands in for it. */
    GString *shape = lexer->query->shape;
    if (span_is(word, "for") && follows(lexer, " cursor hold ") &&
        g_ascii_strncasecmp(shape->str, "declare ", 8) == 0 && !lexer->values) {
        g_string_truncate(shape, 0);
        lexer->list_count = 0;
        lexer->last = '\0';
        return;
    }
    if ((span_is(word, "null") || span_is(word, "true") || span_is(word, "false")) &&
        !follows(lexer, " is not ") && lexer->last != '.') {
        add_value(lexer, "\1", word, false);
        return;
    }
    /* Tables that differ only in a number at the end, such as shards, count as one. */
    while (number > start && g_ascii_isdigit(number[-1]))
        number--;
    while (number < end - 1 && *number == '0')
        number++;
    bool is_numbered =
        number < end && end - number < 6 && follows(lexer, " from join into update ");
    emit(lexer, 'w', start, (size_t)((is_numbered ? number : end) - start));
    lexer->word = word;
    if (is_numbered) {
        lexer->last = '.';
        add_value(lexer, "\2", span_between(number, end), false);
    } else if (lexer->list_count < MOST_LISTS &&
               (span_is(word, "in") || span_is(word, "values") || span_is(word, "array"))) {
        lexer->lists[lexer->list_count++] = lexer->query->shape->len;
    }
}

static void read_number(Lexer *lexer)
{
    static const char digits[] = "0123456789";
    const char *start = lexer->at, *whole = start + (*start == '-'), *at = whole;
    if (at == start && at[0] == '0' && (at[1] == 'x' || at[1] == 'b')) {
        lexer->at = word_end(at);
        add_digits(lexer, span_between(at + 2, lexer->at), at[1] == 'x' ? "0x\2" : "0b\2",
                   at[1] == 'x');
        return;
    }
    const char *whole_end = at += strspn(at, digits);
    if (*at == '.')
        at += 1 + strspn(at + 1, digits);
    if (g_ascii_tolower(*at) == 'e' && g_ascii_isdigit(at[1 + (at[1] == '-' || at[1] == '+')]))
        at += 2 + strspn(at + 2, digits);
    if (lexer->is_mysql && is_word_byte(*at) && whole == start && at == whole_end) {
        read_word(lexer); /* a name that starts with a digit */
        return;
    }
    lexer->at = at;
    /* MySQL's way to say that a LIMIT has no end. As a value it would be a text, which is refused.
     */
    static const char no_limit[] = "18446744073709551615";
    if ((size_t)(at - start) == strlen(no_limit) &&
        memcmp(start, no_limit, strlen(no_limit)) == 0) {
        emit(lexer, 'w', start, strlen(no_limit));
        return;
    }
    /* A decimal such as 2.0 may come back as 2, and make PostgreSQL divide whole numbers. */
    char next = at[strspn(at, " ")];
    bool needs_type = !lexer->is_mysql && at > whole_end &&
                      (lexer->last == '/' || lexer->last == '*' || next == '/' || next == '*');
    bool is_exact = at == whole_end ? g_ascii_strtoull(whole, NULL, 10) <= INT64_MAX
                                    : at - whole <= EXACT_DIGITS + 1 &&
                                          fabs(g_ascii_strtod(start, NULL)) <= DBL_MAX;
    add_value(lexer, needs_type ? "\1::numeric" : "\1", span_between(start, at), !is_exact);
}

static void add_parameter(Lexer *lexer, guint64 number)
{
    if (!lexer->parameters) {
        lexer->parameters = g_array_new(FALSE, FALSE, sizeof(Span));
        for (const char *at = lexer->detail ? lexer->detail->str : "";
             at && (at = strstr(at, " = "));) {
            const char *start = at += 3;
            if (!log_skip(&at, "NULL"))
                at = *at == '\'' ? quoting_quote_end(at, NULL, false) : NULL;
            if (at)
                g_array_append_vals(lexer->parameters, (Span[]){span_between(start, at)}, 1);
        }
    }
    Span value = number - 1 < lexer->parameters->len
                     ? g_array_index(lexer->parameters, Span, number - 1)
                     : (Span){"NULL", 4};
    if (number - 1 >= lexer->parameters->len)
        lexer->query->kind = QUERY_WITHOUT_VALUES;
    if (*value.at == '\'')
        add_string(lexer, value.at, value.at + value.length, false);
    else
        add_value(lexer, "\1", value, false);
}

/* PostgreSQL's $1, or its $tag$text$tag$. */
static void read_dollar(Lexer *lexer)
{
    const char *start = lexer->at;
    if (g_ascii_isdigit(start[1])) {
        char *end;
        add_parameter(lexer, g_ascii_strtoull(start + 1, &end, 10));
        lexer->at = end;
        return;
    }
    const char *inside = strchr(start + 1, '$');
    size_t tag = inside ? (size_t)(++inside - start) : 0;
    const char *end = inside ? memmem(inside, (size_t)(lexer->end - inside), start, tag) : NULL;
    if (end) {
        add_value(lexer, "\1", span_between(inside, end), true);
        lexer->at = end + tag;
    } else {
        fail(lexer);
    }
}

/* A hint is kept, unless it holds a string, which may be a value. */
static void read_comment(Lexer *lexer)
{
    const char *start = lexer->at;
    const char *end = lexer->at = quoting_comment_end(start, lexer->end, !lexer->is_mysql);
    bool is_kept = end && !quoting_is_plain_comment(start);
    for (const char *c = start; is_kept && c < end; c++)
        is_kept = (guchar)*c >= ' ' && *c != '\'' && *c != '"';
    if (!end)
        fail(lexer);
    else if (is_kept)
        emit(lexer, '/', start, (size_t)(end - start));
    lexer->wants_space = true;
}

static void read_symbol(Lexer *lexer)
{
    const char *at = lexer->at++;
    lexer->depth += (*at == '(') - (*at == ')');
    if (*at == '?' && lexer->is_mysql)
        lexer->query->kind = QUERY_WITHOUT_VALUES;
    if ((guchar)*at < ' ' || *at == '\\' || lexer->depth < 0)
        fail(lexer);
    else if (*at == ':' && at[1] == ':')
        emit(lexer, '=', at, (size_t)(++lexer->at - at));
    else
        emit(lexer, *at, at, 1);
}

static bool starts_number(const Lexer *lexer, const char *at)
{
    bool has_sign = *at == '-';
    if (!g_ascii_isdigit(at[has_sign]) &&
        !(at[has_sign] == '.' && g_ascii_isdigit(at[has_sign + 1])))
        return false;
    if (lexer->last == 'w' && has_sign)
        return follows(lexer, " select where and or not between when then else interval by ");
    return !has_sign || !strchr("v)]", lexer->last);
}

static void read_token(Lexer *lexer)
{
    const char *at = lexer->at;
    char c = *at;
    if (g_ascii_isspace(c)) {
        lexer->wants_space = true;
        lexer->at++;
    } else if (starts_number(lexer, at)) {
        read_number(lexer);
    } else if (c == '$' && !lexer->is_mysql) {
        read_dollar(lexer);
    } else if (is_word_byte(c)) {
        read_word(lexer);
    } else if (c == '\'' || c == '"' || (c == '`' && lexer->is_mysql)) {
        read_quoted(lexer, 0);
    } else if (c == '/' && at[1] == '*') {
        read_comment(lexer);
    } else if ((c == '#' && lexer->is_mysql) ||
               (c == '-' && at[1] == '-' && !(lexer->is_mysql && g_ascii_isgraph(at[2])))) {
        lexer->wants_space = true;
        lexer->at = log_next_line(at, lexer->end);
    } else {
        read_symbol(lexer);
    }
}

typedef struct {
    Span element;
    size_t count;
} List;

/* The elements of one shape that follow IN, ARRAY or VALUES, which ends at `at`. */
static List find_list(const char *at)
{
    bool has_rows = g_ascii_tolower(at[-1]) == 's';
    at += *at == ' ';
    if (*at != '(' && *at != '[')
        return (List){0};
    const char *start = at += !has_rows;
    for (int depth = 0;
         *at && (depth || !strchr(",)]", *at)) && !(has_rows && !depth && at > start); at++)
        depth += (*at == '(' || *at == '[') - (*at == ')' || *at == ']');
    List list = {span_between(start, at), 1};
    size_t length = list.element.length;
    for (; at[0] == ',' && at[1] && strncmp(at + 2, start, length) == 0; at += 2 + length)
        list.count++;
    bool is_list = has_rows ? list.count > 1 : *at == ')' || *at == ']';
    return is_list && memchr(start, MARK_VALUE, length) && !memchr(start, MARK_SPLICE, length) &&
                   g_ascii_strncasecmp(start, "select ", 7) != 0
               ? list
               : (List){0};
}

/* A scenario's statement may have one list, so the longest is taken. */
static void mark_list(Lexer *lexer)
{
    GString *shape = lexer->query->shape;
    List longest = {0};
    for (size_t i = 0; i < lexer->list_count; i++) {
        List list = find_list(shape->str + lexer->lists[i]);
        longest = list.count && list.count >= longest.count ? list : longest;
    }
    if (!longest.count)
        return;
    gssize start = longest.element.at - shape->str, length = (gssize)longest.element.length;
    g_string_erase(shape, start + length, (gssize)(longest.count - 1) * (length + 2));
    g_string_insert_c(shape, start + length, MARK_END_LIST);
    g_string_insert_c(shape, start, MARK_LIST);
}

const char *query_read_sql(Query *query, const Entry *entry, const char *at, Server server)
{
    Lexer lexer = {query, at, entry->text->str + entry->text->len, server == SERVER_MYSQL,
                   .detail = entry->parameters};
    query->kind = QUERY_READ;
    g_string_truncate(query->shape, 0);
    g_string_truncate(query->values, 0);
    while (lexer.at < lexer.end && (*lexer.at != ';' || lexer.depth || !query->shape->len))
        if (*lexer.at == ';' && !lexer.depth)
            lexer.at++;
        else
            read_token(&lexer);
    g_clear_pointer(&lexer.parameters, g_array_unref);
    if (lexer.depth)
        fail(&lexer);
    if (lexer.values > QUERY_MAX_VALUES)
        query->kind = QUERY_TOO_LARGE;
    if (query->kind == QUERY_READ)
        mark_list(&lexer);
    while (lexer.at < lexer.end && (*lexer.at == ';' || g_ascii_isspace(*lexer.at)))
        lexer.at++;
    return lexer.at;
}
