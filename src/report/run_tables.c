#include "report/run_tables.h"

#include "base/units.h"
#include "model/totals.h"
#include "report/cell_layout.h"
#include "report/latency.h"

#include <inttypes.h>

static const char *const warning_meanings[WARNINGS] = {
    [WARNING_CLIENT_BOUND] = "a client loop was over 90% busy, so the figure measures the client: "
                             "give it more CPUs and --loops, or a machine of its own",
    [WARNING_ERRORS] = "some attempts failed; they are counted apart and are not in the rate",
    [WARNING_NO_ROWS] = "most reads or updates found no row, so the server did little real work",
    [WARNING_RATE_MISSED] = "the offered rate was not held; `missed` transactions never started",
    [WARNING_UNSTEADY] = "the rate or the disk reads were not yet steady when warm-up reached its "
                         "limit, or the server went away during it",
    [WARNING_UNFINISHED] = "transactions were still open a second after the end, and their "
                           "latency is not in the figures",
    [WARNING_NO_RATE] = "no rate met the bounds of --require, so the figure is 0",
    [WARNING_FEW_CONNECTIONS] =
        "the search was limited by too few connections, as the server answered "
        "as fast with all of them busy: raise --threads",
    [WARNING_SETTINGS_LOST] = "the server restarted and forgot the pool size or a setting, so part "
                              "of a repeat ran without it",
    [WARNING_EMULATED] =
        "the server ran under software emulation, so the figures do not predict real hardware",
    [WARNING_NETWORK_BOUND] =
        "QEMU's network used most of a CPU, so it may have limited the rate rather than the guest",
    [WARNING_RESTARTED] = "the server went down or restarted since the repeat before",
    [WARNING_DISTURBED] = "another side's server was working on the same machine meanwhile",
    [WARNING_BUSY] = "other programs or the hypervisor took a real share of the server's CPUs",
    [WARNING_CLIENT_PAUSED] = "loadline itself was stopped for a while, as by Ctrl-Z or a paused "
                              "virtual machine, and the figures charge that time to the server",
};

static const LatencyFigure shown_latencies[] = {LATENCY_P50, LATENCY_P95, LATENCY_P99, LATENCY_MAX};

/* The cells of one pool size, with their totals. */
typedef struct {
    Document *document;
    const RunSet *set;
    const Identity *identity;
    const GPtrArray *metrics; /* from shown_metrics() */
    unsigned flags;
    const GPtrArray *cells;
    Totals *totals;
    const char *unit; /* NULL where the cells differ in unit or direction */
    bool has_errors;
} Group;

static void latency_columns(Table *table)
{
    for (size_t i = 0; i < G_N_ELEMENTS(shown_latencies); i++)
        table_column(table, ALIGN_RIGHT, "%s ms", latency_names[shown_latencies[i]]);
}

static void table_ms(Table *table, double ms)
{
    table_number(table, ms, ms < 1 ? 3 : 2);
}

static void latency_fields(Table *table, const Latency *latency)
{
    for (size_t i = 0; i < G_N_ELEMENTS(shown_latencies); i++)
        table_ms(table, latency->ms[shown_latencies[i]]);
}

static double only_if(bool condition, double value)
{
    return condition ? value : (double)NAN;
}

/* The metrics that may have a column, in the order of their columns. */
static GPtrArray *shown_metrics(void)
{
    GPtrArray *shown = g_ptr_array_new();
    for (MetricShown when = SHOWN_NEVER + 1; when < SHOWN_KINDS; when++)
        FOR_EACH_METRIC (info)
            if (info->shown == when)
                g_ptr_array_add(shown, (void *)info);
    return shown;
}

