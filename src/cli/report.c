#include "analysis/why.h"
#include "base/notice.h"
#include "cli/recipe.h"
#include "cli/show.h"
#include "cli/sides.h"
#include "report/anonymous.h"
#include "report/page.h"

#include <errno.h>
#include <sys/stat.h>

static bool check_output(const Arguments *arguments, const char *path, GError **error)
{
    if (!path)
        return error_usage(error, "report needs --output FILE.html, or --output FILE.md");
    struct stat output;
    if (stat(path, &output) != 0)
        return true;
    if (!S_ISREG(output.st_mode))
        return error_usage(error, "--output: %s is not a plain file", path);
    if (store_same_file(path, command_store_path(arguments)))
        return error_usage(error, "--output: %s is the store, which a report would destroy", path);
    return true;
}

/* Unless --history names others, the runs of the last side's label. */
static GPtrArray *select_history(const Arguments *arguments, Store *store, const GArray *sides,
                                 Criteria criteria, GError **error)
{
    const char *asked = flags_text(arguments->flags, "history");
    GPtrArray *last = g_array_index(sides, Side, sides->len - 1).runs;
    const char *label = asked ? asked : ((const Run *)last->pdata[last->len - 1])->label;
    if (sides->len == 1 && g_str_equal(label, arguments->words[0]))
        return g_ptr_array_ref(last);
    GPtrArray *runs =
        store_select(store, label, false, criteria_needs(&criteria), asked ? error : NULL);
    return runs || asked ? runs : g_ptr_array_new();
}

static bool hide_names(GArray *sides, GPtrArray *nights, char **title, GError **error)
{
    g_autoptr(GPtrArray) runs = g_ptr_array_new();
    g_autoptr(GPtrArray) texts = g_ptr_array_new();
    FOR_EACH_STRUCT (Side, side, sides) {
        g_ptr_array_extend(runs, side->runs, NULL, NULL);
        if (side->nights)
            g_ptr_array_extend(runs, side->nights, NULL, NULL);
        g_ptr_array_add(texts, &side->name);
    }
    if (nights != g_array_index(sides, Side, 0).runs)
        g_ptr_array_extend(runs, nights, NULL, NULL);
    g_ptr_array_add(texts, title);
    return anonymize(runs, texts, error);
}

/* The flags that decide the verdict, for the command that the report gives its reader. */
static json_t *flags_to_repeat(const Arguments *arguments)
{
    const Option *const tables[] = {sides_across_options, compare_criteria_options,
                                    compare_bound_options, NULL};
    json_t *flags = json_object();
    FOR_EACH_OPTION (option, tables)
        json_object_set(flags, option->name, json_object_get(arguments->flags, option->name));
    flags_set(flags, "output", "report.html");
    return flags;
}

/* `page` brings the format and the folder. */
static char *render(const Arguments *arguments, Store *store, Criteria criteria, Page page,
                    json_t *files, GError **error)
{
    g_autoptr(GArray) sides = sides_load(arguments, store, arguments->words, arguments->word_count,
                                         compare_needs(&criteria) | STORE_RECENT, error);
    g_autoptr(GPtrArray) nights =
        sides ? select_history(arguments, store, sides, criteria, error) : NULL;
    g_autofree char *title = g_strdup(flags_text(arguments->flags, "title"));
    if (!nights ||
        (!flags_has(arguments->flags, "identify") && !hide_names(sides, nights, &title, error)))
        return NULL;
    g_autoptr(GPtrArray) comparisons = compare_sides(sides, criteria, error);
    if (!comparisons)
        return NULL;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GPtrArray) sets = g_ptr_array_new_with_free_func((GDestroyNotify)run_set_free);
    FOR_EACH_STRUCT (const Side, side, sides) {
        RunSet *set = run_set_new(side->runs, error);
        if (!set)
            return NULL;
        show_warn_if_mixed(side->runs);
        g_ptr_array_add(names, side->name);
        g_ptr_array_add(sets, set);
    }
    for (guint i = 0; i < comparisons->len; i++)
        why_explain(comparisons->pdata[i]);
    g_autoptr(GPtrArray) findings = findings_of_each(comparisons);
    g_auto(Requirements) alone = {0};
    if (sides->len == 1) {
        const RunSet *set = sets->pdata[0];
        if (!criteria_check_cells(&criteria, set->cells, error) ||
            !requirements_judge(&alone, set, &criteria, error))
            return NULL;
        if (criteria.bounds.count > 0)
            g_ptr_array_add(findings, findings_of_bounds(names->pdata[0], set, &alone));
    }
    bool wants_history = flags_has(arguments->flags, "history");
    const Side *reference = arguments->word_count > 1 ? &g_array_index(sides, Side, 0) : NULL;
    g_autoptr(History) history =
        wants_history || nights->len > 1
            ? history_new(nights, reference, criteria, wants_history ? error : NULL)
            : NULL;
    if (wants_history && !history)
        return NULL;
    g_autoptr(json_t) flags = flags_to_repeat(arguments);
    g_autoptr(GPtrArray) commands = recipe_new(sets, flags);
    g_autoptr(GPtrArray) costs = costs_new();
    costs_add_across(costs, comparisons);
    for (guint i = 0; !flags_has(arguments->flags, "across") && i < sides->len; i++)
        costs_add_within(costs, g_array_index(sides, Side, i).runs, criteria);
    page.costs = costs;
    page.title = title;
    page.shown = (PlotSides){names, sets, criteria.metrics[0], criteria.kind};
    page.findings = findings;
    page.history = history;
    page.commands = commands;
    return page_render(&page, files);
}

