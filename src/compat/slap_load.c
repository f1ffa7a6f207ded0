#include "compat/slap_load.h"

#include "base/interrupt.h"
#include "base/random.h"
#include "base/text.h"
#include "base/units.h"
#include "compat/tool_options.h"

#include <glib/gstdio.h>
#include <inttypes.h>
#include <stdio.h>

enum {
    MAX_COLUMNS = 4096,
    MAX_UNIQUE = 100000,
    TEXT_LENGTH = 126,
    SQL_LIMIT_BYTES = 256 << 20,
};

/* What stands for a key where there is no table to take one from. */
#define NO_KEY "796c4422-1d94-102a-9d6d-00e0812d"

typedef enum { LOAD_MIXED, LOAD_READ, LOAD_WRITE, LOAD_KEY, LOAD_UPDATE } LoadType;
static const char *const load_names[] = {"mixed", "read", "write", "key", "update", NULL};

typedef struct {
    uint64_t count;
    bool indexed;
} Columns;

/* The generated table, t1. */
typedef struct {
    bool serial_key;
    bool uuid_key;
    uint64_t unique_columns;
    Columns integers;
    Columns texts;
    Random random; /* never seeded, so that every run sends the same */
} Shape;

typedef enum { LIST_DEFINITIONS, LIST_NAMES, LIST_VALUES, LIST_ASSIGNMENTS } List;