static void metric_field(const Group *group, Table *table, const MetricInfo *info, const Cell *cell,
                         const double counts[COUNTS])
{
    double total = metrics_total(info, cell);
    const bool applies[SHOWN_KINDS] = {
        [SHOWN_WITH_RATE] = cell->rate > 0,
        [SHOWN_WITH_ERRORS] = group->has_errors,
        [SHOWN_UNLESS_ZERO] = total > 0,
        [SHOWN_FOR_CACHE] =
            g_strcmp0(cell->driver, "redis") == 0 && counts[COUNT_HITS] + counts[COUNT_MISSES] > 0,
        [SHOWN_ALWAYS] = true,
        [SHOWN_AS_CPU] = group->flags & RUN_TABLES_CPU,
        [SHOWN_AS_IO] = group->flags & RUN_TABLES_CPU,
    };
    (info->total == TOTAL_HIT_RATE ? table_percent : table_number)(
        table, only_if(applies[info->shown], total), info->decimals);
}

static void figure_columns(const Group *group, Table *table)
{
    identity_columns(group->identity, table);
    table_column(table, ALIGN_RIGHT, "%s", group->unit ? group->unit : "value");
    table_column(table, ALIGN_LEFT, "unit");
    table_column(table, ALIGN_RIGHT, "spread");
    table_column(table, ALIGN_RIGHT, "repeats");
    table_column(table, ALIGN_RIGHT, "mean ms");
    latency_columns(table);
    table_column(table, ALIGN_RIGHT, "service p50");
    table_column(table, ALIGN_RIGHT, "service p99");
    FOR_EACH (const MetricInfo, info, group->metrics)
        table_column(table, ALIGN_RIGHT, "%s", info->title ? info->title : info->name);
    table_column(table, ALIGN_LEFT, "warnings");
}

static void figure_fields(const Group *group, Table *table, const Cell *cell, const Totals *totals)
{
    identity_fields(group->identity, table, cell, false);
    table_number(table, totals->value, table_decimals(totals->value));
    table_text(table, "%s%s", group->unit ? "" : cell->unit,
               group->unit || cell->higher_is_better ? "" : " (lower is better)");
    table_percent(table, totals->spread, 1);
    table_number(table, cell->repeats->len, 0);
    /* Other tools' logs often give the mean in place of the median. */
    const double *ms = totals->latency.ms;
    table_ms(table, only_if(isnan(ms[LATENCY_P50]), ms[LATENCY_MEAN]));
    latency_fields(table, &totals->latency);
    table_ms(table, only_if(cell->rate > 0, totals->service.ms[LATENCY_P50]));
    table_ms(table, only_if(cell->rate > 0, totals->service.ms[LATENCY_P99]));
    for (guint i = 0; i < group->metrics->len; i++)
        metric_field(group, table, group->metrics->pdata[i], cell, totals->counts);
    g_autofree char *warnings = warnings_text(totals->warnings);
    table_text(table, "%s", warnings);
}

static void add_pool_heading(const Group *group, const char *size)
{
    g_autoptr(GString) heading = g_string_new(size);
    if (g_str_has_suffix(size, "%"))
        g_string_append(heading, " of the data");
    g_autoptr(json_t) seen = json_object();
    for (guint i = 0; i < group->cells->len; i++) {
        double bytes = metrics_total(metrics_find(METRIC_POOL_SIZE), group->cells->pdata[i]);
        if (!(bytes > 0 && bytes < 0x1p63))
            continue;
        UnitsText read_back = units_size((uint64_t)bytes);
        if (!json_object_get(seen, read_back.text))
            g_string_append_printf(heading, "%s%s",
                                   json_object_size(seen) ? ", " : " (read back: ", read_back.text);
        json_object_set_new(seen, read_back.text, json_true());
    }
    document_heading(group->document, "Buffer pool %s%s", heading->str,
                     json_object_size(seen) ? ")" : "");
}

/* Of a long history, only the recent repeats are loaded with their kinds. */
static double transactions_with_kinds(const Cell *cell)
{
    double sum = 0;
    FOR_EACH (const Repeat, repeat, cell->repeats)
        sum += repeat->kinds->len ? repeat_count(repeat, COUNT_TRANSACTIONS) : 0;
    return sum;
}

