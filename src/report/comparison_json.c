#include "report/comparison_tables.h"

#include "analysis/differences.h"
#include "report/explanation.h"

static json_t *texts_json(const GPtrArray *texts)
{
    json_t *array = json_array();
    for (guint i = 0; i < texts->len; i++)
        json_array_append_new(array, json_text(texts->pdata[i]));
    return array;
}

json_t *comparison_differences_json(const GPtrArray *differences, const char *before_key,
                                    const char *after_key)
{
    json_t *array = json_array();
    FOR_EACH (const Difference, difference, differences)
        json_array_append_new(array, json_pack("{so ss so so}", "name", json_text(difference->name),
                                               "kind", difference_kind_names[difference->kind],
                                               before_key, json_text(difference->before), after_key,
                                               json_text(difference->after)));
    return array;
}

static json_t *grading_json(double ratio, PercentChange change, const Grading *grading)
{
    return json_pack("{so so so so ss ss}", "ratio", json_figure(ratio), "kept_pct",
                     json_figure(100 / ratio), "change_pct", json_figure(change.pct),
                     "interval_pct", findings_interval_json(change), "verdict",
                     grade_names[grading->grade], "direction", direction_names[grading->direction]);
}

static json_t *row_side_json(const Row *row, int side)
{
    const Totals *totals = &row->totals[side];
    return json_pack("{sI so so so}", "repeats", (json_int_t)row->cells[side]->repeats->len,
                     "hit_rate", json_figure(totals->hit_rate), "cpu_user_us",
                     json_figure(totals->cpu_user_us), "cpu_system_us",
                     json_figure(totals->cpu_system_us));
}

static json_t *row_json(const Row *row)
{
    json_t *json = metric_cell_json(row->metric, row->cells[REFERENCE]);
    json_object_set_new(json, "reference", json_figure(row->values[REFERENCE]));
    json_object_set_new(json, "candidate", json_figure(row->values[CANDIDATE]));
    json_object_update_new(
        json, grading_json(row->ratio, findings_row_change(row), &row->evidence.grading));
    json_object_update_new(json,
                           json_pack("{sb so s[oo]}", "derived", row->derived, "warnings",
                                     findings_row_warnings(row), "sides",
                                     row_side_json(row, REFERENCE), row_side_json(row, CANDIDATE)));
    json_object_set_new(json, "kind", json_text(row->kind));
    if (row->ignored)
        json_object_set_new(json, "verdict", json_string("ignored"));
    explanation_row_json(json, row);
    return json;
}

static json_t *side_json(const Comparison *comparison, int side)
{
    const RunSet *set = comparison->sets[side];
    json_t *ids = json_array();
    FOR_EACH (const Run, run, set->runs)
        json_array_append_new(ids, json_integer(run->id));
    return json_pack("{so sI so}", "runs", ids, "boots",
                     (json_int_t)comparison->pairing.boots[side], "kernel",
                     json_text(run_kernel(run_set_newest(set))));
}

static json_t *all_cells_json(const MetricRows *section)
{
    json_t *json =
        grading_json(section->geomean_ratio, findings_all_change(section), &section->judgement.all);
    explanation_json(json, section->why);
    return json;
}

static json_t *metrics_json(const Comparison *comparison)
{
    json_t *array = json_array();
    for (guint nth = 0; nth < comparison->criteria.metric_count; nth++) {
        const MetricRows *section = &comparison->sections[nth];
        Metric asked = comparison->criteria.metrics[nth];
        json_array_append_new(array,
                              json_pack("{ss? so so}", "metric",
                                        asked == METRIC_DEFAULT ? NULL : metric_name(asked),
                                        "all_cells", all_cells_json(section), "boot_noise_pct",
                                        json_figure(100 * section->judgement.boot_noise)));
    }
    return array;
}

static json_t *requirements_json(const Requirements *requirements)
{
    json_t *array = json_array();
    FOR_EACH_STRUCT (const Requirement, row, requirements->rows) {
        json_t *json = metric_cell_json(row->bound.metric, row->cell);
        json_object_update_new(json, json_pack("{ss so ss}", "bound", row->bound.text, "candidate",
                                               json_figure(row->value), "verdict",
                                               verdict_names[row->verdict]));
        json_array_append_new(array, json);
    }
    return array;
}

static json_t *drift_json(const Comparison *drift)
{
    return json_pack("{so so}", "reference", side_json(drift, REFERENCE), "change_pct",
                     json_figure(findings_all_change(drift->sections).pct));
}

static void add_comparison(json_t *json, const Comparison *comparison)
{
    json_t *rows = json_array(), *missing = json_array();
    for (guint i = 0; i < comparison->rows->len; i++)
        json_array_append_new(rows, row_json(comparison->rows->pdata[i]));
    for (guint i = 0; i < comparison->missing->len; i++)
        json_array_append_new(missing, cell_json(comparison->missing->pdata[i]));
    const struct {
        const char *key;
        json_t *value;
    } members[] = {
        {"reference", json_text(comparison->names[REFERENCE])},
        {"geomean_ratio", json_figure(comparison->sections[0].geomean_ratio)},
        {"all_cells", all_cells_json(&comparison->sections[0])},
        {"metrics", metrics_json(comparison)},
        {"kind", json_text(comparison->criteria.kind)},
        {"budget", comparison_budget(comparison) ? json_deep_copy(comparison_budget(comparison))
                                                 : json_null()},
        {"tolerance_pct", json_real(100 * comparison->rule.tolerance)},
        {"paired", json_boolean(comparison->rule.paired)},
        {"basis", json_string(basis_names[comparison->basis])},
        {"since", comparison->since ? json_integer(comparison->since->id) : json_null()},
        {"drift", comparison->drift ? drift_json(comparison->drift) : json_null()},
        {"sides",
         json_pack("[oo]", side_json(comparison, REFERENCE), side_json(comparison, CANDIDATE))},
        {"differences",
         comparison_differences_json(comparison->differences, "reference", "candidate")},
        {"rows", rows},
        {"missing", missing},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(members); i++)
        json_object_set_new(json, members[i].key, members[i].value);
}

static json_t *one_json(const Findings *findings)
{
    json_t *json =
        json_pack("{sn so ss so so so so so so s[]}", "reference", "candidate",
                  json_text(findings->candidate), "verdict", verdict_names[findings->verdict],
                  "summary", json_text(findings->headline), "details",
                  texts_json(findings->details), "reasons", texts_json(findings->reasons),
                  "warnings", texts_json(findings->warnings), "notes", texts_json(findings->notes),
                  "requirements", requirements_json(findings->requirements), "rows");
    if (findings->comparison)
        add_comparison(json, findings->comparison);
    return json;
}

json_t *comparison_error_json(const char *message)
{
    return json_pack("{sn so s[{sn sn ss so s[o] s[]}]}", "reference", "error", json_text(message),
                     "comparisons", "reference", "candidate", "verdict",
                     verdict_names[VERDICT_INVALID], "summary", json_text(message), "reasons",
                     json_text(message), "rows");
}

json_t *comparison_json(const GPtrArray *all)
{
    json_t *comparisons = json_array();
    for (guint i = 0; i < all->len; i++)
        json_array_append_new(comparisons, one_json(all->pdata[i]));
    return json_pack("{sO so}", "reference",
                     json_object_get(json_array_get(comparisons, 0), "reference"), "comparisons",
                     comparisons);
}
