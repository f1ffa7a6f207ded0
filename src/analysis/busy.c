#include "analysis/busy.h"

/* Below this share of the server's CPUs, other programs are a host's usual background. */
#define MIN_SHARE 0.02
#define MAX_SHARE 0.95

/* A server that is short of CPU loses more than the share that was taken, as its threads are also
 * interrupted while they hold locks or their client waits. */
#define WORST_EFFECT 2.0

static bool is_marked(const Repeat *repeat)
{
    return repeat->warnings & 1U << WARNING_BUSY;
}

static double share_of(const Repeat *repeat)
{
    return fmin(fmax(repeat_counter(repeat, "busy_share"), 0), MAX_SHARE);
}

double busy_share(const Cell *cell)
{
    double sum = 0;
    for (guint i = 0; i < cell->repeats->len; i++)
        sum += share_of(cell->repeats->pdata[i]);
    return sum / cell->repeats->len;
}

const char *busy_program(const Cell *cell)
{
    const Repeat *busiest = NULL;
    FOR_EACH (const Repeat, repeat, cell->repeats)
        if (repeat->busy_with && (!busiest || share_of(repeat) > share_of(busiest)))
            busiest = repeat;
    return busiest ? busiest->busy_with : NULL;
}

/* The level that a side may have lost because its host was busier than the other's. The candidate
 * gets the benefit of the doubt: one wait for a CPU can make a latency many times as long. */
static double level_lost(const Row *row, int side)
{
    const GPtrArray *repeats = row->cells[side]->repeats;
    const Samples *samples = &row->evidence.samples;
    double usual = busy_share(row->cells[!side]), sum = 0;
    if (busy_share(row->cells[side]) - usual < MIN_SHARE)
        return 0;
    for (guint i = 0; i < repeats->len; i++) {
        const Repeat *repeat = repeats->pdata[i];
        double lost = fmax(log((1 - usual) / (1 - share_of(repeat))), 0);
        double value = g_array_index(samples->sides[side], Sample, i).value;
        if (side == CANDIDATE && is_marked(repeat))
            lost =
                fmax(WORST_EFFECT * lost, row->metric == METRIC_VALUE || row->metric == METRIC_CPU
                                              ? 0
                                              : log(value / row->values[REFERENCE]));
        sum += lost;
    }
    return sum / repeats->len;
}

/* The side whose busy host keeps the row from a grade, or SIDES. */
static int excuse(Grading *grading, const double lost[SIDES])
{
    bool is_ok = grading->grade == GRADE_OK;
    int side = is_ok ? REFERENCE : CANDIDATE;
    bool could_explain = is_ok ? grading->ruled_out - lost[side] <= grading->limit
                               : grading->change + lost[side] > grading->limit;

    /* A row that is unclear anyway is put down to the host only if that took a good part. */
    double least = grading->grade == GRADE_UNCLEAR ? -grading->limit / 2 : 0;
    if (!(lost[side] > least && could_explain))
        return SIDES;
    verdict_excuse(grading, EXCUSE_BUSY);
    return side;
}

static void excuse_section(Comparison *comparison, MetricRows *section)
{
    double mean[SIDES] = {0};
    const Cell *busiest[SIDES] = {NULL};
    bool is_busy[SIDES + 1] = {false};
    FOR_EACH (Row, row, section->rows) {
        if (!row->judged)
            continue;
        double lost[SIDES] = {level_lost(row, REFERENCE), level_lost(row, CANDIDATE)};
        is_busy[excuse(&row->evidence.grading, lost)] = true;
        for (int side = 0; side < SIDES; side++) {
            mean[side] += lost[side] / section->evidence->len;
            if (!busiest[side] || busy_share(row->cells[side]) > busy_share(busiest[side]))
                busiest[side] = row->cells[side];
        }
    }
    is_busy[excuse(&section->judgement.all, mean)] = true;
    for (int side = 0; side < SIDES; side++)
        if (is_busy[side])
            comparison->busy[side] = busiest[side];
}

void busy_excuse(Comparison *comparison)
{
    for (guint s = 0; !comparison->rule.paired && s < comparison->section_count; s++)
        excuse_section(comparison, &comparison->sections[s]);
    comparison_conclude(comparison);
}