static void append_value(GString *sql, Shape *shape, bool is_text)
{
    static const char letters[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    if (!is_text) {
        g_string_append_printf(sql, "%" PRIu64, random_below(&shape->random, INT32_MAX));
        return;
    }
    g_string_append_c(sql, '\'');
    for (int i = 0; i < TEXT_LENGTH; i++)
        g_string_append_c(sql, letters[random_below(&shape->random, sizeof letters - 1)]);
    g_string_append_c(sql, '\'');
}

/* Every item is followed by a comma. The odd spaces are mysqlslap's, for --only-print. */
static void append_columns(GString *sql, Shape *shape, bool is_text, List list)
{
    const Columns *columns = is_text ? &shape->texts : &shape->integers;
    for (uint64_t i = 1; i <= columns->count; i++) {
        g_autofree char *name = g_strdup_printf("%scol%" PRIu64, is_text ? "char" : "int", i);
        if (list != LIST_VALUES)
            g_string_append(sql, name);
        if (list == LIST_DEFINITIONS) {
            g_string_append(sql, is_text ? " VARCHAR(128)" : " INT(32)");
            if (columns->indexed)
                g_string_append_printf(sql, ", INDEX(%s)", name);
            g_string_append(sql, is_text == columns->indexed ? " " : "");
        } else if (list != LIST_NAMES) {
            g_string_append(sql, list == LIST_ASSIGNMENTS ? " = " : "");
            append_value(sql, shape, is_text);
        }
        g_string_append_c(sql, ',');
    }
}

static char *build(Shape *shape, const char *before, List list, const char *after)
{
    GString *sql = g_string_new(before);
    bool defines = list == LIST_DEFINITIONS;
    if (defines || list == LIST_VALUES) {
        if (shape->serial_key)
            g_string_append(sql, defines ? "id serial," : "NULL,");
        if (shape->uuid_key)
            g_string_append(sql, defines ? "id varchar(36) primary key," : "uuid(),");
        for (uint64_t i = 0; i < shape->unique_columns; i++) {
            if (defines)
                g_string_append_printf(sql, "id%" PRIu64 " varchar(36) unique key,", i);
            else
                g_string_append(sql, "uuid(),");
        }
    }
    append_columns(sql, shape, false, list);
    append_columns(sql, shape, true, list);
    g_string_truncate(sql, sql->len - 1);
    return g_string_free(g_string_append(sql, after), FALSE);
}

static char *build_insert(Shape *shape)
{
    return build(shape, "INSERT INTO t1 VALUES (", LIST_VALUES, ")");
}

static SlapQuery build_query(Shape *shape, LoadType type, uint64_t index)
{
    if (type == LOAD_WRITE || (type == LOAD_MIXED && index % 2 == 0))
        return (SlapQuery){build_insert(shape), false};
    bool by_key = type != LOAD_READ && (shape->serial_key || shape->uuid_key);
    if (type == LOAD_UPDATE)
        return (SlapQuery){
            build(shape, "UPDATE t1 SET ", LIST_ASSIGNMENTS, by_key ? " WHERE id = " : ""), by_key};
    return (SlapQuery){
        build(shape, "SELECT ", LIST_NAMES, by_key ? " FROM t1 WHERE id = " : " FROM t1"), by_key};
}

/* N, or N:1 for an index on each. */
static bool read_columns(const json_t *options, const char *name, Columns *columns, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(flags_text(options, name), ":", 2);
    uint64_t indexed = 0;
    if (!units_parse_count(parts[0] ? parts[0] : "", &columns->count, error) ||
        (parts[1] && !units_parse_count(parts[1], &indexed, error)))
        return flags_blame(name, error);
    columns->indexed = indexed > 0;
    return columns->count <= MAX_COLUMNS ||
           error_usage(error, "--%s is past the limit of %d", name, MAX_COLUMNS);
}

static bool read_shape(const json_t *options, Shape *shape, GError **error)
{
    shape->serial_key = tool_is_on(options, "auto-generate-sql-add-autoincrement");
    shape->uuid_key = tool_is_on(options, "auto-generate-sql-guid-primary");
    if (shape->serial_key && shape->uuid_key)
        return error_usage(error, "give either --auto-generate-sql-add-autoincrement or "
                                  "--auto-generate-sql-guid-primary");
    if (!read_columns(options, "number-int-cols", &shape->integers, error) ||
        !read_columns(options, "number-char-cols", &shape->texts, error) ||
        !flags_count(options, "auto-generate-sql-secondary-indexes", 0, MAX_COLUMNS,
                     &shape->unique_columns, error))
        return false;
    return shape->integers.count + shape->texts.count > 0 ||
           error_usage(error, "--number-int-cols and --number-char-cols cannot both be 0");
}

static bool generate(SlapLoad *load, const json_t *options, LoadType type, GError **error)
{
    Shape shape = {0};
    uint64_t writes = 0;
    uint64_t unique_writes = 0;
    uint64_t unique_queries = 0;
    if (!read_shape(options, &shape, error) ||
        !flags_count(options, "auto-generate-sql-write-number", 1, INT64_MAX, &writes, error) ||
        !flags_count(options, "auto-generate-sql-unique-write-number", 1, MAX_UNIQUE,
                     &unique_writes, error) ||
        !flags_count(options, "auto-generate-sql-unique-query-number", 0, MAX_UNIQUE,
                     &unique_queries, error))
        return false;
    load->has_keys = shape.serial_key || shape.uuid_key;
    if (flags_has(options, "query") || flags_has(options, "create"))
        return error_usage(error, "--auto-generate-sql cannot be used with --query or --create");
    if (type == LOAD_KEY && !load->has_keys)
        return error_usage(error, "the key load needs a primary key: add "
                                  "--auto-generate-sql-add-autoincrement or "
                                  "--auto-generate-sql-guid-primary");
    if (load->queries_each && load->queries_in_all)
        return error_usage(error,
                           "give either --auto-generate-sql-execute-number or --number-of-queries");

    /* mysqlslap loads one row fewer than it is told to, and makes one query more. */
    g_ptr_array_add(load->create, build(&shape, "CREATE TABLE `t1` (", LIST_DEFINITIONS, ")"));
    load->row_count = writes - 1;
    for (uint64_t i = 0; i < unique_writes; i++)
        g_ptr_array_add(load->rows, build_insert(&shape));
    for (uint64_t i = 0; i <= unique_queries; i++) {
        SlapQuery query = build_query(&shape, type, i);
        g_array_append_val(load->queries, query);
    }
    return true;
}

/* The option is the name of a file, or else the statements themselves. */
static bool read_statements(const json_t *options, const char *name, GPtrArray *statements,
                            GError **error)
{
    const char *value = flags_text(options, name);
    if (!value)
        return true;
    g_autofree char *text = g_file_test(value, G_FILE_TEST_EXISTS)
                                ? text_read_file(value, SQL_LIMIT_BYTES, error)
                                : g_strdup(value);
    if (!text)
        return flags_blame(name, error);
    if (!g_utf8_validate(text, -1, NULL))
        return error_usage(error, "--%s is not UTF-8 text", name);
    const char *delimiter = flags_text(options, "delimiter");
    g_auto(GStrv) parts = g_strsplit(text, delimiter && *delimiter ? delimiter : "\n", -1);
    for (char **part = parts; *part; part++)
        if (*g_strstrip(*part))
            g_ptr_array_add(statements, g_strdup(*part));
    return true;
}

static bool read_own(SlapLoad *load, const json_t *options, GError **error)
{
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    if (!read_statements(options, "create", load->create, error) ||
        !read_statements(options, "query", texts, error))
        return false;
    for (guint i = 0; i < texts->len; i++) {
        SlapQuery query = {g_strdup(texts->pdata[i]), false};
        g_array_append_val(load->queries, query);
    }
    return texts->len > 0 ||
           error_usage(error, "there is nothing to run: give --query or --auto-generate-sql");
}

static void query_clear(void *query)
{
    g_free(((SlapQuery *)query)->text);
}

SlapLoad *slap_load_new(const json_t *options, GError **error)
{
    g_autoptr(SlapLoad) load = g_new0(SlapLoad, 1);
    load->create = g_ptr_array_new_with_free_func(g_free);
    load->rows = g_ptr_array_new_with_free_func(g_free);
    load->before = g_ptr_array_new_with_free_func(g_free);
    load->after = g_ptr_array_new_with_free_func(g_free);
    load->queries = g_array_new(FALSE, FALSE, sizeof(SlapQuery));
    g_array_set_clear_func(load->queries, query_clear);
    load->init_command = flags_text(options, "init-command");
    load->is_generated = tool_is_on(options, "auto-generate-sql");

    int type = LOAD_MIXED;
    if (!flags_choice(options, "auto-generate-sql-load-type", load_names, &type, error) ||
        !flags_count(options, "commit", 0, INT64_MAX, &load->commit_every, error) ||
        !flags_count(options, "number-of-queries", 0, INT64_MAX, &load->queries_in_all, error) ||
        !flags_count(options, "auto-generate-sql-execute-number", 0, UINT32_MAX,
                     &load->queries_each, error) ||
        !read_statements(options, "pre-query", load->before, error) ||
        !read_statements(options, "post-query", load->after, error) ||
        !(load->is_generated ? generate(load, options, (LoadType)type, error)
                             : read_own(load, options, error)))
        return NULL;
    load->type = load_names[type];
    load->workload =
        load->is_generated ? g_strconcat("slap_", load->type, NULL) : g_strdup("mysqlslap");
    return g_steal_pointer(&load);
}

void slap_load_free(SlapLoad *load)
{
    g_free(load->workload);
    g_ptr_array_unref(load->create);
    g_ptr_array_unref(load->rows);
    g_ptr_array_unref(load->before);
    g_ptr_array_unref(load->after);
    g_array_unref(load->queries);
    g_free(load);
}

uint64_t slap_load_share(const SlapLoad *load, uint64_t clients)
{
    if (load->queries_each)
        return load->queries_each;
    if (load->queries_in_all)
        return load->queries_in_all / clients;
    return load->is_generated ? 0 : load->queries->len;
}

uint64_t slap_load_count(const SlapLoad *load, uint64_t clients)
{
    uint64_t share = slap_load_share(load, clients);
    return share ? share : load->queries->len;
}

static const SlapQuery *query_at(const SlapLoad *load, uint64_t index)
{
    return &g_array_index(load->queries, SlapQuery, index % load->queries->len);
}

char *slap_load_digest(const SlapLoad *load)
{
    g_autoptr(GString) all = g_string_new(load->init_command);
    g_string_append_printf(all, "\n%" PRIu64 " %" PRIu64, load->row_count, load->commit_every);
    for (guint i = 0; i < load->create->len; i++)
        g_string_append_printf(all, "\n%s", (const char *)load->create->pdata[i]);
    for (guint i = 0; i < load->queries->len; i++)
        g_string_append_printf(all, "\n%s", query_at(load, i)->text);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, all->str, -1);
}

