/* The report's pictures. Each function adds nothing where there is nothing to show. */
#pragma once

#include "analysis/history.h"
#include "report/costs.h"

/* The sides to draw. Their cells are shown where they match one of the first's. */
typedef struct {
    GPtrArray *names;
    GPtrArray *sets;
    Metric metric;
    const char *kind; /* of transaction; NULL for all */
} PlotSides;

/* A chart for each set of cells that differ only in their threads, with 90% intervals. */
void plots_by_threads(const PlotSides *shown, Document *document);

/* The same along each other coordinate that varies. */
void plots_by_others(const PlotSides *shown, Document *document);

/* These draw a chart for each cell. */
void plots_searches(const PlotSides *shown, Document *document);
void plots_latency(const PlotSides *shown, Document *document);
void plots_seconds(const PlotSides *shown, Document *document);
void plots_history(const History *history, Document *document);

/* Each cell's change with its interval, against the tolerance. */
void plots_changes(const MetricRows *section, double tolerance, const char *title,
                   Document *document);

/* Each value's cost with its interval. */
void plots_costs(const Costs *costs, Document *document);

/* The ratios, with a column for each number of threads. */
void plots_heat_map(const MetricRows *section, double tolerance, const char *title,
                    Document *document);

/* Both sides' accounts, for the worst cell and a few more that took longer. It needs a worst cell.
 */
void plots_accounts(const Findings *findings, Document *document);

/* A differential flame graph for each of the worst few cells that have a profile on both sides. */
void plots_flame_graphs(const Findings *findings, Document *document);
