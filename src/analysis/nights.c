#include "analysis/gate.h"

#include "analysis/differences.h"
#include "analysis/steps.h"

#include <gsl/gsl_statistics_double.h>

enum {
    RECENT_NIGHTS = 3,
    MAX_DRIFT_TOLERANCES = 5, /* a larger loss fails, whatever its cause */
    MIN_NIGHTS_FOR_SCATTER = 7,
    SCATTER_FREEDOM = 30, /* however few the nights, or a short history would excuse any loss */
};

static GArray *samples_at(const Comparison *comparison, guint row, int side)
{
    return ((Row *)comparison->rows->pdata[row])->evidence.samples.sides[side];
}

/* Adds a night's repeats to the reference's, as boots and rounds of their own. */
static void add_to_reference(const Comparison *comparison, const Comparison *night)
{
    Sample next = {0};
    for (guint r = 0; r < comparison->rows->len; r++) {
        const GArray *samples = samples_at(comparison, r, REFERENCE);
        for (guint i = 0; i < samples->len; i++) {
            next.boot = MAX(next.boot, g_array_index(samples, Sample, i).boot + 1);
            next.round = MAX(next.round, g_array_index(samples, Sample, i).round + 1);
        }
    }
    for (guint r = 0; r < comparison->rows->len; r++) {
        const GArray *more = samples_at(night, r, CANDIDATE);
        for (guint i = 0; i < more->len; i++) {
            Sample sample = g_array_index(more, Sample, i);
            sample.boot += next.boot;
            sample.round += next.round;
            g_array_append_val(samples_at(comparison, r, REFERENCE), sample);
        }
        ((Row *)comparison->rows->pdata[r])->evidence.samples.borrowed += more->len;
    }
}

void nights_borrow(Comparison *tonight, const GPtrArray *nights)
{
    for (guint n = 0; n < nights->len; n++)
        add_to_reference(tonight, nights->pdata[n]);
    tonight->borrowed_nights = nights->len;
    comparison_judge(tonight);
}

/* Tonight's rows, with the last nights in the reference's place. They may span several kernels, so
 * it is their repeats that are pooled and not their runs. */
static Comparison *against_recent(const Comparison *tonight, const GPtrArray *nights)
{
    Side reference = {tonight->names[REFERENCE], tonight->sets[REFERENCE]->runs};
    Side candidate = {tonight->names[CANDIDATE], tonight->sets[CANDIDATE]->runs};
    Comparison *recent = comparison_new(&reference, &candidate, tonight->criteria, NULL);
    for (guint r = 0; r < recent->rows->len; r++)
        g_array_set_size(samples_at(recent, r, REFERENCE), 0);
    for (guint n = nights->len - MIN(nights->len, RECENT_NIGHTS); n < nights->len; n++)
        add_to_reference(recent, nights->pdata[n]);
    FOR_EACH (Row, row, recent->rows)
        row->evidence.samples.borrowed = 0;
    comparison_judge(recent);
    return recent;
}

/* What differs from the night before it, which for the first is the reference. */
static GPtrArray *changes_of(const GPtrArray *nights, guint n, bool *is_known)
{
    const Comparison *night = nights->pdata[n], *last = nights->pdata[n ? n - 1 : 0];
    int side = n ? CANDIDATE : REFERENCE;
    const Run *before = run_set_newest(last->sets[side]);
    const Run *after = run_set_newest(night->sets[CANDIDATE]);
    GPtrArray *changes = differences_of_runs(before, after);
    differences_add_cells(changes, before, ((const Row *)last->rows->pdata[0])->cells[side], after,
                          ((const Row *)night->rows->pdata[0])->cells[CANDIDATE]);
    *is_known = run_kernel(before) && run_kernel(after);
    return changes;
}

/* One row from night to night. The last night is tonight. */
typedef struct {
    const double *changes; /* from the reference */
    const bool *suspect;   /* a fact changed that night, or the facts are unknown */
    guint tonight;
    guint reference_boots;
    double limit;
    double tail; /* the row's share of the false alarms */
} Course;

/* The first night of the stretch, up to tonight, that lies clearly below the reference. No night
 * counts for more than the tolerance, so that one odd night does not move it. Tonight's own figure
 * has no say, or a larger loss could get a milder verdict. */
static guint find_onset(const Course *course)
{
    guint onset = course->tonight;
    double sum = 0, best = 0, half = -course->limit / 2;
    for (guint n = course->tonight; n-- > 0;) {
        sum += CLAMP(-half - course->changes[n], -half, half);
        if (sum > best) {
            best = sum;
            onset = n;
        }
    }
    return onset;
}

static double median_of(const Course *course, guint from, guint end)
{
    g_autofree double *copy = g_memdup2(course->changes + from, (end - from) * sizeof(double));
    return gsl_stats_median(copy, 1, end - from);
}

/* Finds the night that brought the largest loss of its own, if that reaches the tolerance and has
 * lasted. */
static bool find_step(const Course *course, bool only_suspect, guint *night)
{
    double largest = 0;
    bool found = false;
    for (guint n = 1; n <= course->tonight; n++) {
        if (only_suspect && !course->suspect[n])
            continue;
        double after = fmax(median_of(course, n, MIN(n + RECENT_NIGHTS, course->tonight + 1)),
                            median_of(course, n, course->tonight + 1));
        double step = after - median_of(course, n - MIN(n, 2 * RECENT_NIGHTS), n);

        /* Medians make the nights beside a step look like it, so the night's own fall decides. */
        double size = step + course->changes[n] - course->changes[n - 1];
        if (step <= course->limit && (!found || size < largest)) {
            largest = size;
            *night = n;
            found = true;
        }
    }
    return found;
}

