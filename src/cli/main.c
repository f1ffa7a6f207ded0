#include "base/interrupt.h"
#include "base/process.h"
#include "cli/dispatch.h"
#include "endpoint.h"
#include "ranks/ranks.h"
#include "study/study.h"
#include "work/coordinator.h"

/* This runs before any parser, and the originals are not read again, so it may hide too much. */
#define PASSWORD_OPTION "--[\\w-]*pas[sword]*"

static bool matches(const char *pattern, const char *word)
{
    return g_regex_match_simple(pattern, word, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static char *safe_form(const char *word, const char *previous)
{
    if (matches("^" PASSWORD_OPTION "$", previous))
        return g_strdup("***");
    if (matches("^" PASSWORD_OPTION "=", word))
        return g_strdup_printf("%.*s=***", (int)strcspn(word, "="), word);
    /* mysqlslap's -p, which may follow other short options in one word. */
    if (word[0] == '-' && word[1] != '-' && strchr(word, 'p'))
        return g_strdup_printf("%.*sp***", (int)strcspn(word, "p"), word);
    /* A hook's command. */
    if (strchr(word, ' ') && process_holds_secret(word))
        return g_strdup("***");
    char *redacted = endpoint_redact(word);
    if (!g_str_equal(redacted, word) || !process_holds_secret(word))
        return redacted;
    g_free(redacted);
    return g_strdup("***");
}

/* Any user of the machine can read a command line in the process list. So this returns a copy of
 * the words, and overwrites whatever may be a password in the originals. */
static GStrv take_words(char **argv)
{
    GStrv words = g_strdupv(argv);
    for (size_t i = 1; words[0] && words[i]; i++) {
        g_autofree char *safe = safe_form(words[i], words[i - 1]);
        /* The rest of the word's room is filled with NULs. */
        strncpy(argv[i], safe, strlen(words[i]));
    }
    return words;
}

int main(int argc, char **argv)
{
    g_auto(GStrv) words = take_words(argv);
    ranks_start();
    interrupt_install();
    int status;
    if (ranks_own() == 0) {
        status = dispatch(argc, words);
        coordinator_dismiss();
    } else {
        status = (int)coordinator_serve(study_parse_stored_plan);
    }
    ranks_end();
    return status;
}
