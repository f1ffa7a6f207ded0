#include "model/cell.h"

#include "base/units.h"

#include <stddef.h>

#define POOL_SHARE_MEMBER "buffer_pool_share"

const Coordinate coordinates[] = {
    {"bp", "--buffer-pool", "buffer_pool_bytes", COORDINATE_POOL, offsetof(Cell, pool_bytes),
     COORDINATE_LEADS | COORDINATE_AXIS | COORDINATE_IN_BLOCKS},
    {"workload", "--workload", "workload", COORDINATE_TEXT, offsetof(Cell, workload),
     COORDINATE_LEADS},
    {"threads", "--threads", "threads", COORDINATE_COUNT, offsetof(Cell, threads),
     COORDINATE_LEADS | COORDINATE_AXIS},
    {"rate", "--rate", "rate", COORDINATE_NUMBER, offsetof(Cell, rate), COORDINATE_LEADS},
    {"driver", NULL, "driver", COORDINATE_TEXT, offsetof(Cell, driver), COORDINATE_IMPLIED},
    {"protocol", "--protocol", "protocol", COORDINATE_TEXT, offsetof(Cell, protocol), 0},
    {"distribution", NULL, "distribution", COORDINATE_TEXT, offsetof(Cell, distribution), 0},
    {"pipeline", "--pipeline", "pipeline", COORDINATE_COUNT, offsetof(Cell, pipeline), 0},
    {"scenario", NULL, "scenario_digest", COORDINATE_DIGEST, offsetof(Cell, scenario_digest),
     COORDINATE_IMPLIED},
    {"modes", "-D", "modes", COORDINATE_GROUP, offsetof(Cell, modes), 0},
    {"params", "-D", "params", COORDINATE_GROUP, offsetof(Cell, params), 0},
    {"settings", "--set", "settings", COORDINATE_GROUP, offsetof(Cell, settings),
     COORDINATE_OF_SERVER},
    {"require", "--require", "require", COORDINATE_TEXT, offsetof(Cell, require), 0},
    {"tuning", "--tune", "tuning", COORDINATE_GROUP, offsetof(Cell, tuning), COORDINATE_OF_SERVER},
    {"env", "--env", "env", COORDINATE_GROUP, offsetof(Cell, env), COORDINATE_OF_SERVER},
    {"boot_flags", "--boot-flags", "boot_flags", COORDINATE_TEXT, offsetof(Cell, boot_flags),
     COORDINATE_OF_SERVER | COORDINATE_IN_BLOCKS},
    {0},
};

G_STATIC_ASSERT(G_N_ELEMENTS(coordinates) <= MAX_COORDINATES);

#define VALUE(type, cell, kind) G_STRUCT_MEMBER(type, cell, (kind)->offset)

static bool is_text(const Coordinate *kind)
{
    return kind->type == COORDINATE_TEXT || kind->type == COORDINATE_DIGEST;
}

static int fold_letter(char letter)
{
    return letter == '-' ? '_' : g_ascii_tolower(letter);
}

bool coordinate_names_equal(const char *name, const char *other)
{
    for (; *name && fold_letter(*name) == fold_letter(*other); name++)
        other++;
    return !*name && !*other;
}

const Coordinate *coordinate_find(const char *name)
{
    FOR_EACH_COORDINATE (kind) {
        bool has_own_flag = kind->flag && kind->type != COORDINATE_GROUP;
        if (coordinate_names_equal(name, kind->name) ||
            coordinate_names_equal(name, kind->member) ||
            (has_own_flag && coordinate_names_equal(name, kind->flag + strlen("--"))))
            return kind;
    }
    return NULL;
}

Cell *cell_new(const char *driver, const char *workload, uint32_t threads)
{
    Cell *cell = g_new0(Cell, 1);
    FOR_EACH_COORDINATE (kind)
        if (kind->type == COORDINATE_GROUP)
            VALUE(json_t *, cell, kind) = json_object();
    cell->driver = g_strdup(driver);
    cell->workload = g_strdup(workload);
    cell->threads = threads;
    cell->unit = g_strdup("tps");
    cell->higher_is_better = true;
    cell->repeats = g_ptr_array_new_with_free_func((GDestroyNotify)repeat_free);
    return cell;
}

static Cell *copy_with(const Cell *cell, json_t *(*copy_group)(json_t *))
{
    Cell *copy = g_memdup2(cell, sizeof *cell);
    FOR_EACH_COORDINATE (kind) {
        if (is_text(kind))
            VALUE(char *, copy, kind) = g_strdup(VALUE(char *, cell, kind));
        else if (kind->type == COORDINATE_GROUP)
            VALUE(json_t *, copy, kind) = copy_group(VALUE(json_t *, cell, kind));
    }
    copy->unit = g_strdup(cell->unit);
    copy->repeats = g_ptr_array_new_with_free_func((GDestroyNotify)repeat_free);
    return copy;
}

Cell *cell_copy(const Cell *cell)
{
    return copy_with(cell, json_copy);
}

