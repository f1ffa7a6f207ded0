#include "cli/show.h"

#include "analysis/differences.h"
#include "analysis/match.h"
#include "analysis/stacks.h"
#include "base/notice.h"
#include "model/identity.h"
#include "report/explanation.h"
#include "report/latency.h"
#include "report/run_tables.h"

#include <stdio.h>

enum { MAX_LISTED = 12 };

const Option show_options[] = {
    {"histogram", NULL, "draw each cell's latency distribution", .group = "Output"},
    {"statements", NULL, "show each statement's count and mean time"},
    {"server-cpu", NULL, "show the server's CPU time and disk reads per transaction"},
    {0},
};

static const Option filter_options[] = {
    {"workload", "NAME", "only the cells of this workload", .group = "Which cells"},
    {"threads", "N", "only the cells with this many threads"},
    {"buffer-pool", "SIZE", "only the cells of this pool size"},
    {"rate", "N", "only the cells that were run at this rate"},
    {"define", "NAME=VALUE", "only the cells with this value of a parameter or column", 'D', true},
    {"set", "NAME=VALUE", "only the cells with this value of a server setting", 0, true},
    {"tune", "NAME=VALUE", "only the cells with this value of a kernel setting", 0, true},
    {"env", "NAME=VALUE", "only the cells with this value in the server's environment", 0, true},
    {"boot-flags", "FLAGS", "only the cells that were booted with these flags"},
    {0},
};

static char *name_cells(const GPtrArray *cells)
{
    g_autoptr(Identity) identity = identity_new(cells);
    GString *list = g_string_new(NULL);
    for (guint i = 0; i < MIN(cells->len, MAX_LISTED); i++) {
        g_autofree char *name = identity_name(identity, cells->pdata[i]);
        document_escape(g_string_append(list, "\n  "), FORMAT_TEXT, name);
    }
    if (cells->len > MAX_LISTED)
        g_string_append_printf(list, "\n  and %u more", cells->len - MAX_LISTED);
    return g_string_free(list, FALSE);
}

static bool print_hgrm(const RunSet *set, GError **error)
{
    if (set->cells->len > 1) {
        g_autofree char *cells = name_cells(set->cells);
        return error_usage(error,
                           "an hgrm file holds one cell, and there are %u: pick one with "
                           "--workload, --threads, --buffer-pool, --rate, --set or -D%s",
                           set->cells->len, cells);
    }
    g_autoptr(GString) out = g_string_new(NULL);
    if (set->cells->len == 0 || !distribution_hgrm(set->cells->pdata[0], out))
        return error_failed(error,
                            "no histogram is stored: only load that loadline measured has one");
    fputs(out->str, stdout);
    return true;
}

/* Where there are several cells, each is the outermost frame of its stacks. */
static bool print_folded(const RunSet *set, GError **error)
{
    g_autoptr(Identity) identity = identity_new(set->cells);
    g_autoptr(GString) out = g_string_new(NULL);
    for (guint i = 0; i < set->cells->len; i++) {
        g_autofree char *name =
            g_strdelimit(identity_name(identity, set->cells->pdata[i]), ";", ':');
        g_autofree char *root = set->cells->len > 1 ? g_strconcat(name, ";", NULL) : g_strdup("");
        g_autoptr(json_t) stacks = stacks_of_cell(set->cells->pdata[i]);
        FOR_EACH_MEMBER (stack, samples, stacks) {
            document_escape(out, FORMAT_TEXT, root);
            document_escape(out, FORMAT_TEXT, stack);
            g_string_append_printf(out, " %.0f\n", json_number_value(samples));
        }
    }
    fputs(out->str, stdout);
    return out->len > 0 || error_failed(error, "no profile is stored: measure with --profile");
}

void show_warn_if_mixed(const GPtrArray *runs)
{
    g_autofree char *mixed = mixed_describe(runs, MIXED_ANY);
    if (!mixed)
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    document_escape(text, FORMAT_TEXT, mixed);
    notice_warn("unlike runs are taken together: %s", text->str);
}

