#include "engine/connection.h"

#include <string.h>

static const char common_words[] =
    "a access against allowed ambiguous an argument be by call can cannot character check child "
    "column command constraint conversion convert could data database date datetime decimal "
    "default delete denied determine division does doesn duplicate entry error execute exist fails "
    "failed field float for foreign format function have holding in incorrect input insert integer "
    "invalid is json key kind long near no not null number of on only operation operator or out "
    "parameter parent permission range read relation row schema selected sql statement string such "
    "syntax t table the time timestamp to too transaction type unique unknown update user valid "
    "value violates with write wrong you your zero";

static bool is_word_byte(char c)
{
    return g_ascii_isalnum(c) || c == '_' || (c & 0x80);
}

static bool has_word(const char *text, const char *word)
{
    for (const char *at = text; (at = strcasestr(at, word)); at++)
        if ((at == text || !is_word_byte(at[-1])) && !is_word_byte(at[strlen(word)]))
            return true;
    return false;
}

void censor_fault(Fault *fault, const char *statement)
{
    g_autoptr(GString) kept = g_string_new(NULL);
    bool is_hiding = false, has_hidden = false;
    for (const char *at = fault->message, *end; *at; at = end) {
        for (end = at + 1; is_word_byte(*at) && is_word_byte(*end);)
            end++;
        g_autofree char *word = g_strndup(at, (size_t)(end - at));
        bool is_safe = is_word_byte(*at)
                           ? has_word(common_words, word) || has_word(statement, word) ||
                                 g_str_equal(fault->code, word)
                           : strchr(" '\"():,.-", *at) != NULL;
        if (is_safe || !is_hiding)
            g_string_append(kept, is_safe ? word : "*");
        is_hiding = !is_safe;
        has_hidden |= is_hiding;
    }
    g_snprintf(fault->message, sizeof fault->message, "%.400s%s", kept->str,
               has_hidden ? " [* hides what may be a recorded value]" : "");
}
