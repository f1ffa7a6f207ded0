#include "data/owner.h"

#include "base/clock.h"
#include "base/notice.h"
#include "data/workers.h"

#include <pthread.h>

#define LOCK_WAIT_NS (10 * NS_PER_S)

/* The prefixes that this process has marked, as a full Redis may evict the mark during a sweep. */
static GHashTable *marked_prefixes;
static pthread_mutex_t marked_lock = PTHREAD_MUTEX_INITIALIZER;

static const char *name_of(const Inspector *inspector, size_t table)
{
    return program_info(inspector->program)->tables[table].name;
}

static bool has_keys(const Inspector *inspector)
{
    return client_endpoint(inspector->client)->driver->dialect == DIALECT_COMMANDS;
}

/* Tells whether the prefix was remembered before. */
static bool recall_prefix(const Inspector *inspector, size_t table, bool remembers)
{
    g_autofree char *url = endpoint_url(client_endpoint(inspector->client), false);
    g_autofree char *key = g_strjoin(" ", url, name_of(inspector, table), NULL);
    pthread_mutex_lock(&marked_lock);
    if (!marked_prefixes)
        marked_prefixes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    bool is_known = g_hash_table_contains(marked_prefixes, key);
    if (remembers)
        g_hash_table_add(marked_prefixes, g_steal_pointer(&key));
    pthread_mutex_unlock(&marked_lock);
    return is_known;
}

/* It names the table, so that a copy made by CREATE TABLE ... LIKE is not ours. */
static char *mark_head(const Inspector *inspector, size_t table)
{
    return g_strdup_printf("[made by loadline as %s;", name_of(inspector, table));
}

bool owner_by_name(const Inspector *inspector, size_t table)
{
    return has_keys(inspector) && g_str_has_prefix(name_of(inspector, table), TABLES_OWN_PREFIX);
}

bool owner_read_mark(const Inspector *inspector, size_t table, char **definition, GError **error)
{
    g_autofree char *comment = inspect_driver(inspector)->read_comment(
        inspector->client, name_of(inspector, table), error);
    g_autofree char *head = mark_head(inspector, table);
    const char *mark = comment ? strstr(comment, head) : NULL;
    *definition = mark ? g_strndup(mark + strlen(head), strcspn(mark + strlen(head), "]")) : NULL;
    return comment != NULL;
}

bool owner_find(const Inspector *inspector, size_t table, bool *is_own, Contents *contents,
                GError **error)
{
    *contents = CONTENTS_UNKNOWN;
    *is_own = owner_by_name(inspector, table) ||
              (has_keys(inspector) && recall_prefix(inspector, table, false));
    g_autofree char *definition = NULL;
    if (!*is_own && !owner_read_mark(inspector, table, &definition, error))
        return false;
    if (*is_own || definition)
        return *is_own = true;
    RowSource source = section_rows(inspector->script, table, 0);
    if (!inspect_driver(inspector)->recognise(inspector->client,
                                              &program_info(inspector->program)->tables[table],
                                              &source, contents, error))
        return false;
    *is_own =
        *contents == CONTENTS_GENERATED || (*contents == CONTENTS_NONE && has_keys(inspector));
    return true;
}

bool owner_write_comment(const Inspector *inspector, size_t table, const char *comment,
                         GError **error)
{
    g_autofree char *head = mark_head(inspector, table);
    g_autofree char *definition =
        has_keys(inspector) ? g_strdup("") : layout_definition(inspector->program, table);
    g_autofree char *marked = strstr(comment, head) ? g_strdup(comment)
                                                    : g_strconcat(comment, *comment ? " " : "",
                                                                  head, definition, "]", NULL);
    g_autoptr(GError) refusal = NULL;
    inspect_driver(inspector)->write_comment(inspector->client, name_of(inspector, table), marked,
                                             &refusal);
    return inspect_was_answered(inspector->client, &refusal, error);
}

bool owner_mark(const Inspector *inspector, size_t table, GError **error)
{
    if (owner_by_name(inspector, table))
        return true;
    if (has_keys(inspector))
        recall_prefix(inspector, table, true);
    g_autofree char *head = mark_head(inspector, table);
    g_autofree char *comment = inspect_driver(inspector)->read_comment(
        inspector->client, name_of(inspector, table), error);
    return comment &&
           (strstr(comment, head) || owner_write_comment(inspector, table, comment, error));
}

bool owner_lock(Client *client, const char *const *names, GError **error)
{
    const DriverTables *tables = client_endpoint(client)->driver->tables;
    uint64_t began_ns = clock_now_ns();
    for (bool is_first = true; clock_now_ns() - began_ns < LOCK_WAIT_NS; is_first = false) {
        /* A server that has no locks for this user, such as a Galera node, is loaded without. */
        bool locked = false;
        g_autoptr(GError) refusal = NULL;
        if (!tables->try_lock(client, names, &locked, &refusal) || locked)
            return inspect_was_answered(client, &refusal, error);
        if (is_first)
            notice_say("waiting for another loadline that is changing %s", names[0]);
        if (!workers_sleep((uint64_t)g_random_int_range(50, 150) * NS_PER_MS, error))
            return false;
    }
    return error_failed(error,
                        "another loadline is loading or removing %s on %s, so nothing was touched: "
                        "try again when it has finished",
                        names[0], client_name(client));
}
