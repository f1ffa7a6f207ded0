/* Runs as programs read them: as JSON, and as flat tables for CSV. */
#include "model/totals.h"
#include "report/cell_layout.h"
#include "report/latency.h"
#include "report/run_tables.h"

static json_t *count_json(double count)
{
    return count >= 0 && count < 0x1p63 ? json_integer((json_int_t)count) : json_null();
}

static json_t *latency_or_null(const Latency *latency)
{
    return isnan(latency->ms[LATENCY_MEAN]) ? json_null() : latency_json(latency);
}

json_t *run_json_head(const Run *run)
{
    g_autofree char *started = run_started_text(run);
    return json_pack("{sI so sb so so so so so}", "id", (json_int_t)run->id, "label",
                     json_text(run->label), "complete", run->complete, "uuid", json_text(run->uuid),
                     "origin", json_text(run->origin), "started", json_text(started), "kernel",
                     json_text(run_kernel(run)), "interleaved", json_text(run->interleaved));
}

/* A list, as servers and kernels choose the names, and our JSON keys are fixed. Most counters are
 * zero, and those are left out. */
static json_t *other_counters_json(const Repeat *repeat, const json_t *usage)
{
    json_t *list = json_array();
    FOR_EACH_COUNTER (counter, repeat)
        if (counter->value != 0 && !json_object_get(usage, counter->name))
            json_array_append_new(list, json_pack("{so so}", "name", json_text(counter->name),
                                                  "value", json_figure(counter->value)));
    return list;
}

static json_t *repeat_json(const RunSet *set, const Repeat *repeat)
{
    json_t *json =
        json_pack("{so so sI sI}", "value", json_figure(repeat->value), "seconds",
                  json_figure(repeat->seconds), "run", (json_int_t)run_set_run_of(set, repeat)->id,
                  "index", (json_int_t)repeat->index);
    json_object_set_new(json, "boot", json_text(repeat->boot));
    json_object_set_new(json, "busy_with", json_text(repeat->busy_with));
    json_t *usage = json_object();
    FOR_EACH_METRIC (info) {
        if (info->source == SOURCE_COUNT)
            json_object_set_new(json, info->name, count_json(metrics_get(info, repeat)));
        else if (info->source == SOURCE_COUNTER)
            json_object_set_new(usage, info->name, json_figure(metrics_get(info, repeat)));
    }
    json_object_set_new(json, "latency_ms", latency_json(&repeat->latency));
    json_object_set_new(json, "service_ms", latency_or_null(&repeat->service));
    json_object_set_new(json, "warnings", totals_warnings_json(repeat->warnings));
    json_object_set_new(json, "usage", usage);
    json_object_set_new(json, "counters", other_counters_json(repeat, usage));

    g_autoptr(json_t) detail = repeat_detail(repeat);
    static const char *const copied[] = {"error_codes", "outages", "series", "steps"};
    for (size_t i = 0; i < G_N_ELEMENTS(copied); i++)
        json_object_set(json, copied[i], json_object_get(detail, copied[i]));
    return json;
}

static json_t *kinds_json(const Cell *cell, bool with_histograms)
{
    json_t *json = json_array();
    g_autoptr(GArray) kinds = totals_kinds(cell);
    FOR_EACH_STRUCT (const KindResult, kind, kinds) {
        json_t *item =
            json_pack("{so sI so}", "name", json_text(kind->name), "transactions",
                      (json_int_t)kind->transactions, "latency_ms", latency_json(&kind->latency));
        if (with_histograms)
            json_object_set_new(item, "histogram", distribution_json(&kind->latency));
        json_array_append_new(json, item);
    }
    return json;
}

static void add_totals(json_t *json, const Cell *cell)
{
    json_t *per_transaction = json_object();
    FOR_EACH_METRIC (info) {
        if (info->total == TOTAL_NONE || info->total == TOTAL_MERGED)
            continue;
        double total = metrics_total(info, cell);
        bool is_whole = (info->source == SOURCE_COUNT && info->total == TOTAL_SUM) ||
                        (info->total == TOTAL_LAST && g_str_equal(info->unit, "bytes"));
        json_object_set_new(info->total == TOTAL_PER_TRANSACTION ? per_transaction : json,
                            info->total_name ? info->total_name : info->name,
                            is_whole ? count_json(total) : json_figure(total));
    }
    json_object_set_new(json, "per_transaction", per_transaction);
}

