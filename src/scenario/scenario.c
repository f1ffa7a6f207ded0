#include "scenario/scenario.h"

#include "base/text.h"
#include "scenario/fold.h"
#include "scenario/syntax.h"

struct Scenario {
    char *name;
    Sources sources;
    SourceFile file;

    /* Where a string ends depends on the server, which is not known yet. So the text is parsed
     * both ways: with the standard's quoting, and with MySQL's. */
    Syntax *parsed[2];
    const Syntax *usable; /* the first of them without an error */
};

static Scenario *scenario_new(const char *name, Dialect dialect, json_t *texts)
{
    Scenario *scenario = g_new0(Scenario, 1);
    scenario->name = g_utf8_make_valid(name, -1);
    scenario->sources =
        (Sources){texts ? texts : json_object(), dialect, texts != NULL, json_object()};
    return scenario;
}

void scenario_free(Scenario *scenario)
{
    if (!scenario)
        return;
    syntax_free(scenario->parsed[0]);
    syntax_free(scenario->parsed[1]);
    json_decref(scenario->sources.texts);
    json_decref(scenario->sources.value_files);
    g_clear_pointer(&scenario->sources.values_read, g_hash_table_unref);
    g_free(scenario->name);
    g_free(scenario);
}

/* Frees the scenario if it fails. */
static Scenario *parse(Scenario *scenario, GError **error)
{
    for (int mysql = 0; mysql < 2; mysql++)
        scenario->parsed[mysql] =
            syntax_parse(&scenario->sources, &scenario->file, scenario->name, mysql);
    const Syntax *standard = scenario->parsed[0];
    const Syntax *mysql = scenario->parsed[1];
    scenario->usable = standard->error ? mysql : standard;
    if (!scenario->usable->error)
        return scenario;
    g_propagate_error(
        error, g_error_copy((mysql->progress > standard->progress ? mysql : standard)->error));
    scenario_free(scenario);
    return NULL;
}

Scenario *scenario_from_text(const char *name, const char *text, Dialect dialect, GError **error)
{
    Scenario *scenario = scenario_new(name, dialect, NULL);
    scenario->file = source_add(&scenario->sources, name, text);
    return parse(scenario, error);
}

char *scenario_builtin_name(const char *name, Dialect dialect)
{
    name = g_str_equal(name, "tpcc_like") ? "order_entry" : name;
    g_autofree char *full = g_strconcat("oltp_", name, NULL);
    if (source_builtin(dialect, name, false))
        return g_strdup(name);
    return source_builtin(dialect, full, false) ? g_steal_pointer(&full) : NULL;
}

bool scenario_unknown(const char *name, Dialect dialect, GError **error)
{
    Dialect other = dialect == DIALECT_SQL ? DIALECT_COMMANDS : DIALECT_SQL;
    g_autofree char *elsewhere = scenario_builtin_name(name, other);
    if (elsewhere)
        return error_usage(error, "the scenario '%s' is for %s only: see `loadline scenarios`",
                           name, other == DIALECT_SQL ? "SQL servers" : "Redis");
    g_auto(GStrv) names = source_builtin_names(dialect);
    g_autofree char *full = g_strconcat("oltp_", name, NULL);
    const char *nearest = text_nearest(name, (const char *const *)names);
    nearest = nearest ? nearest : text_nearest(full, (const char *const *)names);
    if (nearest)
        return error_usage(error, "unknown scenario '%s': did you mean '%s'?", name, nearest);
    return error_usage(error,
                       "unknown scenario '%s': `loadline scenarios` lists those built in; name a "
                       "file of your own in full, such as shop.sql",
                       name);
}

static bool could_be_path(const char *name)
{
    return strpbrk(name, "/.") || g_file_test(name, G_FILE_TEST_EXISTS);
}

Scenario *scenario_open(const char *name_or_path, Dialect dialect, GError **error)
{
    g_autofree char *name = scenario_builtin_name(name_or_path, dialect);
    g_autoptr(Scenario) scenario = NULL;
    if (name) {
        scenario = scenario_new(name, dialect, NULL);
        source_include(&scenario->sources, NULL, name, &scenario->file, NULL);
        return parse(g_steal_pointer(&scenario), error);
    }
    if (!could_be_path(name_or_path)) {
        scenario_unknown(name_or_path, dialect, error);
        return NULL;
    }
    name = source_stem(name_or_path);
    scenario = scenario_new(name, dialect, NULL);
    if (!source_read(&scenario->sources, NULL, name_or_path, SOURCE_MAX_BYTES, &scenario->file,
                     error))
        return NULL;
    return parse(g_steal_pointer(&scenario), error);
}