static void add_kinds(const Group *group)
{
    Table *table = NULL;
    for (guint i = 0; i < group->cells->len; i++) {
        const Totals *totals = &group->totals[i];
        g_autoptr(GArray) kinds = totals_kinds(group->cells->pdata[i]);
        if (kinds->len < 2)
            continue;
        if (!table) {
            identity_columns(group->identity, table = document_table(group->document));
            table_column(table, ALIGN_LEFT, "transaction");
            table_end_keys(table);
            table_column(table, ALIGN_RIGHT, "share");
            table_column(table, ALIGN_RIGHT, "tps");
            latency_columns(table);
        }
        double transactions = transactions_with_kinds(group->cells->pdata[i]);
        FOR_EACH_STRUCT (const KindResult, kind, kinds) {
            double share = (double)kind->transactions / transactions;
            identity_fields(group->identity, table, group->cells->pdata[i], false);
            table_text(table, "%s", kind->name);
            table_percent(table, share, 1);
            table_number(table, share * totals->value, 2);
            latency_fields(table, &kind->latency);
        }
    }
}

static void add_troubles(const Group *group, const Cell *cell, const Totals *totals)
{
    g_autofree char *name = identity_name(group->identity, cell);
    g_autoptr(json_t) codes = totals_error_codes(cell);
    g_autoptr(GString) line = g_string_new(NULL);
    FOR_EACH_MEMBER (code, count, codes)
        g_string_append_printf(line, "%s%lld of code %s", line->len ? ", " : "",
                               json_integer_value(count), code);
    if (line->len)
        document_line(group->document, "Errors in %s: %s", name, line->str);
    if (totals->counts[COUNT_LOST_REPLIES] > 0)
        document_line(
            group->document,
            "Lost replies in %s: the server may have committed %.0f of the failed transactions",
            name, totals->counts[COUNT_LOST_REPLIES]);
    FOR_EACH (const Repeat, repeat, cell->repeats)
        FOR_EACH_STRUCT (const Outage, outage, repeat->outages)
            document_line(group->document,
                          "Outage in %s, run %" PRId64 ", repeat %u: from %.2f s for %.2f s%s",
                          name, run_set_run_of(group->set, repeat)->id, repeat->index + 1,
                          outage->start_s, outage->seconds,
                          outage->ended ? "" : ", and not over at the end");
}

static void inspect(Group *group)
{
    const Cell *first = group->cells->pdata[0];
    group->unit = first->unit;
    for (guint i = 0; i < group->cells->len; i++) {
        const Cell *cell = group->cells->pdata[i];
        const Totals *totals = &group->totals[i];
        if (!g_str_equal(cell->unit, first->unit) || !*cell->unit ||
            cell->higher_is_better != first->higher_is_better)
            group->unit = NULL;
        group->has_errors |= totals->counts[COUNT_ERRORS] > 0 || totals->counts[COUNT_FAILED] > 0;
    }
}

static void add_group(Group group, const char *size)
{
    inspect(&group);
    Cell *const *cells = (Cell *const *)group.cells->pdata;
    if (*size)
        add_pool_heading(&group, size);
    Table *table = document_table(group.document);
    figure_columns(&group, table);
    for (guint i = 0; i < group.cells->len; i++)
        figure_fields(&group, table, cells[i], &group.totals[i]);
    if (group.unit && !cells[0]->higher_is_better)
        document_line(group.document, "Lower is better.");
    add_kinds(&group);
    for (guint i = 0; i < group.cells->len; i++)
        search_add_tables(group.document, group.identity, cells[i]);
    for (guint i = 0; i < group.cells->len; i++)
        add_troubles(&group, cells[i], &group.totals[i]);
}

/* The cells by the text of their pool size, which `sizes` gets in order. */
static GHashTable *group_cells(const RunSet *set, GPtrArray *sizes)
{
    GHashTable *groups =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < set->cells->len; i++) {
        g_autoptr(json_t) texts = cell_coordinates(set->cells->pdata[i]);
        g_autofree char *size = json_value_text(json_object_get(texts, "bp"));
        GPtrArray *cells = g_hash_table_lookup(groups, size);
        if (!cells) {
            /* Cells without a size have no heading, so they must not follow another's. */
            g_ptr_array_insert(sizes, *size ? -1 : 0, size);
            g_hash_table_insert(groups, g_steal_pointer(&size), cells = g_ptr_array_new());
        }
        g_ptr_array_add(cells, set->cells->pdata[i]);
    }
    return groups;
}

