#include "engine/pacer.h"

#include "base/clock.h"

#include <math.h>

static double mean_gap_ns(const PacerShare *share)
{
    return (double)NS_PER_S / share->rate * share->threads / share->count;
}

static void schedule(Pacer *pacer)
{
    const PacerShare *share = &pacer->share;
    if (share->even) {
        uint64_t arrival = pacer->taken / share->count * share->threads + share->first +
                           pacer->taken % share->count * share->stride;
        pacer->offset_ns = (double)arrival * (double)NS_PER_S / share->rate;
    } else {
        pacer->offset_ns -= log1p(-random_unit(&pacer->random)) * mean_gap_ns(share);
    }
    pacer->next_ns = pacer->start_ns + (uint64_t)fmin(pacer->offset_ns, 0x1p62);
}

void pacer_start(Pacer *pacer, const PacerShare *share, uint64_t start_ns, uint64_t seed)
{
    *pacer = (Pacer){.share = *share, .random = {seed}, .start_ns = start_ns};
    schedule(pacer);
}

uint64_t pacer_take(Pacer *pacer)
{
    uint64_t due_ns = pacer->next_ns;
    pacer->taken++;
    schedule(pacer);
    return due_ns;
}

uint64_t pacer_missed(const Pacer *pacer, uint64_t until_ns)
{
    if (pacer->next_ns >= until_ns)
        return 0;
    return (uint64_t)ceil((double)(until_ns - pacer->next_ns) / mean_gap_ns(&pacer->share));
}
