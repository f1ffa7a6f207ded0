#include "model/run.h"

#include "config.h"

Run *run_new(const char *origin, const char *label)
{
    Run *run = g_new0(Run, 1);
    run->uuid = g_uuid_string_random();
    run->label = g_strdup(label);
    run->origin = g_strdup(origin);
    run->started_us = g_get_real_time();
    run->plan = json_object();
    run->hosts = json_pack("{sn sn}", "client", "server");
    run->server = json_object();
    run->versions = json_pack("{ss}", "loadline", PACKAGE_VERSION);
    run->notes = json_array();
    run->local = json_object();
    run->cells = g_ptr_array_new_with_free_func((GDestroyNotify)cell_free);
    return run;
}

Run *run_copy(const Run *run)
{
    Run *copy = g_memdup2(run, sizeof *run);
    copy->uuid = g_strdup(run->uuid);
    copy->label = g_strdup(run->label);
    copy->origin = g_strdup(run->origin);
    copy->interleaved = g_strdup(run->interleaved);
    json_t *shared[] = {run->plan, run->hosts, run->server, run->versions, run->notes, run->local};
    for (size_t i = 0; i < G_N_ELEMENTS(shared); i++)
        json_incref(shared[i]);
    copy->cells = g_ptr_array_new_with_free_func((GDestroyNotify)cell_free);
    copy->cells_by_key = NULL;
    return copy;
}

void run_free(Run *run)
{
    if (!run)
        return;
    g_free(run->uuid);
    g_free(run->label);
    g_free(run->origin);
    g_free(run->interleaved);
    json_decref(run->plan);
    json_decref(run->hosts);
    json_decref(run->server);
    json_decref(run->versions);
    json_decref(run->notes);
    json_decref(run->local);
    g_ptr_array_unref(run->cells);
    g_clear_pointer(&run->cells_by_key, g_hash_table_unref);
    g_free(run);
}

json_t *run_host_facts(const Run *run)
{
    return json_object_get(run->hosts, "server");
}

const char *run_accelerator(const Run *run)
{
    return json_get_text(run_host_facts(run), "accelerator");
}

bool run_is_emulated(const Run *run)
{
    return g_strcmp0(run_accelerator(run), "tcg") == 0;
}

json_t *run_boot_facts(const Run *run, const char *flags)
{
    size_t i;
    json_t *facts;
    json_array_foreach (json_object_get(run->hosts, "boots"), i, facts)
        if (flags && g_strcmp0(json_get_text(facts, "boot_flags"), flags) == 0)
            return facts;
    return flags ? NULL : run_host_facts(run);
}

const char *run_kernel(const Run *run)
{
    return json_get_text(run_host_facts(run), "kernel");
}

const char *run_emulated_patch(const Run *run)
{
    return json_get_text(run_host_facts(run), "emulated_patch");
}

bool run_is_on_one_host(const Run *run)
{
    const char *boot = json_get_text(json_object_get(run->hosts, "client"), "boot_id");
    return boot && g_strcmp0(boot, json_get_text(run_host_facts(run), "boot_id")) == 0;
}

bool run_take_facts(Run *run, json_t *facts)
{
    const char *kernel = json_get_text(facts, "kernel");
    if (kernel && run_kernel(run) && !g_str_equal(kernel, run_kernel(run)))
        return false;
    if (json_object_size(facts) > 0 && !json_is_object(run_host_facts(run)))
        json_object_set_new(run->hosts, "server", json_object());
    json_t *own = run_host_facts(run);
    FOR_EACH_MEMBER (name, fact, facts) {
        const json_t *known = json_object_get(own, name);
        if (!known || json_is_null(known))
            json_object_set(own, name, fact);
    }
    return true;
}

void run_note(Run *run, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *text = g_strdup_vprintf(format, values);
    va_end(values);
    g_autoptr(json_t) note = json_text(text);
    size_t i;
    json_t *other;
    json_array_foreach (run->notes, i, other) {
        if (json_equal(note, other))
            return;
    }
    json_array_append(run->notes, note);
}

int run_compare_ids(const void *a, const void *b)
{
    int64_t first = (*(Run *const *)a)->id, second = (*(Run *const *)b)->id;
    return (first > second) - (first < second);
}
