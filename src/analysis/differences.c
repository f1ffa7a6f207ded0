#include "analysis/differences.h"

#include "base/process.h"
#include "base/units.h"
#include "host/kernel_build.h"
#include "host/mitigations.h"
#include "host/sysctls.h"

#include <inttypes.h>

/* Kernels reserve different amounts, so one machine's total moves a little with each. */
#define SAME_MEMORY_SHARE 0.03

/* Rows may be estimated, and two loads of the same rows do not take quite the same space. */
#define SAME_ROWS_SHARE 0.05
#define SAME_SIZE_SHARE 0.25
#define SAME_SIZE_BYTES (1 << 20)

const char *const difference_kind_names[] = {"kernel", "setup", "load", "across"};

static void difference_free(void *data)
{
    Difference *difference = data;
    g_free(difference->name);
    g_free(difference->before);
    g_free(difference->after);
    g_free(difference);
}

static void add_texts(GPtrArray *list, DifferenceKind kind, const char *name, const char *before,
                      const char *after)
{
    if (!before || !after || g_str_equal(before, after))
        return;
    FOR_EACH (const Difference, known, list) {
        /* A parameter may have a fact's name, and must void the verdict all the same. */
        bool is_fact = known->kind == DIFFERENCE_KERNEL || known->kind == DIFFERENCE_SETUP;
        if (g_str_equal(known->name, name) && !(is_fact && kind == DIFFERENCE_LOAD))
            return;
    }
    Difference difference = {kind, g_strdup(name), g_strdup(before), g_strdup(after)};
    g_ptr_array_add(list, g_memdup2(&difference, sizeof difference));
}

static char *text_of(const json_t *object, const char *key, const char *if_absent)
{
    const json_t *value = json_object_get(object, key);
    return value && !json_is_null(value) ? json_value_text(value) : g_strdup(if_absent);
}

/* The same object of each run. */
typedef struct {
    json_t *before;
    json_t *after;
} Pair;

static Pair member(Pair pair, const char *key)
{
    return (Pair){json_object_get(pair.before, key), json_object_get(pair.after, key)};
}

static bool both_have(Pair pair, const char *key)
{
    return json_get_text(pair.before, key) && json_get_text(pair.after, key);
}

/* `if_absent` is what it means for the key to be missing, or NULL where that means unknown. */
static void add_member(GPtrArray *list, DifferenceKind kind, const char *name, Pair pair,
                       const char *key, const char *if_absent)
{
    g_autofree char *before = text_of(pair.before, key, if_absent);
    g_autofree char *after = text_of(pair.after, key, if_absent);
    add_texts(list, kind, name, before, after);
}

/* `alias` gives another name for a key, or NULL; it may be NULL itself. */
static void add_members(GPtrArray *list, DifferenceKind kind, Pair pair, const char *if_absent,
                        const char *(*alias)(const char *key))
{
    if (json_equal(pair.before, pair.after))
        return;
    g_autoptr(json_t) all = json_object();
    json_object_update(all, pair.before);
    json_object_update(all, pair.after);
    const char *key;
    json_t *unused;
    json_object_foreach (all, key, unused) {
        const char *other = alias ? alias(key) : NULL;
        g_autofree char *name = other ? g_strdup_printf("%s (%s)", key, other) : g_strdup(key);
        add_member(list, kind, name, pair, key, if_absent);
    }
}

/* The words that the other line lacks, but for those that only name the kernel's files. One may be
 * a password, as for a root disk on iSCSI. */
static char *words_only_in(const char *line, const char *other_line)
{
    g_auto(GStrv) words = g_strsplit(line, " ", -1);
    g_auto(GStrv) others = g_strsplit(other_line, " ", -1);
    GString *own = g_string_new(NULL);
    for (char **word = words; *word; word++) {
        if (g_strv_contains((const char *const *)others, *word) ||
            g_str_has_prefix(*word, "BOOT_IMAGE=") || g_str_has_prefix(*word, "initrd="))
            continue;
        g_autofree char *safe = process_hide_secret(*word);
        g_string_append_printf(own, "%s%s", own->len ? " " : "", safe);
    }
    return g_string_free(own->len ? own : g_string_append(own, "(without)"), false);
}

/* Another release has other options, so there only those that both have are compared. */
static void add_kernel_options(GPtrArray *list, Pair host)
{
    if (!both_have(host, KERNEL_CONFIG) ||
        json_equal(member(host, KERNEL_CONFIG).before, member(host, KERNEL_CONFIG).after))
        return;
    g_autoptr(json_t) before = kernel_build_options(host.before);
    g_autoptr(json_t) after = kernel_build_options(host.after);
    bool is_one_release = json_equal(member(host, "kernel").before, member(host, "kernel").after);
    add_members(list, DIFFERENCE_KERNEL, (Pair){before, after}, is_one_release ? "n" : NULL, NULL);
}