static void append_verbatim(GString *script, const char *sql)
{
    g_auto(GStrv) parts = g_strsplit(sql, "'", -1);
    g_autofree char *quoted = g_strjoinv("''", parts);
    g_string_append_printf(script, "\\verbatim '%s'\n", quoted);
}

/* Chooses by halves, so that a file of many queries costs each only a few comparisons. */
static void append_choice(GString *script, const SlapLoad *load, guint first, guint end)
{
    const SlapQuery *query = query_at(load, first);
    if (end - first > 1) {
        guint middle = first + (end - first) / 2;
        g_string_append_printf(script, "\\if :i < %u\n", middle);
        append_choice(script, load, first, middle);
        g_string_append(script, "\\else\n");
        append_choice(script, load, middle, end);
        g_string_append(script, "\\endif\n");
    } else if (query->needs_key) {
        g_string_append_printf(script, "%s:key;\n", query->text);
    } else {
        append_verbatim(script, query->text);
    }
}

static char *write_script(const SlapLoad *load, uint64_t clients, const char *keys_path)
{
    GString *script = g_string_new("\\let sent 0\n");
    if (load->init_command || load->commit_every)
        g_string_append(script, "\\connect\n");
    if (load->init_command)
        append_verbatim(script, load->init_command);
    if (load->commit_every)
        append_verbatim(script, "SET AUTOCOMMIT=0");

    guint length = load->queries->len;
    g_string_append_printf(script, "\\transaction query\n\\set i :sent %% %u\n", length);
    g_string_append(script, "\\set sent :sent + 1\n");
    if (keys_path)
        g_string_append_printf(script, "\\set key csv('%s', 'id')\n", keys_path);
    append_choice(script, load, 0, length);
    if (load->commit_every)
        g_string_append_printf(script,
                               "\\if :sent %% %" PRIu64 " = 0\nCOMMIT;\n\\endif\n"
                               "\\if :sent = %" PRIu64 "\nCOMMIT;\n\\endif\n",
                               load->commit_every, slap_load_count(load, clients));
    return g_string_free(script, FALSE);
}

