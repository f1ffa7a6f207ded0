/* What an inconclusive comparison did establish, and the one step that would help most. */
#include "analysis/match.h"
#include "base/clock.h"
#include "base/units.h"
#include "report/findings_private.h"

/* Without a budget, it is not worth asking for more than this many further repeats. */
enum { MAX_MORE_REPEATS = 100 };

/* And with one, for more than a day. */
enum { MAX_BUDGET_S = 24 * 3600 };

typedef struct {
    guint judged;
    guint unclear;
    const Row *hardest;  /* of the unclear */
    guint needed;        /* by that row */
    guint needed_by_all; /* by the all-cells rows that are unclear; 0 if none is */
    bool reboot_could_explain;
    bool scatters;         /* a loss is no larger than the changes from night to night */
    const Row *least_sure; /* where the largest loss remains possible */
    double measured_s;     /* on the candidate */
    double missing_s;      /* of the same, until every row would be decided */
} Outlook;

static guint repeats_of(const Comparison *comparison, const Row *row)
{
    guint own = row->cells[CANDIDATE]->repeats->len;
    return comparison->rule.fixed_reference ? own : MIN(own, row->cells[REFERENCE]->repeats->len);
}

static bool is_worth_asking(const Comparison *comparison, const Row *row, guint needed)
{
    return needed <= repeats_of(comparison, row) + MAX_MORE_REPEATS;
}

static bool only_boots_are_in_doubt(const Grading *grading, const Rule *rule)
{
    return grading->grade == GRADE_UNCLEAR && grading->boots.error > 0 &&
           ((grading->likely_slower && grading->boots_assumed &&
             grading->boots.error > grading->noise.change.error) ||
            (!rule->fixed_reference && !verdict_can_sharpen(grading, rule)));
}

static void look_at_section(const Comparison *comparison, const MetricRows *section,
                            Outlook *outlook)
{
    const Grading *all = &section->judgement.all;
    const Rule *rule = &comparison->rule;
    double measured_s = 0, missing_s = 0;
    FOR_EACH (const Row, row, section->rows) {
        const Grading *grading = &row->evidence.grading;
        if (!row->judged)
            continue;
        guint repeats = repeats_of(comparison, row), needed = 0;
        outlook->judged++;
        if (grading->grade == GRADE_UNCLEAR) {
            needed = verdict_repeats_needed(grading, repeats, rule);
            outlook->scatters |= grading->excuse == EXCUSE_SCATTER;
            outlook->reboot_could_explain |= only_boots_are_in_doubt(grading, rule);
            if (outlook->unclear++ == 0 || needed > outlook->needed) {
                outlook->hardest = row;
                outlook->needed = needed;
            }
        }
        if (all->grade == GRADE_UNCLEAR && !section->judgement.single) {
            guint by_all = verdict_repeats_needed(all, repeats, rule);
            outlook->needed_by_all = MAX(outlook->needed_by_all, by_all);
            needed = MAX(needed, by_all);
        }
        if (!outlook->least_sure ||
            !(grading->ruled_out >= outlook->least_sure->evidence.grading.ruled_out))
            outlook->least_sure = row;
        measured_s += row->totals[CANDIDATE].seconds;
        missing_s += row->totals[CANDIDATE].seconds * (MAX(needed, repeats) - repeats) / repeats;
    }
    outlook->reboot_could_explain |= only_boots_are_in_doubt(all, rule);
    outlook->scatters |= all->excuse == EXCUSE_SCATTER;
    outlook->measured_s = fmax(outlook->measured_s, measured_s);
    outlook->missing_s = fmax(outlook->missing_s, missing_s);
}

/* True if more time is the step to take. */
static bool say_budget(const Findings *findings, const Outlook *outlook, const json_t *budget)
{
    const Row *row = outlook->least_sure;
    double used_s = json_get_figure(budget, "used_s");
    double loss_pct = fabs(verdict_percent(fmin(row->evidence.grading.ruled_out, 0),
                                           row->evidence.samples.higher_is_better));
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "The budget of %s did not decide it",
                    units_duration((uint64_t)(json_get_figure(budget, "seconds") * NS_PER_S)).text);
    if (!isnan(row->evidence.grading.ruled_out))
        g_string_append_printf(text, ", but a %s of more than %.1f%% is ruled out in every cell",
                               row->evidence.samples.higher_is_better ? "loss" : "rise",
                               ceil(10 * loss_pct) / 10);
    double total_s = used_s * (1 + outlook->missing_s / outlook->measured_s);
    bool helps = MAX(outlook->needed, outlook->needed_by_all) < VERDICT_NEVER &&
                 outlook->missing_s > 0 && total_s < MAX_BUDGET_S && !outlook->reboot_could_explain;
    if (helps)
        g_string_append_printf(text, ". A decision would take about %s: raise --budget",
                               units_duration((uint64_t)ceil(total_s) * NS_PER_S).text);
    findings_say(findings->reasons, "%s.", text->str);
    return helps;
}