static bool show_set(const Arguments *arguments, const RunSet *set, GError **error)
{
    show_warn_if_mixed(set->runs);
    Format format = command_format(arguments);
    bool histograms = flags_has(arguments->flags, "histogram");
    if (format == FORMAT_HGRM)
        return print_hgrm(set, error);
    if (format == FORMAT_FOLDED)
        return print_folded(set, error);
    if (format == FORMAT_JSON) {
        g_autoptr(json_t) json = run_json(set, histograms);
        document_print_json(json);
        return true;
    }
    g_autoptr(Document) document = document_new();
    bool statements = flags_has(arguments->flags, "statements");
    if (format == FORMAT_CSV && !statements) {
        (histograms ? run_tables_buckets : run_tables_flat)(document, set);
    } else if (format != FORMAT_CSV) {
        run_tables_header(document, set);
        run_tables_add(document, set,
                       (histograms ? RUN_TABLES_HISTOGRAMS : 0U) |
                           (flags_has(arguments->flags, "server-cpu") ? RUN_TABLES_CPU : 0U));
    }
    if (statements && !explanation_add_statements(document, set))
        return error_failed(error, "no statement's time is stored: only load that loadline 0.3 or "
                                   "later measured has them");
    document_print(document, format);
    return true;
}

bool show_runs(const Arguments *arguments, GPtrArray *runs, GError **error)
{
    g_autoptr(RunSet) set = run_set_new(runs, error);
    return set && show_set(arguments, set, error);
}

static void keep_cells(GPtrArray *cells, const char *typed_name, const char *value)
{
    for (guint i = cells->len; i-- > 0;)
        if (!match_coordinate(cells->pdata[i], typed_name, value))
            g_ptr_array_remove_index(cells, i);
}

/* An object from each name that the flags give to the value that they ask for. */
static json_t *read_filter(const json_t *flags, GError **error)
{
    g_autoptr(json_t) wanted = json_object();
    for (const Option *option = filter_options; option->name; option++) {
        json_t *given = json_object_get(flags, option->name);
        if (json_is_string(given))
            json_object_set(wanted, option->name, given);
        for (size_t i = 0; i < json_array_size(given); i++) {
            const char *pair = json_string_value(json_array_get(given, i));
            g_auto(GStrv) parts = g_strsplit(pair, "=", 2);
            if (g_strv_length(parts) < 2) {
                error_usage(error, "%s%s: '%s' is not NAME=VALUE", option->letter ? "-D" : "--",
                            option->letter ? "" : option->name, pair);
                return NULL;
            }
            flags_set(wanted, parts[0], "%s", parts[1]);
        }
    }
    return g_steal_pointer(&wanted);
}

static bool filter_cells(const json_t *flags, GPtrArray *cells, GError **error)
{
    g_autoptr(json_t) wanted = read_filter(flags, error);
    if (!wanted || json_object_size(wanted) == 0)
        return wanted != NULL;
    g_autofree char *all = name_cells(cells);
    FOR_EACH_MEMBER (name, value, wanted)
        keep_cells(cells, name, json_string_value(value));
    return cells->len > 0 || error_usage(error, "no cell matches; the run has:%s", all);
}

static StoreNeeds needs_of(const Arguments *arguments)
{
    Format format = command_format(arguments);
    if (flags_has(arguments->flags, "histogram") || flags_has(arguments->flags, "statements"))
        return STORE_DETAIL;
    if (format == FORMAT_TEXT || format == FORMAT_MARKDOWN)
        return STORE_USAGE | STORE_TROUBLES | STORE_RECENT;
    return format == FORMAT_CSV ? STORE_USAGE : STORE_DETAIL;
}

static Status run_show(const Arguments *arguments, GError **error)
{
    g_autoptr(Store) store = command_open_store(arguments, STORE_READ, error);
    const char *selector = arguments->word_count ? arguments->words[0] : "latest";
    g_autoptr(GPtrArray) runs =
        store ? store_select(store, selector, false, needs_of(arguments), error) : NULL;
    g_autoptr(RunSet) set = runs ? run_set_new(runs, error) : NULL;
    bool ok =
        set && filter_cells(arguments->flags, set->cells, error) && show_set(arguments, set, error);
    return ok ? STATUS_OK : STATUS_FAILED;
}

const Command command_show = {
    .name = "show",
    .words = "[RUN]",
    .summary = "print a stored run, or all runs of a label together",
    .example = "no-fix --histogram --threads 64",
    .max_words = 1,
    .options = {show_options, filter_options},
    .formats = COMMAND_FORMATS | 1U << FORMAT_HGRM | 1U << FORMAT_FOLDED,
    .run = run_show,
};
