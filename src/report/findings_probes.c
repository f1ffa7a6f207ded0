/* What the kernel probes say of a comparison. */
#include "analysis/match.h"
#include "report/findings_private.h"

enum { MAX_MOVED = 3 };

static int by_movement(const void *left, const void *right)
{
    double a = fabs(log((*(const Row *const *)left)->ratio));
    double b = fabs(log((*(const Row *const *)right)->ratio));
    return (a < b) - (a > b);
}

static char *list_kept(const Findings *findings, GPtrArray *rows, guint max_rows)
{
    g_ptr_array_sort(rows, by_movement);
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < MIN(rows->len, max_rows); i++) {
        const Row *row = rows->pdata[i];
        g_autofree char *name = identity_name(findings->identity, row->cells[REFERENCE]);
        g_string_append_printf(text, "%s%s keeps %.1f%%", i ? "; " : "", name, 100 / row->ratio);
    }
    return g_string_free(text, false);
}

/* Past the tolerance, either way, and not within its own noise. */
static bool has_moved(const Row *row, double tolerance)
{
    PercentChange change = findings_row_change(row);
    return fabs(change.pct) > 100 * tolerance && !(change.low_pct <= 0 && change.high_pct >= 0);
}

void findings_say_probes(const Findings *findings)
{
    static const char *const control_names[] = {"integer", "float", "dhrystone", "whetstone", NULL};
    g_autoptr(GPtrArray) probes = g_ptr_array_new();
    g_autoptr(GPtrArray) controls = g_ptr_array_new();
    g_autoptr(GPtrArray) moved = g_ptr_array_new();
    FOR_EACH (Row, row, findings->comparison->rows) {
        Family family = match_family(row->cells[REFERENCE]);
        if (!row->judged || (family != FAMILY_PROBE && family != FAMILY_UNIXBENCH))
            continue;
        bool is_control = g_strv_contains(control_names, row->cells[REFERENCE]->workload);
        g_ptr_array_add(is_control ? controls : probes, row);
        if (is_control && has_moved(row, findings->comparison->rule.tolerance))
            g_ptr_array_add(moved, row);
    }
    g_autofree char *most = list_kept(findings, probes, MAX_MOVED);
    g_autofree char *kept = list_kept(findings, moved->len ? moved : controls, G_MAXUINT);
    if (probes->len)
        findings_say(findings->notes, "Probes that moved most: %s.", most);
    if (moved->len)
        findings_say(
            findings->notes,
            "The controls moved, which points to a change in clock speed or other load on the "
            "host: %s.",
            kept);
    else if (controls->len)
        findings_say(findings->notes, "The controls held still: %s.", kept);
}