static json_t *result_json(const RunSet *set, const Cell *cell, bool with_histograms)
{
    g_auto(Totals) totals = totals_of(cell);
    json_t *json = cell_json(cell);
    json_object_set_new(json, "value", json_figure(totals.value));
    json_object_set_new(json, "spread_pct", json_figure(totals.spread * 100));
    json_object_set_new(json, "queries", count_json(totals.queries));
    add_totals(json, cell);
    json_object_set_new(json, "latency_ms", latency_json(&totals.latency));
    json_object_set_new(json, "latency_averaged", json_boolean(totals.latency_averaged));
    json_object_set_new(json, "service_ms", latency_or_null(&totals.service));
    json_object_set_new(json, "warnings", totals_warnings_json(totals.warnings));
    json_object_set_new(json, "error_codes", totals_error_codes(cell));
    json_object_set_new(json, "kinds", kinds_json(cell, with_histograms));
    g_autoptr(GArray) statements = totals_statements(cell);
    json_object_set_new(json, "statements", statements_json(statements));
    if (with_histograms)
        json_object_set_new(json, "histogram", distribution_json(&totals.latency));
    json_t *repeats = json_array();
    for (guint i = 0; i < cell->repeats->len; i++)
        json_array_append_new(repeats, repeat_json(set, cell->repeats->pdata[i]));
    json_object_set_new(json, "repeats", repeats);
    return json;
}

json_t *run_json(const RunSet *set, bool with_histograms)
{
    const Run *run = run_set_newest(set);
    json_t *runs = json_array(), *cells = json_array();
    for (guint i = 0; i < set->runs->len; i++)
        json_array_append_new(runs, run_json_head(set->runs->pdata[i]));
    for (guint i = 0; i < set->cells->len; i++)
        json_array_append_new(cells, result_json(set, set->cells->pdata[i], with_histograms));
    return json_pack("{so so sO sO sO sO so so}", "run", run_json_head(run), "runs", runs, "hosts",
                     run->hosts, "server", run->server, "versions", run->versions, "plan",
                     run->plan, "notes", run_set_notes(set), "cells", cells);
}

/* An object from each column's name to its field, in order. */
static json_t *record_of(const Run *run, const Cell *cell, const Repeat *repeat,
                         const char *value_name)
{
    g_autofree char *pool = cell_coordinate(cell, "bp");
    json_t *record =
        json_pack("{sI so so so}", "run", (json_int_t)run->id, "label", json_text(run->label),
                  "kernel", json_text(run_kernel(run)), "bp", json_text(pool));
    json_object_update_new(record, cell_json(cell));
    json_object_set_new(record, "repeat", json_integer(repeat->index + 1));
    json_object_set_new(record, value_name, json_figure(repeat->value));
    json_object_set_new(record, "seconds", json_figure(repeat->seconds));
    FOR_EACH_METRIC (info)
        json_object_set_new(record, info->name, json_figure(metrics_get(info, repeat)));
    g_autofree char *warnings = warnings_text(repeat->warnings);
    json_object_set_new(record, "warnings", json_string(warnings));
    json_object_set_new(record, "boot", json_text(repeat->boot));
    return record;
}

void run_tables_flat(Document *document, const RunSet *set)
{
    const char *value_name = "tps";
    for (guint i = 0; i < set->cells->len; i++)
        if (!g_str_equal(((const Cell *)set->cells->pdata[i])->unit, "tps"))
            value_name = "value";

    Table *table = document_table(document);
    g_autoptr(Cell) no_cell = cell_new(NULL, NULL, 0);
    g_autoptr(Repeat) no_repeat = repeat_new(0, NAN);
    g_autoptr(json_t) columns = record_of(run_set_newest(set), no_cell, no_repeat, value_name);
    FOR_EACH_MEMBER (name, field, columns)
        table_column(table, ALIGN_LEFT, "%s", name);
    FOR_EACH (const Cell, cell, set->cells) {
        FOR_EACH (const Repeat, repeat, cell->repeats) {
            g_autoptr(json_t) record =
                record_of(run_set_run_of(set, repeat), cell, repeat, value_name);
            FOR_EACH_MEMBER (name, field, record)
                table_json(table, json_is_object(field) && !json_object_size(field) ? NULL : field);
        }
    }
}

void run_tables_buckets(Document *document, const RunSet *set)
{
    g_autoptr(Identity) identity = identity_new(set->cells);
    Table *table = document_table(document);
    identity_columns(identity, table);
    table_column(table, ALIGN_RIGHT, "latency_ms");
    table_column(table, ALIGN_RIGHT, "count");
    for (guint i = 0; i < set->cells->len; i++) {
        g_auto(Totals) totals = totals_of(set->cells->pdata[i]);
        g_autoptr(json_t) buckets = distribution_json(&totals.latency);
        size_t at;
        json_t *bucket;
        json_array_foreach (buckets, at, bucket) {
            identity_fields(identity, table, set->cells->pdata[i], true);
            table_json(table, json_array_get(bucket, 0));
            table_json(table, json_array_get(bucket, 1));
        }
    }
}