/* Whether a small loss that has only just come is no deeper than an earlier dip, which came and
 * went before any fact had changed. */
static bool has_dipped_before(const Course *course, guint onset)
{
    double change = course->changes[course->tonight];
    if (change <= 2 * course->limit || onset + RECENT_NIGHTS <= course->tonight)
        return false;
    for (guint n = 0; n < onset && !course->suspect[n]; n++)
        if (course->changes[n] <= change)
            return true;
    return false;
}

/* Some cells move far more from night to night than the others, or than a few runs of the
 * reference show. A loss must stand out from that, either tonight or over the nights it has lasted.
 */
static bool is_scatter(const Course *course)
{
    guint tonight = course->tonight;
    if (tonight < MIN_NIGHTS_FOR_SCATTER)
        return false;
    guint starts[] = {tonight, find_onset(course)};
    if (has_dipped_before(course, starts[1]))
        return true;
    double noise = steps_noise(course->changes, NULL, tonight);
    for (size_t i = 0; i < G_N_ELEMENTS(starts); i++) {
        guint count = tonight + 1 - starts[i];
        Estimate loss = {-gsl_stats_mean(course->changes + starts[i], 1, count),
                         noise * sqrt(1.0 / count + 1.0 / course->reference_boots),
                         SCATTER_FREEDOM};
        if (estimate_rules_out(loss, loss.mean, course->tail))
            return false;
    }
    return true;
}

/* Also sets the night on which the loss began. */
static Excuse find_excuse(const Course *course, bool slower_than_recent, guint *since)
{
    guint tonight = course->tonight;
    *since = find_onset(course);

    /* A host that has drifted can still get a bad kernel, so a later step counts as well. */
    bool came_with_change = course->suspect[*since] || find_step(course, true, since);
    if (!came_with_change)
        find_step(course, false, since);
    if (slower_than_recent && tonight > 0 &&
        course->changes[tonight] - course->changes[tonight - 1] <= course->limit)
        *since = tonight;
    if (is_scatter(course))
        return EXCUSE_SCATTER;
    return came_with_change || slower_than_recent ? EXCUSE_NONE : EXCUSE_DRIFT;
}

static Grading *finding_at(const Comparison *comparison, guint section, size_t index)
{
    return verdict_nth_row((Judgement *)&comparison->sections[section].judgement, index);
}

static bool is_beyond_drift(const Comparison *tonight, guint section, size_t index)
{
    const MetricRows *rows = &tonight->sections[section];
    bool higher = index < rows->judgement.count
                      ? rows->judgement.cells[index]->samples.higher_is_better
                      : rows->higher_is_better;
    return fabs(verdict_percent(finding_at(tonight, section, index)->change, higher)) >
           100 * MAX_DRIFT_TOLERANCES * tonight->rule.tolerance;
}

void nights_weigh(Comparison *tonight, const GPtrArray *earlier)
{
    g_assert(earlier->len > 0);
    g_autoptr(Comparison) recent = against_recent(tonight, earlier);
    g_autoptr(GPtrArray) nights = g_ptr_array_new();
    g_ptr_array_extend(nights, (GPtrArray *)earlier, NULL, NULL);
    g_ptr_array_add(nights, tonight);
    g_autofree double *changes = g_new0(double, nights->len);
    g_autofree bool *suspect = g_new0(bool, nights->len);
    bool is_known;
    for (guint n = 0; n < nights->len; n++) {
        g_autoptr(GPtrArray) changed = changes_of(nights, n, &is_known);
        suspect[n] = changed->len > 0 || !is_known;
    }

    /* The row that lost most dates the loss, and one that fails the run goes before the others. */
    const Grading *worst = NULL;
    guint worst_since = earlier->len;
    for (guint s = 0; s < tonight->section_count; s++) {
        for (size_t i = 0; i <= tonight->sections[s].judgement.count; i++) {
            Grading *row = finding_at(tonight, s, i);
            if (row->grade != GRADE_SLOWER)
                continue;
            for (guint n = 0; n < nights->len; n++)
                changes[n] = finding_at(nights->pdata[n], s, i)->change;
            Course course = {
                changes,      suspect,
                earlier->len, tonight->pairing.boots[REFERENCE] + tonight->borrowed_nights,
                row->limit,   row->slower_tail};
            guint since;
            Excuse excuse = find_excuse(&course, finding_at(recent, s, i)->decides, &since);
            if (excuse && !is_beyond_drift(tonight, s, i))
                verdict_excuse(row, excuse);
            if (!row->decides && row->excuse != EXCUSE_DRIFT)
                continue;
            if (!worst ||
                (row->decides != worst->decides ? row->decides : row->change < worst->change)) {
                worst = row;
                worst_since = since;
            }
        }
    }
    comparison_conclude(tonight);
    const Comparison *first = nights->pdata[worst_since];
    tonight->since = worst ? run_set_newest(first->sets[CANDIDATE]) : NULL;
    tonight->changed_then = changes_of(nights, worst_since, &is_known);
}
