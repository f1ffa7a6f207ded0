#include "data/owner.h"

/* Well within MySQL's limit of 2,048 characters for a table's comment. */
enum { MAX_DEFINITION_BYTES = 1000 };

/* As it would be typed, in characters that need no quoting. */
static char *parameter_text(const json_t *value)
{
    char *text = json_is_boolean(value) ? g_strdup(json_is_true(value) ? "on" : "off")
                                        : json_value_text(value);
    return g_strcanon(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.,+-", '?');
}

char *layout_definition(const Program *program, size_t table)
{
    g_autoptr(GString) text = g_string_new(NULL);
    section_append_text(program, SECTION_CREATE, table, text);
    section_append_text(program, SECTION_FINISH, table, text);
    g_auto(GStrv) statements = g_strsplit(text->str, ";\n", 0);
    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_MD5);
    for (char **statement = statements; *statement; statement++) {
        if (!g_regex_match_simple("^\\s*(CREATE|ALTER)\\s", *statement,
                                  G_REGEX_CASELESS | G_REGEX_RAW, 0))
            continue;
        for (const char *at = *statement; *at; at++)
            if (!g_ascii_isspace(*at))
                g_checksum_update(digest, &(guchar){(guchar)g_ascii_tolower(*at)}, 1);
    }
    GString *definition = g_string_new(NULL);
    g_string_printf(definition, " %.12s", g_checksum_get_string(digest));
    FOR_EACH_MEMBER (name, value, (json_t *)program_info(program)->parameters) {
        g_autofree char *shown = parameter_text(value);
        if (definition->len + strlen(name) + strlen(shown) < MAX_DEFINITION_BYTES)
            g_string_append_printf(definition, " %s=%s", name, shown);
    }
    return g_string_free(definition, FALSE);
}

static void compare_parameter(const Inspector *inspector, const char *name, const char *found,
                              json_t *differences)
{
    const json_t *value = json_object_get(program_info(inspector->program)->parameters, name);
    g_autofree char *wanted = parameter_text(value);
    if (value && g_ascii_strcasecmp(wanted, found) != 0)
        json_object_set_new(differences, name, json_string(found));
}

/* Each word is NAME=VALUE. */
static void compare_parameters(const Inspector *inspector, char **words, json_t *differences)
{
    for (; *words; words++) {
        g_auto(GStrv) pair = g_strsplit(*words, "=", 2);
        if (pair[0] && pair[1])
            compare_parameter(inspector, pair[0], pair[1], differences);
    }
}

bool layout_has_same_parameters(const Inspector *inspector, size_t table)
{
    g_autofree char *made = NULL;
    if (!owner_read_mark(inspector, table, &made, NULL) || !made || !strchr(made, '='))
        return false;
    g_auto(GStrv) words = g_strsplit(made, " ", 0);
    g_autoptr(json_t) differences = json_object();
    compare_parameters(inspector, words, differences);
    return json_object_size(differences) == 0;
}

/* sysbench makes these tables too and leaves no mark, so the server's catalog is asked. */
static bool compare_sbtest(const Inspector *inspector, const char *name, json_t *differences,
                           GError **error)
{
    const DriverTables *tables = inspect_driver(inspector);
    g_autoptr(GPtrArray) indexes = tables->indexes(inspector->client, name, error);
    if (!indexes)
        return false;
    bool has_primary_key = false, has_index_on_k = false;
    for (guint i = 0; i < indexes->len; i++) {
        char **index = indexes->pdata[i];
        has_primary_key |= g_ascii_strcasecmp(index[0], "id") == 0 && g_str_equal(index[1], "1");
        has_index_on_k |= g_ascii_strcasecmp(index[0], "k") == 0;
    }
    compare_parameter(inspector, "secondary", has_primary_key ? "off" : "on", differences);
    compare_parameter(inspector, "create_secondary", has_index_on_k ? "on" : "off", differences);
    if (!tables->engine)
        return true;
    g_autoptr(GPtrArray) engines = tables->engine(inspector->client, name, error);
    if (engines && engines->len > 0 && **(char **)engines->pdata[0])
        compare_parameter(inspector, "mysql_storage_engine", *(char **)engines->pdata[0],
                          differences);
    return engines != NULL;
}

static bool compare_with_mark(const Inspector *inspector, size_t table, json_t *differences,
                              GError **error)
{
    g_autofree char *made = NULL;
    if (!owner_read_mark(inspector, table, &made, error))
        return false;
    if (!made)
        return true;
    g_autofree char *wanted = layout_definition(inspector->program, table);
    g_auto(GStrv) words = g_strsplit(g_strstrip(made), " ", 0);
    if (!words[0] || g_str_has_prefix(g_strstrip(wanted), words[0]))
        return true;
    compare_parameters(inspector, words + 1, differences);
    if (json_object_size(differences) == 0)
        json_object_set_new(differences, "", json_string(""));
    return true;
}

json_t *layout_compare(const Inspector *inspector, size_t table, GError **error)
{
    const ProgramInfo *info = program_info(inspector->program);
    const char *name = info->tables[table].name;
    g_autoptr(json_t) differences = json_object();
    bool is_sbtest =
        g_str_has_prefix(name, "sbtest") && json_object_get(info->parameters, "create_secondary");
    bool compared = !inspect_driver(inspector)->indexes ||
                    (is_sbtest ? compare_sbtest(inspector, name, differences, error)
                               : compare_with_mark(inspector, table, differences, error));
    return compared ? g_steal_pointer(&differences) : NULL;
}