/* Modules are loaded as they are needed, so only those that both have are compared. */
static void add_modules(GPtrArray *list, Pair modules)
{
    FOR_EACH_MEMBER (module, unused, modules.before) {
        g_autofree char *name = g_strconcat("build of module ", module, NULL);
        add_member(list, DIFFERENCE_KERNEL, name, modules, module, NULL);
    }
}

static void add_kernel(GPtrArray *list, Pair host)
{
    add_member(list, DIFFERENCE_KERNEL, "kernel", host, "kernel", NULL);
    if (!kernel_build_agrees(json_get_text(host.before, KERNEL_BUILD),
                             json_get_text(host.after, KERNEL_BUILD)))
        add_member(list, DIFFERENCE_KERNEL, "kernel build", host, KERNEL_BUILD, NULL);
    else
        add_modules(list, member(host, KERNEL_MODULES));
    add_member(list, DIFFERENCE_KERNEL, "emulated patch", host, "emulated_patch",
               both_have(host, "kernel") ? "none" : NULL);

    /* A kernel from before a flaw was known has no file for it, and that is a difference. */
    add_members(list, DIFFERENCE_KERNEL, member(host, "vulnerabilities"),
                both_have(host, "boot_id") ? "(not reported)" : NULL, vulnerability_cves);
    add_members(list, DIFFERENCE_KERNEL, member(host, "cves"), NULL, vulnerability_of_cve);
    if (both_have(host, "cmdline")) {
        const char *before = json_get_text(host.before, "cmdline");
        const char *after = json_get_text(host.after, "cmdline");
        g_autofree char *lost = words_only_in(before, after);
        g_autofree char *gained = words_only_in(after, before);
        add_texts(list, DIFFERENCE_KERNEL, "kernel command line", lost, gained);
    }
    add_kernel_options(list, host);
}

const Fact differences_host_facts[] = {
    {"hostname", "host name"},
    {"cpu_model", "CPU"},
    {"cpus", "CPU count"},
    {"microcode", "microcode"},
    {"smt", "SMT"},
    {"governor", "CPU governor"},
    {"transparent_hugepages", "transparent huge pages"},
    {"clocksource", "clock source"},
    {"hypervisor", "hypervisor"},
    {0},
};
const Fact differences_server_facts[] = {{"product", "server"},
                                         {"version", "server version"},
                                         {"transport", "transport"},
                                         {"allocator", "allocator"},
                                         {0}};
const Fact differences_client_facts[] = {
    {"hostname", "client host"}, {"kernel", "client kernel"}, {"cpu_model", "client CPU"}, {0}};
const Fact differences_version_facts[] = {
    {"loadline", "loadline version"}, {"library", "client library"}, {0}};

static void add_facts(GPtrArray *list, Pair pair, const Fact *table)
{
    for (; table->key; table++)
        add_member(list, DIFFERENCE_SETUP, table->name, pair, table->key, NULL);
}

static void add_memory(GPtrArray *list, Pair host)
{
    double before = json_get_figure(host.before, "memory_bytes");
    double after = json_get_figure(host.after, "memory_bytes");
    if (before > 0 && after > 0 && fabs(after - before) > SAME_MEMORY_SHARE * before)
        add_texts(list, DIFFERENCE_SETUP, "memory", units_size((uint64_t)before).text,
                  units_size((uint64_t)after).text);
}

/* Another release has other defaults, which are then a part of the kernel. */
static void add_sysctls(GPtrArray *list, Pair host)
{
    Pair sysctls = member(host, RUN_SYSCTLS), release = member(host, "kernel");
    DifferenceKind kind =
        json_equal(release.before, release.after) ? DIFFERENCE_SETUP : DIFFERENCE_KERNEL;
    FOR_EACH_MEMBER (name, value, sysctls.before == sysctls.after ? NULL : sysctls.before) {
        const char *before = json_string_value(value), *after = json_get_text(sysctls.after, name);
        if (before && after && !sysctls_are_alike(name, before, after))
            add_texts(list, kind, name, before, after);
    }
}

void differences_drop_overridden(json_t *settings, const json_t *server)
{
    const json_t *names = json_object_get(server, "overridden_settings");
    for (size_t i = 0; i < json_array_size(names); i++)
        json_object_del(settings, json_string_value(json_array_get(names, i)));
}

static void add_server_settings(GPtrArray *list, Pair server)
{
    Pair settings = member(server, "settings");
    if (settings.before == settings.after)
        return;
    g_autoptr(json_t) comparable = json_copy(settings.before);
    differences_drop_overridden(comparable, server.before);
    differences_drop_overridden(comparable, server.after);
    add_members(list, DIFFERENCE_SETUP, (Pair){comparable, settings.after}, NULL, NULL);
}

