#include "compat/slap_measure.h"

#include "compat/slap_options.h"
#include "import/import.h"
#include "study/study.h"

#include <inttypes.h>

Cell *slap_cell(const SlapLoad *load, const char *engine, uint64_t clients, uint64_t detach_every)
{
    Cell *cell = cell_new("mysql", load->workload, (uint32_t)clients);
    cell->protocol = g_strdup("text");
    cell->distribution = g_strdup("uniform");
    cell->pipeline = 1;
    cell->scenario_digest = slap_load_digest(load);
    if (detach_every)
        json_object_set_new(cell->modes, "reconnect_every", json_integer((json_int_t)detach_every));
    import_mysqlslap_cell(cell, engine, clients * slap_load_share(load, clients));
    return cell;
}

static void keep_connect_time(void *data, G_GNUC_UNUSED const Cell *cell,
                              G_GNUC_UNUSED const Repeat *repeat, const EngineFairness *fairness)
{
    *(double *)data = fairness->connect_s;
}

static json_t *plan_flags(const SlapLoad *load, const Cell *cell)
{
    json_t *flags =
        json_pack("{ss ss ss ss ss ss ss sb sb sb sb}", "repeat", "1", "time", "0", "warmup", "0",
                  "protocol", "text", "timeout", "0", "max-tries", "1", "outage-limit", "0",
                  "count-late", true, "no-check", true, "no-reload", true, "no-prewarm", true);
    flags_set(flags, "threads", "%u", cell->threads);
    flags_set(flags, "events", "%" PRIu64, cell->threads * slap_load_count(load, cell->threads));
    flags_set(flags, "reconnect-every", "%" JSON_INTEGER_FORMAT,
              json_get_integer(cell->modes, "reconnect_every"));
    return flags;
}

static bool check_none_failed(const Repeat *repeat, GError **error)
{
    g_autofree char *codes = json_dumps(repeat->error_codes, 0);
    return repeat->counts[COUNT_FAILED] == 0 ||
           error_failed(error,
                        "Cannot run query: %" PRIu64 " met a deadlock, lock time-out or duplicate "
                        "key. The counts by error code are %s",
                        repeat->counts[COUNT_FAILED], codes);
}

Repeat *slap_measure(const json_t *options, const SlapLoad *load, const Cell *cell,
                     const GPtrArray *keys, Run **run, GError **error)
{
    g_autofree char *url = slap_options_url(options, flags_text(options, "create-schema"));
    g_autoptr(json_t) flags = plan_flags(load, cell);
    json_object_set(flags, "label", json_object_get(options, "label"));
    StudyRequest request = {flags, (char *[]){url, NULL},
                            .made = slap_load_scenario(load, cell->threads, keys, error)};
    g_autoptr(Study) study = request.made ? study_parse(&request, error) : NULL;
    if (!study)
        return NULL;

    /* The scenario depends on the keys that this iteration has loaded, so its load is a new one. */
    Work *work = study->works->pdata[0];
    double connect_s = 0;
    const LoadObserver observer = {.on_repeat = keep_connect_time, .data = &connect_s};
    load_observe(work, &observer);
    const Task task = {.repeats_left = 1, .is_last_try = true};
    if (!work->ops->open(work, NULL, error) || !work->ops->begin(work, &task, error))
        return NULL;
    g_autoptr(Repeat) repeat = work->ops->finish(work, &task, &(Outcome){OUTCOME_VALID}, error);
    if (!repeat || !check_none_failed(repeat, error))
        return NULL;
    /* mysqlslap's clock starts before its clients connect. */
    repeat->value = connect_s + repeat->seconds;
    if (!*run) {
        /* Its plan names a scenario that needs a loaded schema, so it is left out. */
        *run = g_steal_pointer(&work->target->run);
        json_object_clear((*run)->plan);
    }
    return g_steal_pointer(&repeat);
}
