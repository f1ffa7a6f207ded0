#include "report/run_tables.h"
#include "scenario/scenario.h"

#include <inttypes.h>

enum { MAX_IDS = 8 };

const char *const run_main_settings[] = {
    /* MySQL and MariaDB */
    "innodb_buffer_pool_size", "innodb_flush_log_at_trx_commit", "innodb_flush_method",
    "innodb_doublewrite", "innodb_log_file_size", "innodb_redo_log_capacity", "innodb_io_capacity",
    "innodb_adaptive_hash_index", "log_bin", "sync_binlog", "performance_schema", "thread_handling",
    "query_cache_type", "max_connections", "transaction_isolation", "tx_isolation",
    /* PostgreSQL */
    "shared_buffers", "fsync", "synchronous_commit", "full_page_writes", "wal_level",
    "max_wal_size", "huge_pages", "jit", "autovacuum", "checkpoint_timeout", "work_mem", "pooler",
    /* Redis */
    "maxmemory", "maxmemory-policy", "appendonly", "appendfsync", "save", "io-threads",
    "maxclients", "cluster-masters", NULL};

char *run_started_text(const Run *run)
{
    g_autoptr(GDateTime) time =
        run->started_us ? g_date_time_new_from_unix_utc(run->started_us / G_USEC_PER_SEC) : NULL;
    return time ? g_date_time_format_iso8601(time) : NULL;
}

static void add_title(Document *document, const RunSet *set)
{
    const Run *run = run_set_newest(set);
    guint count = set->runs->len;
    g_autoptr(GString) title = g_string_new(count > 1 ? "Runs" : "Run");
    for (guint i = 0; i < MIN(count, MAX_IDS); i++) {
        const Run *each = set->runs->pdata[i];
        if (each->id)
            g_string_append_printf(title, "%s %" PRId64, i ? "," : "", each->id);
    }
    if (count > MAX_IDS)
        g_string_append_printf(title, " and %u more", count - MAX_IDS);
    if (run->label)
        g_string_append_printf(title, ": %s", run->label);
    g_autofree char *started = run_started_text(run);
    if (count > 1)
        g_string_append(title, " (pooled)");
    else if (started)
        g_string_append_printf(title, " (%s)", started);
    document_heading(document, "%s", title->str);
}

static void append_fact(GString *line, const char *before, const json_t *facts, const char *name)
{
    g_autofree char *text = json_value_text(json_object_get(facts, name));
    if (*text)
        g_string_append_printf(line, "%s%s", line->len ? before : "", text);
}

static void add_host(Document *document, const Run *run)
{
    json_t *host = run_host_facts(run);
    g_autoptr(GString) line = g_string_new(run_kernel(run) ? run_kernel(run) : "unknown");
    append_fact(line, " on ", host, "hostname");
    append_fact(line, ", ", host, "cpu_model");
    if (run_accelerator(run))
        g_string_append(line, run_is_emulated(run) ? ", under software emulation" : ", under KVM");
    document_line(document, "Kernel: %s", line->str);
    const char *patch = run_emulated_patch(run);
    if (patch)
        document_line(document, "Emulated patch: %s (an imitation, not a change of kernel)", patch);
    FOR_EACH_MEMBER (cve, status, json_object_get(host, "cves")) {
        g_autofree char *text = json_value_text(status);
        document_line(document, "%s: %s", cve, text);
    }
}

static void add_server(Document *document, const Run *run)
{
    g_autoptr(GString) line = g_string_new(NULL);
    append_fact(line, "", run->server, "product");
    append_fact(line, " ", run->server, "version");
    append_fact(line, " at ", run->server, "url");
    if (line->len)
        document_line(document, "Server: %s", line->str);
    const char *transport = json_get_text(run->server, "transport");
    const char *cipher = json_get_text(run->server, "cipher");
    if (transport)
        document_line(document, "Transport: %s, %s%s", transport, cipher ? "TLS with " : "no TLS",
                      cipher ? cipher : "");
}