GPtrArray *differences_of_servers(const Run *before, const Run *after)
{
    GPtrArray *list = g_ptr_array_new_with_free_func(difference_free);
    Pair host = {run_host_facts(before), run_host_facts(after)},
         server = {before->server, after->server};
    add_kernel(list, host);
    add_facts(list, host, differences_host_facts);
    add_member(list, DIFFERENCE_SETUP, "accelerator", host, "accelerator",
               both_have(host, "kernel") ? "none" : NULL);
    add_memory(list, host);
    add_sysctls(list, host);
    add_facts(list, server, differences_server_facts);
    if (json_equal(member(server, "version").before, member(server, "version").after))
        add_member(list, DIFFERENCE_SETUP, "server built", host, "server_built", NULL);
    add_member(list, DIFFERENCE_SETUP, "cipher", server, "cipher",
               both_have(server, "transport") ? "none" : NULL);
    Pair cgroup = member(server, "cgroup");
    if (json_is_object(cgroup.before) && json_is_object(cgroup.after))
        add_members(list, DIFFERENCE_SETUP, cgroup, "no limit", NULL);
    add_server_settings(list, server);
    return list;
}

static void add_options(GPtrArray *list, const Run *before, const Run *after)
{
    json_t *ours = json_object_get(before->plan, "options");
    json_t *theirs = json_object_get(after->plan, "options");
    FOR_EACH_MEMBER (name, value, ours) {
        g_autofree char *flag = g_strconcat("--", name, NULL);
        add_member(list, DIFFERENCE_SETUP, flag, (Pair){ours, theirs}, name, NULL);
    }
}

static void add_table(GPtrArray *list, const char *table, Pair facts)
{
    g_autofree char *rows = g_strconcat("rows of ", table, NULL);
    g_autofree char *size = g_strconcat("size of ", table, NULL);
    g_autofree char *indexes = g_strconcat("indexes of ", table, NULL);
    double before = json_get_figure(facts.before, "rows"),
           after = json_get_figure(facts.after, "rows");
    if (fabs(after - before) > SAME_ROWS_SHARE * before)
        add_member(list, DIFFERENCE_SETUP, rows, facts, "rows", NULL);
    before = json_get_figure(facts.before, "bytes");
    after = json_get_figure(facts.after, "bytes");
    if (fabs(after - before) > SAME_SIZE_SHARE * fmin(before, after) + SAME_SIZE_BYTES)
        add_texts(list, DIFFERENCE_SETUP, size, units_size((uint64_t)before).text,
                  units_size((uint64_t)after).text);
    add_member(list, DIFFERENCE_SETUP, indexes, facts, "indexes", NULL);
}

static void add_tables(GPtrArray *list, Pair tables)
{
    FOR_EACH_MEMBER (name, unused, tables.before)
        add_table(list, name, member(tables, name));
}

GPtrArray *differences_of_runs(const Run *before, const Run *after)
{
    GPtrArray *list = differences_of_servers(before, after);
    Pair hosts = {before->hosts, after->hosts};
    if (!run_is_on_one_host(before) || !run_is_on_one_host(after))
        add_facts(list, member(hosts, "client"), differences_client_facts);
    add_facts(list, (Pair){before->versions, after->versions}, differences_version_facts);
    add_options(list, before, after);
    add_tables(list, member((Pair){before->server, after->server}, RUN_TABLES));
    return list;
}

/* A cell's coordinates: those that change the server and its host, or else those of the work. */
static json_t *coordinates_of(const Cell *cell, bool of_server)
{
    Cell as_keyed = *cell;
    as_keyed.distribution = (char *)cell_distribution_flag(cell);
    json_t *texts = cell_coordinates(&as_keyed), *unused;
    const char *name;
    void *next;
    json_object_foreach_safe (texts, next, name, unused)
        if (cell_changes_server(cell, name) != of_server)
            json_object_del(texts, name);
    return texts;
}

static char *setting_in_force(const Run *run, const json_t *set, const char *name)
{
    const char *recorded = json_get_text(json_object_get(run->server, "settings"), name);
    if (!recorded)
        recorded = json_get_text(json_object_get(run_host_facts(run), RUN_SYSCTLS), name);
    return text_of(set, name, recorded ? recorded : "(not set)");
}