static void say_blocker(const Findings *findings)
{
    const Comparison *comparison = findings->comparison;
    Blocker blocker = comparison->blocker;
    g_autofree char *name = identity_name(findings->identity, blocker.cell);
    g_autofree char *filter = match_filter_of(comparison->sets[CANDIDATE]->cells, blocker.cell);
    g_autofree char *quoted = g_shell_quote(filter);
    findings_say(findings->reasons,
                 "One cell, %s, has alone kept %u of the last %u nights from a verdict. If it is "
                 "too noisy to gate, add --ignore %s.",
                 name, blocker.blocked, blocker.nights, quoted);
}

static void say_repeats(const Findings *findings, const Outlook *outlook)
{
    const Comparison *comparison = findings->comparison;
    const Row *hardest = outlook->hardest;
    g_autofree char *name = identity_name(findings->identity, hardest->cells[REFERENCE]);
    g_autofree char *lead =
        g_strdup_printf("Unclear %s: %u of %u", comparison->section_count > 1 ? "rows" : "cells",
                        outlook->unclear, outlook->judged);
    bool fixed = comparison->rule.fixed_reference;
    if (outlook->needed == 0)
        findings_say(findings->reasons,
                     "%s, with one repeat a side. To settle it, use --repeat 10 on both.", lead);
    else if (is_worth_asking(comparison, hardest, outlook->needed))
        findings_say(
            findings->reasons,
            "%s. About %u repeats %s would settle it; the hardest cell, %s, now has %u and %u.",
            lead, outlook->needed, fixed ? "of the candidate" : "a side", name,
            hardest->cells[REFERENCE]->repeats->len, hardest->cells[CANDIDATE]->repeats->len);
    else
        findings_say(findings->reasons,
                     "%s. Even %d more repeats would not settle %s, which is too noisy or too near "
                     "the tolerance: %s.",
                     lead, MAX_MORE_REPEATS, name,
                     fixed ? "add a run to the reference's label with `loadline run --like`"
                     : hardest->evidence.grading.boots.error >
                             hardest->evidence.grading.noise.change.error
                         ? "add runs from more boots"
                         : "use a longer --time");
}

void findings_say_what_would_decide(const Findings *findings)
{
    const Comparison *comparison = findings->comparison;
    g_autofree char *excuse = findings_excuse(comparison);
    if (excuse)
        return;
    if (comparison->blocker.cell) {
        say_blocker(findings);
        return;
    }
    Outlook outlook = {0};
    FOR_EACH_SECTION (section, comparison)
        look_at_section(comparison, section, &outlook);
    if (outlook.scatters) {
        findings_say(findings->reasons, "The earlier nights have differed from each other as much. "
                                        "Check again tomorrow: a loss that lasts will stand out.");
        return;
    }
    const json_t *budget = comparison_budget(comparison);
    if (json_get_figure(budget, "seconds") > 0 && outlook.least_sure &&
        say_budget(findings, &outlook, budget))
        return;
    if (outlook.reboot_could_explain)
        findings_say(findings->reasons,
                     "The change cannot be told from a reboot's. To settle it, add runs from more "
                     "boots: %s has %u and %s has %u.",
                     comparison->names[REFERENCE], comparison->pairing.boots[REFERENCE],
                     comparison->names[CANDIDATE], comparison->pairing.boots[CANDIDATE]);
    else if (outlook.hardest)
        say_repeats(findings, &outlook);
    else if (is_worth_asking(comparison, comparison->worst, outlook.needed_by_all))
        findings_say(findings->reasons,
                     "Only the all-cells row is unclear. About %u repeats a side would settle it.",
                     outlook.needed_by_all);
    else
        findings_say(findings->reasons, "Only the all-cells row is unclear. It is too near the "
                                        "tolerance for more repeats to settle it.");
}
