/* A run's progress and results on stdout, in the words and columns of sysbench 1.0.20. */
#pragma once

#include "work/load.h"

typedef struct {
    uint64_t threads;
    uint64_t rate;
    uint64_t interval_s; /* 0 for no interval lines */
    GArray *checkpoints; /* of uint64_t seconds, rising */
    uint64_t percentile; /* 0 for none */
    int64_t seed;
    uint64_t time_s; /* 0 for no limit */
    uint64_t warmup_s;
    uint64_t shutdown_s; /* from the start; 0 for never */
    bool histogram;
    bool validate;
    bool silent;
} SysbenchStyle;

typedef struct SysbenchReport SysbenchReport;

/* Prints the heading. The style outlives the report. */
SysbenchReport *sysbench_report_new(const SysbenchStyle *style);
void sysbench_report_free(SysbenchReport *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SysbenchReport, sysbench_report_free)

/* Prints the rest as a sweep of one repeat goes on. */
LoadObserver sysbench_report_observer(SysbenchReport *report);