/* Removes from `common` what `texts` lacks. If it is NULL, returns a copy of `texts`. */
static json_t *keep_shared(json_t *common, json_t *texts)
{
    if (!common)
        return json_copy(texts);
    const char *name;
    json_t *value;
    void *next;
    json_object_foreach_safe (common, next, name, value) {
        if (!json_equal(value, json_object_get(texts, name)))
            json_object_del(common, name);
    }
    return json_incref(common);
}

static void add_coordinates(Document *document, const char *title, json_t *texts,
                            const json_t *except)
{
    g_autoptr(GString) line = g_string_new(NULL);
    FOR_EACH_MEMBER (name, value, texts) {
        if (json_string_length(value) > 0 && !json_object_get(except, name))
            g_string_append_printf(line, "%s%s %s", line->len ? ", " : "", name,
                                   json_string_value(value));
    }
    if (line->len)
        document_line(document, "%s: %s", title, line->str);
}

/* For each of the run's workloads, the parameters that its scenario declares. */
static json_t *declared_parameters(const Run *run)
{
    json_t *by_workload = json_object();
    size_t i;
    json_t *stored;
    json_array_foreach (json_object_get(run->plan, "scenarios"), i, stored) {
        g_autoptr(Scenario) scenario = scenario_from_json(stored, NULL);
        if (scenario)
            json_object_set_new(by_workload, scenario_name(scenario),
                                scenario_parameters(scenario));
    }
    return by_workload;
}

/* Leaves out what the tables or the server's line say, and what is at its default. The size of the
 * data and the keys' distribution always stay: no figure can be read without them. */
static json_t *notable_coordinates(const Cell *cell, const json_t *declared)
{
    static const char *const sizes[] = {"tables", "table_size", "scale", NULL};
    json_t *texts = cell_coordinates(cell);
    FOR_EACH_COORDINATE (kind)
        if (kind->traits & (COORDINATE_LEADS | COORDINATE_IMPLIED))
            json_object_del(texts, kind->name);
    if (cell->pipeline == 1)
        json_object_del(texts, "pipeline");
    if (g_strcmp0(cell->protocol, "prepared") == 0)
        json_object_del(texts, "protocol");
    size_t i;
    json_t *parameter;
    json_array_foreach (declared, i, parameter) {
        const char *name = json_get_text(parameter, "name");
        if (!g_strv_contains(sizes, name) &&
            json_equal(json_object_get(parameter, "default"), json_object_get(cell->params, name)))
            json_object_del(texts, name);
    }
    return texts;
}

/* What no column shows: a line for all cells, and one for each workload with more of its own. */
static void add_common_coordinates(Document *document, const RunSet *set)
{
    g_autoptr(json_t) by_workload = json_object();
    g_autoptr(json_t) of_all = NULL;
    g_autoptr(json_t) declared = declared_parameters(run_set_newest(set));
    FOR_EACH (const Cell, cell, set->cells) {
        g_autoptr(json_t) texts =
            notable_coordinates(cell, json_object_get(declared, cell->workload));
        json_object_set_new(by_workload, cell->workload,
                            keep_shared(json_object_get(by_workload, cell->workload), texts));
        g_autoptr(json_t) before = of_all;
        of_all = keep_shared(before, texts);
    }
    add_coordinates(document, "Load", of_all, NULL);
    const char *workload;
    json_t *texts;
    json_object_foreach (by_workload, workload, texts)
        add_coordinates(document, workload, texts, of_all);
}

void run_tables_summary(Document *document, const RunSet *set)
{
    add_title(document, set);
    add_host(document, run_set_newest(set));
    add_server(document, run_set_newest(set));
    add_common_coordinates(document, set);
    FOR_EACH (const Run, run, set->runs)
        if (!run->complete)
            document_line(document, "Incomplete: run %" PRId64 " lacks some of its planned repeats",
                          run->id);
}

void run_tables_header(Document *document, const RunSet *set)
{
    run_tables_summary(document, set);
    g_autoptr(json_t) notes = run_set_notes(set);
    size_t at;
    json_t *note;
    json_array_foreach (notes, at, note)
        document_line(document, "Note: %s", json_string_value(note));
}
