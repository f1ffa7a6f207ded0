#include "cli/sides.h"

#include "analysis/across.h"
#include "analysis/gate.h"
#include "analysis/mixed.h"
#include "base/notice.h"

#include <inttypes.h>

#define ACROSS                                                                                     \
    "across", "NAME",                                                                              \
        "within one RUN, compare the values of threads, rate, buffer_pool, a parameter or a "      \
        "setting",                                                                                 \
        .group = "What to compare"

const Option sides_across_options[] = {
    {ACROSS},
    {0},
};

const Option sides_gate_options[] = {
    {ACROSS},
    {"allow-mixed", NULL,
     "judge even if the runs of one side differ in their host or server settings"},
    {0},
};

bool sides_check_words(const Arguments *arguments, size_t min_words, GError **error)
{
    if (flags_has(arguments->flags, "across"))
        return (arguments->word_count == 1 && !flags_has(arguments->flags, "pairs")) ||
               error_usage(error, "--across compares within one stored RUN: name only that");
    return arguments->word_count >= min_words ||
           error_usage(error, "too few arguments: name a reference and a run, or give --across");
}

bool sides_load_one(Store *store, const char *selector, StoreDepth depth, Side *side,
                    GError **error)
{
    side->runs = store_select(store, selector, false, depth, error);
    if (!side->runs)
        return false;
    const Run *first = side->runs->pdata[0];
    side->name = g_strdup(g_str_has_prefix(selector, "kernel:") ? selector : first->label);
    return true;
}

GArray *sides_new(size_t count)
{
    GArray *sides = g_array_new(false, true, sizeof(Side));
    g_array_set_clear_func(sides, (GDestroyNotify)side_clear);
    return g_array_set_size(sides, (guint)count);
}

bool sides_load_detail(Store *store, const GPtrArray *runs, StoreDepth depth, GError **error)
{
    for (guint i = 0; depth < STORE_DETAIL && i < runs->len; i++) {
        Run *run = runs->pdata[i];
        if (!flaws_need_detail(run))
            continue;
        Run *whole = store_load(store, run->id, STORE_DETAIL, error);
        if (!whole)
            return false;
        runs->pdata[i] = whole;
        run_free(run);
    }
    return true;
}

bool sides_load_nights(Store *store, Side *side, StoreDepth depth, GError **error)
{
    if (side->runs->len > 1)
        return true;
    side->nights = store_nights(store, side->runs->pdata[0], GATE_NIGHTS, depth, error);
    return side->nights && sides_load_detail(store, side->nights, depth, error);
}

/* A run that is named by its id is judged as it was when it was stored. */
static void drop_later_runs(Side *reference, const Run *candidate)
{
    const Run *first = reference->runs->pdata[0];
    guint before = reference->runs->len;
    for (guint i = before; first->id < candidate->id && i-- > 0;) {
        const Run *run = reference->runs->pdata[i];
        bool is_partner = run->interleaved && !g_strcmp0(run->interleaved, candidate->interleaved);
        if (run->id > candidate->id && !is_partner)
            g_ptr_array_remove_index(reference->runs, i);
    }
    if (reference->runs->len < before)
        notice_say("the reference's runs that were stored after run %" PRId64 " do not count",
                   candidate->id);
}

GArray *sides_load_each(Store *store, char *const *selectors, size_t count, StoreDepth depth,
                        GError **error)
{
    g_autoptr(GArray) sides = sides_new(count);
    for (size_t i = 0; i < count; i++) {
        Side *side = &g_array_index(sides, Side, i);
        if (!sides_load_one(store, selectors[i], depth, side, error) ||
            !sides_load_detail(store, side->runs, depth, error) ||
            (i > 0 && !sides_load_nights(store, side, depth, error)))
            return NULL;
    }
    if (count == SIDES &&
        g_ascii_string_to_unsigned(selectors[CANDIDATE], 10, 0, G_MAXINT64, NULL, NULL))
        drop_later_runs(&g_array_index(sides, Side, REFERENCE),
                        g_array_index(sides, Side, CANDIDATE).runs->pdata[0]);
    return g_steal_pointer(&sides);
}

GArray *sides_load(const Arguments *arguments, Store *store, char *const *selectors, size_t count,
                   StoreDepth depth, GError **error)
{
    const char *across = flags_text(arguments->flags, "across");
    if (!across)
        return sides_load_each(store, selectors, count, depth, error);
    g_assert(count == 1);

    /* The detail holds the outages. */
    g_autoptr(GPtrArray) runs = store_select(store, selectors[0], false, STORE_DETAIL, error);
    return runs ? across_split(runs, across, error) : NULL;
}

bool sides_refuse_mixed(const Arguments *arguments, const GArray *sides, GError **error)
{
    for (guint i = 0; i < sides->len && !flags_has(arguments->flags, "allow-mixed"); i++) {
        const Side *side = &g_array_index(sides, Side, i);
        /* Runs that cannot be pooled at all get the comparison's own message. */
        g_autofree char *mixed =
            run_set_check(side->runs, NULL) ? mixed_describe(side->runs, MIXED_SERVER) : NULL;
        if (!mixed)
            continue;
        g_autoptr(GString) text = g_string_new(NULL);
        document_escape(text, FORMAT_TEXT, mixed);
        return error_failed(error,
                            "%s: %s, so they are not one side: name one by its id, delete the "
                            "other, or give --allow-mixed",
                            side->name, text->str);
    }
    return true;
}
