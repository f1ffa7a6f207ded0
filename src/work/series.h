/* The per-second percentiles of several ranks. They cannot be worked out from each rank's own, so
 * each rank keeps a histogram for every second and sends those along with its part. */
#pragma once

#include "engine/engine.h"

typedef struct {
    EngineListener listener;    /* give this one to the engine */
    const EngineListener *next; /* hears of each second too; may be NULL */
    GPtrArray *seconds;         /* of GBytes, each a packed histogram; empty with one rank */
} RankSeries;

void rank_series_init(RankSeries *series, const EngineListener *next);
void rank_series_clear(RankSeries *series);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RankSeries, rank_series_clear)

/* A rank's answer. */
GBytes *rank_series_pack(const RankSeries *series, const Repeat *part);

/* Makes one repeat of the ranks' answers. Those of ranks without a connection are empty. */
Repeat *rank_series_merge(const GPtrArray *answers, GError **error);