Cell *cell_share(const Cell *cell)
{
    return copy_with(cell, json_incref);
}

void cell_free(Cell *cell)
{
    if (!cell)
        return;
    FOR_EACH_COORDINATE (kind) {
        if (is_text(kind))
            g_free(VALUE(char *, cell, kind));
        else if (kind->type == COORDINATE_GROUP)
            json_decref(VALUE(json_t *, cell, kind));
    }
    g_free(cell->unit);
    g_ptr_array_unref(cell->repeats);
    g_free(cell);
}

/* Null for 0, and an integer where the number is whole. */
static json_t *number_json(double number)
{
    if (number <= 0)
        return json_null();
    return number == floor(number) && number < 0x1p63 ? json_integer((json_int_t)number)
                                                      : json_figure(number);
}

static json_t *value_json(const Cell *cell, const Coordinate *kind)
{
    switch (kind->type) {
    case COORDINATE_COUNT:
        return number_json(VALUE(uint32_t, cell, kind));
    case COORDINATE_NUMBER:
        return number_json(VALUE(double, cell, kind));
    case COORDINATE_POOL:
        return number_json((double)cell->pool_bytes);
    case COORDINATE_GROUP:
        return json_incref(VALUE(json_t *, cell, kind));
    default:
        return json_text(VALUE(char *, cell, kind));
    }
}

/* Other cells may share the group, so it is not changed in place. */
static void update_group(json_t **group, json_t *members)
{
    if (!members || json_equal(*group, members))
        return;
    g_autoptr(json_t) shared = *group;
    json_object_update(*group = json_copy(shared), members);
}

/* Anything but a value of the kind's type makes the coordinate unknown. */
void cell_set(Cell *cell, const Coordinate *kind, json_t *value)
{
    switch (kind->type) {
    case COORDINATE_COUNT:
        VALUE(uint32_t, cell, kind) = (uint32_t)json_integer_value(value);
        break;
    case COORDINATE_NUMBER:
        VALUE(double, cell, kind) = json_number_value(value);
        break;
    case COORDINATE_POOL:
        cell->pool_bytes = (uint64_t)json_integer_value(value);
        if (!value)
            cell->pool_share = 0;
        break;
    case COORDINATE_GROUP:
        update_group(&VALUE(json_t *, cell, kind), value);
        break;
    default:
        g_free(VALUE(char *, cell, kind));
        VALUE(char *, cell, kind) = g_strdup(json_string_value(value));
    }
}

/* NULL where it is unknown. */
static char *value_text(const Cell *cell, const Coordinate *kind)
{
    if (kind->type == COORDINATE_POOL && cell->pool_share > 0)
        return g_strdup_printf("%g%%", cell->pool_share * 100);
    g_autoptr(json_t) value = value_json(cell, kind);
    if (json_is_null(value))
        return NULL;
    if (kind->type == COORDINATE_POOL)
        return g_strdup(units_size(cell->pool_bytes).text);
    if (kind->type == COORDINATE_NUMBER)
        return g_strdup_printf("%.15g", json_number_value(value));
    if (kind->traits & COORDINATE_OF_SERVER && json_string_length(value) == 0)
        return g_strdup("\"\"");
    return kind->type == COORDINATE_DIGEST ? g_strndup(json_string_value(value), 8)
                                           : json_value_text(value);
}

static void add_group(json_t *texts, const Coordinate *kind, json_t *group)
{
    FOR_EACH_MEMBER (member, value, group) {
        bool taken = json_object_get(texts, member);
        FOR_EACH_COORDINATE (other)
            taken |= other->traits & COORDINATE_LEADS && g_str_equal(member, other->name);
        g_autofree char *name = taken ? g_strconcat(kind->flag, " ", member, NULL) : NULL;
        g_autofree char *text = json_value_text(value);
        json_object_set_new(texts, taken ? name : member, json_text(text));
    }
}

json_t *cell_coordinates(const Cell *cell)
{
    json_t *texts = json_object();
    FOR_EACH_COORDINATE (kind) {
        if (kind->type == COORDINATE_GROUP) {
            add_group(texts, kind, VALUE(json_t *, cell, kind));
            continue;
        }
        g_autofree char *text = value_text(cell, kind);
        if (text)
            json_object_set_new(texts, kind->name, json_text(text));
    }
    if (cell->ignored)
        json_object_del(texts, cell->ignored);
    return texts;
}

char *cell_coordinate(const Cell *cell, const char *name)
{
    Cell whole = *cell;
    whole.ignored = NULL;
    g_autoptr(json_t) texts = cell_coordinates(&whole);
    return g_strdup(json_get_text(texts, name));
}

bool cell_changes_server(const Cell *cell, const char *name)
{
    FOR_EACH_COORDINATE (kind)
        if (kind->traits & COORDINATE_OF_SERVER &&
            (kind->type == COORDINATE_GROUP
                 ? json_object_get(VALUE(json_t *, cell, kind), name) != NULL
                 : g_str_equal(kind->name, name) && VALUE(char *, cell, kind)))
            return true;
    return false;
}

