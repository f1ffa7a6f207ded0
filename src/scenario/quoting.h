/* The servers' rules for quotes and comments, for scenarios and for the logs that they are made
 * from. `end` is the end of the text, or NULL for a text that ends with NUL. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <string.h>

static inline bool quoting_has_more(const char *at, const char *end)
{
    return end ? at < end : *at != '\0';
}

/* Past the string or quoted name that starts here, or NULL if it is never closed. */
static inline const char *quoting_quote_end(const char *start, const char *end,
                                            bool backslash_escapes)
{
    for (const char *at = start + 1; quoting_has_more(at, end); at++) {
        if (*at != *start && (*at != '\\' || !backslash_escapes))
            continue;
        bool has_next = quoting_has_more(at + 1, end);
        if (*at == *start && !(has_next && at[1] == *start))
            return at + 1;
        at += has_next;
    }
    return NULL;
}

/* The same for a block comment. PostgreSQL's nest, and MySQL's do not. */
static inline const char *quoting_comment_end(const char *at, const char *end, bool nests)
{
    for (size_t depth = 0; quoting_has_more(at, end) && quoting_has_more(at + 1, end);) {
        bool opens = at[0] == '/' && at[1] == '*' && (nests || !depth);
        bool closes = at[0] == '*' && at[1] == '/';
        at += opens || closes ? 2 : 1;
        depth += opens;
        if (closes && --depth == 0)
            return at;
    }
    return NULL;
}

/* Comments that servers act on, such as hints, are part of the statement. Others are plain. */
static inline bool quoting_is_plain_comment(const char *at)
{
    return at[0] == '/' && at[1] == '*' && at[2] != '+' && at[2] != '!' &&
           !(at[2] == 'M' && at[3] == '!');
}

/* The byte that an escape stands for between the double quotes of redis-cli and MONITOR. *at is
 * just past the backslash, and is moved past the escape. */
static inline char quoting_redis_escape(const char **at)
{
    static const char letters[] = "nrtba";
    char c = *(*at)++;
    const char *letter = strchr(letters, c);
    if (letter)
        return "\n\r\t\b\a"[letter - letters];
    if (c != 'x' || !g_ascii_isxdigit((*at)[0]) || !g_ascii_isxdigit((*at)[1]))
        return c;
    *at += 2;
    return (char)(g_ascii_xdigit_value((*at)[-2]) << 4 | g_ascii_xdigit_value((*at)[-1]));
}
