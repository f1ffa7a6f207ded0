#include "analysis/mixed.h"

#include "analysis/differences.h"

#include <inttypes.h>

enum { MAX_NAMED = 5 };

static char *describe_pair(const Run *one, const Run *other, MixedFacts facts)
{
    g_autoptr(GPtrArray) differences =
        (facts == MIXED_SERVER ? differences_of_servers : differences_of_runs)(one, other);
    if (differences->len == 0)
        return NULL;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "runs %" PRId64 " and %" PRId64 " differ in ", one->id, other->id);
    for (guint i = 0; i < MIN(differences->len, MAX_NAMED); i++) {
        const Difference *difference = differences->pdata[i];
        g_string_append_printf(text, "%s%s ('%s' and '%s')", i ? ", " : "", difference->name,
                               difference->before, difference->after);
    }
    if (differences->len > MAX_NAMED)
        g_string_append_printf(text, " and %u more", differences->len - MAX_NAMED);
    return g_string_free(text, false);
}

static bool knows_all_of(const json_t *facts, json_t *others)
{
    if (facts == others)
        return true;
    FOR_EACH_MEMBER (name, other, others) {
        const json_t *own = json_object_get(facts, name);
        if (!json_is_null(other) && (!own || json_is_null(own) || !knows_all_of(own, other)))
            return false;
    }
    return true;
}

char *mixed_describe(const GPtrArray *runs, MixedFacts facts)
{
    /* What a run did not record is no difference, so two runs may each be like a third and unlike
     * each other. Each is therefore compared with every earlier run that recorded something new. */
    g_autoptr(GPtrArray) witnesses = g_ptr_array_new();
    FOR_EACH (Run, run, runs) {
        bool is_covered = false;
        FOR_EACH (const Run, witness, witnesses) {
            char *text = describe_pair(witness, run, facts);
            if (text)
                return text;
            is_covered |= knows_all_of(witness->hosts, run->hosts) &&
                          knows_all_of(witness->server, run->server);
        }
        if (!is_covered)
            g_ptr_array_add(witnesses, run);
    }
    return NULL;
}

char *mixed_versions(const GPtrArray *runs, const GPtrArray *others)
{
    const char *first = NULL;
    for (guint i = 0; i < runs->len + others->len; i++) {
        const Run *run = i < runs->len ? runs->pdata[i] : others->pdata[i - runs->len];
        const char *version = json_get_text(run->versions, "loadline");
        if (!version || g_str_equal(run->origin, "import"))
            continue;
        if (first && !g_str_equal(first, version))
            return g_strdup_printf(
                "The runs were measured by loadline %s and %s. A faster client raises tps and can "
                "hide a slower server, so measure the reference again with this version.",
                first, version);
        first = version;
    }
    return NULL;
}
