/* What a reader needs to judge a study and to repeat it. */
#include "analysis/differences.h"
#include "base/process.h"
#include "host/kernel_build.h"
#include "host/mitigations.h"
#include "report/page.h"
#include "report/run_tables.h"

void page_list_under(json_t *object, const char *key, const char *item)
{
    const char *before = json_get_text(object, key);
    json_object_set_new(object, key,
                        json_sprintf("%s%s%s", before ? before : "", before ? ", " : "", item));
}

static void add_fact(json_t *facts, const char *name, const json_t *value)
{
    g_autofree char *text = json_value_text(value);
    if (*text)
        json_object_set_new(facts, name, json_string(text));
}

static void add_facts(json_t *facts, const json_t *from, const Fact *table)
{
    for (; table->key; table++)
        add_fact(facts, table->name, json_object_get(from, table->key));
}

static void read_hardware(const Run *run, json_t *facts)
{
    add_facts(facts, run_host_facts(run), differences_host_facts);
    double bytes = json_get_figure(run_host_facts(run), "memory_bytes");
    if (bytes > 0)
        json_object_set_new(facts, "memory", json_sprintf("%.1f GiB", bytes / (1 << 30)));
    if (run_accelerator(run))
        page_list_under(facts, "guest",
                        run_is_emulated(run) ? "QEMU, under software emulation"
                                             : "QEMU, under KVM");
}

/* A kernel's command line can hold a password, as for a root disk on iSCSI. */
static void read_kernel(const Run *run, json_t *facts)
{
    add_fact(facts, "release", json_object_get(run_host_facts(run), "kernel"));
    add_fact(facts, "build", json_object_get(run_host_facts(run), KERNEL_BUILD));
    add_fact(facts, "emulated patch", json_object_get(run_host_facts(run), "emulated_patch"));
    g_autofree char *typed = json_value_text(json_object_get(run_host_facts(run), "cmdline"));
    g_auto(GStrv) words = g_strsplit(typed, " ", -1);
    for (char **word = words; *word; word++) {
        g_autofree char *unsafe = *word;
        *word = process_hide_secret(unsafe);
    }
    g_autofree char *line = g_strjoinv(" ", words);
    if (*line)
        page_list_under(facts, "command line", line);
}

/* Most flaws affect few processors, so those that do not apply share one row. */
static void read_mitigations(const Run *run, json_t *facts)
{
    g_autoptr(json_t) spared = json_object();
    FOR_EACH_MEMBER (name, value, json_object_get(run_host_facts(run), "vulnerabilities")) {
        if (g_str_equal(vulnerability_status(json_string_value(value)), "not affected"))
            page_list_under(spared, "not affected by", name);
        else
            add_fact(facts, name, value);
    }
    json_object_update(facts, json_object_get(run_host_facts(run), "cves"));
    json_object_update(facts, spared);
}

static void read_server(const Run *run, json_t *facts)
{
    add_facts(facts, run->server, differences_server_facts);
    add_fact(facts, "cipher", json_object_get(run->server, "cipher"));
    json_object_update(facts, json_object_get(run->server, "cgroup"));
}

/* What was recorded of a setting that the run changed is not what the cells ran with. */
static void read_settings(const Run *run, json_t *facts)
{
    json_object_update(facts, json_object_get(run->server, "settings"));
    differences_drop_overridden(facts, run->server);
    const Cell *cell = run->cells->len ? run->cells->pdata[0] : NULL;
    if (!cell || !(cell->pool_bytes || cell->pool_share > 0))
        return;
    json_object_del(facts, "innodb_buffer_pool_size");
    json_object_del(facts, "shared_buffers");
    json_object_del(facts, "maxmemory");
}

/* Lists each of a setting's values once. */
static void add_changed_setting(json_t *facts, json_t *seen, const char *name, const char *value)
{
    g_autofree char *pair = g_strconcat(name, "=", value, NULL);
    g_autofree char *safe = process_hide_secret(pair);
    g_autofree char *key = g_strconcat(name, ", set by the run", NULL);
    if (!json_object_get(seen, pair))
        page_list_under(facts, key, g_str_equal(safe, pair) ? value : "***");
    json_object_set_new(seen, pair, json_true());
}

