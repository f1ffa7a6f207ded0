#include "cli/preview.h"

#include "base/clock.h"
#include "base/units.h"
#include "report/identity_table.h"
#include "target/axis.h"

#include <inttypes.h>
#include <stdio.h>

/* With every automatic warm-up running to its limit. */
static double longest_seconds(const Plan *plan, uint64_t repeats, double seconds)
{
    double beyond_s = clock_seconds(plan->options.warmup_limit_ns) - PLAN_MIN_AUTO_WARMUP_S;
    return seconds +
           (plan->options.warmup_ns == PLAN_AUTO ? (double)repeats * fmax(0, beyond_s) : 0);
}

static UnitsText duration_text(double seconds)
{
    return units_duration((uint64_t)(fmin(seconds, 1e10) * (double)NS_PER_S));
}

static void print_json(const Plan *plan, const GPtrArray *cells, uint64_t repeats, double seconds)
{
    json_t *list = json_array();
    for (guint i = 0; i < cells->len; i++)
        json_array_append_new(list, cell_json(cells->pdata[i]));
    g_autoptr(json_t) json =
        json_pack("{sO so sI so so}", "flags", plan->flags, "cells", list, "repeats",
                  (json_int_t)repeats, "expected_seconds", json_figure(seconds), "longest_seconds",
                  json_figure(longest_seconds(plan, repeats, seconds)));
    document_print_json(json);
}

static void print_document(const Plan *plan, GPtrArray *cells, uint64_t repeats, double seconds,
                           Format format)
{
    g_autoptr(Document) document = document_new();
    Table *table = document_table(document);
    g_autoptr(Identity) identity = identity_new(cells);
    identity_columns(identity, table);
    table_column(table, ALIGN_RIGHT, "repeats");
    for (guint i = 0; i < cells->len; i++) {
        identity_fields(identity, table, cells->pdata[i], true);
        table_number(table, (double)plan_repeats(plan), 0);
    }
    document_line(document, "%u cells, %" PRIu64 " repeats to measure, seed %" PRIu64 ".",
                  cells->len, repeats, plan->options.seed);
    double longest = longest_seconds(plan, repeats, seconds);
    g_autofree char *range = longest > seconds
                                 ? g_strdup_printf("from %s to %s", duration_text(seconds).text,
                                                   duration_text(longest).text)
                                 : g_strdup(duration_text(seconds).text);
    if (axes_of_boot(plan->axes) && axes_of_boot(plan->axes)->needs_facts)
        document_line(document, "The first boot shows which mitigations are on. Each adds as much "
                                "again, and so does turning them all off.");
    if (isnan(seconds))
        document_line(document, "Expected duration: unknown, as --events ends each repeat.");
    else
        document_line(document,
                      "Expected duration: %s, plus any booting, loading, resizing and prewarming.",
                      range);
    document_print(document, format);
}

void preview_study(const Study *study, Format format)
{
    const Plan *plan = study->plans->pdata[0];
    uint64_t repeats = 0;
    double seconds = plan_repeat_ns(plan) ? 0 : (double)NAN;
    for (guint i = 0; i < study->works->len; i++) {
        const Work *work = study->works->pdata[i];
        uint64_t left = plan_repeats(plan) * work->cells->len;
        bool is_load = i < study->targets->len;
        for (guint j = 0; is_load && j < work->run->cells->len; j++)
            left -= MIN(left, ((const Cell *)work->run->cells->pdata[j])->repeats->len);
        repeats += is_load ? left : 0;
        seconds += (double)left * clock_seconds(work->planned_ns);
    }
    g_autoptr(GPtrArray) cells = plan_all_cells(plan, NAN);
    if (format == FORMAT_JSON)
        print_json(plan, cells, repeats, seconds);
    else
        print_document(plan, cells, repeats, seconds, format);
}

static bool print_cell(const Plan *plan, guint index, const Cell *cell, uint64_t count,
                       GError **error)
{
    const Program *program = plan_cell(plan, index)->program;
    ScriptSetup setup = {.ordinals = cell->threads * plan->options.rules.pipeline};
    for (size_t i = 0; i < program_info(program)->table_count; i++)
        setup.largest_id = MAX(setup.largest_id, program_info(program)->tables[i].rows);
    g_autoptr(Script) script = script_new(program, &setup);
    script_seed(script, engine_stream(plan_repeat_seed(plan, cell, 0), 0, true));
    g_autoptr(GString) text = g_string_new(NULL);
    bool ok = script_print(script, count, text, error);
    fputs(text->str, stdout);
    return ok;
}

bool preview_statements(const Plan *plan, uint64_t count, GError **error)
{
    g_autoptr(GPtrArray) cells = plan_all_cells(plan, NAN);
    for (guint i = 0; i < plan->cells->len; i++)
        if ((i == 0 || plan_cell(plan, i)->data != plan_cell(plan, i - 1)->data) &&
            !print_cell(plan, i, cells->pdata[i], count, error))
            return false;
    return true;
}