const char *coordinate_meant(json_t *texts, const char *typed)
{
    const Coordinate *kind = coordinate_find(typed);
    const char *name, *near = NULL;
    json_t *unused;
    json_object_foreach (texts, name, unused) {
        if (g_str_equal(name, typed))
            return name;
        if (!near &&
            (coordinate_names_equal(name, typed) || (kind && g_str_equal(name, kind->name))))
            near = name;
    }
    return near;
}

void coordinates_add_unlike(json_t *names, json_t *texts, json_t *others)
{
    g_autoptr(json_t) all = json_copy(texts);
    json_object_update_missing(all, others);
    FOR_EACH_MEMBER (name, unused, all) {
        if (!json_equal(json_object_get(texts, name), json_object_get(others, name)))
            json_object_set_new(names, name, json_true());
    }
}

bool cell_parse(Cell *cell, const Coordinate *kind, const char *text, GError **error)
{
    g_autoptr(json_t) value = NULL;
    uint64_t count;
    switch (kind->type) {
    case COORDINATE_COUNT:
        if (!units_parse_count(text, &count, error))
            return false;
        VALUE(uint32_t, cell, kind) = (uint32_t)count;
        return count <= UINT32_MAX || error_usage(error, "'%s' is too large", text);
    case COORDINATE_NUMBER:
        return units_parse_number(text, &VALUE(double, cell, kind), error);
    case COORDINATE_POOL:
        cell_set(cell, kind, NULL);
        return g_str_has_suffix(text, "%") ? units_parse_percent(text, &cell->pool_share, error)
                                           : units_parse_size(text, &cell->pool_bytes, error);
    case COORDINATE_GROUP:
        value = json_loads(text, 0, NULL);
        if (!json_is_object(value))
            return error_usage(error, "'%s' is not a JSON object", text);
        break;
    default:
        value = json_text(text);
    }
    cell_set(cell, kind, value);
    return true;
}

json_t *cell_json(const Cell *cell)
{
    json_t *json = json_object();
    FOR_EACH_COORDINATE (kind) {
        json_object_set_new(json, kind->member, value_json(cell, kind));
        if (kind->type == COORDINATE_POOL)
            json_object_set_new(json, POOL_SHARE_MEMBER, number_json(cell->pool_share));
    }
    json_object_set_new(json, "unit", json_text(cell->unit));
    json_object_set_new(json, "higher_is_better", json_boolean(cell->higher_is_better));
    return json;
}

Cell *cell_from_json(const json_t *json)
{
    if (!json_get_text(json, "workload"))
        return NULL;
    Cell *cell = cell_new(NULL, NULL, 0);
    FOR_EACH_COORDINATE (kind)
        cell_set(cell, kind, json_object_get(json, kind->member));
    cell->pool_share = json_number_value(json_object_get(json, POOL_SHARE_MEMBER));
    if (json_get_text(json, "unit")) {
        g_free(cell->unit);
        cell->unit = g_strdup(json_get_text(json, "unit"));
    }
    cell->higher_is_better = !json_is_false(json_object_get(json, "higher_is_better"));
    return cell;
}

const char *cell_distribution_flag(const Cell *cell)
{
    static const char *const of_flag[] = {"uniform", "pareto",  "gaussian",
                                          "special", "zipfian", NULL};
    bool is_own = cell->scenario_digest && cell->distribution &&
                  !g_strv_contains(of_flag, cell->distribution);
    return is_own ? of_flag[0] : cell->distribution;
}

char *cell_key(const Cell *cell)
{
    /* Stores hold the keys that release 0.1 made, so its part of a key can never change. Any other
     * coordinate follows by name, and only if it is set. */
    g_autoptr(json_t) rest = cell_json(cell);
    static const char *const first_release[] = {
        "driver", "workload", "threads",          "buffer_pool_bytes", POOL_SHARE_MEMBER,
        "rate",   "protocol", "distribution",     "pipeline",          "params",
        "modes",  "unit",     "higher_is_better",
    };
    json_object_set_new(rest, "threads", json_integer(cell->threads));
    json_object_set_new(rest, "distribution", json_text(cell_distribution_flag(cell)));
    json_object_set_new(rest, "pipeline", json_integer(cell->pipeline));
    if (cell->pool_share > 0)
        json_object_set_new(rest, "buffer_pool_bytes", json_null());
    g_autoptr(json_t) key = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(first_release); i++) {
        json_array_append(key, json_object_get(rest, first_release[i]));
        json_object_del(rest, first_release[i]);
    }

    json_object_del(rest, "scenario_digest");
    FOR_EACH_MEMBER (member, value, rest) {
        if (json_is_object(value) ? json_object_size(value) > 0 : !json_is_null(value))
            json_array_append_new(key, json_pack("{sO}", member, value));
    }
    return json_dumps(key, JSON_COMPACT | JSON_SORT_KEYS);
}

char *cell_scenario_key(const Cell *cell)
{
    g_autofree char *key = cell_key(cell);
    return g_strconcat(key, cell->scenario_digest, NULL);
}