/* The @ before the weight in pgbench's script@weight, or NULL. A file may have one in its name. */
static const char *find_weight(const char *word)
{
    const char *at = strrchr(word, '@');
    bool is_number = at && at > word && at[1] && !at[1 + strspn(at + 1, "0123456789")];
    return is_number && !g_file_test(word, G_FILE_TEST_EXISTS) ? at : NULL;
}

static Scenario *open_mix(const char *const *words, Dialect dialect, GError **error)
{
    g_autoptr(GString) name = g_string_new(NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    for (; *words; words++) {
        const char *at = find_weight(*words), *weight = at ? at + 1 : "1";
        g_autofree char *typed = g_strndup(*words, at ? (size_t)(at - *words) : strlen(*words));
        g_autoptr(Scenario) alone = scenario_open(typed, dialect, error);
        if (!alone)
            return NULL;
        g_autofree char *builtin = scenario_builtin_name(typed, dialect);
        g_autoptr(GString) quoted = g_string_new(builtin ? builtin : typed);
        g_string_replace(quoted, "'", "''", 0);
        g_string_append_printf(text, "\\include '%s' weight %s\n", quoted->str, weight);
        g_string_append_printf(name, "%s%s@%s", name->len ? "+" : "", alone->name, weight);
    }
    return scenario_from_text(name->str, text->str, dialect, error);
}

bool scenario_open_list(const char *const *words, Dialect dialect, GPtrArray *scenarios,
                        GError **error)
{
    bool is_mix = false;
    for (const char *const *word = words; *word; word++)
        is_mix |= find_weight(*word) != NULL;
    for (; *words; words++) {
        Scenario *scenario =
            is_mix ? open_mix(words, dialect, error) : scenario_open(*words, dialect, error);
        if (!scenario)
            return false;
        g_ptr_array_add(scenarios, scenario);
        if (is_mix)
            break;
    }
    return true;
}

json_t *scenario_to_json(const Scenario *scenario)
{
    json_t *value_files = scenario->sources.value_files;
    return json_pack("{ss ss ss so so*}", "name", scenario->name, "dialect",
                     dialect_names[scenario->sources.dialect], "main", scenario->file.path, "files",
                     json_copy(scenario->sources.texts), "value_files",
                     json_object_size(value_files) ? json_copy(value_files) : NULL);
}

Scenario *scenario_from_json(const json_t *json, GError **error)
{
    const char *name = json_get_text(json, "name");
    const char *path = json_get_text(json, "main");
    json_t *files = json_object_get(json, "files");
    if (!name || !path || !json_get_text(files, path)) {
        error_usage(error, "the stored scenario is damaged: it lacks its name or text");
        return NULL;
    }
    bool is_sql = g_strcmp0(json_get_text(json, "dialect"), dialect_names[DIALECT_SQL]) == 0;
    Scenario *scenario =
        scenario_new(name, is_sql ? DIALECT_SQL : DIALECT_COMMANDS, json_copy(files));
    json_object_update(scenario->sources.value_files, json_object_get(json, "value_files"));
    scenario->file = source_add(&scenario->sources, path, "");
    return parse(scenario, error);
}

const char *scenario_name(const Scenario *scenario)
{
    return scenario->name;
}

Dialect scenario_dialect(const Scenario *scenario)
{
    return scenario->sources.dialect;
}

const char *scenario_digest(const Scenario *scenario)
{
    return g_checksum_get_string(scenario->usable->digest);
}

bool scenario_takes(const Scenario *scenario, const char *parameter)
{
    return parameters_takes(scenario->usable, parameter);
}

json_t *scenario_parameters(const Scenario *scenario)
{
    return parameters_describe(scenario->usable);
}

const Syntax *scenario_syntax(const Scenario *scenario, bool mysql_quoting, GError **error)
{
    const Syntax *syntax = scenario->parsed[mysql_quoting];
    if (!syntax->error)
        return syntax;
    g_propagate_error(error, g_error_copy(syntax->error));
    return NULL;
}