static void add_changed_settings(const Run *run, json_t *facts)
{
    g_autoptr(json_t) seen = json_object();
    FOR_EACH (const Cell, cell, run->cells) {
        g_autofree char *pool = cell_coordinate(cell, "bp");
        if (pool)
            add_changed_setting(facts, seen, "buffer pool", pool);
        g_autoptr(json_t) texts = cell_coordinates(cell);
        FOR_EACH_MEMBER (name, value, texts)
            if (cell_changes_server(cell, name))
                add_changed_setting(facts, seen, name, json_string_value(value));
    }
}

static void read_main_settings(const Run *run, json_t *facts)
{
    g_autoptr(json_t) all = json_object();
    read_settings(run, all);
    add_changed_settings(run, facts);
    for (const char *const *name = run_main_settings; *name; name++)
        add_fact(facts, *name, json_object_get(all, *name));
}

static void read_client(const Run *run, json_t *facts)
{
    if (run_is_on_one_host(run))
        page_list_under(facts, "client host", "the server's");
    else
        add_facts(facts, json_object_get(run->hosts, "client"), differences_client_facts);
    if (!g_str_equal(run->origin, "import"))
        add_facts(facts, run->versions, differences_version_facts);
    g_autofree char *started = run_started_text(run);
    if (started)
        json_object_set_new(facts, "date", json_sprintf("%.10s", started));
}

typedef struct {
    const char *title;
    void (*read)(const Run *run, json_t *facts); /* adds texts under their names */
} Topic;

static const Topic topics[] = {
    {"Hardware", read_hardware},
    {"Kernel", read_kernel},
    {"Mitigations", read_mitigations},
    {"Server", read_server},
    {"Server settings", read_main_settings},
    {"Client", read_client},
};

/* One row if the sides agree on it, and otherwise one for each side. */
static void add_rows(Table *table, const PlotSides *shown, const json_t *sides, const char *name)
{
    const json_t *first = json_object_get(json_array_get(sides, 0), name);
    bool agree = true;
    for (guint s = 0; s < shown->sets->len; s++)
        agree &= json_equal(first, json_object_get(json_array_get(sides, s), name));
    for (guint s = 0; s < (agree ? 1 : shown->sets->len); s++) {
        const json_t *own = json_object_get(json_array_get(sides, s), name);
        if (agree)
            table_text(table, "%s", name);
        else
            table_text(table, "%s (%s)", name, (const char *)shown->names->pdata[s]);
        if (own)
            table_json(table, own);
        else
            table_text(table, "–");
    }
}

/* Returns the number of facts. */
static size_t add_topic(Document *document, const PlotSides *shown, Topic topic)
{
    g_autoptr(json_t) sides = json_array();
    g_autoptr(json_t) names = json_object();
    for (guint s = 0; s < shown->sets->len; s++) {
        json_t *facts = json_object();
        json_array_append_new(sides, facts);
        topic.read(run_set_newest(shown->sets->pdata[s]), facts);
        json_object_update(names, facts);
    }
    if (json_object_size(names) == 0)
        return 0;
    Table *table = document_table(document);
    table_column(table, ALIGN_LEFT, "%s", topic.title);
    table_column(table, ALIGN_LEFT, "%s", "");
    FOR_EACH_MEMBER (name, unused, names)
        add_rows(table, shown, sides, name);
    return json_object_size(names);
}

static void add_all_settings(const Page *page, Document *document)
{
    guint start = document_length(document);
    GString *summary = document_add(document, BLOCK_HTML, "<details><summary>");
    size_t count = add_topic(document, &page->shown, (Topic){"Setting", read_settings});
    g_string_append_printf(summary, "All %zu settings</summary>\n", count);
    document_add(document, BLOCK_HTML, "</details>\n");
    if (count == 0)
        document_truncate(document, start);
}

void page_add_setup(const Page *page, Document *document)
{
    FOR_EACH (const Findings, findings, page->findings) {
        if (page->findings->len > 1)
            document_heading(document, "%s", findings->title);
        if (findings->comparison)
            comparison_add_difference_table(document, findings->comparison, true);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(topics); i++) {
        add_topic(document, &page->shown, topics[i]);
        if (topics[i].read == read_main_settings && page->format == FORMAT_HTML)
            add_all_settings(page, document);
    }
    if (page->commands->len > 0)
        document_heading(document, "To repeat it");
    for (guint i = 0; i < page->commands->len; i++)
        document_add(document, BLOCK_CODE, "%s", (const char *)page->commands->pdata[i]);
}