static bool is_markdown(const char *path)
{
    const char *ending = strrchr(path, '.');
    return ending && g_ascii_strcasecmp(ending, ".md") == 0;
}

/* Markdown cannot hold pictures, so study.md gets study-charts unless --charts names a folder. */
static char *choose_folder(const Arguments *arguments, const char *path)
{
    if (flags_has(arguments->flags, "charts") || !is_markdown(path))
        return g_strdup(flags_text(arguments->flags, "charts"));
    return g_strdup_printf("%.*s-charts", (int)(strlen(path) - strlen(".md")), path);
}

/* The way from the report to the folder, so that the two can be moved together. */
static char *relative_path(const char *report, const char *folder)
{
    g_autofree char *from = g_canonicalize_filename(report, NULL);
    g_autofree char *canonical = g_canonicalize_filename(folder, NULL);
    g_autofree char *to = g_strconcat(canonical, "/", NULL);
    size_t shared = 0;
    for (size_t i = 0; from[i] && from[i] == to[i]; i++)
        shared = from[i] == '/' ? i + 1 : shared;
    GString *way = g_string_new(NULL);
    for (const char *c = from + shared; *c; c++)
        g_string_append(way, *c == '/' ? "../" : "");
    g_string_append(way, to + shared);
    return g_string_free(
        way->len ? g_string_truncate(way, way->len - 1) : g_string_append(way, "."), false);
}

static bool write_charts(const Arguments *arguments, const char *folder, json_t *files,
                         GError **error)
{
    size_t count = json_object_size(files);
    if (count > 0 && g_mkdir_with_parents(folder, 0777) != 0)
        return error_failed(error, "cannot make the folder %s: %s", folder, g_strerror(errno));
    FOR_EACH_MEMBER (name, text, files) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (store_same_file(path, command_store_path(arguments)))
            return error_usage(error, "%s is the store, which a chart would destroy", path);
        /* There may be hundreds, and they are soon made again, so none waits for the disk. */
        if (!g_file_set_contents_full(path, json_string_value(text), -1,
                                      G_FILE_SET_CONTENTS_CONSISTENT, 0666, error))
            return false;
    }
    notice_say("wrote %zu chart%s to %s", count, count == 1 ? "" : "s", folder);
    return true;
}

static Status run_report(const Arguments *arguments, GError **error)
{
    const char *path = flags_text(arguments->flags, "output");
    Criteria criteria;
    if (!check_output(arguments, path, error) || !sides_check_words(arguments, 1, error) ||
        !criteria_read(arguments->flags, &criteria, error))
        return STATUS_USAGE;
    g_autofree char *folder = choose_folder(arguments, path);
    g_autofree char *way = folder ? relative_path(path, folder) : NULL;
    g_autoptr(json_t) files = json_object();
    Page page = {.columns = compare_columns(arguments),
                 .format = is_markdown(path) ? FORMAT_MARKDOWN : FORMAT_HTML,
                 .folder = way};
    g_autoptr(Store) store = command_open_store(arguments, STORE_READ, error);
    g_autofree char *text = store ? render(arguments, store, criteria, page, files, error) : NULL;
    if (!text)
        return STATUS_FAILED;
    if (!g_file_set_contents(path, text, -1, error)) {
        flags_blame("output", error);
        return STATUS_FAILED;
    }
    notice_say("wrote %s", path);
    if (folder && !write_charts(arguments, folder, files, error)) {
        flags_blame("charts", error);
        return STATUS_FAILED;
    }
    return STATUS_OK;
}

static const Option report_options[] = {
    {"output", "FILE", "the report to write: HTML, or Markdown if it ends in .md", 'o'},
    {"title", "TEXT", "its title [the names of the runs]"},
    {"charts", "FOLDER", "also write each chart there as an SVG file [for NAME.md, NAME-charts]"},
    {"identify", NULL, "show host names, user names, addresses and disk ids, and not stand-ins"},
    {"history", "LABEL", "whose history to show [the last RUN's label]"},
    {0},
};

const Command command_report = {
    .name = "report",
    .words = "RUN...",
    .summary = "write a report in HTML or Markdown; the first of several runs is the reference",
    .example = "no-fix fix --title 'What the fix costs' --output report.html",
    .min_words = 1,
    .max_words = COMMAND_MANY,
    .options = {report_options, sides_across_options, compare_criteria_options,
                compare_bound_options, compare_column_options},
    .run = run_report,
};
