#include "cli/recipe.h"

#include "base/process.h"
#include "endpoint.h"
#include "work/options.h"

enum { LINE_WIDTH = 78 };

#define ADD_TEXT(texts, ...) g_ptr_array_add(texts, g_strdup_printf(__VA_ARGS__))

static char *quote(const char *word)
{
    bool is_plain = g_regex_match_simple("^[\\w@%+:,./-][\\w@%+=:,./-]*\\z", word, G_REGEX_RAW, 0);
    return is_plain && g_str_is_ascii(word) ? g_strdup(word) : g_shell_quote(word);
}

static void add_flag(GPtrArray *parts, const char *name, const json_t *value)
{
    g_autofree char *text = json_value_text(value);
    g_autofree char *safe = process_hide_secret(text);
    g_autofree char *quoted = quote(safe);
    if (json_is_true(value))
        ADD_TEXT(parts, "--%s", name);
    else
        ADD_TEXT(parts, "--%s%s%s", name, *safe == '-' ? "=" : " ", quoted);
}

static void add_command(GPtrArray *lines, const char *command, const GPtrArray *words,
                        json_t *flags)
{
    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH_MEMBER (name, value, flags) {
        if (!json_is_array(value))
            add_flag(parts, name, value);
        for (size_t i = 0; i < json_array_size(value); i++)
            add_flag(parts, name, json_array_get(value, i));
    }

    /* A label that looks like a flag must follow the flags and a double hyphen. */
    bool looks_like_flag = false;
    for (guint i = 0; i < words->len; i++)
        looks_like_flag |= *(const char *)words->pdata[i] == '-';
    if (looks_like_flag)
        ADD_TEXT(parts, "--");
    for (guint i = 0; i < words->len; i++)
        g_ptr_array_insert(parts, looks_like_flag ? -1 : (int)i, quote(words->pdata[i]));

    g_autoptr(GString) line = g_string_new("loadline ");
    g_string_append(line, command);
    for (guint i = 0; i < parts->len; i++) {
        if (line->len + strlen(parts->pdata[i]) > LINE_WIDTH) {
            ADD_TEXT(lines, "%s \\", line->str);
            g_string_assign(line, "   ");
        }
        g_string_append_printf(line, " %s", (const char *)parts->pdata[i]);
    }
    ADD_TEXT(lines, "%s", line->str);
}

/* A built-in is named as it is, and a file without its folder. */
static void add_scenario_word(GString *word, const char *name, bool is_builtin, GPtrArray *lines)
{
    g_autofree char *base = g_path_get_basename(name);
    g_string_append_printf(word, "%s%s", word->len ? "," : "", base);
    if (!is_builtin)
        ADD_TEXT(lines, "# This needs the scenario file %s.", base);
}

/* A mix of scenarios is stored as a text that includes each with its weight. */
static bool add_mix(GString *word, const json_t *files, const char *text, GPtrArray *lines)
{
    g_autoptr(GRegex) include =
        g_regex_new("^\\\\include '(.*)' weight (\\d+)$", G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    bool is_mix = g_regex_match(include, text, 0, &match);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_auto(GStrv) found = g_match_info_fetch_all(match);
        g_autofree char *builtin = g_strdup_printf("<%s>", found[1]);
        g_autoptr(GString) name = g_string_new(found[1]);
        g_string_replace(name, "''", "'", 0);
        add_scenario_word(word, name->str, json_object_get(files, builtin), lines);
        g_string_append_printf(word, "@%s", found[2]);
    }
    return is_mix;
}

/* NULL where a front end made up the scenario, so that no word names it. */
static char *name_scenarios(const Run *run, GPtrArray *lines)
{
    g_autoptr(GString) word = g_string_new(NULL);
    size_t i;
    const json_t *scenario;
    json_array_foreach (json_object_get(run->plan, "scenarios"), i, scenario) {
        const json_t *files = json_object_get(scenario, "files");
        const char *name = json_get_text(scenario, "name"), *path = json_get_text(scenario, "main");
        if (!name || !path || !json_get_text(files, path))
            return NULL;
        bool is_sql = g_strcmp0(json_get_text(scenario, "dialect"), "sql") == 0;
        g_autofree char *builtin =
            scenario_builtin_name(name, is_sql ? DIALECT_SQL : DIALECT_COMMANDS);
        if (*path == '<' && builtin)
            add_scenario_word(word, name, true, lines);
        else if (!g_str_equal(path, name) && *path != '<')
            add_scenario_word(word, path, false, lines);
        else if (!add_mix(word, files, json_get_text(files, path), lines))
            return NULL;
    }
    return word->len ? g_strdup(word->str) : NULL;
}