/* A column for each value of the axis, and a row for the cells that differ in nothing else.
 * Returns false, with nothing added, if no two cells do. */
static bool add_cross_table(Document *document, const GPtrArray *cells, const char *axis)
{
    g_auto(CellLayout) layout = cell_layout_along(cells, axis);
    if (json_object_size(layout.groups) == cells->len)
        return false;
    const Cell *first = cells->pdata[0];
    g_autoptr(Identity) identity = identity_new(cells);
    json_object_del(identity->columns, axis);
    document_heading(document, "%s by threads and %s", first->unit, axis);
    Table *table = document_table(document);
    identity_columns(identity, table);
    FOR_EACH (const char, value, layout.values)
        table_column(table, ALIGN_RIGHT, "%s %s", axis, *value ? value : "none");
    FOR_EACH_MEMBER (name, group, layout.groups) {
        identity_fields(identity, table, cell_layout_first(group, cells), true);
        for (guint v = 0; v < layout.values->len; v++) {
            int index = cell_layout_index(&layout, group, v);
            double value =
                index < 0 ? (double)NAN : metric_mean(METRIC_VALUE, NULL, cells->pdata[index]).mean;
            table_number(table, value, table_decimals(value));
        }
    }
    return true;
}

/* Where the threads and a second axis vary, and all cells have one unit. */
static void add_threads_by_second_axis(Document *document, const GPtrArray *cells,
                                       const Identity *identity)
{
    bool threads_vary = false;
    for (guint i = 1; i < cells->len; i++) {
        const Cell *first = cells->pdata[0], *cell = cells->pdata[i];
        if (!g_str_equal(cell->unit, first->unit))
            return;
        threads_vary |= cell->threads != first->threads;
    }
    FOR_EACH_MEMBER (axis, unused, threads_vary ? identity->columns : NULL)
        if (!g_str_equal(axis, "threads") && !g_str_equal(axis, "workload") &&
            add_cross_table(document, cells, axis))
            return;
}

void run_tables_add(Document *document, const RunSet *set, unsigned flags)
{
    g_autoptr(Identity) identity = identity_new(set->cells);
    g_autoptr(GPtrArray) metrics = shown_metrics();
    g_autoptr(GPtrArray) sizes = g_ptr_array_new();
    g_autoptr(GHashTable) groups = group_cells(set, sizes);
    unsigned warnings = 0;
    bool averaged = false, knows_cpu = false;
    for (guint i = 0; i < sizes->len; i++) {
        const GPtrArray *cells = g_hash_table_lookup(groups, sizes->pdata[i]);
        g_autofree Totals *totals = g_new(Totals, cells->len);
        for (guint j = 0; j < cells->len; j++) {
            totals[j] = totals_of(cells->pdata[j]);
            warnings |= totals[j].warnings;
            averaged |= totals[j].latency_averaged;
            knows_cpu |= !isnan(totals[j].cpu_user_us);
        }
        add_group((Group){document, set, identity, metrics, flags, cells, totals, NULL, false},
                  sizes->pdata[i]);
        for (guint j = 0; j < cells->len; j++)
            totals_clear(&totals[j]);
    }
    add_threads_by_second_axis(document, set->cells, identity);
    for (unsigned i = 0; i < WARNINGS; i++)
        if (warnings & 1U << i)
            document_line(document, "%s: %s.", warning_names[i], warning_meanings[i]);
    if (averaged)
        document_line(document,
                      "Without histograms, a percentile is the mean of the repeats' own.");
    if (flags & RUN_TABLES_CPU)
        document_line(
            document,
            knows_cpu
                ? "CPU time is that of the server's whole host, with a client that runs there."
                : "The server's CPU time is unknown: it takes a server on this machine or "
                  "--server-shell.");
    for (guint i = 0; i < set->cells->len && flags & RUN_TABLES_HISTOGRAMS; i++) {
        g_autofree char *name = identity_name(identity, set->cells->pdata[i]);
        document_heading(document, "Latency of %s", name);
        distribution_draw(document, set->cells->pdata[i]);
    }
}
