/* What is wrong with the figures. */
#include "report/findings_private.h"

#include <inttypes.h>

enum { MAX_NAMED_REPEATS = 10 };

static const struct {
    const char *name; /* among a row's warnings; NULL if it is a warning of its repeats already */
    const char *what;
    const char *advice;
} texts[FLAWS] = {
    [FLAW_NO_FIGURE] = {"no_figure", "There is nothing to judge in",
                        "a side lacks the metric or has a negative one, or the reference did no "
                        "work. Choose another --metric or measure again"},
    [FLAW_REFERENCE_IDLE] = {"reference_idle", "Nothing ran on the reference in",
                             "measure the reference again"},
    [FLAW_FAILED] = {"failed", "Over 1% of transactions failed in",
                     "`loadline show` lists the errors"},
    [FLAW_CANDIDATE_IDLE] = {"idle", "Nothing ran on the candidate in",
                             "its server may have hung or died"},
    [FLAW_OUTAGE] = {"outage", "The candidate's server hung or went down in",
                     "the figures cover only the transactions that finished, so they cannot pass"},
    [FLAW_MISSED] = {"missed", "The candidate missed over 1% of the offered rate in",
                     "the latencies leave those transactions out. Lower --rate, add --threads, or "
                     "judge --metric tps"},
    [FLAW_LESS_WORK] = {"less_work", "The candidate finished far fewer transactions in",
                        "this metric does not show that loss. Add tps to --metric"},
    [FLAW_REFERENCE_OUTAGE] =
        {"reference_outage", "The reference's server hung or went down in",
         "a slower candidate could look unchanged. Measure the reference again"},
    [FLAW_DISTURBED] =
        {NULL, "The other side's server was working while the reference was measured in",
         "that may hide a loss. Measure each side in a run of its own, with the other stopped"},
    [FLAW_RESTED] = {"rested", "The candidate gained from its rests between short turns in",
                     "it cannot sustain that rate. Measure with --turn off"},
    [FLAW_CLIENT_BOUND] = {NULL, "The client was the bottleneck (client_bound) in",
                           "a slower server could look unchanged. Give the client more CPUs or "
                           "--loops"},
    [FLAW_UNEQUAL_RELOAD] =
        {"unequal_reload", "Only one side's data was put back between repeats in",
         "writes moved the other's, as with --no-reload or loadline 0.2. Measure "
         "that side again"},
    [FLAW_LESS_DATA] = {"less_data", "The candidate had much less data in",
                        "a slower server could look unchanged. Give both sides the same data"},
    [FLAW_FOUND_NOTHING] = {"found_nothing",
                            "Many more of the candidate's statements found no row in",
                            "a slower server could look unchanged. Give both sides the same data"},
    [FLAW_REFERENCE_COLD] =
        {"reference_cold", "The reference was not prewarmed, and read more from disk in",
         "a slower candidate could look unchanged. Measure the reference again"},
    [FLAW_FASTER_CLIENT] =
        {"faster_client",
         "Another version of loadline measured the reference, and took more CPU time in",
         "a slower server could look unchanged. Measure the reference again"},
    [FLAW_HIT_RATE] = {"hit_rate", "The pools' hit rates differ in",
                       "one side read more from disk, which may explain a change"},
};

json_t *findings_row_warnings(const Row *row)
{
    json_t *names =
        totals_warnings_json(row->totals[REFERENCE].warnings | row->totals[CANDIDATE].warnings);
    for (Flaw flaw = 0; flaw < FLAWS; flaw++)
        if (row->flaws & 1U << flaw && texts[flaw].name)
            json_array_append_new(names, json_string(texts[flaw].name));
    return names;
}

/* They count from 1, as in `loadline show`. */
static void add_idle_repeats(GString *text, const Cell *cell, const RunSet *set)
{
    guint named = 0;
    for (guint i = 0; i < cell->repeats->len && named <= MAX_NAMED_REPEATS; i++) {
        const Repeat *repeat = cell->repeats->pdata[i];
        if (!flaws_is_idle(cell, repeat))
            continue;
        g_string_append(text, named ? ", " : ", in repeat ");
        if (named++ == MAX_NAMED_REPEATS)
            g_string_append(text, "and more");
        else if (set->runs->len == 1)
            g_string_append_printf(text, "%u", repeat->index + 1);
        else
            g_string_append_printf(text, "%u of run %" PRId64, repeat->index + 1,
                                   run_set_run_of(set, repeat)->id);
    }
}

static char *detail_of(const Comparison *comparison, const Row *row, Flaw flaw)
{
    GString *text = g_string_new(NULL);
    int side = flaw == FLAW_REFERENCE_IDLE ? REFERENCE : CANDIDATE;
    if (row && (flaw == FLAW_REFERENCE_IDLE || flaw == FLAW_CANDIDATE_IDLE))
        add_idle_repeats(text, row->cells[side], comparison->sets[side]);
    if (row && flaw == FLAW_HIT_RATE)
        g_string_printf(text, ", %.2f%% against %.2f%%", 100 * row->totals[REFERENCE].hit_rate,
                        100 * row->totals[CANDIDATE].hit_rate);
    return g_string_free(text, false);
}

/* A cell may have several rows and several bounds, and counts once. */
static void say_flaw(const Findings *findings, GPtrArray *lines, Flaw flaw)
{
    const Comparison *comparison = findings->comparison;
    g_autoptr(GHashTable) cells = g_hash_table_new(NULL, NULL);
    const Row *first_row = NULL;
    const Cell *first = NULL;
    for (guint i = 0; comparison && i < comparison->rows->len; i++) {
        const Row *row = comparison->rows->pdata[i];
        if (row->flaws & 1U << flaw && g_hash_table_add(cells, (void *)row->cells[CANDIDATE]) &&
            !first) {
            first_row = row;
            first = row->cells[REFERENCE];
        }
    }
    FOR_EACH_STRUCT (const Requirement, row, findings->requirements->rows)
        if (row->flaws & 1U << flaw && g_hash_table_add(cells, (void *)row->cell) && !first)
            first = row->cell;
    if (!first)
        return;
    g_autofree char *names = findings_name_cells(findings, first, g_hash_table_size(cells));
    g_autofree char *detail = detail_of(comparison, first_row, flaw);
    findings_say(lines, "%s %s%s: %s.", texts[flaw].what, names, detail, texts[flaw].advice);
}

/* Two pool sizes must differ in their hit rates, and a failed tps shows that less was done. */
static bool goes_without_saying(const Comparison *comparison, Flaw flaw)
{
    for (guint i = 0; comparison && i < comparison->rows->len; i++) {
        const Row *row = comparison->rows->pdata[i];
        if ((flaw == FLAW_HIT_RATE && !g_strcmp0(row->cells[REFERENCE]->ignored, "bp")) ||
            (flaw == FLAW_LESS_WORK && comparison->verdict == VERDICT_FAIL &&
             row->metric == METRIC_VALUE && row->evidence.grading.grade == GRADE_SLOWER))
            return true;
    }
    return false;
}

void findings_say_flaws(const Findings *findings)
{
    Flaws reasons = FLAWS_VOIDING | FLAWS_UNDONE;
    if (findings->comparison && findings->comparison->by_numbers == VERDICT_PASS)
        reasons |= FLAWS_FLATTERING;
    for (Flaw flaw = 0; flaw < FLAWS; flaw++)
        if (!goes_without_saying(findings->comparison, flaw))
            say_flaw(findings, reasons & 1U << flaw ? findings->reasons : findings->warnings, flaw);
}