/* What a cell has set replaces what its server had before. */
static void add_settings(GPtrArray *list, const Run *before_run, const Cell *before,
                         const Run *after_run, const Cell *after)
{
    g_autoptr(json_t) set_before = coordinates_of(before, true);
    g_autoptr(json_t) set_after = coordinates_of(after, true);
    g_autoptr(json_t) all = json_copy(set_before);
    json_object_update(all, set_after);
    FOR_EACH_MEMBER (name, unused, all) {
        for (guint i = list->len; i-- > 0;) {
            const Difference *known = list->pdata[i];
            if (known->kind == DIFFERENCE_SETUP && g_str_equal(known->name, name))
                g_ptr_array_remove_index(list, i);
        }
        g_autofree char *ours = setting_in_force(before_run, set_before, name);
        g_autofree char *theirs = setting_in_force(after_run, set_after, name);
        add_texts(list, g_str_equal(name, "boot_flags") ? DIFFERENCE_KERNEL : DIFFERENCE_SETUP,
                  name, ours, theirs);
    }
}

void differences_add_across(GPtrArray *differences, const char *name, const char *before,
                            const char *after)
{
    add_texts(differences, DIFFERENCE_ACROSS, name, before, after);
}

void differences_add_cells(GPtrArray *differences, const Run *before_run, const Cell *before,
                           const Run *after_run, const Cell *after)
{
    add_settings(differences, before_run, before, after_run, after);
    g_autoptr(json_t) ours = coordinates_of(before, false);
    g_autoptr(json_t) theirs = coordinates_of(after, false);
    /* An imported log that showed its command line also tells what was left at its default. */
    Pair defaults = member(member((Pair){before_run->plan, after_run->plan}, "tool_defaults"),
                           before->workload);
    json_object_update_missing(ours, defaults.before);
    json_object_update_missing(theirs, defaults.after);
    add_members(differences, DIFFERENCE_LOAD, (Pair){ours, theirs}, NULL, NULL);

    /* A cell that we measured lists only the modes that are not at their default. */
    if (before->scenario_digest && after->scenario_digest)
        add_members(differences, DIFFERENCE_LOAD, (Pair){before->modes, after->modes}, "(default)",
                    NULL);
}

char *differences_names(const GPtrArray *differences, DifferenceKind kind)
{
    GString *names = g_string_new(NULL);
    FOR_EACH (const Difference, difference, differences)
        if (difference->kind == kind)
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", difference->name);
    return g_string_free(names, false);
}

enum { MAX_NAMED = 5 };

static char *describe_pair(const Run *one, const Run *other, MixedFacts facts)
{
    g_autoptr(GPtrArray) differences =
        (facts == MIXED_SERVER ? differences_of_servers : differences_of_runs)(one, other);
    if (differences->len == 0)
        return NULL;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "runs %" PRId64 " and %" PRId64 " differ in ", one->id, other->id);
    for (guint i = 0; i < MIN(differences->len, MAX_NAMED); i++) {
        const Difference *difference = differences->pdata[i];
        g_string_append_printf(text, "%s%s ('%s' and '%s')", i ? ", " : "", difference->name,
                               difference->before, difference->after);
    }
    if (differences->len > MAX_NAMED)
        g_string_append_printf(text, " and %u more", differences->len - MAX_NAMED);
    return g_string_free(text, false);
}

static bool knows_all_of(const json_t *facts, json_t *others)
{
    if (facts == others)
        return true;
    FOR_EACH_MEMBER (name, other, others) {
        const json_t *own = json_object_get(facts, name);
        if (!json_is_null(other) && (!own || json_is_null(own) || !knows_all_of(own, other)))
            return false;
    }
    return true;
}

char *mixed_describe(const GPtrArray *runs, MixedFacts facts)
{
    /* What a run did not record is no difference, so two runs may each be like a third and unlike
     * each other. Each is therefore compared with every earlier run that recorded something new. */
    g_autoptr(GPtrArray) witnesses = g_ptr_array_new();
    FOR_EACH (Run, run, runs) {
        bool is_covered = false;
        FOR_EACH (const Run, witness, witnesses) {
            char *text = describe_pair(witness, run, facts);
            if (text)
                return text;
            is_covered |= knows_all_of(witness->hosts, run->hosts) &&
                          knows_all_of(witness->server, run->server);
        }
        if (!is_covered)
            g_ptr_array_add(witnesses, run);
    }
    return NULL;
}

char *mixed_versions(const GPtrArray *runs, const GPtrArray *others)
{
    const char *first = NULL;
    for (guint i = 0; i < runs->len + others->len; i++) {
        const Run *run = i < runs->len ? runs->pdata[i] : others->pdata[i - runs->len];
        const char *version = json_get_text(run->versions, "loadline");
        if (!version || g_str_equal(run->origin, "import"))
            continue;
        if (first && !g_str_equal(first, version))
            return g_strdup_printf(
                "The runs were measured by loadline %s and %s. A faster client raises tps and can "
                "hide a slower server, so measure the reference again with this version.",
                first, version);
        first = version;
    }
    return NULL;
}
