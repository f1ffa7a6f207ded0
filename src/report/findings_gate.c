/* What the control, the earlier nights and a busy host add to a verdict. */
#include "analysis/busy.h"
#include "analysis/differences.h"
#include "report/findings_private.h"
#include "report/run_tables.h"

#include <inttypes.h>

enum { MAX_NAMED_CHANGES = 3 };

/* The first few of an array of Difference, as in "kernel went from 6.1.1 to 6.1.2". */
static char *findings_list_changes(const GPtrArray *differences)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < MIN(differences->len, MAX_NAMED_CHANGES); i++) {
        const Difference *difference = differences->pdata[i];
        g_string_append_printf(text, "%s%s went from %s to %s", i ? ", " : "", difference->name,
                               difference->before, difference->after);
    }
    if (differences->len > MAX_NAMED_CHANGES)
        g_string_append_printf(text, ", and %u more", differences->len - MAX_NAMED_CHANGES);
    return g_string_free(text, false);
}

static char *name_night(const Run *run)
{
    g_autofree char *started = run_started_text(run);
    return started ? g_strdup_printf("run %" PRId64 " (%s)", run->id, started)
                   : g_strdup_printf("run %" PRId64, run->id);
}

static void say_since(const Findings *findings)
{
    const Comparison *comparison = findings->comparison;
    const GPtrArray *changes = comparison->changed_then;
    g_autofree char *night = name_night(comparison->since);
    g_autofree char *list = changes && changes->len ? findings_list_changes(changes) : NULL;
    bool is_new = comparison->since == run_set_newest(comparison->sets[CANDIDATE]);
    findings_say(findings->reasons, "The loss %s %s%s%s.",
                 is_new ? "is new tonight, in" : "began with", night, list ? ", when " : "",
                 list ? list : "");
}

/* The cell that moved most, or NULL if it was only all cells together. */
static const Row *worst_drift(const Comparison *comparison)
{
    const Row *worst = NULL;
    FOR_EACH (const Row, row, comparison->rows)
        if (row->evidence.grading.excuse == EXCUSE_DRIFT && (!worst || row->ratio > worst->ratio))
            worst = row;
    return worst;
}

static void say_host_moved(const Findings *findings)
{
    const Comparison *comparison = findings->comparison;
    const Row *row = worst_drift(comparison);
    g_autofree char *night = name_night(comparison->since);
    g_autofree char *name =
        row ? identity_name(findings->identity, row->cells[REFERENCE]) : g_strdup("all cells");
    findings_say(findings->reasons,
                 "The host has moved by %+.1f%% in %s since %s, when no recorded fact changed. "
                 "Renew the reference: on a kernel that you trust, measure `loadline run --like "
                 "%" PRId64 " URL --label NEW`, and check against NEW.",
                 (row ? findings_row_change(row) : findings_all_change(comparison->sections)).pct,
                 name, night, run_set_newest(comparison->sets[REFERENCE])->id);
}

static const char *program_of(const Cell *cell)
{
    return busy_program(cell) ? busy_program(cell) : "other programs";
}

char *findings_excuse(const Comparison *comparison)
{
    if (comparison->busy[CANDIDATE])
        return g_strdup_printf("the host was busy with %s",
                               program_of(comparison->busy[CANDIDATE]));
    if (comparison->since)
        return g_strdup("the host has moved");
    return comparison->busy[REFERENCE] ? g_strdup("the reference's host was busy") : NULL;
}

static void say_busy(const Findings *findings, GPtrArray *lines, int side)
{
    const Cell *cell = findings->comparison->busy[side];
    g_autofree char *name = identity_name(findings->identity, cell);
    findings_say(lines, "The host was busy%s: %s took %.0f%% of the server's CPUs in %s. %s",
                 side == REFERENCE ? " when the reference was measured" : "", program_of(cell),
                 100 * busy_share(cell), name,
                 side == REFERENCE ? "That could hide a loss, so measure it again on a quiet host."
                                   : "That could explain a loss, so check again on a quiet host.");
}

static void say_control(const Findings *findings)
{
    const Comparison *drift = findings->comparison->drift;
    PercentChange change = findings_all_change(drift->sections);
    findings_say(findings->notes,
                 "The reference was measured again as a control (run %" PRId64 "), and the verdict "
                 "is against that. The host's drift since the stored reference is %+.1f%%.",
                 run_set_newest(drift->sets[CANDIDATE])->id, change.pct);
}

static void say_ignored(const Findings *findings)
{
    const GPtrArray *rows = findings->comparison->sections[0].rows;
    const Cell *first = NULL;
    guint count = 0;
    FOR_EACH (const Row, row, rows)
        if (row->ignored && count++ == 0)
            first = row->cells[REFERENCE];
    g_autofree char *cells = first ? findings_name_cells(findings, first, count) : NULL;
    if (cells)
        findings_say(findings->reasons, "The verdict leaves out %s (--ignore).", cells);
}

void findings_say_gate(const Findings *findings)
{
    const Comparison *comparison = findings->comparison;
    bool is_open = comparison->verdict == VERDICT_INCONCLUSIVE;
    for (int side = SIDES; side-- > 0;)
        if (comparison->busy[side])
            say_busy(findings, is_open ? findings->reasons : findings->warnings, side);
    if (comparison->since && comparison->by_numbers != VERDICT_FAIL)
        say_host_moved(findings);
    else if (comparison->since && comparison->basis != BASIS_REFERENCE)
        say_since(findings);
    say_ignored(findings);
    if (comparison->control_fault)
        findings_say(findings->warnings, "The control %s, so the stored runs decide.",
                     comparison->control_fault);
    if (comparison->drift)
        say_control(findings);
    if (comparison->borrowed_nights)
        findings_say(findings->notes,
                     "Earlier nights without a loss (%u) also show how far runs differ. They never "
                     "lower the reference's level.",
                     comparison->borrowed_nights);
}