/* A scenario draws values from a CSV file, which it reads once, as it is opened. */
static char *write_keys(const GPtrArray *keys, GError **error)
{
    g_autoptr(GString) text = g_string_new(keys->len ? "id\n" : "id\n" NO_KEY "\n");
    for (guint i = 0; i < keys->len; i++)
        g_string_append_printf(text, "%s\n", ((char **)keys->pdata[i])[0]);
    g_autofree char *path = NULL;
    int fd = g_file_open_tmp("loadline-keys-XXXXXX.csv", &path, error);
    if (fd < 0)
        return NULL;
    g_close(fd, NULL);
    if (g_file_set_contents_full(path, text->str, -1, G_FILE_SET_CONTENTS_NONE, 0600, error))
        return g_steal_pointer(&path);
    g_unlink(path);
    return NULL;
}

Scenario *slap_load_scenario(const SlapLoad *load, uint64_t clients, const GPtrArray *keys,
                             GError **error)
{
    g_autofree char *keys_path = load->has_keys ? write_keys(keys, error) : NULL;
    if (load->has_keys && !keys_path)
        return NULL;
    g_autofree char *script = write_script(load, clients, keys_path);
    Scenario *scenario = scenario_from_text(load->workload, script, DIALECT_SQL, error);
    if (keys_path)
        g_unlink(keys_path);
    return scenario;
}

void slap_load_print(const SlapLoad *load, uint64_t clients)
{
    uint64_t count = slap_load_count(load, clients);
    if (load->commit_every)
        printf("SET AUTOCOMMIT=0;\n");
    for (uint64_t i = 0; i < count && !interrupt_pending(); i++) {
        const SlapQuery *query = query_at(load, i);
        printf("%s%s;\n", query->text, query->needs_key ? " '" NO_KEY "'" : "");
        if (load->commit_every && (i + 1) % load->commit_every == 0)
            printf("COMMIT;\n");
    }
    if (load->commit_every)
        printf("COMMIT;\n");
}
