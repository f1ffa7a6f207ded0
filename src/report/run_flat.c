#include "model/totals.h"
#include "report/identity_table.h"
#include "report/latency.h"
#include "report/run_tables.h"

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
    const char *name;
    json_t *field;
    json_object_foreach (columns, name, field)
        table_column(table, ALIGN_LEFT, "%s", name);
    for (guint i = 0; i < set->cells->len; i++) {
        const Cell *cell = set->cells->pdata[i];
        for (guint j = 0; j < cell->repeats->len; j++) {
            const Repeat *repeat = cell->repeats->pdata[j];
            g_autoptr(json_t) record =
                record_of(run_set_run_of(set, repeat), cell, repeat, value_name);
            json_object_foreach (record, name, field)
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