/* A store from elsewhere may hold anything, so only flags that a run keeps are taken from it. */
static json_t *flags_of_load(const Run *run, bool is_compared)
{
    const json_t *stored = json_object_get(run->plan, "flags");
    json_t *flags = options_kept(plan_options, stored);
    json_object_set(flags, "require", json_object_get(stored, "require"));
    double budget_s = json_get_figure(json_object_get(run->plan, "budget"), "seconds");
    if (is_compared && budget_s > 0)
        flags_set(flags, "budget", "%gs", budget_s);
    return flags;
}

static void say_hooks(GPtrArray *lines, const Run *run)
{
    static const char *const hooks[] = {"server-shell",  "restart",      "boot",
                                        "before-repeat", "after-repeat", "setup"};
    for (size_t i = 0; i < G_N_ELEMENTS(hooks); i++)
        if (flags_has(run->local, hooks[i]))
            ADD_TEXT(lines, "# For %s, add a --%s of your own.", run->label, hooks[i]);
}

/* The runs took turns, or there is only one. */
static bool add_load(GPtrArray *lines, const GPtrArray *runs)
{
    const Run *first = runs->pdata[0];
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(words, name_scenarios(first, lines));
    if (!words->pdata[0])
        return false;
    FOR_EACH (const Run, run, runs) {
        const char *stored = json_get_text(run->server, "url");
        g_autofree char *url = !stored                                ? g_strdup("URL")
                               : g_str_has_prefix(stored, "sandbox:") ? g_strdup(stored)
                                                                      : endpoint_redact(stored);
        ADD_TEXT(words, "%s=%s", run->label, url);
        say_hooks(lines, run);
    }
    g_autoptr(json_t) flags = flags_of_load(first, runs->len > 1);
    add_command(lines, "run", words, flags);
    return true;
}

static bool add_probe(GPtrArray *lines, const Run *run)
{
    const json_t *stored = json_object_get(run->plan, "flags");
    const char *probes = flags_text(stored, "probes");
    g_autoptr(json_t) flags = options_kept(plan_suite_tables(!probes), stored);
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    if (probes)
        g_ptr_array_add(words, (void *)probes);
    else
        flags_set(flags, "command", "YOUR COMMAND");
    const char *patch = run_emulated_patch(run);
    if (patch && g_str_has_prefix(patch, "syscall-tax="))
        flags_set(flags, "syscall-tax", "%s", patch + strlen("syscall-tax="));
    flags_set(flags, "label", "%s", run->label);
    say_hooks(lines, run);
    add_command(lines, "probe", words, flags);
    return true;
}

/* Whether one command measured both. The sides of --across even share their runs. */
static bool ran_together(const Run *run, const Run *other)
{
    return run->id == other->id ||
           (run->interleaved && !g_strcmp0(run->interleaved, other->interleaved));
}

static gboolean is_same_run(const void *run, const void *other)
{
    return ((const Run *)run)->id == ((const Run *)other)->id;
}

/* The command for the Nth side and those measured with it, unless an earlier side was. Returns
 * whether it added one. */
static bool add_side(GPtrArray *lines, const GPtrArray *sets, guint nth)
{
    const RunSet *set = sets->pdata[nth];
    const Run *run = run_set_newest(set);
    g_autoptr(GPtrArray) together = g_ptr_array_new();
    bool has_others = false;
    for (guint i = 0; i < sets->len; i++) {
        const Run *other = run_set_newest(sets->pdata[i]);
        if (!ran_together(run, other))
            has_others = true;
        else if (i < nth)
            return false;
        else if (!g_ptr_array_find_with_equal_func(together, other, is_same_run, NULL))
            g_ptr_array_add(together, (void *)other);
    }
    if (has_others && run_kernel(run))
        ADD_TEXT(lines, "# On kernel %s:", run_kernel(run));
    if (set->runs->len > 1)
        ADD_TEXT(lines, "# This was run %u times.", set->runs->len);
    bool is_known =
        flags_has(run->plan, "flags") &&
        (g_str_equal(run->origin, "probe") ? add_probe(lines, run) : add_load(lines, together));
    if (!is_known)
        ADD_TEXT(lines, "# No command of loadline's is known for %s.", run->label);
    return is_known;
}

GPtrArray *recipe_new(const GPtrArray *sets, json_t *report_flags)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) labels = g_ptr_array_new();
    bool is_any_known = false;
    for (guint i = 0; i < sets->len; i++) {
        is_any_known |= add_side(lines, sets, i);
        char *label = run_set_newest(sets->pdata[i])->label;
        if (!g_ptr_array_find_with_equal_func(labels, label, g_str_equal, NULL))
            g_ptr_array_add(labels, label);
    }
    /* Sides that share a label were told apart by ids, which another store would not have. */
    if (!is_any_known)
        g_ptr_array_set_size(lines, 0);
    else if (labels->len == sets->len || flags_has(report_flags, "across"))
        add_command(lines, "report", labels, report_flags);
    return lines;
}
