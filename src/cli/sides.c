#include "cli/sides.h"

#include "analysis/across.h"
#include "analysis/differences.h"
#include "analysis/gate.h"
#include "base/notice.h"

#include <inttypes.h>

#define ACROSS                                                                                     \
    "across", "NAME",                                                                              \
        "within one RUN, compare the values of threads, rate, buffer_pool, boot_flags, a "         \
        "parameter or a setting",                                                                  \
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

bool sides_load_one(Store *store, const char *selector, StoreNeeds needs, Side *side,
                    GError **error)
{
    side->runs = store_select(store, selector, false, needs, error);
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

bool sides_load_nights(Store *store, Side *side, StoreNeeds needs, GError **error)
{
    if (side->runs->len > 1)
        return true;
    side->nights = store_nights(store, side->runs->pdata[0], GATE_NIGHTS, needs, error);
    return side->nights != NULL;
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

GArray *sides_load_each(Store *store, char *const *selectors, size_t count, StoreNeeds needs,
                        GError **error)
{
    g_autoptr(GArray) all = sides_new(count);
    Side *sides = &g_array_index(all, Side, 0);
    for (size_t i = 0; i < count; i++)
        if (!sides_load_one(store, selectors[i], STORE_HEADS, &sides[i], error))
            return NULL;
    if (count == SIDES &&
        g_ascii_string_to_unsigned(selectors[CANDIDATE], 10, 0, G_MAXINT64, NULL, NULL))
        drop_later_runs(&sides[REFERENCE], sides[CANDIDATE].runs->pdata[0]);
    for (size_t i = 0; i < count; i++)
        if (!store_load_cells(store, sides[i].runs, needs, error) ||
            (i > 0 && !sides_load_nights(store, &sides[i], needs, error)))
            return NULL;
    return g_steal_pointer(&all);
}

GArray *sides_load(const Arguments *arguments, Store *store, char *const *selectors, size_t count,
                   StoreNeeds needs, GError **error)
{
    const char *across = flags_text(arguments->flags, "across");
    if (!across)
        return sides_load_each(store, selectors, count, needs, error);
    g_assert(count == 1);
    g_autoptr(GPtrArray) runs = store_select(store, selectors[0], false, needs, error);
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
